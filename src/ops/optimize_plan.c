/*
 * All of a partition's small files make one job, rather than bins by their sizes: small files are
 * mostly overhead, so bins would come out small again. This way only a job's last file is small.
 */
#include "ops/optimize_plan.h"

#include <stdlib.h>

#include "log/file_cursor.h"
#include "log/partition.h"
#include "scan/skipping.h"

/* A run of clustered files that fills this many is not sorted again along with new rows. */
#define SETTLED_RUN_FILES 64

/* Keeps sums of sizes from overflowing, whatever the log says. */
#define MOST_FILE_BYTES ((int64_t)1 << 36)

/* Each tier of an automatic plan holds files eight times as large as the one below. */
#define FIRST_TIER_BYTES ((int64_t)(256 * KIB))
#define TIER_FACTOR 8

/* Beyond this it only packs: the files were sorted themselves, and are large enough to prune. */
#define MOST_SORTED_BYTES ((int64_t)(32 * MIB))

static int tier_of(int64_t size)
{
    int tier = 0;
    for (; size >= FIRST_TIER_BYTES; size /= TIER_FACTOR) {
        tier++;
    }
    return tier;
}

static int64_t size_of(const Candidate *candidate)
{
    return MIN(MAX(candidate->file.size, 0), MOST_FILE_BYTES);
}

/* Writers spell one value in several ways, so the key is made of the values as silt spells them. */
static silt_status append_partition_key(Buffer *key, const Definition *definition,
                                        const FileAction *file, silt_error *err)
{
    for (size_t i = 0; i < definition->partition_count; i++) {
        const size_t column = definition->partitions[i];
        const size_t start = key->size;
        Value value;
        TRY(partition_value(&value, definition, column, file, err));
        partition_append_text(key, definition->schema.children[column].type, &value);
        const size_t size = key->size - start;
        buffer_append(key, &size, sizeof size);
    }
    return buffer_check(key, err);
}

/* The file's own spelling stays, as a timestamp without an offset depends on who reads it. */
static silt_status add_partition(RewritePlan *plan, const FileAction *file, silt_error *err)
{
    const Definition *definition = plan->snapshot->definition;
    Pair *pairs = ARENA_NEW(&plan->arena, Pair, definition->partition_count);
    TRY(allocated(pairs, err));
    for (size_t i = 0; i < definition->partition_count; i++) {
        Value value;
        TRY(partition_value(&value, definition, definition->partitions[i], file, err));
        pairs[i].key = definition->physical.children[definition->partitions[i]].name;
        if (!value.is_null) {
            pairs[i].value = pairs_find(file->partition_values, pairs[i].key)->value;
        }
    }
    const Pairs values = {pairs, definition->partition_count};
    return buffer_push(&plan->partition_values, &values, sizeof values, err);
}

typedef struct Survey {
    RewritePlan *plan;
    FileStats stats;
    Buffer key;
} Survey;

static bool needs_purge(Survey *survey, const FileAction *file)
{
    if (!file->vector.storage_type) {
        return false;
    }
    file_stats_reset_to(&survey->stats, file);
    const int64_t rows = MAX(file_stats_num_records(&survey->stats), 0);
    const int64_t deleted = MAX(file->vector.cardinality, 0);
    return (double)deleted >= survey->plan->thresholds.deleted_share * (double)rows;
}

static silt_status consider(Survey *survey, const FileAction *file, silt_error *err)
{
    RewritePlan *plan = survey->plan;
    Candidate candidate = {*file, .needs_purge = needs_purge(survey, file)};
    const bool is_small = file->size < plan->thresholds.small_size;
    const bool orders_all = plan->layout.kind != ORDER_NONE && !plan->is_automatic;
    if (plan->is_automatic) {
        candidate.is_settled = !is_small || file->clustering_provider;
        candidate.tier = tier_of(file->size);
    }
    if (!orders_all && !is_small && !candidate.needs_purge) {
        return SILT_OK;
    }
    candidate.file.stats = NULL;
    survey->key.size = 0;
    TRY(file_action_copy(&candidate.file, &plan->arena, &candidate.file, err));
    TRY(append_partition_key(&survey->key, plan->snapshot->definition, file, err));
    TRY(hash_table_add(&candidate.partition, &plan->partition_keys, buffer_slice(&survey->key),
                       err));
    if (candidate.partition == BUFFER_COUNT(&plan->partition_values, Pairs)) {
        TRY(add_partition(plan, &candidate.file, err));
    }
    return buffer_push(&plan->candidates, &candidate, sizeof candidate, err);
}

static silt_status find_candidates(RewritePlan *plan, silt_error *err)
{
    Allocator *mem = plan->arena.mem;
    const StatsNeed need = plan->thresholds.deleted_share > 0 ? STATS_COUNTS : STATS_NONE;
    Survey survey = {plan, .key = buffer_make(mem)};
    ScanPlan *scan = NULL;
    RowStream *actions = NULL;
    FileCursor cursor = {0};
    const FileAction *file = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(file_stats_init(&survey.stats, mem, err));
    SILT_TRY(
        scan_plan_new(&scan, plan->snapshot->definition, (Names){0}, plan->options.where, err));
    SILT_TRY(skipping_replay(&actions, plan->snapshot, scan, ACTION_ADD, need, err));
    cursor = file_cursor_over(mem, actions, ACTION_ADD);
    do {
        SILT_TRY(file_cursor_next(&file, &cursor, err));
        SILT_TRY(file ? consider(&survey, file, err) : SILT_OK);
    } while (file);
done:
    file_cursor_close(&cursor);
    mem_release(scan);
    file_stats_free(&survey.stats);
    buffer_free(&survey.key);
    return status;
}

/* Oldest first, so that rows that came together stay together and statistics stay narrow. */
static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->partition != b->partition) {
        return a->partition < b->partition ? -1 : 1;
    }
    if (a->is_settled != b->is_settled) {
        return a->is_settled ? 1 : -1;
    }
    if (a->tier != b->tier) {
        return a->tier < b->tier ? -1 : 1;
    }
    if (a->file.time != b->file.time) {
        return a->file.time < b->file.time ? -1 : 1;
    }
    return strcmp(a->file.path, b->file.path);
}

static int compare_runs(const void *a, const void *b)
{
    return strcmp(row_layout_run(&((const Candidate *)a)->file),
                  row_layout_run(&((const Candidate *)b)->file));
}

/* The protocol leaves the files of another provider to that provider. */
static void settle_clustered(const RewritePlan *plan, Candidate *files, size_t count)
{
    qsort(files, count, sizeof *files, compare_runs);
    for (size_t start = 0, end = 0; start < count; start = end) {
        int64_t bytes = 0;
        for (; end < count && compare_runs(&files[start], &files[end]) == 0; end++) {
            bytes += size_of(&files[end]);
        }
        const bool is_full =
            row_layout_matches(&plan->layout, row_layout_run(&files[start].file)) &&
            bytes / SETTLED_RUN_FILES >= plan->options.target_size;
        for (size_t i = start; i < end; i++) {
            const char *provider = files[i].file.clustering_provider;
            files[i].is_settled =
                is_full || (provider && strcmp(provider, CLUSTERING_PROVIDER) != 0);
        }
    }
}

static RewriteJob make_job(const RewritePlan *plan, const Candidate *files, size_t count)
{
    RewriteJob job = {.inputs = files, .count = count};
    job.partition_values = BUFFER_ITEMS(&plan->partition_values, Pairs)[files->partition];
    for (size_t i = 0; i < count; i++) {
        job.bytes += size_of(&files[i]);
    }
    return job;
}

static bool is_worthwhile(const RewritePlan *plan, const RewriteJob *job)
{
    bool is_one_run = true;
    for (size_t i = 0; i < job->count; i++) {
        if (job->inputs[i].needs_purge) {
            return true;
        }
        is_one_run = is_one_run && compare_runs(job->inputs, &job->inputs[i]) == 0;
    }
    /* Files are cut by an estimate, so a run can leave several small ones, and would again. */
    if (is_one_run && row_layout_matches(&plan->layout, row_layout_run(&job->inputs->file))) {
        return false;
    }
    const int64_t most_outputs = MAX(job->bytes - 1, 0) / plan->options.target_size + 1;
    return (job->is_ordered && !plan->is_automatic) ||
           (job->count >= plan->thresholds.least_files && (size_t)most_outputs < job->count);
}

static silt_status add_job(RewritePlan *plan, const RewriteJob *job, silt_error *err)
{
    if (plan->thresholds.most_bytes > 0 && plan->bytes >= plan->thresholds.most_bytes) {
        return SILT_OK;
    }
    plan->bytes += job->bytes;
    return buffer_push(&plan->jobs, job, sizeof *job, err);
}

/* Leaves out the newest files, as far as it takes to keep within the limit. */
static void shorten(RewriteJob *job, int64_t most_bytes)
{
    while (most_bytes > 0 && job->bytes > most_bytes && job->count > 2) {
        job->bytes -= size_of(&job->inputs[--job->count]);
    }
}

static silt_status add_mixing_job(RewritePlan *plan, const Candidate *files, size_t count,
                                  silt_error *err)
{
    RewriteJob job = make_job(plan, files, count);
    const bool only_packs = plan->is_automatic && job.bytes > MOST_SORTED_BYTES;
    job.is_ordered = plan->layout.kind != ORDER_NONE && !only_packs;
    job.tags = only_packs ? (Pairs){0} : plan->layout.tags;
    job.clustering_provider = plan->layout.kind == ORDER_CLUSTERED ? CLUSTERING_PROVIDER : NULL;
    if (!is_worthwhile(plan, &job)) {
        return SILT_OK;
    }
    shorten(&job, plan->thresholds.most_bytes);
    return add_job(plan, &job, err);
}

/* The rows keep their order, so the file stays as well clustered as it was, and says so. */
static silt_status add_purging_job(RewritePlan *plan, const Candidate *file, silt_error *err)
{
    RewriteJob job = make_job(plan, file, 1);
    job.tags = file->file.tags;
    job.clustering_provider = file->file.clustering_provider;
    return add_job(plan, &job, err);
}

static silt_status add_jobs(RewritePlan *plan, const Candidate *files, size_t count,
                            silt_error *err)
{
    for (size_t start = 0, end = 1; start < count; start = end++) {
        if (files[start].is_settled) {
            TRY(files[start].needs_purge ? add_purging_job(plan, &files[start], err) : SILT_OK);
            continue;
        }
        while (end < count && !files[end].is_settled &&
               files[end].partition == files[start].partition &&
               files[end].tier == files[start].tier) {
            end++;
        }
        TRY(add_mixing_job(plan, &files[start], end - start, err));
    }
    return SILT_OK;
}

silt_status rewrite_plan_make(RewritePlan *plan, silt_error *err)
{
    Allocator *mem = plan->arena.mem;
    plan->candidates = buffer_make(mem);
    plan->partition_keys = hash_table_make(mem);
    plan->partition_values = buffer_make(mem);
    plan->jobs = buffer_make(mem);
    TRY(row_layout_tag(&plan->layout, &plan->arena, plan->snapshot->definition,
                       plan->options.target_size, err));
    TRY(find_candidates(plan, err));
    Candidate *files = BUFFER_ITEMS(&plan->candidates, Candidate);
    const size_t count = BUFFER_COUNT(&plan->candidates, Candidate);
    if (count == 0) {
        return SILT_OK;
    }
    if (plan->layout.kind == ORDER_CLUSTERED) {
        settle_clustered(plan, files, count);
    }
    qsort(files, count, sizeof *files, compare_candidates);
    return add_jobs(plan, files, count, err);
}

void rewrite_plan_free(RewritePlan *plan)
{
    buffer_free(&plan->jobs);
    buffer_free(&plan->partition_values);
    hash_table_free(&plan->partition_keys);
    buffer_free(&plan->candidates);
    arena_free(&plan->arena);
}
