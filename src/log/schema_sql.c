/* Column lists as Spark's DDL spells them. */
#include "base/limits.h"
#include "base/utf8.h"
#include "column/value.h"
#include "log/field_metadata.h"
#include "log/schema.h"

#define MAX_TYPE_NAME 32

typedef struct Parser {
    Arena *arena;
    const char *at;
    int depth;
} Parser;

static const struct {
    const char *alias;
    const char *name;
} ALIASES[] = {
    {"bool", "boolean"}, {"tinyint", "byte"},    {"smallint", "short"},
    {"int", "integer"},  {"bigint", "long"},     {"real", "float"},
    {"dec", "decimal"},  {"numeric", "decimal"}, {"timestamp_ltz", "timestamp"},
};

static silt_status read_type(Field *field, Parser *parser, silt_error *err);

static void skip_space(Parser *parser)
{
    parser->at += strspn(parser->at, " \t\r\n");
}

static silt_status expected(Parser *parser, const char *what, silt_error *err)
{
    skip_space(parser);
    if (!*parser->at) {
        return FAIL(err, SILT_ERROR_INVALID, "expected %s at the end", what);
    }
    const Slice rest = utf8_prefix(slice_of(parser->at), 30);
    return FAIL(err, SILT_ERROR_INVALID, "expected %s at \"%.*s\"", what, SLICE_ARGS(rest));
}

static bool take(Parser *parser, char wanted)
{
    skip_space(parser);
    const bool found = *parser->at == wanted;
    parser->at += found;
    return found;
}

static silt_status require(Parser *parser, char wanted, silt_error *err)
{
    const char quoted[] = {'"', wanted, '"', '\0'};
    return take(parser, wanted) ? SILT_OK : expected(parser, quoted, err);
}

static Slice peek_word(Parser *parser)
{
    skip_space(parser);
    return slice_make(parser->at, strcspn(parser->at, " \t\r\n,:<>()`"));
}

static bool take_keyword(Parser *parser, const char *keyword)
{
    const Slice word = peek_word(parser);
    const bool found = utf8_same_name(word, slice_of(keyword));
    parser->at += found ? word.size : 0;
    return found;
}

/* After the opening quote. A doubled one stands for itself. */
static silt_status read_quoted(const char **out, char quote, Parser *parser, silt_error *err)
{
    Buffer text = buffer_make(parser->arena->mem);
    while (*parser->at && (*parser->at != quote || parser->at[1] == quote)) {
        buffer_append_byte(&text, (uint8_t)*parser->at);
        parser->at += *parser->at == quote ? 2 : 1;
    }
    TRY(arena_keep_buffer(out, parser->arena, &text, err));
    return require(parser, quote, err);
}

/* Past a string or a back-quoted name. */
static const char *skip_quoted(const char *at)
{
    const char quote = *at++;
    while (*at && *at != quote) {
        at += *at == '\\' && quote != '`' && at[1] ? 2 : 1;
    }
    return at + (*at != '\0');
}

static bool starts_clause(const char *at)
{
    Parser ahead = {.at = at};
    return take_keyword(&ahead, "comment") ||
           (take_keyword(&ahead, "not") && take_keyword(&ahead, "null"));
}

/* An expression is stored as text. It ends with its brackets or, outside any, at the next clause.
 */
static silt_status read_expression(Field *field, const char *key, bool is_bracketed, Parser *parser,
                                   silt_error *err)
{
    TRY(is_bracketed ? require(parser, '(', err) : SILT_OK);
    skip_space(parser);
    const char *end = parser->at;
    for (int depth = 0; *end && (depth > 0 || *end != ')');) {
        if (!is_bracketed && depth == 0 && (*end == ',' || (*end == ' ' && starts_clause(end)))) {
            break;
        }
        depth += (*end == '(') - (*end == ')');
        end = strchr("'\"`", *end) ? skip_quoted(end) : end + 1;
    }
    const Slice text = slice_make(parser->at, (size_t)(end - parser->at));
    TRY(text.size ? SILT_OK : expected(parser, "an expression", err));
    parser->at = end;
    TRY(field_metadata_set_text(field, parser->arena, key, text, err));
    return is_bracketed ? require(parser, ')', err) : SILT_OK;
}

static silt_status read_identity_option(int64_t *number, Parser *parser, const char *first,
                                        const char *second, silt_error *err)
{
    if (!take_keyword(parser, first)) {
        return SILT_OK;
    }
    TRY(take_keyword(parser, second) ? SILT_OK : expected(parser, second, err));
    const Slice digits = peek_word(parser);
    Value value;
    if (value_parse(&value, type_of(TYPE_LONG), digits) != PARSED_EXACT) {
        return expected(parser, "a whole number", err);
    }
    parser->at += digits.size;
    *number = value.integer;
    return SILT_OK;
}

static silt_status read_identity(Field *field, bool allows_explicit, Parser *parser,
                                 silt_error *err)
{
    int64_t start = 1;
    int64_t step = 1;
    if (take(parser, '(')) {
        TRY(read_identity_option(&start, parser, "START", "WITH", err));
        TRY(read_identity_option(&step, parser, "INCREMENT", "BY", err));
        TRY(require(parser, ')', err));
    }
    TRY(field_metadata_set_integer(field, parser->arena, COLUMN_IDENTITY_START, start, err));
    TRY(field_metadata_set_integer(field, parser->arena, COLUMN_IDENTITY_STEP, step, err));
    return field_metadata_set(field, parser->arena, COLUMN_IDENTITY_ALLOWS_EXPLICIT,
                              allows_explicit ? "true" : "false", err);
}

static silt_status read_generation(Field *field, Parser *parser, silt_error *err)
{
    const bool is_always = take_keyword(parser, "always");
    const bool is_by_default =
        !is_always && take_keyword(parser, "by") && take_keyword(parser, "default");
    if (!(is_always || is_by_default) || !take_keyword(parser, "as")) {
        return expected(parser, "ALWAYS AS or BY DEFAULT AS", err);
    }
    if (take_keyword(parser, "identity")) {
        return read_identity(field, is_by_default, parser, err);
    }
    return is_always ? read_expression(field, COLUMN_GENERATION, true, parser, err)
                     : expected(parser, "IDENTITY", err);
}

static silt_status read_comment(Field *field, Parser *parser, silt_error *err)
{
    const char *comment = NULL;
    TRY(require(parser, '\'', err));
    TRY(read_quoted(&comment, '\'', parser, err));
    return field_metadata_set_text(field, parser->arena, COLUMN_COMMENT, slice_of(comment), err);
}

static silt_status read_clauses(Field *field, Parser *parser, silt_error *err)
{
    const bool is_column = parser->depth == 0;
    for (;;) {
        if (take_keyword(parser, "not")) {
            field->nullable = false;
            TRY(take_keyword(parser, "null") ? SILT_OK : expected(parser, "NULL", err));
        } else if (take_keyword(parser, "comment")) {
            TRY(read_comment(field, parser, err));
        } else if (is_column && take_keyword(parser, "default")) {
            TRY(read_expression(field, COLUMN_DEFAULT, false, parser, err));
        } else if (is_column && take_keyword(parser, "generated")) {
            TRY(read_generation(field, parser, err));
        } else {
            return SILT_OK;
        }
    }
}

static silt_status read_field(Field *field, Parser *parser, silt_error *err)
{
    *field = field_make("", type_of(TYPE_VOID));
    const Slice word = peek_word(parser);
    if (take(parser, '`')) {
        TRY(read_quoted(&field->name, '`', parser, err));
    } else {
        TRY(word.size ? SILT_OK : expected(parser, "a column name", err));
        TRY(arena_keep(&field->name, parser->arena, word, err));
        parser->at += word.size;
    }
    (void)take(parser, ':');
    const bool is_column = parser->depth == 0;
    silt_status status = read_type(field, parser, err);
    status = status == SILT_OK ? read_clauses(field, parser, err) : status;
    return is_column ? WITH_PLACE(status, err, "column \"%s\"", field->name) : status;
}

static silt_status read_fields(Field *parent, Parser *parser, silt_error *err)
{
    Buffer fields = buffer_make(parser->arena->mem);
    silt_status status = SILT_OK;
    do {
        Field field;
        SILT_TRY(read_field(&field, parser, err));
        SILT_TRY(buffer_push(&fields, &field, sizeof field, err));
    } while (take(parser, ','));
    SILT_TRY(field_make_struct(parent, parser->arena, BUFFER_COUNT(&fields, Field), err));
    memcpy(parent->children, fields.data, fields.size);
done:
    buffer_free(&fields);
    return status;
}

static silt_status read_arguments(Field *field, TypeKind kind, Parser *parser, silt_error *err)
{
    TRY(require(parser, '<', err));
    if (kind == TYPE_STRUCT) {
        TRY(read_fields(field, parser, err));
    } else if (kind == TYPE_ARRAY) {
        TRY(field_make_array(field, parser->arena, err));
        TRY(read_type(&field->children[0], parser, err));
    } else {
        TRY(field_make_map(field, parser->arena, err));
        TRY(read_type(field_map_key(field), parser, err));
        TRY(require(parser, ',', err));
        TRY(read_type(field_map_value(field), parser, err));
    }
    return require(parser, '>', err);
}

static silt_status read_nested(Field *field, TypeKind kind, Parser *parser, silt_error *err)
{
    const int levels = kind == TYPE_MAP ? 2 : 1;
    parser->depth += levels;
    if (parser->depth >= LIMIT_TYPE_DEPTH) {
        return FAIL(err, SILT_ERROR_INVALID, "types nest more than %d deep", LIMIT_TYPE_DEPTH);
    }
    TRY(read_arguments(field, kind, parser, err));
    parser->depth -= levels;
    return SILT_OK;
}

static silt_status read_scalar(Field *field, Parser *parser, silt_error *err)
{
    Slice name = peek_word(parser);
    Parser after = {.at = parser->at + name.size};
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++) {
        name = utf8_same_name(name, slice_of(ALIASES[i].alias)) ? slice_of(ALIASES[i].name) : name;
    }
    skip_space(&after);
    const char *close = *after.at == '(' ? strchr(after.at, ')') : NULL;
    const Slice arguments = slice_make(after.at, close ? (size_t)(close + 1 - after.at) : 0);

    char spelled[MAX_TYPE_NAME];
    const size_t size = name.size + arguments.size;
    for (size_t i = 0; i < size && i < sizeof spelled; i++) {
        const char c = *(i < name.size ? name.data + i : arguments.data + i - name.size);
        spelled[i] = (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
    }
    if (size > sizeof spelled || !type_from_name(&field->type, slice_make(spelled, size))) {
        return expected(parser, "a type, such as long, string, decimal(12,2) or array<date>,", err);
    }
    parser->at = arguments.data + arguments.size;
    return SILT_OK;
}

static silt_status read_type(Field *field, Parser *parser, silt_error *err)
{
    for (TypeKind kind = TYPE_STRUCT; kind <= TYPE_MAP; kind++) {
        if (take_keyword(parser, type_name(type_of(kind)).text)) {
            return read_nested(field, kind, parser, err);
        }
    }
    if (take_keyword(parser, "variant")) {
        return field_make_variant(field, parser->arena, err);
    }
    return read_scalar(field, parser, err);
}

silt_status schema_from_sql(Field *schema, Arena *arena, const char *text, silt_error *err)
{
    Parser parser = {arena, text, 0};
    *schema = field_make("", type_of(TYPE_STRUCT));
    silt_status status = read_fields(schema, &parser, err);
    skip_space(&parser);
    if (status == SILT_OK && *parser.at) {
        status = expected(&parser, "a comma or NOT NULL", err);
    }
    return WITH_PLACE(status, err, "schema");
}
