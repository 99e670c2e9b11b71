/*
 * Values are decoded end to end, converted, and only then moved apart for the nulls. The buffers
 * that they were decoded into become the column's, unless their type needs converting.
 */
#include "parquet/leaf_reader.h"

#include "column/cast.h"
#include "parquet/spread.h"

silt_status leaf_reader_open(LeafReader *reader, const ChunkRead *read, const RowRange *ranges,
                             size_t range_count, silt_error *err)
{
    const Buffer empty = buffer_make(read->file->rt->mem);
    reader->ranges = ranges;
    reader->range_count = range_count;
    reader->piece = (LeafRows){.has_levels = reader->is_guide || reader->node->repetition,
                               .definitions = empty,
                               .repetitions = empty,
                               .validity = empty,
                               .values = {.data = empty, .offsets = empty}};
    return chunk_reader_init(&reader->chunk, read, err);
}

void leaf_reader_free(LeafReader *reader)
{
    chunk_reader_free(&reader->chunk);
    buffer_free(&reader->piece.definitions);
    buffer_free(&reader->piece.repetitions);
    buffer_free(&reader->piece.validity);
    buffer_free(&reader->piece.values.data);
    buffer_free(&reader->piece.values.offsets);
    mem_release(reader->column);
    mem_release(reader->nulls);
}

silt_status leaf_reader_nulls(Column **out, Column **kept, Allocator *mem, const Field *field,
                              size_t length, silt_error *err)
{
    if (!*kept || (*kept)->length != length) {
        mem_release(*kept);
        *kept = NULL;
        TRY(column_nulls(kept, mem, field, length, err));
    }
    *out = mem_retain(*kept);
    return SILT_OK;
}

/* Reserves what the piece is likely to need, so that its buffers need not be moved as they grow. */
static silt_status start_piece(LeafReader *reader, size_t rows, silt_error *err)
{
    LeafRows *piece = &reader->piece;
    DecodedValues *values = &piece->values;
    piece->definitions.size = piece->repetitions.size = piece->validity.size = 0;
    values->data.size = values->offsets.size = 0;
    piece->level_count = piece->rows = values->count = 0;
    if (!reader->wanted) {
        return SILT_OK;
    }
    const LeafType *stored = &reader->node->stored;
    size_t size = rows * stored->width;
    if (stored->physical == PHYSICAL_BYTE_ARRAY) {
        const int32_t start = 0;
        buffer_reserve(&values->offsets, (rows + 1) * sizeof start);
        TRY(buffer_push(&values->offsets, &start, sizeof start, err));
        size = (size_t)(1.05 * reader->bytes_per_row * (double)rows) +
               MIN(rows, DECODE_BLOCK) * DECODE_SLACK;
    }
    return allocated(buffer_reserve(&values->data, MIN(size, 2 * BATCH_BYTES)), err);
}

static silt_status decode_piece(LeafReader *reader, size_t rows, silt_error *err)
{
    LeafRows *piece = &reader->piece;
    ChunkReader *chunk = &reader->chunk;
    do {
        const RowRange range = reader->ranges[0];
        TRY(chunk_reader_seek(chunk, MAX(range.start, chunk->row), err));
        const size_t count = MIN(rows - piece->rows, (size_t)(range.end - chunk->row));
        TRY(chunk_reader_read(piece, chunk, count, reader->byte_limit, err));
        if (chunk->row == range.end) {
            reader->ranges++;
            reader->range_count--;
        }
    } while (piece->rows < rows && leaf_rows_size(piece) < reader->byte_limit);
    return SILT_OK;
}

static Levels levels_from(const LeafRows *piece, size_t start)
{
    if (!piece->has_levels) {
        return (Levels){0};
    }
    const uint16_t *repetitions = BUFFER_ITEMS(&piece->repetitions, uint16_t);
    return (Levels){BUFFER_ITEMS(&piece->definitions, uint16_t) + start,
                    repetitions ? repetitions + start : NULL, piece->level_count - start};
}

/* Takes the buffer's block, grown to hold `size` bytes. */
static silt_status take_block(uint8_t **block, Buffer *buffer, size_t size, silt_error *err)
{
    TRY(allocated(buffer_reserve(buffer, size > buffer->size ? size - buffer->size : 0), err));
    *block = buffer_take(buffer);
    return SILT_OK;
}

static silt_status adopt_validity(Column *column, Allocator *mem, LeafReader *reader,
                                  silt_error *err)
{
    LeafRows *piece = &reader->piece;
    size_t slots = 0;
    uint8_t *bits = piece->has_levels
                        ? levels_to_validity(&slots, mem, levels_from(piece, 0), reader->node)
                        : buffer_take(&piece->validity);
    TRY(allocated(bits, err));
    column_adopt_validity(column, bits);
    return SILT_OK;
}

static silt_status adopt_booleans(Column *column, DecodedValues *values, silt_error *err)
{
    uint8_t *bits = NULL;
    values->data.size = bitmap_bytes(values->count);
    TRY(take_block(&bits, &values->data, bitmap_bytes(column->length) + 1, err));
    if (column->validity) {
        spread_bits(bits, values->count, column->validity, column->length);
    }
    column_adopt_values(column, bits);
    return SILT_OK;
}

static silt_status make_fixed_offsets(DecodedValues *values, size_t width, silt_error *err)
{
    TRY(decode_check_row_size(values->data.size, err));
    int32_t *offsets = buffer_extend(&values->offsets, (values->count + 1) * sizeof *offsets);
    TRY(allocated(offsets, err));
    for (size_t i = 0; i <= values->count; i++) {
        offsets[i] = (int32_t)(i * width);
    }
    return SILT_OK;
}

static silt_status adopt_bytes(Column *column, DecodedValues *values, const LeafType *stored,
                               silt_error *err)
{
    const size_t width = sizeof(int32_t);
    uint8_t *offsets = NULL;
    if (stored->width) {
        TRY(make_fixed_offsets(values, stored->width, err));
    }
    TRY(take_block(&offsets, &values->offsets, (column->length + 1) * width, err));
    if (column->validity) {
        spread_items(offsets + width, values->count, width, column->validity, column->length);
    }
    column_adopt_offsets(column, (void *)offsets);
    column_adopt_values(column, buffer_take(&values->data));
    return SILT_OK;
}

static silt_status adopt_fixed(Column *column, Runtime *rt, DecodedValues *values,
                               const LeafType *stored, silt_error *err)
{
    const size_t width = type_width(stored->type);
    uint8_t *items = NULL;
    if (stored->conversion == CONVERT_NOTHING) {
        TRY(take_block(&items, &values->data, column->length * width, err));
        column_adopt_values(column, items);
    } else {
        const StoredValues from = {values->data.data, BUFFER_ITEMS(&values->offsets, int32_t),
                                   values->count};
        bool cut = false;
        items = mem_array(rt->mem, column->length, width);
        TRY(allocated(items, err));
        column_adopt_values(column, items);
        TRY(physical_convert(items, &cut, stored, from, err));
        if (cut) {
            runtime_warn_cut_digits(rt);
        }
    }
    if (column->validity) {
        spread_items(items, values->count, width, column->validity, column->length);
    }
    return SILT_OK;
}

static silt_status cast_piece(LeafReader *reader, Runtime *rt, silt_error *err)
{
    Column *stored = reader->column;
    size_t row = NO_ROW;
    reader->column = NULL;
    const silt_status status =
        column_cast(&reader->column, &row, rt, stored, reader->wanted->type, err);
    mem_release(stored);
    return status;
}

static silt_status make_column(LeafReader *reader, Runtime *rt, silt_error *err)
{
    const LeafType *stored = &reader->node->stored;
    const Type wanted = reader->wanted->type;
    LeafRows *piece = &reader->piece;
    const size_t slots = reader->node->repetition
                             ? levels_count_slots(levels_from(piece, 0), reader->node)
                             : piece->rows;
    if (piece->values.count == 0) {
        return leaf_reader_nulls(&reader->column, &reader->nulls, rt->mem, reader->wanted, slots,
                                 err);
    }
    const bool is_bytes = type_is_bytes(stored->type);
    const Type type = is_bytes && type_is_bytes(wanted) ? wanted : stored->type;
    Column *column = reader->column = column_new(rt->mem, type, slots, 0);
    TRY(allocated(column, err));
    if (piece->values.count < slots) {
        TRY(adopt_validity(column, rt->mem, reader, err));
    }
    if (is_bytes) {
        TRY(adopt_bytes(column, &piece->values, stored, err));
    } else if (type.kind == TYPE_BOOLEAN) {
        TRY(adopt_booleans(column, &piece->values, err));
    } else {
        TRY(adopt_fixed(column, rt, &piece->values, stored, err));
    }
    return type_equals(type, wanted) ? SILT_OK : cast_piece(reader, rt, err);
}

silt_status leaf_reader_fill(LeafReader *reader, size_t rows, silt_error *err)
{
    LeafRows *piece = &reader->piece;
    TRY(start_piece(reader, rows, err));
    TRY(decode_piece(reader, rows, err));
    reader->bytes_per_row = (double)piece->values.data.size / (double)piece->rows;
    reader->rows_left = piece->rows;
    reader->levels_used = 0;
    reader->slots_used = 0;
    if (reader->range_count == 0) {
        /* With small row groups of many columns, this keeps one column's pages in memory. */
        chunk_reader_free(&reader->chunk);
    }
    return reader->wanted ? make_column(reader, reader->chunk.read.file->rt, err) : SILT_OK;
}

silt_status leaf_reader_take(Column **part, LeafReader *reader, size_t rows, silt_error *err)
{
    const bool is_whole = rows == reader->piece.rows;
    Levels levels = levels_from(&reader->piece, reader->levels_used);
    size_t slots = rows;
    if (!levels.repetitions) {
        levels.count = rows;
    } else if (!is_whole) {
        size_t found = 0;
        levels.count = levels_span_rows(&found, levels.repetitions, levels.count, rows);
        slots = levels_count_slots(levels, reader->node);
    }
    if (is_whole) {
        MOVE(part, reader->column);
    } else if (reader->column) {
        TRY(column_slice(part, reader->chunk.read.file->rt->mem, reader->column, reader->slots_used,
                         slots, err));
    }
    reader->part_levels = levels;
    reader->levels_used += levels.count;
    reader->slots_used += slots;
    reader->rows_left -= rows;
    if (reader->rows_left == 0) {
        mem_release(reader->column);
        reader->column = NULL;
    }
    return SILT_OK;
}
