/* One data file against its add action. Reading it whole also checks its pages' checksums. */
#include <inttypes.h>
#include <math.h>

#include "base/limits.h"
#include "log/partition.h"
#include "ops/verify.h"
#include "scan/data_file.h"
#include "scan/stats.h"

/* What the statistics claim of one scalar column, and what its live rows have shown so far. */
typedef struct Claim {
    Bounds bounds;
    int64_t nulls;
} Claim;

typedef struct Checker {
    const Promises *promises;
    DataFile *file;
    FileStats stats;
    Buffer claims;
    size_t next_claim;
    int64_t rows;
    const Field *physical_path[LIMIT_TYPE_DEPTH + 1];
} Checker;

static silt_status contradiction(const FieldPath *path, const char *what, silt_error *err)
{
    return FAIL(err, SILT_ERROR_CORRUPT, "column \"%s\": %s in the log's statistics",
                field_path_text(path).text, what);
}

static silt_status check_bounds(const Bounds *bounds, const Column *column, const FieldPath *path,
                                silt_error *err)
{
    for (size_t row = 0; row < column->length && !(bounds->min.is_null && bounds->max.is_null);
         row++) {
        const Value value = column_value(column, row);
        if (value.is_null || (type_is_real(column->type) && isnan(value.real))) {
            continue;
        }
        if (!bounds->min.is_null && value_compare(column->type, &value, &bounds->min) < 0) {
            return contradiction(path, "a value is below the minimum", err);
        }
        if (!bounds->max.is_null && value_compare(column->type, &value, &bounds->max) > 0) {
            return contradiction(path, "a value is above the maximum", err);
        }
    }
    return SILT_OK;
}

/* With a deletion vector a count of nulls says something only if it is none, or all. */
static bool is_null_count_wrong(Checker *checker, const Claim *claim)
{
    const int64_t claimed = claim->bounds.null_count;
    const int64_t total = checker->file->footer->num_rows;
    if (claimed < 0) {
        return false;
    }
    if (!checker->file->live || claimed == 0) {
        return claim->nulls != claimed;
    }
    return claimed == total && claim->nulls != checker->rows;
}

/* With `column` NULL, the rows have ended and the counts are compared. */
static silt_status check_scalar(Checker *checker, const Column *column, const FieldPath *path,
                                size_t depth, silt_error *err)
{
    if (checker->next_claim == BUFFER_COUNT(&checker->claims, Claim)) {
        const Claim first = {file_stats_bounds(&checker->stats, checker->physical_path, depth), 0};
        TRY(buffer_push(&checker->claims, &first, sizeof first, err));
    }
    Claim *claim = &BUFFER_ITEMS(&checker->claims, Claim)[checker->next_claim++];
    if (!column) {
        return is_null_count_wrong(checker, claim)
                   ? contradiction(path, "it has another number of nulls than is given", err)
                   : SILT_OK;
    }
    claim->nulls += (int64_t)column->null_count;
    return check_bounds(&claim->bounds, column, path, err);
}

static silt_status check_struct(Checker *checker, const Column *column, const FieldPath *path,
                                const Field *physical, size_t depth, silt_error *err)
{
    for (size_t i = 0; i < physical->child_count; i++) {
        const Field *field = &physical->children[i];
        const FieldPath child_path = {path, &path->field->children[i]};
        const Column *child = column ? column->children[i] : NULL;
        checker->physical_path[depth] = field;
        if (field->type.kind == TYPE_STRUCT && !field->variant) {
            TRY(check_struct(checker, child, &child_path, field, depth + 1, err));
        } else if (!type_is_nested(field->type)) {
            TRY(check_scalar(checker, child, &child_path, depth + 1, err));
        }
    }
    return SILT_OK;
}

static silt_status check_batch(void *state, const Column *batch, silt_error *err)
{
    Checker *checker = state;
    const Definition *definition = checker->file->definition;
    const FieldPath root = {.field = &definition->schema};
    silt_status status = SILT_OK;
    if (batch) {
        checker->rows += (int64_t)batch->length;
        SILT_TRY(promises_check_rows(checker->promises, batch, err));
    }
    checker->next_claim = 0;
    SILT_TRY(check_struct(checker, batch, &root, &definition->physical, 0, err));
done:
    return WITH_PLACE(status, err, "%s", parquet_file_source(checker->file->parquet)->name);
}

static silt_status check_action(Checker *checker, silt_error *err)
{
    const DataFile *file = checker->file;
    const Source *source = parquet_file_source(file->parquet);
    const int64_t claimed_rows = file_stats_num_records(&checker->stats);
    if (file->action.size != source->size) {
        return FAIL(err, SILT_ERROR_CORRUPT,
                    "%s: it has %" PRId64 " bytes, and the log says %" PRId64, source->name,
                    source->size, MAX(file->action.size, 0));
    }
    if (claimed_rows != ABSENT && claimed_rows != file->footer->num_rows) {
        return FAIL(err, SILT_ERROR_CORRUPT,
                    "%s: it has %" PRId64 " rows, and the log says %" PRId64, source->name,
                    file->footer->num_rows, claimed_rows);
    }
    if (checker->stats.text.size > 0 && !file_stats_root(&checker->stats)) {
        return FAIL(err, SILT_ERROR_CORRUPT, "%s: its statistics are not JSON", source->name);
    }
    for (size_t i = 0; i < file->definition->partition_count; i++) {
        Value value;
        TRY(partition_value(&value, file->definition, file->definition->partitions[i],
                            &file->action, err));
    }
    const silt_status status =
        promises_check_file(checker->promises, &file->action, file->footer->num_rows, err);
    return WITH_PLACE(status, err, "%s", source->name);
}

silt_status verify_file(RowCounts *rows, Store *store, const Promises *promises,
                        const FileAction *action, silt_error *err)
{
    Allocator *mem = store->rt->mem;
    Checker checker = {promises, .claims = buffer_make(mem)};
    Projection *all = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(file_stats_init(&checker.stats, mem, err));
    file_stats_reset_to(&checker.stats, action);
    SILT_TRY(file_stats_parse(&checker.stats, err));
    SILT_TRY(projection_new(&all, promises->definition, NULL, 0, err));
    SILT_TRY(data_file_open(&checker.file, store, promises->definition, action, err));
    rows->all = checker.file->footer->num_rows;
    SILT_TRY(check_action(&checker, err));
    for (size_t group = 0; group < checker.file->footer->row_group_count; group++) {
        const Selection selection = {.row_group = group, .live = checker.file->live};
        SILT_TRY(data_file_each(checker.file, all, selection, check_batch, &checker, err));
    }
    SILT_TRY(check_batch(&checker, NULL, err));
    rows->live = checker.rows;
done:
    mem_release(checker.file);
    mem_release(all);
    buffer_free(&checker.claims);
    file_stats_free(&checker.stats);
    return status;
}
