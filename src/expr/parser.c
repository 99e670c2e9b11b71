#include "expr/parser.h"

#include <stdio.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "expr/function.h"

#define QUOTED_BYTES 30

silt_status parser_refuse(const Parser *parser, const char *cause)
{
    const Slice rest = slice_of(parser->token.text.data);
    size_t position = 1;
    for (const char *at = parser->sql; at < rest.data; at++) {
        position += !utf8_is_continuation(*at);
    }
    const bool at_end = rest.size == 0;
    Slice shown = at_end ? slice_of(parser->sql) : utf8_prefix(rest, QUOTED_BYTES);
    while (shown.size > QUOTED_BYTES) {
        (void)utf8_next(&shown);
    }
    return FAIL(parser->err, SILT_ERROR_USAGE, "syntax error at position %zu, %s \"%s%.*s%s\": %s",
                position, at_end ? "the end of" : "near",
                at_end && shown.data > parser->sql ? "..." : "", SLICE_ARGS(shown),
                shown.size < rest.size ? "..." : "", cause);
}

silt_status parser_expected(const Parser *parser, const char *what)
{
    if (parser->token.kind == TOKEN_UNCLOSED) {
        const bool is_comment = parser->token.text.data[0] == '/';
        return parser_refuse(parser,
                             is_comment ? "the comment is not closed" : "the quote is not closed");
    }
    char cause[80];
    (void)snprintf(cause, sizeof cause, "expected %s", what);
    return parser_refuse(parser, cause);
}

silt_status parser_expect(Parser *parser, const char *text, const char *what)
{
    return parser_take(parser, text) ? SILT_OK : parser_expected(parser, what);
}

silt_status parser_push(Parser *parser, const Literal *literal)
{
    Expr *expr = NULL;
    TRY(expr_from_literal(&expr, parser->mem, literal, parser->err));
    return buffer_push_block(&parser->stack, expr, parser->err);
}

static const Expr **top_of(const Parser *parser, size_t count)
{
    const size_t first = BUFFER_COUNT(&parser->stack, Expr *) - count;
    return count > 0 ? BUFFER_ITEMS(&parser->stack, const Expr *) + first : NULL;
}

static silt_status replace_top(Parser *parser, size_t count, Expr *call)
{
    for (size_t i = 0; i < count; i++) {
        mem_release(parser_peek(parser, i));
    }
    parser->stack.size -= count * sizeof call;
    return buffer_push_block(&parser->stack, call, parser->err);
}

silt_status parser_reduce(Parser *parser, Operator op, size_t count)
{
    Expr *call = NULL;
    TRY(expr_call(&call, parser->mem, op, top_of(parser, count), count, parser->err));
    return replace_top(parser, count, call);
}

silt_status parser_apply(Parser *parser, const char *function, size_t count)
{
    const Function *found = function_find(slice_of(function));
    if (!found || !function_takes_count(found, count)) {
        char cause[80];
        (void)snprintf(cause, sizeof cause, "%s with %zu argument%s is not supported", function,
                       count, count == 1 ? "" : "s");
        return parser_refuse(parser, cause);
    }
    Expr *call = NULL;
    TRY(expr_function(&call, parser->mem, found, top_of(parser, count), count, parser->err));
    call->now = parser->now;
    return replace_top(parser, count, call);
}

silt_status parser_descend(Parser *parser, Rule *rule)
{
    if (parser->depth == LIMIT_EXPR_DEPTH) {
        char cause[80];
        (void)snprintf(cause, sizeof cause, "the expression is nested more than %d levels deep",
                       LIMIT_EXPR_DEPTH);
        return parser_refuse(parser, cause);
    }
    parser->depth++;
    TRY(rule(parser));
    parser->depth--;
    return SILT_OK;
}
