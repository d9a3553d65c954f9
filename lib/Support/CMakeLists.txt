tilec_add_layer(TilecSupport Error.cpp)
