/* A change of definition against the table's rules and its partition values. */
#include "column/field_finder.h"
#include "ops/redefine.h"
#include "write/rules.h"

/* Whether every field is still there: under its name, with its type, in the same stored column. */
static bool keeps_fields(const Field *before, const Field *stored_before, const Field *after,
                         const Field *stored_after)
{
    bool keeps = type_equals(before->type, after->type) &&
                 strcmp(stored_before->name, stored_after->name) == 0;
    FieldFinder finder = field_finder_make(after, NULL);
    for (size_t i = 0; keeps && i < before->child_count; i++) {
        const Field *child = field_finder_find(&finder, slice_of(before->children[i].name));
        keeps = child && keeps_fields(&before->children[i], &stored_before->children[i], child,
                                      &stored_after->children[child - after->children]);
    }
    return keeps;
}

static bool keeps_reference(Reference reference, const Definition *before, const Definition *after)
{
    const Field *old = &before->schema;
    const Field *stored_old = &before->physical;
    const Field *new = &after->schema;
    const Field *stored_new = &after->physical;
    for (size_t level = 0; level < reference.depth; level++) {
        old = &old->children[reference.path[level]];
        stored_old = &stored_old->children[reference.path[level]];
        const Field *child = field_find(new, slice_of(old->name));
        if (!child) {
            return false;
        }
        stored_new = &stored_new->children[child - new->children];
        new = child;
        if (strcmp(stored_old->name, stored_new->name) != 0) {
            return false;
        }
    }
    return type_equals(old->type, new->type);
}

/* With a wider column even the same SQL may give another result, so that is refused too. */
static silt_status check_kept_rule(Rule *old, const Rules *before, const Rule *new,
                                   const Definition *after, silt_error *err)
{
    const Field *columns = before->definition->schema.children;
    TRY(rules_bind(old, before, err));
    size_t count = 0;
    const Reference *references = formula_references(&count, old->formula);
    const char *name = NULL;
    for (size_t i = 0; i < count; i++) {
        name = keeps_reference(references[i], before->definition, after)
                   ? name
                   : columns[references[i].path[0]].name;
    }
    if (old->kind == RULE_GENERATION &&
        !type_equals(columns[old->column].type, after->schema.children[new->column].type)) {
        name = columns[old->column].name;
    }
    if (name) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "column \"%s\" cannot be dropped, renamed or widened, as %s (%s) rests on it",
                    name, old->title, old->sql);
    }
    return SILT_OK;
}

static silt_status check_rules(const Rules *before, const Rules *after, silt_error *err)
{
    const Definition *new = after->definition;
    const bool only_grows =
        !before || keeps_fields(&before->definition->schema, &before->definition->physical,
                                &new->schema, &new->physical);
    for (size_t i = 0; i < rules_count(after); i++) {
        Rule *rule = rules_at(after, i);
        Rule *old = before ? rules_find_same(before, after, rule) : NULL;
        if (!old) {
            TRY(rules_bind(rule, after, err));
        } else if (!only_grows && rule->kind != RULE_DEFAULT) {
            TRY(check_kept_rule(old, before, rule, new, err));
        }
    }
    return SILT_OK;
}

/* The log has them as text, and the digits of a float make another double than the float does. */
static silt_status check_partition_types(const Definition *before, const Definition *after,
                                         silt_error *err)
{
    for (size_t i = 0; i < MIN(before->partition_count, after->partition_count); i++) {
        const Field *old = &before->schema.children[before->partitions[i]];
        if (old->type.kind == TYPE_FLOAT &&
            after->schema.children[after->partitions[i]].type.kind == TYPE_DOUBLE) {
            return FAIL(err, SILT_ERROR_INVALID,
                        "column \"%s\": a partition column of floats cannot be widened", old->name);
        }
    }
    return SILT_OK;
}

silt_status redefine_check(Runtime *rt, const Definition *before, const Definition *after,
                           silt_error *err)
{
    Rules *old = NULL;
    Rules *new = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(before ? check_partition_types(before, after, err) : SILT_OK);
    SILT_TRY(before ? rules_list(&old, rt, before, err) : SILT_OK);
    SILT_TRY(rules_list(&new, rt, after, err));
    SILT_TRY(check_rules(old, new, err));
done:
    mem_release(new);
    mem_release(old);
    return status;
}
