/*
 * A name may hold a delimiter that is not the file's, as in `id;price, net`, so the first rows get
 * a say where the header has several.
 */
#include "text/csv_trial.h"

#define SAMPLE_ROWS 8
#define SAMPLE_FIELDS 512

/* Whether the first line of `text` has `c` outside quotes, whichever the delimiter may be. */
static bool has_unquoted(Slice text, char c)
{
    bool quoted = false;
    bool may_open = true;
    for (size_t i = 0; i < text.size && (quoted || !csv_is_line_break(text.data[i])); i++) {
        if (text.data[i] == '"' && (quoted || may_open)) {
            quoted = !quoted;
            may_open = true;
        } else if (!quoted) {
            if (text.data[i] == c) {
                return true;
            }
            may_open = text.data[i] && strchr(CSV_DELIMITERS, text.data[i]);
        }
    }
    return false;
}

/* Rises with the leading rows that have as many fields as the header, and then with that number. */
static uint64_t rate_delimiter(CsvScanner *scanner)
{
    CsvField first;
    size_t columns = 0;
    size_t count = 0;
    uint64_t agreeing = 0;
    if (csv_scan_record(&columns, &first, 1, scanner) != CSV_WHOLE) {
        return 1;
    }
    while (agreeing < SAMPLE_ROWS && csv_scan_record(&count, &first, 1, scanner) == CSV_WHOLE &&
           (count == columns || csv_is_blank(scanner, &first, count))) {
        agreeing += count == columns;
    }
    return agreeing << 32 | columns;
}

static silt_status choose_delimiter(CsvLayout *layout, CsvProbe probe, silt_error *err)
{
    const Slice line = slice_skip(window_text(probe.window), layout->start);
    uint64_t best = 0;
    layout->delimiter = ',';
    for (const char *candidate = CSV_DELIMITERS; *candidate; candidate++) {
        if (!has_unquoted(line, *candidate)) {
            continue;
        }
        const CsvLayout trial = {.start = layout->start, .delimiter = *candidate};
        CsvScanner scanner;
        TRY(csv_layout_scanner(&scanner, probe, &trial, err));
        const uint64_t rating = rate_delimiter(&scanner);
        if (rating >= best) {
            layout->is_ambiguous = rating == best;
            layout->delimiter = *candidate;
            best = rating;
        }
    }
    return SILT_OK;
}

/* A number, a date or a time, which a header seldom has. */
static bool is_figure(Slice text)
{
    bool has_digit = false;
    for (size_t i = 0; i < text.size; i++) {
        if (!memchr("0123456789+-.,:/ TZ", text.data[i], strlen("0123456789+-.,:/ TZ"))) {
            return false;
        }
        has_digit |= is_digit(text.data[i]);
    }
    return has_digit && (is_digit(text.data[0]) || text.data[0] == '-');
}

static bool is_spaced(const CsvScanner *scanner, CsvField field)
{
    return scanner->text.data[field.start - field.quoted - 1] == ' ';
}

/* False if no whole record is left. Fields beyond the sample count as filled. */
static bool scan_line(CsvLine *line, CsvScanner *scanner)
{
    CsvField fields[SAMPLE_FIELDS];
    *line = (CsvLine){.is_padded = true};
    if (csv_scan_record(&line->count, fields, SAMPLE_FIELDS, scanner) != CSV_WHOLE) {
        return false;
    }
    for (size_t i = 0; i < MIN(line->count, SAMPLE_FIELDS); i++) {
        const Slice text = csv_trim(csv_field_text(scanner, fields[i]));
        if (text.size > 0) {
            line->filled++;
            line->width = i + 1;
            line->figures += is_figure(text);
            line->starts_with_figure |= i == 0 && line->figures > 0;
            line->is_padded &= i == 0 || fields[i].quoted || is_spaced(scanner, fields[i]);
            line->has_space |= i > 0 && is_spaced(scanner, fields[i]);
        }
    }
    if (line->count > SAMPLE_FIELDS) {
        line->filled += line->count - SAMPLE_FIELDS;
        line->width = line->count;
    }
    line->end = scanner->at;
    return true;
}

static silt_status scan_sample(CsvTrial *trial, CsvProbe probe, silt_error *err)
{
    CsvScanner scanner;
    CsvLine row;
    TRY(csv_layout_scanner(&scanner, probe, &trial->layout, err));
    *trial = (CsvTrial){.layout = trial->layout};
    if (!scan_line(&trial->header, &scanner)) {
        trial->header = (CsvLine){0};
        return SILT_OK;
    }
    trial->is_padded = trial->header.is_padded && trial->header.has_space;
    while (trial->rows < SAMPLE_ROWS && scan_line(&row, &scanner)) {
        if (row.filled > 0) {
            const bool fits = row.count >= trial->header.width && row.width <= trial->header.width;
            trial->fitting += fits && trial->fitting == trial->rows;
            trial->trailing += fits && row.count == trial->header.count + 1;
            trial->rows++;
            trial->has_figures |= row.figures > 0;
            trial->is_padded &= row.is_padded;
        }
    }
    /* A single such row may as well have a delimiter in a value, and an empty last column. */
    trial->layout.has_spare_field = trial->rows > 1 && trial->trailing == trial->rows;
    return SILT_OK;
}

silt_status csv_try_header(CsvTrial *trial, CsvProbe probe, size_t start, silt_error *err)
{
    trial->layout = (CsvLayout){.start = start, .delimiter = probe.delimiter};
    if (probe.delimiter) {
        return scan_sample(trial, probe, err);
    }
    TRY(choose_delimiter(&trial->layout, probe, err));
    trial->layout.is_padded = trial->layout.delimiter != '\t';
    TRY(scan_sample(trial, probe, err));
    if (!trial->layout.is_padded || trial->is_padded) {
        return SILT_OK;
    }
    trial->layout.is_padded = false;
    return scan_sample(trial, probe, err);
}
