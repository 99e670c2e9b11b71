/* The live files of a replay, or its tombstones, one at a time. */
#ifndef SILT_LOG_FILE_CURSOR_H
#define SILT_LOG_FILE_CURSOR_H

#include "log/replay.h"

typedef struct FileCursor {
    RowStream *actions;
    ActionKind kind;
    Column *batch;
    size_t row; /* of the next file */
    Arena arena;
    FileAction file;
} FileCursor;

/* Close the cursor also when this fails. Closing is safe on a zeroed one. */
silt_status file_cursor_open(FileCursor *cursor, const Snapshot *snapshot, bool with_stats,
                             silt_error *err);

/* Over a stream whose rows are all of that kind, which it takes over. */
FileCursor file_cursor_over(Allocator *mem, RowStream *actions, ActionKind kind);
void file_cursor_close(FileCursor *cursor);

/* NULL at the end. The file lives until the next call. */
silt_status file_cursor_next(const FileAction **file, FileCursor *cursor, silt_error *err);

#endif
