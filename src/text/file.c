/* Tells CSV from the forms of JSON by a file's first few tokens. */
#include "text/file.h"

#include "text/json_records.h"

#define HEAD_SIZE (64 * KIB)

/* Enough for the word `null` and the byte after it. */
#define TOKEN_SIZE 5

/* Moves `*offset` past white space. `*rest` is the text from there: a token's worth, or all. */
static silt_status next_token(Slice *rest, int64_t *offset, Window *window, Source *source,
                              silt_error *err)
{
    for (;;) {
        const Slice text = window_text(window);
        const size_t at = skip_blanks(text, (size_t)(*offset - window->offset));
        *offset = window->offset + (int64_t)at;
        *rest = slice_skip(text, at);
        if (window->is_last || rest->size >= TOKEN_SIZE) {
            return SILT_OK;
        }
        TRY(window_load(window, source, *offset, HEAD_SIZE, err));
    }
}

static bool starts_with_null(Slice text)
{
    const Slice word = slice_of("null");
    return slice_starts_with(text, word) && (text.size == word.size || is_blank(text.data[4]));
}

static bool first_object_has_own_line(Slice text)
{
    const size_t length = json_value_length(text);
    const char *line_end = memchr(text.data, '\n', text.size);
    const size_t line = line_end ? (size_t)(line_end - text.data) : text.size;
    if (length == JSON_UNFINISHED) {
        return !line_end;
    }
    return length <= line && skip_blanks(slice_make(text.data, line), length) == line;
}

/* `offset` is past the bracket. A header such as `[id],[name]` is left to be CSV. */
static silt_status tell_array(TextFile *file, Window *window, int64_t offset, silt_error *err)
{
    Slice rest;
    TRY(next_token(&rest, &offset, window, file->source, err));
    if (rest.size && !strchr("{[]\"-0123456789", rest.data[0]) &&
        !slice_starts_with(rest, slice_of("null"))) {
        return SILT_OK;
    }
    file->form = TEXT_JSON_ARRAY;
    file->start = offset;
    if (rest.size == 0) {
        return FAIL(err, SILT_ERROR_INVALID, "%s: the JSON array is never closed",
                    file->source->name);
    }
    if (rest.data[0] == ']') {
        offset++;
        TRY(next_token(&rest, &offset, window, file->source, err));
        file->start = rest.size ? file->start : offset;
    }
    return SILT_OK;
}

static silt_status tell_form(TextFile *file, Window *window, silt_error *err)
{
    int64_t offset = file->start;
    Slice rest;
    TRY(window_load(window, file->source, offset, HEAD_SIZE, err));
    TRY(next_token(&rest, &offset, window, file->source, err));
    if (rest.size && rest.data[0] == '[') {
        return tell_array(file, window, offset + 1, err);
    }
    while (starts_with_null(rest)) {
        offset += (int64_t)strlen("null");
        TRY(next_token(&rest, &offset, window, file->source, err));
    }
    if (rest.size == 0 || rest.data[0] == '{') {
        file->form = first_object_has_own_line(rest) ? TEXT_JSON_LINES : TEXT_JSON_VALUES;
        file->start = offset;
    }
    return SILT_OK;
}

static silt_status skip_lines(TextFile *file, Window *window, int64_t count, silt_error *err)
{
    bool follows_return = false;
    for (int64_t left = count; file->start < file->source->size;) {
        TRY(runtime_check(file->rt, err));
        TRY(window_load(window, file->source, file->start, HEAD_SIZE, err));
        const Slice text = window_text(window);
        for (size_t i = 0; i < text.size; i++, file->start++) {
            const bool ends_return = follows_return && text.data[i] == '\n';
            if (left == 0 && !ends_return) {
                return SILT_OK;
            }
            follows_return = text.data[i] == '\r';
            left -= follows_return || (text.data[i] == '\n' && !ends_return);
        }
    }
    return FAIL(err, SILT_ERROR_INVALID, "%s: nothing is left after --skip-rows %lld",
                file->source->name, (long long)count);
}

static silt_status take_options(TextFile *file, const TextOptions *options, silt_error *err)
{
    file->delimiter = options->delimiter;
    file->empty_rows_from = options->keep_empty_rows ? INT64_MAX : 0;
    if (options->has_skip_rows && options->skip_rows < 0) {
        return FAIL(err, SILT_ERROR_USAGE, "the number of rows to skip cannot be negative");
    }
    TRY(options->declared ? field_copy(&file->declared, &file->arena, options->declared, err)
                          : SILT_OK);
    return dialect_init(&file->dialect, &file->arena, options, err);
}

static void finalize_file(void *object)
{
    TextFile *file = object;
    shape_tree_free(&file->survey);
    names_free(&file->columns);
    arena_free(&file->arena);
    mem_release(file->source);
    mem_release(file->rt);
}

silt_status text_file_open(TextFile **file, Runtime *rt, Source *source, const TextOptions *options,
                           silt_error *err)
{
    TextFile *made = mem_object(rt->mem, sizeof *made, finalize_file);
    Window window = window_make(rt->mem);
    const TextOptions own = options ? *options : (TextOptions){0};
    silt_status status = SILT_OK;

    SILT_TRY(allocated(made, err));
    made->rt = mem_retain(rt);
    made->form = TEXT_CSV;
    made->columns = names_make(rt->mem);
    made->arena = arena_make(rt->mem);
    SILT_TRY(take_options(made, &own, err));
    SILT_TRY(encoding_open(&made->source, &made->start, rt, source, own.encoding, err));
    if (own.has_skip_rows && own.skip_rows > 0) {
        SILT_TRY(skip_lines(made, &window, own.skip_rows, err));
    }
    SILT_TRY(tell_form(made, &window, err));
    if (made->form == TEXT_CSV) {
        SILT_TRY(csv_read_header(made, &window, !own.has_skip_rows, err));
        made->dialect.has_semicolons = made->delimiter == ';';
        made->dialect.lacks_commas = made->delimiter != ',' || made->field_count == 1;
    }
    MOVE(file, made);
done:
    buffer_free(&window.bytes);
    mem_release(made);
    return status;
}

bool text_file_is_json(const TextFile *file)
{
    return file->form != TEXT_CSV;
}

bool text_file_declares(const TextFile *file, const char *column)
{
    return field_find(&file->declared, slice_of(column));
}

bool text_file_has_events(const TextFile *file)
{
    return file->has_events;
}

silt_status text_file_line(int64_t *line, const TextFile *file, int64_t offset, silt_error *err)
{
    return window_count_lines(line, file->rt->mem, file->source, offset, err);
}
