/* Transactions. */
#include "api/pending.h"
#include "log/schema_edit.h"
#include "ops/manual.h"

struct silt_txn {
    Manual *manual;
    bool has_ended;
    int64_t version; /* that it committed, or else the one that it began on */
};

#define REQUIRE_OPEN(txn, err) REQUIRE((txn) && !(txn)->has_ended, err)

static void finalize(void *object)
{
    mem_release(((silt_txn *)object)->manual);
}

silt_status silt_txn_begin(silt_txn **txn, const silt_snapshot *snapshot, silt_error *err)
{
    REQUIRE(txn && snapshot, err);
    silt_txn *made = mem_object(snapshot->arena.mem, sizeof *made, finalize);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(made, err));
    SILT_TRY(manual_begin(&made->manual, snapshot->snapshot, err));
    made->version = snapshot->snapshot->version;
    MOVE(txn, made);
done:
    mem_release(made);
    return status;
}

/* Without its old mapping a column would get a new one, and so lose its values. */
static silt_status put_metadata(Manual *manual, DefinitionChange change, silt_error *err)
{
    Txn *txn = manual->txn;
    Field schema;
    if (change.schema) {
        TRY(field_copy(&schema, &txn->arena, change.schema, err));
        schema_inherit_metadata(&schema, &txn->arena, &txn->definition->schema);
        change.schema = &schema;
    }
    return manual_alter(manual, &change, err);
}

static silt_status put_info(Txn *txn, const PendingInfo *info, silt_error *err)
{
    TRY(info->operation ? arena_keep(&txn->operation, &txn->arena, slice_of(info->operation), err)
                        : SILT_OK);
    TRY(pairs_copy(&txn->parameters, &txn->arena, info->parameters, err));
    TRY(pairs_copy(&txn->metrics, &txn->arena, info->metrics, err));
    return pairs_copy(&txn->notes, &txn->arena, info->notes, err);
}

silt_status silt_txn_put(silt_txn *txn, const silt_pending_action *action, silt_error *err)
{
    REQUIRE_OPEN(txn, err);
    REQUIRE(action, err);
    Manual *manual = txn->manual;
    switch (action->kind) {
    case PENDING_ADD:
        return manual_add(manual, &action->file, err);
    case PENDING_REMOVE:
        return manual_remove(manual, &action->file, err);
    case PENDING_METADATA:
        return put_metadata(manual, action->metadata.change, err);
    case PENDING_PROTOCOL:
        return manual_raise_protocol(manual, &action->protocol, err);
    case PENDING_APP_VERSION:
        return txn_set_application(manual->txn, action->application.app_id,
                                   action->application.version, err);
    case PENDING_DOMAIN:
        return manual_set_domain(manual, action->domain.domain, action->domain.configuration, err);
    default:
        return put_info(manual->txn, &action->info, err);
    }
}

silt_status silt_txn_add_parquet(silt_txn *txn, const char *path, silt_error *err)
{
    REQUIRE_OPEN(txn, err);
    REQUIRE(path, err);
    return manual_add_parquet(txn->manual, path, err);
}

silt_status silt_txn_remove_file(silt_txn *txn, const char *path, silt_error *err)
{
    REQUIRE_OPEN(txn, err);
    REQUIRE(path, err);
    return manual_remove_path(txn->manual, path, err);
}

silt_status silt_txn_set_app_version(silt_txn *txn, const char *app_id, int64_t version,
                                     silt_error *err)
{
    REQUIRE_OPEN(txn, err);
    REQUIRE(app_id, err);
    return txn_set_application(txn->manual->txn, app_id, version, err);
}

silt_status silt_txn_read_file(silt_txn *txn, const char *path, silt_error *err)
{
    REQUIRE_OPEN(txn, err);
    REQUIRE(path, err);
    return manual_read_path(txn->manual, path, err);
}

silt_status silt_txn_read_where(silt_txn *txn, const silt_expr *where, silt_error *err)
{
    REQUIRE_OPEN(txn, err);
    REQUIRE(where, err);
    return manual_read_where(txn->manual, api_expr(where), err);
}

silt_status silt_txn_read_table(silt_txn *txn, silt_error *err)
{
    REQUIRE_OPEN(txn, err);
    return manual_read_where(txn->manual, NULL, err);
}

silt_status silt_txn_set_time_limit(silt_txn *txn, int64_t time_limit, silt_error *err)
{
    REQUIRE_OPEN(txn, err);
    REQUIRE(time_limit >= 0, err);
    txn->manual->txn->time_limit = time_limit;
    return SILT_OK;
}

silt_status silt_txn_commit(silt_commit_result *result, silt_txn *txn, silt_error *err)
{
    REQUIRE_OPEN(txn, err);
    Commit commit;
    txn->has_ended = true;
    const silt_status status = manual_commit(&commit, txn->manual, err);
    txn->version = MAX(txn->version, commit.version);
    return api_give_commit(result, &commit, status);
}

silt_status silt_txn_snapshot(silt_snapshot **snapshot, const silt_txn *txn, silt_error *err)
{
    REQUIRE(snapshot && txn && txn->has_ended, err);
    const silt_snapshot_options options = {.has_version = true, .version = txn->version};
    Snapshot *inner = NULL;
    TRY(snapshot_open(&inner, txn->manual->txn->store, txn->version, err));
    return api_wrap_snapshot(snapshot, inner, options, err);
}

void silt_txn_free(silt_txn *txn)
{
    mem_release(txn);
}
