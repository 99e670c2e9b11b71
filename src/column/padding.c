#include "column/padding.h"

/* Enough that a hundred missing columns do not shorten a batch. */
#define MOST_PADDING_BYTES (4 * BATCH_BYTES)

size_t padding_width(const Field *field)
{
    if (type_is_bytes(field->type) || type_is_list(field->type)) {
        return sizeof(int32_t);
    }
    size_t width = field->type.kind == TYPE_BOOLEAN ? 1 : type_width(field->type);
    for (size_t i = 0; i < field->child_count; i++) {
        width += padding_width(&field->children[i]);
    }
    return width;
}

size_t padding_most_rows(size_t width)
{
    return width ? MAX(MOST_PADDING_BYTES / width, 1) : SIZE_MAX;
}
