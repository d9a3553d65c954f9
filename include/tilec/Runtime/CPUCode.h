#ifndef TILEC_RUNTIME_CPUCODE_H
#define TILEC_RUNTIME_CPUCODE_H

#include "tilec/Support/Error.h"

#include <memory>
#include <string_view>

/// Code for the CPU, whose interface TileToCPU.h describes.
namespace tilec::runtime {

/// What a kernel calls.
struct KernelHost {
  using Printer = void(KernelHost *, const char *format,
                       const uint64_t *arguments);

  /// The sites of `probe` by which any kernel pauses.
  static constexpr int32_t working = -1;
  static constexpr int32_t waiting = -2;

  Printer *keep = nullptr;
  Printer *print = nullptr;
  Printer *fail = nullptr;
  int32_t (*probe)(KernelHost *, int32_t site, const int64_t *words) = nullptr;
};

/// A kernel that stays loaded while a copy of this lives.
struct CPUCode {
  /// Runs the blocks [first, last), numbered with x fastest.
  using Entry = void(const uint64_t *arguments, void *arena,
                     const int32_t *grid, int64_t first, int64_t last,
                     KernelHost *host);

  /// `image` is a shared object that imports nothing, and is trusted, as code
  /// must be. Needs no file system that is writable or that allows execution,
  /// works under any file size limit, and takes few of the process's memory
  /// mappings for any number of kernels.
  static Result<CPUCode> load(std::string_view image, const std::string &entry);

  std::shared_ptr<void> memory;
  Entry *entry = nullptr;
  /// Its blocks may wait for each other, and so need a BlockScheduler.
  bool mayWait = false;
};

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_CPUCODE_H
