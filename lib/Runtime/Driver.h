#ifndef TILEC_LIB_RUNTIME_DRIVER_H
#define TILEC_LIB_RUNTIME_DRIVER_H

#include "tilec/Runtime/Device.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Library.h"

#include <map>
#include <mutex>

namespace tilec::runtime {

/// What a loader needs of the simulator beyond the vendor's functions.
class SimulatorHooks {
public:
  virtual ~SimulatorHooks() = default;

  /// Called just before `image` is loaded, with the text that it was made from.
  virtual void willLoad(std::string_view image, std::string_view code) = 0;
  virtual void willLaunch(const Artifact &artifact, Arguments arguments) = 0;
  /// Why the last call failed; to be asked before any other call.
  virtual Error getLastError() = 0;
};

/// A vendor's library, or the simulator in its place, and its devices.
class Driver {
public:
  virtual ~Driver() = default;

  Result<Device *> getDevice(int ordinal);

  /// Null for a vendor's library.
  SimulatorHooks *const simulator;

protected:
  explicit Driver(SimulatorHooks *simulator) : simulator(simulator) {}

  virtual Result<std::unique_ptr<Device>> openDevice(int ordinal) = 0;

  /// A GPU that has been partitioned may keep its name, but not its `units`.
  std::string describeModel(const std::string &target, const std::string &name,
                            int units) const;

private:
  std::mutex mutex;
  std::map<int, std::unique_ptr<Device>> devices;
};

/// Something that is opened at its first use, and never closed. A failure may
/// pass, so it is not remembered.
template <typename T>
class Lazy {
public:
  Result<T *> get(Result<T *> (*open)()) {
    ForkSafeLock lock(mutex);
    if (!value) {
      Result<T *> opened = open();
      if (!opened)
        return opened;
      value = *opened;
    }
    return value;
  }

private:
  std::mutex mutex;
  T *value = nullptr;
};

/// Whether the process has loaded the vendor's library. Neither starts it.
bool isCUDALoaded();
bool isHIPLoaded();

/// Whether the loaded CUDA driver has been started, and whether this thread has
/// a context.
enum class CUDAState : uint8_t { Stopped, Started, HasContext };
CUDAState getCUDAState();

/// The ordinal of the device of `stream`. For a default stream it is the
/// thread's current device, or else 0.
Result<int> findCUDAStreamDevice(void *stream);
Result<int> findHIPStreamDevice(void *stream);

/// Drivers are never destroyed: at exit, their libraries may have shut down.
Result<Driver *> createCUDADriver(Library library, SimulatorHooks *simulator);
Result<Driver *> createHIPDriver(Library library, SimulatorHooks *simulator);

/// Fails if a block of `artifact` needs more than `limit` of shared memory.
Result<> checkSharedBytes(const Artifact &artifact, uint64_t limit);

/// Memory for a list's table. A stream that is capturing is refused, because
/// the graph would go on reading a table that the launch has released.
Result<void *> allocateTable(Stream &stream, size_t bytes);

/// Destroys those of two events that have been created.
template <typename Event, typename Status>
struct EventPair {
  Status (*destroy)(Event);
  Event start = nullptr;
  Event end = nullptr;

  ~EventPair() {
    for (Event event : {start, end})
      if (event)
        destroy(event);
  }
};

/// The form in which both vendors take arguments.
std::vector<void *> getAddresses(std::vector<uint64_t> &slots);

} // namespace tilec::runtime

#endif // TILEC_LIB_RUNTIME_DRIVER_H
