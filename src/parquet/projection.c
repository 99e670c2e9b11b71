/*
 * A struct or a list takes its nulls and offsets from the levels of one leaf below it, its guide.
 * If none of its leaves is wanted, the cheapest is read for its levels alone.
 */
#include "parquet/projection.h"

#include "column/padding.h"

static silt_status project(Projected *projected, Projection *projection, const Field *wanted,
                           const SchemaNode *node, silt_error *err);

static silt_status blame(const ParquetFile *file, const SchemaNode *node, silt_status status,
                         silt_error *err)
{
    return WITH_PLACE(status, err, "%s: column \"%s\"", file->source->name,
                      file_schema_path(node).text);
}

static silt_status check_readable(const SchemaNode *node, silt_error *err)
{
    if (node->stored.lacking) {
        return FAIL(err, SILT_ERROR_INVALID, "Delta has no type for %s", node->stored.lacking);
    }
    return SILT_OK;
}

static silt_status check_all(const ParquetFile *file, const SchemaNode *node, silt_error *err)
{
    if (file_schema_is_variant(node)) {
        return SILT_OK;
    }
    TRY(blame(file, node, check_readable(node, err), err));
    for (size_t i = 0; i < node->field->child_count; i++) {
        TRY(check_all(file, &node->children[i], err));
    }
    return SILT_OK;
}

silt_status projection_check_whole(const ParquetFile *file, silt_error *err)
{
    return check_all(file, &file->schema.root, err);
}

static silt_status check_types(const SchemaNode *node, const Field *wanted, silt_error *err)
{
    const Type stored = node->field->type;
    TRY(check_readable(node, err));
    if (stored.kind != TYPE_VOID && stored.kind != wanted->type.kind &&
        (type_is_nested(stored) || type_is_nested(wanted->type))) {
        return FAIL(err, SILT_ERROR_INVALID, "it has type %s, which cannot be read as %s",
                    type_name(stored).text, type_name(wanted->type).text);
    }
    const Slice typed_value = slice_of("typed_value");
    if (file_schema_is_variant(node) && !wanted->variant && field_find(node->field, typed_value) &&
        !field_find(wanted, typed_value)) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "it is a shredded variant, which cannot be read as a struct");
    }
    return SILT_OK;
}

/* Reading such a file by id would give nothing but nulls. */
static silt_status check_ids(const ParquetFile *file, const Field *wanted, silt_error *err)
{
    const Field *stored = &file->schema.field;
    for (size_t i = 0; i < stored->child_count; i++) {
        if (stored->children[i].id != FIELD_NO_ID) {
            return SILT_OK;
        }
    }
    for (size_t i = 0; stored->child_count && i < wanted->child_count; i++) {
        if (wanted->children[i].id != FIELD_NO_ID) {
            return FAIL(err, SILT_ERROR_INVALID,
                        "%s: columns are to be found by their field ids, but the file has none",
                        file->source->name);
        }
    }
    return SILT_OK;
}

static silt_status add_leaf(Projected *projected, Projection *projection, const SchemaNode *node,
                            const Field *wanted, silt_error *err)
{
    projected->leaf = ARENA_NEW(&projection->arena, ProjectedLeaf, 1);
    TRY(allocated(projected->leaf, err));
    projected->leaf->reader.node = node;
    projected->leaf->reader.wanted = wanted;
    return buffer_push(&projection->leaves, &projected->leaf, sizeof(ProjectedLeaf *), err);
}

static const SchemaNode *cheapest_leaf(const Projection *projection, const SchemaNode *node)
{
    const ParquetFile *file = projection->file;
    const ColumnChunk *chunks = file->metadata.row_groups[projection->row_group].columns;
    size_t best = node->first_leaf;
    for (size_t i = best; i < node->first_leaf + node->leaf_count; i++) {
        if (chunks[i].total_uncompressed_size < chunks[best].total_uncompressed_size) {
            best = i;
        }
    }
    return file->schema.leaves[best];
}

static silt_status choose_guide(Projected *projected, Projection *projection, silt_error *err)
{
    const SchemaNode *node = projected->node;
    for (size_t i = 0; i < projected->wanted->child_count; i++) {
        ProjectedLeaf *leaf = projected->children[i].leaf;
        if (leaf && (!projected->leaf ||
                     leaf->reader.node->repetition < projected->leaf->reader.node->repetition)) {
            projected->leaf = leaf;
        }
    }
    if (!type_is_list(node->field->type) && node->definition == node->slot_definition) {
        return SILT_OK;
    }
    if (!projected->leaf) {
        TRY(add_leaf(projected, projection, cheapest_leaf(projection, node), NULL, err));
    }
    projected->leaf->reader.is_guide = true;
    return SILT_OK;
}

static silt_status project_children(Projected *projected, Projection *projection, silt_error *err)
{
    const Field *wanted = projected->wanted;
    const SchemaNode *node = projected->node;
    const bool in_map = node->parent && node->parent->field->type.kind == TYPE_MAP;
    const bool by_position = in_map || type_is_list(wanted->type);
    projected->children = ARENA_NEW(&projection->arena, Projected, wanted->child_count);
    TRY(allocated(projected->children, err));
    FieldFinder finder = field_finder_make(node->field, &projection->arena);
    for (size_t i = 0; i < wanted->child_count; i++) {
        const Field *child = &wanted->children[i];
        const SchemaNode *match =
            by_position ? &node->children[i]
                        : file_schema_match(node, &finder, child, projection->match_by_id);
        TRY(project(&projected->children[i], projection, child, match, err));
    }
    return choose_guide(projected, projection, err);
}

/* A stand-in for an INT64 leaf, which is read as the longs that it stores. */
static SchemaNode *as_integers(Arena *arena, const SchemaNode *leaf)
{
    SchemaNode *plain = ARENA_NEW(arena, SchemaNode, 1);
    Field *field = ARENA_NEW(arena, Field, 1);
    if (!plain || !field) {
        return NULL;
    }
    *plain = *leaf;
    plain->stored = physical_leaf_type(&(SchemaElement){.type = PHYSICAL_INT64});
    plain->field = field;
    *field = field_make(leaf->field->name, plain->stored.type);
    return plain;
}

/* All of a variant's group, or of a node inside it, as it is stored. */
static silt_status project_stored(Projected *projected, Projection *projection,
                                  const SchemaNode *node, silt_error *err)
{
    if (shredding_needs_integers(node)) {
        node = as_integers(&projection->arena, node);
        TRY(allocated(node, err));
    }
    const Field *field = projected->wanted = node->field;
    if (field->type.kind == TYPE_VOID || node->leaf_count == 0) {
        return SILT_OK;
    }
    projected->node = node;
    if (!type_is_nested(field->type)) {
        return add_leaf(projected, projection, node, field, err);
    }
    projected->children = ARENA_NEW(&projection->arena, Projected, field->child_count);
    TRY(allocated(projected->children, err));
    for (size_t i = 0; i < field->child_count; i++) {
        TRY(project_stored(&projected->children[i], projection, &node->children[i], err));
    }
    return choose_guide(projected, projection, err);
}

static silt_status project_variant(Projected *projected, Projection *projection,
                                   const SchemaNode *node, silt_error *err)
{
    projected->shredding = ARENA_NEW(&projection->arena, Shredding, 1);
    TRY(allocated(projected->shredding, err));
    const silt_status status = shredding_init(projected->shredding, &projection->arena, node, err);
    TRY(blame(projection->file, node, status, err));
    return project_stored(projected, projection, node, err);
}

static silt_status project(Projected *projected, Projection *projection, const Field *wanted,
                           const SchemaNode *node, silt_error *err)
{
    projected->wanted = wanted;
    if (!node || wanted->type.kind == TYPE_VOID) {
        projection->padding += padding_width(wanted);
        return SILT_OK;
    }
    TRY(blame(projection->file, node, check_types(node, wanted, err), err));
    if (node->field->type.kind == TYPE_VOID || node->leaf_count == 0) {
        projection->padding += padding_width(wanted);
        return SILT_OK;
    }
    if (wanted->variant) {
        return project_variant(projected, projection, node, err);
    }
    projected->node = node;
    return type_is_nested(wanted->type) ? project_children(projected, projection, err)
                                        : add_leaf(projected, projection, node, wanted, err);
}

silt_status projection_init(Projection *projection, const ParquetFile *file, size_t row_group,
                            const ParquetRead *read, silt_error *err)
{
    *projection = (Projection){.file = file,
                               .row_group = row_group,
                               .match_by_id = read->match_by_id,
                               .arena = arena_make(file->rt->mem),
                               .root = {.wanted = read->schema, .node = &file->schema.root},
                               .leaves = buffer_make(file->rt->mem)};
    if (read->match_by_id) {
        TRY(check_ids(file, read->schema, err));
    }
    return project_children(&projection->root, projection, err);
}

static void free_projected(Projected *projected)
{
    mem_release(projected->nulls);
    if (projected->shredding) {
        shredding_free(projected->shredding);
    }
    for (size_t i = 0; projected->children && i < projected->wanted->child_count; i++) {
        free_projected(&projected->children[i]);
    }
}

void projection_free(Projection *projection)
{
    for (size_t i = 0; i < BUFFER_COUNT(&projection->leaves, ProjectedLeaf *); i++) {
        ProjectedLeaf *leaf = BUFFER_ITEMS(&projection->leaves, ProjectedLeaf *)[i];
        leaf_reader_free(&leaf->reader);
        mem_release(leaf->part);
    }
    free_projected(&projection->root);
    buffer_free(&projection->leaves);
    arena_free(&projection->arena);
}
