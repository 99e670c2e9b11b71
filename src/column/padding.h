/*
 * Nulls stand in for the columns that a file or an input lacks. A batch that is cut by its own size
 * would grow to gigabytes in a table with thousands more columns, so it is cut by theirs too.
 */
#ifndef SILT_COLUMN_PADDING_H
#define SILT_COLUMN_PADDING_H

#include "column/column.h"

/* The bytes that one null of the field takes. */
size_t padding_width(const Field *field);

/* How many rows a batch may have if each gains nulls of `width` bytes. At least one. */
size_t padding_most_rows(size_t width);

#endif
