/* Reads a text as each of PostgreSQL's types. What is taken as exact must agree with libc. */
#ifndef SILT_FUZZ_PGOUTPUT_VALUES_H
#define SILT_FUZZ_PGOUTPUT_VALUES_H

#include <errno.h>
#include <time.h>

#include "postgres/builder.h"
#include "target.h"

#define MICROS 1000000

static int64_t whole_number(const Buffer *values)
{
    int64_t number = values->data[values->size - 1] < 0 ? -1 : 0;
    return *(int64_t *)memcpy(&number, values->data, values->size);
}

static void check_integer(const Buffer *values, const char *text)
{
    char *end = NULL;
    errno = 0;
    require(strtoll(text, &end, 10) == whole_number(values) && !*end && errno == 0);
}

static void check_decimal(const Buffer *values, const ValueType *type, const char *text)
{
    __int128 number = 0;
    long double scaled = strtold(text, NULL);
    memcpy(&number, values->data, sizeof number);
    for (int i = 0; i < type->scale; i++) {
        scaled *= 10;
    }
    const long double ratio = scaled == 0 ? (long double)number + 1 : (long double)number / scaled;
    require(ratio > 1 - 1e-15L && ratio < 1 + 1e-15L);
}

/* The date, and the time to the second, have one spelling. */
static void check_moment(const Buffer *values, bool is_date, const char *text)
{
    const int64_t number = whole_number(values);
    const time_t seconds = is_date ? number * 86400 : number / MICROS - (number % MICROS < 0);
    struct tm parts;
    char printed[64];
    require(gmtime_r(&seconds, &parts) != NULL);
    strftime(printed, sizeof printed, is_date ? "%4Y-%m-%d" : "%4Y-%m-%d %H:%M:%S", &parts);
    require(strncmp(printed, text, strlen(printed)) == 0);
}

static void check_exact(const Buffer *values, const ValueType *type, const char *text)
{
    switch (type->scalar) {
    case SILT_TYPE_SHORT:
    case SILT_TYPE_INTEGER:
    case SILT_TYPE_LONG:
        check_integer(values, text);
        break;
    case SILT_TYPE_DECIMAL:
        check_decimal(values, type, text);
        break;
    case SILT_TYPE_DATE:
    case SILT_TYPE_TIMESTAMP:
    case SILT_TYPE_TIMESTAMP_NTZ:
        check_moment(values, type->scalar == SILT_TYPE_DATE, text);
        break;
    default:
        break;
    }
}

/* Whatever becomes of the value, the column gains one row. */
static void check_value(ValueType type, Text text)
{
    Builder builder;
    char *string = strndup(text.data, text.size);
    require(builder_init(&builder, type) && string);
    const Reading reading = builder_put(&builder, (Cell){CELL_TEXT, text});
    require(builder.kinds.size == 1);
    require(builder.width ? builder.values.size == builder.width
                          : builder.ends.size == sizeof(int32_t));
    if (reading == READING_EXACT && type.depth == 0) {
        check_exact(&builder.values, &type, string);
    }
    free(string);
    builder_free(&builder);
}

#endif
