// Reads the arguments of a Triton kernel. triton/_arguments.py has the rarer
// kinds of object.

#include "Arguments.h"
#include "ObjectMemo.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <utility>

using namespace tilec;
using namespace tilec::python;
using runtime::ArrayArgument;
using runtime::ScalarArgument;

static Helper getReader(const char *name) {
  return getHelper("triton._arguments", name);
}

static DType readElementType(nb::handle name) {
  std::string text = readString(name);
  std::optional<DType> dtype = parseDType(text);
  if (!dtype || getBitWidth(*dtype) < 8)
    raise(PyExc_TypeError, "tensors of " + text + " are not supported");
  return *dtype;
}

/// The narrowest of the types that Triton passes.
static DType getPassedType(const ConstantConstraint &number) {
  if (const auto *value = std::get_if<int64_t>(&number.value))
    return std::in_range<int32_t>(*value) ? DType::Int32 : DType::Int64;
  if (std::holds_alternative<double>(number.value))
    return DType::Float32;
  return std::holds_alternative<bool>(number.value) ? DType::Bool
                                                    : DType::UInt64;
}

static ScalarArgument readScalar(const ParameterInfo &parameter,
                                 nb::handle object) {
  using Promise = ScalarArgument::Promise;
  ConstantConstraint number = readNumber(object);
  if (parameter.scalarType == DType::Bool)
    return {DType::Bool, PyObject_IsTrue(object.ptr()) == 1};
  ScalarArgument scalar = convertScalar(
      number, parameter.scalarType.value_or(getPassedType(number)));
  if (!isInteger(scalar.dtype))
    return scalar;
  if (parameter.specializesOne && scalar.bits == 1)
    scalar.promise = Promise::One;
  // A stride with this promise may go in a tensor map, which has no sign.
  else if (parameter.specializesAlignment && scalar.bits % 16 == 0 &&
           scalar.bits >> (8 * getByteSize(scalar.dtype) - 1) == 0)
    scalar.promise = Promise::MultipleOf16;
  return scalar;
}

/// A dtype, a function or any other object with no parts.
static ConstantConstraint nameConstant(nb::handle object) {
  static auto &memo = *new ObjectMemo<ConstantConstraint>;
  return memo.get(object.ptr(), [](nb::handle object) -> ConstantConstraint {
    nb::object names = getReader("name_constant")(object);
    if (std::optional<DType> dtype = parseDType(readString(names[0])))
      return {*dtype};
    return {NamedObject{readString(names[1])}};
  });
}

namespace {
/// What an object is that is no number, string, tuple or array. As
/// _arguments.py numbers them.
enum class Kind : uint8_t { Named, Wrapped, Pointer, Descriptor };
} // namespace

static Kind getKind(nb::handle object) {
  static auto &memo = *new ObjectMemo<Kind>;
  return memo.get(object.type().ptr(), [&](nb::handle) {
    return Kind(nb::cast<int>(getReader("classify")(object)));
  });
}

bool LaunchArguments::readReach(nb::handle object, ArrayArgument &array,
                                Reach &reach) {
  std::optional<TensorType> tensorType;
  std::optional<Location> found =
      python::readArray(object, array, keepAlive, tensorType);
  if (!found)
    return false;
  noteLocation(*found);
  reach = findReach(object, array, tensorType);
  return true;
}

/// `object` is known to be no array.
void LaunchArguments::readWrappedPointer(nb::handle object,
                                         ArrayArgument &pointer) {
  nb::object parts = getReader("split_pointer")(object);
  nb::object base = parts[0];
  Reach reach;
  bool isBounded = !base.is_none() && readReach(base, pointer, reach);
  auto address = isBounded ? reinterpret_cast<uintptr_t>(pointer.data)
                           : nb::cast<uintptr_t>(parts[2]);
  pointer.dtype = readElementType(parts[1]);
  if (isBounded)
    pointer.pointAt(address, reach.begin, reach.end);
  else
    pointer.pointAt(address);
}

bool LaunchArguments::readPointer(const ParameterInfo &parameter,
                                  nb::handle object, ArrayArgument &pointer) {
  if (Reach reach; readReach(object, pointer, reach)) {
    pointer.dtype = parameter.pointee.value_or(pointer.dtype);
    pointer.pointAt(reinterpret_cast<uintptr_t>(pointer.data), reach.begin,
                    reach.end);
  } else if (parameter.pointee && PyLong_Check(object.ptr())) {
    pointer.dtype = *parameter.pointee;
    pointer.pointAt(convertScalar(readNumber(object), DType::UInt64).bits);
  } else if (getKind(object) == Kind::Pointer) {
    readWrappedPointer(object, pointer);
  } else {
    return false;
  }
  pointer.promisesAlignment = parameter.specializesAlignment;
  if (Result<> usable = runtime::checkArray(pointer); !usable)
    raise(PyExc_ValueError, usable.error().message);
  return true;
}

void LaunchArguments::readDescriptor(const ParameterInfo &parameter,
                                     nb::handle object, unsigned depth) {
  nb::object parts = getReader("split_descriptor")(object);
  keepAlive.push_back(parts);
  ArrayArgument pointer;
  if (!readPointer({}, parts[0], pointer))
    raise(PyExc_TypeError, "a descriptor's base must be a tensor, not " +
                               quoteTypeName(parts[0]));
  auto shape = nb::cast<std::vector<int64_t>>(parts[1]);
  auto strides = nb::cast<std::vector<int64_t>>(parts[2]);
  ArrayArgument array{.data = reinterpret_cast<void *>(pointer.getAddress()),
                      .dtype = pointer.dtype,
                      .readOnly = pointer.readOnly,
                      .rank = unsigned(shape.size())};
  __int128 last = pointer.pointerOffset;
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    array.shape[axis] = shape[axis];
    array.strides[axis] = strides[axis];
    last += __int128(shape[axis] - 1) * strides[axis];
  }
  // The base of a warm-up's descriptor has no address.
  if (array.data && !array.empty() && last >= pointer.shape[0])
    raise(PyExc_ValueError,
          "the descriptor's shape and strides reach past the end of its base");
  if (!parameter.items.empty())
    array.indexType = parameter.items.front().indexType;
  else if (!runtime::isSmall(array) || !runtime::fitsIndexType(array))
    array.indexType = DType::Int64;

  values.emplace_back(
      runtime::TupleArgument{3, std::string(TupleConstraint::descriptorClass)});
  values.emplace_back(array);
  for (const nb::object &constant :
       {nb::object(parts[3]), nb::object(parts[4])})
    readForTriton({.isConstant = true}, constant, depth + 1);
}

void LaunchArguments::readTritonTuple(const ParameterInfo &parameter,
                                      nb::handle object, unsigned depth) {
  nb::tuple items(object);
  if (!items.is(object))
    keepAlive.push_back(items);
  if (PyTuple_CheckExact(object.ptr()) || !nb::hasattr(object, "_fields"))
    return readItems(parameter, items, {}, depth);
  size_t index = values.size();
  readItems(parameter, items,
            readString(getHelper("_interop", "name_class")(object.type())),
            depth);
  std::get<runtime::TupleArgument>(values[index]).names =
      nb::cast<std::vector<std::string>>(object.attr("_fields"));
}

void LaunchArguments::readForTriton(const ParameterInfo &parameter,
                                    nb::handle object, unsigned depth) {
  if (object.is_none()) {
    values.emplace_back(ConstantConstraint{});
    return;
  }
  if (isNumber(object) && !parameter.pointee) {
    if (parameter.isConstant)
      values.emplace_back(readNumber(object));
    else
      values.emplace_back(readScalar(parameter, object));
    return;
  }
  if (PyUnicode_CheckExact(object.ptr())) {
    values.emplace_back(ConstantConstraint{readString(object)});
    return;
  }
  if (PyTuple_Check(object.ptr()) || PyList_Check(object.ptr()))
    return readTritonTuple(parameter, object, depth);
  if (!parameter.isConstant) {
    auto &slot = values.emplace_back(std::in_place_type<ArrayArgument>);
    if (readPointer(parameter, object, std::get<ArrayArgument>(slot)))
      return;
    values.pop_back();
  }

  Kind kind = getKind(object);
  if (kind == Kind::Descriptor && !parameter.isConstant)
    return readDescriptor(parameter, object, depth);
  if (kind == Kind::Wrapped) {
    nb::object parts = getReader("unwrap")(object);
    keepAlive.push_back(parts);
    ParameterInfo inner = parameter;
    inner.isConstant |= nb::cast<bool>(parts[1]);
    return readForTriton(inner, parts[0], depth + 1);
  }
  if (kind != Kind::Named)
    raise(PyExc_TypeError, "a tensor cannot be a tl.constexpr");
  if (!parameter.isConstant && !PyCallable_Check(object.ptr()) &&
      !nb::cast<bool>(getReader("is_always_constant")(object)))
    raise(PyExc_TypeError,
          "expected a tensor or a number, not " + quoteTypeName(object) +
              "; annotate the parameter with tl.constexpr to compile it in");
  values.push_back(nameConstant(object));
}
