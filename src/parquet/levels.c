/*
 * Levels become masks, 64 at a time, and the rest is arithmetic on the masks. Runs of equal levels,
 * which are most of a sparse file, give full or empty masks and are handled a word at a time.
 */
#include "parquet/levels.h"

#include "parquet/unpack.h"

#define WORD 64

static unsigned count_bits(uint64_t word)
{
    return word == UINT64_MAX ? WORD : word ? (unsigned)__builtin_popcountll(word) : 0;
}

/* The levels of the word at `start` that exist. */
static uint64_t existing(size_t start, size_t count)
{
    return count - start >= WORD ? UINT64_MAX : ((uint64_t)1 << (count - start)) - 1;
}

static uint64_t defined_to(Levels levels, size_t start, unsigned definition)
{
    return definition ? unpack_at_least(levels.definitions + start, (uint16_t)definition)
                      : UINT64_MAX;
}

static uint64_t repeated_beyond(Levels levels, size_t start, unsigned repetition)
{
    return levels.repetitions
               ? unpack_at_least(levels.repetitions + start, (uint16_t)(repetition + 1))
               : 0;
}

static uint64_t slots_of(Levels levels, size_t start, const SchemaNode *node)
{
    return existing(start, levels.count) & ~repeated_beyond(levels, start, node->repetition) &
           defined_to(levels, start, node->slot_definition);
}

size_t levels_span_rows(size_t *found, const uint16_t *repetitions, size_t count, size_t rows)
{
    *found = 0;
    for (size_t start = 0; start < count; start += WORD) {
        uint64_t starts = existing(start, count) & ~unpack_at_least(repetitions + start, 1);
        const unsigned in_word = count_bits(starts);
        if (in_word > rows - *found) {
            for (; *found < rows; ++*found) {
                starts &= starts - 1;
            }
            return start + (size_t)__builtin_ctzll(starts);
        }
        *found += in_word;
    }
    return count;
}

size_t levels_count_slots(Levels levels, const SchemaNode *node)
{
    size_t slots = 0;
    for (size_t start = 0; start < levels.count; start += WORD) {
        slots += count_bits(slots_of(levels, start, node));
    }
    return slots;
}

/* The bits of `word` where `mask` is set, moved together. Bits above them are zero. */
static uint64_t extract_bits(uint64_t word, uint64_t mask)
{
    word &= mask;
    if (mask == UINT64_MAX || word == 0) {
        return word;
    }
    if (word == mask) {
        return ((uint64_t)1 << count_bits(mask)) - 1;
    }
    uint64_t extracted = 0;
    for (unsigned bit = 0; mask; mask &= mask - 1, bit++) {
        extracted |= (word >> __builtin_ctzll(mask) & 1) << bit;
    }
    return extracted;
}

uint8_t *levels_to_validity(size_t *slots, Allocator *mem, Levels levels, const SchemaNode *node)
{
    uint64_t *words = mem_zeroed(mem, levels.count / WORD + 2, sizeof *words);
    size_t count = 0;
    for (size_t start = 0; words && start < levels.count; start += WORD) {
        const uint64_t mask = slots_of(levels, start, node);
        if (mask) {
            const uint64_t valid = extract_bits(defined_to(levels, start, node->definition), mask);
            words[count / WORD] |= valid << count % WORD;
            words[count / WORD + 1] = valid >> 1 >> (WORD - 1 - count % WORD);
            count += count_bits(mask);
        }
    }
    *slots = count;
    return (uint8_t *)words;
}

/* Writes the offset of each list that starts in a word, and returns where the next one goes. */
static int32_t *write_offsets(int32_t *offsets, uint64_t lists, uint64_t elements, size_t before)
{
    uint32_t offset = (uint32_t)before;
    if (lists == UINT64_MAX && elements == 0) {
        for (unsigned i = 0; i < WORD; i++) {
            offsets[i] = (int32_t)offset;
        }
        return offsets + WORD;
    }
    for (; lists; lists >>= 1, elements >>= 1) {
        *offsets = (int32_t)offset;
        offsets += lists & 1;
        offset += elements & 1;
    }
    return offsets;
}

silt_status levels_to_offsets(Column *list, Allocator *mem, Levels levels, const SchemaNode *node,
                              silt_error *err)
{
    int32_t *offsets = mem_array(mem, list->length + 1, sizeof *offsets);
    TRY(allocated(offsets, err));
    column_adopt_offsets(list, offsets);
    size_t total = 0;
    uint64_t last_filled = 0;
    for (size_t start = 0; start < levels.count; start += WORD) {
        const uint64_t present = existing(start, levels.count);
        const uint64_t goes_on = present & repeated_beyond(levels, start, node->repetition);
        const uint64_t filled = present & defined_to(levels, start, node->definition + 1U);
        /* A list goes on only with an element, and after one; so a null list stays empty. */
        if (goes_on & ~(filled & (filled << 1 | last_filled))) {
            return FAIL(err, SILT_ERROR_CORRUPT, "the levels continue a list that is empty");
        }
        const uint64_t deeper = goes_on ? repeated_beyond(levels, start, node->repetition + 1U) : 0;
        const uint64_t lists =
            present & ~goes_on & defined_to(levels, start, node->slot_definition);
        offsets = write_offsets(offsets, lists, filled & ~deeper, total);
        total += count_bits(filled & ~deeper);
        last_filled = filled >> (WORD - 1);
    }
    *offsets = (int32_t)total;
    return SILT_OK;
}
