#include "commit.h"

static silt_status run(Session *session, silt_error *err)
{
    const Value *values = session->values;
    if (!values[OPTION_ADD].given && !values[OPTION_REMOVE].given && !values[OPTION_APP_ID].given) {
        return FAIL_USAGE(err, "commit needs --add, --remove or --app-id");
    }
    silt_commit_files_options options = SILT_COMMIT_FILES_OPTIONS_INIT;
    options.add = values[OPTION_ADD].names;
    options.add_count = values[OPTION_ADD].count;
    options.remove = values[OPTION_REMOVE].names;
    options.remove_count = values[OPTION_REMOVE].count;
    options.app_id = values[OPTION_APP_ID].text;
    options.app_version = values[OPTION_APP_VERSION].integer;

    silt_commit_result result = SILT_COMMIT_RESULT_INIT;
    TRY(silt_table_commit_files(&result, session->table, &options, err));
    return commit_report(session, &result, err);
}

const Command COMMIT_COMMAND = {
    .name = "commit",
    .summary = "Commit Parquet files that lie under a table already",
    .details = "A PATH is relative to the table. A file's columns must have the table's types.\n"
               "Its partition values come from its key=value folders, and its statistics from\n"
               "its footer. An added file is never deleted, even if the commit fails.\n",
    .examples = "  silt commit orders --add loaded.parquet --app-id loader --app-version 1\n"
                "  silt commit orders --remove loaded.parquet\n",
    .operands = OPERANDS_TABLE,
    .options = {OPTION_ADD, OPTION_REMOVE, OPTION_APP_ID, OPTION_APP_VERSION,
                OPTION_COMMIT_TIMEOUT},
    .result = RESULT_REPORT,
    .run = run,
};
