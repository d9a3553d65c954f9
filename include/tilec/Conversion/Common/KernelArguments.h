#ifndef TILEC_CONVERSION_COMMON_KERNELARGUMENTS_H
#define TILEC_CONVERSION_COMMON_KERNELARGUMENTS_H

#include "tilec/Conversion/Common/ElementEmitter.h"
#include "tilec/Dialect/Tile/Ops.h"

/// The arguments of a kernel, as every target passes them: a scalar by value,
/// a bool as one byte, and an array as its pointer, all its extents and then
/// all its strides, whether or not its type fixes them.
namespace tilec {

/// An array at run time. Extents and strides count elements, have the array's
/// index type, and are constants where the type gives their value.
struct ArrayValue {
  llvm::Value *pointer = nullptr;
  Values extents;
  Values strides;

  /// In the order in which they are passed.
  Values flatten() const;
};

/// Each block argument of a kernel, in one map or the other.
struct KernelArguments {
  llvm::DenseMap<mlir::Value, llvm::Value *> scalars;
  llvm::DenseMap<mlir::Value, ArrayValue> arrays;
};

/// The types of the flattened arguments, with arrays in `pointerType`.
llvm::SmallVector<llvm::Type *>
getFlatArgumentTypes(tile::KernelOp kernel, const ElementEmitter &elements,
                     llvm::PointerType *pointerType);

/// Removes one flattened array from the front of `flat`.
ArrayValue takeArray(tile::ArrayType type, ValuesRef &flat);

/// The result of `op`, given its source and the `rest` of its operands.
ArrayValue getSubarray(llvm::IRBuilderBase &b, tile::SubarrayOp op,
                       const ArrayValue &source, ValuesRef rest);

/// The pointer of a `tile.from_address`.
llvm::Value *getPointerAt(llvm::IRBuilderBase &b, llvm::Value *address,
                          unsigned addressSpace);

/// Regroups values that have the types above.
KernelArguments unflattenArguments(llvm::IRBuilderBase &b,
                                   tile::KernelOp kernel, ValuesRef flat);

} // namespace tilec

#endif // TILEC_CONVERSION_COMMON_KERNELARGUMENTS_H
