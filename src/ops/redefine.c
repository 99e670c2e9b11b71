/* A change of definition against the table's files. */
#include "ops/redefine.h"

#include "column/field_finder.h"
#include "column/typos.h"
#include "log/clustering.h"
#include "log/schema.h"
#include "log/schema_edit.h"
#include "scan/file_rounds.h"
#include "write/rules.h"
#include "json/write.h"

/* What the change asks of the files that stay. */
typedef struct Demands {
    Txn *txn;
    const char *obstacle; /* why no file can stay, or NULL */
    bool checks_rows;
    bool needs_row_ids;
    Rules *rules;
} Demands;

static void compare_stored(Demands *demands, const Field *before, const Field *after)
{
    const Definition *definition = demands->txn->definition;
    demands->checks_rows |= before->nullable && !after->nullable;
    if (!type_equals(before->type, after->type) || before->variant != after->variant) {
        const bool widens = definition_has(definition, FEATURE_TYPE_WIDENING) &&
                            type_widens(before->type, after->type);
        if (!widens && before->type.kind != TYPE_VOID) {
            demands->obstacle = "a column's type changes";
        }
        return;
    }
    FieldFinder in_before = field_finder_make(before, &demands->txn->arena);
    FieldFinder in_after = field_finder_make(after, &demands->txn->arena);
    for (size_t i = 0; i < after->child_count; i++) {
        const Field *old = field_finder_find(&in_before, slice_of(after->children[i].name));
        if (old && old->id != FIELD_NO_ID && old->id != after->children[i].id) {
            demands->obstacle = "a column's id changes";
        } else if (old) {
            compare_stored(demands, old, &after->children[i]);
        } else {
            demands->checks_rows |= !after->children[i].nullable;
        }
    }
    /* A later column of that name would bring the values back. */
    for (size_t i = 0; definition->mapping == MAPPING_NONE && i < before->child_count; i++) {
        if (!field_finder_find(&in_after, slice_of(before->children[i].name))) {
            demands->obstacle = "a column goes, without column mapping";
        }
    }
}

static bool keeps_partitions(const Definition *before, const Definition *after)
{
    bool keeps = before->partition_count == after->partition_count;
    for (size_t i = 0; keeps && i < before->partition_count; i++) {
        keeps = strcmp(before->physical.children[before->partitions[i]].name,
                       after->physical.children[after->partitions[i]].name) == 0;
    }
    return keeps;
}

static silt_status find_demands(Demands *demands, silt_error *err)
{
    const Txn *txn = demands->txn;
    const Definition *before = txn->base->definition;
    compare_stored(demands, &before->physical, &txn->definition->physical);
    if (!keeps_partitions(before, txn->definition)) {
        demands->obstacle = "the partition columns change";
    }
    demands->needs_row_ids = definition_has(txn->definition, FEATURE_ROW_TRACKING) &&
                             !definition_has(before, FEATURE_ROW_TRACKING);
    Rules *old = NULL;
    TRY(rules_list(&demands->rules, txn->store->rt, txn->definition, err));
    TRY(rules_list(&old, txn->store->rt, before, err));
    for (size_t i = 0; i < rules_count(demands->rules); i++) {
        const Rule *rule = rules_at(demands->rules, i);
        demands->checks_rows |=
            rule->kind != RULE_DEFAULT && !rules_find_same(old, demands->rules, rule);
    }
    mem_release(old);
    return demands->checks_rows ? rules_bind_checks(demands->rules, err) : SILT_OK;
}

static silt_status examine_file(void *result, void *state, const FileAction *file, silt_error *err)
{
    const Demands *demands = state;
    bool *goes = result;
    TRY(txn_removes(goes, demands->txn, file, err));
    if (*goes) {
        return SILT_OK;
    }
    if (demands->obstacle) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "%s: %s, so the commit must remove every file, but %s stays",
                    demands->txn->store->root, demands->obstacle, file->path);
    }
    return demands->checks_rows ? rules_check_file(demands->rules, demands->txn->store, file, err)
                                : SILT_OK;
}

/* The add takes the place of the one in force, and gets its ids as any new file does. */
static silt_status give_row_ids(void *result, void *state, const FileAction *file, silt_error *err)
{
    const Demands *demands = state;
    const bool *goes = result;
    if (*goes || !demands->needs_row_ids ||
        (file->base_row_id != ABSENT && file->default_row_commit_version != ABSENT)) {
        return SILT_OK;
    }
    FileAction again = *file;
    again.data_change = false;
    demands->txn->is_unchecked = true;
    return txn_adopt_file(demands->txn, &again, err);
}

static silt_status meet_demands(Demands *demands, silt_error *err)
{
    Txn *txn = demands->txn;
    const FileWork work = {"checking", sizeof(bool), examine_file, give_row_ids, NULL, demands};
    FileCursor cursor;
    silt_status status = SILT_OK;
    txn->reads.whole_table = true;
    SILT_TRY(file_cursor_open(&cursor, txn->base, demands->needs_row_ids, err));
    SILT_TRY(file_rounds_run(&cursor, txn->store, &work, err));
done:
    file_cursor_close(&cursor);
    return status;
}

static silt_status check_clustering(Txn *txn, silt_error *err)
{
    const char *configuration = NULL;
    for (size_t i = 0; i < BUFFER_COUNT(&txn->domains, DomainMetadata); i++) {
        if (strcmp(BUFFER_ITEMS(&txn->domains, DomainMetadata)[i].domain, CLUSTERING_DOMAIN) == 0) {
            return SILT_OK;
        }
    }
    if (!definition_supports(txn->base->definition, FEATURE_CLUSTERING)) {
        return redefine_clustering(txn, (Names){0}, err);
    }
    KeyFields columns;
    TRY(snapshot_domain(&configuration, &txn->arena, txn->base, CLUSTERING_DOMAIN, err));
    TRY(clustering_parse(&columns, &txn->arena, txn->base->definition, configuration, err));
    const silt_status status =
        clustering_parse(&columns, &txn->arena, txn->definition, configuration, err);
    if (status == SILT_ERROR_CORRUPT) {
        return FAIL(err, SILT_ERROR_INVALID, "%s: a clustering column cannot be dropped",
                    txn->store->root);
    }
    return status;
}

silt_status redefine_prepare(Txn *txn, silt_error *err)
{
    if (!txn_changes_metadata(txn) && !txn_changes_protocol(txn)) {
        return SILT_OK;
    }
    Demands demands = {.txn = txn};
    silt_status status =
        redefine_check(txn->store->rt, txn->base->definition, txn->definition, err);
    TRY(WITH_PLACE(status, err, "%s", txn->store->root));
    SILT_TRY(definition_supports(txn->definition, FEATURE_CLUSTERING) ? check_clustering(txn, err)
                                                                      : SILT_OK);
    SILT_TRY(find_demands(&demands, err));
    if (demands.obstacle || demands.checks_rows || demands.needs_row_ids) {
        status = meet_demands(&demands, err);
    }
done:
    mem_release(demands.rules);
    return status;
}

/* As Spark spells it: the physical name at each level of structs. */
static silt_status write_clustering_column(Buffer *out, Txn *txn, const char *text, silt_error *err)
{
    const Field *field = &txn->definition->schema;
    const Field *stored = &txn->definition->physical;
    Names path;
    TRY(schema_parse_path(&path, &txn->arena, field, text, err));
    json_open(out, '[');
    for (size_t level = 0; field && level < path.count; level++) {
        const Field *parent = field;
        field = parent->type.kind == TYPE_STRUCT && !parent->variant
                    ? field_find(parent, slice_of(path.items[level]))
                    : NULL;
        stored = field ? &stored->children[field - parent->children] : stored;
        json_string(out, slice_of(stored->name));
    }
    json_close(out, ']');
    if (!field) {
        return FAIL(err, SILT_ERROR_INVALID, "there is no column \"%s\" to cluster by%s", text,
                    typos_suggest_field(&txn->definition->schema, text).text);
    }
    if (field->type.kind <= TYPE_BOOLEAN || field->type.kind >= TYPE_BINARY) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "column \"%s\" is of type %s, which has no statistics to cluster by", text,
                    type_name(field->type).text);
    }
    return SILT_OK;
}

silt_status redefine_clustering(Txn *txn, Names columns, silt_error *err)
{
    Buffer text = buffer_make(txn->arena.mem);
    silt_status status = SILT_OK;
    json_open(&text, '{');
    json_key(&text, "clusteringColumns");
    json_open(&text, '[');
    for (size_t i = 0; i < columns.count; i++) {
        SILT_TRY(write_clustering_column(&text, txn, columns.items[i], err));
    }
    json_close(&text, ']');
    json_put_text(&text, "domainName", CLUSTERING_DOMAIN);
    json_close(&text, '}');
    const char *configuration = buffer_text(&text);
    SILT_TRY(buffer_check(&text, err));
    SILT_TRY(txn_set_domain(txn, CLUSTERING_DOMAIN, configuration, err));
done:
    buffer_free(&text);
    return status;
}
