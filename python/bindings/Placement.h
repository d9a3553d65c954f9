#ifndef TILEC_PYTHON_PLACEMENT_H
#define TILEC_PYTHON_PLACEMENT_H

#include "Arguments.h"

#include "tilec/Runtime/Simulation.h"

namespace tilec::python {

/// The state of one `ct.simulate`.
struct Simulation {
  Simulation(const std::string &target, uint64_t seed,
             std::optional<bool> sanitizes);

  runtime::Device *device;
  uint64_t seed;
  bool sanitizes;
  /// Sums over the launches so far.
  runtime::Simulator::CountersByLine counters;
};

/// Makes `simulation` that of the calling thread, which may have none, and
/// returns the one that it had.
std::shared_ptr<Simulation>
exchangeSimulation(std::shared_ptr<Simulation> simulation);

/// Where a launch runs: where its arrays are, or for host arrays in the
/// thread's simulation, or else in that of TILEC_SIMULATE. With no arrays and
/// no simulation, it runs on the GPU of its stream, if it has one. For a Triton
/// kernel, a stream of None is PyTorch's current one.
class Placement {
public:
  explicit Placement(const Location &location);
  Placement(const LaunchArguments &arguments, nb::handle stream);

  /// The GPU that has `stream`; the host if it is no GPU's stream.
  static Placement ofStream(nb::handle stream);
  /// Calls `work`, and says where this thread's launches went meanwhile: to the
  /// last GPU if any did. Nothing if there were none.
  static std::optional<Placement> watch(const std::function<void()> &work);

  /// Appends bytes that tell this from every other placement.
  void appendTo(std::string &key) const;

  runtime::Device &getDevice() const;
  bool isSimulated() const { return simulation != nullptr; }
  bool isSanitized() const { return simulation && simulation->sanitizes; }
  bool isRealGPU() const { return location.kind != Location::Kind::Host; }

  /// The vendor's handle of the stream; null unless this is a real GPU.
  void *getQueue() const { return isRealGPU() ? stream : nullptr; }

  /// Host arrays may be pinned, and a GPU's stream may still be copying to or
  /// from them. Waits for it, if it was given with such arrays.
  void awaitStream() const {
    if (awaited)
      synchronize();
  }

  /// Keeps the runs since the last `launch` out of the simulation's counters.
  void discardCounters() const;

  /// Lets other threads run meanwhile. `values` are those of `arguments`, with
  /// any constants added.
  void launch(runtime::Function &function, const runtime::Grid &grid,
              const LaunchArguments &arguments,
              runtime::Arguments values) const;

private:
  void synchronize() const;
  /// Moves to the GPU of the stream, of which the arrays' may be peers.
  void joinStream(nb::handle object, bool hasPeers);
  void followStream(nb::handle object, bool hasArrays);

  Location location;
  void *stream = nullptr;
  /// The GPU of `stream`, if the launch is not there.
  std::optional<Location> awaited;
  std::shared_ptr<Simulation> simulation;
};

/// What `ct.simulator.tensor_map` returns.
struct TensorMapArgument {
  nb::object array;
  std::vector<uint32_t> box;
  uint32_t swizzleBytes;
};

/// `ct.simulator.run`. Returns the counters of the run, and adds them to those
/// of the thread's simulation, if it has one.
nb::dict runInSimulator(std::string_view code, const std::string &entry,
                        nb::handle grid, nb::handle block, uint32_t sharedBytes,
                        const nb::tuple &objects, uint64_t seed);

} // namespace tilec::python

#endif // TILEC_PYTHON_PLACEMENT_H
