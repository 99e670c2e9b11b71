#include "session.h"

static silt_status run(Session *session, silt_error *err)
{
    silt_history_options options = SILT_HISTORY_OPTIONS_INIT;
    options.has_limit = session->values[OPTION_LIMIT].given;
    options.limit = session->values[OPTION_LIMIT].integer;

    struct ArrowArrayStream rows;
    TRY(session_open_snapshot(session, err));
    TRY(silt_snapshot_history(&rows, session->snapshot, &options, err));
    return output_rows(&session->output, session->context, &rows, err);
}

const Command HISTORY_COMMAND = {
    .name = "history",
    .summary = "List the commits of a table",
    .details = "A row for each commit that the log still has, newest first: version, timestamp,\n"
               "operation, parameters, metrics and engine.\n",
    .examples = "  silt history orders\n"
                "  silt history orders --limit 1 --format json\n",
    .operands = OPERANDS_TABLE,
    .options = {OPTION_LIMIT, OPTION_VERSION, OPTION_TIMESTAMP, OPTION_SPREADSHEET},
    .own_help = {OPTION_LIMIT, "only the newest N commits"},
    .result = RESULT_LISTING,
    .run = run,
};
