tilec_add_layer(TilecLayout
  LinearMap.cpp ProductLayout.cpp RegisterLayout.cpp SharedLayout.cpp)
