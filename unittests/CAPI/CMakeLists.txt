tilec_add_unittest(CAPITests CAPITest.cpp USES tilec_runtime FakeCUDA)
target_compile_definitions(CAPITests PRIVATE
  "FIXTURE=\"${CMAKE_CURRENT_SOURCE_DIR}/Inputs/format1.tilepack\"")
add_dependencies(CAPITests tilec_simulator)
