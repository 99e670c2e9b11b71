#include "ops/widening.h"

#include "column/cast.h"
#include "log/schema.h"
#include "ops/redefine.h"

typedef struct Fit {
    Widening *widening;
    const Column *values;
    Type *type;
    bool is_found;
} Fit;

void widening_free(Widening *widening)
{
    arena_free(&widening->arena);
}

static silt_status holds(bool *is_held, const Fit *fit, Type type, silt_error *err)
{
    Column *cast = NULL;
    size_t row = NO_ROW;
    const silt_status status = column_cast(&cast, &row, fit->widening->rt, fit->values, type, NULL);
    mem_release(cast);
    *is_held = status == SILT_OK;
    return status == SILT_ERROR_NO_MEMORY ? allocated(NULL, err) : SILT_OK;
}

static silt_status try_type(Fit *fit, Type wider, silt_error *err)
{
    if (fit->is_found || !type_widens(*fit->type, wider)) {
        return SILT_OK;
    }
    TRY(holds(&fit->is_found, fit, wider, err));
    *fit->type = fit->is_found ? wider : *fit->type;
    return SILT_OK;
}

/* The fewest digits after the point that do, and then the fewest in all. */
static silt_status try_decimals(Fit *fit, silt_error *err)
{
    bool is_held = false;
    int scale = fit->type->scale;
    for (; !fit->is_found && !is_held && scale <= DECIMAL_MAX_PRECISION; scale += !is_held) {
        TRY(holds(&is_held, fit, type_decimal(DECIMAL_MAX_PRECISION, scale), err));
    }
    for (int precision = MAX(scale, 1); is_held && precision <= DECIMAL_MAX_PRECISION;
         precision++) {
        TRY(try_type(fit, type_decimal(precision, scale), err));
    }
    return SILT_OK;
}

/* The values' own type comes first: more of them are likely to follow. */
static silt_status fit_values(Fit *fit, silt_error *err)
{
    static const TypeKind wider[] = {TYPE_SHORT, TYPE_INTEGER, TYPE_LONG, TYPE_DOUBLE,
                                     TYPE_TIMESTAMP_NTZ};
    const Type own = fit->values->type;
    TRY(holds(&fit->is_found, fit, *fit->type, err));
    TRY(try_type(fit, own, err));
    TRY(try_type(fit, type_wider(*fit->type, own), err));
    for (size_t i = 0; i < COUNT_OF(wider) && own.kind != TYPE_DECIMAL; i++) {
        TRY(try_type(fit, type_of(wider[i]), err));
    }
    return type_is_number(*fit->type) ? try_decimals(fit, err) : SILT_OK;
}

/* As Spark does: a table of integers does not become one of doubles on the word of a schema. */
static void fit_type(Type *type, Type from)
{
    const Type wider = type_wider(*type, from);
    if (type_is_integer(*type) == type_is_integer(from) &&
        type_is_real(*type) == type_is_real(from) && type_widens(*type, wider)) {
        *type = wider;
    }
}

static silt_status fit_field(Widening *widening, Field *target, const Field *from,
                             const Column *values, silt_error *err)
{
    const Type before = target->type;
    if (!type_is_nested(before) && !type_is_nested(from->type)) {
        if (values) {
            TRY(fit_values(&(Fit){widening, values, &target->type, false}, err));
        } else {
            fit_type(&target->type, from->type);
        }
        widening->has_changed |= !type_equals(before, target->type);
    }
    FieldFinder finder = field_finder_make(target, NULL);
    for (size_t i = 0; before.kind == from->type.kind && i < from->child_count; i++) {
        const Field *source = &from->children[i];
        Field *child = type_is_list(before) ? &target->children[0]
                                            : field_finder_find(&finder, slice_of(source->name));
        TRY(child ? fit_field(widening, child, source, values ? values->children[i] : NULL, err)
                  : SILT_OK);
    }
    return SILT_OK;
}

silt_status widening_fit(Widening *widening, const char *name, const Field *from,
                         const Column *values, silt_error *err)
{
    if (!definition_has(widening->definition, FEATURE_TYPE_WIDENING)) {
        return SILT_OK;
    }
    if (widening->schema.child_count == 0) {
        TRY(field_copy(&widening->schema, &widening->arena, &widening->definition->schema, err));
        widening->columns = field_finder_make(&widening->schema, &widening->arena);
    }
    Field *column = field_finder_find(&widening->columns, slice_of(name));
    return column ? fit_field(widening, column, from, values, err) : SILT_OK;
}

silt_status widening_define(Definition **definition, const Widening *widening, silt_error *err)
{
    if (!widening->has_changed) {
        *definition = mem_retain(widening->definition);
        return SILT_OK;
    }
    Definition *made = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(definition_evolve(&made, widening->definition, &widening->schema, err));
    SILT_TRY(redefine_check(widening->rt, widening->definition, made, err));
    MOVE(definition, made);
done:
    mem_release(made);
    return status;
}
