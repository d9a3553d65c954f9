#ifndef TILEC_LIB_FRONTEND_TRITON_DESCRIPTORS_H
#define TILEC_LIB_FRONTEND_TRITON_DESCRIPTORS_H

#include "Triton/Pointers.h"

namespace tilec::frontend::triton {

/// A tensor descriptor: an array that is accessed a block at a time. A block
/// pointer is one of these, and the coordinates of a block.
struct Descriptor {
  /// A single Pointer, or the Array of a descriptor that the host made.
  Value memory;
  /// Tuples of int64; None if `memory` is an Array.
  Value shape;
  Value strides;
  Shape block;
  bool padsWithNaN = false;

  static std::optional<Descriptor> get(const Value &value);
  FailureOr<Value> pack(Builder &b) const;
  DType getDType() const;

  /// `self` is this, packed.
  FailureOr<Value> findAttribute(Builder &b, const Value &self,
                                 llvm::StringRef name) const;

  /// The elements of the block at the argument `offsets`.
  FailureOr<Elements> locate(Call &call) const;
};

/// From the array, the block's shape and the padding that the host passed.
FailureOr<Value> takeDescriptor(Builder &b, llvm::ArrayRef<Value> parts);

/// `tl.load` and `tl.store`, whose `pointer` is a block pointer.
FailureOr<Value> loadBlock(Call &call);
FailureOr<Value> storeBlock(Call &call);

} // namespace tilec::frontend::triton

#endif // TILEC_LIB_FRONTEND_TRITON_DESCRIPTORS_H
