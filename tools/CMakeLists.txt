add_library(TilecCommandLine OBJECT CommandLine.cpp)
target_link_libraries(TilecCommandLine PUBLIC tilec LLVMSupport)
target_include_directories(TilecCommandLine SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})

foreach(tool tile-cache tile-compile tile-opt tile-serve)
  add_executable(${tool} ${tool}.cpp)
  target_link_libraries(${tool} PRIVATE TilecCommandLine)
endforeach()
target_sources(tile-compile PRIVATE Outputs.cpp)
