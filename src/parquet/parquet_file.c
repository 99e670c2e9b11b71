/* Opening a file. One read of its tail usually holds the whole footer. */
#include "parquet/parquet_file.h"

#include "base/limits.h"

#define TAIL_GUESS (16 * KIB)
#define LARGE_FOOTER_BYTES (256 * KIB)
#define MAGIC_SIZE 4
#define TRAILER_SIZE 8 /* the footer's size, and the magic */
#define ENCRYPTED_MAGIC "PARE"

static void file_finalize(void *object)
{
    ParquetFile *file = object;
    buffer_free(&file->footer);
    buffer_free(&file->spans);
    arena_free(&file->arena);
    mem_release(file->outline);
    mem_release(file->source);
    mem_release(file->rt);
}

static silt_status check_trailer(size_t *footer_size, const uint8_t *trailer, int64_t file_size,
                                 silt_error *err)
{
    const Slice magic = slice_make(trailer + TRAILER_SIZE - MAGIC_SIZE, MAGIC_SIZE);
    if (slice_is(magic, ENCRYPTED_MAGIC)) {
        return FAIL(err, SILT_ERROR_UNSUPPORTED, "Parquet encryption is not supported");
    }
    if (!slice_is(magic, PARQUET_MAGIC)) {
        return FAIL(err, SILT_ERROR_CORRUPT,
                    "not a Parquet file, or one that is cut short: it does not end in PAR1");
    }
    *footer_size = load_u32(trailer);
    if ((int64_t)*footer_size > file_size - TRAILER_SIZE - MAGIC_SIZE) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the Parquet footer is longer than the file");
    }
    if (*footer_size > LIMIT_METADATA_MIB * MIB) {
        return FAIL(err, SILT_ERROR_INVALID, "the Parquet footer is longer than %d MiB",
                    LIMIT_METADATA_MIB);
    }
    return SILT_OK;
}

static silt_status read_footer(ParquetFile *file, bool is_outline, silt_error *err)
{
    Source *source = file->source;
    uint8_t tail[TAIL_GUESS];
    if (source->size < MAGIC_SIZE + TRAILER_SIZE) {
        return FAIL(err, SILT_ERROR_CORRUPT, "too short for a Parquet file");
    }
    const size_t tail_size = MIN((size_t)source->size, sizeof tail);
    TRY(source_read(tail, source, source->size - (int64_t)tail_size, tail_size, err));
    const uint8_t *trailer = tail + tail_size - TRAILER_SIZE;
    size_t size = 0;
    TRY(check_trailer(&size, trailer, source->size, err));

    const int64_t start = source->size - TRAILER_SIZE - (int64_t)size;
    const size_t in_tail = MIN(size, tail_size - TRAILER_SIZE);
    TRY(allocated(buffer_reserve(&file->footer, size), err));
    if (in_tail < size) {
        TRY(source_read_into(&file->footer, source, start, size - in_tail, err));
    }
    buffer_append(&file->footer, trailer - in_tail, in_tail);
    const Slice bytes = buffer_slice(&file->footer);
    TRY(is_outline ? footer_outline(&file->rules, &file->spans, &file->metadata, &file->arena,
                                    bytes, start, err)
                   : footer_parse(&file->metadata, &file->arena, bytes, start, err));
    return file_schema_build(&file->schema, &file->arena, &file->metadata, err);
}

static ParquetFile *file_new(Runtime *rt, Source *source)
{
    ParquetFile *file = mem_object(rt->mem, sizeof *file, file_finalize);
    if (file) {
        file->rt = mem_retain(rt);
        file->source = mem_retain(source);
        file->arena = arena_make(rt->mem);
        file->footer = buffer_make(rt->mem);
        file->spans = buffer_make(rt->mem);
    }
    return file;
}

static silt_status open_file(ParquetFile **file, Runtime *rt, Source *source, bool is_outline,
                             silt_error *err)
{
    silt_status status = SILT_OK;
    ParquetFile *opened = file_new(rt, source);
    SILT_TRY(allocated(opened, err));
    SILT_TRY(read_footer(opened, is_outline, err));
    MOVE(file, opened);
done:
    mem_release(opened);
    return WITH_PLACE(status, err, "%s", source->name);
}

silt_status parquet_file_open(ParquetFile **file, Runtime *rt, Source *source, silt_error *err)
{
    return open_file(file, rt, source, false, err);
}

silt_status parquet_outline_open(ParquetFile **outline, Runtime *rt, Source *source,
                                 silt_error *err)
{
    return open_file(outline, rt, source, true, err);
}

size_t parquet_outline_count(const ParquetFile *outline)
{
    return BUFFER_COUNT(&outline->spans, FooterSpan);
}

void parquet_outline_shed(ParquetFile *outline)
{
    if (outline->footer.size > LARGE_FOOTER_BYTES) {
        buffer_free(&outline->footer);
    }
}

static silt_status parse_picked(ParquetFile *file, const ParquetFile *outline, silt_error *err)
{
    const FooterSpan span = BUFFER_ITEMS(&outline->spans, FooterSpan)[file->first_row_group];
    Footer rules = outline->rules;
    rules.arena = &file->arena;
    TRY(outline->footer.size
            ? buffer_push(&file->footer, outline->footer.data + span.start, span.size, err)
            : source_read_into(&file->footer, file->source, rules.data_end + span.start, span.size,
                               err));
    RowGroup *group = ARENA_NEW(&file->arena, RowGroup, 1);
    TRY(allocated(group, err));
    ThriftInput input = {.rest = buffer_slice(&file->footer)};
    TRY(footer_parse_row_group(group, &rules, thrift_read_root(&input), err));
    file->metadata.row_groups = group;
    file->metadata.row_group_count = 1;
    file->metadata.num_rows = group->num_rows;
    return SILT_OK;
}

silt_status parquet_outline_pick(ParquetFile **file, const ParquetFile *outline, size_t row_group,
                                 silt_error *err)
{
    silt_status status = SILT_OK;
    ParquetFile *picked = file_new(outline->rt, outline->source);
    SILT_TRY(allocated(picked, err));
    picked->outline = mem_retain(outline);
    picked->first_row_group = row_group;
    picked->metadata = outline->metadata;
    picked->schema = outline->schema;
    SILT_TRY(parse_picked(picked, outline, err));
    MOVE(file, picked);
done:
    mem_release(picked);
    return WITH_PLACE(status, err, "%s: row group %zu", outline->source->name, row_group);
}

Source *parquet_file_source(const ParquetFile *file)
{
    return file->source;
}

const FileMetaData *parquet_file_metadata(const ParquetFile *file)
{
    return &file->metadata;
}

const Field *parquet_file_schema(const ParquetFile *file)
{
    return &file->schema.field;
}

size_t parquet_find_leaf(const ParquetFile *file, const Field *const *path, size_t depth,
                         bool match_by_id)
{
    const SchemaNode *node = &file->schema.root;
    for (size_t i = 0; node && i < depth; i++) {
        /* The leaves of a variant may hold only a part of it. */
        const bool is_struct =
            node->field->type.kind == TYPE_STRUCT && !(i && path[i - 1]->variant);
        FieldFinder finder = field_finder_make(node->field, NULL);
        node = is_struct ? file_schema_match(node, &finder, path[i], match_by_id) : NULL;
    }
    return node && !type_is_nested(node->field->type) ? node->first_leaf : PARQUET_NO_LEAF;
}

silt_status parquet_file_blame(const ParquetFile *file, const SchemaNode *node, size_t row_group,
                               silt_status status, silt_error *err)
{
    return WITH_PLACE(status, err, "%s: column \"%s\", row group %zu", file->source->name,
                      file_schema_path(node).text, file->first_row_group + row_group);
}
