/* Finding and changing single fields of a schema, which must be a copy of the caller's own. */
#ifndef SILT_LOG_SCHEMA_EDIT_H
#define SILT_LOG_SCHEMA_EDIT_H

#include "column/type.h"
#include "log/action.h"

/* Takes a path such as "address.`zip code`" off the start of `*text`. A space or a comma ends it.
 */
silt_status schema_take_path(Names *path, Arena *arena, const char **text, silt_error *err);

/* All of `text`: the name of a column, whatever it holds, or else a path. */
silt_status schema_parse_path(Names *path, Arena *arena, const Field *schema, const char *text,
                              silt_error *err);

/* With back quotes, as SQL reads it. */
void schema_append_name(Buffer *out, const char *name);

/* Arrays and maps are entered by "element", "key" and "value". An empty path gives the schema. */
silt_status schema_find_path(Field **field, Field *schema, Names path, silt_error *err);

/* Notes, as the protocol's "Type Widening" asks, each field that is wider than it was `before`. */
silt_status schema_record_widening(Field *schema, Arena *arena, const Field *before,
                                   silt_error *err);

/* Gives each field without metadata that of the field of its name `before`, mapping included. */
void schema_inherit_metadata(Field *schema, Arena *arena, const Field *before);

#endif
