#include "postgres/pgoutput.h"

#include "service/failure.h"

silt_status pgoutput_read_event(Event *event, Text message, silt_error *err)
{
    Reader reader = {.rest = message};
    const char tag = (char)reader_number(&reader, 1);
    event->kind = EVENT_NONE;
    if (tag == 'w') {
        reader_bytes(&reader, 3 * sizeof(uint64_t)); /* two positions and the time */
        *event = (Event){.kind = EVENT_DATA, .data = reader.rest};
    } else if (tag == 'k') {
        *event = (Event){.kind = EVENT_KEEPALIVE, .position = reader_number(&reader, 8)};
        reader_bytes(&reader, 8); /* the time */
        event->wants_reply = reader_number(&reader, 1);
    }
    if (reader.is_broken || event->kind == EVENT_NONE) {
        return FAIL(err, SILT_ERROR_INVALID, "PostgreSQL broke the replication protocol");
    }
    return SILT_OK;
}

static Text read_string(Reader *reader)
{
    const size_t before = reader->rest.size;
    const Text string = text_split(&reader->rest, '\0');
    reader->is_broken |= string.size == before;
    return string;
}

static size_t read_column_count(Reader *reader)
{
    const size_t count = reader_number(reader, 2);
    reader->is_broken |= count > MOST_COLUMNS;
    return reader->is_broken ? 0 : count;
}

static void read_relation(Message *message, Reader *reader)
{
    message->relation = (uint32_t)reader_number(reader, 4);
    read_string(reader); /* the schema and the name: the OID says more */
    read_string(reader);
    message->identity = (char)reader_number(reader, 1);
    message->count = read_column_count(reader);
    for (size_t i = 0; i < message->count; i++) {
        SentColumn *column = &message->columns[i];
        column->in_identity = reader_number(reader, 1) & 1;
        column->name = read_string(reader);
        column->type_oid = (uint32_t)reader_number(reader, 4);
        column->modifier = (int32_t)reader_number(reader, 4);
    }
}

static void read_tuple(Tuple *tuple, Reader *reader)
{
    tuple->count = read_column_count(reader);
    for (size_t i = 0; i < tuple->count; i++) {
        const char tag = (char)reader_number(reader, 1);
        if (tag == 't') {
            tuple->cells[i] = (Cell){CELL_TEXT, reader_bytes(reader, reader_number(reader, 4))};
        } else {
            tuple->cells[i] = (Cell){.kind = tag == 'u' ? CELL_UNCHANGED : CELL_NULL};
            reader->is_broken |= tag != 'u' && tag != 'n';
        }
    }
}

static bool take_tag(Reader *reader, char tag)
{
    if (reader->rest.size == 0 || reader->rest.data[0] != tag) {
        return false;
    }
    reader_bytes(reader, 1);
    return true;
}

static void read_change(Message *message, Reader *reader)
{
    message->relation = (uint32_t)reader_number(reader, 4);
    message->old_row.count = 0;
    message->new_row.count = 0;
    if (message->kind != MESSAGE_INSERT && (take_tag(reader, 'K') || take_tag(reader, 'O'))) {
        read_tuple(&message->old_row, reader);
    }
    if (message->kind != MESSAGE_DELETE) {
        reader->is_broken |= !take_tag(reader, 'N');
        read_tuple(&message->new_row, reader);
    }
}

silt_status pgoutput_read(Message *message, Text bytes, silt_error *err)
{
    Reader reader = {.rest = bytes};
    message->kind = (MessageKind)reader_number(&reader, 1);
    switch (message->kind) {
    case MESSAGE_BEGIN:
        message->position = reader_number(&reader, 8);
        reader_bytes(&reader, 8); /* the time */
        message->xid = (uint32_t)reader_number(&reader, 4);
        break;
    case MESSAGE_COMMIT:
        reader_bytes(&reader, 1 + 8); /* flags, and where the record starts */
        message->position = reader_number(&reader, 8);
        message->time = (int64_t)reader_number(&reader, 8) / 1000000 + SECONDS_BEFORE_2000;
        break;
    case MESSAGE_RELATION:
        read_relation(message, &reader);
        break;
    case MESSAGE_INSERT:
    case MESSAGE_UPDATE:
    case MESSAGE_DELETE:
        read_change(message, &reader);
        break;
    case MESSAGE_TRUNCATE:
        message->count = reader_number(&reader, 4);
        reader_bytes(&reader, 1); /* CASCADE and RESTART IDENTITY */
        message->relations = (Reader){.rest = reader_bytes(&reader, 4 * message->count)};
        break;
    case MESSAGE_ORIGIN:
    case MESSAGE_TYPE:
        return SILT_OK;
    default:
        reader.is_broken = true;
    }
    if (reader.is_broken || reader.rest.size > 0) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "PostgreSQL sent a message that silt cannot read: type 0x%02x, %zu bytes",
                    (unsigned)message->kind, bytes.size);
    }
    return SILT_OK;
}
