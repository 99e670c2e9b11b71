#include "scan/file_scan.h"

#include "scan/filtered.h"
#include "scan/vector.h"

/* A smaller file is one piece of work, footer included; a larger one is split by row group. */
#define SMALL_FILE_BYTES ((int64_t)(4 * MIB))

/* In an object store, the footers of so many files are fetched before their turn. */
#define FILES_AHEAD 16

/* One file, as a stream of its own or as a source of a stream for each row group. */
typedef struct FileRead {
    RowStream stream;
    Store *store;
    const ScanPlan *plan;
    Arena arena;
    FileAction action;
    FileAction except; /* `path` is NULL if there is none */
    RowShare share;
    DataFile *file;
    size_t next_row_group;
    RowStream *rows;
} FileRead;

static void finalize_read(void *object)
{
    FileRead *self = object;
    mem_release(self->rows);
    mem_release(self->file);
    arena_free(&self->arena);
}

static silt_status leave_out(DataFile *file, Store *store, const FileAction *except,
                             silt_error *err)
{
    const int64_t rows = file->footer->num_rows;
    uint8_t *others = NULL;
    TRY(file->live ? SILT_OK : vector_load(&file->live, store, &file->action.vector, rows, err));
    const silt_status status = vector_load(&others, store, &except->vector, rows, err);
    TRY(WITH_PLACE(status, err, "%s", parquet_file_source(file->parquet)->name));
    for (size_t i = 0; i < bitmap_bytes((size_t)rows); i++) {
        file->live[i] &= (uint8_t)~others[i];
    }
    mem_release(others);
    return SILT_OK;
}

static bool has_live_rows(const DataFile *file, size_t row_group)
{
    const RowGroup *group = &file->footer->row_groups[row_group];
    const size_t end = (size_t)(group->first_row + group->num_rows);
    return !file->live || bitmap_find(file->live, (size_t)group->first_row, end, true) < end;
}

static bool is_in_share(const FileRead *self, size_t row_group)
{
    const FileMetaData *footer = self->file->footer;
    if (self->share.count <= 1 || footer->num_rows == 0) {
        return true;
    }
    const Int128 scaled = (Int128)footer->row_groups[row_group].first_row * self->share.count;
    return scaled / footer->num_rows == self->share.index;
}

static silt_status open_file(FileRead *self, silt_error *err)
{
    const silt_status status =
        data_file_open(&self->file, self->store, self->plan->definition, &self->action, err);
    if (status == SILT_ERROR_NOT_FOUND && err) {
        error_set(err, status, "%s; if this is an old version, a vacuum may have deleted it",
                  err->message);
    }
    return status;
}

/* NULL after the last. */
static silt_status next_row_group(RowStream **rows, FileRead *self, silt_error *err)
{
    if (!self->file) {
        TRY(open_file(self, err));
        TRY(self->except.path ? leave_out(self->file, self->store, &self->except, err) : SILT_OK);
    }
    while (self->next_row_group < self->file->footer->row_group_count) {
        const size_t row_group = self->next_row_group++;
        if (is_in_share(self, row_group) && has_live_rows(self->file, row_group)) {
            return filtered_read(rows, self->plan, self->file, row_group, err);
        }
    }
    return SILT_OK;
}

static silt_status next_batch(Column **batch, RowStream *stream, silt_error *err)
{
    FileRead *self = (FileRead *)stream;
    do {
        TRY(self->rows ? row_stream_next(batch, self->rows, err) : SILT_OK);
        if (*batch) {
            break;
        }
        mem_release(self->rows);
        self->rows = NULL;
        TRY(next_row_group(&self->rows, self, err));
    } while (self->rows);
    return SILT_OK;
}

typedef struct FileScan {
    StreamSupply supply;
    Store *store;
    FileSupply *files;
    FileRead *current;
    FileRead *ahead[FILES_AHEAD]; /* a ring */
    size_t taken;
    size_t queued;
    bool is_supply_empty;
} FileScan;

static void finalize(void *object)
{
    FileScan *scan = object;
    mem_release(scan->current);
    for (; scan->taken < scan->queued; scan->taken++) {
        mem_release(scan->ahead[scan->taken % FILES_AHEAD]);
    }
    mem_release(scan->files);
    mem_release(scan->store);
}

static silt_status queue_file(FileScan *scan, const ScanFile *file, silt_error *err)
{
    Allocator *mem = scan->store->rt->mem;
    FileRead *read = mem_object(mem, sizeof *read, finalize_read);
    TRY(allocated(read, err));
    scan->ahead[scan->queued++ % FILES_AHEAD] = read;
    data_file_expect(scan->store, file->action);
    read->stream = (RowStream){.schema = scan->supply.schema, .next = next_batch};
    read->store = scan->store;
    read->plan = file->plan;
    read->share = file->share;
    read->arena = arena_make(mem);
    TRY(file_action_copy(&read->action, &read->arena, file->action, err));
    return file->except ? file_action_copy(&read->except, &read->arena, file->except, err)
                        : SILT_OK;
}

/* Leaves `current` NULL after the last. */
static silt_status take_file(FileScan *scan, silt_error *err)
{
    const size_t most = scan->store->latency ? FILES_AHEAD : 1;
    mem_release(scan->current);
    scan->current = NULL;
    while (!scan->is_supply_empty && scan->queued - scan->taken < most) {
        ScanFile file = {0};
        TRY(scan->files->next(&file, scan->files, err));
        scan->is_supply_empty = !file.action;
        TRY(file.action ? queue_file(scan, &file, err) : SILT_OK);
    }
    scan->current = scan->taken < scan->queued ? scan->ahead[scan->taken++ % FILES_AHEAD] : NULL;
    return SILT_OK;
}

static silt_status next_stream(RowStream **rows, StreamSupply *supply, silt_error *err)
{
    FileScan *scan = (FileScan *)supply;
    for (;;) {
        TRY(scan->current ? next_row_group(rows, scan->current, err) : SILT_OK);
        if (*rows) {
            return SILT_OK;
        }
        TRY(take_file(scan, err));
        if (!scan->current) {
            return SILT_OK;
        }
        if (scan->current->action.size < SMALL_FILE_BYTES) {
            *rows = &scan->current->stream;
            scan->current = NULL;
            return SILT_OK;
        }
    }
}

silt_status file_scan_open(RowStream **rows, Store *store, FileSupply *supply, MergeOrder order,
                           silt_error *err)
{
    FileScan *scan = mem_object(store->rt->mem, sizeof *scan, finalize);
    TRY(allocated(scan, err));
    scan->supply = (StreamSupply){supply->schema, next_stream};
    scan->store = mem_retain(store);
    scan->files = mem_retain(supply);
    const silt_status status =
        row_stream_merge(rows, store->rt, store_readers(store), &scan->supply, order, err);
    mem_release(scan);
    return status;
}
