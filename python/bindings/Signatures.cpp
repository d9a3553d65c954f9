#include "Signatures.h"

#include "tilec/Artifact/Signature.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace tilec;
using namespace tilec::python;
using namespace nb::literals;

static Helper getClass(const char *name) {
  return getHelper("compilation._constraints", name);
}

static nb::list describeAll(const std::vector<Parameter> &parameters);

template <typename Plain>
static nb::object describe(const Plain &value) {
  return nb::cast(value);
}

static nb::object describe(std::monostate) { return nb::none(); }

static nb::object describe(DType dtype) {
  return getHelper("_dtypes", dtype == DType::Bool
                                  ? "bool_"
                                  : std::string(getName(dtype)).c_str());
}

static nb::object findClass(const std::string &name) {
  nb::object found = getHelper("_interop", "find_class")(name);
  if (found.is_none())
    raise(Error{ErrorKind::Argument, "there is no class '" + name + "'"});
  return found;
}

static nb::object describe(const EnumMember &member) {
  return findClass(member.className)[member.name.c_str()];
}

static nb::object describe(const NamedObject &object) {
  return findClass(object.name);
}

static nb::object describe(const ConstantConstraint &constant) {
  return getClass("ConstantConstraint")(std::visit(
      [](const auto &value) { return describe(value); }, constant.value));
}

/// In cuTile's calling conventions a Python float is always a float32.
static nb::object describe(const ScalarConstraint &scalar) {
  return getClass("ScalarConstraint")(
      describe(scalar.isLoose ? DType::Float32 : scalar.dtype));
}

static nb::object describe(const ArrayConstraint &array) {
  auto collect = [&](auto get) {
    nb::list values;
    for (const AxisConstraint &axis : array.axes)
      values.append(get(axis));
    return values;
  };
  auto constants = [&](Quantity AxisConstraint::*which) {
    return collect([&](auto &axis) { return (axis.*which).constant; });
  };
  auto divisors = [&](Quantity AxisConstraint::*which) {
    return collect([&](auto &axis) { return (axis.*which).divisor; });
  };
  return getClass("ArrayConstraint")(
      describe(array.dtype), array.axes.size(),
      "index_dtype"_a = describe(array.indexType),
      "stride_lower_bound_incl"_a =
          collect([](auto &axis) { return axis.strideLowerBound; }),
      "alias_groups"_a = array.aliasGroups,
      "may_alias_internally"_a = array.mayOverlapItself,
      "stride_constant"_a = constants(&AxisConstraint::stride),
      "shape_constant"_a = constants(&AxisConstraint::extent),
      "stride_divisible_by"_a = divisors(&AxisConstraint::stride),
      "shape_divisible_by"_a = divisors(&AxisConstraint::extent),
      "base_addr_divisible_by"_a = array.baseAlignment);
}

static nb::object describe(const ListConstraint &list) {
  return getClass("ListConstraint")(
      describe(list.element), "alias_groups"_a = list.aliasGroups,
      "elements_may_alias"_a = list.elementsMayAlias);
}

static nb::object describe(const TupleConstraint &tuple) {
  if (tuple.className.empty())
    return getClass("TupleConstraint")(describeAll(tuple.items));
  return getClass("DataclassConstraint")(findClass(tuple.className),
                                         describeAll(tuple.items));
}

static nb::list describeAll(const std::vector<Parameter> &parameters) {
  nb::list described;
  for (const Parameter &parameter : parameters)
    described.append(std::visit([](const auto &c) { return describe(c); },
                                parameter.constraint));
  return described;
}

nb::list python::describeSignature(std::string_view text) {
  return describeAll(unwrap(Signature::parse("kernel", text)).parameters);
}
