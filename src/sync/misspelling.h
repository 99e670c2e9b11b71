/* A sync adds columns unasked, so a slip in a header would otherwise pass unseen. */
#ifndef SILT_SYNC_MISSPELLING_H
#define SILT_SYNC_MISSPELLING_H

#include "log/snapshot.h"
#include "sync/form.h"

/* Warns of new columns that are one slip away from a column of `base` which the input lacks. */
void misspelling_warn(Arena *scratch, const Form *form, const Snapshot *base);

#endif
