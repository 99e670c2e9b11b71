/* Finding the name that was probably meant, for a message. */
#ifndef SILT_COLUMN_TYPOS_H
#define SILT_COLUMN_TYPOS_H

#include "column/type.h"

/* The letters added, dropped, changed or swapped. Long names are compared by their beginnings. */
size_t typos_count(Slice typed, Slice name);

/* NULL if in every name more than half of the letters differ, and none begins as typed. */
const Field *typos_nearest_field(const Field *parent, const char *typed);

typedef struct Suggestion {
    char text[192];
} Suggestion;

/* `; did you mean "NAME"?`, to end a message. It is empty if no field of `parent` is near. */
Suggestion typos_suggest_field(const Field *parent, const char *typed);

#endif
