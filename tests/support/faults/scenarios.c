#include "support/faults/scenarios.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/bytes.h"
#include "support/api_table.h"
#include "support/faults/operations.h"

#define SCHEMA "id long, part string, note string, price double, tags array<string>"
#define LOOSE_FILE "part=a/loose.parquet"

const Scenario SCENARIOS[] = {
    {"create", START_NOTHING, EFFECT_COMMITS, run_create, SCHEMA},
    {"first append", START_NOTHING, EFFECT_COMMITS_ONCE, run_append_once, "new.csv"},
    {"append CSV", START_PLAIN, EFFECT_COMMITS_ONCE, run_append_once, "new.csv"},
    {"append JSON Lines", START_RICH, EFFECT_COMMITS, run_append, "new.jsonl"},
    {"append Parquet", START_PLAIN, EFFECT_COMMITS, run_append, "new.parquet"},
    {"append Arrow, and clean up", START_EXPIRING, EFFECT_COMMITS, run_append, "new.arrow"},
    {"overwrite", START_PLAIN, EFFECT_COMMITS, run_overwrite, "new.csv"},
    {"detached overwrite", START_RICH, EFFECT_COMMITS, run_detached_overwrite, "new.csv"},
    {"sync by rewriting", START_PLAIN, EFFECT_COMMITS_ONCE, run_sync_once, "changes.csv"},
    {"sync by vectors", START_RICH, EFFECT_COMMITS_ONCE, run_sync_once, "changes.csv"},
    {"delete by rewriting", START_PLAIN, EFFECT_COMMITS, run_delete, "id in (3, 7)"},
    {"delete by vectors", START_RICH, EFFECT_COMMITS, run_delete, "note like 't%'"},
    {"alter", START_RICH, EFFECT_COMMITS, run_alter, "id < 1000"},
    {"compact", START_PLAIN, EFFECT_COMMITS, run_optimize, NULL},
    {"sort", START_RICH, EFFECT_COMMITS, run_optimize, "note"},
    {"sort that spills", START_PLAIN, EFFECT_COMMITS, run_spilling_optimize, "note"},
    {"restore", START_RICH, EFFECT_COMMITS, run_restore, NULL},
    {"transaction", START_PLAIN, EFFECT_COMMITS, run_transaction, LOOSE_FILE},
    {"checkpoint", START_PLAIN, EFFECT_TIDIES, run_checkpoint, NULL},
    {"checkpoint with sidecars", START_RICH, EFFECT_TIDIES, run_checkpoint, NULL},
    {"vacuum", START_PLAIN, EFFECT_TIDIES, run_vacuum, NULL},
    {"vacuum with vectors", START_RICH, EFFECT_TIDIES, run_vacuum, NULL},
    {"sync writer", START_RICH, EFFECT_SYNCS, run_writer, "moves.arrow"},
    {"sync writer in a new root", START_NOTHING, EFFECT_SYNCS, run_writer, "moves.arrow"},
    {"sync writer that spills", START_PLAIN, EFFECT_SYNCS, run_spilling_writer, "moves.arrow"},
    {"scan", START_PLAIN, EFFECT_READS, run_scan, NULL},
    {"scan with a predicate", START_RICH, EFFECT_READS, run_scan, "part = 'a' and id < 7"},
    {"split scan", START_RICH, EFFECT_READS, run_split_scan, "lower(part) = 'a' and id < 7"},
    {"changes", START_RICH, EFFECT_READS, run_changes, "id <> 2"},
    {"history", START_PLAIN, EFFECT_READS, run_history, NULL},
    {"refresh", START_RICH, EFFECT_READS, run_refresh, NULL},
    {"verify", START_RICH, EFFECT_READS, run_verify, NULL},
};

const size_t SCENARIO_COUNT = COUNT_OF(SCENARIOS);

static const silt_pair TEXTS[] = {
    {"first.csv", "id,part,note,price\n1,a,one,1.5\n2,b,two,\n3,a,three,3.5\n4,b,,4.5\n"
                  "5,a,five,5.5\n6,b,six,6.5\n"},
    {"second.csv", "id,part,note,price\n1,a,changed,0.5\n"},
    {"third.csv", "id,part,note,price\n7,a,seven,7.5\n8,a,eight,8.5\n"},
    {"again.csv", "id,part\n99,a\n"},
    {"new.csv", "id,part,note,price\n11,a,eleven,1.25\n12,c,\"twelve, quoted\",\n"},
    {"new.jsonl", "{\"id\":11,\"part\":\"a\",\"price\":1.25,\"tags\":[\"x\",null]}\n"
                  "{\"id\":12,\"part\":\"c\",\"note\":\"twelve\",\"tags\":[]}\n"},
    {"loose.csv", "id,note\n21,loose\n"},
    {"changes.csv", "id,part,note,_change_type\n3,c,moved,insert\n4,,,delete\n13,a,new,insert\n"},
    {"moves.csv", "old_pk_id,new_pk_id,value_part,value_note\n3,30,a,moved\n4,,,\n,13,b,new\n"},
};

silt_status scenario_write_again(Lake *lake, silt_error *err)
{
    return run_append(lake, "again.csv", err);
}

static LakePath path_in(const char *folder, const char *name)
{
    LakePath path;
    (void)snprintf(path.text, sizeof path.text, "%.400s/%.100s", folder, name);
    return path;
}

static silt_status convert(Lake *lake, const char *from, LakePath to, silt_format format,
                           silt_error *err)
{
    silt_output_options options = SILT_OUTPUT_OPTIONS_INIT;
    options.format = format;
    silt_input *input = NULL;
    struct ArrowArrayStream rows;
    const int fd = creat(to.text, 0666);
    silt_status status = SILT_OK;
    SILT_TRY(run_open_input(&input, lake, from, err));
    SILT_TRY(silt_input_rows(&rows, input, err));
    SILT_TRY(silt_rows_write(lake->context, fd, &rows, &options, err));
done:
    silt_input_free(input);
    (void)close(fd);
    return status;
}

silt_status scenarios_write_inputs(Lake *lake, silt_error *err)
{
    const char *folder = lake->inputs;
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        write_text(path_in(folder, TEXTS[i].key).text, TEXTS[i].value);
    }
    TRY(convert(lake, "new.jsonl", path_in(folder, "new.parquet"), SILT_FORMAT_PARQUET, err));
    TRY(convert(lake, "new.jsonl", path_in(folder, "new.arrow"), SILT_FORMAT_ARROW, err));
    return convert(lake, "moves.csv", path_in(folder, "moves.arrow"), SILT_FORMAT_ARROW, err);
}

static silt_status create(Lake *lake, Start start, silt_error *err)
{
    static const silt_pair rich[] = {
        {"delta.enableChangeDataFeed", "true"},     {"delta.enableDeletionVectors", "true"},
        {"delta.enableRowTracking", "true"},        {"delta.columnMapping.mode", "name"},
        {"delta.enableInCommitTimestamps", "true"}, {"delta.checkpointPolicy", "v2"},
        {"delta.constraints.positive", "id > 0"},
    };
    static const silt_pair expiring[] = {
        {"delta.enableChangeDataFeed", "true"},
        {"delta.checkpointInterval", "4"},
        {"delta.logRetentionDuration", "interval 0 seconds"},
    };
    silt_create_options options = PLAIN_TABLE;
    if (start != START_PLAIN) {
        options.properties = start == START_RICH ? rich : expiring;
        options.property_count = start == START_RICH ? COUNT_OF(rich) : COUNT_OF(expiring);
    }
    return silt_table_create(NULL, lake->tables[0], SCHEMA, &options, err);
}

silt_status scenarios_make_start(Lake *lake, Start start, silt_error *err)
{
    if (start == START_NOTHING) {
        return SILT_OK;
    }
    TRY(create(lake, start, err));
    TRY(run_append(lake, "first.csv", err));
    TRY(run_checkpoint(lake, NULL, err));
    TRY(run_sync(lake, "second.csv", err));
    TRY(run_append(lake, "third.csv", err));
    const LakePath loose = path_in(lake_root(lake).text, "t/" LOOSE_FILE);
    return start == START_PLAIN ? convert(lake, "loose.csv", loose, SILT_FORMAT_PARQUET, err)
                                : SILT_OK;
}
