/* A chunk keeps its buffers from one range to the next, so that a pass allocates little. */
#include "text/chunk.h"

#include "text/debezium.h"
#include "text/quick.h"

silt_status chunk_init(Chunk *chunk, const Pass *pass, silt_error *err)
{
    Allocator *mem = pass->file->rt->mem;
    *chunk = (Chunk){
        .pass = pass,
        .window = window_make(mem),
        .parser = json_parser_new(mem),
        .marks = buffer_make(mem),
        .fields = buffer_make(mem),
        .scratch = buffer_make(mem),
    };
    TRY(allocated(chunk->parser, err));
    return pass->file->has_events ? event_reader_new(&chunk->events, pass, err) : SILT_OK;
}

void chunk_free(Chunk *chunk)
{
    buffer_free(&chunk->window.bytes);
    shape_tree_free(&chunk->seen);
    builder_free(&chunk->builder);
    mem_release(chunk->parser);
    mem_release(chunk->events);
    buffer_free(&chunk->marks);
    buffer_free(&chunk->fields);
    buffer_free(&chunk->scratch);
}

static silt_status reset_shapes(Chunk *chunk, silt_error *err)
{
    const Pass *pass = chunk->pass;
    const TextFile *file = pass->file;
    shape_tree_free(&chunk->seen);
    TRY(shape_tree_init(&chunk->seen, file->rt->mem, pass->known, pass->stem, err));
    chunk->seen.dialect = file->has_events ? NULL : &file->dialect;
    chunk->seen.is_full_survey = pass->is_full_survey;
    for (size_t i = 0; file->form == TEXT_CSV && i < names_count(&file->columns); i++) {
        const Slice name = names_get(&file->columns, i);
        size_t number = 0;
        TRY(shape_add_member(&number, &chunk->seen, chunk->seen.root, name, err));
    }
    return SILT_OK;
}

silt_status chunk_reset(Chunk *chunk, silt_error *err)
{
    const Pass *pass = chunk->pass;
    chunk->rows = 0;
    chunk->weight = 0;
    chunk->fault = NULL;
    chunk->needs_survey = false;
    chunk->has_empty_rows = false;
    chunk->repeats_header = false;
    chunk->cut_digits = false;
    chunk->cut_infinity = false;
    if (!pass->plan) {
        return reset_shapes(chunk, err);
    }
    builder_free(&chunk->builder);
    return builder_init(&chunk->builder, pass->file->rt->mem, pass->schema, err);
}

/* Numbers and booleans are copied for the padding, which for an integer costs more than it saves.
 */
static ALWAYS_INLINE bool parse_quickly(Value *value, Type type, Slice text)
{
    if (type.kind == TYPE_DATE || type_is_timestamp(type)) {
        return quick_value(value, type.kind, type, text);
    }
    if (type_is_integer(type) || text.size == 0 || text.size > QUICK_LONGEST) {
        return false;
    }
    char padded[QUICK_LONGEST + QUICK_PADDING] = {0};
    memcpy(padded, text.data, text.size);
    return quick_value(value, type.kind, type, slice_make(padded, text.size));
}

static silt_status refuse_value(silt_error *err, Parsed parsed, Type type, Slice text)
{
    const silt_status status = value_refuse(err, parsed, type, text);
    text_advise_on_value(err, text);
    return status;
}

/* Appends nothing unless the result is exact or cut. */
static ALWAYS_INLINE Parsed try_append(Chunk *chunk, Builder *builder, Slice text)
{
    Value value = {.is_null = false};
    const Parsed parsed = parse_quickly(&value, builder->type, text)
                              ? PARSED_EXACT
                              : value_parse(&value, builder->type, text);
    if (parsed <= PARSED_CUT) {
        chunk->cut_digits |= parsed == PARSED_CUT;
        builder_append_value(builder, &value);
    }
    return parsed;
}

silt_status chunk_append_parsed(Chunk *chunk, Builder *builder, Slice text, silt_error *err)
{
    const Parsed parsed = try_append(chunk, builder, text);
    return parsed <= PARSED_CUT ? SILT_OK : refuse_value(err, parsed, builder->type, text);
}

static silt_status append_respelt(Chunk *chunk, Builder *builder, const Spelling *spelling,
                                  Slice text, silt_error *err)
{
    Respelt room;
    Slice plain = text;
    if (spelling->type.kind != TYPE_VOID) {
        TRY(spelling_apply(&plain, &room, &chunk->needs_survey, spelling,
                           &chunk->pass->file->dialect, err));
    }
    const Parsed parsed = try_append(chunk, builder, plain);
    return parsed <= PARSED_CUT ? SILT_OK : refuse_value(err, parsed, builder->type, text);
}

silt_status chunk_append_spelt(Chunk *chunk, Builder *builder, const Shape *shape, Slice text,
                               silt_error *err)
{
    const Spelling *spelling = &shape->spelling;
    if (shape->is_deferred) {
        if (spelling_is_plain(spelling, text)) {
            builder_append_bytes(builder, text);
            return SILT_OK;
        }
    } else if (!spelling_doubts_numbers(spelling) &&
               try_append(chunk, builder, text) <= PARSED_CUT) {
        return SILT_OK;
    }
    return append_respelt(chunk, builder, spelling, text, err);
}
