# The recorder. Its core goes into the library, and with the way in for `launchbench watch` into
# launchbench-recorder.so, which lies beside the executable. It runs in other people's processes, so
# it needs only libc, and is never built with sanitizers or without the optimiser.
set(recorder_folder ${CMAKE_CURRENT_LIST_DIR}/../src/recorder)
cmake_path(NORMAL_PATH recorder_folder)
file(GLOB_RECURSE recorder_core CONFIGURE_DEPENDS ${recorder_folder}/*.cpp)
file(GLOB recorder_preload CONFIGURE_DEPENDS ${recorder_folder}/preload/*.cpp)
add_library(launchbench_recorder MODULE ${recorder_core})
list(REMOVE_ITEM recorder_core ${recorder_preload})
add_library(launchbench_recorder_core OBJECT ${recorder_core})

foreach(target launchbench_recorder_core launchbench_recorder)
  # As one unit, so that a call's whole path can be inlined.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    INTERPROCEDURAL_OPTIMIZATION OFF)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE ${recorder_folder}/..)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics
    -fno-sanitize=all -U_GLIBCXX_ASSERTIONS -fasynchronous-unwind-tables
    $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mprfchw>)
endforeach()
set_target_properties(launchbench_recorder PROPERTIES PREFIX "" OUTPUT_NAME launchbench-recorder
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} SKIP_BUILD_RPATH ON INSTALL_RPATH_USE_LINK_PATH OFF)
# It is there from a process's start, so its threads' variables can be found without a call.
target_compile_options(launchbench_recorder PRIVATE -ftls-model=initial-exec)
# Everything is bound as it loads, since its dlsym may be called before anything else is ready.
target_link_options(launchbench_recorder PRIVATE -nodefaultlibs -fno-sanitize=all LINKER:--no-undefined LINKER:-z,now)
target_link_libraries(launchbench_recorder PRIVATE c dl pthread gcc)
