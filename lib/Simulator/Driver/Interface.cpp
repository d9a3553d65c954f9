// The functions of SimulatorABI.h.

#include "AMDGPU/CodeObject.h"
#include "Core/Module.h"
#include "Driver/Device.h"
#include "Driver/ThreadState.h"

#include "llvm/Support/FormatVariadic.h"

using namespace tilec;
using namespace tilec::sim;

int tilecSimFindDevice(const char *target) {
  std::string known;
  for (llvm::ArrayRef<Device> devices : {cudaDevices(), hipDevices()}) {
    if (const Device *device = findDevice(devices, target))
      return static_cast<int>(device - devices.data());
    for (const Device &device : devices)
      known += (known.empty() ? "" : ", ") + device.target.str();
  }
  return refuse(-1, "cannot simulate '" + llvm::Twine(target) +
                        "'; the simulated targets are " + known);
}

void tilecSimProvideCode(const void *image, size_t imageSize, const char *code,
                         size_t codeSize) {
  ThreadState::get().provided = {{static_cast<const char *>(image), imageSize},
                                 {code, codeSize}};
}

void tilecSimSetArrays(const TilecSimArray *arrays, size_t count) {
  ThreadState::get().memory = GlobalMemory({arrays, count});
}

void tilecSimSetSeed(uint64_t seed) { ThreadState::get().seed = seed; }

void tilecSimSetInterrupt(int (*shouldStop)()) {
  ThreadState::get().shouldStop = shouldStop;
}

const char *tilecSimLastError() { return ThreadState::get().lastError.c_str(); }

/// PTX starts with its version, after any comments; these are not LLVM's.
static bool isPTX(llvm::StringRef code) {
  code = code.ltrim();
  return code.starts_with('/') || code.starts_with('.');
}

static Result<std::vector<uint8_t>>
packChecked(const Program &program,
            llvm::ArrayRef<TilecSimArgument> arguments) {
  if (arguments.size() != program.parameters.size())
    return Error{ErrorKind::Simulation,
                 llvm::formatv("{0} takes {1} arguments, not {2}", program.name,
                               program.parameters.size(), arguments.size())};
  std::vector<const void *> pointers;
  for (auto [index, argument, parameter] :
       llvm::enumerate(arguments, program.parameters)) {
    if (argument.size != parameter.size)
      return Error{ErrorKind::Simulation,
                   llvm::formatv("argument {0} of {1} takes {2} bytes, not {3}",
                                 index, program.name, parameter.size,
                                 argument.size)};
    pointers.push_back(argument.data);
  }
  return packArguments(program.parameters, pointers.data());
}

/// The device that the code names; otherwise the vendor's roomiest.
static const Device &chooseDevice(llvm::ArrayRef<Device> devices,
                                  llvm::StringRef target) {
  for (llvm::StringRef name : {target, target.drop_back(!target.empty())})
    if (const Device *device = findDevice(devices, name))
      return *device;
  return *llvm::max_element(devices, [](const Device &a, const Device &b) {
    return a.sharedBytesPerBlock < b.sharedBytesPerBlock;
  });
}

static Result<> runText(llvm::StringRef code, llvm::StringRef entry,
                        Launch launch,
                        llvm::ArrayRef<TilecSimArgument> arguments) {
  if (code.starts_with("\xef\xbb\xbf"))
    return Error{ErrorKind::Simulation,
                 "the code starts with a byte order mark"};
  bool isNVIDIA = isPTX(code);
  Module module = TRY(isNVIDIA ? decodePTX(code) : decodeAMDGPU(code));
  const Program *program = module.findKernel(entry);
  if (!program)
    return Error{ErrorKind::Simulation, module.describeMissing(entry)};

  const Device &device =
      chooseDevice(isNVIDIA ? cudaDevices() : hipDevices(), module.target);
  TRY(device.checkLaunch(*program, launch));
  launch.arguments = TRY(packChecked(*program, arguments));
  if (!isNVIDIA)
    addHiddenArguments(amdgpu::inferMetadata(*program), launch);
  return ThreadState::get().run(*program, std::move(launch));
}

int tilecSimRun(const char *code, size_t codeSize, const char *entry,
                const uint32_t grid[3], const uint32_t block[3],
                uint32_t sharedBytes, const TilecSimArgument *arguments,
                size_t argumentCount) {
  Result<> result = runText({code, codeSize}, entry,
                            {{grid[0], grid[1], grid[2]},
                             {block[0], block[1], block[2]},
                             sharedBytes},
                            {arguments, argumentCount});
  return result ? 0 : refuse(1, result.error().message);
}

static auto listCounters(const Counters &c) {
  return std::to_array<std::pair<const char *, uint64_t>>({
      {"launches", c.launches},
      {"instructions", c.instructions},
      {"tensor_instructions", c.tensorInstructions},
      {"barriers", c.barriers},
      {"shuffles", c.shuffles},
      {"async_copies", c.asyncCopies},
      {"tensor_copies", c.tensorCopies},
      {"global_loads_1", c.globalLoads[0]},
      {"global_loads_2", c.globalLoads[1]},
      {"global_loads_4", c.globalLoads[2]},
      {"global_loads_8", c.globalLoads[3]},
      {"global_loads_16", c.globalLoads[4]},
      {"global_stores_1", c.globalStores[0]},
      {"global_stores_2", c.globalStores[1]},
      {"global_stores_4", c.globalStores[2]},
      {"global_stores_8", c.globalStores[3]},
      {"global_stores_16", c.globalStores[4]},
      {"sectors", c.sectors},
      {"local_accesses", c.localAccesses},
      {"shared_accesses", c.sharedAccesses},
      {"bank_conflicts", c.bankConflicts},
      {"loop_shared_accesses", c.loopSharedAccesses},
      {"loop_bank_conflicts", c.loopBankConflicts},
  });
}

size_t tilecSimCounterCount() { return listCounters({}).size(); }

const char *tilecSimCounterName(size_t index) {
  return index < tilecSimCounterCount() ? listCounters({})[index].first
                                        : nullptr;
}

void tilecSimVisitCounters(TilecSimCounterVisitor *visit, void *context) {
  for (const auto &[line, counters] : ThreadState::get().counters) {
    auto values =
        llvm::to_vector(llvm::make_second_range(listCounters(counters)));
    visit(context, line.first.c_str(), line.second, values.data());
  }
}

void tilecSimTakeCounters(uint64_t *values) {
  Counters sums;
  for (const auto &[line, counters] :
       std::exchange(ThreadState::get().counters, {}))
    sums += counters;
  for (auto [name, value] : listCounters(sums))
    *values++ = value;
}
