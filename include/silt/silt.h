/*
 * silt: a Delta Lake engine. This header is the whole public interface, and its reference.
 *
 * Conventions
 *   - The result comes first and the error last. On failure no result needs freeing.
 *   - Every call blocks. The library never prints, exits or aborts.
 *   - Handles are opaque and may be freed in any order: each keeps alive what it needs, and so do
 *     the Arrow streams and arrays that it returned. Every free accepts NULL.
 *   - Structs begin with their own size, so that later releases can add fields. Start from the
 *     matching _INIT macro; a zero field means the default, and so does NULL for a whole options
 *     struct. Arguments are read only during the call.
 *   - Strings are UTF-8 and end in NUL. Column names are matched without regard to case.
 *   - Times are milliseconds since 1970-01-01 UTC.
 *   - Contexts, tables, snapshots and expressions may be used by many threads at once; an input,
 *     a stream or an iterator by one at a time.
 */
#ifndef SILT_SILT_H
#define SILT_SILT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arrow.h"
#include "status.h"
#include "store.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SILT_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define SILT_SIZED(type)           \
    [] {                           \
        type value{};              \
        value.size = sizeof(type); \
        return value;              \
    }()
#else
#define SILT_SIZED(type)     \
    {                        \
        .size = sizeof(type) \
    }
#endif

#define SILT_VERSION "0.1.0"

/* The version of the library in use, as "MAJOR.MINOR.PATCH". The string is static. */
SILT_API const char *silt_version(void);

typedef struct silt_pair {
    const char *key;
    const char *value;
} silt_pair;

/* Reads an ISO 8601 date or time. Without an offset it is UTC. */
SILT_API silt_status silt_time_parse(int64_t *time, const char *text, silt_error *err);

/* ---- Contexts: the threads, the log cache and the counters that tables share ---- */

typedef struct silt_context silt_context;

typedef struct silt_progress {
    size_t size;
    const char *stage; /* what is being done, such as "writing" */
    const char *unit;  /* "bytes", "rows" or "files" */
    int64_t done;
    int64_t total; /* 0 if it is not known */
} silt_progress;

/*
 * Where a context's memory comes from. Many threads call the functions at once, which must not call
 * silt, and they go on being called for as long as anything made under the context lives.
 *
 * These allocate for themselves, and are neither counted nor limited: simdjson (for each
 * parser, a few times its longest JSON text), CRoaring (a deletion vector while it is read or
 * written), the codecs (their working state), libcurl, OpenSSL and expat with the module that uses
 * them (connections and replies, but not the objects' bytes), and the C library (threads, open
 * folders). Cancellations, which belong to no context, come from malloc too.
 */
typedef struct silt_allocator {
    size_t size;
    void *(*allocate)(void *user, size_t bytes); /* aligned to 16 bytes; NULL if there is none */
    void (*deallocate)(void *user, void *block, size_t bytes); /* the bytes that were asked for */
    /* May be NULL. Called once, after the last block, unless the options are refused as usage. */
    void (*release)(void *user);
    void *user;
} silt_allocator;
#define SILT_ALLOCATOR_INIT SILT_SIZED(silt_allocator)

/* Each includes those before it. The lines are for people: their wording may change. */
typedef enum silt_log_level {
    SILT_LOG_DEFAULT = 0, /* in options, for SILT_LOG_INFO; no line has it */
    SILT_LOG_WARNING = 1, /* all that on_warning gets */
    SILT_LOG_INFO = 2,    /* commits, conflicts, checkpoints, vacuums, and requests sent again */
    SILT_LOG_DEBUG = 3    /* snapshots loaded, files pruned, and each attempt at a commit */
} silt_log_level;

/*
 * The callbacks may run on any thread, but never two at once, and must not call silt, apart from
 * silt_context_cancel and silt_cancellation_cancel. They are not called after silt_context_free.
 */
typedef struct silt_context_options {
    size_t size;
    int threads; /* the calling thread included; by default the cores available */
    void (*on_warning)(void *user, const char *message);
    void (*on_progress)(void *user, const silt_progress *progress);
    void *user;
    /*
     * The most that the cache of commits and checkpoint footers holds; 0 turns it off. Without it,
     * the environment variable SILT_LOG_CACHE_BYTES decides, and without that it is 32 MiB.
     */
    bool has_log_cache_bytes;
    int64_t log_cache_bytes;
    int64_t log_cache_max_age; /* in milliseconds; by default entries do not age */
    /* How long a commit goes on trying while others come first; by default ten minutes. */
    bool has_commit_time_limit;
    int64_t commit_time_limit; /* in milliseconds */
    /* A local folder for what is read from object stores, which processes may share; or NULL. */
    const char *cache_dir;
    int64_t cache_bytes;             /* the most that it holds; by default 1 GiB */
    const silt_allocator *allocator; /* which is copied; by default malloc */
    /*
     * The most bytes that the context holds at once, with all that was made under it; by default no
     * limit. Caches give way first, and sorts and the sync writer go to $TMPDIR sooner. A call that
     * needs more fails with SILT_ERROR_NO_MEMORY, and leaves its handles usable.
     */
    int64_t memory_limit;
    /* One line, which never holds a credential. Without this, no line is even formatted. */
    void (*on_log)(void *user, silt_log_level level, const char *message);
    silt_log_level log_level;
} silt_context_options;
#define SILT_CONTEXT_OPTIONS_INIT SILT_SIZED(silt_context_options)

/* Threads start when they are first needed, and start again in the child of a fork. */
SILT_API silt_status silt_context_new(silt_context **context, const silt_context_options *options,
                                      silt_error *err);
SILT_API void silt_context_free(silt_context *context);

#define SILT_STORE_INIT SILT_SIZED(silt_store)

/*
 * Makes the tables under `name`, such as "vault://lake", lie in the caller's own store, which is
 * copied. Unless the failure is SILT_ERROR_USAGE, its `release` will be called.
 */
SILT_API silt_status silt_context_add_store(silt_context *context, const char *name,
                                            const silt_store *store, silt_error *err);

/*
 * Makes the context's running and later work fail with SILT_ERROR_CANCELLED, for good; to stop one
 * call, use a silt_cancellation. A write that has not committed removes its files. Safe in a signal
 * handler.
 */
SILT_API void silt_context_cancel(silt_context *context);

/* In bytes, of all that was made under the context, the arrays that the caller holds included. */
typedef struct silt_memory_stats {
    size_t size;
    int64_t used;
    int64_t peak;  /* the most that `used` has been */
    int64_t spare; /* freed, but kept from malloc for use again. It gives way to the limit */
    int64_t limit; /* 0 if there is none */
} silt_memory_stats;
#define SILT_MEMORY_STATS_INIT SILT_SIZED(silt_memory_stats)

SILT_API void silt_context_memory_stats(silt_memory_stats *stats, const silt_context *context);

/* Calls to the storage of tables; inputs and outputs are not counted. */
typedef struct silt_io_stats {
    size_t size;
    int64_t lists;
    int64_t reads;
    int64_t bytes_read;
    int64_t writes;
    int64_t bytes_written;
} silt_io_stats;
#define SILT_IO_STATS_INIT SILT_SIZED(silt_io_stats)

SILT_API void silt_context_io_stats(silt_io_stats *stats, const silt_context *context);

/* A hit or a miss is one read of a log file, or of a part of a long one. All 0 if the cache is off.
 */
typedef struct silt_cache_stats {
    size_t size;
    int64_t hits;
    int64_t misses;
    int64_t entries;
    int64_t bytes;
} silt_cache_stats;
#define SILT_CACHE_STATS_INIT SILT_SIZED(silt_cache_stats)

SILT_API void silt_context_cache_stats(silt_cache_stats *stats, const silt_context *context);

/* ---- Cancelling single calls ---- */

/*
 * Stops the calls that are made while it is attached, under any context, with the tasks and
 * transfers that they started. They fail with SILT_ERROR_CANCELLED, and a write has then committed
 * nothing and removed its files; a call that was all but done may succeed instead. Only if a store
 * stops answering during the commit itself does the message say that it "may or may not be
 * committed". Contexts, tables and snapshots stay usable. The sync writer's own thread is never
 * stopped: a flush ends, but its commits go on.
 */
typedef struct silt_cancellation silt_cancellation;

SILT_API silt_status silt_cancellation_new(silt_cancellation **cancellation, silt_error *err);

/* For good. Any thread may call it, and so may a signal handler. It accepts NULL. */
SILT_API void silt_cancellation_cancel(silt_cancellation *cancellation);
SILT_API bool silt_cancellation_is_cancelled(const silt_cancellation *cancellation);

/*
 * Puts this thread's calls under `cancellation`, or under none for NULL, and returns the one that
 * was attached before, to be put back afterwards. One may be attached to many threads.
 *
 * An Arrow stream keeps the one that it was made under, so that it can be stopped while another
 * library reads it, on any thread. It also stops for the one that its reader has attached. A stream
 * that was stopped goes on failing, with ECANCELED.
 */
SILT_API silt_cancellation *silt_cancellation_attach(silt_cancellation *cancellation);

/*
 * From now on that signal cancels it. A handler is put in front of the program's, which still runs
 * afterwards; where the program has none, the signal no longer ends the process, and one that it
 * ignores stays ignored and cancels nothing. Any number of cancellations may watch, each one
 * signal at a time. The program's handler is put back when the last stops, unless it has set
 * another since. It costs a few system calls, so it can be done around each call.
 */
SILT_API silt_status silt_cancellation_watch_signal(silt_cancellation *cancellation,
                                                    int signal_number, silt_error *err);

/* Does nothing if it watches none. */
SILT_API void silt_cancellation_unwatch_signal(silt_cancellation *cancellation);

/* Ends its watch, and detaches it from this thread. No other thread may still have it attached. */
SILT_API void silt_cancellation_free(silt_cancellation *cancellation);

/* ---- Log lines for later ---- */

/*
 * Keeps log lines until they are fetched, for a language whose code must not run on silt's threads.
 * Many threads may use one at once. Once a thousand lines wait, only warnings are added, and after
 * another thousand nothing is.
 */
typedef struct silt_inbox silt_inbox;

typedef struct silt_log_line {
    size_t size;
    silt_log_level level;
    const char *message;
    struct silt_log_line *next; /* or NULL */
} silt_log_line;

SILT_API silt_status silt_inbox_new(silt_inbox **inbox, silt_error *err);

/* To be the `on_log` of contexts whose `user` is the inbox, which has to outlive them. */
SILT_API void silt_inbox_put(void *inbox, silt_log_level level, const char *message);

/* The oldest of the lines that wait, with the others behind it; or NULL. The caller frees it. */
SILT_API silt_log_line *silt_inbox_take(silt_inbox *inbox);

/* Frees those behind it too. */
SILT_API void silt_log_line_free(silt_log_line *line);
SILT_API void silt_inbox_free(silt_inbox *inbox);

/* ---- Values and expressions ---- */

typedef enum silt_type {
    SILT_TYPE_VOID = 0,
    SILT_TYPE_BOOLEAN = 1,
    SILT_TYPE_BYTE = 2,
    SILT_TYPE_SHORT = 3,
    SILT_TYPE_INTEGER = 4,
    SILT_TYPE_LONG = 5,
    SILT_TYPE_FLOAT = 6,
    SILT_TYPE_DOUBLE = 7,
    SILT_TYPE_DECIMAL = 8,
    SILT_TYPE_DATE = 9,
    SILT_TYPE_TIMESTAMP = 10,
    SILT_TYPE_TIMESTAMP_NTZ = 11,
    SILT_TYPE_STRING = 12,
    SILT_TYPE_BINARY = 13
} silt_type;

/* One value that is not nested. Only the fields that its type uses are looked at. */
typedef struct silt_value {
    size_t size;
    silt_type type;
    bool is_null;
    int64_t integer; /* also a boolean, a date in days, and a timestamp in microseconds */
    double real;
    const char *bytes; /* of a string or a binary; no NUL need follow */
    size_t length;
    uint64_t decimal_low; /* a decimal's digits as a 128-bit integer */
    int64_t decimal_high;
    int precision;
    int scale;
} silt_value;
#define SILT_VALUE_INIT SILT_SIZED(silt_value)

/*
 * A predicate, or a part of one, with SQL's nulls; docs/predicates.md has the rules. It is bound to
 * a table's columns only when it is used, so one expression can serve many tables.
 */
typedef struct silt_expr silt_expr;

typedef enum silt_operator {
    SILT_OP_AND = 0, /* two or more operands, like OR */
    SILT_OP_OR = 1,
    SILT_OP_NOT = 2,
    SILT_OP_EQUAL = 3,
    SILT_OP_NOT_EQUAL = 4,
    SILT_OP_LESS = 5,
    SILT_OP_LESS_OR_EQUAL = 6,
    SILT_OP_GREATER = 7,
    SILT_OP_GREATER_OR_EQUAL = 8,
    SILT_OP_NULL_SAFE_EQUAL = 9,
    SILT_OP_IS_NULL = 10,
    SILT_OP_IS_NOT_NULL = 11,
    SILT_OP_IN = 12,      /* a value, then one or more to look for it among */
    SILT_OP_BETWEEN = 13, /* a value, the lowest and the highest */
    SILT_OP_LIKE = 14     /* a string and a pattern */
} silt_operator;

/* From SQL. A syntax error is SILT_ERROR_USAGE, and its message gives the place. */
SILT_API silt_status silt_expr_parse(silt_expr **expr, silt_context *context, const char *sql,
                                     silt_error *err);

/* `path` names a column, and then a field of each struct on the way down. */
SILT_API silt_status silt_expr_column(silt_expr **expr, silt_context *context,
                                      const char *const *path, size_t depth, silt_error *err);
SILT_API silt_status silt_expr_literal(silt_expr **expr, silt_context *context,
                                       const silt_value *value, silt_error *err);

/* The caller still frees the operands, which it may do at once. */
SILT_API silt_status silt_expr_call(silt_expr **expr, silt_context *context, silt_operator op,
                                    silt_expr *const *operands, size_t operand_count,
                                    silt_error *err);
SILT_API void silt_expr_free(silt_expr *expr);

/* ---- Rows from and to files ---- */

/* Rows to be written to a table. An input can be used once. */
typedef struct silt_input silt_input;

/* All are for CSV and JSON, and are described in docs/formats.md. The call copies what it needs. */
typedef struct silt_input_options {
    size_t size;
    char delimiter;       /* of CSV; by default the one that the header uses */
    const char *encoding; /* as iconv names it; by default UTF-8. A byte-order mark comes first */
    const char *date_format;  /* "dmy", "mdy", "ymd", or a pattern such as "dd/MM/yy" */
    const char *schema;       /* types in place of inferred ones, as in "zip string, day date" */
    const char *const *nulls; /* words that stand for no value, such as "NA" */
    size_t null_count;
    int64_t skip_rows; /* the lines above the header; by default a title is looked for */
    bool has_skip_rows;
    char decimal_mark;    /* '.' or ','; by default each column has to show its own */
    bool keep_empty_rows; /* a CSV row of nothing but delimiters is always a row of nulls */
} silt_input_options;
#define SILT_INPUT_OPTIONS_INIT SILT_SIZED(silt_input_options)

/*
 * Opens a local file, or standard input for "-". Its content tells whether it is CSV, JSON Lines,
 * Parquet or Arrow IPC, and whether that is compressed with gzip or zstd. Text is read as the types
 * of the table that it is written to; the types of other columns are inferred from all of it.
 */
SILT_API silt_status silt_input_open(silt_input **input, silt_context *context, const char *path,
                                     const silt_input_options *options, silt_error *err);

/*
 * Takes `rows` over, also on failure; `name` stands for it in messages. The stream is read on the
 * thread that writes, but its arrays may be released on any. They are validated before use.
 */
SILT_API silt_status silt_input_from_stream(silt_input **input, silt_context *context,
                                            struct ArrowArrayStream *rows, const char *name,
                                            silt_error *err);

/* The same for one struct array, and its schema. With NULL for the array there are no rows. */
SILT_API silt_status silt_input_from_array(silt_input **input, silt_context *context,
                                           struct ArrowSchema *schema, struct ArrowArray *array,
                                           const char *name, silt_error *err);

/* Reads an input without a table, in the types that a new table would have. */
SILT_API silt_status silt_input_rows(struct ArrowArrayStream *rows, silt_input *input,
                                     silt_error *err);
SILT_API void silt_input_free(silt_input *input);

/* For Arrow IPC whose messages come one by one and without framing, as in Arrow Flight. */
typedef struct silt_decoder silt_decoder;

/* `name` stands for the rows in messages. */
SILT_API silt_status silt_decoder_new(silt_decoder **decoder, silt_context *context,
                                      const char *name, silt_error *err);

/*
 * Takes the next message: the schema first, then dictionaries and batches. `header` is its
 * flatbuffer. Neither it nor the body need be aligned. `*input` is NULL unless the message is a
 * batch with rows, and has to be used before the next call. After a failure the decoder can only be
 * freed.
 */
SILT_API silt_status silt_decoder_put(silt_input **input, silt_decoder *decoder, const void *header,
                                      size_t header_size, const void *body, size_t body_size,
                                      silt_error *err);
SILT_API void silt_decoder_free(silt_decoder *decoder);

typedef enum silt_format {
    SILT_FORMAT_CSV = 0,
    SILT_FORMAT_JSONL = 1,
    SILT_FORMAT_ARROW = 2, /* an IPC stream */
    SILT_FORMAT_PARQUET = 3,
    SILT_FORMAT_TABLE = 4 /* aligned, for people */
} silt_format;

typedef struct silt_output_options {
    size_t size;
    silt_format format;
    int width;        /* the terminal's, for SILT_FORMAT_TABLE; by default no limit */
    const char *name; /* stands for the output in messages */
    bool spreadsheet; /* CSV in which no text can act as a formula; such text gains a ' in front */
} silt_output_options;
#define SILT_OUTPUT_OPTIONS_INIT SILT_SIZED(silt_output_options)

/*
 * Writes all of `rows` to a file descriptor, which stays open, and releases the stream, also on
 * failure. If SIGPIPE is ignored, a closed pipe gives SILT_ERROR_CLOSED.
 */
SILT_API silt_status silt_rows_write(silt_context *context, int fd, struct ArrowArrayStream *rows,
                                     const silt_output_options *options, silt_error *err);

/* ---- Tables ---- */

/* The place of a table, which need not exist yet. It holds no state of the table. */
typedef struct silt_table silt_table;

typedef struct silt_table_options {
    size_t size;
    const silt_pair *storage_options; /* as in docs/credentials.md; the local disk ignores them */
    size_t storage_option_count;
} silt_table_options;
#define SILT_TABLE_OPTIONS_INIT SILT_SIZED(silt_table_options)

/* `location` is a path, or a file, s3, az, abfss or gs URL. Nothing is read. */
SILT_API silt_status silt_table_open(silt_table **table, silt_context *context,
                                     const char *location, const silt_table_options *options,
                                     silt_error *err);
SILT_API void silt_table_free(silt_table *table);

/* ---- Writing ----
 *
 * Each function makes at most one commit, which is atomic, and durable when the call returns. On
 * failure nothing is committed and the files written so far are removed.
 */

#define SILT_NO_VERSION INT64_C(-1)

/* What another writer did that stands in the way. Later releases may add kinds. */
typedef enum silt_conflict {
    SILT_CONFLICT_NONE = 0,
    SILT_CONFLICT_PROTOCOL = 1,
    SILT_CONFLICT_METADATA = 2,     /* or it created the table */
    SILT_CONFLICT_FILE_ADDED = 3,   /* where this commit read */
    SILT_CONFLICT_FILE_READ = 4,    /* it removed a file that this commit read */
    SILT_CONFLICT_FILE_REMOVED = 5, /* it removed a file that this commit removes */
    SILT_CONFLICT_APPLICATION = 6,  /* it has the same application id */
    SILT_CONFLICT_DOMAIN = 7,
    SILT_CONFLICT_HISTORY = 8,   /* the log has lost commits since the snapshot, or is another's */
    SILT_CONFLICT_TIME_LIMIT = 9 /* none, but others came first for as long as this one tried */
} silt_conflict;

/* Filled in on success, and after SILT_ERROR_CONFLICT. */
typedef struct silt_commit_result {
    size_t size;
    int64_t version;   /* SILT_NO_VERSION if nothing was committed */
    int64_t timestamp; /* of the commit */
    int64_t attempts;  /* more than 1 if other writers came first */
    bool skipped;      /* the table already had this application version or sequence */
    int64_t inserted;  /* net rows, as in the change feed */
    int64_t updated;
    int64_t deleted;
    int64_t files_added; /* a file that gets a deletion vector counts as removed and added */
    int64_t files_removed;
    int64_t bytes_added; /* the size of the new data files */
    silt_conflict conflict;
    int64_t conflict_version; /* the other writer's, or SILT_NO_VERSION */
} silt_commit_result;
#define SILT_COMMIT_RESULT_INIT SILT_SIZED(silt_commit_result)

/* How a table is made, if the call has to make it. */
typedef struct silt_create_options {
    size_t size;
    const char *const *partition_columns; /* if the table exists, they must be its own */
    size_t partition_column_count;
    const silt_pair *properties; /* ignored if the table exists */
    size_t property_count;
    const char *const *cluster_columns; /* that silt_table_optimize goes by; likewise ignored */
    size_t cluster_column_count;
} silt_create_options;
#define SILT_CREATE_OPTIONS_INIT SILT_SIZED(silt_create_options)

/*
 * Commits version 0, with the lowest protocol that the schema and the properties need. `schema` is
 * Delta's schema JSON, or columns as in SQL: "id long not null, tags array<string>".
 */
SILT_API silt_status silt_table_create(silt_commit_result *result, silt_table *table,
                                       const char *schema, const silt_create_options *options,
                                       silt_error *err);

/* The same, with the columns that appending the input would give a new table, but no rows. */
SILT_API silt_status silt_table_create_like(silt_commit_result *result, silt_table *table,
                                            silt_input *input, const silt_create_options *options,
                                            silt_error *err);

typedef struct silt_append_options {
    size_t size;
    const silt_create_options *create;
    bool merge_schema;  /* add the columns that the table lacks, and widen those that it may */
    const char *app_id; /* if set, the call is skipped unless app_version is above the stored one */
    int64_t app_version;
} silt_append_options;
#define SILT_APPEND_OPTIONS_INIT SILT_SIZED(silt_append_options)

/* Adds the rows of the inputs, creating a missing table. The caller still frees the inputs. */
SILT_API silt_status silt_table_append(silt_commit_result *result, silt_table *table,
                                       silt_input *const *inputs, size_t input_count,
                                       const silt_append_options *options, silt_error *err);

typedef struct silt_overwrite_options {
    size_t size;
    const silt_append_options *append;
    const silt_expr *where; /* replace only the rows that match; every input row must match too */
    const char *where_text; /* stands for it in the table's history */
} silt_overwrite_options;
#define SILT_OVERWRITE_OPTIONS_INIT SILT_SIZED(silt_overwrite_options)

/* An append that also removes the rows which were there. */
SILT_API silt_status silt_table_overwrite(silt_commit_result *result, silt_table *table,
                                          silt_input *const *inputs, size_t input_count,
                                          const silt_overwrite_options *options, silt_error *err);

typedef struct silt_delete_options {
    size_t size;
    const char *where_text; /* stands for the predicate in the table's history */
} silt_delete_options;
#define SILT_DELETE_OPTIONS_INIT SILT_SIZED(silt_delete_options)

/* Removes the rows of which `where`, which must be given, is true. */
SILT_API silt_status silt_table_delete(silt_commit_result *result, silt_table *table,
                                       const silt_expr *where, const silt_delete_options *options,
                                       silt_error *err);

typedef struct silt_sync_options {
    size_t size;
    const silt_create_options *create;
    const char *const *key_columns; /* given: the plain form. Otherwise the role form */
    size_t key_column_count;
    const char *origin; /* if set, the call is skipped unless sequence is above the stored one */
    uint64_t sequence;
} silt_sync_options;
#define SILT_SYNC_OPTIONS_INIT SILT_SIZED(silt_sync_options)

/*
 * Applies the inputs' row changes, in order, creating a missing table; docs/sync.md says what they
 * mean. The changes are held in memory, the table is not. The caller still frees the inputs.
 */
SILT_API silt_status silt_table_sync(silt_commit_result *result, silt_table *table,
                                     silt_input *const *inputs, size_t input_count,
                                     const silt_sync_options *options, silt_error *err);

/* The steps are taken in this order. A column is a name, or a path such as "address.city". */
typedef struct silt_alter_options {
    size_t size;
    const char *const *unset_properties;
    size_t unset_property_count;
    const silt_pair *set_properties; /* delta.constraints.NAME adds a CHECK constraint */
    size_t set_property_count;
    const char *const *drop_columns;
    size_t drop_column_count;
    const silt_pair *rename_columns; /* a column, and its new name */
    size_t rename_column_count;
    const char *const *add_columns; /* as in SQL: "note string", "address.zip string" */
    size_t add_column_count;
    const char *const *widen_columns; /* likewise */
    size_t widen_column_count;
    bool has_cluster_columns; /* with none, the table is no longer clustered */
    const char *const *cluster_columns;
    size_t cluster_column_count;
} silt_alter_options;
#define SILT_ALTER_OPTIONS_INIT SILT_SIZED(silt_alter_options)

/*
 * Changes the metadata, and raises the protocol as far as that needs. Rows are read only to check
 * a new constraint.
 */
SILT_API silt_status silt_table_alter(silt_commit_result *result, silt_table *table,
                                      const silt_alter_options *options, silt_error *err);

typedef struct silt_optimize_options {
    size_t size;
    const silt_expr *where;          /* only the files that it cannot rule out */
    int64_t target_size;             /* in bytes; by default the table's delta.targetFileSize */
    const char *const *sort_columns; /* a field of a struct is written "address.city" */
    size_t sort_column_count;
    bool zorder;            /* cluster by all those columns at once, not by one after another */
    int64_t memory_limit;   /* in bytes, by default 256 MiB; past it, a sort goes on in $TMPDIR */
    const char *where_text; /* stands for `where` in the table's history */
} silt_optimize_options;
#define SILT_OPTIMIZE_OPTIONS_INIT SILT_SIZED(silt_optimize_options)

/*
 * Packs small files together, purges deleted rows, and orders rows as the options or the table's
 * clustering columns ask; docs/maintenance.md has the rules. The table's rows stay as they are. It
 * fails with SILT_ERROR_CONFLICT if another writer removes one of its files first.
 */
SILT_API silt_status silt_table_optimize(silt_commit_result *result, silt_table *table,
                                         const silt_optimize_options *options, silt_error *err);

typedef struct silt_vacuum_options {
    size_t size;
    bool has_retention; /* by default the table's delta.deletedFileRetentionDuration */
    int64_t retention;  /* in milliseconds */
    bool force;         /* allow a retention below the table's */
    bool dry_run;       /* only say what would go */
    /* Called, on this thread, with each file that goes. The path is relative to the table. */
    void (*on_file)(void *user, const char *path, int64_t size_bytes);
    void *user;
} silt_vacuum_options;
#define SILT_VACUUM_OPTIONS_INIT SILT_SIZED(silt_vacuum_options)

typedef struct silt_vacuum_result {
    size_t size;
    int64_t files_deleted;
    int64_t bytes_deleted;
} silt_vacuum_result;
#define SILT_VACUUM_RESULT_INIT SILT_SIZED(silt_vacuum_result)

/*
 * Deletes the files that no version within the retention needs, and old ones that the log never
 * named. It commits nothing, so after a failure some files may be gone: those given to `on_file`,
 * and in an object store any of the next thousand.
 */
SILT_API silt_status silt_table_vacuum(silt_vacuum_result *result, silt_table *table,
                                       const silt_vacuum_options *options, silt_error *err);

/* ---- Snapshots ---- */

/*
 * One version of a table, which never changes. A lazy snapshot holds its protocol, its metadata and
 * the names of its log files, and replays them for each listing or scan. A materialised one also
 * holds its file actions, application versions and domains, so that listing and pruning read
 * nothing from storage. Every function serves both.
 */
typedef struct silt_snapshot silt_snapshot;

#define SILT_LATEST INT64_C(-1)

/* A lazy snapshot of that version. */
SILT_API silt_status silt_snapshot_open(silt_snapshot **snapshot, silt_table *table,
                                        int64_t version, silt_error *err);

/* By default the latest version. At most one of a version and a time may be given. */
typedef struct silt_snapshot_options {
    size_t size;
    bool has_version;
    int64_t version;
    bool has_time; /* the newest version that was committed at or before it */
    int64_t time;
    bool materialise;
} silt_snapshot_options;
#define SILT_SNAPSHOT_OPTIONS_INIT SILT_SIZED(silt_snapshot_options)

SILT_API silt_status silt_snapshot_load(silt_snapshot **snapshot, silt_table *table,
                                        const silt_snapshot_options *options, silt_error *err);

/* The options that a snapshot was loaded with. One that a refresh made names no version or time. */
SILT_API void silt_snapshot_loaded_with(silt_snapshot_options *options,
                                        const silt_snapshot *snapshot);

/*
 * These two leave `snapshot` as it is, and give a handle that is to be freed as well. If there is
 * nothing to do, that is `snapshot` again, at the same address.
 */
SILT_API silt_status silt_snapshot_materialise(silt_snapshot **materialised,
                                               silt_snapshot *snapshot, silt_error *err);

/*
 * The latest version, materialised if `snapshot` is. It takes one listing, and reads only the
 * commits since. If the table was dropped and made again, the new one is loaded, and
 * `*was_replaced`, which may be NULL, is true.
 */
SILT_API silt_status silt_snapshot_refresh(silt_snapshot **latest, bool *was_replaced,
                                           silt_snapshot *snapshot, silt_error *err);
SILT_API void silt_snapshot_free(silt_snapshot *snapshot);

/*
 * Commits, on top of the latest version, the rows and the metadata of the snapshot's. The protocol
 * is never lowered, and application versions stay.
 */
SILT_API silt_status silt_snapshot_restore(silt_commit_result *result,
                                           const silt_snapshot *snapshot, silt_error *err);

/* Writes a checkpoint of the snapshot's version, then removes expired log files. */
SILT_API silt_status silt_snapshot_checkpoint(const silt_snapshot *snapshot, silt_error *err);

/* Everything in here lives as long as the snapshot. */
typedef struct silt_snapshot_info {
    size_t size;
    int64_t version;
    const char *id;
    const char *name;        /* or NULL */
    const char *description; /* or NULL */
    const char *protocol;    /* JSON, as in the log */
    const char *schema;      /* Delta's schema JSON */
    const char *schema_text; /* a line for each column: its name, a tab, its type as in SQL */
    const char *const *partition_columns;
    size_t partition_column_count;
    const silt_pair *properties;
    size_t property_count;
} silt_snapshot_info;
#define SILT_SNAPSHOT_INFO_INIT SILT_SIZED(silt_snapshot_info)

SILT_API void silt_snapshot_describe(silt_snapshot_info *info, const silt_snapshot *snapshot);

/* When the version was committed: its in-commit timestamp, or else its file's. */
SILT_API silt_status silt_snapshot_timestamp(int64_t *time, const silt_snapshot *snapshot,
                                             silt_error *err);

typedef struct silt_totals {
    size_t size;
    int64_t num_files;
    int64_t size_bytes;
} silt_totals;
#define SILT_TOTALS_INIT SILT_SIZED(silt_totals)

/* Counts the live files. For a lazy snapshot without a checksum file that takes a replay. */
SILT_API silt_status silt_snapshot_totals(silt_totals *totals, const silt_snapshot *snapshot,
                                          silt_error *err);

/* `*found` is false if that application has none. */
SILT_API silt_status silt_snapshot_app_version(bool *found, int64_t *version,
                                               const silt_snapshot *snapshot, const char *app_id,
                                               silt_error *err);

/* Calls `visit`, on this thread, with each stored application version. */
SILT_API silt_status silt_snapshot_app_versions(const silt_snapshot *snapshot,
                                                void (*visit)(void *user, const char *app_id,
                                                              int64_t version),
                                                void *user, silt_error *err);

/* Calls `visit`, on this thread, with the metadata of each domain that has not been removed. */
SILT_API silt_status silt_snapshot_domains(const silt_snapshot *snapshot,
                                           void (*visit)(void *user, const char *domain,
                                                         const char *configuration),
                                           void *user, silt_error *err);

/* ---- Reading ----
 *
 * The caller releases each stream and each array that it yields. Batches are bounded in size, and
 * a failure while reading comes back through the stream.
 */

/*
 * The stream's get_next, with the status that Arrow's error numbers cannot tell. At the end the
 * batch's `release` is NULL.
 */
SILT_API silt_status silt_stream_next(struct ArrowArray *batch, struct ArrowArrayStream *rows,
                                      silt_error *err);

/* Releases the stream, unless it was released or moved already. The struct stays the caller's. */
SILT_API void silt_stream_free(struct ArrowArrayStream *rows);

typedef struct silt_scan_options {
    size_t size;
    const char *const *columns; /* in the order wanted; by default all */
    size_t column_count;
    bool has_limit;
    int64_t limit;
    const silt_expr *where; /* only the rows of which it is true */
} silt_scan_options;
#define SILT_SCAN_OPTIONS_INIT SILT_SIZED(silt_scan_options)

/* The rows, in no set order, in the table's logical schema. */
SILT_API silt_status silt_snapshot_scan(struct ArrowArrayStream *rows,
                                        const silt_snapshot *snapshot,
                                        const silt_scan_options *options, silt_error *err);

typedef struct silt_files_options {
    size_t size;
    bool stats;   /* add the column `stats`, as JSON */
    bool removed; /* list the tombstones instead; modification_time is then that of the removal */
    const silt_expr *where; /* only files that partition values and statistics cannot rule out */
} silt_files_options;
#define SILT_FILES_OPTIONS_INIT SILT_SIZED(silt_files_options)

/*
 * A row for each live file: path (as in the log), size, modification_time (a timestamp),
 * partition_values (a map), num_records and deleted_records.
 */
SILT_API silt_status silt_snapshot_files(struct ArrowArrayStream *rows,
                                         const silt_snapshot *snapshot,
                                         const silt_files_options *options, silt_error *err);

/* A view of one file action. An absent string is NULL, and an absent number -1. */
typedef struct silt_file {
    size_t size;
    const char *path; /* a URI, as in the log */
    int64_t size_bytes;
    int64_t modification_time; /* of a tombstone, the time of the removal */
    bool data_change;
    int64_t num_records; /* the deleted ones included */
    int64_t deleted_records;
    const char *stats; /* JSON */
    const silt_pair *tags;
    size_t tag_count;
    const char *vector_storage_type; /* the deletion vector's descriptor, if there is one */
    const char *vector_path_or_inline;
    int64_t vector_offset;
    int64_t vector_size_bytes;
    int64_t base_row_id;
    int64_t default_row_commit_version;
    const silt_pair *partition_values; /* as in the log: text, or NULL, under physical names */
    size_t partition_value_count;
} silt_file;

/* For an action of the caller's own. It changes data, and all else is absent. */
#define SILT_FILE_INIT                                                                           \
    {                                                                                            \
        sizeof(silt_file), NULL, -1, -1, true, -1, 0, NULL, NULL, 0, NULL, NULL, -1, -1, -1, -1, \
            NULL, 0                                                                              \
    }

/* The files of silt_snapshot_files, one at a time and always with their statistics. */
typedef struct silt_file_iterator silt_file_iterator;

SILT_API silt_status silt_file_iterator_open(silt_file_iterator **iterator,
                                             const silt_snapshot *snapshot,
                                             const silt_files_options *options, silt_error *err);

/* NULL at the end. The view, and the values below, live until the next call of this or the free. */
SILT_API silt_status silt_file_iterator_next(const silt_file **file, silt_file_iterator *iterator,
                                             silt_error *err);

/* The current file's value for a partition column, in that column's type. */
SILT_API silt_status silt_file_iterator_partition_value(silt_value *value,
                                                        silt_file_iterator *iterator,
                                                        const char *column, silt_error *err);

/*
 * The current file's statistics for a field that is not nested, as the log gives them: a string may
 * be cut short and a timestamp cut to milliseconds. An unknown bound is null, and an unknown count
 * -1. Any of the three results may be NULL.
 */
SILT_API silt_status silt_file_iterator_stats(silt_value *min, silt_value *max, int64_t *null_count,
                                              silt_file_iterator *iterator, const char *const *path,
                                              size_t depth, silt_error *err);
SILT_API void silt_file_iterator_free(silt_file_iterator *iterator);

typedef struct silt_history_options {
    size_t size;
    bool has_limit;
    int64_t limit;
    bool has_from; /* start at this version instead of the snapshot's, which it may not exceed */
    int64_t from;
    bool commit_info; /* add the column `commit_info`: the whole action, as JSON */
} silt_history_options;
#define SILT_HISTORY_OPTIONS_INIT SILT_SIZED(silt_history_options)

/*
 * A row for each commit that the log still has, from the snapshot's version down: version,
 * timestamp, operation, parameters and metrics (both maps) and engine.
 */
SILT_API silt_status silt_snapshot_history(struct ArrowArrayStream *rows,
                                           const silt_snapshot *snapshot,
                                           const silt_history_options *options, silt_error *err);

/* Both ends are included; by default they are version 0 and the latest. */
typedef struct silt_changes_options {
    size_t size;
    int64_t from;
    bool has_from_time; /* instead: the oldest version that was committed at or after it */
    int64_t from_time;
    bool has_to;
    int64_t to;
    bool has_to_time; /* instead: the newest that was committed at or before it */
    int64_t to_time;
    const char *const *columns; /* the feed's own three follow, unless they are named here */
    size_t column_count;
    const silt_expr *where; /* it may look at the feed's own columns too */
    /*
     * Wait for new commits, until `to` or a cancellation. The range may then start past the
     * latest version. Before the stream waits, it gives a batch without rows.
     */
    bool follow;
    int64_t poll_interval; /* in milliseconds; by default 200 */
} silt_changes_options;
#define SILT_CHANGES_OPTIONS_INIT SILT_SIZED(silt_changes_options)

/*
 * The change data feed in rising order of version: the columns as of the last version, then
 * _change_type, _commit_version and _commit_timestamp. It fails at once, naming the version, if the
 * feed is off anywhere in the range, or the schema changes there other than by gaining columns or
 * wider types. A followed feed ends with an error at a commit that changes the stream's schema.
 */
SILT_API silt_status silt_table_changes(struct ArrowArrayStream *rows, silt_table *table,
                                        const silt_changes_options *options, silt_error *err);

typedef struct silt_action {
    size_t size;
    int64_t version;
    const char *kind; /* "add", "commitInfo" and so on */
    const char *json; /* its body, on one line */
} silt_action;

/* The actions of each commit as they were written, not reconciled. */
typedef struct silt_log_iterator silt_log_iterator;

/* Both ends are included, and `to` may be SILT_LATEST. The table's protocol is not looked at. */
SILT_API silt_status silt_log_iterator_open(silt_log_iterator **iterator, silt_table *table,
                                            int64_t from, int64_t to, silt_error *err);

/* NULL at the end. The action lives until the next call of this or the free. */
SILT_API silt_status silt_log_iterator_next(const silt_action **action, silt_log_iterator *iterator,
                                            silt_error *err);
SILT_API void silt_log_iterator_free(silt_log_iterator *iterator);

typedef struct silt_verify_result {
    size_t size;
    int64_t commits;
    int64_t files;
    int64_t rows;
    int64_t faults;
} silt_verify_result;
#define SILT_VERIFY_RESULT_INIT SILT_SIZED(silt_verify_result)

/*
 * Parses the snapshot's part of the log, and reads every live file whole to compare it with what
 * the log says of it. Each fault is counted and given to `on_fault`, on this thread; the status is
 * SILT_OK if the check could be made, whatever it found.
 */
SILT_API silt_status silt_snapshot_verify(silt_verify_result *result, const silt_snapshot *snapshot,
                                          void (*on_fault)(void *user, const char *message),
                                          void *user, silt_error *err);

/* ---- Transactions ----
 *
 * For a caller that writes data files itself, or needs several changes in one commit.
 * docs/transactions.md has the rules.
 */

typedef struct silt_commit_files_options {
    size_t size;
    const char *const *add; /* as for silt_txn_add_parquet */
    size_t add_count;
    const char *const *remove; /* as for silt_txn_remove_file */
    size_t remove_count;
    const char *app_id; /* if set, the call is skipped unless app_version is above the stored one */
    int64_t app_version;
} silt_commit_files_options;
#define SILT_COMMIT_FILES_OPTIONS_INIT SILT_SIZED(silt_commit_files_options)

/*
 * A whole transaction on the latest version. A run that is repeated is skipped even if its files
 * are gone, and so is one that loses to another run of the same application version.
 */
SILT_API silt_status silt_table_commit_files(silt_commit_result *result, silt_table *table,
                                             const silt_commit_files_options *options,
                                             silt_error *err);

/* An action that is yet to be committed. It never changes, and can serve many transactions. */
typedef struct silt_pending_action silt_pending_action;

/*
 * `path` is a URI relative to the table. Partition values may be under logical names too. A size or
 * a time that is absent is taken from the file; the statistics are taken on trust.
 */
SILT_API silt_status silt_action_new_add(silt_pending_action **action, silt_context *context,
                                         const silt_file *file, silt_error *err);

/* The add that silt_txn_add_parquet would make, for a table that is as the snapshot is. */
SILT_API silt_status silt_action_new_parquet(silt_pending_action **action,
                                             const silt_snapshot *snapshot, const char *path,
                                             silt_error *err);

/*
 * `file` must have the path and the vector of a live file, as a view from an iterator does; that is
 * not checked. Set its `data_change`, which there is that of the add.
 */
SILT_API silt_status silt_action_new_remove(silt_pending_action **action, silt_context *context,
                                            const silt_file *file, silt_error *err);

/* What is NULL or left out stays as it is. */
typedef struct silt_metadata_options {
    size_t size;
    const char *name;
    const char *description;
    /* As for silt_table_create. A field without metadata keeps that of the field of its name. */
    const char *schema;
    bool has_partition_columns;
    const char *const *partition_columns;
    size_t partition_column_count;
    const char *const *unset_properties;
    size_t unset_property_count;
    const silt_pair *set_properties;
    size_t set_property_count;
} silt_metadata_options;
#define SILT_METADATA_OPTIONS_INIT SILT_SIZED(silt_metadata_options)

/*
 * The protocol rises as far as it needs. A change that the table's files do not suit is refused at
 * the commit, unless the transaction removes them all.
 */
SILT_API silt_status silt_action_new_metadata(silt_pending_action **action, silt_context *context,
                                              const silt_metadata_options *options,
                                              silt_error *err);

/* The protocol gains these features and those that they rest on, and keeps all that it has. */
SILT_API silt_status silt_action_new_protocol(silt_pending_action **action, silt_context *context,
                                              int min_reader_version, int min_writer_version,
                                              const char *const *features, size_t feature_count,
                                              silt_error *err);

/* The commit is skipped unless the version is above the stored one. */
SILT_API silt_status silt_action_new_app_version(silt_pending_action **action,
                                                 silt_context *context, const char *app_id,
                                                 int64_t version, silt_error *err);

/* A NULL configuration removes the domain. Those that start with "delta." are refused. */
SILT_API silt_status silt_action_new_domain(silt_pending_action **action, silt_context *context,
                                            const char *domain, const char *configuration,
                                            silt_error *err);

typedef struct silt_commit_info_options {
    size_t size;
    const char *operation; /* by default "COMMIT" */
    const silt_pair *parameters;
    size_t parameter_count;
    const silt_pair *metrics;
    size_t metric_count;
    const silt_pair *notes; /* further members, such as userMetadata */
    size_t note_count;
} silt_commit_info_options;
#define SILT_COMMIT_INFO_OPTIONS_INIT SILT_SIZED(silt_commit_info_options)

SILT_API silt_status silt_action_new_commit_info(silt_pending_action **action,
                                                 silt_context *context,
                                                 const silt_commit_info_options *options,
                                                 silt_error *err);
SILT_API void silt_action_free(silt_pending_action *action);

/*
 * For one thread at a time. Nothing is written before the commit, and the caller's files are never
 * deleted. A call that fails leaves the transaction usable, apart from the commit.
 */
typedef struct silt_txn silt_txn;

SILT_API silt_status silt_txn_begin(silt_txn **txn, const silt_snapshot *snapshot, silt_error *err);

/* Copies the action. The protocol and the metadata must come before any add. */
SILT_API silt_status silt_txn_put(silt_txn *txn, const silt_pending_action *action,
                                  silt_error *err);

/*
 * Adds a Parquet file under the table, by its relative path. Its columns are checked, its partition
 * values come from its key=value folders, and its statistics from its footer. Its rows are read
 * only if the table has rules for them. If it is live already the new add replaces the old, but the
 * commit refuses a file that has a deletion vector, unless it removes that file too. It looks for
 * one only in the part of the log that is not older than the file.
 */
SILT_API silt_status silt_txn_add_parquet(silt_txn *txn, const char *path, silt_error *err);

/* By its relative path, or as the log has it. The commit fails unless the file is live. */
SILT_API silt_status silt_txn_remove_file(silt_txn *txn, const char *path, silt_error *err);
SILT_API silt_status silt_txn_set_app_version(silt_txn *txn, const char *app_id, int64_t version,
                                              silt_error *err);

/*
 * These declare what the caller's changes rest on: a file, the rows that match a predicate, or the
 * whole table. The commit then conflicts with one that changed that meanwhile.
 */
SILT_API silt_status silt_txn_read_file(silt_txn *txn, const char *path, silt_error *err);
SILT_API silt_status silt_txn_read_where(silt_txn *txn, const silt_expr *where, silt_error *err);
SILT_API silt_status silt_txn_read_table(silt_txn *txn, silt_error *err);

/* In milliseconds, in place of the context's. With 0 only one version is tried. */
SILT_API silt_status silt_txn_set_time_limit(silt_txn *txn, int64_t time_limit, silt_error *err);

/* Once only, whatever the outcome. A transaction that would change nothing commits nothing. */
SILT_API silt_status silt_txn_commit(silt_commit_result *result, silt_txn *txn, silt_error *err);

/* After the commit, a lazy snapshot of its version; if there is none, of the one begun on. */
SILT_API silt_status silt_txn_snapshot(silt_snapshot **snapshot, const silt_txn *txn,
                                       silt_error *err);
SILT_API void silt_txn_free(silt_txn *txn);

/* ---- The sync writer ----
 *
 * It keeps many tables in step with the transactions of many origins, exactly once; docs/writer.md
 * has the rules. Ended transactions wait in memory, and a thread of the writer's own commits them,
 * and then checkpoints and compacts the tables. Any thread may call a writer.
 *
 * A table is named by a path under the root, or else by an absolute path or a URL. Names are
 * trusted: a server has to check those that it is sent.
 */

typedef struct silt_writer silt_writer;

/* The callbacks run on the writer's thread, and must not call silt. */
typedef struct silt_writer_options {
    size_t size;
    const silt_table_options *tables;
    const silt_create_options *create; /* for the tables that it makes */
    bool has_max_lag;                  /* by default 5 seconds */
    int64_t max_lag;    /* how long an ended transaction may wait for others, in milliseconds */
    int64_t max_memory; /* in bytes; by default 1 GiB */
    /* After each commit. `operation` is the name in the table's history; `duration` is in ms. */
    void (*on_commit)(void *user, const char *table, const char *operation,
                      const silt_commit_result *result, int64_t duration);
    /* When an origin's transactions were forgotten: see silt_writer_take_failure. */
    void (*on_failure)(void *user, const char *origin, const silt_error *cause);
    void *user;
} silt_writer_options;
#define SILT_WRITER_OPTIONS_INIT SILT_SIZED(silt_writer_options)

/* Makes the root if it is missing. SILT_ERROR_CONFLICT if another writer has it. */
SILT_API silt_status silt_writer_open(silt_writer **writer, silt_context *context, const char *root,
                                      const silt_writer_options *options, silt_error *err);

/*
 * Commits all the transactions that have ended. It fails if the writer forgets any, or has done so
 * since the last flush and silt_writer_take_failure has not said so. That then gives the cause too.
 * Where several threads flush, an earlier failure is reported to the first alone.
 */
SILT_API silt_status silt_writer_flush(silt_writer *writer, silt_error *err);

/* Waits for a commit under way, forgets what is still in memory, and gives up the root. */
SILT_API void silt_writer_free(silt_writer *writer);

/*
 * Back-pressure: false if, after up to `timeout` milliseconds, memory is still short and commits
 * under way will free some. Changes that are added all the same go to $TMPDIR.
 */
SILT_API bool silt_writer_wait_for_room(silt_writer *writer, int64_t timeout);

typedef struct silt_origin_state {
    size_t size;
    bool is_known; /* the root has a record of it, which silt_changeset_begin writes */
    bool has_memory;
    bool has_durable;
    uint64_t memory;  /* the highest sequence that has ended, and was not forgotten */
    uint64_t durable; /* it and all before it are committed in every table. It never falls */
} silt_origin_state;
#define SILT_ORIGIN_STATE_INIT SILT_SIZED(silt_origin_state)

SILT_API silt_status silt_writer_origin(silt_origin_state *state, silt_writer *writer,
                                        const char *origin, silt_error *err);

/* Calls `visit`, on this thread, with each known origin that this writer was asked about. */
SILT_API silt_status silt_writer_origins(silt_writer *writer,
                                         void (*visit)(void *user, const char *origin,
                                                       const silt_origin_state *state),
                                         void *user, silt_error *err);

/*
 * When a transaction cannot be committed, because a table refuses it or storage fails, the writer
 * forgets it and the origin's later ones, open changesets included, and `memory` falls back. The
 * origin's changesets then fail with the cause, until this has returned it, once. The caller goes
 * on by sending again all that follows `durable`.
 */
SILT_API silt_status silt_writer_take_failure(silt_writer *writer, const char *origin,
                                              silt_error *err);

/* The origin's sequence that a table has committed; `*found` is false also if there is no table. */
SILT_API silt_status silt_writer_table_sequence(bool *found, uint64_t *sequence,
                                                silt_writer *writer, const char *table,
                                                const char *origin, silt_error *err);

/*
 * After a flush, makes the input's columns and rows all that the table has, in one commit with that
 * sequence, unless the table is at or past it. The rows stream through on this thread, and other
 * commits wait. The origin's own sequences do not move.
 */
SILT_API silt_status silt_writer_replace(silt_commit_result *result, silt_writer *writer,
                                         const char *table, silt_input *input, const char *origin,
                                         uint64_t sequence, silt_error *err);

/* Notes are the caller's own state, kept under the root. They are durable when this returns. */
SILT_API silt_status silt_writer_set_note(silt_writer *writer, const char *key, const char *text,
                                          silt_error *err);

/* Calls `visit`, on this thread, if there is such a note. Setting it to NULL removes it. */
SILT_API silt_status silt_writer_note(silt_writer *writer, const char *key,
                                      void (*visit)(void *user, const char *text), void *user,
                                      silt_error *err);

/* Counts since the writer was opened, apart from those that say "now". */
typedef struct silt_writer_stats {
    size_t size;
    int64_t transactions; /* that have ended */
    int64_t rows_in;      /* changes */
    int64_t bytes_in;
    int64_t rows_skipped;  /* as replays */
    int64_t rows_squashed; /* changes, less the rows that their commits changed */
    int64_t bytes_spilled;
    int64_t rows_buffered;  /* now, in memory or spilled */
    int64_t bytes_buffered; /* now, as counted against max_memory */
    int64_t lag;            /* now: how long the oldest ended transaction has waited, in ms */
    int64_t commits;        /* of changes and replacements, one for each table */
    int64_t commit_micros;  /* the time that they took */
    int64_t files_added;
    int64_t files_removed;
    int64_t compactions;
    int64_t failures;
} silt_writer_stats;
#define SILT_WRITER_STATS_INIT SILT_SIZED(silt_writer_stats)

SILT_API void silt_writer_statistics(silt_writer_stats *stats, silt_writer *writer);

/*
 * One transaction of an origin, over any tables, while it is open. For one thread at a time. After
 * a call has failed, it can only be freed.
 */
typedef struct silt_changeset silt_changeset;

SILT_API silt_status silt_changeset_begin(silt_changeset **changeset, silt_writer *writer,
                                          const char *origin, silt_error *err);

typedef enum silt_changes_kind {
    SILT_CHANGES_KEYED = 0,  /* the role form of silt_table_sync */
    SILT_CHANGES_APPEND = 1, /* rows to be added, to a table without a key */
    SILT_CHANGES_REMOVE = 2  /* each takes one row, if any, that has the same values and nulls */
} silt_changes_kind;

typedef enum silt_role {
    SILT_ROLE_OLD_KEY = 0,
    SILT_ROLE_NEW_KEY = 1,
    SILT_ROLE_CHANGED = 2,
    SILT_ROLE_VALUE = 3
} silt_role;

typedef struct silt_role_column {
    silt_role role;
    const char *name; /* of the table's column */
} silt_role_column;

typedef struct silt_changeset_options {
    size_t size;
    silt_changes_kind kind;
    /* For keyed changes: what each of the input's columns is, in place of its name. */
    const silt_role_column *columns;
    size_t column_count;
    /*
     * One changeset may stand for a run of the source's transactions. The table then gets the last
     * of these sequences, which cannot be above the changeset's own, and is skipped by it.
     */
    bool has_sequence;
    uint64_t sequence;
} silt_changeset_options;
#define SILT_CHANGESET_OPTIONS_INIT SILT_SIZED(silt_changeset_options)

/*
 * Reads the input, which is not text, and refuses what it can tell at once that the table would.
 * Throughout a changeset, a table's changes have one key, or none. The caller frees the input.
 */
SILT_API silt_status silt_changeset_add(silt_changeset *changeset, const char *table,
                                        silt_input *input, const silt_changeset_options *options,
                                        silt_error *err);

/* Empties the table at this point. Of the options, only the sequence counts. */
SILT_API silt_status silt_changeset_truncate(silt_changeset *changeset, const char *table,
                                             const silt_changeset_options *options,
                                             silt_error *err);

/* Hands the transaction, which may be empty, to the writer. The changeset is still to be freed. */
SILT_API silt_status silt_changeset_end(silt_changeset *changeset, uint64_t sequence,
                                        silt_error *err);

/* If it has not ended, its changes are dropped. */
SILT_API void silt_changeset_free(silt_changeset *changeset);

#ifdef __cplusplus
}
#endif

#include "distributed.h"

#endif
