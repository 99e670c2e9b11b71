#include "txn/attempt.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "log/checksum.h"
#include "log/commit_info.h"
#include "log/lines.h"
#include "log/row_tracking.h"
#include "scan/data_file.h"
#include "scan/stats.h"
#include "txn/conflict.h"
#include "write/stats_writer.h"
#include "json/write.h"

/* A commit's file gets a later time than the one before, unless that one's clock was far ahead. */
#define MAX_CLOCK_LEAD_MILLIS 1000

static bool is_stamped(const Definition *definition)
{
    return definition_has(definition, FEATURE_IN_COMMIT_TIMESTAMP);
}

static size_t add_count(const Txn *txn)
{
    return BUFFER_COUNT(&txn->files->adds, FileAction);
}

static FileAction *add_at(const Txn *txn, size_t index)
{
    return &BUFFER_ITEMS(&txn->files->adds, FileAction)[index];
}

/* A file takes as many ids as it has rows, and Spark wants that count in its statistics. */
static silt_status ensure_counted(FileAction *add, Txn *txn, FileStats *stats, silt_error *err)
{
    file_stats_reset_to(stats, add);
    if (add->base_row_id != ABSENT || file_stats_num_records(stats) != ABSENT) {
        return SILT_OK;
    }
    DataFile *file = NULL;
    file_stats_reset_to(stats, add);
    TRY(file_stats_parse(stats, err));
    TRY(data_file_open(&file, txn->store, txn->definition, add, err));
    Buffer text = buffer_make(txn->arena.mem);
    stats_write_counted(&text, file_stats_root(stats), file->footer->num_rows);
    mem_release(file);
    return arena_keep_buffer(&add->stats, &txn->arena, &text, err);
}

static silt_status prepare_row_ids(Txn *txn, silt_error *err)
{
    FileStats stats;
    silt_status status = SILT_OK;
    SILT_TRY(file_stats_init(&stats, txn->arena.mem, err));
    for (size_t i = 0; i < add_count(txn); i++) {
        SILT_TRY(ensure_counted(add_at(txn, i), txn, &stats, err));
    }
    SILT_TRY(txn->base ? row_tracking_load_mark(&txn->row_id_mark, txn->base, err) : SILT_OK);
done:
    file_stats_free(&stats);
    return status;
}

silt_status attempt_prepare(Attempt *attempt, silt_error *err)
{
    Txn *txn = attempt->txn;
    attempt->applications = buffer_make(txn->arena.mem);
    attempt->domains = buffer_make(txn->arena.mem);
    attempt->body = buffer_make(txn->arena.mem);
    txn->row_id_mark = -1;
    TRY(uuid_random_text(&attempt->id, err));
    const bool needs_ids = add_count(txn) > 0 && row_tracking_assigns(txn->definition);
    return needs_ids ? prepare_row_ids(txn, err) : SILT_OK;
}

void attempt_free(Attempt *attempt)
{
    buffer_free(&attempt->body);
    buffer_free(&attempt->domains);
    buffer_free(&attempt->applications);
    mem_release(attempt->definition);
}

static silt_status choose_time(Attempt *attempt, silt_error *err)
{
    const Txn *txn = attempt->txn;
    const int64_t previous = attempt->version - 1;
    attempt->time = clock_now();
    if (!txn->base) {
        return SILT_OK;
    }
    FileFacts facts = txn->base->head;
    if (is_stamped(txn->base->definition)) {
        TRY(commit_stamp(&facts.modified, txn->store, previous, err));
    } else if (previous != txn->base->version) {
        TRY(store_recall(&facts, txn->store, log_commit_path(previous).text, err));
    }
    if (is_stamped(txn->definition) || facts.modified < attempt->time + MAX_CLOCK_LEAD_MILLIS) {
        attempt->time = MAX(attempt->time, facts.modified + 1);
    }
    return SILT_OK;
}

/* The commit that turns in-commit timestamps on records its own version and time. */
static silt_status choose_definition(Attempt *attempt, silt_error *err)
{
    const Txn *txn = attempt->txn;
    mem_release(attempt->definition);
    if (!txn->base || !is_stamped(txn->definition) || is_stamped(txn->base->definition)) {
        attempt->definition = mem_retain(txn->definition);
        return SILT_OK;
    }
    Definition *stamped = definition_derive(txn->definition);
    attempt->definition = stamped;
    TRY(allocated(stamped, err));
    TRY(definition_set_number(stamped, PROPERTY_IN_COMMIT_TIMESTAMP_VERSION, attempt->version,
                              err));
    TRY(definition_set_number(stamped, PROPERTY_IN_COMMIT_TIMESTAMP_TIME, attempt->time, err));
    return definition_complete(stamped, err);
}

static void write_commit_info(Attempt *attempt)
{
    const Txn *txn = attempt->txn;
    Buffer *out = &attempt->body;
    action_begin(out, "commitInfo");
    if (is_stamped(txn->definition)) {
        json_put_integer(out, "inCommitTimestamp", attempt->time);
    }
    json_put_integer(out, "timestamp", attempt->time);
    json_put_text(out, "operation", txn->operation);
    pairs_write(out, "operationParameters", txn->parameters);
    if (txn->base) {
        json_put_integer(out, "readVersion", txn->base->version);
    }
    json_put_text(out, "isolationLevel", conflict_isolation_name(txn));
    json_put_boolean(out, "isBlindAppend", txn_is_blind_append(txn));
    pairs_write(out, "operationMetrics", txn->metrics);
    if (definition_has(txn->definition, FEATURE_ROW_TRACKING)) {
        const Pair preserved = {"delta.rowTracking.preserved",
                                slice_of(txn->loses_row_ids ? "false" : "true")};
        pairs_write(out, "tags", (Pairs){&preserved, 1});
    }
    for (size_t i = 0; i < txn->notes.count; i++) {
        json_put_text(out, txn->notes.items[i].key, txn->notes.items[i].value.data);
    }
    json_put_text(out, "engineInfo", "silt/" SILT_VERSION_TEXT);
    json_put_text(out, "txnId", attempt->id.text);
    action_end(out);
}

static void write_definition(Attempt *attempt)
{
    const Txn *txn = attempt->txn;
    if (txn_changes_protocol(txn)) {
        action_write_protocol(&attempt->body, &attempt->definition->protocol);
    }
    if (txn_changes_metadata(txn) || attempt->definition != txn->definition) {
        action_write_metadata(&attempt->body, &attempt->definition->metadata);
    }
}

static void write_applications(Attempt *attempt)
{
    Buffer *stamped = &attempt->applications;
    stamped->size = 0;
    buffer_append_slice(stamped, buffer_slice(&attempt->txn->applications));
    for (size_t i = 0; i < BUFFER_COUNT(stamped, AppTransaction); i++) {
        AppTransaction *application = &BUFFER_ITEMS(stamped, AppTransaction)[i];
        application->last_updated = attempt->time;
        action_write_transaction(&attempt->body, application);
    }
}

/* A file that is added again keeps the ids that it has. */
static silt_status give_row_ids(FileAction *add, int64_t *mark, const Attempt *attempt,
                                FileStats *stats, silt_error *err)
{
    if (add->default_row_commit_version == ABSENT) {
        add->default_row_commit_version = attempt->version;
    }
    if (add->base_row_id != ABSENT) {
        return SILT_OK;
    }
    file_stats_reset_to(stats, add);
    const int64_t rows = file_stats_num_records(stats);
    if (rows < 0 || __builtin_add_overflow(*mark, 1, &add->base_row_id) ||
        __builtin_add_overflow(*mark, rows, mark)) {
        return FAIL(err, SILT_ERROR_INVALID, "%s: there are no row ids for %s",
                    attempt->txn->store->root, add->path);
    }
    return SILT_OK;
}

static silt_status write_adds(int64_t *mark, Attempt *attempt, silt_error *err)
{
    const Txn *txn = attempt->txn;
    const bool gives_ids = row_tracking_assigns(txn->definition);
    FileStats stats = {0};
    silt_status status = SILT_OK;
    SILT_TRY(gives_ids ? file_stats_init(&stats, txn->arena.mem, err) : SILT_OK);
    for (size_t i = 0; i < add_count(txn); i++) {
        FileAction add = *add_at(txn, i);
        add.data_change &= !txn->keeps_data;
        SILT_TRY(gives_ids ? give_row_ids(&add, mark, attempt, &stats, err) : SILT_OK);
        action_write_add(&attempt->body, &add);
    }
done:
    file_stats_free(&stats);
    return status;
}

static void write_domains(Attempt *attempt, int64_t mark)
{
    Buffer *domains = &attempt->domains;
    domains->size = 0;
    buffer_append_slice(domains, buffer_slice(&attempt->txn->domains));
    if (mark != attempt->txn->row_id_mark) {
        (void)snprintf(attempt->row_id_configuration, sizeof attempt->row_id_configuration,
                       "{\"" ROW_TRACKING_MARK "\":%" PRId64 "}", mark);
        const DomainMetadata tracking = {ROW_TRACKING_DOMAIN, attempt->row_id_configuration, false};
        buffer_append(domains, &tracking, sizeof tracking);
    }
    for (size_t i = 0; i < BUFFER_COUNT(domains, DomainMetadata); i++) {
        action_write_domain(&attempt->body, &BUFFER_ITEMS(domains, DomainMetadata)[i]);
    }
}

silt_status attempt_write(Attempt *attempt, silt_error *err)
{
    const Txn *txn = attempt->txn;
    Buffer *out = &attempt->body;
    int64_t mark = txn->row_id_mark;
    TRY(choose_time(attempt, err));
    TRY(choose_definition(attempt, err));
    out->size = 0;
    write_commit_info(attempt);
    write_definition(attempt);
    write_applications(attempt);
    for (size_t i = 0; i < BUFFER_COUNT(&txn->removes, FileAction); i++) {
        action_write_remove(out, &BUFFER_ITEMS(&txn->removes, FileAction)[i], attempt->time);
    }
    TRY(write_adds(&mark, attempt, err));
    for (size_t i = 0; i < BUFFER_COUNT(&txn->files->changes, FileAction); i++) {
        action_write_cdc(out, &BUFFER_ITEMS(&txn->files->changes, FileAction)[i]);
    }
    write_domains(attempt, mark);
    TRY(buffer_check(&attempt->applications, err));
    TRY(buffer_check(&attempt->domains, err));
    TRY(buffer_check(out, err));
    return log_lines_check_lengths(buffer_slice(out), err);
}

void attempt_write_checksum(const Attempt *attempt)
{
    const Txn *txn = attempt->txn;
    const CommitDelta delta = {
        .version = attempt->version,
        .in_commit_timestamp = is_stamped(txn->definition) ? attempt->time : ABSENT,
        .txn_id = attempt->id.text,
        .definition = attempt->definition,
        .is_exact = !txn->is_unchecked,
        .adds = BUFFER_ITEMS(&txn->files->adds, FileAction),
        .add_count = add_count(txn),
        .removes = BUFFER_ITEMS(&txn->removes, FileAction),
        .remove_count = BUFFER_COUNT(&txn->removes, FileAction),
        .applications = BUFFER_ITEMS(&attempt->applications, AppTransaction),
        .application_count = BUFFER_COUNT(&attempt->applications, AppTransaction),
        .domains = BUFFER_ITEMS(&attempt->domains, DomainMetadata),
        .domain_count = BUFFER_COUNT(&attempt->domains, DomainMetadata),
    };
    (void)checksum_carry_forward(txn->store, &delta, NULL);
}
