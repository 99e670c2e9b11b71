#include "base/limits.h"
#include "log/schema.h"
#include "json/write.h"

static silt_status read_type(Field *field, Arena *arena, const Json *type, int depth,
                             silt_error *err);

static silt_status malformed(const char *what, silt_error *err)
{
    return FAIL(err, SILT_ERROR_CORRUPT, "%s", what);
}

static bool is_not_false(const Json *flag)
{
    return !flag || !slice_is(flag->text, "false");
}

static silt_status read_field(Field *field, Arena *arena, const Json *object, int depth,
                              silt_error *err)
{
    const Json *name = json_member(object, "name");
    const Json *metadata = json_member(object, "metadata");
    if (!name || name->kind != JSON_STRING) {
        return malformed("a field has no name", err);
    }
    TRY(arena_keep(&field->name, arena, name->text, err));
    field->nullable = is_not_false(json_member(object, "nullable"));
    if (metadata && metadata->kind == JSON_OBJECT && metadata->first) {
        Buffer text = buffer_make(arena->mem);
        json_tree(&text, metadata);
        TRY(arena_keep_buffer(&field->metadata, arena, &text, err));
    }
    const silt_status status = read_type(field, arena, json_member(object, "type"), depth, err);
    return WITH_PLACE(status, err, "field \"%s\"", field->name);
}

static silt_status read_struct(Field *field, Arena *arena, const Json *type, int depth,
                               silt_error *err)
{
    const Json *fields = json_member(type, "fields");
    if (!fields || fields->kind != JSON_ARRAY) {
        return malformed("a struct has no list of fields", err);
    }
    size_t count = 0;
    for (const Json *item = fields->first; item; item = item->next) {
        count++;
    }
    TRY(field_make_struct(field, arena, count, err));
    Field *child = field->children;
    for (const Json *item = fields->first; item; item = item->next) {
        TRY(read_field(child++, arena, item, depth + 1, err));
    }
    return SILT_OK;
}

static silt_status read_array(Field *field, Arena *arena, const Json *type, int depth,
                              silt_error *err)
{
    TRY(field_make_array(field, arena, err));
    field->children[0].nullable = is_not_false(json_member(type, "containsNull"));
    return read_type(&field->children[0], arena, json_member(type, "elementType"), depth + 1, err);
}

static silt_status read_map(Field *field, Arena *arena, const Json *type, int depth,
                            silt_error *err)
{
    TRY(field_make_map(field, arena, err));
    field_map_value(field)->nullable = is_not_false(json_member(type, "valueContainsNull"));
    TRY(read_type(field_map_key(field), arena, json_member(type, "keyType"), depth + 2, err));
    return read_type(field_map_value(field), arena, json_member(type, "valueType"), depth + 2, err);
}

static silt_status read_type(Field *field, Arena *arena, const Json *type, int depth,
                             silt_error *err)
{
    const bool is_nested = type && type->kind == JSON_OBJECT;
    const Json *name = is_nested ? json_member(type, "type") : type;
    if (!name || name->kind != JSON_STRING) {
        return malformed("a type is missing", err);
    }
    if (depth > LIMIT_TYPE_DEPTH) {
        return FAIL(err, SILT_ERROR_UNSUPPORTED, "types nest more than %d deep", LIMIT_TYPE_DEPTH);
    }
    if (is_nested && slice_is(name->text, "struct")) {
        return read_struct(field, arena, type, depth, err);
    }
    if (is_nested && slice_is(name->text, "array")) {
        return read_array(field, arena, type, depth, err);
    }
    if (is_nested && slice_is(name->text, "map")) {
        return read_map(field, arena, type, depth, err);
    }
    if (slice_is(name->text, "variant")) {
        return field_make_variant(field, arena, err);
    }
    /* Spark before 3.2 called void "null". */
    if (type_from_name(&field->type,
                       slice_is(name->text, "null") ? slice_of("void") : name->text)) {
        return SILT_OK;
    }
    return FAIL(err, SILT_ERROR_UNSUPPORTED, "silt does not support the type \"%.*s\"",
                SLICE_ARGS(name->text));
}

silt_status schema_from_json(Field *schema, Arena *arena, Slice text, silt_error *err)
{
    JsonParser *parser = json_parser_new(arena->mem);
    const Json *root = NULL;
    silt_status status = SILT_OK;
    *schema = field_make("", type_of(TYPE_STRUCT));
    SILT_TRY(allocated(parser, err));
    SILT_TRY(json_parse(&root, parser, text, err));
    SILT_TRY(read_struct(schema, arena, root, 0, err));
done:
    mem_release(parser);
    return WITH_PLACE(status, err, "schema");
}

static void write_type(Buffer *out, const Field *field);

static void write_fields(Buffer *out, const Field *parent)
{
    json_key(out, "fields");
    json_open(out, '[');
    for (size_t i = 0; i < parent->child_count; i++) {
        const Field *field = &parent->children[i];
        json_open(out, '{');
        json_put_text(out, "name", field->name);
        json_key(out, "type");
        write_type(out, field);
        json_put_boolean(out, "nullable", field->nullable);
        json_key(out, "metadata");
        json_raw(out, slice_of(field->metadata ? field->metadata : "{}"));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_type(Buffer *out, const Field *field)
{
    const TypeName name = type_name(field->type);
    if (field->variant || !type_is_nested(field->type)) {
        json_string(out, slice_of(field->variant ? "variant" : name.text));
        return;
    }
    json_open(out, '{');
    json_put_text(out, "type", name.text);
    if (field->type.kind == TYPE_STRUCT) {
        write_fields(out, field);
    } else if (field->type.kind == TYPE_ARRAY) {
        json_key(out, "elementType");
        write_type(out, &field->children[0]);
        json_put_boolean(out, "containsNull", field->children[0].nullable);
    } else {
        json_key(out, "keyType");
        write_type(out, field_map_key(field));
        json_key(out, "valueType");
        write_type(out, field_map_value(field));
        json_put_boolean(out, "valueContainsNull", field_map_value(field)->nullable);
    }
    json_close(out, '}');
}

void schema_write_json(Buffer *out, const Field *schema)
{
    write_type(out, schema);
}
