/*
 * Whole rows as bytes, for changes without a key. Two rows have the same code exactly if they have
 * the same values and nulls, at every level. All NaNs are the same, but -0 is not 0: a mirror has
 * to lose the very row that its source did.
 */
#ifndef SILT_SYNC_ROW_CODES_H
#define SILT_SYNC_ROW_CODES_H

#include "scan/projection.h"
#include "sync/changes.h"
#include "write/rules.h"

/* Makes `code` that of one row of a batch. */
silt_status row_code(Buffer *code, const Column *batch, size_t row, silt_error *err);

/*
 * The chunk's values of those columns, as the table would store them. One that it lacks is null,
 * unless the rows are to be added and the table gives it a default or a generated value.
 */
silt_status row_codes_conform(Column **rows, const Rules *rules, const Projection *columns,
                              const Chunk *chunk, silt_error *err);

/* The columns that rows are told apart by: those that any of the forms has. */
silt_status row_codes_columns(Projection **columns, const Definition *definition,
                              const Chunk *chunks, size_t count, silt_error *err);

#endif
