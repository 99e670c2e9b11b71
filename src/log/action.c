#include "log/action.h"

#include "base/utf8.h"

const Pair *pairs_find(Pairs pairs, const char *key)
{
    const Pair *found = NULL;
    for (size_t i = 0; i < pairs.count; i++) {
        if (strcmp(pairs.items[i].key, key) == 0) {
            return &pairs.items[i];
        }
        if (!found && utf8_same_name(slice_of(pairs.items[i].key), slice_of(key))) {
            found = &pairs.items[i];
        }
    }
    return found;
}

const char *pairs_get(Pairs pairs, const char *key)
{
    const Pair *pair = pairs_find(pairs, key);
    return pair ? pair->value.data : NULL;
}

silt_status pairs_set(Pairs *pairs, Arena *arena, const char *key, Slice value, silt_error *err)
{
    Pair *items = ARENA_NEW(arena, Pair, pairs->count + 1);
    TRY(allocated(items, err));
    size_t place = pairs->count;
    for (size_t i = 0; i < pairs->count; i++) {
        items[i] = pairs->items[i];
        place = strcmp(items[i].key, key) == 0 ? i : place;
    }
    TRY(arena_keep(&items[place].key, arena, slice_of(key), err));
    TRY(arena_keep(&items[place].value.data, arena, value, err));
    items[place].value.size = value.size;
    *pairs = (Pairs){items, MAX(pairs->count, place + 1)};
    return SILT_OK;
}

silt_status pairs_remove(Pairs *pairs, Arena *arena, const char *key, silt_error *err)
{
    const Pair *gone = pairs_find(*pairs, key);
    Pair *items = ARENA_NEW(arena, Pair, pairs->count);
    TRY(allocated(items, err));
    size_t count = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        items[count] = pairs->items[i];
        count += &pairs->items[i] != gone;
    }
    *pairs = (Pairs){items, count};
    return SILT_OK;
}

silt_status names_append(Names *names, Arena *arena, const char *name, silt_error *err)
{
    const char **items = ARENA_NEW(arena, const char *, names->count + 1);
    TRY(allocated(items, err));
    for (size_t i = 0; i < names->count; i++) {
        items[i] = names->items[i];
    }
    TRY(arena_keep(&items[names->count], arena, slice_of(name), err));
    *names = (Names){items, names->count + 1};
    return SILT_OK;
}

silt_status pairs_copy(Pairs *copy, Arena *arena, Pairs pairs, silt_error *err)
{
    Pair *items = ARENA_NEW(arena, Pair, pairs.count);
    TRY(allocated(items, err));
    for (size_t i = 0; i < pairs.count; i++) {
        items[i] = pairs.items[i];
        TRY(arena_keep(&items[i].key, arena, slice_of(items[i].key), err));
        TRY(arena_keep(&items[i].value.data, arena, items[i].value, err));
    }
    *copy = (Pairs){items, pairs.count};
    return SILT_OK;
}

silt_status names_copy(Names *copy, Arena *arena, Names names, silt_error *err)
{
    const char **items = ARENA_NEW(arena, const char *, names.count);
    TRY(allocated(items, err));
    for (size_t i = 0; i < names.count; i++) {
        TRY(arena_keep(&items[i], arena, slice_of(names.items[i]), err));
    }
    *copy = (Names){items, names.count};
    return SILT_OK;
}

silt_status protocol_copy(Protocol *copy, Arena *arena, const Protocol *protocol, silt_error *err)
{
    *copy = *protocol;
    TRY(names_copy(&copy->reader_features, arena, copy->reader_features, err));
    return names_copy(&copy->writer_features, arena, copy->writer_features, err);
}

static bool texts_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool names_equal(Names a, Names b)
{
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++) {
        equal = texts_equal(a.items[i], b.items[i]);
    }
    return equal;
}

static bool pairs_equal(Pairs a, Pairs b)
{
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++) {
        const bool is_in_place = i < b.count && strcmp(b.items[i].key, a.items[i].key) == 0;
        const Pair *other = is_in_place ? &b.items[i] : pairs_find(b, a.items[i].key);
        equal = other && texts_equal(a.items[i].value.data, other->value.data);
    }
    return equal;
}

bool protocol_equals(const Protocol *a, const Protocol *b)
{
    return a->min_reader_version == b->min_reader_version &&
           a->min_writer_version == b->min_writer_version &&
           names_equal(a->reader_features, b->reader_features) &&
           names_equal(a->writer_features, b->writer_features);
}

bool metadata_equals(const Metadata *a, const Metadata *b)
{
    return texts_equal(a->id, b->id) && texts_equal(a->name, b->name) &&
           texts_equal(a->description, b->description) &&
           texts_equal(a->schema_string, b->schema_string) &&
           names_equal(a->partition_columns, b->partition_columns) &&
           pairs_equal(a->configuration, b->configuration);
}

FileAction file_action_make(const char *path)
{
    return (FileAction){
        .path = path,
        .data_change = true,
        .base_row_id = ABSENT,
        .default_row_commit_version = ABSENT,
    };
}

silt_status file_action_copy(FileAction *copy, Arena *arena, const FileAction *file,
                             silt_error *err)
{
    *copy = *file;
    const char **texts[] = {&copy->path, &copy->vector.storage_type, &copy->vector.path_or_inline,
                            &copy->stats, &copy->clustering_provider};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        TRY(*texts[i] ? arena_keep(texts[i], arena, slice_of(*texts[i]), err) : SILT_OK);
    }
    TRY(pairs_copy(&copy->partition_values, arena, copy->partition_values, err));
    return pairs_copy(&copy->tags, arena, copy->tags, err);
}
