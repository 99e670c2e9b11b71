#include "log/lines.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/search.h"

#define BLOCK_SIZE MIB
#define SHORT_BLOCK_SIZE ((size_t)4096)
#define LONG_LINE_SIZE (16 * MIB)

silt_status log_lines_reopen(LogLines *lines, Store *store, const char *path, silt_error *err)
{
    mem_release(lines->source);
    *lines =
        (LogLines){.parser = lines->parser, .shortcut = lines->shortcut, .block = lines->block};
    lines->block.mem = store->rt->mem;
    lines->block.size = 0;
    TRY(store_open_known(&lines->source, store, path, NULL, err));
    lines->end = lines->source->size;
    return SILT_OK;
}

silt_status log_lines_open(LogLines *lines, Store *store, const char *path, silt_error *err)
{
    *lines = (LogLines){0};
    TRY(log_lines_reopen(lines, store, path, err));
    return cache_wrap(&lines->source, store->cache, err);
}

void log_lines_close(LogLines *lines)
{
    mem_release(lines->source);
    mem_release(lines->parser);
    buffer_free(&lines->block);
    *lines = (LogLines){0};
}

static silt_status too_long(silt_status status, silt_error *err)
{
    return FAIL(err, status, "an action is longer than %d MiB", LIMIT_LOG_LINE_MIB);
}

/* The bytes that the line in the block lacks, found without keeping them: it may have no end. */
static silt_status measure_rest(size_t *rest, LogLines *lines, silt_error *err)
{
    Buffer ahead = buffer_make(lines->block.mem);
    const size_t left = (size_t)(lines->source->size - lines->offset);
    const size_t most = LIMIT_LOG_LINE_MIB * MIB - lines->block.size;
    const uint8_t *newline = NULL;
    silt_status status = SILT_OK;
    for (*rest = 0; !newline && *rest < left && *rest <= most;) {
        ahead.size = 0;
        SILT_TRY(source_read_into(&ahead, lines->source, lines->offset + (int64_t)*rest,
                                  MIN(BLOCK_SIZE, left - *rest), err));
        newline = memchr(ahead.data, '\n', ahead.size);
        *rest += newline ? (size_t)(newline - ahead.data) : ahead.size;
    }
    if (*rest > most) {
        lines->line_start = lines->offset - (int64_t)lines->block.size;
        status = log_lines_locate(lines, too_long(SILT_ERROR_CORRUPT, err), err);
    }
    *rest += newline != NULL;
done:
    buffer_free(&ahead);
    return status;
}

/* Keeps the unfinished line. Reading as much again as is held keeps a long line linear. */
static silt_status read_more(LogLines *lines, silt_error *err)
{
    Buffer *block = &lines->block;
    block->size -= lines->used;
    if (block->size > 0) {
        memmove(block->data, block->data + lines->used, block->size);
    }
    lines->used = 0;
    const size_t ahead = MIN(BLOCK_SIZE, (size_t)MAX(lines->end - lines->offset, 0));
    size_t wanted = MAX(ahead, MAX(block->size, SHORT_BLOCK_SIZE));
    if (block->size >= LONG_LINE_SIZE) {
        TRY(measure_rest(&wanted, lines, err));
    }
    const size_t size = MIN(wanted, (size_t)(lines->source->size - lines->offset));
    TRY(source_read_into(block, lines->source, lines->offset, size, err));
    lines->offset += (int64_t)size;
    return SILT_OK;
}

silt_status log_lines_select(LogLines *lines, int64_t start, int64_t end, silt_error *err)
{
    Buffer *block = &lines->block;
    lines->used = block->size;
    lines->offset = MAX(start - 1, 0);
    lines->end = MIN(end, lines->source->size);
    bool is_mid_line = start > 0;
    while (is_mid_line && lines->offset < lines->end) {
        TRY(read_more(lines, err));
        const uint8_t *newline = memchr(block->data, '\n', block->size);
        is_mid_line = !newline;
        lines->used = newline ? (size_t)(newline + 1 - block->data) : block->size;
    }
    /* Who reads backwards would otherwise come to a line's start only after all the rest of it. */
    lines->unbroken = is_mid_line ? lines->unbroken + (size_t)(lines->end - start) : 0;
    if (lines->unbroken > LIMIT_LOG_LINE_MIB * MIB) {
        const silt_status status = too_long(SILT_ERROR_CORRUPT, err);
        return WITH_PLACE(status, err, "%s: near byte %" PRId64, lines->source->name, start);
    }
    return SILT_OK;
}

static bool is_padding(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static Slice trim(Slice line)
{
    while (line.size > 0 && is_padding(line.data[0])) {
        line = slice_skip(line, 1);
    }
    while (line.size > 0 && is_padding(line.data[line.size - 1])) {
        line.size--;
    }
    return line;
}

silt_status log_lines_next(Slice *line, LogLines *lines, silt_error *err)
{
    for (;;) {
        const Slice rest = slice_skip(buffer_slice(&lines->block), lines->used);
        if (lines->offset - (int64_t)rest.size >= lines->end) {
            *line = slice_make(NULL, 0);
            return SILT_OK;
        }
        const char *end = memchr(rest.data, '\n', rest.size);
        if (!end && lines->offset < lines->source->size) {
            TRY(read_more(lines, err));
            continue;
        }
        const size_t size = end ? (size_t)(end - rest.data) : rest.size;
        lines->used += size + (end != NULL);
        lines->line_start = lines->offset - (int64_t)rest.size;
        *line = trim(slice_make(rest.data, size));
        if (line->size > 0) {
            return SILT_OK;
        }
    }
}

/* Lines are not read in order, so they are counted only once one has to be named. */
static int64_t line_number(const LogLines *lines)
{
    int64_t number = 1;
    char block[SHORT_BLOCK_SIZE];
    for (int64_t at = 0; at < lines->line_start; at += (int64_t)sizeof block) {
        const size_t size = MIN(sizeof block, (size_t)(lines->line_start - at));
        if (source_read(block, lines->source, at, size, NULL) != SILT_OK) {
            break;
        }
        for (size_t i = 0; i < size; i++) {
            number += block[i] == '\n';
        }
    }
    return number;
}

silt_status log_lines_locate(const LogLines *lines, silt_status status, silt_error *err)
{
    if (status == SILT_OK) {
        return SILT_OK;
    }
    if (status == SILT_ERROR_INVALID) {
        status = SILT_ERROR_CORRUPT;
        if (err) {
            err->status = status;
        }
    }
    return WITH_PLACE(status, err, "%s: line %" PRId64, lines->source->name, line_number(lines));
}

silt_status log_lines_parse(const Json **action, LogLines *lines, Slice line, silt_error *err)
{
    if (!lines->parser) {
        lines->parser = json_parser_new(lines->block.mem);
        TRY(allocated(lines->parser, err));
        json_parser_set_shortcut(lines->parser, lines->shortcut);
    }
    silt_status status = json_parse(action, lines->parser, line, err);
    if (status == SILT_OK && (*action)->kind != JSON_OBJECT) {
        status = FAIL(err, SILT_ERROR_CORRUPT, "it is not a JSON object");
    }
    return log_lines_locate(lines, status, err);
}

silt_status log_lines_check_lengths(Slice text, silt_error *err)
{
    const size_t most = LIMIT_LOG_LINE_MIB * MIB;
    while (text.size > most) {
        const char *newline = memrchr(text.data, '\n', most + 1);
        if (!newline) {
            return too_long(SILT_ERROR_INVALID, err);
        }
        text = slice_skip(text, (size_t)(newline + 1 - text.data));
    }
    return SILT_OK;
}

bool log_line_lacks(Slice line, const char *kind)
{
    /* A line that looks torn is never passed over, so that parsing it reports the damage. */
    return line.data[0] == '{' && line.data[line.size - 1] == '}' &&
           !search_has_word(line, slice_of(kind));
}
