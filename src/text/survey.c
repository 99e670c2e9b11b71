#include "text/survey.h"

#include "text/clues.h"
#include "text/pass.h"

silt_status survey_reset(TextFile *file, silt_error *err)
{
    shape_tree_free(&file->survey);
    file->is_surveyed = false;
    return shape_tree_init(&file->survey, file->rt->mem, NULL, NULL, err);
}

static silt_status merge_columns(TextFile *file, const Pass *pass, const Shape *seen,
                                 silt_error *err)
{
    ShapeTree *survey = &file->survey;
    for (size_t i = 0; i < names_count(&seen->names); i++) {
        const Slice name = names_get(&seen->names, i);
        size_t number = 0;
        TRY(shape_add_member(&number, survey, survey->root, pass->stem ? pass->stem(name) : name,
                             err));
        TRY(shape_merge(survey, shape_member(survey->root, number), shape_member(seen, i), err));
        if (text_file_is_json(file)) {
            TRY(names_add(&number, &file->columns, name, &survey->scratch, err));
        }
    }
    return SILT_OK;
}

static silt_status merge_chunks(bool *is_bad_row, TextFile *file, const Pass *pass,
                                PassReader *reader, silt_error *err)
{
    for (;;) {
        Chunk *chunk = NULL;
        const silt_status read = pass_reader_next(&chunk, reader, err);
        if (!chunk) {
            return read;
        }
        const silt_status merged = merge_columns(file, pass, chunk->seen.root, err);
        TRY(WITH_PLACE(merged, err, "%s", file->source->name));
        if (read != SILT_OK) {
            *is_bad_row = read == SILT_ERROR_INVALID;
            return read;
        }
        const int64_t done = pass_reader_position(reader);
        runtime_progress(file->rt, (Progress){"reading", "bytes", done, file->source->size});
    }
}

static silt_status gather(bool *is_bad_row, TextFile *file, const Pass *pass, silt_error *err)
{
    PassReader *reader = NULL;
    TRY(survey_reset(file, err));
    TRY(pass_reader_new(&reader, pass, err));
    const silt_status status = merge_chunks(is_bad_row, file, pass, reader, err);
    mem_release(reader);
    file->is_surveyed = status == SILT_OK && (pass->is_full_survey || !pass->known);
    return status;
}

static FileMarks count_marks(const TextFile *file)
{
    FileMarks marks = {0};
    for (const Shape *shape = file->survey.newest; shape; shape = shape->older) {
        clues_count_marks(&marks, &shape->evidence);
    }
    return marks;
}

static void warn_of_null_words(TextFile *file, const Shape *shape, FileMarks marks)
{
    if (!(shape->evidence.seen & CLUE_NULL_WORD) || file->warned_of_null_words) {
        return;
    }
    Evidence others = shape->evidence;
    others.seen &= ~(unsigned)CLUE_NULL_WORD;
    clues_settle(&others, marks, &file->dialect);
    const Type type = evidence_type(&others);
    if (type.kind != TYPE_STRING) {
        file->warned_of_null_words = true;
        runtime_warn(file->rt,
                     "%s: column \"%s\" is read as string, not %s, for a word such as NA or NULL; "
                     "if that stands for no value, name it with --null",
                     file->source->name, shape->name, type_name(type).text);
    }
}

silt_status survey_run(bool *is_bad_row, TextFile *file, const Pass *pass, silt_error *err)
{
    silt_status status = gather(is_bad_row, file, pass, err);
    /* The second pass would take a typed 1.234 as it stands, and not ask. */
    if (status == SILT_OK && !file->is_surveyed && count_marks(file).has_commas) {
        Pass full = *pass;
        full.is_full_survey = true;
        status = gather(is_bad_row, file, &full, err);
    }
    const FileMarks marks = count_marks(file);
    for (Shape *shape = file->survey.newest; shape; shape = shape->older) {
        if (status == SILT_OK) {
            warn_of_null_words(file, shape, marks);
        }
        shape->spelling = clues_settle(&shape->evidence, marks, &file->dialect);
    }
    return status;
}

static void spell_scalar(const Shape **revised, Shape *shape, const Shape *seen,
                         const TextFile *file)
{
    const Spelling old = shape->spelling;
    Evidence nothing = {0};
    Spelling spelling = clues_settle(&nothing, (FileMarks){0}, &file->dialect);
    if (seen) {
        spelling = seen->spelling;
    }
    spelling.type = shape->is_deferred ? shape->deferred_type : shape->known->type;
    spelling.doubts_points = dialect_doubts_points(&file->dialect, type_is_integer(spelling.type));
    spelling.is_final = file->is_surveyed;
    if (!type_has_spellings(spelling.type)) {
        return;
    }
    if (!*revised && type_is_number(old.type) && !spelling_doubts_numbers(&old) &&
        spelling_doubts_numbers(&spelling) && spelling.has_lone_points) {
        *revised = shape;
    }
    shape->spelling = spelling;
}

/* `parent`, and so `*member`, is NULL where the first pass did not look. */
static silt_status find_member(const Shape **member, TextFile *file, const Shape *parent,
                               Slice name, silt_error *err)
{
    size_t number = HASH_ABSENT;
    if (parent) {
        TRY(names_find(&number, &parent->names, name, &file->survey.scratch, err));
    }
    *member = parent && number != HASH_ABSENT ? shape_member(parent, number) : NULL;
    return SILT_OK;
}

static silt_status spell(const Shape **revised, Shape *shape, const Shape *seen, TextFile *file,
                         silt_error *err)
{
    if (shape->element) {
        return spell(revised, shape->element, seen ? seen->element : NULL, file, err);
    }
    for (size_t i = 0; i < names_count(&shape->names); i++) {
        const Shape *member = NULL;
        TRY(find_member(&member, file, seen, names_get(&shape->names, i), err));
        TRY(spell(revised, shape_member(shape, i), member, file, err));
    }
    spell_scalar(revised, shape, seen, file);
    return SILT_OK;
}

silt_status survey_spell(const Shape **revised, Shape *column, TextFile *file, Slice stem,
                         silt_error *err)
{
    const Shape *seen = NULL;
    /* A database's strings are strings, whatever they look like. */
    if (file->has_events) {
        return SILT_OK;
    }
    TRY(find_member(&seen, file, file->survey.root, stem, err));
    return spell(revised, column, seen, file, err);
}
