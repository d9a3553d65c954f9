tilec_add_unittest(LayoutTests LayoutTest.cpp PanelsTest.cpp TensorLayoutTest.cpp
  USES TilecLayout)
