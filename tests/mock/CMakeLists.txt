# A libcuda.so.1 with a simulated GPU, in build/mock/. Programs find it by LD_LIBRARY_PATH.
set(mock_folder ${PROJECT_BINARY_DIR}/mock)

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp)
add_library(mock_driver SHARED ${driver_sources})
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0 CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${mock_folder})
target_include_directories(mock_driver SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(mock_driver INTERFACE ..)
# It goes into programs that have no sanitizers, and like the real one it never calls itself by name.
target_compile_options(mock_driver PRIVATE -O2 -fno-sanitize=all)
target_link_options(mock_driver PRIVATE -fno-sanitize=all LINKER:-Bsymbolic)

find_path(LAUNCHBENCH_CUDA_HEADERS cudaTypedefs.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(MAKE_DIRECTORY ${mock_folder})
file(CREATE_LINK ${LAUNCHBENCH_CUDA_HEADERS} ${mock_folder}/include SYMBOLIC)

# Under this name its frames count as a library's, as a framework's would.
configure_file(mockcuda.py ${mock_folder}/site-packages/mockcuda.py COPYONLY)

# Whatever links to this runs the library's own compiled objects on the mock driver.
file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(mock_runtime OBJECT ${runtime_sources})
set_target_properties(mock_runtime PROPERTIES UNITY_BUILD ON POSITION_INDEPENDENT_CODE ON)
target_include_directories(mock_runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(mock_runtime PRIVATE -O1)

# The Python package, with its extension linked to that.
if(TARGET launchbench_native)
  set(package ${mock_folder}/site-packages/launchbench)
  add_library(mock_native MODULE $<TARGET_OBJECTS:launchbench_native>)
  get_target_property(options launchbench_native LINK_OPTIONS)
  target_link_libraries(mock_native PRIVATE mock_runtime launchbench::launchbench)
  target_link_options(mock_native PRIVATE ${options})
  set_target_properties(mock_native PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so
    LIBRARY_OUTPUT_DIRECTORY ${package})
  add_dependencies(mock_native mock_driver)
  file(MAKE_DIRECTORY ${package})
  file(GLOB parts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/launchbench/*)
  foreach(part IN LISTS parts)
    cmake_path(GET part FILENAME name)
    file(CREATE_LINK ${part} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
