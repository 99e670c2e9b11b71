/*
 * Converts the layouts in which a row is a span of bytes or of elements. Offsets that are already
 * as a column needs them are shared. Otherwise each row is measured; if the spans then turn out to
 * follow one another, what they point into is still used where it lies.
 */
#include "base/cpu.h"
#include "base/limits.h"
#include "column/arrow_piece.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

/* Values of at most this size are copied as this many bytes, which takes no call. */
#define SHORT_COPY 16

/* A view holds its size, and then a short value itself, or a prefix, a buffer and an offset. */
#define VIEW_INLINE_SIZE 12
#define VIEW_INLINE_AT 4
#define VIEW_HEAP_AT 8
#define VIEW_OFFSET_AT 12

bool arrow_offsets_rise_portable(const int32_t *offsets, size_t count)
{
    int falls = 0;
    for (size_t i = 0; i < count; i++) {
        falls |= offsets[i] > offsets[i + 1];
    }
    return !falls;
}

#if HAVE_AVX2
static TARGET_AVX2 bool offsets_rise_avx2(const int32_t *offsets, size_t count)
{
    __m256i falls = _mm256_setzero_si256();
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        const __m256i starts = _mm256_loadu_si256((const void *)(offsets + i));
        const __m256i ends = _mm256_loadu_si256((const void *)(offsets + i + 1));
        falls = _mm256_or_si256(falls, _mm256_cmpgt_epi32(starts, ends));
    }
    return _mm256_testz_si256(falls, falls) && arrow_offsets_rise_portable(offsets + i, count - i);
}
#endif

bool arrow_offsets_rise(const int32_t *offsets, size_t count)
{
#if HAVE_AVX2
    if (cpu_has_avx2()) {
        return offsets_rise_avx2(offsets, count);
    }
#endif
    return arrow_offsets_rise_portable(offsets, count);
}

typedef struct Span {
    size_t start;
    size_t size;
} Span;

/* What the loops need of a view, by value so that it stays in registers. */
typedef struct Spans {
    ArrowKind kind;
    size_t width;
    const char *offsets;
    const char *sizes;
    size_t limit; /* how many bytes or elements there are to point into */
} Spans;

static Spans spans_of(const ArrowView *view, size_t limit)
{
    const ArrowLayout *layout = &view->type->layout;
    return (Spans){layout->kind, layout->width, view->buffers[ARROW_VALUES].data,
                   view->buffers[ARROW_DATA].data, limit};
}

/* A negative start or size comes out as one above any limit. */
static ALWAYS_INLINE Span span_at(Spans spans, size_t row)
{
    if (spans.kind == ARROW_FIXED_BYTES || spans.kind == ARROW_FIXED_LIST) {
        return (Span){row * spans.width, spans.width};
    }
    const size_t start = (size_t)arrow_load_signed(spans.offsets, spans.width, row);
    if (spans.kind == ARROW_LIST_VIEW) {
        const size_t size = (size_t)arrow_load_signed(spans.sizes, spans.width, row);
        return (Span){size ? start : 0, size};
    }
    return (Span){start, (size_t)arrow_load_signed(spans.offsets, spans.width, row + 1) - start};
}

/* The rows' offsets where they lie, or NULL if they are not sound or not 32 aligned bits. */
static const int32_t *usable_offsets(Spans spans, ArrowRows rows)
{
    const bool plain =
        spans.kind == ARROW_BYTES || spans.kind == ARROW_LIST || spans.kind == ARROW_MAP;
    if (!plain || spans.width != sizeof(int32_t) || rows.picks || rows.count == 0 ||
        (uintptr_t)spans.offsets % sizeof(int32_t) != 0) {
        return NULL;
    }
    const int32_t *offsets = (const int32_t *)(const void *)spans.offsets + rows.start;
    const bool inside = offsets[0] >= 0 && (size_t)offsets[rows.count] <= spans.limit;
    return inside && arrow_offsets_rise(offsets, rows.count) ? offsets : NULL;
}

static void share_offsets(Column *column, const ArrowView *view, const int32_t *offsets)
{
    column->offsets = offsets;
    column->offsets_owner = mem_retain(view->owner);
}

static silt_status new_offsets(int32_t **offsets, Column *column, ArrowPiece *piece,
                               silt_error *err)
{
    TRY(arrow_piece_spend(piece, column->length * sizeof **offsets));
    *offsets = mem_array(piece->rt->mem, column->length + 1, sizeof **offsets);
    TRY(allocated(*offsets, err));
    (*offsets)[0] = 0;
    column_adopt_offsets(column, *offsets);
    return SILT_OK;
}

/* What the spans of some rows come to. */
typedef struct Extent {
    size_t size;
    bool scattered;
    size_t start; /* unless they are scattered */
} Extent;

/* Gives the column offsets from 0, by which its nulls are empty. */
static silt_status measure(Extent *out, Column *column, ArrowPiece *piece, const ArrowView *view,
                           Spans spans, ArrowRows rows, silt_error *err)
{
    int32_t *offsets = NULL;
    TRY(new_offsets(&offsets, column, piece, err));
    Extent extent = {0};
    for (size_t i = 0; i < rows.count && extent.size <= INT32_MAX; i++) {
        const Span span =
            column_is_null(column, i) ? (Span){0} : span_at(spans, arrow_row(rows, i));
        if (span.start > spans.limit || span.size > spans.limit - span.start) {
            return ARROW_REFUSE(piece, view, i, err, "its offsets fall, or are out of bounds");
        }
        extent.start = extent.size ? extent.start : span.start;
        extent.scattered |= span.size > 0 && span.start != extent.start + extent.size;
        extent.size += span.size;
        offsets[i + 1] = (int32_t)extent.size;
    }
    *out = extent;
    return arrow_piece_spend(piece, extent.size);
}

/* With room after the last value for a short copy. */
static silt_status new_bytes(char **bytes, Column *column, ArrowPiece *piece, silt_error *err)
{
    *bytes = mem_alloc(piece->rt->mem, (size_t)column->offsets[column->length] + SHORT_COPY);
    TRY(allocated(*bytes, err));
    column_adopt_values(column, *bytes);
    return SILT_OK;
}

/* Copies the first `size` bytes of `from`, and may overrun `to` by a short copy. */
static ALWAYS_INLINE void copy_value(char *to, Slice from, size_t size)
{
    if (size <= SHORT_COPY && from.size >= SHORT_COPY) {
        memcpy(to, from.data, SHORT_COPY);
    } else {
        memcpy(to, from.data, size);
    }
}

static silt_status gather_bytes(Column *column, ArrowPiece *piece, Slice data, Spans spans,
                                ArrowRows rows, silt_error *err)
{
    char *bytes = NULL;
    TRY(new_bytes(&bytes, column, piece, err));
    const int32_t *offsets = column->offsets;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t size = (size_t)(offsets[i + 1] - offsets[i]);
        if (size > 0) {
            const size_t start = span_at(spans, arrow_row(rows, i)).start;
            copy_value(bytes + offsets[i], slice_skip(data, start), size);
        }
    }
    return SILT_OK;
}

silt_status arrow_convert_bytes(Column *column, ArrowPiece *piece, const ArrowView *view,
                                ArrowRows rows, silt_error *err)
{
    const bool fixed = view->type->layout.kind == ARROW_FIXED_BYTES;
    const Slice data = view->buffers[fixed ? ARROW_VALUES : ARROW_DATA];
    const Spans spans = spans_of(view, data.size);
    const int32_t *offsets = usable_offsets(spans, rows);
    Extent extent = {0};
    if (offsets) {
        const size_t size = (size_t)(offsets[rows.count] - offsets[0]);
        TRY(arrow_piece_spend(piece, size + rows.count * sizeof *offsets));
        share_offsets(column, view, offsets);
    } else {
        TRY(measure(&extent, column, piece, view, spans, rows, err));
    }
    /* The size of fixed data is not always known, so a short copy could overrun it. */
    if (extent.scattered) {
        const size_t end = fixed ? (view->offset + view->length) * spans.width : data.size;
        return gather_bytes(column, piece, slice_make(data.data, end), spans, rows, err);
    }
    column->values = data.data ? data.data + extent.start : "";
    column->values_owner = mem_retain(view->owner);
    return SILT_OK;
}

static ALWAYS_INLINE const char *view_item(const ArrowView *view, ArrowRows rows, size_t position)
{
    return view->buffers[ARROW_VALUES].data + arrow_row(rows, position) * ARROW_VIEW_WIDTH;
}

static ALWAYS_INLINE bool is_in_heap(const ArrowView *view, const char *item)
{
    const size_t size = load_u32(item);
    const size_t heap = load_u32(item + VIEW_HEAP_AT);
    const size_t start = load_u32(item + VIEW_OFFSET_AT);
    return heap < view->heap_count && start + size <= view->heaps[heap].size;
}

static silt_status measure_views(Column *column, ArrowPiece *piece, const ArrowView *view,
                                 ArrowRows rows, silt_error *err)
{
    int32_t *offsets = NULL;
    TRY(new_offsets(&offsets, column, piece, err));
    size_t total = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if (!column_is_null(column, i)) {
            const char *item = view_item(view, rows, i);
            if (load_u32(item) > VIEW_INLINE_SIZE && !is_in_heap(view, item)) {
                return ARROW_REFUSE(piece, view, i, err, "its view is out of bounds");
            }
            total += load_u32(item);
        }
        offsets[i + 1] = (int32_t)total;
    }
    return arrow_piece_spend(piece, total);
}

silt_status arrow_convert_views(Column *column, ArrowPiece *piece, const ArrowView *view,
                                ArrowRows rows, silt_error *err)
{
    char *bytes = NULL;
    TRY(measure_views(column, piece, view, rows, err));
    TRY(new_bytes(&bytes, column, piece, err));
    const int32_t *offsets = column->offsets;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t size = (size_t)(offsets[i + 1] - offsets[i]);
        if (size > VIEW_INLINE_SIZE) {
            const char *item = view_item(view, rows, i);
            const Slice heap = view->heaps[load_u32(item + VIEW_HEAP_AT)];
            copy_value(bytes + offsets[i], slice_skip(heap, load_u32(item + VIEW_OFFSET_AT)), size);
        } else if (size > 0) {
            memcpy(bytes + offsets[i], view_item(view, rows, i) + VIEW_INLINE_AT, VIEW_INLINE_SIZE);
        }
    }
    return SILT_OK;
}

static bool nulls_are_empty(const Column *column, const int32_t *offsets)
{
    for (size_t i = 0; column->null_count > 0 && i < column->length; i++) {
        if (offsets[i] != offsets[i + 1] && !bitmap_get(column->validity, i)) {
            return false;
        }
    }
    return true;
}

static silt_status pick_elements(size_t **out, const Column *column, ArrowPiece *piece, Spans spans,
                                 ArrowRows rows, silt_error *err)
{
    const int32_t *offsets = column->offsets;
    TRY(arrow_piece_spend(piece, (size_t)offsets[rows.count] * sizeof **out));
    size_t *picks = mem_array(piece->rt->mem, (size_t)offsets[rows.count], sizeof *picks);
    TRY(allocated(picks, err));
    for (size_t i = 0; i < rows.count; i++) {
        if (offsets[i] == offsets[i + 1]) {
            continue;
        }
        size_t element = span_at(spans, arrow_row(rows, i)).start;
        for (int32_t at = offsets[i]; at < offsets[i + 1]; at++) {
            picks[at] = element++;
        }
    }
    *out = picks;
    return SILT_OK;
}

static size_t row_of_element(const Column *column, size_t element)
{
    size_t row = 0;
    while ((size_t)column->offsets[row + 1] <= element) {
        row++;
    }
    return row;
}

silt_status arrow_convert_lists(Column *column, ArrowPiece *piece, const ArrowView *view,
                                ArrowRows rows, silt_error *err)
{
    const Spans spans = spans_of(view, view->children[0].length);
    const int32_t *offsets = usable_offsets(spans, rows);
    Extent extent = {0};
    if (offsets && offsets[0] == 0 && nulls_are_empty(column, offsets)) {
        extent.size = (size_t)offsets[rows.count];
        TRY(arrow_piece_spend(piece, extent.size + rows.count * sizeof *offsets));
        share_offsets(column, view, offsets);
    } else {
        TRY(measure(&extent, column, piece, view, spans, rows, err));
    }
    /* Only a piece of one row has the budget for this many. */
    if (extent.size > LIMIT_ROW_ELEMENTS) {
        return ARROW_REFUSE(piece, view, 0, err, "it holds more than %d elements",
                            LIMIT_ROW_ELEMENTS);
    }
    size_t *picks = NULL;
    if (extent.scattered) {
        TRY(pick_elements(&picks, column, piece, spans, rows, err));
    }
    const ArrowRows elements = {extent.size, picks ? 0 : extent.start, picks, NULL};
    const silt_status status =
        arrow_convert_rows(&column->children[0], piece, &view->children[0], elements, err);
    mem_release(picks);
    if (piece->fault) {
        piece->fault_position = row_of_element(column, piece->fault_position);
    }
    return status;
}
