/*
 * Comparisons, IS NULL and LIKE. The rules of types are all applied here: a literal becomes a bound
 * in the type of what it is compared with, and a test of literals alone becomes its answer.
 */
#include "expr/binder.h"
#include "expr/coercion.h"
#include "expr/spelling.h"

static const Orders ACCEPTED[] = {
    [OP_EQUAL] = ORDER_EQUAL,
    [OP_NOT_EQUAL] = ORDER_LESS | ORDER_GREATER,
    [OP_LESS] = ORDER_LESS,
    [OP_LESS_OR_EQUAL] = ORDER_LESS | ORDER_EQUAL,
    [OP_GREATER] = ORDER_GREATER,
    [OP_GREATER_OR_EQUAL] = ORDER_GREATER | ORDER_EQUAL,
    [OP_NULL_SAFE_EQUAL] = ORDER_EQUAL,
};

static Orders mirror(Orders orders)
{
    return (orders & ORDER_EQUAL) | (orders & ORDER_LESS ? ORDER_GREATER : 0) |
           (orders & ORDER_GREATER ? ORDER_LESS : 0);
}

static bool is_constant(const Operand *operand)
{
    return operand->term.kind == TERM_CONSTANT;
}

static bool is_null(const Operand *operand)
{
    return term_is_null(&operand->term);
}

static bool is_string_literal(const Operand *operand)
{
    return is_constant(operand) && operand->term.type.kind == TYPE_STRING;
}

Node binder_is_null(const Operand *operand)
{
    return is_constant(operand) ? node_constant(is_null(operand))
                                : (Node){.kind = NODE_IS_NULL, .term = operand->term};
}

static silt_status make_equality(Node *node, Binder *binder, const Term *term, const Value *value)
{
    Value *member = ARENA_NEW(&binder->predicate->arena, Value, 1);
    TRY(allocated(member, binder->err));
    *member = *value;
    *node = (Node){.kind = NODE_IN, .term = *term, .members = {.values = member, .count = 1}};
    return SILT_OK;
}

static silt_status compare_with_literal(Node *node, Binder *binder, const Term *term,
                                        Orders accepted, const Literal *literal)
{
    Term bound = {.kind = TERM_CONSTANT, .type = term->type};
    accepted = order_restate(&bound.constant, term->type, accepted, literal);
    if (accepted == 0 || accepted == ORDER_ANY) {
        *node = (Node){.kind = NODE_IN, .negated = accepted == ORDER_ANY, .term = *term};
        return SILT_OK;
    }
    TRY(binder_keep(&bound, binder));
    if (accepted == ACCEPTED[OP_EQUAL] || accepted == ACCEPTED[OP_NOT_EQUAL]) {
        TRY(make_equality(node, binder, term, &bound.constant));
        node->negated = accepted != ORDER_EQUAL;
        return SILT_OK;
    }
    *node = (Node){.kind = NODE_COMPARE, .term = *term, .right = bound, .accepted = accepted};
    return SILT_OK;
}

/* Without quotes, 2025-03-01 is a subtraction. */
static bool looks_like_bare_date(const Operand *time, const Operand *number)
{
    return (time->term.type.kind == TYPE_DATE || type_is_timestamp(time->term.type)) &&
           number->term.kind == TERM_CONSTANT && type_is_integer(number->term.type) &&
           !number->span;
}

static silt_status refuse_clash(const Binder *binder, const Operand *left, const Operand *right)
{
    const bool is_nested = type_is_nested(left->term.type) || type_is_nested(right->term.type);
    const bool spark_may = binder->coerces && is_nested;
    const char *hint = "";
    if (is_nested) {
        hint = ": nested values take only IS NULL and IS NOT NULL";
    } else if (looks_like_bare_date(left, right)) {
        hint = "; a date needs quotes, as in '2025-03-01'";
    }
    return FAIL(binder->err, spark_may ? SILT_ERROR_UNSUPPORTED : SILT_ERROR_INVALID,
                "cannot compare %s with %s%s", binder_describe(left).text,
                binder_describe(right).text, hint);
}

/* Neither is null. If only one is a literal, or only one a string literal, it is on the right. */
static silt_status compare_values(Node *node, Binder *binder, Orders accepted, const Operand *left,
                                  const Operand *right)
{
    const Term *term = &left->term;
    if (!is_string_literal(right) && !order_is_defined(term->type, right->term.type)) {
        return refuse_clash(binder, left, right);
    }
    if (!is_constant(right)) {
        *node =
            (Node){.kind = NODE_COMPARE, .term = *term, .right = right->term, .accepted = accepted};
        return SILT_OK;
    }
    Literal literal = {right->term.type, right->term.constant, .digits = right->digits};
    if (is_string_literal(right)) {
        const silt_status status = spelling_convert(&literal, term->type, binder->err);
        TRY(WITH_PLACE(status, binder->err, "comparing with %s", binder_describe(left).text));
    }
    if (is_constant(left)) {
        const Orders order = order_of(term->type, &term->constant, literal.type, &literal.value);
        *node = node_constant((accepted & order) != 0);
        return SILT_OK;
    }
    return compare_with_literal(node, binder, term, accepted, &literal);
}

/* Whether comparing the two as they are could differ from comparing them in their common type. */
static bool needs_coercion(Type a, Type b, Type common)
{
    if (a.kind == TYPE_STRING || b.kind == TYPE_STRING) {
        return true;
    }
    return type_is_real(a) != type_is_real(b) ||
           (common.kind == TYPE_DECIMAL && common.scale < MAX(a.scale, b.scale));
}

static silt_status coerce_sides(Operand *left, Operand *right, Binder *binder)
{
    Type a = left->term.type;
    Type b = right->term.type;
    if ((a.kind == TYPE_DECIMAL && type_is_integer(b)) ||
        (b.kind == TYPE_DECIMAL && type_is_integer(a))) {
        a = binder_decimal_type(left, b);
        b = binder_decimal_type(right, a);
    }
    Type common;
    if (!coercion_unite(&common, a, b) || !needs_coercion(a, b, common)) {
        return SILT_OK;
    }
    TRY(binder_convert(left, binder, common));
    return binder_convert(right, binder, common);
}

static bool spans_go_together(const Operand *left, const Operand *right)
{
    return is_null(left) || is_null(right) ||
           MIN(left->span, SPAN_DAYS) == MIN(right->span, SPAN_DAYS);
}

static silt_status compare_sides(Node *node, Binder *binder, Operator op, const Operand *left,
                                 const Operand *right)
{
    const bool null_safe = op == OP_NULL_SAFE_EQUAL;
    if (is_null(left) || is_null(right)) {
        *node =
            null_safe ? binder_is_null(is_null(left) ? right : left) : (Node){.kind = NODE_UNKNOWN};
        return SILT_OK;
    }
    const bool swap = is_string_literal(left) || (is_constant(left) && !is_constant(right));
    TRY(compare_values(node, binder, swap ? mirror(ACCEPTED[op]) : ACCEPTED[op],
                       swap ? right : left, swap ? left : right));
    node->null_safe = null_safe;
    return SILT_OK;
}

silt_status binder_compare(Node *node, Binder *binder, Operator op, const Operand *left,
                           const Operand *right)
{
    if (type_is_nested(left->term.type) || type_is_nested(right->term.type) ||
        !spans_go_together(left, right)) {
        return refuse_clash(binder, left, right);
    }
    Operand sides[2] = {*left, *right};
    TRY(binder->coerces ? coerce_sides(&sides[0], &sides[1], binder) : SILT_OK);
    return compare_sides(node, binder, op, &sides[0], &sides[1]);
}

silt_status binder_is_true(Node *node, Binder *binder, const Operand *operand)
{
    if (is_null(operand)) {
        *node = (Node){.kind = NODE_UNKNOWN};
        return SILT_OK;
    }
    if (operand->term.type.kind != TYPE_BOOLEAN) {
        return FAIL(binder->err, SILT_ERROR_INVALID, "%s is not a condition: it needs a comparison",
                    binder_describe(operand).text);
    }
    if (is_constant(operand)) {
        *node = node_constant(operand->term.constant.integer != 0);
        return SILT_OK;
    }
    return make_equality(node, binder, &operand->term, &(Value){.integer = 1});
}

static silt_status check_like(const Binder *binder, const Operand *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_null(&operands[i]) && operands[i].term.type.kind != TYPE_STRING) {
            return FAIL(binder->err, SILT_ERROR_INVALID, "LIKE takes strings, not %s",
                        binder_describe(&operands[i]).text);
        }
        if (i > 0 && !is_constant(&operands[i])) {
            return FAIL(binder->err, binder->coerces ? SILT_ERROR_UNSUPPORTED : SILT_ERROR_INVALID,
                        "LIKE takes a pattern in quotes, not one from %s",
                        binder_describe(&operands[i]).text);
        }
    }
    return SILT_OK;
}

silt_status binder_like(Node *node, Binder *binder, Operand *operands, size_t count)
{
    const Type string = type_of(TYPE_STRING);
    if (binder->coerces && !operands->span && coercion_is_implicit(operands->term.type, string)) {
        TRY(binder_convert(operands, binder, string));
    }
    TRY(check_like(binder, operands, count));
    if (is_null(&operands[0]) || is_null(&operands[1]) || is_null(&operands[count - 1])) {
        *node = (Node){.kind = NODE_UNKNOWN};
        return SILT_OK;
    }
    const Term *term = &operands[0].term;
    const Slice escape = count == 3 ? operands[2].term.constant.bytes : slice_of("\\");
    LikePattern pattern;
    TRY(like_compile(&pattern, &binder->predicate->arena, operands[1].term.constant.bytes, escape,
                     binder->err));
    if (is_constant(&operands[0])) {
        *node = node_constant(like_matches(&pattern, term->constant.bytes));
        return SILT_OK;
    }
    if (pattern.count == 1) {
        return make_equality(node, binder, term, &(Value){.bytes = like_prefix(&pattern)});
    }
    *node = (Node){.kind = NODE_LIKE, .term = *term, .pattern = pattern};
    return SILT_OK;
}
