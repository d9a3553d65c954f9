tilec_add_layer(TilecSupport
  Bytes.cpp
  DType.cpp
  Environment.cpp
  Error.cpp
  ForkGuard.cpp
  LINK Threads::Threads)
