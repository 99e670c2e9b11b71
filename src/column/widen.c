/* The loops are made once for each width, so that they vectorise. */
#include "column/widen.h"

#include "base/clock.h"

static ALWAYS_INLINE Int128 load_exact(const void *values, size_t row, size_t width)
{
    switch (width) {
    case 1:
        return ((const int8_t *)values)[row];
    case 2:
        return ((const int16_t *)values)[row];
    case 4:
        return ((const int32_t *)values)[row];
    case 8:
        return ((const int64_t *)values)[row];
    default:
        return ((const Int128 *)values)[row];
    }
}

static ALWAYS_INLINE bool widen_to_decimals(Int128 *restrict wide, Type to, const Column *column,
                                            size_t width)
{
    const int shift = to.scale - column->type.scale;
    const Uint128 factor = (Uint128)decimal_power(shift);
    const Uint128 most = (Uint128)decimal_power(to.precision - shift) - 1;
    bool fits = true;
    for (size_t i = 0; i < column->length; i++) {
        const Uint128 unscaled = (Uint128)load_exact(column->values, i, width);
        fits &= unscaled + most <= 2 * most;
        wide[i] = (Int128)(unscaled * factor);
    }
    return fits;
}

static ALWAYS_INLINE void widen_small_integers(void *restrict wide, TypeKind to,
                                               const Column *column, size_t width)
{
    for (size_t i = 0; i < column->length; i++) {
        const int32_t integer = (int32_t)load_exact(column->values, i, width);
        if (to == TYPE_SHORT) {
            ((int16_t *)wide)[i] = (int16_t)integer;
        } else if (to == TYPE_INTEGER) {
            ((int32_t *)wide)[i] = integer;
        } else if (to == TYPE_LONG) {
            ((int64_t *)wide)[i] = integer;
        } else {
            ((double *)wide)[i] = integer;
        }
    }
}

static ALWAYS_INLINE bool widen_exact(void *wide, Type to, const Column *column, size_t width)
{
    if (to.kind == TYPE_DECIMAL) {
        return widen_to_decimals(wide, to, column, width);
    }
    widen_small_integers(wide, to.kind, column, width);
    return true;
}

static bool widen_dates(int64_t *restrict micros, const int32_t *days, size_t count)
{
    bool overflow = false;
    for (size_t i = 0; i < count; i++) {
        overflow |= __builtin_mul_overflow((int64_t)days[i], MICROS_PER_DAY, &micros[i]);
    }
    return !overflow;
}

static bool widen_floats(double *restrict doubles, const float *floats, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        doubles[i] = floats[i];
    }
    return true;
}

bool widen_values(void *wide, Type to, const Column *column)
{
    switch (column->type.kind) {
    case TYPE_BYTE:
        return widen_exact(wide, to, column, sizeof(int8_t));
    case TYPE_SHORT:
        return widen_exact(wide, to, column, sizeof(int16_t));
    case TYPE_INTEGER:
        return widen_exact(wide, to, column, sizeof(int32_t));
    case TYPE_LONG:
        return widen_to_decimals(wide, to, column, sizeof(int64_t));
    case TYPE_DECIMAL:
        return widen_to_decimals(wide, to, column, sizeof(Int128));
    case TYPE_DATE:
        return widen_dates(wide, column->values, column->length);
    default:
        return widen_floats(wide, column->values, column->length);
    }
}

bool widen_applies(Type to, Type from)
{
    const bool is_small = type_is_integer(from) && from.kind != TYPE_LONG;
    if (to.kind == TYPE_DECIMAL) {
        return (type_is_integer(from) || from.kind == TYPE_DECIMAL) && to.scale >= from.scale;
    }
    if (to.kind == TYPE_DOUBLE) {
        return is_small || from.kind == TYPE_FLOAT;
    }
    return (is_small && type_is_integer(to) && to.kind > from.kind) ||
           (from.kind == TYPE_DATE && type_is_timestamp(to));
}
