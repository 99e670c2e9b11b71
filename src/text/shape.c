/* Each chunk grows a tree of its own; merged in order, they keep the order of first appearance. */
#include "text/shape.h"

#include "base/limits.h"
#include "text/clues.h"

/* Values may add fields to a struct, and in a full survey they show their spelling. */
static bool needs_a_look(const Field *field, bool is_full_survey)
{
    switch (field->type.kind) {
    case TYPE_STRUCT:
        return !field->variant;
    case TYPE_ARRAY:
        return needs_a_look(&field->children[0], is_full_survey);
    case TYPE_MAP:
        return needs_a_look(field_map_value(field), is_full_survey);
    default:
        return is_full_survey && type_has_spellings(field->type);
    }
}

static const Field *element_of(const Field *list)
{
    return list->type.kind == TYPE_MAP ? field_map_value(list) : &list->children[0];
}

static silt_status add_shape(Shape **out, ShapeTree *tree, const Shape *parent, const Field *known,
                             silt_error *err)
{
    Shape *shape = ARENA_NEW(&tree->arena, Shape, 1);
    TRY(allocated(shape, err));
    shape->parent = parent;
    shape->known = known;
    shape->known_fields = field_finder_make(known, &tree->arena);
    shape->depth = parent ? parent->depth + 1 : 0;
    shape->is_settled = known && !needs_a_look(known, tree->is_full_survey);
    shape->names = names_make(tree->arena.mem);
    shape->members = buffer_make(tree->arena.mem);
    shape->older = tree->newest;
    tree->newest = shape;
    *out = shape;
    return SILT_OK;
}

silt_status shape_tree_init(ShapeTree *tree, Allocator *mem, const Field *known,
                            Slice (*stem)(Slice name), silt_error *err)
{
    *tree = (ShapeTree){.arena = arena_make(mem), .scratch = buffer_make(mem), .stem = stem};
    return add_shape(&tree->root, tree, NULL, known, err);
}

void shape_tree_free(ShapeTree *tree)
{
    for (Shape *shape = tree->newest; shape; shape = shape->older) {
        names_free(&shape->names);
        buffer_free(&shape->members);
    }
    buffer_free(&tree->scratch);
    arena_free(&tree->arena);
    *tree = (ShapeTree){0};
}

/* Follows the addition of `name` to the shape's names. */
static silt_status append_member(ShapeTree *tree, Shape *shape, Slice name, const Field *known,
                                 silt_error *err)
{
    Shape *member = NULL;
    TRY(add_shape(&member, tree, shape, known, err));
    member->name = arena_text(&tree->arena, name);
    TRY(allocated(member->name, err));
    return buffer_push(&shape->members, &member, sizeof(Shape *), err);
}

silt_status shape_add_member(size_t *number, ShapeTree *tree, Shape *shape, Slice name,
                             silt_error *err)
{
    TRY(names_add(number, &shape->names, name, &tree->scratch, err));
    if (*number < BUFFER_COUNT(&shape->members, Shape *)) {
        return SILT_OK;
    }
    const Slice stem = tree->stem && !shape->parent ? tree->stem(name) : name;
    const Field *known = shape->known ? field_finder_find(&shape->known_fields, stem) : NULL;
    TRY(append_member(tree, shape, name, known, err));
    if (++tree->named_count > LIMIT_TEXT_COLUMNS) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "more than %d different member names; if they are data, create the table "
                    "with a map column for them",
                    LIMIT_TEXT_COLUMNS);
    }
    return SILT_OK;
}

silt_status shape_add_element(ShapeTree *tree, Shape *shape, silt_error *err)
{
    if (shape->element) {
        return SILT_OK;
    }
    const Field *known = shape->known ? element_of(shape->known) : NULL;
    return add_shape(&shape->element, tree, shape, known, err);
}

static silt_status mirror(ShapeTree *tree, Shape *shape, silt_error *err)
{
    const Field *field = shape->known;
    shape->width = 1;
    if (type_is_list(field->type)) {
        TRY(shape_add_element(tree, shape, err));
        return mirror(tree, shape->element, err);
    }
    for (size_t i = 0; i < field->child_count; i++) {
        const Slice name = slice_of(field->children[i].name);
        size_t number = 0;
        TRY(names_add(&number, &shape->names, name, &tree->scratch, err));
        if (number != i) {
            return FAIL(err, SILT_ERROR_INVALID, "two fields are named \"%.*s\", ignoring case",
                        SLICE_ARGS(name));
        }
        TRY(append_member(tree, shape, name, &field->children[i], err));
        TRY(mirror(tree, shape_member(shape, i), err));
        shape->width += shape_member(shape, i)->width;
    }
    return SILT_OK;
}

silt_status shape_tree_mirror(ShapeTree *tree, Allocator *mem, const Field *schema, silt_error *err)
{
    TRY(shape_tree_init(tree, mem, schema, NULL, err));
    return mirror(tree, tree->root, err);
}

static silt_status observe_members(ShapeTree *tree, Shape *shape, const Json *object,
                                   silt_error *err)
{
    size_t number = 0;
    for (const Json *member = object->first; member; member = member->next, number++) {
        if (!names_match(&shape->names, number, member->key)) {
            TRY(shape_add_member(&number, tree, shape, member->key, err));
        }
        TRY(shape_observe(tree, shape_member(shape, number), member, err));
    }
    return SILT_OK;
}

static silt_status observe_elements(ShapeTree *tree, Shape *shape, const Json *list,
                                    silt_error *err)
{
    TRY(shape_add_element(tree, shape, err));
    for (const Json *item = list->first; item; item = item->next) {
        TRY(shape_observe(tree, shape->element, item, err));
    }
    return SILT_OK;
}

/* A value that does not suit the type is left for the second pass to refuse. */
static silt_status observe_known(ShapeTree *tree, Shape *shape, const Json *value, silt_error *err)
{
    const TypeKind kind = shape->known->type.kind;
    if (!type_is_nested(shape->known->type)) {
        if (value->kind == JSON_STRING) {
            clues_add_typed(&shape->evidence, shape->known->type, value->text, tree->dialect);
        }
        return SILT_OK;
    }
    if (value->kind != (kind == TYPE_ARRAY ? JSON_ARRAY : JSON_OBJECT)) {
        return SILT_OK;
    }
    return kind == TYPE_STRUCT ? observe_members(tree, shape, value, err)
                               : observe_elements(tree, shape, value, err);
}

static silt_status observe_nested(ShapeTree *tree, Shape *shape, const Json *value, silt_error *err)
{
    const unsigned kind = value->kind == JSON_OBJECT ? SEEN_OBJECT : SEEN_ARRAY;
    shape->evidence.seen |= shape->depth < LIMIT_INFERRED_DEPTH ? kind : SEEN_TEXT;
    if (shape->evidence.seen != kind) {
        return SILT_OK;
    }
    return kind == SEEN_OBJECT ? observe_members(tree, shape, value, err)
                               : observe_elements(tree, shape, value, err);
}

static void observe_string(const ShapeTree *tree, Evidence *evidence, Slice text)
{
    if (evidence_add_json_string(evidence, text)) {
        return;
    }
    if (!tree->dialect) {
        evidence->seen |= SEEN_TEXT;
    } else if (!dialect_is_null(tree->dialect, text)) {
        clues_add_json_string(evidence, text, tree->dialect);
    }
}

silt_status shape_observe(ShapeTree *tree, Shape *shape, const Json *value, silt_error *err)
{
    if (shape->is_settled || (shape->evidence.seen & SEEN_TEXT)) {
        return SILT_OK;
    }
    if (shape->known) {
        return observe_known(tree, shape, value, err);
    }
    switch (value->kind) {
    case JSON_NULL:
        break;
    case JSON_BOOLEAN:
        shape->evidence.seen |= SEEN_BOOLEAN;
        break;
    case JSON_NUMBER:
        evidence_add_json_number(&shape->evidence, value->text);
        break;
    case JSON_STRING:
        observe_string(tree, &shape->evidence, value->text);
        break;
    case JSON_ARRAY:
    case JSON_OBJECT:
        return observe_nested(tree, shape, value, err);
    }
    return SILT_OK;
}

silt_status shape_merge(ShapeTree *tree, Shape *into, const Shape *from, silt_error *err)
{
    evidence_merge(&into->evidence, &from->evidence);
    for (size_t i = 0; i < names_count(&from->names); i++) {
        size_t number = 0;
        TRY(shape_add_member(&number, tree, into, names_get(&from->names, i), err));
        TRY(shape_merge(tree, shape_member(into, number), shape_member(from, i), err));
    }
    if (from->element) {
        TRY(shape_add_element(tree, into, err));
        TRY(shape_merge(tree, into->element, from->element, err));
    }
    return SILT_OK;
}

/* Text says nothing of nulls or ids; only the keys of maps stay required. */
static void loosen(Field *field)
{
    field->nullable = true;
    field->id = FIELD_NO_ID;
    field->metadata = NULL;
    for (size_t i = 0; i < field->child_count; i++) {
        loosen(&field->children[i]);
    }
    if (field->type.kind == TYPE_MAP) {
        field->children[0].nullable = false;
        field_map_key(field)->nullable = false;
    }
}

static silt_status add_unknown_members(Field *field, Arena *arena, const Shape *shape,
                                       silt_error *err)
{
    const size_t count = names_count(&shape->names);
    Field *children = ARENA_NEW(arena, Field, field->child_count + count);
    TRY(allocated(children, err));
    for (size_t i = 0; i < field->child_count; i++) {
        children[i] = field->children[i];
    }
    field->children = children;
    for (size_t i = 0; i < count; i++) {
        const Shape *member = shape_member(shape, i);
        if (!member->known) {
            Field *child = &children[field->child_count++];
            TRY(arena_keep(&child->name, arena, slice_of(member->name), err));
            TRY(shape_settle(child, arena, member, err));
        }
    }
    return SILT_OK;
}

/* `field` is a copy of the shape's known one. */
static silt_status extend_known(Field *field, Arena *arena, const Shape *shape, silt_error *err)
{
    if (shape->element) {
        const bool is_map = field->type.kind == TYPE_MAP;
        return extend_known(is_map ? field_map_value(field) : field->children, arena,
                            shape->element, err);
    }
    for (size_t i = 0; i < names_count(&shape->names); i++) {
        const Shape *member = shape_member(shape, i);
        if (member->known) {
            const ptrdiff_t position = member->known - shape->known->children;
            TRY(extend_known(&field->children[position], arena, member, err));
        }
    }
    return names_count(&shape->names) ? add_unknown_members(field, arena, shape, err) : SILT_OK;
}

silt_status shape_settle(Field *field, Arena *arena, const Shape *shape, silt_error *err)
{
    const char *name = field->name;
    if (shape->known) {
        TRY(field_copy(field, arena, shape->known, err));
        field->name = name;
        loosen(field);
        return extend_known(field, arena, shape, err);
    }
    *field = field_make(name, evidence_type(&shape->evidence));
    if (field->type.kind == TYPE_ARRAY) {
        TRY(field_make_array(field, arena, err));
        return shape_settle(field->children, arena, shape->element, err);
    }
    if (field->type.kind == TYPE_MAP) {
        TRY(field_make_map(field, arena, err));
        field_map_key(field)->type = shape->evidence.declared_key;
        return shape_settle(field_map_value(field), arena, shape->element, err);
    }
    if (field->type.kind != TYPE_STRUCT) {
        return SILT_OK;
    }
    if (names_count(&shape->names) == 0) {
        /* Parquet cannot store a struct without fields. */
        field->type = type_of(TYPE_STRING);
        return SILT_OK;
    }
    return add_unknown_members(field, arena, shape, err);
}

void shape_append_path(Buffer *out, const Shape *shape)
{
    if (shape->depth > 1) {
        shape_append_path(out, shape->parent);
    }
    if (shape->name) {
        buffer_append_text(out, shape->depth > 1 ? "." : "");
        buffer_append_text(out, shape->name);
    }
}
