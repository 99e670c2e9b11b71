/* Borrowed runs of bytes, and small helpers that every layer needs. */
#ifndef SILT_BASE_BYTES_H
#define SILT_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "silt reads Parquet and Arrow buffers in place, which takes a little-endian machine"
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ALWAYS_INLINE inline __attribute__((always_inline))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* Arrow aligns decimals to 8 bytes only. */
typedef __int128 Int128 __attribute__((aligned(8)));
typedef unsigned __int128 Uint128 __attribute__((aligned(8)));

typedef struct Slice {
    const char *data;
    size_t size;
} Slice;

/* For "%.*s" in a message: at most the first 100 bytes. */
#define SLICE_ARGS(slice) (int)MIN((slice).size, 100), ((slice).data ? (slice).data : "")

static inline Slice slice_make(const void *data, size_t size)
{
    const Slice slice = {(const char *)data, size};
    return slice;
}

static inline Slice slice_of(const char *text)
{
    return slice_make(text, strlen(text));
}

/* As unsigned bytes, which is the order of UTF-8 strings too. */
static inline int slice_compare(Slice a, Slice b)
{
    const size_t shared = MIN(a.size, b.size);
    const int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool slice_equals(Slice a, Slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_is(Slice slice, const char *text)
{
    return slice_equals(slice, slice_of(text));
}

static inline bool slice_starts_with(Slice slice, Slice prefix)
{
    return slice.size >= prefix.size && slice_equals(slice_make(slice.data, prefix.size), prefix);
}

static inline Slice slice_skip(Slice slice, size_t count)
{
    return slice_make(slice.data + count, slice.size - count);
}

static inline bool slice_ends_with(Slice slice, Slice end)
{
    return end.size == 0 ||
           (slice.size >= end.size && slice_equals(slice_skip(slice, slice.size - end.size), end));
}

/* Moves past the first byte, if it is that one. */
static inline bool slice_take_byte(Slice *text, char wanted)
{
    const bool found = text->size > 0 && text->data[0] == wanted;
    *text = slice_skip(*text, found ? 1 : 0);
    return found;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Little-endian, at any alignment. */
static inline uint32_t load_u32(const void *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t load_u64(const void *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void store_u32(void *at, uint32_t value)
{
    memcpy(at, &value, sizeof value);
}

static inline void store_u64(void *at, uint64_t value)
{
    memcpy(at, &value, sizeof value);
}

#endif
