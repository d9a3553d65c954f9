#ifndef TILEC_RUNTIME_ARGUMENT_H
#define TILEC_RUNTIME_ARGUMENT_H

#include "tilec/Artifact/Signature.h"

#include <array>
#include <span>

namespace tilec::runtime {

/// A view of memory that the caller owns, on the host or on a GPU.
struct ArrayArgument {
  static constexpr unsigned maxRank = 16;

  /// The element whose indices are all zero.
  void *data = nullptr;
  DType dtype = DType::Float32;
  /// How the kernel takes the extents and strides: Int32 or Int64.
  DType indexType = DType::Int32;
  bool readOnly = false;
  /// A bit for each axis whose extent, or stride, is to be compiled in.
  uint16_t staticExtents = 0;
  uint16_t staticStrides = 0;
  unsigned rank = 0;
  std::array<int64_t, maxRank> shape;
  /// In elements; may be zero or negative.
  std::array<int64_t, maxRank> strides;
  /// The kernel takes one address, `pointerOffset` elements after `data`. The
  /// rest describes the memory that it may reach from there: a dense vector.
  bool isPointer = false;
  /// A derived signature promises a pointer's alignment only if this is set.
  bool promisesAlignment = true;
  int64_t pointerOffset = 0;

  /// Makes this a pointer to `address`, which may reach the bytes from `begin`
  /// to `end`. The dtype must be set.
  void pointAt(uintptr_t address, uintptr_t begin, uintptr_t end);
  /// The same where nothing is known of the memory, which may then be any.
  void pointAt(uintptr_t address);
  bool isUnbounded() const;

  /// What the kernel gets.
  uintptr_t getAddress() const {
    return reinterpret_cast<uintptr_t>(data) +
           (pointerOffset ? pointerOffset * getByteSize(dtype) : 0);
  }
  bool empty() const;
};

struct ScalarArgument {
  DType dtype;
  /// The value as it lies in memory, in the low bytes.
  uint64_t bits;
  /// The Python float that a Float32 was rounded from, if it was. A launch
  /// passes this instead where the kernel's parameter is loose.
  std::optional<double> unrounded;
  /// What a derived signature promises of an integer, which must be true.
  enum class Promise : uint8_t { None, One, MultipleOf16 };
  Promise promise = Promise::None;
};

/// One array or more, of one dtype, rank and index type, that agree in their
/// static extents and strides.
struct ListArgument {
  std::vector<ArrayArgument> items;
  /// Where the kernel finds `describeItems()`. A launch sets it while it runs.
  mutable const void *table = nullptr;

  /// A row for each item: how many elements it starts after the first item, its
  /// extents, then its strides.
  std::vector<int64_t> describeItems() const;
  /// `table` as the matrix that the kernel takes.
  ArrayArgument getTable() const;
};

/// Opens a tuple or an instance of a dataclass, whose items come next.
struct TupleArgument {
  size_t size = 0;
  /// As in TupleConstraint.
  std::string className;
  /// Of the items of a named tuple. They follow from its class.
  std::vector<std::string> names;
};

using Argument = std::variant<ArrayArgument, ScalarArgument, ConstantConstraint,
                              ListArgument, TupleArgument>;
/// What a launch gives for the parameters of a kernel, in the order in which it
/// is written: `x, (4, y)` is an array, a tuple of 2, a scalar and an array.
using Arguments = std::span<const Argument>;

/// An array alone, the items of a list, or nothing.
inline std::span<const ArrayArgument> getArrays(const Argument &argument) {
  if (const auto *array = std::get_if<ArrayArgument>(&argument))
    return {array, 1};
  if (const auto *list = std::get_if<ListArgument>(&argument))
    return list->items;
  return {};
}

/// The parameter, counted from 1, that `arguments[index]` is or is a part of.
size_t getPosition(Arguments arguments, size_t index);

/// What the argument at `position` of the kernel's IR comes from. Constants and
/// tuples have no position there, and a list has two. Null if there is none.
const Argument *findPassed(Arguments arguments, size_t position);

/// cuTile's argument layout, with each value in the low bytes of its own slot:
/// a scalar's value; an array's address, extents and strides; a pointer's
/// address; no constants. A list is two arrays: its table, then its first item.
std::vector<uint64_t> packArguments(Arguments arguments);

/// The same with no allocation. Gives the number of slots, of which those past
/// the end of `room` are left out.
size_t packArguments(Arguments arguments, std::span<uint64_t> room);

/// Fails if no kernel can take `array`: an extent is negative, or its address
/// is null or not a multiple of the element's size.
Result<> checkArray(const ArrayArgument &array);

/// Whether every extent and stride of `array` fits its index type.
bool fitsIndexType(const ArrayArgument &array);

/// As ArrayConstraint::isSmall.
bool isSmall(const ArrayArgument &array);

/// False only if no two indices name one element.
bool mayOverlapItself(const ArrayArgument &array);

/// True only if no two arguments share a byte. It is quick, and knows nothing
/// of lists, or of arrays that interleave.
bool arePlainlyDisjoint(Arguments arguments);

/// False only if the arrays share no byte. Arrays that interleave, such as two
/// ranges of columns of one matrix, are found to be disjoint.
bool mayOverlap(const ArrayArgument &lhs, const ArrayArgument &rhs);

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_ARGUMENT_H
