#include "log/schema_edit.h"

#include "base/limits.h"
#include "column/field_finder.h"
#include "column/typos.h"
#include "log/field_metadata.h"
#include "log/schema.h"
#include "json/write.h"

/* False if there is none, or its quote is not closed. */
static bool take_name(Buffer *name, const char **text)
{
    const char *at = *text;
    if (*at != '`') {
        buffer_append(name, at, strcspn(at, " \t.,:`"));
        *text += name->size;
        return name->size > 0;
    }
    for (at++; *at && (*at != '`' || at[1] == '`'); at += *at == '`' ? 2 : 1) {
        buffer_append_byte(name, (uint8_t)*at);
    }
    *text = at + (*at != '\0');
    return *at != '\0';
}

silt_status schema_take_path(Names *path, Arena *arena, const char **text, silt_error *err)
{
    const char *start = *text + strspn(*text, " \t");
    *path = (Names){0};
    *text = start;
    for (bool has_more = true; has_more; *text += has_more) {
        Buffer buffer = buffer_make(arena->mem);
        const char *name = NULL;
        const bool is_name = take_name(&buffer, text);
        TRY(arena_keep_buffer(&name, arena, &buffer, err));
        if (!is_name || path->count == LIMIT_TYPE_DEPTH) {
            return FAIL(err, SILT_ERROR_INVALID,
                        "expected a column, such as id or address.`zip code`, at \"%s\"", start);
        }
        TRY(names_append(path, arena, name, err));
        has_more = **text == '.';
    }
    return SILT_OK;
}

silt_status schema_parse_path(Names *path, Arena *arena, const Field *schema, const char *text,
                              silt_error *err)
{
    const char *rest = text;
    if (!field_find(schema, slice_of(text))) {
        TRY(schema_take_path(path, arena, &rest, err));
    }
    if (rest != text && rest[strspn(rest, " \t")] == '\0') {
        return SILT_OK;
    }
    *path = (Names){0};
    return names_append(path, arena, text, err);
}

void schema_append_name(Buffer *out, const char *name)
{
    buffer_append_byte(out, '`');
    for (; *name; name++) {
        buffer_append_fill(out, (uint8_t)*name, *name == '`' ? 2 : 1);
    }
    buffer_append_byte(out, '`');
}

/* Whose children are the ones that a path names: a map's are those of its entries. */
static Field *holder_of(const Field *field)
{
    return field->type.kind == TYPE_MAP ? &field->children[0] : (Field *)field;
}

silt_status schema_find_path(Field **field, Field *schema, Names path, silt_error *err)
{
    *field = schema;
    for (size_t level = 0; level < path.count; level++) {
        const char *name = path.items[level];
        Field *child = (*field)->variant ? NULL : field_find(holder_of(*field), slice_of(name));
        if (!child && level == 0) {
            return FAIL(err, SILT_ERROR_INVALID, "there is no column \"%s\"%s", name,
                        typos_suggest_field(schema, name).text);
        }
        if (!child) {
            return FAIL(err, SILT_ERROR_INVALID, "\"%s\" has no field \"%s\"%s", (*field)->name,
                        name, typos_suggest_field(holder_of(*field), name).text);
        }
        *field = child;
    }
    return SILT_OK;
}

/* The way from a struct's field, through arrays and maps, to the type that changed. */
static void append_field_path(Buffer *out, const FieldPath *path)
{
    if (path->parent) {
        append_field_path(out, path->parent);
        buffer_printf(out, "%s%s", path->parent->parent ? "." : "", path->field->name);
    }
}

static silt_status note_change(Field *owner, Arena *arena, const FieldPath *path, Type from,
                               silt_error *err)
{
    const char *changes = NULL;
    TRY(field_metadata_get(&changes, arena, owner, COLUMN_TYPE_CHANGES, err));
    const Slice earlier = slice_of(changes && changes[0] == '[' ? changes : "[]");
    Buffer text = buffer_make(arena->mem);
    buffer_append(&text, earlier.data, earlier.size - 1);
    json_open(&text, '{');
    json_put_text(&text, "fromType", type_name(from).text);
    json_put_text(&text, "toType", type_name(path->field->type).text);
    if (path->parent) {
        json_key(&text, "fieldPath");
        buffer_append_byte(&text, '"');
        append_field_path(&text, path);
        buffer_append_byte(&text, '"');
    }
    buffer_append_text(&text, "}]");
    TRY(arena_keep_buffer(&changes, arena, &text, err));
    return field_metadata_set(owner, arena, COLUMN_TYPE_CHANGES, changes, err);
}

/* `owner` is the nearest field of a struct, and where `path` starts. */
static silt_status record(Field *owner, Arena *arena, const FieldPath *path, const Field *before,
                          silt_error *err)
{
    const Field *field = path->field;
    if (!type_equals(field->type, before->type)) {
        return type_widens(before->type, field->type)
                   ? note_change(owner, arena, path, before->type, err)
                   : SILT_OK;
    }
    const Field *holder = holder_of(field);
    FieldFinder finder = field_finder_make(holder_of(before), arena);
    for (size_t i = 0; i < holder->child_count; i++) {
        Field *child = &holder->children[i];
        const Field *old = field_finder_find(&finder, slice_of(child->name));
        const bool is_owner = field->type.kind == TYPE_STRUCT;
        const FieldPath below = {is_owner ? NULL : path, child};
        TRY(old ? record(is_owner ? child : owner, arena, &below, old, err) : SILT_OK);
    }
    return SILT_OK;
}

silt_status schema_record_widening(Field *schema, Arena *arena, const Field *before,
                                   silt_error *err)
{
    return record(schema, arena, &(FieldPath){.field = schema}, before, err);
}

void schema_inherit_metadata(Field *schema, Arena *arena, const Field *before)
{
    FieldFinder finder = field_finder_make(before, arena);
    for (size_t i = 0; i < schema->child_count; i++) {
        Field *field = &schema->children[i];
        const Field *old = field_finder_find(&finder, slice_of(field->name));
        if (old) {
            field->metadata = field->metadata ? field->metadata : old->metadata;
            schema_inherit_metadata(field, arena, old);
        }
    }
}
