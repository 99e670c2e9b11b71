/*
 * What silt takes from others at most. Each figure lies above what real writers make, and a test
 * holds the table in docs/reliability.md to it. Only .c files include this, to keep builds short.
 */
#ifndef SILT_BASE_LIMITS_H
#define SILT_BASE_LIMITS_H

/* Deeper types are refused at every border, which bounds all recursion over fields. */
#define LIMIT_TYPE_DEPTH 256

/* The columns of a schema, or the fields of one struct. */
#define LIMIT_COLUMNS 1000000

/* The elements of one row, in one column. Runs and nulls take no bytes, so no size bounds them. */
#define LIMIT_ROW_ELEMENTS 268435456

/* A Parquet or Arrow footer, or the metadata of an Arrow message. */
#define LIMIT_METADATA_MIB 1024

/* The rows of a Parquet file, unless it has a bit for each: deleting and filtering need as much. */
#define LIMIT_FILE_ROWS 4294967296

/* The rows of an Arrow batch. Arrow's own libraries stop here too. */
#define LIMIT_BATCH_ROWS 2147483647

/* Past these sizes, data must not unpack to more than the ratio. Real data comes to 10 or 100. */
#define LIMIT_UNPACKED_FILE_MIB 64
#define LIMIT_UNPACKED_BATCH_MIB 2048
#define LIMIT_UNPACKED_RATIO 1000

/* A record of CSV or JSON Lines, which has to fit in one window. */
#define LIMIT_RECORD_MIB 256

/* The columns and nested fields that text may bring. */
#define LIMIT_TEXT_COLUMNS 20000

/* Deeper values are kept as JSON text. Arrow's own readers stop at 64 levels. */
#define LIMIT_INFERRED_DEPTH 60

/* A change event's schema. Within what inference allows, so that shapes can hold every level. */
#define LIMIT_EVENT_DEPTH 50

/* A schema takes up to three levels of JSON for each of its own. */
#define LIMIT_JSON_DEPTH 1000

/* One action in the log. */
#define LIMIT_LOG_LINE_MIB 1024

/* What lies deeper in a variant is passed on unchecked, rather than refused. */
#define LIMIT_VARIANT_DEPTH 256

/* The levels of an expression bound all recursion. A chain of AND, or of OR, is about one. */
#define LIMIT_EXPR_DEPTH 256
#define LIMIT_EXPR_PARTS 4194304

/* The text that an expression computes for one block of rows. */
#define LIMIT_EXPR_TEXT_MIB 1024

#endif
