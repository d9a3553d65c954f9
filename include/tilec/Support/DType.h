#ifndef TILEC_SUPPORT_DTYPE_H
#define TILEC_SUPPORT_DTYPE_H

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tilec {

/// The element types of the language, numbered from 0 without gaps.
enum class DType : uint8_t {
  Bool,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Int8,
  Int16,
  Int32,
  Int64,
  Float16,
  Float32,
  Float64,
  BFloat16,
  TFloat32,
  Float8E4M3FN,
  Float8E5M2,
  Float8E5M3FNU,
  Float8E8M0FNU,
  Float4E2M1FN,
  Float8E4M3FNUZ,
  Float8E5M2FNUZ,
};

/// In the order of promotion. A restricted float can be converted and given to
/// a matrix product, but has no arithmetic.
enum class DTypeCategory : uint8_t { Boolean, Integer, Float, RestrictedFloat };

std::span<const DType> getAllDTypes();

/// The name in the `ct` module: `float16`, `bool_`. It ends in a NUL.
std::string_view getName(DType dtype);

/// The inverse of getName, which also takes `bool`.
std::optional<DType> parseDType(std::string_view name);

/// What other tools mean by a name that parseDType refuses, such as `fp16`. It
/// is for errors to suggest.
std::optional<DType> guessDType(std::string_view name);

/// Bits in memory: 8 for Bool, 32 for TFloat32, 4 for Float4E2M1FN.
unsigned getBitWidth(DType dtype);

/// Bytes in memory, rounded up.
unsigned getByteSize(DType dtype);

DTypeCategory getCategory(DType dtype);
bool isInteger(DType dtype);
bool isSignedInteger(DType dtype);

/// True of restricted floats too.
bool isFloat(DType dtype);
bool isRestricted(DType dtype);

} // namespace tilec

#endif // TILEC_SUPPORT_DTYPE_H
