/* The shape of per-file statistics, which commits and checkpoints share. */
#ifndef SILT_LOG_STATS_COLUMNS_H
#define SILT_LOG_STATS_COLUMNS_H

#include "log/definition.h"

#define STATS_NUM_RECORDS "numRecords"
#define STATS_MIN_VALUES "minValues"
#define STATS_MAX_VALUES "maxValues"
#define STATS_NULL_COUNT "nullCount"
#define STATS_TIGHT_BOUNDS "tightBounds"

/* Whether the field's statistics are those of its own fields. */
bool stats_are_by_field(const Field *field);

/* The Parquet leaves that a field has in a data file. */
size_t stats_count_leaves(const Field *field);

/* The first path of a list such as "id, address.city" that the schema lacks. Empty if none. */
Slice stats_first_absent_column(const char *list, const Field *schema);

/*
 * A flag for each Parquet leaf of the table's data files: whether the table wants statistics on it.
 * It lives in `arena`.
 */
silt_status stats_choose_leaves(const bool **chosen, Arena *arena, const Definition *definition,
                                silt_error *err);

#endif
