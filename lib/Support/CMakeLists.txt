tilec_add_layer(TilecSupport
  ByteFloat.cpp
  Bytes.cpp
  Checksum.cpp
  DType.cpp
  Environment.cpp
  Error.cpp
  File.cpp
  ForkGuard.cpp
  Interrupt.cpp
  Library.cpp
  Percent.cpp
  Pipes.cpp
  Printf.cpp
  Process.cpp
  Quantities.cpp
  Spellings.cpp
  LINK Threads::Threads ${CMAKE_DL_LIBS})
