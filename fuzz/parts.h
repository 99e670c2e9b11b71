/*
 * An input that stands for several messages or files. They are divided by a mark and not counted,
 * so that a mutation may change the length of one without breaking the next.
 */
#ifndef SILT_FUZZ_PARTS_H
#define SILT_FUZZ_PARTS_H

#include <string.h>

#include "target.h"

/* As in samples/common.py. */
#define PART_MARK "\n8<\n"
#define MOST_INPUT_PARTS 64

/* An allocation of its own, so that a read past its end is caught. */
typedef struct Part {
    char *data;
    size_t size;
} Part;

typedef struct Parts {
    Part items[MOST_INPUT_PARTS];
    size_t count; /* at least 1 */
} Parts;

static inline Parts parts_cut(const uint8_t *data, size_t size)
{
    Parts parts = {.count = 0};
    const uint8_t *const end = data + size;
    while (data && parts.count < MOST_INPUT_PARTS) {
        const uint8_t *mark = memmem(data, (size_t)(end - data), PART_MARK, strlen(PART_MARK));
        const size_t length = (size_t)((mark ? mark : end) - data);
        char *copy = malloc(length > 0 ? length : 1);
        require(copy != NULL);
        parts.items[parts.count++] = (Part){memcpy(copy, data, length), length};
        data = mark ? mark + strlen(PART_MARK) : NULL;
    }
    require(parts.count > 0);
    return parts;
}

static inline void parts_free(Parts *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        free(parts->items[i].data);
    }
}

/* For a part that is a file: its first line, which is the name, and then the rest. */
typedef struct NamedPart {
    char name[256];
    Part content;
} NamedPart;

static inline NamedPart part_named(Part part)
{
    const char *newline = memchr(part.data, '\n', part.size);
    const size_t length = newline ? (size_t)(newline - part.data) : part.size;
    const size_t taken = length + (newline != NULL);
    NamedPart named = {.content = {part.data + taken, part.size - taken}};
    memcpy(named.name, part.data, length < sizeof named.name ? length : sizeof named.name - 1);
    return named;
}

#endif
