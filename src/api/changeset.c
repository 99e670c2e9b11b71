/* Filling and ending the sync writer's changesets. A silt_changeset is simply a Changeset. */
#include "api/handles.h"
#include "sync/writer.h"
#include "json/parse.h"

static silt_status name_roles(Names *names, Arena *arena, const silt_role_column *columns,
                              size_t count, silt_error *err)
{
    static const char *const PREFIXES[] = {[SILT_ROLE_OLD_KEY] = OLD_KEY_PREFIX,
                                           [SILT_ROLE_NEW_KEY] = NEW_KEY_PREFIX,
                                           [SILT_ROLE_CHANGED] = CHANGED_PREFIX,
                                           [SILT_ROLE_VALUE] = VALUE_PREFIX};
    const char **items = ARENA_NEW(arena, const char *, count);
    TRY(allocated(items, err));
    for (size_t i = 0; i < count; i++) {
        const char *name = columns[i].name;
        if ((size_t)columns[i].role >= COUNT_OF(PREFIXES)) {
            return FAIL(err, SILT_ERROR_INVALID, "column %zu: there is no role %d", i + 1,
                        (int)columns[i].role);
        }
        if (!name || !name[0] || !json_is_utf8(slice_of(name))) {
            return FAIL(err, SILT_ERROR_INVALID, "column %zu: its name is empty or not UTF-8",
                        i + 1);
        }
        items[i] = arena_printf(arena, "%s%s", PREFIXES[columns[i].role], name);
        TRY(allocated(items[i], err));
    }
    *names = (Names){items, count};
    return SILT_OK;
}

static silt_status take_options(ChangesOptions *taken, Arena *arena,
                                const silt_changeset_options *options, silt_error *err)
{
    silt_changeset_options own;
    TRY(TAKE_OPTIONS(own, options, err));
    REQUIRE((size_t)own.kind <= SILT_CHANGES_REMOVE, err);
    REQUIRE(own.columns ? own.kind == SILT_CHANGES_KEYED : own.column_count == 0, err);
    *taken = (ChangesOptions){
        .kind = (ChangesKind)own.kind,
        .has_names = own.columns != NULL,
        .sequence = {own.has_sequence, own.sequence},
    };
    return own.columns ? name_roles(&taken->names, arena, own.columns, own.column_count, err)
                       : SILT_OK;
}

silt_status silt_changeset_add(silt_changeset *changeset, const char *table, silt_input *input,
                               const silt_changeset_options *options, silt_error *err)
{
    REQUIRE(changeset && table && input, err);
    Arena arena = arena_make(api_input(input)->rt->mem);
    ChangesOptions taken;
    silt_status status = SILT_OK;
    SILT_TRY(take_options(&taken, &arena, options, err));
    SILT_TRY(changeset_add((Changeset *)changeset, table, api_input(input), &taken, err));
done:
    arena_free(&arena);
    return changeset_remember((Changeset *)changeset, status);
}

silt_status silt_changeset_truncate(silt_changeset *changeset, const char *table,
                                    const silt_changeset_options *options, silt_error *err)
{
    REQUIRE(changeset && table, err);
    silt_changeset_options own;
    TRY(changeset_remember((Changeset *)changeset, TAKE_OPTIONS(own, options, err)));
    return changeset_truncate((Changeset *)changeset, table,
                              (Sequence){own.has_sequence, own.sequence}, err);
}

silt_status silt_changeset_end(silt_changeset *changeset, uint64_t sequence, silt_error *err)
{
    REQUIRE(changeset, err);
    return changeset_end((Changeset *)changeset, sequence, err);
}

void silt_changeset_free(silt_changeset *changeset)
{
    mem_release(changeset);
}
