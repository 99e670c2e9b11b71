#include "io/detect.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/decompress.h"
#include "ipc/ipc.h"
#include "parquet/reader.h"
#include "store/file.h"
#include "store/uri.h"

#define HEAD_SIZE 64
#define SPOOL_CHUNK MIB
#define SPOOL_NAME "a scratch file"

/* A CSV header may start with "PAR1" too, but no text has the control bytes of a page header. */
static bool is_parquet(Slice head)
{
    bool is_binary = false;
    for (size_t i = 0; i < head.size; i++) {
        is_binary |= (uint8_t)head.data[i] < '\t' || head.data[i] == 0x15;
    }
    return is_binary && (slice_starts_with(head, slice_of(PARQUET_MAGIC)) ||
                         slice_starts_with(head, slice_of("PARE")));
}

static silt_status open_parquet(Input *input, Source *source, silt_error *err)
{
    ParquetFile *file = NULL;
    TRY(parquet_file_open(&file, input->rt, source, err));
    const silt_status status = parquet_read_file(&input->rows, file, err);
    mem_release(file);
    return status;
}

static silt_status open_source(Input *input, Source *source, const TextOptions *options,
                               silt_error *err)
{
    char bytes[HEAD_SIZE] = {0};
    const Slice head = slice_make(bytes, (size_t)MIN(source->size, HEAD_SIZE));
    TRY(source_read(bytes, source, 0, head.size, err));
    input->size = source->size;
    if (is_parquet(head)) {
        return open_parquet(input, source, err);
    }
    if (ipc_is_file(head)) {
        return ipc_open_file(&input->rows, input->rt, source, err);
    }
    if (!ipc_is_stream(head)) {
        return text_file_open(&input->text, input->rt, source, options, err);
    }
    ByteStream *stream = NULL;
    TRY(byte_stream_from_source(&stream, input->rt->mem, source, err));
    const silt_status status = ipc_open_stream(&input->rows, input->rt, stream, err);
    mem_release(stream);
    return status;
}

/* Takes `fd` over. */
static silt_status open_regular(Input *input, int fd, const TextOptions *options, silt_error *err)
{
    Source *source = NULL;
    Source *plain = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(file_source_adopt(&source, input->rt, fd, input->name, NULL, err));
    SILT_TRY(decompress_source(&plain, input->rt, source, err));
    SILT_TRY(open_source(input, plain, options, err));
done:
    mem_release(plain);
    mem_release(source);
    return status;
}

static silt_status copy_to_scratch(int scratch, Runtime *rt, ByteStream *stream, silt_error *err)
{
    char *chunk = mem_alloc(rt->mem, SPOOL_CHUNK);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(chunk, err));
    for (Slice piece = slice_make(chunk, SPOOL_CHUNK); piece.size == SPOOL_CHUNK;) {
        SILT_TRY(stream->read(&piece.size, stream, chunk, SPOOL_CHUNK, err));
        SILT_TRY(file_write(scratch, SPOOL_NAME, &piece, 1, err));
        runtime_progress(rt, (Progress){"receiving", "bytes", stream->position, 0});
    }
done:
    mem_release(chunk);
    return status;
}

/* Text is read twice and the other files from their end, so these go to disk, not to memory. */
static silt_status open_spooled(Input *input, ByteStream *stream, const TextOptions *options,
                                silt_error *err)
{
    int scratch = -1;
    TRY(file_open_scratch(&scratch, err));
    const silt_status status = copy_to_scratch(scratch, input->rt, stream, err);
    if (status != SILT_OK) {
        close(scratch);
        return status;
    }
    return open_regular(input, scratch, options, err);
}

/* Takes `fd` over. */
static silt_status open_pipe(Input *input, int fd, const TextOptions *options, silt_error *err)
{
    char bytes[HEAD_SIZE] = {0};
    Slice head = slice_make(bytes, 0);
    silt_status status = file_read(&head.size, input->rt, fd, input->name, bytes, HEAD_SIZE, err);
    if (status != SILT_OK) {
        close(fd);
        return status;
    }
    ByteStream *stream = NULL;
    TRY(file_stream_adopt(&stream, input->rt, fd, input->name, head, err));
    status = ipc_is_stream(head) ? ipc_open_stream(&input->rows, input->rt, stream, err)
                                 : open_spooled(input, stream, options, err);
    mem_release(stream);
    return status;
}

static silt_status refuse_path(const char *path, int cause, silt_error *err)
{
    if (cause == ENOENT && strstr(path, "://")) {
        return FAIL(err, SILT_ERROR_NOT_FOUND,
                    "cannot open %s: an input is a local path, or - for standard input, not a URL",
                    uri_without_secrets(slice_of(path)).text);
    }
    return error_from_errno(err, cause, "open", path);
}

static silt_status refuse_folder(const char *path, silt_error *err)
{
    const silt_status status = error_from_errno(err, EISDIR, "read", path);
    if (err) {
        error_set(err, status, "%s; name the files in it, or scan it if it is a table",
                  err->message);
    }
    return status;
}

silt_status detect_input(Input *input, const char *path, const TextOptions *options,
                         silt_error *err)
{
    const int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return refuse_path(input->name, errno, err);
    }
    struct stat facts;
    const bool is_known = fstat(fd, &facts) == 0;
    if (is_known && S_ISDIR(facts.st_mode)) {
        close(fd);
        return refuse_folder(input->name, err);
    }
    /* Standard input may be a file of which the shell has already read a part. */
    if (is_known && S_ISREG(facts.st_mode) && lseek(fd, 0, SEEK_CUR) == 0) {
        return open_regular(input, fd, options, err);
    }
    return open_pipe(input, fd, options, err);
}
