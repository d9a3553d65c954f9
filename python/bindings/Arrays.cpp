#include "Arrays.h"

#include "DLPack.h"
#include "ObjectMemo.h"

#include "tilec/Runtime/Device.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>

using namespace tilec;
using namespace tilec::python;
using runtime::ArrayArgument;

std::string Location::str() const {
  if (kind == Kind::Host)
    return "the host";
  return (kind == Kind::CUDA ? "CUDA device " : "HIP device ") +
         std::to_string(ordinal);
}

namespace {

/// The fast ways in that a type offers.
struct TypeTraits {
  /// In the order of `kindNames`.
  enum Kind : uint8_t { NumPy, Masked, Scalar, Torch, Immutable, Other };

  Kind kind = Other;
  const dlpack::ExchangeAPI *exchange = nullptr;
  TensorType tensor;
};

/// What _interop.py calls each kind.
constexpr std::array kindNames = {"numpy", "masked",    "scalar",
                                  "torch", "immutable", "other"};

/// How every `numpy.ndarray` begins, in NumPy's C ABI 1 and 2. The buffer
/// protocol is slower, and does not carry bfloat16.
struct NumPyArray {
  static constexpr int contiguousFlags = 0x3;
  static constexpr int writeableFlag = 0x400;

  PyObject header;
  char *data;
  int rank;
  const Py_ssize_t *shape;
  const Py_ssize_t *strides;
  PyObject *base;
  PyObject *dtype;
  int flags;
};

} // namespace

static const dlpack::ExchangeAPI *findExchangeAPI(nb::handle type) {
  constexpr const char *name = "dlpack_exchange_api";
  nb::object capsule =
      nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), name))
    return nullptr;
  const auto *api = static_cast<const dlpack::ExchangeAPI *>(
      PyCapsule_GetPointer(capsule.ptr(), name));
  while (api && api->major != dlpack::majorVersion)
    api = api->older;
  return api && api->describe ? api : nullptr;
}

static TypeTraits getTraits(nb::handle object) {
  static auto &memo = *new ObjectMemo<TypeTraits>;
  return memo.get(object.type().ptr(), [&](nb::handle type) {
    std::string name =
        readString(getHelper("_interop", "classify_array_type")(type));
    auto kind = TypeTraits::Kind(std::ranges::find(kindNames, name) -
                                 kindNames.begin());
    return TypeTraits{kind, findExchangeAPI(type),
                      kind == TypeTraits::Torch ? TensorType::of(object)
                                                : TensorType()};
  });
}

bool python::isNumPyScalar(nb::handle object) {
  return getTraits(object).kind == TypeTraits::Scalar;
}

static DType parseElementType(const std::string &name) {
  std::optional<DType> dtype = parseDType(name);
  if (!dtype || getBitWidth(*dtype) < 8)
    raise(PyExc_TypeError, "arrays of " + name + " are not supported");
  return *dtype;
}

static DType convertNumPyDType(nb::handle dtype) {
  static auto &memo = *new ObjectMemo<DType>;
  // A dtype prints as its name only if it has this machine's byte order.
  return memo.get(dtype.ptr(), [](nb::handle dtype) {
    return parseElementType(nb::str(dtype).c_str());
  });
}

DType python::getNumPyDType(nb::handle object) {
  return convertNumPyDType(object.attr("dtype"));
}

/// Sets the axes of `array`, whose dtype is set. Each stride counts `unit`
/// bytes; null `strides` mean contiguous.
template <typename Int>
static void setAxes(ArrayArgument &array, int64_t rank, const Int *shape,
                    const Int *strides, int64_t unit) {
  if (rank < 0 || rank > ArrayArgument::maxRank)
    raise(PyExc_ValueError, "its rank is " + std::to_string(rank) +
                                ", and the limit is " +
                                std::to_string(ArrayArgument::maxRank));
  array.rank = rank;
  int shift = std::countr_zero(getByteSize(array.dtype)) -
              std::countr_zero(uint64_t(unit));
  uint64_t contiguous = 1;
  for (int64_t axis = rank - 1; axis >= 0; --axis) {
    array.shape[axis] = shape[axis];
    array.strides[axis] = strides ? strides[axis] >> shift : contiguous;
    contiguous *= shape[axis];
    if (strides && shape[axis] > 1 &&
        array.strides[axis] << shift != strides[axis])
      raise(PyExc_ValueError, "its stride of " + std::to_string(strides[axis]) +
                                  " bytes is not a whole number of elements");
  }
}

static Location readNumPy(nb::handle object, ArrayArgument &array) {
  const auto &source = *reinterpret_cast<const NumPyArray *>(object.ptr());
  array.dtype = convertNumPyDType(source.dtype);
  array.data = source.data;
  array.readOnly = !(source.flags & NumPyArray::writeableFlag);
  setAxes(array, source.rank, source.shape, source.strides, 1);
  return {};
}

static DType getElementType(const dlpack::Tensor &tensor) {
  using Code = dlpack::TypeCode;
  struct Row {
    Code code;
    uint8_t bits;
    DType dtype;
  };
  static constexpr Row rows[] = {
      {Code::Float, 32, DType::Float32},
      {Code::Float, 16, DType::Float16},
      {Code::BFloat, 16, DType::BFloat16},
      {Code::Float, 64, DType::Float64},
      {Code::Int, 32, DType::Int32},
      {Code::Int, 64, DType::Int64},
      {Code::Int, 16, DType::Int16},
      {Code::Int, 8, DType::Int8},
      {Code::UInt, 8, DType::UInt8},
      {Code::UInt, 16, DType::UInt16},
      {Code::UInt, 32, DType::UInt32},
      {Code::UInt, 64, DType::UInt64},
      {Code::Bool, 8, DType::Bool},
      {Code::Float8E4M3FN, 8, DType::Float8E4M3FN},
      {Code::Float8E5M2, 8, DType::Float8E5M2},
      {Code::Float8E4M3FNUZ, 8, DType::Float8E4M3FNUZ},
      {Code::Float8E5M2FNUZ, 8, DType::Float8E5M2FNUZ},
      {Code::Float8E8M0FNU, 8, DType::Float8E8M0FNU},
  };
  for (const Row &row : rows)
    if (row.code == tensor.code && row.bits == tensor.bits && tensor.lanes == 1)
      return row.dtype;
  raise(PyExc_TypeError, "its dtype is not supported (DLPack type code " +
                             std::to_string(int(tensor.code)) + ", " +
                             std::to_string(tensor.bits * tensor.lanes) +
                             " bits)");
}

static Location readTensor(const dlpack::Tensor &tensor, ArrayArgument &array) {
  array.dtype = getElementType(tensor);
  array.data = static_cast<char *>(tensor.data) + tensor.byteOffset;
  setAxes(array, tensor.rank, tensor.shape, tensor.strides,
          getByteSize(array.dtype));
  switch (tensor.deviceType) {
  case dlpack::DeviceType::CPU:
  case dlpack::DeviceType::CUDAHost:
  case dlpack::DeviceType::ROCmHost:
    return {};
  case dlpack::DeviceType::CUDA:
  case dlpack::DeviceType::CUDAManaged:
    return {Location::Kind::CUDA, tensor.deviceId};
  case dlpack::DeviceType::ROCm:
    return {Location::Kind::HIP, tensor.deviceId};
  }
  raise(PyExc_ValueError,
        "it is not on the host, CUDA or HIP (DLPack device type " +
            std::to_string(int(tensor.deviceType)) + ")");
}

/// The capsule is left unconsumed, so its own destructor ends the loan.
static Location readCapsule(nb::handle capsule, ArrayArgument &array) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor"))
    return readTensor(*static_cast<const dlpack::Tensor *>(
                          PyCapsule_GetPointer(capsule.ptr(), "dltensor")),
                      array);
  const auto *managed = static_cast<const dlpack::VersionedTensor *>(
      PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
  if (!managed || managed->major != dlpack::majorVersion) {
    PyErr_Clear();
    raise(PyExc_TypeError, "its __dlpack__ gave no tensor of DLPack 0 or 1");
  }
  // Writes to a copy would be lost.
  array.readOnly = managed->flags & (dlpack::VersionedTensor::readOnlyFlag |
                                     dlpack::VersionedTensor::copiedFlag);
  return readTensor(managed->tensor, array);
}

/// Reads the tuple that _interop.py makes of an array.
static void readDescription(nb::handle description, ArrayArgument &array) {
  auto shape = nb::cast<std::vector<int64_t>>(description[3]);
  auto strides = nb::cast<std::vector<int64_t>>(description[4]);
  array.dtype = parseElementType(readString(description[0]));
  array.data = PyLong_AsVoidPtr(nb::object(description[1]).ptr());
  if (PyErr_Occurred())
    throw nb::python_error();
  array.readOnly = nb::cast<bool>(description[2]);
  setAxes(array, int64_t(shape.size()), shape.data(),
          strides.empty() ? nullptr : strides.data(), 1);
}

static Location readCUDAInterface(nb::handle object, ArrayArgument &array) {
  readDescription(getHelper("_interop", "describe_cuda_array")(object), array);
  // An empty array has no address by which to find its device.
  return {Location::Kind::CUDA,
          array.empty() ? -1 : unwrap(runtime::findCUDADevice(array.data))};
}

/// Of a StandIn of _tracing.py, which is compiled for and never launched on.
static Location readStandIn(nb::handle description, ArrayArgument &array) {
  auto shape = nb::cast<std::vector<int64_t>>(description[2]);
  auto strides = nb::cast<std::vector<int64_t>>(description[3]);
  array.dtype = parseElementType(readString(description[0]));
  array.data = reinterpret_cast<void *>(nb::cast<uintptr_t>(description[1]));
  setAxes(array, int64_t(shape.size()), shape.data(),
          strides.empty() ? nullptr : strides.data(), getByteSize(array.dtype));
  return {};
}

static Location readBuffer(nb::handle view, ArrayArgument &array) {
  array.dtype = parseElementType(
      readString(getHelper("_interop", "name_buffer_dtype")(view)));
  Py_buffer buffer;
  if (PyObject_GetBuffer(view.ptr(), &buffer, PyBUF_RECORDS_RO) != 0)
    throw nb::python_error();
  // The view has its own hold on the memory, the shape and the strides.
  Py_buffer source = buffer;
  PyBuffer_Release(&buffer);
  array.data = source.buf;
  array.readOnly = source.readonly;
  setAxes(array, source.ndim, source.shape, source.strides, 1);
  return {};
}

/// By the first protocol that `object` has.
static std::optional<Location> readExported(nb::handle object,
                                            const TypeTraits &traits,
                                            ArrayArgument &array,
                                            KeepAlive &keepAlive) {
  if (traits.exchange) {
    dlpack::Tensor tensor;
    if (traits.exchange->describe(object.ptr(), &tensor) == 0)
      return readTensor(tensor, array);
    nb::python_error error;
    if (traits.kind == TypeTraits::Torch)
      checkTensor(object, traits.tensor, nullptr);
    if (!error.matches(PyExc_Exception))
      throw std::move(error);
    std::string cause = nb::str(error.value()).c_str();
    raise(PyExc_ValueError,
          "it cannot lend its memory: " + cause.substr(0, cause.find('\n')));
  }
  if (traits.kind == TypeTraits::Scalar || PyType_Check(object.ptr()))
    return std::nullopt;

  if (nb::hasattr(object, "__dlpack__"))
    return readCapsule(
        keepAlive.emplace_back(getHelper("_interop", "export_dlpack")(object)),
        array);
  if (nb::hasattr(object, "__cuda_array_interface__"))
    return readCUDAInterface(object, array);
  if (PyObject_CheckBuffer(object.ptr())) {
    nb::object view = nb::steal(PyMemoryView_FromObject(object.ptr()));
    if (!view)
      throw nb::python_error();
    return readBuffer(keepAlive.emplace_back(std::move(view)), array);
  }
  if (nb::hasattr(object.type(), "_tilec_stand_in"))
    return readStandIn(object.attr("_tilec_stand_in"), array);
  return std::nullopt;
}

std::optional<Location>
python::readArray(nb::handle object, ArrayArgument &array, KeepAlive &keepAlive,
                  std::optional<TensorType> &tensorType) {
  TypeTraits traits = getTraits(object);
  if (traits.kind == TypeTraits::NumPy)
    return readNumPy(object, array);
  if (traits.kind == TypeTraits::Masked)
    raise(PyExc_ValueError, "it is masked; pass its data and its mask apart");
  if (traits.kind == TypeTraits::Torch) {
    tensorType = traits.tensor;
    // Some subclasses warn when they are asked for an address.
    if (!traits.tensor.offset)
      checkTensor(object, traits.tensor, nullptr);
  }
  std::optional<Location> location =
      readExported(object, traits, array, keepAlive);
  if (traits.tensor.offset)
    checkTensor(object, traits.tensor, &array);
  array.readOnly |= traits.kind == TypeTraits::Immutable;
  return location;
}

static Reach getSpan(const ArrayArgument &array) {
  auto address = reinterpret_cast<uintptr_t>(array.data);
  if (array.empty())
    return {address, address};
  int64_t size = getByteSize(array.dtype);
  Reach span{address, address + size};
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    int64_t bytes = (array.shape[axis] - 1) * array.strides[axis] * size;
    (bytes < 0 ? span.begin : span.end) += bytes;
  }
  return span;
}

Reach python::findReach(nb::handle object, const ArrayArgument &array,
                        std::optional<TensorType> tensorType) {
  if (tensorType && array.data)
    return findStorage(object, *tensorType, array);
  Reach span = getSpan(array);
  if (getTraits(object).kind != TypeTraits::NumPy)
    return span;
  // NumPy makes the base of a view the array that owns the memory.
  nb::handle base = reinterpret_cast<const NumPyArray *>(object.ptr())->base;
  if (!base || getTraits(base).kind != TypeTraits::NumPy)
    return span;
  const auto &owner = *reinterpret_cast<const NumPyArray *>(base.ptr());
  if (!(owner.flags & NumPyArray::contiguousFlags))
    return span;
  auto begin = reinterpret_cast<uintptr_t>(owner.data);
  return {std::min(span.begin, begin),
          std::max(span.end, begin + nb::cast<size_t>(base.attr("nbytes")))};
}
