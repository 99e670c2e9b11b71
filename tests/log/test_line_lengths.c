/* No commit may hold a line that readers refuse. The text is pages that are never filled in. */
#include <sys/mman.h>

#include "base/limits.h"
#include "log/lines.h"
#include "support/unit.h"

static void a_line_may_be_as_long_as_the_limit_and_no_longer(void **state)
{
    Fixture *f = *state;
    const size_t most = LIMIT_LOG_LINE_MIB * MIB;
    const size_t size = most + 4;
    char *text = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(text != MAP_FAILED);
    text[most] = '\n';
    assert_ok(log_lines_check_lengths(slice_make(text, size), &f->err));
    text[most] = ' ';
    text[most + 1] = '\n';
    assert_fails(log_lines_check_lengths(slice_make(text, size), &f->err), SILT_ERROR_INVALID,
                 "longer than 1024 MiB");
    munmap(text, size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT_TEST(a_line_may_be_as_long_as_the_limit_and_no_longer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
