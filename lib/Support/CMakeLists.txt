tilec_add_layer(TilecSupport
  ByteFloat.cpp
  Bytes.cpp
  DType.cpp
  Environment.cpp
  Error.cpp
  File.cpp
  ForkGuard.cpp
  Printf.cpp
  Process.cpp
  LINK Threads::Threads)
