/*
 * The framing of an IPC file. It is read by its footer alone, for what precedes the footer is not
 * always a valid stream: Polars leaves the schema unframed. Bodies are read and not mapped, so that
 * only the batches in use are resident.
 */
#include "base/pages.h"
#include "ipc/decoder.h"
#include "ipc/ipc.h"

#define MAGIC_SIZE (sizeof IPC_MAGIC - 1)
#define HEAD_SIZE 8
#define TAIL_SIZE (sizeof(uint32_t) + MAGIC_SIZE)

/* Before the footer there may be an end marker and padding, which no block covers. */
#define MAX_UNLISTED_BYTES 128

typedef struct FileReader {
    RowStream rows;
    Runtime *rt;
    Source *source;
    IpcDecoder *decoder;
    Buffer blocks; /* IpcBlock: the dictionaries, then the batches */
    size_t blocks_done;
    Buffer metadata; /* the footer at first, then that of the latest message */
} FileReader;

bool ipc_is_file(Slice head)
{
    /* With the first byte of its padding, or a CSV header could pass for it. */
    return slice_starts_with(head, slice_make(IPC_MAGIC, sizeof IPC_MAGIC));
}

static silt_status parse_message(IpcMessage *message, Slice framed, IpcBlock block, silt_error *err)
{
    const size_t framing = load_u32(framed.data) == IPC_CONTINUATION ? 8 : 4;
    TRY(ipc_message_parse(message, slice_skip(framed, framing), err));
    if (message->body_size > (size_t)block.body_size) {
        return FAIL(err, SILT_ERROR_CORRUPT, "a message is longer than the footer says");
    }
    return SILT_OK;
}

typedef struct BodyRead {
    Source *source;
    int64_t offset;
    char *bytes;
    size_t size;
    size_t lead; /* before `bytes`, to the start of its huge page */
} BodyRead;

/* A piece is a huge page, so that no two threads wait for the same fault. */
static silt_status read_piece(void *argument, size_t index, silt_error *err)
{
    const BodyRead *body = argument;
    const size_t start = index ? index * HUGE_PAGE_BYTES - body->lead : 0;
    const size_t end = MIN((index + 1) * HUGE_PAGE_BYTES - body->lead, body->size);
    return source_read(body->bytes + start, body->source, body->offset + (int64_t)start,
                       end - start, err);
}

static silt_status read_body(char *bytes, FileReader *reader, IpcBlock block, silt_error *err)
{
    BodyRead body = {reader->source, block.offset + block.metadata_size, bytes,
                     (size_t)block.body_size, (uintptr_t)bytes % HUGE_PAGE_BYTES};
    if (body.size < HUGE_PAGE_BYTES) {
        return source_read(bytes, body.source, body.offset, body.size, err);
    }
    pages_will_fill(bytes, body.size);
    const size_t count = (body.lead + body.size + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES;
    return pool_for(reader->rt->pool, count, read_piece, &body, err);
}

static silt_status read_block(FileReader *reader, IpcBlock block, silt_error *err)
{
    silt_status status = SILT_OK;
    Source *source = reader->source;
    TRY(ipc_check_metadata_size((size_t)block.metadata_size, source->name, err));
    char *body = mem_alloc(reader->rt->mem, (size_t)block.body_size);
    TRY(allocated(body, err));
    reader->metadata.size = 0;
    SILT_TRY(source_read_into(&reader->metadata, source, block.offset, (size_t)block.metadata_size,
                              err));
    SILT_TRY(read_body(body, reader, block, err));
    reader->rows.bytes_done += block.metadata_size + block.body_size;

    IpcMessage message;
    status = parse_message(&message, buffer_slice(&reader->metadata), block, err);
    if (status == SILT_OK) {
        const IpcBytes bytes = {slice_make(body, message.body_size), body};
        status = ipc_decoder_put(reader->decoder, &message, bytes, err);
    }
    status = WITH_PLACE(status, err, "%s", source->name);
done:
    mem_release(body);
    return status;
}

static silt_status next_batch(Column **batch, RowStream *rows, silt_error *err)
{
    FileReader *reader = (FileReader *)rows;
    const IpcBlock *blocks = BUFFER_ITEMS(&reader->blocks, IpcBlock);
    for (;;) {
        const silt_status status = ipc_decoder_take(batch, reader->decoder, err);
        TRY(WITH_PLACE(status, err, "%s", reader->source->name));
        if (*batch || reader->blocks_done == BUFFER_COUNT(&reader->blocks, IpcBlock)) {
            return SILT_OK;
        }
        TRY(runtime_check(reader->rt, err));
        TRY(read_block(reader, blocks[reader->blocks_done++], err));
    }
}

/* Blocks may not add up to more than the file, or a short footer could list endless work. */
static silt_status check_blocks(FileReader *reader, int64_t footer_at, silt_error *err)
{
    const IpcBlock *blocks = BUFFER_ITEMS(&reader->blocks, IpcBlock);
    const size_t count = BUFFER_COUNT(&reader->blocks, IpcBlock);
    int64_t total = 0;
    int64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        const IpcBlock block = blocks[i];
        if (block.offset < 0 || block.offset > footer_at || block.metadata_size < HEAD_SIZE ||
            block.body_size < 0 ||
            block.body_size > footer_at - MAX(block.offset, total) - block.metadata_size) {
            return FAIL(err, SILT_ERROR_CORRUPT, "the footer lists a message that cannot be there");
        }
        total += block.metadata_size + block.body_size;
        end = MAX(end, block.offset + block.metadata_size + block.body_size);
    }
    if (count > 0 && footer_at - end > MAX_UNLISTED_BYTES) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "the footer leaves out part of the file; if several Arrow files were joined, "
                    "give each as its own input");
    }
    reader->rows.bytes_done = reader->source->size - total;
    reader->rows.bytes_total = reader->source->size;
    return SILT_OK;
}

static void list_blocks(FileReader *reader, FlatTable footer, size_t field)
{
    const FlatVector blocks = flat_vector(footer, field, sizeof(IpcBlock));
    buffer_append(&reader->blocks, flat_item(blocks, 0), blocks.count * sizeof(IpcBlock));
}

static silt_status parse_footer(FileReader *reader, int64_t footer_at, silt_error *err)
{
    Flat flat = {.bytes = buffer_slice(&reader->metadata)};
    const FlatTable footer = flat_root(&flat);
    list_blocks(reader, footer, FOOTER_DICTIONARIES);
    list_blocks(reader, footer, FOOTER_BATCHES);
    TRY(buffer_check(&reader->blocks, err));
    TRY(ipc_decoder_new(&reader->decoder, reader->rt, flat_table(footer, FOOTER_SCHEMA),
                        IPC_DICTIONARIES_FIRST, err));
    return check_blocks(reader, footer_at, err);
}

/* The file ends with the footer, the footer's size, and the magic bytes. */
static silt_status read_footer(FileReader *reader, silt_error *err)
{
    Source *source = reader->source;
    const int64_t tail_at = source->size - (int64_t)TAIL_SIZE;
    char tail[TAIL_SIZE] = {0};
    if (tail_at >= HEAD_SIZE) {
        TRY(source_read(tail, source, tail_at, sizeof tail, err));
    }
    const uint32_t size = load_u32(tail);
    if (memcmp(tail + sizeof size, IPC_MAGIC, MAGIC_SIZE) != 0 || size > tail_at - HEAD_SIZE) {
        return FAIL(err, SILT_ERROR_CORRUPT, "%s: the Arrow file is cut short: it has no footer",
                    source->name);
    }
    TRY(ipc_check_metadata_size(size, source->name, err));
    TRY(source_read_into(&reader->metadata, source, tail_at - size, size, err));
    const silt_status status = parse_footer(reader, tail_at - size, err);
    return WITH_PLACE(status, err, "%s", source->name);
}

static void finalize(void *object)
{
    FileReader *reader = object;
    buffer_free(&reader->metadata);
    buffer_free(&reader->blocks);
    mem_release(reader->decoder);
    mem_release(reader->source);
    mem_release(reader->rt);
}

silt_status ipc_open_file(RowStream **rows, Runtime *rt, Source *source, silt_error *err)
{
    silt_status status = SILT_OK;
    FileReader *reader = mem_object(rt->mem, sizeof *reader, finalize);
    TRY(allocated(reader, err));
    reader->rt = mem_retain(rt);
    reader->source = mem_retain(source);
    reader->blocks = buffer_make(rt->mem);
    reader->metadata = buffer_make(rt->mem);

    SILT_TRY(read_footer(reader, err));
    reader->rows.schema = ipc_decoder_schema(reader->decoder);
    reader->rows.next = next_batch;
    *rows = mem_retain(reader);
done:
    mem_release(reader);
    return status;
}
