#include "base/limits.h"
#include "column/value.h"
#include "text/connect.h"

typedef struct Meaning {
    const char *literal;
    const char *logical; /* or NULL */
    TypeKind kind;
    Encoding encoding;
} Meaning;

#define CONNECT "org.apache.kafka.connect.data."
#define DEBEZIUM "io.debezium."

/*
 * The first that matches counts. Any other logical type (Json, Uuid, Enum, Bits, a time of day, a
 * duration, a geometry) is stored as its literal type. Debezium's numeric timestamps all stand for
 * columns without a zone.
 */
static const Meaning MEANINGS[] = {
    {"int32", DEBEZIUM "time.Date", TYPE_DATE, ENCODING_DAYS},
    {"int32", CONNECT "Date", TYPE_DATE, ENCODING_DAYS},
    {"int64", DEBEZIUM "time.Timestamp", TYPE_TIMESTAMP_NTZ, ENCODING_MILLIS},
    {"int64", CONNECT "Timestamp", TYPE_TIMESTAMP_NTZ, ENCODING_MILLIS},
    {"int64", DEBEZIUM "time.MicroTimestamp", TYPE_TIMESTAMP_NTZ, ENCODING_MICROS},
    {"int64", DEBEZIUM "time.NanoTimestamp", TYPE_TIMESTAMP_NTZ, ENCODING_NANOS},
    {"string", DEBEZIUM "time.ZonedTimestamp", TYPE_TIMESTAMP, ENCODING_ISO_TIMESTAMP},
    {"string", DEBEZIUM "time.IsoTimestamp", TYPE_TIMESTAMP_NTZ, ENCODING_ISO_TIMESTAMP},
    {"string", DEBEZIUM "time.IsoDate", TYPE_DATE, ENCODING_ISO_DATE},
    {"bytes", CONNECT "Decimal", TYPE_STRING, ENCODING_DECIMAL},
    {"struct", DEBEZIUM "data.VariableScaleDecimal", TYPE_STRING, ENCODING_VARIABLE_DECIMAL},
    {"string", NULL, TYPE_STRING, ENCODING_PLAIN},
    {"int8", NULL, TYPE_BYTE, ENCODING_PLAIN},
    {"int16", NULL, TYPE_SHORT, ENCODING_PLAIN},
    {"int32", NULL, TYPE_INTEGER, ENCODING_PLAIN},
    {"int64", NULL, TYPE_LONG, ENCODING_PLAIN},
    {"float", NULL, TYPE_FLOAT, ENCODING_REAL},
    {"float32", NULL, TYPE_FLOAT, ENCODING_REAL},
    {"double", NULL, TYPE_DOUBLE, ENCODING_REAL},
    {"float64", NULL, TYPE_DOUBLE, ENCODING_REAL},
    {"boolean", NULL, TYPE_BOOLEAN, ENCODING_PLAIN},
    {"bytes", NULL, TYPE_BINARY, ENCODING_PLAIN},
    {"struct", NULL, TYPE_STRUCT, ENCODING_STRUCT},
    {"array", NULL, TYPE_ARRAY, ENCODING_ARRAY},
    {"map", NULL, TYPE_MAP, ENCODING_MAP},
};

static silt_status find_meaning(const Meaning **meaning, const Json *schema, silt_error *err)
{
    const Json *literal = json_member(schema, "type");
    const Json *logical = json_member(schema, "name");
    if (!literal) {
        return FAIL(err, SILT_ERROR_INVALID, "a type is missing");
    }
    for (size_t i = 0; i < COUNT_OF(MEANINGS); i++) {
        *meaning = &MEANINGS[i];
        if (slice_is(literal->text, MEANINGS[i].literal) &&
            (!MEANINGS[i].logical || (logical && slice_is(logical->text, MEANINGS[i].logical)))) {
            return SILT_OK;
        }
    }
    return FAIL(err, SILT_ERROR_INVALID, "\"%.*s\" is not a type of Kafka Connect",
                SLICE_ARGS(literal->text));
}

bool connect_read_scale(int *scale, const Json *json)
{
    Value value;
    if (!json || value_parse(&value, type_of(TYPE_INTEGER), json->text) != PARSED_EXACT) {
        return false;
    }
    *scale = (int)value.integer;
    return *scale >= -CONNECT_MAX_SCALE && *scale <= CONNECT_MAX_SCALE;
}

/* A decimal that Delta has no type for stays a string. */
static silt_status read_decimal(ConnectType *type, const Json *schema, silt_error *err)
{
    const Json *parameters = json_member(schema, "parameters");
    if (!connect_read_scale(&type->scale, json_member(parameters, "scale"))) {
        return FAIL(err, SILT_ERROR_INVALID, "the decimal's scale is missing or out of range");
    }
    const Json *given = json_member(parameters, "connect.decimal.precision");
    int precision = DECIMAL_MAX_PRECISION;
    if ((!given || connect_read_scale(&precision, given)) && precision > 0 &&
        precision <= DECIMAL_MAX_PRECISION && type->scale >= 0 && type->scale <= precision) {
        type->type = type_decimal(precision, type->scale);
    }
    return SILT_OK;
}

static silt_status read_type(ConnectType *type, Arena *arena, const Json *schema, int depth,
                             silt_error *err);

static silt_status make_children(ConnectType *type, Arena *arena, size_t count, silt_error *err)
{
    type->child_count = count;
    type->children = ARENA_NEW(arena, ConnectType, count);
    return allocated(type->children, err);
}

static silt_status read_field(ConnectType *field, Arena *arena, const Json *schema, int depth,
                              silt_error *err)
{
    const Json *name = json_member(schema, "field");
    if (!name || name->kind != JSON_STRING) {
        return FAIL(err, SILT_ERROR_INVALID, "a field has no name");
    }
    field->name = slice_make(arena_text(arena, name->text), name->text.size);
    TRY(allocated(field->name.data, err));
    const silt_status status = read_type(field, arena, schema, depth, err);
    return WITH_PLACE(status, err, "field \"%.*s\"", SLICE_ARGS(name->text));
}

static silt_status read_fields(ConnectType *type, Arena *arena, const Json *schema, int depth,
                               silt_error *err)
{
    const Json *fields = json_member(schema, "fields");
    if (!fields || fields->kind != JSON_ARRAY) {
        return FAIL(err, SILT_ERROR_INVALID, "a struct has no list of fields");
    }
    size_t count = 0;
    for (const Json *field = fields->first; field; field = field->next) {
        count++;
    }
    TRY(make_children(type, arena, count, err));
    ConnectType *child = type->children;
    for (const Json *field = fields->first; field; field = field->next) {
        TRY(read_field(child++, arena, field, depth, err));
    }
    return SILT_OK;
}

static silt_status read_map(ConnectType *type, Arena *arena, const Json *schema, int depth,
                            silt_error *err)
{
    TRY(make_children(type, arena, 2, err));
    TRY(read_type(&type->children[0], arena, json_member(schema, "keys"), depth, err));
    if (type_is_nested(type->children[0].type)) {
        return FAIL(err, SILT_ERROR_INVALID, "silt cannot read a map whose keys are nested");
    }
    return read_type(&type->children[1], arena, json_member(schema, "values"), depth, err);
}

static silt_status read_type(ConnectType *type, Arena *arena, const Json *schema, int depth,
                             silt_error *err)
{
    if (depth > LIMIT_EVENT_DEPTH) {
        return FAIL(err, SILT_ERROR_INVALID, "it is nested more than %d deep", LIMIT_EVENT_DEPTH);
    }
    const Meaning *meaning = NULL;
    TRY(find_meaning(&meaning, schema, err));
    type->type = type_of(meaning->kind);
    type->encoding = meaning->encoding;
    switch (type->encoding) {
    case ENCODING_DECIMAL:
        return read_decimal(type, schema, err);
    case ENCODING_STRUCT:
        return read_fields(type, arena, schema, depth + 1, err);
    case ENCODING_ARRAY:
        TRY(make_children(type, arena, 1, err));
        return read_type(type->children, arena, json_member(schema, "items"), depth + 1, err);
    case ENCODING_MAP:
        return read_map(type, arena, schema, depth + 1, err);
    default:
        return SILT_OK;
    }
}

silt_status connect_type_read(ConnectType *type, Arena *arena, const Json *schema, silt_error *err)
{
    *type = (ConnectType){0};
    return read_type(type, arena, schema, 0, err);
}

const ConnectType *connect_type_field(const ConnectType *type, Slice name, size_t guess)
{
    if (guess < type->child_count && slice_equals(type->children[guess].name, name)) {
        return &type->children[guess];
    }
    for (size_t i = 0; i < type->child_count; i++) {
        if (slice_equals(type->children[i].name, name)) {
            return &type->children[i];
        }
    }
    return NULL;
}

static silt_status declare_fields(ShapeTree *tree, Shape *shape, const ConnectType *type,
                                  silt_error *err)
{
    for (size_t i = 0; i < type->child_count; i++) {
        size_t number = 0;
        TRY(shape_add_member(&number, tree, shape, type->children[i].name, err));
        TRY(connect_type_declare(tree, shape_member(shape, number), &type->children[i], err));
    }
    return SILT_OK;
}

silt_status connect_type_declare(ShapeTree *tree, Shape *shape, const ConnectType *type,
                                 silt_error *err)
{
    /* As with values, a type that does not suit the table's is left for the second pass. */
    if (shape->is_settled || (shape->known && shape->known->type.kind != type->type.kind)) {
        return SILT_OK;
    }
    evidence_declare(&shape->evidence, type->type);
    if (type->encoding == ENCODING_STRUCT) {
        return declare_fields(tree, shape, type, err);
    }
    if (type->encoding == ENCODING_MAP) {
        evidence_declare_key(&shape->evidence, type->children[0].type);
    }
    if (type->child_count == 0) {
        return SILT_OK;
    }
    TRY(shape_add_element(tree, shape, err));
    return connect_type_declare(tree, shape->element, &type->children[type->child_count - 1], err);
}
