/* Choosing wider types for the columns of a table with type widening, when rows call for them. */
#ifndef SILT_OPS_WIDENING_H
#define SILT_OPS_WIDENING_H

#include "column/column.h"
#include "column/field_finder.h"
#include "log/definition.h"

typedef struct Widening {
    Runtime *rt;
    const Definition *definition; /* borrowed */
    Arena arena;
    Field schema; /* a copy, made when it is first needed */
    FieldFinder columns;
    bool has_changed;
} Widening;

static inline Widening widening_make(Runtime *rt, const Definition *definition)
{
    return (Widening){.rt = rt, .definition = definition, .arena = arena_make(rt->mem)};
}

void widening_free(Widening *widening);

/*
 * Widens the column of that name as little as holds `values`, which are of the field `from`; or,
 * without values, to that field's type if it is of the same family. Where no type will do, or the
 * table allows none, the column stays, and its values are refused when they are cast.
 */
silt_status widening_fit(Widening *widening, const char *name, const Field *from,
                         const Column *values, silt_error *err);

/* The definition with those types, or the same one. */
silt_status widening_define(Definition **definition, const Widening *widening, silt_error *err);

#endif
