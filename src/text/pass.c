/*
 * Where a record starts cannot be known without reading all that comes before, as a line break may
 * be quoted. So each thread reads its own range and guesses, and a chunk counts only if it starts
 * exactly where the one before it stopped. Otherwise, which is rare, it is read again from there.
 * A guess thus affects the speed and never the result.
 */
#include "text/pass.h"

#include "base/limits.h"
#include "text/csv_records.h"
#include "text/json_records.h"

/* The first range is read in the calling thread, so that a small file starts no other. */
#define FIRST_SPAN (256 * KIB)
#define MIN_SPAN KIB
#define MAX_SPAN MIB

/* Read beyond a range, for its last record to end in. */
#define OVERLAP (8 * KIB)

#define MAX_JOBS 128
#define NO_START (-1)

typedef struct Job {
    Task task;
    Chunk chunk;
    int64_t from; /* the range, in the file */
    int64_t to;
    bool is_certain; /* that a record starts at `from` */
    int64_t start;   /* of its first record, or NO_START */
    silt_status status;
    silt_error err;
} Job;

struct PassReader {
    Pass pass;
    Job *jobs; /* a ring */
    size_t job_count;
    size_t oldest;
    size_t pending;
    int64_t position; /* where the last chunk given stopped */
    int64_t assigned; /* where the newest job's range ends */
    int64_t rows;
    size_t span;
};

static int64_t chunk_position(const Chunk *chunk)
{
    return chunk->window.offset + (int64_t)chunk->at;
}

static silt_status load_from(Job *job, int64_t offset, size_t size, silt_error *err)
{
    Chunk *chunk = &job->chunk;
    chunk->at = 0;
    chunk->end = (size_t)(job->to - offset);
    return window_load(&chunk->window, chunk->pass->file->source, offset, size, err);
}

static silt_status load_range(Job *job, silt_error *err)
{
    Chunk *chunk = &job->chunk;
    const TextFile *file = chunk->pass->file;
    /* A guess needs the byte before the range, which may be the end of a record. */
    const int64_t offset = job->is_certain ? job->from : job->from - 1;
    TRY(load_from(job, offset, (size_t)(job->to - offset) + OVERLAP, err));
    if (!job->is_certain) {
        const Slice text = window_text(&chunk->window);
        chunk->at = file->form == TEXT_CSV ? csv_guess_record(text, file->delimiter)
                                           : json_guess_record(text, file->form);
    }
    if (chunk->at < chunk->end) {
        job->start = chunk_position(chunk);
    }
    return SILT_OK;
}

static silt_status read_range(Job *job, silt_error *err)
{
    Chunk *chunk = &job->chunk;
    const bool is_csv = chunk->pass->file->form == TEXT_CSV;
    TRY(chunk_reset(chunk, err));
    TRY(load_range(job, err));
    while (chunk_wants_more(chunk)) {
        TRY(is_csv ? csv_take_records(chunk, err) : json_take_records(chunk, err));
        const size_t unfinished = chunk->window.bytes.size - chunk->at;
        /* After a wrong guess a record may seem endless, so only a certain job follows it far. */
        if (!chunk_wants_more(chunk) || (!job->is_certain && unfinished > MAX_SPAN)) {
            break;
        }
        if (unfinished >= LIMIT_RECORD_MIB * MIB) {
            return FAIL(err, SILT_ERROR_INVALID, "longer than %d MiB; is a %s left open?",
                        LIMIT_RECORD_MIB, is_csv ? "quote" : "bracket");
        }
        TRY(load_from(job, chunk_position(chunk),
                      MIN(4 * unfinished + OVERLAP, LIMIT_RECORD_MIB * MIB), err));
    }
    return SILT_OK;
}

static void run_job(void *argument)
{
    Job *job = argument;
    job->start = NO_START;
    job->status = read_range(job, &job->err);
}

/* Whether the job started at `position` and got somewhere, be it to a fault. */
static bool follows_on(const Job *job, int64_t position)
{
    return job->start == position &&
           (job->status != SILT_OK || chunk_position(&job->chunk) > position);
}

static silt_status add_job(Job **out, PassReader *reader, silt_error *err)
{
    Job *job = &reader->jobs[(reader->oldest + reader->pending) % reader->job_count];
    if (!job->chunk.pass) {
        TRY(chunk_init(&job->chunk, &reader->pass, err));
    }
    job->from = MAX(reader->assigned, reader->position);
    job->to = MIN(job->from + (int64_t)reader->span, reader->pass.file->source->size);
    job->is_certain = job->from == reader->position;
    job->start = NO_START;
    reader->assigned = job->to;
    reader->pending++;
    *out = job;
    return SILT_OK;
}

/* A job that is the only one is not submitted: without a start, it is run when its turn comes. */
static silt_status add_jobs(PassReader *reader, silt_error *err)
{
    const TextFile *file = reader->pass.file;
    const size_t most = reader->position == file->start ? 1 : reader->job_count;
    while (reader->pending < most && reader->assigned < file->source->size) {
        Job *job = NULL;
        TRY(add_job(&job, reader, err));
        if (reader->pending > 1) {
            pool_submit(file->rt->pool, &job->task, reader, run_job, job);
        }
    }
    return SILT_OK;
}

/* Drops the jobs whose ranges are behind the position. */
static void retire_jobs(PassReader *reader)
{
    while (reader->pending && reader->jobs[reader->oldest].to <= reader->position) {
        pool_abandon(reader->pass.file->rt->pool, &reader->jobs[reader->oldest].task);
        reader->oldest = (reader->oldest + 1) % reader->job_count;
        reader->pending--;
    }
}

/* Aims the next ranges at three quarters of the weight that would end a chunk early. */
static void adapt_span(PassReader *reader, const Job *job)
{
    const size_t size = (size_t)(chunk_position(&job->chunk) - job->start);
    const size_t span = size * (CHUNK_MAX_WEIGHT / 4 * 3) / MAX(job->chunk.weight, 1);
    reader->span = MAX(MIN(span, MAX_SPAN), MIN_SPAN);
}

/* Lines are counted only now, by reading the file again, which keeps that out of the hot loops. */
static silt_status report_fault(const PassReader *reader, const Job *job, silt_error *err)
{
    const TextFile *file = reader->pass.file;
    const Chunk *chunk = &job->chunk;
    const int64_t row = reader->rows + (int64_t)chunk->rows + 1;
    int64_t line = 0;
    TRY(text_file_line(&line, file, chunk_position(chunk), err));

    Buffer place = buffer_make(file->rt->mem);
    buffer_printf(&place, "%s: %s %lld", file->source->name, file->has_events ? "line" : "row",
                  (long long)(file->has_events ? line : row));
    if (!file->has_events && line != row + (file->form == TEXT_CSV)) {
        buffer_printf(&place, " (line %lld)", (long long)line);
    }
    if (chunk->fault) {
        buffer_append_text(&place, ", column \"");
        shape_append_path(&place, chunk->fault);
        buffer_append_byte(&place, '"');
    }
    error_forward(err, &job->err);
    error_prefix(err, "%s", buffer_text(&place));
    const silt_status status = buffer_check(&place, err);
    buffer_free(&place);
    return status == SILT_OK ? job->status : status;
}

silt_status pass_reader_next(Chunk **chunk, PassReader *reader, silt_error *err)
{
    Runtime *rt = reader->pass.file->rt;
    *chunk = NULL;
    TRY(runtime_check(rt, err));
    retire_jobs(reader);
    if (reader->position == reader->pass.file->source->size) {
        return SILT_OK;
    }
    TRY(add_jobs(reader, err));
    Job *job = &reader->jobs[reader->oldest];
    pool_wait(rt->pool, &job->task);
    if (!follows_on(job, reader->position)) {
        job->from = reader->position;
        job->is_certain = true;
        run_job(job);
    }
    if (job->status == SILT_ERROR_INVALID) {
        *chunk = &job->chunk;
        return report_fault(reader, job, err);
    }
    if (job->status != SILT_OK) {
        error_forward(err, &job->err);
        return job->status;
    }
    reader->position = chunk_position(&job->chunk);
    reader->rows += (int64_t)job->chunk.rows;
    adapt_span(reader, job);
    *chunk = &job->chunk;
    return SILT_OK;
}

void pass_reader_pause(PassReader *reader)
{
    for (size_t i = 0; i < reader->job_count; i++) {
        pool_abandon(reader->pass.file->rt->pool, &reader->jobs[i].task);
    }
    reader->pending = 0;
    reader->assigned = reader->position;
}

int64_t pass_reader_position(const PassReader *reader)
{
    return reader->position;
}

static void finalize_reader(void *object)
{
    PassReader *reader = object;
    for (size_t i = 0; i < reader->job_count; i++) {
        pool_abandon(reader->pass.file->rt->pool, &reader->jobs[i].task);
        chunk_free(&reader->jobs[i].chunk);
    }
    mem_release(reader->jobs);
}

silt_status pass_reader_new(PassReader **reader, const Pass *pass, silt_error *err)
{
    const Runtime *rt = pass->file->rt;
    const size_t threads = (size_t)pool_threads(rt->pool);
    const size_t job_count = MIN(2 * threads - 1, MAX_JOBS);
    PassReader *made = mem_object(rt->mem, sizeof *made, finalize_reader);
    silt_status status = SILT_OK;

    SILT_TRY(allocated(made, err));
    made->pass = *pass;
    made->position = pass->file->start;
    made->span = FIRST_SPAN;
    made->jobs = mem_zeroed(rt->mem, job_count, sizeof *made->jobs);
    SILT_TRY(allocated(made->jobs, err));
    made->job_count = job_count;
    MOVE(reader, made);
done:
    mem_release(made);
    return status;
}
