/* Text that a sound server never sends, so that tests/replicate cannot try it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "postgres/copy_line.h"
#include "postgres/moment.h"

static Reading reading_of(silt_type type, const char *text)
{
    int64_t value = 0;
    return moment_read(&value, type, text_of(text));
}

static void a_day_that_its_month_lacks_is_refused(void **state)
{
    (void)state;
    static const char *const days[][2] = {{"2091-02-28", "2091-02-29"},
                                          {"2000-02-29", "1900-02-29"},
                                          {"2024-02-29", "2024-02-30"},
                                          {"2024-04-30", "2024-04-31"},
                                          {"2024-12-31", "2024-12-32"}};
    for (size_t i = 0; i < sizeof days / sizeof *days; i++) {
        assert_int_equal(reading_of(SILT_TYPE_DATE, days[i][0]), READING_EXACT);
        assert_int_equal(reading_of(SILT_TYPE_DATE, days[i][1]), READING_MALFORMED);
    }
}

static void a_time_that_no_day_has_is_refused(void **state)
{
    (void)state;
    const silt_type type = SILT_TYPE_TIMESTAMP_NTZ;
    assert_int_equal(reading_of(type, "9999-12-31 23:59:59.999999"), READING_EXACT);
    assert_int_equal(reading_of(type, "9999-12-31 24:00:00"), READING_MALFORMED);
    assert_int_equal(reading_of(type, "2024-01-01 00:60:00"), READING_MALFORMED);
    assert_int_equal(reading_of(type, "2024-01-01 00:00:60"), READING_MALFORMED);
}

static const char *fault_of_line(const char *text)
{
    static silt_error err;
    const Table table = {.label = "t", .column_count = 2};
    Cell cells[2];
    char line[16];
    memcpy(line, text, strlen(text));
    return copy_line_read(cells, &table, line, strlen(text), &err) == SILT_OK ? "" : err.message;
}

static void a_row_of_a_copy_has_exactly_its_columns(void **state)
{
    (void)state;
    assert_string_equal(fault_of_line("a\tb\\t\n"), "");
    assert_string_equal(fault_of_line("\t\n"), "");
    assert_string_equal(fault_of_line("a\n"), "t: a row of the copy has too few columns");
    assert_string_equal(fault_of_line("a\tb\tc\n"), "t: a row of the copy has too many columns");
    assert_string_equal(fault_of_line("a\tb"), "t: a row of the copy ends early");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_day_that_its_month_lacks_is_refused),
        cmocka_unit_test(a_time_that_no_day_has_is_refused),
        cmocka_unit_test(a_row_of_a_copy_has_exactly_its_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
