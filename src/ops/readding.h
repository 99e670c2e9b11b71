/*
 * Adding a file that the table has already. Files are keyed by path and vector, so an add under
 * another vector would not replace the live one, and the rows would be there twice.
 */
#ifndef SILT_OPS_READDING_H
#define SILT_OPS_READDING_H

#include "txn/txn.h"

/* Refuses an add that the transaction also removes, or that is live under another vector. */
silt_status readding_check(const Txn *txn, silt_error *err);

#endif
