#include "sync/misspelling.h"

#include "column/field_finder.h"
#include "column/typos.h"

#define LEAST_MISSPELT_BYTES 5

/* Each is compared with every column of the table. */
#define MOST_NEW_COLUMNS 16

/* Names that are short, or differ in a digit, are often one letter apart on purpose. */
static bool is_misspelling(const char *name, const char *other)
{
    return strlen(other) >= LEAST_MISSPELT_BYTES && !strpbrk(name, "0123456789") &&
           typos_count(slice_of(name), slice_of(other)) == 1;
}

void misspelling_warn(Arena *scratch, const Form *form, const Snapshot *base)
{
    const Field *table = &base->definition->schema;
    FieldFinder finder = field_finder_make(table, scratch);
    size_t new_count = 0;
    for (size_t i = 0; i < form->schema.child_count && new_count < MOST_NEW_COLUMNS; i++) {
        const char *name = form->schema.children[i].name;
        if (field_finder_find(&finder, slice_of(name))) {
            continue;
        }
        new_count++;
        const Field *meant = typos_nearest_field(table, name);
        if (meant && is_misspelling(name, meant->name) &&
            !field_find(&form->schema, slice_of(meant->name))) {
            runtime_warn(base->store->rt,
                         "%s: \"%s\" is now a column of its own; did you mean \"%s\"?",
                         form->input->name, name, meant->name);
        }
    }
}
