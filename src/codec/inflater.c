/* gzip goes through zlib here: libdeflate needs all of its input and output in memory. */
#include "codec/inflater.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Added to the window's bits, it makes zlib expect a gzip header. */
#define GZIP_WRAPPER 16

struct Inflater {
    Codec codec;
    z_stream gzip;
    ZSTD_DCtx *zstd;
    bool is_at_end;
};

Codec inflater_detect(Slice head)
{
    if (slice_starts_with(head, slice_of("\x1f\x8b"))) {
        return CODEC_GZIP;
    }
    const uint32_t magic = head.size >= sizeof magic ? load_u32(head.data) : 0;
    const bool is_skippable = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
    return magic == ZSTD_MAGICNUMBER || is_skippable ? CODEC_ZSTD : CODEC_NONE;
}

static void finalize(void *object)
{
    Inflater *inflater = object;
    (void)inflateEnd(&inflater->gzip);
    ZSTD_freeDCtx(inflater->zstd);
}

silt_status inflater_new(Inflater **inflater, Allocator *mem, Codec codec, silt_error *err)
{
    Inflater *made = mem_object(mem, sizeof *made, finalize);
    silt_status status = SILT_OK;

    SILT_TRY(allocated(made, err));
    made->codec = codec;
    if (codec == CODEC_ZSTD) {
        made->zstd = ZSTD_createDCtx();
        SILT_TRY(allocated(made->zstd, err));
    } else if (inflateInit2(&made->gzip, MAX_WBITS + GZIP_WRAPPER) != Z_OK) {
        SILT_TRY(allocated(NULL, err));
    }
    MOVE(inflater, made);
done:
    mem_release(made);
    return status;
}

static silt_status step_gzip(size_t *size, void *out, size_t room, Inflater *inflater, Slice *input,
                             silt_error *err)
{
    z_stream *stream = &inflater->gzip;
    if (inflater->is_at_end) {
        (void)inflateReset(stream);
    }
    stream->next_in = (const Bytef *)input->data;
    stream->avail_in = (uInt)MIN(input->size, UINT32_MAX);
    stream->next_out = out;
    stream->avail_out = (uInt)MIN(room, UINT32_MAX);
    const int result = inflate(stream, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) {
        return allocated(NULL, err);
    }
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
        return FAIL(err, SILT_ERROR_INVALID, "the gzip data is damaged: %s",
                    stream->msg ? stream->msg : zError(result));
    }
    *size = (size_t)(stream->next_out - (Bytef *)out);
    *input = slice_skip(*input, (size_t)((const char *)stream->next_in - input->data));
    inflater->is_at_end = result == Z_STREAM_END;
    return SILT_OK;
}

static silt_status step_zstd(size_t *size, void *out, size_t room, Inflater *inflater, Slice *input,
                             silt_error *err)
{
    ZSTD_inBuffer from = {input->data, input->size, 0};
    ZSTD_outBuffer to = {out, room, 0};
    const size_t result = ZSTD_decompressStream(inflater->zstd, &to, &from);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "the zstd data needs a window of more than 128 MiB; unpack it with "
                    "`zstd -d --long=31`");
    }
    if (ZSTD_isError(result)) {
        return FAIL(err, SILT_ERROR_INVALID, "the zstd data cannot be read: %s",
                    ZSTD_getErrorName(result));
    }
    *size = to.pos;
    *input = slice_skip(*input, from.pos);
    inflater->is_at_end = result == 0;
    return SILT_OK;
}

silt_status inflater_step(size_t *size, void *out, size_t room, Inflater *inflater, Slice *input,
                          silt_error *err)
{
    *size = 0;
    if (inflater->is_at_end && input->size == 0) {
        return SILT_OK;
    }
    return inflater->codec == CODEC_ZSTD ? step_zstd(size, out, room, inflater, input, err)
                                         : step_gzip(size, out, room, inflater, input, err);
}

silt_status inflater_finish(const Inflater *inflater, silt_error *err)
{
    if (!inflater->is_at_end) {
        return FAIL(err, SILT_ERROR_INVALID, "the %s data ends early; was the file cut short?",
                    codec_name(inflater->codec));
    }
    return SILT_OK;
}
