/* What such a transaction has to look up and check before it may be committed. */
#include "log/file_cursor.h"
#include "log/replay.h"
#include "ops/deletion.h"
#include "ops/manual.h"
#include "ops/readding.h"
#include "ops/redefine.h"
#include "ops/target.h"
#include "store/uri.h"
#include "txn/conflict.h"

/* The live file that a path stands for: by its name on disk, or failing that by its URI. */
typedef struct Lookup {
    FileAction file;
    bool is_exact;
} Lookup;

static silt_status match_file(Lookup *lookups, Manual *manual, Buffer *key, const FileAction *file,
                              silt_error *err)
{
    key->size = 0;
    replay_append_path_key(key, slice_of(file->path));
    TRY(buffer_check(key, err));
    const size_t by_name = hash_table_find(&manual->unwanted, buffer_slice(key));
    const size_t number =
        by_name != HASH_ABSENT ? by_name : hash_table_find(&manual->unwanted, slice_of(file->path));
    if (number == HASH_ABSENT || lookups[number].is_exact) {
        return SILT_OK;
    }
    lookups[number].is_exact = by_name != HASH_ABSENT;
    return file_action_copy(&lookups[number].file, &manual->txn->arena, file, err);
}

static silt_status look_up(Lookup *lookups, Manual *manual, silt_error *err)
{
    Buffer key = buffer_make(manual->txn->arena.mem);
    FileCursor cursor;
    const FileAction *file = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(file_cursor_open(&cursor, manual->txn->base, true, err));
    do {
        SILT_TRY(file_cursor_next(&file, &cursor, err));
        SILT_TRY(file ? match_file(lookups, manual, &key, file, err) : SILT_OK);
    } while (file);
done:
    file_cursor_close(&cursor);
    buffer_free(&key);
    return status;
}

static silt_status remove_unwanted(Manual *manual, silt_error *err)
{
    Txn *txn = manual->txn;
    const size_t count = hash_table_count(&manual->unwanted);
    Lookup *lookups = ARENA_NEW(&txn->arena, Lookup, count);
    TRY(allocated(lookups, err));
    TRY(count ? look_up(lookups, manual, err) : SILT_OK);
    for (size_t i = 0; i < count; i++) {
        const FileAction *file = &lookups[i].file;
        bool is_removed = false;
        if (!file->path) {
            return FAIL(err, SILT_ERROR_NOT_FOUND, "%s: %.*s is not a live file of the table",
                        txn->store->root, SLICE_ARGS(hash_table_key(&manual->unwanted, i)));
        }
        TRY(txn_removes(&is_removed, txn, file, err));
        TRY(is_removed ? SILT_OK : txn_remove_file(txn, file, err));
        manual->rows_removed +=
            is_removed ? 0 : deletion_count_rows(txn->store, txn->base->definition, file);
    }
    return SILT_OK;
}

static bool changes_data(const Buffer *files)
{
    for (size_t i = 0; i < BUFFER_COUNT(files, FileAction); i++) {
        if (BUFFER_ITEMS(files, FileAction)[i].data_change) {
            return true;
        }
    }
    return false;
}

static void classify(Txn *txn)
{
    const bool adds = txn->files->adds.size > 0;
    const bool removes = txn->removes.size > 0;
    txn->keeps_data = (adds || removes) && !changes_data(&txn->files->adds) &&
                      !changes_data(&txn->removes) && !txn_changes_metadata(txn);
    txn->loses_row_ids = adds && removes;
}

/*
 * An add that was copied from another file's would share that file's row ids. So only a file that
 * is added again keeps them: beside its own remove, or in a commit that only restates files.
 */
static silt_status drop_foreign_row_ids(Txn *txn, silt_error *err)
{
    for (size_t i = 0; i < BUFFER_COUNT(&txn->files->adds, FileAction); i++) {
        FileAction *add = &BUFFER_ITEMS(&txn->files->adds, FileAction)[i];
        bool is_added_again = !add->data_change && txn->removes.size == 0;
        TRY(is_added_again ? SILT_OK : txn_removes(&is_added_again, txn, add, err));
        if (!is_added_again) {
            add->base_row_id = ABSENT;
            add->default_row_commit_version = ABSENT;
        }
    }
    return SILT_OK;
}

/* Their writer may not have made them durable, and the commit must not outlive them. */
static silt_status sync_added(Txn *txn, silt_error *err)
{
    const size_t count = BUFFER_COUNT(&txn->files->adds, FileAction);
    const char **paths = ARENA_NEW(&txn->arena, const char *, count);
    TRY(allocated(paths, err));
    for (size_t i = 0; i < count; i++) {
        Buffer path = buffer_make(txn->arena.mem);
        uri_append_decoded(&path, slice_of(BUFFER_ITEMS(&txn->files->adds, FileAction)[i].path));
        TRY(arena_keep_buffer(&paths[i], &txn->arena, &path, err));
    }
    return txn->store->sync(txn->store, paths, count, err);
}

static silt_status is_repeated(bool *repeated, const Txn *txn, silt_error *err)
{
    for (size_t i = 0; i < BUFFER_COUNT(&txn->applications, AppTransaction) && !*repeated; i++) {
        const AppTransaction *ours = &BUFFER_ITEMS(&txn->applications, AppTransaction)[i];
        int64_t stored = 0;
        TRY(snapshot_app_version(repeated, &stored, txn->base, ours->app_id, err));
        *repeated &= ours->version <= stored;
    }
    return SILT_OK;
}

silt_status manual_commit(Commit *commit, Manual *manual, silt_error *err)
{
    Txn *txn = manual->txn;
    *commit = (Commit){.version = NO_VERSION};
    TRY(conflict_check_history(commit, txn, err));
    TRY(conflict_check_no_hole(commit, txn, err));
    TRY(is_repeated(&commit->skipped, txn, err));
    if (commit->skipped) {
        return target_secure(txn->base, err);
    }
    TRY(remove_unwanted(manual, err));
    TRY(readding_check(txn, err));
    classify(txn);
    TRY(drop_foreign_row_ids(txn, err));
    TRY(sync_added(txn, err));
    TRY(redefine_prepare(txn, err));
    if (!txn_has_effect(txn) && txn->notes.count + txn->parameters.count == 0) {
        return SILT_OK;
    }
    commit->inserted = manual->rows_added;
    commit->deleted = manual->rows_removed;
    return txn_commit(commit, txn, err);
}
