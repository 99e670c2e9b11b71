/* Finding columns and fields by name, and naming operands in messages. */
#include <stdio.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/utf8.h"
#include "column/typos.h"
#include "expr/function.h"

static FieldPathText path_text(const Expr *column, size_t count)
{
    FieldPathText out = {0};
    size_t size = 0;
    for (size_t i = 0; i < count && size < sizeof out.text; i++) {
        size += (size_t)snprintf(out.text + size, sizeof out.text - size, "%s%s", i ? "." : "",
                                 column->path[i]);
    }
    return out;
}

static silt_status refuse_name(const Binder *binder, const Expr *column, size_t level,
                               const Field *parent)
{
    const char *name = column->path[level];
    const FieldPathText place = path_text(column, level);
    if (parent->type.kind != TYPE_STRUCT || parent->variant) {
        return FAIL(binder->err, SILT_ERROR_INVALID,
                    "column \"%s\" (%s) is not a struct, so it has no field \"%s\"", place.text,
                    parent->variant ? "variant" : type_name(parent->type).text, name);
    }
    char hint[sizeof place.text + 32] = "";
    const Field *dotted =
        field_find(binder->schema, slice_of(path_text(column, column->count).text));
    const Suggestion nearest = typos_suggest_field(parent, name);
    if (dotted) {
        (void)snprintf(hint, sizeof hint, "; did you mean `%s`, in back quotes?", dotted->name);
    } else if (nearest.text[0]) {
        (void)snprintf(hint, sizeof hint, "%s", nearest.text);
    } else if (column->count == 1) {
        /* A shell takes the quotes off --where status='shipped'. */
        (void)snprintf(hint, sizeof hint, "; if it is text, it needs quotes");
    }
    if (level == 0) {
        return FAIL(binder->err, SILT_ERROR_INVALID, "there is no column \"%s\"%s", name, hint);
    }
    return FAIL(binder->err, SILT_ERROR_INVALID, "column \"%s\" has no field \"%s\"%s", place.text,
                name, hint);
}

static silt_status add_reference(Term *term, Binder *binder, const size_t *path, size_t depth)
{
    Predicate *predicate = binder->predicate;
    const Slice key = slice_make(path, depth * sizeof *path);
    TRY(hash_table_add(&term->reference, &binder->paths, key, binder->err));
    if (term->reference < BUFFER_COUNT(&predicate->references, Reference)) {
        return SILT_OK;
    }
    size_t *copy = ARENA_NEW(&predicate->arena, size_t, depth);
    TRY(allocated(copy, binder->err));
    const Reference reference = {memcpy(copy, key.data, key.size), depth};
    TRY(buffer_push(&predicate->types, &term->type, sizeof term->type, binder->err));
    return buffer_push(&predicate->references, &reference, sizeof reference, binder->err);
}

/* These two need no brackets, unless a column has their name. */
static bool resolve_clock(Operand *operand, Binder *binder, const Expr *column)
{
    const Slice name = slice_of(column->path[0]);
    const bool is_date = utf8_same_name(name, slice_of("current_date"));
    if (column->count > 1 || column->now == 0 ||
        (!is_date && !utf8_same_name(name, slice_of("current_timestamp")))) {
        return false;
    }
    operand->term = binder_read_clock(binder, column, is_date ? TYPE_DATE : TYPE_TIMESTAMP);
    return true;
}

Term binder_read_clock(Binder *binder, const Expr *expr, TypeKind kind)
{
    binder->reads_clock = true;
    const int64_t now = kind == TYPE_DATE ? floor_divide(expr->now, MICROS_PER_DAY) : expr->now;
    return (Term){TERM_CONSTANT, type_of(kind), .constant.integer = now};
}

silt_status binder_resolve(Operand *operand, Binder *binder, const Expr *column)
{
    size_t path[LIMIT_TYPE_DEPTH];
    const Field *field = binder->schema;
    for (size_t level = 0; level < column->count; level++) {
        const bool has_fields = field->type.kind == TYPE_STRUCT && !field->variant;
        const Field *child = has_fields ? field_find(field, slice_of(column->path[level])) : NULL;
        if (!child) {
            return resolve_clock(operand, binder, column)
                       ? SILT_OK
                       : refuse_name(binder, column, level, field);
        }
        path[level] = (size_t)(child - field->children);
        field = child;
    }
    *operand = (Operand){.term.type = field->type, .expr = column, .field = field};
    if (field->type.kind == TYPE_VOID) {
        operand->term.constant = VALUE_NULL;
        return SILT_OK;
    }
    operand->term.kind = TERM_REFERENCE;
    binder->column_count++;
    return add_reference(&operand->term, binder, path, column->count);
}

OperandText binder_describe(const Operand *operand)
{
    OperandText out;
    const Expr *expr = operand->expr;
    const Term *term = &operand->term;
    const bool is_variant = operand->field && operand->field->variant;
    const TypeName type = is_variant ? (TypeName){"variant"} : type_name(term->type);
    if (operand->span) {
        (void)snprintf(out.text, sizeof out.text, "an interval of %s",
                       operand->span == SPAN_MONTHS ? "months" : "time");
    } else if (expr->kind == EXPR_COLUMN) {
        (void)snprintf(out.text, sizeof out.text, "column \"%.120s\" (%s)",
                       path_text(expr, expr->count).text, type.text);
    } else if (term->kind == TERM_CONSTANT) {
        (void)snprintf(out.text, sizeof out.text, "%s (%s)",
                       kernel_show(term->type, &term->constant).text, type.text);
    } else if (expr->kind == EXPR_FUNCTION) {
        (void)snprintf(out.text, sizeof out.text, "the result of \"%s\" (%s)", expr->function->name,
                       type.text);
    } else {
        (void)snprintf(out.text, sizeof out.text, "a %s (%s)",
                       expr->kind == EXPR_CALL ? "condition" : "literal", type.text);
    }
    return out;
}
