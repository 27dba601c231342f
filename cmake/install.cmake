include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/launchbench)
install(TARGETS launchbench_library EXPORT launchbench-targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT launchbench-targets NAMESPACE launchbench:: DESTINATION ${package_folder})
write_basic_package_version_file(launchbench-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/launchbench-config.cmake cmake/cuda20.cmake
              ${PROJECT_BINARY_DIR}/launchbench-config-version.cmake
        DESTINATION ${package_folder})
install(FILES docs/result.schema.json LICENSE THIRD_PARTY_NOTICES
        DESTINATION ${CMAKE_INSTALL_DATADIR}/launchbench)
