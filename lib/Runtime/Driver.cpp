#include "Driver.h"

#include "tilec/Support/ForkGuard.h"

using namespace tilec;
using namespace tilec::runtime;

Result<Device *> Driver::getDevice(int ordinal) {
  ForkGuard guard;
  std::scoped_lock lock(mutex);
  std::unique_ptr<Device> &device = devices[ordinal];
  if (!device) {
    device = TRY(openDevice(ordinal));
  }
  return device.get();
}

std::string Driver::describeModel(const std::string &target,
                                  const std::string &name, int units) const {
  return simulator ? "simulated " + target
                   : name + ", " + std::to_string(units) + " multiprocessors";
}

Result<void *> runtime::allocateTable(Stream &stream, size_t bytes) {
  if (TRY(stream.isCapturing()))
    return Error{
        ErrorKind::Unsupported,
        "a launch with a list of arrays cannot be captured in a graph"};
  return stream.allocate(bytes);
}

Result<> runtime::checkSharedBytes(const Artifact &artifact, uint64_t limit) {
  if (artifact.sharedBytes <= limit)
    return {};
  return Error{ErrorKind::Unsupported,
               "kernel '" + artifact.signature.kernel + "' needs " +
                   std::to_string(artifact.sharedBytes) +
                   " bytes of shared memory, and this GPU has " +
                   std::to_string(limit) + "; use smaller tiles"};
}

std::vector<void *> runtime::getAddresses(std::vector<uint64_t> &slots) {
  std::vector<void *> addresses(slots.size());
  for (size_t i = 0; i < slots.size(); ++i)
    addresses[i] = &slots[i];
  return addresses;
}
