# What ships: bin/ and lib/. A wheel's prefix is the package's own folder, so
# there the Python module lies beside the two.

set(product tilec tilec_simulator tile-cache tile-compile tile-opt)
set_target_properties(${product} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS ${product} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
if(SKBUILD)
  install(TARGETS TilecPython LIBRARY DESTINATION .)
endif()

# Everything but the tests.
add_custom_target(tilec-product)
add_dependencies(tilec-product ${product})
if(TILEC_BUILD_PYTHON)
  add_dependencies(tilec-product TilecPython)
endif()
