tilec_add_unittest(NetworkTests URLTest.cpp USES TilecNetwork)
