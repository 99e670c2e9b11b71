/*
 * The one expression tree, which serves pruning, filtering and formulas. It knows no
 * schema: predicate.h binds it to one. Nodes are immutable, shareable, and freed by mem_release.
 */
#ifndef SILT_EXPR_EXPR_H
#define SILT_EXPR_EXPR_H

#include "column/value.h"

/* The numbers are those of silt_operator. */
typedef enum Operator {
    OP_AND = 0, /* two or more operands, like OR */
    OP_OR = 1,
    OP_NOT = 2,
    OP_EQUAL = 3,
    OP_NOT_EQUAL = 4,
    OP_LESS = 5,
    OP_LESS_OR_EQUAL = 6,
    OP_GREATER = 7,
    OP_GREATER_OR_EQUAL = 8,
    OP_NULL_SAFE_EQUAL = 9,
    OP_IS_NULL = 10,
    OP_IS_NOT_NULL = 11,
    OP_IN = 12,      /* a value, then one or more to look for it among */
    OP_BETWEEN = 13, /* a value, the lowest and the highest */
    OP_LIKE = 14,    /* a string, a pattern, and optionally its escape character */
} Operator;

typedef struct Expr Expr;

/* SQL as Spark reads it. A syntax error is SILT_ERROR_USAGE, and points at its place. */
silt_status expr_parse(Expr **expr, Allocator *mem, const char *sql, silt_error *err);

/*
 * These copy or retain what they are given. `path` names a column, and then fields within it.
 * A wrong number of operands, a nested literal or too large a tree is SILT_ERROR_USAGE.
 */
silt_status expr_column(Expr **expr, Allocator *mem, const char *const *path, size_t depth,
                        silt_error *err);
silt_status expr_literal(Expr **expr, Allocator *mem, Type type, const Value *value,
                         silt_error *err);
silt_status expr_call(Expr **expr, Allocator *mem, Operator op, const Expr *const *operands,
                      size_t count, silt_error *err);

#endif
