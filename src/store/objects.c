#include "store/objects.h"

#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"
#include "store/objects_parts.h"

/* About what comes in the time that a request takes to be answered. */
#define WHOLE_BYTES ((int64_t)MIB)
#define WHOLE_TEXT_BYTES ((int64_t)(4 * MIB))

#define KEPT_BYTES (32 * MIB)
#define KEPT_SHARE 4 /* of the memory limit */

static void finalize_object(void *block)
{
    Object *object = block;
    pool_abandon(object->requests, &object->task);
    pthread_mutex_destroy(&object->lock);
    mem_release(object->bytes);
    mem_release(object->failure);
    mem_release(object->bucket);
}

/* In the child of a fork, requests that were under way never end. So all are given up. */
static void lock(Objects *objects)
{
    if (objects->process != getpid()) {
        pthread_mutex_init(&objects->lock, NULL);
        objects->count = 0;
        objects->weight = 0;
        objects->process = getpid();
    }
    pthread_mutex_lock(&objects->lock);
}

static Object *take_out(Objects *objects, size_t index)
{
    Object *object = objects->kept[index];
    objects->count--;
    objects->weight -= object->weight;
    memmove(&objects->kept[index], &objects->kept[index + 1],
            (objects->count - index) * sizeof(Object *));
    return object;
}

/* One that is still loading stays: releasing it would wait, perhaps for this very thread. */
static void drop_loaded(void *state)
{
    Objects *objects = state;
    lock(objects);
    for (size_t i = objects->count; i-- > 0;) {
        if (pool_is_done(objects->requests, &objects->kept[i]->task)) {
            mem_release(take_out(objects, i));
        }
    }
    pthread_mutex_unlock(&objects->lock);
}

static void finalize(void *block)
{
    Objects *objects = block;
    allocator_remove_yielder(objects->mem, &objects->yielder);
    lock(objects);
    pthread_mutex_unlock(&objects->lock);
    /* The newest first, as their requests may still be dropped unsent. */
    while (objects->count > 0) {
        mem_release(objects->kept[--objects->count]);
    }
    pthread_mutex_destroy(&objects->lock);
    mem_release(objects->requests);
}

silt_status objects_new(Objects **objects, Allocator *mem, Pool *requests, silt_error *err)
{
    Objects *made = mem_object(mem, sizeof *made, finalize);
    TRY(allocated(made, err));
    made->mem = mem;
    made->requests = mem_retain(requests);
    made->budget.requests = requests;
    made->process = getpid();
    pthread_mutex_init(&made->lock, NULL);
    made->yielder = (Yielder){.give_way = drop_loaded, .state = made};
    allocator_add_yielder(mem, &made->yielder);
    *objects = made;
    return SILT_OK;
}

void objects_limit_read_ahead(Objects *objects, size_t bytes)
{
    objects->budget.limit = bytes;
}

static uint64_t identify(const Bucket *bucket, const char *key, uint64_t version)
{
    return hash_integer(hash_integer(hash_bytes(key, strlen(key)) + (uintptr_t)bucket) + version);
}

static ByteRange first_range(int64_t size, bool is_read_whole)
{
    const int64_t most = is_read_whole ? WHOLE_TEXT_BYTES : WHOLE_BYTES;
    if (size < 0) {
        return (ByteRange){0, (size_t)WHOLE_BYTES};
    }
    if (size > most && !is_read_whole) {
        return (ByteRange){size - TAIL_BYTES, (size_t)TAIL_BYTES};
    }
    return (ByteRange){0, (size_t)MAX(MIN(size, most), 1)};
}

static Object *object_new(const Objects *objects, const ObjectRef *ref)
{
    const size_t size = strlen(ref->bucket->name) + strlen(ref->key) + 2;
    Object *object = mem_object(objects->mem, sizeof *object + size, finalize_object);
    if (!object) {
        return NULL;
    }
    object->bucket = mem_retain(ref->bucket);
    object->requests = objects->requests;
    object->identity = identify(ref->bucket, ref->key, ref->version);
    object->weight = first_range(ref->size, ref->is_read_whole).size;
    pthread_mutex_init(&object->lock, NULL);
    (void)snprintf(object->name, size, "%s/%s", ref->bucket->name, ref->key);
    object->ref = *ref;
    object->ref.key = object->name + strlen(ref->bucket->name) + 1;
    if (ref->listed) {
        object->info = *ref->listed;
        object->ref.listed = &object->info;
    }
    return object;
}

static silt_status load_range(Object *object, int64_t size, bool is_known, silt_error *err)
{
    const ByteRange range = first_range(size, object->ref.is_read_whole);
    const silt_object_info known = object->info;
    Allocator *mem = object->bucket->rt->mem;
    mem_release(object->bytes);
    object->bytes = mem_alloc(mem, range.size);
    TRY(allocated(object->bytes, err));
    TRY(bucket_get(object->bytes, &object->info, object->bucket, object->ref.key,
                   is_known ? &known : NULL, range.offset, range.size, err));
    object->start = MIN(range.offset, object->info.size_bytes);
    object->end = MIN(range.offset + (int64_t)range.size, object->info.size_bytes);
    const size_t got = (size_t)(object->end - object->start);
    char *fitted = got < range.size / 2 ? mem_alloc(mem, got) : NULL;
    if (fitted) {
        memcpy(fitted, object->bytes, got);
        mem_release(object->bytes);
        object->bytes = fitted;
    }
    return SILT_OK;
}

/* The disk cache goes by the ETag, which costs a request where no listing has given it. */
static silt_status load(Object *object, silt_error *err)
{
    Bucket *bucket = object->bucket;
    if (bucket->disk && object->ref.version != 0) {
        TRY(object->ref.listed ? SILT_OK
                               : bucket_head(&object->info, bucket, object->ref.key, err));
        const silt_status status = load_range(object, object->info.size_bytes, true, err);
        if (status != SILT_ERROR_NOT_FOUND) {
            return status;
        }
    }
    return load_range(object, object->ref.size, false, err);
}

static void run_load(void *argument)
{
    Object *object = argument;
    silt_error failure;
    object->status = load(object, &failure);
    if (object->status != SILT_OK) {
        object->failure = mem_alloc(object->bucket->rt->mem, sizeof failure);
    }
    if (object->failure) {
        *object->failure = failure;
    }
}

/* Takes it out of those that are kept, for the caller to release or to put back; or gives NULL. */
static Object *take_kept(Objects *objects, const Object *like)
{
    for (size_t i = objects->count; i-- > 0;) {
        const Object *kept = objects->kept[i];
        if (kept->identity == like->identity && kept->bucket == like->bucket &&
            strcmp(kept->name, like->name) == 0) {
            return take_out(objects, i);
        }
    }
    return NULL;
}

static void put_last(Objects *objects, Object *object)
{
    objects->kept[objects->count++] = object;
    objects->weight += object->weight;
}

/* Releasing one may wait for its request, so that is not done under the lock. */
static void trim(Objects *objects)
{
    const size_t most = allocator_share(objects->mem, KEPT_SHARE, KEPT_BYTES);
    for (;;) {
        lock(objects);
        const bool is_over = objects->count > KEPT_COUNT / 2 || objects->weight > most;
        Object *oldest = is_over ? take_out(objects, 0) : NULL;
        pthread_mutex_unlock(&objects->lock);
        if (!oldest) {
            return;
        }
        mem_release(oldest);
    }
}

/* Takes `made` over, and gives the one that is kept of it. A new one is loaded if `loads`. */
static Object *enter(Objects *objects, Object *made, bool loads)
{
    lock(objects);
    Object *kept = take_kept(objects, made);
    if (!kept && loads) {
        pool_submit(objects->requests, &made->task, made, run_load, made);
    }
    Object *object = kept ? kept : mem_retain(made);
    if (objects->count < KEPT_COUNT) {
        put_last(objects, mem_retain(object));
    }
    pthread_mutex_unlock(&objects->lock);
    mem_release(made);
    trim(objects);
    return object;
}

void objects_discard(Objects *objects, const Object *object)
{
    lock(objects);
    Object *kept = take_kept(objects, object);
    pthread_mutex_unlock(&objects->lock);
    mem_release(kept);
}

void objects_reweigh(Objects *objects, Object *object, size_t weight)
{
    lock(objects);
    for (size_t i = 0; i < objects->count; i++) {
        if (objects->kept[i] == object) {
            objects->weight = objects->weight - object->weight + weight;
        }
    }
    object->weight = weight;
    pthread_mutex_unlock(&objects->lock);
}

static Object *find_or_load(Objects *objects, Object *made)
{
    if (made->ref.version != 0) {
        Object *object = enter(objects, mem_retain(made), true);
        pool_wait(objects->requests, &object->task);
        if (object == made || object->status == SILT_OK) {
            mem_release(made);
            return object;
        }
        /* That failure may be an old one. */
        objects_discard(objects, object);
        mem_release(object);
    }
    run_load(made);
    made->identity = identify(made->bucket, made->ref.key, bucket_tag(&made->info));
    if (made->status == SILT_OK && made->info.etag[0]) {
        mem_release(enter(objects, mem_retain(made), false));
    }
    return made;
}

silt_status objects_open(Source **source, silt_object_info *info, Objects *objects,
                         const ObjectRef *ref, silt_error *err)
{
    Object *object = object_new(objects, ref);
    TRY(allocated(object, err));
    object = find_or_load(objects, object);
    silt_status status = object->status;
    if (status != SILT_OK) {
        objects_discard(objects, object);
        status = object->failure ? error_forward(err, object->failure) : allocated(NULL, err);
    } else {
        status = object_source_open(source, objects, object, err);
    }
    if (info) {
        *info = object->info;
    }
    mem_release(object);
    return status;
}

void objects_expect(Objects *objects, const ObjectRef *ref)
{
    Object *object = ref->version ? object_new(objects, ref) : NULL;
    mem_release(object ? enter(objects, object, true) : NULL);
}

void objects_keep(Objects *objects, Bucket *bucket, const char *key, const silt_object_info *info,
                  Slice bytes)
{
    if (!info->etag[0] || info->size_bytes > WHOLE_TEXT_BYTES) {
        return;
    }
    const ObjectRef ref = {bucket, key, bucket_tag(info), info->size_bytes, info, true};
    Object *object = object_new(objects, &ref);
    if (object) {
        object->bytes = mem_alloc(objects->mem, bytes.size);
    }
    if (object && object->bytes) {
        memcpy(object->bytes, bytes.data, bytes.size);
        object->end = info->size_bytes;
        object = enter(objects, object, false);
    }
    mem_release(object);
}
