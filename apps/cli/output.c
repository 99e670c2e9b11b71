#include "output.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process.h"
#include "service/failure.h"
#include "terminal.h"

/* As /dev/stdout is. Replacing that file would undo a shell's >>. */
static bool is_standard_output(const struct stat *file)
{
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == file->st_dev &&
           standard.st_ino == file->st_ino;
}

static mode_t new_file_mode(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* `old` is the file that is there now, or NULL. Its permissions, and a link to it, are kept. */
static silt_status open_draft(Output *output, const char *path, const struct stat *old,
                              silt_error *err)
{
    output->target = old ? realpath(path, NULL) : strdup(path);
    if (!output->target || (old && access(path, W_OK) != 0)) {
        return fail_output(err, path);
    }
    const char *slash = strrchr(output->target, '/');
    const int folder_length = slash ? (int)(slash + 1 - output->target) : 0;
    char *draft = NULL;
    if (asprintf(&draft, "%.*s.silt-XXXXXX", folder_length, output->target) < 0) {
        return FAIL_MEMORY(err);
    }
    output->fd = mkostemp(draft, O_CLOEXEC);
    if (output->fd < 0) {
        const silt_status status = fail_output(err, path);
        free(draft);
        return status;
    }
    output->owns_fd = true;
    output->draft = draft;
    /* Some file systems have no permissions, and are no worse a place for that. */
    (void)fchmod(output->fd, old ? old->st_mode & 0777 : new_file_mode());
    return SILT_OK;
}

static silt_status open_path(Output *output, const char *path, silt_error *err)
{
    output->name = path;
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT) {
        return fail_output(err, path);
    }
    if (!exists && strstr(path, "://")) {
        return FAIL(err, SILT_ERROR_IO, "--output takes a local path, not a URL");
    }
    if (exists && is_standard_output(&old)) {
        return SILT_OK;
    }
    if (exists && !S_ISREG(old.st_mode)) {
        output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        output->owns_fd = output->fd >= 0;
        return output->owns_fd ? SILT_OK : fail_output(err, path);
    }
    if (!output->format) {
        return FAIL_USAGE(err, "%s: the extension names no format for this command; add --format",
                          path);
    }
    return open_draft(output, path, exists ? &old : NULL, err);
}

silt_status output_open(Output *output, Result result, const char *path, const char *format,
                        bool spreadsheet, silt_error *err)
{
    *output = (Output){.name = "standard output", .fd = STDOUT_FILENO, .spreadsheet = spreadsheet};
    if (format) {
        TRY(format_by_name(&output->format, result, format, err));
    } else if (path) {
        output->format = format_by_extension(result, path);
    }
    if (path && strcmp(path, "-") != 0) {
        TRY(open_path(output, path, err));
    }
    output->terminal = isatty(output->fd);
    if (!output->format) {
        output->format = format_default(result, output->terminal && !spreadsheet);
    }
    if (spreadsheet && output->format->rows != SILT_FORMAT_CSV) {
        return FAIL_USAGE(err, "--spreadsheet writes csv, not %s", output->format->name);
    }
    if (output->terminal && output->format->binary) {
        return FAIL_USAGE(err, "%s is not for a terminal; use --output FILE or a pipe",
                          output->format->name);
    }
    return SILT_OK;
}

static silt_status put_in_place(Output *output, silt_error *err)
{
    if (output->owns_fd) {
        output->owns_fd = false;
        /* Network file systems report a full disk only here. */
        if (close(output->fd) != 0) {
            return fail_output(err, output->name);
        }
    }
    if (output->draft && rename(output->draft, output->target) != 0) {
        return fail_output(err, output->name);
    }
    free(output->draft);
    output->draft = NULL;
    return SILT_OK;
}

silt_status output_rows(Output *output, silt_context *context, struct ArrowArrayStream *rows,
                        silt_error *err)
{
    silt_output_options options = SILT_OUTPUT_OPTIONS_INIT;
    options.format = output->format->rows;
    options.name = output->name;
    options.spreadsheet = output->spreadsheet;
    options.width = output->terminal ? terminal_width(output->fd) : 0;
    if (output->terminal && options.format != SILT_FORMAT_TABLE) {
        TRY(terminal_write_rows(context, output->fd, rows, &options, err));
    } else {
        TRY(silt_rows_write(context, output->fd, rows, &options, err));
    }
    return put_in_place(output, err);
}

silt_status output_part(Output *output, const char *bytes, size_t size, silt_error *err)
{
    while (size > 0) {
        const ssize_t written = write(output->fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN && !process_interrupted()) {
            poll(&(struct pollfd){.fd = output->fd, .events = POLLOUT}, 1, -1);
        } else {
            return fail_output(err, output->name);
        }
    }
    return SILT_OK;
}

silt_status output_bytes(Output *output, const char *bytes, size_t size, silt_error *err)
{
    TRY(output_part(output, bytes, size, err));
    return put_in_place(output, err);
}

void output_free(Output *output)
{
    if (output->owns_fd) {
        close(output->fd);
    }
    if (output->draft) {
        unlink(output->draft);
    }
    free(output->draft);
    free(output->target);
}
