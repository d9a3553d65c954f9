// The part of the CUDA Driver API (12.0 or later) that tilec calls, declared
// here so that building needs no toolkit. The loader looks these functions up
// by name, and the simulator exports them. Where cuda.h is installed,
// unittests/Runtime/CUDAHeaderCheck.cpp compares the two at compile time.

#ifndef TILEC_RUNTIME_CUDADRIVERAPI_H
#define TILEC_RUNTIME_CUDADRIVERAPI_H

#include <cstddef>
#include <cstdint>

// The vendor's names for its opaque handles.
// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st;
struct CUevent_st;
struct CUmod_st;
struct CUfunc_st;
struct CUstream_st;
// NOLINTEND(readability-identifier-naming)

namespace tilec::cuda {

using Device = int;
using DevicePointer = unsigned long long;
using Context = CUctx_st *;
using Event = CUevent_st *;
using Module = CUmod_st *;
using Function = CUfunc_st *;
using Stream = CUstream_st *;

// These stand for C enumerations, so their width is not ours to choose.

/// CUresult. A driver may answer with values that are not listed.
enum class Status : uint32_t {
  Success = 0,
  InvalidValue = 1,
  NotInitialized = 3,
  InvalidDevice = 101,
  InvalidImage = 200,
  InvalidContext = 201,
  InvalidPTX = 218,
  InvalidHandle = 400,
  NotFound = 500,
  AlreadyRegistered = 712,
  LaunchFailed = 719,
};

/// CUdevice_attribute.
enum class DeviceAttribute : uint32_t {
  MaxGridX = 5,
  MaxGridY = 6,
  MaxGridZ = 7,
  MultiprocessorCount = 16,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  MaxSharedBytesOptIn = 97,
};

/// CUfunction_attribute.
enum class FunctionAttribute : uint32_t { MaxDynamicSharedBytes = 8 };

/// CUpointer_attribute. DeviceOrdinal is an int.
enum class PointerAttribute : uint32_t { DeviceOrdinal = 9 };

/// CUjit_option. The size travels in the bits of the value pointer.
enum class JITOption : uint32_t { ErrorLog = 5, ErrorLogSize = 6 };

/// CUstreamCaptureStatus.
enum class CaptureStatus : uint32_t { None = 0, Active = 1 };

/// CUstreamCaptureMode.
enum class CaptureMode : uint32_t { Global = 0, Relaxed = 2 };

/// CUtensorMap.
struct alignas(128) EncodedMap {
  uint64_t words[16]; // NOLINT(modernize-avoid-c-arrays)
};

/// CUtensorMapDataType. A copy cares only for the size.
enum class MapElement : uint32_t {
  Bits8 = 0,
  Bits16 = 1,
  Bits32 = 2,
  Bits64 = 4
};
/// CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion and
/// CUtensorMapFloatOOBfill.
enum class MapInterleave : uint32_t { None = 0 };
enum class MapSwizzle : uint32_t { Bytes32 = 1, Bytes64 = 2, Bytes128 = 3 };
enum class MapPromotion : uint32_t { Bytes128 = 2 };
enum class MapPadding : uint32_t { Zero = 0 };

/// CUlaunchAttributeID.
enum class LaunchAttributeID : uint32_t { ProgrammaticSerialization = 6 };

/// CUlaunchAttribute, whose value is a union.
struct LaunchAttribute {
  LaunchAttributeID id;
  alignas(8) int value[16]; // NOLINT(modernize-avoid-c-arrays)
};

/// CUlaunchConfig.
struct LaunchConfig {
  unsigned gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes;
  Stream stream;
  LaunchAttribute *attributes;
  unsigned attributeCount;
};

/// Flags of cuStreamCreate and of cuMemHostRegister.
constexpr unsigned streamNonBlocking = 1;
constexpr unsigned registerDeviceMap = 2;

/// More dynamic shared memory than this needs MaxDynamicSharedBytes.
constexpr unsigned defaultSharedBytes = 48 * 1024;

} // namespace tilec::cuda

/// Calls X(name, (parameters)) for each function. All return a Status, and the
/// types are those of tilec::cuda. cuLaunchKernel gets a pointer to each
/// argument in `arguments`, and a null `extra`.
#define TILEC_CUDA_FUNCTIONS(X)                                                \
  X(cuInit, (unsigned flags))                                                  \
  X(cuGetErrorName, (Status status, const char **name))                        \
  X(cuGetErrorString, (Status status, const char **text))                      \
  X(cuDeviceGet, (Device * device, int ordinal))                               \
  X(cuDeviceGetAttribute,                                                      \
    (int *value, DeviceAttribute attribute, Device device))                    \
  X(cuDeviceGetName, (char *name, int size, Device device))                    \
  X(cuDevicePrimaryCtxRetain, (Context * context, Device device))              \
  X(cuCtxGetCurrent, (Context * context))                                      \
  X(cuCtxGetDevice, (Device * device))                                         \
  X(cuCtxGetId, (Context context, unsigned long long *id))                     \
  X(cuCtxPushCurrent_v2, (Context context))                                    \
  X(cuCtxPopCurrent_v2, (Context * context))                                   \
  X(cuPointerGetAttribute,                                                     \
    (void *value, PointerAttribute attribute, DevicePointer pointer))          \
  X(cuThreadExchangeStreamCaptureMode, (CaptureMode * mode))                   \
  X(cuStreamCreate, (Stream * stream, unsigned flags))                         \
  X(cuStreamDestroy_v2, (Stream stream))                                       \
  X(cuStreamIsCapturing, (Stream stream, CaptureStatus * status))              \
  X(cuStreamGetCtx, (Stream stream, Context * context))                        \
  X(cuStreamSynchronize, (Stream stream))                                      \
  X(cuMemAllocAsync, (DevicePointer * pointer, size_t size, Stream stream))    \
  X(cuMemcpyHtoDAsync_v2,                                                      \
    (DevicePointer to, const void *from, size_t size, Stream stream))          \
  X(cuMemFreeAsync, (DevicePointer pointer, Stream stream))                    \
  X(cuMemcpyAsync,                                                             \
    (DevicePointer to, DevicePointer from, size_t size, Stream stream))        \
  X(cuMemHostRegister_v2, (void *memory, size_t size, unsigned flags))         \
  X(cuMemHostGetDevicePointer_v2,                                              \
    (DevicePointer * pointer, void *memory, unsigned flags))                   \
  X(cuEventCreate, (Event * event, unsigned flags))                            \
  X(cuEventRecord, (Event event, Stream stream))                               \
  X(cuEventSynchronize, (Event event))                                         \
  X(cuEventElapsedTime, (float *milliseconds, Event start, Event end))         \
  X(cuEventDestroy_v2, (Event event))                                          \
  X(cuModuleLoadDataEx, (Module * module, const void *image, unsigned count,   \
                         JITOption *options, void **values))                   \
  X(cuModuleUnload, (Module module))                                           \
  X(cuModuleGetFunction,                                                       \
    (Function * function, Module module, const char *name))                    \
  X(cuModuleGetGlobal_v2,                                                      \
    (DevicePointer * pointer, size_t *size, Module module, const char *name))  \
  X(cuFuncSetAttribute,                                                        \
    (Function function, FunctionAttribute attribute, int value))               \
  X(cuTensorMapEncodeTiled,                                                    \
    (EncodedMap * map, MapElement element, uint32_t rank, void *address,       \
     const uint64_t *extents, const uint64_t *strides, const uint32_t *box,    \
     const uint32_t *steps, MapInterleave interleave, MapSwizzle swizzle,      \
     MapPromotion promotion, MapPadding padding))                              \
  X(cuLaunchKernelEx, (const LaunchConfig *config, Function function,          \
                       void **arguments, void **extra))                        \
  X(cuLaunchKernel,                                                            \
    (Function function, unsigned gridX, unsigned gridY, unsigned gridZ,        \
     unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,  \
     Stream stream, void **arguments, void **extra))

#endif // TILEC_RUNTIME_CUDADRIVERAPI_H
