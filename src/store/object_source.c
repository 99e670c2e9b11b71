/* Reading a remote object: from the bytes that are kept of it, or else by request. */
#include "store/objects_parts.h"

/* A read this near the end is of the footer or an index, and all that follows it is kept too. */
#define MOST_TAIL_BYTES ((int64_t)(4 * MIB))

typedef struct ObjectSource {
    Source source;
    Objects *objects;
    Object *object;
} ObjectSource;

static silt_status fetch(void *out, const ObjectSource *self, int64_t offset, size_t size,
                         silt_error *err)
{
    const Object *object = self->object;
    silt_object_info info;
    const silt_status status =
        bucket_get(out, &info, object->bucket, object->ref.key, &object->info, offset, size, err);
    if (status == SILT_ERROR_NOT_FOUND) {
        objects_discard(self->objects, object);
    }
    return status;
}

/* The caller holds the object's lock. */
static silt_status grow_tail(const ObjectSource *self, int64_t offset, silt_error *err)
{
    Object *object = self->object;
    const int64_t size = object->info.size_bytes;
    const int64_t start = MAX(offset - TAIL_BYTES, 0);
    const int64_t kept_from = object->end == size ? object->start : size;
    char *bytes = mem_alloc(self->objects->mem, (size_t)(size - start));
    TRY(allocated(bytes, err));
    silt_status status = SILT_OK;
    SILT_TRY(fetch(bytes, self, start, (size_t)(kept_from - start), err));
    memcpy(bytes + (kept_from - start), object->bytes, (size_t)(size - kept_from));
    mem_release(object->bytes);
    MOVE(&object->bytes, bytes);
    object->start = start;
    object->end = size;
    objects_reweigh(self->objects, object, (size_t)(size - start));
done:
    mem_release(bytes);
    return status;
}

static bool copy_held(void *out, const Object *object, int64_t offset, size_t size)
{
    const bool is_held = offset >= object->start && offset + (int64_t)size <= object->end;
    if (is_held && out) {
        memcpy(out, object->bytes + (offset - object->start), size);
    }
    return is_held;
}

static silt_status read_object(void *out, Source *source, int64_t offset, size_t size,
                               silt_error *err)
{
    const ObjectSource *self = (ObjectSource *)source;
    Object *object = self->object;
    const bool is_near_end = !object->ref.is_read_whole && source->size - offset <= MOST_TAIL_BYTES;
    silt_status status = SILT_OK;
    pthread_mutex_lock(&object->lock);
    if (is_near_end && !copy_held(NULL, object, offset, size)) {
        status = grow_tail(self, offset, err);
    }
    const bool is_done = status != SILT_OK || copy_held(out, object, offset, size);
    pthread_mutex_unlock(&object->lock);
    return is_done ? status : fetch(out, self, offset, size, err);
}

static silt_status read_piece(void *out, Source *source, int64_t offset, size_t size,
                              silt_error *err)
{
    const ObjectSource *self = (ObjectSource *)source;
    Object *object = self->object;
    pthread_mutex_lock(&object->lock);
    /* The last column chunk often ends in the tail. */
    const int64_t from = MAX(offset, object->start);
    const size_t held = (size_t)MAX(offset + (int64_t)size - from, 0);
    const bool has_end = held > 0 && copy_held((char *)out + (from - offset), object, from, held);
    pthread_mutex_unlock(&object->lock);
    size -= has_end ? held : 0;
    return size ? fetch(out, self, offset, size, err) : SILT_OK;
}

static silt_status plan_object(Source **view, Source *source, const ByteRange *ranges, size_t count,
                               silt_error *err)
{
    ObjectSource *self = (ObjectSource *)source;
    return read_plan_open(view, self->objects->mem, source, read_piece, &self->objects->budget,
                          ranges, count, err);
}

static void finalize_source(void *block)
{
    ObjectSource *self = block;
    mem_release(self->object);
    mem_release(self->objects);
}

silt_status object_source_open(Source **source, Objects *objects, Object *object, silt_error *err)
{
    ObjectSource *self = mem_object(objects->mem, sizeof *self, finalize_source);
    TRY(allocated(self, err));
    pthread_mutex_lock(&object->lock);
    const size_t held = (size_t)(object->end - object->start);
    pthread_mutex_unlock(&object->lock);
    objects_reweigh(objects, object, held);
    self->source = (Source){
        .name = object->name,
        .size = object->info.size_bytes,
        .read = read_object,
        .tag = bucket_tag(&object->info),
        .plan = (int64_t)held < object->info.size_bytes ? plan_object : NULL,
    };
    self->objects = mem_retain(objects);
    self->object = mem_retain(object);
    *source = &self->source;
    return SILT_OK;
}
