tilec_add_unittest(LayoutTests LayoutTest.cpp USES TilecLayout)
