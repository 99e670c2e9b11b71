#include "column/conform.h"

#include <inttypes.h>

#include "column/field_finder.h"
#include "column/typos.h"

static silt_status name_column(silt_status status, const FieldPath *path, silt_error *err)
{
    return WITH_PLACE(status, err, "column \"%s\"", field_path_text(path).text);
}

/* The row of a list that holds the row of its child. */
static size_t row_of_item(const Column *list, size_t item)
{
    size_t row = 0;
    while (item != NO_ROW && row + 1 < list->length && (size_t)list->offsets[row + 1] <= item) {
        row++;
    }
    return item == NO_ROW ? NO_ROW : row;
}

void conform_locate(silt_error *err, const char *name, int64_t first_row, size_t row)
{
    if (!err) {
        return;
    }
    if (row == NO_ROW || first_row < 0) {
        error_prefix(err, "%s", name);
    } else {
        error_set(err, err->status, "%s: row %" PRId64 ", %s", name, first_row + (int64_t)row + 1,
                  err->message);
    }
}

/* A column that the input has too cannot be the one that was meant. */
static silt_status refuse_extra(const Field *from, const Field *to, const FieldPath *extra,
                                silt_error *err)
{
    const Field *nearest = typos_nearest_field(to, extra->field->name);
    if (nearest && !field_find(from, slice_of(nearest->name))) {
        error_set(err, SILT_ERROR_INVALID, "the table has no such column, but has \"%s\"",
                  nearest->name);
    } else {
        error_set(err, SILT_ERROR_INVALID, "the table has no such column");
    }
    return name_column(SILT_ERROR_INVALID, extra, err);
}

/* Finds each input field its place; `column` holds the input's children there for now. */
static silt_status place_fields(const Field **sources, Column *column, Arena *scratch,
                                const Column *input, const Field *from, const FieldPath *to,
                                silt_error *err)
{
    FieldFinder finder = field_finder_make(to->field, scratch);
    for (size_t i = 0; i < from->child_count; i++) {
        const Field *source = &from->children[i];
        const FieldPath path = {to, source};
        const Field *target = field_finder_find(&finder, slice_of(source->name));
        if (!target) {
            return refuse_extra(from, to->field, &path, err);
        }
        const size_t index = (size_t)(target - to->field->children);
        if (sources[index]) {
            return name_column(FAIL(err, SILT_ERROR_INVALID, "it is given twice"), &path, err);
        }
        sources[index] = source;
        column->children[index] = mem_retain(input->children[i]);
    }
    return SILT_OK;
}

static silt_status conform_struct(Column **out, size_t *row, Runtime *rt, const Column *input,
                                  const Field *from, const FieldPath *to, silt_error *err)
{
    const size_t count = to->field->child_count;
    Column *column = column_new(rt->mem, input->type, input->length, count);
    const Field **sources = mem_zeroed(rt->mem, count, sizeof(Field *));
    Arena scratch = arena_make(rt->mem);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(column ? sources : NULL, err));
    column->null_count = input->null_count;
    column->validity = input->validity;
    column->validity_owner = mem_retain(input->validity_owner);
    SILT_TRY(place_fields(sources, column, &scratch, input, from, to, err));
    for (size_t i = 0; i < count; i++) {
        const FieldPath path = {to, &to->field->children[i]};
        Column *child = NULL;
        if (sources[i]) {
            SILT_TRY(column_conform(&child, row, rt, column->children[i], sources[i], &path, err));
        } else {
            SILT_TRY(column_nulls(&child, rt->mem, path.field, input->length, err));
        }
        column_replace_child(column, i, child);
    }
done:
    arena_free(&scratch);
    mem_release(sources);
    return column_deliver(out, column, status);
}

/* Only the items that the offsets reach are looked at: others belong to no row of this column. */
static silt_status conform_items(Column *list, size_t *row, Runtime *rt, const Field *from,
                                 const FieldPath *to, silt_error *err)
{
    const FieldPath path = {to, &to->field->children[0]};
    const int32_t first = list->offsets[0];
    int32_t *offsets = mem_array(rt->mem, list->length + 1, sizeof *offsets);
    TRY(allocated(offsets, err));
    for (size_t i = 0; i <= list->length; i++) {
        offsets[i] = list->offsets[i] - first;
    }
    column_adopt_offsets(list, offsets);

    Column *items = NULL;
    Column *conformed = NULL;
    TRY(column_slice(&items, rt->mem, list->children[0], (size_t)first,
                     (size_t)offsets[list->length], err));
    const silt_status status =
        column_conform(&conformed, row, rt, items, &from->children[0], &path, err);
    mem_release(items);
    column_replace_child(list, 0, conformed);
    *row = row_of_item(list, *row);
    return status;
}

silt_status column_conform(Column **out, size_t *row, Runtime *rt, const Column *column,
                           const Field *from, const FieldPath *to, silt_error *err)
{
    const Type type = to->field->type;
    *row = NO_ROW;
    if (field_same_type(from, to->field)) {
        *out = mem_retain(column);
        return SILT_OK;
    }
    if (type.kind == TYPE_STRUCT && from->type.kind == TYPE_STRUCT) {
        return conform_struct(out, row, rt, column, from, to, err);
    }
    if (type_is_list(type) && from->type.kind == type.kind) {
        Column *list = column_share(rt->mem, column);
        TRY(allocated(list, err));
        return column_deliver(out, list, conform_items(list, row, rt, from, to, err));
    }
    if (column->null_count == column->length) {
        return column_nulls(out, rt->mem, to->field, column->length, err);
    }
    return name_column(column_cast(out, row, rt, column, type, err), to, err);
}

/* Rows of a column that a walk has reached, and the struct that they are fields of, if any. */
typedef struct Reach {
    const Column *column;
    const Column *parent;
    const FieldPath *path;
    size_t start;
    size_t end;
} Reach;

typedef silt_status (*Check)(size_t *row, const Reach *reach, silt_error *err);

static silt_status walk(size_t *row, const Reach *reach, Check check, silt_error *err)
{
    const Column *column = reach->column;
    if (reach->start == reach->end) {
        return SILT_OK;
    }
    TRY(name_column(check(row, reach, err), reach->path, err));
    for (size_t i = 0; i < column->child_count; i++) {
        const FieldPath path = {reach->path, &reach->path->field->children[i]};
        Reach child = {column->children[i], column, &path, reach->start, reach->end};
        if (column->offsets) {
            child.parent = NULL;
            child.start = (size_t)column->offsets[reach->start];
            child.end = (size_t)column->offsets[reach->end];
        }
        const silt_status status = walk(row, &child, check, err);
        *row = column->offsets ? row_of_item(column, *row) : *row;
        TRY(status);
    }
    return SILT_OK;
}

static silt_status check_nulls(size_t *row, const Reach *reach, silt_error *err)
{
    /* A field is null wherever its struct is, so equal counts leave no null of its own. */
    const size_t excused = reach->parent ? reach->parent->null_count : 0;
    if (reach->path->field->nullable || reach->column->null_count == excused) {
        return SILT_OK;
    }
    for (size_t i = reach->start; i < reach->end; i++) {
        if (column_is_null(reach->column, i) &&
            !(reach->parent && column_is_null(reach->parent, i))) {
            *row = i;
            return FAIL(err, SILT_ERROR_INVALID, "it is NOT NULL, but has no value");
        }
    }
    return SILT_OK;
}

static size_t find_wide_decimal(const Column *column)
{
    const Int128 *values = column->values;
    const Uint128 largest = (Uint128)decimal_power(column->type.precision) - 1;
    for (size_t i = 0; i < column->length; i++) {
        if ((Uint128)values[i] + largest > 2 * largest && !column_is_null(column, i)) {
            return i;
        }
    }
    return NO_ROW;
}

static silt_status check_values(size_t *row, const Reach *reach, silt_error *err)
{
    const Type type = reach->column->type;
    if (type.kind != TYPE_STRING && type.kind != TYPE_DECIMAL) {
        return SILT_OK;
    }
    /* A borrowed view of the rows reached, from the start of a byte of the validity bitmap. */
    const size_t start = reach->start / 8 * 8;
    Column view = *reach->column;
    view.length = reach->end - start;
    view.validity = view.validity ? view.validity + start / 8 : NULL;
    if (type.kind == TYPE_STRING) {
        view.offsets += start;
    } else {
        view.values = (const Int128 *)view.values + start;
    }
    const size_t found =
        type.kind == TYPE_STRING ? column_find_bad_text(&view) : find_wide_decimal(&view);
    if (found == NO_ROW) {
        return SILT_OK;
    }
    *row = start + found;
    return FAIL(err, SILT_ERROR_INVALID, "the value is not a valid %s%s", type_name(type).text,
                type.kind == TYPE_STRING ? ": it is not UTF-8" : ": it has too many digits");
}

static silt_status walk_all(size_t *row, const Column *column, const FieldPath *path, Check check,
                            silt_error *err)
{
    const Reach all = {column, NULL, path, 0, column->length};
    *row = NO_ROW;
    return walk(row, &all, check, err);
}

silt_status column_check_nulls(size_t *row, const Column *column, const FieldPath *path,
                               silt_error *err)
{
    return walk_all(row, column, path, check_nulls, err);
}

silt_status column_check_values(size_t *row, const Column *column, const FieldPath *path,
                                silt_error *err)
{
    return walk_all(row, column, path, check_values, err);
}
