#include "ops/readding.h"

#include "log/file_cursor.h"
#include "log/replay.h"

static bool has_same_vector(const VectorDescriptor *a, const VectorDescriptor *b)
{
    if (!a->storage_type || !b->storage_type) {
        return !a->storage_type && !b->storage_type;
    }
    return strcmp(a->storage_type, b->storage_type) == 0 &&
           strcmp(a->path_or_inline, b->path_or_inline) == 0 && a->offset == b->offset;
}

/* The transaction's add of the same path; NULL if it has none. `key` is scratch space. */
static silt_status find_add(const FileAction **add, const Txn *txn, Buffer *key,
                            const FileAction *file, silt_error *err)
{
    key->size = 0;
    replay_append_path_key(key, slice_of(file->path));
    TRY(buffer_check(key, err));
    const size_t number = hash_table_find(&txn->adopted_paths, buffer_slice(key));
    *add = number == HASH_ABSENT ? NULL : &BUFFER_ITEMS(&txn->files->adds, FileAction)[number];
    return SILT_OK;
}

/* The order of a commit's actions means nothing, so it cannot both add and remove one file. */
static silt_status check_removes(const Txn *txn, Buffer *key, silt_error *err)
{
    for (size_t i = 0; i < BUFFER_COUNT(&txn->removes, FileAction); i++) {
        const FileAction *remove = &BUFFER_ITEMS(&txn->removes, FileAction)[i];
        const FileAction *add = NULL;
        TRY(find_add(&add, txn, key, remove, err));
        if (add && has_same_vector(&remove->vector, &add->vector)) {
            return FAIL(err, SILT_ERROR_INVALID, "%s: %s is both added and removed",
                        txn->store->root, remove->path);
        }
    }
    return SILT_OK;
}

static silt_status check_live_file(const Txn *txn, Buffer *key, const FileAction *live,
                                   silt_error *err)
{
    const FileAction *add = NULL;
    bool is_removed = false;
    TRY(find_add(&add, txn, key, live, err));
    if (!add || has_same_vector(&live->vector, &add->vector)) {
        return SILT_OK;
    }
    TRY(txn_removes(&is_removed, txn, live, err));
    if (is_removed) {
        return SILT_OK;
    }
    return FAIL(err, SILT_ERROR_INVALID,
                "%s: %s is live already, and its deletion vector differs, so its rows would be "
                "doubled; remove it in the same commit",
                txn->store->root, live->path);
}

/* Of the adds that the transaction does not remove too; INT64_MAX if there are none. */
static silt_status find_oldest_add(int64_t *oldest, const Txn *txn, silt_error *err)
{
    *oldest = INT64_MAX;
    for (size_t i = 0; i < BUFFER_COUNT(&txn->files->adds, FileAction); i++) {
        const FileAction *add = &BUFFER_ITEMS(&txn->files->adds, FileAction)[i];
        bool is_removed = false;
        TRY(txn_removes(&is_removed, txn, add, err));
        *oldest = is_removed ? *oldest : MIN(*oldest, add->time);
    }
    return SILT_OK;
}

/* No part of the log names a file that was written after it. Gives NULL if that leaves none. */
static silt_status open_log_since(RowStream **adds, const Snapshot *base, int64_t time,
                                  silt_error *err)
{
    const Listing checkpoint = base->segment->checkpoint;
    FileFacts facts = {.modified = time};
    if (base->head.modified < time) {
        return SILT_OK;
    }
    TRY(checkpoint.count ? base->store->stat(&facts, base->store, checkpoint.files[0].path, err)
                         : SILT_OK);
    return facts.modified < time && !base->held
               ? replay_open_commits(adds, base, WANT(ACTION_ADD), err)
               : replay_open(adds, base, WANT(ACTION_ADD), err);
}

static silt_status check_live_files(const Txn *txn, Buffer *key, silt_error *err)
{
    int64_t oldest = 0;
    RowStream *adds = NULL;
    TRY(find_oldest_add(&oldest, txn, err));
    TRY(open_log_since(&adds, txn->base, oldest, err));
    if (!adds) {
        return SILT_OK;
    }
    FileCursor cursor = file_cursor_over(txn->arena.mem, adds, ACTION_ADD);
    const FileAction *live = NULL;
    silt_status status = SILT_OK;
    do {
        SILT_TRY(file_cursor_next(&live, &cursor, err));
        SILT_TRY(live ? check_live_file(txn, key, live, err) : SILT_OK);
    } while (live);
done:
    file_cursor_close(&cursor);
    return status;
}

silt_status readding_check(const Txn *txn, silt_error *err)
{
    const bool has_vectors = definition_supports(txn->definition, FEATURE_DELETION_VECTORS);
    Buffer key = buffer_make(txn->arena.mem);
    silt_status status = SILT_OK;
    SILT_TRY(check_removes(txn, &key, err));
    SILT_TRY(has_vectors ? check_live_files(txn, &key, err) : SILT_OK);
done:
    buffer_free(&key);
    return status;
}
