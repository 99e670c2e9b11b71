/*
 * A row group in batches. The footer's sizes set a span of rows that should make one batch. A leaf
 * whose values turn out larger stops short, and the span then comes out as several batches.
 */
#include "column/padding.h"
#include "parquet/chunk_ranges.h"
#include "parquet/projection.h"

/* Below this, handing a batch's columns to the pool costs more than it gains. */
#define LEAST_PARALLEL_BYTES (256 * KIB)

#define SMALL_START_ROWS ((size_t)64)
#define GROWTH 8

/* A guess at the size of a clipped value. */
#define CLIPPED_BYTES ((size_t)32)

typedef struct RowGroupStream {
    RowStream base;
    ParquetFile *file;
    Source *pages;
    Projection projection;
    ProjectedLeaf **leaves;
    size_t leaf_count;
    RowRange *ranges;
    size_t range_count;
    CodecState *codecs; /* one for each leaf, of which only the first is used unless parallel */
    ParquetClip clip;
    bool parallel;
    int64_t rows_left;
    size_t batch_bytes;
    size_t span_rows;
    size_t most_rows; /* of the next span; it grows */
    size_t span_left;
} RowGroupStream;

static void stream_finalize(void *object)
{
    RowGroupStream *stream = object;
    projection_free(&stream->projection);
    for (size_t i = 0; stream->codecs && i < stream->leaf_count; i++) {
        codec_state_free(&stream->codecs[i]);
    }
    mem_release(stream->codecs);
    mem_release(stream->ranges);
    mem_release(stream->pages);
    mem_release(stream->file);
}

static silt_status blame(const RowGroupStream *stream, size_t leaf, silt_status status,
                         silt_error *err)
{
    return parquet_file_blame(stream->file, stream->leaves[leaf]->reader.node,
                              stream->projection.row_group, status, err);
}

static silt_status fill_leaf(void *argument, size_t index, silt_error *err)
{
    RowGroupStream *stream = argument;
    LeafReader *reader = &stream->leaves[index]->reader;
    if (reader->rows_left) {
        return SILT_OK;
    }
    return blame(stream, index, leaf_reader_fill(reader, stream->span_left, err), err);
}

static silt_status fill_leaves(RowGroupStream *stream, silt_error *err)
{
    if (stream->parallel) {
        return pool_for(stream->file->rt->pool, stream->leaf_count, fill_leaf, stream, err);
    }
    for (size_t i = 0; i < stream->leaf_count; i++) {
        TRY(fill_leaf(stream, i, err));
    }
    return SILT_OK;
}

static silt_status stream_next(Column **batch, RowStream *base, silt_error *err)
{
    RowGroupStream *stream = (RowGroupStream *)base;
    if (stream->rows_left == 0) {
        return SILT_OK;
    }
    TRY(runtime_check(stream->file->rt, err));
    if (stream->span_left == 0) {
        stream->span_left =
            MIN(MIN(stream->span_rows, stream->most_rows), (size_t)stream->rows_left);
        stream->most_rows = MIN(GROWTH * stream->most_rows, BATCH_ROWS);
    }
    TRY(fill_leaves(stream, err));
    size_t rows = stream->span_left;
    for (size_t i = 0; i < stream->leaf_count; i++) {
        rows = MIN(rows, stream->leaves[i]->reader.rows_left);
    }
    for (size_t i = 0; i < stream->leaf_count; i++) {
        ProjectedLeaf *leaf = stream->leaves[i];
        TRY(blame(stream, i, leaf_reader_take(&leaf->part, &leaf->reader, rows, err), err));
    }
    stream->span_left -= rows;
    stream->rows_left -= (int64_t)rows;
    return projection_assemble(batch, &stream->projection, rows, err);
}

/* Drops empty ranges, and joins those that touch. */
static silt_status copy_ranges(RowGroupStream *stream, const ParquetRead *read, int64_t rows,
                               silt_error *err)
{
    const RowRange whole = {0, rows};
    const RowRange *ranges = read->ranges ? read->ranges : &whole;
    const size_t count = read->ranges ? read->range_count : 1;
    stream->ranges = mem_array(stream->file->rt->mem, count + 1, sizeof *ranges);
    TRY(allocated(stream->ranges, err));
    for (size_t i = 0; i < count; i++) {
        const RowRange range = ranges[i];
        if (range.start < (i ? ranges[i - 1].end : 0) || range.end < range.start ||
            range.end > rows) {
            return FAIL(err, SILT_ERROR_USAGE,
                        "%s: the rows to read are out of order, or outside row group %zu",
                        stream->file->source->name, stream->projection.row_group);
        }
        if (stream->range_count && stream->ranges[stream->range_count - 1].end == range.start) {
            stream->ranges[stream->range_count - 1].end = range.end;
        } else if (range.start < range.end) {
            stream->ranges[stream->range_count++] = range;
        }
        stream->rows_left += range.end - range.start;
    }
    return SILT_OK;
}

static bool varies_in_size(const LeafReader *reader)
{
    return reader->node->repetition || reader->node->stored.physical == PHYSICAL_BYTE_ARRAY;
}

/* What a row of the leaf takes when decoded, unless a dictionary or prefixes hide long values. */
static double estimate_row(LeafReader *reader, int64_t rows)
{
    const ColumnChunk *chunk = reader->chunk.chunk;
    const LeafType *stored = &reader->node->stored;
    size_t per_level = reader->piece.has_levels ? 2 * sizeof(uint16_t) : 0;
    if (reader->wanted) {
        const size_t offset = stored->physical >= PHYSICAL_BYTE_ARRAY ? sizeof(int32_t) : 0;
        per_level += MAX(stored->width, type_width(reader->wanted->type)) + offset;
    }
    if (reader->wanted && stored->physical == PHYSICAL_BYTE_ARRAY) {
        reader->bytes_per_row = (double)chunk->total_uncompressed_size / (double)rows;
        const size_t most = reader->chunk.decoder.clip ? CLIPPED_BYTES : BATCH_BYTES;
        reader->bytes_per_row = MIN(reader->bytes_per_row, (double)most);
    }
    return reader->bytes_per_row + (double)per_level * (double)chunk->num_values / (double)rows;
}

/* A leaf that varies in size may take twice its estimate, or an even share of the batch. */
static void plan_batches(RowGroupStream *stream, int64_t rows)
{
    double row_bytes = 0;
    size_t varying = 0;
    for (size_t i = 0; i < stream->leaf_count; i++) {
        row_bytes += estimate_row(&stream->leaves[i]->reader, rows);
        varying += varies_in_size(&stream->leaves[i]->reader);
    }
    const double span = (double)stream->batch_bytes / MAX(row_bytes, 1.0);
    stream->span_rows = (size_t)MIN(MAX(span, 1.0), (double)BATCH_ROWS);
    stream->span_rows = MIN(stream->span_rows, padding_most_rows(stream->projection.padding));
    for (size_t i = 0; i < stream->leaf_count; i++) {
        LeafReader *reader = &stream->leaves[i]->reader;
        const double expected = estimate_row(reader, rows) * (double)stream->span_rows;
        const size_t twice = (size_t)MIN(2 * expected, (double)BATCH_BYTES);
        reader->byte_limit =
            varies_in_size(reader) ? MAX(twice, BATCH_BYTES / MAX(varying, 1) + 1) : SIZE_MAX;
    }
    if (row_bytes * (double)rows < (double)LEAST_PARALLEL_BYTES) {
        stream->parallel = false;
    }
}

static silt_status open_pages(RowGroupStream *stream, silt_error *err)
{
    const ParquetFile *file = stream->file;
    if (!file->source->plan || stream->leaf_count == 0) {
        stream->pages = mem_retain(file->source);
        return SILT_OK;
    }
    Buffer bytes = buffer_make(file->rt->mem);
    silt_status status = SILT_OK;
    for (size_t i = 0; i < stream->leaf_count; i++) {
        status = chunk_ranges_append(&bytes, file, stream->projection.row_group,
                                     stream->leaves[i]->reader.node->first_leaf, stream->ranges,
                                     stream->range_count, err);
        SILT_TRY(blame(stream, i, status, err));
    }
    SILT_TRY(file->source->plan(&stream->pages, file->source, BUFFER_ITEMS(&bytes, ByteRange),
                                BUFFER_COUNT(&bytes, ByteRange), err));
done:
    buffer_free(&bytes);
    return status;
}

static silt_status open_leaves(RowGroupStream *stream, int64_t rows, silt_error *err)
{
    stream->leaves = BUFFER_ITEMS(&stream->projection.leaves, ProjectedLeaf *);
    stream->leaf_count = BUFFER_COUNT(&stream->projection.leaves, ProjectedLeaf *);
    stream->codecs = mem_zeroed(stream->file->rt->mem, stream->leaf_count + 1, sizeof(CodecState));
    TRY(allocated(stream->codecs, err));
    TRY(open_pages(stream, err));
    for (size_t i = 0; i < stream->leaf_count; i++) {
        LeafReader *reader = &stream->leaves[i]->reader;
        const ChunkRead read = {.file = stream->file,
                                .source = stream->pages,
                                .row_group = stream->projection.row_group,
                                .node = reader->node,
                                .codecs = &stream->codecs[stream->parallel ? i : 0],
                                .sparse = stream->rows_left < rows,
                                .levels_only = !reader->wanted};
        const silt_status status =
            leaf_reader_open(reader, &read, stream->ranges, stream->range_count, err);
        TRY(blame(stream, i, status, err));
        if (reader->wanted && reader->wanted == stream->clip.field) {
            reader->chunk.decoder.clip = stream->clip.extent;
        }
    }
    plan_batches(stream, rows);
    return SILT_OK;
}

silt_status parquet_read_row_group(RowStream **rows, ParquetFile *file, size_t row_group,
                                   const ParquetRead *read, silt_error *err)
{
    if (row_group >= file->metadata.row_group_count) {
        return FAIL(err, SILT_ERROR_USAGE, "%s: there is no row group %zu", file->source->name,
                    row_group);
    }
    const int64_t row_count = file->metadata.row_groups[row_group].num_rows;
    silt_status status = SILT_OK;
    RowGroupStream *stream = mem_object(file->rt->mem, sizeof *stream, stream_finalize);
    SILT_TRY(allocated(stream, err));
    stream->base = (RowStream){.schema = read->schema, .next = stream_next};
    stream->file = mem_retain(file);
    stream->parallel = read->parallel && pool_threads(file->rt->pool) > 1;
    stream->clip = read->clip;
    stream->most_rows = read->starts_small ? SMALL_START_ROWS : BATCH_ROWS;
    stream->batch_bytes = read->batch_bytes ? read->batch_bytes : BATCH_BYTES;
    SILT_TRY(projection_init(&stream->projection, file, row_group, read, err));
    SILT_TRY(copy_ranges(stream, read, row_count, err));
    if (stream->rows_left) {
        SILT_TRY(open_leaves(stream, row_count, err));
    }
    *rows = &stream->base;
    stream = NULL;
done:
    mem_release(stream);
    return status;
}
