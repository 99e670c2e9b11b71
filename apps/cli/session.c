#include "session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "console.h"
#include "process.h"

static void on_warning(void *user, const char *message)
{
    (void)user;
    console_warning(message);
}

static void on_progress(void *user, const silt_progress *progress)
{
    (void)user;
    console_show_progress(progress);
}

static silt_status open_output(Session *session, silt_error *err)
{
    const Result result = session->args->command->result;
    if (result == RESULT_NONE) {
        return SILT_OK;
    }
    TRY(output_open(&session->output, result, session->values[OPTION_OUTPUT].text,
                    session->values[OPTION_FORMAT].text, session->values[OPTION_SPREADSHEET].given,
                    err));
    /* Rows that scroll by on the terminal show the progress themselves. */
    if (result == RESULT_REPORT || !session->output.terminal) {
        console_start_progress();
    }
    return result == RESULT_REPORT ? report_open(&session->report, &session->output, err) : SILT_OK;
}

static silt_status open_context(Session *session, silt_error *err)
{
    silt_context_options options = SILT_CONTEXT_OPTIONS_INIT;
    options.threads = (int)session->values[OPTION_THREADS].integer;
    options.has_commit_time_limit = session->values[OPTION_COMMIT_TIMEOUT].given;
    options.commit_time_limit = session->values[OPTION_COMMIT_TIMEOUT].integer * 1000;
    options.cache_dir = session->values[OPTION_CACHE_DIR].text;
    options.cache_bytes = session->values[OPTION_CACHE_SIZE].integer;
    /* Filling the cache would take a third of such a command's time on a local table. */
    options.has_log_cache_bytes =
        session->args->command->reads_log_once && !strstr(session->args->table, "://");
    options.on_warning = on_warning;
    options.on_progress = on_progress;
    TRY(silt_context_new(&session->context, &options, err));
    process_watch(session->context);
    return SILT_OK;
}

silt_table_options session_table_options(const Session *session)
{
    silt_table_options options = SILT_TABLE_OPTIONS_INIT;
    options.storage_options = session->values[OPTION_STORAGE_OPTION].pairs;
    options.storage_option_count = session->values[OPTION_STORAGE_OPTION].count;
    return options;
}

/* The operands were swapped, or the command was taken for one that reads files. */
static silt_status check_is_no_file(const Arguments *args, silt_error *err)
{
    struct stat facts;
    if (stat(args->table, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        return SILT_OK;
    }
    if (args->file_count > 0) {
        return FAIL(err, SILT_ERROR_INVALID, "%s: it is a file, but a table is a folder; usage: %s",
                    args->table, command_usage(args->command).text);
    }
    return FAIL(err, SILT_ERROR_INVALID,
                "%s: it is a file, but a table is a folder; `silt convert` shows a file's rows",
                args->table);
}

static silt_status open_table(Session *session, silt_error *err)
{
    TRY(check_is_no_file(session->args, err));
    const silt_table_options options = session_table_options(session);
    return silt_table_open(&session->table, session->context, session->args->table, &options, err);
}

static silt_input_options input_options(const Value *values)
{
    silt_input_options options = SILT_INPUT_OPTIONS_INIT;
    options.delimiter = values[OPTION_DELIMITER].character;
    options.encoding = values[OPTION_ENCODING].text;
    options.date_format = values[OPTION_DATE_FORMAT].text;
    options.schema = values[OPTION_SCHEMA].text;
    options.nulls = values[OPTION_NULL].names;
    options.null_count = values[OPTION_NULL].count;
    options.has_skip_rows = values[OPTION_SKIP_ROWS].given;
    options.skip_rows = values[OPTION_SKIP_ROWS].integer;
    options.decimal_mark = values[OPTION_DECIMAL].character;
    options.keep_empty_rows = values[OPTION_KEEP_EMPTY_ROWS].given;
    return options;
}

static silt_status open_inputs(Session *session, silt_error *err)
{
    const Arguments *args = session->args;
    session->inputs = calloc(args->file_count, sizeof *session->inputs);
    if (!session->inputs) {
        return FAIL_MEMORY(err);
    }
    const silt_input_options options = input_options(session->values);
    for (size_t i = 0; i < args->file_count; i++) {
        TRY(silt_input_open(&session->inputs[i], session->context, args->files[i], &options, err));
        session->input_count++;
    }
    return SILT_OK;
}

silt_status session_open(Session *session, const Arguments *args, silt_error *err)
{
    *session = (Session){.args = args, .values = args->values};
    /* The output comes first, so that a mistake in it shows before anything is committed. */
    TRY(open_output(session, err));
    TRY(open_context(session, err));
    if (session->values[OPTION_WHERE].given) {
        TRY(silt_expr_parse(&session->where, session->context, session->values[OPTION_WHERE].text,
                            err));
    }
    if (args->table) {
        TRY(open_table(session, err));
    }
    return args->file_count > 0 ? open_inputs(session, err) : SILT_OK;
}

silt_status session_open_snapshot(Session *session, silt_error *err)
{
    silt_snapshot_options options = SILT_SNAPSHOT_OPTIONS_INIT;
    options.has_version = session->values[OPTION_VERSION].given;
    options.version = session->values[OPTION_VERSION].integer;
    options.has_time = session->values[OPTION_TIMESTAMP].given;
    options.time = session->values[OPTION_TIMESTAMP].integer;
    return silt_snapshot_load(&session->snapshot, session->table, &options, err);
}

void session_print_io_stats(const Session *session)
{
    silt_io_stats stats = SILT_IO_STATS_INIT;
    if (session->context) {
        silt_context_io_stats(&stats, session->context);
    }
    fprintf(stderr,
            "{\"lists\":%" PRId64 ",\"reads\":%" PRId64 ",\"bytes_read\":%" PRId64
            ",\"writes\":%" PRId64 ",\"bytes_written\":%" PRId64 "}\n",
            stats.lists, stats.reads, stats.bytes_read, stats.writes, stats.bytes_written);
}

void session_free(Session *session)
{
    silt_snapshot_free(session->snapshot);
    silt_expr_free(session->where);
    for (size_t i = 0; i < session->input_count; i++) {
        silt_input_free(session->inputs[i]);
    }
    free((void *)session->inputs);
    silt_table_free(session->table);
    process_watch(NULL);
    silt_context_free(session->context);
    report_free(&session->report);
    output_free(&session->output);
}
