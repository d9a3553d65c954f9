// A CUDA driver that runs nothing and records what it is asked. Unlike the
// simulator, it has two devices of one kind, contexts that the caller made, and
// a driver's ways of failing.

#ifndef TILEC_UNITTESTS_RUNTIME_FAKECUDA_H
#define TILEC_UNITTESTS_RUNTIME_FAKECUDA_H

#include <array>
#include <cstdint>
#include <string>
#include <vector>

struct CUctx_st { // NOLINT(readability-identifier-naming)
  int device;
  unsigned long long id;
};

struct FakeCUDA {
  struct Launch {
    CUctx_st *context;
    std::array<unsigned, 3> grid;
    unsigned threads;
    unsigned sharedBytes;
    void *stream;
    /// The kernel is taken to have one vector: its address, extent and stride.
    void *data;
    int32_t extent;
    int32_t stride;
    bool startsEarly = false;
  };

  /// Devices 0 and 1 have compute capability 9.0, and device 2 has 7.5.
  std::array<CUctx_st, 2> primaryContexts{{{0, 1}, {1, 2}}};
  std::vector<CUctx_st *> contextStack;
  /// Those that loaded; an image that starts with "bad" does not.
  std::vector<std::string> images;
  int unloads = 0;
  bool failLaunches = false;
  std::vector<Launch> launches;

  uint32_t captureMode = 0;
  /// How many of those that cuStreamCreate made have not been destroyed.
  int ownStreams = 0;
  bool refusePinning = false;
  /// The device's address of each is one more than its index.
  std::vector<void *> pinned;
  /// The one variable that all modules share.
  uint64_t global = 0;

  static FakeCUDA &get();
};

#endif // TILEC_UNITTESTS_RUNTIME_FAKECUDA_H
