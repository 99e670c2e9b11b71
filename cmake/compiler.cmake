# Languages, warnings and sanitizers, for every target.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 SILT_VERSION_TEXT="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-format-nonliteral
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
# GCC's "unique" symbols could not be made local to libsilt.a.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>")
# Each shared library that is loaded in vain slows the start of the command.
add_link_options(LINKER:--as-needed)

if(SILT_WERROR)
  add_compile_options(-Werror)
endif()
if(SILT_SANITIZE)
  add_compile_options(-fsanitize=${SILT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SILT_SANITIZE})
  # The allocator then keeps no freed blocks, which would hide their misuse.
  add_compile_definitions(SILT_SANITIZED)
endif()
if(SILT_COVERAGE)
  # With %4m, all the runs of one program add their counts up in four files.
  set(counting -fprofile-instr-generate=${PROJECT_BINARY_DIR}/profiles/%4m.profraw)
  add_compile_options(${counting} -fcoverage-mapping)
  add_link_options(${counting})
endif()
if(SILT_FUZZ_COMPARISONS)
  add_compile_options(-fsanitize=fuzzer-no-link)
elseif(SILT_FUZZ)
  add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table)
endif()
