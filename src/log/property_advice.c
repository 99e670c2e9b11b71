#include "log/property_advice.h"

#include <strings.h>

#include "column/typos.h"
#include "log/stats_columns.h"

#define DELTA_PREFIX "delta."
#define MOST_TYPOS 3

/* Keys are compared without their prefix. NULL if none is within `most` typos. */
static const char *nearest_key(const char *stem, size_t most)
{
    const char *nearest = NULL;
    size_t fewest = most + 1;
    for (Property property = 0; property < PROPERTY_COUNT; property++) {
        const char *key = property_key(property);
        const size_t typos = typos_count(slice_of(stem), slice_of(key + strlen(DELTA_PREFIX)));
        if (typos < fewest) {
            nearest = key;
            fewest = typos;
        }
    }
    return nearest;
}

void advise_on_unknown_property(Runtime *rt, const char *key)
{
    const bool is_deltas = strncasecmp(key, DELTA_PREFIX, strlen(DELTA_PREFIX)) == 0;
    const char *meant =
        is_deltas ? nearest_key(key + strlen(DELTA_PREFIX), MOST_TYPOS) : nearest_key(key, 0);
    if (meant) {
        runtime_warn(
            rt, "silt does not know the property \"%s\", and only stores it; did you mean \"%s\"?",
            key, meant);
    } else if (is_deltas) {
        runtime_warn(rt, "silt does not know the property %s, and only stores it", key);
    }
}

void advise_on_stats_columns(Runtime *rt, Pairs given, const Definition *definition)
{
    const char *key = property_key(PROPERTY_STATS_COLUMNS);
    const char *list =
        pairs_find(given, key) ? pairs_get(definition->metadata.configuration, key) : NULL;
    const Slice absent = list ? stats_first_absent_column(list, &definition->schema) : (Slice){0};
    if (absent.size > 0) {
        runtime_warn(rt, "the property %s names \"%.*s\", which is no column of the table", key,
                     SLICE_ARGS(absent));
    }
}
