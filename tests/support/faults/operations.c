#include "support/faults/operations.h"

#include <stdio.h>

#include "base/error.h"

/* In bytes: too few for any rows, which therefore go to $TMPDIR. */
#define LITTLE_MEMORY 16

static const char *const PARTITION = "part";
static const char *const KEY = "id";
static const silt_pair FEED = {"delta.enableChangeDataFeed", "true"};

const silt_create_options PLAIN_TABLE = {
    .size = sizeof PLAIN_TABLE,
    .partition_columns = &PARTITION,
    .partition_column_count = 1,
    .properties = &FEED,
    .property_count = 1,
};

silt_status run_open_input(silt_input **input, const Lake *lake, const char *name, silt_error *err)
{
    LakePath path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s", lake->inputs, name);
    return silt_input_open(input, lake->context, path.text, NULL, err);
}

silt_status run_create(Lake *lake, const char *schema, silt_error *err)
{
    return silt_table_create(NULL, lake->tables[0], schema, &PLAIN_TABLE, err);
}

static silt_status append_as(Lake *lake, const char *name, const char *app_id, silt_error *err)
{
    silt_append_options options = SILT_APPEND_OPTIONS_INIT;
    options.create = &PLAIN_TABLE;
    options.app_id = app_id;
    silt_input *input = NULL;
    TRY(run_open_input(&input, lake, name, err));
    const silt_status status = silt_table_append(NULL, lake->tables[0], &input, 1, &options, err);
    silt_input_free(input);
    return status;
}

silt_status run_append(Lake *lake, const char *name, silt_error *err)
{
    return append_as(lake, name, NULL, err);
}

silt_status run_append_once(Lake *lake, const char *name, silt_error *err)
{
    return append_as(lake, name, "loader", err);
}

silt_status run_overwrite(Lake *lake, const char *name, silt_error *err)
{
    silt_overwrite_options options = SILT_OVERWRITE_OPTIONS_INIT;
    silt_expr *where = NULL;
    silt_input *input = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(silt_expr_parse(&where, lake->context, "id > 4", err));
    SILT_TRY(run_open_input(&input, lake, name, err));
    options.where = where;
    SILT_TRY(silt_table_overwrite(NULL, lake->tables[0], &input, 1, &options, err));
done:
    silt_input_free(input);
    silt_expr_free(where);
    return status;
}

static silt_status run_task(silt_coordinator *coordinator, Lake *lake, const char *name,
                            silt_error *err)
{
    size_t length = 0;
    const void *ticket = silt_coordinator_ticket(&length, coordinator);
    silt_input *input = NULL;
    silt_receipt *receipt = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(run_open_input(&input, lake, name, err));
    SILT_TRY(silt_table_write_task(&receipt, lake->tables[0], ticket, length, 0, &input, 1, err));
    const void *bytes = silt_receipt_bytes(&length, receipt);
    SILT_TRY(silt_coordinator_add(coordinator, bytes, length, err));
done:
    silt_receipt_free(receipt);
    silt_input_free(input);
    return status;
}

silt_status run_detached_overwrite(Lake *lake, const char *name, silt_error *err)
{
    silt_overwrite_options overwrite = SILT_OVERWRITE_OPTIONS_INIT;
    silt_coordinator_options options = SILT_COORDINATOR_OPTIONS_INIT;
    silt_expr *where = NULL;
    silt_coordinator *coordinator = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(silt_expr_parse(&where, lake->context, "id > 4", err));
    overwrite.where = where;
    options.overwrite = &overwrite;
    SILT_TRY(silt_coordinator_begin(&coordinator, lake->tables[0], NULL, 0, &options, err));
    SILT_TRY(run_task(coordinator, lake, name, err));
    SILT_TRY(silt_coordinator_commit(NULL, coordinator, err));
done:
    if (status != SILT_OK && coordinator) {
        silt_cancellation *cancellation = silt_cancellation_attach(NULL);
        (void)silt_coordinator_abort(coordinator, NULL);
        (void)silt_cancellation_attach(cancellation);
    }
    silt_coordinator_free(coordinator);
    silt_expr_free(where);
    return status;
}

static silt_status sync_as(Lake *lake, const char *name, const char *origin, silt_error *err)
{
    silt_sync_options options = SILT_SYNC_OPTIONS_INIT;
    options.key_columns = &KEY;
    options.key_column_count = 1;
    options.origin = origin;
    silt_input *input = NULL;
    TRY(run_open_input(&input, lake, name, err));
    const silt_status status = silt_table_sync(NULL, lake->tables[0], &input, 1, &options, err);
    silt_input_free(input);
    return status;
}

silt_status run_sync(Lake *lake, const char *name, silt_error *err)
{
    return sync_as(lake, name, NULL, err);
}

silt_status run_sync_once(Lake *lake, const char *name, silt_error *err)
{
    return sync_as(lake, name, "shop", err);
}

silt_status run_delete(Lake *lake, const char *where, silt_error *err)
{
    silt_expr *predicate = NULL;
    TRY(silt_expr_parse(&predicate, lake->context, where, err));
    const silt_status status = silt_table_delete(NULL, lake->tables[0], predicate, NULL, err);
    silt_expr_free(predicate);
    return status;
}

silt_status run_alter(Lake *lake, const char *constraint, silt_error *err)
{
    static const char *const column = "extra struct<a: int, b: string>";
    const silt_pair property = {"delta.constraints.added", constraint};
    silt_alter_options options = SILT_ALTER_OPTIONS_INIT;
    options.set_properties = &property;
    options.set_property_count = 1;
    options.add_columns = &column;
    options.add_column_count = 1;
    return silt_table_alter(NULL, lake->tables[0], &options, err);
}

static silt_status optimize_within(Lake *lake, const char *sort_column, int64_t memory,
                                   silt_error *err)
{
    silt_optimize_options options = SILT_OPTIMIZE_OPTIONS_INIT;
    options.sort_columns = &sort_column;
    options.sort_column_count = sort_column != NULL;
    options.memory_limit = memory;
    return silt_table_optimize(NULL, lake->tables[0], &options, err);
}

silt_status run_optimize(Lake *lake, const char *sort_column, silt_error *err)
{
    return optimize_within(lake, sort_column, 0, err);
}

silt_status run_spilling_optimize(Lake *lake, const char *sort_column, silt_error *err)
{
    return optimize_within(lake, sort_column, LITTLE_MEMORY, err);
}

silt_status run_transaction(Lake *lake, const char *path, silt_error *err)
{
    silt_snapshot *snapshot = NULL;
    silt_txn *txn = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(silt_snapshot_open(&snapshot, lake->tables[0], 2, err));
    SILT_TRY(silt_txn_begin(&txn, snapshot, err));
    SILT_TRY(silt_txn_add_parquet(txn, path, err));
    SILT_TRY(silt_txn_set_app_version(txn, "loader", 1, err));
    SILT_TRY(silt_txn_commit(NULL, txn, err));
done:
    silt_txn_free(txn);
    silt_snapshot_free(snapshot);
    return status;
}

static silt_status add_changes(silt_changeset *changeset, const Lake *lake, const char *table,
                               const char *name, silt_error *err)
{
    silt_input *input = NULL;
    TRY(run_open_input(&input, lake, name, err));
    const silt_status status = silt_changeset_add(changeset, table, input, NULL, err);
    silt_input_free(input);
    return status;
}

static silt_status write_within(Lake *lake, const char *name, int64_t memory, silt_error *err)
{
    silt_writer_options options = SILT_WRITER_OPTIONS_INIT;
    options.max_memory = memory;
    options.create = &PLAIN_TABLE;
    silt_origin_state origin = SILT_ORIGIN_STATE_INIT;
    silt_writer *writer = NULL;
    silt_changeset *changeset = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(silt_writer_open(&writer, lake->context, lake_root(lake).text, &options, err));
    SILT_TRY(silt_writer_origin(&origin, writer, LAKE_ORIGIN, err));
    if (!origin.has_durable) {
        SILT_TRY(silt_changeset_begin(&changeset, writer, LAKE_ORIGIN, err));
        SILT_TRY(add_changes(changeset, lake, "t", name, err));
        SILT_TRY(add_changes(changeset, lake, "u", name, err));
        SILT_TRY(silt_changeset_end(changeset, 1, err));
        SILT_TRY(silt_writer_flush(writer, err));
    }
done:
    silt_changeset_free(changeset);
    silt_writer_free(writer);
    return status;
}

silt_status run_writer(Lake *lake, const char *name, silt_error *err)
{
    return write_within(lake, name, 0, err);
}

silt_status run_spilling_writer(Lake *lake, const char *name, silt_error *err)
{
    return write_within(lake, name, LITTLE_MEMORY, err);
}

silt_status run_scan(Lake *lake, const char *where, silt_error *err)
{
    silt_scan_options options = SILT_SCAN_OPTIONS_INIT;
    silt_snapshot *snapshot = NULL;
    silt_expr *predicate = NULL;
    struct ArrowArrayStream rows;
    silt_status status = SILT_OK;
    SILT_TRY(where ? silt_expr_parse(&predicate, lake->context, where, err) : SILT_OK);
    SILT_TRY(silt_snapshot_open(&snapshot, lake->tables[0], SILT_LATEST, err));
    options.where = predicate;
    SILT_TRY(silt_snapshot_scan(&rows, snapshot, &options, err));
    SILT_TRY(lake_digest(lake, &rows, err));
done:
    silt_expr_free(predicate);
    silt_snapshot_free(snapshot);
    return status;
}

silt_status run_split_scan(Lake *lake, const char *where, silt_error *err)
{
    silt_splits_options options = SILT_SPLITS_OPTIONS_INIT;
    silt_snapshot *snapshot = NULL;
    silt_expr *predicate = NULL;
    silt_split_iterator *splits = NULL;
    const silt_split *split = NULL;
    struct ArrowArrayStream rows;
    silt_status status = SILT_OK;
    SILT_TRY(silt_expr_parse(&predicate, lake->context, where, err));
    SILT_TRY(silt_snapshot_open(&snapshot, lake->tables[0], SILT_LATEST, err));
    options.where = predicate;
    SILT_TRY(silt_split_iterator_open(&splits, snapshot, &options, err));
    SILT_TRY(silt_split_iterator_next(&split, splits, err));
    SILT_TRY(silt_split_scan(&rows, lake->tables[0], split->data, split->length, NULL, err));
    SILT_TRY(lake_digest(lake, &rows, err));
done:
    silt_split_iterator_free(splits);
    silt_expr_free(predicate);
    silt_snapshot_free(snapshot);
    return status;
}

silt_status run_changes(Lake *lake, const char *where, silt_error *err)
{
    silt_changes_options options = SILT_CHANGES_OPTIONS_INIT;
    silt_expr *predicate = NULL;
    struct ArrowArrayStream rows;
    silt_status status = SILT_OK;
    SILT_TRY(silt_expr_parse(&predicate, lake->context, where, err));
    options.where = predicate;
    SILT_TRY(silt_table_changes(&rows, lake->tables[0], &options, err));
    SILT_TRY(lake_digest(lake, &rows, err));
done:
    silt_expr_free(predicate);
    return status;
}

silt_status run_restore(Lake *lake, const char *unused, silt_error *err)
{
    (void)unused;
    silt_snapshot *snapshot = NULL;
    TRY(silt_snapshot_open(&snapshot, lake->tables[0], 1, err));
    const silt_status status = silt_snapshot_restore(NULL, snapshot, err);
    silt_snapshot_free(snapshot);
    return status;
}

silt_status run_checkpoint(Lake *lake, const char *unused, silt_error *err)
{
    (void)unused;
    silt_snapshot *snapshot = NULL;
    TRY(silt_snapshot_open(&snapshot, lake->tables[0], SILT_LATEST, err));
    const silt_status status = silt_snapshot_checkpoint(snapshot, err);
    silt_snapshot_free(snapshot);
    return status;
}

silt_status run_vacuum(Lake *lake, const char *unused, silt_error *err)
{
    (void)unused;
    silt_vacuum_options options = SILT_VACUUM_OPTIONS_INIT;
    options.has_retention = true;
    options.force = true;
    return silt_table_vacuum(NULL, lake->tables[0], &options, err);
}

silt_status run_history(Lake *lake, const char *unused, silt_error *err)
{
    (void)unused;
    silt_snapshot *snapshot = NULL;
    struct ArrowArrayStream rows;
    silt_status status = SILT_OK;
    SILT_TRY(silt_snapshot_open(&snapshot, lake->tables[0], SILT_LATEST, err));
    SILT_TRY(silt_snapshot_history(&rows, snapshot, NULL, err));
    SILT_TRY(lake_digest(lake, &rows, err));
done:
    silt_snapshot_free(snapshot);
    return status;
}

silt_status run_refresh(Lake *lake, const char *unused, silt_error *err)
{
    (void)unused;
    const silt_snapshot_options options = {
        .size = sizeof options, .has_version = true, .version = 1, .materialise = true};
    const silt_files_options with_stats = {.size = sizeof with_stats, .stats = true};
    silt_snapshot *old = NULL;
    silt_snapshot *latest = NULL;
    struct ArrowArrayStream rows;
    bool was_replaced = false;
    silt_status status = SILT_OK;
    SILT_TRY(silt_snapshot_load(&old, lake->tables[0], &options, err));
    SILT_TRY(silt_snapshot_refresh(&latest, &was_replaced, old, err));
    SILT_TRY(silt_snapshot_files(&rows, latest, &with_stats, err));
    SILT_TRY(lake_digest(lake, &rows, err));
    lake->answer += was_replaced;
done:
    silt_snapshot_free(latest);
    silt_snapshot_free(old);
    return status;
}

static void ignore_fault(void *user, const char *message)
{
    (void)user, (void)message;
}

silt_status run_verify(Lake *lake, const char *unused, silt_error *err)
{
    (void)unused;
    silt_verify_result result = SILT_VERIFY_RESULT_INIT;
    silt_snapshot *snapshot = NULL;
    TRY(silt_snapshot_open(&snapshot, lake->tables[0], SILT_LATEST, err));
    const silt_status status = silt_snapshot_verify(&result, snapshot, ignore_fault, NULL, err);
    lake->answer = (uint64_t)(result.faults * 1000000 + result.files * 1000 + result.rows);
    silt_snapshot_free(snapshot);
    return status;
}
