/* Reading, checking and writing the bytes of variants. */
#include "parquet/variant.h"

#include "base/limits.h"

#define METADATA_VERSION 1
#define LONGEST_SHORT_STRING 63

/* The bytes after the first; for a string or a binary, those of its length. */
static const uint8_t PRIMITIVE_SIZES[64] = {
    [VARIANT_INT8] = 1,
    [VARIANT_INT16] = 2,
    [VARIANT_INT32] = 4,
    [VARIANT_INT64] = 8,
    [VARIANT_DOUBLE] = 8,
    [VARIANT_DECIMAL4] = 5,
    [VARIANT_DECIMAL8] = 9,
    [VARIANT_DECIMAL16] = 17,
    [VARIANT_DATE] = 4,
    [VARIANT_TIMESTAMP] = 8,
    [VARIANT_TIMESTAMP_NTZ] = 8,
    [VARIANT_FLOAT] = 4,
    [VARIANT_BINARY] = 4,
    [VARIANT_STRING] = 4,
    [VARIANT_TIME] = 8,
    [VARIANT_TIMESTAMP_NANOS] = 8,
    [VARIANT_TIMESTAMP_NTZ_NANOS] = 8,
    [VARIANT_UUID] = 16,
};

typedef struct Check {
    size_t name_count;
    size_t values_left; /* offsets that overlap could otherwise make the walk exponential */
} Check;

static ALWAYS_INLINE uint32_t load_number(const char *numbers, size_t index, size_t size)
{
    const uint8_t *at = (const uint8_t *)numbers + index * size;
    uint32_t number = 0;
    for (size_t i = 0; i < size; i++) {
        number |= (uint32_t)at[i] << 8 * i;
    }
    return number;
}

/* Moves past `count` numbers; false if there are not so many. */
static bool take_numbers(const char **numbers, Slice *rest, size_t count, size_t size)
{
    if (count * size > rest->size) {
        return false;
    }
    *numbers = rest->data;
    *rest = slice_skip(*rest, count * size);
    return true;
}

static bool take_count(size_t *count, Slice *rest, size_t size)
{
    const char *number = NULL;
    if (!take_numbers(&number, rest, 1, size)) {
        return false;
    }
    *count = load_number(number, 0, size);
    return true;
}

static bool parse_dictionary(VariantDictionary *dictionary, Slice metadata)
{
    const size_t size = ((uint8_t)metadata.data[0] >> 6) + 1;
    Slice rest = slice_skip(metadata, 1);
    *dictionary = (VariantDictionary){.offset_size = size};
    if (!take_count(&dictionary->count, &rest, size)) {
        return false;
    }
    /* The specification's own examples leave out the one offset of an empty dictionary. */
    if (dictionary->count == 0) {
        return true;
    }
    if (!take_numbers(&dictionary->offsets, &rest, dictionary->count + 1, size)) {
        return false;
    }
    dictionary->names = rest.data;
    size_t end = 0;
    for (size_t i = 0; i <= dictionary->count; i++) {
        const size_t offset = load_number(dictionary->offsets, i, size);
        if (offset < end) {
            return false;
        }
        end = offset;
    }
    return end <= rest.size;
}

silt_status variant_open_dictionary(VariantDictionary *dictionary, Slice metadata, silt_error *err)
{
    if (metadata.size && (metadata.data[0] & 15) != METADATA_VERSION) {
        return FAIL(err, SILT_ERROR_UNSUPPORTED, "variants of version %d are not supported",
                    metadata.data[0] & 15);
    }
    if (metadata.size == 0 || !parse_dictionary(dictionary, metadata)) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the metadata of a variant is damaged");
    }
    return SILT_OK;
}

Slice variant_name(const VariantDictionary *dictionary, size_t id)
{
    const size_t start = load_number(dictionary->offsets, id, dictionary->offset_size);
    const size_t end = load_number(dictionary->offsets, id + 1, dictionary->offset_size);
    return slice_make(dictionary->names + start, end - start);
}

bool variant_open_container(VariantContainer *container, Slice value)
{
    const unsigned header = (uint8_t)value.data[0] >> 2;
    const bool is_object = variant_kind(value) == VARIANT_OBJECT;
    const bool is_large = header >> (is_object ? 4 : 2) & 1;
    Slice rest = slice_skip(value, 1);
    container->id_size = is_object ? (header >> 2 & 3) + 1 : 0;
    container->offset_size = (header & 3) + 1;
    if (!take_count(&container->count, &rest, is_large ? 4 : 1) ||
        !take_numbers(&container->ids, &rest, container->count, container->id_size) ||
        !take_numbers(&container->offsets, &rest, container->count + 1, container->offset_size)) {
        return false;
    }
    const size_t size = load_number(container->offsets, container->count, container->offset_size);
    container->values = slice_make(rest.data, size);
    return size <= rest.size;
}

VariantMember variant_member(const VariantContainer *container, size_t index)
{
    return (VariantMember){load_number(container->ids, index, container->id_size),
                           load_number(container->offsets, index, container->offset_size)};
}

static bool is_whole_scalar(Slice value)
{
    const unsigned header = (uint8_t)value.data[0] >> 2;
    const size_t room = value.size - 1;
    if (variant_kind(value) == VARIANT_SHORT_STRING) {
        return header <= room;
    }
    if (PRIMITIVE_SIZES[header] > room) {
        return false;
    }
    const bool has_length = header == VARIANT_BINARY || header == VARIANT_STRING;
    return !has_length || load_u32(value.data + 1) <= room - sizeof(uint32_t);
}

static bool is_sound(Check *check, Slice value, int depth)
{
    if (value.size == 0 || check->values_left-- == 0) {
        return false;
    }
    if (variant_kind(value) < VARIANT_OBJECT) {
        return is_whole_scalar(value);
    }
    VariantContainer container;
    if (!variant_open_container(&container, value)) {
        return false;
    }
    for (size_t i = 0; depth < LIMIT_VARIANT_DEPTH && i < container.count; i++) {
        const VariantMember member = variant_member(&container, i);
        if ((container.id_size && member.id >= check->name_count) ||
            member.offset > container.values.size ||
            !is_sound(check, slice_skip(container.values, member.offset), depth + 1)) {
            return false;
        }
    }
    return true;
}

silt_status variant_check(Slice value, const VariantDictionary *dictionary, silt_error *err)
{
    Check check = {dictionary->count, value.size};
    if (!is_sound(&check, value, 0)) {
        return FAIL(err, SILT_ERROR_CORRUPT, "the value of a variant is damaged");
    }
    return SILT_OK;
}

static void append_headed(Buffer *out, VariantKind kind, size_t header, const void *data,
                          size_t size)
{
    buffer_append_byte(out, (uint8_t)(header << 2 | kind));
    buffer_append(out, data, size);
}

void variant_append_fixed(Buffer *out, VariantPrimitive type, const void *data)
{
    append_headed(out, VARIANT_PRIMITIVE, type, data, PRIMITIVE_SIZES[type]);
}

void variant_append_bytes(Buffer *out, VariantPrimitive type, Slice bytes)
{
    if (type == VARIANT_STRING && bytes.size <= LONGEST_SHORT_STRING) {
        append_headed(out, VARIANT_SHORT_STRING, bytes.size, bytes.data, bytes.size);
        return;
    }
    const uint32_t length = (uint32_t)bytes.size;
    append_headed(out, VARIANT_PRIMITIVE, type, &length, sizeof length);
    buffer_append_slice(out, bytes);
}

static size_t bytes_for(size_t number)
{
    return 1 + (size_t)(number > 0xff) + (number > 0xffff) + (number > 0xffffff);
}

static uint8_t *put_number(uint8_t *at, size_t number, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        *at++ = (uint8_t)(number >> 8 * i);
    }
    return at;
}

void variant_enclose(Buffer *out, size_t start, VariantKind kind, const VariantMember *members,
                     size_t count)
{
    uint32_t id_bits = 0;
    for (size_t i = 0; i < count; i++) {
        id_bits |= members[i].id;
    }
    const size_t size = out->size - start;
    const size_t is_large = count > UINT8_MAX;
    const size_t count_size = is_large ? 4 : 1;
    const size_t id_size = kind == VARIANT_OBJECT ? bytes_for(id_bits) : 0;
    const size_t offset_size = bytes_for(size);
    const size_t head_size = 1 + count_size + count * id_size + (count + 1) * offset_size;
    if (!buffer_extend(out, head_size)) {
        return;
    }
    uint8_t *at = out->data + start;
    memmove(at + head_size, at, size);
    const size_t upper_bits = kind == VARIANT_OBJECT ? is_large << 2 | (id_size - 1) : is_large;
    *at++ = (uint8_t)(upper_bits << 4 | (offset_size - 1) << 2 | kind);
    at = put_number(at, count, count_size);
    for (size_t i = 0; i < count; i++) {
        at = put_number(at, members[i].id, id_size);
    }
    for (size_t i = 0; i < count; i++) {
        at = put_number(at, members[i].offset, offset_size);
    }
    put_number(at, size, offset_size);
}
