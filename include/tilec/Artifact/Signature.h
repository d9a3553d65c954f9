#ifndef TILEC_ARTIFACT_SIGNATURE_H
#define TILEC_ARTIFACT_SIGNATURE_H

#include "tilec/Support/DType.h"
#include "tilec/Support/Error.h"

#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// What a kernel is compiled for: the type of each parameter, and what every
/// launch promises about it.
///
///   matmul(float16[:,::1]@16, float16[:,::1]@16, out=float16[:,:], 128, 1e-5)
///
/// docs/command-line.md has the whole syntax. Every signature prints, and
/// parses back to an equal one.
namespace tilec {

/// What is promised of an extent or a stride, in elements.
struct Quantity {
  std::optional<int64_t> constant;
  /// Positive. Has no meaning when there is a constant.
  int64_t divisor = 1;

  bool admits(int64_t value) const {
    return constant ? value == *constant : value % divisor == 0;
  }
  bool operator==(const Quantity &other) const {
    return constant == other.constant && (constant || divisor == other.divisor);
  }
};

struct AxisConstraint {
  Quantity extent;
  Quantity stride;
  /// Inclusive. Without one, the stride may be negative.
  std::optional<int64_t> strideLowerBound;

  bool operator==(const AxisConstraint &) const = default;
};

struct ArrayConstraint {
  DType dtype = DType::Float32;
  std::vector<AxisConstraint> axes;
  /// The address is a multiple of this many bytes, and always of the element's
  /// size.
  int64_t baseAlignment = 1;
  /// The type of extents and strides: Int32 or Int64.
  DType indexType = DType::Int32;
  /// Two arrays may overlap only if they have a group in common.
  std::vector<std::string> aliasGroups;
  /// Two indices may name one element, as with a stride of zero.
  bool mayOverlapItself = false;
  /// The kernel reads each exact stride as a constant. Otherwise no stride is
  /// one, so that whether it compiles does not depend on a launch's layout.
  bool hasStaticStrides = false;
  /// The number of elements, and each one's offset from the first, fit int32.
  /// The frontend adds this promise for a kernel that reads 32-bit strides.
  bool isSmall = false;
  /// A bare address, as Triton's kernels take, written `*float16`. It has no
  /// axes. Of the memory that it reaches, `isSmall` promises under 2^31 bytes.
  bool isPointer = false;

  /// Adds the promises of `@bytes`: the address, the length of a unit-stride
  /// axis and all other strides are multiples of `bytes`.
  void alignTo(int64_t bytes);

  std::string str() const;
  bool operator==(const ArrayConstraint &) const = default;
};

/// A scalar that is passed at launch.
struct ScalarConstraint {
  DType dtype;
  /// A Python float, written `float`. It is passed as `dtype`, which is
  /// Float64, but is a float32 until it meets a float64. The frontend makes it
  /// a plain float32 if it never does.
  bool isLoose = false;
  /// The integer is a multiple of this, written `int32@16`.
  int64_t divisor = 1;
  /// The integer is 1, written `int32(1)`. It is passed like any other, so that
  /// a caller need not know, and the kernel reads it as a constant.
  bool isOne = false;

  bool operator==(const ScalarConstraint &) const = default;
};

/// A member of an enumeration, whose class the kernel's host finds by name.
struct EnumMember {
  std::string className;
  std::string name;

  bool operator==(const EnumMember &) const = default;
};

/// A function or any other Python object, which the kernel's host finds by
/// name.
struct NamedObject {
  std::string name;

  bool operator==(const NamedObject &) const = default;
};

/// A value that is compiled in. `std::monostate` is None, and `uint64_t` holds
/// only integers too large for `int64_t`.
struct ConstantConstraint {
  std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string,
               DType, EnumMember, NamedObject>
      value;

  /// 1, True and 1.0 all differ; floats are compared by their bits.
  bool operator==(const ConstantConstraint &other) const;
};

/// Any number of like arrays.
struct ListConstraint {
  ArrayConstraint element;
  /// The groups of the list's own storage.
  std::vector<std::string> aliasGroups;
  bool elementsMayAlias = false;

  bool operator==(const ListConstraint &) const = default;
};

struct Parameter;

/// A tuple, or the fields of an instance of a dataclass or a named tuple.
struct TupleConstraint {
  /// The class of Triton's host descriptors. The items are an array, a tuple of
  /// constants (the block's shape) and the padding, 'zero' or 'nan'.
  static constexpr std::string_view descriptorClass = "TensorDescriptor";

  std::vector<Parameter> items;
  /// Empty for a plain tuple.
  std::string className;

  bool operator==(const TupleConstraint &other) const;
};

using Constraint =
    std::variant<ScalarConstraint, ArrayConstraint, ConstantConstraint,
                 ListConstraint, TupleConstraint>;

struct Parameter {
  Constraint constraint;
  /// Empty, unless it was given as `name=`.
  std::string name;

  /// The constraint if it is a `T`, or null.
  template <typename T>
  const T *as() const {
    return std::get_if<T>(&constraint);
  }

  std::string str() const;
  bool operator==(const Parameter &) const = default;
};

struct Signature {
  /// The kernel's name in its source.
  std::string kernel;
  std::vector<Parameter> parameters;

  /// Parses `kernel(parameters)`. Errors are of the kind Argument.
  static Result<Signature> parse(std::string_view text);
  /// Parses the text between the parentheses.
  static Result<Signature> parse(std::string kernel,
                                 std::string_view parameters);

  std::string str() const;
  /// The text between the parentheses.
  std::string parametersStr() const;

  bool operator==(const Signature &) const = default;
};

} // namespace tilec

#endif // TILEC_ARTIFACT_SIGNATURE_H
