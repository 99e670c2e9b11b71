#include "sync/form.h"

#include "base/utf8.h"
#include "column/typos.h"
#include "log/feed_columns.h"
#include "log/schema.h"

typedef enum Role {
    ROLE_OLD_KEY,
    ROLE_NEW_KEY,
    ROLE_VALUE,
    ROLE_CHANGED,
    ROLE_NONE,
} Role;

static const char *const PREFIXES[] = {OLD_KEY_PREFIX, NEW_KEY_PREFIX, VALUE_PREFIX,
                                       CHANGED_PREFIX};

static bool is_named(const char *name, const char *wanted)
{
    return utf8_same_name(slice_of(name), slice_of(wanted));
}

static Role role_of(Slice name)
{
    Role role = 0;
    for (; role < ROLE_NONE; role++) {
        const Slice prefix = slice_of(PREFIXES[role]);
        if (name.size > prefix.size && utf8_same_name(slice_make(name.data, prefix.size), prefix)) {
            break;
        }
    }
    return role;
}

Slice form_role_stem(Slice name)
{
    const Role role = role_of(name);
    return role < ROLE_CHANGED ? slice_skip(name, strlen(PREFIXES[role])) : name;
}

static FormColumn *find_column(Form *form, const char *name)
{
    const Field *field = field_finder_find(&form->finder, slice_of(name));
    return field ? &form->columns[field - form->schema.children] : NULL;
}

static const char *name_at(const Form *form, size_t position)
{
    return form->input->schema.children[position].name;
}

static silt_status refuse(const Form *form, size_t position, const char *cause, silt_error *err)
{
    return FAIL(err, SILT_ERROR_INVALID, "column \"%s\": %s", name_at(form, position), cause);
}

static silt_status add_column(Form *form, const char *name, bool is_key, size_t position,
                              silt_error *err)
{
    const Field *other = field_finder_find(&form->finder, slice_of(name));
    if (other) {
        const bool is_alike = form->columns[other - form->schema.children].is_key == is_key;
        return refuse(form, position,
                      is_alike ? "it is given twice" : "a key cannot also be a value", err);
    }
    form->schema.children[form->schema.child_count++].name = name;
    form->columns[form->column_count++] =
        (FormColumn){name, is_key, position, NO_COLUMN, NO_COLUMN};
    if (is_key) {
        form->key_names[form->key_count++] = name;
    }
    return SILT_OK;
}

/* An old key or a flag goes with a column that is already known. */
static silt_status attach(Form *form, Role role, size_t position, silt_error *err)
{
    const bool is_key = role == ROLE_OLD_KEY;
    FormColumn *column = find_column(form, name_at(form, position) + strlen(PREFIXES[role]));
    if (!column || column->is_key != is_key) {
        return refuse(form, position,
                      is_key ? "there is no new_pk_ column to go with it"
                             : "there is no value_ column to go with it",
                      err);
    }
    size_t *slot = is_key ? &column->old_key : &column->changed;
    if (*slot != NO_COLUMN) {
        return refuse(form, position, "it is given twice", err);
    }
    const TypeKind type = form->input->schema.children[position].type.kind;
    if (!is_key && !form->input->text && type != TYPE_BOOLEAN && type != TYPE_VOID) {
        return refuse(form, position, "a flag has to be boolean", err);
    }
    *slot = position;
    return SILT_OK;
}

static bool has_key_roles(const Form *form, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (role_of(slice_of(name_at(form, i))) <= ROLE_NEW_KEY) {
            return true;
        }
    }
    return false;
}

static silt_status read_roles(Form *form, size_t count, silt_error *err)
{
    if (!has_key_roles(form, count)) {
        return FAIL(err, SILT_ERROR_USAGE,
                    "it has no old_pk_ and new_pk_ columns; name its key columns with --key");
    }
    for (size_t i = 0; i < count; i++) {
        const Role role = role_of(slice_of(name_at(form, i)));
        if (role == ROLE_NONE) {
            return refuse(form, i, "its name must start with old_pk_, new_pk_, value_ or changed_",
                          err);
        }
        if (role == ROLE_NEW_KEY || role == ROLE_VALUE) {
            TRY(add_column(form, name_at(form, i) + strlen(PREFIXES[role]), role == ROLE_NEW_KEY, i,
                           err));
        }
    }
    for (size_t i = 0; i < count; i++) {
        const Role role = role_of(slice_of(name_at(form, i)));
        TRY(role == ROLE_OLD_KEY || role == ROLE_CHANGED ? attach(form, role, i, err) : SILT_OK);
    }
    for (size_t i = 0; i < form->column_count; i++) {
        if (form->columns[i].is_key && form->columns[i].old_key == NO_COLUMN) {
            return refuse(form, form->columns[i].value, "there is no old_pk_ column to go with it",
                          err);
        }
    }
    return SILT_OK;
}

static silt_status refuse_absent_key(const Form *form, const char *name, silt_error *err)
{
    const Field *schema = &form->input->schema;
    if (form->is_plain && has_key_roles(form, schema->child_count)) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "it lacks the key column \"%s\"; changes with old_pk_ and new_pk_ columns "
                    "take no --key",
                    name);
    }
    return FAIL(err, SILT_ERROR_INVALID, "it lacks the key column \"%s\"%s", name,
                typos_suggest_field(schema, name).text);
}

static silt_status mark_keys(Form *form, Names keys, silt_error *err)
{
    for (size_t i = 0; i < keys.count; i++) {
        FormColumn *column = find_column(form, keys.items[i]);
        if (!column) {
            return refuse_absent_key(form, keys.items[i], err);
        }
        if (column->is_key) {
            return FAIL(err, SILT_ERROR_USAGE, "the key names column \"%s\" twice", keys.items[i]);
        }
        column->is_key = true;
        form->key_names[form->key_count++] = column->name;
    }
    return SILT_OK;
}

static silt_status read_plain(Form *form, size_t count, Names keys, silt_error *err)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = name_at(form, i);
        if (is_named(name, FEED_CHANGE_TYPE)) {
            form->change_type = i;
        } else if (is_named(name, FEED_COMMIT_VERSION)) {
            form->commit_version = i;
        } else if (!is_named(name, FEED_COMMIT_TIMESTAMP)) {
            TRY(add_column(form, name, false, i, err));
        }
    }
    return mark_keys(form, keys, err);
}

static silt_status read_events(Form *form, size_t count, Names keys, silt_error *err)
{
    for (size_t i = 0; i < count; i++) {
        TRY(add_column(form, name_at(form, i), false, i, err));
    }
    TRY(mark_keys(form, keys, err));
    for (size_t i = 0; i < keys.count; i++) {
        find_column(form, keys.items[i])->old_key = 2 * count + EVENT_OLD_KEYS + i;
    }
    return SILT_OK;
}

static silt_status read_columns(Form *form, size_t count, Names keys, silt_error *err)
{
    if (form->has_events) {
        return read_events(form, count, keys, err);
    }
    return form->is_plain ? read_plain(form, count, keys, err) : read_roles(form, count, err);
}

/* Until make_schema, the schema has only the names of the columns so far. */
static silt_status make_room(Form *form, Arena *arena, size_t count, silt_error *err)
{
    form->columns = ARENA_NEW(arena, FormColumn, count);
    form->key_names = ARENA_NEW(arena, const char *, count);
    TRY(allocated(form->key_names ? form->columns : NULL, err));
    form->schema = field_make("", type_of(TYPE_STRUCT));
    TRY(field_make_struct(&form->schema, arena, count, err));
    form->schema.child_count = 0;
    form->finder = field_finder_make(&form->schema, arena);
    return SILT_OK;
}

static silt_status make_schema(Form *form, Arena *arena, silt_error *err)
{
    const Field *given = form->input->schema.children;
    for (size_t i = 0; i < form->column_count; i++) {
        const FormColumn *column = &form->columns[i];
        Field *field = &form->schema.children[i];
        TRY(field_copy(field, arena, &given[column->value], err));
        /* A batch of deletes alone may give its new keys no type. */
        if (field->type.kind == TYPE_VOID && column->old_key != NO_COLUMN) {
            TRY(field_copy(field, arena, &given[column->old_key], err));
        }
        field->name = column->name;
        schema_adopt(field, true);
    }
    return SILT_OK;
}

silt_status form_read(Form *form, Arena *arena, const Input *input, Names key_columns,
                      silt_error *err)
{
    const bool has_events = input->text && text_file_has_events(input->text);
    const size_t extra = has_events ? EVENT_OLD_KEYS + key_columns.count : 0;
    const size_t count = (input->schema.child_count - extra) / (input->has_presence ? 2 : 1);
    *form = (Form){
        .input = input,
        .is_plain = key_columns.count > 0 && !has_events,
        .has_events = has_events,
        .change_type = NO_COLUMN,
        .commit_version = NO_COLUMN,
        .presence = input->has_presence ? count : 0,
    };
    silt_status status = SILT_OK;
    SILT_TRY(make_room(form, arena, count, err));
    SILT_TRY(count > 0 ? read_columns(form, count, key_columns, err) : SILT_OK);
    SILT_TRY(make_schema(form, arena, err));
done:
    return WITH_PLACE(status, err, "%s", input->name);
}

silt_status form_of_whole_rows(Form *form, Arena *arena, const Input *input, bool removes,
                               silt_error *err)
{
    const size_t count = input->schema.child_count;
    *form = (Form){.input = input, .removes_rows = removes};
    silt_status status = SILT_OK;
    SILT_TRY(make_room(form, arena, count, err));
    for (size_t i = 0; i < count; i++) {
        SILT_TRY(add_column(form, name_at(form, i), false, i, err));
    }
    SILT_TRY(make_schema(form, arena, err));
done:
    return WITH_PLACE(status, err, "%s", input->name);
}

bool form_has_key(const Form *form, const char *name)
{
    for (size_t i = 0; i < form->key_count; i++) {
        if (is_named(form->key_names[i], name)) {
            return true;
        }
    }
    return false;
}

bool form_has_same_key(const Form *form, const Form *other)
{
    for (size_t i = 0; form != other && i < form->column_count; i++) {
        if (form->columns[i].is_key && !form_has_key(other, form->columns[i].name)) {
            return false;
        }
    }
    return form->key_count == other->key_count;
}

static silt_status check_key_column(const char *name, const Definition *table, silt_error *err)
{
    size_t position = 0;
    TRY(definition_find_column(&position, table, name, err));
    const Type type = table->schema.children[position].type;
    if (type_is_nested(type) || type.kind == TYPE_VOID) {
        return FAIL(err, SILT_ERROR_INVALID, "column \"%s\" is of type %s, so it cannot be a key",
                    name, type_name(type).text);
    }
    return SILT_OK;
}

silt_status form_check_key(const Form *form, const Definition *table, silt_error *err)
{
    for (size_t i = 0; i < form->column_count; i++) {
        const FormColumn *column = &form->columns[i];
        const silt_status status =
            column->is_key ? check_key_column(column->name, table, err) : SILT_OK;
        TRY(WITH_PLACE(status, err, "%s: key", form->input->name));
    }
    return SILT_OK;
}
