find_package(GTest REQUIRED)
include(GoogleTest)

function(dtn_add_tests name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE dtn_test_main ${ARG_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  dtn_unite(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()

add_library(dtn_test_main STATIC main.cc)
target_link_libraries(dtn_test_main PUBLIC dtn_core GTest::gmock)

dtn_add_tests(core_tests SOURCES
  core/cells_test.cc
  core/data_test.cc
  core/eit_test.cc
  core/expression_test.cc
  core/geometry_test.cc
  core/hierarchy_test.cc
    core/imaging_test.cc
  core/laplace_test.cc
  core/network_test.cc
  core/poisson_test.cc
  core/refinement_test.cc
  core/solid_test.cc)
dtn_add_tests(server_tests LIBRARIES dtn_server dtn_client SOURCES
  server/cache_test.cc
  server/scheduler_test.cc
  server/service_test.cc
  server/store_test.cc)

# Other builds only compile the fuzzers, so that they are linted and cannot rot.
function(dtn_add_fuzzer name library)
  if(DTN_SANITIZE MATCHES address)
    add_executable(${name} ${ARGN})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  else()
    add_library(${name} OBJECT ${ARGN})
  endif()
  target_link_libraries(${name} PRIVATE ${library} absl::strings)
endfunction()
dtn_add_fuzzer(fuzz_requests dtn_server fuzz/requests.cc fuzz/mutator.cc)
dtn_add_fuzzer(fuzz_files dtn_files fuzz/files.cc)

dtn_add_protos(dtn_echo_proto ${PROJECT_SOURCE_DIR} SERVICES tests/bench/echo.proto)
add_executable(dtn-bench bench/batches.cc bench/calls.cc bench/echo.cc bench/main.cc
  bench/replay.cc)
target_link_libraries(dtn-bench PRIVATE dtn_server dtn_tuning dtn_client dtn_echo_proto)
dtn_unite(dtn-bench)

add_library(cpp_example OBJECT ../examples/cpp/lshape.cc)
target_link_libraries(cpp_example PRIVATE dtn::client)

# Debian's modules belong to Debian's interpreter, which need not be the first on PATH.
find_program(DTN_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB end_to_end_tests CONFIGURE_DEPENDS end_to_end/test_*.py)
foreach(file IN LISTS end_to_end_tests)
  cmake_path(GET file STEM name)
  add_test(NAME end_to_end.${name} COMMAND ${DTN_PYTHON} -B -m pytest -q -rs ${file})
  set_tests_properties(end_to_end.${name} PROPERTIES
    ENVIRONMENT "DTN_BIN=${PROJECT_BINARY_DIR}/bin;OPENBLAS_NUM_THREADS=1" TIMEOUT 1200)
endforeach()
# Memory follows the calls in flight, and so would follow the load of any test beside it.
set_tests_properties(end_to_end.test_load PROPERTIES RUN_SERIAL ON)
