#include "postgres/feed.h"

#include <poll.h>
#include <time.h>

#include "postgres/report.h"

/* In milliseconds. */
#define LONGEST_BEAT 5000
#define CLOSING_PATIENCE 5000
#define NAP 1

/* libpq reads 8 KiB or more at a time, so that less than half of it means an empty socket. */
#define SHORT_READ 4096

static int64_t beat_interval(const Feed *feed)
{
    const int64_t quarter = feed->sender_timeout / 4 + 1;
    return feed->sender_timeout > 0 && quarter < LONGEST_BEAT ? quarter : LONGEST_BEAT;
}

static void put_number(char *at, uint64_t number)
{
    for (int i = 0; i < 8; i++) {
        at[i] = (char)(number >> (56 - 8 * i));
    }
}

/* The position stands as written, flushed and applied alike. The caller holds the lock. */
static void send_report(Feed *feed, bool wants_reply)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char report[34] = {'r'};
    put_number(report + 1, feed->confirmed);
    put_number(report + 9, feed->confirmed);
    put_number(report + 17, feed->confirmed);
    put_number(report + 25, (now.tv_sec - SECONDS_BEFORE_2000) * 1000000 + now.tv_nsec / 1000);
    report[33] = (char)wants_reply;
    PQputCopyData(feed->link->connection, report, sizeof report);
    PQflush(feed->link->connection);
}

static void *beat(void *argument)
{
    Feed *feed = argument;
    pthread_mutex_lock(&feed->lock);
    while (!feed->is_closing) {
        const int64_t due = wait_clock() + beat_interval(feed);
        const struct timespec until = {due / 1000, due % 1000 * 1000000};
        if (pthread_cond_timedwait(&feed->wake, &feed->lock, &until) == ETIMEDOUT) {
            send_report(feed, false);
        }
    }
    pthread_mutex_unlock(&feed->lock);
    return NULL;
}

static silt_status start_heartbeat(Feed *feed, silt_error *err)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&feed->wake, &attributes);
    pthread_condattr_destroy(&attributes);
    const int error = pthread_create(&feed->heartbeat, NULL, beat, feed);
    if (error) {
        pthread_cond_destroy(&feed->wake);
        return FAIL(err, SILT_ERROR_IO, "cannot start a thread: %s", strerror(error));
    }
    return SILT_OK;
}

silt_status feed_open(Feed *feed, Session *session, uint64_t position, silt_error *err)
{
    Link *link = &session->link;
    Buffer names = {0};
    Buffer sql = {0};
    link_quote_name(&names, link, session->options->publication);
    buffer_print(&sql, "START_REPLICATION SLOT ");
    link_quote_name(&sql, link, session->slot);
    buffer_print(&sql, " LOGICAL " POSITION_FORMAT " (proto_version '1', publication_names ",
                 POSITION_PARTS(position));
    link_quote_literal(&sql, link, buffer_string(&names));
    buffer_append_byte(&sql, ')');
    sql.has_failed |= names.has_failed;
    buffer_free(&names);
    TRY(link_run_built(NULL, link, &sql, LINK_PATIENCE, err));
    if (PQsetnonblocking(link->connection, true) != 0) {
        return link_fail(link, err);
    }
    *feed = (Feed){.link = link,
                   .sender_timeout = session->setup.sender_timeout,
                   .heard_at = wait_clock(),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    return start_heartbeat(feed, err);
}

/* The stream ends only by an error or a shutdown. The caller holds the lock. */
static silt_status fail_at_end(Feed *feed, int size, silt_error *err)
{
    TRY(size == -1 ? link_finish(NULL, feed->link, CLOSING_PATIENCE, err)
                   : link_fail(feed->link, err));
    return FAIL(err, STATUS_LOST, "PostgreSQL ended the stream");
}

silt_status feed_next(Event *event, Feed *feed, silt_error *err)
{
    PQfreemem(feed->message);
    feed->message = NULL;
    event->kind = EVENT_NONE;
    pthread_mutex_lock(&feed->lock);
    const int size = PQgetCopyData(feed->link->connection, &feed->message, true);
    const silt_status status = size < 0 ? fail_at_end(feed, size, err) : SILT_OK;
    pthread_mutex_unlock(&feed->lock);
    if (size <= 0) {
        return status;
    }
    feed->bytes_read += (size_t)size;
    return pgoutput_read_event(event, (Text){feed->message, (size_t)size}, err);
}

/* A server that is alive answers when it is asked to, even in the middle of long work. */
static silt_status mind_silence(Feed *feed, silt_error *err)
{
    const int64_t now = wait_clock();
    const int64_t interval = beat_interval(feed);
    if (feed->asked_at < feed->heard_at && now - feed->heard_at > interval) {
        feed->asked_at = now;
        pthread_mutex_lock(&feed->lock);
        send_report(feed, true);
        pthread_mutex_unlock(&feed->lock);
    }
    if (feed->sender_timeout > 0 && feed->asked_at > feed->heard_at &&
        now - feed->asked_at > 2 * feed->sender_timeout) {
        return FAIL(err, STATUS_LOST, "PostgreSQL has stopped answering");
    }
    return SILT_OK;
}

static silt_status await_bytes(bool *is_ready, Feed *feed, int64_t timeout, silt_error *err)
{
    pthread_mutex_lock(&feed->lock);
    const int fd = PQsocket(feed->link->connection);
    pthread_mutex_unlock(&feed->lock);
    *is_ready = true; /* without a socket, the read will tell what became of it */
    return fd < 0 ? SILT_OK : wait_for(is_ready, fd, POLLIN, timeout, err);
}

silt_status feed_fill(Feed *feed, int64_t timeout, silt_error *err)
{
    const size_t bytes_read = feed->bytes_read;
    feed->bytes_read = 0;
    bool is_ready = true;
    if (bytes_read == 0) {
        TRY(await_bytes(&is_ready, feed, timeout, err));
    } else if (bytes_read < SHORT_READ) {
        /* The server sends each message by itself, and is slowed if each has to wake a reader. */
        TRY(wait_pause(NAP, err));
    }
    if (is_ready) {
        feed->heard_at = wait_clock();
        feed->asked_at = 0;
    } else {
        TRY(mind_silence(feed, err));
    }
    pthread_mutex_lock(&feed->lock);
    const silt_status status =
        PQconsumeInput(feed->link->connection) ? SILT_OK : link_fail(feed->link, err);
    pthread_mutex_unlock(&feed->lock);
    return status;
}

void feed_confirm(Feed *feed, uint64_t position)
{
    pthread_mutex_lock(&feed->lock);
    feed->confirmed = position;
    send_report(feed, false);
    pthread_mutex_unlock(&feed->lock);
    report_set(MEASURE_CONFIRMED, (int64_t)position);
}

/* This wait is not cut short by a request to stop, which is what it usually follows. */
static bool read_until(PGconn *connection, int64_t deadline)
{
    struct pollfd watched = {PQsocket(connection), POLLIN, 0};
    const int64_t left = deadline - wait_clock();
    return left > 0 && PQflush(connection) >= 0 && poll(&watched, 1, (int)left) > 0 &&
           PQconsumeInput(connection);
}

/* Closing a socket with unread bytes resets it, and the server might never see the last report. */
static void take_leave(PGconn *connection)
{
    const int64_t deadline = wait_clock() + CLOSING_PATIENCE;
    int size = PQputCopyEnd(connection, NULL) == 1 ? 0 : -2;
    while (size >= 0) {
        char *unwanted = NULL;
        size = PQgetCopyData(connection, &unwanted, true);
        PQfreemem(unwanted);
        if (size == 0 && !read_until(connection, deadline)) {
            return;
        }
    }
}

void feed_close(Feed *feed, bool is_sound)
{
    pthread_mutex_lock(&feed->lock);
    feed->is_closing = true;
    pthread_cond_signal(&feed->wake);
    pthread_mutex_unlock(&feed->lock);
    pthread_join(feed->heartbeat, NULL);
    pthread_cond_destroy(&feed->wake);
    PQfreemem(feed->message);
    if (is_sound) {
        take_leave(feed->link->connection);
    }
}
