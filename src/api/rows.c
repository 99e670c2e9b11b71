/* Rows from and to files, apart from any table. */
#include "api/handles.h"
#include "column/arrow.h"
#include "io/output.h"
#include "ipc/ipc.h"
#include "log/schema.h"
#include "store/file.h"

static bool says_more_than_a_type(const Field *column)
{
    return !column->nullable || (column->metadata && strcmp(column->metadata, "{}") != 0);
}

static silt_status parse_declared(Field *declared, Arena *arena, const char *text, silt_error *err)
{
    TRY(schema_parse(declared, arena, text, err));
    TRY(schema_validate(declared, arena, err));
    for (size_t i = 0; i < declared->child_count; i++) {
        if (says_more_than_a_type(&declared->children[i])) {
            return FAIL(err, SILT_ERROR_USAGE,
                        "column \"%s\": the schema of an input gives types alone; for NOT NULL and "
                        "the like, create the table first",
                        declared->children[i].name);
        }
    }
    return SILT_OK;
}

static silt_status open_input(Input **input, Runtime *rt, Arena *arena, const char *path,
                              const silt_input_options *options, silt_error *err)
{
    Names nulls;
    Field declared;
    TRY(api_names(&nulls, options->nulls, options->null_count, err));
    TRY(options->schema ? parse_declared(&declared, arena, options->schema, err) : SILT_OK);
    const TextOptions text = {
        .delimiter = options->delimiter,
        .decimal_mark = options->decimal_mark,
        .encoding = options->encoding,
        .date_format = options->date_format,
        .nulls = nulls.items,
        .null_count = nulls.count,
        .has_skip_rows = options->has_skip_rows,
        .skip_rows = options->skip_rows,
        .keep_empty_rows = options->keep_empty_rows,
        .declared = options->schema ? &declared : NULL,
    };
    return input_open(input, rt, path, &text, err);
}

silt_status silt_input_open(silt_input **input, silt_context *context, const char *path,
                            const silt_input_options *options, silt_error *err)
{
    silt_input_options own;
    TRY(TAKE_OPTIONS(own, options, err));
    REQUIRE(input && context && path, err);
    Arena arena = arena_make(context->rt->mem);
    Input *opened = NULL;
    silt_status status = SILT_OK;
    SILT_TRY(open_input(&opened, context->rt, &arena, path, &own, err));
    *input = (silt_input *)opened;
done:
    arena_free(&arena);
    return status;
}

silt_status silt_input_from_stream(silt_input **input, silt_context *context,
                                   struct ArrowArrayStream *rows, const char *name, silt_error *err)
{
    REQUIRE(input && context && rows && rows->release, err);
    name = name ? name : "the stream";
    RowStream *imported = NULL;
    Input *made = NULL;
    TRY(arrow_import_stream(&imported, context->rt, rows, name, err));
    const silt_status status = input_from_rows(&made, context->rt, imported, name, err);
    mem_release(imported);
    *input = (silt_input *)made;
    return status;
}

silt_status silt_input_rows(struct ArrowArrayStream *rows, silt_input *input, silt_error *err)
{
    REQUIRE(rows && input, err);
    Input *own = api_input(input);
    RowStream *stream = NULL;
    TRY(inputs_prepare(&own, 1, &(TextTypeOptions){0}, false, err));
    TRY(input_rows(&stream, own, err));
    return api_export(rows, own->rt, stream, err);
}

void silt_input_free(silt_input *input)
{
    mem_release(input);
}

/* Stands between the rows and their writer, on the stack of the call, to tell how far they are. */
typedef struct Watched {
    RowStream stream;
    Runtime *rt;
    RowStream *rows;
    int64_t count;
} Watched;

static silt_status next_watched(Column **batch, RowStream *stream, silt_error *err)
{
    Watched *watched = (Watched *)stream;
    const RowStream *rows = watched->rows;
    TRY(runtime_check(watched->rt, err));
    TRY(row_stream_next(batch, watched->rows, err));
    watched->count += *batch ? (int64_t)(*batch)->length : 0;
    runtime_progress(watched->rt,
                     rows->bytes_total > 0
                         ? (Progress){"writing", "bytes", rows->bytes_done, rows->bytes_total}
                         : (Progress){"writing", "rows", watched->count, 0});
    return SILT_OK;
}

static silt_status write_as(Sink *sink, Runtime *rt, RowStream *rows,
                            const silt_output_options *options, silt_error *err)
{
    if (options->spreadsheet) {
        return options->format == SILT_FORMAT_CSV
                   ? text_write_spreadsheet(sink, rt, rows, err)
                   : FAIL(err, SILT_ERROR_USAGE, "only CSV can be written for a spreadsheet");
    }
    switch (options->format) {
    case SILT_FORMAT_CSV:
        return text_write_csv(sink, rt, rows, err);
    case SILT_FORMAT_JSONL:
        return text_write_jsonl(sink, rt, rows, err);
    case SILT_FORMAT_ARROW:
        return ipc_write_stream(sink, rt, rows, err);
    case SILT_FORMAT_PARQUET:
        return output_write_parquet(sink, rt, rows, err);
    case SILT_FORMAT_TABLE:
        return text_write_table(sink, rt, rows, MAX(options->width, 0), err);
    default:
        return FAIL(err, SILT_ERROR_USAGE, "there is no format %d", (int)options->format);
    }
}

silt_status silt_rows_write(silt_context *context, int fd, struct ArrowArrayStream *rows,
                            const silt_output_options *options, silt_error *err)
{
    REQUIRE(context && rows && rows->release, err);
    silt_output_options own;
    RowStream *imported = NULL;
    Sink *sink = NULL;
    Watched watched;
    silt_status status = SILT_OK;
    SILT_TRY(arrow_import_stream(&imported, context->rt, rows, "the stream", err));
    SILT_TRY(TAKE_OPTIONS(own, options, err));
    SILT_TRY(file_sink_borrow(&sink, context->rt, fd, own.name ? own.name : "the output", err));
    watched =
        (Watched){{.schema = imported->schema, .next = next_watched}, context->rt, imported, 0};
    SILT_TRY(write_as(sink, context->rt, &watched.stream, &own, err));
done:
    mem_release(sink);
    mem_release(imported);
    return status;
}
