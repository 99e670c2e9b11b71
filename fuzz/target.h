/* What a target gives libFuzzer, and how it says that a property does not hold. */
#ifndef SILT_FUZZ_TARGET_H
#define SILT_FUZZ_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "silt/status.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds)
{
    if (!holds) {
        abort();
    }
}

static inline void require_ok(silt_status status, const silt_error *err)
{
    if (status != SILT_OK) {
        fprintf(stderr, "%s\n", err->message);
        abort();
    }
}

/* Gives a function the calls of `name`, if cmake/tests.cmake has the linker wrap that. */
#define IN_PLACE_OF(name) __asm__("__wrap_" #name)

#endif
