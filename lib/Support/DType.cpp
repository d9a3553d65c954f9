#include "tilec/Support/DType.h"

#include <array>

using namespace tilec;

namespace {
struct Row {
  std::string_view name;
  unsigned bits;
  DTypeCategory category;
};
} // namespace

using enum DTypeCategory;

/// Indexed by DType.
static constexpr auto rows = std::to_array<Row>({
    {"bool_", 8, Boolean},
    {"uint8", 8, Integer},
    {"uint16", 16, Integer},
    {"uint32", 32, Integer},
    {"uint64", 64, Integer},
    {"int8", 8, Integer},
    {"int16", 16, Integer},
    {"int32", 32, Integer},
    {"int64", 64, Integer},
    {"float16", 16, Float},
    {"float32", 32, Float},
    {"float64", 64, Float},
    {"bfloat16", 16, Float},
    {"tfloat32", 32, RestrictedFloat},
    {"float8_e4m3fn", 8, RestrictedFloat},
    {"float8_e5m2", 8, RestrictedFloat},
    {"float8_e5m3fnu", 8, RestrictedFloat},
    {"float8_e8m0fnu", 8, RestrictedFloat},
    {"float4_e2m1fn", 4, RestrictedFloat},
});
static_assert(rows.size() == size_t(DType::Float4E2M1FN) + 1);

static const Row &getRow(DType dtype) { return rows[size_t(dtype)]; }

std::span<const DType> tilec::getAllDTypes() {
  static constexpr auto all = [] {
    std::array<DType, rows.size()> dtypes{};
    for (size_t i = 0; i < dtypes.size(); ++i)
      dtypes[i] = DType(i);
    return dtypes;
  }();
  return all;
}

std::string_view tilec::getName(DType dtype) { return getRow(dtype).name; }

std::optional<DType> tilec::parseDType(std::string_view name) {
  if (name == "bool")
    return DType::Bool;
  for (DType dtype : getAllDTypes())
    if (getName(dtype) == name)
      return dtype;
  return std::nullopt;
}

unsigned tilec::getBitWidth(DType dtype) { return getRow(dtype).bits; }

unsigned tilec::getByteSize(DType dtype) {
  return (getBitWidth(dtype) + 7) / 8;
}

DTypeCategory tilec::getCategory(DType dtype) { return getRow(dtype).category; }

bool tilec::isInteger(DType dtype) { return getCategory(dtype) == Integer; }

bool tilec::isSignedInteger(DType dtype) {
  return dtype >= DType::Int8 && dtype <= DType::Int64;
}

bool tilec::isUnsignedInteger(DType dtype) {
  return dtype >= DType::UInt8 && dtype <= DType::UInt64;
}

bool tilec::isFloat(DType dtype) { return getCategory(dtype) >= Float; }

bool tilec::isRestricted(DType dtype) {
  return getCategory(dtype) == RestrictedFloat;
}
