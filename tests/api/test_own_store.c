/* Tables in an embedder's object store. tests/stores has the same on real servers. */
#include <inttypes.h>

#include "support/api_table.h"
#include "support/memory_store.h"

#define BIG_ROWS 500000

static MemoryStore memory = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* With a new context, which has read nothing yet. */
static void reopen(Api *f, const char *cache_dir)
{
    silt_context_options options = SILT_CONTEXT_OPTIONS_INIT;
    const silt_store calls = memory_calls(&memory);
    options.threads = 3;
    options.cache_dir = cache_dir;
    silt_table_free(f->table);
    silt_context_free(f->context);
    assert_ok(silt_context_new(&f->context, &options, &f->err));
    assert_ok(silt_context_add_store(f->context, "vault://lake", &calls, &f->err));
    assert_ok(silt_table_open(&f->table, f->context, "vault://lake/a%20b//t/", NULL, &f->err));
}

static int setup(void **state)
{
    api_setup(state);
    memory.failing_suffix = NULL;
    memory.won_reads_as = SILT_PUT_WON;
    memory.ignores_conditions = false;
    reopen(*state, NULL);
    return 0;
}

static int teardown(void **state)
{
    const int releases = memory.releases;
    api_teardown(state);
    memory_clear(&memory);
    assert_int_equal(memory.releases, releases + 1);
    assert_int_equal(memory.open_uploads, 0);
    return 0;
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

static Tally tally(Api *f, const char *where)
{
    silt_expr *predicate = NULL;
    assert_ok(where ? silt_expr_parse(&predicate, f->context, where, &f->err) : SILT_OK);
    silt_snapshot *snapshot = api_load(f);
    const Tally found = api_scan(f, snapshot, predicate);
    silt_snapshot_free(snapshot);
    silt_expr_free(predicate);
    return found;
}

static size_t count_keys(const char *part)
{
    size_t count = 0;
    for (size_t i = 0; i < memory.count; i++) {
        count += strstr(memory.objects[i].key, part) != NULL;
    }
    return count;
}

static silt_status append(Api *f, const char *name, silt_commit_result *result)
{
    silt_input *input = NULL;
    assert_ok(silt_input_open(&input, f->context, api_path(f, name), NULL, &f->err));
    const silt_status status = silt_table_append(result, f->table, &input, 1, NULL, &f->err);
    silt_input_free(input);
    return status;
}

/* About 20 MiB that do not compress. */
static void write_big(Api *f)
{
    FILE *file = fopen(api_path(f, "big.csv"), "w");
    uint64_t seed = 1;
    (void)fputs("id,a,b\n", file);
    for (int id = 0; id < BIG_ROWS; id++) {
        const uint64_t numbers[] = {next_random(&seed), next_random(&seed), next_random(&seed)};
        (void)fprintf(file, "%d,x%" PRIx64 "%" PRIx64 ",%" PRIu64 "\n", id, numbers[0], numbers[1],
                      numbers[2] / 2);
    }
    assert_int_equal(fclose(file), 0);
}

static void a_table_goes_through_its_life(void **state)
{
    Api *f = *state;
    api_create(f, "id long, p string", "p", "delta.enableDeletionVectors");
    api_sync(f, "id,p\n1,a/b\n2,a/b\n3,%+=\n4,\n", 1);
    api_sync(f, "id,p\n2,c\n", 2);
    api_sync(f, "id,p\n9,c\n", 2);
    silt_snapshot *snapshot = api_load(f);
    assert_ok(silt_snapshot_checkpoint(snapshot, &f->err));
    silt_snapshot_free(snapshot);
    assert_ok(silt_table_optimize(NULL, f->table, NULL, &f->err));
    silt_vacuum_options options = SILT_VACUUM_OPTIONS_INIT;
    silt_vacuum_result result = SILT_VACUUM_RESULT_INIT;
    options.has_retention = options.force = true;
    memory.removes = 0;
    assert_ok(silt_table_vacuum(&result, f->table, &options, &f->err));
    assert_int_equal(result.files_deleted, 2);
    assert_int_equal(memory.removes, 1);
    reopen(f, NULL);
    assert_int_equal(tally(f, NULL).sum, 10);
    assert_int_equal(tally(f, "p = 'c'").sum, 2);
    assert_int_equal(count_keys("a b/t/"), memory.count);
}

static void a_large_file_goes_in_parts_and_is_read_in_few_pieces(void **state)
{
    Api *f = *state;
    write_big(f);
    memory.failing_suffix = ".parquet";
    assert_fails(append(f, "big.csv", NULL), SILT_ERROR_IO, ".parquet");
    assert_int_equal(memory.count + (size_t)memory.open_uploads, 0);
    memory.failing_suffix = NULL;
    memory.parts = 0;
    assert_ok(append(f, "big.csv", NULL));
    assert_true(memory.parts >= 3);

    reopen(f, NULL);
    memory.gets = 0;
    assert_int_equal(tally(f, NULL).sum, (int64_t)BIG_ROWS * (BIG_ROWS - 1) / 2);
    assert_in_range(memory.gets, 5, 12);
    const int64_t whole = api_io(f).bytes_read;
    reopen(f, NULL);
    assert_int_equal(tally(f, "id = 7 or id = 400000").sum, 400007);
    assert_true(api_io(f).bytes_read < whole / 3);
}

static void a_small_upload_that_fails_fails_the_commit(void **state)
{
    Api *f = *state;
    write_text(api_path(f, "one.csv"), "id\n1\n");
    assert_ok(append(f, "one.csv", NULL));
    memory.failing_suffix = ".parquet";
    assert_fails(append(f, "one.csv", NULL), SILT_ERROR_IO, ".parquet");
    assert_int_equal(count_keys(".json"), 1);
}

static void a_commit_that_landed_is_told_by_reading_it_back(void **state)
{
    Api *f = *state;
    const silt_put_outcome outcomes[] = {SILT_PUT_WON, SILT_PUT_UNKNOWN, SILT_PUT_LOST};
    write_text(api_path(f, "one.csv"), "id\n1\n");
    for (size_t i = 0; i < 3; i++) {
        silt_commit_result result = SILT_COMMIT_RESULT_INIT;
        memory.won_reads_as = outcomes[i];
        assert_ok(append(f, "one.csv", &result));
        assert_int_equal(result.version, i);
    }
    assert_int_equal(tally(f, NULL).rows, 3);
}

static void a_store_that_ignores_conditions_is_only_read(void **state)
{
    Api *f = *state;
    write_text(api_path(f, "one.csv"), "id\n1\n");
    assert_ok(append(f, "one.csv", NULL));
    memory.ignores_conditions = true;
    reopen(f, NULL);
    assert_fails(append(f, "one.csv", NULL), SILT_ERROR_UNSUPPORTED, "ignores the condition");
    assert_int_equal(count_keys(".parquet"), 1);
    assert_int_equal(tally(f, NULL).rows, 1);
}

static void what_was_listed_of_a_dropped_table_is_forgotten(void **state)
{
    Api *f = *state;
    api_sync(f, "id\n1\n", 0);
    api_sync(f, "id\n2\n", 0);
    silt_snapshot *old = api_load(f);
    silt_snapshot *latest = NULL;
    bool was_replaced = false;
    assert_int_equal(tally(f, NULL).sum, 3);
    memory_clear(&memory);
    api_sync(f, "id\n10\n", 0);
    assert_ok(silt_snapshot_refresh(&latest, &was_replaced, old, &f->err));
    assert_true(was_replaced);
    api_sync(f, "id\n20\n", 0);
    assert_int_equal(tally(f, NULL).sum, 30);
    silt_snapshot_free(latest);
    silt_snapshot_free(old);
}

static void a_hint_that_misleads_is_passed_over(void **state)
{
    Api *f = *state;
    const char *const hints[] = {"{\"version\":1}", "{\"version\":7}", "", "{\"version\":"};
    for (int i = 0; i < 3; i++) {
        api_sync(f, i == 2 ? "id\n5\n" : "id\n1\n", (uint64_t)i + 1);
    }
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) {
        memory_set(&memory, "a b/t/_delta_log/_last_checkpoint", hints[i], strlen(hints[i]));
        assert_int_equal(tally(f, NULL).sum, 6);
    }
}

static void the_disk_cache_serves_another_context(void **state)
{
    Api *f = *state;
    char folder[600];
    (void)snprintf(folder, sizeof folder, "%s", api_path(f, "deep/cache"));
    api_sync(f, "id\n1\n2\n", 0);
    for (int round = 0; round < 2; round++) {
        reopen(f, folder);
        assert_int_equal(tally(f, NULL).sum, 3);
        assert_int_equal(api_io(f).bytes_read > 0, round == 0);
    }
}

static void one_writer_has_a_root(void **state)
{
    Api *f = *state;
    silt_writer *writers[2] = {0};
    assert_ok(silt_writer_open(&writers[0], f->context, "vault://lake", NULL, &f->err));
    assert_fails(silt_writer_open(&writers[1], f->context, "vault://lake/", NULL, &f->err),
                 SILT_ERROR_CONFLICT, "another process");
    silt_writer_free(writers[0]);
    assert_ok(silt_writer_open(&writers[1], f->context, "vault://lake", NULL, &f->err));
    silt_writer_free(writers[1]);
    assert_int_equal(count_keys("_silt/lock/"), 1);
}

/* Cut to 32 bits, the number would be that of a process which does not exist. */
static void a_lock_with_a_damaged_process_id_is_still_held(void **state)
{
    Api *f = *state;
    silt_writer *writers[2] = {0};
    const char *key = "_silt/lock/00000000000000000001";
    char machine[128];
    char text[256];
    silt_object_info info;
    assert_ok(silt_writer_open(&writers[0], f->context, "vault://lake", NULL, &f->err));
    const silt_object_range range = {.length = sizeof text - 1};
    memset(text, 0, sizeof text);
    assert_ok(memory_get(text, &info, &memory, key, &range, &f->err));
    assert_int_equal(sscanf(text, "1 %127s", machine), 1);
    (void)snprintf(text, sizeof text, "1 %s 6442450943 id 0\n", machine);
    assert_ok(memory_put(&memory, key, text, strlen(text), &f->err));
    assert_fails(silt_writer_open(&writers[1], f->context, "vault://lake", NULL, &f->err),
                 SILT_ERROR_CONFLICT, "another process");
    silt_writer_free(writers[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_table_goes_through_its_life),
        STORE_TEST(a_large_file_goes_in_parts_and_is_read_in_few_pieces),
        STORE_TEST(a_small_upload_that_fails_fails_the_commit),
        STORE_TEST(a_commit_that_landed_is_told_by_reading_it_back),
        STORE_TEST(a_store_that_ignores_conditions_is_only_read),
        STORE_TEST(what_was_listed_of_a_dropped_table_is_forgotten),
        STORE_TEST(a_hint_that_misleads_is_passed_over),
        STORE_TEST(the_disk_cache_serves_another_context),
        STORE_TEST(one_writer_has_a_root),
        STORE_TEST(a_lock_with_a_damaged_process_id_is_still_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
