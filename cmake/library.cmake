# launchbench::launchbench, from everything in src/.
file(GLOB_RECURSE untimed CONFIGURE_DEPENDS src/app/*.cpp src/results/*.cpp src/watch/output/*.cpp)
file(GLOB_RECURSE timed CONFIGURE_DEPENDS src/*.cpp src/*.cu)
list(REMOVE_ITEM timed ${untimed})
list(FILTER timed EXCLUDE REGEX "/src/recorder/")
add_library(launchbench_untimed OBJECT ${untimed})
add_library(launchbench_library STATIC ${timed} $<TARGET_OBJECTS:launchbench_untimed>
  $<TARGET_OBJECTS:launchbench_recorder_core>)
add_library(launchbench::launchbench ALIAS launchbench_library)
set_target_properties(launchbench_library PROPERTIES OUTPUT_NAME launchbench EXPORT_NAME launchbench)

foreach(target launchbench_untimed launchbench_library)
  launchbench_unite_by_folder(${target} ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  # The runtime is static, so that a program starts without a driver and can say what is missing.
  target_link_libraries(${target}
    PUBLIC CUDA::cudart_static Threads::Threads
    PRIVATE benchmark::benchmark fmt::fmt ${CMAKE_DL_LIBS}
            $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:CLI11::CLI11>)
endforeach()
target_sources(launchbench_library PRIVATE ${PROJECT_BINARY_DIR}/generated/build_info.cpp)
# CLI11 takes as long as the rest of its folder, and this file seldom changes.
set_source_files_properties(src/app/options.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The timed loops must be optimised even when a parent project's build is not. The rest is mostly
# JSON's templates, where more than -O1 only lengthens the build.
if(NOT CMAKE_BUILD_TYPE)
  target_compile_options(launchbench_library PRIVATE -O2)
elseif(CMAKE_BUILD_TYPE STREQUAL Release AND NOT LAUNCHBENCH_SANITIZE)
  target_compile_options(launchbench_untimed PRIVATE -O1)
endif()
