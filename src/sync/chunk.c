#include "sync/chunk.h"

#include "column/conform.h"
#include "log/feed_columns.h"
#include "sync/events.h"

typedef struct Converter {
    Changes *changes;
    Allocator *mem;
    const Form *form;
    const Column *batch;
    size_t index;
    size_t start;  /* its first change */
    Arena scratch; /* for bitmaps */
    Buffer held;   /* columns, released at the end */
    FieldFinder table_columns;
    uint8_t *has_old;
    uint8_t *has_new;
    size_t row; /* at fault, or NO_ROW */
} Converter;

static silt_status refuse(Converter *self, size_t row, size_t position, const char *cause,
                          silt_error *err)
{
    self->row = row;
    return FAIL(err, SILT_ERROR_INVALID, "column \"%s\": %s",
                self->form->input->schema.children[position].name, cause);
}

static silt_status new_bitmap(uint8_t **bits, Converter *self, silt_error *err)
{
    *bits = arena_array(&self->scratch, bitmap_bytes(self->batch->length), 1);
    return allocated(*bits, err);
}

/* A column of the batch in the type of `to`. With `keep`, other rows are nulled and never cast. */
static silt_status convert(const Column **out, Converter *self, size_t position, const Field *to,
                           const uint8_t *keep, silt_error *err)
{
    const Field *from = &self->form->input->schema.children[position];
    Column *column = self->batch->children[position];
    if (keep && !field_same_type(from, to)) {
        TRY(column_mask(&column, self->mem, column, keep, err));
        TRY(buffer_push_block(&self->held, column, err));
    }
    Field named = *to;
    named.name = from->name;
    const FieldPath root = {.field = &self->form->input->schema};
    Column *converted = NULL;
    const silt_status status = column_conform(&converted, &self->row, self->changes->rt, column,
                                              from, &(FieldPath){&root, &named}, err);
    if (status == SILT_ERROR_INVALID) {
        TRY(widening_fit(self->changes->widening, to->name, from, column, err));
        if (self->form->input->text && from->type.kind == TYPE_STRING && self->row != NO_ROW) {
            text_advise_on_value(err, column_bytes(column, self->row));
        }
    }
    TRY(status);
    *out = converted;
    return buffer_push_block(&self->held, converted, err);
}

static silt_status convert_scalar(const Column **out, Converter *self, size_t position,
                                  TypeKind kind, const uint8_t *keep, silt_error *err)
{
    const Field field = field_make("", type_of(kind));
    return convert(out, self, position, &field, keep, err);
}

static size_t table_column(Converter *self, const FormColumn *column)
{
    const Field *found = field_finder_find(&self->table_columns, slice_of(column->name));
    return (size_t)(found - self->changes->definition->schema.children);
}

static const FormColumn *key_column(Converter *self, size_t key)
{
    const FormColumn *column = self->form->columns;
    while (!column->is_key || table_column(self, column) != self->changes->key_columns[key]) {
        column++;
    }
    return column;
}

static silt_status check_key_column(Converter *self, const Column *column, const uint8_t *has_key,
                                    size_t position, bool is_partition, silt_error *err)
{
    const bool may_be_empty = is_partition && type_is_bytes(column->type);
    const bool is_whole =
        column->null_count == 0 && bitmap_count(has_key, 0, column->length) == column->length;
    for (size_t row = 0; row < column->length && (may_be_empty || !is_whole); row++) {
        const bool is_null = column_is_null(column, row);
        if (is_null == bitmap_get(has_key, row)) {
            return refuse(self, row, position, "the key is null in some columns but not all", err);
        }
        if (may_be_empty && !is_null && column_bytes(column, row).size == 0) {
            return refuse(self, row, position,
                          "the key is empty, which a partition value cannot be: it reads as null",
                          err);
        }
    }
    return SILT_OK;
}

/* The old or the new keys as a struct column, and which rows have one. */
static silt_status read_keys(Column **keys, uint8_t *has_key, Converter *self, bool is_old,
                             silt_error *err)
{
    const Changes *changes = self->changes;
    const size_t length = self->batch->length;
    *keys = column_new(self->mem, type_of(TYPE_STRUCT), length, changes->key_count);
    TRY(allocated(*keys, err));
    TRY(buffer_push_block(&self->held, *keys, err));
    for (size_t key = 0; key < changes->key_count; key++) {
        const FormColumn *source = key_column(self, key);
        const size_t position = is_old ? source->old_key : source->value;
        const size_t target = changes->key_columns[key];
        const Column *column = NULL;
        TRY(convert(&column, self, position, &changes->definition->schema.children[target], NULL,
                    err));
        (*keys)->children[key] = mem_retain(column);
        if (key == 0 && column->validity) {
            bitmap_copy(has_key, 0, column->validity, 0, length);
        } else if (key == 0) {
            bitmap_fill(has_key, 0, length, column->null_count == 0);
        }
        TRY(check_key_column(self, column, has_key, position,
                             definition_is_partition(changes->definition, target), err));
    }
    return SILT_OK;
}

static silt_status append_keys(uint32_t *key_rows, Builder *all, Converter *self,
                               const Column *keys, const uint8_t *has_key, silt_error *err)
{
    uint32_t *rows = ARENA_NEW(&self->scratch, uint32_t, keys->length);
    TRY(allocated(rows, err));
    size_t count = 0;
    for (size_t row = 0; row < keys->length; row++) {
        const bool has = bitmap_get(has_key, row);
        key_rows[self->start + row] = has ? (uint32_t)(all->length + count) : ROW_NONE;
        rows[count] = (uint32_t)row;
        count += has;
    }
    builder_append_rows(all, keys, rows, count);
    return SILT_OK;
}

/* Most updates keep their key, which then needs one place, not two. */
static silt_status append_old_keys(Builder *all, Converter *self, const Column *old_keys,
                                   const Column *new_keys, silt_error *err)
{
    const Changes *changes = self->changes;
    uint8_t *is_other = NULL;
    TRY(new_bitmap(&is_other, self, err));
    for (size_t row = 0; row < old_keys->length; row++) {
        const bool has_old = bitmap_get(self->has_old, row);
        const bool is_kept =
            has_old && bitmap_get(self->has_new, row) && keys_equal(old_keys, row, new_keys, row);
        bitmap_put(is_other, row, has_old && !is_kept);
    }
    TRY(append_keys(changes->old_keys, all, self, old_keys, is_other, err));
    for (size_t row = 0; row < old_keys->length; row++) {
        if (bitmap_get(self->has_old, row) && !bitmap_get(is_other, row)) {
            changes->old_keys[self->start + row] = changes->new_keys[self->start + row];
        }
    }
    return SILT_OK;
}

static silt_status read_role_keys(Builder *all, Converter *self, silt_error *err)
{
    Column *old_keys = NULL;
    Column *new_keys = NULL;
    TRY(read_keys(&old_keys, self->has_old, self, true, err));
    TRY(read_keys(&new_keys, self->has_new, self, false, err));
    for (size_t row = 0; row < self->batch->length; row++) {
        if (!bitmap_get(self->has_old, row) && !bitmap_get(self->has_new, row)) {
            return refuse(self, row, key_column(self, 0)->value,
                          "the old key and the new key are both null", err);
        }
    }
    TRY(append_keys(self->changes->new_keys, all, self, new_keys, self->has_new, err));
    return append_old_keys(all, self, old_keys, new_keys, err);
}

static silt_status read_change_types(Converter *self, silt_error *err)
{
    const Column *types = NULL;
    TRY(convert_scalar(&types, self, self->form->change_type, TYPE_STRING, NULL, err));
    for (size_t row = 0; row < types->length; row++) {
        const Slice type = column_is_null(types, row) ? slice_of("") : column_bytes(types, row);
        if (slice_is(type, CHANGE_DELETE) || slice_is(type, CHANGE_PREIMAGE)) {
            const size_t change = self->start + row;
            self->changes->old_keys[change] = self->changes->new_keys[change];
            self->changes->new_keys[change] = ROW_NONE;
            bitmap_clear(self->has_new, row);
        } else if (!slice_is(type, CHANGE_INSERT) && !slice_is(type, CHANGE_POSTIMAGE)) {
            self->row = row;
            return FAIL(err, SILT_ERROR_INVALID,
                        "column \"" FEED_CHANGE_TYPE "\": \"%.*s\" is none of " CHANGE_INSERT
                        ", " CHANGE_DELETE ", " CHANGE_PREIMAGE " and " CHANGE_POSTIMAGE,
                        SLICE_ARGS(type));
        }
    }
    return SILT_OK;
}

static silt_status read_versions(Converter *self, silt_error *err)
{
    const Column *versions = NULL;
    TRY(convert_scalar(&versions, self, self->form->commit_version, TYPE_LONG, NULL, err));
    for (size_t row = 0; row < versions->length; row++) {
        const Value version = column_value(versions, row);
        if (version.is_null || version.integer < 0) {
            return refuse(self, row, self->form->commit_version, "it is null or negative", err);
        }
        self->changes->versions[self->start + row] = version.integer;
    }
    return SILT_OK;
}

static silt_status read_plain_keys(Builder *all, Converter *self, silt_error *err)
{
    const size_t length = self->batch->length;
    Column *keys = NULL;
    TRY(read_keys(&keys, self->has_new, self, false, err));
    const size_t keyless = bitmap_find(self->has_new, 0, length, false);
    if (keyless < length) {
        return refuse(self, keyless, key_column(self, 0)->value, "the key is null", err);
    }
    TRY(append_keys(self->changes->new_keys, all, self, keys, self->has_new, err));
    memset(self->changes->old_keys + self->start, 0xff, length * sizeof(uint32_t));
    TRY(self->form->change_type == NO_COLUMN ? SILT_OK : read_change_types(self, err));
    return self->form->commit_version == NO_COLUMN ? SILT_OK : read_versions(self, err);
}

/* The rows whose JSON object has the member; NULL if all do. */
static const uint8_t *presence_of(const Converter *self, size_t position)
{
    return self->form->presence ? self->batch->children[position + self->form->presence]->values
                                : NULL;
}

/* The rows that set a value: all but deletes, and those that lack it or flag it unchanged. */
static silt_status find_changed(uint8_t *changed, Converter *self, const FormColumn *column,
                                silt_error *err)
{
    const size_t size = bitmap_bytes(self->batch->length);
    const uint8_t *is_present = presence_of(self, column->value);
    for (size_t i = 0; i < size; i++) {
        changed[i] = self->has_new[i] & (is_present ? is_present[i] : 0xff);
    }
    if (column->changed == NO_COLUMN) {
        return SILT_OK;
    }
    const Column *flags = NULL;
    TRY(convert_scalar(&flags, self, column->changed, TYPE_BOOLEAN, self->has_new, err));
    const uint8_t *has_flag = presence_of(self, column->changed);
    for (size_t i = 0; i < size; i++) {
        const uint8_t is_true =
            ((const uint8_t *)flags->values)[i] & (flags->validity ? flags->validity[i] : 0xff);
        changed[i] &= is_true | (has_flag ? ~has_flag[i] : 0);
    }
    return SILT_OK;
}

static silt_status read_value(Converter *self, const FormColumn *column, silt_error *err)
{
    const size_t target = table_column(self, column);
    ValueColumn *values = &self->changes->values[target];
    uint8_t *changed = NULL;
    const Column *converted = NULL;
    TRY(new_bitmap(&changed, self, err));
    TRY(find_changed(changed, self, column, err));
    TRY(convert(&converted, self, column->value,
                &self->changes->definition->schema.children[target], changed, err));
    bitmap_copy(values->changed, self->start, changed, 0, self->batch->length);
    mem_release(values->chunks[self->index]);
    values->chunks[self->index] = mem_retain(converted);
    return SILT_OK;
}

static silt_status read_chunk(Builder *keys, Converter *self, silt_error *err)
{
    const Form *form = self->form;
    TRY(new_bitmap(&self->has_old, self, err));
    TRY(new_bitmap(&self->has_new, self, err));
    TRY(form->is_plain ? read_plain_keys(keys, self, err) : read_role_keys(keys, self, err));
    for (size_t i = 0; i < form->column_count; i++) {
        TRY(form->columns[i].is_key ? SILT_OK : read_value(self, &form->columns[i], err));
    }
    if (form->has_events) {
        events_join_moves(self->changes, self->index);
    }
    return SILT_OK;
}

void chunk_locate(const Chunk *chunk, size_t row, silt_error *err)
{
    if (chunk->form->has_events) {
        events_locate(chunk, row, err);
    } else {
        conform_locate(err, chunk->form->input->name, chunk->first_row, row);
    }
}

silt_status chunk_convert(Changes *changes, Builder *keys, size_t chunk, silt_error *err)
{
    const Chunk *source = &changes->chunks[chunk];
    Converter self = {
        .changes = changes,
        .mem = changes->rt->mem,
        .form = source->form,
        .batch = source->batch,
        .index = chunk,
        .start = changes->chunk_starts[chunk],
        .scratch = arena_make(changes->rt->mem),
        .held = buffer_make(changes->rt->mem),
        .row = NO_ROW,
    };
    self.table_columns = field_finder_make(&changes->definition->schema, &self.scratch);
    const silt_status status = read_chunk(keys, &self, err);
    if (status != SILT_OK) {
        chunk_locate(source, self.row, err);
    }
    buffer_free_blocks(&self.held);
    arena_free(&self.scratch);
    return status;
}
