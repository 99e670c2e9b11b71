/*
 * The linker sends the library's calls of NAME to __wrap_NAME; cmake/tests.cmake has the list. Each
 * meets the fault, and tells the disk. Nothing is really synced, which keeps the trials quick.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "support/faults/disk.h"
#include "support/faults/fault.h"

#define WRAPPER(type, name, parameters)                   \
    type real_##name parameters __asm__("__real_" #name); \
    type wrap_##name parameters __asm__("__wrap_" #name); \
    type wrap_##name parameters

static int refuse(void)
{
    errno = fault_errno();
    return -1;
}

#define RETURN_UNLESS_REFUSED(kind, call) RETURN_CALL_OR(kind, call, refuse())

/* A network file system may report a failed write only now. The descriptor is gone all the same. */
WRAPPER(int, close, (int fd))
{
    const bool has_written = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY;
    disk_note_close(fd);
    const int result = real_close(fd);
    return has_written && fault_meet(CALL_CHANGE) != VERDICT_PROCEED ? refuse() : result;
}

WRAPPER(int, closedir, (DIR * folder))
{
    disk_note_close(dirfd(folder));
    return real_closedir(folder);
}

WRAPPER(int, open64, (const char *path, int flags, ...))
{
    va_list arguments;
    va_start(arguments, flags);
    const int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    const Verdict verdict = fault_meet(flags & O_CREAT ? CALL_GROW : CALL_READ);
    const int fd = verdict == VERDICT_REFUSE ? refuse() : real_open64(path, flags, mode);
    if (fd < 0) {
        return fd;
    }
    if (verdict == VERDICT_REFUSE_AFTERWARDS) {
        (void)real_close(fd);
        return refuse();
    }
    disk_note_open(fd, path);
    return fd;
}

WRAPPER(int, mkostemp64, (char *path, int flags))
{
    const bool is_refused = fault_meet(CALL_GROW) != VERDICT_PROCEED;
    const int fd = is_refused ? refuse() : real_mkostemp64(path, flags);
    if (fd >= 0) {
        disk_note_open(fd, path);
    }
    return fd;
}

WRAPPER(DIR *, opendir, (const char *path))
{
    if (fault_meet(CALL_READ) == VERDICT_PROCEED) {
        return real_opendir(path);
    }
    (void)refuse();
    return NULL;
}

WRAPPER(int, stat64, (const char *path, struct stat *facts))
{
    RETURN_UNLESS_REFUSED(CALL_READ, real_stat64(path, facts));
}

WRAPPER(int, access, (const char *path, int mode))
{
    RETURN_UNLESS_REFUSED(CALL_READ, real_access(path, mode));
}

WRAPPER(ssize_t, pread64, (int fd, void *out, size_t size, off_t offset))
{
    RETURN_UNLESS_REFUSED(CALL_READ, real_pread64(fd, out, size, offset));
}

/* One that fails after its effect is torn in the middle. */
WRAPPER(ssize_t, writev, (int fd, const struct iovec *parts, int count))
{
    const Verdict verdict = fault_meet(CALL_GROW);
    if (verdict == VERDICT_REFUSE_AFTERWARDS) {
        (void)real_writev(fd, &(struct iovec){parts->iov_base, parts->iov_len / 2}, 1);
    }
    return verdict == VERDICT_PROCEED ? real_writev(fd, parts, count) : refuse();
}

WRAPPER(int, mkdir, (const char *path, mode_t mode))
{
    RETURN_UNLESS_REFUSED(CALL_GROW, real_mkdir(path, mode));
}

WRAPPER(int, link, (const char *from, const char *to))
{
    RETURN_UNLESS_REFUSED(CALL_GROW, real_link(from, to));
}

WRAPPER(int, rename, (const char *from, const char *to))
{
    RETURN_UNLESS_REFUSED(CALL_GROW, real_rename(from, to));
}

WRAPPER(int, unlink, (const char *path))
{
    RETURN_UNLESS_REFUSED(CALL_CHANGE, real_unlink(path));
}

WRAPPER(int, unlinkat, (int folder, const char *path, int flags))
{
    RETURN_UNLESS_REFUSED(CALL_CHANGE, real_unlinkat(folder, path, flags));
}

WRAPPER(int, rmdir, (const char *path))
{
    RETURN_UNLESS_REFUSED(CALL_CHANGE, real_rmdir(path));
}

WRAPPER(int, fsync, (int fd))
{
    RETURN_UNLESS_REFUSED(CALL_CHANGE, (disk_sync(fd), 0));
}

/* It promises nothing. */
WRAPPER(int, sync_file_range, (int fd, off_t offset, off_t size, unsigned flags))
{
    (void)fd, (void)offset, (void)size, (void)flags;
    return 0;
}
