/*
 * Gives `silt replicate` what PostgreSQL sends, and commits what it accepts. Each part of the input
 * is a message of the replication stream, or after the letter
 *
 *   c   a row of COPY
 *   n   a mirror's note, as an earlier run left it
 *
 * An input that begins with v is one value instead.
 */
#include "parts.h"
#include "pgoutput_values.h"
#include "postgres/apply.h"
#include "postgres/copy_line.h"
#include "postgres/export.h"
#include "postgres/fingerprint.h"
#include "postgres/notes.h"
#include "postgres/report.h"
#include "service.h"

#define NUMERIC(precision, scale) (((precision) << 16 | (scale)) + 4)
#define FINGERPRINT "1\n\nm\nk\np\n7 8\n1:a:23:-1 5 other \n2:b:16:-1 5 null x\n"

/* The columns are named a, b and so on. As in samples/pgoutput.py, like the tables. */
static const struct {
    uint32_t oid;
    int32_t modifier;
    int depth;
} TYPES[] = {
    {23, -1, 0},   {16, -1, 0},   {17, -1, 0},   {20, -1, 0},
    {21, -1, 0},   {700, -1, 0},  {701, -1, 0},  {1082, -1, 0},
    {1114, -1, 0}, {1184, -1, 0}, {25, -1, 0},   {1700, NUMERIC(38, 4), 0},
    {25, -1, 1},   {23, -1, 2},   {1082, -1, 1}, {1700, NUMERIC(3, 3), 1},
};

#define COLUMNS (sizeof TYPES / sizeof *TYPES)

enum {
    KEYED,
    KEYLESS,
    PARTITIONED,
    TABLES
};

typedef struct Source {
    char names[COLUMNS][2];
    Column columns[TABLES][COLUMNS];
    Table tables[TABLES];
    Mirror mirrors[TABLES];
} Source;

/* No server is asked: the catalog stays as it was. */
silt_status find_no_change(Watch *watch, uint32_t xid, silt_error *err) IN_PLACE_OF(watch_after);

silt_status find_no_change(Watch *watch, uint32_t xid, silt_error *err)
{
    (void)watch, (void)xid, (void)err;
    return SILT_OK;
}

static ValueType type_at(size_t index)
{
    ValueType type = scalar_type(TYPES[index].oid, TYPES[index].modifier);
    type.depth = TYPES[index].depth;
    type.delimiter = ',';
    return type;
}

static void describe_table(Source *source, size_t index)
{
    static char *const paths[TABLES] = {"keyed", "keyless", "partitioned"};
    for (size_t i = 0; i < COLUMNS; i++) {
        const bool is_key = i == 0 && index != KEYLESS;
        source->names[i][0] = (char)('a' + i);
        source->columns[index][i] =
            (Column){source->names[i], TYPES[i].oid, TYPES[i].modifier, type_at(i), is_key, is_key};
    }
    source->tables[index] = (Table){.oid = (uint32_t)index + 1,
                                    .label = paths[index],
                                    .partitions = index == PARTITIONED ? ",3,4," : "",
                                    .identity = index == KEYLESS ? 'f' : 'd',
                                    .columns = source->columns[index],
                                    .column_count = index == PARTITIONED ? 2 : COLUMNS,
                                    .key_count = index != KEYLESS,
                                    .generated = {.data = "z", .size = sizeof "z"}};
    source->mirrors[index] =
        (Mirror){.table = &source->tables[index], .path = paths[index], .delta_id = "id"};
}

static silt_status take_event(Applier *applier, Text bytes, silt_error *err)
{
    Event event;
    TRY(pgoutput_read_event(&event, bytes, err));
    if (event.kind == EVENT_DATA) {
        return applier_take(applier, event.data, err);
    }
    if (applier->is_in_transaction) {
        return SILT_OK;
    }
    run_advance(&applier->run, event.position);
    return event.wants_reply ? run_hand_over(&applier->run, err) : SILT_OK;
}

static size_t count_tabs(Part line)
{
    size_t count = 0;
    for (size_t i = 0; i < line.size; i++) {
        count += line.data[i] == '\t';
    }
    return count;
}

static silt_status take_copy(const Session *session, const Table *table, Part line, silt_error *err)
{
    const Service *service = session->service;
    const size_t tabs = count_tabs(line);
    Cell cells[COLUMNS];
    Rows rows = {0};
    Supply supply = {.rows = &rows, .to = 1};
    silt_input *input = NULL;
    silt_commit_result result = SILT_COMMIT_RESULT_INIT;
    silt_status status = SILT_OK;
    SILT_TRY(copy_line_read(cells, table, line.data, line.size, err));
    require(tabs == table->column_count - 1);
    SILT_TRY(rows_init(&rows, table, false, err));
    SILT_TRY(rows_add(&rows, cells, NULL, err));
    SILT_TRY(export_input(&input, service->context, &supply, err));
    SILT_TRY(silt_writer_replace(&result, service->writer, table->label, input, session->origin, 1,
                                 err));
done:
    silt_input_free(input);
    rows_free(&rows);
    return status;
}

static silt_status take_note(const Session *session, Mirror mirror, Part note, silt_error *err)
{
    char *text = strndup(note.data, note.size);
    const char *reason = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(silt_writer_set_note(session->service->writer, "mirror:keyed", text, err));
    SILT_TRY(silt_writer_set_note(session->service->writer, "mirrors:o", text, err));
    require_ok(notes_read_mirror(session, &mirror, err), err);
    const Text stored = {mirror.fingerprint.data, mirror.fingerprint.size};
    const Verdict verdict = fingerprint_compare(&reason, stored, text_of(FINGERPRINT));
    require((verdict == VERDICT_COPY) == (reason != NULL));
    SILT_TRY(notes_update_list(session, err));
done:
    buffer_free(&mirror.fingerprint);
    free(text);
    return status;
}

static silt_status take_part(Applier *applier, Part part, silt_error *err)
{
    const Session *session = applier->session;
    const Mirror *keyed = &session->mirrors[KEYED];
    if (part.size > 0 && part.data[0] == 'c') {
        return take_copy(session, keyed->table, (Part){part.data + 1, part.size - 1}, err);
    }
    if (part.size > 0 && part.data[0] == 'n') {
        return take_note(session, *keyed, (Part){part.data + 1, part.size - 1}, err);
    }
    return take_event(applier, (Text){part.data, part.size}, err);
}

static void replicate(const Service *service, const Parts *parts)
{
    Source source = {0};
    for (size_t i = 0; i < TABLES; i++) {
        describe_table(&source, i);
    }
    Session session = {.service = service,
                       .origin = "o",
                       .epoch = 1,
                       .catalog = {.tables = source.tables, .count = TABLES},
                       .mirrors = source.mirrors};
    Applier *applier = NULL;
    silt_error err;
    report_start();
    silt_status status = applier_new(&applier, &session, 0, &err);
    for (size_t i = 0; i < parts->count && status == SILT_OK && !session.is_outdated; i++) {
        status = take_part(applier, parts->items[i], &err);
    }
    if (status == SILT_OK) {
        (void)run_hand_over(&applier->run, &err);
    }
    applier_free(applier);
    report_end();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0 && data[0] == 'v') {
        for (size_t i = 0; i < COLUMNS; i++) {
            check_value(type_at(i), (Text){(const char *)data + 1, size - 1});
        }
        return 0;
    }
    Parts parts = parts_cut(data, size);
    Lake lake = lake_open();
    Service service = service_open(&lake);
    replicate(&service, &parts);
    service_close(&service, &lake);
    lake_close(&lake);
    parts_free(&parts);
    return 0;
}
