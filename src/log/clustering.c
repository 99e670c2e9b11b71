/*
 * The protocol's example gives each column as one physical name. Spark gives a list of them, one
 * for each level of structs. Both are read.
 */
#include "log/clustering.h"

#include "base/limits.h"
#include "json/parse.h"

static silt_status malformed(silt_error *err)
{
    return FAIL(err, SILT_ERROR_CORRUPT, "it is not a list of columns");
}

static silt_status parse_column(KeyField *column, Arena *arena, const Field *parent,
                                const Json *item, silt_error *err)
{
    const bool is_list = item->kind == JSON_ARRAY;
    const Json *name = is_list ? item->first : item;
    size_t positions[LIMIT_TYPE_DEPTH + 1];
    size_t depth = 0;
    for (; name && depth < COUNT_OF(positions); name = is_list ? name->next : NULL) {
        TRY(name->kind == JSON_STRING ? SILT_OK : malformed(err));
        const Field *field =
            parent->type.kind == TYPE_STRUCT ? field_find(parent, name->text) : NULL;
        if (!field) {
            return FAIL(err, SILT_ERROR_CORRUPT, "the table has no column \"%.*s\"",
                        SLICE_ARGS(name->text));
        }
        positions[depth++] = (size_t)(field - parent->children);
        parent = field;
    }
    TRY(depth > 0 ? SILT_OK : malformed(err));
    size_t *path = ARENA_NEW(arena, size_t, depth);
    TRY(allocated(path, err));
    *column = (KeyField){memcpy(path, positions, depth * sizeof *path), depth};
    return SILT_OK;
}

static silt_status parse_list(KeyFields *columns, Arena *arena, const Definition *definition,
                              const Json *list, silt_error *err)
{
    TRY(list->kind == JSON_ARRAY ? SILT_OK : malformed(err));
    size_t count = 0;
    for (const Json *item = list->first; item; item = item->next) {
        count++;
    }
    KeyField *items = ARENA_NEW(arena, KeyField, count);
    TRY(allocated(items, err));
    *columns = (KeyFields){items, count};
    for (const Json *item = list->first; item; item = item->next) {
        TRY(parse_column(items++, arena, &definition->physical, item, err));
    }
    return SILT_OK;
}

silt_status clustering_parse(KeyFields *columns, Arena *arena, const Definition *definition,
                             const char *configuration, silt_error *err)
{
    *columns = (KeyFields){0};
    if (!configuration) {
        return SILT_OK;
    }
    JsonParser *parser = json_parser_new(arena->mem);
    const Json *root = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(parser, err));
    SILT_TRY(json_parse(&root, parser, slice_of(configuration), err));
    const Json *list = json_member(root, "clusteringColumns");
    SILT_TRY(list ? parse_list(columns, arena, definition, list, err) : SILT_OK);
done:
    mem_release(parser);
    return WITH_PLACE(status, err, "the domain " CLUSTERING_DOMAIN);
}

silt_status clustering_columns(KeyFields *columns, Arena *arena, const Snapshot *snapshot,
                               silt_error *err)
{
    const char *configuration = NULL;
    if (snapshot->definition->features & FEATURE_BIT(FEATURE_CLUSTERING)) {
        TRY(snapshot_domain(&configuration, arena, snapshot, CLUSTERING_DOMAIN, err));
    }
    return clustering_parse(columns, arena, snapshot->definition, configuration, err);
}
