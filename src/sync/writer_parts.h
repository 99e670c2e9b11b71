/* What the files of the sync writer share. */
#ifndef SILT_SYNC_WRITER_PARTS_H
#define SILT_SYNC_WRITER_PARTS_H

#include "base/hash.h"
#include "sync/open_table.h"
#include "sync/writer.h"

/* One that the root has a record of. It lives as long as the writer, whose lock guards it. */
typedef struct KnownOrigin KnownOrigin;
struct KnownOrigin {
    Sequence memory;
    Sequence durable;
    uint64_t failures; /* so far: a changeset that began before the last is void */
    bool has_failure;  /* that nobody has taken */
    silt_error failure;
    KnownOrigin *next_untold;
    char name[];
};

/* What one transaction does to one table. */
typedef struct Part {
    OpenTable *table;
    Buffer parcels; /* Parcel. Those before a truncation have no rows, but still bring columns */
    bool truncates;
    Sequence sequence;
    bool is_committed;
} Part;

/* A transaction, open or ended. Freed by mem_release. */
typedef struct Transaction Transaction;
struct Transaction {
    KnownOrigin *origin;
    Buffer parts; /* Part */
    Spill spill;
    size_t weight; /* as the writer counts it against its memory */
    size_t rows;
    uint64_t sequence;
    uint64_t ticket; /* its place among all that have ended */
    int64_t ended_at;
    bool is_forgotten;
    Transaction *next;
};

/* One that waits in writer_flush. */
typedef struct Flusher Flusher;
struct Flusher {
    uint64_t ticket; /* of the last transaction that it waits for */
    silt_error failure;
    Flusher *next;
};

/* Freed by mem_release, after writer_close. */
struct Writer {
    Store *root;
    Arena arena;
    WriterOptions options;
    Lease *claim;
    pthread_t thread;
    pthread_mutex_t work_lock; /* held while tables are written to */

    pthread_mutex_t names_lock; /* over these two lists, which only grow; taken before `lock` */
    HashTable table_names;      /* every spelling of a table's name */
    Buffer tables;              /* OpenTable *, for each */
    HashTable origin_names;
    Buffer origins; /* KnownOrigin * */

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t has_work;
    pthread_cond_t has_progress;
    Transaction *first; /* those that have ended, in order, until they are durable */
    Transaction *last;
    uint64_t tickets;
    uint64_t urgent_ticket; /* those up to it do not wait for others */
    size_t open_weight;
    size_t ended_weight;
    Flusher *flushers;
    KnownOrigin *untold; /* those that have failed while no flush was waiting, the earliest first */
    bool is_closed;
    WriterStats stats;
};

static inline size_t transaction_part_count(const Transaction *transaction)
{
    return BUFFER_COUNT(&transaction->parts, Part);
}

static inline Part *transaction_part(const Transaction *transaction, size_t index)
{
    return &BUFFER_ITEMS(&transaction->parts, Part)[index];
}

/* writer_names.c. What these give lives as long as the writer. */

silt_status writer_find_table(OpenTable **table, Writer *writer, const char *name, silt_error *err);

/* An origin without a record is NULL, unless `records` has one written. */
silt_status writer_find_origin(KnownOrigin **origin, Writer *writer, const char *name, bool records,
                               silt_error *err);

/* writer_queue.c. The caller holds the lock. */

/* Whether so much is held that the open transactions should go to disk. */
bool queue_is_overfull(const Writer *writer);

/* Retains the transaction, which has its sequence. */
void queue_push(Writer *writer, Transaction *transaction, bool is_urgent);

bool queue_is_due(const Writer *writer);

/* Waits until transactions are due. False if the writer is closed instead. */
bool queue_wait_for_work(Writer *writer);

/* Drops the first transactions, which are durable, up to that ticket. */
void queue_pop(Writer *writer, uint64_t ticket);

/* Drops a transaction and the later ones of its origin. */
void queue_forget(Writer *writer, const Transaction *from, const silt_error *cause);

/* writer_round.c. Commits the first of the transactions, or else forgets some. */
void writer_run_round(Writer *writer);

/* writer.c. Counts a commit, and tells the observer. */
void writer_note_commit(Writer *writer, const OpenTable *table, const char *operation,
                        const Commit *commit, int64_t micros);

#endif
