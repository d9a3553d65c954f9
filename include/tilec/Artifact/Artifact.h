#ifndef TILEC_ARTIFACT_ARTIFACT_H
#define TILEC_ARTIFACT_ARTIFACT_H

#include "tilec/Artifact/Signature.h"
#include "tilec/Artifact/TensorMap.h"

namespace tilec {

/// The numbers are part of the byte format.
enum class ImageFormat : uint8_t {
  TileIR = 0,
  LLVMIR = 1,
  Assembly = 2, ///< For a CPU or an AMD GPU.
  PTX = 3,
  Cubin = 4,
  HSACO = 5,
  SharedObject = 6,
};

/// Whether a launch may start before the last one on its stream has ended. Only
/// a kernel that waits for that one does.
enum class EarlyStart : uint8_t { Never, IfAsked, Always };

/// A compiled kernel, with all that loading and launching it take.
struct Artifact {
  ImageFormat format = ImageFormat::TileIR;
  /// Text or bytes, according to `format`.
  std::string image;
  /// The PTX that a cubin was assembled from; empty for other formats.
  std::string ptx;
  /// As given to the compiler: `cpu`, `sm_80`, `gfx942`.
  std::string target;
  /// The symbol to launch.
  std::string entry;
  /// Its parameters are in the kernel's order, constants included.
  Signature signature;
  /// For each parameter that is not a constant, whether the kernel may store to
  /// it. A launch must not pass a read-only array there.
  std::vector<bool> writtenArguments;
  /// Whether it makes pointers from integers, and so may reach memory that is
  /// no argument's.
  bool makesPointers = false;
  /// They follow the kernel's own arguments.
  std::vector<TensorMap> tensorMaps;

  /// Threads in a block; 1 on the CPU.
  uint32_t threads = 1;
  /// The blocks that run, side by side along x, for each one of a launch's
  /// grid.
  uint32_t clusterSize = 1;
  EarlyStart earlyStart = EarlyStart::Never;
  /// Dynamic shared memory on a GPU; each thread's arena on the CPU.
  uint64_t sharedBytes = 0;
  /// For each thread. Known only for a cubin or an hsaco.
  std::optional<uint32_t> registers;
  std::optional<uint32_t> spillBytes;

  /// The byte format, which docs/formats.md describes.
  std::string serialize() const;
  static Result<Artifact> deserialize(std::string_view bytes);

  bool operator==(const Artifact &) const = default;
};

} // namespace tilec

#endif // TILEC_ARTIFACT_ARTIFACT_H
