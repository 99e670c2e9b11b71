/* The coordinator's side of a detached write. */
#include "ops/detached.h"

#include <inttypes.h>

#include "base/uuid.h"
#include "expr/wire.h"
#include "log/listing.h"
#include "store/uri.h"
#include "txn/conflict.h"
#include "json/write.h"

struct Coordinator {
    Store *store;
    Arena arena;
    AppendOptions options; /* only those that the commit looks at */
    Append append;
    UuidText id;
    Buffer ticket;
    int64_t task_count;
    HashTable tasks; /* the numbers of those that gave a receipt */
    HashTable paths; /* of their files, decoded */
    Buffer sizes;    /* int64_t, for each path */
    bool is_skipped;
    bool has_ended;
};

static void finalize(void *object)
{
    Coordinator *self = object;
    buffer_free(&self->sizes);
    hash_table_free(&self->paths);
    hash_table_free(&self->tasks);
    buffer_free(&self->ticket);
    append_free(&self->append);
    arena_free(&self->arena);
    mem_release(self->store);
}

static silt_status write_ticket(Coordinator *self, const Expr *where, silt_error *err)
{
    Buffer *out = &self->ticket;
    TRY(uuid_random_text(&self->id, err));
    packet_begin(out, TICKET);
    json_put_text(out, "write", self->id.text);
    json_put_integer(out, "feed", self->append.deletion.feed != NULL);
    expr_put_wire(out, "where", where);
    action_end(out);
    TRY(packet_put_definition(out, self->append.definition, err));
    return packet_seal(out, err);
}

static silt_status prepare(Coordinator *self, const AppendOptions *options, silt_error *err)
{
    Append *append = &self->append;
    TRY(append_begin(&self->is_skipped, append, err));
    if (self->is_skipped) {
        return SILT_OK;
    }
    const silt_status status = detached_check(append->definition, err);
    TRY(WITH_PLACE(status, err, "%s", self->store->root));
    TRY(load_check(&append->load, append->txn, err));
    return write_ticket(self, options->where, err);
}

/* From here on the append borrows nothing from the caller. */
static silt_status keep_options(Coordinator *self, const AppendOptions *options, silt_error *err)
{
    self->options = (AppendOptions){.app_version = options->app_version,
                                    .is_sequence = options->is_sequence,
                                    .replaces = options->replaces};
    self->append.options = &self->options;
    self->append.load.inputs = NULL;
    self->append.load.count = 0;
    const Slice app_id = options->app_id ? slice_of(options->app_id) : (Slice){0};
    return arena_keep(&self->options.app_id, &self->arena, app_id, err);
}

silt_status coordinator_begin(Coordinator **coordinator, Store *store, Input *const *samples,
                              size_t sample_count, const AppendOptions *options, int64_t task_count,
                              silt_error *err)
{
    Allocator *mem = store->rt->mem;
    Coordinator *made = mem_object(mem, sizeof *made, finalize);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(made, err));
    *made = (Coordinator){
        .store = mem_retain(store),
        .arena = arena_make(mem),
        .append = append_make(store, samples, sample_count, options),
        .ticket = buffer_make(mem),
        .task_count = task_count,
        .tasks = hash_table_make(mem),
        .paths = hash_table_make(mem),
        .sizes = buffer_make(mem),
    };
    SILT_TRY(prepare(made, options, err));
    SILT_TRY(keep_options(made, options, err));
    MOVE(coordinator, made);
done:
    mem_release(made);
    return status;
}

Slice coordinator_ticket(const Coordinator *coordinator)
{
    return buffer_slice(&coordinator->ticket);
}

static silt_status check_open(const Coordinator *self, silt_error *err)
{
    return self->has_ended
               ? FAIL(err, SILT_ERROR_USAGE, "%s: this write has ended", self->store->root)
               : SILT_OK;
}

static bool has_task(const Coordinator *self, int64_t task)
{
    return hash_table_find(&self->tasks, slice_make(&task, sizeof task)) != HASH_ABSENT;
}

static bool is_named_ours(const Coordinator *self, const char *path)
{
    const char *slash = strrchr(path, '/');
    return !self->is_skipped && strstr(slash ? slash : path, self->id.text) != NULL;
}

typedef struct Receipt {
    Packet packet;
    int64_t task;
    int64_t rows;
    Buffer files; /* FileAction: the adds, and then the cdcs */
    size_t add_count;
} Receipt;

static silt_status check_task(const Coordinator *self, Receipt *receipt, silt_error *err)
{
    const char *id = NULL;
    TRY(packet_text(&id, &receipt->packet, "write", err));
    TRY(packet_number(&receipt->task, &receipt->packet, "task", err));
    if (self->is_skipped || strcmp(id, self->id.text) != 0) {
        return FAIL(err, SILT_ERROR_INVALID, "the receipt belongs to another write");
    }
    if (self->task_count > 0 && receipt->task >= self->task_count) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "the receipt is of task %" PRId64 ", but the last task is %" PRId64,
                    receipt->task, self->task_count - 1);
    }
    if (has_task(self, receipt->task)) {
        return FAIL(err, SILT_ERROR_INVALID, "task %" PRId64 " has given a receipt already",
                    receipt->task);
    }
    return SILT_OK;
}

/* The path is judged as the store will get it, which is decoded. */
static silt_status check_new_file(const Coordinator *self, const FileAction *file,
                                  int64_t bytes_left, silt_error *err)
{
    Buffer decoded = buffer_make(self->arena.mem);
    buffer_append_byte(&decoded, '/');
    uri_append_decoded(&decoded, slice_of(file->path));
    const char *path = buffer_text(&decoded);
    const bool is_inside = strlen(path) == decoded.size && !strchr(file->path, ':') &&
                           !strstr(path, "//") && !strstr(path, "/../");
    const bool is_new = is_inside && is_named_ours(self, path) && file->size >= 0 &&
                        file->size <= bytes_left && !file->vector.storage_type &&
                        file->base_row_id == ABSENT;
    silt_status status = buffer_check(&decoded, err);
    if (status == SILT_OK && !is_new) {
        status =
            FAIL(err, SILT_ERROR_CORRUPT, "the receipt names %s, which no task wrote", file->path);
    }
    buffer_free(&decoded);
    return status;
}

static silt_status read_receipt(Receipt *receipt, const Coordinator *self, Slice bytes,
                                silt_error *err)
{
    Packet *packet = &receipt->packet;
    TRY(packet_open(packet, self->arena.mem, RECEIPT, bytes, err));
    TRY(check_task(self, receipt, err));
    TRY(packet_number(&receipt->rows, packet, "rows", err));
    TRY(packet_files(&receipt->files, &packet->arena, packet, ACTION_ADD, err));
    receipt->add_count = BUFFER_COUNT(&receipt->files, FileAction);
    TRY(packet_files(&receipt->files, &packet->arena, packet, ACTION_CDC, err));
    int64_t bytes_left = INT64_MAX - self->append.txn->files->data_bytes;
    for (size_t i = 0; i < BUFFER_COUNT(&receipt->files, FileAction); i++) {
        const FileAction *file = &BUFFER_ITEMS(&receipt->files, FileAction)[i];
        TRY(check_new_file(self, file, bytes_left, err));
        bytes_left -= file->size;
    }
    return receipt->rows <= INT64_MAX - self->append.load.rows
               ? SILT_OK
               : FAIL(err, SILT_ERROR_CORRUPT, "the receipt has no valid rows");
}

static silt_status take_file(Coordinator *self, FileRole role, const FileAction *file,
                             silt_error *err)
{
    Buffer path = buffer_make(self->arena.mem);
    bool is_new = false;
    silt_status status = SILT_OK;
    uri_append_decoded(&path, slice_of(file->path));
    SILT_TRY(buffer_check(&path, err));
    SILT_TRY(hash_table_insert(&is_new, &self->paths, buffer_slice(&path), err));
    if (!is_new) {
        SILT_TRY(FAIL(err, SILT_ERROR_CORRUPT, "receipts name %s twice", file->path));
    }
    SILT_TRY(buffer_push(&self->sizes, &file->size, sizeof file->size, err));
    SILT_TRY(new_files_add(self->append.txn->files, role, file, err));
done:
    buffer_free(&path);
    return status;
}

static silt_status take_receipt(Coordinator *self, const Receipt *receipt, silt_error *err)
{
    bool is_new = false;
    for (size_t i = 0; i < BUFFER_COUNT(&receipt->files, FileAction); i++) {
        TRY(take_file(self, i < receipt->add_count ? ROLE_DATA : ROLE_CHANGES,
                      &BUFFER_ITEMS(&receipt->files, FileAction)[i], err));
    }
    self->append.load.rows += receipt->rows;
    return hash_table_insert(&is_new, &self->tasks,
                             slice_make(&receipt->task, sizeof receipt->task), err);
}

silt_status coordinator_add(Coordinator *coordinator, Slice receipt, silt_error *err)
{
    TRY(check_open(coordinator, err));
    Receipt read = {.files = buffer_make(coordinator->arena.mem)};
    silt_status status = SILT_OK;
    SILT_TRY(read_receipt(&read, coordinator, receipt, err));
    status = take_receipt(coordinator, &read, err);
    /* A part of a task's rows must never be committed. */
    coordinator->has_ended = status != SILT_OK;
done:
    buffer_free(&read.files);
    packet_close(&read.packet);
    return WITH_PLACE(status, err, "%s", coordinator->store->root);
}

static silt_status check_all_tasks(const Coordinator *self, silt_error *err)
{
    for (int64_t task = 0; task < self->task_count; task++) {
        if (!has_task(self, task)) {
            return FAIL(err, SILT_ERROR_INVALID, "%s: task %" PRId64 " has given no receipt",
                        self->store->root, task);
        }
    }
    return SILT_OK;
}

/* A worker may have written to a disk of its own, and a vacuum may have come since. */
static silt_status check_file(void *coordinator, size_t index, silt_error *err)
{
    const Coordinator *self = coordinator;
    Buffer path = buffer_make(self->arena.mem);
    buffer_append_slice(&path, hash_table_key(&self->paths, index));
    const char *name = buffer_text(&path);
    FileFacts facts;
    silt_status status = SILT_OK;
    SILT_TRY(buffer_check(&path, err));
    SILT_TRY(runtime_check(self->store->rt, err));
    status = self->store->stat(&facts, self->store, name, err);
    SILT_TRY(WITH_PLACE(status, err, "the coordinator does not see a file that a task wrote"));
    if (facts.size != BUFFER_ITEMS(&self->sizes, int64_t)[index]) {
        status = FAIL(err, SILT_ERROR_CORRUPT, "%s: %s has changed since its task wrote it",
                      self->store->root, name);
    }
done:
    buffer_free(&path);
    return status;
}

/* If the version that was read is gone too, the append itself knows whether it can go on. */
static silt_status check_log(Commit *commit, const Txn *txn, silt_error *err)
{
    Commit ignored;
    const bool has_base = txn->base && conflict_check_history(&ignored, txn, NULL) == SILT_OK;
    return has_base ? conflict_check_no_hole(commit, txn, err) : SILT_OK;
}

silt_status coordinator_commit(Commit *commit, Coordinator *coordinator, silt_error *err)
{
    *commit = (Commit){.version = NO_VERSION};
    TRY(check_open(coordinator, err));
    coordinator->has_ended = true;
    commit->skipped = coordinator->is_skipped;
    if (commit->skipped) {
        return SILT_OK;
    }
    TRY(check_all_tasks(coordinator, err));
    TRY(pool_for(store_readers(coordinator->store), hash_table_count(&coordinator->paths),
                 check_file, coordinator, err));
    TRY(check_log(commit, coordinator->append.txn, err));
    return append_commit(commit, &coordinator->append, err);
}

typedef struct Sweep {
    const Coordinator *coordinator;
    Arena arena;
    Buffer paths; /* const char * */
} Sweep;

static silt_status consider(bool *enter, void *state, const StoreEntry *entry, silt_error *err)
{
    Sweep *sweep = state;
    const Coordinator *self = sweep->coordinator;
    *enter = strcmp(entry->name, LOG_FOLDER) != 0;
    const bool may_be_committed =
        self->append.txn->files->are_kept &&
        hash_table_find(&self->paths, slice_of(entry->path)) != HASH_ABSENT;
    if (entry->kind != ENTRY_FILE || !is_named_ours(self, entry->name) || may_be_committed) {
        return SILT_OK;
    }
    const char *path = NULL;
    TRY(arena_keep(&path, &sweep->arena, slice_of(entry->path), err));
    return buffer_push(&sweep->paths, &path, sizeof path, err);
}

silt_status coordinator_abort(Coordinator *coordinator, silt_error *err)
{
    Store *store = coordinator->store;
    Sweep sweep = {coordinator, arena_make(store->rt->mem), buffer_make(store->rt->mem)};
    silt_status status = SILT_OK;
    coordinator->has_ended = true;
    SILT_TRY(coordinator->is_skipped ? SILT_OK : store->walk(store, consider, &sweep, err));
    SILT_TRY(store_remove_all(store, BUFFER_ITEMS(&sweep.paths, const char *),
                              BUFFER_COUNT(&sweep.paths, const char *), err));
done:
    buffer_free(&sweep.paths);
    arena_free(&sweep.arena);
    return status;
}
