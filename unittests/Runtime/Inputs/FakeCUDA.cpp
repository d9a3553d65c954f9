#include "FakeCUDA.h"

#include "tilec/Runtime/CUDADriverAPI.h"

#include <cstdio>
#include <cstring>
#include <map>
#include <utility>

using namespace tilec::cuda;

// NOLINTBEGIN(readability-identifier-naming)
struct CUfunc_st {
  unsigned long long contextId;
  unsigned maxSharedBytes = defaultSharedBytes;
};

struct CUstream_st {
  unsigned flags;
  uint64_t pending = 0;
};

struct CUmod_st {
  CUfunc_st function;
};
// NOLINTEND(readability-identifier-naming)

static FakeCUDA state;
static CUstream_st ownStream;

FakeCUDA &FakeCUDA::get() { return state; }

static Context getCurrent() {
  return state.contextStack.empty() ? nullptr : state.contextStack.back();
}

static bool isRelaxed() {
  return CaptureMode(state.captureMode) == CaptureMode::Relaxed;
}

/// Whether work on `stream` leaves the captures alone.
static bool isApart(Stream stream) {
  return stream == &ownStream && stream->flags == streamNonBlocking;
}

template <typename T, typename U>
static Status answer(T *result, U value) {
  *result = value;
  return Status::Success;
}

extern "C" {

#define DECLARE(name, parameters) Status name parameters;
TILEC_CUDA_FUNCTIONS(DECLARE) // NOLINT(readability-identifier-naming)

Status cuInit(unsigned) { return Status::Success; }

Status cuGetErrorName(Status status, const char **name) {
  return answer(name, status == Status::LaunchFailed
                          ? "CUDA_ERROR_LAUNCH_FAILED"
                          : "CUDA_ERROR_OTHER");
}

Status cuGetErrorString(Status, const char **text) {
  return answer(text, "it went wrong");
}

Status cuDeviceGet(Device *device, int ordinal) {
  return ordinal <= 2 ? answer(device, ordinal) : Status::InvalidDevice;
}

Status cuDeviceGetAttribute(int *value, DeviceAttribute attribute,
                            Device device) {
  std::map<DeviceAttribute, int> values{
      {DeviceAttribute::MaxGridX, INT32_MAX},
      {DeviceAttribute::MaxGridY, 65535},
      {DeviceAttribute::MaxGridZ, 65535},
      {DeviceAttribute::MultiprocessorCount, 132},
      {DeviceAttribute::ComputeCapabilityMajor, device == 2 ? 7 : 9},
      {DeviceAttribute::ComputeCapabilityMinor, device == 2 ? 5 : 0},
      {DeviceAttribute::MaxSharedBytesOptIn, 227 * 1024}};
  return answer(value, values[attribute]);
}

Status cuDeviceGetName(char *name, int size, Device device) {
  std::snprintf(name, size, "Fake %d", device);
  return Status::Success;
}

// Every stream of the caller's is capturing, so that nothing gets as far as
// device memory or events.

Status cuThreadExchangeStreamCaptureMode(CaptureMode *mode) {
  return answer(mode,
                CaptureMode(std::exchange(state.captureMode, uint32_t(*mode))));
}

Status cuStreamCreate(Stream *stream, unsigned flags) {
  ++state.ownStreams;
  ownStream = {flags};
  return answer(stream, &ownStream);
}

Status cuStreamDestroy_v2(Stream) {
  --state.ownStreams;
  return Status::Success;
}

Status cuStreamIsCapturing(Stream, CaptureStatus *status) {
  return answer(status, CaptureStatus::Active);
}

// A stream's handle is its context.
Status cuStreamGetCtx(Stream stream, Context *context) {
  return answer(context, reinterpret_cast<Context>(stream));
}

Status cuStreamSynchronize(Stream stream) {
  return isApart(stream) && isRelaxed() ? answer(&state.global, stream->pending)
                                        : Status::InvalidValue;
}

Status cuMemAllocAsync(DevicePointer *, size_t, Stream) {
  return Status::InvalidValue;
}

Status cuMemcpyHtoDAsync_v2(DevicePointer to, const void *from, size_t size,
                            Stream stream) {
  if (!isApart(stream) || to != reinterpret_cast<uintptr_t>(&state.global) ||
      size != sizeof(state.global))
    return Status::InvalidValue;
  std::memcpy(&stream->pending, from, size);
  return Status::Success;
}

Status cuMemHostRegister_v2(void *memory, size_t, unsigned flags) {
  if (!isRelaxed() || flags != registerDeviceMap || state.refusePinning)
    return Status::InvalidValue;
  state.pinned.push_back(memory);
  return Status::Success;
}

Status cuMemHostGetDevicePointer_v2(DevicePointer *pointer, void *, unsigned) {
  return answer(pointer, state.pinned.size());
}

Status cuMemFreeAsync(DevicePointer, Stream) { return Status::InvalidValue; }

Status cuMemcpyAsync(DevicePointer, DevicePointer, size_t, Stream) {
  return Status::InvalidValue;
}

Status cuEventCreate(Event *, unsigned) { return Status::InvalidValue; }
Status cuEventRecord(Event, Stream) { return Status::InvalidValue; }
Status cuEventSynchronize(Event) { return Status::InvalidValue; }
Status cuEventElapsedTime(float *, Event, Event) {
  return Status::InvalidValue;
}
Status cuEventDestroy_v2(Event) { return Status::InvalidValue; }

Status cuDevicePrimaryCtxRetain(Context *context, Device device) {
  return answer(context, &state.primaryContexts[device]);
}

Status cuCtxGetCurrent(Context *context) {
  return answer(context, getCurrent());
}

Status cuCtxGetDevice(Device *device) {
  return getCurrent() ? answer(device, getCurrent()->device)
                      : Status::InvalidContext;
}

Status cuCtxGetId(Context context, unsigned long long *id) {
  return answer(id, context->id);
}

Status cuCtxPushCurrent_v2(Context context) {
  state.contextStack.push_back(context);
  return Status::Success;
}

Status cuCtxPopCurrent_v2(Context *context) {
  *context = getCurrent();
  state.contextStack.pop_back();
  return Status::Success;
}

Status cuPointerGetAttribute(void *value, PointerAttribute, DevicePointer) {
  return answer(static_cast<int *>(value), 1);
}

Status cuModuleLoadDataEx(Module *module, const void *image, unsigned,
                          JITOption *, void **values) {
  if (!getCurrent())
    return Status::InvalidContext;
  std::string text = static_cast<const char *>(image);
  if (text.starts_with("bad")) {
    std::snprintf(static_cast<char *>(values[0]),
                  reinterpret_cast<size_t>(values[1]), "log of %s",
                  text.c_str());
    return Status::InvalidImage;
  }
  state.images.push_back(text);
  return answer(module, new CUmod_st{{getCurrent()->id}});
}

Status cuModuleUnload(Module module) {
  delete module;
  ++state.unloads;
  return Status::Success;
}

Status cuModuleGetFunction(Function *function, Module module, const char *) {
  return answer(function, &module->function);
}

Status cuModuleGetGlobal_v2(DevicePointer *pointer, size_t *, Module,
                            const char *) {
  return answer(pointer, reinterpret_cast<uintptr_t>(&state.global));
}

Status cuFuncSetAttribute(Function function, FunctionAttribute, int value) {
  return answer(&function->maxSharedBytes, value);
}

Status cuTensorMapEncodeTiled(EncodedMap *, MapElement, uint32_t, void *,
                              const uint64_t *, const uint64_t *,
                              const uint32_t *, const uint32_t *, MapInterleave,
                              MapSwizzle, MapPromotion, MapPadding) {
  return Status::InvalidValue;
}

Status cuLaunchKernel(Function function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned, unsigned,
                      unsigned sharedBytes, Stream stream, void **arguments,
                      void **) {
  if (!getCurrent() || getCurrent()->id != function->contextId)
    return Status::InvalidHandle;
  if (sharedBytes > function->maxSharedBytes)
    return Status::InvalidValue;
  if (state.failLaunches)
    return Status::LaunchFailed;
  state.launches.push_back({getCurrent(),
                            {gridX, gridY, gridZ},
                            blockX,
                            sharedBytes,
                            stream,
                            *static_cast<void **>(arguments[0]),
                            *static_cast<int32_t *>(arguments[1]),
                            *static_cast<int32_t *>(arguments[2])});
  return Status::Success;
}

Status cuLaunchKernelEx(const LaunchConfig *config, Function function,
                        void **arguments, void **extra) {
  Status status = cuLaunchKernel(
      function, config->gridX, config->gridY, config->gridZ, config->blockX, 1,
      1, config->sharedBytes, config->stream, arguments, extra);
  if (status == Status::Success)
    state.launches.back().startsEarly =
        config->attributeCount == 1 &&
        config->attributes->id ==
            LaunchAttributeID::ProgrammaticSerialization &&
        config->attributes->value[0] == 1;
  return status;
}

} // extern "C"
