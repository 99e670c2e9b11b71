#include "log/replay.h"

#include "base/hash.h"
#include "column/select.h"
#include "log/checksum_file.h"
#include "store/uri.h"

/* Threads pay only when there is more to read than it takes to start them. */
#define FEW_COMMITS 8

/* A shorter replay is over too soon to be worth a report beside that of the work it serves. */
#define MANY_ACTIONS 100000

typedef struct Replay {
    RowStream stream;
    const Segment *segment;
    const HeldActions *held; /* if not NULL, it stands in for the checkpoint */
    int64_t tombstone_cutoff;
    bool *redefines; /* or NULL */
    Wanted wanted;
    const FileSieve *sieve; /* or NULL */
    Arena arena;
    Field schema;
    RowStream *source;
    bool is_in_checkpoint;
    bool ends_at_checkpoint;
    HashTable seen; /* each key after a byte that tells files, applications and domains apart */
    Buffer key;
    int64_t actions_read;
} Replay;

static void finalize(void *object)
{
    Replay *replay = object;
    mem_release(replay->source);
    hash_table_free(&replay->seen);
    buffer_free(&replay->key);
    arena_free(&replay->arena);
    mem_release(replay->sieve);
    mem_release(replay->held);
    mem_release(replay->segment);
}

void replay_append_path_key(Buffer *key, Slice path)
{
    Slice local;
    uri_append_decoded(key, uri_local_path(&local, path) ? local : path);
}

static void append_file_key(Buffer *key, const Column *action, size_t row)
{
    const Column *vector = action->children[FILE_VECTOR];
    replay_append_path_key(key, action_text(action, FILE_PATH, row));
    if (action_has_vector(action, row)) {
        const int64_t offset = action_number(vector, VECTOR_OFFSET, row);
        buffer_append_byte(key, '\0');
        buffer_append_slice(key, action_text(vector, VECTOR_STORAGE_TYPE, row));
        buffer_append_slice(key, action_text(vector, VECTOR_PATH_OR_INLINE, row));
        buffer_append(key, &offset, sizeof offset);
    }
}

static silt_status make_key(Buffer *key, const Column *action, ActionKind kind, size_t row,
                            silt_error *err)
{
    const bool is_file = WANT(kind) & WANT_FILES;
    key->size = 0;
    buffer_append_byte(key, (uint8_t)(is_file ? ACTION_ADD : kind));
    if (is_file) {
        append_file_key(key, action, row);
    } else {
        buffer_append_slice(key, action_text(action, ACTION_IDENTITY, row));
    }
    return buffer_check(key, err);
}

/* A checkpoint is reconciled already, so its keys need not be remembered. */
static silt_status is_newest(bool *newest, Replay *replay, const Column *action, ActionKind kind,
                             size_t row, silt_error *err)
{
    Buffer *key = &replay->key;
    TRY(make_key(key, action, kind, row, err));
    if (!replay->is_in_checkpoint) {
        return hash_table_insert(newest, &replay->seen, buffer_slice(key), err);
    }
    *newest = hash_table_find(&replay->seen, buffer_slice(key)) == HASH_ABSENT;
    return SILT_OK;
}

static bool is_wanted(const Replay *replay, const Column *action, ActionKind kind, size_t row)
{
    const bool has_expired = kind == ACTION_REMOVE && replay->is_in_checkpoint &&
                             action_number(action, FILE_TIME, row) < replay->tombstone_cutoff;
    return (replay->wanted & WANT(kind)) && !has_expired;
}

/* ACTION_KIND_COUNT for a row that has no action with a key. */
static ActionKind keyed_kind(const Column *batch, size_t row)
{
    static const ActionKind kinds[] = {ACTION_ADD, ACTION_REMOVE, ACTION_TXN, ACTION_DOMAIN};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (action_is(batch, kinds[i], row)) {
            return kinds[i];
        }
    }
    return ACTION_KIND_COUNT;
}

static silt_status mark_rows(uint8_t *keep, Replay *replay, const Column *batch, silt_error *err)
{
    const bool nothing_is_newer = replay->is_in_checkpoint && !hash_table_count(&replay->seen);
    /* Backwards, because within a commit, too, the later action wins. */
    for (size_t row = batch->length; row-- > 0;) {
        const ActionKind kind = keyed_kind(batch, row);
        if (kind == ACTION_KIND_COUNT) {
            continue;
        }
        const Column *action = batch->children[kind];
        bool newest = true;
        TRY(nothing_is_newer ? SILT_OK : is_newest(&newest, replay, action, kind, row, err));
        bitmap_put(keep, row, newest && is_wanted(replay, action, kind, row));
    }
    return SILT_OK;
}

static silt_status reconcile(Column **out, Replay *replay, const Column *batch, silt_error *err)
{
    Allocator *mem = replay->arena.mem;
    if (replay->redefines) {
        *replay->redefines |= batch->children[ACTION_PROTOCOL]->null_count < batch->length ||
                              batch->children[ACTION_METADATA]->null_count < batch->length;
    }
    uint8_t *keep = mem_zeroed(mem, bitmap_bytes(batch->length), 1);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(keep, err));
    SILT_TRY(mark_rows(keep, replay, batch, err));
    if (bitmap_find(keep, 0, batch->length, true) < batch->length) {
        SILT_TRY(column_filter(out, mem, batch, keep, err));
    }
done:
    mem_release(keep);
    return status;
}

/* In commits, adds and removes cancel one another, so neither can be read without the other. */
static Wanted wanted_of_commits(Wanted wanted)
{
    return wanted & WANT_FILES ? wanted | WANT_FILES : wanted;
}

static silt_status turn_to_checkpoint(Replay *replay, silt_error *err)
{
    mem_release(replay->source);
    replay->source = NULL;
    replay->is_in_checkpoint = true;
    if (replay->held) {
        return held_open(&replay->source, replay->held, err);
    }
    const MergeOrder order = replay->wanted & WANT_FILES ? MERGE_INTERLEAVED : MERGE_ON_DEMAND;
    return walk_checkpoint(&replay->source, replay->segment, replay->wanted, replay->sieve, order,
                           err);
}

/* A file that a commit names hides older ones even if it does not pass, so this comes second. */
static silt_status sieve_survivors(Column **batch, const Replay *replay, silt_error *err)
{
    const bool is_sieved = replay->is_in_checkpoint && !replay->held;
    return replay->sieve && !is_sieved ? sieve_apply(batch, replay->arena.mem, replay->sieve, err)
                                       : SILT_OK;
}

static void report_progress(Replay *replay, const Column *raw)
{
    replay->actions_read += (int64_t)raw->length;
    if (replay->actions_read >= MANY_ACTIONS) {
        runtime_progress(replay->segment->store->rt,
                         (Progress){"replaying", "files", replay->actions_read, 0});
    }
}

static silt_status next(Column **batch, RowStream *stream, silt_error *err)
{
    Replay *replay = (Replay *)stream;
    while (!*batch) {
        Column *raw = NULL;
        TRY(runtime_check(replay->segment->store->rt, err));
        TRY(row_stream_next(&raw, replay->source, err));
        if (raw) {
            report_progress(replay, raw);
            const silt_status status = reconcile(batch, replay, raw, err);
            mem_release(raw);
            TRY(status);
            TRY(*batch ? sieve_survivors(batch, replay, err) : SILT_OK);
        } else if (replay->is_in_checkpoint || replay->ends_at_checkpoint ||
                   (!replay->held && !replay->segment->checkpoint.count)) {
            break;
        } else {
            TRY(turn_to_checkpoint(replay, err));
        }
    }
    return SILT_OK;
}

/* Reads the segment's commits after version `after`, and then `held` or else its checkpoint. */
static silt_status start(RowStream **actions, const Segment *segment, int64_t after,
                         const HeldActions *held, Wanted wanted, silt_error *err)
{
    Allocator *mem = segment->store->rt->mem;
    const bool reads_ahead = (wanted & WANT_FILES) && segment->commits.count > FEW_COMMITS;
    Replay *replay = mem_object(mem, sizeof *replay, finalize);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(replay, err));
    replay->stream = (RowStream){.schema = &replay->schema, .next = next};
    replay->segment = mem_retain(segment);
    replay->held = mem_retain(held);
    replay->tombstone_cutoff = ABSENT;
    replay->wanted = wanted;
    replay->arena = arena_make(mem);
    replay->seen = hash_table_make(mem);
    replay->key = buffer_make(mem);
    SILT_TRY(action_schema(&replay->schema, &replay->arena, wanted & ~WANT_DEFINITION, err));
    SILT_TRY(walk_commits(&replay->source, segment, after, wanted_of_commits(wanted),
                          reads_ahead ? MERGE_IN_ORDER : MERGE_ON_DEMAND, err));
    *actions = mem_retain(replay);
done:
    mem_release(replay);
    return status;
}

silt_status replay_open(RowStream **actions, const Snapshot *snapshot, Wanted wanted,
                        silt_error *err)
{
    const int64_t after = snapshot->held ? snapshot->version : NO_VERSION;
    return start(actions, snapshot->segment, after, snapshot->held, wanted, err);
}

silt_status replay_open_sieved(RowStream **actions, const Snapshot *snapshot, Wanted wanted,
                               const FileSieve *sieve, silt_error *err)
{
    TRY(replay_open(actions, snapshot, wanted, err));
    ((Replay *)*actions)->sieve = mem_retain(sieve);
    return SILT_OK;
}

silt_status replay_open_commits(RowStream **actions, const Snapshot *snapshot, Wanted wanted,
                                silt_error *err)
{
    TRY(start(actions, snapshot->segment, NO_VERSION, NULL, wanted, err));
    ((Replay *)*actions)->ends_at_checkpoint = true;
    return SILT_OK;
}

silt_status replay_reconcile_older(Column **survivors, RowStream *commits, const Column *batch,
                                   silt_error *err)
{
    Replay *replay = (Replay *)commits;
    replay->is_in_checkpoint = true;
    *survivors = NULL;
    return reconcile(survivors, replay, batch, err);
}

silt_status replay_names_any(bool *is_named, const RowStream *commits, const Column *add,
                             silt_error *err)
{
    const Replay *replay = (const Replay *)commits;
    Buffer key = buffer_make(replay->arena.mem);
    silt_status status = SILT_OK;
    *is_named = false;
    for (size_t row = 0; row < add->length && !*is_named; row++) {
        SILT_TRY(make_key(&key, add, ACTION_ADD, row, err));
        *is_named = hash_table_find(&replay->seen, buffer_slice(&key)) != HASH_ABSENT;
    }
done:
    buffer_free(&key);
    return status;
}

silt_status replay_open_list(RowStream **actions, const Snapshot *snapshot, ActionKind kind,
                             silt_error *err)
{
    const Segment *segment = snapshot->segment;
    const int64_t version = segment->checksum_version;
    Checksum checksum = {0};
    HeldActions *listed = NULL;
    silt_status status = SILT_OK;
    if (!snapshot->held && version != NO_VERSION &&
        checksum_read(&checksum, snapshot->store, version, snapshot->definition) &&
        (checksum.listed & WANT(kind))) {
        SILT_TRY(held_of_batch(&listed, segment->arena.mem, checksum.actions, err));
        SILT_TRY(start(actions, segment, version, listed, WANT(kind), err));
    } else {
        SILT_TRY(replay_open(actions, snapshot, WANT(kind), err));
    }
done:
    mem_release(listed);
    mem_release(checksum.actions);
    return status;
}

silt_status replay_open_tail(RowStream **actions, bool *redefines, int64_t cutoff,
                             const Segment *tail, silt_error *err)
{
    TRY(start(actions, tail, NO_VERSION, NULL, WANT_HELD | WANT_DEFINITION, err));
    Replay *replay = (Replay *)*actions;
    replay->ends_at_checkpoint = true;
    replay->tombstone_cutoff = cutoff;
    replay->redefines = redefines;
    return SILT_OK;
}

static void append_hash(Buffer *hashes, Slice key)
{
    const uint32_t hash = (uint32_t)hash_bytes(key.data, key.size);
    buffer_append(hashes, &hash, sizeof hash);
}

silt_status replay_hash_batch(Buffer *hashes, const Column *batch, silt_error *err)
{
    Buffer key = buffer_make(hashes->mem);
    silt_status status = SILT_OK;
    for (size_t row = 0; row < batch->length; row++) {
        const ActionKind kind = keyed_kind(batch, row);
        SILT_TRY(make_key(&key, batch->children[kind], kind, row, err));
        append_hash(hashes, buffer_slice(&key));
    }
    SILT_TRY(buffer_check(hashes, err));
done:
    buffer_free(&key);
    return status;
}

silt_status replay_hash_seen(Buffer *hashes, const RowStream *commits, silt_error *err)
{
    const HashTable *seen = &((const Replay *)commits)->seen;
    for (size_t i = 0; i < hash_table_count(seen); i++) {
        append_hash(hashes, hash_table_key(seen, i));
    }
    return buffer_check(hashes, err);
}
