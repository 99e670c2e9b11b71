/* Buffers are compressed one by one, so they are decompressed on all threads, into one block. */
#include "ipc/body.h"

#include "base/limits.h"
#include "codec/claim.h"
#include "ipc/format.h"

/* In place of the decompressed size: the buffer was left as it is. */
#define NOT_COMPRESSED UINT64_MAX

#define BUFFER_ALIGNMENT 16

typedef struct Packed {
    Slice input;
    bool compressed;
    size_t offset; /* in the block */
    size_t size;
} Packed;

typedef struct Unpacking {
    Codec codec;
    Packed *buffers;
    char *block;
} Unpacking;

static silt_status find_buffers(IpcBody *body, Arena *arena, FlatVector ranges, Slice stored,
                                silt_error *err)
{
    body->buffer_count = ranges.count;
    body->buffers = ARENA_NEW(arena, Slice, ranges.count);
    TRY(allocated(body->buffers, err));
    for (size_t i = 0; i < ranges.count; i++) {
        IpcRange range;
        memcpy(&range, flat_item(ranges, i), sizeof range);
        const size_t offset = (size_t)range.offset;
        const size_t size = (size_t)range.size;
        if (size > 0 && (offset > stored.size || size > stored.size - offset)) {
            return FAIL(err, SILT_ERROR_CORRUPT, "a buffer lies outside its message");
        }
        body->buffers[i] = slice_make(size > 0 ? stored.data + offset : NULL, size);
    }
    return SILT_OK;
}

static silt_status read_codec(Codec *codec, FlatTable compression, silt_error *err)
{
    const int64_t number = flat_integer(compression, COMPRESSION_CODEC, 1, IPC_LZ4_FRAME);
    const int64_t method = flat_integer(compression, COMPRESSION_METHOD, 1, 0);
    if ((number != IPC_LZ4_FRAME && number != IPC_ZSTD) || method != 0) {
        return FAIL(err, SILT_ERROR_INVALID, "a batch is compressed in a way that is not known");
    }
    *codec = number == IPC_ZSTD ? CODEC_ZSTD : CODEC_LZ4_FRAME;
    return flat_check(compression.flat, err);
}

/* Each buffer that is not empty starts with its decompressed size. */
static bool read_packed(Packed *packed, Codec codec, Slice stored)
{
    if (stored.size < sizeof(uint64_t)) {
        return stored.size == 0;
    }
    const uint64_t size = load_u64(stored.data);
    packed->input = slice_skip(stored, sizeof size);
    packed->compressed = size != NOT_COMPRESSED;
    packed->size = packed->compressed ? size : packed->input.size;
    return !packed->compressed || codec_may_hold(codec, packed->input, size);
}

/* Buffers that overlap could make any amount out of few bytes, so their sum is bounded too. */
static silt_status plan_block(size_t *size, Unpacking *job, const IpcBody *body, size_t stored_size,
                              silt_error *err)
{
    size_t unused = stored_size;
    *size = 0;
    for (size_t i = 0; i < body->buffer_count; i++) {
        Packed *packed = &job->buffers[i];
        const Slice stored = body->buffers[i];
        if (stored.size > unused || !read_packed(packed, job->codec, stored)) {
            return FAIL(err, SILT_ERROR_CORRUPT, "a compressed buffer has an impossible size");
        }
        unused -= stored.size;
        packed->offset = *size;
        *size += (packed->size + BUFFER_ALIGNMENT - 1) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT;
        if (*size > LIMIT_UNPACKED_BATCH_MIB * MIB && *size / LIMIT_UNPACKED_RATIO > stored_size) {
            return FAIL(err, SILT_ERROR_INVALID,
                        "a batch unpacks to more than %d MiB and %d times its size",
                        LIMIT_UNPACKED_BATCH_MIB, LIMIT_UNPACKED_RATIO);
        }
    }
    return SILT_OK;
}

static silt_status unpack_buffer(void *argument, size_t index, silt_error *err)
{
    const Unpacking *job = argument;
    const Packed *packed = &job->buffers[index];
    char *out = job->block + packed->offset;
    if (packed->size == 0) {
        return SILT_OK;
    }
    if (!packed->compressed) {
        memcpy(out, packed->input.data, packed->size);
        return SILT_OK;
    }
    CodecState state = {0};
    const silt_status status =
        codec_decompress(out, packed->size, &state, job->codec, packed->input, err);
    codec_state_free(&state);
    return status;
}

static silt_status unpack(IpcBody *body, Runtime *rt, Arena *arena, FlatTable compression,
                          size_t stored_size, silt_error *err)
{
    silt_status status = SILT_OK;
    size_t size = 0;
    Unpacking job = {.buffers = ARENA_NEW(arena, Packed, body->buffer_count)};
    SILT_TRY(allocated(job.buffers, err));
    SILT_TRY(read_codec(&job.codec, compression, err));
    SILT_TRY(plan_block(&size, &job, body, stored_size, err));
    job.block = mem_alloc(rt->mem, size);
    SILT_TRY(allocated(job.block, err));
    SILT_TRY(pool_for(rt->pool, body->buffer_count, unpack_buffer, &job, err));
    for (size_t i = 0; i < body->buffer_count; i++) {
        body->buffers[i] = slice_make(job.block + job.buffers[i].offset, job.buffers[i].size);
    }
    MOVE(&body->owner, job.block);
done:
    mem_release(job.block);
    return status;
}

silt_status ipc_body_open(IpcBody *body, Runtime *rt, Arena *arena, FlatTable batch,
                          IpcBytes stored, silt_error *err)
{
    const FlatVector ranges = flat_vector(batch, BATCH_BUFFERS, sizeof(IpcRange));
    const FlatTable compression = flat_table(batch, BATCH_COMPRESSION);
    TRY(flat_check(batch.flat, err));
    TRY(find_buffers(body, arena, ranges, stored.bytes, err));
    if (compression.at) {
        return unpack(body, rt, arena, compression, stored.bytes.size, err);
    }
    body->owner = mem_retain(stored.owner);
    return SILT_OK;
}
