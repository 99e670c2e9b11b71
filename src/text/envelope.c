#include "text/envelope.h"

#include "base/limits.h"
#include "text/json_records.h"

#define FIRST_WINDOW (64 * KIB)

/* Unlike json_member, it counts a null. */
static bool has_member(const Json *object, const char *name)
{
    for (const Json *member = object->first; member; member = member->next) {
        if (slice_is(member->key, name)) {
            return true;
        }
    }
    return false;
}

static bool is_envelope(const Json *object)
{
    return has_member(object, "schema") && has_member(object, "payload");
}

static bool is_event(const Json *object)
{
    return has_member(object, "op") &&
           (has_member(object, "before") || has_member(object, "after") ||
            has_member(object, "source"));
}

/* Those that start an array; a file of another form starts after its own. */
static Slice skip_tombstones(Slice text)
{
    while (slice_starts_with(text, slice_of("null"))) {
        const size_t comma = skip_blanks(text, strlen("null"));
        text = slice_skip(text, skip_blanks(text, MIN(comma + 1, text.size)));
    }
    return text;
}

/* Empty if there is none that ends. */
static silt_status load_first_value(Slice *value, Window *window, const TextFile *file,
                                    silt_error *err)
{
    for (size_t size = FIRST_WINDOW; size <= LIMIT_RECORD_MIB * MIB && !window->is_last;
         size *= 4) {
        TRY(window_load(window, file->source, file->start, size, err));
        const Slice text = skip_tombstones(window_text(window));
        const size_t length = json_value_length(text);
        if (length != JSON_UNFINISHED) {
            *value = slice_make(text.data, length);
            break;
        }
    }
    return SILT_OK;
}

silt_status envelope_detect(bool *has_events, const TextFile *file, silt_error *err)
{
    *has_events = false;
    if (file->form == TEXT_CSV) {
        return SILT_OK;
    }
    Window window = window_make(file->rt->mem);
    JsonParser *parser = json_parser_new(file->rt->mem);
    Slice text = {0};
    const Json *first = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(allocated(parser, err));
    SILT_TRY(load_first_value(&text, &window, file, err));
    status = json_parse(&first, parser, text, err);
    *has_events = status == SILT_OK && (is_event(first) || is_envelope(first));
    /* The first pass reports it, with its place. */
    status = status == SILT_ERROR_INVALID ? SILT_OK : status;
done:
    mem_release(parser);
    buffer_free(&window.bytes);
    return status;
}

Envelopes envelopes_make(Allocator *mem)
{
    return (Envelopes){
        .head = buffer_make(mem), .shortened = buffer_make(mem), .arena = arena_make(mem)};
}

void envelopes_free(Envelopes *envelopes)
{
    buffer_free(&envelopes->head);
    buffer_free(&envelopes->shortened);
    arena_free(&envelopes->arena);
}

static const Json *find_field(const Json *schema, const char *name)
{
    const Json *fields = json_member(schema, "fields");
    for (const Json *field = fields ? fields->first : NULL; field; field = field->next) {
        const Json *own = json_member(field, "field");
        if (own && slice_is(own->text, name)) {
            return field;
        }
    }
    return NULL;
}

/* `before` and `after` have one type. A message has neither. */
static silt_status read_row_type(Envelopes *envelopes, const Json *schema, silt_error *err)
{
    const Json *image = find_field(schema, "after");
    image = image ? image : find_field(schema, "before");
    envelopes->has_row = image != NULL;
    envelopes->row_count++;
    arena_reset(&envelopes->arena);
    if (!image) {
        return SILT_OK;
    }
    silt_status status = connect_type_read(&envelopes->row, &envelopes->arena, image, err);
    if (status == SILT_OK && envelopes->row.encoding != ENCODING_STRUCT) {
        status = FAIL(err, SILT_ERROR_INVALID, "the row is not a struct");
    }
    return WITH_PLACE(status, err, "the event's schema");
}

/* The record is well formed, and its first member is the schema, an object. */
static silt_status keep_head(Envelopes *envelopes, Slice record, silt_error *err)
{
    const char *colon = memchr(record.data, ':', record.size);
    const size_t start = skip_blanks(record, (size_t)(colon + 1 - record.data));
    return buffer_push(&envelopes->head, record.data,
                       start + json_value_length(slice_skip(record, start)), err);
}

static silt_status read_schema(Envelopes *envelopes, const Json *envelope, Slice record,
                               silt_error *err)
{
    const Json *schema = json_member(envelope, "schema");
    envelopes->head.size = 0;
    TRY(read_row_type(envelopes, schema, err));
    const bool leads = schema && schema == envelope->first && schema->kind == JSON_OBJECT;
    return leads ? keep_head(envelopes, record, err) : SILT_OK;
}

static silt_status shorten(Slice *record, Envelopes *envelopes, silt_error *err)
{
    Buffer *shortened = &envelopes->shortened;
    shortened->size = 0;
    buffer_append_text(shortened, "{\"schema\":{}");
    buffer_append_slice(shortened, slice_skip(*record, envelopes->head.size));
    *record = buffer_slice(shortened);
    return buffer_check(shortened, err);
}

silt_status envelopes_open(Payload *payload, Envelopes *envelopes, JsonParser *parser, Slice record,
                           silt_error *err)
{
    const bool repeats =
        envelopes->head.size > 0 && slice_starts_with(record, buffer_slice(&envelopes->head));
    TRY(repeats ? shorten(&record, envelopes, err) : SILT_OK);
    const Json *value = NULL;
    TRY(json_parse(&value, parser, record, err));
    *payload = (Payload){.event = value->kind == JSON_NULL ? NULL : value};
    if (is_envelope(value)) {
        payload->event = json_member(value, "payload");
        TRY(payload->event && !repeats ? read_schema(envelopes, value, record, err) : SILT_OK);
        payload->row = envelopes->has_row ? &envelopes->row : NULL;
    }
    if (payload->event && payload->event->kind != JSON_OBJECT) {
        return FAIL(err, SILT_ERROR_INVALID, "each event must be a JSON object");
    }
    return SILT_OK;
}
