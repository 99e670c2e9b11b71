/* Where the header of a CSV file stands and what separates its fields, told from the first rows. */
#ifndef SILT_TEXT_CSV_LAYOUT_H
#define SILT_TEXT_CSV_LAYOUT_H

#include "text/csv_scan.h"

typedef enum CsvTitle {
    TITLE_NONE,
    TITLE_FOUND,
    TITLE_PERHAPS, /* the file also reads with the title as its header */
} CsvTitle;

typedef struct CsvLayout {
    size_t start; /* of the header, in the window */
    char delimiter;
    bool is_padded;
    bool is_ambiguous;    /* another delimiter fits as well */
    bool has_spare_field; /* the rows end with a delimiter that the header lacks */
    CsvTitle title;
} CsvLayout;

typedef struct CsvProbe {
    const Window *window;
    Buffer *marks;
    char delimiter; /* 0 unless it is given */
} CsvProbe;

bool csv_can_delimit(char c);

silt_status csv_find_layout(CsvLayout *layout, CsvProbe probe, bool seeks_title, silt_error *err);

/* At the header. It is valid until the probe's next use. */
silt_status csv_layout_scanner(CsvScanner *scanner, CsvProbe probe, const CsvLayout *layout,
                               silt_error *err);

#endif
