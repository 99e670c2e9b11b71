/* What objects.c, which loads and keeps objects, shares with object_source.c, which reads them. */
#ifndef SILT_STORE_OBJECTS_PARTS_H
#define SILT_STORE_OBJECTS_PARTS_H

#include "store/objects.h"
#include "store/read_plan.h"

#define TAIL_BYTES ((int64_t)(128 * KIB))
#define KEPT_COUNT 512

typedef struct Object {
    Bucket *bucket;
    Pool *requests; /* borrowed */
    uint64_t identity;
    size_t weight;
    ObjectRef ref; /* `listed` points at `info` if there was a listing */
    Task task;

    /* Set by the task. */
    silt_object_info info;
    silt_error *failure;
    silt_status status;

    pthread_mutex_t lock; /* over the bytes, once the task is done */
    char *bytes;
    int64_t start;
    int64_t end;
    char name[]; /* the bucket's, a slash, and the key */
} Object;

struct Objects {
    Allocator *mem;
    Pool *requests;
    ReadBudget budget;
    Yielder yielder;
    pthread_mutex_t lock;
    _Atomic pid_t process;
    Object *kept[KEPT_COUNT]; /* the least recently used first */
    size_t count;
    size_t weight;
};

void objects_discard(Objects *objects, const Object *object);

/* After its bytes have changed. */
void objects_reweigh(Objects *objects, Object *object, size_t weight);

silt_status object_source_open(Source **source, Objects *objects, Object *object, silt_error *err);

#endif
