/* Padding that cannot be seen, which a header gets when it is pasted from a web page. */
#include "column/field_finder.h"
#include "text/csv_scan.h"
#include "text/file.h"

static const char *const INVISIBLE[] = {
    "\xc2\xa0",     /* no-break space */
    "\xe2\x80\xaf", /* narrow no-break space */
    "\xe2\x80\x8b", /* zero-width space */
    "\xe3\x80\x80", /* ideographic space */
    "\xef\xbb\xbf", /* byte-order mark */
};

static Slice trim_once(Slice name)
{
    for (size_t i = 0; i < COUNT_OF(INVISIBLE); i++) {
        const Slice padding = slice_of(INVISIBLE[i]);
        if (slice_starts_with(name, padding)) {
            name = slice_skip(name, padding.size);
        }
        if (slice_ends_with(name, padding)) {
            name.size -= padding.size;
        }
    }
    return csv_trim(name);
}

/* A name of nothing but padding is left as it is. */
static Slice trim_invisible(Slice name)
{
    Slice trimmed = name;
    for (size_t before = SIZE_MAX; trimmed.size < before;) {
        before = trimmed.size;
        trimmed = trim_once(trimmed);
    }
    return trimmed.size > 0 ? trimmed : name;
}

static bool has_invisible_padding(const Names *names)
{
    for (size_t i = 0; i < names_count(names); i++) {
        if (trim_invisible(names_get(names, i)).size < names_get(names, i).size) {
            return true;
        }
    }
    return false;
}

silt_status csv_trim_names(TextFile *file, const Field *known, Slice (*stem)(Slice name),
                           silt_error *err)
{
    if (!has_invisible_padding(&file->columns)) {
        return SILT_OK;
    }
    FieldFinder finder = field_finder_make(known, &file->arena);
    Names trimmed = names_make(file->rt->mem);
    Buffer scratch = buffer_make(file->rt->mem);
    silt_status status = SILT_OK;
    for (size_t i = 0; i < names_count(&file->columns); i++) {
        const Slice name = names_get(&file->columns, i);
        const bool is_known = field_finder_find(&finder, stem ? stem(name) : name);
        size_t number = 0;
        SILT_TRY(
            names_add(&number, &trimmed, is_known ? name : trim_invisible(name), &scratch, err));
    }
    /* Otherwise the padding is all that tells two columns apart. */
    if (names_count(&trimmed) == names_count(&file->columns)) {
        const Names untrimmed = file->columns;
        file->columns = trimmed;
        trimmed = untrimmed;
    }
done:
    buffer_free(&scratch);
    names_free(&trimmed);
    return status;
}
