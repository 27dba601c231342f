# The programs that the tests in this folder run. All but the last two need only a compiler and
# cuda.h, so .ci/arm builds this folder by itself, for aarch64.
cmake_minimum_required(VERSION 3.25)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(launchbench_recorder_tests LANGUAGES CXX)
  set(CMAKE_CXX_STANDARD 20)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
  include(${root}/cmake/recorder.cmake)
  add_subdirectory(../mock mock-build EXCLUDE_FROM_ALL)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock)

add_library(cuda_library MODULE programs/cuda_library.cpp)
target_link_libraries(cuda_library PRIVATE mock_driver ${CMAKE_DL_LIBS})
add_executable(native_cases programs/native_cases.cpp)
target_sources(native_cases PRIVATE ${root}/src/recording/reader.cpp)
target_include_directories(native_cases PRIVATE ${root}/src)
target_link_libraries(native_cases PRIVATE launchbench_recorder_core mock_driver ${CMAKE_DL_LIBS} pthread)
set_target_properties(native_cases PROPERTIES UNITY_BUILD ON)
foreach(target cuda_library native_cases)
  # Nothing can be preloaded ahead of a sanitizer.
  target_compile_options(${target} PRIVATE -O0 -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()

if(TARGET launchbench::launchbench)
  add_library(real_runtime MODULE programs/real_runtime.cpp)
  target_link_libraries(real_runtime PRIVATE CUDA::cudart_static)

  add_executable(library_tests library_test.cpp)
  target_link_libraries(library_tests PRIVATE mock_runtime launchbench::launchbench mock_driver GTest::gtest_main)
  target_compile_options(library_tests PRIVATE -O0 -g1)
  add_test(NAME library_tests COMMAND library_tests --gtest_brief=1)
  set_tests_properties(library_tests PROPERTIES
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/mock)
endif()
