#include "ops/append.h"

#include "column/field_finder.h"
#include "log/schema.h"
#include "ops/likeness.h"
#include "ops/widening.h"

silt_status table_create(Commit *commit, Store *store, const char *schema, const Creation *creation,
                         silt_error *err)
{
    Arena arena = arena_make(store->rt->mem);
    Definition *definition = NULL;
    Txn *txn = NULL;
    Field columns;
    silt_status status = SILT_OK;
    *commit = (Commit){.version = NO_VERSION};
    SILT_TRY(schema_parse(&columns, &arena, schema, err));
    SILT_TRY(definition_create(&definition, store->rt, &columns, creation->partition_columns,
                               creation->properties, err));
    SILT_TRY(target_begin(&txn, store, NULL, definition, creation, "CREATE TABLE", err));
    SILT_TRY(txn_set_names(txn, "partitionBy", definition->metadata.partition_columns, err));
    status = txn_commit(commit, txn, err);
    if (status == SILT_ERROR_CONFLICT) {
        status = FAIL(err, SILT_ERROR_EXISTS, "%s: there is a table here already", store->root);
    }
done:
    mem_release(txn);
    mem_release(definition);
    arena_free(&arena);
    return status;
}

static silt_status find_base(bool *skipped, Append *append, const Creation *creation,
                             silt_error *err)
{
    Target target;
    TRY(target_find(&target, append->store, creation, append->options->app_id, err));
    mem_release(append->base);
    append->base = target.base;
    const int64_t version = append->options->app_version;
    const bool is_stored = append->options->is_sequence
                               ? (uint64_t)version <= (uint64_t)target.app_version
                               : version <= target.app_version;
    TRY(target.has_app_version && is_stored ? target_secure(target.base, err) : SILT_OK);
    *skipped = target.has_app_version && is_stored;
    return SILT_OK;
}

static silt_status fit_batch(void *widening, const Input *input, const Column *batch,
                             int64_t first_row, silt_error *err)
{
    (void)first_row;
    for (size_t i = 0; i < input->schema.child_count; i++) {
        const Field *column = &input->schema.children[i];
        TRY(widening_fit(widening, column->name, column, batch ? batch->children[i] : NULL, err));
    }
    return SILT_OK;
}

/* Typed input widens a column by its type. Text has none, so it is read once more for its values.
 */
static silt_status widen(Definition **definition, const Append *append, silt_error *err)
{
    const Load *load = &append->load;
    const Definition *table = append->base->definition;
    const TextTypeOptions as_text = {.known = &table->schema, .defer_known = true};
    Widening widening = widening_make(append->store->rt, table);
    silt_status status = SILT_OK;
    SILT_TRY(inputs_prepare(load->inputs, load->count, &as_text, false, err));
    for (size_t i = 0; i < load->count; i++) {
        SILT_TRY(load->inputs[i]->text
                     ? inputs_each(&load->inputs[i], 1, "reading", fit_batch, &widening, err)
                     : fit_batch(&widening, load->inputs[i], NULL, 0, err));
    }
    SILT_TRY(widening_define(definition, &widening, err));
done:
    widening_free(&widening);
    return status;
}

/* A column that keeps its name and type keeps all else too, its place in the files included. */
static silt_status redefine(Append *append, silt_error *err)
{
    const Definition *table = append->base->definition;
    Arena arena = arena_make(append->store->rt->mem);
    Field schema;
    const DefinitionChange change = {.schema = &schema, .drops_rows = true};
    silt_status status = SILT_OK;
    SILT_TRY(load_prepare(append->load.inputs, 1, NULL, err));
    SILT_TRY(field_copy(&schema, &arena, &append->load.inputs[0]->schema, err));
    schema_adopt(&schema, true);
    FieldFinder finder = field_finder_make(&table->schema, &arena);
    for (size_t i = 0; i < schema.child_count; i++) {
        Field *column = &schema.children[i];
        const Field *old = field_finder_find(&finder, slice_of(column->name));
        if (old && strcmp(old->name, column->name) == 0 && field_same_type(old, column)) {
            *column = *old;
        }
    }
    if (field_same_type(&schema, &table->schema)) {
        append->definition = mem_retain(table);
    } else {
        status = definition_alter(&append->definition, append->store->rt, table, &change, err);
    }
done:
    arena_free(&arena);
    return WITH_PLACE(status, err, "%s", append->store->root);
}

static silt_status define(Append *append, silt_error *err)
{
    const Load *load = &append->load;
    const AppendOptions *options = append->options;
    Arena arena = arena_make(append->store->rt->mem);
    Field *columns = ARENA_NEW(&arena, Field, load->count);
    const Field **schemas = ARENA_NEW(&arena, const Field *, load->count);
    Definition *widened = NULL;
    const Definition *table = append->base ? append->base->definition : NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(columns ? schemas : NULL, err));
    if (table && options->merge_schema && definition_has(table, FEATURE_TYPE_WIDENING)) {
        SILT_TRY(widen(&widened, append, err));
        table = widened;
    }
    SILT_TRY(load_prepare(load->inputs, load->count, table, err));
    SILT_TRY(table ? SILT_OK : target_check_inputs(append->store, load->inputs, load->count, err));
    for (size_t i = 0; i < load->count; i++) {
        columns[i] = load_columns(load->inputs[i]);
        schemas[i] = &columns[i];
    }
    SILT_TRY(target_define(&append->definition, append->store, table, schemas, load->count,
                           &options->creation, options->merge_schema, err));
done:
    mem_release(widened);
    arena_free(&arena);
    return status;
}

static silt_status begin(Append *append, silt_error *err)
{
    const AppendOptions *options = append->options;
    mem_release(append->txn);
    append->txn = NULL;
    TRY(target_begin(&append->txn, append->store, append->base, append->definition,
                     &options->creation, "WRITE", err));
    Txn *txn = append->txn;
    TRY(options->app_id ? txn_set_application(txn, options->app_id, options->app_version, err)
                        : SILT_OK);
    TRY(txn_set_parameter(txn, "mode", options->replaces ? "Overwrite" : "Append", err));
    TRY(options->where_text ? txn_set_names(txn, "predicate", (Names){&options->where_text, 1}, err)
                            : SILT_OK);
    return txn_set_names(txn, "partitionBy", append->definition->metadata.partition_columns, err);
}

static silt_status set_metrics(const Append *append, silt_error *err)
{
    Txn *txn = append->txn;
    TRY(txn_set_metric(txn, "numFiles", (int64_t)BUFFER_COUNT(&txn->files->adds, FileAction), err));
    TRY(txn_set_metric(txn, "numOutputRows", append->load.rows, err));
    TRY(append->options->replaces
            ? txn_set_metric(txn, "numDeletedRows", append->deletion.rows, err)
            : SILT_OK);
    return txn_set_metric(txn, "numOutputBytes", txn->files->data_bytes, err);
}

/*
 * An append reads no rows, so some conflicts need not fail it: another writer made the very table
 * that this one would have, or stored a version of the same application, which settles whether to
 * skip, or cleaned the log, or only generated identity values.
 */
static silt_status can_go_on(bool *can, Commit *commit, Append *append, silt_error *err)
{
    const bool was_created = !append->base;
    const bool may_be_identities = commit->conflict == CONFLICT_METADATA &&
                                   definition_has(append->definition, FEATURE_IDENTITY_COLUMNS);
    const bool may_skip = commit->conflict == CONFLICT_APPLICATION;
    Likeness likeness = LIKENESS_NONE;
    *can = false;
    if (!was_created && !may_skip && !may_be_identities && commit->conflict != CONFLICT_HISTORY) {
        /* Whatever else the winners did, another run of the same job may have done this work. */
        if (append->options->app_id) {
            (void)find_base(&commit->skipped, append, &(Creation){0}, NULL);
        }
        return SILT_OK;
    }
    TRY(find_base(&commit->skipped, append, &(Creation){0}, err));
    if (!append->base || append->options->replaces) {
        return SILT_OK;
    }
    TRY(likeness_of(&likeness, append->base->definition, append->definition, err));
    const Likeness needed = may_be_identities ? LIKENESS_BUT_FOR_IDENTITIES : LIKENESS_SAME_TABLE;
    *can = likeness >= (was_created ? LIKENESS_STORES_ALIKE : needed);
    return SILT_OK;
}

static silt_status go_on(Append *append, silt_error *err)
{
    const bool has_generated = append->txn->definition != append->definition;
    mem_release(append->definition);
    append->definition = mem_retain(append->base->definition);
    if (!has_generated) {
        txn_rebase(append->txn, append->base);
        return SILT_OK;
    }
    TRY(begin(append, err));
    TRY(load_rows_again(&append->load, append->txn, err));
    return set_metrics(append, err);
}

static silt_status commit_rows(Commit *commit, Append *append, silt_error *err)
{
    Retry retry = retry_start(append->txn->time_limit);
    while (txn_has_effect(append->txn)) {
        silt_error outcome = {.status = SILT_OK};
        bool can = false;
        outcome.status = txn_commit(commit, append->txn, &outcome);
        if (outcome.status == SILT_ERROR_CONFLICT && retry_wait(&retry)) {
            TRY(can_go_on(&can, commit, append, err));
        }
        if (commit->skipped) {
            return SILT_OK;
        }
        if (!can) {
            commit->inserted = append->load.rows;
            commit->deleted = append->deletion.rows;
            return error_forward(err, &outcome);
        }
        TRY(go_on(append, err));
    }
    return SILT_OK;
}

Append append_make(Store *store, Input *const *inputs, size_t count, const AppendOptions *options)
{
    return (Append){.store = store, .options = options, .load = {.inputs = inputs, .count = count}};
}

silt_status append_begin(bool *skipped, Append *append, silt_error *err)
{
    const AppendOptions *options = append->options;
    TRY(find_base(skipped, append, &options->creation, err));
    if (*skipped) {
        return SILT_OK;
    }
    TRY(options->replaces_columns && append->base ? redefine(append, err) : define(append, err));
    TRY(begin(append, err));
    if (options->replaces) {
        /* Finding the old rows first settles whether the new ones go into change files too. */
        TRY(deletion_find(&append->deletion, append->txn, options->where, err));
        append->load.bounds = append->deletion.plan;
        append->load.feed = append->deletion.feed;
    }
    return SILT_OK;
}

silt_status append_commit(Commit *commit, Append *append, silt_error *err)
{
    TRY(append->options->replaces ? deletion_apply(&append->deletion, err) : SILT_OK);
    TRY(set_metrics(append, err));
    return commit_rows(commit, append, err);
}

void append_free(Append *append)
{
    load_free(&append->load);
    deletion_free(&append->deletion);
    mem_release(append->txn);
    mem_release(append->definition);
    mem_release(append->base);
}

silt_status table_append(Commit *commit, Store *store, Input *const *inputs, size_t count,
                         const AppendOptions *options, silt_error *err)
{
    Append append = append_make(store, inputs, count, options);
    silt_status status = SILT_OK;
    *commit = (Commit){.version = NO_VERSION};
    SILT_TRY(append_begin(&commit->skipped, &append, err));
    if (!commit->skipped) {
        SILT_TRY(load_rows(&append.load, append.txn, err));
        SILT_TRY(append_commit(commit, &append, err));
    }
done:
    append_free(&append);
    return status;
}
