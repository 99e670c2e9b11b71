#include "hangup.h"
#include "session.h"

static silt_status write_rows(Session *session, struct ArrowArrayStream *rows, silt_error *err)
{
    Hangup hangup = {0};
    if (session->values[OPTION_FOLLOW].given && !session->output.draft) {
        hangup_watch(&hangup, session->context, session->output.fd);
    }
    return hangup_end(&hangup, output_rows(&session->output, session->context, rows, err));
}

static silt_status run(Session *session, silt_error *err)
{
    const Value *values = session->values;
    if (values[OPTION_FOLLOW].given && !values[OPTION_TO].given &&
        (session->output.draft || session->output.format->rows == SILT_FORMAT_PARQUET)) {
        return FAIL_USAGE(err, "--follow never ends, so it cannot finish a file; use a pipe or >, "
                               "and another format than parquet");
    }
    silt_changes_options options = SILT_CHANGES_OPTIONS_INIT;
    options.from = values[OPTION_FROM].integer;
    options.has_from_time = values[OPTION_FROM_TIMESTAMP].given;
    options.from_time = values[OPTION_FROM_TIMESTAMP].integer;
    options.has_to = values[OPTION_TO].given;
    options.to = values[OPTION_TO].integer;
    options.has_to_time = values[OPTION_TO_TIMESTAMP].given;
    options.to_time = values[OPTION_TO_TIMESTAMP].integer;
    options.columns = values[OPTION_COLUMNS].names;
    options.column_count = values[OPTION_COLUMNS].count;
    options.where = session->where;
    options.follow = values[OPTION_FOLLOW].given;

    struct ArrowArrayStream rows;
    TRY(silt_table_changes(&rows, session->table, &options, err));
    return write_rows(session, &rows, err);
}

const Command CHANGES_COMMAND = {
    .name = "changes",
    .summary = "Write out the change data feed of a table",
    .details = "The rows that each commit inserted, updated or deleted, oldest version first,\n"
               "with _change_type, _commit_version and _commit_timestamp. Both ends of the\n"
               "range are included. The table needs delta.enableChangeDataFeed=true throughout.\n",
    .examples = "  silt changes orders --from 0\n"
                "  silt changes orders --from 0 --where \"_change_type = 'delete'\"\n"
                "  silt changes orders --from 0 --format arrow | silt sync mirror - --key id\n",
    .operands = OPERANDS_TABLE,
    .options = {OPTION_FROM, OPTION_TO, OPTION_FROM_TIMESTAMP, OPTION_TO_TIMESTAMP, OPTION_COLUMNS,
                OPTION_WHERE, OPTION_FOLLOW, OPTION_SPREADSHEET},
    .required = {OPTION_FROM},
    .result = RESULT_ROWS,
    .run = run,
};
