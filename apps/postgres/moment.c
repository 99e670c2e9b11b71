#include "postgres/moment.h"

#define MICROS_PER_DAY INT64_C(86400000000)
#define FIRST_DAY (-719162) /* 0001-01-01 */
#define LAST_DAY 2932896    /* 9999-12-31 */

/* Whether the text begins as `pattern` does, in which 9 stands for any digit. */
static bool has_form(Text text, const char *pattern)
{
    for (size_t i = 0; pattern[i]; i++) {
        if (i == text.size) {
            return false;
        }
        const bool is_digit = text.data[i] >= '0' && text.data[i] <= '9';
        if (pattern[i] == '9' ? !is_digit : text.data[i] != pattern[i]) {
            return false;
        }
    }
    return true;
}

static Text after(Text text, size_t count)
{
    return (Text){text.data + count, text.size - count};
}

static int two_digits(const char *at)
{
    return (at[0] - '0') * 10 + (at[1] - '0');
}

static bool take_date(int64_t *days, Text *rest)
{
    static const int DAYS_BEFORE[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (!has_form(*rest, "9999-99-99")) {
        return false;
    }
    const int year = two_digits(rest->data) * 100 + two_digits(rest->data + 2);
    const int month = two_digits(rest->data + 5);
    const int day = two_digits(rest->data + 8);
    const bool is_leap_month = month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (year < 1 || month < 1 || month > 12 || day < 1 ||
        day > DAYS_BEFORE[month] - DAYS_BEFORE[month - 1] + is_leap_month) {
        return false;
    }
    const int februaries = month > 2 ? year : year - 1;
    const int leap_days = februaries / 4 - februaries / 100 + februaries / 400;
    *days = FIRST_DAY + (year - 1) * 365 + leap_days + DAYS_BEFORE[month - 1] + day - 1;
    *rest = after(*rest, 10);
    return true;
}

static bool take_time(int64_t *micros, Text *rest)
{
    if (!has_form(*rest, " 99:99:99")) {
        return false;
    }
    const int hour = two_digits(rest->data + 1);
    const int minute = two_digits(rest->data + 4);
    const int second = two_digits(rest->data + 7);
    if (hour > 23 || minute > 59 || second > 59) {
        return false;
    }
    *micros = ((hour * 60 + minute) * 60 + second) * INT64_C(1000000);
    *rest = after(*rest, 9);
    if (has_form(*rest, ".9")) {
        *rest = after(*rest, 1);
        for (int unit = 100000; unit > 0 && has_form(*rest, "9"); unit /= 10) {
            *micros += (rest->data[0] - '0') * unit;
            *rest = after(*rest, 1);
        }
    }
    return true;
}

Reading moment_read(int64_t *value, silt_type type, Text text)
{
    const int64_t per_day = type == SILT_TYPE_DATE ? 1 : MICROS_PER_DAY;
    const bool is_bc = text.size > 3 && has_form(after(text, text.size - 3), " BC");
    if (is_bc || text_equal(text, text_of("-infinity"))) {
        *value = FIRST_DAY * per_day;
        return READING_CLAMPED;
    }
    if (has_form(text, "99999") || text_equal(text, text_of("infinity"))) {
        *value = (LAST_DAY + 1) * per_day - 1;
        return READING_CLAMPED;
    }
    int64_t days = 0;
    int64_t micros = 0;
    if (!take_date(&days, &text) || (type != SILT_TYPE_DATE && !take_time(&micros, &text)) ||
        !text_equal(text, text_of(type == SILT_TYPE_TIMESTAMP ? "+00" : ""))) {
        return READING_MALFORMED;
    }
    *value = days * per_day + micros;
    return READING_EXACT;
}
