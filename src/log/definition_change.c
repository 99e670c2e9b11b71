/* Definitions that a commit is going to make: of a new table, or of one that changes. */
#include <strings.h>

#include "base/clock.h"
#include "base/uuid.h"
#include "log/definition.h"
#include "log/feed_columns.h"
#include "log/mapping.h"
#include "log/property_advice.h"
#include "log/row_tracking.h"
#include "log/schema.h"
#include "log/schema_edit.h"
#include "json/parse.h"

static bool starts_with(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* The keys that only ask for a protocol are not stored, as Spark does not store them. */
static silt_status take_property(Definition *definition, FeatureSet *asked, Runtime *rt, Pair pair,
                                 silt_error *err)
{
    const Property property = property_from_key(pair.key);
    const Pairs alone = {&pair, 1};
    if (!pair.key[0] || !json_is_utf8(slice_of(pair.key)) || !json_is_utf8(pair.value)) {
        return FAIL(err, SILT_ERROR_INVALID, "the property \"%s\" is nameless or not UTF-8",
                    pair.key);
    }
    if (starts_with(pair.key, FEATURE_PREFIX)) {
        if (!slice_is(pair.value, "supported") && !slice_is(pair.value, "enabled")) {
            return FAIL(err, SILT_ERROR_INVALID, "the property %s takes \"supported\"", pair.key);
        }
        definition->protocol.min_writer_version = WRITER_VERSION_OF_FEATURES;
        return features_add_named(asked, pair.key + strlen(FEATURE_PREFIX), err);
    }
    if (starts_with(pair.key, CONSTRAINT_PREFIX) && !pair.key[strlen(CONSTRAINT_PREFIX)]) {
        return FAIL(err, SILT_ERROR_INVALID, "the property %s lacks the constraint's name",
                    pair.key);
    }
    if (property != PROPERTY_NONE) {
        TRY(property_check(alone, property, err));
        pair.key = property_key(property);
    } else if (!starts_with(pair.key, CONSTRAINT_PREFIX)) {
        advise_on_unknown_property(rt, pair.key);
    }
    if (property == PROPERTY_MIN_READER_VERSION || property == PROPERTY_MIN_WRITER_VERSION) {
        int64_t *version = property == PROPERTY_MIN_READER_VERSION
                               ? &definition->protocol.min_reader_version
                               : &definition->protocol.min_writer_version;
        *version = MAX(*version, property_value(alone, property));
        return SILT_OK;
    }
    Pairs *configuration = &definition->metadata.configuration;
    const Pair *present =
        starts_with(pair.key, "delta.") ? pairs_find(*configuration, pair.key) : NULL;
    return pairs_set(configuration, &definition->arena, present ? present->key : pair.key,
                     pair.value, err);
}

static silt_status assign_mapping(Definition *definition, Field *schema, silt_error *err)
{
    int64_t max_id = definition_property(definition, PROPERTY_COLUMN_MAPPING_MAX_ID);
    TRY(mapping_assign(schema, &definition->arena, &max_id, err));
    return definition_set_number(definition, PROPERTY_COLUMN_MAPPING_MAX_ID, max_id, err);
}

static silt_status check_feed_names(const Field *schema, silt_error *err)
{
    static const char *const reserved[] = {FEED_CHANGE_TYPE, FEED_COMMIT_VERSION,
                                           FEED_COMMIT_TIMESTAMP};
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        if (field_find(schema, slice_of(reserved[i]))) {
            return FAIL(err, SILT_ERROR_INVALID,
                        "column \"%s\": the change feed needs this name for itself", reserved[i]);
        }
    }
    return SILT_OK;
}

/* Stores the schema in the metadata, and says which features the two now call for. */
static silt_status set_schema(Definition *definition, FeatureSet *needed, const Field *schema,
                              bool is_mapped, silt_error *err)
{
    Field copy;
    TRY(schema_validate(schema, &definition->arena, err));
    TRY(field_copy(&copy, &definition->arena, schema, err));
    TRY(is_mapped ? assign_mapping(definition, &copy, err) : SILT_OK);
    *needed = features_in_use(&definition->metadata, &copy);
    if (*needed & FEATURE_BIT(FEATURE_CHANGE_DATA_FEED)) {
        TRY(check_feed_names(schema, err));
    }
    Buffer text = buffer_make(definition->arena.mem);
    schema_write_json(&text, &copy);
    return arena_keep_buffer(&definition->metadata.schema_string, &definition->arena, &text, err);
}

/* Spark enforces NOT NULL as an invariant, and wants that feature for it. */
static bool has_not_null(const Field *field)
{
    const Field *parent = field->type.kind == TYPE_MAP ? &field->children[0] : field;
    bool found = false;
    for (size_t i = 0; i < parent->child_count && !field->variant && !found; i++) {
        found = (field->type.kind == TYPE_STRUCT && !parent->children[i].nullable) ||
                has_not_null(&parent->children[i]);
    }
    return found;
}

/* Adds the features that others rest on. */
static FeatureSet with_foundations(FeatureSet features, const Protocol *protocol)
{
    if (features & FEATURE_BIT(FEATURE_VARIANT_SHREDDING)) {
        features |= FEATURE_BIT(FEATURE_VARIANT_TYPE);
    }
    if (features & (FEATURE_BIT(FEATURE_CLUSTERING) | FEATURE_BIT(FEATURE_ROW_TRACKING))) {
        features |= FEATURE_BIT(FEATURE_DOMAIN_METADATA);
    }
    const bool is_mapping_asked = protocol->min_reader_version == 2;
    return features | (is_mapping_asked ? FEATURE_BIT(FEATURE_COLUMN_MAPPING) : 0);
}

/* The log spells partition columns as the schema does. */
static silt_status set_partitions(Definition *definition, const Field *schema, Names names,
                                  silt_error *err)
{
    definition->metadata.partition_columns = (Names){0};
    for (size_t i = 0; i < names.count; i++) {
        const Field *field = field_find(schema, slice_of(names.items[i]));
        if (field && field->type.kind == TYPE_VOID) {
            return FAIL(err, SILT_ERROR_INVALID, "partition columns: column \"%s\" is void",
                        field->name);
        }
        TRY(names_append(&definition->metadata.partition_columns, &definition->arena,
                         field ? field->name : names.items[i], err));
    }
    return SILT_OK;
}

/* The last step, once the protocol and the metadata are what the caller wants. */
static silt_status finish(Definition *definition, const Field *schema, silt_error *err)
{
    const FeatureSet features = protocol_features(&definition->protocol);
    if ((features & FEATURE_BIT(FEATURE_CLUSTERING)) &&
        definition->metadata.partition_columns.count > 0) {
        return FAIL(err, SILT_ERROR_INVALID, "a table cannot be both partitioned and clustered");
    }
    if (features & FEATURE_BIT(FEATURE_ROW_TRACKING)) {
        TRY(row_tracking_name_columns(definition, schema, err));
    }
    TRY(definition_complete(definition, err));
    return definition_check_writing(definition, err);
}

static silt_status fill_new(Definition *definition, Runtime *rt, const Field *schema,
                            Names partition_columns, Pairs properties, silt_error *err)
{
    UuidText id;
    TRY(uuid_random_text(&id, err));
    TRY(arena_keep(&definition->metadata.id, &definition->arena, slice_of(id.text), err));
    definition->metadata.created_time = clock_now();
    definition->protocol = (Protocol){.min_reader_version = 1, .min_writer_version = 2};
    FeatureSet asked = has_not_null(schema) ? FEATURE_BIT(FEATURE_INVARIANTS) : 0;
    for (size_t i = 0; i < properties.count; i++) {
        TRY(take_property(definition, &asked, rt, properties.items[i], err));
    }
    TRY(protocol_check_upkeep(&definition->protocol, err));
    const bool is_mapped =
        definition_property(definition, PROPERTY_COLUMN_MAPPING_MODE) != MAPPING_NONE;
    FeatureSet needed = 0;
    TRY(set_schema(definition, &needed, schema, is_mapped, err));
    TRY(set_partitions(definition, schema, partition_columns, err));
    needed = with_foundations(needed | asked, &definition->protocol);
    TRY(protocol_raise(&definition->protocol, &definition->arena, needed, true, err));
    return finish(definition, schema, err);
}

silt_status definition_create(Definition **definition, Runtime *rt, const Field *schema,
                              Names partition_columns, Pairs properties, silt_error *err)
{
    Definition *made = definition_new(rt->mem);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(made, err));
    SILT_TRY(fill_new(made, rt, schema, partition_columns, properties, err));
    advise_on_stats_columns(rt, properties, made);
    MOVE(definition, made);
done:
    mem_release(made);
    return status;
}

static silt_status check_settable(const Definition *base, const char *key, Slice value,
                                  silt_error *err)
{
    const Pair *present = pairs_find(base->metadata.configuration, key);
    const bool stays = present ? value.data && slice_equals(present->value, value) : !value.data;
    if (!stays && property_is_internal(property_from_key(key))) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "the property %s is kept by the table's writers, and cannot be changed", key);
    }
    return SILT_OK;
}

static silt_status change_properties(Definition *definition, FeatureSet *asked, Runtime *rt,
                                     const DefinitionChange *change, silt_error *err)
{
    Pairs *configuration = &definition->metadata.configuration;
    for (size_t i = 0; i < change->unset.count; i++) {
        TRY(check_settable(definition->owner, change->unset.items[i], (Slice){0}, err));
        TRY(pairs_remove(configuration, &definition->arena, change->unset.items[i], err));
    }
    for (size_t i = 0; i < change->set.count; i++) {
        const Pair pair = change->set.items[i];
        TRY(check_settable(definition->owner, pair.key, pair.value, err));
        TRY(take_property(definition, asked, rt, pair, err));
    }
    *asked |= features_in_use(&(Metadata){.configuration = change->set}, &(Field){0});
    /* They would misdate the commits if the timestamps came back. */
    if (!definition_property(definition, PROPERTY_ENABLE_IN_COMMIT_TIMESTAMPS)) {
        TRY(pairs_remove(configuration, &definition->arena,
                         property_key(PROPERTY_IN_COMMIT_TIMESTAMP_VERSION), err));
        TRY(pairs_remove(configuration, &definition->arena,
                         property_key(PROPERTY_IN_COMMIT_TIMESTAMP_TIME), err));
    }
    return protocol_check_upkeep(&definition->protocol, err);
}

/* The files that exist have no field ids, or have no columns under the logical names. */
static silt_status change_mapping(bool *is_mapped, Definition *definition, Field *schema,
                                  const DefinitionChange *change, silt_error *err)
{
    const char *key = property_key(PROPERTY_COLUMN_MAPPING_MODE);
    const int before = definition->owner->mapping;
    const bool is_dormant = before == MAPPING_NONE && !pairs_find(change->set, key);
    const int64_t after =
        is_dormant ? MAPPING_NONE : definition_property(definition, PROPERTY_COLUMN_MAPPING_MODE);
    *is_mapped = after != MAPPING_NONE;
    if (after == before) {
        return SILT_OK;
    }
    if (before != MAPPING_NONE || after != MAPPING_NAME) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "on a table that exists, %s can only go from none to name", key);
    }
    return mapping_keep_names(schema, &definition->arena, err);
}

static silt_status change_texts(Definition *definition, const DefinitionChange *change,
                                silt_error *err)
{
    const char *given[] = {change->name, change->description};
    const char **stored[] = {&definition->metadata.name, &definition->metadata.description};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (given[i] && !json_is_utf8(slice_of(given[i]))) {
            return FAIL(err, SILT_ERROR_INVALID, "a table's name and description must be UTF-8");
        }
        TRY(given[i] ? arena_keep(stored[i], &definition->arena, slice_of(given[i]), err)
                     : SILT_OK);
    }
    return SILT_OK;
}

static silt_status fill_altered(Definition *definition, Runtime *rt, const DefinitionChange *change,
                                silt_error *err)
{
    const Definition *base = definition->owner;
    FeatureSet asked = 0;
    FeatureSet needed = 0;
    bool is_mapped = false;
    Field schema;
    TRY(field_copy(&schema, &definition->arena, change->schema ? change->schema : &base->schema,
                   err));
    TRY(change_texts(definition, change, err));
    TRY(change_properties(definition, &asked, rt, change, err));
    TRY(change_mapping(&is_mapped, definition, &schema, change, err));
    if (!change->drops_rows) {
        TRY(schema_record_widening(&schema, &definition->arena, &base->schema, err));
    }
    TRY(set_schema(definition, &needed, &schema, is_mapped, err));
    /* Another writer's spelling of the same schema is no change. */
    if (!change->schema && is_mapped == (base->mapping != MAPPING_NONE)) {
        definition->metadata.schema_string = base->metadata.schema_string;
    }
    if (change->partition_columns) {
        TRY(set_partitions(definition, &schema, *change->partition_columns, err));
    }
    asked |=
        has_not_null(&schema) && !has_not_null(&base->schema) ? FEATURE_BIT(FEATURE_INVARIANTS) : 0;
    /* A property that the protocol never backed stays without effect, until it is set again. */
    needed = with_foundations((needed & ~base->in_use) | asked, &definition->protocol);
    if ((needed & ~base->features) || !protocol_equals(&definition->protocol, &base->protocol)) {
        TRY(protocol_raise(&definition->protocol, &definition->arena, needed | base->features,
                           false, err));
    }
    return finish(definition, &schema, err);
}

silt_status definition_alter(Definition **definition, Runtime *rt, const Definition *base,
                             const DefinitionChange *change, silt_error *err)
{
    Definition *made = definition_derive(base);
    silt_status status = SILT_OK;
    SILT_TRY(allocated(made, err));
    SILT_TRY(fill_altered(made, rt, change, err));
    MOVE(definition, made);
done:
    mem_release(made);
    return status;
}

silt_status definition_evolve(Definition **definition, const Definition *base, const Field *schema,
                              silt_error *err)
{
    /* Only properties cause warnings, which is all that the runtime is for. */
    return definition_alter(definition, NULL, base, &(DefinitionChange){.schema = schema}, err);
}
