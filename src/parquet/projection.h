/* Which leaves a wanted schema needs, and how their columns are put together in its shape. */
#ifndef SILT_PARQUET_PROJECTION_H
#define SILT_PARQUET_PROJECTION_H

#include "parquet/leaf_reader.h"
#include "parquet/shredding.h"

typedef struct ProjectedLeaf {
    LeafReader reader;
    Column *part; /* its rows of the batch that is being put together */
} ProjectedLeaf;

typedef struct Projected Projected;
struct Projected {
    const Field *wanted;    /* for a variant, the group that stores it */
    Shredding *shredding;   /* of a variant; else NULL */
    const SchemaNode *node; /* NULL if the field is all nulls */
    ProjectedLeaf *leaf;    /* a scalar's own; else one below that can serve as a guide, or NULL */
    Projected *children;
    Column *nulls; /* kept from batch to batch */
};

typedef struct Projection {
    const ParquetFile *file;
    size_t row_group;
    bool match_by_id;
    Arena arena;
    Projected root;
    Buffer leaves;  /* ProjectedLeaf *, with readers that are still to be opened */
    size_t padding; /* the bytes a row of the fields that the file lacks */
} Projection;

/* Call projection_free also when it fails. */
silt_status projection_init(Projection *projection, const ParquetFile *file, size_t row_group,
                            const ParquetRead *read, silt_error *err);
void projection_free(Projection *projection);

/* Refuses a file with a column of a type that Delta lacks. */
silt_status projection_check_whole(const ParquetFile *file, silt_error *err);

/* Makes a batch of the parts that the leaves have just handed out. */
silt_status projection_assemble(Column **batch, Projection *projection, size_t rows,
                                silt_error *err);

#endif
