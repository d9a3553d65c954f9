tilec_add_layer(TilecRuntime
  Argument.cpp
  BlockScheduler.cpp
  CPU.cpp
  CPUCode.cpp
  CUDA.cpp
  Device.cpp
  Driver.cpp
  FailureRecords.cpp
  HIP.cpp
  LoadedBundle.cpp
  Overlaps.cpp
  ProcessMemory.cpp
  Regions.cpp
  Simulation.cpp
  Snapshot.cpp
  Specialization.cpp
  Stopwatch.cpp
  Stream.cpp
  StreamOwner.cpp
  ThreadPool.cpp
  XLA.cpp
  USES TilecArtifact TilecSupport
  LINK Threads::Threads ${CMAKE_DL_LIBS})
