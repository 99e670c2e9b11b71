/* The finder against the plain search that it stands in for. */
#include "column/field_finder.h"
#include "support/unit.h"

#define WIDTH 500
#define LOOKUPS 3000

/* Numbers that are equal but for their two lowest bits give names that differ in case only. */
static const char *name_of(Arena *arena, uint64_t number)
{
    static const char *const stems[] = {"größe", "GRÖßE", "Größe", "grÖße"};
    const char *name = arena_printf(arena, "%s_%d", stems[number % 4], (int)(number / 4));
    assert_non_null(name);
    return name;
}

static void fill(Field *parent, Arena *arena, Fixture *f)
{
    *parent = field_make("", type_of(TYPE_STRUCT));
    FieldFinder finder = field_finder_make(parent, arena);
    for (size_t i = 0; i < WIDTH; i++) {
        Field child = field_make(name_of(arena, 3 * i), type_of(TYPE_LONG));
        child.id = i % 2 ? (int32_t)i : FIELD_NO_ID;
        const Slice name = slice_of(child.name);
        assert_ptr_equal(field_finder_find(&finder, name), field_find(parent, name));
        assert_ok(field_finder_add(&finder, parent, &child, &f->err));
        assert_ptr_equal(field_finder_find(&finder, name), &parent->children[i]);
    }
}

static void look_up(FieldFinder *finder, Arena *arena, bool ids_first)
{
    const Field *parent = finder->parent;
    uint64_t seed = 1;
    for (size_t i = 0; i < LOOKUPS; i++) {
        const uint64_t number = next_random(&seed) % (UINT64_C(4) * WIDTH);
        if ((i < LOOKUPS / 2) == ids_first) {
            const Field *wanted = number % 2 && number < WIDTH ? &parent->children[number] : NULL;
            assert_ptr_equal(field_finder_find_id(finder, (int32_t)number), wanted);
        } else {
            const Slice name = slice_of(name_of(arena, number));
            assert_ptr_equal(field_finder_find(finder, name), field_find(parent, name));
        }
    }
}

static void names_and_ids_are_found_with_a_table_or_without(void **state)
{
    Fixture *f = *state;
    Arena arena = arena_make(f->mem);
    Allocator *scarce = allocator_new();
    allocator_set_limit(scarce, 1);
    Arena failing = arena_make(scarce);
    Arena *const places[] = {&arena, &failing, NULL};
    Field parent;
    fill(&parent, &arena, f);
    for (size_t i = 0; i < 2 * COUNT_OF(places); i++) {
        FieldFinder finder = field_finder_make(&parent, places[i / 2]);
        look_up(&finder, &arena, i % 2);
        assert_int_equal(finder.slots != NULL, places[i / 2] == &arena);
    }
    allocator_release(scarce);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT_TEST(names_and_ids_are_found_with_a_table_or_without)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
