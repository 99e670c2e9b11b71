/*
 * The replication protocol's stream: log data and keepalives in, status reports out. The server
 * drops a client that is silent for wal_sender_timeout, so a thread repeats the last report while
 * the caller is busy elsewhere.
 */
#ifndef SILT_POSTGRES_FEED_H
#define SILT_POSTGRES_FEED_H

#include <pthread.h>

#include "postgres/pgoutput.h"
#include "postgres/session.h"

typedef struct Feed {
    Link *link;
    int64_t sender_timeout;
    char *message;     /* the last one, which libpq allocated */
    size_t bytes_read; /* since the last feed_fill */
    int64_t heard_at;
    int64_t asked_at;

    pthread_mutex_t lock; /* of the connection, and of what follows */
    pthread_cond_t wake;
    pthread_t heartbeat;
    bool is_closing;
    uint64_t confirmed;
} Feed;

/* Starts with the transactions whose commits begin at or after `position`. */
silt_status feed_open(Feed *feed, Session *session, uint64_t position, silt_error *err);

/* Never waits. */
silt_status feed_next(Event *event, Feed *feed, silt_error *err);

/* Reads more, waiting up to `timeout` milliseconds. */
silt_status feed_fill(Feed *feed, int64_t timeout, silt_error *err);

/* Lets the server discard its log up to `position`. A failure shows in the next read. */
void feed_confirm(Feed *feed, uint64_t position);

/* With `is_sound`, it waits a little for the server to take the last report. */
void feed_close(Feed *feed, bool is_sound);

#endif
