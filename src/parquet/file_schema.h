/* A file's schema as Delta fields, and beside each field the levels that give it its shape. */
#ifndef SILT_PARQUET_FILE_SCHEMA_H
#define SILT_PARQUET_FILE_SCHEMA_H

#include "column/field_finder.h"
#include "parquet/physical.h"

/*
 * A node has a slot, null or not, for each pair of levels with a repetition of at most
 * `repetition` and a definition of at least `slot_definition`. The elements of a list are one
 * repetition deeper, and have their slots at the definition after the list's.
 */
typedef struct SchemaNode SchemaNode;
struct SchemaNode {
    Field *field;
    const SchemaNode *parent;
    SchemaNode *children; /* one for each of the field's */
    uint16_t repetition;
    uint16_t slot_definition;
    uint16_t definition; /* from here on a slot is not null */
    LogicalType logical;
    size_t first_leaf;
    size_t leaf_count;
    LeafType stored; /* of a leaf */
};

typedef struct FileSchema {
    Field stored; /* which the nodes point into */
    Field field;  /* the same, but with variants in place of the groups that store them */
    SchemaNode root;
    const SchemaNode **leaves;
} FileSchema;

silt_status file_schema_build(FileSchema *schema, Arena *arena, const FileMetaData *metadata,
                              silt_error *err);

/* Whether the node is annotated as a variant, and has the members of one, shredded or not. */
bool file_schema_is_variant(const SchemaNode *node);

/* The member of a struct that holds `wanted`, or NULL. The finder is of the struct's field. */
const SchemaNode *file_schema_match(const SchemaNode *parent, FieldFinder *finder,
                                    const Field *wanted, bool match_by_id);

/* The names from the root down, with dots between. Returned by value, for messages. */
typedef struct NodePath {
    char text[400];
} NodePath;
NodePath file_schema_path(const SchemaNode *node);

#endif
