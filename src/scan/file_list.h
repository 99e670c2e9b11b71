/* A snapshot's files as rows, and their totals. */
#ifndef SILT_SCAN_FILE_LIST_H
#define SILT_SCAN_FILE_LIST_H

#include "column/stream.h"
#include "expr/expr.h"
#include "log/file_cursor.h"

typedef struct FileListOptions {
    bool stats;
    bool removed;
    const Expr *where; /* or NULL */
} FileListOptions;

/* The columns are those that silt_snapshot_files describes. */
silt_status file_list_open(RowStream **rows, const Snapshot *snapshot, FileListOptions options,
                           silt_error *err);

/* The same files one at a time, always with their statistics. Close the cursor if this succeeds. */
silt_status file_list_cursor(FileCursor *cursor, const Snapshot *snapshot, FileListOptions options,
                             silt_error *err);

typedef struct FileTotals {
    int64_t count;
    int64_t bytes;
} FileTotals;

silt_status file_list_totals(FileTotals *totals, const Snapshot *snapshot, silt_error *err);

#endif
