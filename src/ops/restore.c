/* Only the files that a commit since has named can differ, so only their keys are held. */
#include "ops/restore.h"

#include <inttypes.h>

#include "log/clustering.h"
#include "log/field_metadata.h"
#include "log/file_cursor.h"
#include "log/replay.h"
#include "log/schema.h"
#include "ops/deletion.h"
#include "ops/redefine.h"
#include "ops/target.h"
#include "scan/data_file.h"
#include "scan/vector.h"

typedef struct Restore {
    Txn *txn;
    const Snapshot *old;
    bool knows_touched; /* false if the log lacks some of those commits */
    HashTable touched;  /* paths */
    HashTable wanted;   /* the keys of the old version's files among those */
    HashTable present;  /* and of the latest version's */
    Buffer key;
    int64_t inserted;
    int64_t deleted;
} Restore;

static silt_status note_paths(void *state, const Column *batch, silt_error *err)
{
    Restore *restore = state;
    for (size_t row = 0; row < batch->length; row++) {
        const ActionKind kind = action_is(batch, ACTION_ADD, row) ? ACTION_ADD : ACTION_REMOVE;
        bool is_new = false;
        restore->key.size = 0;
        replay_append_path_key(&restore->key, action_text(batch->children[kind], FILE_PATH, row));
        TRY(buffer_check(&restore->key, err));
        TRY(hash_table_insert(&is_new, &restore->touched, buffer_slice(&restore->key), err));
    }
    return SILT_OK;
}

static silt_status find_touched(Restore *restore, silt_error *err)
{
    Txn *txn = restore->txn;
    const int64_t after = restore->old->version;
    Listing listing = {0};
    Segment *tail = NULL;
    RowStream *actions = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(log_list(&listing, &txn->arena, txn->store, after, err));
    restore->knows_touched =
        segment_tail(&tail, txn->store, listing, after, txn->base->version, NULL) == SILT_OK;
    if (restore->knows_touched) {
        SILT_TRY(walk_commits(&actions, tail, after, WANT(ACTION_ADD) | WANT(ACTION_REMOVE),
                              MERGE_IN_ORDER, err));
        SILT_TRY(row_stream_each(actions, note_paths, restore, err));
    }
done:
    mem_release(actions);
    mem_release(tail);
    return status;
}

/* Leaves the file's key, which is its path and its vector's id, in `key`. */
static bool is_touched(Restore *restore, const FileAction *file)
{
    Buffer *key = &restore->key;
    key->size = 0;
    replay_append_path_key(key, slice_of(file->path));
    if (restore->knows_touched &&
        hash_table_find(&restore->touched, buffer_slice(key)) == HASH_ABSENT) {
        return false;
    }
    const VectorDescriptor *vector = &file->vector;
    if (vector->storage_type) {
        buffer_printf(key, "%c%s%s@%" PRId64, '\0', vector->storage_type, vector->path_or_inline,
                      vector->offset);
    }
    return true;
}

typedef silt_status (*TouchedVisit)(Restore *restore, const FileAction *file, Slice key,
                                    silt_error *err);

static silt_status each_touched(Restore *restore, const Snapshot *snapshot, bool with_stats,
                                TouchedVisit visit, silt_error *err)
{
    FileCursor cursor;
    const FileAction *file = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(file_cursor_open(&cursor, snapshot, with_stats, err));
    do {
        SILT_TRY(file_cursor_next(&file, &cursor, err));
        const bool is_due = file && is_touched(restore, file);
        SILT_TRY(buffer_check(&restore->key, err));
        SILT_TRY(is_due ? visit(restore, file, buffer_slice(&restore->key), err) : SILT_OK);
    } while (file);
done:
    file_cursor_close(&cursor);
    return status;
}

static silt_status note_wanted(Restore *restore, const FileAction *file, Slice key, silt_error *err)
{
    (void)file;
    bool is_new = false;
    return hash_table_insert(&is_new, &restore->wanted, key, err);
}

static silt_status remove_unwanted(Restore *restore, const FileAction *file, Slice key,
                                   silt_error *err)
{
    Txn *txn = restore->txn;
    bool is_new = false;
    if (hash_table_find(&restore->wanted, key) != HASH_ABSENT) {
        return hash_table_insert(&is_new, &restore->present, key, err);
    }
    restore->deleted += deletion_count_rows(txn->store, txn->base->definition, file);
    return txn_remove_file(txn, file, err);
}

static silt_status add_absent(Restore *restore, const FileAction *file, Slice key, silt_error *err)
{
    if (hash_table_find(&restore->present, key) != HASH_ABSENT) {
        return SILT_OK;
    }
    FileAction add = *file;
    add.data_change = true;
    restore->inserted += deletion_count_rows(restore->txn->store, restore->old->definition, file);
    return txn_adopt_file(restore->txn, &add, err);
}

static silt_status check_readable(void *argument, size_t index, silt_error *err)
{
    const Restore *restore = argument;
    const Txn *txn = restore->txn;
    DataFile *file = NULL;
    const silt_status status =
        data_file_open(&file, txn->store, txn->definition,
                       &BUFFER_ITEMS(&txn->files->adds, FileAction)[index], err);
    mem_release(file);
    return WITH_PLACE(status, err, "version %" PRId64 " cannot be restored%s",
                      restore->old->version,
                      status == SILT_ERROR_NOT_FOUND ? ", perhaps since a vacuum" : "");
}

static silt_status check_present(Store *store, const FileAction *file, silt_error *err)
{
    Buffer path = buffer_make(store->rt->mem);
    FileFacts facts;
    silt_status status = SILT_OK;
    SILT_TRY(store_resolve(&path, store, slice_of(file->path), err));
    SILT_TRY(store->stat(&facts, store, buffer_text(&path), err));
    if (file->vector.storage_type && strcmp(file->vector.storage_type, "i") != 0) {
        path.size = 0;
        SILT_TRY(vector_resolve_path(&path, store, &file->vector, err));
        SILT_TRY(store->stat(&facts, store, buffer_text(&path), err));
    }
done:
    buffer_free(&path);
    return status;
}

/* A vacuum cannot know of a restore that has yet to commit. */
static silt_status check_still_present(const Txn *txn, silt_error *err)
{
    for (size_t i = 0; i < BUFFER_COUNT(&txn->files->adds, FileAction); i++) {
        const silt_status status =
            check_present(txn->store, &BUFFER_ITEMS(&txn->files->adds, FileAction)[i], err);
        TRY(WITH_PLACE(status, err, "a file went during the restore"));
    }
    return SILT_OK;
}

static silt_status restore_files(Restore *restore, silt_error *err)
{
    Txn *txn = restore->txn;
    TRY(find_touched(restore, err));
    TRY(each_touched(restore, restore->old, false, note_wanted, err));
    TRY(each_touched(restore, txn->base, true, remove_unwanted, err));
    TRY(each_touched(restore, restore->old, true, add_absent, err));
    return pool_for(txn->store->rt->pool, BUFFER_COUNT(&txn->files->adds, FileAction),
                    check_readable, restore, err);
}

/* No identity value may be given twice, even if its row is gone. */
static silt_status keep_marks(Definition *restored, const Definition *old, const Definition *latest,
                              silt_error *err)
{
    Arena *arena = &restored->arena;
    Field schema;
    bool has_moved = false;
    TRY(field_copy(&schema, arena, &old->schema, err));
    for (size_t i = 0; i < schema.child_count; i++) {
        const Field *stored =
            field_metadata_has(&schema.children[i], COLUMN_IDENTITY_START)
                ? field_find(&latest->physical, slice_of(old->physical.children[i].name))
                : NULL;
        const char *mark = NULL;
        if (stored) {
            TRY(field_metadata_get(&mark, arena, stored, COLUMN_IDENTITY_MARK, err));
        }
        TRY(mark ? field_metadata_set(&schema.children[i], arena, COLUMN_IDENTITY_MARK, mark, err)
                 : SILT_OK);
        has_moved |= mark != NULL;
    }
    Buffer text = buffer_make(arena->mem);
    if (has_moved) {
        schema_write_json(&text, &schema);
    }
    return has_moved ? arena_keep_buffer(&restored->metadata.schema_string, arena, &text, err)
                     : SILT_OK;
}

/* What writers keep for a feature describes the log as a whole, and so does not go back. */
static silt_status keep_internal_properties(Definition *restored, const Definition *latest,
                                            silt_error *err)
{
    Pairs *configuration = &restored->metadata.configuration;
    const bool is_stamped = definition_property(restored, PROPERTY_ENABLE_IN_COMMIT_TIMESTAMPS);
    for (Property property = 0; property < PROPERTY_COUNT; property++) {
        const bool dates_stamps = property == PROPERTY_IN_COMMIT_TIMESTAMP_TIME ||
                                  property == PROPERTY_IN_COMMIT_TIMESTAMP_VERSION;
        const char *value = definition_text(latest, property);
        if (dates_stamps && (!is_stamped || !value)) {
            TRY(pairs_remove(configuration, &restored->arena, property_key(property), err));
        } else if (value && (dates_stamps || property == PROPERTY_COLUMN_MAPPING_MAX_ID)) {
            TRY(pairs_set(configuration, &restored->arena, property_key(property), slice_of(value),
                          err));
        }
    }
    return SILT_OK;
}

/* Another writer may have dropped a feature since, which the old version's files need. */
static silt_status fill_restored(Definition *restored, const Definition *old,
                                 const Definition *latest, silt_error *err)
{
    TRY(protocol_copy(&restored->protocol, &restored->arena, &latest->protocol, err));
    if (old->features & ~latest->features) {
        TRY(protocol_raise(&restored->protocol, &restored->arena, old->features | latest->features,
                           false, err));
    }
    TRY(keep_marks(restored, old, latest, err));
    TRY(keep_internal_properties(restored, latest, err));
    TRY(definition_complete(restored, err));
    return definition_check_writing(restored, err);
}

static silt_status restore_definition(Restore *restore, silt_error *err)
{
    Txn *txn = restore->txn;
    const Definition *old = restore->old->definition;
    if (restore->old->version > txn->base->version ||
        strcmp(old->metadata.id, txn->definition->metadata.id) != 0) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "version %" PRId64 " is of another table that was here", restore->old->version);
    }
    TRY(protocol_check_writing(&old->protocol, err));
    Definition *restored = definition_derive(old);
    TRY(allocated(restored, err));
    const silt_status status = fill_restored(restored, old, txn->base->definition, err);
    txn_define(txn, restored);
    mem_release(restored);
    return status;
}

/* The clustering columns go with the schema. */
static silt_status restore_clustering(Restore *restore, silt_error *err)
{
    Txn *txn = restore->txn;
    const char *then = NULL;
    const char *now = NULL;
    if (!definition_supports(txn->definition, FEATURE_CLUSTERING)) {
        return SILT_OK;
    }
    TRY(snapshot_domain(&then, &txn->arena, restore->old, CLUSTERING_DOMAIN, err));
    TRY(snapshot_domain(&now, &txn->arena, txn->base, CLUSTERING_DOMAIN, err));
    if (!then) {
        return now ? redefine_clustering(txn, (Names){0}, err) : SILT_OK;
    }
    return now && strcmp(now, then) == 0 ? SILT_OK
                                         : txn_set_domain(txn, CLUSTERING_DOMAIN, then, err);
}

static silt_status describe(const Restore *restore, silt_error *err)
{
    Txn *txn = restore->txn;
    const char *version = arena_printf(&txn->arena, "%" PRId64, restore->old->version);
    TRY(allocated(version, err));
    TRY(txn_set_parameter(txn, "version", version, err));
    TRY(txn_set_metric(txn, "numRemovedFiles", (int64_t)BUFFER_COUNT(&txn->removes, FileAction),
                       err));
    return txn_set_metric(txn, "numRestoredFiles",
                          (int64_t)BUFFER_COUNT(&txn->files->adds, FileAction), err);
}

static silt_status run(Commit *commit, Restore *restore, silt_error *err)
{
    Txn *txn = restore->txn;
    txn->reads.whole_table = true;
    txn->is_serializable = true;
    txn->last_check = check_still_present;
    const silt_status status = restore_definition(restore, err);
    TRY(WITH_PLACE(status, err, "%s", txn->store->root));
    TRY(restore_clustering(restore, err));
    TRY(restore_files(restore, err));
    if (!txn_has_effect(txn)) {
        return SILT_OK;
    }
    TRY(describe(restore, err));
    commit->inserted = restore->inserted;
    commit->deleted = restore->deleted;
    return txn_commit(commit, txn, err);
}

silt_status table_restore(Commit *commit, const Snapshot *old, silt_error *err)
{
    Allocator *mem = old->store->rt->mem;
    Restore restore = {
        .old = old,
        .touched = hash_table_make(mem),
        .wanted = hash_table_make(mem),
        .present = hash_table_make(mem),
        .key = buffer_make(mem),
    };
    silt_status status = SILT_OK;
    *commit = (Commit){.version = NO_VERSION};
    SILT_TRY(target_begin_latest(&restore.txn, old->store, "RESTORE", err));
    SILT_TRY(run(commit, &restore, err));
done:
    buffer_free(&restore.key);
    hash_table_free(&restore.present);
    hash_table_free(&restore.wanted);
    hash_table_free(&restore.touched);
    mem_release(restore.txn);
    return status;
}
