// The HIP runtime. Like the real one, it knows a kernel's arguments only from
// the hsaco's metadata.

#include "AMDGPU/PrintBuffer.h"
#include "Core/Module.h"
#include "Driver/Device.h"
#include "Driver/Event.h"
#include "Driver/PinnedMemory.h"
#include "Driver/ThreadState.h"
#include "tilec/Runtime/HIPDriverAPI.h"

#include <cstring>

namespace sim = tilec::sim;
using sim::refuse;

// NOLINTBEGIN(readability-identifier-naming): the vendor's names.
struct ihipStream_t {};

struct ihipEvent_t : sim::Event {};

struct ihipModuleSymbol_t {
  const sim::Program &program;
  sim::amdgpu::KernelMetadata metadata;
  int ordinal;
};

struct ihipModule_t {
  sim::Module code;
  /// One for each kernel of the code.
  std::vector<ihipModuleSymbol_t> functions;
};
// NOLINTEND(readability-identifier-naming)

namespace tilec::hip {

#define TILEC_DECLARE(result, name, parameters)                                \
  extern "C" result name parameters;
TILEC_HIP_FUNCTIONS(TILEC_DECLARE)
#undef TILEC_DECLARE

static thread_local int currentOrdinal = 0;
static sim::PinnedMemory pinned;

static Status checkDevice(int ordinal) {
  if (static_cast<size_t>(ordinal) >= sim::hipDevices().size())
    return refuse(Status::InvalidDevice,
                  "there is no HIP device " + llvm::Twine(ordinal));
  return Status::Success;
}

Status hipInit(unsigned flags) {
  return flags ? refuse(Status::InvalidValue, "the flags of hipInit must be 0")
               : Status::Success;
}

const char *hipGetErrorName(Status status) {
  static constexpr std::pair<Status, const char *> names[] = {
      {Status::Success, "hipSuccess"},
      {Status::InvalidValue, "hipErrorInvalidValue"},
      {Status::NotInitialized, "hipErrorNotInitialized"},
      {Status::InvalidDevice, "hipErrorInvalidDevice"},
      {Status::InvalidImage, "hipErrorInvalidImage"},
      {Status::InvalidHandle, "hipErrorInvalidHandle"},
      {Status::NotFound, "hipErrorNotFound"},
      {Status::AlreadyRegistered, "hipErrorHostMemoryAlreadyRegistered"},
      {Status::LaunchFailed, "hipErrorLaunchFailure"}};
  for (auto [known, name] : names)
    if (known == status)
      return name;
  return "hipErrorUnknown";
}

const char *hipGetErrorString(Status) { return tilecSimLastError(); }

Status hipGetDevice(int *ordinal) {
  *ordinal = currentOrdinal;
  return Status::Success;
}

Status hipSetDevice(int ordinal) {
  Status status = checkDevice(ordinal);
  if (status == Status::Success)
    currentOrdinal = ordinal;
  return status;
}

Status hipGetDevicePropertiesR0600(DeviceProperties *properties, int ordinal) {
  if (Status status = checkDevice(ordinal); status != Status::Success)
    return status;
  const sim::Device &device = sim::hipDevices()[ordinal];
  *properties = {};
  properties->sharedMemPerBlock = device.sharedBytesPerBlock;
  llvm::copy(device.maxGrid, properties->maxGridSize);
  llvm::copy(device.target.str() + ":sramecc+:xnack-", properties->gcnArchName);
  return Status::Success;
}

/// Pairs each kernel of the IR with what the hsaco says about it.
static Result<> bindKernels(ihipModule_t &module,
                            const sim::amdgpu::CodeObject &object) {
  for (sim::Program &program : module.code.kernels) {
    auto found = object.kernels.find(program.name);
    if (found == object.kernels.end() ||
        found->second.parameters != program.parameters)
      return Error{ErrorKind::Simulation,
                   "the hsaco and its IR disagree about " + program.name +
                       " or its arguments"};
    program.maxThreads = std::min(program.maxThreads, found->second.maxThreads);
    module.functions.push_back({program, found->second, currentOrdinal});
  }
  return {};
}

Status hipModuleLoadData(Module *module, const void *image) {
  std::optional<sim::ProvidedCode> provided =
      sim::ThreadState::get().takeCode(image);
  if (!provided || provided->text.empty())
    return refuse(Status::InvalidImage,
                  "an hsaco runs only beside its LLVM IR");
  Result<sim::amdgpu::CodeObject> object =
      sim::amdgpu::readCodeObject(provided->image);
  if (!object)
    return refuse(Status::InvalidImage, object.error().message);
  if (llvm::StringRef target = sim::hipDevices()[currentOrdinal].target;
      object->processor != target)
    return refuse(Status::InvalidImage, "code for " + object->processor +
                                            " does not run on " + target);

  Result<sim::Module> code = sim::decodeAMDGPU(provided->text);
  if (!code)
    return refuse(Status::InvalidImage, code.error().message);
  auto loaded = std::make_unique<ihipModule_t>(std::move(*code));
  if (Result<> bound = bindKernels(*loaded, *object); !bound)
    return refuse(Status::InvalidImage, bound.error().message);
  *module = loaded.release();
  return Status::Success;
}

Status hipModuleUnload(Module module) {
  if (!module)
    return refuse(Status::InvalidHandle, "the module is null");
  delete module;
  return Status::Success;
}

Status hipModuleGetFunction(Function *function, Module module,
                            const char *name) {
  if (!module)
    return refuse(Status::InvalidHandle, "the module is null");
  const sim::Program *program = module->code.findKernel(name);
  if (!program)
    return refuse(Status::NotFound, module->code.describeMissing(name));
  *function = &module->functions[program - module->code.kernels.data()];
  return Status::Success;
}

Status hipModuleGetGlobal(void **pointer, size_t *size, Module module,
                          const char *name) {
  if (!module)
    return refuse(Status::InvalidHandle, "the module is null");
  auto found = module->code.variables.find(name);
  if (found == module->code.variables.end())
    return refuse(Status::NotFound,
                  "no variable is named '" + llvm::Twine(name) + "'");
  if (pointer)
    *pointer = found->second->data();
  if (size)
    *size = found->second->size();
  return Status::Success;
}

Status hipThreadExchangeStreamCaptureMode(CaptureMode *mode) {
  static thread_local CaptureMode own = CaptureMode::Global;
  std::swap(*mode, own);
  return Status::Success;
}

Status hipStreamCreateWithFlags(Stream *stream, unsigned flags) {
  if (flags & ~streamNonBlocking)
    return refuse(Status::InvalidValue, "unknown flags for a stream");
  *stream = new ihipStream_t;
  return Status::Success;
}

Status hipStreamDestroy(Stream stream) {
  if (!stream)
    return refuse(Status::InvalidHandle, "the stream is the default one");
  delete stream;
  return Status::Success;
}

Status hipStreamIsCapturing(Stream, CaptureStatus *status) {
  *status = CaptureStatus::None;
  return Status::Success;
}

int hipGetStreamDeviceId(Stream) {
  int ordinal = -1;
  hipGetDevice(&ordinal);
  return ordinal;
}

Status hipStreamSynchronize(Stream) { return Status::Success; }

// A simulated device's memory is the host's.

Status hipMallocAsync(void **pointer, size_t size, Stream) {
  *pointer = ::operator new(size);
  return Status::Success;
}

Status hipMemcpyWithStream(void *to, const void *from, size_t size, CopyKind,
                           Stream) {
  std::memcpy(to, from, size);
  return Status::Success;
}

Status hipFreeAsync(void *pointer, Stream) {
  ::operator delete(pointer);
  return Status::Success;
}

Status hipMemcpyAsync(void *to, const void *from, size_t size, CopyKind kind,
                      Stream stream) {
  return hipMemcpyWithStream(to, from, size, kind, stream);
}

Status hipHostRegister(void *memory, size_t size, unsigned flags) {
  if (!memory || !size || flags & ~registerMapped)
    return refuse(Status::InvalidValue,
                  "expected some memory, and no flag but Mapped");
  if (!pinned.pin(memory, size, currentOrdinal))
    return refuse(Status::AlreadyRegistered, "the memory is already pinned");
  return Status::Success;
}

Status hipHostGetDevicePointer(void **pointer, void *memory, unsigned flags) {
  if (flags || !pinned.isMapped(memory, currentOrdinal))
    return refuse(
        Status::InvalidValue,
        "expected memory that is mapped on this device, and no flags");
  *pointer = memory;
  return Status::Success;
}

Status hipEventCreate(Event *event) {
  *event = new ihipEvent_t;
  return Status::Success;
}

Status hipEventRecord(Event event, Stream) {
  event->record();
  return Status::Success;
}

Status hipEventSynchronize(Event) { return Status::Success; }

Status hipEventElapsedTime(float *milliseconds, Event start, Event end) {
  *milliseconds = end->getMillisecondsSince(*start);
  return Status::Success;
}

Status hipEventDestroy(Event event) {
  delete event;
  return Status::Success;
}

Status hipModuleLaunchKernel(Function function, unsigned gridX, unsigned gridY,
                             unsigned gridZ, unsigned blockX, unsigned blockY,
                             unsigned blockZ, unsigned sharedBytes, Stream,
                             void **arguments, void **extra) {
  if (!function || function->ordinal != currentOrdinal)
    return refuse(Status::InvalidHandle, "the function is not on this device");
  const sim::amdgpu::KernelMetadata &metadata = function->metadata;
  if (extra || (!arguments && !metadata.parameters.empty()))
    return refuse(Status::InvalidValue, "expected a pointer to each argument");
  if (uint64_t{gridX} * blockX > UINT32_MAX)
    return refuse(Status::InvalidValue, "an axis has 2^32 threads or more");

  sim::Launch launch{{gridX, gridY, gridZ},
                     {blockX, blockY, blockZ},
                     sharedBytes,
                     sim::packArguments(metadata.parameters, arguments)};
  addHiddenArguments(metadata, launch);
  const sim::Device &device = sim::hipDevices()[currentOrdinal];
  if (Result<> accepted = device.checkLaunch(function->program, launch);
      !accepted)
    return refuse(Status::InvalidValue, accepted.error().message);
  sim::ThreadState &state = sim::ThreadState::get();
  pinned.allow(state.memory, currentOrdinal);
  sim::amdgpu::PrintBuffer output(metadata, launch, state.memory);
  Result<> done = state.run(function->program, std::move(launch));
  for (const Result<> &step : {done, output.print()})
    if (!step)
      return refuse(Status::LaunchFailed, step.error().message);
  return Status::Success;
}

} // namespace tilec::hip
