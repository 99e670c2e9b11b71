#include "ops/alter_columns.h"

#include "base/utf8.h"
#include "column/field_finder.h"
#include "log/field_metadata.h"
#include "log/schema.h"
#include "log/schema_edit.h"
#include "ops/target.h"

/* A copy of the schema, and a place in it. */
typedef struct Edit {
    Txn *txn;
    Field schema;
    Names path; /* of the field; the last name may be one that is yet to be added */
    Field *parent;
} Edit;

static silt_status find_parent(Edit *edit, silt_error *err)
{
    TRY(field_copy(&edit->schema, &edit->txn->arena, &edit->txn->definition->schema, err));
    return schema_find_path(&edit->parent, &edit->schema,
                            (Names){edit->path.items, edit->path.count - 1}, err);
}

/* Files hold a column by its name unless it is mapped, so the name cannot change or be freed. */
static silt_status find_mapped(Field **field, Edit *edit, const char *column, silt_error *err)
{
    const Definition *definition = edit->txn->definition;
    TRY(schema_parse_path(&edit->path, &edit->txn->arena, &definition->schema, column, err));
    TRY(find_parent(edit, err));
    TRY(schema_find_path(field, &edit->schema, edit->path, err));
    if (edit->parent->type.kind != TYPE_STRUCT) {
        return FAIL(err, SILT_ERROR_INVALID, "\"%s\" is not a column, nor a field of a struct",
                    column);
    }
    if (definition->mapping == MAPPING_NONE) {
        return FAIL(
            err, SILT_ERROR_INVALID,
            "to drop or rename column \"%s\" takes column mapping; --set %s=name turns it on",
            column, property_key(PROPERTY_COLUMN_MAPPING_MODE));
    }
    return SILT_OK;
}

static bool starts_with_path(Names path, Names prefix)
{
    bool starts = path.count >= prefix.count;
    for (size_t i = 0; starts && i < prefix.count; i++) {
        starts = utf8_same_name(slice_of(path.items[i]), slice_of(prefix.items[i]));
    }
    return starts;
}

/* The list of the columns with statistics follows a rename or, with `name` NULL, a drop. */
static silt_status follow_stats_columns(Buffer *out, const Edit *edit, const char *list,
                                        const char *name, silt_error *err)
{
    while (list[strspn(list, " ,")] != '\0') {
        Names entry;
        list += strspn(list, " ,");
        TRY(schema_take_path(&entry, &edit->txn->arena, &list, err));
        const bool is_touched = starts_with_path(entry, edit->path);
        for (size_t i = 0; i < entry.count && (name || !is_touched); i++) {
            buffer_append_text(out, out->size == 0 ? "" : i == 0 ? "," : ".");
            schema_append_name(out,
                               is_touched && i + 1 == edit->path.count ? name : entry.items[i]);
        }
    }
    return SILT_OK;
}

static silt_status apply_with_stats_columns(Edit *edit, DefinitionChange *change, const char *name,
                                            silt_error *err)
{
    Txn *txn = edit->txn;
    const char *list = definition_text(txn->definition, PROPERTY_STATS_COLUMNS);
    if (list) {
        Buffer text = buffer_make(txn->arena.mem);
        const silt_status status = follow_stats_columns(&text, edit, list, name, err);
        TRY(arena_keep_buffer(&list, &txn->arena, &text, err));
        TRY(status);
        TRY(pairs_set(&change->set, &txn->arena, property_key(PROPERTY_STATS_COLUMNS),
                      slice_of(list), err));
    }
    return target_alter(txn, change, err);
}

silt_status alter_drop_column(Txn *txn, const char *column, silt_error *err)
{
    Edit edit = {.txn = txn};
    Field *field = NULL;
    TRY(find_mapped(&field, &edit, column, err));
    const size_t position = (size_t)(field - edit.parent->children);
    if (edit.path.count == 1 && definition_is_partition(txn->definition, position)) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "column \"%s\" partitions the table, so it cannot be dropped", column);
    }
    memmove(field, field + 1, (--edit.parent->child_count - position) * sizeof *field);
    return apply_with_stats_columns(&edit, &(DefinitionChange){.schema = &edit.schema}, NULL, err);
}

silt_status alter_rename_column(Txn *txn, const char *column, const char *name, silt_error *err)
{
    const Definition *definition = txn->definition;
    Edit edit = {.txn = txn};
    Field *field = NULL;
    Names partitions = {0};
    TRY(find_mapped(&field, &edit, column, err));
    const size_t length = strlen(name);
    if (length > 2 && name[0] == '`' && name[length - 1] == '`') {
        const char *rest = name;
        Names quoted;
        TRY(schema_take_path(&quoted, &txn->arena, &rest, err));
        if (quoted.count > 1 || *rest != '\0') {
            return FAIL(err, SILT_ERROR_INVALID,
                        "column \"%s\" can get a new name, but %s is more than one", column, name);
        }
        name = quoted.items[0];
    } else if (edit.path.count > 1 && strchr(name, '.')) {
        runtime_warn(txn->store->rt,
                     "a new name is not a path, so \"%s\" is one name, dots and all", name);
    }
    field->name = name;
    for (size_t i = 0; i < definition->partition_count; i++) {
        TRY(names_append(&partitions, &txn->arena,
                         edit.schema.children[definition->partitions[i]].name, err));
    }
    return apply_with_stats_columns(
        &edit, &(DefinitionChange){&edit.schema, .partition_columns = &partitions}, name, err);
}

/* Splits "address.zip string" into the path of the struct, and columns as in SQL. */
static silt_status read_columns(Field *columns, Edit *edit, const char *text, silt_error *err)
{
    Arena *arena = &edit->txn->arena;
    TRY(schema_take_path(&edit->path, arena, &text, err));
    TRY(find_parent(edit, err));
    Buffer sql = buffer_make(arena->mem);
    schema_append_name(&sql, edit->path.items[edit->path.count - 1]);
    buffer_append_text(&sql, text);
    TRY(arena_keep_buffer(&text, arena, &sql, err));
    return schema_from_sql(columns, arena, text, err);
}

/* The rows that are there would read as null, whatever the column says of itself. */
static silt_status check_addable(const Field *column, silt_error *err)
{
    if (!column->nullable || field_metadata_has(column, COLUMN_DEFAULT) ||
        field_metadata_has(column, COLUMN_GENERATION) ||
        field_metadata_has(column, COLUMN_IDENTITY_START)) {
        return FAIL(
            err, SILT_ERROR_INVALID,
            "column \"%s\" is new, so it cannot be NOT NULL or generated, nor have a default",
            column->name);
    }
    return SILT_OK;
}

silt_status alter_add_columns(Txn *txn, const char *columns, silt_error *err)
{
    Edit edit = {.txn = txn};
    Field added;
    TRY(read_columns(&added, &edit, columns, err));
    if (edit.parent->type.kind != TYPE_STRUCT || edit.parent->variant) {
        return FAIL(err, SILT_ERROR_INVALID, "\"%s\" is not a struct, so it can have no new field",
                    edit.parent->name);
    }
    FieldFinder finder = field_finder_make(edit.parent, &txn->arena);
    for (size_t i = 0; i < added.child_count; i++) {
        TRY(check_addable(&added.children[i], err));
        TRY(field_finder_add(&finder, edit.parent, &added.children[i], err));
    }
    return target_alter(txn, &(DefinitionChange){.schema = &edit.schema}, err);
}

static silt_status widen_field(Field *parent, const Field *wanted, silt_error *err)
{
    Field *field = NULL;
    TRY(schema_find_path(&field, parent, (Names){&wanted->name, 1}, err));
    if (!type_widens(field->type, wanted->type)) {
        return FAIL(err, SILT_ERROR_INVALID, "column \"%s\": %s cannot be widened to %s",
                    field->name, type_name(field->type).text, type_name(wanted->type).text);
    }
    field->type = wanted->type;
    return SILT_OK;
}

silt_status alter_widen_columns(Txn *txn, const char *columns, silt_error *err)
{
    Edit edit = {.txn = txn};
    Field wanted;
    TRY(read_columns(&wanted, &edit, columns, err));
    if (!definition_has(txn->definition, FEATURE_TYPE_WIDENING)) {
        return FAIL(err, SILT_ERROR_INVALID, "to widen a column takes --set %s=true",
                    property_key(PROPERTY_ENABLE_TYPE_WIDENING));
    }
    for (size_t i = 0; i < wanted.child_count; i++) {
        TRY(widen_field(edit.parent, &wanted.children[i], err));
    }
    return target_alter(txn, &(DefinitionChange){.schema = &edit.schema}, err);
}
