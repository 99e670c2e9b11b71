/* What is known of a text file once its start has been read. */
#ifndef SILT_TEXT_FILE_H
#define SILT_TEXT_FILE_H

#include "text/shape.h"
#include "text/text.h"
#include "text/window.h"

typedef enum TextForm {
    TEXT_CSV,
    TEXT_JSON_LINES,
    TEXT_JSON_VALUES, /* objects one after another, on any number of lines */
    TEXT_JSON_ARRAY,
} TextForm;

struct TextFile {
    Runtime *rt;
    Arena arena;
    Source *source; /* in UTF-8 */
    Dialect dialect;
    Field declared; /* the columns that the options give types */
    TextForm form;
    int64_t start;           /* of the first record */
    Names columns;           /* CSV's header, or the members that the first pass met */
    bool has_events;         /* as the last first pass found */
    char delimiter;          /* of CSV */
    bool is_padded;          /* of CSV: a space follows each delimiter */
    size_t field_count;      /* of CSV: the columns, and the nameless ones after them */
    int64_t empty_rows_from; /* of CSV: from this offset on, rows such as ,,, are skipped */
    ShapeTree survey;        /* what the first pass saw, by the columns' stems */
    bool is_surveyed;        /* it saw the columns that have a type too */
    bool warned_of_empty_rows;
    bool warned_of_null_words;
    bool warned_of_header;
};

/*
 * Gives the text of `source` in UTF-8, which is the same source unless a byte-order mark or
 * else `encoding` says otherwise, and where it starts. Refuses the binary formats that it
 * recognises.
 */
silt_status encoding_open(Source **text, int64_t *start, Runtime *rt, Source *source,
                          const char *encoding, silt_error *err);

/* Fails with SILT_ERROR_INVALID, for text that is not UTF-8. */
silt_status encoding_refuse(silt_error *err);

/* Reads the header at `file->start` and moves that past it. `file->delimiter` may still be 0. */
silt_status csv_read_header(TextFile *file, Window *window, bool seeks_title, silt_error *err);

/* Takes no-break spaces and their like off the names that are not `known` with them. */
silt_status csv_trim_names(TextFile *file, const Field *known, Slice (*stem)(Slice name),
                           silt_error *err);

/* Once the header is read: settles which rows are blank, and warns of a row of totals. */
silt_status csv_read_tail(TextFile *file, Window *window, bool is_from_spreadsheet,
                          silt_error *err);

#endif
