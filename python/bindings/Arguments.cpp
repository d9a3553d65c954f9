#include "Arguments.h"

#include <algorithm>
#include <bit>

#include <cmath>
#include <sys/mman.h>
#include <unistd.h>

using namespace tilec;
using namespace tilec::python;
using runtime::Argument;
using runtime::ArrayArgument;
using runtime::ScalarArgument;

/// A tuple of the items of a tuple or a list, which no other thread can change.
static nb::tuple readSequence(nb::handle object, const char *what) {
  if (PyTuple_Check(object.ptr()))
    return nb::borrow<nb::tuple>(object);
  if (PyList_Check(object.ptr()))
    return nb::tuple(object);
  raise(PyExc_TypeError,
        std::string(what) + " must be a tuple, not " + quoteTypeName(object));
}

ConstantConstraint python::readNumber(nb::handle number) {
  if (PyBool_Check(number.ptr()))
    return {number.is(Py_True)};
  if (!PyLong_Check(number.ptr()))
    return {PyFloat_AsDouble(number.ptr())};
  int overflow = 0;
  int64_t value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (!overflow)
    return {value};
  uint64_t large = PyLong_AsUnsignedLongLong(number.ptr());
  if (!PyErr_Occurred())
    return {large};
  PyErr_Clear();
  raise(PyExc_OverflowError, "the integer does not fit 64 bits");
}

template <typename Int>
static ScalarArgument convertInteger(Int value, DType dtype) {
  unsigned bits = getBitWidth(dtype) - isSignedInteger(dtype);
  __int128 limit = __int128(1) << bits;
  if (value >= limit || value < (isSignedInteger(dtype) ? -limit : 0))
    raise(PyExc_OverflowError,
          std::to_string(value) + " does not fit " +
              std::string(getName(dtype)) +
              (dtype == DType::Int32
                   ? "; annotate the parameter with ct.ScalarInt64, or in "
                     "Triton with tl.int64"
                   : ""));
  return {dtype, uint64_t(value)};
}

/// The nearest float of 16 bits, and of two the even one.
static uint64_t encodeHalf(double value, int fractionBits) {
  uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  uint64_t infinity = 0x7fff >> fractionBits << fractionBits;
  if (!std::isfinite(value))
    return sign | (std::isnan(value) ? 0x7fff : infinity);
  int least = 2 - (1 << (14 - fractionBits));
  int exponent = std::max(std::ilogb(value), least);
  // Its leading bit, and any carry, add to the exponent's field.
  auto significand = uint64_t(
      std::nearbyint(std::ldexp(std::abs(value), fractionBits - exponent)));
  return sign |
         std::min(infinity,
                  (uint64_t(exponent - least) << fractionBits) + significand);
}

static ScalarArgument convertFloat(double value, DType dtype) {
  if (dtype == DType::Float16 || dtype == DType::BFloat16)
    return {dtype, encodeHalf(value, dtype == DType::Float16 ? 10 : 7)};
  if (dtype == DType::Float32)
    return {dtype, std::bit_cast<uint32_t>(float(value))};
  if (dtype == DType::Float64)
    return {dtype, std::bit_cast<uint64_t>(value)};
  raise(PyExc_TypeError,
        "the number cannot be passed as " + std::string(getName(dtype)));
}

ScalarArgument python::convertScalar(const ConstantConstraint &number,
                                     std::optional<DType> wanted) {
  if (const auto *value = std::get_if<double>(&number.value))
    return wanted
               ? convertFloat(*value, *wanted)
               : ScalarArgument{DType::Float32,
                                std::bit_cast<uint32_t>(float(*value)), *value};
  auto convert = [&](auto value, DType dtype) {
    return isInteger(dtype) ? convertInteger(value, dtype)
                            : convertFloat(double(value), dtype);
  };
  if (const auto *value = std::get_if<int64_t>(&number.value))
    return convert(*value, wanted.value_or(DType::Int32));
  if (const auto *value = std::get_if<uint64_t>(&number.value))
    return convert(*value, wanted.value_or(DType::Int32));
  uint64_t truth = std::get<bool>(number.value);
  DType dtype = wanted.value_or(DType::Bool);
  return dtype == DType::Bool ? ScalarArgument{dtype, truth}
                              : convert(truth, dtype);
}

static Argument readNumber(const ParameterInfo &parameter, nb::handle object) {
  ConstantConstraint number = readNumber(object);
  if (parameter.isConstant && parameter.scalarType)
    raise(PyExc_TypeError, "a ct.Constant cannot also be a ct.ScalarInt64");
  if (parameter.isConstant)
    return number;
  return convertScalar(number, parameter.scalarType);
}

/// What has no parts and is not an array.
static Argument readValue(const ParameterInfo &parameter, nb::handle object) {
  if (isNumber(object))
    return readNumber(parameter, object);
  if (!object.is_none() && !PyUnicode_CheckExact(object.ptr()))
    if (nb::object names = getHelper("_interop", "name_enum_member")(object);
        !names.is_none())
      return ConstantConstraint{
          EnumMember{readString(names[0]), readString(names[1])}};
  if (object.is_none())
    return ConstantConstraint{};
  if (parameter.isConstant && PyUnicode_Check(object.ptr()))
    return ConstantConstraint{readString(object)};
  if (isNumPyScalar(object))
    if (nb::object item = object.attr("item")(); isNumber(item))
      return readNumber(parameter, item);
  if (nb::object name = getHelper("_interop", "name_dtype")(object);
      !name.is_none())
    if (std::optional<DType> dtype = parseDType(readString(name)))
      return ConstantConstraint{*dtype};

  raise(PyExc_TypeError,
        (parameter.isConstant ? "expected a number, a string, a dtype or None"
                              : "expected an array or a number") +
            (", not " + quoteTypeName(object)));
}

static uint16_t getAxisBits(const std::vector<int> &axes, int rank,
                            const char *keyword) {
  uint16_t bits = 0;
  for (int axis : axes) {
    if (axis < -rank || axis >= rank)
      raise(PyExc_ValueError, std::string(keyword) + " has the axis " +
                                  std::to_string(axis) + ", but its rank is " +
                                  std::to_string(rank));
    unsigned bit = 1U << (axis < 0 ? axis + rank : axis);
    if (bits & bit)
      raise(PyExc_ValueError, std::string(keyword) + " has an axis twice");
    bits |= bit;
  }
  return bits;
}

static void checkArray(const ParameterInfo &parameter,
                       const ArrayArgument &array) {
  if (parameter.isConstant)
    raise(PyExc_TypeError, "an array cannot be a constant");
  if (Result<> usable = runtime::checkArray(array); !usable)
    raise(PyExc_ValueError, usable.error().message);
  if (!runtime::fitsIndexType(array))
    raise(PyExc_OverflowError,
          "an extent or a stride does not fit int32; annotate the parameter "
          "with ct.IndexedWithInt64");
}

/// A negative ordinal stands for any device of its kind.
void LaunchArguments::noteLocation(const Location &next) {
  std::optional<Location> &all = common;
  if (all && all->kind != next.kind)
    raise(PyExc_ValueError, "it is on " + next.str() +
                                ", but the arrays before it are on " +
                                all->str());
  if (!all || all->ordinal < 0)
    all = next;
  hasPeers |= next.ordinal >= 0 && next.ordinal != all->ordinal;
}

/// Raises `error` again, with the argument's name if it is of a plain kind.
[[noreturn]] static void raiseAbout(const ParameterList &list, size_t index,
                                    nb::python_error &error) {
  for (PyObject *type :
       {PyExc_TypeError, PyExc_ValueError, PyExc_OverflowError})
    if (error.type().is(type))
      raise(type, "argument '" + list.parameters[index].name + "' of kernel '" +
                      list.kernel + "': " + nb::str(error.value()).c_str());
  throw std::move(error);
}

bool LaunchArguments::readArray(const ParameterInfo &parameter,
                                nb::handle object, ArrayArgument &array) {
  array.indexType = parameter.indexType;
  std::optional<TensorType> tensorType;
  std::optional<Location> found =
      python::readArray(object, array, keepAlive, tensorType);
  if (!found)
    return false;
  if (tensorType) {
    tensors.reserve(8);
    tensors.push_back({object, *tensorType, position});
  }
  checkArray(parameter, array);
  if (!parameter.isCompiled && !runtime::isSmall(array))
    array.indexType = DType::Int64;
  noteLocation(*found);
  if (parameter.staticExtents.empty() && parameter.staticStrides.empty())
    return true;
  int rank = int(array.rank);
  array.staticExtents =
      getAxisBits(parameter.staticExtents, rank, "static_shape_dims");
  array.staticStrides =
      getAxisBits(parameter.staticStrides, rank, "static_stride_dims");
  return true;
}

static void checkAlike(const ArrayArgument &first, const ArrayArgument &item) {
  if (item.dtype != first.dtype || item.rank != first.rank)
    raise(PyExc_TypeError, "the arrays of a list must have one dtype and rank");
  for (unsigned axis = 0; axis < first.rank; ++axis)
    if ((first.staticExtents >> axis & 1 &&
         item.shape[axis] != first.shape[axis]) ||
        (first.staticStrides >> axis & 1 &&
         item.strides[axis] != first.strides[axis]))
      raise(PyExc_ValueError, "its arrays differ on axis " +
                                  std::to_string(axis) + ", which is static");
}

/// A long list gets fresh memory, and to fault that in a page at a time would
/// take most of its launch. Linux before 5.14 just refuses.
static void reserveAndPageIn(std::vector<ArrayArgument> &arrays, size_t count) {
  constexpr size_t manyBytes = 1 << 20;
  arrays.reserve(count);
  if (size_t bytes = count * sizeof(ArrayArgument); bytes >= manyBytes) {
    auto *start = reinterpret_cast<char *>(arrays.data());
    size_t skipped = -reinterpret_cast<uintptr_t>(start) % getpagesize();
    madvise(start + skipped, bytes - skipped, MADV_POPULATE_WRITE);
  }
}

void LaunchArguments::readList(const ParameterInfo &parameter,
                               const nb::tuple &items) {
  if (items.empty())
    raise(PyExc_TypeError, "an empty list has no dtype");
  keepAlive.push_back(items);
  runtime::ListArgument list;
  reserveAndPageIn(list.items, items.size());
  ++position; // Its table comes first.
  for (nb::handle item : items) {
    if (!readArray(parameter, item, list.items.emplace_back()))
      raise(PyExc_TypeError, "a list holds only arrays, not " +
                                 quoteTypeName(item) + "; use a tuple");
    checkAlike(list.items.front(), list.items.back());
  }
  if (std::ranges::count(list.items, DType::Int64, &ArrayArgument::indexType))
    for (ArrayArgument &item : list.items)
      item.indexType = DType::Int64;
  values.emplace_back(std::move(list));
  ++position;
}

void LaunchArguments::readItems(const ParameterInfo &parameter,
                                const nb::tuple &items, std::string className,
                                unsigned depth) {
  using Length = ParameterInfo::Length;
  // The same as a signature's.
  constexpr unsigned maxDepth = 31;
  if (depth == maxDepth)
    raise(PyExc_ValueError, "tuples are nested more than 31 deep");
  if (parameter.length == Length::Fixed &&
      parameter.items.size() != items.size())
    raise(PyExc_TypeError, "expected a tuple of " +
                               std::to_string(parameter.items.size()) +
                               ", not of " + std::to_string(items.size()));
  values.emplace_back(
      runtime::TupleArgument{items.size(), std::move(className)});
  for (size_t i = 0; i < items.size(); ++i)
    read(parameter.length == Length::Unknown
             ? parameter
             : parameter.items[parameter.length == Length::Fixed ? i : 0],
         items[i], depth + 1);
}

void LaunchArguments::read(const ParameterInfo &parameter, nb::handle object,
                           unsigned depth) {
  if (isTriton)
    return readForTriton(parameter, object, depth);
  if (PyTuple_CheckExact(object.ptr()))
    return readItems(parameter, nb::borrow<nb::tuple>(object), {}, depth);
  if (PyList_Check(object.ptr()))
    return readList(parameter, nb::tuple(object));
  if (PyTuple_Check(object.ptr()))
    raise(PyExc_TypeError, "convert " + quoteTypeName(object) +
                               " to a plain tuple, or use a frozen dataclass");
  if (!isNumber(object) && !object.is_none()) {
    Argument &slot = values.emplace_back(std::in_place_type<ArrayArgument>);
    if (readArray(parameter, object, std::get<ArrayArgument>(slot))) {
      ++position;
      return;
    }
    values.pop_back();
    if (nb::hasattr(object.type(), "__dataclass_fields__")) {
      nb::object parts = getHelper("_dataclasses", "split_argument")(object);
      keepAlive.push_back(parts);
      return readItems(parameter, parts[1], readString(parts[0]), depth);
    }
  }
  values.push_back(readValue(parameter, object));
  position += std::holds_alternative<ScalarArgument>(values.back());
}

LaunchArguments::LaunchArguments(const ParameterList &list, nb::handle objects)
    : isTriton(list.isTriton) {
  nb::tuple items = readSequence(objects, "a kernel's arguments");
  size_t count = list.parameters.size();
  if (items.size() != count)
    raise(PyExc_TypeError, "kernel '" + list.kernel + "' takes " +
                               std::to_string(count) +
                               (count == 1 ? " argument" : " arguments") +
                               ", not " + std::to_string(items.size()));
  if (!items.is(objects))
    keepAlive.push_back(items);

  values.reserve(count);
  size_t index = 0;
  try {
    for (nb::handle object : items) {
      read(list.parameters[index], object, 0);
      ++index;
    }
  } catch (nb::python_error &error) {
    raiseAbout(list, index, error);
  }
  location = common.value_or(Location{});
  location.ordinal = std::max(location.ordinal, 0);
}

void LaunchArguments::noteWrites(const Artifact &artifact) const {
  const std::vector<bool> &written = artifact.writtenArguments;
  for (const Tensor &tensor : tensors)
    if (tensor.position < written.size() && written[tensor.position])
      noteWrite(tensor.object, tensor.type);
}

runtime::Grid python::readGrid(nb::handle object) {
  nb::tuple items = readSequence(object, "the grid");
  runtime::Grid grid{1, 1, 1};
  if (items.size() > grid.size())
    raise(PyExc_ValueError,
          "the grid has " + std::to_string(items.size()) + " axes; at most 3");
  size_t axis = 0;
  for (nb::handle item : items) {
    if (!PyLong_CheckExact(item.ptr()) && !PyIndex_Check(item.ptr()))
      raise(PyExc_TypeError,
            "the grid must hold integers, not " + quoteTypeName(item));
    // Saturates, and the launch then refuses it.
    grid[axis] = PyNumber_AsSsize_t(item.ptr(), nullptr);
    if (grid[axis++] == -1 && PyErr_Occurred())
      throw nb::python_error();
  }
  return grid;
}

void *python::readStream(nb::handle object) {
  nb::object handle = nb::borrow(object);
  if (!PyLong_Check(handle.ptr())) {
    // PyTorch's attribute, read here because it is the one in hot loops.
    static nb::handle name = PyUnicode_InternFromString("cuda_stream");
    handle = nb::getattr(object, name, nb::none());
  }
  if (!PyLong_Check(handle.ptr()))
    handle = getHelper("_interop", "find_stream_handle")(object);
  void *stream = PyLong_AsVoidPtr(handle.ptr());
  if (!stream && PyErr_Occurred())
    throw nb::python_error();
  return stream;
}
