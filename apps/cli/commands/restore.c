#include "commit.h"

static silt_status run(Session *session, silt_error *err)
{
    silt_commit_result result = SILT_COMMIT_RESULT_INIT;
    TRY(session_open_snapshot(session, err));
    TRY(silt_snapshot_restore(&result, session->snapshot, err));
    return commit_report(session, &result, err);
}

const Command RESTORE_COMMAND = {
    .name = "restore",
    .summary = "Make a table as it was at an earlier version",
    .details = "A new version gets the old one's rows, columns and properties; the versions in\n"
               "between stay. The protocol is never lowered, and application versions and\n"
               "sequences are not rewound. It is refused if vacuum has taken a file it needs.\n",
    .examples = "  silt restore orders --version 0\n",
    .operands = OPERANDS_TABLE,
    .options = {OPTION_VERSION, OPTION_TIMESTAMP, OPTION_COMMIT_TIMEOUT},
    .required = {OPTION_VERSION},
    .result = RESULT_REPORT,
    .run = run,
};
