#include "sync/row_search.h"

#include "column/select.h"
#include "log/feed_columns.h"
#include "log/file_cursor.h"
#include "log/partition.h"
#include "scan/data_file.h"
#include "scan/stats.h"
#include "sync/row_codes.h"

typedef struct Search {
    Gone *gone;
    WantedRows *wanted;
    TableWriter *feed;
    Column *rows;      /* of `wanted` */
    Projection *whole; /* what is read: for the feed every column, else those that are compared */
    FileStats stats;
    Bounds *bounds; /* of the file, for each compared column */
    Buffer code;
    Buffer found; /* int64_t: positions in the file */
    Buffer picks; /* uint32_t: the same, in the batch */
    const uint8_t *live;
    int64_t next_row;
} Search;

silt_status wanted_rows_add(WantedRows *wanted, size_t number, const Column *rows, size_t row,
                            silt_error *err)
{
    if (wanted->total++ == 0) {
        TRY(builder_init_like(&wanted->rows, wanted->codes.keys.mem, rows, err));
    }
    if (wanted->counts[number]++ == 0) {
        builder_append_range(&wanted->rows, rows, row, 1);
    }
    return SILT_OK;
}

void wanted_rows_free(WantedRows *wanted)
{
    builder_free(&wanted->rows);
    hash_table_free(&wanted->codes);
    mem_release(wanted->columns);
}

/* Floats are left out, as their bounds say nothing of NaN. */
static bool may_hold_value(const Bounds *bounds, const Column *column, size_t row)
{
    if (type_is_nested(column->type) || type_is_real(column->type) || column_is_null(column, row)) {
        return true;
    }
    const Value value = column_value(column, row);
    return (bounds->min.is_null || value_compare(column->type, &value, &bounds->min) >= 0) &&
           (bounds->max.is_null || value_compare(column->type, &value, &bounds->max) <= 0);
}

static bool may_hold_a_row(const Search *search)
{
    const Column *rows = search->rows;
    for (size_t row = 0; row < rows->length; row++) {
        size_t column = 0;
        while (column < rows->child_count &&
               may_hold_value(&search->bounds[column], rows->children[column], row)) {
            column++;
        }
        if (column == rows->child_count) {
            return true;
        }
    }
    return false;
}

static silt_status read_bounds(Search *search, const FileAction *file, silt_error *err)
{
    const Projection *columns = search->wanted->columns;
    const Definition *definition = columns->definition;
    file_stats_reset_to(&search->stats, file);
    for (size_t i = 0; i < columns->count; i++) {
        const Field *field = &definition->physical.children[columns->columns[i]];
        Bounds *bounds = &search->bounds[i];
        *bounds = BOUNDS_UNKNOWN;
        if (definition_is_partition(definition, columns->columns[i])) {
            TRY(partition_value(&bounds->min, definition, columns->columns[i], file, err));
            bounds->max = bounds->min;
        } else if (!type_is_nested(field->type) && field->type.kind != TYPE_VOID) {
            *bounds = file_stats_bounds(&search->stats, &field, 1);
        }
    }
    return SILT_OK;
}

static silt_status match_rows(Search *search, const Column *compared, silt_error *err)
{
    WantedRows *wanted = search->wanted;
    search->picks.size = 0;
    for (uint32_t row = 0; row < compared->length && wanted->total > 0; row++) {
        const int64_t position = search->next_row + row;
        if (search->live && !bitmap_get(search->live, (size_t)position)) {
            continue;
        }
        TRY(row_code(&search->code, compared, row, err));
        const size_t number = hash_table_find(&wanted->codes, buffer_slice(&search->code));
        if (number != HASH_ABSENT && wanted->counts[number] > 0) {
            wanted->counts[number]--;
            wanted->total--;
            buffer_append(&search->found, &position, sizeof position);
            buffer_append(&search->picks, &row, sizeof row);
        }
    }
    search->next_row += (int64_t)compared->length;
    TRY(buffer_check(&search->picks, err));
    return buffer_check(&search->found, err);
}

static silt_status search_for_feed(Search *search, const Column *batch, silt_error *err)
{
    const Projection *columns = search->wanted->columns;
    Allocator *mem = search->code.mem;
    Column *compared = NULL;
    Column *picked = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(column_pick_children(&compared, mem, batch, columns->columns, columns->count, err));
    SILT_TRY(match_rows(search, compared, err));
    if (search->picks.size > 0) {
        SILT_TRY(column_take(&picked, mem, batch, BUFFER_ITEMS(&search->picks, uint32_t),
                             BUFFER_COUNT(&search->picks, uint32_t), err));
        SILT_TRY(table_writer_write_changes_of(search->feed, picked, CHANGE_DELETE, err));
    }
done:
    mem_release(picked);
    mem_release(compared);
    return status;
}

static silt_status search_batch(void *state, const Column *batch, silt_error *err)
{
    Search *search = state;
    return search->feed ? search_for_feed(search, batch, err) : match_rows(search, batch, err);
}

static silt_status search_file(Search *search, const FileAction *action, silt_error *err)
{
    TRY(read_bounds(search, action, err));
    if (!may_hold_a_row(search)) {
        return SILT_OK;
    }
    DataFile *file = NULL;
    silt_status status = SILT_OK;
    search->found.size = 0;
    SILT_TRY(
        data_file_open(&file, search->gone->txn->store, search->whole->definition, action, err));
    search->live = file->live;
    for (size_t i = 0; i < file->footer->row_group_count && search->wanted->total > 0; i++) {
        search->next_row = file->footer->row_groups[i].first_row;
        SILT_TRY(data_file_each(file, search->whole, (Selection){.row_group = i}, search_batch,
                                search, err));
    }
    SILT_TRY(search->found.size ? gone_add(search->gone, action, &search->found, err) : SILT_OK);
done:
    mem_release(file);
    return status;
}

static silt_status search_files(Search *search, const Snapshot *base, silt_error *err)
{
    FileCursor cursor = {0};
    const FileAction *file = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(file_cursor_open(&cursor, base, true, err));
    do {
        SILT_TRY(file_cursor_next(&file, &cursor, err));
        SILT_TRY(file ? search_file(search, file, err) : SILT_OK);
    } while (file && search->wanted->total > 0);
done:
    file_cursor_close(&cursor);
    return status;
}

silt_status row_search(Gone *gone, WantedRows *wanted, TableWriter *feed, silt_error *err)
{
    const Txn *txn = gone->txn;
    if (!txn->base || wanted->total == 0) {
        return SILT_OK;
    }
    Allocator *mem = txn->arena.mem;
    Search search = {
        .gone = gone,
        .wanted = wanted,
        .feed = feed,
        .whole = feed ? NULL : mem_retain(wanted->columns),
        .bounds = mem_array(mem, wanted->columns->count, sizeof(Bounds)),
        .code = buffer_make(mem),
        .found = buffer_make(mem),
        .picks = buffer_make(mem),
    };
    silt_status status = SILT_OK;
    SILT_TRY(allocated(search.bounds, err));
    SILT_TRY(feed ? projection_new(&search.whole, txn->definition, NULL, 0, err) : SILT_OK);
    SILT_TRY(builder_finish(&search.rows, &wanted->rows, err));
    SILT_TRY(file_stats_init(&search.stats, mem, err));
    SILT_TRY(search_files(&search, txn->base, err));
done:
    buffer_free(&search.picks);
    buffer_free(&search.found);
    buffer_free(&search.code);
    file_stats_free(&search.stats);
    mem_release(search.bounds);
    mem_release(search.whole);
    mem_release(search.rows);
    return status;
}
