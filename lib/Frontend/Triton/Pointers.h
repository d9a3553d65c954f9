#ifndef TILEC_LIB_FRONTEND_TRITON_POINTERS_H
#define TILEC_LIB_FRONTEND_TRITON_POINTERS_H

#include "Builtins/Arguments.h"
#include "Values/Elements.h"

namespace tilec::frontend::triton {

/// A pointer, or a tile of them: `base + offset + offsets`. The base stays
/// apart, so that what is known of an argument holds for every access to it.
///
/// The offsets are int64, and count elements of the base. Those are the
/// pointee, or else bytes: a tile that comes of addresses or of a narrower
/// pointee need not be a whole number of elements from its base.
struct Pointer {
  DType pointee;
  /// Of rank 0.
  Array base;
  Tile offset = Tile::getConstant(false, DType::Int64);
  /// Nothing for a single pointer.
  std::optional<Tile> offsets;

  /// Nothing unless `value` is a `Compound::Pointer`.
  static std::optional<Pointer> get(const Value &value);
  static FailureOr<Pointer> get(Call &call, llvm::StringRef name);
  static FailureOr<Pointer> fromAddresses(Builder &b, const Tile &addresses,
                                          DType pointee);

  FailureOr<Value> pack(Builder &b) const;
  ShapeRef getShape() const {
    return offsets ? offsets->getShape() : ShapeRef();
  }

  /// `distance` elements further on.
  FailureOr<Pointer> add(Builder &b, const Tile &distance) const;
  /// The same addresses, with another pointee.
  FailureOr<Pointer> retype(Builder &b, DType dtype) const;
  /// As int64.
  FailureOr<Tile> getAddresses(Builder &b) const;
  /// With its offsets rearranged or broadcast by `change`.
  FailureOr<Pointer>
  rearrange(Builder &b,
            llvm::function_ref<FailureOr<Tile>(const Tile &)> change) const;

  /// What it points to, broadcast to `shape`, where `mask` holds.
  FailureOr<Elements> locate(Builder &b, ShapeRef shape,
                             const std::optional<Tile> &mask) const;
};

/// `tl.where`, for pointers to one dtype.
FailureOr<Pointer> selectPointers(Builder &b, const Tile &condition,
                                  const Pointer &ifTrue,
                                  const Pointer &ifFalse);

/// An array of `dtype` that starts `offset` elements into `source`. Its extents
/// and strides have one dtype, which is that of its indices.
Array buildSubarray(Builder &b, const Array &source, const Tile &offset,
                    DType dtype, llvm::ArrayRef<Tile> extents = {},
                    llvm::ArrayRef<Tile> strides = {});

/// A tile of numbers or of pointers, with `change` applied to its shape.
FailureOr<Value>
rearrange(Call &call, llvm::StringRef name,
          llvm::function_ref<FailureOr<Tile>(const Tile &)> change);

/// The shape of a tile of numbers or of pointers; nothing for any other value.
std::optional<ShapeRef> findShape(const Value &value);

/// `value.to(type)`, between numbers and pointers too.
FailureOr<Value> castValue(Builder &b, const Value &value, const Value &type);

} // namespace tilec::frontend::triton

#endif // TILEC_LIB_FRONTEND_TRITON_POINTERS_H
