/*
 * Putting leaves together as nested columns. Each leaf repeats what is true of the nodes above it,
 * and in a damaged file they disagree; so the rules of column.h are checked here, not assumed.
 */
#include "column/select.h"
#include "parquet/projection.h"

static silt_status assemble(Column **out, Projection *projection, Projected *projected,
                            size_t length, silt_error *err);

static silt_status disagree(silt_error *err)
{
    return FAIL(err, SILT_ERROR_CORRUPT, "its levels disagree with those of the columns beside it");
}

static silt_status blame(const Projection *projection, const Projected *projected,
                         silt_status status, silt_error *err)
{
    return parquet_file_blame(projection->file, projected->node, projection->row_group, status,
                              err);
}

static bool is_null_wherever(const Column *child, const Column *parent)
{
    if (parent->null_count == 0 || child->null_count == child->length) {
        return true;
    }
    if (child->null_count < parent->null_count) {
        return false;
    }
    const size_t whole_bytes = parent->length / 8;
    unsigned stray = 0;
    for (size_t i = 0; i < whole_bytes; i++) {
        stray |= child->validity[i] & ~parent->validity[i];
    }
    for (size_t row = 8 * whole_bytes; row < parent->length; row++) {
        stray |= bitmap_get(child->validity, row) && !bitmap_get(parent->validity, row);
    }
    return !stray;
}

static silt_status give_shape(Column *column, Allocator *mem, const Projected *projected,
                              silt_error *err)
{
    const SchemaNode *node = projected->node;
    const bool is_list = type_is_list(column->type);
    if (!is_list && node->definition == node->slot_definition) {
        return SILT_OK;
    }
    const Levels levels = projected->leaf->reader.part_levels;
    size_t slots = 0;
    uint8_t *validity = levels_to_validity(&slots, mem, levels, node);
    TRY(allocated(validity, err));
    if (slots != column->length) {
        mem_release(validity);
        return disagree(err);
    }
    column_adopt_validity(column, validity);
    return is_list ? levels_to_offsets(column, mem, levels, node, err) : SILT_OK;
}

static silt_status check_keys(const Column *map, silt_error *err)
{
    if (map->children[0]->children[0]->null_count) {
        return FAIL(err, SILT_ERROR_INVALID, "a map has a key that is null");
    }
    return SILT_OK;
}

static bool lacks_required_values(const Projected *key, const Projected *value)
{
    return key->node && value->node && !type_is_nested(key->wanted->type) &&
           !type_is_nested(value->wanted->type) && value->wanted->nullable &&
           value->node->definition == value->node->slot_definition &&
           value->leaf->part->length < key->leaf->part->length &&
           value->leaf->reader.part_levels.count == key->leaf->reader.part_levels.count;
}

/* For each key its value's row, or ROW_NONE. False if the levels differ in any other way. */
static bool pair_values(uint32_t *rows, const Projected *key, const Projected *value)
{
    const Levels keys = key->leaf->reader.part_levels;
    const Levels values = value->leaf->reader.part_levels;
    const uint16_t present = value->node->definition;
    size_t count = 0;
    uint32_t next = 0;
    for (size_t i = 0; i < keys.count; i++) {
        const uint16_t level = values.definitions[i];
        const bool has_key = keys.definitions[i] >= present;
        if (keys.repetitions[i] != values.repetitions[i] ||
            (has_key ? level + 1 < present : level != keys.definitions[i])) {
            return false;
        }
        if (has_key) {
            rows[count++] = level == present ? next++ : ROW_NONE;
        }
    }
    return count == key->leaf->part->length && next == value->leaf->part->length;
}

/*
 * deltalake's checkpoints declare the partition values of a remove as required, and for a null one
 * write the level of an empty map. The key beside it tells the two apart.
 */
static silt_status restore_null_values(Allocator *mem, const Projected *entries, silt_error *err)
{
    const Projected *key = &entries->children[0];
    const Projected *value = &entries->children[1];
    if (!lacks_required_values(key, value)) {
        return SILT_OK;
    }
    uint32_t *rows = mem_array(mem, key->leaf->reader.part_levels.count, sizeof *rows);
    Column *whole = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(rows, err));
    if (pair_values(rows, key, value)) {
        SILT_TRY(column_take(&whole, mem, value->leaf->part, rows, key->leaf->part->length, err));
        mem_release(value->leaf->part);
        value->leaf->part = whole;
    }
done:
    mem_release(rows);
    return status;
}

static silt_status assemble_nested(Column *column, Projection *projection, Projected *projected,
                                   silt_error *err)
{
    Allocator *mem = projection->file->rt->mem;
    TRY(blame(projection, projected, give_shape(column, mem, projected, err), err));
    const bool is_list = type_is_list(column->type);
    const size_t length = is_list ? (size_t)column->offsets[column->length] : column->length;
    if (column->type.kind == TYPE_MAP) {
        TRY(restore_null_values(mem, &projected->children[0], err));
    }
    for (size_t i = 0; i < column->child_count; i++) {
        Projected *child = &projected->children[i];
        TRY(assemble(&column->children[i], projection, child, length, err));
        if (!is_list && !is_null_wherever(column->children[i], column)) {
            return blame(projection, child, disagree(err), err);
        }
    }
    if (column->type.kind == TYPE_MAP) {
        return blame(projection, projected, check_keys(column, err), err);
    }
    return SILT_OK;
}

static silt_status make_variants(Column **column, Projection *projection,
                                 const Projected *projected, silt_error *err)
{
    Column *group = NULL;
    MOVE(&group, *column);
    const silt_status status =
        shredding_rebuild(column, projection->file->rt->mem, projected->shredding, group, err);
    mem_release(group);
    return blame(projection, projected, status, err);
}

/* `*out` is the caller's to release, also after a failure. */
static silt_status assemble(Column **out, Projection *projection, Projected *projected,
                            size_t length, silt_error *err)
{
    Allocator *mem = projection->file->rt->mem;
    const Field *wanted = projected->wanted;
    if (!projected->node) {
        return leaf_reader_nulls(out, &projected->nulls, mem, wanted, length, err);
    }
    if (!type_is_nested(wanted->type)) {
        MOVE(out, projected->leaf->part);
        return (*out)->length == length ? SILT_OK
                                        : blame(projection, projected, disagree(err), err);
    }
    *out = column_new(mem, wanted->type, length, wanted->child_count);
    TRY(allocated(*out, err));
    TRY(assemble_nested(*out, projection, projected, err));
    return projected->shredding ? make_variants(out, projection, projected, err) : SILT_OK;
}

silt_status projection_assemble(Column **batch, Projection *projection, size_t rows,
                                silt_error *err)
{
    silt_status status = SILT_OK;
    Column *column = NULL;
    SILT_TRY(assemble(&column, projection, &projection->root, rows, err));
    MOVE(batch, column);
done:
    mem_release(column);
    return status;
}
