/* Literals and columns. As in Spark, a keyword is a name wherever it can be nothing else. */
#include "base/limits.h"
#include "expr/parser.h"
#include "expr/spelling.h"

static const struct {
    const char *keyword;
    TypeKind kind;
} TYPED_LITERALS[] = {
    {"X", TYPE_BINARY},
    {"DATE", TYPE_DATE},
    {"TIMESTAMP", TYPE_TIMESTAMP},
    {"TIMESTAMP_LTZ", TYPE_TIMESTAMP},
    {"TIMESTAMP_NTZ", TYPE_TIMESTAMP_NTZ},
};

/* Takes the next token, which `literal` was read from with that status. */
static silt_status push_literal(Parser *parser, const Literal *literal, silt_status status,
                                const silt_error *cause)
{
    if (status == SILT_ERROR_NO_MEMORY) {
        return allocated(NULL, parser->err);
    }
    if (status != SILT_OK) {
        return parser_refuse(parser, cause->message);
    }
    parser_advance(parser);
    return parser_push(parser, literal);
}

bool parser_at_signed_number(const Parser *parser)
{
    return (token_is(parser->token, "-") || token_is(parser->token, "+")) &&
           token_after(parser->token).kind == TOKEN_NUMBER;
}

static silt_status read_number(Parser *parser)
{
    const bool negative = token_is(parser->token, "-");
    if (parser->token.kind == TOKEN_SYMBOL) {
        parser_advance(parser);
    }
    Literal literal;
    silt_error cause;
    const silt_status status =
        spelling_read_number(&literal, &parser->text, parser->token, negative, &cause);
    return push_literal(parser, &literal, status, &cause);
}

/* Strings side by side are one. Stops at the last of them. */
static silt_status spell_strings(Literal *literal, Parser *parser, silt_error *cause)
{
    TRY(spelling_read_string(literal, &parser->text, parser->token, cause));
    while (token_after(parser->token).kind == TOKEN_STRING) {
        parser_advance(parser);
        TRY(spelling_read_string(literal, &parser->text, parser->token, cause));
    }
    return SILT_OK;
}

static silt_status read_quoted(Parser *parser, TypeKind kind)
{
    Literal literal;
    silt_error cause;
    silt_status status = kind == TYPE_BINARY
                             ? spelling_read_binary(&literal, &parser->text, parser->token, &cause)
                             : spell_strings(&literal, parser, &cause);
    if (status == SILT_OK) {
        status = spelling_read_typed(&literal, type_of(kind), &cause);
    }
    return push_literal(parser, &literal, status, &cause);
}

static silt_status read_named_constant(Parser *parser)
{
    const Literal null = {.value = VALUE_NULL};
    const Literal boolean = {.type = type_of(TYPE_BOOLEAN),
                             .value.integer = token_is(parser->token, "TRUE")};
    return push_literal(parser, token_is(parser->token, "NULL") ? &null : &boolean, SILT_OK, NULL);
}

/* Leaves the names in the parser's text, each with a NUL after it. */
static silt_status read_names(size_t *count, Parser *parser)
{
    do {
        if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_QUOTED_NAME) {
            return parser_expected(parser, "the name of a field");
        }
        if (*count == LIMIT_TYPE_DEPTH) {
            return parser_refuse(parser, "no field is nested so deeply");
        }
        spelling_append_name(&parser->text, parser->token);
        buffer_append_byte(&parser->text, '\0');
        ++*count;
        parser_advance(parser);
    } while (parser_take(parser, "."));
    return buffer_check(&parser->text, parser->err);
}

static silt_status read_column(Parser *parser)
{
    size_t count = 0;
    TRY(read_names(&count, parser));
    const char *path[LIMIT_TYPE_DEPTH];
    const char *name = buffer_slice(&parser->text).data;
    for (size_t i = 0; i < count; i++) {
        path[i] = name;
        name += strlen(name) + 1;
    }
    Expr *expr = NULL;
    TRY(expr_column(&expr, parser->mem, path, count, parser->err));
    expr->now = parser->now;
    return buffer_push_block(&parser->stack, expr, parser->err);
}

/* Whether `token`, after a word, shows that the word begins a construct and names no column. */
static bool begins_value(Token token)
{
    static const char *const infixes[] = {"AND", "OR", "NOT", "IS", "IN", "BETWEEN", "LIKE", NULL};
    return token.kind != TOKEN_END && token.kind != TOKEN_SYMBOL && !token_is_any(token, infixes);
}

/* Whether a WHEN shows the word CASE, before a sign or a bracket, to begin the construct. */
static bool leads_to_when(Token token)
{
    if (!token_is(token, "(") && !token_is(token, "-") && !token_is(token, "~")) {
        return false;
    }
    while (token.kind != TOKEN_END && !token_is(token, "WHEN")) {
        token = token_after(token);
    }
    return token.kind != TOKEN_END;
}

static silt_status read_word(Parser *parser)
{
    static const char *const constants[] = {"NULL", "TRUE", "FALSE", NULL};
    static const char *const connectives[] = {"AND", "OR", "NOT", NULL};
    const Token word = parser->token;
    const Token next = token_after(word);
    if (token_is_any(word, constants) && !token_is(next, ".")) {
        return read_named_constant(parser);
    }
    for (size_t i = 0; next.kind == TOKEN_STRING && i < COUNT_OF(TYPED_LITERALS); i++) {
        if (parser_take(parser, TYPED_LITERALS[i].keyword)) {
            return read_quoted(parser, TYPED_LITERALS[i].kind);
        }
    }
    if (token_is_any(word, connectives) && !parser_at_keyword_column(parser)) {
        return parser_expected(parser, "a column or a value");
    }
    if (token_is(word, "CASE") && (begins_value(next) || leads_to_when(next))) {
        parser_advance(parser);
        return parser_read_case(parser);
    }
    if (parser_at_interval(parser)) {
        return parser_read_interval(parser);
    }
    if (token_is(next, "(")) {
        return parser_read_call(parser);
    }
    if (token_is(word, "SELECT") && begins_value(next)) {
        return parser_refuse(parser, "SELECT is not supported");
    }
    return read_column(parser);
}

silt_status parser_read_value(Parser *parser)
{
    parser->text.size = 0;
    switch (parser->token.kind) {
    case TOKEN_WORD:
        return read_word(parser);
    case TOKEN_QUOTED_NAME:
        return read_column(parser);
    case TOKEN_NUMBER:
        return read_number(parser);
    case TOKEN_STRING:
        return read_quoted(parser, TYPE_STRING);
    case TOKEN_BINARY:
        return read_quoted(parser, TYPE_BINARY);
    default:
        return parser_at_signed_number(parser) ? read_number(parser)
                                               : parser_expected(parser, "a column or a value");
    }
}
