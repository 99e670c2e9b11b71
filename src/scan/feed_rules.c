#include "scan/feed_rules.h"

#include <inttypes.h>

#include "column/field_finder.h"
#include "log/schema.h"

silt_status feed_check_on(const Definition *definition, int64_t version, silt_error *err)
{
    if (!definition_property(definition, PROPERTY_ENABLE_CHANGE_DATA_FEED)) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "the change feed is off at version %" PRId64
                    ": %s is not true; `silt alter` can set it for the versions to come",
                    version, property_key(PROPERTY_ENABLE_CHANGE_DATA_FEED));
    }
    return SILT_OK;
}

/* A field under its logical name and under its physical one. */
typedef struct Named {
    const Field *logical;
    const Field *physical;
} Named;

static silt_status refuse(const FieldPath *path, const char *change, silt_error *err)
{
    return FAIL(err, SILT_ERROR_INVALID, "column \"%s\" %s", field_path_text(path).text, change);
}

static Named child_of(Named parent, size_t index)
{
    return (Named){&parent.logical->children[index], &parent.physical->children[index]};
}

static silt_status compare(Named before, Named after, const FieldPath *path, bool may_widen,
                           silt_error *err);

static silt_status compare_fields(Named before, Named after, const FieldPath *path, bool may_widen,
                                  silt_error *err)
{
    FieldFinder logical = field_finder_make(after.logical, NULL);
    FieldFinder physical = field_finder_make(after.physical, NULL);
    FieldFinder earlier = field_finder_make(before.logical, NULL);
    for (size_t i = 0; i < before.logical->child_count; i++) {
        const Named old = child_of(before, i);
        const FieldPath old_path = {path, old.logical};
        const Field *match = field_finder_find(&logical, slice_of(old.logical->name));
        const Field *stored = field_finder_find(&physical, slice_of(old.physical->name));
        const size_t index = match ? (size_t)(match - after.logical->children) : 0;
        if (!match || stored != &after.physical->children[index]) {
            return refuse(&old_path, stored ? "was renamed" : "was dropped", err);
        }
        TRY(compare(old, child_of(after, index), &old_path, may_widen, err));
    }
    for (size_t i = 0; i < after.logical->child_count; i++) {
        const Field *field = &after.logical->children[i];
        if (!field->nullable && !field_finder_find(&earlier, slice_of(field->name))) {
            return refuse(&(FieldPath){path, field}, "was added as NOT NULL", err);
        }
    }
    return SILT_OK;
}

static silt_status compare(Named before, Named after, const FieldPath *path, bool may_widen,
                           silt_error *err)
{
    const Type from = before.logical->type;
    const Type to = after.logical->type;
    if (before.logical->nullable && !after.logical->nullable) {
        return refuse(path, "became NOT NULL", err);
    }
    if (from.kind == TYPE_VOID || (may_widen && type_widens(from, to))) {
        return SILT_OK;
    }
    if (!type_equals(from, to) || before.logical->variant != after.logical->variant) {
        return FAIL(err, SILT_ERROR_INVALID, "column \"%s\" changed from %s to %s",
                    field_path_text(path).text, type_name(from).text, type_name(to).text);
    }
    return compare_fields(before, after, path, may_widen, err);
}

static bool have_same_partitions(const Definition *a, const Definition *b)
{
    bool are_same = a->partition_count == b->partition_count;
    for (size_t i = 0; are_same && i < a->partition_count; i++) {
        const Field *field =
            field_find(&b->physical, slice_of(a->physical.children[a->partitions[i]].name));
        are_same = field && definition_is_partition(b, (size_t)(field - b->physical.children));
    }
    return are_same;
}

silt_status feed_check_compatible(const Definition *before, const Definition *after,
                                  int64_t version, silt_error *err)
{
    const bool may_widen = after->features & FEATURE_BIT(FEATURE_TYPE_WIDENING);
    silt_status status = compare_fields((Named){&before->schema, &before->physical},
                                        (Named){&after->schema, &after->physical},
                                        &(FieldPath){.field = &before->schema}, may_widen, err);
    if (status == SILT_OK && !have_same_partitions(before, after)) {
        status = FAIL(err, SILT_ERROR_INVALID, "the partition columns changed");
    }
    return WITH_PLACE(status, err, "the change feed cannot be read across version %" PRId64,
                      version);
}
