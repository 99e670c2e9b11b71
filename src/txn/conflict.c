#include "txn/conflict.h"

#include <inttypes.h>

#include "log/clustering.h"
#include "log/commit_info.h"
#include "log/replay.h"
#include "log/row_tracking.h"
#include "scan/skipping.h"

typedef struct Winner {
    Txn *txn;
    int64_t version;
    bool are_adds_ignored;
    Arena scratch;
    Buffer key;
    FileStats stats;
    size_t gravest; /* the first of the checks that has failed so far */
} Winner;

typedef silt_status (*Check)(bool *conflicts, Winner *winner, const Column *action, size_t row,
                             silt_error *err);

static silt_status always(bool *conflicts, Winner *winner, const Column *action, size_t row,
                          silt_error *err)
{
    (void)winner, (void)action, (void)row, (void)err;
    *conflicts = true;
    return SILT_OK;
}

static silt_status is_our_application(bool *conflicts, Winner *winner, const Column *action,
                                      size_t row, silt_error *err)
{
    (void)err;
    const Buffer *ours = &winner->txn->applications;
    for (size_t i = 0; i < BUFFER_COUNT(ours, AppTransaction); i++) {
        *conflicts |= slice_is(action_text(action, TXN_APP_ID, row),
                               BUFFER_ITEMS(ours, AppTransaction)[i].app_id);
    }
    return SILT_OK;
}

/* That of row tracking never conflicts: our rows simply take the ids after the winner's. */
static silt_status is_our_domain(bool *conflicts, Winner *winner, const Column *action, size_t row,
                                 silt_error *err)
{
    Txn *txn = winner->txn;
    const Slice name = action_text(action, DOMAIN_NAME, row);
    if (slice_is(name, ROW_TRACKING_DOMAIN) && action_number(action, DOMAIN_REMOVED, row) != true) {
        int64_t mark = -1;
        TRY(row_tracking_parse_mark(&mark, txn->arena.mem,
                                    action_text(action, DOMAIN_CONFIGURATION, row), err));
        txn->row_id_mark = MAX(txn->row_id_mark, mark);
    }
    for (size_t i = 0; i < BUFFER_COUNT(&txn->domains, DomainMetadata); i++) {
        *conflicts |= slice_is(name, BUFFER_ITEMS(&txn->domains, DomainMetadata)[i].domain);
    }
    return SILT_OK;
}

/* The clustering columns name fields of the schema, but change without a metadata action. */
static silt_status clusters_by_what_we_drop(bool *conflicts, Winner *winner, const Column *action,
                                            size_t row, silt_error *err)
{
    if (!txn_changes_metadata(winner->txn) ||
        !slice_is(action_text(action, DOMAIN_NAME, row), CLUSTERING_DOMAIN) ||
        action_number(action, DOMAIN_REMOVED, row) == true) {
        return SILT_OK;
    }
    const char *configuration = NULL;
    KeyFields columns;
    arena_reset(&winner->scratch);
    TRY(arena_keep(&configuration, &winner->scratch, action_text(action, DOMAIN_CONFIGURATION, row),
                   err));
    const silt_status status =
        clustering_parse(&columns, &winner->scratch, winner->txn->definition, configuration, err);
    *conflicts = status == SILT_ERROR_CORRUPT;
    return *conflicts ? SILT_OK : status;
}

/* By path alone: a new deletion vector changes the file's rows as much as its removal does. */
static silt_status is_among(bool *found, Winner *winner, const HashTable *paths,
                            const Column *action, size_t row, silt_error *err)
{
    winner->key.size = 0;
    replay_append_path_key(&winner->key, action_text(action, FILE_PATH, row));
    *found = hash_table_find(paths, buffer_slice(&winner->key)) != HASH_ABSENT;
    return buffer_check(&winner->key, err);
}

static silt_status do_we_remove(bool *conflicts, Winner *winner, const Column *action, size_t row,
                                silt_error *err)
{
    return is_among(conflicts, winner, &winner->txn->removed_paths, action, row, err);
}

static silt_status do_we_add(bool *conflicts, Winner *winner, const Column *action, size_t row,
                             silt_error *err)
{
    return is_among(conflicts, winner, &winner->txn->adopted_paths, action, row, err);
}

static silt_status did_we_read(bool *conflicts, Winner *winner, const Column *action, size_t row,
                               silt_error *err)
{
    const Reads *reads = &winner->txn->reads;
    *conflicts = reads->whole_table;
    return *conflicts ? SILT_OK : is_among(conflicts, winner, &reads->paths, action, row, err);
}

static silt_status would_we_have_read(bool *conflicts, Winner *winner, const Column *action,
                                      size_t row, silt_error *err)
{
    const Reads *reads = &winner->txn->reads;
    /* Rows that only moved are not new; if we read them, the removal of their old file conflicts.
     */
    if (winner->are_adds_ignored || action_number(action, FILE_DATA_CHANGE, row) == false) {
        return SILT_OK;
    }
    FileAction add;
    arena_reset(&winner->scratch);
    TRY(action_load_file(&add, &winner->scratch, action, row, err));
    *conflicts = reads->whole_table;
    for (size_t i = 0; i < BUFFER_COUNT(&reads->plans, ScanPlan *) && !*conflicts; i++) {
        *conflicts =
            skipping_admits_file(BUFFER_ITEMS(&reads->plans, ScanPlan *)[i], &add, &winner->stats);
    }
    return *conflicts || !reads->test ? SILT_OK : reads->test(conflicts, reads->state, &add, err);
}

/* The gravest first. The definition goes before the files, which are read in terms of it. */
static const struct {
    ActionKind kind;
    Conflict conflict;
    Check check;
    const char *deed;
} CHECKS[] = {
    {ACTION_PROTOCOL, CONFLICT_PROTOCOL, always, "changed the protocol"},
    {ACTION_METADATA, CONFLICT_METADATA, always, "changed the metadata"},
    {ACTION_TXN, CONFLICT_APPLICATION, is_our_application, "has the same application id"},
    {ACTION_DOMAIN, CONFLICT_DOMAIN, is_our_domain, "changed the same domain"},
    {ACTION_DOMAIN, CONFLICT_DOMAIN, clusters_by_what_we_drop,
     "clustered by a column that this one drops"},
    {ACTION_REMOVE, CONFLICT_FILE_REMOVED, do_we_remove, "removed a file that this one removes"},
    {ACTION_REMOVE, CONFLICT_FILE_READ, did_we_read, "removed a file that this one read"},
    {ACTION_ADD, CONFLICT_FILE_REMOVED, do_we_remove, "added again a file that this one removes"},
    {ACTION_ADD, CONFLICT_FILE_ADDED, do_we_add, "added a file that this one adds"},
    {ACTION_ADD, CONFLICT_FILE_ADDED, would_we_have_read, "added a file where this one read"},
};

static silt_status fail(Commit *commit, const Txn *txn, Conflict conflict, int64_t version,
                        const char *deed, silt_error *err)
{
    commit->conflict = conflict;
    commit->conflict_version = version;
    return FAIL(err, SILT_ERROR_CONFLICT, "%s: conflict: another writer's version %" PRId64 " %s",
                txn->store->root, version, deed);
}

static silt_status check_batch(void *state, const Column *batch, silt_error *err)
{
    Winner *winner = state;
    for (size_t i = 0; i < winner->gravest; i++) {
        const Column *action = batch->children[CHECKS[i].kind];
        bool conflicts = false;
        for (size_t row = 0; row < batch->length && !conflicts; row++) {
            if (!column_is_null(action, row)) {
                TRY(CHECKS[i].check(&conflicts, winner, action, row, err));
            }
        }
        winner->gravest = conflicts ? i : winner->gravest;
    }
    return SILT_OK;
}

static bool looks_for_rows(const Txn *txn)
{
    const Reads *reads = &txn->reads;
    return !txn->keeps_data && (reads->whole_table || reads->test || reads->plans.size > 0);
}

/* An append that passed a change of the metadata would not have been held to the new rules. */
static bool minds_blind_appends(const Txn *txn)
{
    return txn->is_serializable || txn_changes_metadata(txn) ||
           definition_property(txn->definition, PROPERTY_ISOLATION_LEVEL) == ISOLATION_SERIALIZABLE;
}

const char *conflict_isolation_name(const Txn *txn)
{
    if (txn->keeps_data) {
        return "SnapshotIsolation";
    }
    return minds_blind_appends(txn) ? "Serializable" : "WriteSerializable";
}

/* Under WriteSerializable a blind append counts as having come after us. */
static silt_status decide_on_adds(Winner *winner, silt_error *err)
{
    winner->are_adds_ignored = !looks_for_rows(winner->txn);
    if (winner->are_adds_ignored || minds_blind_appends(winner->txn)) {
        return SILT_OK;
    }
    LogLines lines;
    const Json *info = NULL;
    const silt_status status =
        commit_info_read(&info, &lines, winner->txn->store, winner->version, err);
    const Json *is_blind = json_member(info, "isBlindAppend");
    winner->are_adds_ignored = is_blind && slice_is(is_blind->text, "true");
    log_lines_close(&lines);
    return status;
}

/* Lines of other kinds are not even parsed, so a blind append passes a large commit quickly. */
static Wanted wanted_by(const Winner *winner)
{
    const Txn *txn = winner->txn;
    const bool has_paths = txn->removes.size > 0 || hash_table_count(&txn->adopted_paths) > 0;
    const bool minds_domains =
        txn->domains.size > 0 || row_tracking_assigns(txn->definition) || txn_changes_metadata(txn);
    Wanted wanted = WANT_DEFINITION;
    wanted |= txn->applications.size > 0 ? WANT(ACTION_TXN) : 0;
    wanted |= minds_domains ? WANT(ACTION_DOMAIN) : 0;
    wanted |= txn_is_blind_append(txn) ? 0 : WANT(ACTION_REMOVE);
    wanted |= has_paths ? WANT(ACTION_ADD) : 0;
    return wanted | (winner->are_adds_ignored ? 0 : WANT(ACTION_ADD) | WANT_ADD_STATS);
}

silt_status conflict_check_commit(Commit *commit, Txn *txn, int64_t version, silt_error *err)
{
    if (!txn->base) {
        return fail(commit, txn, CONFLICT_METADATA, version, "created the table", err);
    }
    Allocator *mem = txn->arena.mem;
    Winner winner = {txn, version, .scratch = arena_make(mem), .key = buffer_make(mem),
                     .gravest = COUNT_OF(CHECKS)};
    Arena arena = arena_make(mem);
    RowStream *actions = NULL;
    Field schema;
    silt_status status = SILT_OK;
    SILT_TRY(decide_on_adds(&winner, err));
    SILT_TRY(winner.are_adds_ignored ? SILT_OK : file_stats_init(&winner.stats, mem, err));
    SILT_TRY(action_schema(&schema, &arena, wanted_by(&winner), err));
    SILT_TRY(walk_json(&actions, txn->store, log_commit_path(version).text, &schema, err));
    SILT_TRY(row_stream_each(actions, check_batch, &winner, err));
    if (winner.gravest < COUNT_OF(CHECKS)) {
        status = fail(commit, txn, CHECKS[winner.gravest].conflict, version,
                      CHECKS[winner.gravest].deed, err);
    }
done:
    mem_release(actions);
    arena_free(&arena);
    file_stats_free(&winner.stats);
    arena_free(&winner.scratch);
    buffer_free(&winner.key);
    return status;
}

/* A table made meanwhile may already have lost its version 0. */
static silt_status check_still_missing(Commit *commit, const Txn *txn, silt_error *err)
{
    Segment *segment = NULL;
    TRY(segment_find(&segment, txn->store, LATEST_VERSION, err));
    const bool exists = segment != NULL;
    mem_release(segment);
    return exists ? fail(commit, txn, CONFLICT_METADATA, 0, "created the table", err) : SILT_OK;
}

silt_status conflict_check_history(Commit *commit, const Txn *txn, silt_error *err)
{
    if (!txn->base) {
        return check_still_missing(commit, txn, err);
    }
    FileFacts head = {0};
    const silt_status status = segment_stat_head(&head, txn->base->segment, err);
    if (status == SILT_ERROR_NOT_FOUND || (status == SILT_OK && head.tag != txn->base->head.tag)) {
        commit->conflict = CONFLICT_HISTORY;
        commit->conflict_version = txn->base->version;
        return FAIL(err, SILT_ERROR_CONFLICT,
                    "%s: conflict: version %" PRId64
                    ", which this writer read, has been cleaned away or replaced",
                    txn->store->root, txn->base->version);
    }
    return status;
}

/* The first version from `next` on that the log has passed, but has no commit for; or NO_VERSION.
 */
static int64_t find_hole(Listing listing, int64_t next)
{
    int64_t newest = NO_VERSION;
    for (size_t i = 0; i < listing.count; i++) {
        const LogFile *file = &listing.files[i];
        next += file->kind == LOG_COMMIT && file->version == next;
        newest = file->kind == LOG_CHECKSUM ? newest : MAX(newest, file->last_version);
    }
    return newest >= next ? next : NO_VERSION;
}

silt_status conflict_check_no_hole(Commit *commit, const Txn *txn, silt_error *err)
{
    const int64_t next = txn->base->version + 1;
    Arena arena = arena_make(txn->arena.mem);
    Listing listing = {0};
    const silt_status status = log_list(&listing, &arena, txn->store, next, err);
    const int64_t hole = status == SILT_OK ? find_hole(listing, next) : NO_VERSION;
    arena_free(&arena);
    if (hole == NO_VERSION) {
        return status;
    }
    /* A listing may miss a commit that was made while it ran. */
    FileFacts facts;
    const silt_status found = txn->store->stat(&facts, txn->store, log_commit_path(hole).text, err);
    if (found != SILT_ERROR_NOT_FOUND) {
        return found;
    }
    return fail(commit, txn, CONFLICT_HISTORY, hole,
                "has been cleaned away, so it cannot be checked", err);
}
