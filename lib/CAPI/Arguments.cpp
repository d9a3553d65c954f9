#include "Arguments.h"

#include <algorithm>
#include <cstring>
#include <utility>

using namespace tilec;
using namespace tilec::capi;
using runtime::ArrayArgument;

/// From TILEC_BOOL on. Those numbers are fixed, and DType's are not.
static constexpr std::array dtypes = {
    DType::Bool,         DType::UInt8,          DType::UInt16,
    DType::UInt32,       DType::UInt64,         DType::Int8,
    DType::Int16,        DType::Int32,          DType::Int64,
    DType::Float16,      DType::Float32,        DType::Float64,
    DType::BFloat16,     DType::TFloat32,       DType::Float8E4M3FN,
    DType::Float8E5M2,   DType::Float8E5M3FNU,  DType::Float8E8M0FNU,
    DType::Float4E2M1FN, DType::Float8E4M3FNUZ, DType::Float8E5M2FNUZ};
static_assert(dtypes.size() == TILEC_FLOAT8_E5M2FNUZ);

static Result<> readArray(const tilec_array &given, DType dtype,
                          ArrayArgument &array) {
  if (given.rank < 0 || std::cmp_greater(given.rank, ArrayArgument::maxRank))
    return refuse("its rank is " + std::to_string(given.rank) + ", not 0 to " +
                  std::to_string(ArrayArgument::maxRank));
  if (given.rank != 0 && !given.shape)
    return refuse("its shape is NULL");
  array.data = given.data;
  array.dtype = dtype;
  array.rank = given.rank;
  int64_t dense = 1;
  for (unsigned axis = array.rank; axis-- > 0;) {
    array.shape[axis] = given.shape[axis];
    array.strides[axis] = given.strides ? given.strides[axis] : dense;
    if (__builtin_mul_overflow(dense, given.shape[axis], &dense))
      return refuse("it has 2^63 elements or more");
  }
  return runtime::checkArray(array);
}

static Result<> readPointer(const tilec_argument &given, DType dtype,
                            ArrayArgument &pointer) {
  if (given.count >> 56)
    return refuse("it has 2^56 elements or more");
  auto address = reinterpret_cast<uintptr_t>(given.value);
  pointer.dtype = dtype;
  pointer.pointAt(address, address, address + given.count * getByteSize(dtype));
  return runtime::checkArray(pointer);
}

template <typename T>
static T load(const void *address) {
  T value;
  std::memcpy(&value, address, sizeof(value));
  return value;
}

static Result<ConstantConstraint> parseConstant(const char *text) {
  if (!text)
    return refuse("its text is NULL");
  Result<Signature> parsed = Signature::parse("", text);
  if (!parsed || parsed->parameters.size() != 1 ||
      !parsed->parameters[0].as<ConstantConstraint>())
    return refuse("\"" + std::string(text) +
                  "\" is not a constant, such as None, 'text' or dtype(int8)");
  return *parsed->parameters[0].as<ConstantConstraint>();
}

static Result<ConstantConstraint> readConstant(const tilec_argument &given) {
  switch (given.dtype) {
  case TILEC_TEXT:
    return parseConstant(load<const char *>(given.value));
  case TILEC_BOOL:
    return ConstantConstraint{load<uint8_t>(given.value) != 0};
  case TILEC_FLOAT64:
    return ConstantConstraint{load<double>(given.value)};
  case TILEC_UINT64:
    if (auto large = load<uint64_t>(given.value); large > INT64_MAX)
      return ConstantConstraint{large};
    [[fallthrough]];
  case TILEC_INT64:
    return ConstantConstraint{load<int64_t>(given.value)};
  default:
    return refuse("a constant's dtype is TILEC_INT64, TILEC_UINT64, "
                  "TILEC_FLOAT64, TILEC_BOOL or TILEC_TEXT");
  }
}

bool capi::storeConstant(const ConstantConstraint &constant, const char *text,
                         const tilec_argument &place) {
  auto store = [&](const auto *value) {
    if (value)
      std::memcpy(const_cast<void *>(place.value), value, sizeof(*value));
    return value != nullptr;
  };
  const auto *integer = std::get_if<int64_t>(&constant.value);
  switch (place.dtype) {
  case TILEC_TEXT:
    return store(&text);
  case TILEC_BOOL:
    return store(std::get_if<bool>(&constant.value));
  case TILEC_FLOAT64:
    return store(std::get_if<double>(&constant.value));
  case TILEC_UINT64:
    return integer ? *integer >= 0 && store(integer)
                   : store(std::get_if<uint64_t>(&constant.value));
  default:
    return place.dtype == TILEC_INT64 && store(integer);
  }
}

Result<> CallArguments::append(const tilec_argument &given) {
  if (given.kind < TILEC_ARRAY || given.kind > TILEC_POINTER)
    return refuse(std::to_string(given.kind) + " is not a kind of argument");
  if (given.kind == TILEC_TUPLE) {
    const auto *name = static_cast<const char *>(given.value);
    values.emplace_back(runtime::TupleArgument{given.count, name ? name : ""});
    return {};
  }
  if (!given.value && (given.kind != TILEC_POINTER || given.count != 0))
    return refuse("its value is NULL");
  if (given.kind == TILEC_OPEN) {
    open.push_back(values.size());
    values.emplace_back(ConstantConstraint{});
    return {};
  }
  if (given.kind == TILEC_CONSTANT) {
    ConstantConstraint constant = TRY(readConstant(given));
    values.emplace_back(std::move(constant));
    return {};
  }

  if (given.dtype < TILEC_BOOL || given.dtype > std::ssize(dtypes))
    return refuse(std::to_string(given.dtype) + " is not a dtype");
  DType dtype = dtypes[given.dtype - TILEC_BOOL];
  if (given.kind == TILEC_SCALAR) {
    runtime::ScalarArgument scalar{dtype, 0};
    std::memcpy(&scalar.bits, given.value, getByteSize(dtype));
    values.emplace_back(scalar);
    return {};
  }
  if (given.kind == TILEC_POINTER)
    return readPointer(given, dtype,
                       std::get<ArrayArgument>(values.emplace_back(
                           std::in_place_type<ArrayArgument>)));
  const auto *arrays = static_cast<const tilec_array *>(given.value);
  if (given.kind == TILEC_ARRAY)
    return readArray(*arrays, dtype,
                     std::get<ArrayArgument>(values.emplace_back(
                         std::in_place_type<ArrayArgument>)));

  if (given.count == 0)
    return refuse("a list needs one array or more");
  runtime::ListArgument list;
  for (const tilec_array &item : std::span(arrays, given.count))
    TRY(readArray(item, dtype, list.items.emplace_back()));
  values.emplace_back(std::move(list));
  return {};
}

Result<> CallArguments::read(std::string_view kernel,
                             const tilec_argument *given, size_t count) {
  auto refuseAt = [&](size_t index, const std::string &why) {
    return refuse("argument " + std::to_string(index + 1) + " of kernel '" +
                  std::string(kernel) + "': " + why);
  };
  if (!given && count != 0)
    return refuse("the arguments are NULL");
  values.reserve(count);
  size_t itemsToCome = 0;
  for (size_t i = 0; i < count; ++i) {
    if (Result<> appended = append(given[i]); !appended)
      return refuseAt(i, appended.error().message);
    itemsToCome -= itemsToCome != 0;
    if (given[i].kind != TILEC_TUPLE)
      continue;
    if (given[i].count > count - 1 - i - itemsToCome)
      return refuseAt(i, "the tuple has more items than follow it");
    itemsToCome += given[i].count;
  }
  return {};
}

Result<runtime::Grid> capi::readGrid(const tilec_grid &given) {
  runtime::Grid grid{1, 1, 1};
  if (given.rank < 1 || given.rank > std::ssize(grid))
    return refuse("the grid's rank is " + std::to_string(given.rank) +
                  ", not 1, 2 or 3");
  std::copy_n(given.blocks, given.rank, grid.begin());
  return grid;
}
