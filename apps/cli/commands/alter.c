#include <strings.h>

#include "commit.h"

static bool is_any_change_given(const Session *session)
{
    bool is_given = false;
    for (const OptionId *id = session->args->command->options; *id != OPTION_NONE; id++) {
        is_given = is_given || (*id != OPTION_COMMIT_TIMEOUT && session->values[*id].given);
    }
    return is_given;
}

static silt_alter_options gather_options(const Value *values)
{
    const Value *cluster = &values[OPTION_CLUSTER_BY];
    silt_alter_options options = SILT_ALTER_OPTIONS_INIT;
    options.unset_properties = values[OPTION_UNSET].names;
    options.unset_property_count = values[OPTION_UNSET].count;
    options.set_properties = values[OPTION_SET].pairs;
    options.set_property_count = values[OPTION_SET].count;
    options.drop_columns = values[OPTION_DROP_COLUMN].names;
    options.drop_column_count = values[OPTION_DROP_COLUMN].count;
    options.rename_columns = values[OPTION_RENAME_COLUMN].pairs;
    options.rename_column_count = values[OPTION_RENAME_COLUMN].count;
    options.add_columns = values[OPTION_ADD_COLUMN].names;
    options.add_column_count = values[OPTION_ADD_COLUMN].count;
    options.widen_columns = values[OPTION_WIDEN_COLUMN].names;
    options.widen_column_count = values[OPTION_WIDEN_COLUMN].count;
    options.has_cluster_columns = cluster->given;
    options.cluster_columns = cluster->names;
    /* As in SQL. In back quotes it is a column like any other. */
    const bool is_none = cluster->count == 1 && strcasecmp(cluster->text, "none") == 0;
    options.cluster_column_count = is_none ? 0 : cluster->count;
    return options;
}

static silt_status run(Session *session, silt_error *err)
{
    if (!is_any_change_given(session)) {
        return FAIL_USAGE(err, "alter needs a change to make; see `silt alter --help`");
    }
    const silt_alter_options options = gather_options(session->values);
    silt_commit_result result = SILT_COMMIT_RESULT_INIT;
    TRY(silt_table_alter(&result, session->table, &options, err));
    return commit_report(session, &result, err);
}

const Command ALTER_COMMAND = {
    .name = "alter",
    .summary = "Change a table's properties and columns",
    .details = "Each option may be repeated, and all go into one commit, in the order below. The\n"
               "protocol rises as far as they need. No data file is rewritten.\n"
               "\n"
               "To drop or rename takes delta.columnMapping.mode=name, and to widen takes\n"
               "delta.enableTypeWidening=true. The property delta.constraints.NAME is a CHECK\n"
               "constraint, which the rows must meet. --cluster-by none ends clustering.\n",
    .examples =
        "  silt alter orders --add-column 'remark string'\n"
        "  silt alter orders --set 'delta.constraints.positive=id > 0'\n"
        "  silt alter orders --set delta.columnMapping.mode=name --rename-column status=s\n",
    .operands = OPERANDS_TABLE,
    .options = {OPTION_UNSET, OPTION_SET, OPTION_DROP_COLUMN, OPTION_RENAME_COLUMN,
                OPTION_ADD_COLUMN, OPTION_WIDEN_COLUMN, OPTION_CLUSTER_BY, OPTION_COMMIT_TIMEOUT},
    .own_help = {OPTION_SET, "set a property; may be repeated"},
    .result = RESULT_REPORT,
    .run = run,
};
