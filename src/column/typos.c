#include "column/typos.h"

#include <stdio.h>

#include "base/utf8.h"

#define COMPARED_BYTES 64
#define SHOWN_BYTES 160

static bool same_letter(const char *a, const char *b)
{
    return utf8_same_name(slice_make(a, 1), slice_make(b, 1));
}

/* Only three rows of the usual table are kept. */
size_t typos_count(Slice typed, Slice name)
{
    typed = utf8_prefix(typed, COMPARED_BYTES);
    name = utf8_prefix(name, COMPARED_BYTES);
    size_t rows[3][COMPARED_BYTES + 1] = {{0}};
    for (size_t j = 0; j <= name.size; j++) {
        rows[0][j] = j;
    }
    for (size_t i = 1; i <= typed.size; i++) {
        size_t *row = rows[i % 3];
        const size_t *previous = rows[(i + 2) % 3];
        const size_t *earlier = rows[(i + 1) % 3];
        const char *letter = typed.data + i - 1;
        row[0] = i;
        for (size_t j = 1; j <= name.size; j++) {
            const char *other = name.data + j - 1;
            row[j] = MIN(row[j - 1], previous[j]) + 1;
            row[j] = MIN(row[j], previous[j - 1] + !same_letter(letter, other));
            if (i > 1 && j > 1 && same_letter(letter, other - 1) &&
                same_letter(letter - 1, other)) {
                row[j] = MIN(row[j], earlier[j - 2] + 1);
            }
        }
    }
    return rows[typed.size % 3][name.size];
}

const Field *typos_nearest_field(const Field *parent, const char *typed)
{
    const Slice start = utf8_prefix(slice_of(typed), COMPARED_BYTES);
    const Field *nearest = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < parent->child_count; i++) {
        const Slice name = utf8_prefix(slice_of(parent->children[i].name), COMPARED_BYTES);
        const size_t typos = typos_count(start, name);
        const bool is_near = 2 * typos <= MAX(start.size, name.size) ||
                             utf8_same_name(start, utf8_prefix(name, start.size));
        if (is_near && typos < fewest) {
            nearest = &parent->children[i];
            fewest = typos;
        }
    }
    return nearest;
}

Suggestion typos_suggest_field(const Field *parent, const char *typed)
{
    Suggestion out = {""};
    const Field *nearest = typos_nearest_field(parent, typed);
    if (nearest) {
        const Slice name = utf8_prefix(slice_of(nearest->name), SHOWN_BYTES);
        (void)snprintf(out.text, sizeof out.text, "; did you mean \"%.*s\"?", SLICE_ARGS(name));
    }
    return out;
}
