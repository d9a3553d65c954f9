#include "Driver/Device.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

constexpr uint64_t kib = 1024;
constexpr uint64_t unitRegisters = 65536;
/// Without a function attribute that allows more.
constexpr unsigned maxClusterSize = 8;

llvm::ArrayRef<Device> cudaDevices() {
  constexpr Dim3 grid{INT32_MAX, 65535, 65535};
  constexpr Dim3 block{1024, 1024, 64};
  static constexpr Device devices[] = {{"sm_80", 163 * kib, grid, block},
                                       {"sm_86", 99 * kib, grid, block},
                                       {"sm_87", 163 * kib, grid, block},
                                       {"sm_89", 99 * kib, grid, block},
                                       {"sm_90", 227 * kib, grid, block, true},
                                       {"sm_100", 227 * kib, grid, block, true},
                                       {"sm_103", 227 * kib, grid, block, true},
                                       {"sm_110", 227 * kib, grid, block, true},
                                       {"sm_120", 99 * kib, grid, block, true},
                                       {"sm_121", 99 * kib, grid, block, true}};
  return devices;
}

llvm::ArrayRef<Device> hipDevices() {
  constexpr Dim3 grid{INT32_MAX, 65536, 65536};
  constexpr Dim3 block{1024, 1024, 1024};
  static constexpr Device devices[] = {
      {"gfx90a", 64 * kib, grid, block},  {"gfx942", 64 * kib, grid, block},
      {"gfx950", 160 * kib, grid, block}, {"gfx1100", 64 * kib, grid, block},
      {"gfx1101", 64 * kib, grid, block}, {"gfx1102", 64 * kib, grid, block},
      {"gfx1103", 64 * kib, grid, block}, {"gfx1150", 64 * kib, grid, block},
      {"gfx1151", 64 * kib, grid, block}, {"gfx1152", 64 * kib, grid, block},
      {"gfx1153", 64 * kib, grid, block}, {"gfx1200", 64 * kib, grid, block},
      {"gfx1201", 64 * kib, grid, block}};
  return devices;
}

const Device *findDevice(llvm::ArrayRef<Device> devices,
                         llvm::StringRef target) {
  for (const Device &device : devices)
    if (device.target == target)
      return &device;
  return nullptr;
}

static std::string format(const Dim3 &size) {
  return llvm::formatv("({0}, {1}, {2})", size[0], size[1], size[2]);
}

static bool isWithin(const Dim3 &size, const Dim3 &limit) {
  return llvm::all_of(llvm::zip(size, limit), [](auto pair) {
    auto [extent, most] = pair;
    return extent >= 1 && extent <= most;
  });
}

Result<> Device::checkLaunch(const Program &program,
                             const Launch &launch) const {
  auto refuse = [&](const std::string &reason) {
    return Error{ErrorKind::Simulation,
                 "cannot launch " + program.name + ": " + reason};
  };
  if (!isWithin(launch.grid, maxGrid))
    return refuse("the grid " + format(launch.grid) +
                  " is not between (1, 1, 1) and " + format(maxGrid));
  if (!isWithin(launch.block, maxBlock))
    return refuse("the block " + format(launch.block) +
                  " is not between (1, 1, 1) and " + format(maxBlock));
  if (volume(launch.block) > program.maxThreads)
    return refuse(llvm::formatv("{0} threads are more than its limit of {1}",
                                volume(launch.block), program.maxThreads));
  if (program.requiredBlock && launch.block != *program.requiredBlock)
    return refuse("it requires the block " + format(*program.requiredBlock) +
                  ", not " + format(launch.block));
  if (program.clusterSize > maxClusterSize ||
      launch.grid[0] % program.clusterSize)
    return refuse(
        llvm::formatv("the grid {0} cannot be cut into clusters of {1}",
                      format(launch.grid), program.clusterSize));
  if (program.maxRegisters.value_or(0) * volume(launch.block) > unitRegisters)
    return refuse("its threads need more registers than a multiprocessor has");
  uint64_t shared = program.staticSharedBytes + launch.dynamicSharedBytes;
  if (shared > sharedBytesPerBlock)
    return refuse(llvm::formatv("{0} bytes of shared memory are more than the "
                                "{1} of {2}",
                                shared, sharedBytesPerBlock, target));
  return {};
}

} // namespace tilec::sim
