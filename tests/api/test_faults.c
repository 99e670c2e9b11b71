/*
 * Sweeps of every kind of fault over every scenario. By default each takes a seeded sample of its
 * points. SILT_SWEEP=all takes them all, and a number takes the sample of that seed. An argument
 * picks sweeps by a pattern, and a second one scenarios.
 */
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "support/api_table.h"
#include "support/faults/bucket.h"
#include "support/faults/disk.h"
#include "support/faults/trial.h"

/* A scenario has thousands of allocations, and most fail alike. */
#define RERUN_INTERVAL 32

/* Sanitizers make a trial several times as slow, so there a sweep leaves scenarios to others. */
#ifdef SILT_SANITIZED
#define SCENARIO_STRIDE 4
#else
#define SCENARIO_STRIDE 1
#endif

#define SETTING_COUNT 4 /* on disk or not, with one thread or more */
#define MOST_REPORTS 3  /* for one scenario */

typedef struct Sweep {
    const char *name;
    FaultKind fault;
    bool is_on_disk;
    int threads;
    int64_t samples; /* of each scenario */
} Sweep;

static const Sweep SWEEPS[] = {
    {"disk: an allocation fails", FAULT_ALLOCATION, true, 1, 5},
    {"disk: memory runs out", FAULT_MEMORY_GONE, true, 3, 2},
    {"disk: the call is cancelled", FAULT_CANCELLATION, true, 3, 2},
    {"disk: a call fails", FAULT_BEFORE, true, 1, 3},
    {"disk: a call fails after its effect", FAULT_AFTER, true, 1, 2},
    {"disk: the power is cut", FAULT_DEAD_BEFORE, true, 1, 2},
    {"disk: it is full", FAULT_FULL, true, 3, 1},
    {"disk: it is read-only", FAULT_READ_ONLY, true, 3, 1},
    {"bucket: an allocation fails", FAULT_ALLOCATION, false, 3, 2},
    {"bucket: the call is cancelled", FAULT_CANCELLATION, false, 3, 2},
    {"bucket: a call fails", FAULT_BEFORE, false, 1, 2},
    {"bucket: a call fails after its effect", FAULT_AFTER, false, 1, 2},
    {"bucket: it stops before a call", FAULT_DEAD_BEFORE, false, 1, 1},
    {"bucket: it stops after a call", FAULT_DEAD_AFTER, false, 1, 1},
    {"bucket: it is full", FAULT_FULL, false, 3, 1},
    {"bucket: it is read-only", FAULT_READ_ONLY, false, 3, 1},
};

static Api *scratch;
static LakePath disk;
static LakePath aftermath;
static Image starts[START_COUNT];
static Trial *rehearsals;
static const char *scenario_pattern = "*";

static Lake lake_in(const char *place, int threads)
{
    return (Lake){.place = place, .inputs = scratch->folder, .threads = threads};
}

static int make_starts(void **state)
{
    (void)state;
    api_setup((void **)&scratch);
    Api *f = scratch;
    /* A scratch file stays if its removal is the call that fails. */
    assert_int_equal(setenv("TMPDIR", f->folder, 1), 0);
    rehearsals = calloc(SETTING_COUNT * SCENARIO_COUNT, sizeof *rehearsals);
    (void)snprintf(disk.text, sizeof disk.text, "%s/disk", f->folder);
    (void)snprintf(aftermath.text, sizeof aftermath.text, "%s/aftermath", f->folder);
    Lake lake = lake_in(disk.text, 1);
    for (Start start = 0; start < START_COUNT; start++) {
        image_write(&starts[start], disk.text);
        assert_ok(lake_open(&lake, &f->err));
        assert_ok(scenarios_write_inputs(&lake, &f->err));
        assert_ok(scenarios_make_start(&lake, start, &f->err));
        lake_close(&lake);
        disk_mount(disk.text);
        disk_capture(&starts[start], SURVIVES_ALL);
        disk_unmount();
    }
    return 0;
}

static int free_starts(void **state)
{
    (void)state;
    for (Start start = 0; start < START_COUNT; start++) {
        image_clear(&starts[start]);
    }
    faulty_bucket_fill(&starts[START_NOTHING]);
    free(rehearsals);
    return api_teardown((void **)&scratch);
}

/* Verification reports a file that cannot be read as a finding, which is no failure of its own. */
static bool applies(const Sweep *sweep, const Scenario *scenario)
{
    const bool suits_reads = sweep->fault < FAULT_BEFORE || (sweep->fault == FAULT_BEFORE &&
                                                             strcmp(scenario->name, "verify") != 0);
    return fnmatch(scenario_pattern, scenario->name, 0) == 0 &&
           (scenario->effect != EFFECT_READS || suits_reads);
}

typedef struct Score {
    int64_t trials;
    int64_t failures;
} Score;

static void try_point(Score *score, const Trial *trial, int64_t point)
{
    silt_error err;
    score->trials++;
    if (trial_run(trial, point, &err) != SILT_OK && score->failures++ < MOST_REPORTS) {
        print_error("%s\n", err.message);
    }
}

/* A power cut also comes after the last call, which tests that success means durable. */
static Score try_points(const Sweep *sweep, const Trial *trial, uint64_t *seed, bool takes_all)
{
    const int64_t count = fault_count_points(trial->fault, &trial->calls);
    const int64_t stride = takes_all ? 1 : MAX((count + sweep->samples - 1) / sweep->samples, 1);
    Score score = {0};
    for (int64_t point = (int64_t)(next_random(seed) % (uint64_t)stride); point < count;
         point += stride) {
        try_point(&score, trial, point);
    }
    if (sweep->fault == FAULT_DEAD_BEFORE) {
        try_point(&score, trial, FAULT_NEVER);
    }
    return score;
}

static size_t setting_of(const Sweep *sweep)
{
    return (size_t)sweep->is_on_disk * 2 + (sweep->threads > 1);
}

/* Each scenario has its turn in at least one setting. */
static bool has_turn(const Sweep *sweep, const Scenario *scenario)
{
    return (setting_of(sweep) + (size_t)(scenario - SCENARIOS)) % SCENARIO_STRIDE == 0;
}

/* Sweeps in the same place and with as many threads share a rehearsal. */
static Trial rehearsed(const Sweep *sweep, const Scenario *scenario)
{
    Api *f = scratch;
    const size_t setting = setting_of(sweep);
    Trial *known = &rehearsals[setting * SCENARIO_COUNT + (size_t)(scenario - SCENARIOS)];
    if (!known->scenario) {
        Trial trial = {
            .scenario = scenario,
            .start = &starts[scenario->start],
            .lake = lake_in(sweep->is_on_disk ? disk.text : LAKE_BUCKET, sweep->threads),
            .aftermath = aftermath.text,
        };
        const silt_status status = trial_rehearse(&trial, &f->err);
        assert_ok(WITH_PLACE(status, &f->err, "%s", scenario->name));
        *known = trial;
    }
    return *known;
}

static void test_sweep(void **state)
{
    const Sweep *sweep = *state;
    const char *choice = getenv("SILT_SWEEP");
    const bool takes_all = choice && strcmp(choice, "all") == 0;
    uint64_t seed = (choice ? strtoull(choice, NULL, 10) : 0) * 100 + (uint64_t)(sweep - SWEEPS);
    Score total = {0};
    int64_t points = 0;
    for (const Scenario *scenario = SCENARIOS; scenario < SCENARIOS + SCENARIO_COUNT; scenario++) {
        if (!applies(sweep, scenario) || (!choice && !has_turn(sweep, scenario))) {
            continue;
        }
        Trial trial = rehearsed(sweep, scenario);
        trial.fault = sweep->fault;
        trial.rerun_interval = takes_all && sweep->fault < FAULT_BEFORE ? RERUN_INTERVAL : 1;
        const Score score = try_points(sweep, &trial, &seed, takes_all);
        points += fault_count_points(trial.fault, &trial.calls);
        total.trials += score.trials;
        total.failures += score.failures;
    }
    print_message("%jd trials of %jd points\n", (intmax_t)total.trials, (intmax_t)points);
    assert_true(total.trials > 0);
    assert_int_equal(total.failures, 0);
}

int main(int argc, char **argv)
{
    struct CMUnitTest tests[COUNT_OF(SWEEPS)];
    for (size_t i = 0; i < COUNT_OF(SWEEPS); i++) {
        tests[i] = (struct CMUnitTest){SWEEPS[i].name, test_sweep, NULL, NULL, (void *)&SWEEPS[i]};
    }
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    scenario_pattern = argc > 2 ? argv[2] : "*";
    return cmocka_run_group_tests(tests, make_starts, free_starts);
}
