/*
 * A claim without a lock service. PATH/N is the Nth holder's: it is made by a conditional put, and
 * rewritten every few seconds. The highest number counts. Its holder is gone if it says so, if it
 * was a process of this machine that has ended, or if it stays the same for long.
 */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "base/uuid.h"
#include "store/remote_parts.h"

#define BEAT_SECONDS 3
#define SILENCE_MICROS (20 * MICROS_PER_SECOND)
#define LOOK_MICROS (MICROS_PER_SECOND / 2)

/* The text is "VERSION MACHINE PID UUID BEAT", or this. */
#define RELEASED "1 released\n"

typedef struct Text {
    char text[256];
} Text;

typedef struct RemoteClaim {
    Lease claim;
    RemoteStore *remote;
    RemoteKey folder; /* with a slash at its end */
    Text machine;
    UuidText id;
    int64_t number;
    int64_t beats;
    _Atomic int64_t heard_at; /* when the last beat that found the claim still held began */
    bool has_applied;         /* for its number, with a put that may have landed */
    bool is_beating;
    bool is_released;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_ended;
} RemoteClaim;

typedef struct HolderKey {
    char text[sizeof(RemoteKey) + 24];
} HolderKey;

static HolderKey key_of(const RemoteClaim *self, int64_t number)
{
    HolderKey key;
    (void)snprintf(key.text, sizeof key.text, "%s%020" PRId64, self->folder.text, number);
    return key;
}

/* Process ids mean the same only within one boot and one namespace. */
static Text name_machine(const UuidText *fallback)
{
    char boot[40] = "";
    struct stat space;
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    const bool is_known =
        file && fread(boot, 1, 36, file) == 36 && stat("/proc/self/ns/pid", &space) == 0;
    if (file) {
        (void)fclose(file);
    }
    Text machine;
    (void)snprintf(machine.text, sizeof machine.text, "%s/%ju", is_known ? boot : fallback->text,
                   is_known ? (uintmax_t)space.st_ino : 0);
    return machine;
}

static Text own_text(const RemoteClaim *self)
{
    Text own;
    (void)snprintf(own.text, sizeof own.text, "1 %.100s %d %s %" PRId64 "\n", self->machine.text,
                   (int)getpid(), self->id.text, self->beats);
    return own;
}

static silt_status note_highest(void *highest, const char *key, const silt_object_info *info,
                                silt_error *err)
{
    (void)err;
    const char *slash = strrchr(key, '/');
    const int64_t number = info && slash ? strtoll(slash + 1, NULL, 10) : 0;
    *(int64_t *)highest = MAX(*(int64_t *)highest, MIN(number, INT64_MAX - 1));
    return SILT_OK;
}

/* 0 if there has been no holder. */
static silt_status find_highest(int64_t *highest, const RemoteClaim *self, silt_error *err)
{
    const silt_object_query query = {.prefix = self->folder.text, .after = "", .is_shallow = true};
    *highest = 0;
    return bucket_list(self->remote->bucket, &query, note_highest, highest, err);
}

static silt_status read_holder(Text *holder, const RemoteClaim *self, int64_t number,
                               silt_error *err)
{
    silt_object_info info;
    *holder = (Text){""};
    return bucket_get(holder->text, &info, self->remote->bucket, key_of(self, number).text, NULL, 0,
                      sizeof holder->text - 1, err);
}

static bool has_gone(const RemoteClaim *self, const Text *holder)
{
    const size_t size = strlen(self->machine.text);
    if (strncmp(holder->text, "1 ", 2) != 0 ||
        strncmp(holder->text + 2, self->machine.text, size) != 0 || holder->text[size + 2] != ' ') {
        return strcmp(holder->text, RELEASED) == 0;
    }
    const long process = strtol(holder->text + size + 2, NULL, 10);
    return process > 0 && process <= INT_MAX && kill((pid_t)process, 0) != 0 && errno == ESRCH;
}

static silt_status refuse(const RemoteClaim *self, silt_error *err)
{
    return FAIL(err, SILT_ERROR_CONFLICT, "%s/%s is held", self->remote->bucket->name,
                self->folder.text);
}

static silt_status outwait(const RemoteClaim *self, int64_t number, silt_error *err)
{
    Text first = {""};
    for (const int64_t start = clock_steady_micros();;) {
        Text holder;
        const silt_status status = read_holder(&holder, self, number, err);
        TRY(status == SILT_ERROR_NOT_FOUND ? refuse(self, err) : status);
        if (has_gone(self, &holder)) {
            return SILT_OK;
        }
        if (first.text[0] && strcmp(holder.text, first.text) != 0) {
            return refuse(self, err);
        }
        if (clock_steady_micros() - start > SILENCE_MICROS) {
            return SILT_OK;
        }
        first = holder;
        clock_sleep_micros(LOOK_MICROS);
    }
}

static silt_status take_next(RemoteClaim *self, silt_error *err)
{
    Bucket *bucket = self->remote->bucket;
    const Text own = own_text(self);
    silt_put_outcome outcome = SILT_PUT_UNKNOWN;
    silt_object_info info;
    Text holder = own;
    int64_t highest = 0;
    self->has_applied = true;
    TRY(bucket_put_if_absent(&outcome, &info, bucket, key_of(self, self->number).text,
                             slice_of(own.text), err));
    TRY(outcome == SILT_PUT_WON ? SILT_OK : read_holder(&holder, self, self->number, err));
    /* The number may have been free only because a later holder had cleared it away. */
    TRY(find_highest(&highest, self, err));
    if (strcmp(holder.text, own.text) != 0 || highest != self->number) {
        return refuse(self, err);
    }
    const HolderKey before = key_of(self, self->number - 1);
    const char *key = before.text;
    return bucket_remove(bucket, &key, self->number > 1, err);
}

static silt_status look_for_successor(RemoteClaim *self, silt_error *err)
{
    int64_t highest = 0;
    TRY(find_highest(&highest, self, err));
    if (highest > self->number) {
        self->claim.is_lost = true;
    }
    return SILT_OK;
}

static void beat(RemoteClaim *self)
{
    const int64_t start = clock_steady_micros();
    self->beats++;
    const Text own = own_text(self);
    const silt_status status =
        bucket_put(self->remote->bucket, key_of(self, self->number).text, slice_of(own.text), NULL);
    if (look_for_successor(self, NULL) == SILT_OK && status == SILT_OK) {
        self->heard_at = start;
    }
}

/* A process that wakes from a long pause may get to its writes before its next beat. */
static silt_status confirm(Lease *lease, silt_error *err)
{
    RemoteClaim *self = (RemoteClaim *)lease;
    const bool is_fresh = clock_steady_micros() - self->heard_at < SILENCE_MICROS / 2;
    return is_fresh ? SILT_OK : look_for_successor(self, err);
}

static bool wait_for_beat(RemoteClaim *self)
{
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    due.tv_sec += BEAT_SECONDS;
    pthread_mutex_lock(&self->lock);
    for (int outcome = 0; !self->is_released && outcome != ETIMEDOUT;) {
        outcome = pthread_cond_timedwait(&self->has_ended, &self->lock, &due);
    }
    const bool is_due = !self->is_released;
    pthread_mutex_unlock(&self->lock);
    return is_due;
}

static void *run_beats(void *argument)
{
    RemoteClaim *self = argument;
    while (!self->claim.is_lost && wait_for_beat(self)) {
        beat(self);
    }
    return NULL;
}

/* Also after a failure part-way, or the next try of this very process would have to outwait it. */
static void give_up(const RemoteClaim *self)
{
    const CancelScope scope = cancel_scope_grant_grace();
    Text holder;
    if (self->is_beating || (read_holder(&holder, self, self->number, NULL) == SILT_OK &&
                             strcmp(holder.text, own_text(self).text) == 0)) {
        (void)bucket_put(self->remote->bucket, key_of(self, self->number).text, slice_of(RELEASED),
                         NULL);
    }
    (void)cancel_scope_set(scope);
}

static void finalize(void *object)
{
    RemoteClaim *self = object;
    if (self->is_beating) {
        pthread_mutex_lock(&self->lock);
        self->is_released = true;
        pthread_cond_signal(&self->has_ended);
        pthread_mutex_unlock(&self->lock);
        pthread_join(self->thread, NULL);
    }
    if (self->has_applied) {
        give_up(self);
    }
    pthread_cond_destroy(&self->has_ended);
    pthread_mutex_destroy(&self->lock);
    mem_release(self->remote);
}

static silt_status acquire(RemoteClaim *self, const char *path, silt_error *err)
{
    char probe[256];
    (void)snprintf(probe, sizeof probe, "%s-probe", path);
    TRY(remote_check_trusted(self->remote, probe, err));
    TRY(remote_key(&self->folder, self->remote, path, err));
    memcpy(self->folder.text + MIN(strlen(self->folder.text), sizeof self->folder.text - 2), "/",
           2);
    TRY(uuid_random_text(&self->id, err));
    self->machine = name_machine(&self->id);
    TRY(find_highest(&self->number, self, err));
    TRY(self->number > 0 ? outwait(self, self->number, err) : SILT_OK);
    self->number++;
    self->heard_at = clock_steady_micros();
    self->claim.confirm = confirm;
    TRY(take_next(self, err));
    TRY(thread_start(&self->thread, run_beats, self, err));
    self->is_beating = true;
    return SILT_OK;
}

silt_status remote_claim(Lease **claim, Store *store, const char *path, silt_error *err)
{
    RemoteClaim *self = mem_object(store->rt->mem, sizeof *self, finalize);
    TRY(allocated(self, err));
    self->remote = mem_retain(store);
    pthread_mutex_init(&self->lock, NULL);
    thread_init_steady(&self->has_ended);
    const silt_status status = acquire(self, path, err);
    *claim = status == SILT_OK ? mem_retain(self) : NULL;
    mem_release(self);
    return status;
}
