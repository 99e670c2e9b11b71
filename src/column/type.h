/* Delta's types, and the fields that give them names. A schema is a field of struct type. */
#ifndef SILT_COLUMN_TYPE_H
#define SILT_COLUMN_TYPE_H

#include "base/arena.h"
#include "base/buffer.h"

/* Every border refuses types that nest past LIMIT_TYPE_DEPTH, so all recursion over fields ends. */

#define DECIMAL_MAX_PRECISION 38
#define FIELD_NO_ID (-1)

typedef enum TypeKind {
    TYPE_VOID,
    TYPE_BOOLEAN,
    TYPE_BYTE,
    TYPE_SHORT,
    TYPE_INTEGER,
    TYPE_LONG,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DECIMAL,       /* Int128, unscaled */
    TYPE_DATE,          /* int32 days */
    TYPE_TIMESTAMP,     /* int64 microseconds, UTC */
    TYPE_TIMESTAMP_NTZ, /* int64 microseconds */
    TYPE_STRING,
    TYPE_BINARY,
    TYPE_STRUCT,
    TYPE_ARRAY, /* one child, "element" */
    TYPE_MAP,   /* one child: a struct "entries", never null, of "key", never null, and "value" */
} TypeKind;

typedef struct Type {
    TypeKind kind;
    uint8_t precision; /* of a decimal; otherwise 0, like the scale */
    uint8_t scale;
} Type;

typedef struct Field Field;
struct Field {
    const char *name;
    Type type;
    bool nullable;
    bool variant;         /* a struct of the binaries "metadata" and "value" that is a variant */
    int32_t id;           /* Parquet's field id, or FIELD_NO_ID */
    const char *metadata; /* Delta's column metadata as a JSON object, or NULL */
    size_t child_count;
    Field *children;
};

static inline Type type_of(TypeKind kind)
{
    return (Type){.kind = kind};
}

static inline Type type_decimal(int precision, int scale)
{
    return (Type){TYPE_DECIMAL, (uint8_t)precision, (uint8_t)scale};
}

static inline bool type_equals(Type a, Type b)
{
    return a.kind == b.kind && a.precision == b.precision && a.scale == b.scale;
}

static inline bool type_is_integer(Type type)
{
    return type.kind >= TYPE_BYTE && type.kind <= TYPE_LONG;
}

static inline bool type_is_real(Type type)
{
    return type.kind == TYPE_FLOAT || type.kind == TYPE_DOUBLE;
}

static inline bool type_is_number(Type type)
{
    return type.kind >= TYPE_BYTE && type.kind <= TYPE_DECIMAL;
}

static inline bool type_is_timestamp(Type type)
{
    return type.kind == TYPE_TIMESTAMP || type.kind == TYPE_TIMESTAMP_NTZ;
}

static inline bool type_is_bytes(Type type)
{
    return type.kind == TYPE_STRING || type.kind == TYPE_BINARY;
}

/* Arrays and maps share a layout. */
static inline bool type_is_list(Type type)
{
    return type.kind == TYPE_ARRAY || type.kind == TYPE_MAP;
}

static inline bool type_is_nested(Type type)
{
    return type.kind >= TYPE_STRUCT;
}

/* Bytes a value; 0 for void, boolean, and the types that have offsets or children. */
size_t type_width(Type type);

/* As Delta spells it: "long", "decimal(12,2)", "struct". Returned by value, for messages. */
typedef struct TypeName {
    char text[24];
} TypeName;
TypeName type_name(Type type);

/* The type that Delta spells so, if it is not nested. */
bool type_from_name(Type *type, Slice name);

/* Nullable, with no id and no children. `name` is not copied. */
static inline Field field_make(const char *name, Type type)
{
    return (Field){.name = name, .type = type, .nullable = true, .id = FIELD_NO_ID};
}

/* These give `field` its type and its children, which start as nullable voids to be filled in. */
silt_status field_make_struct(Field *field, Arena *arena, size_t child_count, silt_error *err);
silt_status field_make_array(Field *field, Arena *arena, silt_error *err);
silt_status field_make_map(Field *field, Arena *arena, silt_error *err);
silt_status field_make_variant(Field *field, Arena *arena, silt_error *err);

static inline Field *field_map_key(const Field *map)
{
    return &map->children[0].children[0];
}

static inline Field *field_map_value(const Field *map)
{
    return &map->children[0].children[1];
}

/* A deep copy, strings included. */
silt_status field_copy(Field *copy, Arena *arena, const Field *field, silt_error *err);

/* Adds a deep copy of `child` as the last. Pointers to the old children no longer see changes. */
silt_status field_add_child(Field *parent, Arena *arena, const Field *child, silt_error *err);

/* The child of that name, else one that differs in case only, else NULL. */
Field *field_find(const Field *parent, Slice name);

/* Whether the types are the same at every level, with struct fields of the same names in order. */
bool field_same_type(const Field *a, const Field *b);

/* Appends the type as SQL spells it: "array<struct<x: double>>". */
void field_append_type(Buffer *out, const Field *field);

/* The way from the schema, whose `parent` is NULL, to a field. It lives on the stack of a walk. */
typedef struct FieldPath FieldPath;
struct FieldPath {
    const FieldPath *parent;
    const Field *field;
};

/* "address.lines.element", for messages. */
typedef struct FieldPathText {
    char text[256];
} FieldPathText;
FieldPathText field_path_text(const FieldPath *path);

#endif
