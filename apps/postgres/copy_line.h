/* A row in the text format of COPY, which the server sends, with its line feed, as one message. */
#ifndef SILT_POSTGRES_COPY_LINE_H
#define SILT_POSTGRES_COPY_LINE_H

#include "postgres/builder.h"
#include "postgres/table.h"

/* Fills a cell for each of the table's columns. They point into the line, which is changed. */
silt_status copy_line_read(Cell *cells, const Table *table, char *line, size_t size,
                           silt_error *err);

#endif
