#include "column/field_finder.h"

#include "base/hash.h"
#include "base/letters.h"
#include "base/limits.h"
#include "base/utf8.h"

/* For fewer fields, or fewer searches, making the table costs more than it saves. */
#define LEAST_HASHED_FIELDS 32
#define FREE_SEARCHES 4

/* Equal for names that differ in case only. */
static uint64_t hash_name(Slice name)
{
    uint64_t hash = 0;
    while (name.size > 0) {
        hash = hash_integer(hash ^ letter_make_small(utf8_next(&name)));
    }
    return hash;
}

/* Among ids, fields without one go by their names, or they would make one long chain. */
static uint64_t hash_field(const Field *field, bool by_id)
{
    return by_id && field->id != FIELD_NO_ID ? hash_integer((uint32_t)field->id)
                                             : hash_name(slice_of(field->name));
}

static size_t slot_after(const FieldFinder *finder, size_t slot)
{
    return (slot + 1) & (finder->slot_count - 1);
}

static void make_slots(FieldFinder *finder)
{
    finder->slot_count = LEAST_HASHED_FIELDS;
    while (finder->slot_count < 3 * finder->parent->child_count) {
        finder->slot_count *= 2;
    }
    finder->slots = ARENA_NEW(finder->arena, uint32_t, finder->slot_count);
    finder->hashed = 0;
}

/* Whether there is a table of that kind, which then has every child. */
static bool update_table(FieldFinder *finder, bool by_id)
{
    const Field *parent = finder->parent;
    if (!finder->arena || parent->child_count < LEAST_HASHED_FIELDS ||
        finder->searches++ < FREE_SEARCHES) {
        return false;
    }
    if (finder->slot_count < 2 * parent->child_count) {
        make_slots(finder);
        finder->has_ids = by_id;
    }
    while (finder->slots && finder->hashed < parent->child_count) {
        size_t slot = hash_field(&parent->children[finder->hashed], finder->has_ids) &
                      (finder->slot_count - 1);
        while (finder->slots[slot]) {
            slot = slot_after(finder, slot);
        }
        finder->slots[slot] = (uint32_t)++finder->hashed;
    }
    return finder->slots && finder->has_ids == by_id;
}

static Field *search_name(FieldFinder *finder, Slice name)
{
    if (!update_table(finder, false)) {
        return field_find(finder->parent, name);
    }
    Field *alike = NULL;
    size_t slot = hash_name(name) & (finder->slot_count - 1);
    for (; finder->slots[slot]; slot = slot_after(finder, slot)) {
        Field *child = &finder->parent->children[finder->slots[slot] - 1];
        if (slice_is(name, child->name)) {
            return child;
        }
        if (!alike && utf8_same_name(name, slice_of(child->name))) {
            alike = child;
        }
    }
    return alike;
}

static Field *search_id(FieldFinder *finder, int32_t id)
{
    Field *children = finder->parent->children;
    if (!update_table(finder, true)) {
        for (size_t i = 0; i < finder->parent->child_count; i++) {
            if (children[i].id == id) {
                return &children[i];
            }
        }
        return NULL;
    }
    size_t slot = hash_integer((uint32_t)id) & (finder->slot_count - 1);
    while (finder->slots[slot] && children[finder->slots[slot] - 1].id != id) {
        slot = slot_after(finder, slot);
    }
    return finder->slots[slot] ? &children[finder->slots[slot] - 1] : NULL;
}

static bool has_next(const FieldFinder *finder)
{
    return finder->next < finder->parent->child_count;
}

static Field *move_past(FieldFinder *finder, Field *found)
{
    if (found) {
        finder->next = (size_t)(found - finder->parent->children) + 1;
    }
    return found;
}

Field *field_finder_find(FieldFinder *finder, Slice name)
{
    Field *children = finder->parent->children;
    if (has_next(finder) && slice_is(name, children[finder->next].name)) {
        return &children[finder->next++];
    }
    return move_past(finder, search_name(finder, name));
}

Field *field_finder_find_id(FieldFinder *finder, int32_t id)
{
    Field *children = finder->parent->children;
    if (has_next(finder) && children[finder->next].id == id) {
        return &children[finder->next++];
    }
    return move_past(finder, search_id(finder, id));
}

silt_status field_finder_add(FieldFinder *finder, Field *parent, const Field *child,
                             silt_error *err)
{
    const size_t count = parent->child_count;
    if (finder->spare == 0) {
        const size_t spare = count < LIMIT_COLUMNS ? MIN(count / 2 + 1, LIMIT_COLUMNS - count) : 1;
        Field wider = *parent;
        TRY(field_make_struct(&wider, finder->arena, count + spare, err));
        for (size_t i = 0; i < count; i++) {
            wider.children[i] = parent->children[i];
        }
        parent->children = wider.children;
        finder->spare = spare;
    }
    TRY(field_copy(&parent->children[count], finder->arena, child, err));
    parent->child_count++;
    finder->spare--;
    return SILT_OK;
}
