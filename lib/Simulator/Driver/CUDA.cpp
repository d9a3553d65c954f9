// The CUDA Driver API. Each device has its primary context, and no other.

#include "Core/Module.h"
#include "Driver/Device.h"
#include "Driver/Event.h"
#include "Driver/PinnedMemory.h"
#include "Driver/ThreadState.h"
#include "tilec/Runtime/CUDADriverAPI.h"

#include "llvm/ADT/StringExtras.h"

#include <atomic>
#include <cstring>
#include <deque>

namespace sim = tilec::sim;
using sim::refuse;

// NOLINTBEGIN(readability-identifier-naming): the vendor's names.
struct CUctx_st {
  int ordinal;
};

struct CUstream_st {};

struct CUevent_st : sim::Event {};

struct CUfunc_st {
  const sim::Program &program;
  CUctx_st *context;
  std::atomic<uint64_t> maxDynamicSharedBytes;
};

struct CUmod_st {
  sim::Module code;
  CUctx_st *context;
  std::deque<CUfunc_st> functions;
};
// NOLINTEND(readability-identifier-naming)

namespace tilec::cuda {

#define TILEC_DECLARE(name, parameters) extern "C" Status name parameters;
// NOLINTNEXTLINE(readability-identifier-naming): the vendor's names.
TILEC_CUDA_FUNCTIONS(TILEC_DECLARE)
#undef TILEC_DECLARE

static std::atomic<bool> isInitialized;

/// Not a vector: modules are unloaded at exit, after a thread's destructors.
static thread_local struct {
  std::array<Context, 16> contexts;
  size_t depth;
} stack;

static sim::PinnedMemory pinned;

static Context current() {
  return stack.depth ? stack.contexts[stack.depth - 1] : nullptr;
}

static Status noContext() {
  return refuse(Status::InvalidContext, "no CUDA context is current");
}

static Status checkDevice(int ordinal) {
  if (!isInitialized)
    return refuse(Status::NotInitialized, "cuInit has not been called");
  if (static_cast<size_t>(ordinal) >= sim::cudaDevices().size())
    return refuse(Status::InvalidDevice,
                  "there is no CUDA device " + llvm::Twine(ordinal));
  return Status::Success;
}

/// 90 for "sm_90" and "sm_90a".
static unsigned capabilityOf(llvm::StringRef target) {
  unsigned capability = 0;
  target.consume_front("sm_");
  target.consumeInteger(10, capability);
  return capability;
}

Status cuInit(unsigned flags) {
  if (flags)
    return refuse(Status::InvalidValue, "the flags of cuInit must be 0");
  isInitialized = true;
  return Status::Success;
}

Status cuGetErrorName(Status status, const char **name) {
  static constexpr std::pair<Status, const char *> names[] = {
      {Status::Success, "CUDA_SUCCESS"},
      {Status::InvalidValue, "CUDA_ERROR_INVALID_VALUE"},
      {Status::NotInitialized, "CUDA_ERROR_NOT_INITIALIZED"},
      {Status::InvalidDevice, "CUDA_ERROR_INVALID_DEVICE"},
      {Status::InvalidImage, "CUDA_ERROR_INVALID_IMAGE"},
      {Status::InvalidContext, "CUDA_ERROR_INVALID_CONTEXT"},
      {Status::InvalidPTX, "CUDA_ERROR_INVALID_PTX"},
      {Status::InvalidHandle, "CUDA_ERROR_INVALID_HANDLE"},
      {Status::NotFound, "CUDA_ERROR_NOT_FOUND"},
      {Status::AlreadyRegistered, "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED"},
      {Status::LaunchFailed, "CUDA_ERROR_LAUNCH_FAILED"}};
  *name = nullptr;
  for (auto [known, text] : names)
    if (known == status)
      *name = text;
  return *name ? Status::Success : Status::InvalidValue;
}

Status cuGetErrorString(Status, const char **text) {
  *text = tilecSimLastError();
  return Status::Success;
}

Status cuDeviceGet(Device *device, int ordinal) {
  *device = ordinal;
  return checkDevice(ordinal);
}

Status cuDeviceGetAttribute(int *value, DeviceAttribute attribute,
                            Device device) {
  if (Status status = checkDevice(device); status != Status::Success)
    return status;
  const sim::Device &limits = sim::cudaDevices()[device];
  auto answer = [&](uint64_t number) {
    *value = static_cast<int>(number);
    return Status::Success;
  };
  switch (attribute) {
  case DeviceAttribute::MaxGridX:
    return answer(limits.maxGrid[0]);
  case DeviceAttribute::MaxGridY:
    return answer(limits.maxGrid[1]);
  case DeviceAttribute::MaxGridZ:
    return answer(limits.maxGrid[2]);
  case DeviceAttribute::MultiprocessorCount:
    return answer(1);
  case DeviceAttribute::ComputeCapabilityMajor:
    return answer(capabilityOf(limits.target) / 10);
  case DeviceAttribute::ComputeCapabilityMinor:
    return answer(capabilityOf(limits.target) % 10);
  case DeviceAttribute::MaxSharedBytesOptIn:
    return answer(limits.sharedBytesPerBlock);
  }
  return refuse(Status::InvalidValue, "unknown device attribute");
}

Status cuDeviceGetName(char *name, int size, Device device) {
  std::snprintf(name, size, "tilec's simulator");
  return checkDevice(device);
}

Status cuDevicePrimaryCtxRetain(Context *context, Device device) {
  static auto &primary = *[] {
    auto *contexts = new std::vector<CUctx_st>;
    while (contexts->size() < sim::cudaDevices().size())
      contexts->push_back({static_cast<int>(contexts->size())});
    return contexts;
  }();
  Status status = checkDevice(device);
  if (status == Status::Success)
    *context = &primary[device];
  return status;
}

Status cuCtxGetCurrent(Context *context) {
  *context = current();
  return checkDevice(0);
}

Status cuCtxGetDevice(Device *device) {
  if (!current())
    return noContext();
  *device = current()->ordinal;
  return Status::Success;
}

Status cuCtxGetId(Context context, unsigned long long *id) {
  if (!context && !current())
    return noContext();
  *id = (context ? context : current())->ordinal + 1;
  return Status::Success;
}

Status cuCtxPushCurrent_v2(Context context) {
  if (!context || stack.depth == stack.contexts.size())
    return refuse(Status::InvalidValue, "the context is null, or one too many");
  stack.contexts[stack.depth++] = context;
  return Status::Success;
}

Status cuCtxPopCurrent_v2(Context *context) {
  if (!current())
    return noContext();
  if (context)
    *context = current();
  --stack.depth;
  return Status::Success;
}

Status cuPointerGetAttribute(void *value, PointerAttribute, DevicePointer) {
  // All devices share the host's memory, so the first stands for its owner.
  *static_cast<int *>(value) = 0;
  return Status::Success;
}

Status cuModuleLoadDataEx(Module *module, const void *image, unsigned,
                          JITOption *, void **) {
  std::optional<sim::ProvidedCode> provided =
      sim::ThreadState::get().takeCode(image);
  if (!current())
    return noContext();
  llvm::StringRef text = static_cast<const char *>(image);
  bool isCubin = text.starts_with("\177ELF");
  if (isCubin && (!provided || provided->text.empty()))
    return refuse(Status::InvalidImage, "a cubin runs only beside its PTX");
  Result<sim::Module> code = sim::decodePTX(isCubin ? provided->text : text);
  if (!code)
    return refuse(Status::InvalidPTX, code.error().message);

  // PTX runs on all later GPUs, a cubin within its generation, and either only
  // on its own GPU if the target ends in "a".
  llvm::StringRef target = sim::cudaDevices()[current()->ordinal].target;
  unsigned has = capabilityOf(target);
  unsigned needs = capabilityOf(code->target);
  if (needs > has || (isCubin && needs / 10 != has / 10) ||
      (code->target.ends_with('a') && needs != has))
    return refuse(isCubin ? Status::InvalidImage : Status::InvalidPTX,
                  "code for " + code->target + " does not run on " + target);

  *module = new CUmod_st{std::move(*code), current()};
  for (const sim::Program &program : (*module)->code.kernels)
    (*module)->functions.emplace_back(
        program, current(),
        defaultSharedBytes -
            std::min<uint64_t>(program.staticSharedBytes, defaultSharedBytes));
  return Status::Success;
}

Status cuModuleUnload(Module module) {
  if (!module || module->context != current())
    return refuse(Status::InvalidHandle, "the module is not in this context");
  delete module;
  return Status::Success;
}

Status cuModuleGetFunction(Function *function, Module module,
                           const char *name) {
  if (!module)
    return refuse(Status::InvalidHandle, "the module is null");
  const sim::Program *program = module->code.findKernel(name);
  if (!program)
    return refuse(Status::NotFound, module->code.describeMissing(name));
  *function = &module->functions[program - module->code.kernels.data()];
  return Status::Success;
}

Status cuModuleGetGlobal_v2(DevicePointer *pointer, size_t *size, Module module,
                            const char *name) {
  if (!module)
    return refuse(Status::InvalidHandle, "the module is null");
  if (!pointer && !size)
    return refuse(Status::InvalidValue, "both results are null");
  auto found = module->code.variables.find(name);
  if (found == module->code.variables.end())
    return refuse(Status::NotFound,
                  "no variable is named '" + llvm::Twine(name) + "'");
  if (pointer)
    *pointer = reinterpret_cast<uintptr_t>(found->second->data());
  if (size)
    *size = found->second->size();
  return Status::Success;
}

Status cuFuncSetAttribute(Function function, FunctionAttribute attribute,
                          int value) {
  if (!function)
    return refuse(Status::InvalidHandle, "the function is null");
  if (attribute != FunctionAttribute::MaxDynamicSharedBytes)
    return refuse(Status::InvalidValue, "unknown function attribute");
  const sim::Device &device = sim::cudaDevices()[function->context->ordinal];
  if (value < 0 ||
      function->program.staticSharedBytes + value > device.sharedBytesPerBlock)
    return refuse(Status::InvalidValue, device.target + " does not have " +
                                            llvm::Twine(value) +
                                            " bytes of shared memory");
  function->maxDynamicSharedBytes = value;
  return Status::Success;
}

Status cuThreadExchangeStreamCaptureMode(CaptureMode *mode) {
  static thread_local CaptureMode own = CaptureMode::Global;
  std::swap(*mode, own);
  return Status::Success;
}

Status cuStreamCreate(Stream *stream, unsigned flags) {
  if (!current())
    return noContext();
  if (flags & ~streamNonBlocking)
    return refuse(Status::InvalidValue, "unknown flags for a stream");
  *stream = new CUstream_st;
  return Status::Success;
}

Status cuStreamDestroy_v2(Stream stream) {
  if (!stream)
    return refuse(Status::InvalidHandle, "the stream is the default one");
  delete stream;
  return Status::Success;
}

Status cuStreamIsCapturing(Stream, CaptureStatus *status) {
  *status = CaptureStatus::None;
  return Status::Success;
}

Status cuStreamGetCtx(Stream, Context *context) {
  *context = current();
  return *context ? Status::Success : noContext();
}

Status cuStreamSynchronize(Stream) {
  return current() ? Status::Success : noContext();
}

// A simulated device's memory is the host's.

Status cuMemAllocAsync(DevicePointer *pointer, size_t size, Stream) {
  if (!current())
    return noContext();
  *pointer = reinterpret_cast<uintptr_t>(::operator new(size));
  return Status::Success;
}

Status cuMemcpyHtoDAsync_v2(DevicePointer to, const void *from, size_t size,
                            Stream) {
  std::memcpy(reinterpret_cast<void *>(to), from, size);
  return Status::Success;
}

Status cuMemFreeAsync(DevicePointer pointer, Stream) {
  ::operator delete(reinterpret_cast<void *>(pointer));
  return Status::Success;
}

Status cuMemcpyAsync(DevicePointer to, DevicePointer from, size_t size,
                     Stream stream) {
  return cuMemcpyHtoDAsync_v2(to, reinterpret_cast<const void *>(from), size,
                              stream);
}

Status cuMemHostRegister_v2(void *memory, size_t size, unsigned flags) {
  if (!current())
    return noContext();
  if (!memory || !size || flags & ~registerDeviceMap)
    return refuse(Status::InvalidValue,
                  "expected some memory, and no flag but DEVICEMAP");
  if (!pinned.pin(memory, size,
                  flags ? current()->ordinal : sim::PinnedMemory::nowhere))
    return refuse(Status::AlreadyRegistered, "the memory is already pinned");
  return Status::Success;
}

Status cuMemHostGetDevicePointer_v2(DevicePointer *pointer, void *memory,
                                    unsigned flags) {
  if (!current())
    return noContext();
  if (flags || !pinned.isMapped(memory, current()->ordinal))
    return refuse(
        Status::InvalidValue,
        "expected memory that is mapped in this context, and no flags");
  *pointer = reinterpret_cast<uintptr_t>(memory);
  return Status::Success;
}

Status cuEventCreate(Event *event, unsigned) {
  if (!current())
    return noContext();
  *event = new CUevent_st;
  return Status::Success;
}

Status cuEventRecord(Event event, Stream) {
  event->record();
  return Status::Success;
}

Status cuEventSynchronize(Event) { return Status::Success; }

Status cuEventElapsedTime(float *milliseconds, Event start, Event end) {
  *milliseconds = end->getMillisecondsSince(*start);
  return Status::Success;
}

Status cuEventDestroy_v2(Event event) {
  delete event;
  return Status::Success;
}

Status cuLaunchKernelEx(const LaunchConfig *config, Function function,
                        void **arguments, void **extra) {
  for (const LaunchAttribute &attribute :
       llvm::ArrayRef(config->attributes, config->attributeCount))
    if (attribute.id != LaunchAttributeID::ProgrammaticSerialization)
      return refuse(Status::InvalidValue, "unknown launch attribute");
  return cuLaunchKernel(function, config->gridX, config->gridY, config->gridZ,
                        config->blockX, config->blockY, config->blockZ,
                        config->sharedBytes, config->stream, arguments, extra);
}

Status cuLaunchKernel(Function function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Stream,
                      void **arguments, void **extra) {
  if (!current())
    return noContext();
  if (!function || function->context != current())
    return refuse(Status::InvalidHandle, "the function is not in this context");
  const sim::Program &program = function->program;
  if (extra || (!arguments && !program.parameters.empty()))
    return refuse(Status::InvalidValue, "expected a pointer to each argument");
  if (sharedBytes > function->maxDynamicSharedBytes)
    return refuse(Status::InvalidValue,
                  llvm::Twine(sharedBytes) +
                      " bytes of dynamic shared memory are more than the "
                      "function's attribute allows");

  sim::Launch launch{{gridX, gridY, gridZ},
                     {blockX, blockY, blockZ},
                     sharedBytes,
                     sim::packArguments(program.parameters, arguments)};
  const sim::Device &device = sim::cudaDevices()[current()->ordinal];
  if (Result<> accepted = device.checkLaunch(program, launch); !accepted)
    return refuse(Status::InvalidValue, accepted.error().message);
  pinned.allow(sim::ThreadState::get().memory, current()->ordinal);
  if (Result<> done = sim::ThreadState::get().run(program, std::move(launch));
      !done)
    return refuse(Status::LaunchFailed, done.error().message);
  return Status::Success;
}

} // namespace tilec::cuda
