// The part of the HIP runtime (ROCm 6 or later) that tilec calls, declared here
// so that building needs no ROCm. The loader looks these functions up by name,
// and the simulator exports them. Where hip_runtime_api.h is installed,
// unittests/Runtime/HIPHeaderCheck.cpp compares the two at compile time.

#ifndef TILEC_RUNTIME_HIPDRIVERAPI_H
#define TILEC_RUNTIME_HIPDRIVERAPI_H

#include <cstddef>
#include <cstdint>

// The vendor's names for its opaque handles.
// NOLINTBEGIN(readability-identifier-naming)
struct ihipEvent_t;
struct ihipModule_t;
struct ihipModuleSymbol_t;
struct ihipStream_t;
// NOLINTEND(readability-identifier-naming)

namespace tilec::hip {

using Event = ihipEvent_t *;
using Module = ihipModule_t *;
using Function = ihipModuleSymbol_t *;
using Stream = ihipStream_t *;

/// hipError_t. A driver may answer with values that are not listed.
enum class Status : uint32_t {
  Success = 0,
  InvalidValue = 1,
  NotInitialized = 3,
  InvalidDevice = 101,
  InvalidImage = 200,
  InvalidHandle = 400,
  NotFound = 500,
  AlreadyRegistered = 712,
  LaunchFailed = 719,
};

/// hipStreamCaptureStatus.
enum class CaptureStatus : uint32_t { None = 0 };

/// hipStreamCaptureMode.
enum class CaptureMode : uint32_t { Global = 0, Relaxed = 2 };

/// Flags of hipStreamCreateWithFlags and of hipHostRegister.
constexpr unsigned streamNonBlocking = 1;
constexpr unsigned registerMapped = 2;

/// hipMemcpyKind.
enum class CopyKind : uint32_t { HostToDevice = 1, Default = 4 };

/// hipDeviceProp_tR0600, with names for the fields that tilec reads.
struct DeviceProperties {
  char name[256];
  char unused0[40];
  size_t sharedMemPerBlock;
  char unused1[32];
  int maxGridSize[3];
  char unused2[40];
  int multiProcessorCount;
  char unused3[768];
  /// The processor and its features, such as "gfx942:sramecc+:xnack-".
  char gcnArchName[256];
  char unused4[56];
};

} // namespace tilec::hip

/// Calls X(result, name, (parameters)) for each function. The types are those
/// of tilec::hip. hipModuleLaunchKernel gets a pointer to each argument in
/// `arguments`, and a null `extra`.
#define TILEC_HIP_FUNCTIONS(X)                                                 \
  X(Status, hipInit, (unsigned flags))                                         \
  X(const char *, hipGetErrorName, (Status status))                            \
  X(const char *, hipGetErrorString, (Status status))                          \
  X(Status, hipGetDevice, (int *ordinal))                                      \
  X(Status, hipSetDevice, (int ordinal))                                       \
  X(Status, hipGetDevicePropertiesR0600,                                       \
    (DeviceProperties * properties, int ordinal))                              \
  X(Status, hipThreadExchangeStreamCaptureMode, (CaptureMode * mode))          \
  X(Status, hipStreamCreateWithFlags, (Stream * stream, unsigned flags))       \
  X(Status, hipStreamDestroy, (Stream stream))                                 \
  X(Status, hipStreamIsCapturing, (Stream stream, CaptureStatus * status))     \
  X(int, hipGetStreamDeviceId, (Stream stream))                                \
  X(Status, hipStreamSynchronize, (Stream stream))                             \
  X(Status, hipMallocAsync, (void **pointer, size_t size, Stream stream))      \
  X(Status, hipMemcpyWithStream,                                               \
    (void *to, const void *from, size_t size, CopyKind kind, Stream stream))   \
  X(Status, hipFreeAsync, (void *pointer, Stream stream))                      \
  X(Status, hipMemcpyAsync,                                                    \
    (void *to, const void *from, size_t size, CopyKind kind, Stream stream))   \
  X(Status, hipHostRegister, (void *memory, size_t size, unsigned flags))      \
  X(Status, hipHostGetDevicePointer,                                           \
    (void **pointer, void *memory, unsigned flags))                            \
  X(Status, hipEventCreate, (Event * event))                                   \
  X(Status, hipEventRecord, (Event event, Stream stream))                      \
  X(Status, hipEventSynchronize, (Event event))                                \
  X(Status, hipEventElapsedTime,                                               \
    (float *milliseconds, Event start, Event end))                             \
  X(Status, hipEventDestroy, (Event event))                                    \
  X(Status, hipModuleLoadData, (Module * module, const void *image))           \
  X(Status, hipModuleUnload, (Module module))                                  \
  X(Status, hipModuleGetFunction,                                              \
    (Function * function, Module module, const char *name))                    \
  X(Status, hipModuleGetGlobal,                                                \
    (void **pointer, size_t *size, Module module, const char *name))           \
  X(Status, hipModuleLaunchKernel,                                             \
    (Function function, unsigned gridX, unsigned gridY, unsigned gridZ,        \
     unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,  \
     Stream stream, void **arguments, void **extra))

#endif // TILEC_RUNTIME_HIPDRIVERAPI_H
