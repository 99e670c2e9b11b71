# Unit tests, fuzz targets, examples and the benchmark's driver. The first two link with the layers,
# so can call internal names.

# tests/LAYER/test_NAME.c becomes the program and test LAYER_test_NAME.
if(SILT_TESTS)
  enable_testing()
  add_library(silt_testing INTERFACE)
  target_include_directories(silt_testing INTERFACE tests)
  silt_require(silt_testing libcmocka-dev cmocka.h cmocka)
  silt_require(silt_testing libsnappy-dev snappy-c.h snappy)
  silt_stop_if_missing()

  file(GLOB sources CONFIGURE_DEPENDS tests/*/test_*.c)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME layer)
    add_executable(${layer}_${name} ${source})
    target_link_libraries(${layer}_${name} PRIVATE silt_${layer} silt_testing)
    add_test(NAME ${layer}_${name} COMMAND ${layer}_${name})
  endforeach()

  # The sweeps of faults stand between the library and these system calls.
  set(wrapped access close closedir fsync link mkdir mkostemp64 open64 opendir pread64 rename
    rmdir stat64 sync_file_range unlink unlinkat writev)
  list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
  file(GLOB sources CONFIGURE_DEPENDS tests/support/faults/*.c)
  target_sources(api_test_faults PRIVATE ${sources})
  target_link_options(api_test_faults PRIVATE ${wrapped})
endif()

# fuzz/fuzz_NAME.c becomes the program fuzz_NAME; the target `fuzzers` builds them all.
if(SILT_FUZZ)
  add_custom_target(fuzzers)
  # The applications share internal names with the layers, so their targets link with libsilt.a.
  set(of_applications fuzz_flight fuzz_pgoutput)
  add_library(fuzz_service OBJECT fuzz/service.c)
  target_include_directories(fuzz_service PRIVATE apps include tests)

  file(GLOB sources CONFIGURE_DEPENDS fuzz/fuzz_*.c)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    if(name IN_LIST of_applications)
      target_link_libraries(${name} PRIVATE fuzz_service silt_static)
      set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    else()
      target_link_libraries(${name} PRIVATE ${SILT_LAYER_TARGETS})
    endif()
    target_include_directories(${name} PRIVATE tests)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
  endforeach()

  target_sources(fuzz_flight PRIVATE apps/service/request.c)
  target_link_libraries(fuzz_flight PRIVATE silt_flight)
  target_link_libraries(fuzz_pgoutput PRIVATE silt_postgres)
  target_link_options(fuzz_pgoutput PRIVATE LINKER:--wrap=watch_after)
  target_link_options(fuzz_state PRIVATE
    LINKER:--wrap=clock_sleep_micros,--wrap=clock_steady_micros,--wrap=kill)
  target_link_libraries(fuzz_store PRIVATE silt_cloud)
  target_link_options(fuzz_store PRIVATE LINKER:--wrap=inquiry_read_file)
endif()

# examples/NAME.c becomes examples/NAME beside the command, built as a user's program would be.
if(SILT_TESTS)
  file(GLOB sources CONFIGURE_DEPENDS examples/*.c)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE silt_static)
    set_target_properties(example_${name} PROPERTIES
      OUTPUT_NAME ${name}
      LINKER_LANGUAGE CXX
      RUNTIME_OUTPUT_DIRECTORY ${SILT_OUTPUT_DIRECTORY}/examples)
  endforeach()
endif()

# bench/refresh.c becomes bench/refresh beside the command. `make bench` asks for it by name.
add_executable(bench_refresh bench/refresh.c)
target_link_libraries(bench_refresh PRIVATE silt_static)
set_target_properties(bench_refresh PROPERTIES
  EXCLUDE_FROM_ALL $<NOT:$<BOOL:${SILT_TESTS}>>
  OUTPUT_NAME refresh
  LINKER_LANGUAGE CXX
  RUNTIME_OUTPUT_DIRECTORY ${SILT_OUTPUT_DIRECTORY}/bench)
