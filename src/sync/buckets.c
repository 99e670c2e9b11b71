#include "sync/buckets.h"

#include "base/hash.h"
#include "column/select.h"
#include "sync/key_ranges.h"
#include "sync/row_codes.h"

typedef struct Dealer {
    Runtime *rt;
    Widening *widening;
    size_t most_weight;
    KeyRanges ranges; /* for keyed changes */
    Rules *rules;     /* for the others, like the columns */
    Projection *compared;
    Spill spill;
    Buffer *buckets; /* Parcel, in the order of their changes */
    Buffer *picks;   /* uint32_t: for each bucket, its rows of one batch */
    size_t bucket_count;
} Dealer;

/* One batch that is being dealt. Without a key, a row counts as having only a new one. */
typedef struct Hand {
    Shape *shape;
    Chunk chunk;
    uint32_t *old_buckets;
    uint32_t *new_buckets;
} Hand;

static silt_status read_keys(Changes *changes, const Dealer *dealer, const Chunk *chunk,
                             silt_error *err)
{
    return changes_build(changes, dealer->widening, dealer->widening->definition, chunk, 1, err);
}

static silt_status observe(Dealer *dealer, const Parcel *parcel, silt_error *err)
{
    Column *batch = NULL;
    TRY(parcel_load(&batch, parcel, err));
    const Chunk chunk = {&parcel->shape->form, batch, parcel->first_row};
    Changes changes;
    silt_status status = SILT_OK;
    SILT_TRY(read_keys(&changes, dealer, &chunk, err));
    SILT_TRY(
        key_ranges_observe(&dealer->ranges, &changes, parcel->weight, dealer->most_weight, err));
done:
    changes_free(&changes);
    mem_release(batch);
    return status;
}

static silt_status plan_by_key(Dealer *dealer, const Parcel *parcels, size_t count, silt_error *err)
{
    for (size_t i = 0; i < count; i++) {
        TRY(observe(dealer, &parcels[i], err));
    }
    return key_ranges_settle(&dealer->bucket_count, &dealer->ranges, err);
}

static silt_status plan_by_row(Dealer *dealer, const Parcel *parcels, size_t count, silt_error *err)
{
    const Definition *definition = dealer->widening->definition;
    Chunk *forms = mem_zeroed(dealer->rt->mem, count, sizeof *forms);
    TRY(allocated(forms, err));
    size_t weight = 0;
    for (size_t i = 0; i < count; i++) {
        forms[i].form = &parcels[i].shape->form;
        weight += parcels[i].weight;
    }
    dealer->bucket_count = weight / dealer->most_weight + 1;
    const silt_status status = row_codes_columns(&dealer->compared, definition, forms, count, err);
    mem_release(forms);
    TRY(status);
    return rules_open(&dealer->rules, dealer->rt, definition, err);
}

static silt_status assign_by_key(Hand *hand, const Dealer *dealer, silt_error *err)
{
    Changes changes;
    silt_status status = SILT_OK;
    SILT_TRY(read_keys(&changes, dealer, &hand->chunk, err));
    SILT_TRY(
        key_ranges_assign(hand->old_buckets, hand->new_buckets, &dealer->ranges, &changes, err));
done:
    changes_free(&changes);
    return status;
}

static silt_status assign_by_row(Hand *hand, const Dealer *dealer, silt_error *err)
{
    Buffer code = buffer_make(dealer->rt->mem);
    Column *rows = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(row_codes_conform(&rows, dealer->rules, dealer->compared, &hand->chunk, err));
    for (size_t row = 0; row < rows->length; row++) {
        SILT_TRY(row_code(&code, rows, row, err));
        /* Mixed again, or a bucket's rows would crowd into a part of its hash table. */
        const uint64_t hash = hash_integer(hash_bytes(code.data, code.size));
        hand->new_buckets[row] = (uint32_t)(hash % dealer->bucket_count);
        hand->old_buckets[row] = ROW_NONE;
    }
done:
    mem_release(rows);
    buffer_free(&code);
    return status;
}

/* Makes null the old keys, or the new ones, that belong to other buckets. */
static silt_status hide_keys(Column *part, const Dealer *dealer, const Hand *hand, uint32_t bucket,
                             bool is_old, silt_error *err)
{
    const Form *form = hand->chunk.form;
    const uint32_t *rows = BUFFER_ITEMS(&dealer->picks[bucket], uint32_t);
    const uint32_t *buckets = is_old ? hand->old_buckets : hand->new_buckets;
    uint8_t *keep = mem_zeroed(dealer->rt->mem, bitmap_bytes(part->length), 1);
    TRY(allocated(keep, err));
    for (size_t i = 0; i < part->length; i++) {
        bitmap_put(keep, i, buckets[rows[i]] == bucket);
    }
    silt_status status = SILT_OK;
    for (size_t i = 0; i < form->column_count; i++) {
        const size_t position = is_old ? form->columns[i].old_key : form->columns[i].value;
        Column *masked = NULL;
        if (form->columns[i].is_key) {
            SILT_TRY(column_mask(&masked, dealer->rt->mem, part->children[position], keep, err));
            column_replace_child(part, position, masked);
        }
    }
done:
    mem_release(keep);
    return status;
}

static silt_status deal_to(Dealer *dealer, const Hand *hand, uint32_t bucket, silt_error *err)
{
    const Buffer *picks = &dealer->picks[bucket];
    Column *taken = NULL;
    TRY(buffer_check(picks, err));
    TRY(column_take(&taken, dealer->rt->mem, hand->chunk.batch, BUFFER_ITEMS(picks, uint32_t),
                    BUFFER_COUNT(picks, uint32_t), err));
    Column *part = column_share(dealer->rt->mem, taken);
    Parcel *parcel = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(part, err));
    SILT_TRY(hide_keys(part, dealer, hand, bucket, true, err));
    SILT_TRY(hide_keys(part, dealer, hand, bucket, false, err));
    parcel = buffer_extend(&dealer->buckets[bucket], sizeof *parcel);
    SILT_TRY(allocated(parcel, err));
    *parcel = parcel_make(hand->shape, part, -1);
    SILT_TRY(parcel_spill(parcel, &dealer->spill, err));
done:
    mem_release(part);
    mem_release(taken);
    return status;
}

static silt_status deal_hand(Dealer *dealer, Hand *hand, silt_error *err)
{
    TRY(dealer->compared ? assign_by_row(hand, dealer, err) : assign_by_key(hand, dealer, err));
    for (uint32_t row = 0; row < hand->chunk.batch->length; row++) {
        const uint32_t old_bucket = hand->old_buckets[row];
        const uint32_t new_bucket = hand->new_buckets[row];
        if (new_bucket != ROW_NONE) {
            buffer_append(&dealer->picks[new_bucket], &row, sizeof row);
        }
        if (old_bucket != ROW_NONE && old_bucket != new_bucket) {
            buffer_append(&dealer->picks[old_bucket], &row, sizeof row);
        }
    }
    for (uint32_t bucket = 0; bucket < dealer->bucket_count; bucket++) {
        Buffer *picks = &dealer->picks[bucket];
        TRY(picks->size > 0 || picks->failed ? deal_to(dealer, hand, bucket, err) : SILT_OK);
        buffer_free(picks);
    }
    return SILT_OK;
}

static silt_status deal(Dealer *dealer, const Parcel *parcel, silt_error *err)
{
    uint32_t *buckets = mem_array(dealer->rt->mem, 2 * parcel->rows, sizeof *buckets);
    Column *batch = NULL;
    Hand hand;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(buckets, err));
    SILT_TRY(runtime_check(dealer->rt, err));
    SILT_TRY(parcel_load(&batch, parcel, err));
    hand = (Hand){parcel->shape,
                  {&parcel->shape->form, batch, parcel->first_row},
                  buckets,
                  buckets + parcel->rows};
    SILT_TRY(deal_hand(dealer, &hand, err));
done:
    mem_release(batch);
    mem_release(buckets);
    return status;
}

static silt_status deal_all(Dealer *dealer, const Parcel *parcels, size_t count, silt_error *err)
{
    Allocator *mem = dealer->rt->mem;
    TRY(parcels->shape->kind == CHANGES_KEYED ? plan_by_key(dealer, parcels, count, err)
                                              : plan_by_row(dealer, parcels, count, err));
    dealer->buckets = mem_array(mem, 2 * dealer->bucket_count, sizeof(Buffer));
    TRY(allocated(dealer->buckets, err));
    dealer->picks = dealer->buckets + dealer->bucket_count;
    for (size_t i = 0; i < 2 * dealer->bucket_count; i++) {
        dealer->buckets[i] = buffer_make(mem);
    }
    for (size_t i = 0; i < count; i++) {
        TRY(deal(dealer, &parcels[i], err));
    }
    return spill_flush(&dealer->spill, err);
}

static silt_status make_pass(Apply *apply, const Dealer *dealer, const Parcel *parcels,
                             size_t count, silt_error *err)
{
    Loaded loaded;
    silt_status status = SILT_OK;
    SILT_TRY(parcels_load(&loaded, dealer->rt->mem, parcels, count, err));
    SILT_TRY(apply_pass(apply, BUFFER_ITEMS(&loaded.chunks, Chunk), count, dealer->compared, err));
done:
    loaded_free(&loaded);
    return status;
}

static silt_status apply_by_bucket(Apply *apply, Dealer *dealer, const Parcel *parcels,
                                   size_t count, silt_error *err)
{
    TRY(deal_all(dealer, parcels, count, err));
    for (size_t i = 0; i < dealer->bucket_count; i++) {
        const Buffer *bucket = &dealer->buckets[i];
        if (bucket->size > 0) {
            TRY(make_pass(apply, dealer, BUFFER_ITEMS(bucket, Parcel), BUFFER_COUNT(bucket, Parcel),
                          err));
        }
    }
    return SILT_OK;
}

static bool only_appends(const Parcel *parcels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (parcels[i].shape->kind != CHANGES_APPEND) {
            return false;
        }
    }
    return true;
}

static silt_status apply_one_by_one(Apply *apply, const Dealer *dealer, const Parcel *parcels,
                                    size_t count, silt_error *err)
{
    for (size_t i = 0; i < count; i++) {
        TRY(make_pass(apply, dealer, &parcels[i], 1, err));
    }
    return SILT_OK;
}

silt_status buckets_apply(Apply *apply, Widening *widening, const Parcel *parcels, size_t count,
                          size_t most_weight, silt_error *err)
{
    Runtime *rt = widening->rt;
    Dealer dealer = {
        .rt = rt, .widening = widening, .most_weight = most_weight, .spill = spill_make(rt->mem)};
    const silt_status status = only_appends(parcels, count)
                                   ? apply_one_by_one(apply, &dealer, parcels, count, err)
                                   : apply_by_bucket(apply, &dealer, parcels, count, err);
    for (size_t i = 0; dealer.buckets && i < dealer.bucket_count; i++) {
        parcels_free(&dealer.buckets[i]);
        buffer_free(&dealer.picks[i]);
    }
    mem_release(dealer.buckets);
    spill_free(&dealer.spill);
    mem_release(dealer.compared);
    mem_release(dealer.rules);
    key_ranges_free(&dealer.ranges);
    TRY(status);
    return apply_end_passes(apply, err);
}
