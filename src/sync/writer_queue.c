/*
 * The transactions that have ended, and when they are due. Of the memory, a commit starts at three
 * eighths, so that as much again can come in while it runs; intake is turned back at three
 * quarters, and the rest is for the messages that are already on their way.
 */
#include <time.h>

#include "base/clock.h"
#include "sync/writer_parts.h"

#define CANCEL_CHECK_MICROS 20000

static size_t eighths(const Writer *writer, size_t count)
{
    return writer->options.max_memory / 8 * count;
}

static bool is_short_of_room(const Writer *writer)
{
    return writer->first && writer->open_weight + writer->ended_weight >= eighths(writer, 6);
}

bool queue_is_overfull(const Writer *writer)
{
    return writer->open_weight > eighths(writer, 4) ||
           writer->open_weight + writer->ended_weight > writer->options.max_memory;
}

static bool is_pressing(const Writer *writer)
{
    return writer->first->ticket <= writer->urgent_ticket ||
           writer->ended_weight >= eighths(writer, 3) || is_short_of_room(writer);
}

static int64_t deadline_after(int64_t start, int64_t millis)
{
    return start + MIN(millis, INT64_MAX / 4 / MICROS_PER_MILLI) * MICROS_PER_MILLI;
}

static void wait_until(pthread_cond_t *event, Writer *writer, int64_t deadline)
{
    const struct timespec time = {deadline / MICROS_PER_SECOND,
                                  deadline % MICROS_PER_SECOND * 1000};
    pthread_cond_timedwait(event, &writer->lock, &time);
}

/* It may return early. False if the caller's own call is cancelled, which stops no commit. */
static bool wait_for_progress(Writer *writer, int64_t deadline)
{
    if (cancel_scope_is_cancelled()) {
        return false;
    }
    const int64_t next_look = clock_steady_micros() + CANCEL_CHECK_MICROS;
    wait_until(&writer->has_progress, writer, MIN(deadline, next_look));
    return true;
}

void queue_push(Writer *writer, Transaction *transaction, bool is_urgent)
{
    const bool was_empty = !writer->first;
    transaction->ticket = ++writer->tickets;
    transaction->ended_at = clock_steady_micros();
    *(writer->last ? &writer->last->next : &writer->first) = mem_retain(transaction);
    writer->last = transaction;
    writer->ended_weight += transaction->weight;
    writer->urgent_ticket = is_urgent ? transaction->ticket : writer->urgent_ticket;
    writer->stats.transactions++;
    transaction->origin->memory =
        sequence_raised(transaction->origin->memory, transaction->sequence);
    if (was_empty || is_pressing(writer)) {
        pthread_cond_signal(&writer->has_work);
    }
}

static int64_t due_time(const Writer *writer)
{
    return deadline_after(writer->first->ended_at, writer->options.max_lag);
}

bool queue_is_due(const Writer *writer)
{
    return writer->first && (is_pressing(writer) || clock_steady_micros() >= due_time(writer));
}

bool queue_wait_for_work(Writer *writer)
{
    while (!writer->is_closed && !queue_is_due(writer)) {
        if (writer->first) {
            wait_until(&writer->has_work, writer, due_time(writer));
        } else {
            pthread_cond_wait(&writer->has_work, &writer->lock);
        }
    }
    return !writer->is_closed;
}

static void unlink_transaction(Writer *writer, Transaction **link)
{
    Transaction *transaction = *link;
    *link = transaction->next;
    writer->ended_weight -= transaction->weight;
    writer->stats.rows_buffered -= (int64_t)transaction->rows;
    mem_release(transaction);
}

void queue_pop(Writer *writer, uint64_t ticket)
{
    while (writer->first && writer->first->ticket <= ticket) {
        unlink_transaction(writer, &writer->first);
    }
    writer->last = writer->first ? writer->last : NULL;
    pthread_cond_broadcast(&writer->has_progress);
}

/* False if none waits for that transaction. */
static bool tell_flushers(const Writer *writer, uint64_t ticket, const silt_error *cause)
{
    bool is_told = false;
    for (Flusher *flusher = writer->flushers; flusher; flusher = flusher->next) {
        is_told |= ticket <= flusher->ticket;
        if (ticket <= flusher->ticket && flusher->failure.status == SILT_OK) {
            flusher->failure = *cause;
        }
    }
    return is_told;
}

static void keep_for_next_flush(Writer *writer, KnownOrigin *origin)
{
    KnownOrigin **link = &writer->untold;
    while (*link && *link != origin) {
        link = &(*link)->next_untold;
    }
    *link = origin;
}

/* A commit may start, and fail, between the end of a transaction and the flush that is for it. */
static void tell_earlier_failure(Writer *writer, Flusher *flusher)
{
    while (writer->untold) {
        KnownOrigin *origin = writer->untold;
        writer->untold = origin->next_untold;
        origin->next_untold = NULL;
        if (origin->has_failure && flusher->failure.status == SILT_OK) {
            flusher->failure = origin->failure;
        }
    }
}

void queue_forget(Writer *writer, const Transaction *from, const silt_error *cause)
{
    KnownOrigin *origin = from->origin;
    const uint64_t ticket = from->ticket;
    origin->memory = origin->durable;
    origin->failures++;
    origin->has_failure = true;
    origin->failure = *cause;
    writer->stats.failures++;
    writer->last = NULL;
    for (Transaction **link = &writer->first; *link;) {
        Transaction *transaction = *link;
        if (transaction->origin == origin && transaction->ticket >= ticket) {
            transaction->is_forgotten = true;
            unlink_transaction(writer, link);
            continue;
        }
        if (transaction->origin == origin) {
            origin->memory = sequence_raised(origin->memory, transaction->sequence);
        }
        writer->last = transaction;
        link = &transaction->next;
    }
    /* What made them due may have gone with the others. */
    writer->urgent_ticket = MAX(writer->urgent_ticket, ticket);
    if (!tell_flushers(writer, ticket, cause)) {
        keep_for_next_flush(writer, origin);
    }
    pthread_cond_broadcast(&writer->has_progress);
}

silt_status writer_flush(Writer *writer, silt_error *err)
{
    pthread_mutex_lock(&writer->lock);
    Flusher flusher = {.ticket = writer->tickets, .next = writer->flushers};
    writer->flushers = &flusher;
    tell_earlier_failure(writer, &flusher);
    writer->urgent_ticket = writer->tickets;
    pthread_cond_signal(&writer->has_work);
    bool is_cancelled = false;
    while (!is_cancelled && writer->first && writer->first->ticket <= flusher.ticket) {
        is_cancelled = !wait_for_progress(writer, INT64_MAX);
    }
    Flusher **link = &writer->flushers;
    while (*link != &flusher) {
        link = &(*link)->next;
    }
    *link = flusher.next;
    pthread_mutex_unlock(&writer->lock);
    TRY(error_forward(err, &flusher.failure));
    return is_cancelled ? runtime_check(writer->root->rt, err) : SILT_OK;
}

bool writer_wait_for_room(Writer *writer, int64_t timeout)
{
    const int64_t deadline = deadline_after(clock_steady_micros(), timeout);
    pthread_mutex_lock(&writer->lock);
    if (is_short_of_room(writer)) {
        pthread_cond_signal(&writer->has_work);
    }
    bool is_cancelled = false;
    while (!is_cancelled && is_short_of_room(writer) && clock_steady_micros() < deadline) {
        is_cancelled = !wait_for_progress(writer, deadline);
    }
    const bool has_room = !is_short_of_room(writer);
    pthread_mutex_unlock(&writer->lock);
    return has_room;
}

WriterStats writer_stats(Writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    WriterStats stats = writer->stats;
    stats.bytes_buffered = (int64_t)(writer->open_weight + writer->ended_weight);
    if (writer->first) {
        stats.lag = (clock_steady_micros() - writer->first->ended_at) / MICROS_PER_MILLI;
    }
    pthread_mutex_unlock(&writer->lock);
    return stats;
}
