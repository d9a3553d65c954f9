#ifndef TILEC_SIMULATOR_CORE_LAUNCH_H
#define TILEC_SIMULATOR_CORE_LAUNCH_H

#include "Core/Counters.h"
#include "Core/GlobalMemory.h"
#include "Core/Program.h"
#include "tilec/Support/Error.h"

namespace tilec::sim {

struct Launch {
  Dim3 grid;
  Dim3 block;
  uint64_t dynamicSharedBytes = 0;
  /// The argument buffer, laid out as the program's parameters say.
  std::vector<uint8_t> arguments;
  uint64_t seed = 0;
  /// Called often, unless it is null. Anything but 0 ends the launch.
  int (*shouldStop)() = nullptr;
};

using CountersByLine = std::map<SourceLine, Counters>;

inline uint64_t volume(const Dim3 &size) {
  return uint64_t{size[0]} * size[1] * size[2];
}

/// The coordinates of the `index`th point of `size`, x being the fastest.
inline Dim3 delinearize(uint64_t index, const Dim3 &size) {
  return {static_cast<uint32_t>(index % size[0]),
          static_cast<uint32_t>(index / size[0] % size[1]),
          static_cast<uint32_t>(index / size[0] / size[1])};
}

/// Runs every block, and stops at the first fault. A block runs until it ends
/// or waits for another. The shape of the launch must be one that a device
/// accepts. Adds to `counters`.
Result<> runLaunch(const Program &program, const Launch &launch,
                   const GlobalMemory &memory, CountersByLine &counters);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_LAUNCH_H
