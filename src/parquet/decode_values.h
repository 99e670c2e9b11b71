/* The values of a page, in any encoding, as plain values end to end. */
#ifndef SILT_PARQUET_DECODE_VALUES_H
#define SILT_PARQUET_DECODE_VALUES_H

#include "parquet/decode_delta.h"
#include "parquet/decode_runs.h"
#include "parquet/physical.h"

/* Values without nulls. Booleans are bits, of which `data.size` may not cover the last. */
typedef struct DecodedValues {
    Buffer data;
    Buffer offsets; /* int32_t, from a 0 that is there beforehand; for BYTE_ARRAY only */
    size_t count;
} DecodedValues;

typedef struct DictionaryEntry {
    uint32_t start;
    uint32_t size;
} DictionaryEntry;

typedef struct PageDictionary {
    Buffer page;    /* plain values, and slack after them */
    Buffer entries; /* for BYTE_ARRAY only */
    size_t count;
    size_t longest; /* in bytes */
} PageDictionary;

typedef struct ValueDecoder {
    const LeafType *leaf;
    PageDictionary dictionary;
    Encoding encoding;
    Slice rest;    /* of the values, or of the bytes that follow their lengths */
    size_t stride; /* between the streams of BYTE_STREAM_SPLIT */
    Runs runs;     /* indices or booleans */
    Deltas deltas; /* integers or lengths */
    Deltas prefixes;
    Buffer previous;             /* the value that the next prefix is taken from */
    size_t (*clip)(Slice value); /* if set, how much of a plain byte array to keep */
} ValueDecoder;

ValueDecoder value_decoder_make(Allocator *mem, const LeafType *leaf);
void value_decoder_free(ValueDecoder *decoder);

/* Takes the `count` values in `dictionary.page` as the dictionary. */
silt_status value_decoder_use_dictionary(ValueDecoder *decoder, size_t count, silt_error *err);
void value_decoder_drop_dictionary(ValueDecoder *decoder);

/* Starts on a page's values, which must stay where they are and have slack after them. */
silt_status value_decoder_start(ValueDecoder *decoder, Encoding encoding, Slice bytes,
                                silt_error *err);

/* Appends the next values to `out`, or skips them if that is NULL. */
silt_status value_decoder_read(DecodedValues *out, ValueDecoder *decoder, size_t count,
                               silt_error *err);

/*
 * How many of the next `count` values to read, at least one, so that they take no more than about
 * `room` bytes or the size of the page. Dictionaries and prefixes can make them far larger.
 */
size_t value_decoder_fit(const ValueDecoder *decoder, size_t count, size_t room);

/* Offsets have 32 bits. Only a single row can come this far, as batches are cut much sooner. */
static inline silt_status decode_check_row_size(size_t size, silt_error *err)
{
    return size <= INT32_MAX ? SILT_OK
                             : FAIL(err, SILT_ERROR_INVALID, "a row holds more than 2 GiB");
}

#endif
