/* CSV out. A field is quoted only where a reader, ours included, would otherwise go wrong. */
#include <strings.h>

#include "text/cell.h"
#include "text/csv_scan.h"
#include "text/lines.h"

static void append_quoted(Buffer *out, Slice text)
{
    buffer_append_byte(out, '"');
    for (const char *quote; text.size && (quote = memchr(text.data, '"', text.size));) {
        const size_t kept = (size_t)(quote - text.data) + 1;
        buffer_append(out, text.data, kept);
        buffer_append_byte(out, '"');
        text = slice_skip(text, kept);
    }
    buffer_append_slice(out, text);
    buffer_append_byte(out, '"');
}

typedef struct CsvStyle {
    const Field *schema;
    bool is_for_spreadsheet;
} CsvStyle;

static bool has_any(Slice text, const char *bytes)
{
    for (; text.size > 0 && *bytes; bytes++) {
        if (memchr(text.data, *bytes, text.size)) {
            return true;
        }
    }
    return false;
}

static void append_text(Buffer *out, Slice text)
{
    if (text.size == 0 || csv_has_mark(text, ',')) {
        append_quoted(out, text);
    } else {
        buffer_append_slice(out, text);
    }
}

/* The signs have full-width forms, which a spreadsheet set up for East Asia takes for them. */
static bool starts_formula(Slice text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
    while (text.size > 0 && (text.data[0] == ' ' || text.data[0] == '"')) {
        text = slice_skip(text, 1);
    }
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (slice_starts_with(text, slice_of(signs[i]))) {
            return true;
        }
    }
    return false;
}

/*
 * An apostrophe makes a cell text. A spreadsheet that expects semicolons or tabs overlooks our
 * quotes, so a cell may also start after any of those, or after a line break.
 */
static void append_defused(Buffer *out, Slice text)
{
    bool may_start_cell = true;
    buffer_append_byte(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        const char c = text.data[i];
        const bool is_break = c == '\t' || csv_is_line_break(c);
        if (may_start_cell && (starts_formula(slice_skip(text, i)) || (i == 0 && is_break))) {
            buffer_append_byte(out, '\'');
        }
        buffer_append_fill(out, (uint8_t)c, c == '"' ? 2 : 1);
        may_start_cell = is_break || c == ';';
    }
    buffer_append_byte(out, '"');
}

static void append_cell(Buffer *out, Buffer *scratch, const CsvStyle *style, const Column *batch,
                        size_t index, size_t row)
{
    const Column *column = batch->children[index];
    if (column_is_null(column, row)) {
        return;
    }
    if (!type_is_bytes(column->type) && !type_is_nested(column->type)) {
        const Value value = column_value(column, row);
        value_append_text(out, column->type, &value);
        return;
    }
    const Slice text = cell_text(scratch, &style->schema->children[index], column, row);
    if (style->is_for_spreadsheet) {
        append_defused(out, text);
    } else if (batch->child_count == 1 && has_any(text, CSV_DELIMITERS)) {
        /* Or the header could be taken for a title above these. */
        append_quoted(out, text);
    } else {
        append_text(out, text);
    }
}

static void format_rows(Buffer *out, const void *state, const Column *batch, size_t start,
                        size_t end)
{
    const CsvStyle style = *(const CsvStyle *)state;
    const size_t count = style.schema->child_count;
    Buffer scratch = buffer_make(out->mem);
    for (size_t row = start; row < end; row++) {
        for (size_t i = 0; i < count; i++) {
            append_cell(out, &scratch, &style, batch, i, row);
            buffer_append_byte(out, i + 1 < count ? ',' : '\n');
        }
    }
    out->failed |= scratch.failed;
    buffer_free(&scratch);
}

/* The header also tells a reader the delimiter, and that the file is CSV at all. */
static bool could_mislead(const char *name, bool is_first)
{
    if (strpbrk(name, CSV_DELIMITERS) || name[0] == ' ') {
        return true;
    }
    return is_first && (name[0] == '{' || name[0] == '[' || strcmp(name, "null") == 0 ||
                        strncasecmp(name, "sep=", 4) == 0 || strncmp(name, "# ", 2) == 0);
}

static silt_status write_header(Sink *sink, Allocator *mem, const CsvStyle *style, silt_error *err)
{
    const Field *schema = style->schema;
    Buffer header = buffer_make(mem);
    /* Without a byte-order mark, Excel reads the file in the system's code page. */
    buffer_append_text(&header, style->is_for_spreadsheet ? "\xef\xbb\xbf" : "");
    for (size_t i = 0; i < schema->child_count; i++) {
        const char *name = schema->children[i].name;
        if (style->is_for_spreadsheet) {
            append_defused(&header, slice_of(name));
        } else if (could_mislead(name, i == 0)) {
            append_quoted(&header, slice_of(name));
        } else {
            append_text(&header, slice_of(name));
        }
        buffer_append_byte(&header, i + 1 < schema->child_count ? ',' : '\n');
    }
    silt_status status = buffer_check(&header, err);
    if (status == SILT_OK) {
        status = sink_write(sink, buffer_slice(&header), err);
    }
    buffer_free(&header);
    return status;
}

static silt_status write_in_style(Sink *sink, Runtime *rt, RowStream *rows, CsvStyle style,
                                  silt_error *err)
{
    TRY(write_header(sink, rt->mem, &style, err));
    return lines_write(sink, rt, rows, format_rows, &style, err);
}

silt_status text_write_csv(Sink *sink, Runtime *rt, RowStream *rows, silt_error *err)
{
    return write_in_style(sink, rt, rows, (CsvStyle){rows->schema, false}, err);
}

silt_status text_write_spreadsheet(Sink *sink, Runtime *rt, RowStream *rows, silt_error *err)
{
    return write_in_style(sink, rt, rows, (CsvStyle){rows->schema, true}, err);
}
