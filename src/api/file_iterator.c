/* A snapshot's files as typed views. */
#include "api/handles.h"
#include "base/limits.h"
#include "log/partition.h"
#include "scan/file_list.h"
#include "scan/stats.h"

struct silt_file_iterator {
    const Snapshot *snapshot;
    FileCursor cursor;
    FileStats stats;
    const FileAction *action; /* NULL before the first file and after the last */
    silt_file view;
};

static void finalize(void *object)
{
    silt_file_iterator *iterator = object;
    file_stats_free(&iterator->stats);
    file_cursor_close(&iterator->cursor);
    mem_release(iterator->snapshot);
}

silt_status silt_file_iterator_open(silt_file_iterator **iterator, const silt_snapshot *snapshot,
                                    const silt_files_options *options, silt_error *err)
{
    silt_files_options own;
    TRY(TAKE_OPTIONS(own, options, err));
    REQUIRE(iterator && snapshot, err);
    const FileListOptions list = {.removed = own.removed, .where = api_expr(own.where)};
    Allocator *mem = snapshot->arena.mem;
    silt_file_iterator *made = mem_object(mem, sizeof *made, finalize);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(made, err));
    made->snapshot = mem_retain(snapshot->snapshot);
    SILT_TRY(file_stats_init(&made->stats, mem, err));
    SILT_TRY(file_list_cursor(&made->cursor, made->snapshot, list, err));
    MOVE(iterator, made);
done:
    mem_release(made);
    return status;
}

static int64_t or_minus_one(int64_t number)
{
    return number == ABSENT ? -1 : number;
}

static silt_status view_pairs(const silt_pair **view, Arena *arena, Pairs pairs, silt_error *err)
{
    silt_pair *items = ARENA_NEW(arena, silt_pair, pairs.count);
    TRY(allocated(items, err));
    for (size_t i = 0; i < pairs.count; i++) {
        items[i] = (silt_pair){pairs.items[i].key, pairs.items[i].value.data};
    }
    *view = items;
    return SILT_OK;
}

static silt_status make_view(silt_file_iterator *iterator, silt_error *err)
{
    const FileAction *action = iterator->action;
    const bool has_vector = action->vector.storage_type != NULL;
    const silt_pair *tags = NULL;
    const silt_pair *partition_values = NULL;
    TRY(view_pairs(&tags, &iterator->cursor.arena, action->tags, err));
    TRY(view_pairs(&partition_values, &iterator->cursor.arena, action->partition_values, err));
    file_stats_reset_to(&iterator->stats, action);
    iterator->view = (silt_file){
        .size = sizeof(silt_file),
        .path = action->path,
        .size_bytes = or_minus_one(action->size),
        .modification_time = or_minus_one(action->time),
        .data_change = action->data_change,
        .num_records = or_minus_one(file_stats_num_records(&iterator->stats)),
        .deleted_records = has_vector ? action->vector.cardinality : 0,
        .stats = action->stats,
        .tags = tags,
        .tag_count = action->tags.count,
        .vector_storage_type = action->vector.storage_type,
        .vector_path_or_inline = action->vector.path_or_inline,
        .vector_offset = or_minus_one(action->vector.offset),
        .vector_size_bytes = or_minus_one(action->vector.size_in_bytes),
        .base_row_id = or_minus_one(action->base_row_id),
        .default_row_commit_version = or_minus_one(action->default_row_commit_version),
        .partition_values = partition_values,
        .partition_value_count = action->partition_values.count,
    };
    return SILT_OK;
}

silt_status silt_file_iterator_next(const silt_file **file, silt_file_iterator *iterator,
                                    silt_error *err)
{
    REQUIRE(file && iterator, err);
    *file = NULL;
    TRY(file_cursor_next(&iterator->action, &iterator->cursor, err));
    if (iterator->action) {
        TRY(make_view(iterator, err));
        *file = &iterator->view;
    }
    return SILT_OK;
}

silt_status silt_file_iterator_partition_value(silt_value *value, silt_file_iterator *iterator,
                                               const char *column, silt_error *err)
{
    REQUIRE(value && iterator && iterator->action && column, err);
    const Definition *definition = iterator->snapshot->definition;
    size_t position = 0;
    Value own;
    TRY(definition_find_column(&position, definition, column, err));
    if (!definition_is_partition(definition, position)) {
        return FAIL(err, SILT_ERROR_INVALID, "column \"%s\" is not a partition column", column);
    }
    TRY(partition_value(&own, definition, position, iterator->action, err));
    api_give_value(value, definition->schema.children[position].type, &own);
    return SILT_OK;
}

static silt_status find_physical(const Field **physical, const Definition *definition, Names path,
                                 silt_error *err)
{
    const Field *parent = &definition->schema;
    const Field *stored = &definition->physical;
    for (size_t level = 0; level < path.count; level++) {
        const Field *field = parent->type.kind == TYPE_STRUCT
                                 ? field_find(parent, slice_of(path.items[level]))
                                 : NULL;
        if (!field) {
            return FAIL(err, SILT_ERROR_INVALID, "there is no field \"%s\"", path.items[level]);
        }
        stored = &stored->children[field - parent->children];
        physical[level] = stored;
        parent = field;
    }
    if (type_is_nested(parent->type)) {
        return FAIL(err, SILT_ERROR_INVALID, "\"%s\" is nested, so it has no bounds", parent->name);
    }
    return SILT_OK;
}

silt_status silt_file_iterator_stats(silt_value *min, silt_value *max, int64_t *null_count,
                                     silt_file_iterator *iterator, const char *const *path,
                                     size_t depth, silt_error *err)
{
    REQUIRE(iterator && iterator->action && depth > 0 && depth <= LIMIT_TYPE_DEPTH, err);
    const Field *physical[LIMIT_TYPE_DEPTH] = {0};
    Names names;
    TRY(api_names(&names, path, depth, err));
    TRY(find_physical(physical, iterator->snapshot->definition, (Names){path, depth}, err));
    const Bounds bounds = file_stats_recorded(&iterator->stats, physical, depth);
    api_give_value(min, physical[depth - 1]->type, &bounds.min);
    api_give_value(max, physical[depth - 1]->type, &bounds.max);
    if (null_count) {
        *null_count = bounds.null_count;
    }
    return SILT_OK;
}

void silt_file_iterator_free(silt_file_iterator *iterator)
{
    mem_release(iterator);
}
