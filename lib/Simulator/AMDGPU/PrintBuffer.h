#ifndef TILEC_SIMULATOR_AMDGPU_PRINTBUFFER_H
#define TILEC_SIMULATOR_AMDGPU_PRINTBUFFER_H

#include "AMDGPU/CodeObject.h"

namespace tilec::sim::amdgpu {

/// Where one launch leaves what it prints, as in HIP's buffered printf.
class PrintBuffer {
public:
  /// Hands the buffer to the launch, if `metadata` asks for one.
  PrintBuffer(const KernelMetadata &metadata, Launch &launch,
              GlobalMemory &memory);

  /// Writes the records to standard output. Each must carry its own format.
  Result<> print() const;

private:
  std::vector<char> bytes;
};

} // namespace tilec::sim::amdgpu

#endif // TILEC_SIMULATOR_AMDGPU_PRINTBUFFER_H
