/* The lines of a JSON file in the log, read a block at a time however long the file is. */
#ifndef SILT_LOG_LINES_H
#define SILT_LOG_LINES_H

#include "store/store.h"
#include "json/parse.h"

typedef struct LogLines {
    Source *source;
    JsonParser *parser;
    JsonShortcut shortcut; /* or NULL; to be set before the first parse */
    Buffer block;
    size_t used;        /* of the block */
    int64_t offset;     /* where the block ends */
    int64_t end;        /* no line that starts here or later is given */
    int64_t line_start; /* of the last line given */
    size_t unbroken;    /* bytes of the latest stretches, in which no line starts */
} LogLines;

/* Close the lines also when this fails. Closing is safe on zeroed ones. */
silt_status log_lines_open(LogLines *lines, Store *store, const char *path, silt_error *err);
void log_lines_close(LogLines *lines);

/* Turns to another file, and keeps the room. It does not go through the store's cache. */
silt_status log_lines_reopen(LogLines *lines, Store *store, const char *path, silt_error *err);

/* Turns to the lines that start in a stretch of the file's bytes, next to the last one. */
silt_status log_lines_select(LogLines *lines, int64_t start, int64_t end, silt_error *err);

/* The next line that is not blank, without its padding, or one whose `data` is NULL at the end. */
silt_status log_lines_next(Slice *line, LogLines *lines, silt_error *err);

/* The line must be an object. The tree lives until the next one is parsed. */
silt_status log_lines_parse(const Json **action, LogLines *lines, Slice line, silt_error *err);

/* Refuses to have lines written that are too long to be read. */
silt_status log_lines_check_lengths(Slice text, silt_error *err);

/* Whether the line can be passed over unparsed by one who wants only actions of that kind. */
bool log_line_lacks(Slice line, const char *kind);

/* If `status` is a failure, names the file and the last line given. */
silt_status log_lines_locate(const LogLines *lines, silt_status status, silt_error *err);

#endif
