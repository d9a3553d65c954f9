tilec_add_layer(TilecLayout
  LinearMap.cpp Panels.cpp ProductLayout.cpp RegisterLayout.cpp SharedLayout.cpp TensorLayout.cpp)
