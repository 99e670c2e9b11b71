/* Choosing the decoder for an encoding, and the encodings of values that have a fixed width. */
#include "parquet/decode_values.h"

#include "column/bitmap.h"
#include "parquet/decode_bytes.h"

ValueDecoder value_decoder_make(Allocator *mem, const LeafType *leaf)
{
    return (ValueDecoder){.leaf = leaf,
                          .dictionary = {.page = buffer_make(mem), .entries = buffer_make(mem)},
                          .previous = buffer_make(mem)};
}

void value_decoder_drop_dictionary(ValueDecoder *decoder)
{
    buffer_free(&decoder->dictionary.page);
    buffer_free(&decoder->dictionary.entries);
    decoder->dictionary.count = 0;
}

void value_decoder_free(ValueDecoder *decoder)
{
    value_decoder_drop_dictionary(decoder);
    buffer_free(&decoder->previous);
}

silt_status value_decoder_use_dictionary(ValueDecoder *decoder, size_t count, silt_error *err)
{
    PageDictionary *dictionary = &decoder->dictionary;
    const size_t size = count * decoder->leaf->width;
    if (size > dictionary->page.size) {
        return decode_ends_early(size - dictionary->page.size, err);
    }
    if (decoder->leaf->physical == PHYSICAL_BYTE_ARRAY) {
        TRY(decode_bytes_entries(dictionary, count, err));
    }
    dictionary->count = count;
    return SILT_OK;
}

static silt_status check_encoding(Encoding encoding, PhysicalType type, silt_error *err)
{
    enum {
        BOOLEANS = 1 << PHYSICAL_BOOLEAN,
        INTEGERS = 1 << PHYSICAL_INT32 | 1 << PHYSICAL_INT64,
        REALS = 1 << PHYSICAL_FLOAT | 1 << PHYSICAL_DOUBLE,
        BYTES = 1 << PHYSICAL_BYTE_ARRAY,
        FIXED = 1 << PHYSICAL_FIXED_LEN_BYTE_ARRAY,
    };
    static const int types[] = {
        [ENCODING_PLAIN] = ~0,
        [ENCODING_RLE] = BOOLEANS,
        [ENCODING_DELTA_BINARY_PACKED] = INTEGERS,
        [ENCODING_DELTA_LENGTH_BYTE_ARRAY] = BYTES,
        [ENCODING_DELTA_BYTE_ARRAY] = BYTES | FIXED,
        [ENCODING_RLE_DICTIONARY] = ~BOOLEANS,
        [ENCODING_BYTE_STREAM_SPLIT] = INTEGERS | REALS | FIXED,
    };
    if ((size_t)encoding >= COUNT_OF(types)) {
        return FAIL(err, SILT_ERROR_UNSUPPORTED, "Parquet encoding %d is not supported",
                    (int)encoding);
    }
    if (!(types[encoding] & 1 << type)) {
        return FAIL(err, SILT_ERROR_CORRUPT, "encoding %d does not go with the column's type",
                    (int)encoding);
    }
    return SILT_OK;
}

static bool start_lengths(Deltas *deltas, Slice *rest)
{
    return deltas_open(deltas, *rest) && deltas_find_end(rest, *deltas);
}

static bool start_encoding(ValueDecoder *decoder, Slice bytes)
{
    switch (decoder->encoding) {
    case ENCODING_RLE_DICTIONARY:
        decoder->runs = runs_make(slice_skip(bytes, 1), (uint8_t)bytes.data[0]);
        return decoder->runs.width <= 32;
    case ENCODING_RLE:
        if (bytes.size < 4 || load_u32(bytes.data) > bytes.size - 4) {
            return false;
        }
        decoder->runs = runs_make(slice_make(bytes.data + 4, load_u32(bytes.data)), 1);
        return true;
    case ENCODING_DELTA_BINARY_PACKED:
        return deltas_open(&decoder->deltas, bytes);
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY:
        return start_lengths(&decoder->deltas, &decoder->rest);
    case ENCODING_DELTA_BYTE_ARRAY:
        return start_lengths(&decoder->prefixes, &decoder->rest) &&
               start_lengths(&decoder->deltas, &decoder->rest);
    case ENCODING_BYTE_STREAM_SPLIT:
        decoder->stride = bytes.size / decoder->leaf->width;
        decoder->rest.size = decoder->stride;
        return bytes.size % decoder->leaf->width == 0;
    default:
        decoder->runs = runs_make_packed(bytes.data, 8 * bytes.size, 1);
        return true;
    }
}

silt_status value_decoder_start(ValueDecoder *decoder, Encoding encoding, Slice bytes,
                                silt_error *err)
{
    if (bytes.size == 0) {
        /* A page of nulls may leave out even its encoding's header. */
        encoding = ENCODING_PLAIN;
    }
    decoder->encoding = encoding == ENCODING_PLAIN_DICTIONARY ? ENCODING_RLE_DICTIONARY : encoding;
    decoder->rest = bytes;
    TRY(check_encoding(decoder->encoding, decoder->leaf->physical, err));
    /* `previous` stays: parquet-mr before 1.8 took a page's first prefix from the page before. */
    return decode_check(start_encoding(decoder, bytes), err);
}

static silt_status read_booleans(DecodedValues *out, Runs *runs, size_t count, silt_error *err)
{
    if (!out) {
        return decode_check(runs_skip(runs, count), err);
    }
    out->data.size = bitmap_bytes(out->count);
    TRY(allocated(buffer_reserve(&out->data, bitmap_bytes(count) + DECODE_SLACK), err));
    return decode_check(runs_read_bits(out->data.data, out->count, runs, count, 1), err);
}

static silt_status read_plain(DecodedValues *out, Slice *rest, size_t size, silt_error *err)
{
    if (size > rest->size) {
        return decode_ends_early(size - rest->size, err);
    }
    const Slice values = slice_make(rest->data, size);
    *rest = slice_skip(*rest, size);
    return out ? buffer_push(&out->data, values.data, values.size, err) : SILT_OK;
}

static ALWAYS_INLINE void join_streams(uint8_t *restrict out, const char *streams, size_t stride,
                                       size_t count, size_t width)
{
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 8
        for (size_t byte = 0; byte < width; byte++) {
            out[i * width + byte] = (uint8_t)streams[byte * stride + i];
        }
    }
}

/* `rest` is what is left of the first stream. */
static silt_status read_split(DecodedValues *out, ValueDecoder *decoder, size_t count,
                              silt_error *err)
{
    const size_t width = decoder->leaf->width;
    const char *streams = decoder->rest.data;
    if (count > decoder->rest.size) {
        return decode_ends_early((count - decoder->rest.size) * width, err);
    }
    decoder->rest = slice_skip(decoder->rest, count);
    if (!out) {
        return SILT_OK;
    }
    uint8_t *to = buffer_extend(&out->data, count * width);
    TRY(allocated(to, err));
    if (width == 4) {
        join_streams(to, streams, decoder->stride, count, 4);
    } else if (width == 8) {
        join_streams(to, streams, decoder->stride, count, 8);
    } else {
        join_streams(to, streams, decoder->stride, count, width);
    }
    return SILT_OK;
}

static silt_status read_deltas(DecodedValues *out, ValueDecoder *decoder, size_t count,
                               silt_error *err)
{
    const size_t width = decoder->leaf->width;
    uint64_t skipped[DECODE_BLOCK];
    void *to = out ? buffer_extend(&out->data, count * width) : skipped;
    TRY(allocated(to, err));
    return decode_check(deltas_read(to, &decoder->deltas, count, width), err);
}

static silt_status read_indexed(DecodedValues *out, ValueDecoder *decoder, size_t count,
                                silt_error *err)
{
    if (!out) {
        return decode_check(runs_skip(&decoder->runs, count), err);
    }
    const PageDictionary *dictionary = &decoder->dictionary;
    uint32_t indices[DECODE_BLOCK + DECODE_SLACK];
    TRY(decode_check(runs_read(indices, &decoder->runs, count), err));
    const uint32_t largest = unpack_largest(indices, count);
    if (largest >= dictionary->count) {
        return FAIL(err, SILT_ERROR_CORRUPT, "a page refers to entry %u of a dictionary of %zu",
                    largest, dictionary->count);
    }
    if (decoder->leaf->physical == PHYSICAL_BYTE_ARRAY) {
        return decode_bytes_indexed(out, dictionary, indices, count, err);
    }
    const size_t size = count * decoder->leaf->width;
    if (decoder->leaf->physical == PHYSICAL_FIXED_LEN_BYTE_ARRAY) {
        TRY(decode_check_row_size(out->data.size + size, err));
    }
    uint8_t *to = buffer_extend(&out->data, size);
    TRY(allocated(to, err));
    unpack_gather(to, dictionary->page.data, indices, count, decoder->leaf->width);
    return SILT_OK;
}

static silt_status read_block(DecodedValues *out, ValueDecoder *decoder, size_t count,
                              silt_error *err)
{
    switch (decoder->encoding) {
    case ENCODING_RLE_DICTIONARY:
        return read_indexed(out, decoder, count, err);
    case ENCODING_DELTA_BINARY_PACKED:
        return read_deltas(out, decoder, count, err);
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY:
        return decode_bytes_lengths(out, decoder, count, err);
    case ENCODING_DELTA_BYTE_ARRAY:
        return decode_bytes_prefixed(out, decoder, count, err);
    case ENCODING_BYTE_STREAM_SPLIT:
        return read_split(out, decoder, count, err);
    default:
        break;
    }
    if (decoder->leaf->physical == PHYSICAL_BOOLEAN) {
        return read_booleans(out, &decoder->runs, count, err);
    }
    if (decoder->leaf->physical == PHYSICAL_BYTE_ARRAY) {
        return out && decoder->clip ? decode_bytes_clipped(out, decoder, count, err)
                                    : decode_bytes_plain(out, &decoder->rest, count, err);
    }
    return read_plain(out, &decoder->rest, count * decoder->leaf->width, err);
}

silt_status value_decoder_read(DecodedValues *out, ValueDecoder *decoder, size_t count,
                               silt_error *err)
{
    const bool is_one_copy = decoder->encoding == ENCODING_PLAIN && decoder->leaf->width;
    while (count) {
        const size_t block = is_one_copy ? count : MIN(count, DECODE_BLOCK);
        TRY(read_block(out, decoder, block, err));
        if (out) {
            out->count += block;
        }
        count -= block;
    }
    return SILT_OK;
}

/* Suffixes are part of the page, so only the prefixes need to be counted. */
static size_t fit_prefixes(Deltas prefixes, size_t count, size_t room)
{
    uint32_t lengths[DECODE_BLOCK];
    const size_t known = MIN(MIN(count, prefixes.left), DECODE_BLOCK);
    if (known == 0 || !deltas_read(lengths, &prefixes, known, sizeof *lengths)) {
        return count;
    }
    size_t fit = 1;
    for (size_t total = lengths[0]; fit < known && total + lengths[fit] <= room; fit++) {
        total += lengths[fit];
    }
    return fit;
}

size_t value_decoder_fit(const ValueDecoder *decoder, size_t count, size_t room)
{
    size_t longest = decoder->leaf->width;
    if (decoder->leaf->physical == PHYSICAL_BYTE_ARRAY) {
        if (decoder->encoding == ENCODING_DELTA_BYTE_ARRAY) {
            return fit_prefixes(decoder->prefixes, count, room);
        }
        longest = decoder->encoding == ENCODING_RLE_DICTIONARY ? decoder->dictionary.longest : 0;
    }
    return count * longest <= room ? count : MAX(room / longest, 1);
}
