/* A read fetches a body and the header after it, so a page costs one read and memory one page. */
#include "parquet/page_reader.h"

#include "codec/claim.h"
#include "parquet/thrift_reader.h"
#include "parquet/unpack.h"

static silt_status choose_codec(Codec *codec, Compression compression, silt_error *err)
{
    static const Codec codecs[] = {
        [COMPRESSION_UNCOMPRESSED] = CODEC_NONE, [COMPRESSION_SNAPPY] = CODEC_SNAPPY,
        [COMPRESSION_GZIP] = CODEC_GZIP,         [COMPRESSION_BROTLI] = CODEC_BROTLI,
        [COMPRESSION_LZ4] = CODEC_LZ4_HADOOP,    [COMPRESSION_ZSTD] = CODEC_ZSTD,
        [COMPRESSION_LZ4_RAW] = CODEC_LZ4_RAW,
    };
    if (compression == COMPRESSION_LZO) {
        return FAIL(err, SILT_ERROR_UNSUPPORTED, "LZO compression is not supported");
    }
    if ((size_t)compression >= COUNT_OF(codecs)) {
        return FAIL(err, SILT_ERROR_UNSUPPORTED, "compression codec %d is not supported",
                    (int)compression);
    }
    *codec = codecs[compression];
    return SILT_OK;
}

silt_status page_reader_init(PageReader *reader, Allocator *mem, Source *source,
                             const ColumnChunk *chunk, CodecState *codecs, bool sparse,
                             silt_error *err)
{
    const bool reads_ahead = !sparse || (size_t)chunk->total_compressed_size <= SMALL_CHUNK_BYTES;
    *reader = (PageReader){.source = source,
                           .codecs = codecs,
                           .position = column_chunk_start(chunk),
                           .end = column_chunk_start(chunk) + chunk->total_compressed_size,
                           .least_read = reads_ahead ? SMALL_CHUNK_BYTES : 0,
                           .window = buffer_make(mem)};
    return choose_codec(&reader->codec, chunk->codec, err);
}

void page_reader_free(PageReader *reader)
{
    buffer_free(&reader->window);
}

/* What the window holds from `offset` on. */
static Slice held_from(const PageReader *reader, int64_t offset)
{
    const Slice window = buffer_slice(&reader->window);
    const int64_t skipped = offset - reader->window_start;
    return skipped < 0 || (size_t)skipped > window.size ? slice_make(window.data, 0)
                                                        : slice_skip(window, (size_t)skipped);
}

/* Starts the window at `offset`, in a new block with room for `size` bytes. */
static silt_status move_window(PageReader *reader, int64_t offset, size_t size, silt_error *err)
{
    const Slice held = held_from(reader, offset);
    Buffer window = buffer_make(reader->window.mem);
    TRY(allocated(buffer_reserve(&window, MAX(size, held.size) + DECODE_SLACK), err));
    buffer_append_slice(&window, held);
    buffer_free(&reader->window);
    reader->window = window;
    reader->window_start = offset;
    return SILT_OK;
}

/*
 * Makes the window hold `size` bytes at `offset`, which lie inside the chunk. Each read gets a new
 * block, so that the window does not stay as large as the dictionary was.
 */
static silt_status fetch(PageReader *reader, int64_t offset, size_t size, silt_error *err)
{
    const Slice held = held_from(reader, offset);
    if (held.size >= size && reader->window.data) {
        return SILT_OK;
    }
    const size_t ahead = MAX(size + HEADER_GUESS, reader->least_read);
    const size_t wanted = MIN(ahead, (size_t)(reader->end - offset));
    TRY(move_window(reader, offset, wanted, err));
    return source_read_into(&reader->window, reader->source, offset + (int64_t)held.size,
                            wanted - held.size, err);
}

silt_status page_reader_jump(PageReader *reader, const PageLocation *page, silt_error *err)
{
    reader->position = page->offset;
    return fetch(reader, page->offset, (size_t)page->compressed_page_size, err);
}

/* A dictionary page's header starts with the same two fields. */
static void parse_version_1(PageHeader *header, ThriftCursor *cursor)
{
    for (ThriftCursor field = thrift_read_struct(cursor); thrift_read_next(&field);) {
        if (field.id == 1) {
            header->num_values = thrift_read_i32(&field);
        } else if (field.id == 2) {
            header->encoding = (Encoding)thrift_read_i32(&field);
        } else if (field.id == 3) {
            header->definition_encoding = (Encoding)thrift_read_i32(&field);
        } else if (field.id == 4) {
            header->repetition_encoding = (Encoding)thrift_read_i32(&field);
        }
    }
}

static void parse_version_2(PageHeader *header, ThriftCursor *cursor)
{
    for (ThriftCursor field = thrift_read_struct(cursor); thrift_read_next(&field);) {
        if (field.id == 1) {
            header->num_values = thrift_read_i32(&field);
        } else if (field.id == 4) {
            header->encoding = (Encoding)thrift_read_i32(&field);
        } else if (field.id == 5) {
            header->definition_size = thrift_read_i32(&field);
        } else if (field.id == 6) {
            header->repetition_size = thrift_read_i32(&field);
        } else if (field.id == 7) {
            header->is_compressed = thrift_read_bool(&field);
        }
    }
}

static void parse_header(PageHeader *header, ThriftInput *input)
{
    *header = (PageHeader){.type = (PageType)-1,
                           .compressed_size = -1,
                           .uncompressed_size = -1,
                           .num_values = -1,
                           .is_compressed = true};
    for (ThriftCursor field = thrift_read_root(input); thrift_read_next(&field);) {
        const PageType type = header->type;
        if (field.id == 1) {
            header->type = (PageType)thrift_read_i32(&field);
        } else if (field.id == 2) {
            header->uncompressed_size = thrift_read_i32(&field);
        } else if (field.id == 3) {
            header->compressed_size = thrift_read_i32(&field);
        } else if (field.id == 4) {
            header->has_crc = true;
            header->crc = (uint32_t)thrift_read_i64(&field);
        } else if ((field.id == 5 && type == PAGE_DATA) ||
                   (field.id == 7 && type == PAGE_DICTIONARY)) {
            parse_version_1(header, &field);
        } else if (field.id == 8 && type == PAGE_DATA_V2) {
            parse_version_2(header, &field);
        }
    }
}

static bool is_sound(const PageHeader *header)
{
    const int64_t levels = (int64_t)header->definition_size + header->repetition_size;
    return (unsigned)header->type <= PAGE_DATA_V2 &&
           (header->type == PAGE_INDEX || header->num_values >= 0) &&
           header->definition_size >= 0 && header->repetition_size >= 0 &&
           levels <= header->compressed_size && levels <= header->uncompressed_size;
}

silt_status page_reader_next(PageHeader *header, PageReader *reader, silt_error *err)
{
    const size_t left = (size_t)(reader->end - reader->position);
    if (left == 0) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the pages end before the last row");
    }
    Slice held = {0};
    ThriftInput input = {.ran_out = true};
    while (input.ran_out && held.size < left) {
        TRY(fetch(reader, reader->position, MIN(4 * held.size + 1, left), err));
        held = held_from(reader, reader->position);
        input = (ThriftInput){.rest = held};
        parse_header(header, &input);
    }
    if (input.failed || !is_sound(header)) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the page header at byte %lld is damaged",
                    (long long)reader->position);
    }
    header->body_offset = reader->position + (int64_t)(held.size - input.rest.size);
    const int64_t excess = header->body_offset + header->compressed_size - reader->end;
    if (excess > 0) {
        return FAIL(err, SILT_ERROR_CORRUPT, "page ends %lld bytes after its column chunk",
                    (long long)excess);
    }
    reader->position = header->body_offset + header->compressed_size;
    return SILT_OK;
}

static silt_status decompress(Slice *data, Buffer *room, PageReader *reader, size_t size,
                              silt_error *err)
{
    if (!codec_may_hold(reader->codec, *data, size)) {
        return FAIL(err, SILT_ERROR_CORRUPT, "a page of %zu bytes claims to hold %zu", data->size,
                    size);
    }
    /* Growing would double it, and a chunk's pages are all of about one size. */
    if (room->capacity < size + DECODE_SLACK) {
        buffer_free(room);
    }
    room->size = 0;
    TRY(allocated(buffer_reserve(room, size + DECODE_SLACK), err));
    if (size) {
        TRY(codec_decompress(room->data, size, reader->codecs, reader->codec, *data, err));
    }
    room->size = size;
    *data = buffer_slice(room);
    return SILT_OK;
}

silt_status page_reader_load(PageBody *body, Buffer *room, PageReader *reader,
                             const PageHeader *header, silt_error *err)
{
    const size_t size = (size_t)header->compressed_size;
    TRY(fetch(reader, header->body_offset, size, err));
    const Slice stored = slice_make(held_from(reader, header->body_offset).data, size);
    if (header->has_crc && codec_crc32(stored) != header->crc) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the page at byte %lld fails its checksum",
                    (long long)header->body_offset);
    }
    const size_t levels = (size_t)header->definition_size + (size_t)header->repetition_size;
    body->levels = slice_make(stored.data, levels);
    body->data = slice_skip(stored, levels);
    /* Arrow before 2.0 compressed pages that it marked as not compressed. */
    const bool same_size = header->compressed_size == header->uncompressed_size;
    if (reader->codec == CODEC_NONE || (!header->is_compressed && same_size)) {
        return SILT_OK;
    }
    TRY(decompress(&body->data, room, reader, (size_t)header->uncompressed_size - levels, err));
    if (levels || size <= SMALL_CHUNK_BYTES) {
        return SILT_OK;
    }
    /* Nothing points into the stored page now, so its block can serve the next column. */
    body->levels = slice_make(body->data.data, 0);
    return move_window(reader, header->body_offset + header->compressed_size, 0, err);
}
