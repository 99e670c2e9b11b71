#include "sync/row_codes.h"

#include <math.h>

#include "column/conform.h"
#include "column/select.h"

static void append_value(Buffer *code, const Column *column, size_t row);

static void append_scalar(Buffer *code, const Column *column, size_t row)
{
    Value value = column_value(column, row);
    if (type_is_bytes(column->type)) {
        buffer_append(code, &value.bytes.size, sizeof(uint32_t));
        buffer_append_slice(code, value.bytes);
    } else if (column->type.kind == TYPE_DECIMAL) {
        buffer_append(code, &value.decimal, sizeof value.decimal);
    } else if (type_is_real(column->type)) {
        value.real = isnan(value.real) ? (double)NAN : value.real;
        buffer_append(code, &value.real, sizeof value.real);
    } else {
        buffer_append(code, &value.integer, sizeof value.integer);
    }
}

static void append_list(Buffer *code, const Column *column, size_t row)
{
    const int32_t length = column->offsets[row + 1] - column->offsets[row];
    buffer_append(code, &length, sizeof length);
    for (int32_t item = column->offsets[row]; item < column->offsets[row + 1]; item++) {
        append_value(code, column->children[0], (size_t)item);
    }
}

static void append_value(Buffer *code, const Column *column, size_t row)
{
    const bool is_null = column_is_null(column, row);
    buffer_append_byte(code, is_null);
    if (is_null) {
        return;
    }
    if (type_is_list(column->type)) {
        append_list(code, column, row);
    } else if (column->type.kind == TYPE_STRUCT) {
        for (size_t i = 0; i < column->child_count; i++) {
            append_value(code, column->children[i], row);
        }
    } else {
        append_scalar(code, column, row);
    }
}

silt_status row_code(Buffer *code, const Column *batch, size_t row, silt_error *err)
{
    code->size = 0;
    append_value(code, batch, row);
    return buffer_check(code, err);
}

silt_status row_codes_conform(Column **rows, const Rules *rules, const Projection *columns,
                              const Chunk *chunk, silt_error *err)
{
    const Input *input = chunk->form->input;
    Allocator *mem = rules->rt->mem;
    Column *conformed = NULL;
    Column *whole = NULL;
    size_t row = NO_ROW;
    silt_status status = SILT_OK;
    SILT_TRY(column_conform(&conformed, &row, rules->rt, chunk->batch, &input->schema,
                            &(FieldPath){.field = &rules->definition->schema}, err));
    whole = column_share(mem, conformed);
    SILT_TRY(allocated(whole, err));
    for (size_t i = 0; i < columns->count; i++) {
        const size_t position = columns->columns[i];
        SILT_TRY(rules_as_stored(&whole->children[position], rules, position, err));
    }
    if (!chunk->form->removes_rows) {
        SILT_TRY(rules_fill_absent(whole, &row, rules, &input->schema, err));
    }
    SILT_TRY(column_pick_children(rows, mem, whole, columns->columns, columns->count, err));
done:
    if (status != SILT_OK) {
        conform_locate(err, input->name, chunk->first_row, row);
    }
    mem_release(whole);
    mem_release(conformed);
    return status;
}

static bool is_in_any(const char *name, const Chunk *chunks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (field_find(&chunks[i].form->schema, slice_of(name))) {
            return true;
        }
    }
    return false;
}

silt_status row_codes_columns(Projection **columns, const Definition *definition,
                              const Chunk *chunks, size_t count, silt_error *err)
{
    const Field *schema = &definition->schema;
    size_t *positions = mem_array(definition->arena.mem, schema->child_count, sizeof *positions);
    TRY(allocated(positions, err));
    size_t found = 0;
    for (size_t i = 0; i < schema->child_count; i++) {
        positions[found] = i;
        found += is_in_any(schema->children[i].name, chunks, count);
    }
    const silt_status status = projection_new(columns, definition, positions, found, err);
    mem_release(positions);
    return status;
}
