/* A sync adds columns and picks their types unasked, so a slip would otherwise pass unseen. */
#ifndef SILT_SYNC_ADVICE_H
#define SILT_SYNC_ADVICE_H

#include "log/snapshot.h"
#include "sync/form.h"

/* Warns of new columns that are one slip away from a column of `base` which the input lacks. */
void advise_on_new_columns(Arena *scratch, const Form *form, const Snapshot *base);

/* For a new table: warns of a key that was taken for a fraction, though it may be a code. */
void advise_on_new_key(Runtime *rt, const Form *form);

#endif
