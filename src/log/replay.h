/*
 * Replay: the actions that are in force at a version. It streams newest first, and remembers only
 * the keys that it met since the checkpoint, so memory follows those commits and not the table.
 */
#ifndef SILT_LOG_REPLAY_H
#define SILT_LOG_REPLAY_H

#include "log/snapshot.h"
#include "log/walk.h"

/*
 * Action batches with the adds, removes, application transactions and domains that are wanted, one
 * for each key. Nothing is expired, and removed domains are among them. A batch may have other
 * kinds of column than those wanted, but no row is without a wanted action.
 */
silt_status replay_open(RowStream **actions, const Snapshot *snapshot, Wanted wanted,
                        silt_error *err);

/* The same for the sieve's kind of file, less those that it rules out. It is retained. */
silt_status replay_open_sieved(RowStream **actions, const Snapshot *snapshot, Wanted wanted,
                               const FileSieve *sieve, silt_error *err);

/* The same for ACTION_TXN or ACTION_DOMAIN. It ends at a checksum file that lists them, if any
 * does. */
silt_status replay_open_list(RowStream **actions, const Snapshot *snapshot, ActionKind kind,
                             silt_error *err);

/* A replay that ends where the checkpoint begins, for a caller who goes through that itself. */
silt_status replay_open_commits(RowStream **actions, const Snapshot *snapshot, Wanted wanted,
                                silt_error *err);

/* Once that has ended: what is still in force of a batch of the checkpoint; NULL for nothing. */
silt_status replay_reconcile_older(Column **survivors, RowStream *commits, const Column *batch,
                                   silt_error *err);

/* Likewise, but safe on many threads: whether a commit names any file in a column of adds. */
silt_status replay_names_any(bool *is_named, const RowStream *commits, const Column *add,
                             silt_error *err);

/*
 * replay_open_commits for WANT_HELD of `tail`. Older tombstones from before `cutoff` do not
 * survive.
 * `*redefines` is set once a protocol or metadata action is met, so nobody need read them twice.
 */
silt_status replay_open_tail(RowStream **actions, bool *redefines, int64_t cutoff,
                             const Segment *tail, silt_error *err);

/* Both append a uint32_t hash for each key: of a reconciled batch, or that such a replay has met.
 */
silt_status replay_hash_batch(Buffer *hashes, const Column *batch, silt_error *err);
silt_status replay_hash_seen(Buffer *hashes, const RowStream *commits, silt_error *err);

/* Appends a file's path in the one spelling under which replay compares it. */
void replay_append_path_key(Buffer *key, Slice path);

#endif
