/*
 * A message lists its arrays and their buffers flat, in the order of a walk over the schema. Here
 * they become views, which the conversion shared with the C Data Interface turns into columns.
 */
#include "ipc/decoder.h"

#include <inttypes.h>

#include "base/limits.h"
#include "column/arrow_convert.h"
#include "ipc/schema.h"

/* Views with all that they point into: a batch, or a dictionary from its last replacement on. */
typedef struct Loaded {
    Arena arena;
    Buffer blocks; /* bodies and dictionaries */
    Buffer parts;  /* of a dictionary */
} Loaded;

struct IpcDecoder {
    Runtime *rt;
    IpcOrder order;
    IpcSchema schema;
    Buffer dictionaries; /* Loaded *, by number; NULL until one has come */
    Loaded *batch;
    ArrowConverter converter;
};

/* The walk over one RecordBatch table. */
typedef struct Walk {
    const IpcDecoder *decoder;
    Loaded *loaded;
    IpcBody body;
    FlatVector nodes;
    FlatVector heap_counts;
    size_t nodes_used;
    size_t buffers_used;
    size_t heap_counts_used;
} Walk;

silt_status ipc_check_metadata_size(size_t size, const char *name, silt_error *err)
{
    if (size > LIMIT_METADATA_MIB * MIB) {
        return FAIL(err, SILT_ERROR_INVALID, "%s: Arrow metadata is longer than %d MiB", name,
                    LIMIT_METADATA_MIB);
    }
    return SILT_OK;
}

silt_status ipc_message_parse(IpcMessage *message, Slice metadata, silt_error *err)
{
    message->flat = (Flat){.bytes = metadata};
    const FlatTable root = flat_root(&message->flat);
    const int version = (int)flat_integer(root, MESSAGE_VERSION, sizeof(int16_t), 0);
    const int64_t body_size = flat_integer(root, MESSAGE_BODY_SIZE, sizeof body_size, 0);
    message->kind = (int)flat_integer(root, MESSAGE_HEADER_KIND, sizeof(uint8_t), 0);
    message->header = flat_table(root, MESSAGE_HEADER);
    message->body_size = (size_t)body_size;
    message->flat.damaged |= body_size < 0 || !message->header.at;
    TRY(flat_check(&message->flat, err));
    if (version != IPC_VERSION_4 && version != IPC_VERSION_5) {
        return FAIL(err, SILT_ERROR_INVALID, "version %d of Arrow's metadata is not supported",
                    version + 1);
    }
    return SILT_OK;
}

static void finalize_loaded(void *object)
{
    Loaded *loaded = object;
    buffer_free(&loaded->parts);
    buffer_free_blocks(&loaded->blocks);
    arena_free(&loaded->arena);
}

/* Releases what `*loaded` was. */
static silt_status renew_loaded(Loaded **loaded, Allocator *mem, silt_error *err)
{
    mem_release(*loaded);
    *loaded = mem_object(mem, sizeof **loaded, finalize_loaded);
    TRY(allocated(*loaded, err));
    **loaded = (Loaded){arena_make(mem), buffer_make(mem), buffer_make(mem)};
    return SILT_OK;
}

static silt_status mismatch(silt_error *err)
{
    return FAIL(err, SILT_ERROR_CORRUPT, "a batch does not have the arrays that the schema names");
}

static silt_status take_buffers(const Slice **buffers, Walk *walk, size_t count, silt_error *err)
{
    if (count > walk->body.buffer_count - walk->buffers_used) {
        return mismatch(err);
    }
    *buffers = walk->body.buffers + walk->buffers_used;
    walk->buffers_used += count;
    return SILT_OK;
}

static silt_status take_heaps(ArrowView *view, Walk *walk, silt_error *err)
{
    if (walk->heap_counts_used == walk->heap_counts.count) {
        return mismatch(err);
    }
    view->heap_count = load_u64(flat_item(walk->heap_counts, walk->heap_counts_used++));
    return take_buffers(&view->heaps, walk, view->heap_count, err);
}

/* Until a dictionary has come it is empty, which serves a column of nulls. */
static silt_status attach_dictionary(ArrowView *view, Walk *walk, silt_error *err)
{
    Loaded *dictionary =
        BUFFER_ITEMS(&walk->decoder->dictionaries, Loaded *)[view->type->dictionary];
    if (!dictionary) {
        return SILT_OK;
    }
    view->parts = &dictionary->parts;
    view->children[0] = arrow_view_part(view, 0);
    return buffer_push_block(&walk->loaded->blocks, mem_retain(dictionary), err);
}

static silt_status load_array(ArrowView *view, Walk *walk, silt_error *err)
{
    const ArrowType *type = view->type;
    if (walk->nodes_used == walk->nodes.count) {
        return mismatch(err);
    }
    IpcNode node;
    memcpy(&node, flat_item(walk->nodes, walk->nodes_used++), sizeof node);
    TRY(arrow_view_set_extent(view, 0, node.length, err));
    view->has_nulls = node.null_count != 0;
    view->owner = walk->body.owner;

    const Slice *buffers = NULL;
    TRY(take_buffers(&buffers, walk, arrow_type_buffer_count(type), err));
    memcpy(view->buffers, buffers, arrow_type_buffer_count(type) * sizeof *buffers);
    if (type->layout.kind == ARROW_BYTES_VIEW) {
        TRY(take_heaps(view, walk, err));
    }
    if (type->layout.kind == ARROW_DICTIONARY) {
        TRY(attach_dictionary(view, walk, err));
    } else {
        for (size_t i = 0; i < type->child_count; i++) {
            TRY(load_array(&view->children[i], walk, err));
        }
    }
    return arrow_view_check(view, err);
}

/* Fills in the views of the columns that a RecordBatch table holds. */
static silt_status load_columns(ArrowView *columns, size_t count, Walk *walk, FlatTable batch,
                                IpcBytes body, silt_error *err)
{
    const int64_t length = flat_integer(batch, BATCH_LENGTH, sizeof length, 0);
    walk->nodes = flat_vector(batch, BATCH_NODES, sizeof(IpcNode));
    walk->heap_counts = flat_vector(batch, BATCH_HEAP_COUNTS, sizeof(int64_t));
    /* Rows of nulls or of runs take no bytes, so nothing else bounds them. */
    if (length < 0 || length > LIMIT_BATCH_ROWS) {
        return FAIL(err, SILT_ERROR_CORRUPT, "a batch claims %" PRId64 " rows; the limit is %d",
                    length, LIMIT_BATCH_ROWS);
    }
    TRY(ipc_body_open(&walk->body, walk->decoder->rt, &walk->loaded->arena, batch, body, err));
    TRY(buffer_push_block(&walk->loaded->blocks, walk->body.owner, err));
    for (size_t i = 0; i < count; i++) {
        TRY(load_array(&columns[i], walk, err));
        if (columns[i].length != (size_t)length) {
            return ARROW_FAIL(err, SILT_ERROR_CORRUPT, columns[i].type,
                              "it has %zu rows in a batch of %" PRId64, columns[i].length, length);
        }
    }
    const bool all_used =
        walk->nodes_used == walk->nodes.count && walk->buffers_used == walk->body.buffer_count;
    return all_used ? SILT_OK : mismatch(err);
}

static silt_status new_view(ArrowView **view, Loaded *loaded, const ArrowType *type,
                            silt_error *err)
{
    *view = ARENA_NEW(&loaded->arena, ArrowView, 1);
    TRY(allocated(*view, err));
    return arrow_view_init(*view, &loaded->arena, type, err);
}

static silt_status put_batch(IpcDecoder *decoder, FlatTable batch, IpcBytes body, silt_error *err)
{
    const ArrowType *root = &decoder->schema.root;
    ArrowView *view = NULL;
    TRY(renew_loaded(&decoder->batch, decoder->rt->mem, err));
    TRY(new_view(&view, decoder->batch, root, err));
    Walk walk = {.decoder = decoder, .loaded = decoder->batch};
    TRY(load_columns(view->children, root->child_count, &walk, batch, body, err));
    view->length = (size_t)flat_integer(batch, BATCH_LENGTH, sizeof(int64_t), 0);
    arrow_converter_start(&decoder->converter, view);
    return SILT_OK;
}

static silt_status add_part(Loaded *dictionary, const IpcDecoder *decoder, const ArrowType *type,
                            FlatTable batch, IpcBytes body, silt_error *err)
{
    ArrowView *values = NULL;
    Walk walk = {.decoder = decoder, .loaded = dictionary};
    TRY(new_view(&values, dictionary, type, err));
    TRY(load_columns(values, 1, &walk, batch, body, err));
    const size_t count = BUFFER_COUNT(&dictionary->parts, ArrowPart);
    const size_t start = count ? BUFFER_ITEMS(&dictionary->parts, ArrowPart)[count - 1].end : 0;
    const ArrowPart part = {values, start + values->length};
    return buffer_push(&dictionary->parts, &part, sizeof part, err);
}

/* A dictionary whose values use a replaced one keeps the old: its indices were meant for that. */
static silt_status put_dictionary(IpcDecoder *decoder, FlatTable header, IpcBytes body,
                                  silt_error *err)
{
    const int64_t id = flat_integer(header, DICTIONARY_ID, sizeof id, 0);
    const bool is_delta = flat_integer(header, DICTIONARY_IS_DELTA, sizeof(bool), false);
    const size_t number =
        hash_table_find(&decoder->schema.dictionary_ids, slice_make(&id, sizeof id));
    if (number == HASH_ABSENT) {
        return FAIL(err, SILT_ERROR_CORRUPT, "no column uses dictionary %" PRId64, id);
    }
    const ArrowType *type = BUFFER_ITEMS(&decoder->schema.dictionary_types, ArrowType *)[number];
    Loaded **dictionary = &BUFFER_ITEMS(&decoder->dictionaries, Loaded *)[number];
    if (*dictionary && !is_delta && decoder->order == IPC_DICTIONARIES_FIRST) {
        return ARROW_FAIL(err, SILT_ERROR_CORRUPT, type, "a file cannot replace a dictionary");
    }
    if (!*dictionary || !is_delta) {
        TRY(renew_loaded(dictionary, decoder->rt->mem, err));
    }
    return add_part(*dictionary, decoder, type, flat_table(header, DICTIONARY_BATCH), body, err);
}

silt_status ipc_decoder_put(IpcDecoder *decoder, const IpcMessage *message, IpcBytes body,
                            silt_error *err)
{
    switch (message->kind) {
    case IPC_HEADER_BATCH:
        return put_batch(decoder, message->header, body, err);
    case IPC_HEADER_DICTIONARY:
        return put_dictionary(decoder, message->header, body, err);
    case IPC_HEADER_SCHEMA:
        return FAIL(err, SILT_ERROR_INVALID,
                    "a second schema follows the first: give each Arrow stream as its own input");
    default:
        return FAIL(err, SILT_ERROR_INVALID, "a message holds neither rows nor a dictionary");
    }
}

silt_status ipc_decoder_take(Column **batch, IpcDecoder *decoder, silt_error *err)
{
    TRY(arrow_converter_next(batch, &decoder->converter, err));
    if (!decoder->converter.batch) {
        mem_release(decoder->batch);
        decoder->batch = NULL;
    }
    return SILT_OK;
}

static void finalize(void *object)
{
    IpcDecoder *decoder = object;
    mem_release(decoder->batch);
    buffer_free_blocks(&decoder->dictionaries);
    ipc_schema_free(&decoder->schema);
    mem_release(decoder->rt);
}

silt_status ipc_decoder_new(IpcDecoder **out, Runtime *rt, FlatTable schema, IpcOrder order,
                            silt_error *err)
{
    silt_status status = SILT_OK;
    IpcDecoder *decoder = mem_object(rt->mem, sizeof *decoder, finalize);
    TRY(allocated(decoder, err));
    decoder->rt = mem_retain(rt);
    decoder->order = order;
    decoder->dictionaries = buffer_make(rt->mem);
    decoder->converter = arrow_converter_make(rt);

    SILT_TRY(ipc_schema_read(&decoder->schema, rt->mem, schema, err));
    for (size_t i = 0; i < hash_table_count(&decoder->schema.dictionary_ids); i++) {
        SILT_TRY(buffer_push_block(&decoder->dictionaries, NULL, err));
    }
    MOVE(out, decoder);
done:
    mem_release(decoder);
    return status;
}

const Field *ipc_decoder_schema(const IpcDecoder *decoder)
{
    return decoder->schema.root.field;
}
