tilec_add_layer(TilecRuntime
  Argument.cpp
  CPU.cpp
  CUDA.cpp
  Device.cpp
  Driver.cpp
  HIP.cpp
  LoadedBundle.cpp
  Regions.cpp
  SharedObject.cpp
  Simulation.cpp
  Snapshot.cpp
  Specialization.cpp
  Stopwatch.cpp
  Stream.cpp
  ThreadPool.cpp
  XLA.cpp
  USES TilecArtifact TilecSupport
  LINK Threads::Threads ${CMAKE_DL_LIBS})
