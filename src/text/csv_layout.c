/*
 * A name may hold a delimiter that is not the file's, as in `id;price, net`, so the first rows get
 * a say where the header has several. They also tell a title from a header, which they would fit.
 */
#include "text/csv_layout.h"

#include <strings.h>

#define SAMPLE_ROWS 8
#define SAMPLE_FIELDS 512
#define TITLE_MAX_LINES 20
#define TITLE_MAX_SIZE (32 * KIB)

bool csv_can_delimit(char c)
{
    return c && (uint8_t)c < 0x80 && c != '"' && !csv_is_line_break(c);
}

silt_status csv_layout_scanner(CsvScanner *scanner, CsvProbe probe, const CsvLayout *layout,
                               silt_error *err)
{
    TRY(csv_scanner_init(scanner, probe.marks, probe.window, layout->delimiter, err));
    scanner->is_padded = layout->is_padded;
    scanner->at = layout->start;
    return SILT_OK;
}

/* The start of the first line from `at` on that is not blank. */
static size_t skip_blank_lines(Slice text, size_t at)
{
    size_t line = skip_blanks(text, at);
    while (line > at && line < text.size && !csv_is_line_break(text.data[line - 1])) {
        line--;
    }
    return line;
}

/* Spreadsheets name the delimiter in a line such as `sep=;`. Returns the start of the next. */
static size_t skip_preamble(CsvProbe *probe)
{
    const Slice text = window_text(probe->window);
    const size_t start = skip_blank_lines(text, 0);
    const char *line = text.data + start;
    if (strncasecmp(line, "sep=", 4) != 0 || !csv_can_delimit(line[4]) ||
        !(csv_is_line_break(line[5]) || start + 5 == text.size)) {
        return start;
    }
    if (!probe->delimiter) {
        probe->delimiter = line[4];
    }
    return skip_blank_lines(text, start + 5);
}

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

typedef struct Line {
    size_t count;  /* of fields */
    size_t filled; /* those that are not empty */
    size_t width;  /* up to the last of them */
    size_t figures;
    bool starts_with_figure;
    bool is_padded; /* a space stands before each field but the first, or it is quoted */
    bool has_space;
    size_t end;
} Line;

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
static bool scan_line(Line *line, CsvScanner *scanner)
{
    CsvField fields[SAMPLE_FIELDS];
    *line = (Line){.is_padded = true};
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

/* A line taken as the header, and what the rows below it make of that. */
typedef struct Trial {
    CsvLayout layout;
    Line header;
    size_t rows;     /* that are not blank */
    size_t fitting;  /* the first of those that fit the header */
    size_t trailing; /* those that have one field more than the header, an empty one */
    bool has_figures;
    bool is_padded;
} Trial;

static silt_status scan_sample(Trial *trial, CsvProbe probe, silt_error *err)
{
    CsvScanner scanner;
    Line row;
    TRY(csv_layout_scanner(&scanner, probe, &trial->layout, err));
    *trial = (Trial){.layout = trial->layout};
    if (!scan_line(&trial->header, &scanner)) {
        trial->header = (Line){0};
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

static silt_status try_header(Trial *trial, CsvProbe probe, size_t start, silt_error *err)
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

/* The lines above a candidate for the header. */
typedef struct Title {
    size_t width;
    bool is_comment; /* each starts with # */
    bool has_cells;  /* one has empty fields at its end, as a spreadsheet's row does */
    bool ends_blank;
} Title;

static void extend_title(Title *title, const Trial *line, Slice text)
{
    title->ends_blank = line->header.filled == 0;
    if (!title->ends_blank) {
        title->width = MAX(title->width, line->header.width);
        title->is_comment &= text.data[line->layout.start] == '#';
        title->has_cells |= line->header.count > line->header.width;
    }
}

static bool could_head(const Trial *trial)
{
    return trial->header.width > 1 && trial->header.filled == trial->header.width &&
           !trial->header.starts_with_figure && trial->rows > 0 && trial->fitting == trial->rows &&
           !trial->layout.is_ambiguous;
}

static bool stands_out(const Trial *trial, const Title *title, const Trial *first)
{
    return trial->header.width > title->width || title->is_comment ||
           (title->ends_blank && trial->layout.delimiter != first->layout.delimiter);
}

/* Short of a sign, `name` above `Doe, Jane` and `Roe, John` would be taken for a title. */
static CsvTitle judge_title(const Trial *trial, const Title *title, const Trial *first)
{
    const bool is_set_apart = title->ends_blank || title->is_comment;
    const bool is_one_cell = title->width == 1 && (title->has_cells || trial->has_figures);
    if (trial->header.figures == 0 && (is_set_apart || is_one_cell)) {
        return TITLE_FOUND;
    }
    const bool reads_as_one_column =
        first->header.count == 1 && trial->layout.delimiter != first->layout.delimiter;
    return reads_as_one_column ? TITLE_PERHAPS : TITLE_NONE;
}

static silt_status seek_title(CsvLayout *layout, CsvProbe probe, const Trial *first,
                              silt_error *err)
{
    const Slice text = window_text(probe.window);
    Title title = {.is_comment = true};
    Trial trial = *first;
    for (size_t i = 0; i < TITLE_MAX_LINES; i++) {
        if (trial.header.count == 0 || trial.header.end > TITLE_MAX_SIZE) {
            break;
        }
        extend_title(&title, &trial, text);
        TRY(try_header(&trial, probe, trial.header.end, err));
        if (could_head(&trial) && stands_out(&trial, &title, first) &&
            text.data[trial.layout.start] != '#') {
            trial.layout.title = judge_title(&trial, &title, first);
            *layout = trial.layout.title == TITLE_NONE ? *layout : trial.layout;
            break;
        }
    }
    return SILT_OK;
}

/*
 * A title such as `Sales, April` fits the rows of two columns as well as their header does. It is
 * suspected if a blank line or a # sets it apart from a row of words, above rows with figures.
 */
static silt_status doubt_header(CsvLayout *layout, CsvProbe probe, const Trial *first,
                                silt_error *err)
{
    const Slice text = window_text(probe.window);
    Trial second;
    Trial third;
    if (!first->has_figures || first->header.end > TITLE_MAX_SIZE) {
        return SILT_OK;
    }
    TRY(try_header(&second, probe, first->header.end, err));
    if (second.header.count == 1 && second.header.filled == 0) {
        TRY(try_header(&second, probe, second.header.end, err));
    } else if (!slice_starts_with(slice_skip(text, first->layout.start), slice_of("# "))) {
        return SILT_OK;
    }
    if (!could_head(&second) || second.header.figures > 0) {
        return SILT_OK;
    }
    /* Some files have a blank line after every row. */
    TRY(try_header(&third, probe, second.header.end, err));
    if (third.header.figures > 0) {
        *layout = second.layout;
        layout->title = TITLE_PERHAPS;
    }
    return SILT_OK;
}

silt_status csv_find_layout(CsvLayout *layout, CsvProbe probe, bool seeks_title, silt_error *err)
{
    const size_t start = skip_preamble(&probe);
    Trial first;
    TRY(try_header(&first, probe, start, err));
    *layout = first.layout;
    const bool is_header = first.header.width > 1 && (first.rows == 0 || first.fitting > 0);
    if (!seeks_title) {
        return SILT_OK;
    }
    return is_header ? doubt_header(layout, probe, &first, err)
                     : seek_title(layout, probe, &first, err);
}
