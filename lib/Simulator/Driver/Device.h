#ifndef TILEC_SIMULATOR_DRIVER_DEVICE_H
#define TILEC_SIMULATOR_DRIVER_DEVICE_H

#include "Core/Launch.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace tilec::sim {

/// The limits of one simulated GPU, from its vendor's documents.
struct Device {
  llvm::StringRef target;
  uint64_t sharedBytesPerBlock;
  Dim3 maxGrid;
  Dim3 maxBlock;
  bool hasTMA = false;

  /// Refuses a launch that the vendor's driver would refuse.
  Result<> checkLaunch(const Program &program, const Launch &launch) const;
};

/// Indexed by ordinal.
llvm::ArrayRef<Device> cudaDevices();
llvm::ArrayRef<Device> hipDevices();

/// Null if `target` is not simulated.
const Device *findDevice(llvm::ArrayRef<Device> devices,
                         llvm::StringRef target);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_DRIVER_DEVICE_H
