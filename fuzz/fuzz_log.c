/*
 * Takes any bytes as a table in memory, and reads all that its log can tell: definition, files,
 * partition values, statistics, deletion vectors, totals, history and changed files. The first part
 * of the input is commit 0, and each later part is another file: its path, and then its content.
 */
#include "base/limits.h"
#include "log/checkpoint_hint.h"
#include "log/partition.h"
#include "parts.h"
#include "scan/feed_commit.h"
#include "scan/file_list.h"
#include "scan/history.h"
#include "scan/stats.h"
#include "scan/vector.h"

#define MEMORY_LIMIT (64 * MIB)
#define ROWS_OF_A_FILE 1000

typedef struct Files {
    Store store;
    NamedPart items[MOST_INPUT_PARTS];
    size_t count;
} Files;

static const NamedPart *find_file(const Store *store, const char *path)
{
    const Files *files = (const Files *)store;
    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(files->items[i].name, path) == 0) {
            return &files->items[i];
        }
    }
    return NULL;
}

static silt_status stat_file(FileFacts *facts, Store *store, const char *path, silt_error *err)
{
    const NamedPart *file = find_file(store, path);
    if (!file) {
        return FAIL(err, SILT_ERROR_NOT_FOUND, "%s: there is no such file", path);
    }
    *facts = (FileFacts){.size = (int64_t)file->content.size};
    return SILT_OK;
}

static silt_status open_file(Source **source, Store *store, const char *path, silt_error *err)
{
    FileFacts facts;
    TRY(stat_file(&facts, store, path, err));
    const Part content = find_file(store, path)->content;
    return source_from_bytes(source, store->rt->mem, path, slice_make(content.data, content.size),
                             err);
}

static silt_status list_files(Store *store, const char *folder, const char *after, StoreVisit visit,
                              void *state, silt_error *err)
{
    const Files *files = (const Files *)store;
    const size_t size = strlen(folder);
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->items[i].name;
        if (strncmp(path, folder, size) == 0 && path[size] == '/' &&
            !strchr(path + size + 1, '/') && strcmp(path + size + 1, after) > 0) {
            TRY(visit(state, path + size + 1, err));
        }
    }
    return SILT_OK;
}

/* An empty first part leaves commit 0 out, as after a clean-up. */
static Files *files_new(Runtime *rt, const Parts *parts)
{
    Files *files = mem_object(rt->mem, sizeof *files, NULL);
    files->store = (Store){rt, "t", .open = open_file, .stat = stat_file, .list = list_files};
    if (parts->items[0].size > 0) {
        NamedPart *first = &files->items[files->count++];
        snprintf(first->name, sizeof first->name, "%s", log_commit_path(0).text);
        first->content = parts->items[0];
    }
    for (size_t i = 1; i < parts->count; i++) {
        const NamedPart file = part_named(parts->items[i]);
        if (!find_file(&files->store, file.name)) {
            files->items[files->count++] = file;
        }
    }
    return files;
}

static silt_status ignore_batch(void *state, const Column *batch, silt_error *err)
{
    (void)state;
    (void)batch;
    (void)err;
    return SILT_OK;
}

/* Takes `rows` over. */
static void drain(RowStream *rows, silt_error *err)
{
    (void)row_stream_each(rows, ignore_batch, NULL, err);
    mem_release(rows);
}

static void read_bounds(FileStats *stats, const Field **path, size_t depth, const Field *parent)
{
    for (size_t i = 0; i < parent->child_count && parent->type.kind == TYPE_STRUCT; i++) {
        path[depth] = &parent->children[i];
        (void)file_stats_bounds(stats, path, depth + 1);
        read_bounds(stats, path, depth + 1, path[depth]);
    }
}

static void read_file(const Snapshot *snapshot, const FileAction *file, FileStats *stats,
                      silt_error *err)
{
    const Definition *definition = snapshot->definition;
    const Field *path[LIMIT_TYPE_DEPTH + 2];
    file_stats_reset_to(stats, file);
    read_bounds(stats, path, 0, &definition->physical);
    for (size_t i = 0; i < definition->partition_count; i++) {
        Value value;
        (void)partition_value(&value, definition, definition->partitions[i], file, err);
    }
    uint8_t *live = NULL;
    (void)vector_load(&live, snapshot->store, &file->vector, ROWS_OF_A_FILE, err);
    mem_release(live);
}

static void read_files(const Snapshot *snapshot, silt_error *err)
{
    FileStats stats = {0};
    FileCursor cursor = {0};
    const FileAction *file = NULL;
    if (file_stats_init(&stats, snapshot->store->rt->mem, err) == SILT_OK &&
        file_cursor_open(&cursor, snapshot, true, err) == SILT_OK) {
        while (file_cursor_next(&file, &cursor, err) == SILT_OK && file) {
            read_file(snapshot, file, &stats, err);
        }
    }
    file_cursor_close(&cursor);
    file_stats_free(&stats);
}

static void read_snapshot(const Snapshot *snapshot, silt_error *err)
{
    RowStream *rows = NULL;
    bool found = false;
    int64_t version = 0;
    int64_t count = 0;
    int64_t bytes = 0;
    read_files(snapshot, err);
    require(!snapshot_recorded_totals(&count, &bytes, snapshot) || (count >= 0 && bytes >= 0));
    (void)definition_check_writing(snapshot->definition, err);
    (void)snapshot_app_version(&found, &version, snapshot, "job", err);
    for (Property property = 0; property < PROPERTY_COUNT; property++) {
        (void)property_check(snapshot->definition->metadata.configuration, property, err);
    }
    if (file_list_open(&rows, snapshot, (FileListOptions){.stats = true}, err) == SILT_OK) {
        drain(rows, err);
    }
    if (history_open(&rows, snapshot, (HistoryOptions){.limit = 1, .raw = true}, err) == SILT_OK) {
        drain(rows, err);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Runtime *rt = runtime_new(1);
    Parts parts = parts_cut(data, size);
    Files *table = files_new(rt, &parts);
    allocator_set_limit(rt->mem, MEMORY_LIMIT);

    silt_error err;
    FeedCommit commit = {arena_make(rt->mem), buffer_make(rt->mem)};
    Snapshot *lazy = NULL;
    Snapshot *held = NULL;
    int64_t hinted = NO_VERSION;
    require_ok(checkpoint_hint_read(&hinted, &table->store, &err), &err);
    require(hinted >= NO_VERSION);
    for (int64_t version = 0; version < 2; version++) {
        (void)feed_commit_load(&commit, &table->store, version, true, &err);
    }
    if (snapshot_open(&lazy, &table->store, LATEST_VERSION, &err) == SILT_OK) {
        read_snapshot(lazy, &err);
        if (snapshot_materialise(&held, lazy, &err) == SILT_OK) {
            read_files(held, &err);
        }
    }
    mem_release(held);
    mem_release(lazy);
    feed_commit_free(&commit);
    mem_release(table);
    mem_release(rt);
    parts_free(&parts);
    return 0;
}
