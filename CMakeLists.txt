cmake_minimum_required(VERSION 3.21)

file(STRINGS include/silt/silt.h version_line REGEX "^#define SILT_VERSION \"")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/silt/silt.h)
project(silt VERSION ${version} DESCRIPTION "A Delta Lake engine" LANGUAGES C CXX)

option(SILT_WERROR "Treat warnings as errors" OFF)
option(SILT_TESTS "Build the unit tests" OFF)
option(SILT_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(SILT_FUZZ_COMPARISONS "Show comparisons to libFuzzer too, which slows all the code" OFF)
option(SILT_COVERAGE "Count how often each line runs (needs clang)" OFF)
option(SILT_STATIC_CODECS "Link the codecs into the command, where their archives are installed" ON)
set(SILT_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")
set(SILT_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CACHE PATH "Where the command and libraries go")

# In order: each layer may use those before it, except that the formats do not use one another.
# scripts/check_layers.py reads these two lines.
set(SILT_LAYERS base json column codec store parquet ipc text expr io log scan write txn ops sync api)
set(SILT_FORMAT_LAYERS parquet ipc text expr)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)
include(cmake/products.cmake)
include(cmake/modules.cmake)
include(cmake/tests.cmake)

# A build with sanitizers is for the tests alone. SKBUILD is set when pip builds the wheel.
if(NOT SILT_SANITIZE)
  include(cmake/manual.cmake)
  if(SKBUILD)
    include(cmake/wheel.cmake)
  else()
    include(cmake/install.cmake)
    include(cmake/deb.cmake)
  endif()
endif()
