#include "tilec/Runtime/Specialization.h"

#include <algorithm>
#include <bit>

using namespace tilec;
using namespace tilec::runtime;

/// The widest access of a GPU thread.
static constexpr int64_t vectorBytes = 16;

namespace {

/// All that is specialised on in one array. The key is these bytes and the
/// signature is built from these fields, so the two cannot disagree.
struct ArrayClass {
  DType dtype;
  DType indexType;
  uint8_t rank;
  /// A bit for each of Flags.
  uint8_t flags;
  /// A bit for each axis.
  uint16_t unitStrides;
  /// Axes whose stride (or extent, with a unit stride) makes whole vectors.
  uint16_t alignedAxes;

  enum Flags : uint8_t { AlignedAddress = 1, OverlapsItself = 2 };
};

static_assert(std::has_unique_object_representations_v<ArrayClass>);
static_assert(ArrayArgument::maxRank <= 16, "an axis needs a bit");

} // namespace

static int64_t getVectorElements(DType dtype) {
  return vectorBytes * 8 / getBitWidth(dtype);
}

static ArrayClass classify(const ArrayArgument &array) {
  ArrayClass result{array.dtype, array.indexType, uint8_t(array.rank), 0, 0, 0};
  if (reinterpret_cast<uintptr_t>(array.data) % vectorBytes == 0)
    result.flags |= ArrayClass::AlignedAddress;
  if (mayOverlapItself(array))
    result.flags |= ArrayClass::OverlapsItself;
  int64_t remainder = getVectorElements(array.dtype) - 1;
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    bool isUnit = array.strides[axis] == 1;
    if (isUnit)
      result.unitStrides |= 1U << axis;
    if (((isUnit ? array.shape : array.strides)[axis] & remainder) == 0)
      result.alignedAxes |= 1U << axis;
  }
  return result;
}

static ArrayConstraint getConstraint(const ArrayClass &array) {
  ArrayConstraint result{.dtype = array.dtype, .indexType = array.indexType};
  if (array.flags & ArrayClass::AlignedAddress)
    result.baseAlignment = vectorBytes;
  result.mayOverlapItself = array.flags & ArrayClass::OverlapsItself;
  for (unsigned i = 0; i < array.rank; ++i) {
    AxisConstraint &axis = result.axes.emplace_back();
    bool isUnit = array.unitStrides >> i & 1;
    if (isUnit)
      axis.stride.constant = 1;
    if (array.alignedAxes >> i & 1)
      (isUnit ? axis.extent : axis.stride).divisor =
          getVectorElements(array.dtype);
  }
  return result;
}

/// The positions of each two arrays that may overlap, the lower first.
static std::vector<std::pair<uint32_t, uint32_t>>
findOverlaps(Arguments arguments) {
  std::vector<std::pair<uint32_t, uint32_t>> pairs;
  for (uint32_t i = 0; i < arguments.size(); ++i)
    if (const auto *lhs = std::get_if<ArrayArgument>(&arguments[i]))
      for (uint32_t j = i + 1; j < arguments.size(); ++j)
        if (const auto *rhs = std::get_if<ArrayArgument>(&arguments[j]);
            rhs && mayOverlap(*lhs, *rhs))
          pairs.emplace_back(i, j);
  return pairs;
}

/// For each argument, the first of the arrays that a chain of overlaps joins it
/// to, or -1 if it overlaps none. Empty if no arrays overlap.
static std::vector<int32_t> findAliasGroups(Arguments arguments) {
  std::vector<int32_t> groups;
  for (auto [i, j] : findOverlaps(arguments)) {
    groups.resize(arguments.size(), -1);
    for (uint32_t member : {i, j})
      if (groups[member] < 0)
        groups[member] = int32_t(member);
    int32_t kept = std::min(groups[i], groups[j]);
    int32_t merged = std::max(groups[i], groups[j]);
    std::ranges::replace(groups, merged, kept);
  }
  return groups;
}

Signature runtime::deriveSignature(std::string kernel, Arguments arguments) {
  Signature signature{std::move(kernel)};
  std::vector<int32_t> groups = findAliasGroups(arguments);
  for (size_t i = 0; i < arguments.size(); ++i) {
    Constraint &constraint = signature.parameters.emplace_back().constraint;
    if (const auto *array = std::get_if<ArrayArgument>(&arguments[i])) {
      ArrayConstraint promises = getConstraint(classify(*array));
      if (!groups.empty() && groups[i] >= 0)
        promises.aliasGroups.push_back("arg" + std::to_string(groups[i]));
      constraint = std::move(promises);
    } else if (const auto *value = std::get_if<ScalarArgument>(&arguments[i])) {
      constraint = ScalarConstraint{value->dtype};
    } else {
      constraint = std::get<ConstantConstraint>(arguments[i]);
    }
  }
  return signature;
}

template <typename T>
static void append(std::string &key, const T &value) {
  key.append(reinterpret_cast<const char *>(&value), sizeof(value));
}

static void append(std::string &key, std::monostate) {}

static void append(std::string &key, const std::string &text) {
  append(key, text.size());
  key += text;
}

std::string runtime::getSpecializationKey(Arguments arguments) {
  std::string key;
  key.reserve(arguments.size() * 16);
  for (const Argument &argument : arguments) {
    key += char(argument.index());
    if (const auto *array = std::get_if<ArrayArgument>(&argument)) {
      append(key, classify(*array));
    } else if (const auto *scalar = std::get_if<ScalarArgument>(&argument)) {
      key += char(scalar->dtype);
    } else {
      const auto &constant = std::get<ConstantConstraint>(argument).value;
      key += char(constant.index());
      std::visit([&](const auto &value) { append(key, value); }, constant);
    }
  }
  for (int32_t group : findAliasGroups(arguments)) {
    key += char(std::variant_size_v<Argument>);
    append(key, group);
  }
  return key;
}

/// A clause that says how `value` breaks `promise`, or nothing if it keeps it.
static std::string findBreach(const Quantity &promise, int64_t value,
                              const char *what, unsigned axis) {
  if (promise.admits(value))
    return {};
  return std::string("its ") + what + " on axis " + std::to_string(axis) +
         " is " + std::to_string(value) + ", not " +
         (promise.constant
              ? std::to_string(*promise.constant)
              : "a multiple of " + std::to_string(promise.divisor));
}

static std::string findBreach(const ArrayConstraint &promise,
                              const ArrayArgument &array) {
  if (array.dtype != promise.dtype)
    return "its dtype is " + std::string(getName(array.dtype));
  if (array.rank != promise.axes.size())
    return "its rank is " + std::to_string(array.rank);
  if (array.indexType != promise.indexType || !fitsIndexType(array))
    return "it is not indexed with " + std::string(getName(promise.indexType));
  if (reinterpret_cast<uintptr_t>(array.data) % promise.baseAlignment != 0)
    return "its address is not a multiple of " +
           std::to_string(promise.baseAlignment) + " bytes";
  for (unsigned i = 0; i < array.rank; ++i) {
    const AxisConstraint &axis = promise.axes[i];
    std::string breach = findBreach(axis.stride, array.strides[i], "stride", i);
    if (breach.empty())
      breach = findBreach(axis.extent, array.shape[i], "extent", i);
    if (!breach.empty())
      return breach;
    if (axis.strideLowerBound && array.strides[i] < *axis.strideLowerBound)
      return "its stride on axis " + std::to_string(i) + " is below " +
             std::to_string(*axis.strideLowerBound);
  }
  if (!promise.mayOverlapItself && mayOverlapItself(array))
    return "its elements overlap each other";
  return {};
}

static std::string findBreach(const Parameter &parameter,
                              const Argument &argument) {
  if (const auto *array = std::get_if<ArrayArgument>(&argument)) {
    const auto *promise = parameter.as<ArrayConstraint>();
    return promise ? findBreach(*promise, *array) : "it is an array";
  }
  const auto *scalar = std::get_if<ScalarArgument>(&argument);
  Parameter given{scalar ? Constraint(ScalarConstraint{scalar->dtype})
                         : std::get<ConstantConstraint>(argument)};
  return given.constraint == parameter.constraint ? "" : "it is " + given.str();
}

static bool shareAliasGroup(const Parameter &lhs, const Parameter &rhs) {
  const auto &groups = lhs.as<ArrayConstraint>()->aliasGroups;
  return std::ranges::find_first_of(
             groups, rhs.as<ArrayConstraint>()->aliasGroups) != groups.end();
}

Result<> runtime::checkArguments(const Signature &signature,
                                 Arguments arguments) {
  const std::vector<Parameter> &parameters = signature.parameters;
  auto refuse = [&](const std::string &message) {
    return Error{ErrorKind::Argument,
                 "kernel '" + signature.kernel + "' " + message};
  };
  if (arguments.size() != parameters.size())
    return refuse("takes " + std::to_string(parameters.size()) +
                  " arguments, not " + std::to_string(arguments.size()));
  for (size_t i = 0; i < arguments.size(); ++i)
    if (std::string breach = findBreach(parameters[i], arguments[i]);
        !breach.empty())
      return refuse("was compiled for " + parameters[i].str() +
                    " as argument " + std::to_string(i + 1) + ", but " +
                    breach);
  for (auto [i, j] : findOverlaps(arguments))
    if (!shareAliasGroup(parameters[i], parameters[j]))
      return refuse("was compiled for disjoint arrays, but arguments " +
                    std::to_string(i + 1) + " and " + std::to_string(j + 1) +
                    " overlap");
  return {};
}
