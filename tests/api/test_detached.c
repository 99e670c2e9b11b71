/* A coordinator commits the files of its tasks at once, under the rules of an ordinary write. */
#include <sys/stat.h>

#include "support/packets.h"

#define LONG_COLUMN(name, metadata) \
    "{\"name\":\"" name "\",\"type\":\"long\",\"nullable\":true,\"metadata\":{" metadata "}}"
#define SCHEMA(columns) "{\"type\":\"struct\",\"fields\":[" columns "]}"

static int parquet_files;

static int count_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)walk;
    parquet_files += kind == FTW_F && strstr(path, ".parquet") != NULL;
    return 0;
}

static int count_parquet(Api *f)
{
    parquet_files = 0;
    assert_int_equal(nftw(f->folder, count_entry, 16, FTW_PHYS), 0);
    return parquet_files;
}

static silt_status try_begin(silt_coordinator **coordinator, Api *f, const char *sample,
                             const silt_coordinator_options *options)
{
    silt_input *input = sample ? csv_input(f, sample) : NULL;
    const silt_status status =
        silt_coordinator_begin(coordinator, f->table, &input, input != NULL, options, &f->err);
    silt_input_free(input);
    return status;
}

static silt_coordinator *begin(Api *f, const char *sample, const silt_coordinator_options *options)
{
    silt_coordinator *coordinator = NULL;
    assert_ok(try_begin(&coordinator, f, sample, options));
    return coordinator;
}

/* `sql` may be NULL. */
static silt_status try_overwrite(silt_coordinator **coordinator, Api *f, const char *sql)
{
    silt_expr *where = sql ? parsed(f, sql) : NULL;
    silt_overwrite_options overwrite = SILT_OVERWRITE_OPTIONS_INIT;
    silt_coordinator_options options = SILT_COORDINATOR_OPTIONS_INIT;
    overwrite.where = where;
    options.overwrite = &overwrite;
    const silt_status status = try_begin(coordinator, f, NULL, &options);
    silt_expr_free(where);
    return status;
}

static Bytes ticket_of(const silt_coordinator *coordinator)
{
    Bytes ticket;
    size_t length = 0;
    const void *data = silt_coordinator_ticket(&length, coordinator);
    bytes_copy(&ticket, data, length);
    return ticket;
}

/* In a context of its own, as another process would. */
static silt_status try_task(Bytes *out, Api *f, const char *folder, Bytes ticket, int64_t task,
                            const char *csv)
{
    Api worker = *f;
    silt_receipt *receipt = NULL;
    assert_ok(silt_context_new(&worker.context, NULL, &f->err));
    assert_ok(silt_table_open(&worker.table, worker.context, api_path(f, folder), NULL, &f->err));
    silt_input *input = csv_input(&worker, csv);
    const silt_status status = silt_table_write_task(&receipt, worker.table, ticket.text,
                                                     ticket.length, task, &input, 1, &f->err);
    if (status == SILT_OK) {
        size_t length = 0;
        const void *data = silt_receipt_bytes(&length, receipt);
        bytes_copy(out, data, length);
    }
    assert_int_equal(api_io(&worker).lists + api_io(&worker).reads, 0);
    silt_receipt_free(receipt);
    silt_input_free(input);
    silt_table_free(worker.table);
    silt_context_free(worker.context);
    return status;
}

static Bytes run_task(Api *f, const silt_coordinator *coordinator, int64_t task, const char *csv)
{
    Bytes receipt = {.length = 0};
    assert_ok(try_task(&receipt, f, "t", ticket_of(coordinator), task, csv));
    return receipt;
}

static silt_status add(Api *f, silt_coordinator *coordinator, Bytes receipt)
{
    return silt_coordinator_add(coordinator, receipt.text, receipt.length, &f->err);
}

static void run_and_add(Api *f, silt_coordinator *coordinator, int64_t task, const char *csv)
{
    assert_ok(add(f, coordinator, run_task(f, coordinator, task, csv)));
}

static silt_commit_result commit_and_free(Api *f, silt_coordinator *coordinator)
{
    silt_commit_result result = SILT_COMMIT_RESULT_INIT;
    assert_ok(silt_coordinator_commit(&result, coordinator, &f->err));
    silt_coordinator_free(coordinator);
    return result;
}

static void abort_and_free(Api *f, silt_coordinator *coordinator)
{
    assert_ok(silt_coordinator_abort(coordinator, &f->err));
    silt_coordinator_free(coordinator);
}

/* `sql` may be NULL. The table is verified too. */
static void assert_rows(Api *f, const char *sql, int64_t rows, int64_t sum)
{
    silt_snapshot *snapshot = api_load(f);
    silt_expr *where = sql ? parsed(f, sql) : NULL;
    silt_verify_result verified = SILT_VERIFY_RESULT_INIT;
    const Tally tally = api_scan(f, snapshot, where);
    assert_int_equal(tally.rows, rows);
    assert_int_equal(tally.sum, sum);
    assert_ok(silt_snapshot_verify(&verified, snapshot, NULL, NULL, &f->err));
    assert_int_equal(verified.faults, 0);
    silt_expr_free(where);
    silt_snapshot_free(snapshot);
}

static void a_missing_table_is_made_by_the_one_commit(void **state)
{
    Api *f = *state;
    silt_create_options create = SILT_CREATE_OPTIONS_INIT;
    silt_append_options append = SILT_APPEND_OPTIONS_INIT;
    silt_coordinator_options options = SILT_COORDINATOR_OPTIONS_INIT;
    create.partition_columns = (const char *[]){"p"};
    create.partition_column_count = 1;
    create.properties = (silt_pair[]){{"delta.columnMapping.mode", "id"},
                                      {"delta.enableRowTracking", "true"},
                                      {"password", "hunter2"}};
    create.property_count = 3;
    append.create = &create;
    options.append = &append;
    options.task_count = 3;
    silt_coordinator *coordinator = begin(f, "id,p\n99,sample\n", &options);
    assert_null(strstr(ticket_of(coordinator).text, "hunter2"));
    run_and_add(f, coordinator, 2, "id,p\n1,a b\n2,c/%:d\n");
    run_and_add(f, coordinator, 0, "p,id\na b,4\n,8\n");
    run_and_add(f, coordinator, 1, "id,p\n");
    silt_snapshot *snapshot = NULL;
    assert_int_equal(silt_snapshot_open(&snapshot, f->table, SILT_LATEST, NULL),
                     SILT_ERROR_NOT_FOUND);

    const silt_commit_result result = commit_and_free(f, coordinator);
    assert_int_equal(result.version, 0);
    assert_int_equal(result.inserted, 4);
    assert_int_equal(result.files_added, 4);
    assert_true(result.bytes_added > 0);
    assert_rows(f, NULL, 4, 15);
    assert_rows(f, "p = 'a b'", 2, 5);

    silt_file_iterator *files = NULL;
    const silt_file *file = NULL;
    unsigned row_ids = 0;
    snapshot = api_load(f);
    assert_int_equal(api_describe(snapshot).property_count, 6);
    assert_ok(silt_file_iterator_open(&files, snapshot, NULL, &f->err));
    while (silt_file_iterator_next(&file, files, NULL) == SILT_OK && file) {
        assert_in_range(file->base_row_id, 0, 3);
        row_ids |= 1U << file->base_row_id;
    }
    assert_int_equal(row_ids, 15);
    silt_file_iterator_free(files);
    silt_snapshot_free(snapshot);
}

static void each_task_counts_once(void **state)
{
    Api *f = *state;
    silt_coordinator_options options = SILT_COORDINATOR_OPTIONS_INIT;
    options.task_count = 2;
    api_create(f, "id long", NULL, NULL);
    silt_coordinator *ours = begin(f, NULL, &options);
    silt_coordinator *other = begin(f, NULL, &options);
    const Bytes first = run_task(f, ours, 0, "id\n1\n");
    assert_ok(add(f, ours, first));
    assert_fails(add(f, ours, first), SILT_ERROR_INVALID, "task 0 has given a receipt already");
    assert_fails(add(f, ours, run_task(f, ours, 0, "id\n1\n")), SILT_ERROR_INVALID, "already");
    assert_fails(add(f, ours, run_task(f, ours, 2, "id\n4\n")), SILT_ERROR_INVALID, "last task");
    const Bytes foreign = run_task(f, other, 1, "id\n8\n");
    assert_fails(add(f, ours, foreign), SILT_ERROR_INVALID, "another write");
    assert_fails(add(f, ours, ticket_of(ours)), SILT_ERROR_CORRUPT, "a ticket, not a receipt");
    const Bytes second = run_task(f, ours, 1, "id\n2\n");
    static const char *const astray[] = {"../part-", "%2e%2e/part-",       "a%2F..%2F..%2Fpart-",
                                         "%2Fpart-", "s3%3A//other/part-", "old%00part-"};
    for (size_t i = 0; i < sizeof astray / sizeof *astray; i++) {
        assert_fails(add(f, ours, bytes_edited(&second, "part-", astray[i])), SILT_ERROR_CORRUPT,
                     "which no task wrote");
    }
    assert_ok(add(f, ours, second));
    assert_ok(silt_coordinator_commit(NULL, ours, &f->err));
    assert_fails(silt_coordinator_commit(NULL, ours, &f->err), SILT_ERROR_USAGE, "has ended");
    assert_int_equal(count_parquet(f), 5);
    abort_and_free(f, ours);
    assert_int_equal(count_parquet(f), 3);

    assert_ok(add(f, other, foreign));
    assert_fails(silt_coordinator_commit(NULL, other, &f->err), SILT_ERROR_INVALID,
                 "task 0 has given no receipt");
    abort_and_free(f, other);
    assert_int_equal(count_parquet(f), 2);
    assert_rows(f, NULL, 2, 3);
}

static void abort_removes_files_with_and_without_receipts(void **state)
{
    Api *f = *state;
    api_create(f, "id long, p string", "p", NULL);
    append_csv(f, "id,p\n1,a\n");
    silt_coordinator *coordinator = begin(f, NULL, NULL);
    run_and_add(f, coordinator, 0, "id,p\n2,a\n4,b c\n");
    const Bytes late = run_task(f, coordinator, 1, "id,p\n8,d\n");
    assert_int_equal(count_parquet(f), 4);
    assert_ok(silt_coordinator_abort(coordinator, &f->err));
    assert_int_equal(count_parquet(f), 1);
    assert_fails(add(f, coordinator, late), SILT_ERROR_USAGE, "has ended");
    assert_fails(silt_coordinator_commit(NULL, coordinator, &f->err), SILT_ERROR_USAGE, "ended");
    silt_coordinator_free(coordinator);
    assert_rows(f, NULL, 1, 1);
}

static void files_that_the_coordinator_cannot_see_are_not_committed(void **state)
{
    Api *f = *state;
    Bytes receipt;
    api_create(f, "id long", NULL, NULL);
    silt_coordinator *coordinator = begin(f, NULL, NULL);
    assert_ok(try_task(&receipt, f, "elsewhere", ticket_of(coordinator), 0, "id\n1\n"));
    assert_ok(add(f, coordinator, receipt));
    assert_fails(silt_coordinator_commit(NULL, coordinator, &f->err), SILT_ERROR_NOT_FOUND,
                 "does not see a file");
    silt_coordinator_free(coordinator);

    coordinator = begin(f, NULL, NULL);
    receipt = run_task(f, coordinator, 0, "id\n1\n");
    assert_ok(add(f, coordinator, bytes_edited(&receipt, "\"size\":", "\"size\":1")));
    assert_fails(silt_coordinator_commit(NULL, coordinator, &f->err), SILT_ERROR_CORRUPT,
                 "has changed");
    silt_coordinator_free(coordinator);
    assert_rows(f, NULL, 0, 0);
}

static void tasks_fill_in_and_check_rows(void **state)
{
    static const char *const schema = SCHEMA(LONG_COLUMN("id", "") "," LONG_COLUMN(
        "twice",
        "\"delta.generationExpression\":\"id * 2\"") "," LONG_COLUMN("seven",
                                                                     "\"CURRENT_DEFAULT\":\"7\""));
    Api *f = *state;
    Bytes receipt;
    api_create(f, schema, NULL, NULL);
    set_property(f, "delta.constraints.positive", "id > 0");
    silt_coordinator *coordinator = begin(f, NULL, NULL);
    const Bytes ticket = ticket_of(coordinator);
    assert_fails(try_task(&receipt, f, "t", ticket, 0, "id\n1\n-1\n"), SILT_ERROR_INVALID,
                 "positive");
    assert_fails(try_task(&receipt, f, "t", ticket, 0, "id,twice\n1,3\n"), SILT_ERROR_INVALID,
                 "twice");
    assert_fails(try_task(&receipt, f, "t", ticket, 0, "id,extra\n1,3\n"), SILT_ERROR_INVALID,
                 "extra");
    assert_int_equal(count_parquet(f), 0);
    run_and_add(f, coordinator, 0, "id\n1\n2\n");
    commit_and_free(f, coordinator);
    assert_rows(f, "twice = id * 2 AND seven = 7", 2, 3);
}

static void columns_are_merged_only_on_request(void **state)
{
    Api *f = *state;
    silt_coordinator *coordinator = NULL;
    silt_append_options append = SILT_APPEND_OPTIONS_INIT;
    silt_coordinator_options options = SILT_COORDINATOR_OPTIONS_INIT;
    options.append = &append;
    api_create(f, "id long", NULL, NULL);
    assert_fails(try_begin(&coordinator, f, "id,note\n1,x\n", &options), SILT_ERROR_INVALID,
                 "note");
    append.merge_schema = true;
    coordinator = begin(f, "id,note\n1,x\n", &options);
    run_and_add(f, coordinator, 0, "id,note\n1,x\n");
    run_and_add(f, coordinator, 1, "id\n2\n");
    assert_int_equal(commit_and_free(f, coordinator).version, 1);
    assert_rows(f, "note = 'x'", 1, 1);
}

static void identity_columns_and_append_only_are_refused_at_the_start(void **state)
{
    Api *f = *state;
    silt_coordinator *coordinator = NULL;
    api_create(f, "id long", NULL, "delta.appendOnly");
    append_csv(f, "id\n1\n");
    assert_fails(try_overwrite(&coordinator, f, NULL), SILT_ERROR_INVALID, "delta.appendOnly");
    remove_tree(api_path(f, "t"));
    api_create(f,
               SCHEMA(LONG_COLUMN("id", "\"delta.identity.start\":1,\"delta.identity.step\":1,"
                                        "\"delta.identity.allowExplicitInsert\":false")),
               NULL, NULL);
    assert_fails(try_begin(&coordinator, f, NULL, NULL), SILT_ERROR_UNSUPPORTED, "identityColumns");
}

static Tally changes_of(Api *f, int64_t version, const char *sql)
{
    struct ArrowArrayStream rows;
    silt_expr *where = parsed(f, sql);
    silt_changes_options options = SILT_CHANGES_OPTIONS_INIT;
    options.from = version;
    options.where = where;
    assert_ok(silt_table_changes(&rows, f->table, &options, &f->err));
    silt_expr_free(where);
    return api_tally(&rows);
}

static void overwrites_keep_to_their_predicate_and_feed_their_changes(void **state)
{
    Api *f = *state;
    silt_coordinator *coordinator = NULL;
    Bytes receipt;
    api_create(f, "id long", NULL, "delta.enableChangeDataFeed");
    append_csv(f, "id\n1\n2\n4\n");
    assert_ok(try_overwrite(&coordinator, f, "id >= 2"));
    assert_fails(try_task(&receipt, f, "t", ticket_of(coordinator), 0, "id\n8\n0\n"),
                 SILT_ERROR_INVALID, "does not match");
    run_and_add(f, coordinator, 0, "id\n8\n");
    run_and_add(f, coordinator, 1, "id\n16\n");
    assert_int_equal(commit_and_free(f, coordinator).deleted, 2);
    assert_rows(f, NULL, 3, 25);
    assert_int_equal(changes_of(f, 2, "_change_type = 'insert'").sum, 24);
    assert_int_equal(changes_of(f, 2, "_change_type = 'delete'").sum, 6);

    assert_ok(try_overwrite(&coordinator, f, NULL));
    run_and_add(f, coordinator, 0, "id\n32\n");
    assert_int_equal(commit_and_free(f, coordinator).version, 3);
    assert_rows(f, NULL, 1, 32);
    assert_int_equal(changes_of(f, 3, "_change_type = 'insert'").sum, 32);
    assert_int_equal(changes_of(f, 3, "_change_type = 'delete'").sum, 25);
}

static void assert_conflict(Api *f, silt_coordinator *coordinator, silt_conflict conflict)
{
    silt_commit_result result = SILT_COMMIT_RESULT_INIT;
    assert_int_equal(silt_coordinator_commit(&result, coordinator, &f->err), SILT_ERROR_CONFLICT);
    assert_int_equal(result.conflict, conflict);
    abort_and_free(f, coordinator);
}

static void conflicts_count_from_the_beginning(void **state)
{
    Api *f = *state;
    silt_coordinator *first = begin(f, "id\n1\n", NULL);
    silt_coordinator *second = begin(f, "id\n1\n", NULL);
    run_and_add(f, first, 0, "id\n1\n");
    run_and_add(f, second, 0, "id\n2\n");
    assert_int_equal(commit_and_free(f, first).version, 0);
    assert_int_equal(commit_and_free(f, second).version, 1);

    assert_ok(try_overwrite(&first, f, NULL));
    assert_ok(try_overwrite(&second, f, NULL));
    silt_coordinator *third = begin(f, NULL, NULL);
    run_and_add(f, first, 0, "id\n4\n");
    run_and_add(f, second, 0, "id\n8\n");
    run_and_add(f, third, 0, "id\n16\n");
    commit_and_free(f, first);
    assert_conflict(f, second, SILT_CONFLICT_FILE_REMOVED);
    assert_int_equal(commit_and_free(f, third).attempts, 2);

    first = begin(f, NULL, NULL);
    run_and_add(f, first, 0, "id\n-1\n");
    set_property(f, "delta.constraints.positive", "id > 0");
    assert_conflict(f, first, SILT_CONFLICT_PROTOCOL);
    assert_rows(f, NULL, 2, 20);
    assert_int_equal(count_parquet(f), 4);
}

static void an_application_version_is_written_once(void **state)
{
    Api *f = *state;
    char app_id[] = "nightly";
    size_t length = 1;
    silt_append_options append = SILT_APPEND_OPTIONS_INIT;
    silt_coordinator_options options = SILT_COORDINATOR_OPTIONS_INIT;
    append.app_id = app_id;
    append.app_version = 5;
    options.append = &append;
    options.task_count = 1;
    api_create(f, "id long", NULL, NULL);
    silt_coordinator *first = begin(f, NULL, &options);
    silt_coordinator *rival = begin(f, NULL, &options);
    run_and_add(f, first, 0, "id\n1\n");
    run_and_add(f, rival, 0, "id\n1\n");
    assert_false(commit_and_free(f, first).skipped);
    silt_coordinator *late = begin(f, NULL, &options);
    app_id[0] = 'N';
    assert_null(silt_coordinator_ticket(&length, late));
    assert_int_equal(length, 0);
    assert_true(commit_and_free(f, late).skipped);

    silt_commit_result result = SILT_COMMIT_RESULT_INIT;
    assert_ok(silt_coordinator_commit(&result, rival, &f->err));
    assert_true(result.skipped);
    abort_and_free(f, rival);
    assert_int_equal(count_parquet(f), 1);
    assert_rows(f, NULL, 1, 1);
}

static void damaged_receipts_are_refused(void **state)
{
    Api *f = *state;
    uint64_t seed = 3;
    api_create(f, "id long, p string", "p", NULL);
    silt_coordinator *coordinator = begin(f, NULL, NULL);
    const Bytes receipt = run_task(f, coordinator, 0, "id,p\n1,a\n2,b\n");
    Bytes damaged = receipt;
    for (size_t i = 0; i < receipt.length; i++) {
        damaged.text[i] ^= 0x20;
        assert_int_equal(add(f, coordinator, damaged), SILT_ERROR_CORRUPT);
        damaged.text[i] ^= 0x20;
    }
    int taken = 0;
    for (int i = 0; i < 500; i++) {
        taken += add(f, coordinator, bytes_mutated(&receipt, &seed)) == SILT_OK;
    }
    assert_in_range(taken, 1, 2);
    abort_and_free(f, coordinator);
    assert_int_equal(count_parquet(f), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        API_TEST(a_missing_table_is_made_by_the_one_commit),
        API_TEST(each_task_counts_once),
        API_TEST(abort_removes_files_with_and_without_receipts),
        API_TEST(files_that_the_coordinator_cannot_see_are_not_committed),
        API_TEST(tasks_fill_in_and_check_rows),
        API_TEST(columns_are_merged_only_on_request),
        API_TEST(identity_columns_and_append_only_are_refused_at_the_start),
        API_TEST(overwrites_keep_to_their_predicate_and_feed_their_changes),
        API_TEST(conflicts_count_from_the_beginning),
        API_TEST(an_application_version_is_written_once),
        API_TEST(damaged_receipts_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
