#include "base/utf8.h"

#include "base/letters.h"

#define LAST_CODE_POINT 0x10ffff
#define FIRST_SURROGATE 0xd800
#define LAST_SURROGATE 0xdfff

static size_t sequence_length(uint8_t lead)
{
    if (lead < 0xc2 || lead > 0xf4) {
        return lead < 0x80 ? 1 : 0;
    }
    return 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
}

static size_t encoded_length(uint32_t code_point)
{
    return 1 + (size_t)(code_point >= 0x80) + (size_t)(code_point >= 0x800) +
           (size_t)(code_point >= 0x10000);
}

static bool is_scalar_value(uint32_t code_point)
{
    return code_point <= LAST_CODE_POINT &&
           (code_point < FIRST_SURROGATE || code_point > LAST_SURROGATE);
}

uint32_t utf8_next(Slice *text)
{
    const uint8_t lead = (uint8_t)text->data[0];
    const size_t length = sequence_length(lead);
    uint32_t code_point = length == 1 ? lead : lead & (0x7fU >> length);
    bool valid = length > 0 && length <= text->size;
    for (size_t i = 1; valid && i < length; i++) {
        valid = utf8_is_continuation(text->data[i]);
        code_point = code_point << 6 | ((uint8_t)text->data[i] & 0x3f);
    }
    valid = valid && encoded_length(code_point) == length && is_scalar_value(code_point);
    *text = slice_skip(*text, valid ? length : 1);
    return valid ? code_point : UTF8_INVALID;
}

void utf8_append(Buffer *out, uint32_t code_point)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    const size_t last = encoded_length(code_point) - 1;
    buffer_append_byte(out, (uint8_t)(leads[last] | code_point >> (6 * last)));
    for (size_t i = last; i > 0; i--) {
        buffer_append_byte(out, (uint8_t)(0x80 | ((code_point >> (6 * (i - 1))) & 0x3f)));
    }
}

Slice utf8_prefix(Slice text, size_t limit)
{
    if (text.size <= limit) {
        return text;
    }
    while (limit > 0 && utf8_is_continuation(text.data[limit])) {
        limit--;
    }
    return slice_make(text.data, limit);
}

bool utf8_append_upper_bound(Buffer *out, Slice text, size_t limit)
{
    if (text.size <= limit) {
        buffer_append_slice(out, text);
        return true;
    }
    for (Slice kept = utf8_prefix(text, limit); kept.size > 0;) {
        kept = utf8_prefix(kept, kept.size - 1);
        Slice rest = slice_skip(text, kept.size);
        const uint32_t last = utf8_next(&rest);
        if (last < LAST_CODE_POINT) {
            buffer_append_slice(out, kept);
            utf8_append(out, last + 1 == FIRST_SURROGATE ? LAST_SURROGATE + 1 : last + 1);
            return true;
        }
    }
    return false;
}

/* The few pairs whose forms differ in length stay apart, so that equal names have equal sizes. */
static uint32_t to_lower(uint32_t code_point)
{
    if (code_point < 0x80) {
        return code_point >= 'A' && code_point <= 'Z' ? code_point | 0x20 : code_point;
    }
    const uint32_t small = letter_make_small(code_point);
    return (small < 0x800) == (code_point < 0x800) ? small : code_point;
}

bool utf8_same_name(Slice a, Slice b)
{
    if (a.size != b.size) {
        return false;
    }
    while (a.size > 0 && b.size > 0) {
        const bool same_byte = a.data[0] == b.data[0];
        const uint32_t left = utf8_next(&a);
        const uint32_t right = utf8_next(&b);
        if (to_lower(left) != to_lower(right) || (left == UTF8_INVALID && !same_byte)) {
            return false;
        }
    }
    return a.size == b.size;
}

void utf8_append_folded(Buffer *out, Slice name)
{
    while (name.size > 0) {
        const uint8_t first = (uint8_t)name.data[0];
        const uint32_t code_point = utf8_next(&name);
        if (code_point == UTF8_INVALID) {
            buffer_append_byte(out, first);
        } else {
            utf8_append(out, to_lower(code_point));
        }
    }
}
