/*
 * A short value is copied as a block of fixed size, whose excess the next value overwrites. That
 * takes no branch on its length, which is what makes memcpy slow on strings.
 */
#include "parquet/decode_bytes.h"

#define SHORT_VALUE DECODE_SLACK
#define TINY_VALUE ((size_t)16)

/* Where the values of one block go. While `left` are to come, each has room to be a short one. */
typedef struct Output {
    uint8_t *data;
    size_t size;
    int32_t *ends;
} Output;

static silt_status reserve_bytes(DecodedValues *out, size_t needed, size_t spare, silt_error *err)
{
    TRY(decode_check_row_size(out->data.size + needed, err));
    return allocated(buffer_reserve(&out->data, needed + spare), err);
}

static silt_status open_output(Output *output, DecodedValues *out, size_t count, size_t short_size,
                               silt_error *err)
{
    TRY(reserve_bytes(out, 0, count * short_size, err));
    *output = (Output){out->data.data, out->data.size,
                       buffer_extend(&out->offsets, count * sizeof(int32_t))};
    return allocated(output->ends, err);
}

static silt_status close_output(DecodedValues *out, size_t size, silt_error *err)
{
    out->data.size = size;
    return reserve_bytes(out, 0, 0, err);
}

/* Keeps room for the `left` values after it. */
static silt_status append_long(DecodedValues *out, size_t at, Slice value, size_t left,
                               silt_error *err)
{
    out->data.size = at;
    TRY(reserve_bytes(out, value.size, left * SHORT_VALUE, err));
    memcpy(out->data.data + at, value.data, value.size);
    return SILT_OK;
}

static ALWAYS_INLINE silt_status append(Output *output, DecodedValues *out, Slice value,
                                        size_t left, silt_error *err)
{
    if (__builtin_expect(value.size <= SHORT_VALUE, true)) {
        memcpy(output->data + output->size, value.data, SHORT_VALUE);
    } else {
        TRY(append_long(out, output->size, value, left, err));
        output->data = out->data.data;
    }
    output->size += value.size;
    *output->ends++ = (int32_t)output->size;
    return SILT_OK;
}

/* The slack makes it safe to load a length before knowing that the page holds one. */
static ALWAYS_INLINE silt_status take_plain(Slice *value, Slice *rest, silt_error *err)
{
    const size_t size = load_u32(rest->data);
    if (__builtin_expect(4 + size > rest->size, false)) {
        return decode_ends_early(4 + (rest->size < 4 ? 0 : size) - rest->size, err);
    }
    *value = slice_make(rest->data + 4, size);
    *rest = slice_skip(*rest, 4 + size);
    return SILT_OK;
}

silt_status decode_bytes_entries(PageDictionary *dictionary, size_t count, silt_error *err)
{
    const Slice page = buffer_slice(&dictionary->page);
    if (4 * count > page.size) {
        return decode_ends_early(4 * count - page.size, err);
    }
    DictionaryEntry *entries = buffer_extend(&dictionary->entries, count * sizeof *entries);
    TRY(allocated(entries, err));
    Slice rest = page;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        Slice value;
        TRY(take_plain(&value, &rest, err));
        entries[i] = (DictionaryEntry){(uint32_t)(value.data - page.data), (uint32_t)value.size};
        longest = MAX(longest, value.size);
    }
    dictionary->longest = longest;
    return SILT_OK;
}

silt_status decode_bytes_indexed(DecodedValues *out, const PageDictionary *dictionary,
                                 const uint32_t *indices, size_t count, silt_error *err)
{
    const DictionaryEntry *entries = BUFFER_ITEMS(&dictionary->entries, DictionaryEntry);
    const uint8_t *page = dictionary->page.data;
    const bool all_tiny = dictionary->longest <= TINY_VALUE;
    Output output;
    TRY(open_output(&output, out, count, all_tiny ? TINY_VALUE : SHORT_VALUE, err));
    for (size_t i = 0; all_tiny && i < count; i++) {
        const DictionaryEntry entry = entries[indices[i]];
        memcpy(output.data + output.size, page + entry.start, TINY_VALUE);
        output.size += entry.size;
        output.ends[i] = (int32_t)output.size;
    }
    for (size_t i = 0; !all_tiny && i < count; i++) {
        const DictionaryEntry entry = entries[indices[i]];
        TRY(append(&output, out, slice_make(page + entry.start, entry.size), count - i, err));
    }
    return close_output(out, output.size, err);
}

silt_status decode_bytes_plain(DecodedValues *out, Slice *rest, size_t count, silt_error *err)
{
    Slice value;
    if (!out) {
        for (; count; count--) {
            TRY(take_plain(&value, rest, err));
        }
        return SILT_OK;
    }
    Output output;
    TRY(open_output(&output, out, count, SHORT_VALUE, err));
    Slice input = *rest;
    for (; count; count--) {
        TRY(take_plain(&value, &input, err));
        TRY(append(&output, out, value, count, err));
    }
    *rest = input;
    return close_output(out, output.size, err);
}

silt_status decode_bytes_clipped(DecodedValues *out, ValueDecoder *decoder, size_t count,
                                 silt_error *err)
{
    Output output;
    TRY(open_output(&output, out, count, SHORT_VALUE, err));
    for (; count; count--) {
        Slice value;
        TRY(take_plain(&value, &decoder->rest, err));
        value.size = decoder->clip(value);
        TRY(append(&output, out, value, count, err));
    }
    return close_output(out, output.size, err);
}

/* Reads the next lengths, and takes the bytes that they cover. */
static silt_status take_lengths(uint32_t *lengths, Slice *bytes, ValueDecoder *decoder,
                                size_t count, silt_error *err)
{
    TRY(decode_check(deltas_read(lengths, &decoder->deltas, count, sizeof *lengths), err));
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += lengths[i];
    }
    if (total > decoder->rest.size) {
        return decode_ends_early(total - decoder->rest.size, err);
    }
    *bytes = slice_make(decoder->rest.data, total);
    decoder->rest = slice_skip(decoder->rest, total);
    return SILT_OK;
}

/* Ends values of these lengths, the first of which starts at the end of the data. */
static silt_status append_ends(DecodedValues *out, const uint32_t *lengths, size_t count,
                               silt_error *err)
{
    int32_t *ends = buffer_extend(&out->offsets, count * sizeof *ends);
    TRY(allocated(ends, err));
    size_t end = out->data.size;
    for (size_t i = 0; i < count; i++) {
        end += lengths[i];
        ends[i] = (int32_t)end;
    }
    return SILT_OK;
}

silt_status decode_bytes_lengths(DecodedValues *out, ValueDecoder *decoder, size_t count,
                                 silt_error *err)
{
    uint32_t lengths[DECODE_BLOCK];
    Slice bytes;
    TRY(take_lengths(lengths, &bytes, decoder, count, err));
    if (out) {
        TRY(reserve_bytes(out, bytes.size, 0, err));
        TRY(append_ends(out, lengths, count, err));
        buffer_append_slice(&out->data, bytes);
    }
    return SILT_OK;
}

/* Adds each prefix to its suffix's length, once it is known to lie within the value before. */
static silt_status join_lengths(uint32_t *lengths, size_t *total, const uint32_t *prefixes,
                                const ValueDecoder *decoder, size_t count, silt_error *err)
{
    const size_t width = decoder->leaf->width;
    size_t previous = decoder->previous.size;
    *total = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(decode_check(prefixes[i] <= previous, err));
        previous = lengths[i] += prefixes[i];
        TRY(decode_check(width == 0 || previous == width, err));
        *total += previous;
    }
    return SILT_OK;
}

/* Source and target may overlap beyond `size`; both have slack. */
static ALWAYS_INLINE void copy_part(uint8_t *to, const void *from, size_t size)
{
    if (size <= 2 * TINY_VALUE) {
        uint8_t block[2 * TINY_VALUE];
        memcpy(block, from, sizeof block);
        memcpy(to, block, sizeof block);
    } else {
        memcpy(to, from, size);
    }
}

/* Each value is built over the one before it, so skipping costs only the suffixes. */
static silt_status join_values(uint8_t *to, Buffer *previous, Slice suffixes,
                               const uint32_t *prefixes, const uint32_t *lengths, size_t count,
                               silt_error *err)
{
    TRY(allocated(buffer_reserve(previous, suffixes.size + DECODE_SLACK), err));
    for (size_t i = 0; i < count; i++) {
        const size_t suffix = lengths[i] - prefixes[i];
        if (to) {
            copy_part(to, previous->data, prefixes[i]);
            copy_part(to + prefixes[i], suffixes.data, suffix);
            to += lengths[i];
        }
        copy_part(previous->data + prefixes[i], suffixes.data, suffix);
        previous->size = lengths[i];
        suffixes = slice_skip(suffixes, suffix);
    }
    return SILT_OK;
}

silt_status decode_bytes_prefixed(DecodedValues *out, ValueDecoder *decoder, size_t count,
                                  silt_error *err)
{
    uint32_t prefixes[DECODE_BLOCK];
    uint32_t lengths[DECODE_BLOCK];
    Slice suffixes;
    size_t total = 0;
    uint8_t *to = NULL;
    TRY(decode_check(deltas_read(prefixes, &decoder->prefixes, count, sizeof *prefixes), err));
    TRY(take_lengths(lengths, &suffixes, decoder, count, err));
    TRY(join_lengths(lengths, &total, prefixes, decoder, count, err));
    if (out) {
        TRY(reserve_bytes(out, total, DECODE_SLACK, err));
        if (decoder->leaf->physical == PHYSICAL_BYTE_ARRAY) {
            TRY(append_ends(out, lengths, count, err));
        }
        to = buffer_extend(&out->data, total);
    }
    return join_values(to, &decoder->previous, suffixes, prefixes, lengths, count, err);
}
