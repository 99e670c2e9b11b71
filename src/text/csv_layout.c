/* Finding the header: the rows tell it from a title above it, as they would not fit that. */
#include "text/csv_layout.h"

#include <strings.h>

#include "text/csv_trial.h"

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

/* The lines above a candidate for the header. */
typedef struct Title {
    size_t width;
    bool is_comment; /* each starts with # */
    bool has_cells;  /* one has empty fields at its end, as a spreadsheet's row does */
    bool ends_blank;
} Title;

static void extend_title(Title *title, const CsvTrial *line, Slice text)
{
    title->ends_blank = line->header.filled == 0;
    if (!title->ends_blank) {
        title->width = MAX(title->width, line->header.width);
        title->is_comment &= text.data[line->layout.start] == '#';
        title->has_cells |= line->header.count > line->header.width;
    }
}

static bool could_head(const CsvTrial *trial)
{
    return trial->header.width > 1 && trial->header.filled == trial->header.width &&
           !trial->header.starts_with_figure && trial->rows > 0 && trial->fitting == trial->rows &&
           !trial->layout.is_ambiguous;
}

static bool stands_out(const CsvTrial *trial, const Title *title, const CsvTrial *first)
{
    return trial->header.width > title->width || title->is_comment ||
           (title->ends_blank && trial->layout.delimiter != first->layout.delimiter);
}

/* Short of a sign, `name` above `Doe, Jane` and `Roe, John` would be taken for a title. */
static CsvTitle judge_title(const CsvTrial *trial, const Title *title, const CsvTrial *first)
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

static silt_status seek_title(CsvLayout *layout, CsvProbe probe, const CsvTrial *first,
                              silt_error *err)
{
    const Slice text = window_text(probe.window);
    Title title = {.is_comment = true};
    CsvTrial trial = *first;
    for (size_t i = 0; i < TITLE_MAX_LINES; i++) {
        if (trial.header.count == 0 || trial.header.end > TITLE_MAX_SIZE) {
            break;
        }
        extend_title(&title, &trial, text);
        TRY(csv_try_header(&trial, probe, trial.header.end, err));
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
static silt_status doubt_header(CsvLayout *layout, CsvProbe probe, const CsvTrial *first,
                                silt_error *err)
{
    const Slice text = window_text(probe.window);
    CsvTrial second;
    CsvTrial third;
    if (!first->has_figures || first->header.end > TITLE_MAX_SIZE) {
        return SILT_OK;
    }
    TRY(csv_try_header(&second, probe, first->header.end, err));
    if (second.header.count == 1 && second.header.filled == 0) {
        TRY(csv_try_header(&second, probe, second.header.end, err));
    } else if (!slice_starts_with(slice_skip(text, first->layout.start), slice_of("# "))) {
        return SILT_OK;
    }
    if (!could_head(&second) || second.header.figures > 0) {
        return SILT_OK;
    }
    /* Some files have a blank line after every row. */
    TRY(csv_try_header(&third, probe, second.header.end, err));
    if (third.header.figures > 0) {
        *layout = second.layout;
        layout->title = TITLE_PERHAPS;
    }
    return SILT_OK;
}

silt_status csv_find_layout(CsvLayout *layout, CsvProbe probe, bool seeks_title, silt_error *err)
{
    const size_t start = skip_preamble(&probe);
    CsvTrial first;
    TRY(csv_try_header(&first, probe, start, err));
    *layout = first.layout;
    const bool is_header = first.header.width > 1 && (first.rows == 0 || first.fitting > 0);
    if (!seeks_title) {
        return SILT_OK;
    }
    return is_header ? doubt_header(layout, probe, &first, err)
                     : seek_title(layout, probe, &first, err);
}
