#include "sync/advice.h"

#include "column/field_finder.h"
#include "column/typos.h"

#define LEAST_MISSPELT_BYTES 5

/* Each is compared with every column of the table. */
#define MOST_NEW_COLUMNS 16

/* Names that are short, or differ in a digit, are often one letter apart on purpose. */
static bool is_misspelling(const char *name, const char *other)
{
    const bool is_padded = name[0] == ' ' || slice_ends_with(slice_of(name), slice_of(" "));
    const bool is_telling = strlen(other) >= LEAST_MISSPELT_BYTES && !strpbrk(name, "0123456789");
    return (is_padded || is_telling) && typos_count(slice_of(name), slice_of(other)) == 1;
}

void advise_on_new_columns(Arena *scratch, const Form *form, const Snapshot *base)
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

void advise_on_new_key(Runtime *rt, const Form *form)
{
    const TextFile *text = form->input->text;
    for (size_t i = 0; text && !text_file_is_json(text) && i < form->column_count; i++) {
        const Field *column = &form->schema.children[i];
        if (form->columns[i].is_key && column->type.kind == TYPE_DOUBLE &&
            !text_file_declares(text, column->name)) {
            runtime_warn(rt,
                         "%s: the key \"%s\" is read as double, so 1.10 and 1.1 are the same row; "
                         "for codes, make it a string with --schema in a new table",
                         form->input->name, column->name);
        }
    }
}
