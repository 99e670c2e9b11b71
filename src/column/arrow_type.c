/* Which Delta type an Arrow type becomes: always one that holds each of its values. */
#include "column/arrow_type.h"

#include "base/limits.h"
#include "base/utf8.h"

#define UINT64_DIGITS 20

/* Neither the parts of an encoding nor a map's entries are something that a user would name. */
static void append_path(ArrowPath *path, const ArrowType *type)
{
    const ArrowType *parent = type->parent;
    if (!parent) {
        return;
    }
    append_path(path, parent);
    if (arrow_type_is_encoding(parent) || parent->layout.kind == ARROW_MAP) {
        return;
    }
    size_t size = strlen(path->text);
    if (size > 0 && size + 1 < sizeof path->text) {
        path->text[size++] = '.';
    }
    const char *name = type->field ? type->field->name : type->name;
    const Slice kept = utf8_prefix(slice_of(name ? name : ""), sizeof path->text - 1 - size);
    memcpy(path->text + size, kept.data, kept.size);
    path->text[size + kept.size] = '\0';
}

ArrowPath arrow_type_path(const ArrowType *type)
{
    ArrowPath path = {""};
    append_path(&path, type);
    return path;
}

void arrow_type_prefix(silt_error *err, const ArrowType *type)
{
    if (type->parent) {
        const ArrowPath path = arrow_type_path(type);
        error_prefix(err, "column \"%s\"", path.text);
    }
}

silt_status arrow_type_set_name(ArrowType *type, Arena *arena, Slice name, silt_error *err)
{
    for (Slice rest = name; rest.size > 0;) {
        const uint32_t code_point = utf8_next(&rest);
        if (code_point == UTF8_INVALID || code_point == 0) {
            return ARROW_FAIL(err, SILT_ERROR_INVALID, type->parent ? type->parent : type,
                              "the name of a field is not UTF-8 text");
        }
    }
    type->name = arena_text(arena, name);
    return allocated(type->name, err);
}

void arrow_type_note_metadata(ArrowType *type, Slice key, Slice value)
{
    if (slice_is(key, "ARROW:extension:name")) {
        type->marked_variant = slice_is(value, "arrow.parquet.variant");
    }
}

silt_status arrow_type_add_children(ArrowType *type, Arena *arena, size_t count, silt_error *err)
{
    size_t depth = 1;
    for (const ArrowType *above = type->parent; above; above = above->parent) {
        depth++;
    }
    if (count > 0 && depth > LIMIT_TYPE_DEPTH) {
        return ARROW_FAIL(err, SILT_ERROR_INVALID, type, "types are nested more than %d deep",
                          LIMIT_TYPE_DEPTH);
    }
    type->children = ARENA_NEW(arena, ArrowType, count);
    TRY(allocated(type->children, err));
    type->child_count = count;
    for (size_t i = 0; i < count; i++) {
        type->children[i].parent = type;
    }
    return SILT_OK;
}

size_t arrow_type_buffer_count(const ArrowType *type)
{
    switch (type->layout.kind) {
    case ARROW_NULL:
    case ARROW_RUN_END:
        return 0;
    case ARROW_STRUCT:
    case ARROW_FIXED_LIST:
        return 1;
    case ARROW_BYTES:
    case ARROW_LIST_VIEW:
        return 3;
    default:
        return 2;
    }
}

static Type integer_type(const ArrowLayout *layout)
{
    switch (layout->is_unsigned ? layout->width * 2 : layout->width) {
    case 1:
        return type_of(TYPE_BYTE);
    case 2:
        return type_of(TYPE_SHORT);
    case 4:
        return type_of(TYPE_INTEGER);
    case 8:
        return type_of(TYPE_LONG);
    default:
        return type_decimal(UINT64_DIGITS, 0);
    }
}

/* Delta's scale lies between 0 and the precision; Arrow's can be anything. */
static silt_status resolve_decimal(Field *field, const ArrowType *type, silt_error *err)
{
    const int64_t precision = type->layout.precision;
    const int64_t scale = type->layout.scale;
    const int64_t digits = scale < 0 ? precision - scale : MAX(precision, scale);
    if (precision < 1 || digits > DECIMAL_MAX_PRECISION) {
        return ARROW_FAIL(err, SILT_ERROR_INVALID, type,
                          "Delta has no type for Arrow's decimal(%d,%d): it holds 1 to %d digits",
                          (int)precision, (int)scale, DECIMAL_MAX_PRECISION);
    }
    field->type = type_decimal((int)digits, (int)MAX(scale, 0));
    return SILT_OK;
}

static Type scalar_type(const ArrowLayout *layout)
{
    switch (layout->kind) {
    case ARROW_NULL:
        return type_of(TYPE_VOID);
    case ARROW_BOOLEAN:
        return type_of(TYPE_BOOLEAN);
    case ARROW_INTEGER:
        return integer_type(layout);
    case ARROW_FLOAT:
        return type_of(layout->width == sizeof(double) ? TYPE_DOUBLE : TYPE_FLOAT);
    case ARROW_DATE:
        return type_of(TYPE_DATE);
    case ARROW_TIMESTAMP:
        return type_of(layout->has_zone ? TYPE_TIMESTAMP : TYPE_TIMESTAMP_NTZ);
    default:
        return type_of(layout->is_text ? TYPE_STRING : TYPE_BINARY);
    }
}

static silt_status resolve(Field *field, Arena *arena, ArrowType *type, silt_error *err);

static bool holds_binaries(const ArrowType *type)
{
    const ArrowKind kind = type->layout.kind;
    if (arrow_type_is_encoding(type) && type->child_count > 0) {
        return holds_binaries(&type->children[type->child_count - 1]);
    }
    return (kind == ARROW_BYTES || kind == ARROW_BYTES_VIEW) && !type->layout.is_text;
}

static bool has_binary_child(const ArrowType *type, const char *name)
{
    for (size_t i = 0; i < type->child_count; i++) {
        if (strcmp(type->children[i].name, name) == 0) {
            return holds_binaries(&type->children[i]);
        }
    }
    return false;
}

/* A shredded variant has a third field, and stays the struct that it is stored as. */
static bool is_variant(const ArrowType *type)
{
    return type->marked_variant && type->child_count == 2 && has_binary_child(type, "metadata") &&
           has_binary_child(type, "value");
}

/* Arrow allows the two parts in either order. */
static silt_status resolve_variant(Field *field, Arena *arena, ArrowType *type, silt_error *err)
{
    TRY(field_make_variant(field, arena, err));
    for (size_t i = 0; i < type->child_count; i++) {
        ArrowType *part = &type->children[i];
        TRY(resolve(field_find(field, slice_of(part->name)), arena, part, err));
    }
    return SILT_OK;
}

static silt_status resolve_struct(Field *field, Arena *arena, ArrowType *type, silt_error *err)
{
    TRY(field_make_struct(field, arena, type->child_count, err));
    for (size_t i = 0; i < type->child_count; i++) {
        field->children[i].name = type->children[i].name;
        field->children[i].nullable = type->children[i].nullable;
        TRY(resolve(&field->children[i], arena, &type->children[i], err));
    }
    return SILT_OK;
}

static silt_status resolve_list(Field *field, Arena *arena, ArrowType *type, silt_error *err)
{
    TRY(field_make_array(field, arena, err));
    field->children[0].nullable = type->children[0].nullable;
    return resolve(&field->children[0], arena, &type->children[0], err);
}

static silt_status resolve_map(Field *field, Arena *arena, ArrowType *type, silt_error *err)
{
    ArrowType *entries = &type->children[0];
    if (entries->layout.kind != ARROW_STRUCT || entries->child_count != 2) {
        return ARROW_FAIL(err, SILT_ERROR_INVALID, type, "a map must hold keys and values");
    }
    TRY(field_make_map(field, arena, err));
    entries->field = &field->children[0];
    field_map_value(field)->nullable = entries->children[1].nullable;
    TRY(resolve(field_map_key(field), arena, &entries->children[0], err));
    field_map_key(field)->nullable = false;
    return resolve(field_map_value(field), arena, &entries->children[1], err);
}

static silt_status resolve_runs(Field *field, Arena *arena, ArrowType *type, silt_error *err)
{
    const ArrowType *ends = &type->children[0];
    if (ends->layout.kind != ARROW_INTEGER || ends->layout.is_unsigned || ends->child_count > 0) {
        return ARROW_FAIL(err, SILT_ERROR_INVALID, type, "run ends must be signed integers");
    }
    return resolve(field, arena, &type->children[1], err);
}

static bool has_right_children(const ArrowType *type)
{
    switch (type->layout.kind) {
    case ARROW_REFUSED:
    case ARROW_STRUCT:
        return true;
    case ARROW_LIST:
    case ARROW_LIST_VIEW:
    case ARROW_FIXED_LIST:
    case ARROW_MAP:
    case ARROW_DICTIONARY:
        return type->child_count == 1;
    case ARROW_RUN_END:
        return type->child_count == 2;
    default:
        return type->child_count == 0;
    }
}

/* `field` comes with its name and nullability. */
static silt_status resolve(Field *field, Arena *arena, ArrowType *type, silt_error *err)
{
    type->field = field;
    if (!has_right_children(type)) {
        return ARROW_FAIL(err, SILT_ERROR_INVALID, type, "its type cannot have %zu children",
                          type->child_count);
    }
    switch (type->layout.kind) {
    case ARROW_REFUSED:
        return ARROW_FAIL(err, SILT_ERROR_INVALID, type, "Delta has no type for Arrow's %s",
                          type->layout.spelling);
    case ARROW_DECIMAL:
        return resolve_decimal(field, type, err);
    case ARROW_STRUCT:
        return is_variant(type) ? resolve_variant(field, arena, type, err)
                                : resolve_struct(field, arena, type, err);
    case ARROW_LIST:
    case ARROW_LIST_VIEW:
    case ARROW_FIXED_LIST:
        return resolve_list(field, arena, type, err);
    case ARROW_MAP:
        return resolve_map(field, arena, type, err);
    case ARROW_DICTIONARY:
        return resolve(field, arena, &type->children[0], err);
    case ARROW_RUN_END:
        return resolve_runs(field, arena, type, err);
    default:
        field->type = scalar_type(&type->layout);
        field->nullable = field->nullable || field->type.kind == TYPE_VOID;
        return SILT_OK;
    }
}

silt_status arrow_type_resolve(ArrowType *root, Arena *arena, silt_error *err)
{
    if (root->layout.kind != ARROW_STRUCT) {
        return FAIL(err, SILT_ERROR_INVALID, "rows must come as a struct of columns");
    }
    Field *schema = ARENA_NEW(arena, Field, 1);
    TRY(allocated(schema, err));
    *schema = field_make("", type_of(TYPE_STRUCT));
    schema->nullable = false;
    root->field = schema;
    return resolve_struct(schema, arena, root, err);
}
