cmake_minimum_required(VERSION 3.25)
project(launchbench VERSION 0.2.0 LANGUAGES CXX)

option(LAUNCHBENCH_PROGRAMS "Build the launchbench executables" ${PROJECT_IS_TOP_LEVEL})
option(LAUNCHBENCH_TESTS "Build the tests and the examples" OFF)
option(LAUNCHBENCH_PYTHON "Build the Python extension" OFF)
option(LAUNCHBENCH_WERROR "Treat warnings as errors" OFF)
option(LAUNCHBENCH_SANITIZE "Build host code with ASan and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/cuda.cmake)
include(cmake/dependencies.cmake)
include(cmake/gencode.cmake)
include(cmake/unity.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(LAUNCHBENCH_WERROR)
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()
if(LAUNCHBENCH_SANITIZE)
  set(sanitizers -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
  # Under ASan, g++ warns of uninitialised values all through std::regex.
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-D_GLIBCXX_ASSERTIONS;-Wno-maybe-uninitialized>")
  # The same checks as calls, which compile faster than inline ones.
  add_compile_options(
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  add_link_options("$<HOST_LINK:${sanitizers}>")
endif()

# A copy without .git can be told its commit.
set(LAUNCHBENCH_COMMIT $ENV{LAUNCHBENCH_COMMIT})
find_package(Git QUIET)
if(NOT LAUNCHBENCH_COMMIT AND Git_FOUND AND EXISTS ${PROJECT_SOURCE_DIR}/.git)
  execute_process(COMMAND ${GIT_EXECUTABLE} describe --always --dirty --abbrev=12
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE LAUNCHBENCH_COMMIT
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT LAUNCHBENCH_COMMIT)
  set(LAUNCHBENCH_COMMIT unknown)
endif()
configure_file(cmake/build_info.cpp.in generated/build_info.cpp)

include(cmake/recorder.cmake)
include(cmake/library.cmake)
if(LAUNCHBENCH_PROGRAMS)
  add_subdirectory(bench)
endif()
if(LAUNCHBENCH_PYTHON)
  add_subdirectory(python)
endif()
if(LAUNCHBENCH_TESTS)
  enable_testing()
  set(LAUNCHBENCH_ONE_PTX ON)  # their kernels are the same on every architecture
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
include(cmake/install.cmake)
if(SKBUILD)
  include(cmake/wheel.cmake)
endif()
