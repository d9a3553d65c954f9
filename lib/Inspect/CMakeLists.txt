tilec_add_layer(TilecInspect MLIR
  CheckedRun.cpp
  Instrument.cpp
  KernelCopy.cpp
  Races.cpp
  Remarks.cpp
  Report.cpp
  Sanitizer.cpp
  Shadows.cpp
  Stages.cpp
  USES TilecRuntime TilecTarget
  LINK MLIRParser)

# The report's style and script, as string literals.
foreach(name Report.css Report.js)
  file(READ ${name} text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"asset(@text@)asset\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
endforeach()
target_include_directories(TilecInspect PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
