# In order: a layer uses only those above it.
add_subdirectory(Support)
add_subdirectory(Network)
add_subdirectory(Artifact)
add_subdirectory(Cache)
add_subdirectory(Runtime)
add_subdirectory(CAPI)
add_subdirectory(Layout)
add_subdirectory(Dialect/Tile)
add_subdirectory(Frontend)
add_subdirectory(Dialect/TileCPU)
add_subdirectory(Dialect/TileGPU)
add_subdirectory(Conversion/Common)
add_subdirectory(Conversion/TileToCPU)
add_subdirectory(Conversion/TileToTileGPU)
add_subdirectory(Conversion/TileGPUToLLVM)
add_subdirectory(Target)
add_subdirectory(Compiler)
add_subdirectory(Service)
add_subdirectory(Inspect)
add_subdirectory(Simulator)

# libtilec holds every layer, with LLVM, MLIR and lld hidden inside, so that it
# can share a process with another LLVM. Its users see only tilec's own names.
get_property(layers GLOBAL PROPERTY TILEC_LAYERS)
add_library(tilec SHARED Exit.cpp)
foreach(layer IN LISTS layers)
  target_sources(tilec PRIVATE $<TARGET_OBJECTS:${layer}>)
endforeach()
target_link_libraries(tilec PRIVATE ${layers})
target_include_directories(tilec INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_options(tilec PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:--wrap=__cxa_atexit
  LINKER:-Bsymbolic LINKER:-z,defs)
