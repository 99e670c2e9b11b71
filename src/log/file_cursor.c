#include "log/file_cursor.h"

FileCursor file_cursor_over(Allocator *mem, RowStream *actions, ActionKind kind)
{
    return (FileCursor){.actions = actions, .kind = kind, .arena = arena_make(mem)};
}

silt_status file_cursor_open(FileCursor *cursor, const Snapshot *snapshot, bool with_stats,
                             silt_error *err)
{
    *cursor = file_cursor_over(snapshot->store->rt->mem, NULL, ACTION_ADD);
    const Wanted wanted = WANT(ACTION_ADD) | (with_stats ? WANT_ADD_STATS : 0);
    return replay_open(&cursor->actions, snapshot, wanted, err);
}

void file_cursor_close(FileCursor *cursor)
{
    mem_release(cursor->actions);
    mem_release(cursor->batch);
    arena_free(&cursor->arena);
    *cursor = (FileCursor){0};
}

silt_status file_cursor_next(const FileAction **file, FileCursor *cursor, silt_error *err)
{
    *file = NULL;
    if (!cursor->batch || cursor->row == cursor->batch->length) {
        mem_release(cursor->batch);
        cursor->row = 0;
        TRY(row_stream_next(&cursor->batch, cursor->actions, err));
    }
    if (cursor->batch) {
        arena_reset(&cursor->arena);
        TRY(action_load_file(&cursor->file, &cursor->arena, cursor->batch->children[cursor->kind],
                             cursor->row++, err));
        *file = &cursor->file;
    }
    return SILT_OK;
}
