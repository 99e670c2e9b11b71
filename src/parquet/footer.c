/*
 * Row groups are parsed last, as their statistics mean something only with the column orders and
 * the writer's name, which follow them. What cannot be trusted is dropped here, once, so that
 * neither pruning nor a copy of the row group can pass it on.
 */
#include "parquet/footer.h"

#include "base/limits.h"

/* The members of the ColumnOrder union that agree with silt's order of values. */
enum {
    ORDER_TYPE_DEFINED = 1,
    ORDER_IEEE_754_TOTAL = 2
};

/* Less than its required fields take, so that a count cannot claim much more than is there. */
#define MIN_ROW_GROUP_BYTES 4

static bool written_by(const FileMetaData *metadata, const char *prefix)
{
    return metadata->created_by &&
           slice_starts_with(slice_of(metadata->created_by), slice_of(prefix));
}

static bool has_short_sizes(const FileMetaData *metadata)
{
    return written_by(metadata, "parquet-mr version 1.0.") ||
           written_by(metadata, "parquet-mr version 1.1.") ||
           written_by(metadata, "parquet-mr version 1.2.") ||
           (metadata->created_by && strcmp(metadata->created_by, "parquet-mr") == 0);
}

static LeafTrust trust_leaf(const FileMetaData *metadata, const SchemaElement *leaf, int order)
{
    const LogicalKind kind = leaf->logical.kind;
    const bool is_bytes = leaf->type >= PHYSICAL_BYTE_ARRAY;
    const bool is_real =
        leaf->type == PHYSICAL_FLOAT || leaf->type == PHYSICAL_DOUBLE || kind == LOGICAL_FLOAT16;
    const bool is_unsigned = kind == LOGICAL_INTEGER && !leaf->logical.is_signed;
    /* parquet-cpp compared these wrongly until it became parquet-cpp-arrow. */
    const bool is_missorted =
        is_bytes && kind == LOGICAL_DECIMAL && written_by(metadata, "parquet-cpp version");
    if (leaf->type == PHYSICAL_INT96 || kind == LOGICAL_INTERVAL || kind == LOGICAL_OTHER ||
        is_missorted) {
        return (LeafTrust){false, false};
    }
    return (LeafTrust){order == ORDER_TYPE_DEFINED || (order == ORDER_IEEE_754_TOTAL && is_real),
                       !is_bytes && !is_unsigned};
}

static silt_status decide_trust(Footer *footer, ThriftCursor *orders, silt_error *err)
{
    const FileMetaData *metadata = footer->metadata;
    footer->trust = ARENA_NEW(footer->arena, LeafTrust, metadata->leaf_count);
    TRY(allocated(footer->trust, err));
    ThriftCursor order = thrift_read_list(orders);
    const bool has_orders = order.left == metadata->leaf_count;
    LeafTrust *trust = footer->trust;
    for (size_t i = 0; i < metadata->schema_count; i++) {
        if (metadata->schema[i].type != PHYSICAL_GROUP) {
            const int id = has_orders && thrift_read_next(&order) ? thrift_read_union(&order) : 0;
            *trust++ = trust_leaf(metadata, &metadata->schema[i], id);
        }
    }
    return SILT_OK;
}

/* Early writers left the total at 0, but one that is too high means that rows are missing. */
static silt_status settle_rows(const Footer *footer, int64_t rows, silt_error *err)
{
    FileMetaData *metadata = footer->metadata;
    if (rows > LIMIT_FILE_ROWS && rows / 8 > footer->data_end) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "the footer counts %lld rows: more than %lld, and than 8 for each byte",
                    (long long)rows, (long long)LIMIT_FILE_ROWS);
    }
    if (metadata->num_rows > rows) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the footer counts %lld rows, but its row groups %lld",
                    (long long)metadata->num_rows, (long long)rows);
    }
    metadata->num_rows = rows;
    return SILT_OK;
}

static silt_status parse_row_groups(Footer *footer, ThriftCursor *list, silt_error *err)
{
    FileMetaData *metadata = footer->metadata;
    ThriftCursor element = thrift_read_list(list);
    if (element.left > element.input->rest.size / MIN_ROW_GROUP_BYTES) {
        return footer_damaged(err);
    }
    metadata->row_groups = ARENA_NEW(footer->arena, RowGroup, element.left);
    TRY(allocated(metadata->row_groups, err));
    int64_t rows = 0;
    for (; thrift_read_next(&element); metadata->row_group_count++) {
        RowGroup *group = &metadata->row_groups[metadata->row_group_count];
        group->first_row = rows;
        const silt_status status =
            footer_parse_row_group(group, footer, thrift_read_struct(&element), err);
        TRY(WITH_PLACE(status, err, "row group %zu", metadata->row_group_count));
        rows += group->num_rows;
    }
    return settle_rows(footer, rows, err);
}

static silt_status outline_row_groups(Buffer *spans, int64_t *rows, ThriftCursor *list, Slice bytes,
                                      silt_error *err)
{
    for (ThriftCursor element = thrift_read_list(list); thrift_read_next(&element);) {
        const char *start = element.input->rest.data;
        int64_t count = -1;
        for (ThriftCursor field = thrift_read_struct(&element); thrift_read_next(&field);) {
            count = field.id == 3 ? thrift_read_i64(&field) : count;
        }
        if (element.input->failed || count < 0 || __builtin_add_overflow(*rows, count, rows)) {
            return footer_damaged(err);
        }
        const FooterSpan span = {(uint32_t)(start - bytes.data),
                                 (uint32_t)(element.input->rest.data - start)};
        TRY(buffer_push(spans, &span, sizeof span, err));
    }
    return SILT_OK;
}

static Slice find_marker(ThriftCursor *list)
{
    Slice marker = {0};
    for (ThriftCursor element = thrift_read_list(list); thrift_read_next(&element);) {
        bool is_marker = false;
        for (ThriftCursor field = thrift_read_struct(&element); thrift_read_next(&field);) {
            const Slice text = thrift_read_bytes(&field);
            is_marker = is_marker || (field.id == 1 && slice_is(text, PARQUET_MARKER_KEY));
            marker = is_marker && field.id == 2 ? text : marker;
        }
    }
    return marker;
}

/* Row groups are outlined if there are `spans` to fill. */
static silt_status parse_file(Footer *footer, Buffer *spans, Slice bytes, silt_error *err)
{
    FileMetaData *metadata = footer->metadata;
    Arena *arena = footer->arena;
    int64_t rows = 0;
    ThriftInput input = {.rest = bytes};
    ThriftInput saved[3] = {0};
    ThriftCursor schema = thrift_read_root(&saved[0]);
    ThriftCursor row_groups = thrift_read_root(&saved[1]);
    ThriftCursor orders = thrift_read_root(&saved[2]);
    *metadata = (FileMetaData){.num_rows = -1};
    for (ThriftCursor field = thrift_read_root(&input); thrift_read_next(&field);) {
        if (field.id == 2) {
            schema = thrift_read_later(&saved[0], &field);
        } else if (field.id == 3) {
            metadata->num_rows = thrift_read_i64(&field);
        } else if (field.id == 4 && spans) {
            TRY(outline_row_groups(spans, &rows, &field, bytes, err));
        } else if (field.id == 4) {
            row_groups = thrift_read_later(&saved[1], &field);
        } else if (field.id == 5) {
            TRY(arena_keep(&metadata->marker, arena, find_marker(&field), err));
        } else if (field.id == 6) {
            TRY(arena_keep(&metadata->created_by, arena, thrift_read_bytes(&field), err));
        } else if (field.id == 7) {
            orders = thrift_read_later(&saved[2], &field);
        } else if (field.id == 8) {
            return FAIL(err, SILT_ERROR_UNSUPPORTED, "Parquet encryption is not supported");
        }
    }
    if (input.failed || metadata->num_rows < 0) {
        return footer_damaged(err);
    }
    footer->sizes_fall_short = has_short_sizes(metadata);
    TRY(footer_parse_schema(metadata, arena, &schema, err));
    TRY(decide_trust(footer, &orders, err));
    return spans ? settle_rows(footer, rows, err) : parse_row_groups(footer, &row_groups, err);
}

silt_status footer_parse(FileMetaData *metadata, Arena *arena, Slice bytes, int64_t data_end,
                         silt_error *err)
{
    Footer footer = {.metadata = metadata, .arena = arena, .data_end = data_end};
    return parse_file(&footer, NULL, bytes, err);
}

silt_status footer_outline(Footer *footer, Buffer *spans, FileMetaData *metadata, Arena *arena,
                           Slice bytes, int64_t data_end, silt_error *err)
{
    *footer = (Footer){.metadata = metadata, .arena = arena, .data_end = data_end};
    return parse_file(footer, spans, bytes, err);
}
