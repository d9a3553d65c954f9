# Any change to the compiler's sources changes every key.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  "${PROJECT_SOURCE_DIR}/include/*" "${PROJECT_SOURCE_DIR}/lib/*")
list(FILTER sources INCLUDE REGEX "/[^./]+\\.(cpp|def|h|inc|py|td|txt)$")
list(JOIN sources "\n" lines)
set(list "${CMAKE_CURRENT_BINARY_DIR}/Sources.txt")
set(digest "${CMAKE_CURRENT_BINARY_DIR}/SourceDigest.cpp")
file(CONFIGURE OUTPUT "${list}" CONTENT "@lines@" @ONLY)
list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/")
add_custom_command(OUTPUT "${digest}"
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DLIST=${list}"
          "-DOUTPUT=${digest}" -P "${CMAKE_CURRENT_SOURCE_DIR}/SourceDigest.cmake"
  DEPENDS ${sources} "${list}" SourceDigest.cmake VERBATIM)

tilec_add_layer(TilecCompiler MLIR
  Bundling.cpp
  Compiler.cpp
  ContextPool.cpp
  IRText.cpp
  Job.cpp
  Key.cpp
  OptDriver.cpp
  ServiceClient.cpp
  Serving.cpp
  Source.cpp
  Supplier.cpp
  Tuning.cpp
  Version.cpp
  "${digest}"
  USES TilecCache TilecFrontend TilecNetwork TilecTarget
  LINK MLIROptLib MLIRParser)
set_source_files_properties(Version.cpp "${digest}" PROPERTIES
  COMPILE_DEFINITIONS "TILEC_VERSION=\"${PROJECT_VERSION}\""
  SKIP_PRECOMPILE_HEADERS ON)
