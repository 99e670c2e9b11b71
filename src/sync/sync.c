#include "sync/sync.h"

#include <inttypes.h>

#include "sync/advice.h"
#include "sync/apply.h"
#include "sync/events.h"

/* An input's batches, which are kept for the next try. */
typedef struct Held {
    Form form;
    Buffer batches; /* Column *, none of them empty */
    bool truncates; /* an event empties the table */
    size_t dropped; /* the batches before the last such event */
} Held;

/* The batches of all inputs. */
typedef struct ChunkList {
    Buffer chunks; /* Chunk */
    bool truncates;
    size_t dropped; /* those that come before the last truncate */
} ChunkList;

typedef struct Sync {
    Store *store;
    Input *const *inputs;
    size_t count;
    const SyncOptions *options;
    Arena arena;
    Creation creation;
    Held *held;
    bool has_read;
    const Definition *read_for; /* the table as it was when the text was typed; NULL if missing */
} Sync;

static silt_status hold_rows(Held *held, const Column *batch, size_t start, size_t end,
                             silt_error *err)
{
    Column *rows = NULL;
    if (start == end) {
        return SILT_OK;
    }
    if (end - start == batch->length) {
        rows = mem_retain(batch);
    } else {
        TRY(column_slice(&rows, held->batches.mem, batch, start, end - start, err));
    }
    return buffer_push_block(&held->batches, rows, err);
}

static silt_status hold_batch(void *state, const Input *input, const Column *batch,
                              int64_t first_row, silt_error *err)
{
    Held *held = state;
    if (batch->length > 0 && held->form.key_count == 0 && !held->form.has_events) {
        return FAIL(err, SILT_ERROR_INVALID, "%s: row %" PRId64 " has no key", input->name,
                    first_row + 1);
    }
    for (size_t start = 0; start < batch->length;) {
        const size_t end = events_find_truncate(&held->form, batch, start);
        TRY(hold_rows(held, batch, start, end, err));
        if (end < batch->length) {
            held->truncates = true;
            held->dropped = BUFFER_COUNT(&held->batches, Column *);
        }
        start = end + 1;
    }
    return SILT_OK;
}

static bool needs_reading(const Sync *sync, const Snapshot *base)
{
    if (!sync->has_read || !base || !sync->read_for) {
        return !sync->has_read || (base != NULL) != (sync->read_for != NULL);
    }
    return !field_same_type(&base->definition->schema, &sync->read_for->schema);
}

/*
 * Text is typed by the table, so it is read again if another writer has changed the schema. Values
 * of known columns come as text, to be cast only if they are used.
 */
static silt_status read_inputs(Sync *sync, const Snapshot *base, silt_error *err)
{
    const Names keys = sync->options->key_columns;
    const TextTypeOptions text = {
        .known = base ? &base->definition->schema : NULL,
        .stem = keys.count ? NULL : form_role_stem,
        .defer_known = true,
        .event_keys = {keys.items, keys.count},
    };
    TRY(inputs_prepare(sync->inputs, sync->count, &text, true, err));
    for (size_t i = 0; i < sync->count; i++) {
        Held *held = &sync->held[i];
        if (!sync->has_read || sync->inputs[i]->text) {
            buffer_free_blocks(&held->batches);
            *held = (Held){.batches = buffer_make(sync->arena.mem)};
            TRY(form_read(&held->form, &sync->arena, sync->inputs[i], keys, err));
            TRY(inputs_each(&sync->inputs[i], 1, "reading", hold_batch, held, err));
        }
    }
    mem_release(sync->read_for);
    sync->read_for = base ? mem_retain(base->definition) : NULL;
    sync->has_read = true;
    return SILT_OK;
}

static silt_status check_keys(const Sync *sync, const Definition *table, silt_error *err)
{
    const Form *first = NULL;
    for (size_t i = 0; i < sync->count; i++) {
        const Form *form = &sync->held[i].form;
        first = first && first->key_count ? first : form;
        if (form->key_count > 0 && !form_has_same_key(form, first)) {
            return FAIL(err, SILT_ERROR_INVALID, "%s: its key is not that of %s", form->input->name,
                        first->input->name);
        }
        TRY(form_check_key(form, table, err));
    }
    return SILT_OK;
}

/* NULL if there is no table, and nothing to make one from or for. */
static silt_status define(Definition **definition, Sync *sync, const Snapshot *base,
                          silt_error *err)
{
    const Field **schemas = ARENA_NEW(&sync->arena, const Field *, sync->count);
    bool is_needed = base || sync->options->origin;
    TRY(allocated(schemas, err));
    for (size_t i = 0; i < sync->count; i++) {
        schemas[i] = &sync->held[i].form.schema;
        is_needed |= schemas[i]->child_count > 0;
    }
    if (!is_needed) {
        return SILT_OK;
    }
    TRY(base ? SILT_OK : target_check_inputs(sync->store, sync->inputs, sync->count, err));
    TRY(target_define(definition, sync->store, base ? base->definition : NULL, schemas, sync->count,
                      &sync->options->creation, true, err));
    return check_keys(sync, base ? base->definition : *definition, err);
}

static silt_status list_chunks(ChunkList *list, const Sync *sync, silt_error *err)
{
    Buffer *chunks = &list->chunks;
    for (size_t i = 0; i < sync->count; i++) {
        const Held *held = &sync->held[i];
        if (held->truncates) {
            list->truncates = true;
            list->dropped = BUFFER_COUNT(chunks, Chunk) + held->dropped;
        }
        Chunk chunk = {.form = &held->form};
        for (size_t k = 0; k < BUFFER_COUNT(&held->batches, Column *); k++) {
            chunk.batch = BUFFER_ITEMS(&held->batches, Column *)[k];
            buffer_append(chunks, &chunk, sizeof chunk);
            chunk.first_row += (int64_t)chunk.batch->length;
        }
    }
    return buffer_check(chunks, err);
}

/* A truncate undoes them, but an input that holds a bad change is refused all the same. */
static silt_status check_dropped(Widening *widening, const ChunkList *list, silt_error *err)
{
    if (list->dropped == 0) {
        return SILT_OK;
    }
    Changes changes;
    const silt_status status =
        changes_build(&changes, widening, widening->definition, BUFFER_ITEMS(&list->chunks, Chunk),
                      list->dropped, err);
    changes_free(&changes);
    return status;
}

static silt_status commit_chunks(Commit *commit, Apply *work, Widening *widening,
                                 const ChunkList *list, silt_error *err)
{
    const size_t count = BUFFER_COUNT(&list->chunks, Chunk) - list->dropped;
    const Chunk *kept = count ? BUFFER_ITEMS(&list->chunks, Chunk) + list->dropped : NULL;
    TRY(check_dropped(widening, list, err));
    TRY(apply_all(work, kept, count, err));
    return apply_commit(commit, work, err);
}

/* Where a value needs a wider column, it leaves `*definition` widened and commits nothing. */
static silt_status apply(bool *has_widened, Definition **definition, Commit *commit, Sync *sync,
                         const Snapshot *base, const ChunkList *list, silt_error *err)
{
    Widening widening = widening_make(sync->store->rt, *definition);
    Txn *txn = NULL;
    Apply *work = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(
        target_begin(&txn, sync->store, base, *definition, &sync->options->creation, "SYNC", err));
    SILT_TRY(sync->options->origin
                 ? sync_set_sequence(txn, sync->options->origin, sync->options->sequence, err)
                 : SILT_OK);
    SILT_TRY(apply_open(&work, txn, &widening, (ApplyOptions){.truncates = list->truncates}, err));
    status = commit_chunks(commit, work, &widening, list, err);
    *has_widened = status == SILT_ERROR_INVALID && widening.has_changed;
    if (*has_widened) {
        Definition *wider = NULL;
        SILT_TRY(widening_define(&wider, &widening, err));
        mem_release(*definition);
        *definition = wider;
    }
done:
    mem_release(work);
    mem_release(txn);
    widening_free(&widening);
    return status;
}

static void advise(Sync *sync, const Snapshot *base, const Definition *definition)
{
    for (size_t i = 0; i < sync->count; i++) {
        const Form *form = &sync->held[i].form;
        if (!base) {
            advise_on_new_key(sync->store->rt, form);
        } else if (definition->schema.child_count > base->definition->schema.child_count) {
            advise_on_new_columns(&sync->arena, form, base);
        }
    }
}

static silt_status commit_on(Commit *commit, Sync *sync, const Snapshot *base, silt_error *err)
{
    ChunkList list = {.chunks = buffer_make(sync->arena.mem)};
    Definition *definition = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(needs_reading(sync, base) ? read_inputs(sync, base, err) : SILT_OK);
    SILT_TRY(define(&definition, sync, base, err));
    SILT_TRY(list_chunks(&list, sync, err));
    for (bool is_due = definition != NULL; is_due;) {
        SILT_TRY(apply(&is_due, &definition, commit, sync, base, &list, err));
    }
    if (definition && commit->version != NO_VERSION) {
        advise(sync, base, definition);
    }
done:
    mem_release(definition);
    buffer_free(&list.chunks);
    return status;
}

static silt_status try_once(Commit *commit, Sync *sync, silt_error *err)
{
    Target target;
    *commit = (Commit){.version = NO_VERSION, .attempts = commit->attempts};
    TRY(target_find(&target, sync->store, &sync->creation, sync->options->origin, err));
    if (target.base) {
        /* They are ignored, and one warning of that is enough. */
        sync->creation.properties = (Pairs){0};
    }
    commit->skipped =
        target.has_app_version && sync->options->sequence <= (uint64_t)target.app_version;
    silt_status status = commit->skipped ? target_secure(target.base, err)
                                         : commit_on(commit, sync, target.base, err);
    if (status == SILT_ERROR_NOT_FOUND && target.base && target_was_cleaned(target.base)) {
        commit->conflict = CONFLICT_HISTORY;
        commit->conflict_version = target.base->version;
        status = FAIL(err, SILT_ERROR_CONFLICT,
                      "%s: conflict: version %" PRId64 " was cleaned away while it was being read",
                      sync->store->root, target.base->version);
    }
    mem_release(target.base);
    return status;
}

silt_status table_sync(Commit *commit, Store *store, Input *const *inputs, size_t count,
                       const SyncOptions *options, silt_error *err)
{
    Sync sync = {
        store, inputs, count, options, arena_make(store->rt->mem), .creation = options->creation};
    sync.held = ARENA_NEW(&sync.arena, Held, count);
    TRY(allocated(sync.held, err));
    commit->attempts = 0;
    Retry retry = retry_start(store->rt->commit_time_limit);
    silt_status status = try_once(commit, &sync, err);
    while (status == SILT_ERROR_CONFLICT && retry_wait(&retry)) {
        status = try_once(commit, &sync, err);
    }
    for (size_t i = 0; i < count; i++) {
        buffer_free_blocks(&sync.held[i].batches);
    }
    mem_release(sync.read_for);
    arena_free(&sync.arena);
    return status;
}
