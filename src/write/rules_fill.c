/* Giving values to the columns that rows leave out. */
#include "column/cast.h"
#include "column/select.h"
#include "log/field_metadata.h"
#include "write/rules.h"

/* Takes the missing rows from `values`, which has one row for all of them or one for each. */
static silt_status merge(Column *batch, size_t position, Allocator *mem, const Column *values,
                         const uint8_t *missing, silt_error *err)
{
    const size_t length = batch->length;
    const Column *sources[] = {batch->children[position], values};
    uint32_t *which = mem_array(mem, length, 2 * sizeof *which);
    Builder builder = {0};
    Column *merged = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(which, err));
    uint32_t *rows = which + length;
    for (uint32_t row = 0; row < length; row++) {
        which[row] = bitmap_get(missing, row);
        rows[row] = which[row] && values->length == 1 ? 0 : row;
    }
    SILT_TRY(builder_init_like(&builder, mem, sources[0], err));
    builder_append_gathered(&builder, sources, COUNT_OF(sources), which, rows, length);
    SILT_TRY(builder_finish(&merged, &builder, err));
    column_replace_child(batch, position, merged);
done:
    builder_free(&builder);
    mem_release(which);
    return status;
}

/* Computed once, so that the rows of one commit share the current time, as they do in Spark. */
static silt_status find_default(Rule *rule, const Rules *rules, silt_error *err)
{
    if (rule->constant) {
        return SILT_OK;
    }
    TRY(rules_bind(rule, rules, err));
    const Column one_row = {.type = type_of(TYPE_STRUCT), .length = 1};
    size_t row = NO_ROW;
    return rules_evaluate(&rule->constant, &row, rules, rule, &one_row, err);
}

static silt_status apply_rule(Column *batch, size_t *row, const Rules *rules, Rule *rule,
                              const uint8_t *missing, silt_error *err)
{
    const size_t count = missing ? bitmap_count(missing, 0, batch->length) : 0;
    if (count == 0) {
        return SILT_OK;
    }
    if (rule->kind == RULE_DEFAULT) {
        TRY(find_default(rule, rules, err));
        return merge(batch, rule->column, rules->rt->mem, rule->constant, missing, err);
    }
    Column *values = NULL;
    TRY(rules_evaluate(&values, row, rules, rule, batch, err));
    if (count == batch->length) {
        column_replace_child(batch, rule->column, values);
        return SILT_OK;
    }
    const silt_status status = merge(batch, rule->column, rules->rt->mem, values, missing, err);
    mem_release(values);
    return status;
}

/* The first of start + k * step that lies beyond the mark. False if a long cannot hold it. */
static bool advance(Identity *identity)
{
    Int128 next = identity->start;
    const Int128 distance = (Int128)identity->mark - identity->start;
    if (identity->has_mark && (distance == 0 || (distance > 0) == (identity->step > 0))) {
        next += (distance / identity->step + 1) * identity->step;
    }
    if (next < INT64_MIN || next > INT64_MAX) {
        return false;
    }
    identity->mark = (int64_t)next;
    identity->has_mark = true;
    identity->has_moved = true;
    return true;
}

static silt_status apply_identity(Column *batch, size_t *row, const Rules *rules,
                                  Identity *identity, silt_error *err)
{
    const Column *given = batch->children[identity->column];
    if (given->null_count == 0) {
        return SILT_OK;
    }
    Column *filled = column_new(rules->rt->mem, given->type, given->length, 0);
    int64_t *values = filled ? mem_array(rules->rt->mem, given->length, sizeof *values) : NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(values, err));
    column_adopt_values(filled, values);
    for (size_t i = 0; i < given->length; i++) {
        const bool is_missing = column_is_null(given, i);
        if (is_missing && !advance(identity)) {
            *row = i;
            SILT_TRY(FAIL(err, SILT_ERROR_INVALID,
                          "column \"%s\": the identity column has run out of values",
                          rules->definition->schema.children[identity->column].name));
        }
        values[i] = is_missing ? identity->mark : ((const int64_t *)given->values)[i];
    }
    column_replace_child(batch, identity->column, mem_retain(filled));
done:
    mem_release(filled);
    return status;
}

static silt_status apply_all(Column *batch, size_t *row, const Rules *rules, RuleKind kind,
                             const uint8_t *const *missing, silt_error *err)
{
    for (size_t i = 0; i < rules_count(rules); i++) {
        Rule *rule = rules_at(rules, i);
        TRY(rule->kind == kind ? apply_rule(batch, row, rules, rule, missing[rule->column], err)
                               : SILT_OK);
    }
    return SILT_OK;
}

/* Generated columns come last, as they may rest on the others. */
static silt_status fill(Column *batch, size_t *row, const Rules *rules,
                        const uint8_t *const *missing, silt_error *err)
{
    const Definition *definition = rules->definition;
    for (size_t i = 0; i < definition->partition_count; i++) {
        const size_t column = definition->partitions[i];
        TRY(rules_as_stored(&batch->children[column], rules, column, err));
    }
    for (size_t i = 0; i < BUFFER_COUNT(&rules->identities, Identity); i++) {
        TRY(apply_identity(batch, row, rules, &BUFFER_ITEMS(&rules->identities, Identity)[i], err));
    }
    TRY(apply_all(batch, row, rules, RULE_DEFAULT, missing, err));
    return apply_all(batch, row, rules, RULE_GENERATION, missing, err);
}

silt_status rules_complete(Column **out, size_t *row, Rules *rules, const Column *batch,
                           const uint8_t *const *missing, silt_error *err)
{
    const bool has_rules = rules->list.size > 0 || rules->identities.size > 0;
    Column *whole = has_rules ? column_share(rules->rt->mem, batch) : mem_retain(batch);
    silt_status status = SILT_OK;
    *row = NO_ROW;
    SILT_TRY(allocated(whole, err));
    SILT_TRY(has_rules ? fill(whole, row, rules, missing, err) : SILT_OK);
    SILT_TRY(rules_check(row, rules, whole, err));
done:
    return column_deliver(out, whole, status);
}

silt_status rules_fill_absent(Column *batch, size_t *row, const Rules *rules, const Field *given,
                              silt_error *err)
{
    const Field *schema = &rules->definition->schema;
    const uint8_t **missing = mem_zeroed(rules->rt->mem, schema->child_count, sizeof *missing);
    uint8_t *all = mem_zeroed(rules->rt->mem, bitmap_bytes(batch->length), 1);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(missing ? all : NULL, err));
    bitmap_fill(all, 0, batch->length, true);
    for (size_t i = 0; i < schema->child_count; i++) {
        missing[i] = field_find(given, slice_of(schema->children[i].name)) ? NULL : all;
    }
    SILT_TRY(apply_all(batch, row, rules, RULE_DEFAULT, missing, err));
    SILT_TRY(apply_all(batch, row, rules, RULE_GENERATION, missing, err));
done:
    mem_release(all);
    mem_release(missing);
    return status;
}

silt_status rules_refuse_identity(const Rules *rules, size_t column, silt_error *err)
{
    return FAIL(err, SILT_ERROR_INVALID,
                "column \"%s\": it is GENERATED ALWAYS AS IDENTITY, so it cannot be given a value",
                rules->definition->schema.children[column].name);
}

silt_status rules_define(Definition **definition, const Rules *rules, silt_error *err)
{
    Arena arena = arena_make(rules->rt->mem);
    Field schema;
    bool has_moved = false;
    silt_status status = SILT_OK;
    for (size_t i = 0; i < BUFFER_COUNT(&rules->identities, Identity); i++) {
        const Identity *identity = &BUFFER_ITEMS(&rules->identities, Identity)[i];
        if (identity->has_moved) {
            SILT_TRY(has_moved ? SILT_OK
                               : field_copy(&schema, &arena, &rules->definition->schema, err));
            SILT_TRY(field_metadata_set_integer(&schema.children[identity->column], &arena,
                                                COLUMN_IDENTITY_MARK, identity->mark, err));
            has_moved = true;
        }
    }
    if (has_moved) {
        status = definition_evolve(definition, rules->definition, &schema, err);
    } else {
        *definition = mem_retain(rules->definition);
    }
done:
    arena_free(&arena);
    return status;
}
