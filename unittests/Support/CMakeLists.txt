tilec_add_unittest(SupportTests SupportTest.cpp USES TilecSupport)
