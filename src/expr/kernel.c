/* Computing terms, and what the kernels of all functions share. */
#include "expr/kernel.h"

#include <stdio.h>

#include "base/limits.h"
#include "base/utf8.h"

#define QUOTED_BYTES 40
#define SHOWN_ARGUMENTS 4

Rows block_move(Block *block, size_t start, size_t total)
{
    block->start = start;
    block->length = MIN(total - start, BLOCK_ROWS);
    block->text_size = 0;
    Rows all = {{0}};
    bitmap_fill((uint8_t *)&all, 0, block->length, true);
    return all;
}

static silt_status compute_condition(Vector *out, Block *block, Arena *arena, const Node *condition,
                                     const Rows *asked)
{
    Truth truth;
    TRY(block_test(&truth, block, condition, asked));
    TRY(vector_make(out, block, arena, asked));
    for (size_t i = 0; i < BLOCK_WORDS; i++) {
        out->valid.words[i] &= truth.yes.words[i] | truth.no.words[i];
    }
    for (size_t row = 0; row < block->length; row++) {
        out->values[row].integer = rows_has(&truth.yes, row);
    }
    return SILT_OK;
}

silt_status block_compute(Vector *out, Block *block, Arena *arena, const Term *term,
                          const Rows *asked)
{
    static const Rows none = {{0}};
    static const Value zero = {0};
    if (memcmp(asked, &none, sizeof none) == 0 || term_is_null(term)) {
        *out = (Vector){.values = (Value *)&zero};
        return SILT_OK;
    }
    if (term->kind == TERM_CONSTANT) {
        *out = (Vector){(Value *)&term->constant, 0, *asked};
        return SILT_OK;
    }
    if (term->kind == TERM_CONDITION) {
        return compute_condition(out, block, arena, term->condition, asked);
    }
    if (term->kind == TERM_REFERENCE) {
        const Column *column = block->fetch(block->source, term->reference);
        return column ? vector_from_column(out, block, arena, column, asked)
                      : SILT_ERROR_UNSUPPORTED;
    }
    const Step step = {term->call, block, arena, asked};
    return term->call->kernel ? term->call->kernel(out, &step) : kernel_each_row(out, &step);
}

silt_status block_compute_one(Value *value, Block *block, Arena *arena, const Term *term)
{
    const Rows first = block_move(block, 0, 1);
    Vector vector;
    TRY(block_compute(&vector, block, arena, term, &first));
    *value = rows_has(&vector.valid, 0) ? *vector.values : VALUE_NULL;
    return SILT_OK;
}

silt_status kernel_begin(Vector *out, Vector *in, const Step *step)
{
    const Call *call = step->call;
    const Rows *asked = step->asked;
    size_t i = 0;
    do {
        TRY(block_compute(&in[i], step->block, step->arena, &call->arguments[i], asked));
        asked = call->takes_nulls ? asked : &in[i].valid;
    } while (++i < call->count);
    return vector_make(out, step->block, step->arena, asked);
}

ShownValue kernel_show(Type type, const Value *value)
{
    ShownValue out = {"NULL"};
    if (value->is_null) {
        return out;
    }
    if (type_is_bytes(type)) {
        const Slice shown = utf8_prefix(value->bytes, QUOTED_BYTES);
        (void)snprintf(out.text, sizeof out.text, "'%.*s%s'", SLICE_ARGS(shown),
                       shown.size < value->bytes.size ? "..." : "");
    } else {
        (void)value_format(out.text, type, value);
    }
    return out;
}

static Value argument_at(const Vector *vector, size_t row)
{
    return rows_has(&vector->valid, row) ? *vector_at(vector, row) : VALUE_NULL;
}

static void name_call(const Vector *in, const Step *step, size_t row)
{
    const Call *call = step->call;
    const bool is_infix = call->count == 2 && (call->name[0] < 'a' || call->name[0] > 'z');
    char text[SHOWN_ARGUMENTS * (VALUE_TEXT_SIZE + 8)] = "";
    char *at = text;
    for (size_t i = 0; i < MIN(call->count, SHOWN_ARGUMENTS); i++) {
        if (i > 0) {
            at += is_infix ? sprintf(at, " %.3s ", call->name) : sprintf(at, ", ");
        }
        const Value value = argument_at(&in[i], row);
        at = stpcpy(at, kernel_show(call->arguments[i].type, &value).text);
    }
    if (is_infix) {
        error_prefix(step->block->err, "%s", text);
    } else {
        error_prefix(step->block->err, "%s(%s%s)", call->name, text,
                     call->count > SHOWN_ARGUMENTS ? ", ..." : "");
    }
}

silt_status kernel_drop_row(Vector *out, const Vector *in, const Step *step, size_t row,
                            silt_status status)
{
    if (status == SILT_OK || (status == SILT_ERROR_INVALID && step->call->forgives)) {
        bitmap_clear((uint8_t *)&out->valid, row);
        return SILT_OK;
    }
    step->block->fault = row;
    name_call(in, step, row);
    return status;
}

silt_status kernel_each_row(Vector *out, const Step *step)
{
    const Call *call = step->call;
    Vector *in = ARENA_NEW(step->arena, Vector, call->count);
    Value *arguments = ARENA_NEW(step->arena, Value, call->count);
    TRY(allocated(in, step->block->err));
    TRY(allocated(arguments, step->block->err));
    TRY(kernel_begin(out, in, step));
    FOR_EACH_ROW (row, &out->valid) {
        for (size_t i = 0; i < call->count; i++) {
            arguments[i] = argument_at(&in[i], row);
        }
        const silt_status status = call->row(&out->values[row], arguments, step);
        if (status != SILT_OK || out->values[row].is_null) {
            TRY(kernel_drop_row(out, in, step, row, status));
        }
    }
    return SILT_OK;
}

silt_status step_overflow(const Step *step)
{
    return STEP_FAIL(step, "the result is out of range for %s", type_name(step->call->type).text);
}

silt_status step_give_exact(Value *out, const Step *step, Int128 unscaled)
{
    return value_set_exact(out, step->call->type, unscaled) ? SILT_OK : step_overflow(step);
}

silt_status step_make_text(char **text, Value *out, const Step *step, size_t size)
{
    Block *block = step->block;
    if (size > LIMIT_EXPR_TEXT_MIB * MIB - block->text_size) {
        return STEP_REFUSE(step, "more than %d MiB of text would be computed at once",
                           LIMIT_EXPR_TEXT_MIB);
    }
    block->text_size += size;
    *text = ARENA_NEW(step->arena, char, size);
    out->bytes = slice_make(*text, size);
    return allocated(*text, block->err);
}

silt_status step_give_text(Value *out, const Step *step, Slice text)
{
    char *copy = NULL;
    TRY(step_make_text(&copy, out, step, text.size));
    memcpy(copy, text.data, text.size);
    return SILT_OK;
}
