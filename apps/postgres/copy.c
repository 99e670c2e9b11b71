#include "postgres/copy.h"

#include <inttypes.h>
#include <stdlib.h>

#include "postgres/copy_line.h"
#include "postgres/export.h"
#include "postgres/mirrors.h"
#include "postgres/notes.h"
#include "postgres/report.h"

typedef struct Copy {
    Supply supply; /* first, so that it leads to the rest */
    Link *link;
    size_t batch_bytes;
    Rows rows;
    Cell *cells;
    int64_t row_count;
    bool has_ended;
    silt_error failure; /* of the source, which an Arrow stream could carry only as text */
} Copy;

static silt_status add_line(Copy *copy, char *line, size_t size, silt_error *err)
{
    TRY(copy_line_read(copy->cells, copy->rows.table, line, size, err));
    return rows_add(&copy->rows, copy->cells, NULL, err);
}

static silt_status read_batch(Copy *copy, silt_error *err)
{
    size_t bytes = 0;
    while (!copy->has_ended && bytes < copy->batch_bytes) {
        char *line = NULL;
        const int size = PQgetCopyData(copy->link->connection, &line, true);
        if (size > 0) {
            const silt_status status = add_line(copy, line, (size_t)size, err);
            PQfreemem(line);
            TRY(status);
            bytes += rows_weight(&copy->rows, (size_t)size);
        } else if (size == 0) {
            /* A lock, or a filter that few rows pass, may keep the server silent for long. */
            TRY(link_receive(copy->link, FOR_EVER, err));
        } else {
            copy->has_ended = true;
            TRY(size == -1 ? link_finish(NULL, copy->link, LINK_PATIENCE, err)
                           : link_fail(copy->link, err));
        }
    }
    return SILT_OK;
}

static bool refill(Supply *supply)
{
    Copy *copy = (Copy *)supply;
    rows_clear(&copy->rows);
    if (read_batch(copy, &copy->failure) != SILT_OK) {
        return false;
    }
    supply->from = 0;
    supply->to = copy->rows.count;
    copy->row_count += (int64_t)copy->rows.count;
    report_add(MEASURE_COPIED_ROWS, (int64_t)copy->rows.count);
    return true;
}

static void append_table_name(Buffer *sql, Link *link, const Table *table)
{
    link_quote_name(sql, link, table->schema);
    buffer_append_byte(sql, '.');
    link_quote_name(sql, link, table->name);
}

/* Tables that inherit from this one have mirrors of their own. */
static void append_select(Buffer *sql, Link *link, const Table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        buffer_print(sql, "%s", i == 0 ? "select " : ", ");
        link_quote_name(sql, link, table->columns[i].name);
    }
    buffer_print(sql, " from %s", table->is_partitioned ? "" : "only ");
    append_table_name(sql, link, table);
    if (table->filter) {
        buffer_print(sql, " where (%s)", table->filter);
    }
}

/*
 * To a snapshot from before it was truncated or rewritten, a table looks empty. So it is locked,
 * and its files as the snapshot has them are held against those of now.
 */
static silt_status lock_table(bool *is_intact, Link *link, const Table *table, silt_error *err)
{
    Buffer sql = {0};
    buffer_print(&sql, "savepoint one_table; ");
    append_select(&sql, link, table);
    buffer_print(&sql, " limit 0; select to_regclass(");
    link_quote_literal(&sql, link, table->label);
    buffer_print(&sql,
                 ")::oid = %" PRIu32 " and bool_and(relfilenode = coalesce("
                 "pg_relation_filenode(oid), 0)) from pg_class"
                 " where oid = any(string_to_array(btrim('%s', ','), ',')::oid[])",
                 table->oid, table->partitions);
    PGresult *answer = NULL;
    TRY(link_run_built(&answer, link, &sql, FOR_EVER, err));
    *is_intact = field_flag(answer, 0, 0);
    PQclear(answer);
    return SILT_OK;
}

static silt_status start_copy(Link *link, const Table *table, silt_error *err)
{
    Buffer sql = {0};
    buffer_print(&sql, "copy (");
    append_select(&sql, link, table);
    buffer_print(&sql, ") to stdout");
    return link_run_built(NULL, link, &sql, FOR_EVER, err);
}

static silt_status fail_in_table(const Table *table, const silt_error *cause, silt_error *err)
{
    if (strncmp(cause->message, table->label, strlen(table->label)) == 0) {
        *err = *cause;
        return err->status;
    }
    return FAIL(err, cause->status, "copying %s: %.1800s", table->label, cause->message);
}

static silt_status replace_mirror(Session *session, const Mirror *mirror, uint64_t position,
                                  silt_error *err)
{
    const Service *service = session->service;
    Copy copy = {.supply = {.rows = &copy.rows, .refill = refill},
                 .link = &session->link,
                 .batch_bytes = rows_batch_bytes(service->max_memory),
                 .cells = calloc(mirror->table->column_count, sizeof *copy.cells)};
    silt_input *input = NULL;
    silt_commit_result result = SILT_COMMIT_RESULT_INIT;
    silt_status status = SILT_OK;
    SILT_TRY(copy.cells ? rows_init(&copy.rows, mirror->table, false, err) : FAIL_MEMORY(err));
    SILT_TRY(start_copy(&session->link, mirror->table, err));
    SILT_TRY(export_input(&input, service->context, &copy.supply, err));
    SILT_TRY(silt_writer_replace(&result, service->writer, mirror->path, input, session->origin,
                                 position, err));
    if (result.skipped) {
        SILT_TRY(FAIL(err, SILT_ERROR_INVALID, "its mirror is ahead of the server"));
    }
    service_log(LOG_LEVEL_INFO, "copied %" PRId64 " %s of %s", copy.row_count,
                copy.row_count == 1 ? "row" : "rows", mirror->table->label);
    report_add(MEASURE_COPIES, 1);
done:
    silt_input_free(input);
    rows_free(&copy.rows);
    free(copy.cells);
    if (copy.failure.status != SILT_OK) {
        *err = copy.failure;
        return err->status;
    }
    return status;
}

static silt_status copy_locked(Session *session, Mirror *mirror, uint64_t position, silt_error *err)
{
    bool is_intact = false;
    TRY(lock_table(&is_intact, &session->link, mirror->table, err));
    if (is_intact) {
        service_log(LOG_LEVEL_INFO, "copying %s: %s", mirror->table->label, mirror->copy_reason);
        TRY(notes_remove_mirror(session, mirror->path, err));
        TRY(replace_mirror(session, mirror, position, err));
        TRY(mirror_identify(session, mirror, err));
        TRY(notes_write_mirror(session, mirror, &mirror->table->fingerprint, err));
    }
    /* This releases the table's locks. */
    return link_run(NULL, &session->link, "rollback to one_table; release one_table", LINK_PATIENCE,
                    err);
}

silt_status copy_table(Session *session, Mirror *mirror, uint64_t position, silt_error *err)
{
    silt_error cause;
    return copy_locked(session, mirror, position, &cause) == SILT_OK
               ? SILT_OK
               : fail_in_table(mirror->table, &cause, err);
}
