#include "log/stats_columns.h"

#include "base/utf8.h"

bool stats_are_by_field(const Field *field)
{
    return field->type.kind == TYPE_STRUCT && !field->variant;
}

size_t stats_count_leaves(const Field *field)
{
    size_t count = field->child_count == 0 && field->type.kind != TYPE_VOID;
    for (size_t i = 0; i < field->child_count; i++) {
        count += stats_count_leaves(&field->children[i]);
    }
    return count;
}

/* Takes `name`, bare or back-quoted, off the start of a column path. */
static bool take_name(const char **text, const char *name)
{
    const char *at = *text + strspn(*text, " ");
    const bool is_quoted = *at == '`';
    const Slice word = slice_make(at + is_quoted, strcspn(at + is_quoted, is_quoted ? "`" : " .,"));
    at = word.data + word.size;
    at += is_quoted && *at;
    *text = at + strspn(at, " ");
    return utf8_same_name(word, slice_of(name));
}

static bool take_path(const char **text, const FieldPath *path)
{
    if (path->parent) {
        if (!take_path(text, path->parent) || **text != '.') {
            return false;
        }
        (*text)++;
    }
    return take_name(text, path->field->name);
}

/* Whether a list such as "id, address.city" has this path. */
static bool is_listed(const char *list, const FieldPath *path)
{
    for (const char *entry = list; entry; entry = strchr(entry, ',')) {
        entry += *entry == ',';
        const char *rest = entry;
        if (take_path(&rest, path) && (*rest == ',' || *rest == '\0')) {
            return true;
        }
    }
    return false;
}

/* Takes the path of one of the fields under `parent` off `*text`, if it starts with one. */
static bool take_field(const char **text, const Field *parent)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const char *rest = *text;
        if (take_name(&rest, parent->children[i].name)) {
            *text = rest + (*rest == '.');
            return *rest != '.' || take_field(text, &parent->children[i]);
        }
    }
    return false;
}

Slice stats_first_absent_column(const char *list, const Field *schema)
{
    for (const char *rest = list + strspn(list, ", "); *rest; rest += strspn(rest, ", ")) {
        const char *entry = rest;
        if (!take_field(&rest, schema) || (*rest != ',' && *rest != '\0')) {
            return slice_make(entry, strcspn(entry, ","));
        }
    }
    return (Slice){0};
}

typedef struct Chooser {
    bool *chosen;
    size_t leaf;
    int64_t quota;    /* of columns still to be chosen in order; negative for no end */
    const char *list; /* if not NULL, it decides instead */
} Chooser;

static void choose(Chooser *chooser, const FieldPath *path, bool is_parent_listed)
{
    const Field *field = path->field;
    const bool listed = is_parent_listed || is_listed(chooser->list, path);
    if (stats_are_by_field(field)) {
        for (size_t i = 0; i < field->child_count; i++) {
            choose(chooser, &(FieldPath){path, &field->children[i]}, listed);
        }
        return;
    }
    if (!type_is_nested(field->type) && field->type.kind != TYPE_VOID) {
        chooser->chosen[chooser->leaf] = chooser->list ? listed : chooser->quota != 0;
    }
    chooser->quota -= chooser->quota > 0;
    chooser->leaf += stats_count_leaves(field);
}

silt_status stats_choose_leaves(const bool **chosen, Arena *arena, const Definition *definition,
                                silt_error *err)
{
    Chooser chooser = {.chosen = ARENA_NEW(arena, bool, stats_count_leaves(&definition->schema)),
                       .quota = -1};
    TRY(allocated(chooser.chosen, err));
    /* Clustering columns must have statistics, which giving them to all columns ensures. */
    if (!(definition->features & FEATURE_BIT(FEATURE_CLUSTERING))) {
        chooser.quota = definition_property(definition, PROPERTY_INDEXED_COLUMN_COUNT);
        chooser.list =
            pairs_get(definition->metadata.configuration, property_key(PROPERTY_STATS_COLUMNS));
    }
    for (size_t i = 0; i < definition->data_column_count - definition->hidden_count; i++) {
        const Field *field = &definition->schema.children[definition->data_columns[i]];
        choose(&chooser, &(FieldPath){.field = field}, false);
    }
    *chosen = chooser.chosen;
    return SILT_OK;
}
