/* Table schemas: their two spellings, and the rules that a stored one must keep. */
#ifndef SILT_LOG_SCHEMA_H
#define SILT_LOG_SCHEMA_H

#include "column/type.h"

/* Delta's schema JSON. Column metadata is kept as it is, so that it survives being written again.
 */
silt_status schema_from_json(Field *schema, Arena *arena, Slice text, silt_error *err);
void schema_write_json(Buffer *out, const Field *schema);

/* Columns as in SQL: "id long not null, tags array<string>". */
silt_status schema_from_sql(Field *schema, Arena *arena, const char *text, silt_error *err);

/* Either of the two. */
silt_status schema_parse(Field *schema, Arena *arena, const char *text, silt_error *err);

/* That names are usable and distinct, and that the types can be stored. */
silt_status schema_validate(const Field *schema, Arena *arena, silt_error *err);

typedef enum MergeMode {
    /* For a table that exists: new fields are added, nullable; nothing else changes. */
    SCHEMA_EXTEND,
    /* For a table yet to be made: types also widen, and nulls are allowed wherever one side does.
     */
    SCHEMA_UNITE,
} MergeMode;

/* Changes `target`, which must be a copy of the caller's own, to take rows of `source` too. */
silt_status schema_merge(Field *target, Arena *arena, const Field *source, MergeMode mode,
                         silt_error *err);

/* Drops the field ids that an input brought along; with `relax`, its NOT NULLs too. */
void schema_adopt(Field *field, bool relax);

/* Whether the protocol's "Type Widening" allows a column of one type to become the other. */
bool type_widens(Type from, Type to);

/* The type to try for both. Whether each value really fits is found when it is cast. */
Type type_wider(Type a, Type b);

/* Whether `test` holds for the field or any below it. */
bool schema_any(const Field *field, bool (*test)(const Field *field));

#endif
