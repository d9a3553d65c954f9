tilec_add_unittest(FrontendTests FrontendTest.cpp SyntaxTest.cpp USES TilecFrontend)
target_include_directories(FrontendTests PRIVATE "${PROJECT_SOURCE_DIR}/lib/Frontend")
target_compile_definitions(FrontendTests PRIVATE
  "TILEC_EXAMPLES=\"${PROJECT_SOURCE_DIR}/examples\"")

# For `make test-language-long`. The frontend is compiled again, instrumented.
get_target_property(sources TilecFrontend SOURCES)
list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/lib/Frontend/" REGEX "^[^/]")
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
add_library(FuzzedFrontend OBJECT EXCLUDE_FROM_ALL ${sources})
target_compile_options(FuzzedFrontend PUBLIC ${sanitizers} -O1 -gline-tables-only)
target_link_options(FuzzedFrontend PUBLIC ${sanitizers})
target_include_directories(FuzzedFrontend PRIVATE "${PROJECT_SOURCE_DIR}/lib/Frontend")
target_precompile_headers(FuzzedFrontend PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Math/IR/Math.h> <mlir/Dialect/SCF/IR/SCF.h>)
target_link_libraries(FuzzedFrontend PUBLIC TilecFrontend)
# Otherwise clang-tidy would read each source twice, and need this precompiled header.
set_target_properties(FuzzedFrontend PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(frontend-fuzzer EXCLUDE_FROM_ALL Fuzzer.cpp)
target_link_libraries(frontend-fuzzer PRIVATE FuzzedFrontend)
