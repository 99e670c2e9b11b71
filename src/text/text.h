/*
 * CSV and JSON Lines in; those and an aligned table out. Input is read in two passes: the first,
 * over every file, settles the columns and their types; the second makes batches.
 */
#ifndef SILT_TEXT_TEXT_H
#define SILT_TEXT_TEXT_H

#include "base/runtime.h"
#include "column/stream.h"
#include "store/io.h"

/* The key columns of change events. */
typedef struct EventKeys {
    const char *const *names;
    size_t count;
} EventKeys;

typedef struct TextTypeOptions {
    /* The table's schema, or NULL. A column that it has is read as that type; it is copied. */
    const Field *known;
    /*
     * NULL, or the part of a column's name under which its type is looked up and inferred, so
     * that `old_pk_id` and `new_pk_id` share the type of `id`. Returns a suffix of `name`.
     */
    Slice (*stem)(Slice name);
    /*
     * Give known top-level columns as strings, unless they are nested or binary, for a caller that
     * casts only some of the values. Parsed with value_parse, they give what the reader would.
     */
    bool defer_known;
    /* With any, JSON that starts with one of Debezium's events is read as such. They are copied. */
    EventKeys event_keys;
} TextTypeOptions;

/* The types of the columns of one or more files. Freed by mem_release. */
typedef struct TextTypes TextTypes;
silt_status text_types_new(TextTypes **types, Runtime *rt, const TextTypeOptions *options,
                           silt_error *err);

/* As in silt_input_options. What is kept is copied. */
typedef struct TextOptions {
    char delimiter;
    char decimal_mark;
    const char *encoding;
    const char *date_format;
    const char *const *nulls;
    size_t null_count;
    bool has_skip_rows;
    int64_t skip_rows;
    bool keep_empty_rows;
    const Field *declared; /* the types of columns that are not to be inferred, or NULL */
} TextOptions;

/* A file whose form has been told from its start. It retains the source. Freed by mem_release. */
typedef struct TextFile TextFile;
silt_status text_file_open(TextFile **file, Runtime *rt, Source *source, const TextOptions *options,
                           silt_error *err);
bool text_file_is_json(const TextFile *file);

/* Whether its options give that column a type. */
bool text_file_declares(const TextFile *file, const char *column);

/* Takes in the types that a file's options declare. All files come before any is observed. */
silt_status text_types_declare(TextTypes *types, const TextFile *file, silt_error *err);

/* Once all have been observed, fails if a declared column is in none of them. */
silt_status text_types_check(const TextTypes *types, silt_error *err);

/* The first pass. A file may go through both passes again with other types. */
silt_status text_file_observe(TextFile *file, TextTypes *types, silt_error *err);

/*
 * Whether the first pass found events. Their rows have the columns of `after`, always with
 * presence, and then these. A truncate is a row without keys.
 */
bool text_file_has_events(const TextFile *file);

enum {
    EVENT_OP,      /* a byte: the letter */
    EVENT_LSN,     /* a string: `source.lsn` of a create or a delete, or else empty */
    EVENT_OFFSET,  /* a long, for text_file_line */
    EVENT_OLD_KEYS /* a column for each key, from `before` */
};

/* The line, from 1, of an offset. It reads all that comes before, so it is for errors. */
silt_status text_file_line(int64_t *line, const TextFile *file, int64_t offset, silt_error *err);

/*
 * The second pass, once every file has been observed: this file's columns, under its own names, all
 * nullable. With `presence`, JSON Lines gives as many boolean columns again, never null, which say
 * whether each object has that member.
 */
silt_status text_file_rows(RowStream **rows, TextFile *file, TextTypes *types, bool presence,
                           silt_error *err);

/* Adds to the refusal of a value the option that would help, if there is one. */
void text_advise_on_value(silt_error *err, Slice text);

/* Each writes all of `rows`. */
silt_status text_write_csv(Sink *sink, Runtime *rt, RowStream *rows, silt_error *err);
silt_status text_write_spreadsheet(Sink *sink, Runtime *rt, RowStream *rows, silt_error *err);
silt_status text_write_jsonl(Sink *sink, Runtime *rt, RowStream *rows, silt_error *err);

/* `width` is the terminal's, or 0 for no limit. */
silt_status text_write_table(Sink *sink, Runtime *rt, RowStream *rows, int width, silt_error *err);

#endif
