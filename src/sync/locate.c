#include "sync/locate.h"

#include "log/file_cursor.h"
#include "scan/data_file.h"
#include "scan/ranges.h"

/* Candidates are searched so many at a time, so that only real matches pile up. */
#define FILES_PER_ROUND 256

typedef struct Locator {
    const KeyFilter *filter;
    Store *store;
    Projection *key_columns;
    Arena arena;
    Buffer round; /* TouchedFile */
    _Atomic int64_t searched;
} Locator;

/* The search of one file. */
typedef struct Search {
    const Locator *locator;
    const Changes *changes;
    DataFile *file;
    Buffer *matches;
    Arena arena;
    Bounds *bounds;
    Buffer ranges;
    Buffer found; /* KeyMatch, of one batch */
    RangeCursor cursor;
    int64_t first_row;
    int64_t rows_read;
} Search;

static Type key_type(const Search *search, size_t key)
{
    return search->changes->keys.keys->children[key]->type;
}

/* PARQUET_NO_LEAF for a partition column, even if the file stores it too. */
static size_t key_leaf(const Search *search, size_t key)
{
    const size_t column = search->changes->key_columns[key];
    return definition_is_partition(search->changes->definition, column)
               ? PARQUET_NO_LEAF
               : data_file_leaf(search->file, column);
}

/* Narrows the ranges to the pages of one key column that may hold a key. */
static silt_status select_pages(Search *search, size_t row_group, size_t key, silt_error *err)
{
    PageBounds *pages = NULL;
    size_t count = 0;
    arena_reset(&search->arena);
    TRY(parquet_page_bounds(&pages, &count, &search->arena, search->file->parquet, row_group,
                            key_leaf(search, key), key_type(search, key), err));
    if (count == 0) {
        return SILT_OK;
    }
    const Bounds of_chunk = search->bounds[key];
    Buffer wanted = buffer_make(search->arena.mem);
    for (size_t i = 0; i < count; i++) {
        search->bounds[key] = pages[i].bounds;
        if (!pages[i].only_nulls && key_filter_admits(search->locator->filter, search->bounds)) {
            ranges_add(&wanted, pages[i].rows);
        }
    }
    search->bounds[key] = of_chunk;
    const silt_status status = ranges_intersect(&search->ranges, &wanted, err);
    buffer_free(&wanted);
    return status;
}

static silt_status select_rows(Search *search, size_t row_group, silt_error *err)
{
    const size_t key_count = search->changes->key_count;
    const int64_t rows = search->file->footer->row_groups[row_group].num_rows;
    bool has_no_key = false;
    search->ranges.size = 0;
    for (size_t key = 0; key < key_count; key++) {
        const size_t leaf = key_leaf(search, key);
        if (leaf != PARQUET_NO_LEAF) {
            search->bounds[key] =
                parquet_chunk_bounds(search->file->parquet, row_group, leaf, key_type(search, key));
            has_no_key |= search->bounds[key].null_count == rows;
        }
    }
    if (has_no_key || !key_filter_admits(search->locator->filter, search->bounds)) {
        return SILT_OK;
    }
    ranges_add(&search->ranges, (RowRange){0, rows});
    for (size_t key = 0; key < key_count && search->ranges.size > 0; key++) {
        TRY(select_pages(search, row_group, key, err));
    }
    return buffer_check(&search->ranges, err);
}

static silt_status probe_batch(void *state, const Column *keys, silt_error *err)
{
    Search *search = state;
    const uint8_t *live = search->file->live;
    search->found.size = 0;
    if (!key_line_probe(&search->found, &search->locator->filter->line, keys)) {
        key_index_probe(&search->found, &search->changes->keys, keys);
    }
    for (size_t i = 0; i < BUFFER_COUNT(&search->found, KeyMatch); i++) {
        const KeyMatch found = BUFFER_ITEMS(&search->found, KeyMatch)[i];
        const int64_t row = range_cursor_row(&search->cursor, search->rows_read + found.row);
        const Match match = {search->first_row + row, found.id};
        if (!live || bitmap_get(live, (size_t)match.row)) {
            buffer_append(search->matches, &match, sizeof match);
        }
    }
    search->rows_read += (int64_t)keys->length;
    TRY(buffer_check(&search->found, err));
    return buffer_check(search->matches, err);
}

static silt_status search_row_groups(Search *search, silt_error *err)
{
    DataFile *file = search->file;
    bool has_null = false;
    TRY(key_filter_partition_bounds(search->bounds, &has_null, search->locator->filter,
                                    &file->action, err));
    for (size_t group = 0; group < file->footer->row_group_count; group++) {
        TRY(select_rows(search, group, err));
        search->cursor = (RangeCursor){.range = BUFFER_ITEMS(&search->ranges, RowRange)};
        search->first_row = file->footer->row_groups[group].first_row;
        search->rows_read = 0;
        const Selection selection = {.row_group = group, .ranges = &search->ranges};
        TRY(data_file_each(file, search->locator->key_columns, selection, probe_batch, search,
                           err));
    }
    return SILT_OK;
}

static size_t row_size(const FileMetaData *footer)
{
    double bytes = 0;
    for (size_t i = 0; i < footer->row_group_count; i++) {
        for (size_t leaf = 0; leaf < footer->leaf_count; leaf++) {
            const ColumnChunk *chunk = &footer->row_groups[i].columns[leaf];
            bytes += (double)MAX(chunk->total_uncompressed_size, 0);
        }
    }
    /* Encodings make a short value smaller than it is in memory. */
    const double least = (double)(footer->leaf_count * sizeof(int64_t));
    return (size_t)MIN(MAX(bytes / (double)MAX(footer->num_rows, 1), least), INT32_MAX);
}

static silt_status search_file(void *argument, size_t index, silt_error *err)
{
    Locator *locator = argument;
    TouchedFile *candidate = &BUFFER_ITEMS(&locator->round, TouchedFile)[index];
    const Changes *changes = locator->filter->changes;
    Allocator *mem = changes->rt->mem;
    Search search = {
        .locator = locator,
        .changes = changes,
        .matches = &candidate->matches,
        .arena = arena_make(mem),
        .bounds = mem_array(mem, changes->key_count, sizeof(Bounds)),
        .ranges = buffer_make(mem),
        .found = buffer_make(mem),
    };
    silt_status status = SILT_OK;
    SILT_TRY(allocated(search.bounds, err));
    SILT_TRY(
        data_file_open(&search.file, locator->store, changes->definition, &candidate->action, err));
    SILT_TRY(search_row_groups(&search, err));
    candidate->row_size = row_size(search.file->footer);
    runtime_progress(changes->rt, (Progress){"searching", "files", ++locator->searched, 0});
done:
    buffer_free(&search.found);
    buffer_free(&search.ranges);
    mem_release(search.bounds);
    arena_free(&search.arena);
    mem_release(search.file);
    return status;
}

static void free_files(Buffer *files)
{
    for (size_t i = 0; i < BUFFER_COUNT(files, TouchedFile); i++) {
        buffer_free(&BUFFER_ITEMS(files, TouchedFile)[i].matches);
    }
    buffer_free(files);
}

/* Moves the candidate's matches over. */
static silt_status keep_file(Located *located, TouchedFile *candidate, silt_error *err)
{
    for (size_t i = 0; i < BUFFER_COUNT(&candidate->matches, Match); i++) {
        uint32_t *count = &located->counts[BUFFER_ITEMS(&candidate->matches, Match)[i].key];
        *count += *count < 2;
    }
    TouchedFile kept = *candidate;
    TRY(file_action_copy(&kept.action, &located->arena, &candidate->action, err));
    TRY(buffer_push(&located->files, &kept, sizeof kept, err));
    candidate->matches = buffer_make(located->arena.mem);
    return SILT_OK;
}

static silt_status search_round(Located *located, Locator *locator, silt_error *err)
{
    const size_t count = BUFFER_COUNT(&locator->round, TouchedFile);
    TRY(pool_for(store_readers(locator->store), count, search_file, locator, err));
    for (size_t i = 0; i < count; i++) {
        TouchedFile *candidate = &BUFFER_ITEMS(&locator->round, TouchedFile)[i];
        TRY(candidate->matches.size ? keep_file(located, candidate, err) : SILT_OK);
    }
    free_files(&locator->round);
    arena_reset(&locator->arena);
    return SILT_OK;
}

static silt_status search_all(Located *located, Locator *locator, KeyFilter *filter,
                              FileCursor *cursor, silt_error *err)
{
    for (;;) {
        const FileAction *file = NULL;
        bool admits = false;
        TRY(file_cursor_next(&file, cursor, err));
        if (!file) {
            return search_round(located, locator, err);
        }
        TRY(key_filter_admits_file(&admits, filter, file, err));
        if (admits) {
            TouchedFile candidate = {.matches = buffer_make(locator->arena.mem)};
            TRY(file_action_copy(&candidate.action, &locator->arena, file, err));
            TRY(buffer_push(&locator->round, &candidate, sizeof candidate, err));
        }
        if (BUFFER_COUNT(&locator->round, TouchedFile) == FILES_PER_ROUND) {
            TRY(search_round(located, locator, err));
        }
    }
}

silt_status locate_keys(Located *located, KeyFilter *filter, const Snapshot *base, silt_error *err)
{
    const Changes *changes = filter->changes;
    Allocator *mem = changes->rt->mem;
    *located = (Located){.arena = arena_make(mem), .files = buffer_make(mem)};
    located->counts = ARENA_NEW(&located->arena, uint32_t, changes->keys.count);
    TRY(allocated(located->counts, err));
    if (!base) {
        return SILT_OK;
    }
    Locator locator = {filter, base->store, NULL, arena_make(mem), buffer_make(mem), 0};
    FileCursor cursor = {0};
    silt_status status = SILT_OK;
    SILT_TRY(projection_new(&locator.key_columns, changes->definition, changes->key_columns,
                            changes->key_count, err));
    SILT_TRY(file_cursor_open(&cursor, base, true, err));
    SILT_TRY(search_all(located, &locator, filter, &cursor, err));
done:
    file_cursor_close(&cursor);
    free_files(&locator.round);
    arena_free(&locator.arena);
    mem_release(locator.key_columns);
    return status;
}

void located_free(Located *located)
{
    free_files(&located->files);
    arena_free(&located->arena);
}
