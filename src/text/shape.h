/*
 * A shape is a place in the rows: a column, a member within one, the items of an array. In the
 * first pass a tree of shapes grows with what is seen. In the second, one that mirrors the settled
 * schema leads from the names of members to their builders.
 */
#ifndef SILT_TEXT_SHAPE_H
#define SILT_TEXT_SHAPE_H

#include "column/field_finder.h"
#include "text/evidence.h"
#include "text/names.h"
#include "text/spelling.h"
#include "json/parse.h"

typedef struct Shape Shape;
struct Shape {
    const Shape *parent;
    const char *name;   /* NULL for the root and for elements */
    const Field *known; /* NULL if the type is to be inferred */
    FieldFinder known_fields;
    int depth;
    bool is_settled;  /* known, and with nothing inside that this pass has to look at */
    bool is_deferred; /* a string that stands for a known type */
    Type deferred_type;
    size_t width; /* in the second pass: the builders that one value appends to */
    Evidence evidence;
    Spelling spelling; /* in a file's survey, and in the second pass */
    Names names;
    Buffer members; /* Shape *, numbered as the names are */
    Shape *element; /* the items of an array, or the values of a map */
    Shape *older;   /* chains all the shapes of a tree */
};

typedef struct ShapeTree {
    Arena arena;
    Buffer scratch;
    Slice (*stem)(Slice name); /* may be NULL; see TextTypeOptions */
    const Dialect *dialect;    /* NULL if values have only their usual spellings */
    bool is_full_survey;       /* known numbers and dates are looked at too, for their spelling */
    Shape *root;
    Shape *newest;
    size_t named_count;
} ShapeTree;

/* `known` may be NULL, and must outlive the tree. Freeing is safe on a zeroed tree too. */
silt_status shape_tree_init(ShapeTree *tree, Allocator *mem, const Field *known,
                            Slice (*stem)(Slice name), silt_error *err);
void shape_tree_free(ShapeTree *tree);

/* The tree for the second pass, with a shape for every field of `schema`. */
silt_status shape_tree_mirror(ShapeTree *tree, Allocator *mem, const Field *schema,
                              silt_error *err);

static inline Shape *shape_member(const Shape *shape, size_t number)
{
    return BUFFER_ITEMS(&shape->members, Shape *)[number];
}

/* The number of the member of that name, which is added if it is new. */
silt_status shape_add_member(size_t *number, ShapeTree *tree, Shape *shape, Slice name,
                             silt_error *err);

/* Gives the shape its element, unless it has one. */
silt_status shape_add_element(ShapeTree *tree, Shape *shape, silt_error *err);

silt_status shape_observe(ShapeTree *tree, Shape *shape, const Json *value, silt_error *err);

/* Adds what `from`, of another tree, has seen. */
silt_status shape_merge(ShapeTree *tree, Shape *into, const Shape *from, silt_error *err);

/* Gives `field` the type that holds what the shape has seen; its name is left alone. */
silt_status shape_settle(Field *field, Arena *arena, const Shape *shape, silt_error *err);

/* Appends "address.city". */
void shape_append_path(Buffer *out, const Shape *shape);

#endif
