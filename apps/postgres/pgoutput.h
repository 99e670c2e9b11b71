/* The messages of version 1 of PostgreSQL's logical replication protocol, with values as text. */
#ifndef SILT_POSTGRES_PGOUTPUT_H
#define SILT_POSTGRES_PGOUTPUT_H

#include "postgres/builder.h"

/* PostgreSQL's limit on the columns of a tuple. */
#define MOST_COLUMNS 1664

/* The protocol counts microseconds from the year 2000. */
#define SECONDS_BEFORE_2000 946684800

/* Big-endian fields. Reading past the end gives zeros, and sets `is_broken`. */
typedef struct Reader {
    Text rest;
    bool is_broken;
} Reader;

static inline Text reader_bytes(Reader *reader, size_t size)
{
    if (size > reader->rest.size) {
        reader->is_broken = true;
        size = 0;
    }
    const Text bytes = {reader->rest.data, size};
    reader->rest = (Text){bytes.data + size, reader->rest.size - size};
    return bytes;
}

static inline uint64_t reader_number(Reader *reader, size_t size)
{
    const Text bytes = reader_bytes(reader, size);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        number = number << 8 | (unsigned char)bytes.data[i];
    }
    return number;
}

typedef enum EventKind {
    EVENT_NONE, /* all that was read has been taken */
    EVENT_DATA,
    EVENT_KEEPALIVE
} EventKind;

typedef struct Event {
    EventKind kind;
    Text data;         /* a message of pgoutput, until the next event */
    uint64_t position; /* of a keepalive: all the commits before it have been sent */
    bool wants_reply;
} Event;

/* What the stream wraps its messages in. */
silt_status pgoutput_read_event(Event *event, Text message, silt_error *err);

typedef enum MessageKind {
    MESSAGE_BEGIN = 'B',
    MESSAGE_COMMIT = 'C',
    MESSAGE_ORIGIN = 'O',
    MESSAGE_TYPE = 'Y',
    MESSAGE_RELATION = 'R',
    MESSAGE_INSERT = 'I',
    MESSAGE_UPDATE = 'U',
    MESSAGE_DELETE = 'D',
    MESSAGE_TRUNCATE = 'T'
} MessageKind;

typedef struct Tuple {
    size_t count; /* 0 if the message has none */
    Cell cells[MOST_COLUMNS];
} Tuple;

typedef struct SentColumn {
    Text name;
    bool in_identity;
    uint32_t type_oid;
    int32_t modifier;
} SentColumn;

/* It points into the bytes that it was read from. Only the fields of its kind are set. */
typedef struct Message {
    MessageKind kind;
    uint64_t position; /* Begin: where the commit's record starts. Commit: where it ends */
    int64_t time;      /* Commit: in seconds since 1970 */
    uint32_t xid;      /* Begin */
    uint32_t relation;
    char identity; /* Relation: as pg_class.relreplident */
    size_t count;  /* Relation: of `columns`. Truncate: of the OIDs in `relations` */
    Reader relations;
    SentColumn columns[MOST_COLUMNS];
    Tuple old_row;
    Tuple new_row;
} Message;

silt_status pgoutput_read(Message *message, Text bytes, silt_error *err);

#endif
