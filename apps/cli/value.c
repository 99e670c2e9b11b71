#include "value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "service/failure.h"

/* strtoll and strtoull alone would take spaces, a plus sign and, for the latter, a minus sign. */
static bool is_digits(const char *text)
{
    return text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
}

static silt_status parse_integer(Value *value, const Option *option, silt_error *err)
{
    const char *text = value->text;
    errno = 0;
    value->integer = strtoll(text, NULL, 10);
    const bool fits =
        errno == 0 && value->integer >= option->least && value->integer <= option->most;
    if (!fits || !is_digits(text[0] == '-' ? text + 1 : text)) {
        return FAIL_USAGE(err,
                          "%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                          option->name, option->least, option->most, text);
    }
    return SILT_OK;
}

static silt_status parse_unsigned(Value *value, const Option *option, silt_error *err)
{
    errno = 0;
    value->natural = strtoull(value->text, NULL, 10);
    if (errno != 0 || !is_digits(value->text)) {
        return FAIL_USAGE(err, "%s takes a whole number from 0 to %" PRIu64 ", not \"%s\"",
                          option->name, UINT64_MAX, value->text);
    }
    return SILT_OK;
}

/* Every spelling of a unit is a power of 1,024, as in Spark. -1 if it is none. */
static int unit_shift(const char *unit)
{
    static const char PREFIXES[] = "kKmMgGtT";
    if (unit[0] == '\0' || strcasecmp(unit, "b") == 0) {
        return 0;
    }
    const char *prefix = strchr(PREFIXES, unit[0]);
    const char *rest = unit + 1;
    const bool ends_well = !*rest || strcasecmp(rest, "b") == 0 || strcasecmp(rest, "ib") == 0;
    return prefix && ends_well ? 10 * ((int)(prefix - PREFIXES) / 2 + 1) : -1;
}

static silt_status parse_bytes(Value *value, const Option *option, silt_error *err)
{
    const size_t digits = strspn(value->text, "0123456789");
    const int shift = unit_shift(value->text + digits);
    errno = 0;
    const int64_t count = strtoll(value->text, NULL, 10);
    if (errno != 0 || digits == 0 || shift < 0 || count == 0 || count > INT64_MAX >> shift) {
        return FAIL_USAGE(err, "%s takes a size such as 1000000, 64MiB or 1g, not \"%s\"",
                          option->name, value->text);
    }
    value->integer = count << shift;
    return SILT_OK;
}

/* `unit` and the result are in milliseconds. */
static bool read_duration(int64_t *duration, const char *text, double unit)
{
    char *end = NULL;
    const double milliseconds = strtod(text, &end) * unit;
    if (end == text || *end != '\0' || text[strspn(text, "0123456789.")] != '\0') {
        return false;
    }
    *duration = milliseconds < (double)INT64_MAX ? (int64_t)(milliseconds + 0.5) : INT64_MAX;
    return true;
}

static silt_status parse_hours(Value *value, const Option *option, silt_error *err)
{
    if (!read_duration(&value->integer, value->text, 3600000)) {
        return FAIL_USAGE(err, "%s takes a number of hours such as 168 or 0.5, not \"%s\"",
                          option->name, value->text);
    }
    return SILT_OK;
}

static silt_status parse_seconds(Value *value, const Option *option, silt_error *err)
{
    /* Some decades are as good as for ever, and can be added to any clock. */
    static const int64_t LONGEST = INT32_MAX * INT64_C(1000);
    if (!read_duration(&value->integer, value->text, 1000) || value->integer < option->least) {
        return FAIL_USAGE(err, "%s takes a number of seconds%s, such as 5 or 0.5, not \"%s\"",
                          option->name, option->least > 0 ? " above 0" : "", value->text);
    }
    value->integer = value->integer < LONGEST ? value->integer : LONGEST;
    return SILT_OK;
}

static silt_status parse_choice(Value *value, const Option *option, silt_error *err)
{
    for (value->integer = 0; option->choices[value->integer]; value->integer++) {
        if (strcmp(option->choices[value->integer], value->text) == 0) {
            return SILT_OK;
        }
    }
    return FAIL_USAGE(err, "%s takes %s, not \"%s\"", option->name, option->help, value->text);
}

static silt_status parse_time(Value *value, const Option *option, silt_error *err)
{
    if (silt_time_parse(&value->integer, value->text, NULL) != SILT_OK) {
        return FAIL_USAGE(err,
                          "%s takes a time such as 2025-03-01 or 2025-03-01T12:30:00Z, not \"%s\"",
                          option->name, value->text);
    }
    return SILT_OK;
}

static silt_status parse_character(Value *value, const Option *option, silt_error *err)
{
    const char *text = value->text;
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0) {
        text = "\t";
    }
    if (strlen(text) != 1 || (unsigned char)text[0] >= 0x80 || strchr("\"\r\n", text[0])) {
        return FAIL_USAGE(err,
                          "%s takes one ASCII character other than a quote, or tab, not \"%s\"",
                          option->name, text);
    }
    value->character = text[0];
    return SILT_OK;
}

/* These two copy a name and return what follows it, or NULL if its quote is not closed. */
static const char *read_quoted_name(char *name, const char *text)
{
    for (text++; *text != '\0'; text++) {
        if (*text == '`' && *++text != '`') {
            *name = '\0';
            return text + strspn(text, " ");
        }
        *name++ = *text;
    }
    return NULL;
}

static const char *read_name(char *name, const char *text)
{
    text += strspn(text, " ");
    if (*text == '`') {
        return read_quoted_name(name, text);
    }
    const char *end = text + strcspn(text, ",");
    size_t length = (size_t)(end - text);
    while (length > 0 && text[length - 1] == ' ') {
        length--;
    }
    memcpy(name, text, length);
    name[length] = '\0';
    return end;
}

/* Adds a name with room for `length` bytes to the value, which owns it. */
static char *add_name(Value *value, size_t length)
{
    const char **names = reallocarray(value->names, value->count + 1, sizeof *names);
    if (!names) {
        return NULL;
    }
    value->names = names;
    char *name = malloc(length + 1);
    names[value->count++] = name;
    return name;
}

static silt_status parse_names(Value *value, const Option *option, silt_error *err)
{
    const char *rest = value->text;
    do {
        char *name = add_name(value, strlen(rest));
        if (!name) {
            return FAIL_MEMORY(err);
        }
        rest = read_name(name, rest);
        if (!rest || name[0] == '\0' || (*rest != ',' && *rest != '\0')) {
            return FAIL_USAGE(err, "%s takes column names such as id,`last, first`, not \"%s\"",
                              option->name, value->text);
        }
    } while (*rest++ == ',');
    return SILT_OK;
}

static silt_status parse_texts(Value *value, const Option *option, silt_error *err)
{
    const size_t length = strlen(value->text);
    if (length == 0) {
        return FAIL_USAGE(err, "%s cannot be empty", option->name);
    }
    char *copy = add_name(value, length);
    if (!copy) {
        return FAIL_MEMORY(err);
    }
    memcpy(copy, value->text, length + 1);
    return SILT_OK;
}

/* One between back quotes is part of a column's name. */
static const char *find_equals(const char *text)
{
    bool is_quoted = false;
    for (const char *next = text; *next; next++) {
        is_quoted ^= *next == '`';
        if (*next == '=' && !is_quoted) {
            return next;
        }
    }
    return strchr(text, '=');
}

static silt_status parse_pair(Value *value, const Option *option, silt_error *err)
{
    const char *equals = find_equals(value->text);
    if (!equals || equals == value->text) {
        /* The text is not repeated, as that of a storage option may be a secret. */
        return FAIL_USAGE(err, "%s takes %s", option->name, option->placeholder);
    }
    silt_pair *pairs = reallocarray(value->pairs, value->count + 1, sizeof *pairs);
    if (!pairs) {
        return FAIL_MEMORY(err);
    }
    value->pairs = pairs;
    const char *key = strndup(value->text, (size_t)(equals - value->text));
    if (!key) {
        return FAIL_MEMORY(err);
    }
    pairs[value->count++] = (silt_pair){key, equals + 1};
    for (size_t i = 0; i + 1 < value->count; i++) {
        if (strcmp(pairs[i].key, key) == 0) {
            return FAIL_USAGE(err, "%s is given twice for %s", option->name, key);
        }
    }
    return SILT_OK;
}

silt_status value_parse(Value *value, const Option *option, const char *text, silt_error *err)
{
    const bool adds_up =
        option->kind == VALUE_TEXTS || option->kind == VALUE_NAMES || option->kind == VALUE_PAIR;
    if (value->given && !adds_up && strcmp(value->text, text) != 0) {
        return FAIL_USAGE(err, "%s is given twice", option->name);
    }
    value->given = true;
    value->text = text;
    switch (option->kind) {
    case VALUE_NONE:
        break;
    case VALUE_TEXT:
        return text[0] != '\0' ? SILT_OK : FAIL_USAGE(err, "%s cannot be empty", option->name);
    case VALUE_INTEGER:
        return parse_integer(value, option, err);
    case VALUE_UNSIGNED:
        return parse_unsigned(value, option, err);
    case VALUE_BYTES:
        return parse_bytes(value, option, err);
    case VALUE_HOURS:
        return parse_hours(value, option, err);
    case VALUE_SECONDS:
        return parse_seconds(value, option, err);
    case VALUE_CHOICE:
        return parse_choice(value, option, err);
    case VALUE_TIME:
        return parse_time(value, option, err);
    case VALUE_CHARACTER:
        return parse_character(value, option, err);
    case VALUE_TEXTS:
        return parse_texts(value, option, err);
    case VALUE_NAMES:
        return parse_names(value, option, err);
    case VALUE_PAIR:
        return parse_pair(value, option, err);
    }
    return SILT_OK;
}

void value_free(Value *value)
{
    for (size_t i = 0; i < value->count; i++) {
        free((void *)(value->names ? value->names[i] : value->pairs[i].key));
    }
    free((void *)value->names);
    free(value->pairs);
}
