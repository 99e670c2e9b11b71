#include "expr/like.h"

#include "base/utf8.h"

#define LONG_PIECE_SIZE 64

static Slice take_character(Slice *text)
{
    const char *start = text->data;
    (void)utf8_next(text);
    return slice_make(start, (size_t)(text->data - start));
}

static bool is_wildcard(Slice character)
{
    return slice_is(character, "%") || slice_is(character, "_");
}

static silt_status take_escaped(Slice *character, Slice *rest, Slice pattern, Slice escape,
                                silt_error *err)
{
    *character = rest->size > 0 ? take_character(rest) : *rest;
    if (is_wildcard(*character) || slice_equals(*character, escape)) {
        return SILT_OK;
    }
    return FAIL(
        err, SILT_ERROR_INVALID,
        "in the pattern \"%.*s\", the escape character %.*s must come before %%, _ or itself",
        SLICE_ARGS(pattern), SLICE_ARGS(escape));
}

static size_t most_pieces(Slice text)
{
    size_t count = 1;
    for (size_t i = 0; i < text.size; i++) {
        count += is_wildcard(slice_make(text.data + i, 1));
    }
    return count;
}

silt_status like_compile(LikePattern *pattern, Arena *arena, Slice text, Slice escape,
                         silt_error *err)
{
    Slice after_escape = escape;
    if (escape.size == 0 || take_character(&after_escape).size != escape.size) {
        return FAIL(err, SILT_ERROR_INVALID, "ESCAPE takes one character, not \"%.*s\"",
                    SLICE_ARGS(escape));
    }
    LikePiece *pieces = ARENA_NEW(arena, LikePiece, most_pieces(text));
    char *out = ARENA_NEW(arena, char, text.size);
    TRY(allocated(pieces, err));
    TRY(allocated(out, err));
    LikePiece *piece = pieces;
    piece->text.data = out;
    for (Slice rest = text; rest.size > 0;) {
        Slice character = take_character(&rest);
        if (slice_equals(character, escape)) {
            TRY(take_escaped(&character, &rest, text, escape, err));
        } else if (is_wildcard(character)) {
            piece += piece == pieces || piece->text.size > 0;
            piece->text.data = out;
            piece->skipped += character.data[0] == '_';
            piece->floats |= character.data[0] == '%';
            continue;
        }
        out = mempcpy(out, character.data, character.size);
        piece->text.size += character.size;
    }
    *pattern = (LikePattern){pieces, (size_t)(piece - pieces) + 1};
    return SILT_OK;
}

static bool skip_characters(Slice *text, size_t count)
{
    for (; count > 0 && text->size > 0; count--) {
        (void)utf8_next(text);
    }
    return count == 0;
}

static bool take_text(Slice *text, Slice wanted)
{
    const bool found = slice_starts_with(*text, wanted);
    if (found && wanted.size > 0) {
        *text = slice_skip(*text, wanted.size);
    }
    return found;
}

/*
 * Takes a piece's text and then the pieces up to the next that floats, at which it leaves `next`.
 * The last piece of all must reach the end.
 */
static bool take_run(size_t *next, Slice *text, const LikePattern *pattern, size_t first)
{
    if (!take_text(text, pattern->pieces[first].text)) {
        return false;
    }
    for (*next = first + 1; *next < pattern->count && !pattern->pieces[*next].floats; ++*next) {
        const LikePiece *piece = &pattern->pieces[*next];
        if (!skip_characters(text, piece->skipped) || !take_text(text, piece->text)) {
            return false;
        }
    }
    return *next < pattern->count || text->size == 0;
}

/* Where `wanted` may start. memmem first builds a table, which pays only for a long one. */
static const char *find_candidate(Slice text, Slice wanted)
{
    return wanted.size < LONG_PIECE_SIZE
               ? memchr(text.data, wanted.data[0], text.size - wanted.size + 1)
               : memmem(text.data, text.size, wanted.data, wanted.size);
}

static bool find_run(size_t *next, Slice *text, const LikePattern *pattern, size_t first)
{
    const Slice wanted = pattern->pieces[first].text;
    for (Slice rest = *text; rest.size >= wanted.size; rest = slice_skip(rest, 1)) {
        const char *found = find_candidate(rest, wanted);
        if (!found) {
            return false;
        }
        rest = slice_skip(rest, (size_t)(found - rest.data));
        *text = rest;
        if (take_run(next, text, pattern, first)) {
            return true;
        }
    }
    return false;
}

/* The earliest place for a run leaves the most for the later ones, so none is ever tried again. */
bool like_matches(const LikePattern *pattern, Slice text)
{
    size_t next = 0;
    bool matches = take_run(&next, &text, pattern, 0);
    while (matches && next < pattern->count) {
        const LikePiece *piece = &pattern->pieces[next];
        if (!skip_characters(&text, piece->skipped)) {
            return false;
        }
        if (next + 1 == pattern->count) {
            return slice_ends_with(text, piece->text);
        }
        matches = find_run(&next, &text, pattern, next);
    }
    return matches;
}
