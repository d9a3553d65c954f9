# What needs no server. python/tests/test_remote*.py have the rest.
tilec_add_unittest(RemoteTests AWSTest.cpp PacingTest.cpp USES TilecCache)
target_include_directories(RemoteTests PRIVATE "${PROJECT_SOURCE_DIR}/lib/Cache/Remote")
