/*
 * Records are cut a group at a time, small enough to stay in cache, and then read column by column,
 * so that each loop deals with one type. A fault shortens the group to the rows before it: the last
 * fault found is then the first in the file.
 */
#include "text/csv_records.h"

#include "text/csv_column.h"

#define GROUP_FIELDS 2048
#define TITLE_REACH 20

/* How far a guess looks for a quote that tells whether it started inside a field. */
#define GUESS_REACH (16 * KIB)

static bool is_boundary(char c, char delimiter)
{
    return c == delimiter || csv_is_line_break(c);
}

/* A quote with a boundary on one side only is opening or closing, whatever came before. */
static bool starts_within_quotes(Slice text, char delimiter)
{
    const size_t reach = MIN(text.size, GUESS_REACH);
    bool odd = false;
    for (size_t at = 1; at < reach; at++) {
        const char *quote = memchr(text.data + at, '"', reach - at);
        if (!quote) {
            break;
        }
        at = (size_t)(quote - text.data);
        const bool opens = is_boundary(quote[-1], delimiter);
        const bool closes = is_boundary(quote[1], delimiter);
        if (opens != closes && quote[opens ? 1 : -1] != '"') {
            return closes != odd;
        }
        odd = !odd;
    }
    return false;
}

/* The first line break that is outside quotes, going by their parity. */
static size_t find_line_start(Slice text, bool quoted)
{
    for (size_t at = 0; at < text.size; at++) {
        const char c = text.data[at];
        quoted ^= c == '"' && at > 0;
        if (!quoted && (c == '\n' || (c == '\r' && text.data[at + 1] != '\n'))) {
            return at + 1;
        }
    }
    return NO_RECORD;
}

size_t csv_guess_record(Slice text, char delimiter)
{
    return find_line_start(text, starts_within_quotes(text, delimiter));
}

typedef struct Group {
    Chunk *chunk;
    const Shape *root;
    CsvScanner scanner;
    CsvField *fields; /* row after row */
    size_t stride;
    size_t rows;
    bool is_starved;
    silt_status status; /* a fault is in the row after the last */
} Group;

static bool is_near_top(const Group *group)
{
    const Chunk *chunk = group->chunk;
    return chunk->window.offset == chunk->pass->file->start &&
           chunk->rows + group->rows < TITLE_REACH;
}

/* Too many fields right below the header suggest that it is none. */
static const char *advice_on_fields(const Group *group)
{
    return is_near_top(group) ? "; if lines stand above the header, pass --skip-rows" : "";
}

static const char *advice_on_one_column(const Group *group)
{
    if (group->chunk->pass->file->dialect.decimal_mark == group->scanner.delimiter) {
        return "for one column with decimal commas, pass --delimiter ';'";
    }
    return "is the first line a title? Then pass --skip-rows, or else another --delimiter";
}

/* Spreadsheets leave nameless columns at the end; they must be empty, and may be left out. */
static silt_status check_fields(const Group *group, const CsvField *fields, size_t count,
                                silt_error *err)
{
    const size_t named = names_count(&group->root->names);
    if (group->stride == 1) {
        return FAIL(err, SILT_ERROR_INVALID, "%zu fields, but the header has 1; %s", count,
                    advice_on_one_column(group));
    }
    if (count < named || count > group->stride) {
        return FAIL(err, SILT_ERROR_INVALID, "%zu field%s, but the header has %zu%s", count,
                    count == 1 ? "" : "s", named, count < named ? "" : advice_on_fields(group));
    }
    for (size_t i = named; i < count; i++) {
        if (csv_trim(csv_field_text(&group->scanner, fields[i])).size) {
            return FAIL(err, SILT_ERROR_INVALID,
                        "column %zu has a value, but no name in the header%s", i + 1,
                        advice_on_fields(group));
        }
    }
    return SILT_OK;
}

/* As a spreadsheet saves a blank row: delimiters, with nothing between them. */
static bool is_empty_row(const Group *group, const CsvField *fields, size_t count)
{
    for (size_t i = 0; i < MIN(count, group->stride); i++) {
        if (fields[i].size > 0 || fields[i].quoted) {
            return false;
        }
    }
    const Chunk *chunk = group->chunk;
    return count > 1 && count <= group->stride &&
           chunk->window.offset + (int64_t)chunk->at >= chunk->pass->file->empty_rows_from;
}

/* As where files were joined end to end. A byte-order mark may stand before the first name. */
static bool repeats_header(const Group *group, const CsvField *fields)
{
    const Names *names = &group->root->names;
    for (size_t i = 1; i < names_count(names); i++) {
        if (!names_match(names, i, csv_field_text(&group->scanner, fields[i]))) {
            return false;
        }
    }
    const Slice text = csv_field_text(&group->scanner, fields[0]);
    const Slice name = names_get(names, 0);
    return names_count(names) > 1 && memmem(text.data, text.size, name.data, name.size);
}

/* A column of another type would refuse its own name. */
static bool has_only_strings(const Shape *plan)
{
    for (size_t i = 0; i < names_count(&plan->names); i++) {
        const Shape *column = shape_member(plan, i);
        if (column->known->type.kind != TYPE_STRING || column->is_deferred) {
            return false;
        }
    }
    return true;
}

static void look_for_header(const Group *group)
{
    for (size_t row = 0; row < group->rows; row++) {
        group->chunk->repeats_header |= repeats_header(group, group->fields + row * group->stride);
    }
}

static silt_status cut_records(Group *group, size_t most, silt_error *err)
{
    Chunk *chunk = group->chunk;
    const size_t named = names_count(&group->root->names);
    for (; group->rows < most && chunk->at < chunk->end; chunk->at = group->scanner.at) {
        CsvField *fields = group->fields + group->rows * group->stride;
        size_t count = 0;
        const CsvRecord record = csv_scan_record(&count, fields, group->stride, &group->scanner);
        if (record == CSV_UNFINISHED) {
            group->is_starved = true;
            break;
        }
        if (record != CSV_WHOLE) {
            chunk->fault = count < named ? shape_member(group->root, count) : NULL;
            return csv_refuse_record(err, record);
        }
        if (fields[0].size == 0 && is_empty_row(group, fields, count)) {
            chunk->has_empty_rows = true;
            continue;
        }
        if (count != named) {
            if (csv_is_blank(&group->scanner, fields, count)) {
                continue;
            }
            TRY(check_fields(group, fields, count, err));
        }
        group->rows++;
    }
    return SILT_OK;
}

static void fail_at(Group *group, size_t row, const Shape *column, silt_status status)
{
    const CsvField first = group->fields[row * group->stride];
    group->rows = row;
    group->status = status;
    group->chunk->at = first.start - first.quoted;
    group->chunk->fault = column;
}

static void check_encoding(Group *group, Slice text, silt_error *err)
{
    if (json_is_utf8(text)) {
        return;
    }
    for (size_t row = 0; row < group->rows; row++) {
        for (size_t i = 0; i < names_count(&group->root->names); i++) {
            const CsvField field = group->fields[row * group->stride + i];
            if (!json_is_utf8(csv_field_text(&group->scanner, field))) {
                fail_at(group, row, shape_member(group->root, i), encoding_refuse(err));
                return;
            }
        }
    }
}

/* As with an empty field, quotes or padding keep the word a string where it can be one. */
static void empty_null_words(Group *group, size_t index, const Shape *shape)
{
    const Chunk *chunk = group->chunk;
    const bool is_verbatim =
        chunk->pass->plan && type_is_bytes(shape->known->type) && !shape->is_deferred;
    for (size_t row = 0; row < group->rows; row++) {
        CsvField *field = &group->fields[row * group->stride + index];
        const Slice text = csv_field_text(&group->scanner, *field);
        if (!(is_verbatim && field->quoted) &&
            dialect_is_null(&chunk->pass->file->dialect, is_verbatim ? text : csv_trim(text))) {
            field->size = 0;
        }
    }
}

static void read_column(Group *group, size_t index, silt_error *err)
{
    Chunk *chunk = group->chunk;
    Shape *shape = shape_member(group->root, index);
    CsvColumn column = {&group->scanner, group->fields + index, group->stride, group->rows, 0};
    if (chunk->pass->file->dialect.null_count > 0) {
        empty_null_words(group, index, shape);
    }
    const Shape *earlier_fault = chunk->fault;
    chunk->fault = NULL;
    const silt_status status =
        chunk->pass->plan
            ? csv_column_build(&column, chunk, &chunk->builder.children[index], shape, err)
            : csv_column_observe(&column, chunk, shape, err);
    if (status == SILT_OK) {
        chunk->fault = earlier_fault;
    } else {
        fail_at(group, column.row, chunk->fault ? chunk->fault : shape, status);
    }
}

/* A file is JSON only if it starts so. One with a comment at the top ends up here. */
static void advise_on_json(const Group *group, silt_error *err)
{
    const Chunk *chunk = group->chunk;
    const Slice record = slice_skip(group->scanner.text, chunk->at);
    if (err && is_near_top(group) && slice_starts_with(record, slice_of("{\""))) {
        error_set(err, group->status,
                  "this looks like JSON, but the file does not start as JSON does; pass "
                  "--skip-rows for the lines above it");
    }
}

static silt_status take_group(Group *group, size_t most, silt_error *err)
{
    Chunk *chunk = group->chunk;
    const size_t start = chunk->at;
    group->rows = 0;
    group->status = cut_records(group, most, err);
    if (group->status != SILT_OK) {
        advise_on_json(group, err);
    }
    check_encoding(group, slice_make(group->scanner.text.data + start, chunk->at - start), err);
    for (size_t i = 0; i < names_count(&group->root->names); i++) {
        read_column(group, i, err);
    }
    if (chunk->pass->plan && has_only_strings(group->root)) {
        look_for_header(group);
    }
    chunk->rows += group->rows;
    chunk->weight += group->rows * chunk->pass->row_weight;
    chunk->builder.length += group->rows;
    return group->status;
}

silt_status csv_take_records(Chunk *chunk, silt_error *err)
{
    const Pass *pass = chunk->pass;
    Group group = {
        .chunk = chunk,
        .root = pass->plan ? pass->plan : chunk->seen.root,
        .stride = pass->file->field_count,
    };
    /* At least a few rows, or a wide file would pay for each column's set-up on every row. */
    const size_t most = MAX(GROUP_FIELDS / group.stride, 8);
    buffer_reserve(&chunk->fields, most * group.stride * sizeof(CsvField));
    TRY(buffer_check(&chunk->fields, err));
    group.fields = BUFFER_ITEMS(&chunk->fields, CsvField);
    TRY(csv_scanner_init(&group.scanner, &chunk->marks, &chunk->window, pass->file->delimiter,
                         err));
    group.scanner.is_padded = pass->file->is_padded;
    group.scanner.at = chunk->at;
    while (chunk_wants_more(chunk) && !group.is_starved) {
        TRY(take_group(&group, pass->plan ? MIN(most, BATCH_ROWS - chunk->rows) : most, err));
    }
    return SILT_OK;
}
