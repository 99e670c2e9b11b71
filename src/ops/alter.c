#include "ops/alter.h"

#include <strings.h>

#include "log/property_advice.h"
#include "ops/alter_columns.h"
#include "ops/redefine.h"
#include "ops/target.h"
#include "json/write.h"

static silt_status check_unset(const Txn *txn, const char *key, silt_error *err)
{
    const Property property = property_from_key(key);
    if (strncasecmp(key, FEATURE_PREFIX, strlen(FEATURE_PREFIX)) == 0 ||
        property == PROPERTY_MIN_READER_VERSION || property == PROPERTY_MIN_WRITER_VERSION) {
        return FAIL(err, SILT_ERROR_INVALID, "%s cannot be unset: silt never lowers a protocol",
                    key);
    }
    if (!pairs_find(txn->definition->metadata.configuration, key)) {
        runtime_warn(txn->store->rt, "%s has no property %s to unset", txn->store->root, key);
    }
    return SILT_OK;
}

static silt_status change_properties(Txn *txn, const Alteration *alteration, silt_error *err)
{
    DefinitionChange change = {.unset = alteration->unset, .set = alteration->set};
    for (size_t i = 0; i < change.unset.count; i++) {
        TRY(check_unset(txn, change.unset.items[i], err));
    }
    if (alteration->cluster_columns.count > 0) {
        TRY(pairs_set(&change.set, &txn->arena, CLUSTERING_PROPERTY, slice_of("supported"), err));
    }
    return target_alter(txn, &change, err);
}

static silt_status change_all(Txn *txn, const Alteration *alteration, silt_error *err)
{
    TRY(change_properties(txn, alteration, err));
    for (size_t i = 0; i < alteration->drop.count; i++) {
        TRY(alter_drop_column(txn, alteration->drop.items[i], err));
    }
    for (size_t i = 0; i < alteration->rename.count; i++) {
        TRY(alter_rename_column(txn, alteration->rename.items[i].key,
                                alteration->rename.items[i].value.data, err));
    }
    for (size_t i = 0; i < alteration->add.count; i++) {
        TRY(alter_add_columns(txn, alteration->add.items[i], err));
    }
    for (size_t i = 0; i < alteration->widen.count; i++) {
        TRY(alter_widen_columns(txn, alteration->widen.items[i], err));
    }
    if (alteration->sets_clustering && definition_supports(txn->definition, FEATURE_CLUSTERING)) {
        return redefine_clustering(txn, alteration->cluster_columns, err);
    }
    return SILT_OK;
}

static silt_status set_pairs(Txn *txn, const char *key, Pairs pairs, silt_error *err)
{
    Buffer text = buffer_make(txn->arena.mem);
    const char *json = NULL;
    json_open(&text, '{');
    for (size_t i = 0; i < pairs.count; i++) {
        json_put_text(&text, pairs.items[i].key, pairs.items[i].value.data);
    }
    json_close(&text, '}');
    TRY(arena_keep_buffer(&json, &txn->arena, &text, err));
    return txn_set_parameter(txn, key, json, err);
}

/* One kind of change gets Spark's name for it. */
static silt_status describe(Txn *txn, const Alteration *alteration, silt_error *err)
{
    const struct {
        const char *operation;
        const char *key;
        Names names;
        Pairs pairs;
    } kinds[] = {
        {"UNSET TBLPROPERTIES", "unset", .names = alteration->unset},
        {"SET TBLPROPERTIES", "properties", .pairs = alteration->set},
        {"DROP COLUMNS", "dropped", .names = alteration->drop},
        {"RENAME COLUMN", "renamed", .pairs = alteration->rename},
        {"ADD COLUMNS", "added", .names = alteration->add},
        {"CHANGE COLUMN", "widened", .names = alteration->widen},
        {"CLUSTER BY", "clusterBy", .names = alteration->cluster_columns},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].names.count + kinds[i].pairs.count > 0) {
            txn->operation = txn->parameters.count == 0 ? kinds[i].operation : "ALTER TABLE";
            TRY(kinds[i].pairs.count ? set_pairs(txn, kinds[i].key, kinds[i].pairs, err)
                                     : txn_set_names(txn, kinds[i].key, kinds[i].names, err));
        }
    }
    return SILT_OK;
}

silt_status table_alter(Commit *commit, Store *store, const Alteration *alteration, silt_error *err)
{
    Txn *txn = NULL;
    *commit = (Commit){.version = NO_VERSION};
    TRY(target_begin_latest(&txn, store, "ALTER TABLE", err));
    silt_status status = change_all(txn, alteration, err);
    SILT_TRY(WITH_PLACE(status, err, "%s", store->root));
    advise_on_stats_columns(store->rt, alteration->set, txn->definition);
    SILT_TRY(redefine_prepare(txn, err));
    SILT_TRY(describe(txn, alteration, err));
    SILT_TRY(txn_has_effect(txn) ? txn_commit(commit, txn, err) : SILT_OK);
done:
    mem_release(txn);
    return status;
}
