/* The names in the header of a CSV file. */
#include "base/limits.h"
#include "text/csv_layout.h"
#include "text/file.h"
#include "json/parse.h"

#define FIRST_WINDOW_SIZE (64 * KIB)

typedef struct Header {
    TextFile *file;
    const Window *window;
    bool seeks_title;
    bool is_from_spreadsheet; /* by its line ends, its delimiter, or what precedes the header */
    CsvLayout layout;
    CsvScanner scanner;
    Buffer marks;
    Buffer fields;
    Buffer name;
    Buffer scratch;
} Header;

/* Reads the header into `fields`, as far as the window goes. */
static silt_status scan_header(CsvRecord *record, Header *header, silt_error *err)
{
    const CsvProbe probe = {header->window, &header->marks, header->file->delimiter};
    TRY(csv_find_layout(&header->layout, probe, header->seeks_title, err));
    TRY(csv_layout_scanner(&header->scanner, probe, &header->layout, err));
    CsvScanner ahead = header->scanner;
    size_t count = 0;
    *record = csv_scan_record(&count, NULL, 0, &ahead);
    if (*record != CSV_WHOLE) {
        return SILT_OK;
    }
    if (count > LIMIT_TEXT_COLUMNS) {
        return FAIL(err, SILT_ERROR_INVALID, "more than %d columns", LIMIT_TEXT_COLUMNS);
    }
    CsvField *fields = buffer_extend(&header->fields, count * sizeof *fields);
    TRY(allocated(fields, err));
    csv_scan_record(&count, fields, count, &header->scanner);
    return SILT_OK;
}

static silt_status check_is_text(Slice line, silt_error *err)
{
    for (size_t i = 0; i < line.size; i++) {
        if (line.data[i] == 0) {
            return FAIL(err, SILT_ERROR_INVALID,
                        "a NUL byte: the file is binary, or UTF-16 without a byte-order mark");
        }
    }
    return json_is_utf8(line) ? SILT_OK : encoding_refuse(err);
}

static silt_status add_column(Header *header, size_t index, silt_error *err)
{
    const CsvField field = BUFFER_ITEMS(&header->fields, CsvField)[index];
    Names *columns = &header->file->columns;
    Slice name = csv_trim(csv_field_text(&header->scanner, field));
    if (name.size == 0) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "column %zu has no name; give it one or remove it, or pass --skip-rows if "
                    "lines stand above the header",
                    index + 1);
    }
    if (field.has_doubled_quotes) {
        header->name.size = 0;
        csv_append_unescaped(&header->name, name);
        TRY(buffer_check(&header->name, err));
        name = buffer_slice(&header->name);
    }
    size_t number = 0;
    TRY(names_add(&number, columns, name, &header->scratch, err));
    if (number != index) {
        return FAIL(err, SILT_ERROR_INVALID, "columns %zu and %zu are both named \"%.*s\"",
                    number + 1, index + 1, SLICE_ARGS(name));
    }
    return SILT_OK;
}

static silt_status accept_layout(const Header *header, silt_error *err)
{
    const CsvLayout *layout = &header->layout;
    TextFile *file = header->file;
    if (layout->is_ambiguous) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "more than one delimiter would fit; choose with --delimiter");
    }
    file->delimiter = layout->delimiter;
    file->is_padded = layout->is_padded;
    if (layout->has_spare_field) {
        runtime_warn(file->rt,
                     "%s: the rows end with a delimiter that the header lacks, which is ignored",
                     file->source->name);
    }
    if (layout->title == TITLE_NONE) {
        return SILT_OK;
    }
    int64_t line = 0;
    TRY(text_file_line(&line, file, file->start + (int64_t)layout->start, err));
    if (layout->title == TITLE_PERHAPS) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "it may be line %lld, below a title, or else the file has no title; choose "
                    "with --skip-rows %lld or --skip-rows 0",
                    (long long)line, (long long)line - 1);
    }
    runtime_warn(file->rt,
                 "%s: line %lld is taken as the header, and what stands above it is skipped; "
                 "--skip-rows sets the number of lines",
                 file->source->name, (long long)line);
    return SILT_OK;
}

static silt_status take_header(Header *header, CsvRecord record, silt_error *err)
{
    const Slice text = slice_skip(header->scanner.text, header->layout.start);
    if (text.size == 0) {
        return FAIL(err, SILT_ERROR_INVALID, "there is none; a CSV file must name its columns");
    }
    if (record == CSV_UNFINISHED) {
        return FAIL(err, SILT_ERROR_INVALID, "longer than %d MiB", LIMIT_RECORD_MIB);
    }
    if (record != CSV_WHOLE) {
        return csv_refuse_record(err, record);
    }
    const Slice line = slice_make(text.data, header->scanner.at - header->layout.start);
    TRY(check_is_text(line, err));
    TRY(accept_layout(header, err));
    const CsvField *fields = BUFFER_ITEMS(&header->fields, CsvField);
    size_t named = BUFFER_COUNT(&header->fields, CsvField);
    header->file->field_count = named + header->layout.has_spare_field;
    while (named > 1 && csv_trim(csv_field_text(&header->scanner, fields[named - 1])).size == 0) {
        named--;
    }
    for (size_t i = 0; i < named; i++) {
        TRY(add_column(header, i, err));
    }
    header->is_from_spreadsheet = memchr(line.data, '\r', line.size) ||
                                  header->layout.delimiter == ';' || header->file->start > 0 ||
                                  header->layout.start > 0;
    header->file->start += (int64_t)header->scanner.at;
    return SILT_OK;
}

static silt_status find_header(Header *header, Window *window, silt_error *err)
{
    const TextFile *file = header->file;
    for (size_t size = FIRST_WINDOW_SIZE;; size *= 4) {
        CsvRecord record = CSV_UNFINISHED;
        TRY(window_load(window, file->source, file->start, size, err));
        silt_status status = scan_header(&record, header, err);
        if (status == SILT_OK) {
            if (record == CSV_UNFINISHED && !window->is_last && size < LIMIT_RECORD_MIB * MIB) {
                continue;
            }
            status = take_header(header, record, err);
        }
        return WITH_PLACE(status, err, "%s: CSV header", file->source->name);
    }
}

silt_status csv_read_header(TextFile *file, Window *window, bool seeks_title, silt_error *err)
{
    if (file->delimiter && !csv_can_delimit(file->delimiter)) {
        return FAIL(err, SILT_ERROR_USAGE,
                    "the delimiter must be an ASCII character other than a quote or a line break");
    }
    const Buffer empty = buffer_make(file->rt->mem);
    Header header = {
        .file = file,
        .window = window,
        .seeks_title = seeks_title,
        .marks = empty,
        .fields = empty,
        .name = empty,
        .scratch = empty,
    };
    const silt_status status = find_header(&header, window, err);
    buffer_free(&header.marks);
    buffer_free(&header.fields);
    buffer_free(&header.name);
    buffer_free(&header.scratch);
    TRY(status);
    return csv_read_tail(file, window, header.is_from_spreadsheet, err);
}
