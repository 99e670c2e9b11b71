/* The functions that look for one string in another. */
#include "expr/characters.h"
#include "expr/function.h"

static Slice text_before(Slice text, const char *at)
{
    return slice_make(text.data, (size_t)(at - text.data));
}

static Slice text_after(Slice text, const char *at, size_t skipped)
{
    return slice_skip(text, (size_t)(at - text.data) + skipped);
}

static silt_status starts_with(Value *out, const Value *in, const Step *step)
{
    return step_give_integer(out, step, slice_starts_with(in[0].bytes, in[1].bytes));
}

static silt_status ends_with(Value *out, const Value *in, const Step *step)
{
    return step_give_integer(out, step, slice_ends_with(in[0].bytes, in[1].bytes));
}

static silt_status contains(Value *out, const Value *in, const Step *step)
{
    return step_give_integer(out, step, characters_find(in[0].bytes, in[1].bytes) != NULL);
}

/* From 1, or 0 if it is not there. The empty string is at 1, wherever the search starts. */
static int64_t position_of(Slice text, Slice wanted, int64_t start)
{
    const char *found = characters_find(characters_skip(text, wanted.size ? start - 1 : 0), wanted);
    return found && start > 0 ? characters_count(text_before(text, found)) + 1 : 0;
}

static silt_status in_string(Value *out, const Value *in, const Step *step)
{
    return step_give_integer(out, step, position_of(in[0].bytes, in[1].bytes, 1));
}

/* A null start gives 0, not null. */
static silt_status locate(Value *out, const Value *in, const Step *step)
{
    const Value start = step->call->count > 2 ? in[2] : (Value){.integer = 1};
    out->is_null = !start.is_null && (in[0].is_null || in[1].is_null);
    if (!start.is_null && !out->is_null) {
        out->integer = position_of(in[1].bytes, in[0].bytes, start.integer);
    }
    return SILT_OK;
}

/* Takes the text up to the next separator, and that too; false if there is none. */
static bool take_part(Slice *part, Slice *text, Slice separator)
{
    const char *found = separator.size > 0 ? characters_find(*text, separator) : NULL;
    *part = found ? text_before(*text, found) : *text;
    *text = found ? text_after(*text, found, separator.size) : *text;
    return found != NULL;
}

static size_t count_separators(Slice text, Slice separator)
{
    size_t count = 0;
    Slice part;
    while (take_part(&part, &text, separator)) {
        count++;
    }
    return count;
}

static silt_status replace(Value *out, const Value *in, const Step *step)
{
    Slice text = in[0].bytes;
    const Slice unwanted = in[1].bytes;
    const Slice wanted = step->call->count > 2 ? in[2].bytes : slice_of("");
    const size_t count = count_separators(text, unwanted);
    char *at = NULL;
    TRY(step_make_text(&at, out, step, text.size - count * unwanted.size + count * wanted.size));
    Slice part;
    while (take_part(&part, &text, unwanted)) {
        at = mempcpy(mempcpy(at, part.data, part.size), wanted.data, wanted.size);
    }
    memcpy(at, part.data, part.size);
    return SILT_OK;
}

static silt_status split_part(Value *out, const Value *in, const Step *step)
{
    Slice text = in[0].bytes;
    if (in[2].integer == 0) {
        return STEP_FAIL(step, "parts count from 1, or back from -1");
    }
    const int64_t count = (int64_t)count_separators(text, in[1].bytes) + 1;
    const int64_t number = in[2].integer < 0 ? count + in[2].integer + 1 : in[2].integer;
    out->bytes = slice_of("");
    for (int64_t i = 0; number <= count && i < number; i++) {
        (void)take_part(&out->bytes, &text, in[1].bytes);
    }
    return SILT_OK;
}

/* Unlike those of SPLIT_PART, its separators may overlap. */
static silt_status substring_index(Value *out, const Value *in, const Step *step)
{
    (void)step;
    const Slice text = in[0].bytes;
    const Slice separator = in[1].bytes;
    const bool from_end = in[2].integer < 0;
    int64_t left = from_end ? -in[2].integer : in[2].integer;
    out->bytes = separator.size == 0 || left == 0 ? slice_of("") : text;
    for (size_t i = 0; separator.size > 0 && left > 0 && i + separator.size <= text.size; i++) {
        const char *at = text.data + (from_end ? text.size - separator.size - i : i);
        if (memcmp(at, separator.data, separator.size) == 0 && --left == 0) {
            out->bytes = from_end ? text_after(text, at, separator.size) : text_before(text, at);
        }
    }
    return SILT_OK;
}

const Function STRING_SEARCH_FUNCTIONS[] = {
    {"startswith", "yy", TYPE_BOOLEAN, .row = starts_with},
    {"endswith", "yy", TYPE_BOOLEAN, .row = ends_with},
    {"contains", "yy", TYPE_BOOLEAN, .row = contains},
    {"instr", "ss", TYPE_INTEGER, .row = in_string},
    {"locate", "ss?i", TYPE_INTEGER, locate, .takes_nulls = true},
    {"position", "ss?i", TYPE_INTEGER, locate, .takes_nulls = true},
    {"replace", "ss?s", TYPE_STRING, .row = replace},
    {"split_part", "ssi", TYPE_STRING, .row = split_part},
    {"substring_index", "ssi", TYPE_STRING, .row = substring_index},
    {0},
};
