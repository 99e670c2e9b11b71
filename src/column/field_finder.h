/*
 * Looks up many names in one struct, as field_find does, without work that grows with the square
 * of its width. Names mostly come in the struct's own order, so the next field is tried first;
 * those that do not are found by hash.
 */
#ifndef SILT_COLUMN_FIELD_FINDER_H
#define SILT_COLUMN_FIELD_FINDER_H

#include "column/type.h"

typedef struct FieldFinder {
    const Field *parent; /* it may gain children at its end meanwhile */
    Arena *arena;
    size_t next;     /* the child that is tried first */
    size_t searches; /* for other children than that */
    bool has_ids;    /* the table is of ids, not of names */
    uint32_t *slots; /* a child's position plus one; 0 is free */
    size_t slot_count;
    size_t spare;  /* places after the last child */
    size_t hashed; /* children that are in the slots */
} FieldFinder;

/* The table is made in `arena`, if it is worth it. With no arena, or no memory, none is made. */
static inline FieldFinder field_finder_make(const Field *parent, Arena *arena)
{
    return (FieldFinder){.parent = parent, .arena = arena};
}

/* The child of that name, else one that differs in case only, else NULL. */
Field *field_finder_find(FieldFinder *finder, Slice name);

/* The child with that field id, or NULL. */
Field *field_finder_find_id(FieldFinder *finder, int32_t id);

/* As field_add_child, for the finder's own struct. It keeps room to spare for further ones. */
silt_status field_finder_add(FieldFinder *finder, Field *parent, const Field *child,
                             silt_error *err);

#endif
