/*
 * Values in their usual spelling are written straight into the builder, a run at a time. Whatever
 * ends a run, be it a null, padding or a fault, goes the general way, which alone defines the
 * rules.
 */
#include "text/csv_column.h"

#include <float.h>

#include "text/binary.h"
#include "text/clues.h"

/* Short strings are copied as this many bytes, which the window's padding allows. */
#define SHORT_COPY 32

static inline CsvField field_at(const CsvColumn *column, size_t row)
{
    return column->fields[row * column->stride];
}

static inline Slice text_at(const CsvColumn *column, size_t row)
{
    return csv_field_text(column->scanner, field_at(column, row));
}

/* The text may lie in the chunk's scratch buffer. */
static silt_status unescape(Slice *text, const CsvColumn *column, Chunk *chunk, silt_error *err)
{
    *text = text_at(column, column->row);
    if (field_at(column, column->row).has_doubled_quotes) {
        chunk->scratch.size = 0;
        csv_append_unescaped(&chunk->scratch, *text);
        TRY(buffer_check(&chunk->scratch, err));
        *text = buffer_slice(&chunk->scratch);
    }
    return SILT_OK;
}

static ALWAYS_INLINE unsigned kind_of_number(const QuickNumber *number, bool starts_with_zero)
{
    if (is_lone_point(number->whole_digits, number->scale) && !starts_with_zero) {
        return CLUE_LONE_POINT;
    }
    return number->scale ? SEEN_FRACTION | CLUE_POINT : SEEN_INTEGER;
}

/* Long numbers, needless zeros in front and -0 need a closer look. */
static ALWAYS_INLINE bool observe_number(Evidence *evidence, Slice text)
{
    QuickNumber number;
    if (!quick_number(&number, text)) {
        return false;
    }
    const bool starts_with_zero = text.data[number.negative] == '0';
    const bool suits_double = number.scale ? number.whole_digits + number.scale <= DBL_DIG
                                           : number.digits >> DBL_MANT_DIG == 0;
    if ((!suits_double && !(evidence->seen & SEEN_BEYOND_DOUBLE)) ||
        (starts_with_zero && (number.whole_digits > 1 || (number.negative && !number.scale)))) {
        return false;
    }
    const unsigned kind = kind_of_number(&number, starts_with_zero);
    evidence->seen |= kind;
    if (kind != CLUE_LONE_POINT) {
        evidence_add_digits(evidence, number.whole_digits - starts_with_zero, number.scale);
    }
    return true;
}

/* A value is most likely of a kind that the column has had, and then it adds nothing. */
static ALWAYS_INLINE bool observe_quickly(Evidence *evidence, Slice text)
{
    int64_t ignored = 0;
    if (evidence->seen & SEEN_BOOLEAN) {
        return quick_boolean(&ignored, text);
    }
    if (evidence->seen & SEEN_TIMESTAMP) {
        return quick_timestamp(&ignored, text);
    }
    if (evidence->seen & SEEN_DATE) {
        return text.size == QUICK_DATE_LENGTH && quick_date(&ignored, text.data);
    }
    return observe_number(evidence, text);
}

static void observe_scalars(const CsvColumn *column, Evidence *evidence, const Dialect *dialect)
{
    for (size_t row = 0; row < column->rows && !(evidence->seen & SEEN_TEXT); row++) {
        const Slice text = text_at(column, row);
        if (text.size && !observe_quickly(evidence, text) && !evidence_add_field(evidence, text)) {
            clues_add_field(evidence, text, dialect);
        }
    }
}

static void observe_spellings(const CsvColumn *column, Shape *shape, const Dialect *dialect)
{
    const Type type = shape->known->type;
    shape->evidence.seen |= type_is_integer(type) ? CLUE_WHOLE : 0;
    for (size_t row = 0; row < column->rows; row++) {
        const Slice text = csv_trim(text_at(column, row));
        QuickNumber number;
        if (type_is_number(type) && quick_number(&number, text)) {
            shape->evidence.seen |= kind_of_number(&number, text.data[number.negative] == '0');
        } else {
            clues_add_typed(&shape->evidence, type, text, dialect);
        }
    }
}

/* Known structs may meet new members. */
static silt_status observe_json(CsvColumn *column, Chunk *chunk, Shape *shape, silt_error *err)
{
    for (; column->row < column->rows; column->row++) {
        Slice text;
        const Json *value = NULL;
        TRY(unescape(&text, column, chunk, err));
        if (csv_trim(text).size) {
            TRY(json_parse(&value, chunk->parser, text, err));
            TRY(shape_observe(&chunk->seen, shape, value, err));
        }
    }
    return SILT_OK;
}

silt_status csv_column_observe(CsvColumn *column, Chunk *chunk, Shape *shape, silt_error *err)
{
    if (!shape->known) {
        observe_scalars(column, &shape->evidence, chunk->seen.dialect);
        return SILT_OK;
    }
    if (!shape->is_settled && !type_is_nested(shape->known->type)) {
        observe_spellings(column, shape, chunk->seen.dialect);
        return SILT_OK;
    }
    return shape->is_settled ? SILT_OK : observe_json(column, chunk, shape, err);
}

static silt_status append_binary(Builder *builder, Slice text, silt_error *err)
{
    const Slice prefix = slice_of(BINARY_HEX_PREFIX);
    const Slice trimmed = csv_trim(text);
    if (!slice_starts_with(trimmed, prefix)) {
        builder_append_bytes(builder, text);
        return SILT_OK;
    }
    if (!binary_decode_hex(&builder->values, slice_skip(trimmed, prefix.size))) {
        return FAIL(err, SILT_ERROR_INVALID, "\"%.*s\" is not %s and pairs of hex digits",
                    SLICE_ARGS(trimmed), BINARY_HEX_PREFIX);
    }
    builder_end_row(builder);
    return SILT_OK;
}

static silt_status append_field(const CsvColumn *column, Chunk *chunk, Builder *builder,
                                const Shape *shape, silt_error *err)
{
    const bool is_verbatim = type_is_bytes(builder->type) && !shape->is_deferred;
    Slice text;
    TRY(unescape(&text, column, chunk, err));
    text = is_verbatim ? text : csv_trim(text);
    if (text.size == 0 && !(is_verbatim && field_at(column, column->row).quoted)) {
        builder_append_nulls(builder, 1);
        return SILT_OK;
    }
    if (builder->type.kind == TYPE_BINARY) {
        return append_binary(builder, text, err);
    }
    if (!type_is_nested(builder->type)) {
        return chunk_append_spelt(chunk, builder, shape, text, err);
    }
    const Json *value = NULL;
    TRY(json_parse(&value, chunk->parser, text, err));
    return chunk_append_json(chunk, builder, shape, value, err);
}

static ALWAYS_INLINE size_t append_fixed_run(const CsvColumn *column, Builder *builder,
                                             TypeKind kind, size_t width)
{
    const CsvColumn run = *column;
    const Type type = builder->type;
    const size_t most = run.rows - run.row;
    uint8_t *values = buffer_reserve(&builder->values, most * width);
    Value value = {.is_null = false};
    size_t count = 0;
    while (values && count < most &&
           quick_value(&value, kind, type, text_at(&run, run.row + count))) {
        /* Every member of the union starts with its low bytes. */
        memcpy(values + width * count++, &value.decimal, width);
    }
    builder->values.size += count * width;
    return count;
}

static size_t append_boolean_run(const CsvColumn *column, Builder *builder)
{
    const size_t most = column->rows - column->row;
    uint8_t *bits = builder_grow_bitmap(&builder->values, builder->length + most);
    int64_t truth = 0;
    size_t count = 0;
    while (bits && count < most && quick_boolean(&truth, text_at(column, column->row + count))) {
        bitmap_put(bits, builder->length + count++, truth);
    }
    return count;
}

static ALWAYS_INLINE bool is_plain_string(CsvField field, Slice text, bool is_deferred)
{
    if (field.has_doubled_quotes || field.size == 0) {
        return false;
    }
    return !is_deferred || (text.data[0] > ' ' && text.data[text.size - 1] > ' ');
}

static size_t append_string_run(const CsvColumn *column, Builder *builder, bool is_deferred)
{
    const CsvColumn run = *column;
    size_t count = 0;
    size_t bytes = 0;
    for (size_t row = run.row; row < run.rows; row++, count++) {
        const Slice text = text_at(&run, row);
        if (!is_plain_string(field_at(&run, row), text, is_deferred)) {
            break;
        }
        bytes += text.size;
    }
    const bool has_room = buffer_reserve(&builder->values, bytes + SHORT_COPY);
    int32_t *offsets = has_room ? builder_grow_offsets(builder, count) : NULL;
    if (!offsets) {
        return 0;
    }
    /* A chunk is far too small for its offsets to overflow. */
    uint8_t *values = builder->values.data;
    size_t end = builder->values.size;
    for (size_t i = 0; i < count; i++) {
        const Slice text = text_at(&run, run.row + i);
        if (text.size <= SHORT_COPY) {
            memcpy(values + end, text.data, SHORT_COPY);
        } else {
            memcpy(values + end, text.data, text.size);
        }
        end += text.size;
        offsets[i] = (int32_t)end;
    }
    builder->values.size = end;
    return count;
}

/* Appends the values, but not the validity, of some rows from the column's row on; counts them. */
static size_t append_run(const CsvColumn *column, Builder *builder, const Shape *shape)
{
    switch (builder->type.kind) {
    case TYPE_BOOLEAN:
        return append_boolean_run(column, builder);
    case TYPE_BYTE:
        return append_fixed_run(column, builder, TYPE_BYTE, sizeof(int8_t));
    case TYPE_SHORT:
        return append_fixed_run(column, builder, TYPE_SHORT, sizeof(int16_t));
    case TYPE_INTEGER:
        return append_fixed_run(column, builder, TYPE_INTEGER, sizeof(int32_t));
    case TYPE_LONG:
        return append_fixed_run(column, builder, TYPE_LONG, sizeof(int64_t));
    case TYPE_DOUBLE:
        return append_fixed_run(column, builder, TYPE_DOUBLE, sizeof(double));
    case TYPE_DECIMAL:
        return append_fixed_run(column, builder, TYPE_DECIMAL, sizeof(Int128));
    case TYPE_DATE:
        return append_fixed_run(column, builder, TYPE_DATE, sizeof(int32_t));
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NTZ:
        return append_fixed_run(column, builder, TYPE_TIMESTAMP, sizeof(int64_t));
    case TYPE_STRING:
        return append_string_run(column, builder, shape->is_deferred);
    default:
        return 0;
    }
}

static size_t count_nulls(const CsvColumn *column)
{
    size_t row = column->row;
    while (row < column->rows && !field_at(column, row).size && !field_at(column, row).quoted) {
        row++;
    }
    return row - column->row;
}

/* As has_odd_number_bytes for the first 8 bytes, all at once, which the window's padding allows. */
static ALWAYS_INLINE bool is_odd_number_word(Slice text)
{
    const uint64_t word = load_u64(text.data);
    const uint64_t odd = ((word - 0x2d2d2d2d2d2d2d2dU) | word) & 0x8080808080808080U;
    return odd && (size_t)__builtin_ctzll(odd) < 8 * text.size;
}

static ALWAYS_INLINE bool has_odd_numbers(const CsvColumn *column, bool doubts_points)
{
    const CsvColumn run = *column;
    for (size_t row = 0; row < run.rows; row++) {
        Slice text = text_at(&run, row);
        if (has_point_before(text, doubts_points ? 1 : 2)) {
            return true;
        }
        while (text.size > 8 && !is_odd_number_word(text)) {
            text = slice_skip(text, 8);
        }
        if (is_odd_number_word(text)) {
            return true;
        }
    }
    return false;
}

static bool has_odd_dates(const CsvColumn *column)
{
    const CsvColumn run = *column;
    for (size_t row = 0; row < run.rows; row++) {
        if (!date_looks_plain(text_at(&run, row))) {
            return true;
        }
    }
    return false;
}

/* A run that parses ends by itself at any other spelling, unless that looks like the usual one. */
static bool allows_runs(const CsvColumn *column, const Shape *shape)
{
    const Spelling *spelling = &shape->spelling;
    if (!type_is_number(spelling->type)) {
        return spelling->type.kind == TYPE_VOID || !shape->is_deferred || !has_odd_dates(column);
    }
    const bool doubts_points = spelling_doubts_numbers(spelling);
    if (!shape->is_deferred && (!doubts_points || type_is_integer(spelling->type))) {
        return true;
    }
    if (!doubts_points) {
        return !has_odd_numbers(column, false);
    }
    return spelling->mark == MARK_OPEN && !has_odd_numbers(column, true);
}

silt_status csv_column_build(CsvColumn *column, Chunk *chunk, Builder *builder, const Shape *shape,
                             silt_error *err)
{
    const bool has_runs = allows_runs(column, shape);
    while (column->row < column->rows) {
        const size_t values = has_runs ? append_run(column, builder, shape) : 0;
        if (values) {
            builder_count_valid(builder, values);
            column->row += values;
        }
        const size_t nulls = count_nulls(column);
        if (nulls) {
            builder_append_nulls(builder, nulls);
            column->row += nulls;
        } else if (column->row < column->rows) {
            TRY(append_field(column, chunk, builder, shape, err));
            column->row++;
        }
    }
    return SILT_OK;
}
