/* What the footer of such a file says: its columns, and their bounds. */
#include "base/limits.h"
#include "column/field_finder.h"
#include "log/schema.h"
#include "ops/adopt.h"
#include "write/stats_writer.h"

static silt_status refuse(const FieldPath *path, const char *cause, silt_error *err)
{
    return FAIL(err, SILT_ERROR_INVALID, "column \"%s\": %s", field_path_text(path).text, cause);
}

/* Readers go by ids in that mode of mapping, and by names otherwise. */
static const Field *find_match(FieldFinder *finder, const Field *wanted,
                               const Definition *definition)
{
    const Field *parent = finder->parent;
    if (type_is_list(parent->type)) {
        return &parent->children[0];
    }
    const bool has_ids = parent->child_count > 0 &&
                         (wanted->id != FIELD_NO_ID || parent->children[0].id != FIELD_NO_ID);
    return definition->mapping == MAPPING_ID && has_ids
               ? field_finder_find_id(finder, wanted->id)
               : field_finder_find(finder, slice_of(wanted->name));
}

static silt_status check_field(const FieldPath *path, Arena *scratch, const Field *table,
                               const Definition *definition, silt_error *err)
{
    const Field *stored = path->field;
    const bool is_narrower = definition_supports(definition, FEATURE_TYPE_WIDENING) &&
                             type_widens(stored->type, table->type);
    if (!type_equals(stored->type, table->type) && !is_narrower) {
        return FAIL(
            err, SILT_ERROR_INVALID,
            "column \"%s\": the file has %s, and the table %s; `silt append` would convert it",
            field_path_text(path).text, type_name(stored->type).text, type_name(table->type).text);
    }
    FieldFinder finder = field_finder_make(table, scratch);
    for (size_t i = 0; i < stored->child_count && !(table->variant && stored->variant); i++) {
        const FieldPath child = {path, &stored->children[i]};
        const Field *match = find_match(&finder, child.field, definition);
        if (!match) {
            return refuse(&child,
                          definition->mapping == MAPPING_NONE
                              ? "the table has no such column"
                              : "the table has no column of this physical name or id, and it has "
                                "column mapping",
                          err);
        }
        TRY(check_field(&child, scratch, match, definition, err));
    }
    return SILT_OK;
}

static bool is_variant(const Field *field)
{
    return field->variant;
}

/* silt could read these, but other readers of the table could not. */
static silt_status check_encodings(const DataFile *file, silt_error *err)
{
    const Definition *definition = file->definition;
    const bool forbids_shredding = !definition_has(definition, FEATURE_VARIANT_SHREDDING) &&
                                   schema_any(&definition->schema, is_variant);
    for (size_t i = 0; i < file->footer->schema_count; i++) {
        const SchemaElement *element = &file->footer->schema[i];
        if (element->logical.kind == LOGICAL_TIMESTAMP && element->logical.unit == UNIT_NANOS) {
            return FAIL(err, SILT_ERROR_INVALID,
                        "column \"%s\": it is in nanoseconds, and Delta's timestamps in "
                        "microseconds; `silt append` would convert it",
                        element->name);
        }
        if (forbids_shredding && strcmp(element->name, "typed_value") == 0) {
            return FAIL(err, SILT_ERROR_INVALID, "it has a shredded variant, which takes %s=true",
                        property_key(PROPERTY_ENABLE_VARIANT_SHREDDING));
        }
    }
    return SILT_OK;
}

/* A file that is taken as it is cannot be given the values that the table would give its rows. */
static silt_status check_column_is_settled(const DataFile *file, const Rules *rules, size_t column,
                                           silt_error *err)
{
    const Definition *definition = file->definition;
    const FieldPath path = {&(FieldPath){.field = &definition->schema},
                            &definition->schema.children[column]};
    const Identity *identity = rules_find_identity(rules, column);
    if (identity && !identity->allows_explicit) {
        return rules_refuse_identity(rules, column, err);
    }
    const bool is_filled_in = identity || rules_find(rules, RULE_DEFAULT, column);
    FieldFinder finder = field_finder_make(parquet_file_schema(file->parquet), NULL);
    if (is_filled_in && !definition_is_partition(definition, column) &&
        !find_match(&finder, &definition->physical.children[column], definition)) {
        return refuse(&path,
                      "the file lacks it, and cannot be given its default or identity values; "
                      "`silt append` would fill them in",
                      err);
    }
    return SILT_OK;
}

silt_status adopt_check_schema(const DataFile *file, const Rules *rules, silt_error *err)
{
    const Definition *definition = file->definition;
    const FieldPath root = {.field = parquet_file_schema(file->parquet)};
    Arena scratch = arena_make(file->rt->mem);
    const silt_status status = check_field(&root, &scratch, &definition->physical, definition, err);
    arena_free(&scratch);
    TRY(status);
    TRY(check_encodings(file, err));
    for (size_t column = 0; column < definition->schema.child_count; column++) {
        TRY(check_column_is_settled(file, rules, column, err));
    }
    return SILT_OK;
}

typedef struct Gatherer {
    const DataFile *file;
    Bounds *bounds;
    const bool *chosen;
    size_t leaf;
    bool may_hold_nulls;
    const Field *path[LIMIT_TYPE_DEPTH + 1];
} Gatherer;

static Value outer_bound(Type type, Value a, Value b, int direction)
{
    if (a.is_null || b.is_null) {
        return VALUE_NULL;
    }
    return value_compare(type, &a, &b) * direction > 0 ? a : b;
}

static Bounds bounds_of_leaf(const DataFile *file, size_t leaf, Type type)
{
    Bounds all = {VALUE_NULL, VALUE_NULL, 0, false};
    bool has_values = false;
    for (size_t group = 0; group < file->footer->row_group_count; group++) {
        const int64_t rows = file->footer->row_groups[group].num_rows;
        const Bounds part = parquet_chunk_bounds(file->parquet, group, leaf, type);
        const int64_t nulls = leaf == PARQUET_NO_LEAF || rows == 0 ? rows : part.null_count;
        all.null_count = all.null_count < 0 || nulls < 0 ? -1 : all.null_count + nulls;
        if (nulls != rows) {
            all.min = has_values ? outer_bound(type, all.min, part.min, -1) : part.min;
            all.max = has_values ? outer_bound(type, all.max, part.max, 1) : part.max;
            all.may_have_nan |= part.may_have_nan;
            has_values = true;
        }
    }
    return all;
}

static bool is_required(const Field *field)
{
    return !field->nullable;
}

/* The parts that maps and variants always have are no constraint of the table's. */
static bool has_constraint_within(const Field *field)
{
    if (field->type.kind == TYPE_MAP) {
        return schema_any(field_map_value(field), is_required);
    }
    return !field->variant && schema_any(&field->children[0], is_required);
}

static void gather(Gatherer *gatherer, const Field *field, size_t depth)
{
    const DataFile *file = gatherer->file;
    gatherer->path[depth] = field;
    if (stats_are_by_field(field)) {
        gatherer->may_hold_nulls |= !field->nullable;
        for (size_t i = 0; i < field->child_count; i++) {
            gather(gatherer, &field->children[i], depth + 1);
        }
        return;
    }
    if (type_is_nested(field->type)) {
        gatherer->may_hold_nulls |= !field->nullable || has_constraint_within(field);
    } else if (field->type.kind != TYPE_VOID &&
               (gatherer->chosen[gatherer->leaf] || !field->nullable)) {
        const size_t leaf = parquet_find_leaf(file->parquet, gatherer->path, depth + 1,
                                              file->definition->mapping == MAPPING_ID);
        gatherer->bounds[gatherer->leaf] = bounds_of_leaf(file, leaf, field->type);
        gatherer->may_hold_nulls |=
            !field->nullable && gatherer->bounds[gatherer->leaf].null_count != 0;
    }
    gatherer->leaf += stats_count_leaves(field);
}

silt_status adopt_footer_stats(const char **stats, bool *may_hold_nulls, Arena *arena,
                               const DataFile *file, silt_error *err)
{
    const Definition *definition = file->definition;
    Arena scratch = arena_make(arena->mem);
    Gatherer gatherer = {
        file, .bounds = ARENA_NEW(&scratch, Bounds, stats_count_leaves(&definition->physical))};
    Projection *stored = NULL;
    Buffer text = buffer_make(arena->mem);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(gatherer.bounds, err));
    SILT_TRY(projection_new(&stored, definition, definition->data_columns,
                            definition->data_column_count, err));
    SILT_TRY(stats_choose_leaves(&gatherer.chosen, &scratch, definition, err));
    for (size_t i = 0; i < stored->physical.child_count; i++) {
        gather(&gatherer, &stored->physical.children[i], 0);
    }
    *may_hold_nulls = gatherer.may_hold_nulls;
    stats_write(&text, &stored->physical, gatherer.chosen, gatherer.bounds, file->footer->num_rows);
    SILT_TRY(arena_keep_buffer(stats, arena, &text, err));
done:
    mem_release(stored);
    arena_free(&scratch);
    return status;
}
