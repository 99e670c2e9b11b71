#include "sync/new_rows.h"

#include "column/cast.h"
#include "column/padding.h"
#include "column/select.h"
#include "log/feed_columns.h"
#include "log/row_tracking.h"
#include "sync/fill.h"

typedef struct Gatherer {
    Allocator *mem;
    const Changes *changes;
    const Squashed *squashed;
    const OldRows *old;
    Rules *rules;
    TableWriter *data;
    TableWriter *feed;      /* or NULL */
    const Column **sources; /* of one column: its chunks, then the old batches */
    uint32_t which[BATCH_ROWS];
    uint32_t rows[BATCH_ROWS];
    const Origin *resolved; /* the origins that `which` and `rows` now stand for */
} Gatherer;

static void resolve(Gatherer *self, const Origin *origins, size_t count)
{
    const Changes *changes = self->changes;
    for (size_t i = 0; i < count && origins != self->resolved; i++) {
        const Origin origin = origins[i];
        if (origin < changes->count) {
            self->which[i] = (uint32_t)changes_chunk_of(changes, origin);
            self->rows[i] = origin - changes->chunk_starts[self->which[i]];
        } else if (origin == ROW_NONE) {
            self->rows[i] = ROW_NONE;
        } else {
            const OldPlace place = self->old->places[origin - changes->count];
            self->which[i] = (uint32_t)changes->chunk_count + place.batch;
            self->rows[i] = place.row;
        }
    }
    self->resolved = origins;
}

static size_t list_sources(Gatherer *self, size_t column)
{
    size_t count = 0;
    for (; count < self->changes->chunk_count; count++) {
        self->sources[count] = self->changes->values[column].chunks[count];
    }
    const Projection *fetched = self->old->columns;
    for (size_t i = 0; fetched && i < fetched->count; i++) {
        for (size_t batch = 0; fetched->columns[i] == column && batch < old_batch_count(self->old);
             batch++) {
            self->sources[count++] = old_batch(self->old, batch)->rows->children[i];
        }
    }
    return count;
}

static silt_status gather_value(Column **out, Gatherer *self, size_t column, size_t start,
                                size_t count, silt_error *err)
{
    const Definition *definition = self->changes->definition;
    const Field *field = &definition->schema.children[column];
    /* An updated row keeps its id, but takes the version of this commit. */
    if (definition->hidden_count &&
        column == definition_hidden_column(definition, HIDDEN_ROW_VERSION)) {
        return column_nulls(out, self->mem, field, count, err);
    }
    Builder builder;
    silt_status status = SILT_OK;
    SILT_TRY(builder_init(&builder, self->mem, field, err));
    resolve(self, self->squashed->origins[column] + start, count);
    builder_append_gathered(&builder, self->sources, list_sources(self, column), self->which,
                            self->rows, count);
    SILT_TRY(builder_finish(out, &builder, err));
done:
    builder_free(&builder);
    return status;
}

static silt_status gather_batch(Column *batch, Gatherer *self, size_t start, silt_error *err)
{
    const Changes *changes = self->changes;
    self->resolved = NULL;
    for (size_t i = 0; i < batch->length; i++) {
        self->rows[i] = changes->new_key_rows[self->squashed->last_changes[start + i]];
    }
    for (size_t key = 0; key < changes->key_count; key++) {
        TRY(column_take(&batch->children[changes->key_columns[key]], self->mem,
                        changes->keys.keys->children[key], self->rows, batch->length, err));
    }
    for (size_t column = 0; column < batch->child_count; column++) {
        if (self->squashed->origins[column]) {
            TRY(gather_value(&batch->children[column], self, column, start, batch->length, err));
        }
    }
    return SILT_OK;
}

/* Writes the rows with their kinds of change as a last column. Frees `types`. */
static silt_status write_feed(Gatherer *self, const Column *rows, Builder *types, silt_error *err)
{
    Column *column = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(builder_finish(&column, types, err));
    SILT_TRY(table_writer_write_changes(self->feed, rows, column, err));
done:
    builder_free(types);
    mem_release(column);
    return status;
}

static silt_status start_types(Builder *types, const Gatherer *self, silt_error *err)
{
    const Field field = field_make(FEED_CHANGE_TYPE, type_of(TYPE_STRING));
    return builder_init(types, self->mem, &field, err);
}

static silt_status feed_new_rows(Gatherer *self, const Column *batch, size_t start, silt_error *err)
{
    Builder types;
    TRY(start_types(&types, self, err));
    for (size_t i = 0; i < batch->length; i++) {
        const bool is_update =
            self->squashed->fates[self->squashed->keys[start + i]] == FATE_UPDATED;
        builder_append_bytes(&types, slice_of(is_update ? CHANGE_POSTIMAGE : CHANGE_INSERT));
    }
    return write_feed(self, batch, &types, err);
}

/* Of a key's rows, the one that lent its values is the preimage; its duplicates are deleted. */
static silt_status feed_old_rows(Gatherer *self, size_t index, silt_error *err)
{
    const OldBatch *batch = old_batch(self->old, index);
    uint8_t *goes = mem_zeroed(self->mem, bitmap_bytes(batch->rows->length), 1);
    Column *gone = NULL;
    Builder types = {0};
    silt_status status = SILT_OK;
    SILT_TRY(allocated(goes, err));
    SILT_TRY(start_types(&types, self, err));
    for (size_t row = 0; row < batch->rows->length; row++) {
        const uint32_t key = batch->matches[row].key;
        const OldPlace place = self->old->places[key];
        const Fate fate = self->squashed->fates[key];
        if (self->old->needs[key] == NEED_FEED) {
            const bool is_update = fate == FATE_UPDATED && place.batch == index && place.row == row;
            builder_append_bytes(&types, slice_of(is_update ? CHANGE_PREIMAGE : CHANGE_DELETE));
            bitmap_set(goes, row);
        }
    }
    SILT_TRY(column_filter(&gone, self->mem, batch->rows, goes, err));
    SILT_TRY(write_feed(self, gone, &types, err));
done:
    builder_free(&types);
    mem_release(gone);
    mem_release(goes);
    return status;
}

static silt_status write_batch(Gatherer *self, size_t start, size_t count, silt_error *err)
{
    const Definition *definition = self->changes->definition;
    Column *batch =
        column_new(self->mem, type_of(TYPE_STRUCT), count, definition->schema.child_count);
    Column *whole = NULL;
    size_t row = NO_ROW;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(batch, err));
    SILT_TRY(gather_batch(batch, self, start, err));
    status = fill_rows(&whole, &row, self->rules, self->changes, self->squashed, batch, start, err);
    if (row != NO_ROW) {
        changes_locate(self->changes, self->squashed->last_changes[start + row], err);
    }
    SILT_TRY(status);
    SILT_TRY(table_writer_write(self->data, whole, err));
    SILT_TRY(self->feed ? feed_new_rows(self, whole, start, err) : SILT_OK);
done:
    mem_release(whole);
    mem_release(batch);
    return status;
}

/* Sized by the heaviest batch that went in, so that long values make short batches. */
static size_t rows_per_batch(const Gatherer *self)
{
    const size_t chunks = self->changes->chunk_count;
    size_t row_size = 1;
    for (size_t i = 0; i < chunks + old_batch_count(self->old); i++) {
        const Column *batch =
            i < chunks ? self->changes->chunks[i].batch : old_batch(self->old, i - chunks)->rows;
        const size_t size = column_size(batch);
        /* A few long rows in a short batch say little of the rest. */
        row_size = MAX(row_size, size / MAX(batch->length, size < BATCH_BYTES / 8 ? 1024 : 1));
    }
    const size_t most = padding_most_rows(padding_width(&self->changes->definition->schema));
    return MIN(MIN(BATCH_BYTES / row_size + 1, BATCH_ROWS), most);
}

static silt_status write_rows(Gatherer *self, const Slab *slab, silt_error *err)
{
    const size_t step = rows_per_batch(self);
    for (size_t start = slab->first_row; start < slab->end_row; start += step) {
        TRY(runtime_check(self->changes->rt, err));
        TRY(write_batch(self, start, MIN(step, slab->end_row - start), err));
        runtime_progress(self->changes->rt, (Progress){"writing", "rows", (int64_t)start,
                                                       (int64_t)self->squashed->count});
    }
    for (size_t i = 0; self->feed && i < old_batch_count(self->old); i++) {
        TRY(feed_old_rows(self, i, err));
    }
    return SILT_OK;
}

static silt_status write_slab(Gatherer *self, const Lenders *lenders, const Slab *slab,
                              silt_error *err)
{
    OldRows old;
    silt_status status = SILT_OK;
    self->old = &old;
    SILT_TRY(old_rows_fetch(&old, lenders, slab, self->feed != NULL, err));
    self->sources =
        ARENA_NEW(&old.arena, const Column *, self->changes->chunk_count + old_batch_count(&old));
    SILT_TRY(allocated(self->sources, err));
    SILT_TRY(write_rows(self, slab, err));
done:
    self->old = NULL;
    old_rows_free(&old);
    return status;
}

/* As if every key needed an old row of the average size, unless all that were found fit. */
static size_t keys_per_slab(const Lenders *lenders, size_t memory)
{
    size_t rows = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < located_count(lenders->located); i++) {
        const TouchedFile *file = located_file(lenders->located, i);
        rows += BUFFER_COUNT(&file->matches, Match);
        bytes += BUFFER_COUNT(&file->matches, Match) * file->row_size;
    }
    return rows == 0 || bytes <= memory ? SIZE_MAX : memory / (bytes / rows + 1) + 1;
}

static Slab next_slab(const Slab *last, size_t key_count, const Squashed *squashed)
{
    Slab slab = {last->keys + last->key_count, key_count, last->end_row, last->end_row};
    for (size_t i = 0; i < key_count && slab.end_row < squashed->count; i++) {
        slab.end_row += squashed->keys[slab.end_row] == slab.keys[i];
    }
    return slab;
}

silt_status new_rows_write(const RowOutput *output, const Lenders *lenders, const uint32_t *order,
                           size_t memory, silt_error *err)
{
    const Changes *changes = lenders->changes;
    Gatherer *self = mem_alloc(changes->rt->mem, sizeof *self);
    TRY(allocated(self, err));
    self->mem = changes->rt->mem;
    self->changes = changes;
    self->squashed = lenders->squashed;
    self->rules = output->rules;
    self->data = output->data;
    self->feed = output->feed;
    const size_t step = keys_per_slab(lenders, memory);
    Slab slab = {.keys = order};
    silt_status status = SILT_OK;
    for (size_t left = changes->keys.count; left > 0 && status == SILT_OK; left -= slab.key_count) {
        slab = next_slab(&slab, MIN(step, left), lenders->squashed);
        status = write_slab(self, lenders, &slab, err);
    }
    mem_release(self);
    return status;
}
