#include "log/raw_actions.h"

#include <inttypes.h>

#include "log/segment.h"

/* Found now, a missing commit cannot leave the caller with half an answer. */
static silt_status check_range(RawActions *actions, Listing listing, int64_t from, silt_error *err)
{
    const char *root = actions->store->root;
    int64_t latest = NO_VERSION;
    int64_t missing = from;
    for (size_t i = 0; i < listing.count; i++) {
        if (listing.files[i].kind == LOG_COMMIT) {
            latest = listing.files[i].version;
            missing += latest == missing;
        }
    }
    if (latest == NO_VERSION) {
        return FAIL(err, SILT_ERROR_NOT_FOUND,
                    "%s: there is no Delta table here: no commit was found in " LOG_FOLDER, root);
    }
    actions->last_version =
        actions->last_version == LATEST_VERSION ? latest : actions->last_version;
    if (MAX(from, actions->last_version) > latest) {
        return FAIL(err, SILT_ERROR_NOT_FOUND,
                    "%s: there is no version %" PRId64 "; the latest is %" PRId64, root,
                    MAX(from, actions->last_version), latest);
    }
    if (from > actions->last_version) {
        return FAIL(err, SILT_ERROR_INVALID,
                    "%s: the range starts at version %" PRId64
                    ", after its end at version %" PRId64,
                    root, from, actions->last_version);
    }
    if (missing <= actions->last_version) {
        return FAIL(err, SILT_ERROR_NOT_FOUND, "%s: the log does not have version %" PRId64 ", %s",
                    root, missing, log_commit_path(missing).text);
    }
    return SILT_OK;
}

silt_status raw_actions_open(RawActions *actions, Store *store, int64_t from, int64_t to,
                             silt_error *err)
{
    *actions = (RawActions){.store = mem_retain(store), .version = from - 1, .last_version = to};
    Arena arena = arena_make(store->rt->mem);
    Listing listing = {0};
    silt_status status = SILT_OK;
    SILT_TRY(log_list(&listing, &arena, store, 0, err));
    SILT_TRY(check_range(actions, listing, from, err));
done:
    arena_free(&arena);
    return status;
}

void raw_actions_close(RawActions *actions)
{
    log_lines_close(&actions->lines);
    mem_release(actions->store);
    *actions = (RawActions){0};
}

/* Gives a line whose `data` is NULL only after the last commit. */
static silt_status next_line(Slice *line, RawActions *actions, silt_error *err)
{
    for (;;) {
        *line = slice_make(NULL, 0);
        TRY(actions->lines.source ? log_lines_next(line, &actions->lines, err) : SILT_OK);
        if (line->data || actions->version == actions->last_version) {
            return SILT_OK;
        }
        TRY(runtime_check(actions->store->rt, err));
        log_lines_close(&actions->lines);
        log_expect_commits(actions->store, actions->version, actions->last_version);
        TRY(log_lines_open(&actions->lines, actions->store,
                           log_commit_path(++actions->version).text, err));
    }
}

silt_status raw_actions_next(const Json **action, RawActions *actions, silt_error *err)
{
    for (;;) {
        /* Some writers spell out, as nulls, all the kinds that a line is not. */
        while (actions->next && actions->next->kind == JSON_NULL) {
            actions->next = actions->next->next;
        }
        *action = actions->next;
        if (*action) {
            actions->next = (*action)->next;
            return SILT_OK;
        }
        Slice line;
        const Json *object = NULL;
        TRY(next_line(&line, actions, err));
        if (!line.data) {
            return SILT_OK;
        }
        TRY(log_lines_parse(&object, &actions->lines, line, err));
        actions->next = object->first;
    }
}
