# Beast and Asio are headers alone, so nothing of Boost is needed at run time.
tilec_require_package(Boost 1.81 CONFIG)

file(READ openapi.json openapi)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi.json)
file(CONFIGURE OUTPUT OpenAPI.inc CONTENT "R\"json(@openapi@)json\"" @ONLY)

tilec_add_layer(TilecService LLVM
  Channel.cpp
  Dispatcher.cpp
  HTTPServer.cpp
  Metrics.cpp
  Order.cpp
  Response.cpp
  Routes.cpp
  Service.cpp
  Worker.cpp
  WorkerProcess.cpp
  USES TilecCache TilecCompiler
  LINK Boost::headers)
target_include_directories(TilecService PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
