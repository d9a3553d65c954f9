tilec_add_unittest(CompilerTests CompilerTest.cpp USES tilec)
