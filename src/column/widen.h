/* The fast path of casts to a wider type, as a table's old files need after type widening. */
#ifndef SILT_COLUMN_WIDEN_H
#define SILT_COLUMN_WIDEN_H

#include "column/column.h"

bool widen_applies(Type to, Type from);

/* It pays no heed to nulls. False if a slot does not fit, which may be a null's. */
bool widen_values(void *wide, Type to, const Column *column);

#endif
