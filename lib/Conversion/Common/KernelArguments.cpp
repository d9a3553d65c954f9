#include "tilec/Conversion/Common/KernelArguments.h"

using namespace llvm;

namespace tilec {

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

KernelArguments unflattenArguments(IRBuilderBase &b, tile::KernelOp kernel,
                                   ValuesRef flat) {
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

  KernelArguments arguments;
  for (mlir::Value argument : kernel.getArguments()) {
    Value *first = flat.consume_front();
    if (auto type = dyn_cast<tile::ArrayType>(argument.getType()))
      arguments.arrays[argument] = {first, take(type.getExtents()),
                                    take(type.getStrides())};
    else
      arguments.scalars[argument] =
          argument.getType().isInteger(1) ? b.CreateIsNotNull(first) : first;
  }
  return arguments;
}

} // namespace tilec
