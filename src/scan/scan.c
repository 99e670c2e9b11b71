#include "scan/scan.h"

#include "log/file_cursor.h"
#include "scan/file_scan.h"
#include "scan/skipping.h"

typedef struct Scan {
    FileSupply supply;
    ScanPlan *plan;
    FileCursor files;
} Scan;

static void finalize(void *object)
{
    Scan *scan = object;
    file_cursor_close(&scan->files);
    mem_release(scan->plan);
}

static silt_status next_file(ScanFile *file, FileSupply *supply, silt_error *err)
{
    Scan *scan = (Scan *)supply;
    file->plan = scan->plan;
    return file_cursor_next(&file->action, &scan->files, err);
}

silt_status scan_open(RowStream **rows, const Snapshot *snapshot, Names columns, const Expr *where,
                      silt_error *err)
{
    Allocator *mem = snapshot->store->rt->mem;
    Scan *scan = mem_object(mem, sizeof *scan, finalize);
    RowStream *actions = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(scan, err));
    SILT_TRY(scan_plan_new(&scan->plan, snapshot->definition, columns, where, err));
    SILT_TRY(skipping_replay(&actions, snapshot, scan->plan, ACTION_ADD, STATS_NONE, err));
    scan->supply = (FileSupply){&scan->plan->output->schema, next_file};
    scan->files = file_cursor_over(mem, actions, ACTION_ADD);
    SILT_TRY(file_scan_open(rows, snapshot->store, &scan->supply, MERGE_INTERLEAVED, err));
done:
    mem_release(scan);
    return status;
}
