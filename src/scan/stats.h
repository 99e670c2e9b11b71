/*
 * Per-file statistics, as bounds that are safe to prune by. Writers cut strings and timestamps
 * short and pass decimals through doubles, so what the log says is widened to allow for that.
 */
#ifndef SILT_SCAN_STATS_H
#define SILT_SCAN_STATS_H

#include "column/value.h"
#include "log/stats_columns.h"
#include "json/parse.h"

/* Reads the statistics of one file after another. For one thread at a time. */
typedef struct FileStats {
    JsonParser *parser;
    Arena arena;
    Slice text;
    bool is_parsed;
    const Json *root;       /* NULL if there are none, or they are malformed */
    const Json *last_nulls; /* of each kind, the column that was found last */
    const Json *last_min;
    const Json *last_max;
} FileStats;

/* Free it also when this fails. Freeing is safe on a zeroed one. */
silt_status file_stats_init(FileStats *stats, Allocator *mem, silt_error *err);
void file_stats_free(FileStats *stats);

/* Turns to another file, whose text is borrowed and stays unparsed until something needs it. */
void file_stats_reset(FileStats *stats, Slice text);
void file_stats_reset_to(FileStats *stats, const FileAction *file);

/*
 * The functions below take lack of memory for lack of statistics, which suits pruning. Whoever
 * judges or rewrites them calls this first, and it fails for that cause alone.
 */
silt_status file_stats_parse(FileStats *stats, silt_error *err);

const Json *file_stats_root(FileStats *stats);

/* ABSENT if unknown. */
int64_t file_stats_num_records(FileStats *stats);

/* For the field that `depth` physical fields lead to. Bytes live until the next reset. */
Bounds file_stats_bounds(FileStats *stats, const Field *const *path, size_t depth);

/* The same as the log gives them, not widened, and so not safe to prune by. */
Bounds file_stats_recorded(FileStats *stats, const Field *const *path, size_t depth);

#endif
