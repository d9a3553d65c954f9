#include "tilec/Runtime/Specialization.h"

#include "Overlaps.h"

#include "tilec/Artifact/Parameters.h"

#include <algorithm>
#include <bit>
#include <cstring>

using namespace tilec;
using namespace tilec::runtime;

/// The widest access of a GPU thread.
static constexpr int64_t vectorBytes = 16;

namespace {

/// All that is specialised on in one array or list, but for the values of
/// static extents and strides. The key is these bytes and the signature is
/// built from these fields, so the two cannot disagree.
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
  uint16_t staticExtents;
  uint16_t staticStrides;

  enum Flags : uint8_t {
    AlignedAddress = 1,
    OverlapsItself = 2,
    ItemsOverlap = 4,
    Pointer = 8,
    SmallReach = 16
  };
};

static_assert(std::has_unique_object_representations_v<ArrayClass>);
static_assert(ArrayArgument::maxRank <= 16, "an axis needs a bit");

using Arrays = std::span<const ArrayArgument>;

} // namespace

static int64_t getVectorElements(DType dtype) {
  return vectorBytes * 8 / getBitWidth(dtype);
}

/// What holds of all of `arrays`.
static ArrayClass classify(Arrays arrays) {
  const ArrayArgument &first = arrays.front();
  if (first.isPointer) {
    bool isAligned =
        first.promisesAlignment && first.getAddress() % vectorBytes == 0;
    return {first.dtype, DType::Int32, 0,
            uint8_t(ArrayClass::Pointer |
                    (isSmall(first) ? ArrayClass::SmallReach : 0) |
                    (isAligned ? ArrayClass::AlignedAddress : 0))};
  }
  auto holds = [&](auto predicate) {
    return std::ranges::all_of(arrays, predicate);
  };
  ArrayClass result{first.dtype, first.indexType,     uint8_t(first.rank), 0, 0,
                    0,           first.staticExtents, first.staticStrides};
  if (holds([](const ArrayArgument &array) {
        return reinterpret_cast<uintptr_t>(array.data) % vectorBytes == 0;
      }))
    result.flags |= ArrayClass::AlignedAddress;
  if (std::ranges::any_of(arrays, mayOverlapItself))
    result.flags |= ArrayClass::OverlapsItself;
  if (arrays.size() > 1 && anyTwoOverlap(arrays))
    result.flags |= ArrayClass::ItemsOverlap;
  int64_t remainder = getVectorElements(first.dtype) - 1;
  for (unsigned axis = 0; axis < first.rank; ++axis) {
    // Where exact strides are constants, only the annotation may make one
    // exact.
    bool isUnit = (!first.staticStrides || first.staticStrides >> axis & 1) &&
                  holds([&](const ArrayArgument &array) {
                    return array.strides[axis] == 1;
                  });
    if (isUnit)
      result.unitStrides |= 1U << axis;
    // A GPU's copy engine takes aligned strides, but not negative ones.
    if (holds([&](const ArrayArgument &array) {
          int64_t step = (isUnit ? array.shape : array.strides)[axis];
          return step >= 0 && (step & remainder) == 0;
        }))
      result.alignedAxes |= 1U << axis;
  }
  return result;
}

static ArrayConstraint getConstraint(const ArrayClass &array,
                                     const ArrayArgument &example) {
  ArrayConstraint result{.dtype = array.dtype, .indexType = array.indexType};
  if (array.flags & ArrayClass::AlignedAddress)
    result.baseAlignment = vectorBytes;
  result.mayOverlapItself = array.flags & ArrayClass::OverlapsItself;
  result.isPointer = array.flags & ArrayClass::Pointer;
  result.isSmall = array.flags & ArrayClass::SmallReach;
  result.hasStaticStrides = array.staticStrides != 0;
  for (unsigned i = 0; i < array.rank; ++i) {
    AxisConstraint &axis = result.axes.emplace_back();
    bool isUnit = array.unitStrides >> i & 1;
    if (isUnit || array.staticStrides >> i & 1)
      axis.stride.constant = example.strides[i];
    if (array.staticExtents >> i & 1)
      axis.extent.constant = example.shape[i];
    if (array.alignedAxes >> i & 1)
      (isUnit ? axis.extent : axis.stride).divisor =
          getVectorElements(array.dtype);
  }
  return result;
}

/// For each argument, the first of the arrays that a chain of overlaps joins it
/// to, or -1 if it overlaps none. Empty if no arrays overlap.
static std::vector<int32_t> findAliasGroups(Arguments arguments) {
  std::vector<int32_t> groups;
  if (arePlainlyDisjoint(arguments))
    return groups;
  for (auto [i, j] : findOverlaps(arguments)) {
    groups.resize(arguments.size(), -1);
    for (uint32_t member : {i, j})
      if (groups[member] < 0)
        groups[member] = int32_t(member);
    int32_t kept = std::min(groups[i], groups[j]);
    int32_t merged = std::max(groups[i], groups[j]);
    if (merged != kept)
      std::ranges::replace(groups, merged, kept);
  }
  return groups;
}

static ScalarConstraint getConstraint(const ScalarArgument &scalar) {
  using Promise = ScalarArgument::Promise;
  if (scalar.unrounded)
    return {DType::Float64, /*isLoose=*/true};
  return {.dtype = scalar.dtype,
          .divisor = scalar.promise == Promise::MultipleOf16 ? 16 : 1,
          .isOne = scalar.promise == Promise::One};
}

/// Of the argument at `next`, which is moved past it and its items.
static Constraint deriveConstraint(Arguments arguments, size_t &next,
                                   std::span<const int32_t> groups) {
  int32_t group = groups.empty() ? -1 : groups[next];
  const Argument &argument = arguments[next++];
  if (const auto *scalar = std::get_if<ScalarArgument>(&argument))
    return getConstraint(*scalar);
  if (const auto *constant = std::get_if<ConstantConstraint>(&argument))
    return *constant;
  if (const auto *tuple = std::get_if<TupleArgument>(&argument)) {
    TupleConstraint result{.className = tuple->className};
    while (result.items.size() < tuple->size)
      result.items.push_back({deriveConstraint(arguments, next, groups)});
    for (size_t i = 0; i < std::min(tuple->names.size(), tuple->size); ++i)
      result.items[i].name = tuple->names[i];
    return result;
  }
  Arrays arrays = getArrays(argument);
  ArrayClass shared = classify(arrays);
  ArrayConstraint promises = getConstraint(shared, arrays.front());
  if (group >= 0)
    promises.aliasGroups.push_back("arg" + std::to_string(group));
  if (std::holds_alternative<ArrayArgument>(argument))
    return promises;
  return ListConstraint{
      std::move(promises), {}, bool(shared.flags & ArrayClass::ItemsOverlap)};
}

Signature runtime::deriveSignature(std::string kernel, Arguments arguments) {
  Signature signature{std::move(kernel)};
  std::vector<int32_t> groups = findAliasGroups(arguments);
  for (size_t next = 0; next < arguments.size();)
    signature.parameters.push_back({deriveConstraint(arguments, next, groups)});
  return signature;
}

namespace {
/// Appends to a string without a call, which `std::string` makes each time.
class Key {
public:
  Key(size_t expected, std::string spent) : bytes(std::move(spent)) {
    if (bytes.capacity() < expected)
      bytes.resize(expected);
  }

  void write(const void *data, size_t count) {
    if (size + count > bytes.size())
      bytes.resize(2 * (size + count));
    std::memcpy(bytes.data() + size, data, count);
    size += count;
  }

  std::string take() {
    bytes.erase(size);
    return std::move(bytes);
  }

private:
  std::string bytes;
  size_t size = 0;
};
} // namespace

template <typename T>
static void append(Key &key, const T &value) {
  key.write(&value, sizeof(value));
}

static void append(Key &key, std::monostate) {}

static void append(Key &key, const std::string &text) {
  append(key, text.size());
  key.write(text.data(), text.size());
}

static void append(Key &key, const EnumMember &member) {
  append(key, member.className);
  append(key, member.name);
}

static void append(Key &key, const NamedObject &object) {
  append(key, object.name);
}

static void appendStaticAxes(Key &key, const ArrayArgument &array) {
  for (unsigned axis = 0; (array.staticExtents | array.staticStrides) >> axis;
       ++axis) {
    if (array.staticExtents >> axis & 1)
      append(key, array.shape[axis]);
    if (array.staticStrides >> axis & 1)
      append(key, array.strides[axis]);
  }
}

std::string runtime::getSpecializationKey(Arguments arguments,
                                          std::string spent) {
  // With room for what the caller adds about the device.
  Key key((arguments.size() + 1) * 16, std::move(spent));
  for (const Argument &argument : arguments) {
    append(key, char(argument.index()));
    if (Arrays arrays = getArrays(argument); !arrays.empty()) {
      append(key, classify(arrays));
      appendStaticAxes(key, arrays.front());
    } else if (const auto *tuple = std::get_if<TupleArgument>(&argument)) {
      append(key, tuple->size);
      append(key, tuple->className);
    } else if (const auto *scalar = std::get_if<ScalarArgument>(&argument)) {
      append(key, std::array{char(scalar->dtype), char(scalar->promise)});
    } else {
      const auto &constant = std::get<ConstantConstraint>(argument).value;
      append(key, char(constant.index()));
      std::visit([&](const auto &value) { append(key, value); }, constant);
    }
  }
  for (int32_t group : findAliasGroups(arguments)) {
    append(key, char(std::variant_size_v<Argument>));
    append(key, group);
  }
  return key.take();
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
  if (array.isPointer != promise.isPointer)
    return array.isPointer ? "it is a pointer" : "it is an array";
  if (array.getAddress() % promise.baseAlignment != 0)
    return "its address is not a multiple of " +
           std::to_string(promise.baseAlignment) + " bytes";
  if (array.isPointer)
    return promise.isSmall && !isSmall(array) ? "it reaches 2^31 bytes or more"
                                              : "";
  if (array.rank != promise.axes.size())
    return "its rank is " + std::to_string(array.rank);
  if (array.indexType != promise.indexType || !fitsIndexType(array))
    return "it is not indexed with " + std::string(getName(promise.indexType));
  if (promise.isSmall && !isSmall(array))
    return "its offsets pass 2^31, which needs index=int64";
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

static std::string findBreach(const ListConstraint &promise, Arrays items) {
  for (size_t i = 0; i < items.size(); ++i)
    if (std::string breach = findBreach(promise.element, items[i]);
        !breach.empty())
      return "for item " + std::to_string(i) + " " + breach;
  return !promise.elementsMayAlias && anyTwoOverlap(items) ? "its items overlap"
                                                           : "";
}

/// The two have one dtype.
static std::string findBreach(const ScalarConstraint &promise,
                              const ScalarArgument &scalar) {
  unsigned unused = 64 - getBitWidth(scalar.dtype);
  uint64_t high = scalar.bits << unused;
  auto check = [&](auto value) {
    // The kernel takes a multiple's highest bit to be clear.
    bool isMultiple = promise.divisor == 1 ||
                      (int64_t(high) >= 0 && value % promise.divisor == 0);
    return (promise.isOne ? value == 1 : isMultiple)
               ? std::string()
               : "it is " + std::to_string(value);
  };
  return isSignedInteger(scalar.dtype) ? check(int64_t(high) >> unused)
                                       : check(high >> unused);
}

/// Does not look at the items of a tuple.
static std::string findBreach(const Parameter &parameter,
                              const Argument &argument) {
  if (const auto *array = std::get_if<ArrayArgument>(&argument)) {
    const auto *promise = parameter.as<ArrayConstraint>();
    if (promise)
      return findBreach(*promise, *array);
    return array->isPointer ? "it is a pointer" : "it is an array";
  }
  if (const auto *list = std::get_if<ListArgument>(&argument)) {
    const auto *promise = parameter.as<ListConstraint>();
    return promise ? findBreach(*promise, list->items) : "it is a list";
  }
  if (const auto *tuple = std::get_if<TupleArgument>(&argument)) {
    const auto *promise = parameter.as<TupleConstraint>();
    if (promise && promise->items.size() == tuple->size &&
        promise->className == tuple->className)
      return {};
    return tuple->className.empty()
               ? "it is a tuple of " + std::to_string(tuple->size)
               : "it is a " + tuple->className;
  }
  const auto *scalar = std::get_if<ScalarArgument>(&argument);
  if (const auto *promise = parameter.as<ScalarConstraint>();
      promise && scalar && promise->dtype == scalar->dtype)
    return findBreach(*promise, *scalar);
  Parameter given{scalar ? Constraint(ScalarConstraint{scalar->dtype})
                         : std::get<ConstantConstraint>(argument)};
  return given.constraint == parameter.constraint ? "" : "it is " + given.str();
}

static const std::vector<std::string> &getAliasGroups(const Parameter &arrays) {
  const auto *list = arrays.as<ListConstraint>();
  return (list ? list->element : *arrays.as<ArrayConstraint>()).aliasGroups;
}

static bool shareAliasGroup(const Parameter &lhs, const Parameter &rhs) {
  const auto &groups = getAliasGroups(lhs);
  return std::ranges::find_first_of(groups, getAliasGroups(rhs)) !=
         groups.end();
}

/// The indices of two arguments that overlap, and were promised not to.
static std::optional<std::pair<uint32_t, uint32_t>>
findForbiddenOverlap(std::span<const Parameter *const> parameters,
                     Arguments arguments) {
  if (!arePlainlyDisjoint(arguments))
    for (auto [i, j] : findOverlaps(arguments))
      if (!shareAliasGroup(*parameters[i], *parameters[j]))
        return std::pair(i, j);
  return std::nullopt;
}

bool runtime::keepsPromises(std::span<const Parameter *const> parameters,
                            Arguments arguments) {
  auto keeps = [](const Parameter *parameter, const Argument &argument) {
    return findBreach(*parameter, argument).empty();
  };
  return std::ranges::equal(parameters, arguments, keeps) &&
         !findForbiddenOverlap(parameters, arguments);
}

Result<> runtime::checkArguments(const Signature &signature,
                                 Arguments arguments) {
  auto refuse = [&](const std::string &message) {
    return Error{ErrorKind::Argument,
                 "kernel '" + signature.kernel + "' " + message};
  };
  auto position = [&](size_t index) {
    return std::to_string(getPosition(arguments, index));
  };
  size_t count =
      arguments.empty() ? 0 : getPosition(arguments, arguments.size() - 1);
  if (count != signature.parameters.size())
    return refuse("takes " + std::to_string(signature.parameters.size()) +
                  " arguments, not " + std::to_string(count));
  // The two lists stay in step up to the first breach.
  std::vector<const Parameter *> parameters = flatten(signature);
  for (size_t i = 0; i < arguments.size(); ++i)
    if (std::string breach = findBreach(*parameters[i], arguments[i]);
        !breach.empty())
      return refuse("was compiled for " + parameters[i]->str() +
                    " as argument " + position(i) + ", but " + breach);
  if (auto pair = findForbiddenOverlap(parameters, arguments))
    return refuse("was compiled for disjoint arrays, but arguments " +
                  position(pair->first) + " and " + position(pair->second) +
                  " overlap");
  return {};
}
