# What ships: bin/, include/ and lib/. A wheel's prefix is the package's own
# folder, so there the Python module lies beside them. No file names the prefix,
# so it can be moved.

set(product tilec tilec_simulator tile-cache tile-compile tile-opt tile-serve)
# The build has the same layout. Without the second property, CMake would pad
# its search paths with empty entries, which mean the current folder.
set_target_properties(${product} PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib"
  BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ${product} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
if(SKBUILD)
  install(TARGETS TilecPython LIBRARY DESTINATION .)
endif()

# The licences of these ask for their notices wherever their code goes.
foreach(library hiredis xxhash zstd)
  install(FILES /usr/share/doc/lib${library}-dev/copyright
          DESTINATION share/doc/tilec RENAME copyright.${library} OPTIONAL)
endforeach()

# The component `runtime` is all that a finished program needs.
install(TARGETS tilec_runtime
  LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT Unspecified)
install(FILES include/tilec/runtime.h DESTINATION include/tilec)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(package/tilecConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
configure_file(cmake/package/tilec.pc.in package/tilec.pc @ONLY)
install(FILES cmake/package/tilecConfig.cmake cmake/package/TilecAddKernels.cmake
              "${PROJECT_BINARY_DIR}/package/tilecConfigVersion.cmake"
        DESTINATION lib/cmake/tilec)
install(FILES "${PROJECT_BINARY_DIR}/package/tilec.pc" DESTINATION lib/pkgconfig)

# Everything but the tests.
add_custom_target(tilec-product)
add_dependencies(tilec-product ${product} tilec_runtime)
if(TILEC_BUILD_PYTHON)
  add_dependencies(tilec-product TilecPython)
endif()
