/*
 * Reads back what silt itself wrote, for another process or a later run. The input begins with a
 * letter for a split, a ticket, a receipt, an origin's record, a note or a lock, whose bytes
 * follow. Each later part is a file of the table: its path, and then its content.
 *
 * A packet without a checksum is given the right one, and "$ID" stands for what only the run knows:
 * the id of the write, or the name of the machine.
 */
#include <errno.h>
#include <signal.h>

#include "api/handles.h"
#include "base/clock.h"
#include "lake.h"
#include "log/packet.h"
#include "parts.h"
#include "scan/split.h"
#include "sync/ledger.h"
#include "json/write.h"

#define PLACEHOLDER "$ID"
#define NAME "o"
#define FIRST_LOCK "root/_silt/lock/00000000000000000001"
#define ENDED_PROCESS 7

/* A small file can hold any number of null rows. */
#define MOST_BATCHES 8

typedef struct Trial {
    Lake lake;
    silt_table *table;
    Store *store; /* the table's */
    Parts parts;
    silt_error err;
} Trial;

/* The wait for a silent holder of the lock takes no time, and no real process is asked after. */
static _Atomic int64_t skipped_micros;

int64_t real_steady_micros(void) __asm__("__real_clock_steady_micros");
int64_t hastened_micros(void) IN_PLACE_OF(clock_steady_micros);
void skip_micros(int64_t micros) IN_PLACE_OF(clock_sleep_micros);
int look_for_process(pid_t process, int number) IN_PLACE_OF(kill);

int64_t hastened_micros(void)
{
    return real_steady_micros() + skipped_micros;
}

void skip_micros(int64_t micros)
{
    skipped_micros += micros;
}

int look_for_process(pid_t process, int number)
{
    require(process > 0 && number == 0);
    errno = ESRCH;
    return process == ENDED_PROCESS ? -1 : 0;
}

static void append_filled(Buffer *out, Slice text, Slice id)
{
    for (const char *at; (at = memmem(text.data, text.size, PLACEHOLDER, strlen(PLACEHOLDER)));) {
        buffer_append(out, text.data, (size_t)(at - text.data));
        buffer_append_slice(out, id);
        text = slice_skip(text, (size_t)(at - text.data) + strlen(PLACEHOLDER));
    }
    buffer_append_slice(out, text);
}

static Slice subject(const Trial *trial)
{
    return slice_make(trial->parts.items[0].data + 1, trial->parts.items[0].size - 1);
}

static Buffer sealed_subject(Trial *trial, Slice id)
{
    Buffer packet = buffer_make(trial->store->rt->mem);
    append_filled(&packet, subject(trial), id);
    if (!strstr(buffer_text(&packet), "\"crc32\"")) {
        require_ok(packet_seal(&packet, &trial->err), &trial->err);
    }
    return packet;
}

static void put_files(Trial *trial, Slice id)
{
    for (size_t i = 1; i < trial->parts.count; i++) {
        const NamedPart file = part_named(trial->parts.items[i]);
        Buffer key = buffer_make(trial->store->rt->mem);
        buffer_append_text(&key, "root/");
        append_filled(&key, slice_of(file.name), id);
        memory_set(trial->lake.objects, buffer_text(&key), file.content.data, file.content.size);
        buffer_free(&key);
    }
}

static void try_split(Trial *trial)
{
    Buffer split = sealed_subject(trial, slice_of(""));
    RowStream *rows = NULL;
    put_files(trial, slice_of(""));
    bool has_more =
        split_scan(&rows, trial->store, buffer_slice(&split), (Names){0}, &trial->err) == SILT_OK;
    for (int i = 0; i < MOST_BATCHES && has_more; i++) {
        Column *batch = NULL;
        has_more = row_stream_next(&batch, rows, &trial->err) == SILT_OK && batch;
        mem_release(batch);
    }
    mem_release(rows);
    buffer_free(&split);
}

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

/* The columns `id` and `day`, as samples/state.py has them. */
static silt_input *new_rows(Trial *trial)
{
    static const int32_t numbers[] = {1, 2};
    static const void *buffers[] = {NULL, numbers};
    static struct ArrowSchema fields[] = {{"i", "id", .flags = ARROW_FLAG_NULLABLE},
                                          {"tdD", "day", .flags = ARROW_FLAG_NULLABLE}};
    static struct ArrowSchema *field_list[] = {&fields[0], &fields[1]};
    static struct ArrowArray column = {COUNT_OF(numbers), .n_buffers = 2, .buffers = buffers};
    static struct ArrowArray *columns[] = {&column, &column};
    fields[0].release = fields[1].release = release_schema;
    column.release = release_array;
    struct ArrowSchema schema = {"+s", "", .n_children = 2, field_list, .release = release_schema};
    struct ArrowArray batch = {column.length, .n_buffers = 1, 2,
                               buffers,       columns,        .release = release_array};
    silt_input *input = NULL;
    require_ok(
        silt_input_from_array(&input, trial->lake.context, &schema, &batch, "rows", &trial->err),
        &trial->err);
    return input;
}

/* A task that fails leaves no file, and none writes outside its table. */
static void try_ticket(Trial *trial)
{
    const MemoryStore *objects = trial->lake.objects;
    Buffer ticket = sealed_subject(trial, slice_of("0"));
    silt_input *input = new_rows(trial);
    silt_receipt *receipt = NULL;
    const silt_status status = silt_table_write_task(&receipt, trial->table, buffer_text(&ticket),
                                                     ticket.size, 0, &input, 1, &trial->err);
    require((status == SILT_OK) == (objects->count > 0));
    lake_verify(&trial->lake);
    silt_receipt_free(receipt);
    silt_input_free(input);
    buffer_free(&ticket);
}

static Slice between(Slice text, const char *before, char after)
{
    const char *start = memmem(text.data, text.size, before, strlen(before));
    require(start != NULL);
    text = slice_skip(text, (size_t)(start - text.data) + strlen(before));
    const char *end = memchr(text.data, after, text.size);
    require(end != NULL);
    return slice_make(text.data, (size_t)(end - text.data));
}

static void require_readable_log(Trial *trial)
{
    Snapshot *lazy = NULL;
    Snapshot *held = NULL;
    require_ok(snapshot_open(&lazy, trial->store, LATEST_VERSION, &trial->err), &trial->err);
    require_ok(snapshot_materialise(&held, lazy, &trial->err), &trial->err);
    mem_release(held);
    mem_release(lazy);
}

static void try_receipt(Trial *trial)
{
    silt_error *err = &trial->err;
    silt_input *input = new_rows(trial);
    silt_coordinator *coordinator = NULL;
    Slice ticket;
    require_ok(silt_coordinator_begin(&coordinator, trial->table, &input, 1, NULL, err), err);
    ticket.data = silt_coordinator_ticket(&ticket.size, coordinator);
    const Slice id = between(ticket, "\"write\":\"", '"');
    Buffer receipt = sealed_subject(trial, id);
    put_files(trial, id);
    if (silt_coordinator_add(coordinator, buffer_text(&receipt), receipt.size, err) == SILT_OK &&
        silt_coordinator_commit(NULL, coordinator, err) == SILT_OK) {
        require_readable_log(trial);
    }
    buffer_free(&receipt);
    silt_coordinator_free(coordinator);
    silt_input_free(input);
}

/* In place of the one file that there is. */
static void plant(Trial *trial, Slice bytes)
{
    MemoryStore *objects = trial->lake.objects;
    require(objects->count == 1);
    memory_set(objects, objects->objects[0].key, bytes.data, bytes.size);
}

static void try_origin(Trial *trial)
{
    silt_error *err = &trial->err;
    Sequence first = {0};
    Sequence second = {0};
    bool found = false;
    require_ok(ledger_write_origin(trial->store, NAME, first, err), err);
    plant(trial, subject(trial));
    if (ledger_read_origin(&found, &first, trial->store, NAME, err) == SILT_OK) {
        require(found);
        require_ok(ledger_write_origin(trial->store, NAME, first, err), err);
        require_ok(ledger_read_origin(&found, &second, trial->store, NAME, err), err);
        require(first.is_set == second.is_set && first.value == second.value);
    }
}

/* The bytes are a note's file, and then its text. */
static void try_note(Trial *trial)
{
    silt_error *err = &trial->err;
    Arena arena = arena_make(trial->store->rt->mem);
    const char *written = arena_text(&arena, subject(trial));
    const char *read = NULL;
    require_ok(ledger_write_note(trial->store, NAME, NULL, err), err);
    plant(trial, subject(trial));
    (void)ledger_read_note(&read, &arena, trial->store, NAME, err);
    if (json_is_utf8(slice_of(written))) {
        require_ok(ledger_write_note(trial->store, NAME, written, err), err);
        require_ok(ledger_read_note(&read, &arena, trial->store, NAME, err), err);
        require(strcmp(read, written) == 0);
    }
    arena_free(&arena);
}

/* The holder is silent, so the lock is won in the end; at once only if it says that it has gone. */
static void try_lock(Trial *trial)
{
    silt_error *err = &trial->err;
    Buffer holder = buffer_make(trial->store->rt->mem);
    Lease *claim = NULL;
    require_ok(ledger_claim(&claim, trial->store, err), err);
    const MemoryObject *own = memory_find(trial->lake.objects, FIRST_LOCK);
    const Slice text = slice_make(own->bytes, (size_t)own->info.size_bytes);
    append_filled(&holder, subject(trial), between(text, " ", ' '));
    mem_release(claim);
    plant(trial, buffer_slice(&holder));

    const int64_t start = skipped_micros;
    require_ok(ledger_claim(&claim, trial->store, err), err);
    if (skipped_micros == start && strcmp(buffer_text(&holder), "1 released\n") != 0) {
        require(strtoll(strchr(buffer_text(&holder) + 2, ' '), NULL, 10) == ENDED_PROCESS);
    }
    mem_release(claim);
    buffer_free(&holder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const tries[UINT8_MAX + 1])(Trial *) = {
        ['s'] = try_split,  ['t'] = try_ticket, ['r'] = try_receipt,
        ['o'] = try_origin, ['n'] = try_note,   ['l'] = try_lock,
    };
    if (size == 0 || !tries[data[0]]) {
        return 0;
    }
    Trial trial = {.lake = lake_open(), .parts = parts_cut(data, size)};
    require_ok(silt_table_open(&trial.table, trial.lake.context, LAKE_ROOT, NULL, &trial.err),
               &trial.err);
    trial.store = trial.table->store;
    tries[data[0]](&trial);
    silt_table_free(trial.table);
    parts_free(&trial.parts);
    lake_close(&trial.lake);
    return 0;
}
