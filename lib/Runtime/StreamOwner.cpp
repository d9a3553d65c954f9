#include "tilec/Runtime/StreamOwner.h"

#include "Driver.h"

#include <link.h>

using namespace tilec;
using namespace tilec::runtime;

namespace {
struct LoadedDrivers {
  bool hasCUDA = false;
  bool hasHIP = false;
  /// The libraries that had ever been loaded when this was found.
  uint64_t loads = 0;
};
} // namespace

/// Asking by name searches folders, so it is done only when some library is
/// new.
static LoadedDrivers findLoadedDrivers() {
  static thread_local LoadedDrivers drivers;
  uint64_t loads = 0;
  auto count = [](dl_phdr_info *info, size_t, void *loads) {
    *static_cast<uint64_t *>(loads) = info->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(count, &loads);
  if (drivers.loads != loads) {
    ForkGuard guard;
    drivers = {isCUDALoaded(), isHIPLoaded(), loads};
  }
  return drivers;
}

bool runtime::isGPUDriverLoaded() {
  LoadedDrivers drivers = findLoadedDrivers();
  return drivers.hasCUDA || drivers.hasHIP;
}

Result<int> runtime::findStreamDevice(void *stream, bool isCUDA) {
  return isCUDA ? findCUDAStreamDevice(stream) : findHIPStreamDevice(stream);
}

Result<std::optional<StreamOwner>>
runtime::findStreamOwner(void *stream, int ordinal, bool mayStartDriver) {
  using Answer = Result<std::optional<StreamOwner>>;
  auto ask = [&](bool isCUDA) -> Answer {
    int found = TRY(ordinal < 0 ? findStreamDevice(stream, isCUDA) : ordinal);
    return StreamOwner{isCUDA, found};
  };

  LoadedDrivers drivers = findLoadedDrivers();
  CUDAState state = drivers.hasCUDA ? getCUDAState() : CUDAState::Stopped;
  if (state == CUDAState::HasContext ||
      (state == CUDAState::Started && (stream || ordinal >= 0)))
    return ask(true);
  if (drivers.hasHIP && getHIPDevice(0))
    return ask(false);
  if (mayStartDriver && getCUDADevice(0))
    return ask(true);
  if (mayStartDriver && getHIPDevice(0))
    return ask(false);
  return std::nullopt;
}
