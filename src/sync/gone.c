#include "sync/gone.h"

#include "log/feed_columns.h"
#include "log/file_cursor.h"
#include "ops/deletion.h"
#include "write/row_removal.h"

/* Its rows are a list while that is the smaller, so that a few in a long file cost little. */
typedef struct GoneFile {
    FileAction action;
    Buffer rows;  /* int64_t */
    Buffer marks; /* a bit for each of the others */
    int64_t length;
} GoneFile;

typedef struct Remover {
    Gone *gone;
    RowRemoval *removal;
    GoneBeside beside;
    void *state;
    _Atomic int64_t files_done;
} Remover;

static size_t file_count(const Gone *gone)
{
    return BUFFER_COUNT(&gone->files, GoneFile);
}

static GoneFile *file_at(const Gone *gone, size_t index)
{
    return &BUFFER_ITEMS(&gone->files, GoneFile)[index];
}

Gone gone_make(Txn *txn)
{
    Allocator *mem = txn->arena.mem;
    return (Gone){txn, arena_make(mem), hash_table_make(mem), buffer_make(mem), 0};
}

void gone_free(Gone *gone)
{
    for (size_t i = 0; i < file_count(gone); i++) {
        buffer_free(&file_at(gone, i)->rows);
        buffer_free(&file_at(gone, i)->marks);
    }
    buffer_free(&gone->files);
    hash_table_free(&gone->paths);
    arena_free(&gone->arena);
}

static silt_status fold_rows(GoneFile *file, silt_error *err)
{
    buffer_append_fill(&file->marks, 0, bitmap_bytes((size_t)file->length) - file->marks.size);
    TRY(buffer_check(&file->marks, err));
    for (size_t i = 0; i < BUFFER_COUNT(&file->rows, int64_t); i++) {
        bitmap_set(file->marks.data, (size_t)BUFFER_ITEMS(&file->rows, int64_t)[i]);
    }
    buffer_free(&file->rows);
    return SILT_OK;
}

static silt_status add_file(Gone *gone, const FileAction *action, silt_error *err)
{
    GoneFile file = {.rows = buffer_make(gone->arena.mem), .marks = buffer_make(gone->arena.mem)};
    TRY(txn_remove_file(gone->txn, action, err));
    TRY(file_action_copy(&file.action, &gone->arena, action, err));
    return buffer_push(&gone->files, &file, sizeof file, err);
}

silt_status gone_add(Gone *gone, const FileAction *file, const Buffer *rows, silt_error *err)
{
    size_t number = 0;
    TRY(hash_table_add(&number, &gone->paths, slice_of(file->path), err));
    TRY(number == file_count(gone) ? add_file(gone, file, err) : SILT_OK);
    GoneFile *own = file_at(gone, number);
    const size_t count = BUFFER_COUNT(rows, int64_t);
    gone->rows += (int64_t)count;
    own->length = MAX(own->length, BUFFER_ITEMS(rows, int64_t)[count - 1] + 1);
    TRY(buffer_push(&own->rows, rows->data, rows->size, err));
    return own->rows.size >= bitmap_bytes((size_t)own->length) ? fold_rows(own, err) : SILT_OK;
}

static silt_status take_out_step(void *argument, size_t index, silt_error *err)
{
    Remover *remover = argument;
    if (index == 0) {
        return remover->beside ? remover->beside(remover->state, err) : SILT_OK;
    }
    GoneFile *file = file_at(remover->gone, index - 1);
    TRY(fold_rows(file, err));
    TRY(row_removal_apply(remover->removal, &file->action, file->marks.data, file->length, err));
    buffer_free(&file->marks);
    runtime_progress(
        remover->gone->txn->store->rt,
        (Progress){"updating", "files", ++remover->files_done, (int64_t)file_count(remover->gone)});
    return SILT_OK;
}

silt_status gone_take_out(Gone *gone, GoneBeside beside, void *state, silt_error *err)
{
    const Txn *txn = gone->txn;
    if (file_count(gone) == 0) {
        return beside ? beside(state, err) : SILT_OK;
    }
    const bool only_masks = definition_has(txn->definition, FEATURE_DELETION_VECTORS);
    Remover remover = {.gone = gone, .beside = beside, .state = state};
    silt_status status = SILT_OK;
    SILT_TRY(row_removal_open(&remover.removal, txn->files, txn->definition, err));
    SILT_TRY(pool_for(only_masks ? store_readers(txn->store) : txn->store->rt->pool,
                      1 + file_count(gone), take_out_step, &remover, err));
    SILT_TRY(row_removal_finish(remover.removal, err));
done:
    mem_release(remover.removal);
    return status;
}

static silt_status feed_batch(void *feed, const Column *batch, silt_error *err)
{
    return table_writer_write_changes_of(feed, batch, CHANGE_DELETE, err);
}

static silt_status hide_named_rows(DataFile *file, Store *store, GoneFile *named, silt_error *err)
{
    TRY(fold_rows(named, err));
    return data_file_hide(file, store, named->marks.data, named->length, err);
}

static silt_status feed_file(const Gone *gone, TableWriter *feed, const Projection *columns,
                             const FileAction *action, GoneFile *named, silt_error *err)
{
    Store *store = gone->txn->store;
    DataFile *file = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(data_file_open(&file, store, columns->definition, action, err));
    SILT_TRY(named ? hide_named_rows(file, store, named, err) : SILT_OK);
    for (size_t group = 0; group < file->footer->row_group_count; group++) {
        const Selection selection = {.row_group = group, .live = file->live};
        SILT_TRY(data_file_each(file, columns, selection, feed_batch, feed, err));
    }
done:
    mem_release(file);
    return status;
}

static silt_status take_file(Gone *gone, TableWriter *feed, const Projection *columns,
                             const FileAction *action, silt_error *err)
{
    Txn *txn = gone->txn;
    const size_t number = hash_table_find(&gone->paths, slice_of(action->path));
    GoneFile *named = number == HASH_ABSENT ? NULL : file_at(gone, number);
    gone->rows += deletion_count_rows(txn->store, txn->definition, action);
    TRY(named ? SILT_OK : txn_remove_file(txn, action, err));
    return feed ? feed_file(gone, feed, columns, action, named, err) : SILT_OK;
}

silt_status gone_take_all(Gone *gone, TableWriter *feed, silt_error *err)
{
    const Txn *txn = gone->txn;
    if (!txn->base) {
        return SILT_OK;
    }
    Projection *columns = NULL;
    FileCursor cursor = {0};
    const FileAction *file = NULL;
    silt_status status = SILT_OK;
    gone->rows = 0;
    SILT_TRY(projection_new(&columns, txn->definition, NULL, 0, err));
    SILT_TRY(file_cursor_open(&cursor, txn->base, true, err));
    do {
        SILT_TRY(file_cursor_next(&file, &cursor, err));
        SILT_TRY(file ? take_file(gone, feed, columns, file, err) : SILT_OK);
    } while (file);
done:
    file_cursor_close(&cursor);
    mem_release(columns);
    return status;
}
