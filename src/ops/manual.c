/* What the caller puts into such a transaction. manual_commit.c ends it. */
#include "ops/manual.h"

#include <inttypes.h>

#include "log/file_cursor.h"
#include "ops/adopt.h"
#include "ops/deletion.h"
#include "ops/target.h"
#include "scan/skipping.h"
#include "store/uri.h"

static void finalize(void *object)
{
    Manual *manual = object;
    hash_table_free(&manual->unwanted);
    mem_release(manual->rules);
    mem_release(manual->txn);
}

silt_status manual_begin(Manual **manual, const Snapshot *base, silt_error *err)
{
    Allocator *mem = base->store->rt->mem;
    silt_status status = definition_check_writing(base->definition, err);
    TRY(WITH_PLACE(status, err, "%s", base->store->root));
    Manual *made = mem_object(mem, sizeof *made, finalize);
    SILT_TRY(allocated(made, err));
    made->unwanted = hash_table_make(mem);
    SILT_TRY(txn_begin(&made->txn, base->store, base, base->definition, "COMMIT", err));
    MOVE(manual, made);
done:
    mem_release(made);
    return status;
}

silt_status manual_alter(Manual *manual, const DefinitionChange *change, silt_error *err)
{
    if (manual->txn->files->adds.size > 0) {
        return FAIL(err, SILT_ERROR_USAGE,
                    "the metadata and the protocol must be set before any file is added");
    }
    mem_release(manual->rules);
    manual->rules = NULL;
    const silt_status status = target_alter(manual->txn, change, err);
    return WITH_PLACE(status, err, "%s", manual->txn->store->root);
}

static silt_status ask_for_version(Pairs *asked, Arena *arena, Property property, int64_t version,
                                   int64_t present, silt_error *err)
{
    if (version < present) {
        return FAIL(err, SILT_ERROR_INVALID, "%s is %" PRId64 ", and silt never lowers a protocol",
                    property_key(property), present);
    }
    const char *text = arena_printf(arena, "%" PRId64, version);
    TRY(allocated(text, err));
    return pairs_set(asked, arena, property_key(property), slice_of(text), err);
}

static silt_status ask_for_features(Pairs *asked, Arena *arena, Names features, silt_error *err)
{
    for (size_t i = 0; i < features.count; i++) {
        const char *key = arena_printf(arena, FEATURE_PREFIX "%s", features.items[i]);
        TRY(allocated(key, err));
        TRY(pairs_set(asked, arena, key, slice_of("supported"), err));
    }
    return SILT_OK;
}

/* By way of the properties that ask for one, so that the result is always a sound protocol. */
silt_status manual_raise_protocol(Manual *manual, const Protocol *protocol, silt_error *err)
{
    const Protocol *present = &manual->txn->definition->protocol;
    Arena *arena = &manual->txn->arena;
    DefinitionChange change = {0};
    TRY(ask_for_version(&change.set, arena, PROPERTY_MIN_READER_VERSION,
                        protocol->min_reader_version, present->min_reader_version, err));
    TRY(ask_for_version(&change.set, arena, PROPERTY_MIN_WRITER_VERSION,
                        protocol->min_writer_version, present->min_writer_version, err));
    TRY(ask_for_features(&change.set, arena, protocol->reader_features, err));
    TRY(ask_for_features(&change.set, arena, protocol->writer_features, err));
    return manual_alter(manual, &change, err);
}

silt_status manual_set_domain(Manual *manual, const char *domain, const char *configuration,
                              silt_error *err)
{
    if (slice_starts_with(slice_of(domain), slice_of("delta."))) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "the domain %s belongs to a feature of the protocol, and cannot be set",
                    domain);
    }
    if (!definition_supports(manual->txn->definition, FEATURE_DOMAIN_METADATA)) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "%s: the domain %s takes the feature domainMetadata in the protocol",
                    manual->txn->store->root, domain);
    }
    return txn_set_domain(manual->txn, domain, configuration, err);
}

static silt_status open_rules(Manual *manual, silt_error *err)
{
    const Txn *txn = manual->txn;
    const silt_status status =
        manual->rules ? SILT_OK : rules_open(&manual->rules, txn->store->rt, txn->definition, err);
    return WITH_PLACE(status, err, "%s", txn->store->root);
}

/* To know whether the file is live already would take the list of files. */
static silt_status take_add(Manual *manual, const FileAction *add, silt_error *err)
{
    Txn *txn = manual->txn;
    TRY(txn_adopt_file(txn, add, err));
    txn->is_unchecked = true;
    txn->files->data_bytes += add->vector.storage_type ? 0 : add->size;
    manual->rows_added +=
        add->data_change ? deletion_count_rows(txn->store, txn->definition, add) : 0;
    return SILT_OK;
}

silt_status manual_add_parquet(Manual *manual, const char *path, silt_error *err)
{
    Arena arena = arena_make(manual->txn->arena.mem);
    FileAction add;
    silt_status status = SILT_OK;
    SILT_TRY(open_rules(manual, err));
    SILT_TRY(adopt_parquet(&add, &arena, manual->txn->store, manual->rules, path, err));
    SILT_TRY(take_add(manual, &add, err));
done:
    arena_free(&arena);
    return status;
}

silt_status manual_add(Manual *manual, const FileAction *add, silt_error *err)
{
    Arena arena = arena_make(manual->txn->arena.mem);
    FileAction checked = *add;
    silt_status status = SILT_OK;
    SILT_TRY(open_rules(manual, err));
    SILT_TRY(adopt_action(&checked, &arena, manual->txn->store, manual->rules, err));
    SILT_TRY(take_add(manual, &checked, err));
done:
    arena_free(&arena);
    return status;
}

silt_status manual_remove_path(Manual *manual, const char *path, silt_error *err)
{
    bool is_new = false;
    TRY(adopt_clean_path(&path, &manual->txn->arena, path, err));
    return hash_table_insert(&is_new, &manual->unwanted, slice_of(path), err);
}

silt_status manual_remove(Manual *manual, const FileAction *remove, silt_error *err)
{
    Txn *txn = manual->txn;
    bool is_removed = false;
    TRY(txn_removes(&is_removed, txn, remove, err));
    if (is_removed) {
        return FAIL(err, SILT_ERROR_INVALID, "%s: %s is removed twice", txn->store->root,
                    remove->path);
    }
    TRY(txn_remove_action(txn, remove, err));
    txn->is_unchecked = true;
    manual->rows_removed +=
        remove->data_change ? deletion_count_rows(txn->store, txn->base->definition, remove) : 0;
    return SILT_OK;
}

static silt_status read_files(Txn *txn, const ScanPlan *plan, silt_error *err)
{
    RowStream *actions = NULL;
    TRY(skipping_replay(&actions, txn->base, plan, ACTION_ADD, STATS_NONE, err));
    FileCursor cursor = file_cursor_over(txn->arena.mem, actions, ACTION_ADD);
    const FileAction *file = NULL;
    silt_status status = SILT_OK;
    do {
        SILT_TRY(file_cursor_next(&file, &cursor, err));
        SILT_TRY(file ? txn_read_file(txn, file, err) : SILT_OK);
    } while (file);
done:
    file_cursor_close(&cursor);
    return status;
}

silt_status manual_read_where(Manual *manual, const Expr *where, silt_error *err)
{
    Txn *txn = manual->txn;
    ScanPlan *plan = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(scan_plan_new(&plan, txn->base->definition, (Names){0}, where, err));
    SILT_TRY(txn_read_where(txn, plan, err));
    SILT_TRY(where ? read_files(txn, plan, err) : SILT_OK);
done:
    mem_release(plan);
    return status;
}

silt_status manual_read_path(Manual *manual, const char *path, silt_error *err)
{
    Buffer uri = buffer_make(manual->txn->arena.mem);
    FileAction file = file_action_make(path);
    TRY(txn_read_file(manual->txn, &file, err));
    uri_append_encoded(&uri, slice_of(path), "/");
    TRY(arena_keep_buffer(&file.path, &manual->txn->arena, &uri, err));
    return txn_read_file(manual->txn, &file, err);
}
