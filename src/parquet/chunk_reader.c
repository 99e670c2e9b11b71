/*
 * A leaf outside lists has a level a row, so pages are skipped by their headers and its levels go
 * straight to a bitmap. In a list, a row ends only where the next begins, perhaps pages later.
 * Reading and skipping are one walk: a NULL `out` skips.
 */
#include "parquet/chunk_reader.h"

#include "base/limits.h"
#include "parquet/levels.h"

/* More than a batch has, unless one row brings them. */
#define MANY_LEVELS ((size_t)1 << 22)

silt_status chunk_reader_init(ChunkReader *reader, const ChunkRead *read, silt_error *err)
{
    const ParquetFile *file = read->file;
    Allocator *mem = file->rt->mem;
    *reader = (ChunkReader){
        .read = *read,
        .chunk = &file->metadata.row_groups[read->row_group].columns[read->node->first_leaf],
        .decoder = value_decoder_make(mem, &read->node->stored),
        .page = buffer_make(mem),
        .old_levels = {buffer_make(mem), buffer_make(mem)},
        .ahead = buffer_make(mem),
        .arena = arena_make(mem)};
    return page_reader_init(&reader->pages, mem, read->source, reader->chunk, read->codecs,
                            read->sparse, err);
}

void chunk_reader_free(ChunkReader *reader)
{
    page_reader_free(&reader->pages);
    value_decoder_free(&reader->decoder);
    buffer_free(&reader->page);
    buffer_free(&reader->old_levels[0]);
    buffer_free(&reader->old_levels[1]);
    buffer_free(&reader->ahead);
    arena_free(&reader->arena);
}

size_t leaf_rows_size(const LeafRows *rows)
{
    return rows->values.data.size + rows->values.offsets.size + rows->definitions.size +
           rows->repetitions.size;
}

static silt_status check_levels(bool decoded, silt_error *err)
{
    return decoded ? SILT_OK
                   : FAIL(err, SILT_ERROR_CORRUPT, "a page's levels are damaged or end early");
}

static silt_status extend_levels(uint16_t **at, Buffer *levels, size_t count, silt_error *err)
{
    TRY(allocated(buffer_reserve(levels, count * sizeof **at + LEVELS_SLACK), err));
    *at = buffer_extend(levels, count * sizeof **at);
    return SILT_OK;
}

static silt_status skip_definitions(size_t *present, Runs *runs, size_t count, uint16_t most,
                                    silt_error *err)
{
    enum {
        BITS = 8 * DECODE_BLOCK
    };
    uint8_t bits[BITS / 8 + DECODE_SLACK];
    bits[0] = 0;
    *present = 0;
    for (size_t done = 0; done < count; done += BITS) {
        const size_t block = MIN(count - done, BITS);
        TRY(check_levels(runs_read_bits(bits, 0, runs, block, most), err));
        *present += bitmap_count(bits, 0, block);
    }
    return SILT_OK;
}

/* Counts in `*present` the levels that come with a value. */
static silt_status take_definitions(size_t *present, LeafRows *out, ChunkReader *reader,
                                    size_t count, silt_error *err)
{
    const uint16_t most = reader->read.node->definition;
    Runs *runs = &reader->definitions;
    if (most == 0) {
        *present = count;
        return SILT_OK;
    }
    if (!out) {
        return skip_definitions(present, runs, count, most, err);
    }
    if (out->has_levels) {
        uint16_t *levels = NULL;
        TRY(extend_levels(&levels, &out->definitions, count, err));
        return check_levels(runs_read_levels(levels, present, runs, count, most), err);
    }
    TRY(allocated(buffer_reserve(&out->validity, bitmap_bytes(count) + DECODE_SLACK), err));
    TRY(check_levels(runs_read_bits(out->validity.data, out->level_count, runs, count, most), err));
    out->validity.size = bitmap_bytes(out->level_count + count);
    *present = bitmap_count(out->validity.data, out->level_count, count);
    return SILT_OK;
}

/* The next `count` definition levels of the page, and their values. */
static silt_status take(LeafRows *out, ChunkReader *reader, size_t count, silt_error *err)
{
    size_t present = 0;
    TRY(take_definitions(&present, out, reader, count, err));
    reader->page_left -= count;
    if (out) {
        out->level_count += count;
    }
    if (reader->read.levels_only) {
        return SILT_OK;
    }
    return value_decoder_read(out ? &out->values : NULL, &reader->decoder, present, err);
}

static silt_status open_next_page(ChunkReader *reader, silt_error *err)
{
    PageHeader header;
    TRY(chunk_pages_next(&header, reader, err));
    return chunk_pages_open(reader, &header, err);
}

static bool is_full(const LeafRows *out, size_t limit)
{
    return out->level_count > 0 && leaf_rows_size(out) >= limit;
}

/* How many of `count` levels may be taken before looking at the size again. */
static size_t fit(const LeafRows *out, const ChunkReader *reader, size_t count, size_t limit)
{
    const size_t size = leaf_rows_size(out);
    return value_decoder_fit(&reader->decoder, count, size < limit ? limit - size : 0);
}

static silt_status read_flat(LeafRows *out, ChunkReader *reader, size_t rows, size_t limit,
                             silt_error *err)
{
    while (rows && !is_full(out, limit)) {
        if (reader->page_left == 0) {
            TRY(open_next_page(reader, err));
            continue;
        }
        const size_t count = fit(out, reader, MIN(rows, reader->page_left), limit);
        TRY(take(out, reader, count, err));
        reader->row += (int64_t)count;
        rows -= count;
    }
    return SILT_OK;
}

static silt_status skip_flat(ChunkReader *reader, size_t rows, silt_error *err)
{
    reader->row += (int64_t)rows;
    if (rows < reader->page_left) {
        return take(NULL, reader, rows, err);
    }
    PageHeader header = {.num_values = (int32_t)reader->page_left};
    reader->page_left = 0;
    while (rows >= (size_t)header.num_values) {
        rows -= (size_t)header.num_values;
        TRY(chunk_pages_next(&header, reader, err));
    }
    TRY(chunk_pages_open(reader, &header, err));
    return take(NULL, reader, rows, err);
}

static bool has_more_pages(const ChunkReader *reader)
{
    return reader->levels_seen < reader->chunk->num_values &&
           reader->pages.position < reader->pages.end;
}

/* Gives the repetition levels that come next; none only at the end of the chunk. */
static silt_status look_ahead(const uint16_t **levels, size_t *count, ChunkReader *reader,
                              silt_error *err)
{
    if (reader->ahead_used == BUFFER_COUNT(&reader->ahead, uint16_t)) {
        while (reader->page_left == 0 && has_more_pages(reader)) {
            TRY(open_next_page(reader, err));
        }
        const size_t block = MIN(reader->page_left, DECODE_BLOCK);
        const uint16_t most = reader->read.node->repetition;
        uint16_t *ahead = NULL;
        size_t deepest = 0;
        reader->ahead.size = 0;
        reader->ahead_used = 0;
        TRY(extend_levels(&ahead, &reader->ahead, block, err));
        TRY(check_levels(runs_read_levels(ahead, &deepest, &reader->repetitions, block, most),
                         err));
    }
    *levels = BUFFER_ITEMS(&reader->ahead, uint16_t) + reader->ahead_used;
    *count = BUFFER_COUNT(&reader->ahead, uint16_t) - reader->ahead_used;
    return SILT_OK;
}

/* The levels at the start that go on with the row before them. */
static size_t count_continuing(const uint16_t *levels, size_t count)
{
    size_t started = 0;
    return levels_span_rows(&started, levels, count, 0);
}

/* Those from the start of the last row on. One starts among them. */
static size_t count_last_row(const uint16_t *levels, size_t count)
{
    size_t start = count - 1;
    while (levels[start] != 0) {
        start--;
    }
    return count - start;
}

static silt_status measure_rows(ChunkReader *scout, silt_error *err)
{
    size_t elements = 0;
    for (;;) {
        const uint16_t *levels = NULL;
        size_t count = 0;
        TRY(runtime_check(scout->read.file->rt, err));
        TRY(look_ahead(&levels, &count, scout, err));
        if (count == 0) {
            return SILT_OK;
        }
        const size_t continuing = count_continuing(levels, count);
        if (elements + continuing > LIMIT_ROW_ELEMENTS) {
            return FAIL(err, SILT_ERROR_INVALID, "a row holds more than %d elements",
                        LIMIT_ROW_ELEMENTS);
        }
        elements = continuing == count ? elements + count : count_last_row(levels, count);
        scout->ahead_used += count;
        scout->page_left -= count;
    }
}

/*
 * A run of a few bytes can give a row billions of elements, and a row is held whole. So once a row
 * proves long, a second reader measures all the chunk's rows, and keeps nothing.
 */
static silt_status check_long_rows(ChunkReader *reader, silt_error *err)
{
    if (reader->measured_rows || reader->chunk->num_values <= LIMIT_ROW_ELEMENTS) {
        return SILT_OK;
    }
    reader->measured_rows = true;
    ChunkRead read = reader->read;
    read.source = read.file->source;
    read.sparse = false;
    read.levels_only = true;
    ChunkReader scout;
    silt_status status = SILT_OK;
    SILT_TRY(chunk_reader_init(&scout, &read, err));
    SILT_TRY(measure_rows(&scout, err));
done:
    chunk_reader_free(&scout);
    return status;
}

static silt_status keep_repetitions(LeafRows *out, const uint16_t *levels, size_t count,
                                    silt_error *err)
{
    if (count && out->level_count == 0 && levels[0] != 0) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the levels start in the middle of a row");
    }
    uint16_t *kept = NULL;
    TRY(extend_levels(&kept, &out->repetitions, count, err));
    memcpy(kept, levels, count * sizeof *levels);
    return SILT_OK;
}

/* Stops at the start of a row, so with no rows to go it passes the rest of the current one. */
static silt_status walk_repeated(LeafRows *out, ChunkReader *reader, size_t rows, size_t limit,
                                 silt_error *err)
{
    for (;;) {
        const uint16_t *levels = NULL;
        size_t count = 0;
        TRY(look_ahead(&levels, &count, reader, err));
        if (out && is_full(out, limit)) {
            rows = 0;
        }
        if (count == 0) {
            return rows ? FAIL(err, SILT_ERROR_CORRUPT, "the pages end before the last row")
                        : SILT_OK;
        }
        size_t started = 0;
        size_t span = levels_span_rows(&started, levels, count, rows);
        if (span == 0) {
            return SILT_OK;
        }
        if (out && started) {
            span = levels_span_rows(&started, levels, fit(out, reader, span, limit), rows);
        }
        if (out) {
            TRY(out->level_count < MANY_LEVELS ? SILT_OK : check_long_rows(reader, err));
            TRY(keep_repetitions(out, levels, span, err));
        }
        TRY(take(out, reader, span, err));
        reader->ahead_used += span;
        reader->row += (int64_t)started;
        rows -= started;
    }
}

/* A small chunk is read whole anyway, so its offset index would only cost another read. */
static silt_status load_locations(ChunkReader *reader, silt_error *err)
{
    const ChunkRead *read = &reader->read;
    reader->sought_locations = true;
    if ((size_t)reader->chunk->total_compressed_size > SMALL_CHUNK_BYTES) {
        TRY(page_index_read_locations(&reader->locations, &reader->location_count, &reader->arena,
                                      read->file, read->row_group, read->node->first_leaf, err));
    }
    return SILT_OK;
}

/* Goes to the page in which `row` starts, if the offset index shows it to be a later one. */
static silt_status jump_towards(ChunkReader *reader, int64_t row, silt_error *err)
{
    const PageLocation *page = NULL;
    for (; reader->location_count && reader->locations->first_row_index <= row;
         reader->location_count--) {
        page = reader->locations++;
    }
    if (!page || page->offset < reader->pages.position || page->first_row_index <= reader->row) {
        return SILT_OK;
    }
    reader->row = page->first_row_index;
    reader->page_left = 0;
    reader->ahead.size = 0;
    reader->ahead_used = 0;
    return page_reader_jump(&reader->pages, page, err);
}

silt_status chunk_reader_seek(ChunkReader *reader, int64_t row, silt_error *err)
{
    if (row == reader->row) {
        return SILT_OK;
    }
    if (!reader->sought_locations) {
        TRY(load_locations(reader, err));
    }
    TRY(jump_towards(reader, row, err));
    const size_t rows = (size_t)(row - reader->row);
    return reader->read.node->repetition ? walk_repeated(NULL, reader, rows, 0, err)
                                         : skip_flat(reader, rows, err);
}

/* Rows that the footer does not count would be lost without a word. */
static silt_status check_end(const ChunkReader *reader, silt_error *err)
{
    const ChunkRead *read = &reader->read;
    const bool at_end = reader->row == read->file->metadata.row_groups[read->row_group].num_rows;
    if (at_end && (reader->page_left || (!read->sparse && has_more_pages(reader)))) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the pages hold more rows than the footer says");
    }
    return SILT_OK;
}

silt_status chunk_reader_read(LeafRows *out, ChunkReader *reader, size_t rows, size_t limit,
                              silt_error *err)
{
    const int64_t first = reader->row;
    TRY(reader->read.node->repetition ? walk_repeated(out, reader, rows, limit, err)
                                      : read_flat(out, reader, rows, limit, err));
    out->rows += (size_t)(reader->row - first);
    return check_end(reader, err);
}
