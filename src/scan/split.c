#include "scan/split.h"

#include "expr/wire.h"
#include "log/file_cursor.h"
#include "log/packet.h"
#include "scan/file_scan.h"
#include "scan/skipping.h"
#include "json/write.h"

/* These bound a packet, and what a false size in the log can cost. */
#define MOST_FILES 4096
#define MOST_SHARES 4096

static const PacketKind SPLIT = {"split", 1};

struct Splitter {
    int64_t target_size;
    Buffer query;      /* the members of the header that all splits have */
    Buffer definition; /* likewise, the first actions */
    FileCursor files;
    const FileAction *file; /* the cursor's, until it is all in splits; or NULL */
    int64_t shares_given;   /* of that file */
    bool is_at_end;
    bool has_given;
    Buffer adds; /* the small files that wait for more */
    Split waiting;
    Buffer packet;
};

static void finalize_splitter(void *object)
{
    Splitter *splitter = object;
    buffer_free(&splitter->packet);
    buffer_free(&splitter->adds);
    file_cursor_close(&splitter->files);
    buffer_free(&splitter->definition);
    buffer_free(&splitter->query);
}

silt_status splitter_open(Splitter **splitter, const Snapshot *snapshot, Names columns,
                          const Expr *where, int64_t target_size, silt_error *err)
{
    Allocator *mem = snapshot->store->rt->mem;
    Splitter *made = mem_object(mem, sizeof *made, finalize_splitter);
    ScanPlan *plan = NULL;
    RowStream *actions = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(made, err));
    made->target_size = target_size;
    made->query = made->definition = made->adds = made->packet = buffer_make(mem);
    SILT_TRY(scan_plan_new(&plan, snapshot->definition, columns, where, err));
    SILT_TRY(skipping_replay(&actions, snapshot, plan, ACTION_ADD, STATS_NONE, err));
    made->files = file_cursor_over(mem, actions, ACTION_ADD);
    names_write(&made->query, "columns", columns);
    expr_put_wire(&made->query, "where", where);
    SILT_TRY(buffer_check(&made->query, err));
    SILT_TRY(packet_put_definition(&made->definition, snapshot->definition, err));
    MOVE(splitter, made);
done:
    mem_release(plan);
    mem_release(made);
    return status;
}

/* Only a checkpoint can hold other bytes, and JSON would alter them. */
static bool is_utf8(const FileAction *file)
{
    bool is = json_is_utf8(slice_of(file->path));
    for (size_t i = 0; i < file->partition_values.count; i++) {
        const Slice value = file->partition_values.items[i].value;
        is &= value.size == 0 || json_is_utf8(value);
    }
    return is;
}

static silt_status put_file(Buffer *out, const FileAction *file, silt_error *err)
{
    if (!is_utf8(file)) {
        return FAIL(err, SILT_ERROR_UNSUPPORTED,
                    "%s: a split cannot hold a path or a partition value that is not UTF-8",
                    file->path);
    }
    FileAction needed = file_action_make(file->path);
    needed.partition_values = file->partition_values;
    needed.size = file->size;
    needed.time = file->time;
    needed.vector = file->vector;
    action_write_add(out, &needed);
    return buffer_check(out, err);
}

static void begin_packet(Splitter *splitter, RowShare share)
{
    Buffer *out = &splitter->packet;
    out->size = 0;
    packet_begin(out, SPLIT);
    json_put_integer(out, "share", share.index);
    json_put_integer(out, "shares", share.count);
    json_raw(out, buffer_slice(&splitter->query));
    action_end(out);
    buffer_append_slice(out, buffer_slice(&splitter->definition));
}

static silt_status end_packet(Split *split, Splitter *splitter, silt_error *err)
{
    TRY(packet_seal(&splitter->packet, err));
    split->packet = buffer_slice(&splitter->packet);
    splitter->has_given = true;
    return SILT_OK;
}

static silt_status give_waiting(Split *split, Splitter *splitter, silt_error *err)
{
    begin_packet(splitter, (RowShare){0, 1});
    buffer_append_slice(&splitter->packet, buffer_slice(&splitter->adds));
    *split = splitter->waiting;
    splitter->waiting = (Split){0};
    splitter->adds.size = 0;
    return end_packet(split, splitter, err);
}

static silt_status give_share(Split *split, Splitter *splitter, int64_t count, silt_error *err)
{
    begin_packet(splitter, (RowShare){splitter->shares_given, count});
    TRY(put_file(&splitter->packet, splitter->file, err));
    *split = (Split){.file_count = 1, .bytes = splitter->file->size / count};
    if (++splitter->shares_given == count) {
        splitter->shares_given = 0;
        splitter->file = NULL;
    }
    return end_packet(split, splitter, err);
}

/* The number that brings them nearest to the target. */
static int64_t count_shares(int64_t size, int64_t target)
{
    const int64_t count = size / target + (size % target > target / 2);
    return MIN(count, MOST_SHARES);
}

static bool has_room(const Splitter *splitter, int64_t size)
{
    const Split *waiting = &splitter->waiting;
    return waiting->file_count == 0 ||
           (waiting->file_count < MOST_FILES && size <= splitter->target_size - waiting->bytes);
}

silt_status splitter_next(Split *split, Splitter *splitter, silt_error *err)
{
    *split = (Split){0};
    while (!splitter->is_at_end) {
        TRY(splitter->file ? SILT_OK : file_cursor_next(&splitter->file, &splitter->files, err));
        if (!splitter->file) {
            splitter->is_at_end = true;
            const bool is_needed = splitter->waiting.file_count > 0 || !splitter->has_given;
            return is_needed ? give_waiting(split, splitter, err) : SILT_OK;
        }
        const int64_t size = MAX(splitter->file->size, 0);
        const int64_t shares = count_shares(size, splitter->target_size);
        if (shares > 1) {
            return give_share(split, splitter, shares, err);
        }
        if (!has_room(splitter, size)) {
            return give_waiting(split, splitter, err);
        }
        TRY(put_file(&splitter->adds, splitter->file, err));
        splitter->waiting.file_count++;
        splitter->waiting.bytes += size;
        splitter->file = NULL;
    }
    return SILT_OK;
}

typedef struct SplitScan {
    FileSupply supply;
    ScanPlan *plan;
    RowShare share;
    Arena arena;
    Buffer files; /* FileAction */
    size_t files_given;
} SplitScan;

static void finalize_scan(void *object)
{
    SplitScan *scan = object;
    buffer_free(&scan->files);
    arena_free(&scan->arena);
    mem_release(scan->plan);
}

static silt_status next_file(ScanFile *file, FileSupply *supply, silt_error *err)
{
    (void)err;
    SplitScan *scan = (SplitScan *)supply;
    if (scan->files_given < BUFFER_COUNT(&scan->files, FileAction)) {
        const FileAction *action = &BUFFER_ITEMS(&scan->files, FileAction)[scan->files_given++];
        *file = (ScanFile){.plan = scan->plan, .action = action, .share = scan->share};
    }
    return SILT_OK;
}

static silt_status read_share(RowShare *share, const Packet *packet, silt_error *err)
{
    TRY(packet_number(&share->index, packet, "share", err));
    TRY(packet_number(&share->count, packet, "shares", err));
    return share->index < share->count
               ? SILT_OK
               : FAIL(err, SILT_ERROR_CORRUPT, "the split has no valid share");
}

static silt_status read_plan(ScanPlan **plan, Packet *packet, Names columns, silt_error *err)
{
    Definition *definition = NULL;
    Expr *where = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(packet_definition(&definition, packet, err));
    SILT_TRY(columns.count > 0 ? SILT_OK : packet_names(&columns, packet, "columns", err));
    SILT_TRY(expr_from_wire(&where, packet->arena.mem, json_member(packet->header, "where"), err));
    SILT_TRY(scan_plan_new(plan, definition, columns, where, err));
done:
    mem_release(where);
    mem_release(definition);
    return status;
}

silt_status split_scan(RowStream **rows, Store *store, Slice split, Names columns, silt_error *err)
{
    Allocator *mem = store->rt->mem;
    SplitScan *scan = mem_object(mem, sizeof *scan, finalize_scan);
    Packet packet = {0};
    silt_status status = SILT_OK;
    SILT_TRY(allocated(scan, err));
    scan->arena = arena_make(mem);
    scan->files = buffer_make(mem);
    SILT_TRY(packet_open(&packet, mem, SPLIT, split, err));
    SILT_TRY(read_share(&scan->share, &packet, err));
    SILT_TRY(read_plan(&scan->plan, &packet, columns, err));
    SILT_TRY(packet_files(&scan->files, &scan->arena, &packet, ACTION_ADD, err));
    scan->supply = (FileSupply){&scan->plan->output->schema, next_file};
    /* An engine that reads a split twice, for other columns, lines the rows up by position. */
    SILT_TRY(file_scan_open(rows, store, &scan->supply, MERGE_IN_ORDER, err));
done:
    packet_close(&packet);
    mem_release(scan);
    return status;
}
