/*
 * Most codecs can make only so much of a byte. Zstandard and Brotli can make gigabytes of next to
 * nothing, so a claim far beyond real data is tried out, by decompressing without keeping anything.
 */
#include "codec/claim.h"

#include <brotli/decode.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/limits.h"

#define TRIAL_BYTES (16 * KIB)

/* From the formats: the longest copy or block, over the fewest bytes that can call for it. */
static size_t greatest_ratio(Codec codec)
{
    switch (codec) {
    case CODEC_NONE:
        return 1;
    case CODEC_SNAPPY:
        return 22;
    case CODEC_GZIP:
        return 1032;
    case CODEC_ZSTD:
        return 32 * KIB;
    case CODEC_BROTLI:
        return 4 * MIB;
    default:
        return 255;
    }
}

/* A frame that the trial has no room for gets the benefit of the doubt. */
static bool zstd_reaches(Slice input, size_t size)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context) {
        return true;
    }
    char room[TRIAL_BYTES];
    ZSTD_inBuffer in = {input.data, input.size, 0};
    size_t result = 0;
    size_t made = 0;
    for (bool has_more = true; has_more && made < size;) {
        ZSTD_outBuffer out = {room, sizeof room, 0};
        result = ZSTD_decompressStream(context, &out, &in);
        made += out.pos;
        has_more = !ZSTD_isError(result) && (out.pos == out.size || in.pos < in.size);
    }
    ZSTD_freeDCtx(context);
    const ZSTD_ErrorCode fault = ZSTD_getErrorCode(result);
    return made >= size || fault == ZSTD_error_frameParameter_windowTooLarge ||
           fault == ZSTD_error_memory_allocation;
}

static bool brotli_reaches(Slice input, size_t size)
{
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    if (!state) {
        return true;
    }
    const uint8_t *in = (const uint8_t *)input.data;
    BrotliDecoderResult result = BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
    size_t made = 0;
    while (result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT && made < size) {
        uint8_t room[TRIAL_BYTES];
        uint8_t *out = room;
        size_t left = sizeof room;
        result = BrotliDecoderDecompressStream(state, &input.size, &in, &left, &out, NULL);
        made += sizeof room - left;
    }
    BrotliDecoderDestroyInstance(state);
    return made >= size;
}

bool codec_may_hold(Codec codec, Slice input, size_t size)
{
    if (size / greatest_ratio(codec) > input.size) {
        return false;
    }
    if (size <= LIMIT_UNPACKED_FILE_MIB * MIB || size / LIMIT_UNPACKED_RATIO <= input.size) {
        return true;
    }
    /* No page is larger, and a batch that is has a limit of its own. So a trial is soon over. */
    const size_t tried = MIN(size, LIMIT_UNPACKED_BATCH_MIB * MIB);
    if (codec == CODEC_ZSTD) {
        return zstd_reaches(input, tried);
    }
    return codec != CODEC_BROTLI || brotli_reaches(input, tried);
}
