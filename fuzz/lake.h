/* A context whose only store is a bucket in memory, for the targets that commit. */
#ifndef SILT_FUZZ_LAKE_H
#define SILT_FUZZ_LAKE_H

#include "support/memory_store.h"
#include "target.h"

#define LAKE "memory://lake"
#define LAKE_ROOT LAKE "/root"
#define LAKE_MEMORY_LIMIT (256 << 20)

typedef struct Lake {
    MemoryStore *objects;
    silt_context *context;
} Lake;

static inline Lake lake_open(void)
{
    static MemoryStore objects = {.lock = PTHREAD_MUTEX_INITIALIZER, .won_reads_as = SILT_PUT_WON};
    Lake lake = {.objects = &objects};
    silt_error err;
    silt_context_options options = SILT_CONTEXT_OPTIONS_INIT;
    options.threads = 1;
    options.memory_limit = LAKE_MEMORY_LIMIT;
    silt_store calls = memory_calls(&objects);
    calls.needs_probe = false;
    require_ok(silt_context_new(&lake.context, &options, &err), &err);
    require_ok(silt_context_add_store(lake.context, LAKE, &calls, &err), &err);
    return lake;
}

static inline void lake_close(Lake *lake)
{
    silt_context_free(lake->context);
    memory_clear(lake->objects);
}

static inline void lake_abort_at_fault(void *user, const char *message)
{
    (void)user;
    fprintf(stderr, "%s\n", message);
    abort();
}

static inline void lake_verify_table(const Lake *lake, const char *location)
{
    silt_table *table = NULL;
    silt_snapshot *snapshot = NULL;
    silt_verify_result result = SILT_VERIFY_RESULT_INIT;
    silt_error err;
    require_ok(silt_table_open(&table, lake->context, location, NULL, &err), &err);
    require_ok(silt_snapshot_open(&snapshot, table, SILT_LATEST, &err), &err);
    require_ok(silt_snapshot_verify(&result, snapshot, lake_abort_at_fault, NULL, &err), &err);
    silt_snapshot_free(snapshot);
    silt_table_free(table);
}

/* Nothing may lie outside the root, and each table must be sound. No writer may be at work. */
static inline void lake_verify(const Lake *lake)
{
    for (size_t i = 0; i < lake->objects->count; i++) {
        const char *key = lake->objects->objects[i].key;
        const char *log = strstr(key, "/_delta_log/00000000000000000000.json");
        require(strncmp(key, "root/", strlen("root/")) == 0 && !strstr(key, "/../"));
        if (!log) {
            continue;
        }
        char *location = malloc(sizeof LAKE + 3 * strlen(key));
        require(location != NULL);
        char *end = stpcpy(location, LAKE "/");
        for (const char *at = key; at < log; at++) {
            end += snprintf(end, sizeof "%FF", *at == '/' ? "%c" : "%%%02X", (unsigned char)*at);
        }
        lake_verify_table(lake, location);
        free(location);
    }
}

#endif
