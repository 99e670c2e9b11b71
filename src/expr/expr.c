/* Making trees. The limits are kept here, so that they hold for trees from C as well as from SQL.
 */
#include "base/limits.h"
#include "expr/tree.h"

/*
 * A chain that is built one operand at a time takes over the operands of its previous link, and so
 * stays shallow. Past this many it starts a new level, so that building it is not quadratic.
 */
#define MAX_SPLICED 512

static const struct {
    const char *name;
    size_t least;
    size_t most;
} OPERATORS[] = {
    [OP_AND] = {"AND", 2, SIZE_MAX},
    [OP_OR] = {"OR", 2, SIZE_MAX},
    [OP_NOT] = {"NOT", 1, 1},
    [OP_EQUAL] = {"=", 2, 2},
    [OP_NOT_EQUAL] = {"!=", 2, 2},
    [OP_LESS] = {"<", 2, 2},
    [OP_LESS_OR_EQUAL] = {"<=", 2, 2},
    [OP_GREATER] = {">", 2, 2},
    [OP_GREATER_OR_EQUAL] = {">=", 2, 2},
    [OP_NULL_SAFE_EQUAL] = {"<=>", 2, 2},
    [OP_IS_NULL] = {"IS NULL", 1, 1},
    [OP_IS_NOT_NULL] = {"IS NOT NULL", 1, 1},
    [OP_IN] = {"IN", 2, SIZE_MAX},
    [OP_BETWEEN] = {"BETWEEN", 3, 3},
    [OP_LIKE] = {"LIKE", 2, 3},
};

static void finalize(void *object)
{
    const Expr *expr = object;
    const bool has_operands = expr->kind == EXPR_CALL || expr->kind == EXPR_FUNCTION;
    for (size_t i = 0; has_operands && i < expr->count; i++) {
        mem_release(expr->operands[i]);
    }
}

static silt_status make(Expr **expr, Allocator *mem, ExprKind kind, size_t extra, silt_error *err)
{
    *expr = mem_object(mem, sizeof **expr + extra, finalize);
    TRY(allocated(*expr, err));
    **expr = (Expr){.kind = kind, .depth = 1, .weight = 1};
    return SILT_OK;
}

silt_status expr_column(Expr **expr, Allocator *mem, const char *const *path, size_t depth,
                        silt_error *err)
{
    if (depth == 0 || depth > LIMIT_TYPE_DEPTH) {
        return FAIL(err, SILT_ERROR_USAGE, "a column takes from 1 to %d names, not %zu",
                    LIMIT_TYPE_DEPTH, depth);
    }
    size_t extra = depth * sizeof *path;
    for (size_t i = 0; i < depth; i++) {
        if (!path[i]) {
            return FAIL(err, SILT_ERROR_USAGE, "name %zu of a column is missing", i + 1);
        }
        extra += strlen(path[i]) + 1;
    }
    TRY(make(expr, mem, EXPR_COLUMN, extra, err));
    Expr *column = *expr;
    column->count = depth;
    column->path = (const char **)(column + 1);
    char *text = (char *)(column->path + depth);
    for (size_t i = 0; i < depth; i++) {
        column->path[i] = text;
        text = stpcpy(text, path[i]) + 1;
    }
    return SILT_OK;
}

silt_status expr_from_literal(Expr **expr, Allocator *mem, const Literal *literal, silt_error *err)
{
    const bool is_bytes = type_is_bytes(literal->type);
    const Slice text = is_bytes ? literal->value.bytes : literal->digits;
    TRY(make(expr, mem, EXPR_LITERAL, text.size, err));
    Literal *copy = &(*expr)->literal;
    *copy = *literal;
    *(is_bytes ? &copy->value.bytes : &copy->digits) = slice_make(*expr + 1, text.size);
    if (text.size > 0) {
        memcpy(*expr + 1, text.data, text.size);
    }
    return SILT_OK;
}

silt_status expr_literal(Expr **expr, Allocator *mem, Type type, const Value *value,
                         silt_error *err)
{
    if (type.kind == TYPE_VOID || value->is_null) {
        return expr_from_literal(expr, mem, &(Literal){.value = VALUE_NULL}, err);
    }
    if (type_is_nested(type) || type.precision > DECIMAL_MAX_PRECISION ||
        type.scale > type.precision) {
        return FAIL(err, SILT_ERROR_USAGE, "a literal cannot be of type %s", type_name(type).text);
    }
    Literal literal = {.type = type, .value = *value};
    if (type.kind == TYPE_BOOLEAN) {
        literal.value.integer = value->integer != 0;
    } else if (type.kind == TYPE_FLOAT) {
        literal.value.real = (float)value->real;
    }
    return expr_from_literal(expr, mem, &literal, err);
}

static silt_status check_operands(Operator op, const Expr *const *operands, size_t count,
                                  silt_error *err)
{
    if ((size_t)op >= COUNT_OF(OPERATORS)) {
        return FAIL(err, SILT_ERROR_USAGE, "there is no operator %d", (int)op);
    }
    if (count < OPERATORS[op].least || count > OPERATORS[op].most) {
        return FAIL(err, SILT_ERROR_USAGE, "%s cannot take %zu operand%s", OPERATORS[op].name,
                    count, count == 1 ? "" : "s");
    }
    for (size_t i = 0; i < count; i++) {
        if (!operands[i]) {
            return FAIL(err, SILT_ERROR_USAGE, "operand %zu of %s is missing", i + 1,
                        OPERATORS[op].name);
        }
    }
    return SILT_OK;
}

static bool is_spliced(Operator op, const Expr *operand)
{
    return (op == OP_AND || op == OP_OR) && operand->kind == EXPR_CALL && operand->op == op &&
           operand->count < MAX_SPLICED;
}

static void add_operands(Expr *call, const Expr *const *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        call->operands[call->count++] = mem_retain(operands[i]);
        call->depth = MAX(call->depth, operands[i]->depth + 1);
    }
}

static size_t weigh(const Expr *const *operands, size_t count)
{
    size_t weight = 1;
    for (size_t i = 0; i < count; i++) {
        weight += operands[i]->weight;
    }
    return weight;
}

/* With room for `total` operands, and none yet. */
static silt_status make_parent(Expr **expr, Allocator *mem, ExprKind kind, size_t weight,
                               size_t total, silt_error *err)
{
    if (weight > LIMIT_EXPR_PARTS) {
        return FAIL(err, SILT_ERROR_USAGE, "the expression has more than %d parts",
                    LIMIT_EXPR_PARTS);
    }
    TRY(make(expr, mem, kind, total * sizeof(Expr *), err));
    (*expr)->weight = (uint32_t)weight;
    (*expr)->operands = (const Expr **)(*expr + 1);
    return SILT_OK;
}

static silt_status deliver(Expr **expr, Expr *parent, silt_error *err)
{
    if (parent->depth > LIMIT_EXPR_DEPTH) {
        mem_release(parent);
        return FAIL(err, SILT_ERROR_USAGE, "the expression is nested more than %d levels deep",
                    LIMIT_EXPR_DEPTH);
    }
    *expr = parent;
    return SILT_OK;
}

silt_status expr_call(Expr **expr, Allocator *mem, Operator op, const Expr *const *operands,
                      size_t count, silt_error *err)
{
    TRY(check_operands(op, operands, count, err));
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += is_spliced(op, operands[i]) ? operands[i]->count : 1;
    }
    /* These two may look at their first operand once for each of the others. */
    const size_t again = op == OP_IN || op == OP_BETWEEN ? operands[0]->weight * (count - 2) : 0;
    Expr *call = NULL;
    TRY(make_parent(&call, mem, EXPR_CALL, weigh(operands, count) + again, total, err));
    call->op = op;
    for (size_t i = 0; i < count; i++) {
        if (is_spliced(op, operands[i])) {
            add_operands(call, operands[i]->operands, operands[i]->count);
        } else {
            add_operands(call, &operands[i], 1);
        }
    }
    return deliver(expr, call, err);
}

silt_status expr_function(Expr **expr, Allocator *mem, const Function *function,
                          const Expr *const *operands, size_t count, silt_error *err)
{
    Expr *call = NULL;
    TRY(make_parent(&call, mem, EXPR_FUNCTION, weigh(operands, count), count, err));
    call->function = function;
    add_operands(call, operands, count);
    return deliver(expr, call, err);
}
