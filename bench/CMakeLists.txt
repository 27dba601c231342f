# Every source file in a folder here is part of the catalogue: adding one needs no edit.
file(GLOB_RECURSE catalogue CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
list(FILTER catalogue EXCLUDE REGEX "^nested/")
# A file's headers are most of its build. One unit for each language is quicker where cores are few,
# but it merges the kernels' modules and reorders the rows, so that program is not for measuring.
# CI builds it so. A file that registers measurements therefore can't define anything for others.
if(DEFINED ENV{LAUNCHBENCH_UNITE_CATALOGUE})
  launchbench_unite_catalogue(catalogue)
endif()
add_executable(launchbench ${catalogue})
target_include_directories(launchbench PRIVATE .)
target_link_libraries(launchbench PRIVATE launchbench::launchbench)
add_dependencies(launchbench launchbench_recorder)
install(TARGETS launchbench launchbench_recorder LIBRARY DESTINATION ${CMAKE_INSTALL_BINDIR})

# Nsight Systems may trace no kernels in a program that holds a device-side launch, so those live
# in an executable of their own.
option(LAUNCHBENCH_NESTED "Build launchbench-nested, for dynamic parallelism" ON)
if(LAUNCHBENCH_NESTED)
  add_executable(launchbench-nested main.cpp nested/device_launch.cu)
  set_target_properties(launchbench-nested PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  target_link_libraries(launchbench-nested PRIVATE launchbench::launchbench)
  add_dependencies(launchbench launchbench-nested)
  install(TARGETS launchbench-nested)
endif()
