// Compiles only if CUDADriverAPI.h agrees with the toolkit's own header.

#include "SameABI.h"

#include "tilec/Runtime/CUDADriverAPI.h"

#include <cuda.h>
#include <string_view>

using namespace tilec::cuda;

#if CUDA_VERSION >= 12000
// The header renames a function when its meaning changes, and the loader must
// look up the name that a program built today would call. The exception is
// cuEventElapsedTime, whose second version is newer than the oldest driver.
#define SPELL(name) #name
#define CHECK(name, parameters)                                                \
  static_assert(isSameABI(static_cast<Status(*) parameters>(nullptr), &name)); \
  static_assert(std::string_view(#name) == SPELL_EXPANDED(name) ||             \
                std::string_view(#name) == "cuEventElapsedTime");
#define SPELL_EXPANDED(name) SPELL(name)
TILEC_CUDA_FUNCTIONS(CHECK)
#endif

TILEC_EXPECT_VALUE(Status::Success, CUDA_SUCCESS);
TILEC_EXPECT_VALUE(Status::InvalidValue, CUDA_ERROR_INVALID_VALUE);
TILEC_EXPECT_VALUE(Status::NotInitialized, CUDA_ERROR_NOT_INITIALIZED);
TILEC_EXPECT_VALUE(Status::InvalidDevice, CUDA_ERROR_INVALID_DEVICE);
TILEC_EXPECT_VALUE(Status::InvalidImage, CUDA_ERROR_INVALID_IMAGE);
TILEC_EXPECT_VALUE(Status::InvalidContext, CUDA_ERROR_INVALID_CONTEXT);
TILEC_EXPECT_VALUE(Status::InvalidPTX, CUDA_ERROR_INVALID_PTX);
TILEC_EXPECT_VALUE(Status::InvalidHandle, CUDA_ERROR_INVALID_HANDLE);
TILEC_EXPECT_VALUE(Status::NotFound, CUDA_ERROR_NOT_FOUND);
TILEC_EXPECT_VALUE(Status::AlreadyRegistered,
                   CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
TILEC_EXPECT_VALUE(Status::LaunchFailed, CUDA_ERROR_LAUNCH_FAILED);
TILEC_EXPECT_VALUE(DeviceAttribute::MaxGridX,
                   CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
TILEC_EXPECT_VALUE(DeviceAttribute::MaxGridY,
                   CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y);
TILEC_EXPECT_VALUE(DeviceAttribute::MaxGridZ,
                   CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
TILEC_EXPECT_VALUE(DeviceAttribute::MultiprocessorCount,
                   CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
TILEC_EXPECT_VALUE(DeviceAttribute::ComputeCapabilityMajor,
                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
TILEC_EXPECT_VALUE(DeviceAttribute::ComputeCapabilityMinor,
                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
TILEC_EXPECT_VALUE(DeviceAttribute::MaxSharedBytesOptIn,
                   CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
TILEC_EXPECT_VALUE(FunctionAttribute::MaxDynamicSharedBytes,
                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
TILEC_EXPECT_VALUE(PointerAttribute::DeviceOrdinal,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
TILEC_EXPECT_VALUE(JITOption::ErrorLog, CU_JIT_ERROR_LOG_BUFFER);
TILEC_EXPECT_VALUE(JITOption::ErrorLogSize, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
TILEC_EXPECT_VALUE(CaptureStatus::None, CU_STREAM_CAPTURE_STATUS_NONE);
TILEC_EXPECT_VALUE(CaptureStatus::Active, CU_STREAM_CAPTURE_STATUS_ACTIVE);
TILEC_EXPECT_VALUE(CaptureMode::Global, CU_STREAM_CAPTURE_MODE_GLOBAL);
TILEC_EXPECT_VALUE(CaptureMode::Relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
TILEC_EXPECT_VALUE(streamNonBlocking, CU_STREAM_NON_BLOCKING);
TILEC_EXPECT_VALUE(registerDeviceMap, CU_MEMHOSTREGISTER_DEVICEMAP);

#if CUDA_VERSION >= 12000
static_assert(sizeof(EncodedMap) == sizeof(CUtensorMap) &&
              alignof(EncodedMap) >= alignof(CUtensorMap));
static_assert(sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute) &&
              offsetof(LaunchAttribute, value) ==
                  offsetof(CUlaunchAttribute, value));
static_assert(sizeof(LaunchConfig) == sizeof(CUlaunchConfig) &&
              offsetof(LaunchConfig, sharedBytes) ==
                  offsetof(CUlaunchConfig, sharedMemBytes) &&
              offsetof(LaunchConfig, stream) ==
                  offsetof(CUlaunchConfig, hStream) &&
              offsetof(LaunchConfig, attributes) ==
                  offsetof(CUlaunchConfig, attrs) &&
              offsetof(LaunchConfig, attributeCount) ==
                  offsetof(CUlaunchConfig, numAttrs));
TILEC_EXPECT_VALUE(LaunchAttributeID::ProgrammaticSerialization,
                   CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
TILEC_EXPECT_VALUE(MapElement::Bits8, CU_TENSOR_MAP_DATA_TYPE_UINT8);
TILEC_EXPECT_VALUE(MapElement::Bits16, CU_TENSOR_MAP_DATA_TYPE_UINT16);
TILEC_EXPECT_VALUE(MapElement::Bits32, CU_TENSOR_MAP_DATA_TYPE_UINT32);
TILEC_EXPECT_VALUE(MapElement::Bits64, CU_TENSOR_MAP_DATA_TYPE_UINT64);
TILEC_EXPECT_VALUE(MapInterleave::None, CU_TENSOR_MAP_INTERLEAVE_NONE);
TILEC_EXPECT_VALUE(MapSwizzle::Bytes32, CU_TENSOR_MAP_SWIZZLE_32B);
TILEC_EXPECT_VALUE(MapSwizzle::Bytes64, CU_TENSOR_MAP_SWIZZLE_64B);
TILEC_EXPECT_VALUE(MapSwizzle::Bytes128, CU_TENSOR_MAP_SWIZZLE_128B);
TILEC_EXPECT_VALUE(MapPromotion::Bytes128, CU_TENSOR_MAP_L2_PROMOTION_L2_128B);
TILEC_EXPECT_VALUE(MapPadding::Zero, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
#endif
