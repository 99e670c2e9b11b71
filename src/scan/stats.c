#include "scan/stats.h"

#include <float.h>
#include <math.h>

#include "base/clock.h"
#include "log/record_count.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
#define MOST_SAFE_DIGITS 18

silt_status file_stats_init(FileStats *stats, Allocator *mem, silt_error *err)
{
    *stats = (FileStats){.parser = json_parser_new(mem), .arena = arena_make(mem)};
    return allocated(stats->parser, err);
}

void file_stats_free(FileStats *stats)
{
    mem_release(stats->parser);
    arena_free(&stats->arena);
    *stats = (FileStats){0};
}

void file_stats_reset(FileStats *stats, Slice text)
{
    arena_reset(&stats->arena);
    stats->text = text;
    stats->is_parsed = false;
    stats->root = NULL;
    stats->last_nulls = stats->last_min = stats->last_max = NULL;
}

void file_stats_reset_to(FileStats *stats, const FileAction *file)
{
    file_stats_reset(stats, slice_of(file->stats ? file->stats : ""));
}

silt_status file_stats_parse(FileStats *stats, silt_error *err)
{
    const silt_status status =
        stats->is_parsed ? SILT_OK : json_parse(&stats->root, stats->parser, stats->text, NULL);
    stats->root = status == SILT_OK ? stats->root : NULL;
    stats->is_parsed = true;
    return status == SILT_ERROR_NO_MEMORY ? allocated(NULL, err) : SILT_OK;
}

const Json *file_stats_root(FileStats *stats)
{
    (void)file_stats_parse(stats, NULL);
    return stats->root;
}

static int64_t read_count(Slice text)
{
    Value count;
    const bool is_count =
        value_parse(&count, type_of(TYPE_LONG), text) == PARSED_EXACT && count.integer >= 0;
    return is_count ? count.integer : ABSENT;
}

/* Of digits alone. */
static int64_t read_digits(Slice digits)
{
    if (digits.size > MOST_SAFE_DIGITS) {
        return read_count(digits);
    }
    int64_t count = 0;
    for (size_t i = 0; i < digits.size; i++) {
        count = count * 10 + (digits.data[i] - '0');
    }
    return count;
}

int64_t file_stats_num_records(FileStats *stats)
{
    const Slice digits = record_count_digits(stats->text);
    if (digits.size) {
        return read_digits(digits);
    }
    const Json *count = json_member(file_stats_root(stats), STATS_NUM_RECORDS);
    return count ? read_count(count->text) : ABSENT;
}

/* Whoever asks for all columns does so in their order, which saves a search for each. */
static const Json *find_column(const Json **last, const Json *columns, const char *name)
{
    const Json *node = *last;
    if (node && !slice_is(node->key, name)) {
        node = node->next;
    }
    if (!node || !slice_is(node->key, name) || node->kind == JSON_NULL) {
        node = json_member(columns, name);
    }
    *last = node ? node : *last;
    return node;
}

static const Json *find(FileStats *stats, const Json **last, const char *kind,
                        const Field *const *path, size_t depth)
{
    const Json *node = find_column(last, json_member(file_stats_root(stats), kind), path[0]->name);
    for (size_t i = 1; i < depth; i++) {
        node = json_member(node, path[i]->name);
    }
    return node && node->kind < JSON_ARRAY ? node : NULL;
}

static bool drop_suffix(Slice *text, const char *suffix)
{
    const size_t size = strlen(suffix);
    const bool found = text->size >= size && slice_is(slice_skip(*text, text->size - size), suffix);
    text->size -= found ? size : 0;
    return found;
}

/*
 * A maximum may be a bare prefix, so a byte above all of UTF-8 is put after it. Old Spark ends one
 * with U+FFFD, which sorts below an emoji, and turns half a surrogate pair before it into "?".
 */
static Value widen_string_max(Arena *arena, Slice text)
{
    if (drop_suffix(&text, REPLACEMENT_CHARACTER)) {
        (void)drop_suffix(&text, "?");
    }
    char *bound = arena_text(arena, text);
    if (!bound) {
        return VALUE_NULL;
    }
    bound[text.size] = (char)0xff;
    return (Value){.bytes = slice_make(bound, text.size + 1)};
}

static Value widen_decimal(Value value, Parsed parsed, int direction)
{
    const Int128 size = value.decimal < 0 ? -value.decimal : value.decimal;
    const Int128 margin = size / decimal_power(DBL_DIG) + (parsed == PARSED_ROUNDED);
    value.decimal += direction * margin;
    return value;
}

/* Files from before a float became a double have the digits of a float. */
static Value widen_real(Value value, const Field *field, int direction)
{
    if (field->metadata && strstr(field->metadata, "\"delta.typeChanges\"") &&
        isfinite(value.real)) {
        value.real += direction * (fabs(value.real) * FLT_EPSILON + FLT_TRUE_MIN);
    }
    return isnan(value.real) ? VALUE_NULL : value;
}

/* Timestamps are cut to milliseconds: downwards, or by some writers towards 1970. */
static Value widen_timestamp(Value value, int direction)
{
    const bool may_be_cut = direction > 0 || value.integer <= 0;
    const int64_t margin = may_be_cut ? direction * (MICROS_PER_MILLI - 1) : 0;
    return __builtin_add_overflow(value.integer, margin, &value.integer) ? VALUE_NULL : value;
}

/* `direction` is -1 to widen a minimum, 1 to widen a maximum, and 0 to leave the bound as it is. */
static Value read_bound(Arena *arena, const Json *node, const Field *field, int direction)
{
    const Type type = field->type;
    if (!node || type_is_nested(type) || type.kind == TYPE_BINARY ||
        (type.kind == TYPE_STRING && node->kind != JSON_STRING)) {
        return VALUE_NULL;
    }
    Value value;
    const Parsed parsed = value_parse(&value, type, node->text);
    if (parsed > PARSED_ROUNDED || direction == 0) {
        return parsed > PARSED_ROUNDED ? VALUE_NULL : value;
    }
    if (type.kind == TYPE_DECIMAL) {
        return widen_decimal(value, parsed, direction);
    }
    if (type_is_real(type)) {
        return widen_real(value, field, direction);
    }
    if (type_is_timestamp(type)) {
        return widen_timestamp(value, direction);
    }
    if (type.kind == TYPE_STRING && direction > 0) {
        return widen_string_max(arena, value.bytes);
    }
    return parsed == PARSED_EXACT ? value : VALUE_NULL;
}

static Bounds read_bounds(FileStats *stats, const Field *const *path, size_t depth, int widening)
{
    const Field *field = path[depth - 1];
    const Json *nulls = find(stats, &stats->last_nulls, STATS_NULL_COUNT, path, depth);
    const Json *min = find(stats, &stats->last_min, STATS_MIN_VALUES, path, depth);
    const Json *max = find(stats, &stats->last_max, STATS_MAX_VALUES, path, depth);
    const int64_t null_count = nulls ? read_count(nulls->text) : ABSENT;
    return (Bounds){
        .min = read_bound(&stats->arena, min, field, -widening),
        .max = read_bound(&stats->arena, max, field, widening),
        .null_count = MAX(null_count, -1),
        /* Writers that take bounds from Parquet's footer leave NaN out of the maximum. */
        .may_have_nan = type_is_real(field->type),
    };
}

Bounds file_stats_bounds(FileStats *stats, const Field *const *path, size_t depth)
{
    return read_bounds(stats, path, depth, 1);
}

Bounds file_stats_recorded(FileStats *stats, const Field *const *path, size_t depth)
{
    return read_bounds(stats, path, depth, 0);
}
