/* Warnings about properties that are stored as given, but will not do what their giver hopes. */
#ifndef SILT_LOG_PROPERTY_ADVICE_H
#define SILT_LOG_PROPERTY_ADVICE_H

#include "log/definition.h"

/* A key that is not Delta's is the user's own, unless all that it lacks is "delta.". */
void advise_on_unknown_property(Runtime *rt, const char *key);

/* `given` are the properties that were set in making `definition`. */
void advise_on_stats_columns(Runtime *rt, Pairs given, const Definition *definition);

#endif
