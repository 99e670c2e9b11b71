/* Casts between types that are not nested. conform.c applies them through a schema. */
#include "column/cast.h"

#include <float.h>
#include <math.h>

#include "base/clock.h"
#include "column/builder.h"
#include "column/widen.h"
#include "json/parse.h"

static bool is_exact_number(Type type)
{
    return type_is_integer(type) || type.kind == TYPE_DECIMAL;
}

static bool is_temporal(Type type)
{
    return type.kind == TYPE_DATE || type_is_timestamp(type);
}

static Int128 unscaled_of(Type type, const Value *value)
{
    return type.kind == TYPE_DECIMAL ? value->decimal : value->integer;
}

static Parsed rescale(Value *out, Type to, Int128 unscaled, int scale)
{
    if (to.scale < scale) {
        const Int128 divisor = decimal_power(scale - to.scale);
        if (unscaled % divisor != 0) {
            return PARSED_ROUNDED;
        }
        unscaled /= divisor;
    } else if (to.scale > scale) {
        const Int128 limit = decimal_power(DECIMAL_MAX_PRECISION - (to.scale - scale));
        if (unscaled >= limit || unscaled <= -limit) {
            return PARSED_TOO_LARGE;
        }
        unscaled *= decimal_power(to.scale - scale);
    }
    return value_set_exact(out, to, unscaled) ? PARSED_EXACT : PARSED_TOO_LARGE;
}

/* A fraction means the digits that it prints as: the double 1.1 is the decimal 1.10. */
static Parsed cast_through_text(Value *out, Type to, Type from, const Value *value)
{
    char text[VALUE_TEXT_SIZE];
    return value_parse(out, to, slice_make(text, value_format(text, from, value)));
}

static Parsed narrow_real(Value *out, Type to, double real)
{
    out->real = real;
    if (to.kind == TYPE_DOUBLE || !isfinite(real)) {
        return PARSED_EXACT;
    }
    if (fabs(real) > FLT_MAX) {
        return PARSED_TOO_LARGE;
    }
    return (float)real == real ? PARSED_EXACT : PARSED_ROUNDED;
}

static Parsed cast_real(Value *out, Type to, Type from, const Value *value)
{
    const double real = value->real;
    if (type_is_real(to)) {
        return narrow_real(out, to, real);
    }
    if (!isfinite(real) || fabs(real) >= 1e38) {
        return PARSED_TOO_LARGE;
    }
    return real == floor(real) ? rescale(out, to, (Int128)real, 0)
                               : cast_through_text(out, to, from, value);
}

static Parsed cast_number(Value *out, Type to, Type from, const Value *value)
{
    if (type_is_real(from)) {
        return cast_real(out, to, from, value);
    }
    const Int128 unscaled = unscaled_of(from, value);
    if (is_exact_number(to)) {
        return rescale(out, to, unscaled, from.scale);
    }
    if (from.kind == TYPE_DECIMAL) {
        return cast_through_text(out, to, from, value);
    }
    const double real = (double)value->integer;
    return (Int128)real == unscaled ? narrow_real(out, to, real) : PARSED_ROUNDED;
}

static Parsed cast_temporal(Value *out, Type to, Type from, const Value *value)
{
    Int128 units = value->integer;
    if (from.kind == TYPE_DATE) {
        units *= MICROS_PER_DAY;
    }
    if (to.kind == TYPE_DATE) {
        if (units % MICROS_PER_DAY != 0) {
            return PARSED_ROUNDED;
        }
        units /= MICROS_PER_DAY;
    }
    return value_set_exact(out, to, units) ? PARSED_EXACT : PARSED_TOO_LARGE;
}

static bool are_akin(Type to, Type from)
{
    return (type_is_number(to) && type_is_number(from)) || (is_temporal(to) && is_temporal(from));
}

/* The types are akin, or `from` is a string. */
static Parsed cast_one(Value *out, Type to, Type from, const Value *value)
{
    *out = (Value){.is_null = false};
    if (from.kind == TYPE_STRING) {
        return value_parse(out, to, value->bytes);
    }
    return type_is_number(from) ? cast_number(out, to, from, value)
                                : cast_temporal(out, to, from, value);
}

bool value_cast(Value *out, Type to, Type from, const Value *value)
{
    const Value original = *value;
    if (original.is_null || type_equals(to, from) || (type_is_bytes(to) && type_is_bytes(from))) {
        *out = original;
        return true;
    }
    return are_akin(to, from) && cast_one(out, to, from, &original) == PARSED_EXACT;
}

static silt_status refuse_value(Parsed parsed, Type to, Type from, const Value *value,
                                silt_error *err)
{
    char text[VALUE_TEXT_SIZE];
    const Slice shown =
        from.kind == TYPE_STRING ? value->bytes : slice_make(text, value_format(text, from, value));
    return value_refuse(err, parsed, to, shown);
}

static silt_status append_cast(Builder *builder, size_t *row, Runtime *rt, const Column *column,
                               silt_error *err)
{
    for (size_t i = 0; i < column->length; i++) {
        const Value value = column_value(column, i);
        if (!value.is_null && builder->type.kind == TYPE_STRING) {
            value_append_text(&builder->values, column->type, &value);
            builder_end_row(builder);
            continue;
        }
        Value cast = value;
        const Parsed parsed =
            value.is_null ? PARSED_EXACT : cast_one(&cast, builder->type, column->type, &value);
        if (parsed == PARSED_CUT) {
            runtime_warn_cut_digits(rt);
        } else if (parsed != PARSED_EXACT) {
            *row = i;
            return refuse_value(parsed, builder->type, column->type, &value, err);
        }
        builder_append_value(builder, &cast);
    }
    return SILT_OK;
}

static silt_status cast_each(Column **out, size_t *row, Runtime *rt, const Column *column,
                             Type type, silt_error *err)
{
    const Field field = field_make("", type);
    Builder builder;
    silt_status status = SILT_OK;
    SILT_TRY(builder_init(&builder, rt->mem, &field, err));
    SILT_TRY(append_cast(&builder, row, rt, column, err));
    SILT_TRY(builder_finish(out, &builder, err));
done:
    builder_free(&builder);
    return status;
}

/* The column as `type`, with a block of values that is taken over, or else with its own. */
static silt_status retype(Column **out, Allocator *mem, const Column *column, Type type,
                          void *values, silt_error *err)
{
    Column *cast = column_share(mem, column);
    if (!cast) {
        mem_release(values);
        return allocated(cast, err);
    }
    cast->type = type;
    if (values) {
        column_adopt_values(cast, values);
    }
    *out = cast;
    return SILT_OK;
}

static bool has_same_layout(Type to, Type from)
{
    if (to.kind == TYPE_DECIMAL && from.kind == TYPE_DECIMAL) {
        return to.scale == from.scale && to.precision >= from.precision;
    }
    return (type_is_bytes(to) && type_is_bytes(from)) ||
           (type_is_timestamp(to) && type_is_timestamp(from));
}

size_t column_find_bad_text(const Column *column)
{
    if (column->length == 0) {
        return NO_ROW;
    }
    /* All values are valid if their bytes are as a whole, and none starts inside a character. */
    const char *bytes = column->values;
    const int32_t *offsets = column->offsets;
    const int32_t end = offsets[column->length];
    bool is_suspect = !json_is_utf8(slice_make(bytes + offsets[0], (size_t)(end - offsets[0])));
    for (size_t row = 1; row < column->length && offsets[row] < end; row++) {
        is_suspect |= ((uint8_t)bytes[offsets[row]] & 0xc0) == 0x80;
    }
    for (size_t row = 0; is_suspect && row < column->length; row++) {
        if (!column_is_null(column, row) && !json_is_utf8(column_bytes(column, row))) {
            return row;
        }
    }
    return NO_ROW;
}

static bool can_cast_each(Type to, Type from)
{
    const bool has_text = to.kind == TYPE_STRING || from.kind == TYPE_STRING;
    return are_akin(to, from) ||
           (has_text && to.kind != TYPE_VOID && !type_is_nested(to) && !type_is_nested(from));
}

silt_status column_cast(Column **out, size_t *row, Runtime *rt, const Column *column, Type type,
                        silt_error *err)
{
    const Type from = column->type;
    *row = NO_ROW;
    if (type_equals(from, type)) {
        *out = mem_retain(column);
        return SILT_OK;
    }
    if (column->null_count == column->length) {
        const Field field = field_make("", type);
        return column_nulls(out, rt->mem, &field, column->length, err);
    }
    if (from.kind == TYPE_BINARY && type.kind == TYPE_STRING) {
        *row = column_find_bad_text(column);
        if (*row != NO_ROW) {
            return FAIL(err, SILT_ERROR_INVALID, "the bytes are not UTF-8, so not a string");
        }
    }
    if (has_same_layout(type, from)) {
        return retype(out, rt->mem, column, type, NULL, err);
    }
    if (widen_applies(type, from)) {
        void *wide = mem_array(rt->mem, column->length, type_width(type));
        TRY(allocated(wide, err));
        if (widen_values(wide, type, column)) {
            return retype(out, rt->mem, column, type, wide, err);
        }
        mem_release(wide);
    }
    if (!can_cast_each(type, from)) {
        return FAIL(err, SILT_ERROR_INVALID, "%s values cannot be stored as %s",
                    type_name(from).text, type_name(type).text);
    }
    return cast_each(out, row, rt, column, type, err);
}
