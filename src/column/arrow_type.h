/*
 * Arrow's types as they come from outside, by the C Data Interface or by IPC. Both describe what
 * they were given in these terms, so that one place decides which Delta type it becomes.
 */
#ifndef SILT_COLUMN_ARROW_TYPE_H
#define SILT_COLUMN_ARROW_TYPE_H

#include "column/type.h"
#include "silt/arrow.h"

typedef enum ArrowKind {
    ARROW_REFUSED, /* Delta has nothing like it */
    ARROW_NULL,
    ARROW_BOOLEAN,
    ARROW_INTEGER,
    ARROW_FLOAT,
    ARROW_DECIMAL,
    ARROW_DATE,
    ARROW_TIMESTAMP,
    ARROW_BYTES,
    ARROW_BYTES_VIEW,
    ARROW_FIXED_BYTES,
    ARROW_STRUCT,
    ARROW_LIST,
    ARROW_LIST_VIEW,
    ARROW_FIXED_LIST,
    ARROW_MAP,
    ARROW_DICTIONARY, /* one child: the values */
    ARROW_RUN_END,    /* two children: the ends and the values */
} ArrowKind;

/* The size of one item of an ARROW_BYTES_VIEW. */
#define ARROW_VIEW_WIDTH 16

typedef struct ArrowLayout {
    ArrowKind kind;
    size_t width;         /* bytes of a value, an offset or an index; items of a fixed list */
    bool is_unsigned;     /* integers and indices */
    bool is_text;         /* bytes that are UTF-8 */
    bool has_zone;        /* timestamps */
    int precision;        /* decimals */
    int scale;            /* digits after the point, of a decimal or of a timestamp's seconds */
    const char *spelling; /* what to call an ARROW_REFUSED */
} ArrowLayout;

typedef struct ArrowType ArrowType;
struct ArrowType {
    ArrowLayout layout;
    const char *name;
    bool nullable;
    bool marked_variant;
    size_t dictionary; /* for IPC: which of the stream's dictionaries holds the values */
    const ArrowType *parent;
    size_t child_count;
    ArrowType *children;
    const Field *field; /* once resolved; the values of an encoding share its field */
};

static inline bool arrow_type_is_encoding(const ArrowType *type)
{
    return type->layout.kind == ARROW_DICTIONARY || type->layout.kind == ARROW_RUN_END;
}

/* Refuses a name that is not UTF-8. */
silt_status arrow_type_set_name(ArrowType *type, Arena *arena, Slice name, silt_error *err);

/* Takes what matters from one entry of a field's metadata. */
void arrow_type_note_metadata(ArrowType *type, Slice key, Slice value);

/* Refuses to nest past LIMIT_TYPE_DEPTH, which bounds every walk over a type. */
silt_status arrow_type_add_children(ArrowType *type, Arena *arena, size_t count, silt_error *err);

/* Describes a schema of the C Data Interface, of which nothing is kept. */
silt_status arrow_type_from_schema(ArrowType *type, Arena *arena, const struct ArrowSchema *schema,
                                   silt_error *err);

/* Gives every type its Delta field, or refuses it. The root's field is the schema of the rows. */
silt_status arrow_type_resolve(ArrowType *root, Arena *arena, silt_error *err);

/* The buffers of an array of this type, less the data buffers of an ARROW_BYTES_VIEW. */
size_t arrow_type_buffer_count(const ArrowType *type);

/* The dotted name of a column, cut if it is long; empty for the root. */
typedef struct ArrowPath {
    char text[400];
} ArrowPath;
ArrowPath arrow_type_path(const ArrowType *type);

/* Like FAIL, with the column's name in front. */
#define ARROW_FAIL(err, code, type, ...) \
    (error_set(err, code, __VA_ARGS__), arrow_type_prefix(err, type), (silt_status)(code))
void arrow_type_prefix(silt_error *err, const ArrowType *type);

#endif
