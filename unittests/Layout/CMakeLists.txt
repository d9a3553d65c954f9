tilec_add_unittest(LayoutTests LayoutTest.cpp PanelsTest.cpp USES TilecLayout)
