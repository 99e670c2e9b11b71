/* The rules of schemas, and their merging. */
#include "log/schema.h"

#include "column/field_finder.h"
#include "json/parse.h"

static silt_status refuse(const FieldPath *path, const char *cause, silt_error *err)
{
    if (!path->parent) {
        return FAIL(err, SILT_ERROR_INVALID, "the schema %s", cause);
    }
    return FAIL(err, SILT_ERROR_INVALID, "column \"%s\" %s", field_path_text(path).text, cause);
}

static silt_status validate_names(const FieldPath *path, Arena *arena, silt_error *err)
{
    const Field *parent = path->field;
    Field earlier = {.children = parent->children};
    FieldFinder finder = field_finder_make(&earlier, arena);
    bool has_data = false;
    for (size_t i = 0; i < parent->child_count; i++) {
        const FieldPath child = {path, &parent->children[i]};
        const Slice name = slice_of(child.field->name);
        if (name.size == 0 || !json_is_utf8(name)) {
            return refuse(path, "has a field whose name is empty or not UTF-8", err);
        }
        if (field_finder_find(&finder, name)) {
            return refuse(&child, "is there twice; names must differ in more than case", err);
        }
        earlier.child_count++;
        has_data |= child.field->type.kind != TYPE_VOID;
    }
    if (parent->child_count == 0) {
        return refuse(path, "has no columns", err);
    }
    return has_data ? SILT_OK : refuse(path, "has only void columns, which cannot be stored", err);
}

static silt_status validate(const FieldPath *path, Arena *arena, bool is_in_list, silt_error *err)
{
    const Field *field = path->field;
    if (field->type.kind == TYPE_VOID && is_in_list) {
        return refuse(path, "is a void inside an array or a map, which cannot be stored", err);
    }
    if (field->type.kind == TYPE_VOID && !field->nullable) {
        return refuse(path, "is void, so it cannot be NOT NULL", err);
    }
    if (field->type.kind == TYPE_STRUCT) {
        TRY(validate_names(path, arena, err));
    }
    for (size_t i = 0; i < field->child_count; i++) {
        const FieldPath child = {path, &field->children[i]};
        TRY(validate(&child, arena, is_in_list || type_is_list(field->type), err));
    }
    return SILT_OK;
}

silt_status schema_validate(const Field *schema, Arena *arena, silt_error *err)
{
    return validate(&(FieldPath){.field = schema}, arena, false, err);
}

silt_status schema_parse(Field *schema, Arena *arena, const char *text, silt_error *err)
{
    const bool is_json = text[strspn(text, " \t\r\n")] == '{';
    return is_json ? schema_from_json(schema, arena, slice_of(text), err)
                   : schema_from_sql(schema, arena, text, err);
}

void schema_adopt(Field *field, bool relax)
{
    field->id = FIELD_NO_ID;
    field->nullable |= relax || field->type.kind == TYPE_VOID;
    for (size_t i = 0; i < field->child_count && !field->variant; i++) {
        schema_adopt(&field->children[i], relax);
    }
    if (field->type.kind == TYPE_MAP) {
        field->children[0].nullable = false;
        field_map_key(field)->nullable = false;
    }
}

bool schema_any(const Field *field, bool (*test)(const Field *field))
{
    bool found = test(field);
    for (size_t i = 0; i < field->child_count && !found; i++) {
        found = schema_any(&field->children[i], test);
    }
    return found;
}

static int digits_before_point(Type type)
{
    static const int digits[] = {
        [TYPE_BYTE] = 3, [TYPE_SHORT] = 5, [TYPE_INTEGER] = 10, [TYPE_LONG] = 19};
    return type.kind == TYPE_DECIMAL ? type.precision - type.scale : digits[type.kind];
}

bool type_widens(Type from, Type to)
{
    if (to.kind == TYPE_DECIMAL && (type_is_integer(from) || from.kind == TYPE_DECIMAL)) {
        const int digits = from.kind == TYPE_LONG ? 20 : 10;
        return to.scale >= from.scale &&
               digits_before_point(to) >=
                   (type_is_integer(from) ? digits : digits_before_point(from));
    }
    if (type_is_integer(from)) {
        return type_is_integer(to) ? to.kind > from.kind
                                   : to.kind == TYPE_DOUBLE && from.kind != TYPE_LONG;
    }
    return (from.kind == TYPE_FLOAT && to.kind == TYPE_DOUBLE) ||
           (from.kind == TYPE_DATE && to.kind == TYPE_TIMESTAMP_NTZ);
}

Type type_wider(Type a, Type b)
{
    if (a.kind == TYPE_DATE && type_is_timestamp(b)) {
        return b;
    }
    if (!type_is_number(a) || !type_is_number(b) || type_equals(a, b)) {
        return a;
    }
    if (type_is_real(a) || type_is_real(b)) {
        return type_of(TYPE_DOUBLE);
    }
    if (type_is_integer(a) && type_is_integer(b)) {
        return a.kind > b.kind ? a : b;
    }
    const int scale = MAX(a.scale, b.scale);
    const int precision = MAX(digits_before_point(a), digits_before_point(b)) + scale;
    return type_decimal(MIN(precision, DECIMAL_MAX_PRECISION), scale);
}

static silt_status merge_struct(Field *target, Arena *arena, const Field *source, MergeMode mode,
                                silt_error *err)
{
    FieldFinder in_source = field_finder_make(source, arena);
    FieldFinder in_target = field_finder_make(target, arena);
    for (size_t i = 0; i < target->child_count && mode == SCHEMA_UNITE; i++) {
        target->children[i].nullable |=
            !field_finder_find(&in_source, slice_of(target->children[i].name));
    }
    for (size_t i = 0; i < source->child_count; i++) {
        const Field *child = &source->children[i];
        Field *match = field_finder_find(&in_target, slice_of(child->name));
        if (match) {
            TRY(schema_merge(match, arena, child, mode, err));
        } else {
            TRY(field_finder_add(&in_target, target, child, err));
            schema_adopt(&target->children[target->child_count - 1], true);
        }
    }
    return SILT_OK;
}

silt_status schema_merge(Field *target, Arena *arena, const Field *source, MergeMode mode,
                         silt_error *err)
{
    /* No file stores a void column, so it can take any type; its old rows stay null. */
    if (target->type.kind == TYPE_VOID && source->type.kind != TYPE_VOID) {
        const Field before = *target;
        TRY(field_copy(target, arena, source, err));
        schema_adopt(target, true);
        target->name = before.name;
        target->metadata = before.metadata;
        return SILT_OK;
    }
    if (mode == SCHEMA_UNITE) {
        target->nullable |= source->nullable;
        target->type = type_wider(target->type, source->type);
    }
    if (target->type.kind != source->type.kind || target->variant) {
        return SILT_OK;
    }
    if (type_is_list(target->type)) {
        return schema_merge(&target->children[0], arena, &source->children[0], mode, err);
    }
    return merge_struct(target, arena, source, mode, err);
}
