#include "postgres/copy_line.h"

#include "service/failure.h"

/* COPY writes no other escapes than these, and a backslash for itself. */
static char unescaped(char letter)
{
    static const char LETTERS[] = "bfnrtv";
    const char *found = memchr(LETTERS, letter, sizeof LETTERS - 1);
    return found ? "\b\f\n\r\t\v"[found - LETTERS] : letter;
}

/* The field is changed in place. */
static Cell read_field(char *field, size_t size)
{
    const char *backslash = memchr(field, '\\', size);
    if (!backslash) {
        return (Cell){CELL_TEXT, {field, size}};
    }
    if (size == 2 && field[0] == '\\' && field[1] == 'N') {
        return (Cell){.kind = CELL_NULL};
    }
    size_t kept = (size_t)(backslash - field);
    for (size_t at = kept; at < size; at++) {
        const bool is_escape = field[at] == '\\' && at + 1 < size;
        at += is_escape;
        field[kept++] = is_escape ? unescaped(field[at]) : field[at];
    }
    return (Cell){CELL_TEXT, {field, kept}};
}

silt_status copy_line_read(Cell *cells, const Table *table, char *line, size_t size,
                           silt_error *err)
{
    if (size == 0 || line[size - 1] != '\n') {
        return FAIL(err, SILT_ERROR_INVALID, "%s: a row of the copy ends early", table->label);
    }
    char *const end = line + size - 1;
    for (size_t i = 0; i < table->column_count; i++) {
        const bool is_last = i + 1 == table->column_count;
        char *tab = memchr(line, '\t', end - line);
        if (is_last != !tab) {
            return FAIL(err, SILT_ERROR_INVALID, "%s: a row of the copy has too %s columns",
                        table->label, is_last ? "many" : "few");
        }
        char *field_end = is_last ? end : tab;
        cells[i] = read_field(line, (size_t)(field_end - line));
        line = field_end + 1;
    }
    return SILT_OK;
}
