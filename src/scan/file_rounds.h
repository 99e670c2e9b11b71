/* Work on many files, on all cores, so many at a time that no list of them is held. */
#ifndef SILT_SCAN_FILE_ROUNDS_H
#define SILT_SCAN_FILE_ROUNDS_H

#include "log/file_cursor.h"

typedef struct FileWork {
    const char *stage;  /* for progress */
    size_t result_size; /* of what `examine` finds out, which starts zeroed */
    /* On any thread. */
    silt_status (*examine)(void *result, void *state, const FileAction *file, silt_error *err);
    /* NULL, or on the caller's thread, in the cursor's order. */
    silt_status (*collect)(void *result, void *state, const FileAction *file, silt_error *err);
    /* NULL, or for every result at last, even if there was a failure. */
    void (*discard)(void *result);
    void *state;
} FileWork;

/* Until the cursor's end or the first failure. */
silt_status file_rounds_run(FileCursor *cursor, const Store *store, const FileWork *work,
                            silt_error *err);

#endif
