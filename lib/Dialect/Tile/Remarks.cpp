#include "tilec/Dialect/Tile/Remarks.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilec;
using llvm::formatv;

void tile::missed(Operation *op, const Twine &text) {
  emitRemark(op->getLoc(), text);
}

BlockArgument tile::getParameter(Value array) {
  while (auto part = array.getDefiningOp<tile::SubarrayOp>())
    array = part.getSource();
  auto argument = dyn_cast<BlockArgument>(array);
  return argument && isa<tile::KernelOp>(argument.getOwner()->getParentOp())
             ? argument
             : nullptr;
}

std::string tile::getArrayName(Value array) {
  BlockArgument parameter = getParameter(array);
  auto name = parameter ? dyn_cast<NameLoc>(parameter.getLoc()) : nullptr;
  return name ? name.getName().str() : "an array";
}

std::string tile::blameArray(Value array, int64_t wanted) {
  auto type = cast<tile::ArrayType>(array.getType());
  std::string name = getArrayName(array);
  int64_t bytes = wanted * tile::getElementBytes(type.getElementType());
  ArrayRef<tile::Quantity> strides = type.getStrides();
  const auto *unit = llvm::find(strides, tile::Quantity::exactly(1));
  if (unit == strides.end())
    return formatv("no stride of {0} is known to be 1. Pass a contiguous "
                   "array, or write ::1 in the signature",
                   name);
  auto blame = [&](const Twine &what, StringRef cure) {
    return formatv("{0} of {1} is not known to be a multiple of {2} bytes. "
                   "{3}, or write @16 in the signature",
                   what.str(), name, bytes, cure)
        .str();
  };
  if (type.getAlign() < bytes)
    return blame("the address", "Align it");
  for (auto [axis, stride] : llvm::enumerate(strides))
    if (&stride != unit && !type.getExtents()[axis].is(1) &&
        !stride.isMultipleOf(wanted))
      return blame("the stride of axis " + Twine(axis), "Pad the rows");
  if (size_t axis = unit - strides.begin();
      !type.getExtents()[axis].isMultipleOf(wanted))
    return blame("the length of axis " + Twine(axis), "Pad that axis");
  return "";
}
