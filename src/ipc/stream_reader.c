/* The framing of an IPC stream: for each message a size, its metadata and its body. */
#include "ipc/decoder.h"
#include "ipc/ipc.h"

/* How much of a declared size is believed before the input has shown any bytes. */
#define FIRST_READ (64 * KIB)

typedef struct StreamReader {
    RowStream rows;
    Runtime *rt;
    ByteStream *bytes;
    IpcDecoder *decoder;
    char *metadata; /* of the latest message, like the two below */
    IpcMessage message;
    char *body;
    bool ended;
} StreamReader;

/*
 * Without the continuation marker a stream starts with a bare size, so the message after it is
 * looked at too. Its small offsets are mostly zero bytes, which no text has.
 */
bool ipc_is_stream(Slice head)
{
    if (head.size < sizeof(uint32_t)) {
        return false;
    }
    const uint32_t first = load_u32(head.data);
    if (first == IPC_CONTINUATION) {
        return true;
    }
    Flat flat = {.bytes = slice_skip(head, sizeof first)};
    flat.bytes.size = MIN(flat.bytes.size, first);
    const FlatTable root = flat_root(&flat);
    const int64_t version = flat_integer(root, MESSAGE_VERSION, sizeof(int16_t), 0);
    const int64_t kind = flat_integer(root, MESSAGE_HEADER_KIND, sizeof(uint8_t), 0);
    return !flat.damaged && first % sizeof(uint32_t) == 0 && kind == IPC_HEADER_SCHEMA &&
           version >= 0 && version <= IPC_VERSION_5;
}

static silt_status cut_short(const ByteStream *bytes, silt_error *err)
{
    return FAIL(err, SILT_ERROR_CORRUPT, "%s: the Arrow stream is cut short", bytes->name);
}

static silt_status read_exactly(void *out, ByteStream *bytes, size_t size, silt_error *err)
{
    size_t got = 0;
    TRY(bytes->read(&got, bytes, out, size, err));
    return got == size ? SILT_OK : cut_short(bytes, err);
}

/*
 * `*block` starts as NULL, and is the caller's also on failure. From a pipe it grows by no more
 * than has come so far, so a false size costs little, and only early messages are copied.
 */
static silt_status read_block(char **block, StreamReader *reader, size_t size, silt_error *err)
{
    ByteStream *bytes = reader->bytes;
    const bool is_sized = bytes->size >= 0;
    if (is_sized && (int64_t)size > bytes->size - bytes->position) {
        return cut_short(bytes, err);
    }
    for (size_t have = 0; have < size;) {
        const size_t believed = is_sized ? size : MAX(FIRST_READ, (size_t)bytes->position);
        const size_t more = MIN(size - have, believed);
        char *grown = mem_alloc(reader->rt->mem, have + more);
        TRY(allocated(grown, err));
        if (have > 0) {
            memcpy(grown, *block, have);
        }
        mem_release(*block);
        *block = grown;
        TRY(read_exactly(grown + have, bytes, more, err));
        have += more;
    }
    return SILT_OK;
}

static silt_status check_nothing_follows(ByteStream *bytes, silt_error *err)
{
    char next = 0;
    size_t got = 0;
    TRY(bytes->read(&got, bytes, &next, 1, err));
    if (got > 0) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "%s: more bytes follow the end of the Arrow stream; if they are a second "
                    "stream, give it as its own input",
                    bytes->name);
    }
    return SILT_OK;
}

/* Gives 0 at the end, be it marked or not. */
static silt_status read_metadata_size(uint32_t *size, ByteStream *bytes, silt_error *err)
{
    size_t got = 0;
    *size = 0;
    TRY(bytes->read(&got, bytes, size, sizeof *size, err));
    if (got < sizeof *size) {
        return got == 0 ? SILT_OK : cut_short(bytes, err);
    }
    if (*size == IPC_CONTINUATION) {
        TRY(read_exactly(size, bytes, sizeof *size, err));
    }
    return *size == 0 ? check_nothing_follows(bytes, err) : SILT_OK;
}

static void drop_message(StreamReader *reader)
{
    mem_release(reader->metadata);
    mem_release(reader->body);
    reader->metadata = NULL;
    reader->body = NULL;
}

static silt_status read_message(StreamReader *reader, silt_error *err)
{
    uint32_t size = 0;
    TRY(read_metadata_size(&size, reader->bytes, err));
    reader->ended = size == 0;
    if (!reader->ended) {
        TRY(ipc_check_metadata_size(size, reader->bytes->name, err));
        TRY(read_block(&reader->metadata, reader, size, err));
        const silt_status status =
            ipc_message_parse(&reader->message, slice_make(reader->metadata, size), err);
        TRY(WITH_PLACE(status, err, "%s", reader->bytes->name));
        TRY(read_block(&reader->body, reader, reader->message.body_size, err));
    }
    if (reader->bytes->size >= 0) {
        reader->rows.bytes_done = reader->bytes->position;
        reader->rows.bytes_total = reader->bytes->size;
    }
    return SILT_OK;
}

static silt_status next_batch(Column **batch, RowStream *rows, silt_error *err)
{
    StreamReader *reader = (StreamReader *)rows;
    silt_status status = ipc_decoder_take(batch, reader->decoder, err);
    while (status == SILT_OK && !*batch && !reader->ended) {
        TRY(runtime_check(reader->rt, err));
        TRY(read_message(reader, err));
        if (reader->ended) {
            break;
        }
        const IpcBytes body = {slice_make(reader->body, reader->message.body_size), reader->body};
        status = ipc_decoder_put(reader->decoder, &reader->message, body, err);
        drop_message(reader);
        if (status == SILT_OK) {
            status = ipc_decoder_take(batch, reader->decoder, err);
        }
    }
    return WITH_PLACE(status, err, "%s", reader->bytes->name);
}

static silt_status read_schema(StreamReader *reader, silt_error *err)
{
    const char *name = reader->bytes->name;
    TRY(read_message(reader, err));
    if (reader->ended || reader->message.kind != IPC_HEADER_SCHEMA) {
        return FAIL(err, SILT_ERROR_CORRUPT, "%s: the Arrow stream does not start with a schema",
                    name);
    }
    const silt_status status =
        ipc_decoder_new(&reader->decoder, reader->rt, reader->message.header, IPC_IN_ORDER, err);
    drop_message(reader);
    return WITH_PLACE(status, err, "%s", name);
}

static void finalize(void *object)
{
    StreamReader *reader = object;
    drop_message(reader);
    mem_release(reader->decoder);
    mem_release(reader->bytes);
    mem_release(reader->rt);
}

silt_status ipc_open_stream(RowStream **rows, Runtime *rt, ByteStream *bytes, silt_error *err)
{
    silt_status status = SILT_OK;
    StreamReader *reader = mem_object(rt->mem, sizeof *reader, finalize);
    TRY(allocated(reader, err));
    reader->rt = mem_retain(rt);
    reader->bytes = mem_retain(bytes);

    SILT_TRY(read_schema(reader, err));
    reader->rows.schema = ipc_decoder_schema(reader->decoder);
    reader->rows.next = next_batch;
    *rows = mem_retain(reader);
done:
    mem_release(reader);
    return status;
}
