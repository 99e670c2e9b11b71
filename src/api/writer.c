/* The sync writer. */
#include "sync/writer.h"

#include "api/handles.h"
#include "base/clock.h"
#include "json/parse.h"

#define DEFAULT_MAX_LAG 5000
#define DEFAULT_MAX_MEMORY (1024 * MIB)
#define MEMORY_SHARE 2 /* of the context's limit */

struct silt_writer {
    silt_table *root;
    Writer *inner;
    silt_writer_options options;
};

static void finalize(void *object)
{
    silt_writer *writer = object;
    if (writer->inner) {
        writer_close(writer->inner);
    }
    mem_release(writer->inner);
    mem_release(writer->root);
}

static void pass_commit(void *state, const char *table, const char *operation, const Commit *commit,
                        int64_t micros)
{
    const silt_writer_options *options = state;
    silt_commit_result result = SILT_COMMIT_RESULT_INIT;
    if (options->on_commit) {
        (void)api_give_commit(&result, commit, SILT_OK);
        options->on_commit(options->user, table, operation, &result, micros / MICROS_PER_MILLI);
    }
}

static void pass_failure(void *state, const char *origin, const silt_error *cause)
{
    const silt_writer_options *options = state;
    if (options->on_failure) {
        options->on_failure(options->user, origin, cause);
    }
}

static silt_status start(silt_writer *writer, Storage *storage, silt_error *err)
{
    const silt_writer_options *given = &writer->options;
    Arena arena = arena_make(writer->root->store->rt->mem);
    WriterOptions options = {
        .storage = storage,
        .max_lag = given->has_max_lag || given->max_lag ? given->max_lag : DEFAULT_MAX_LAG,
        .max_memory = given->max_memory ? (size_t)given->max_memory : DEFAULT_MAX_MEMORY,
        .observer = {pass_commit, pass_failure, &writer->options},
    };
    silt_status status = SILT_OK;
    SILT_TRY(api_storage_options(&options.storage_options, &arena, given->tables, err));
    SILT_TRY(api_creation(&options.creation, &arena, given->create, err));
    options.max_memory = allocator_share(storage->rt->mem, MEMORY_SHARE, options.max_memory);
    storage_limit_memory(storage, options.max_memory);
    SILT_TRY(writer_open(&writer->inner, writer->root->store, &options, err));
done:
    arena_free(&arena);
    return status;
}

silt_status silt_writer_open(silt_writer **writer, silt_context *context, const char *root,
                             const silt_writer_options *options, silt_error *err)
{
    silt_writer_options own;
    TRY(TAKE_OPTIONS(own, options, err));
    REQUIRE(writer && context && root, err);
    REQUIRE(own.max_lag >= 0 && own.max_memory >= 0, err);
    silt_writer *made = mem_object(context->rt->mem, sizeof *made, finalize);
    TRY(allocated(made, err));
    made->options = own;
    silt_status status = SILT_OK;
    SILT_TRY(silt_table_open(&made->root, context, root, own.tables, err));
    SILT_TRY(start(made, context->storage, err));
    MOVE(writer, made);
done:
    mem_release(made);
    return status;
}

silt_status silt_writer_flush(silt_writer *writer, silt_error *err)
{
    REQUIRE(writer, err);
    return writer_flush(writer->inner, err);
}

void silt_writer_free(silt_writer *writer)
{
    mem_release(writer);
}

bool silt_writer_wait_for_room(silt_writer *writer, int64_t timeout)
{
    return writer_wait_for_room(writer->inner, MAX(timeout, 0));
}

static silt_origin_state public_state(const OriginState *state)
{
    return (silt_origin_state){
        .size = sizeof(silt_origin_state),
        .is_known = state->is_known,
        .has_memory = state->memory.is_set,
        .has_durable = state->durable.is_set,
        .memory = state->memory.value,
        .durable = state->durable.value,
    };
}

silt_status silt_writer_origin(silt_origin_state *state, silt_writer *writer, const char *origin,
                               silt_error *err)
{
    REQUIRE(writer && origin, err);
    OriginState found;
    TRY(writer_origin(&found, writer->inner, origin, err));
    const silt_origin_state own = public_state(&found);
    GIVE_RESULT(state, own);
    return SILT_OK;
}

typedef struct Visitor {
    void (*visit)(void *user, const char *origin, const silt_origin_state *state);
    void *user;
} Visitor;

static void pass_origin(void *state, const char *origin, const OriginState *known)
{
    const Visitor *visitor = state;
    const silt_origin_state own = public_state(known);
    visitor->visit(visitor->user, origin, &own);
}

silt_status silt_writer_origins(silt_writer *writer,
                                void (*visit)(void *user, const char *origin,
                                              const silt_origin_state *state),
                                void *user, silt_error *err)
{
    REQUIRE(writer && visit, err);
    return writer_each_origin(writer->inner, pass_origin, &(Visitor){visit, user}, err);
}

silt_status silt_writer_take_failure(silt_writer *writer, const char *origin, silt_error *err)
{
    REQUIRE(writer && origin, err);
    return writer_take_failure(writer->inner, origin, err);
}

silt_status silt_writer_table_sequence(bool *found, uint64_t *sequence, silt_writer *writer,
                                       const char *table, const char *origin, silt_error *err)
{
    REQUIRE(found && sequence && writer && table && origin, err);
    Sequence stored;
    TRY(writer_table_sequence(&stored, writer->inner, table, origin, err));
    *found = stored.is_set;
    *sequence = stored.value;
    return SILT_OK;
}

silt_status silt_writer_replace(silt_commit_result *result, silt_writer *writer, const char *table,
                                silt_input *input, const char *origin, uint64_t sequence,
                                silt_error *err)
{
    REQUIRE(writer && table && input && origin, err);
    Commit commit = {.version = NO_VERSION};
    const silt_status status =
        writer_replace(&commit, writer->inner, table, api_input(input), origin, sequence, err);
    return api_give_commit(result, &commit, status);
}

silt_status silt_writer_set_note(silt_writer *writer, const char *key, const char *text,
                                 silt_error *err)
{
    REQUIRE(writer && key && json_is_utf8(slice_of(key)), err);
    REQUIRE(!text || json_is_utf8(slice_of(text)), err);
    return ledger_write_note(writer->root->store, key, text, err);
}

silt_status silt_writer_note(silt_writer *writer, const char *key,
                             void (*visit)(void *user, const char *text), void *user,
                             silt_error *err)
{
    REQUIRE(writer && key && visit, err);
    Store *root = writer->root->store;
    Arena arena = arena_make(root->rt->mem);
    const char *text = NULL;
    const silt_status status = ledger_read_note(&text, &arena, root, key, err);
    if (status == SILT_OK && text) {
        visit(user, text);
    }
    arena_free(&arena);
    return status;
}

void silt_writer_statistics(silt_writer_stats *stats, silt_writer *writer)
{
    const WriterStats counts = writer_stats(writer->inner);
    const silt_writer_stats own = {
        .transactions = counts.transactions,
        .rows_in = counts.rows_in,
        .bytes_in = counts.bytes_in,
        .rows_skipped = counts.rows_skipped,
        .rows_squashed = counts.rows_squashed,
        .bytes_spilled = counts.bytes_spilled,
        .rows_buffered = counts.rows_buffered,
        .bytes_buffered = counts.bytes_buffered,
        .lag = counts.lag,
        .commits = counts.commits,
        .commit_micros = counts.commit_micros,
        .files_added = counts.files_added,
        .files_removed = counts.files_removed,
        .compactions = counts.compactions,
        .failures = counts.failures,
    };
    GIVE_RESULT(stats, own);
}

silt_status silt_changeset_begin(silt_changeset **changeset, silt_writer *writer,
                                 const char *origin, silt_error *err)
{
    REQUIRE(changeset && writer && origin, err);
    Changeset *begun = NULL;
    TRY(changeset_begin(&begun, writer->inner, origin, err));
    *changeset = (silt_changeset *)begun;
    return SILT_OK;
}
