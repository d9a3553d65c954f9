tilec_add_unittest(FrontendTests FrontendTest.cpp SyntaxTest.cpp USES TilecFrontend)
target_include_directories(FrontendTests PRIVATE "${PROJECT_SOURCE_DIR}/lib/Frontend")
target_compile_definitions(FrontendTests PRIVATE
  "TILEC_EXAMPLES=\"${PROJECT_SOURCE_DIR}/examples\"")
