#ifndef TILEC_RUNTIME_DEVICE_H
#define TILEC_RUNTIME_DEVICE_H

#include "tilec/Artifact/Artifact.h"
#include "tilec/Runtime/Argument.h"
#include "tilec/Runtime/Stream.h"

#include <memory>

/// Loading and launching. All of it may be called from many threads at once.
namespace tilec::runtime {

/// Blocks along x, y and z.
using Grid = std::array<int64_t, 3>;

/// A kernel whose code is on a device. Destroying it unloads the code, so it
/// must outlive its launches and any graph that has captured one.
class Function {
public:
  virtual ~Function() = default;

  /// Runs the kernel on `arguments`, which must keep the promises of the
  /// artifact's signature (Specialization.h). A grid past the device's limits
  /// and a read-only array that the kernel writes are refused; a grid with no
  /// blocks does nothing.
  ///
  /// On the CPU the kernel has finished on return. On a GPU it is queued on
  /// `stream`, the vendor's handle, and a capturing stream records it,
  /// unless an argument is a list.
  Result<> launch(const Grid &grid, Arguments arguments,
                  void *stream = nullptr);

  const Artifact &getArtifact() const { return artifact; }
  const Grid &getMaxGrid() const { return maxGrid; }

protected:
  Function(Artifact artifact, const Grid &maxGrid);

  /// The part of `launch` after its checks.
  virtual Result<> run(const Grid &grid, Arguments arguments, void *stream) = 0;

  /// Puts a list's table where work that is queued on `stream` can read it,
  /// until `releaseTable`. `words` lives that long too.
  virtual Result<const void *> placeTable(std::span<const int64_t> words,
                                          void *stream) {
    return static_cast<const void *>(words.data());
  }
  virtual void releaseTable(const void *table, void *stream) {}

private:
  Result<> runWithLists(const Grid &grid, Arguments arguments, void *stream);
  /// `arguments`, with all 64 bits of each loose float.
  std::vector<Argument> widenFloats(Arguments arguments) const;

  Artifact artifact;
  Grid maxGrid;
  /// Whether each scalar is a loose float; empty if none is.
  std::vector<bool> isLoose;
};

/// While one that `allows` it lives, the launches of its thread may start
/// early.
class ScopedEarlyStart {
public:
  explicit ScopedEarlyStart(bool allows);
  ScopedEarlyStart(const ScopedEarlyStart &) = delete;
  ~ScopedEarlyStart();

  static bool isAllowed();

private:
  bool before;
};

/// The arrays among `arguments` that the kernel may store to.
std::vector<const ArrayArgument *> getWrittenArrays(const Artifact &artifact,
                                                    Arguments arguments);

/// Somewhere that kernels run. Devices last as long as the process.
class Device {
public:
  virtual ~Device() = default;

  /// What to compile for: `cpu`, `sm_90`, `gfx942`.
  const std::string &getTarget() const { return target; }

  /// The targets other than `cpu` whose code it can run, the best first.
  virtual std::vector<std::string> getRunnableTargets() const {
    return {target};
  }

  /// Whether `load` needs `llvmIR`, the text that an hsaco was made from. Only
  /// a simulated AMD GPU does.
  virtual bool needsLLVMIR() const { return false; }

  /// Equal for devices on which a kernel takes the same time, such as
  /// `NVIDIA H100 80GB HBM3, 132 multiprocessors`.
  virtual std::string getModel() const = 0;

  /// `handle` is the vendor's, and must outlive the result.
  virtual std::unique_ptr<Stream> openStream(void *handle) = 0;

  virtual Result<std::unique_ptr<Function>>
  load(Artifact artifact, std::string_view llvmIR = {}) = 0;

protected:
  explicit Device(std::string target) : target(std::move(target)) {}

private:
  std::string target;
};

Device &getCPUDevice();

/// These open the vendor's library at first use. A CUDA launch uses the calling
/// thread's context if that is on the device, else the device's primary one,
/// and leaves the thread's context as it was.
Result<Device *> getCUDADevice(int ordinal);
Result<Device *> getHIPDevice(int ordinal);

/// The ordinal of the CUDA device that holds `address`.
Result<int> findCUDADevice(const void *address);

/// The newest target whose code runs at a compute capability, if any does.
std::optional<std::string> getCUDATarget(int major, int minor);

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_DEVICE_H
