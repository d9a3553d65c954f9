#include "tilec/Support/DType.h"
#include "tilec/Support/Spellings.h"

#include <array>

using namespace tilec;

namespace {
struct Row {
  std::string_view name;
  unsigned bits;
  DTypeCategory category;
  /// What other tools call it, between spaces.
  std::string_view otherNames;
};
} // namespace

using enum DTypeCategory;

/// Indexed by DType.
static constexpr auto rows = std::to_array<Row>({
    {"bool_", 8, Boolean, "i1 u1 int1 boolean"},
    {"uint8", 8, Integer, "u8 byte"},
    {"uint16", 16, Integer, "u16"},
    {"uint32", 32, Integer, "u32"},
    {"uint64", 64, Integer, "u64"},
    {"int8", 8, Integer, "i8"},
    {"int16", 16, Integer, "i16 short"},
    {"int32", 32, Integer, "i32 int"},
    {"int64", 64, Integer, "i64 long"},
    {"float16", 16, Float, "fp16 f16 half"},
    {"float32", 32, Float, "fp32 f32 float single"},
    {"float64", 64, Float, "fp64 f64 double"},
    {"bfloat16", 16, Float, "bf16"},
    {"tfloat32", 32, RestrictedFloat, "tf32"},
    {"float8_e4m3fn", 8, RestrictedFloat,
     "fp8 e4m3 fp8e4nv float8e4nv float8_e4m3"},
    {"float8_e5m2", 8, RestrictedFloat, "bf8 e5m2 fp8e5 float8e5"},
    {"float8_e5m3fnu", 8, RestrictedFloat, "e5m3"},
    {"float8_e8m0fnu", 8, RestrictedFloat, "e8m0 float8_e8m0"},
    {"float4_e2m1fn", 4, RestrictedFloat, "fp4 e2m1"},
    {"float8_e4m3fnuz", 8, RestrictedFloat, "fp8e4b8 float8e4b8"},
    {"float8_e5m2fnuz", 8, RestrictedFloat, "fp8e5b16 float8e5b16"},
});
static_assert(rows.size() == size_t(DType::Float8E5M2FNUZ) + 1);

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

std::optional<DType> tilec::guessDType(std::string_view name) {
  auto pad = [](std::string_view words) {
    return " " + toLowerCase(words) + " ";
  };
  for (DType dtype : getAllDTypes())
    if (pad(getRow(dtype).otherNames).find(pad(name)) != std::string::npos)
      return dtype;
  return parseDType(toLowerCase(name));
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

bool tilec::isFloat(DType dtype) { return getCategory(dtype) >= Float; }

bool tilec::isRestricted(DType dtype) {
  return getCategory(dtype) == RestrictedFloat;
}
