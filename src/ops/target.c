#include "ops/target.h"

#include "base/utf8.h"
#include "log/schema.h"
#include "ops/redefine.h"

#define MAX_LOOKS 10

static silt_status check_partitions(const Definition *definition, Names asked, silt_error *err)
{
    const Names actual = definition->metadata.partition_columns;
    bool agree = asked.count == actual.count;
    for (size_t i = 0; agree && i < asked.count; i++) {
        agree = utf8_same_name(slice_of(asked.items[i]), slice_of(actual.items[i]));
    }
    if (agree || asked.count == 0) {
        return SILT_OK;
    }
    Buffer names = buffer_make(definition->arena.mem);
    for (size_t i = 0; i < actual.count; i++) {
        buffer_printf(&names, "%s%s", i ? ", " : "", actual.items[i]);
    }
    error_set(err, SILT_ERROR_INVALID, "the table is %s%s, and that cannot be changed",
              actual.count ? "partitioned by " : "not partitioned", buffer_text(&names));
    buffer_free(&names);
    return SILT_ERROR_INVALID;
}

static void warn_of_ignored_properties(const Snapshot *base, Pairs properties)
{
    for (size_t i = 0; i < properties.count; i++) {
        const char *key = properties.items[i].key;
        const Property property = property_from_key(key);
        const bool is_stored = !slice_starts_with(slice_of(key), slice_of(FEATURE_PREFIX)) &&
                               property != PROPERTY_MIN_READER_VERSION &&
                               property != PROPERTY_MIN_WRITER_VERSION;
        const Pair *actual = pairs_find(base->definition->metadata.configuration, key);
        if (is_stored && (!actual || !slice_equals(actual->value, properties.items[i].value))) {
            runtime_warn(
                base->store->rt,
                "%s exists already, so its property %s stays as it is; `silt alter` changes it",
                base->store->root, key);
        }
    }
}

static silt_status look(Target *target, Store *store, const char *app_id, silt_error *err)
{
    mem_release(target->base);
    *target = (Target){0};
    TRY(snapshot_find(&target->base, store, LATEST_VERSION, err));
    if (!target->base || !app_id) {
        return SILT_OK;
    }
    return snapshot_app_version(&target->has_app_version, &target->app_version, target->base,
                                app_id, err);
}

static silt_status check_base(const Snapshot *base, const Creation *creation, silt_error *err)
{
    silt_status status = SILT_OK;
    SILT_TRY(definition_check_writing(base->definition, err));
    SILT_TRY(check_partitions(base->definition, creation->partition_columns, err));
    warn_of_ignored_properties(base, creation->properties);
done:
    return WITH_PLACE(status, err, "%s", base->store->root);
}

silt_status target_find(Target *target, Store *store, const Creation *creation, const char *app_id,
                        silt_error *err)
{
    Target found = {0};
    store->has_writer = true;
    silt_status status = look(&found, store, app_id, err);
    /* Another writer's clean-up may take the commits that the application's version is sought in.
     */
    for (int looks = 1; looks < MAX_LOOKS && status == SILT_ERROR_NOT_FOUND; looks++) {
        status = look(&found, store, app_id, err);
    }
    SILT_TRY(status);
    SILT_TRY(found.base ? check_base(found.base, creation, err) : SILT_OK);
    *target = found;
    found.base = NULL;
done:
    mem_release(found.base);
    return status;
}

silt_status target_secure(const Snapshot *base, silt_error *err)
{
    const LogPath head = log_commit_path(base->version);
    const char *path = head.text;
    const silt_status status = base->store->sync(base->store, &path, 1, err);
    return status == SILT_ERROR_NOT_FOUND ? SILT_OK : status;
}

bool target_was_cleaned(const Snapshot *base)
{
    const Segment *segment = base->segment;
    const Listing oldest = segment->checkpoint.count ? segment->checkpoint : segment->commits;
    FileFacts facts;
    return base->store->stat(&facts, base->store, oldest.files[0].path, NULL) ==
           SILT_ERROR_NOT_FOUND;
}

silt_status target_check_inputs(const Store *store, Input *const *inputs, size_t count,
                                silt_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (inputs[i]->schema.child_count > 0) {
            return SILT_OK;
        }
    }
    return FAIL(err, SILT_ERROR_INVALID,
                "%s: it has no columns, so the table %s cannot be created from it",
                count > 0 ? inputs[0]->name : "the input", store->root);
}

/* An input without any columns, such as an empty file, says nothing of the table. */
static silt_status unite(Field *schema, Arena *arena, const Field *const *schemas, size_t count,
                         silt_error *err)
{
    *schema = field_make("", type_of(TYPE_STRUCT));
    for (size_t i = 0; i < count; i++) {
        if (schema->child_count == 0) {
            TRY(field_copy(schema, arena, schemas[i], err));
            schema_adopt(schema, false);
        } else if (schemas[i]->child_count > 0) {
            TRY(schema_merge(schema, arena, schemas[i], SCHEMA_UNITE, err));
        }
    }
    return SILT_OK;
}

static silt_status extend_definition(Definition **definition, Arena *arena, const Definition *base,
                                     const Field *brought, silt_error *err)
{
    Field schema;
    TRY(field_copy(&schema, arena, &base->schema, err));
    TRY(schema_merge(&schema, arena, brought, SCHEMA_EXTEND, err));
    if (field_same_type(&schema, &base->schema)) {
        *definition = mem_retain(base);
        return SILT_OK;
    }
    return definition_evolve(definition, base, &schema, err);
}

silt_status target_define(Definition **definition, Store *store, const Definition *table,
                          const Field *const *schemas, size_t count, const Creation *creation,
                          bool extend, silt_error *err)
{
    if (table && !extend) {
        *definition = mem_retain(table);
        return SILT_OK;
    }
    Arena arena = arena_make(store->rt->mem);
    Field brought;
    silt_status status = SILT_OK;
    SILT_TRY(unite(&brought, &arena, schemas, count, err));
    SILT_TRY(table ? extend_definition(definition, &arena, table, &brought, err)
                   : definition_create(definition, store->rt, &brought, creation->partition_columns,
                                       creation->properties, err));
done:
    arena_free(&arena);
    return WITH_PLACE(status, err, "%s", store->root);
}

static silt_status prepare_creation(Txn *txn, const Creation *creation, silt_error *err)
{
    TRY(redefine_check(txn->store->rt, NULL, txn->definition, err));
    const bool is_clustered = definition_supports(txn->definition, FEATURE_CLUSTERING);
    return is_clustered ? redefine_clustering(txn, creation->cluster_columns, err) : SILT_OK;
}

silt_status target_begin(Txn **txn, Store *store, const Snapshot *base,
                         const Definition *definition, const Creation *creation,
                         const char *operation, silt_error *err)
{
    Txn *made = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(txn_begin(&made, store, base, definition, operation, err));
    SILT_TRY(base ? SILT_OK : prepare_creation(made, creation, err));
    MOVE(txn, made);
done:
    mem_release(made);
    return WITH_PLACE(status, err, "%s", store->root);
}

silt_status target_begin_latest(Txn **txn, Store *store, const char *operation, silt_error *err)
{
    Snapshot *base = NULL;
    silt_status status = SILT_OK;
    store->has_writer = true;
    SILT_TRY(snapshot_open(&base, store, LATEST_VERSION, err));
    SILT_TRY(check_base(base, &(Creation){0}, err));
    SILT_TRY(txn_begin(txn, store, base, base->definition, operation, err));
done:
    mem_release(base);
    return status;
}

silt_status target_alter(Txn *txn, const DefinitionChange *change, silt_error *err)
{
    Definition *altered = NULL;
    TRY(definition_alter(&altered, txn->store->rt, txn->definition, change, err));
    txn_define(txn, altered);
    mem_release(altered);
    return SILT_OK;
}

silt_status target_keep_identities(Txn *txn, const Rules *rules, silt_error *err)
{
    Definition *marked = NULL;
    TRY(rules_define(&marked, rules, err));
    txn_define(txn, marked);
    mem_release(marked);
    return SILT_OK;
}
