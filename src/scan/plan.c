#include "scan/plan.h"

#include "column/field_finder.h"

static void finalize(void *object)
{
    ScanPlan *plan = object;
    mem_release(plan->rest);
    mem_release(plan->tested);
    mem_release(plan->predicate);
    mem_release(plan->output);
    arena_free(&plan->arena);
}

/* `count` if it is not there. */
static size_t position_in(const size_t *columns, size_t count, size_t column)
{
    size_t position = 0;
    while (position < count && columns[position] != column) {
        position++;
    }
    return position;
}

static silt_status plan_output(ScanPlan *plan, Names names, silt_error *err)
{
    const Field *schema = &plan->definition->schema;
    FieldFinder finder = field_finder_make(schema, &plan->arena);
    size_t *columns = ARENA_NEW(&plan->arena, size_t, names.count);
    bool *is_asked = ARENA_NEW(&plan->arena, bool, schema->child_count);
    TRY(allocated(is_asked ? columns : NULL, err));
    for (size_t i = 0; i < names.count; i++) {
        const Field *field = field_finder_find(&finder, slice_of(names.items[i]));
        if (!field) {
            /* It fails, with the names that the table has. */
            return definition_find_column(&columns[i], plan->definition, names.items[i], err);
        }
        columns[i] = (size_t)(field - schema->children);
        if (is_asked[columns[i]]) {
            return FAIL(err, SILT_ERROR_USAGE, "column \"%s\" is asked for twice", names.items[i]);
        }
        is_asked[columns[i]] = true;
    }
    return projection_new(&plan->output, plan->definition, names.count ? columns : NULL,
                          names.count, err);
}

static silt_status locate_field(Tested *field, ScanPlan *plan, Reference reference, silt_error *err)
{
    field->reference = reference;
    field->is_partition = definition_is_partition(plan->definition, reference.path[0]);
    field->physical = ARENA_NEW(&plan->arena, const Field *, reference.depth);
    TRY(allocated(field->physical, err));
    const Field *parent = &plan->definition->physical;
    for (size_t level = 0; level < reference.depth; level++) {
        parent = &parent->children[reference.path[level]];
        field->physical[level] = parent;
    }
    return SILT_OK;
}

static silt_status plan_tested(ScanPlan *plan, silt_error *err)
{
    const Reference *references = predicate_references(&plan->field_count, plan->predicate);
    size_t *columns = ARENA_NEW(&plan->arena, size_t, plan->field_count);
    plan->fields = ARENA_NEW(&plan->arena, Tested, plan->field_count);
    TRY(allocated(columns ? plan->fields : NULL, err));
    size_t count = 0;
    for (size_t i = 0; i < plan->field_count; i++) {
        TRY(locate_field(&plan->fields[i], plan, references[i], err));
        const size_t slot = position_in(columns, count, references[i].path[0]);
        plan->fields[i].slot = slot;
        columns[slot] = references[i].path[0];
        count += slot == count;
    }
    return projection_new(&plan->tested, plan->definition, columns, count, err);
}

static silt_status plan_rest(ScanPlan *plan, silt_error *err)
{
    const Projection *output = plan->output;
    const Projection *tested = plan->tested;
    size_t *columns = ARENA_NEW(&plan->arena, size_t, output->count);
    plan->slots = ARENA_NEW(&plan->arena, size_t, output->count);
    TRY(allocated(columns ? plan->slots : NULL, err));
    size_t count = 0;
    for (size_t i = 0; i < output->count; i++) {
        plan->slots[i] = position_in(tested->columns, tested->count, output->columns[i]);
        if (plan->slots[i] == tested->count) {
            plan->slots[i] += count;
            columns[count++] = output->columns[i];
        }
    }
    return projection_new(&plan->rest, plan->definition, columns, count, err);
}

silt_status scan_plan_new(ScanPlan **plan, const Definition *definition, Names columns,
                          const Expr *where, silt_error *err)
{
    Allocator *mem = definition->arena.mem;
    ScanPlan *made = mem_object(mem, sizeof *made, finalize);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(made, err));
    made->arena = arena_make(mem);
    made->definition = definition;
    SILT_TRY(plan_output(made, columns, err));
    if (where) {
        SILT_TRY(predicate_bind(&made->predicate, mem, where, &definition->schema, err));
        SILT_TRY(plan_tested(made, err));
        SILT_TRY(plan_rest(made, err));
    }
    MOVE(plan, made);
done:
    mem_release(made);
    return status;
}

bool scan_plan_needs_stats(const ScanPlan *plan)
{
    for (size_t i = 0; i < plan->field_count; i++) {
        if (!plan->fields[i].is_partition) {
            return true;
        }
    }
    return false;
}

silt_status scan_plan_evaluate(uint8_t *passes, const ScanPlan *plan, const Column *batch,
                               silt_error *err)
{
    const Column **columns = mem_array(plan->arena.mem, plan->field_count, sizeof(Column *));
    TRY(allocated(columns, err));
    for (size_t i = 0; i < plan->field_count; i++) {
        const Tested *field = &plan->fields[i];
        columns[i] = batch->children[field->slot];
        for (size_t level = 1; level < field->reference.depth; level++) {
            columns[i] = columns[i]->children[field->reference.path[level]];
        }
    }
    const silt_status status =
        predicate_evaluate(passes, plan->predicate, columns, batch->length, err);
    mem_release(columns);
    return status;
}
