#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/utf8.h"

/* For the punctuation that error_prefix adds, and what store_message leaves free. */
#define MESSAGE_MARGIN 32

/* Also what would break the line, or reorder the text after it. */
static bool is_control(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069) || code_point == UTF8_INVALID;
}

static void store_message(silt_error *err, const char *text)
{
    Slice rest = slice_of(text);
    size_t size = 0;
    /* The longest step is the three escapes of a direction mark, and a NUL. */
    while (rest.size > 0 && size + 13 <= sizeof err->message) {
        const char *start = rest.data;
        const bool escaped = is_control(utf8_next(&rest));
        for (const char *at = start; at < rest.data; at++) {
            if (escaped) {
                size += (size_t)snprintf(err->message + size, 5, "\\x%02x", (uint8_t)*at);
            } else {
                err->message[size++] = *at;
            }
        }
    }
    err->message[size] = '\0';
}

void error_set(silt_error *err, silt_status status, const char *format, ...)
{
    if (!err) {
        return;
    }
    char text[SILT_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    err->status = status;
    store_message(err, text);
}

void error_prefix(silt_error *err, const char *format, ...)
{
    if (!err) {
        return;
    }
    /* Half, so that a long place cannot crowd out the cause. */
    char place[SILT_ERROR_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    const Slice message = slice_of(err->message);
    const size_t room = sizeof err->message - strlen(place) - MESSAGE_MARGIN;
    if (message.size <= room) {
        error_set(err, err->status, "%s: %s", place, message.data);
        return;
    }
    /* Many places would crowd it out too, so those in the middle go. */
    const Slice head = utf8_prefix(message, room / 2);
    const char *tail = message.data + utf8_prefix(message, message.size - room / 2).size;
    error_set(err, err->status, "%s: %.*s ... %s", place, (int)head.size, head.data, tail);
}

void error_set_no_memory(silt_error *err)
{
    const size_t limit = mem_refusing_limit();
    if (limit == 0) {
        error_set(err, SILT_ERROR_NO_MEMORY, "out of memory");
    } else {
        error_set(err, SILT_ERROR_NO_MEMORY,
                  "out of memory: the memory limit of %zu bytes is reached", limit);
    }
}

static silt_status status_of_errno(int number)
{
    switch (number) {
    case ENOENT:
    case ENOTDIR:
        return SILT_ERROR_NOT_FOUND;
    case ENOMEM:
        return SILT_ERROR_NO_MEMORY;
    case EPIPE:
        return SILT_ERROR_CLOSED;
    default:
        return SILT_ERROR_IO;
    }
}

silt_status error_from_errno(silt_error *err, int number, const char *action, const char *name)
{
    char scratch[128];
    const char *cause = strerror_r(number, scratch, sizeof scratch);
    return FAIL(err, status_of_errno(number), "cannot %s %s: %s", action, name, cause);
}
