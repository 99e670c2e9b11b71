/* One thread's share of a pass: the records that start within a range of the file. */
#ifndef SILT_TEXT_CHUNK_H
#define SILT_TEXT_CHUNK_H

#include "column/builder.h"
#include "text/file.h"
#include "text/shape.h"

/*
 * A few bytes of text can stand for many values, if most are null. So a chunk weighs the values
 * that it builds and ends early at this many; the least weight of a row keeps it within BATCH_ROWS.
 */
#define CHUNK_MAX_WEIGHT ((size_t)1 << 20)
#define ROW_MIN_WEIGHT (CHUNK_MAX_WEIGHT / BATCH_ROWS)

/* For a guess that found no record. */
#define NO_RECORD SIZE_MAX

/* What the chunks of a pass have in common. */
typedef struct Pass {
    const TextFile *file;
    const Field *known;        /* in the first pass, if there is a table */
    Slice (*stem)(Slice name); /* in the first pass */
    const Shape *plan;         /* in the second pass, and NULL in the first: the file's columns */
    const Field *schema;       /* in the second pass: those, and any that tell presence */
    size_t row_weight;         /* 0 in the first pass */
    bool is_full_survey;       /* in the first pass */
    EventKeys event_keys;      /* if the file has events */
} Pass;

typedef struct EventReader EventReader;

typedef struct Chunk {
    const Pass *pass;
    Window window;
    size_t at;   /* in the window: the next record, or after a failure the one at fault */
    size_t end;  /* in the window, or past it: records from here on are another chunk's */
    size_t rows; /* before `at` */
    size_t weight;
    const Shape *fault; /* after a failure: the column, if it is about one */
    bool needs_survey;  /* after a failure: a value may be readable once the file is surveyed */
    bool has_empty_rows;
    bool repeats_header;
    bool cut_digits;
    bool cut_infinity;
    ShapeTree seen;  /* the first pass's result */
    Builder builder; /* the second pass's */
    JsonParser *parser;
    EventReader *events; /* if the file has them */
    Buffer marks;
    Buffer fields;
    Buffer scratch;
} Chunk;

static inline bool chunk_wants_more(const Chunk *chunk)
{
    return chunk->at < chunk->end && chunk->weight < CHUNK_MAX_WEIGHT;
}

/* Call chunk_free also when this fails. It is safe on a zeroed chunk too. */
silt_status chunk_init(Chunk *chunk, const Pass *pass, silt_error *err);
void chunk_free(Chunk *chunk);

/* Forgets the last range's results. */
silt_status chunk_reset(Chunk *chunk, silt_error *err);

/* Parses `text` as the builder's type, which is neither nested nor binary. */
silt_status chunk_append_parsed(Chunk *chunk, Builder *builder, Slice text, silt_error *err);

/* The same for text in any spelling that the shape, one of the plan's, allows. */
silt_status chunk_append_spelt(Chunk *chunk, Builder *builder, const Shape *shape, Slice text,
                               silt_error *err);

/* Appends a JSON value for the shape, one of the plan's. */
silt_status chunk_append_json(Chunk *chunk, Builder *builder, const Shape *shape, const Json *value,
                              silt_error *err);

/* Appends an object as a row. */
silt_status chunk_append_object(Chunk *chunk, const Json *object, silt_error *err);

#endif
