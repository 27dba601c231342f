function(add_test_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE launchbench::launchbench nlohmann_json::nlohmann_json)
  # The optimiser would take two thirds of these programs' build.
  target_compile_options(${name} PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O0,-O0>)
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_test_program(unit_tests ${unit_tests})
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(unit_tests PRIVATE GTest::gtest_main)
target_compile_definitions(unit_tests
  PRIVATE FORMATTING_CASES="${PROJECT_SOURCE_DIR}/plotting/tests/data/formatting.json"
          LOOP_CASES="${PROJECT_SOURCE_DIR}/plotting/tests/data/loops.json")
add_test(NAME unit_tests COMMAND unit_tests --gtest_brief=1)

add_subdirectory(mock)
add_subdirectory(recorder)

# The programs that the pytest suites in app/ and gpu/ drive.
add_test_program(synthetic_bench programs/synthetic_bench.cpp)
add_test_program(awkward_operations programs/awkward_operations.cu)
target_include_directories(awkward_operations PRIVATE ${PROJECT_SOURCE_DIR}/bench)
add_library(nvtx_recorder MODULE programs/nvtx_recorder.cpp)
target_include_directories(nvtx_recorder SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
add_library(slow_fsync MODULE programs/slow_fsync.cpp)
set_target_properties(nvtx_recorder slow_fsync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(known_operations ${PROJECT_SOURCE_DIR}/tools/known_operations.cu)
target_link_libraries(known_operations PRIVATE launchbench::launchbench)
add_executable(bare_loop ${PROJECT_SOURCE_DIR}/tools/bare_loop.cu)
add_executable(launch_cost ${PROJECT_SOURCE_DIR}/tools/launch_cost.cu)
target_link_libraries(launch_cost PRIVATE launchbench::launchbench ${CMAKE_DL_LIBS})

# Programs for tests/watch/. Their frames are named, so they keep their debug information.
add_executable(mock_loop programs/mock_loop.cpp)
target_link_libraries(mock_loop PRIVATE mock_driver)
target_compile_options(mock_loop PRIVATE -O1 -g)
add_executable(static_program programs/static_program.cpp)
target_compile_options(static_program PRIVATE -fno-sanitize=all)
target_link_options(static_program PRIVATE -static -nostdlib -fno-sanitize=all LINKER:--entry=start)
