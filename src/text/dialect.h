/* What the options and the start of a file say about how it spells its values. */
#ifndef SILT_TEXT_DIALECT_H
#define SILT_TEXT_DIALECT_H

#include "base/arena.h"
#include "text/text.h"

typedef enum DateOrder {
    ORDER_OPEN, /* nothing has settled it */
    ORDER_DAY_FIRST,
    ORDER_MONTH_FIRST,
    ORDER_YEAR_FIRST,
    ORDER_MIXED, /* a column has values that only one order fits, and values of the other */
} DateOrder;

/* Zeroed if none was given. */
typedef struct DateFormat {
    DateOrder order;
    bool has_short_year;
    bool is_compact; /* as 20240229 is */
    char separator;
} DateFormat;

typedef struct Dialect {
    char decimal_mark;   /* or 0, for each column to show its own */
    bool has_semicolons; /* as spreadsheets write where the comma is the decimal mark */
    bool lacks_commas;   /* between fields, so the file may come from any locale */
    DateFormat dates;
    const Slice *nulls;
    size_t null_count;
} Dialect;

/* Checks the options, and copies what it keeps of them. */
silt_status dialect_init(Dialect *dialect, Arena *arena, const TextOptions *options,
                         silt_error *err);

/* Whether 12.000 could be a thousand times 12, before anything else is known of the file. */
static inline bool dialect_doubts_points(const Dialect *dialect, bool is_integer)
{
    return dialect->has_semicolons || (is_integer && dialect->lacks_commas);
}

static inline bool dialect_is_null(const Dialect *dialect, Slice text)
{
    for (size_t i = 0; i < dialect->null_count; i++) {
        if (slice_equals(dialect->nulls[i], text)) {
            return true;
        }
    }
    return false;
}

/* Whether `text` is a word that some programs write for a null. It is one only if an option says.
 */
bool dialect_suggests_null(Slice text);

#endif
