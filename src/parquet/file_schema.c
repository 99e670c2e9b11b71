/*
 * Every layout of lists and maps, the legacy ones of LogicalTypes.md included, comes out as the
 * same tree of nodes, so that decoding knows of one layout only.
 */
#include "parquet/file_schema.h"

#include <stdio.h>

#include "base/limits.h"

/* A checkpoint holds a table's fields under add.stats_parsed.minValues, and a variant has parts. */
#define STORAGE_LEVELS 3

typedef struct SchemaWalk {
    const SchemaElement *next;
    const SchemaElement *end;
    Arena *arena;
    const SchemaNode **leaves;
    size_t leaf_count;
    int depth;
    bool has_variants;
} SchemaWalk;

static silt_status build_field(SchemaNode *node, SchemaWalk *walk, silt_error *err);
static silt_status build_type(SchemaNode *node, SchemaWalk *walk, const SchemaElement *element,
                              silt_error *err);

static silt_status check_remaining(const SchemaWalk *walk, int32_t count, silt_error *err)
{
    if (count > walk->end - walk->next) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the schema ends inside a group");
    }
    return SILT_OK;
}

/* Gives each child of the node's field a node, at the levels of a required field. */
static silt_status add_children(SchemaNode *node, SchemaWalk *walk, silt_error *err)
{
    const bool repeats = type_is_list(node->field->type);
    node->children = ARENA_NEW(walk->arena, SchemaNode, node->field->child_count);
    TRY(allocated(node->children, err));
    for (size_t i = 0; i < node->field->child_count; i++) {
        SchemaNode *child = &node->children[i];
        child->field = &node->field->children[i];
        child->field->nullable = false;
        child->parent = node;
        child->repetition = node->repetition + repeats;
        child->definition = node->definition + repeats;
        child->slot_definition = repeats ? child->definition : node->slot_definition;
    }
    return SILT_OK;
}

static silt_status build_named(SchemaNode *node, SchemaWalk *walk, const char *name,
                               silt_error *err)
{
    TRY(build_field(node, walk, err));
    node->field->name = name;
    return SILT_OK;
}

static silt_status make_array(SchemaNode *node, SchemaWalk *walk, silt_error *err)
{
    TRY(field_make_array(node->field, walk->arena, err));
    return add_children(node, walk, err);
}

/* A list of required elements that have the type of `repeated` itself. */
static silt_status build_two_level_list(SchemaNode *node, SchemaWalk *walk,
                                        const SchemaElement *repeated, silt_error *err)
{
    TRY(make_array(node, walk, err));
    return build_type(&node->children[0], walk, repeated, err);
}

/* Takes the repeated field that a list or a map must consist of. */
static silt_status take_repeated(const SchemaElement **repeated, SchemaWalk *walk,
                                 const SchemaElement *group, silt_error *err)
{
    TRY(check_remaining(walk, 1, err));
    if (group->num_children != 1 || walk->next->repetition != REPETITION_REPEATED) {
        return FAIL(err, SILT_ERROR_CORRUPT,
                    "the list or map \"%.100s\" does not hold one repeated field", group->name);
    }
    *repeated = walk->next++;
    return check_remaining(walk, (*repeated)->num_children, err);
}

/* Rules 1 to 4 of the specification's rules for backward compatibility. */
static bool is_element_itself(const SchemaElement *repeated, const SchemaElement *list)
{
    if (repeated->num_children != 1 || repeated[1].repetition == REPETITION_REPEATED) {
        return true;
    }
    const Slice name = slice_of(repeated->name);
    const Slice stem = slice_of(list->name);
    return slice_is(name, "array") ||
           (slice_starts_with(name, stem) && slice_is(slice_skip(name, stem.size), "_tuple"));
}

static silt_status build_list(SchemaNode *node, SchemaWalk *walk, const SchemaElement *list,
                              silt_error *err)
{
    const SchemaElement *repeated = NULL;
    TRY(take_repeated(&repeated, walk, list, err));
    if (is_element_itself(repeated, list)) {
        return build_two_level_list(node, walk, repeated, err);
    }
    TRY(make_array(node, walk, err));
    return build_named(&node->children[0], walk, "element", err);
}

static silt_status build_map(SchemaNode *node, SchemaWalk *walk, const SchemaElement *map,
                             silt_error *err)
{
    const SchemaElement *pairs = NULL;
    TRY(take_repeated(&pairs, walk, map, err));
    if (pairs->num_children == 1) {
        /* Without values it is a set, and Delta has no map of voids. */
        TRY(make_array(node, walk, err));
        return build_named(&node->children[0], walk, "element", err);
    }
    if (pairs->num_children != 2) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the map \"%.100s\" does not hold keys and values",
                    map->name);
    }
    TRY(field_make_map(node->field, walk->arena, err));
    TRY(add_children(node, walk, err));
    SchemaNode *entries = &node->children[0];
    TRY(add_children(entries, walk, err));
    entries->first_leaf = walk->leaf_count;
    TRY(build_named(&entries->children[0], walk, "key", err));
    TRY(build_named(&entries->children[1], walk, "value", err));
    entries->leaf_count = walk->leaf_count - entries->first_leaf;
    /* Some writers call keys optional. One that is null is refused when it is read. */
    field_map_key(node->field)->nullable = false;
    return SILT_OK;
}

static silt_status build_struct(SchemaNode *node, SchemaWalk *walk, const SchemaElement *group,
                                silt_error *err)
{
    /* Members are set aside at once, so that nested groups cannot claim the same elements. */
    TRY(check_remaining(walk, group->num_children, err));
    TRY(field_make_struct(node->field, walk->arena, (size_t)group->num_children, err));
    TRY(add_children(node, walk, err));
    walk->end -= group->num_children;
    for (int32_t i = 0; i < group->num_children; i++) {
        walk->end++;
        TRY(build_field(&node->children[i], walk, err));
    }
    walk->has_variants |= group->logical.kind == LOGICAL_VARIANT;
    return SILT_OK;
}

static silt_status build_group(SchemaNode *node, SchemaWalk *walk, const SchemaElement *group,
                               silt_error *err)
{
    if (group->logical.kind == LOGICAL_LIST) {
        return build_list(node, walk, group, err);
    }
    if (group->logical.kind == LOGICAL_MAP) {
        return build_map(node, walk, group, err);
    }
    return build_struct(node, walk, group, err);
}

static silt_status descend(SchemaNode *node, SchemaWalk *walk, silt_error *err)
{
    if (++walk->depth > LIMIT_TYPE_DEPTH + STORAGE_LEVELS) {
        return FAIL(err, SILT_ERROR_INVALID, "the schema nests more than %d levels deep",
                    LIMIT_TYPE_DEPTH);
    }
    node->first_leaf = walk->leaf_count;
    return SILT_OK;
}

static void ascend(SchemaNode *node, SchemaWalk *walk)
{
    node->leaf_count = walk->leaf_count - node->first_leaf;
    walk->depth--;
}

/* Gives the node the type of `element`, whose repetition is already accounted for. */
static silt_status build_type(SchemaNode *node, SchemaWalk *walk, const SchemaElement *element,
                              silt_error *err)
{
    TRY(descend(node, walk, err));
    node->logical = element->logical;
    if (element->type == PHYSICAL_GROUP) {
        TRY(build_group(node, walk, element, err));
    } else {
        node->stored = physical_leaf_type(element);
        node->field->type = node->stored.type;
        walk->leaves[walk->leaf_count++] = node;
    }
    ascend(node, walk);
    return SILT_OK;
}

static silt_status build_field(SchemaNode *node, SchemaWalk *walk, silt_error *err)
{
    TRY(check_remaining(walk, 1, err));
    const SchemaElement *element = walk->next++;
    const bool is_optional = element->repetition == REPETITION_OPTIONAL;
    node->definition += is_optional;
    if (element->repetition == REPETITION_REPEATED) {
        TRY(descend(node, walk, err));
        TRY(build_two_level_list(node, walk, element, err));
        ascend(node, walk);
    } else {
        TRY(build_type(node, walk, element, err));
    }
    node->field->name = element->name;
    node->field->id = element->field_id;
    node->field->nullable = is_optional || node->field->type.kind == TYPE_VOID;
    return SILT_OK;
}

static bool has_binary(const Field *group, const char *name)
{
    const Field *member = field_find(group, slice_of(name));
    return member && member->type.kind == TYPE_BINARY;
}

bool file_schema_is_variant(const SchemaNode *node)
{
    const Field *group = node->field;
    if (node->logical.kind != LOGICAL_VARIANT || group->type.kind != TYPE_STRUCT) {
        return false;
    }
    return field_find(group, slice_of("typed_value")) ||
           (group->child_count == 2 && has_binary(group, "metadata") && has_binary(group, "value"));
}

/* `field` is a copy of the node's. */
static silt_status show_variants(Field *field, Arena *arena, const SchemaNode *node,
                                 silt_error *err)
{
    if (file_schema_is_variant(node)) {
        return field_make_variant(field, arena, err);
    }
    for (size_t i = 0; i < field->child_count; i++) {
        TRY(show_variants(&field->children[i], arena, &node->children[i], err));
    }
    return SILT_OK;
}

silt_status file_schema_build(FileSchema *schema, Arena *arena, const FileMetaData *metadata,
                              silt_error *err)
{
    schema->stored = field_make("", type_of(TYPE_STRUCT));
    schema->stored.nullable = false;
    schema->root = (SchemaNode){.field = &schema->stored, .leaf_count = metadata->leaf_count};
    schema->leaves = ARENA_NEW(arena, const SchemaNode *, metadata->leaf_count);
    TRY(allocated(schema->leaves, err));
    SchemaWalk walk = {.next = metadata->schema + 1,
                       .end = metadata->schema + metadata->schema_count,
                       .arena = arena,
                       .leaves = schema->leaves};
    const SchemaElement root = {.num_children = metadata->schema[0].num_children};
    TRY(build_struct(&schema->root, &walk, &root, err));
    if (walk.next != walk.end) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the schema has fields outside its root");
    }
    schema->field = schema->stored;
    if (walk.has_variants) {
        TRY(field_copy(&schema->field, arena, &schema->stored, err));
        TRY(show_variants(&schema->field, arena, &schema->root, err));
    }
    return SILT_OK;
}

const SchemaNode *file_schema_match(const SchemaNode *parent, FieldFinder *finder,
                                    const Field *wanted, bool match_by_id)
{
    const Field *found = match_by_id && wanted->id != FIELD_NO_ID
                             ? field_finder_find_id(finder, wanted->id)
                             : field_finder_find(finder, slice_of(wanted->name));
    return found ? &parent->children[found - parent->field->children] : NULL;
}

static void append_path(NodePath *path, const SchemaNode *node)
{
    if (!node->parent) {
        return;
    }
    append_path(path, node->parent);
    if (node->parent->field->type.kind != TYPE_MAP) {
        const size_t used = strlen(path->text);
        (void)snprintf(path->text + used, sizeof path->text - used, "%s%s",
                       node->parent->parent ? "." : "", node->field->name);
    }
}

NodePath file_schema_path(const SchemaNode *node)
{
    NodePath path = {""};
    append_path(&path, node);
    return path;
}
