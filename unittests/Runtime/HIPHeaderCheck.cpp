// Compiles only if HIPDriverAPI.h agrees with ROCm's own header.

#include "SameABI.h"

#include "tilec/Runtime/HIPDriverAPI.h"

#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

using namespace tilec::hip;

#if HIP_VERSION_MAJOR >= 6
// The header overloads this name for C++, so the C function is picked by type.
constexpr hipError_t (*mallocAsync)(void **, size_t,
                                    hipStream_t) = hipMallocAsync;
#define hipMallocAsync *mallocAsync // NOLINT(readability-identifier-naming)

#define CHECK(result, name, parameters)                                        \
  static_assert(isSameABI(static_cast<result(*) parameters>(nullptr), &name));
TILEC_HIP_FUNCTIONS(CHECK)

#define CHECK_FIELD(name)                                                      \
  static_assert(offsetof(DeviceProperties, name) ==                            \
                offsetof(hipDeviceProp_tR0600, name));                         \
  static_assert(std::is_same_v<decltype(DeviceProperties::name),               \
                               decltype(hipDeviceProp_tR0600::name)>)
CHECK_FIELD(name);
CHECK_FIELD(sharedMemPerBlock);
CHECK_FIELD(maxGridSize);
CHECK_FIELD(multiProcessorCount);
CHECK_FIELD(gcnArchName);
#endif

TILEC_EXPECT_VALUE(Status::Success, hipSuccess);
TILEC_EXPECT_VALUE(Status::InvalidValue, hipErrorInvalidValue);
TILEC_EXPECT_VALUE(Status::NotInitialized, hipErrorNotInitialized);
TILEC_EXPECT_VALUE(Status::InvalidDevice, hipErrorInvalidDevice);
TILEC_EXPECT_VALUE(Status::InvalidImage, hipErrorInvalidImage);
TILEC_EXPECT_VALUE(Status::InvalidHandle, hipErrorInvalidHandle);
TILEC_EXPECT_VALUE(Status::NotFound, hipErrorNotFound);
TILEC_EXPECT_VALUE(Status::AlreadyRegistered,
                   hipErrorHostMemoryAlreadyRegistered);
TILEC_EXPECT_VALUE(Status::LaunchFailed, hipErrorLaunchFailure);
TILEC_EXPECT_VALUE(CaptureStatus::None, hipStreamCaptureStatusNone);
TILEC_EXPECT_VALUE(CaptureMode::Global, hipStreamCaptureModeGlobal);
TILEC_EXPECT_VALUE(CaptureMode::Relaxed, hipStreamCaptureModeRelaxed);
TILEC_EXPECT_VALUE(streamNonBlocking, hipStreamNonBlocking);
TILEC_EXPECT_VALUE(registerMapped, hipHostRegisterMapped);
TILEC_EXPECT_VALUE(CopyKind::HostToDevice, hipMemcpyHostToDevice);
TILEC_EXPECT_VALUE(CopyKind::Default, hipMemcpyDefault);
