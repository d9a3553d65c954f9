#include "tilec/Artifact/Signature.h"
#include "tilec/Support/Bytes.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <numeric>

using namespace tilec;

bool ConstantConstraint::operator==(const ConstantConstraint &other) const {
  const auto *lhs = std::get_if<double>(&value);
  const auto *rhs = std::get_if<double>(&other.value);
  if (lhs && rhs)
    return std::bit_cast<uint64_t>(*lhs) == std::bit_cast<uint64_t>(*rhs);
  return value == other.value;
}

bool TupleConstraint::operator==(const TupleConstraint &other) const = default;

/// The quantity of `axis` that `@bytes` speaks of.
static Quantity &getAlignedQuantity(AxisConstraint &axis) {
  return axis.stride.constant == 1 ? axis.extent : axis.stride;
}

/// The fewest elements that make a multiple of `bytes`.
static int64_t getElementsPer(int64_t bytes, DType dtype) {
  int64_t bits = bytes * 8;
  return bits / std::gcd(bits, int64_t(getBitWidth(dtype)));
}

void ArrayConstraint::alignTo(int64_t bytes) {
  baseAlignment = std::lcm(baseAlignment, bytes);
  for (AxisConstraint &axis : axes) {
    Quantity &quantity = getAlignedQuantity(axis);
    quantity.divisor = std::lcm(quantity.divisor, getElementsPer(bytes, dtype));
  }
}

/// Removes from `array` what `@baseAlignment` implies, if it makes all of those
/// promises.
static bool factorOutAlignment(ArrayConstraint &array) {
  int64_t elements = getElementsPer(array.baseAlignment, array.dtype);
  std::vector<AxisConstraint> axes = array.axes;
  for (AxisConstraint &axis : axes) {
    Quantity &quantity = getAlignedQuantity(axis);
    if (quantity.constant.value_or(quantity.divisor) % elements != 0)
      return false;
    if (quantity.divisor == elements)
      quantity.divisor = 1;
  }
  array.axes = std::move(axes);
  return true;
}

static std::string join(const std::vector<std::string> &items,
                        std::string_view separator) {
  std::string text;
  for (const std::string &item : items)
    text.append(&item == items.data() ? "" : separator).append(item);
  return text;
}

static std::string print(const std::vector<Parameter> &parameters) {
  std::vector<std::string> items;
  items.reserve(parameters.size());
  for (const Parameter &parameter : parameters)
    items.push_back(parameter.str());
  return join(items, ", ");
}

static std::string print(const Quantity &quantity) {
  if (quantity.constant)
    return std::to_string(*quantity.constant);
  return quantity.divisor == 1 ? "" : "%" + std::to_string(quantity.divisor);
}

static std::string print(const AxisConstraint &axis) {
  std::string stride = print(axis.stride);
  if (axis.strideLowerBound)
    stride += ">=" + std::to_string(*axis.strideLowerBound);
  return print(axis.extent) + (stride.empty() ? ":" : "::" + stride);
}

static std::string print(std::monostate) { return "None"; }
static std::string print(bool value) { return value ? "True" : "False"; }
static std::string print(int64_t value) { return std::to_string(value); }
static std::string print(uint64_t value) { return std::to_string(value); }

static std::string print(DType dtype) {
  return "dtype(" + std::string(getName(dtype)) + ")";
}

static std::string print(double value) {
  std::array<char, 32> buffer;
  auto digits = [&](auto... arguments) {
    char *end = std::to_chars(buffer.begin(), buffer.end(), arguments...).ptr;
    return std::string(buffer.begin(), end);
  };
  std::string text = digits(value);
  if (std::isnan(value)) {
    constexpr uint64_t mantissa = (uint64_t(1) << 52) - 1;
    uint64_t payload = std::bit_cast<uint64_t>(value) & mantissa;
    bool isUsual = payload == uint64_t(1) << 51;
    return isUsual ? text : text + "(0x" + digits(payload, 16) + ")";
  }
  bool looksIntegral = text.find_first_not_of("-0123456789") == text.npos;
  return looksIntegral ? text + ".0" : text;
}

static std::string print(const std::string &value) {
  std::string text = "'";
  for (uint8_t c : value) {
    if (c < ' ' || c == 0x7f)
      text += "\\x" + toHex({&c, 1});
    else
      text.append(c == '\'' || c == '\\' ? "\\" : "").push_back(char(c));
  }
  return text + "'";
}

static std::string print(const EnumMember &member) {
  return "enum(" + print(member.className) + ", " + print(member.name) + ")";
}

static std::string print(const NamedObject &object) {
  return "object(" + print(object.name) + ")";
}

/// The braces after an array or a list, or nothing if they would be empty.
static std::string printAttributes(std::vector<std::string> attributes,
                                   const std::vector<std::string> &aliasGroups,
                                   bool overlap) {
  for (const std::string &group : aliasGroups)
    attributes.push_back("alias=" + print(group));
  if (overlap)
    attributes.emplace_back("overlap");
  return attributes.empty() ? "" : "{" + join(attributes, ",") + "}";
}

std::string ArrayConstraint::str() const {
  ArrayConstraint rest = *this;
  std::string alignment;
  std::vector<std::string> attributes;
  if (baseAlignment != 1 && factorOutAlignment(rest))
    alignment = "@" + std::to_string(baseAlignment);
  else if (baseAlignment != 1)
    attributes.push_back("align=" + std::to_string(baseAlignment));
  if (indexType != DType::Int32)
    attributes.push_back("index=" + std::string(getName(indexType)));
  if (hasStaticStrides)
    attributes.emplace_back("static");
  if (isSmall)
    attributes.emplace_back("small");

  std::vector<std::string> items;
  items.reserve(rest.axes.size());
  for (const AxisConstraint &axis : rest.axes)
    items.push_back(print(axis));
  std::string element(getName(dtype));
  return (isPointer ? "*" + element : element + "[" + join(items, ",") + "]") +
         alignment +
         printAttributes(std::move(attributes), aliasGroups, mayOverlapItself);
}

static std::string print(const ArrayConstraint &array) { return array.str(); }

static std::string print(const ScalarConstraint &scalar) {
  std::string type(scalar.isLoose ? "float" : getName(scalar.dtype));
  if (scalar.isOne)
    return type + "(1)";
  return scalar.divisor == 1 ? type
                             : type + "@" + std::to_string(scalar.divisor);
}

static std::string print(const ConstantConstraint &constant) {
  return std::visit([](const auto &v) { return print(v); }, constant.value);
}

static std::string print(const ListConstraint &list) {
  return "list[" + list.element.str() + "]" +
         printAttributes({}, list.aliasGroups, list.elementsMayAlias);
}

static std::string print(const TupleConstraint &tuple) {
  if (!tuple.className.empty())
    return "dataclass(" + print(tuple.className) +
           (tuple.items.empty() ? "" : ", ") + print(tuple.items) + ")";
  return "(" + print(tuple.items) + (tuple.items.size() == 1 ? ",)" : ")");
}

std::string Parameter::str() const {
  return (name.empty() ? "" : name + "=") +
         std::visit([](const auto &c) { return print(c); }, constraint);
}

std::string Signature::parametersStr() const { return print(parameters); }

std::string Signature::str() const {
  return kernel + "(" + parametersStr() + ")";
}
