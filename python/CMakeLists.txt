# With links to the sources beside the extension, the build folder's python/ can be imported from.
set(package_folder ${PROJECT_BINARY_DIR}/python/launchbench)
file(MAKE_DIRECTORY ${package_folder})
file(GLOB package_parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/launchbench launchbench/*)
foreach(part IN LISTS package_parts)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/launchbench/${part} ${package_folder}/${part} SYMBOLIC)
endforeach()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.abiflags)" OUTPUT_VARIABLE abi_flags)
if(abi_flags MATCHES t)
  message(STATUS "launchbench: a free-threaded Python has no stable ABI, so the extension is left out")
  return()
endif()

# The extension, built against Python's stable ABI so that one file serves 3.10 and later.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.cpp)
add_library(launchbench_native MODULE ${extension_sources})
target_compile_definitions(launchbench_native PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
target_include_directories(launchbench_native PRIVATE ../src)
target_link_libraries(launchbench_native
  PRIVATE launchbench::launchbench Python::Module fmt::fmt nlohmann_json::nlohmann_json)
# The process has other copies of the CUDA runtime, fmt and libstdc++, which must not meet ours.
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: PyInit__native; local: *; };\n")
target_link_options(launchbench_native PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
set_target_properties(launchbench_native PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY ${package_folder})
