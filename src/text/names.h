/* Names, numbered in the order in which they come and found without regard to case. */
#ifndef SILT_TEXT_NAMES_H
#define SILT_TEXT_NAMES_H

#include "base/hash.h"

typedef struct Names {
    HashTable folded;
    Buffer spellings; /* as first seen, end to end */
    Buffer ends;      /* size_t: where each of those ends */
} Names;

Names names_make(Allocator *mem);
void names_free(Names *names);

static inline size_t names_count(const Names *names)
{
    return BUFFER_COUNT(&names->ends, size_t);
}

/* Valid until the next addition. */
static inline Slice names_get(const Names *names, size_t number)
{
    const size_t *ends = BUFFER_ITEMS(&names->ends, size_t);
    const size_t start = number ? ends[number - 1] : 0;
    return slice_make(buffer_slice(&names->spellings).data + start, ends[number] - start);
}

/* A quick test for a caller that can predict the number, as members mostly come in one order. */
static inline bool names_match(const Names *names, size_t number, Slice name)
{
    return number < names_count(names) && slice_equals(names_get(names, number), name);
}

/* The name's number, or HASH_ABSENT. Threads may share `names`, but not `scratch`. */
silt_status names_find(size_t *number, const Names *names, Slice name, Buffer *scratch,
                       silt_error *err);

/* The name's number, which is the count before the call if it is new. */
silt_status names_add(size_t *number, Names *names, Slice name, Buffer *scratch, silt_error *err);

#endif
