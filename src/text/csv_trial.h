/* How the first rows of a CSV file would read if a given line were its header. */
#ifndef SILT_TEXT_CSV_TRIAL_H
#define SILT_TEXT_CSV_TRIAL_H

#include "text/csv_layout.h"

typedef struct CsvLine {
    size_t count;  /* of fields */
    size_t filled; /* those that are not empty */
    size_t width;  /* up to the last of them */
    size_t figures;
    bool starts_with_figure;
    bool is_padded; /* a space stands before each field but the first, or it is quoted */
    bool has_space;
    size_t end;
} CsvLine;

/* A line taken as the header, and what the rows below it make of that. */
typedef struct CsvTrial {
    CsvLayout layout;
    CsvLine header;
    size_t rows;     /* that are not blank */
    size_t fitting;  /* the first of those that fit the header */
    size_t trailing; /* those that have one field more than the header, an empty one */
    bool has_figures;
    bool is_padded;
} CsvTrial;

/* Tries the line at `start`, with the delimiter that suits it best unless the probe has one. */
silt_status csv_try_header(CsvTrial *trial, CsvProbe probe, size_t start, silt_error *err);

#endif
