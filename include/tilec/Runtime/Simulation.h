#ifndef TILEC_RUNTIME_SIMULATION_H
#define TILEC_RUNTIME_SIMULATION_H

#include "tilec/Runtime/Device.h"

#include <map>

namespace tilec::runtime {

/// libtilec_simulator.so, which the CUDA and HIP loaders open in place of the
/// vendor's library. Seeds and counters belong to the calling thread.
class Simulator {
public:
  using Counters = std::vector<std::pair<std::string_view, uint64_t>>;
  using CountersByLine = std::map<std::pair<std::string, unsigned>, Counters>;

  /// An array that is passed as a tensor map, from which TMA copies boxes.
  struct TensorMap {
    ArrayArgument array;
    std::vector<uint32_t> box;
    uint32_t swizzleBytes = 0;
  };
  /// An array is passed as its address alone.
  using RawArgument = std::variant<ArrayArgument, ScalarArgument, TensorMap>;

  /// Opens the library at first use, from beside libtilec.
  static Result<Simulator *> get();

  virtual ~Simulator() = default;

  /// A GPU that runs on host arrays. Its launches have finished on return, and
  /// their faults are errors of the kind Simulation.
  virtual Result<Device *> getDevice(const std::string &target) = 0;

  /// Runs `entry` of any PTX or AMDGPU LLVM IR.
  virtual Result<> run(std::string_view code, const std::string &entry,
                       const std::array<uint32_t, 3> &grid,
                       const std::array<uint32_t, 3> &block,
                       uint32_t sharedBytes,
                       std::span<const RawArgument> arguments) = 0;

  /// Chooses the order in which blocks and warps run.
  virtual void setSeed(uint64_t seed) = 0;

  /// What the launches since the last call did, by the source line that their
  /// code names. What belongs to none has the line 0, which is always there.
  virtual CountersByLine takeCounters() = 0;
};

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_SIMULATION_H
