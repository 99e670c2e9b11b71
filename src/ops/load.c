#include "ops/load.h"

#include "column/conform.h"
#include "column/padding.h"
#include "column/select.h"
#include "log/feed_columns.h"
#include "ops/target.h"

typedef struct Parked {
    const Input *input;
    SpillPiece piece;
    int64_t first_row;
} Parked;

static bool fills_columns(const Definition *table)
{
    return definition_has(table, FEATURE_GENERATED_COLUMNS) ||
           definition_has(table, FEATURE_ALLOW_COLUMN_DEFAULTS);
}

silt_status load_prepare(Input *const *inputs, size_t count, const Definition *table,
                         silt_error *err)
{
    const TextTypeOptions text = {.known = table ? &table->schema : NULL};
    return inputs_prepare(inputs, count, &text, table && fills_columns(table), err);
}

Field load_columns(const Input *input)
{
    Field columns = input->schema;
    columns.child_count /= input->has_presence ? 2 : 1;
    return columns;
}

static silt_status conform(Column **out, size_t *row, const Load *load, const Input *input,
                           const Column *batch, silt_error *err)
{
    const Definition *definition = load->rules->definition;
    const Field columns = load_columns(input);
    Column *values = column_new(input->rt->mem, batch->type, batch->length, columns.child_count);
    TRY(allocated(values, err));
    for (size_t i = 0; i < columns.child_count; i++) {
        values->children[i] = mem_retain(batch->children[i]);
    }
    const silt_status status = column_conform(out, row, input->rt, values, &columns,
                                              &(FieldPath){.field = &definition->schema}, err);
    mem_release(values);
    if (status == SILT_ERROR_INVALID && err && *row != NO_ROW &&
        definition_has(definition, FEATURE_TYPE_WIDENING)) {
        error_set(err, status, "%s; with --merge-schema a column widens where it can",
                  err->message);
    }
    return status;
}

/* NULL if every row has the column. */
static silt_status find_missing(const uint8_t **missing, Arena *arena, const Input *input,
                                const Column *batch, const char *name, silt_error *err)
{
    const Field columns = load_columns(input);
    const Field *source = field_find(&columns, slice_of(name));
    if (source && !input->has_presence) {
        return SILT_OK;
    }
    const size_t size = bitmap_bytes(batch->length);
    uint8_t *bits = arena_array(arena, size, 1);
    TRY(allocated(bits, err));
    const uint8_t *is_present =
        source ? batch->children[columns.child_count + (size_t)(source - columns.children)]->values
               : NULL;
    for (size_t i = 0; i < size; i++) {
        bits[i] = is_present ? (uint8_t)~is_present[i] : UINT8_MAX;
    }
    *missing = bits;
    return SILT_OK;
}

static silt_status check_identities(size_t *row, const Rules *rules, const Column *rows,
                                    silt_error *err)
{
    for (size_t i = 0; i < BUFFER_COUNT(&rules->identities, Identity); i++) {
        const Identity *identity = &BUFFER_ITEMS(&rules->identities, Identity)[i];
        const Column *given = rows->children[identity->column];
        if (!identity->allows_explicit && given->null_count < given->length) {
            *row = given->validity ? bitmap_find(given->validity, 0, given->length, true) : 0;
            return rules_refuse_identity(rules, identity->column, err);
        }
    }
    return SILT_OK;
}

static silt_status complete(Column **out, size_t *row, Load *load, const Input *input,
                            const Column *batch, silt_error *err)
{
    const Definition *definition = load->rules->definition;
    Arena arena = arena_make(input->rt->mem);
    const uint8_t **missing = ARENA_NEW(&arena, const uint8_t *, definition->schema.child_count);
    Column *rows = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(missing, err));
    SILT_TRY(conform(&rows, row, load, input, batch, err));
    SILT_TRY(check_identities(row, load->rules, rows, err));
    for (size_t i = 0; i < rules_count(load->rules); i++) {
        const Rule *rule = rules_at(load->rules, i);
        if (rule->kind != RULE_CHECK) {
            SILT_TRY(find_missing(&missing[rule->column], &arena, input, batch,
                                  definition->schema.children[rule->column].name, err));
        }
    }
    SILT_TRY(rules_complete(out, row, load->rules, rows, missing, err));
done:
    mem_release(rows);
    arena_free(&arena);
    return status;
}

static silt_status check_bounds(size_t *row, const Load *load, const Column *rows, silt_error *err)
{
    const Projection *tested = load->bounds->tested;
    Allocator *mem = load->rules->rt->mem;
    uint8_t *passes = mem_zeroed(mem, bitmap_bytes(rows->length), 1);
    Column *picked = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(passes, err));
    SILT_TRY(column_pick_children(&picked, mem, rows, tested->columns, tested->count, err));
    for (size_t i = 0; i < tested->count; i++) {
        SILT_TRY(rules_as_stored(&picked->children[i], load->rules, tested->columns[i], err));
    }
    SILT_TRY(scan_plan_evaluate(passes, load->bounds, picked, err));
    const size_t stray = bitmap_find(passes, 0, rows->length, false);
    if (stray < rows->length) {
        *row = stray;
        status = FAIL(err, SILT_ERROR_INVALID,
                      "it does not match --where, so it is not among the rows to be replaced");
    }
done:
    mem_release(picked);
    mem_release(passes);
    return status;
}

static silt_status load_piece(Load *load, const Input *input, const Column *batch,
                              int64_t first_row, silt_error *err)
{
    Column *rows = NULL;
    size_t row = NO_ROW;
    silt_status status = complete(&rows, &row, load, input, batch, err);
    if (status == SILT_OK && load->bounds && load->bounds->predicate) {
        status = check_bounds(&row, load, rows, err);
    }
    if (status != SILT_OK) {
        conform_locate(err, input->name, first_row, row);
        goto done;
    }
    load->rows += (int64_t)batch->length;
    SILT_TRY(table_writer_write(load->data, rows, err));
    SILT_TRY(load->feed ? table_writer_write_changes_of(load->feed, rows, CHANGE_INSERT, err)
                        : SILT_OK);
done:
    mem_release(rows);
    return status;
}

silt_status load_batch(Load *load, const Input *input, const Column *batch, int64_t first_row,
                       silt_error *err)
{
    const size_t whole = padding_width(&load->rules->definition->schema);
    const size_t most = padding_most_rows(whole - MIN(padding_width(&input->schema), whole));
    if (batch->length <= most) {
        return load_piece(load, input, batch, first_row, err);
    }
    for (size_t start = 0; start < batch->length; start += most) {
        Column *piece = NULL;
        TRY(runtime_check(input->rt, err));
        TRY(column_slice(&piece, input->rt->mem, batch, start, MIN(most, batch->length - start),
                         err));
        const int64_t piece_row = first_row < 0 ? first_row : first_row + (int64_t)start;
        const silt_status status = load_piece(load, input, piece, piece_row, err);
        mem_release(piece);
        TRY(status);
    }
    return SILT_OK;
}

static silt_status take_batch(void *state, const Input *input, const Column *batch,
                              int64_t first_row, silt_error *err)
{
    Load *load = state;
    if (load->rules->identities.size > 0 && !load->bounds) {
        Parked parked = {input, .first_row = first_row};
        TRY(spill_write(&parked.piece, &load->spill, batch, err));
        TRY(buffer_push(&load->parked, &parked, sizeof parked, err));
    }
    return load_batch(load, input, batch, first_row, err);
}

/* Writing no rows finds an extra column before any work is done, and in an input without rows. */
static silt_status check_columns(Load *load, const Input *input, silt_error *err)
{
    Column *empty = NULL;
    TRY(column_nulls(&empty, input->rt->mem, &input->schema, 0, err));
    const silt_status status = load_batch(load, input, empty, 0, err);
    mem_release(empty);
    if (status == SILT_ERROR_INVALID && err && strstr(err->message, "no such column")) {
        error_set(err, status, "%s; --merge-schema would add it", err->message);
    }
    return status;
}

silt_status load_start(Load *load, Txn *txn, silt_error *err)
{
    mem_release(load->rules);
    load->rules = NULL;
    load->rows = 0;
    const silt_status status = rules_open(&load->rules, txn->store->rt, txn->definition, err);
    TRY(WITH_PLACE(status, err, "%s", txn->store->root));
    return table_writer_open(&load->data, txn->files, txn->definition, ROLE_DATA, err);
}

silt_status load_finish(Load *load, Txn *txn, silt_error *err)
{
    TRY(table_writer_finish(load->data, err));
    mem_release(load->data);
    load->data = NULL;
    return target_keep_identities(txn, load->rules, err);
}

silt_status load_check(Load *load, Txn *txn, silt_error *err)
{
    TRY(load_start(load, txn, err));
    for (size_t i = 0; i < load->count; i++) {
        TRY(check_columns(load, load->inputs[i], err));
    }
    return SILT_OK;
}

silt_status load_rows(Load *load, Txn *txn, silt_error *err)
{
    load->spill = spill_make(txn->arena.mem);
    load->parked = buffer_make(txn->arena.mem);
    TRY(load_check(load, txn, err));
    TRY(inputs_each(load->inputs, load->count, "writing", take_batch, load, err));
    return load_finish(load, txn, err);
}

silt_status load_rows_again(Load *load, Txn *txn, silt_error *err)
{
    TRY(spill_flush(&load->spill, err));
    TRY(load_start(load, txn, err));
    for (size_t i = 0; i < BUFFER_COUNT(&load->parked, Parked); i++) {
        const Parked *parked = &BUFFER_ITEMS(&load->parked, Parked)[i];
        Column *batch = NULL;
        TRY(runtime_check(txn->store->rt, err));
        TRY(spill_read(&batch, &load->spill, parked->piece, &parked->input->schema, err));
        const silt_status status = load_batch(load, parked->input, batch, parked->first_row, err);
        mem_release(batch);
        TRY(status);
    }
    return load_finish(load, txn, err);
}

void load_free(Load *load)
{
    mem_release(load->data);
    mem_release(load->rules);
    if (load->parked.mem) {
        spill_free(&load->spill);
    }
    buffer_free(&load->parked);
}
