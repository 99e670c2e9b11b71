#include "column/type.h"

#include <stdio.h>

#include "base/limits.h"
#include "base/utf8.h"

static const struct {
    const char *name;
    uint8_t width;
} KINDS[] = {
    [TYPE_VOID] = {"void", 0},
    [TYPE_BOOLEAN] = {"boolean", 0},
    [TYPE_BYTE] = {"byte", 1},
    [TYPE_SHORT] = {"short", 2},
    [TYPE_INTEGER] = {"integer", 4},
    [TYPE_LONG] = {"long", 8},
    [TYPE_FLOAT] = {"float", 4},
    [TYPE_DOUBLE] = {"double", 8},
    [TYPE_DECIMAL] = {"decimal", 16},
    [TYPE_DATE] = {"date", 4},
    [TYPE_TIMESTAMP] = {"timestamp", 8},
    [TYPE_TIMESTAMP_NTZ] = {"timestamp_ntz", 8},
    [TYPE_STRING] = {"string", 0},
    [TYPE_BINARY] = {"binary", 0},
    [TYPE_STRUCT] = {"struct", 0},
    [TYPE_ARRAY] = {"array", 0},
    [TYPE_MAP] = {"map", 0},
};

/* What Spark means by a bare "decimal". */
#define DEFAULT_DECIMAL_PRECISION 10

size_t type_width(Type type)
{
    return KINDS[type.kind].width;
}

TypeName type_name(Type type)
{
    TypeName name;
    if (type.kind == TYPE_DECIMAL) {
        (void)snprintf(name.text, sizeof name.text, "decimal(%d,%d)", type.precision, type.scale);
    } else {
        (void)snprintf(name.text, sizeof name.text, "%s", KINDS[type.kind].name);
    }
    return name;
}

static bool take_char(Slice *text, char wanted)
{
    while (text->size > 0 && text->data[0] == ' ') {
        *text = slice_skip(*text, 1);
    }
    return slice_take_byte(text, wanted);
}

/* -1 if there is none. */
static int take_small_number(Slice *text)
{
    int number = -1;
    (void)take_char(text, ' ');
    while (text->size > 0 && is_digit(text->data[0]) && number <= DECIMAL_MAX_PRECISION) {
        number = MAX(number, 0) * 10 + (text->data[0] - '0');
        *text = slice_skip(*text, 1);
    }
    return number;
}

static bool decimal_from_arguments(Type *type, Slice text)
{
    int precision = DEFAULT_DECIMAL_PRECISION;
    int scale = 0;
    if (take_char(&text, '(')) {
        precision = take_small_number(&text);
        scale = take_char(&text, ',') ? take_small_number(&text) : 0;
        if (!take_char(&text, ')')) {
            return false;
        }
    }
    *type = type_decimal(precision, scale);
    return text.size == 0 && precision >= 1 && precision <= DECIMAL_MAX_PRECISION && scale >= 0 &&
           scale <= precision;
}

bool type_from_name(Type *type, Slice name)
{
    const Slice decimal = slice_of(KINDS[TYPE_DECIMAL].name);
    if (slice_starts_with(name, decimal)) {
        return decimal_from_arguments(type, slice_skip(name, decimal.size));
    }
    for (TypeKind kind = TYPE_VOID; kind < TYPE_STRUCT; kind++) {
        if (slice_is(name, KINDS[kind].name)) {
            *type = type_of(kind);
            return true;
        }
    }
    return false;
}

static silt_status check_width(size_t child_count, silt_error *err)
{
    if (child_count > LIMIT_COLUMNS) {
        return FAIL(err, SILT_ERROR_INVALID, "more than %d columns, or fields of one struct",
                    LIMIT_COLUMNS);
    }
    return SILT_OK;
}

silt_status field_make_struct(Field *field, Arena *arena, size_t child_count, silt_error *err)
{
    TRY(check_width(child_count, err));
    Field *children = ARENA_NEW(arena, Field, child_count);
    TRY(allocated(children, err));
    for (size_t i = 0; i < child_count; i++) {
        children[i] = field_make("", type_of(TYPE_VOID));
    }
    field->type = type_of(TYPE_STRUCT);
    field->children = children;
    field->child_count = child_count;
    return SILT_OK;
}

silt_status field_make_array(Field *field, Arena *arena, silt_error *err)
{
    TRY(field_make_struct(field, arena, 1, err));
    field->type = type_of(TYPE_ARRAY);
    field->children[0].name = "element";
    return SILT_OK;
}

silt_status field_make_map(Field *field, Arena *arena, silt_error *err)
{
    TRY(field_make_struct(field, arena, 1, err));
    TRY(field_make_struct(&field->children[0], arena, 2, err));
    field->type = type_of(TYPE_MAP);
    field->children[0].name = "entries";
    field->children[0].nullable = false;
    field_map_key(field)->name = "key";
    field_map_key(field)->nullable = false;
    field_map_value(field)->name = "value";
    return SILT_OK;
}

silt_status field_make_variant(Field *field, Arena *arena, silt_error *err)
{
    TRY(field_make_struct(field, arena, 2, err));
    field->variant = true;
    field->children[0] = field_make("metadata", type_of(TYPE_BINARY));
    field->children[1] = field_make("value", type_of(TYPE_BINARY));
    field->children[0].nullable = false;
    field->children[1].nullable = false;
    return SILT_OK;
}

silt_status field_copy(Field *copy, Arena *arena, const Field *field, silt_error *err)
{
    const Field original = *field;
    *copy = original;
    TRY(arena_keep(&copy->name, arena, slice_of(original.name ? original.name : ""), err));
    if (original.metadata) {
        TRY(arena_keep(&copy->metadata, arena, slice_of(original.metadata), err));
    }
    copy->children = ARENA_NEW(arena, Field, original.child_count);
    TRY(allocated(copy->children, err));
    for (size_t i = 0; i < original.child_count; i++) {
        TRY(field_copy(&copy->children[i], arena, &original.children[i], err));
    }
    return SILT_OK;
}

silt_status field_add_child(Field *parent, Arena *arena, const Field *child, silt_error *err)
{
    TRY(check_width(parent->child_count + 1, err));
    Field *children = ARENA_NEW(arena, Field, parent->child_count + 1);
    TRY(allocated(children, err));
    for (size_t i = 0; i < parent->child_count; i++) {
        children[i] = parent->children[i];
    }
    TRY(field_copy(&children[parent->child_count], arena, child, err));
    parent->children = children;
    parent->child_count++;
    return SILT_OK;
}

Field *field_find(const Field *parent, Slice name)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        if (slice_is(name, parent->children[i].name)) {
            return &parent->children[i];
        }
    }
    for (size_t i = 0; i < parent->child_count; i++) {
        if (utf8_same_name(name, slice_of(parent->children[i].name))) {
            return &parent->children[i];
        }
    }
    return NULL;
}

bool field_same_type(const Field *a, const Field *b)
{
    if (!type_equals(a->type, b->type) || a->child_count != b->child_count) {
        return false;
    }
    for (size_t i = 0; i < a->child_count; i++) {
        const bool is_named = a->type.kind == TYPE_STRUCT;
        if ((is_named && strcmp(a->children[i].name, b->children[i].name) != 0) ||
            !field_same_type(&a->children[i], &b->children[i])) {
            return false;
        }
    }
    return true;
}

void field_append_type(Buffer *out, const Field *field)
{
    buffer_append_text(out, field->variant ? "variant" : type_name(field->type).text);
    if (field->variant || !type_is_nested(field->type)) {
        return;
    }
    const Field *parent = field->type.kind == TYPE_MAP ? &field->children[0] : field;
    buffer_append_byte(out, '<');
    for (size_t i = 0; i < parent->child_count; i++) {
        buffer_append_text(out, i ? ", " : "");
        if (field->type.kind == TYPE_STRUCT) {
            buffer_printf(out, "%s: ", parent->children[i].name);
        }
        field_append_type(out, &parent->children[i]);
    }
    buffer_append_byte(out, '>');
}

static size_t append_path(FieldPathText *out, const FieldPath *path)
{
    const size_t last = sizeof out->text - 1;
    size_t size = path->parent ? append_path(out, path->parent) : 0;
    /* The root has no name, and the entries of a map are no level that a user knows of. */
    if (!path->parent || path->parent->field->type.kind == TYPE_MAP) {
        return size;
    }
    const char *dot = path->parent->parent ? "." : "";
    size += (size_t)snprintf(out->text + size, last + 1 - size, "%s%s", dot, path->field->name);
    return MIN(size, last);
}

FieldPathText field_path_text(const FieldPath *path)
{
    FieldPathText out = {0};
    append_path(&out, path);
    return out;
}
