// The layouts of DLPack 1.x that tilec reads.

#ifndef TILEC_PYTHON_DLPACK_H
#define TILEC_PYTHON_DLPACK_H

#include <cstdint>

namespace tilec::dlpack {

constexpr uint32_t majorVersion = 1;

enum class DeviceType : int32_t {
  CPU = 1,
  CUDA = 2,
  CUDAHost = 3,
  ROCm = 10,
  ROCmHost = 11,
  CUDAManaged = 13,
};

enum class TypeCode : uint8_t {
  Int = 0,
  UInt = 1,
  Float = 2,
  BFloat = 4,
  Bool = 6,
  Float8E4M3FN = 10,
  Float8E4M3FNUZ = 11,
  Float8E5M2 = 12,
  Float8E5M2FNUZ = 13,
  Float8E8M0FNU = 14,
};

/// DLTensor, which is also how a capsule named "dltensor" begins.
struct Tensor {
  void *data;
  DeviceType deviceType;
  int32_t deviceId;
  int32_t rank;
  TypeCode code;
  uint8_t bits;
  uint16_t lanes;
  const int64_t *shape;
  /// In elements. Null means contiguous, with the last axis fastest.
  const int64_t *strides;
  uint64_t byteOffset;
};

/// DLManagedTensorVersioned, in a capsule named "dltensor_versioned".
struct VersionedTensor {
  static constexpr uint64_t readOnlyFlag = 1;
  static constexpr uint64_t copiedFlag = 2;

  uint32_t major;
  uint32_t minor;
  void *manager;
  void *deleter;
  uint64_t flags;
  Tensor tensor;
};

/// DLPackExchangeAPI, in a capsule named "dlpack_exchange_api" that is the
/// attribute `__dlpack_c_exchange_api__` of an array's type.
struct ExchangeAPI {
  uint32_t major;
  uint32_t minor;
  const ExchangeAPI *older;
  void *allocate;
  void *exportManaged;
  void *importManaged;
  /// May be null. Returns nonzero with a Python exception set. What `tensor`
  /// points to is valid until more Python code runs.
  int (*describe)(void *object, Tensor *tensor);
  void *getStream;
};

} // namespace tilec::dlpack

#endif // TILEC_PYTHON_DLPACK_H
