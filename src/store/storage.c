#include "store/storage.h"

#include "base/utf8.h"
#include "store/cloud_load.h"
#include "store/local.h"
#include "store/remote.h"
#include "store/uri.h"

#define REQUEST_THREADS 32
#define READER_THREADS 8

/* Reading may take this twice and writing once, which fits in the quarter that a writer leaves. */
#define TRANSIT_SHARE 16
#define LEAST_TRANSIT_BYTES (4 * MIB)
#define MOST_TRANSIT_BYTES (64 * MIB)

/* Those of tables that are still open stay in use, only no longer shared with new ones. */
#define MOST_CLOUD_BUCKETS 16

typedef struct KnownBucket {
    Bucket *bucket;
    Buffer options; /* each key and value with its NUL */
    bool is_embedders;
} KnownBucket;

static size_t bucket_count(const Storage *storage)
{
    return BUFFER_COUNT(&storage->buckets, KnownBucket);
}

static KnownBucket *bucket_at(const Storage *storage, size_t index)
{
    return &BUFFER_ITEMS(&storage->buckets, KnownBucket)[index];
}

static void forget_bucket(Storage *storage, size_t index)
{
    KnownBucket *known = bucket_at(storage, index);
    mem_release(known->bucket);
    buffer_free(&known->options);
    storage->buckets.size -= sizeof *known;
    memmove(known, known + 1, (bucket_count(storage) - index) * sizeof *known);
}

static void finalize(void *object)
{
    Storage *storage = object;
    mem_release(storage->objects);
    while (bucket_count(storage) > 0) {
        forget_bucket(storage, 0);
    }
    buffer_free(&storage->buckets);
    mem_release(storage->readers);
    mem_release(storage->requests);
    pthread_mutex_destroy(&storage->lock);
    mem_release(storage->disk);
    mem_release(storage->cache);
    mem_release(storage->rt);
}

silt_status storage_new(Storage **storage, Runtime *rt, Cache *cache, DiskCache *disk,
                        silt_error *err)
{
    Storage *made = mem_object(rt->mem, sizeof *made, finalize);
    TRY(allocated(made, err));
    made->rt = mem_retain(rt);
    made->cache = mem_retain(cache);
    made->disk = mem_retain(disk);
    made->transit_bytes = MOST_TRANSIT_BYTES;
    made->buckets = buffer_make(rt->mem);
    pthread_mutex_init(&made->lock, NULL);
    *storage = made;
    return SILT_OK;
}

static silt_status make_pools(Storage *storage, silt_error *err)
{
    Allocator *mem = storage->rt->mem;
    if (!storage->requests) {
        storage->requests = pool_new(mem, REQUEST_THREADS);
    }
    if (!storage->readers) {
        storage->readers = pool_new(mem, MAX(READER_THREADS, pool_threads(storage->rt->pool)));
    }
    TRY(allocated(storage->requests ? storage->readers : NULL, err));
    TRY(storage->objects ? SILT_OK : objects_new(&storage->objects, mem, storage->requests, err));
    objects_limit_read_ahead(storage->objects, storage->transit_bytes);
    return SILT_OK;
}

void storage_limit_memory(Storage *storage, size_t bytes)
{
    const size_t share = MAX(bytes / TRANSIT_SHARE, LEAST_TRANSIT_BYTES);
    pthread_mutex_lock(&storage->lock);
    if (share < storage->transit_bytes) {
        storage->transit_bytes = share;
    }
    if (storage->objects) {
        objects_limit_read_ahead(storage->objects, storage->transit_bytes);
    }
    pthread_mutex_unlock(&storage->lock);
}

/* Takes `calls` and the options of `known` over, also on failure. */
static silt_status add_bucket(Storage *storage, KnownBucket known, Slice name,
                              const silt_store *calls, silt_error *err)
{
    silt_status status = SILT_OK;
    SILT_TRY(bucket_new(&known.bucket, storage->rt, name, calls, storage->disk, err));
    SILT_TRY(make_pools(storage, err));
    SILT_TRY(allocated(buffer_reserve(&storage->buckets, sizeof known), err));
    buffer_append(&storage->buckets, &known, sizeof known);
    return SILT_OK;
done:
    mem_release(known.bucket);
    buffer_free(&known.options);
    return status;
}

silt_status storage_add_bucket(Storage *storage, const char *name, const silt_store *calls,
                               silt_error *err)
{
    pthread_mutex_lock(&storage->lock);
    const silt_status status =
        add_bucket(storage, (KnownBucket){.is_embedders = true}, slice_of(name), calls, err);
    pthread_mutex_unlock(&storage->lock);
    return status;
}

static void pass_warning(void *rt, const char *message)
{
    runtime_warn(rt, "%s", message);
}

static void pass_information(void *rt, const char *message)
{
    runtime_log(rt, SEVERITY_INFO, "%s", message);
}

static bool is_cancelled(void *rt)
{
    return runtime_is_cancelled(rt);
}

static silt_status open_cloud(silt_store *calls, CloudAccount *account, const Storage *storage,
                              const Url *url, StorageOptions options, silt_error *err)
{
    Buffer authority = buffer_make(storage->rt->mem);
    buffer_append_slice(&authority, url->authority);
    CloudRequest request = {
        .version = SILT_VERSION_TEXT,
        .authority = buffer_text(&authority),
        .options = options.items,
        .option_count = options.count,
        .host = {is_cancelled, pass_warning, pass_information, storage->rt},
    };
    CloudOpen *open = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(buffer_check(&authority, err));
    status = cloud_find_kind(&request.kind, url->scheme, err);
    SILT_TRY(WITH_PLACE(status, err, "%.*s%.*s", SLICE_ARGS(url->bucket), SLICE_ARGS(url->path)));
    SILT_TRY(cloud_load(&open, err));
    SILT_TRY(open(calls, account, &request, err));
done:
    buffer_free(&authority);
    return status;
}

static void make_room_for_cloud(Storage *storage)
{
    size_t count = 0;
    for (size_t i = bucket_count(storage); i-- > 0;) {
        if (!bucket_at(storage, i)->is_embedders && ++count >= MOST_CLOUD_BUCKETS) {
            forget_bucket(storage, i);
        }
    }
}

/* Tables in one bucket, with the same options, share its connections and credentials. */
static silt_status find_bucket(Bucket **bucket, Storage *storage, const Url *url,
                               StorageOptions options, silt_error *err)
{
    KnownBucket made = {.options = buffer_make(storage->rt->mem)};
    for (size_t i = 0; i < options.count; i++) {
        buffer_append(&made.options, options.items[i].key, strlen(options.items[i].key) + 1);
        buffer_append(&made.options, options.items[i].value, strlen(options.items[i].value) + 1);
    }
    silt_store calls = {0};
    CloudAccount account;
    silt_status status = SILT_OK;
    SILT_TRY(buffer_check(&made.options, err));
    for (size_t i = bucket_count(storage); i-- > 0;) {
        const KnownBucket *known = bucket_at(storage, i);
        if (slice_is(url->bucket, known->bucket->name) &&
            (known->is_embedders ||
             slice_equals(buffer_slice(&known->options), buffer_slice(&made.options)))) {
            *bucket = mem_retain(known->bucket);
            goto done;
        }
    }
    SILT_TRY(open_cloud(&calls, &account, storage, url, options, err));
    make_room_for_cloud(storage);
    TRY(add_bucket(storage, made, url->bucket, &calls, err));
    *bucket = mem_retain(bucket_at(storage, bucket_count(storage) - 1)->bucket);
    (*bucket)->account = account;
    return SILT_OK;
done:
    buffer_free(&made.options);
    return status;
}

static silt_status open_remote(Store **store, Storage *storage, const Url *url,
                               StorageOptions options, silt_error *err)
{
    /* Neither is quoted, as these are the places where people put secrets. */
    if (memchr(url->authority.data, ':', url->authority.size) ||
        memchr(url->bucket.data, '?', url->bucket.size + url->path.size)) {
        return FAIL(err, SILT_ERROR_USAGE,
                    "a table's URL takes no port, password or query; give endpoints and "
                    "credentials as storage options, and write a \"?\" in a name as %%3F");
    }
    Bucket *bucket = NULL;
    pthread_mutex_lock(&storage->lock);
    silt_status status = find_bucket(&bucket, storage, url, options, err);
    pthread_mutex_unlock(&storage->lock);
    status = status == SILT_OK ? remote_store_open(store, storage, bucket, url->path, err) : status;
    mem_release(bucket);
    return status;
}

static silt_status open_local(Store **store, Runtime *rt, Slice location, silt_error *err)
{
    if (uri_scheme(location).size == 0) {
        return local_store_open(store, rt, location, err);
    }
    if (!utf8_same_name(uri_scheme(location), slice_of("file"))) {
        return FAIL(err, SILT_ERROR_NOT_FOUND, "%s: a URL has the form %.*s://BUCKET/PATH",
                    uri_without_secrets(location).text, SLICE_ARGS(uri_scheme(location)));
    }
    Buffer path = buffer_make(rt->mem);
    silt_status status = SILT_OK;
    SILT_TRY(uri_resolve(&path, location, err));
    SILT_TRY(local_store_open(store, rt, buffer_slice(&path), err));
done:
    buffer_free(&path);
    return status;
}

silt_status storage_open(Store **store, Storage *storage, const char *location,
                         StorageOptions options, silt_error *err)
{
    Url url;
    if (!location[0]) {
        return FAIL(err, SILT_ERROR_USAGE, "the table's location is empty");
    }
    TRY(uri_split_remote(&url, slice_of(location))
            ? open_remote(store, storage, &url, options, err)
            : open_local(store, storage->rt, slice_of(location), err));
    (*store)->cache = mem_retain(storage->cache);
    return SILT_OK;
}
