#include "tilec/Conversion/Common/KernelArguments.h"

using namespace llvm;

namespace tilec {

Values ArrayValue::flatten() const {
  Values flat = {pointer};
  flat.append(extents);
  flat.append(strides);
  return flat;
}

SmallVector<Type *> getFlatArgumentTypes(tile::KernelOp kernel,
                                         const ElementEmitter &elements,
                                         PointerType *pointerType) {
  SmallVector<Type *> types;
  for (mlir::Type type : kernel.getArgumentTypes()) {
    if (auto array = dyn_cast<tile::ArrayType>(type)) {
      types.push_back(pointerType);
      types.append(size_t(2) * array.getRank(),
                   elements.getType(array.getIndexType()));
    } else if (type.isInteger(1)) {
      types.push_back(Type::getInt8Ty(pointerType->getContext()));
    } else {
      types.push_back(elements.getType(type));
    }
  }
  return types;
}

ArrayValue takeArray(tile::ArrayType type, ValuesRef &flat) {
  auto take = [&](ArrayRef<tile::Quantity> quantities) {
    Values values;
    for (tile::Quantity quantity : quantities) {
      Value *passed = flat.consume_front();
      values.push_back(quantity.isExact ? ConstantInt::getSigned(
                                              passed->getType(), quantity.value)
                                        : passed);
    }
    return values;
  };
  return {flat.consume_front(), take(type.getExtents()),
          take(type.getStrides())};
}

ArrayValue getSubarray(IRBuilderBase &b, tile::SubarrayOp op,
                       const ArrayValue &source, ValuesRef rest) {
  unsigned bytes =
      tile::getElementBytes(op.getSource().getType().getElementType());
  Value *pointer =
      b.CreateGEP(b.getIntNTy(8 * bytes), source.pointer, rest.front());
  // The extents and strides follow the offset as they would the pointer.
  ArrayValue part = takeArray(op.getType(), rest);
  part.pointer = pointer;
  return part;
}

Value *getPointerAt(IRBuilderBase &b, Value *address, unsigned addressSpace) {
  // LLVM would otherwise take what is offset from 0 to point at nothing.
  b.GetInsertBlock()->getParent()->addFnAttr(Attribute::NullPointerIsValid);
  return b.CreateIntToPtr(address, b.getPtrTy(addressSpace));
}

KernelArguments unflattenArguments(IRBuilderBase &b, tile::KernelOp kernel,
                                   ValuesRef flat) {
  KernelArguments arguments;
  for (mlir::Value argument : kernel.getArguments()) {
    if (auto type = dyn_cast<tile::ArrayType>(argument.getType()))
      arguments.arrays[argument] = takeArray(type, flat);
    else if (argument.getType().isInteger(1))
      arguments.scalars[argument] = b.CreateIsNotNull(flat.consume_front());
    else
      arguments.scalars[argument] = flat.consume_front();
  }
  return arguments;
}

} // namespace tilec
