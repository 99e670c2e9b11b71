/* A stretch of a source in memory, with zeros after it so that parsers may read whole words. */
#ifndef SILT_TEXT_WINDOW_H
#define SILT_TEXT_WINDOW_H

#include "store/io.h"

#define WINDOW_PADDING 64

typedef struct Window {
    Buffer bytes;
    int64_t offset;
    bool is_last; /* it reaches the end of the source */
} Window;

static inline Window window_make(Allocator *mem)
{
    return (Window){.bytes = buffer_make(mem)};
}

/* Replaces the content with `size` bytes from `offset`, or with as many as there are. */
silt_status window_load(Window *window, Source *source, int64_t offset, size_t size,
                        silt_error *err);

static inline Slice window_text(const Window *window)
{
    return buffer_slice(&window->bytes);
}

/* White space, as JSON has it. */
static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

/* The first place from `at` on that is not white space, or the size. */
static inline size_t skip_blanks(Slice text, size_t at)
{
    while (at < text.size && is_blank(text.data[at])) {
        at++;
    }
    return at;
}

/* The line, from 1, that `offset` is on. It reads all that comes before, so it is for errors. */
silt_status window_count_lines(int64_t *line, Allocator *mem, Source *source, int64_t offset,
                               silt_error *err);

#endif
