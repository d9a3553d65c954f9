#ifndef TILEC_PYTHON_ARGUMENTS_H
#define TILEC_PYTHON_ARGUMENTS_H

#include "Arrays.h"

#include "tilec/Runtime/Device.h"

#include <memory_resource>

namespace tilec::python {

/// How a Python value is read for one parameter.
struct ParameterInfo {
  std::string name;
  bool isConstant = false;
  /// Without one, a number is a bool, an int32 or a float32.
  std::optional<DType> scalarType;
  // Of an array, or of each array in a list. A negative axis counts from the
  // end.
  DType indexType = DType::Int32;
  std::vector<int> staticExtents;
  std::vector<int> staticStrides;

  /// What is known of a tuple.
  enum class Length : uint8_t {
    Unknown, ///< Each item is read as the whole would be.
    Fixed,   ///< `items` has one for each.
    Any,     ///< `items` has one for all.
  };
  Length length = Length::Unknown;
  std::vector<ParameterInfo> items;

  /// Whether code has been compiled for `indexType`. If not, an array whose
  /// offsets pass 2^31 takes Int64 instead.
  bool isCompiled = false;

  // The rest is of a Triton kernel.

  /// Replaces the dtype of a tensor, and lets an int be an address.
  std::optional<DType> pointee;
  /// Whether an integer that is 1 gets code of its own.
  bool specializesOne = false;
  /// Whether an integer or an address that is a multiple of 16 does.
  bool specializesAlignment = false;
};

struct ParameterList {
  std::string kernel;
  std::vector<ParameterInfo> parameters;
  /// Whether arguments are read by Triton's rules: an array is a pointer.
  bool isTriton = false;
};

/// The arguments of one launch.
class LaunchArguments {
  /// Holds `values` for most kernels. They are too large for malloc's quickest
  /// path.
  alignas(runtime::Argument) std::byte space[18 * sizeof(runtime::Argument)];
  std::pmr::monotonic_buffer_resource memory{space, sizeof(space)};

public:
  /// Raises, naming the argument, if the tuple or list `objects` does not suit
  /// `list`, or if its arrays are on more than one kind of device.
  LaunchArguments(const ParameterList &list, nb::handle objects);

  std::pmr::vector<runtime::Argument> values{&memory};
  /// Of the first array; the host if there are none.
  Location location;
  /// Whether some arrays are on other GPUs.
  bool hasPeers = false;
  const bool isTriton;

  bool hasArrays() const { return common.has_value(); }

  /// Tells the arrays' frameworks which of them `artifact` may have written.
  /// Triton does not, and its users' backward passes rely on that.
  void noteWrites(const Artifact &artifact) const;

private:
  /// Appends to `values`. `depth` counts the tuples around `object`.
  void read(const ParameterInfo &parameter, nb::handle object, unsigned depth);
  void readItems(const ParameterInfo &parameter, const nb::tuple &items,
                 std::string className, unsigned depth);
  void readList(const ParameterInfo &parameter, const nb::tuple &items);
  /// False if `object` is not an array.
  bool readArray(const ParameterInfo &parameter, nb::handle object,
                 runtime::ArrayArgument &array);
  /// Raises if the arrays so far are somewhere else.
  void noteLocation(const Location &next);

  // TritonArguments.cpp has these. The last two are false if `object` is not of
  // their kind.
  void readForTriton(const ParameterInfo &parameter, nb::handle object,
                     unsigned depth);
  void readTritonTuple(const ParameterInfo &parameter, nb::handle object,
                       unsigned depth);
  void readDescriptor(const ParameterInfo &parameter, nb::handle object,
                      unsigned depth);
  void readWrappedPointer(nb::handle object, runtime::ArrayArgument &pointer);
  bool readPointer(const ParameterInfo &parameter, nb::handle object,
                   runtime::ArrayArgument &pointer);
  bool readReach(nb::handle object, runtime::ArrayArgument &array,
                 Reach &reach);

  /// Of the arrays so far.
  std::optional<Location> common;

  struct Tensor {
    nb::handle object;
    TensorType type;
    /// Among the arguments in the kernel's IR.
    size_t position;
  };
  std::pmr::vector<Tensor> tensors{&memory};
  /// The position in the IR of the next argument.
  size_t position = 0;
  KeepAlive keepAlive;
};

inline bool isNumber(nb::handle object) {
  return PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr());
}

/// A bool, an int or a float, as a constant.
ConstantConstraint readNumber(nb::handle number);

/// With no `wanted`, a number is a bool, an int32 or a loose float.
runtime::ScalarArgument convertScalar(const ConstantConstraint &number,
                                      std::optional<DType> wanted);

/// Up to three ints; missing axes are 1.
runtime::Grid readGrid(nb::handle object);

/// The vendor's handle, from an int or a stream object of a GPU library.
void *readStream(nb::handle object);

} // namespace tilec::python

#endif // TILEC_PYTHON_ARGUMENTS_H
