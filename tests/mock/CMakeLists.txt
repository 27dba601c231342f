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

# Under this name its frames count as a library's, as a framework's would.
configure_file(mockcuda.py ${mock_folder}/site-packages/mockcuda.py COPYONLY)
