/* The levels and values of one column chunk, by rows, across its pages. */
#ifndef SILT_PARQUET_CHUNK_READER_H
#define SILT_PARQUET_CHUNK_READER_H

#include "parquet/decode_values.h"
#include "parquet/page_reader.h"
#include "parquet/parquet_file.h"

/* Whole rows of a leaf, as they come out of the pages. */
typedef struct LeafRows {
    bool has_levels;    /* always, for a leaf in a list; without them there is `validity` */
    Buffer definitions; /* uint16_t */
    Buffer repetitions;
    Buffer validity; /* a bit a row, if the leaf can be null */
    DecodedValues values;
    size_t level_count;
    size_t rows;
} LeafRows;

typedef struct ChunkRead {
    const ParquetFile *file;
    Source *source; /* of the pages: the file's, or a view of it */
    size_t row_group;
    const SchemaNode *node;
    CodecState *codecs;
    bool sparse;      /* only some rows will be read */
    bool levels_only; /* values are not decoded */
} ChunkRead;

typedef struct ChunkReader {
    ChunkRead read;
    const ColumnChunk *chunk;
    PageReader pages;
    ValueDecoder decoder;
    bool sought_dictionary;
    bool dropped_dictionary;
    Buffer page;          /* decompressed */
    Buffer old_levels[2]; /* BIT_PACKED levels, turned into the usual order of bits */
    Runs definitions;
    Runs repetitions;
    size_t page_left;    /* levels */
    int64_t levels_seen; /* in the pages whose headers were read */
    int64_t row;         /* the next */
    Buffer ahead;        /* uint16_t: repetition levels, decoded to find where a row ends */
    size_t ahead_used;
    bool measured_rows;
    Arena arena;
    bool sought_locations;
    PageLocation *locations; /* of the pages that are not yet passed */
    size_t location_count;
} ChunkReader;

/* Reads nothing yet. The reader must not move afterwards; freeing a zeroed one is safe. */
silt_status chunk_reader_init(ChunkReader *reader, const ChunkRead *read, silt_error *err);
void chunk_reader_free(ChunkReader *reader);

/* Moves forwards to a row. */
silt_status chunk_reader_seek(ChunkReader *reader, int64_t row, silt_error *err);

/* Appends up to `rows` rows. It stops early, but not before one, once `out` has `limit` bytes. */
silt_status chunk_reader_read(LeafRows *out, ChunkReader *reader, size_t rows, size_t limit,
                              silt_error *err);

size_t leaf_rows_size(const LeafRows *rows);

/* For chunk_reader.c: reads headers up to that of the next data page. */
silt_status chunk_pages_next(PageHeader *header, ChunkReader *reader, silt_error *err);

/* For chunk_reader.c: loads that page, and starts the decoders on it. */
silt_status chunk_pages_open(ChunkReader *reader, const PageHeader *header, silt_error *err);

#endif
