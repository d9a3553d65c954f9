tilec_add_layer(TilecCAPI STANDALONE
  Arguments.cpp
  Runtime.cpp
  USES TilecRuntime)
target_compile_definitions(TilecCAPI PRIVATE "TILEC_VERSION=\"${PROJECT_VERSION}\"")

# The one header that is installed lies beside the layers' folders.
set(view "${PROJECT_BINARY_DIR}/include/TilecCAPI")
file(MAKE_DIRECTORY "${view}/tilec")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/tilec/runtime.h"
  "${view}/tilec/runtime.h" SYMBOLIC)
target_include_directories(TilecCAPI PUBLIC "${view}")

# The interface only grows, so the SOVERSION stays. The library is never
# unloaded, because its worker threads never end.
add_library(tilec_runtime SHARED $<TARGET_OBJECTS:TilecCAPI>)
set_target_properties(tilec_runtime PROPERTIES LINKER_LANGUAGE CXX SOVERSION 1)
target_link_libraries(tilec_runtime PRIVATE TilecRuntime)
target_include_directories(tilec_runtime INTERFACE "${view}")
target_link_options(tilec_runtime PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:-z,defs LINKER:-z,nodelete)
