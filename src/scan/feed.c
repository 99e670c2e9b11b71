#include "scan/feed.h"

#include <inttypes.h>

#include "base/clock.h"
#include "column/field_finder.h"
#include "log/commit_info.h"
#include "log/definition_search.h"
#include "scan/feed_commit.h"
#include "scan/feed_plan.h"
#include "scan/feed_range.h"
#include "scan/feed_rules.h"

/* A wait is cut into naps, so that a cancellation is noticed soon. */
#define NAP_MILLIS INT64_C(20)

typedef struct Feed {
    RowStream stream;
    Store *store;
    Snapshot *snapshot; /* of the end, or the latest seen while following */
    FeedPlans plans;
    bool has_all_columns;
    int64_t poll_millis;
    int64_t next_version;      /* the first that is not yet being read */
    int64_t last_version;      /* INT64_MAX to follow for ever */
    const Definition *checked; /* as of `checked_version` */
    int64_t checked_version;
    RowStream *range;
    bool has_paused;
} Feed;

static void finalize(void *object)
{
    Feed *feed = object;
    mem_release(feed->range);
    mem_release(feed->checked);
    mem_release(feed->plans.of_change_files);
    mem_release(feed->plans.of_data_files);
    mem_release(feed->snapshot);
    mem_release(feed->store);
}

/* A stream has one schema, so it must end rather than leave out a new column or narrow a value. */
static silt_status check_fits_stream(const Feed *feed, const Definition *after, int64_t version,
                                     silt_error *err)
{
    const ScanPlan *plan = feed->plans.of_data_files;
    bool fits = !feed->has_all_columns || field_same_type(&after->schema, &feed->checked->schema);
    FieldFinder finder = field_finder_make(&after->schema, NULL);
    for (size_t i = 0; fits && i < plan->output->count; i++) {
        const Field *field = &plan->output->schema.children[i];
        const Field *now = field_finder_find(&finder, slice_of(field->name));
        fits = !now || field_same_type(field, now);
    }
    return fits ? SILT_OK
                : FAIL(err, SILT_ERROR_INVALID,
                       "version %" PRId64
                       " changed the schema; follow the change feed anew from there",
                       version);
}

static silt_status check_change(const Feed *feed, const Definition *after, int64_t version,
                                silt_error *err)
{
    silt_status status = SILT_OK;
    SILT_TRY(version >= feed->next_version ? feed_check_on(after, version, err) : SILT_OK);
    if (after != feed->checked) {
        SILT_TRY(feed_check_compatible(feed->checked, after, version, err));
        SILT_TRY(feed->plans.of_data_files ? check_fits_stream(feed, after, version, err)
                                           : SILT_OK);
    }
done:
    return WITH_PLACE(status, err, "%s", feed->store->root);
}

static silt_status check_next_version(Feed *feed, silt_error *err)
{
    const int64_t version = feed->checked_version + 1;
    Segment *commit = NULL;
    Definition *after = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(runtime_check(feed->store->rt, err));
    SILT_TRY(segment_of_commit(&commit, feed->store, version, err));
    SILT_TRY(definition_advance(&after, feed->checked, commit, err));
    SILT_TRY(check_change(feed, after, version, err));
    mem_release(feed->checked);
    MOVE(&feed->checked, after);
    feed->checked_version = version;
done:
    mem_release(after);
    mem_release(commit);
    return status;
}

static silt_status open_checked_range(Feed *feed, silt_error *err)
{
    if (feed->checked_version >= feed->next_version) {
        TRY(feed_range_open(&feed->range, feed->snapshot, feed->plans, feed->next_version,
                            feed->checked_version, err));
        feed->next_version = feed->checked_version + 1;
    }
    return SILT_OK;
}

static silt_status wait_for_commit(Feed *feed, silt_error *err)
{
    for (int64_t waited = 0; waited < feed->poll_millis; waited += NAP_MILLIS) {
        TRY(runtime_check(feed->store->rt, err));
        clock_sleep_micros(MIN(NAP_MILLIS, feed->poll_millis - waited) * MICROS_PER_MILLI);
    }
    Snapshot *latest = NULL;
    TRY(snapshot_refresh(&latest, feed->snapshot, err));
    const bool is_same_table = snapshot_continues(latest, feed->snapshot);
    mem_release(feed->snapshot);
    feed->snapshot = latest;
    return is_same_table ? SILT_OK
                         : FAIL(err, SILT_ERROR_NOT_FOUND,
                                "%s: the table was dropped and made again", feed->store->root);
}

/* The versions before one that cannot be read are given first; it is then met again. */
static silt_status follow(Feed *feed, silt_error *err)
{
    TRY(feed->checked_version == feed->snapshot->version ? wait_for_commit(feed, err) : SILT_OK);
    silt_status status = SILT_OK;
    while (status == SILT_OK &&
           feed->checked_version < MIN(feed->snapshot->version, feed->last_version)) {
        status = check_next_version(feed, err);
    }
    return feed->checked_version >= feed->next_version ? open_checked_range(feed, err) : status;
}

static silt_status next(Column **batch, RowStream *stream, silt_error *err)
{
    Feed *feed = (Feed *)stream;
    for (;;) {
        TRY(feed->range ? row_stream_next(batch, feed->range, err) : SILT_OK);
        if (*batch) {
            feed->has_paused = false;
            return SILT_OK;
        }
        mem_release(feed->range);
        feed->range = NULL;
        if (feed->next_version > feed->last_version) {
            return SILT_OK;
        }
        if (!feed->has_paused) {
            feed->has_paused = true;
            return column_nulls(batch, feed->store->rt->mem, stream->schema, 0, err);
        }
        TRY(follow(feed, err));
    }
}

/* The log need not have that version any more, but a passing failure must not waive the check. */
static silt_status check_version_before(const Feed *feed, silt_error *err)
{
    const int64_t version = feed->checked_version;
    Snapshot *before = NULL;
    silt_error cause;
    silt_status status = snapshot_open(&before, feed->store, version - 1, &cause);
    if (status != SILT_OK) {
        const bool may_pass = status == SILT_ERROR_IO || status == SILT_ERROR_NO_MEMORY ||
                              status == SILT_ERROR_CANCELLED;
        return may_pass ? error_forward(err, &cause) : SILT_OK;
    }
    status = feed_check_compatible(before->definition, feed->checked, version, err);
    mem_release(before);
    return status;
}

/* A commit that replaces the schema may also remove files, and those are in the one before. */
static silt_status check_first_commit(const Feed *feed, silt_error *err)
{
    const int64_t version = feed->checked_version;
    FeedCommit commit = {arena_make(feed->store->rt->mem), buffer_make(feed->store->rt->mem)};
    silt_status status = SILT_OK;
    SILT_TRY(feed_commit_load(&commit, feed->store, version, false, err));
    status = feed_check_on(feed->checked, version, err);
    if (status == SILT_OK && version > 0 && feed_commit_reads_removed(&commit)) {
        status = check_version_before(feed, err);
    }
    status = WITH_PLACE(status, err, "%s", feed->store->root);
done:
    feed_commit_free(&commit);
    return status;
}

static silt_status check_existing(Feed *feed, silt_error *err)
{
    Snapshot *start = NULL;
    if (feed->next_version >= feed->snapshot->version) {
        start = mem_retain(feed->snapshot);
    } else {
        TRY(snapshot_open(&start, feed->store, feed->next_version, err));
    }
    feed->checked = mem_retain(start->definition);
    feed->checked_version = start->version;
    mem_release(start);
    if (feed->checked_version < feed->next_version) {
        const silt_status status = feed_check_on(feed->checked, feed->checked_version, err);
        return WITH_PLACE(status, err, "%s", feed->store->root);
    }
    TRY(check_first_commit(feed, err));
    while (feed->checked_version < feed->snapshot->version) {
        TRY(check_next_version(feed, err));
    }
    return SILT_OK;
}

static silt_status check_order(const Feed *feed, bool follows, silt_error *err)
{
    const int64_t latest = feed->snapshot->version;
    const int64_t furthest = MAX(feed->next_version, feed->last_version);
    if (furthest > latest && !follows) {
        return FAIL(err, SILT_ERROR_NOT_FOUND,
                    "%s: there is no version %" PRId64 "; the latest is %" PRId64,
                    feed->store->root, feed->next_version > latest ? feed->next_version : furthest,
                    latest);
    }
    if (feed->next_version > feed->last_version) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "%s: the range starts at version %" PRId64
                    ", after its end at version %" PRId64,
                    feed->store->root, feed->next_version, feed->last_version);
    }
    return SILT_OK;
}

/* The latest version is opened only if it is needed: it may be one that silt cannot read. */
static silt_status find_range(Feed *feed, const FeedOptions *options, silt_error *err)
{
    const bool needs_latest =
        options->follow || options->from_time != ABSENT || options->to_time != ABSENT;
    TRY(snapshot_open(&feed->snapshot, feed->store, needs_latest ? LATEST_VERSION : options->to,
                      err));
    feed->next_version = options->from;
    feed->last_version = options->to;
    if (options->to == LATEST_VERSION) {
        feed->last_version = options->follow ? INT64_MAX : feed->snapshot->version;
    }
    if (options->from_time != ABSENT) {
        TRY(commit_from_time(&feed->next_version, feed->snapshot, options->from_time, err));
        if (feed->next_version > feed->snapshot->version && !options->follow) {
            return FAIL(
                err, SILT_ERROR_NOT_FOUND,
                "%s: nothing was committed from that time on; the latest version is %" PRId64,
                feed->store->root, feed->snapshot->version);
        }
    }
    if (options->to_time != ABSENT) {
        TRY(commit_at_time(&feed->last_version, feed->snapshot, options->to_time, err));
    }
    TRY(check_order(feed, options->follow || (!needs_latest && options->to != LATEST_VERSION),
                    err));
    if (feed->last_version < feed->snapshot->version) {
        mem_release(feed->snapshot);
        feed->snapshot = NULL;
        TRY(snapshot_open(&feed->snapshot, feed->store, feed->last_version, err));
    }
    return SILT_OK;
}

static silt_status start(Feed *feed, const FeedOptions *options, silt_error *err)
{
    TRY(find_range(feed, options, err));
    TRY(check_existing(feed, err));
    const Definition *table = feed->snapshot->definition;
    TRY(feed_plan_new(&feed->plans.of_data_files, table, false, options->columns, options->where,
                      err));
    TRY(feed_plan_new(&feed->plans.of_change_files, table, true, options->columns, options->where,
                      err));
    feed->stream = (RowStream){.schema = &feed->plans.of_data_files->output->schema, .next = next};
    return open_checked_range(feed, err);
}

silt_status feed_open(RowStream **rows, Store *store, const FeedOptions *options, silt_error *err)
{
    Feed *feed = mem_object(store->rt->mem, sizeof *feed, finalize);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(feed, err));
    feed->store = mem_retain(store);
    feed->has_all_columns = options->columns.count == 0;
    feed->poll_millis = options->poll_millis;
    SILT_TRY(start(feed, options, err));
    *rows = mem_retain(feed);
done:
    mem_release(feed);
    return status;
}
