tilec_add_unittest(TargetTests CodegenTest.cpp PtxasTest.cpp USES TilecTarget)
target_link_libraries(TargetTests PRIVATE MLIRParser LLVMAsmParser)
