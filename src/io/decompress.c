#include "io/decompress.h"

#include <unistd.h>

#include "base/limits.h"
#include "codec/inflater.h"
#include "store/file.h"

#define MAGIC_SIZE 4
#define PIECE_SIZE (256 * KIB)

typedef struct Unpacking {
    Runtime *rt;
    Source *source;
    Inflater *inflater;
    int fd;
    char *packed;
    char *plain;
    int64_t written;
} Unpacking;

/* So that a few bytes cannot fill the disk. */
static silt_status check_size(const Unpacking *unpacking, silt_error *err)
{
    if (unpacking->written > (int64_t)(LIMIT_UNPACKED_FILE_MIB * MIB) &&
        unpacking->written / LIMIT_UNPACKED_RATIO > unpacking->source->size) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "it unpacks to more than %d MiB and %d times its size; if that is right, "
                    "decompress it first",
                    LIMIT_UNPACKED_FILE_MIB, LIMIT_UNPACKED_RATIO);
    }
    return SILT_OK;
}

static silt_status unpack_piece(Unpacking *unpacking, Slice packed, silt_error *err)
{
    Slice plain = slice_make(unpacking->plain, PIECE_SIZE);
    while (packed.size > 0 || plain.size == PIECE_SIZE) {
        TRY(runtime_check(unpacking->rt, err));
        TRY(inflater_step(&plain.size, unpacking->plain, PIECE_SIZE, unpacking->inflater, &packed,
                          err));
        unpacking->written += (int64_t)plain.size;
        TRY(check_size(unpacking, err));
        TRY(file_write(unpacking->fd, "a scratch file", &plain, 1, err));
    }
    return SILT_OK;
}

static silt_status unpack(Unpacking *unpacking, silt_error *err)
{
    Source *source = unpacking->source;
    for (int64_t offset = 0; offset < source->size;) {
        const size_t size = MIN((size_t)(source->size - offset), PIECE_SIZE);
        TRY(source_read(unpacking->packed, source, offset, size, err));
        const silt_status status =
            unpack_piece(unpacking, slice_make(unpacking->packed, size), err);
        TRY(WITH_PLACE(status, err, "%s", source->name));
        offset += (int64_t)size;
        runtime_progress(unpacking->rt, (Progress){"unpacking", "bytes", offset, source->size});
    }
    const silt_status status = inflater_finish(unpacking->inflater, err);
    return WITH_PLACE(status, err, "%s", source->name);
}

static silt_status unpack_to(int fd, Runtime *rt, Source *source, Codec codec, silt_error *err)
{
    char *room = mem_alloc(rt->mem, 2 * PIECE_SIZE);
    TRY(allocated(room, err));
    Unpacking unpacking = {rt, source, .fd = fd, .packed = room, .plain = room + PIECE_SIZE};
    silt_status status = SILT_OK;

    SILT_TRY(inflater_new(&unpacking.inflater, rt->mem, codec, err));
    SILT_TRY(unpack(&unpacking, err));
done:
    mem_release(unpacking.inflater);
    mem_release(room);
    return status;
}

silt_status decompress_source(Source **plain, Runtime *rt, Source *source, silt_error *err)
{
    char bytes[MAGIC_SIZE] = {0};
    const Slice head = slice_make(bytes, (size_t)MIN(source->size, MAGIC_SIZE));
    TRY(source_read(bytes, source, 0, head.size, err));
    const Codec codec = inflater_detect(head);
    if (codec == CODEC_NONE) {
        *plain = mem_retain(source);
        return SILT_OK;
    }
    int fd = -1;
    TRY(file_open_scratch(&fd, err));
    const silt_status status = unpack_to(fd, rt, source, codec, err);
    if (status != SILT_OK) {
        close(fd);
        return status;
    }
    return file_source_adopt(plain, rt, fd, source->name, NULL, err);
}
