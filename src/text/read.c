/* The two passes over text: one that gathers evidence of the types, and one that makes batches. */
#include "column/field_finder.h"
#include "text/debezium.h"
#include "text/envelope.h"
#include "text/pass.h"
#include "text/survey.h"

struct TextTypes {
    Arena arena;
    Field known;        /* the table's columns, and then the declared ones */
    size_t table_count; /* of those */
    Slice (*stem)(Slice name);
    bool defer_known;
    EventKeys event_keys;
    ShapeTree shapes; /* the columns are under their stems */
};

static void finalize_types(void *object)
{
    TextTypes *types = object;
    shape_tree_free(&types->shapes);
    arena_free(&types->arena);
}

static silt_status copy_keys(TextTypes *types, EventKeys keys, silt_error *err)
{
    const char **names = ARENA_NEW(&types->arena, const char *, keys.count);
    TRY(allocated((const void *)names, err));
    for (size_t i = 0; i < keys.count; i++) {
        TRY(arena_keep(&names[i], &types->arena, slice_of(keys.names[i]), err));
    }
    types->event_keys = (EventKeys){names, keys.count};
    return SILT_OK;
}

silt_status text_types_new(TextTypes **types, Runtime *rt, const TextTypeOptions *options,
                           silt_error *err)
{
    TextTypes *made = mem_object(rt->mem, sizeof *made, finalize_types);
    silt_status status = SILT_OK;

    SILT_TRY(allocated(made, err));
    made->arena = arena_make(rt->mem);
    if (options) {
        made->stem = options->stem;
        made->defer_known = options->defer_known;
        SILT_TRY(copy_keys(made, options->event_keys, err));
    }
    made->known = field_make("", type_of(TYPE_STRUCT));
    if (options && options->known) {
        SILT_TRY(field_copy(&made->known, &made->arena, options->known, err));
        made->table_count = made->known.child_count;
    }
    SILT_TRY(shape_tree_init(&made->shapes, rt->mem, &made->known, NULL, err));
    MOVE(types, made);
done:
    mem_release(made);
    return status;
}

silt_status text_types_declare(TextTypes *types, const TextFile *file, silt_error *err)
{
    FieldFinder finder = field_finder_make(&types->known, &types->arena);
    for (size_t i = 0; i < file->declared.child_count; i++) {
        const Field *column = &file->declared.children[i];
        if (!field_finder_find(&finder, slice_of(column->name))) {
            TRY(field_finder_add(&finder, &types->known, column, err));
        }
    }
    return SILT_OK;
}

static bool is_met(const TextTypes *types, const Field *column)
{
    const Shape *root = types->shapes.root;
    for (size_t i = 0; i < names_count(&root->names); i++) {
        if (shape_member(root, i)->known == column) {
            return true;
        }
    }
    return names_count(&root->names) == 0;
}

silt_status text_types_check(const TextTypes *types, silt_error *err)
{
    for (size_t i = types->table_count; i < types->known.child_count; i++) {
        const Field *column = &types->known.children[i];
        if (!is_met(types, column)) {
            return FAIL(err, SILT_ERROR_INVALID,
                        "--schema names the column \"%s\", which the input lacks", column->name);
        }
    }
    return SILT_OK;
}

static Slice stem_of(const TextTypes *types, Slice name)
{
    return types->stem ? types->stem(name) : name;
}

static Pass first_pass(const TextFile *file, const TextTypes *types)
{
    return (Pass){
        .file = file,
        .known = types->known.child_count > 0 ? &types->known : NULL,
        .stem = types->stem,
        .event_keys = types->event_keys,
    };
}

static silt_status find_column(Shape **shape, TextTypes *types, Slice name, silt_error *err)
{
    ShapeTree *shapes = &types->shapes;
    size_t number = 0;
    TRY(shape_add_member(&number, shapes, shapes->root, stem_of(types, name), err));
    *shape = shape_member(shapes->root, number);
    return SILT_OK;
}

typedef struct TextRows {
    RowStream stream;
    TextFile *file;
    TextTypes *types;
    bool warned_of_infinity;
    Arena arena;
    Field columns; /* the file's */
    Field schema;  /* those, and any that tell presence */
    ShapeTree plan;
    PassReader *reader;
} TextRows;

static void finalize_rows(void *object)
{
    TextRows *rows = object;
    mem_release(rows->reader);
    shape_tree_free(&rows->plan);
    arena_free(&rows->arena);
    mem_release(rows->types);
    mem_release(rows->file);
}

static silt_status spell_plan(TextRows *rows, bool has_given_rows, silt_error *err)
{
    const Shape *root = rows->plan.root;
    const Shape *revised = NULL;
    for (size_t i = 0; i < names_count(&root->names); i++) {
        const Slice stem = stem_of(rows->types, names_get(&root->names, i));
        TRY(survey_spell(&revised, shape_member(root, i), rows->file, stem, err));
    }
    if (!revised || !has_given_rows) {
        return SILT_OK;
    }
    while (revised->depth > 1) {
        revised = revised->parent;
    }
    return FAIL(err, SILT_ERROR_INVALID,
                "%s: column \"%s\" has numbers such as 1.234, and far down the file has decimal "
                "commas; choose with --decimal . or --decimal ,",
                rows->file->source->name, revised->name);
}

/* Typed columns are taken to be plain until a value is not. Only then is the file surveyed. */
static silt_status next_chunk(Chunk **chunk, TextRows *rows, silt_error *err)
{
    const silt_status status = pass_reader_next(chunk, rows->reader, err);
    if (status != SILT_ERROR_INVALID || !*chunk || !(*chunk)->needs_survey) {
        return status;
    }
    Pass pass = first_pass(rows->file, rows->types);
    bool is_bad_row = false;
    pass.is_full_survey = true;
    pass_reader_pause(rows->reader);
    TRY(survey_run(&is_bad_row, rows->file, &pass, err));
    TRY(spell_plan(rows, pass_reader_position(rows->reader) > rows->file->start, err));
    return pass_reader_next(chunk, rows->reader, err);
}

static void warn_of_losses(TextRows *rows, const Chunk *chunk)
{
    TextFile *file = rows->file;
    if (chunk->cut_digits) {
        runtime_warn_cut_digits(file->rt);
    }
    if (chunk->cut_infinity && !rows->warned_of_infinity) {
        rows->warned_of_infinity = true;
        runtime_warn(
            file->rt,
            "%s: infinite dates and times are stored as the nearest in the years 1 to 9999",
            file->source->name);
    }
    if (chunk->has_empty_rows && !file->warned_of_empty_rows) {
        file->warned_of_empty_rows = true;
        runtime_warn(file->rt,
                     "%s: rows of nothing but delimiters are skipped; --keep-empty-rows makes "
                     "them rows of nulls",
                     file->source->name);
    }
}

static void warn_of_header(TextFile *file, const Chunk *chunk)
{
    if (chunk->repeats_header && !file->warned_of_header) {
        file->warned_of_header = true;
        runtime_warn(file->rt,
                     "%s: a row repeats the header, and is read like any other; if files were "
                     "joined, give them one by one",
                     file->source->name);
    }
}

static silt_status next_batch(Column **batch, RowStream *stream, silt_error *err)
{
    TextRows *rows = (TextRows *)stream;
    Chunk *chunk = NULL;
    TRY(next_chunk(&chunk, rows, err));
    stream->bytes_done = pass_reader_position(rows->reader);
    if (!chunk) {
        return SILT_OK;
    }
    warn_of_losses(rows, chunk);
    warn_of_header(rows->file, chunk);
    return builder_finish(batch, &chunk->builder, err);
}

static bool is_deferred(const TextTypes *types, const Shape *shape)
{
    return types->defer_known && shape->known &&
           (size_t)(shape->known - types->known.children) < types->table_count &&
           !type_is_nested(shape->known->type) && !type_is_bytes(shape->known->type);
}

static silt_status settle_schema(TextRows *rows, TextTypes *types, bool presence, silt_error *err)
{
    const Names *names = &rows->file->columns;
    const size_t count = names_count(names);
    rows->schema = field_make("", type_of(TYPE_STRUCT));
    const size_t extra = rows->file->has_events ? EVENT_OLD_KEYS + types->event_keys.count : 0;
    TRY(field_make_struct(&rows->schema, &rows->arena, (presence ? 2 * count : count) + extra,
                          err));
    for (size_t i = 0; i < count; i++) {
        Field *field = &rows->schema.children[i];
        Shape *shape = NULL;
        TRY(find_column(&shape, types, names_get(names, i), err));
        TRY(arena_keep(&field->name, &rows->arena, names_get(names, i), err));
        TRY(shape_settle(field, &rows->arena, shape, err));
        if (is_deferred(types, shape)) {
            field->type = type_of(TYPE_STRING);
        }
        if (presence) {
            field[count] = field_make(field->name, type_of(TYPE_BOOLEAN));
        }
    }
    rows->columns = rows->schema;
    rows->columns.child_count = count;
    if (rows->file->has_events) {
        event_add_fields(&rows->schema, &rows->columns, types->event_keys);
    }
    return SILT_OK;
}

static silt_status make_plan(TextRows *rows, TextTypes *types, silt_error *err)
{
    const Names *names = &rows->file->columns;
    TRY(shape_tree_mirror(&rows->plan, rows->arena.mem, &rows->columns, err));
    for (size_t i = 0; i < names_count(names); i++) {
        Shape *shape = NULL;
        TRY(find_column(&shape, types, names_get(names, i), err));
        if (is_deferred(types, shape)) {
            shape_member(rows->plan.root, i)->is_deferred = true;
            shape_member(rows->plan.root, i)->deferred_type = shape->known->type;
        }
    }
    return spell_plan(rows, false, err);
}

silt_status text_file_rows(RowStream **rows, TextFile *file, TextTypes *types, bool presence,
                           silt_error *err)
{
    TextRows *made = mem_object(file->rt->mem, sizeof *made, finalize_rows);
    silt_status status = SILT_OK;

    SILT_TRY(allocated(made, err));
    made->stream = (RowStream){&made->schema, next_batch, 0, file->source->size};
    made->file = mem_retain(file);
    made->types = mem_retain(types);
    made->arena = arena_make(file->rt->mem);
    SILT_TRY(
        settle_schema(made, types, file->has_events || (presence && text_file_is_json(file)), err));
    SILT_TRY(make_plan(made, types, err));
    const Pass pass = {
        .file = file,
        .plan = made->plan.root,
        .schema = &made->schema,
        .row_weight = MAX(made->plan.root->width, ROW_MIN_WEIGHT),
        .event_keys = types->event_keys,
    };
    SILT_TRY(pass_reader_new(&made->reader, &pass, err));
    *rows = mem_retain(made);
done:
    mem_release(made);
    return status;
}

static silt_status ignore_batch(void *state, const Column *batch, silt_error *err)
{
    (void)state;
    (void)batch;
    (void)err;
    return SILT_OK;
}

/* The first pass does not parse known types, so an earlier row may be bad in a way that it missed.
 */
static void report_first_bad_row(TextFile *file, TextTypes *types, silt_error *err)
{
    RowStream *rows = NULL;
    silt_error first;
    if (text_file_rows(&rows, file, types, false, &first) == SILT_OK &&
        row_stream_each(rows, ignore_batch, NULL, &first) == SILT_ERROR_INVALID) {
        error_forward(err, &first);
    }
    mem_release(rows);
}

static silt_status has_only_settled_columns(bool *settled, const TextFile *file, TextTypes *types,
                                            silt_error *err)
{
    *settled = !text_file_is_json(file);
    for (size_t i = 0; *settled && i < names_count(&file->columns); i++) {
        Shape *shape = NULL;
        TRY(find_column(&shape, types, names_get(&file->columns, i), err));
        *settled = shape->is_settled;
    }
    return SILT_OK;
}

static silt_status look_for_events(TextFile *file, const TextTypes *types, silt_error *err)
{
    bool has_events = false;
    TRY(types->event_keys.count > 0 ? envelope_detect(&has_events, file, err) : SILT_OK);
    if (has_events != file->has_events) {
        /* Read the other way, it had other columns. */
        names_free(&file->columns);
        file->columns = names_make(file->rt->mem);
        file->has_events = has_events;
    }
    return SILT_OK;
}

silt_status text_file_observe(TextFile *file, TextTypes *types, silt_error *err)
{
    bool settled = false;
    TRY(look_for_events(file, types, err));
    TRY(text_file_is_json(file) ? SILT_OK : csv_trim_names(file, &types->known, types->stem, err));
    TRY(has_only_settled_columns(&settled, file, types, err));
    if (settled) {
        return survey_reset(file, err);
    }
    const Pass pass = first_pass(file, types);
    bool is_bad_row = false;
    const silt_status status = survey_run(&is_bad_row, file, &pass, err);
    if (status != SILT_OK && !is_bad_row) {
        return status;
    }
    const silt_status merged =
        shape_merge(&types->shapes, types->shapes.root, file->survey.root, err);
    TRY(WITH_PLACE(merged, err, "%s", file->source->name));
    if (is_bad_row) {
        report_first_bad_row(file, types, err);
    }
    return status;
}
