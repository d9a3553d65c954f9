#include "Emission.h"

using namespace llvm;

namespace tilec::tilecpu {

Buffer Emission::getBuffer(mlir::Operation *op, unsigned number,
                           mlir::Value tile) const {
  auto offsets = op->getAttrOfType<mlir::DenseI64ArrayAttr>(offsetsName);
  return {uint64_t(offsets[number]),
          elements.getType(tile.getType()),
          {getAllBits(tile)}};
}

const Buffer *Emission::findBuffer(mlir::Value tile) const {
  mlir::Value stored = findStored(tile);
  return stored ? &buffers.at(stored) : nullptr;
}

Values Emission::getLimits(mlir::ValueRange values) const {
  return Values(map_range(values, [&](mlir::Value value) {
    return b.CreateZExt(scalars.at(value), b.getInt64Ty());
  }));
}

Values Emission::getScalars(mlir::ValueRange values) const {
  return Values(
      map_range(values, [&](mlir::Value value) { return scalars.at(value); }));
}

Access Emission::locate(const Buffer &buffer, const Position &at) const {
  Position address = at.select(buffer.order);
  BitRange bits = address.getRange();
  Access access{buffer.element, address.getLanes()};
  // Term by term, so that the outer ones leave the loops, and the constants
  // become a displacement.
  access.pointer = buffer.shift
                       ? b.CreateInBoundsPtrAdd(arenaPointer, buffer.shift)
                       : arenaPointer;
  uint64_t bytes = getByteSize(buffer.element), displacement = buffer.offset;
  for (Value *term : address.getTerms(b, bits)) {
    if (auto *known = dyn_cast<ConstantInt>(term))
      displacement += known->getZExtValue() * bytes;
    else
      access.pointer = b.CreateInBoundsGEP(getMemoryType(buffer.element),
                                           access.pointer, term);
  }
  access.pointer =
      b.CreateConstInBoundsGEP1_64(b.getInt8Ty(), access.pointer, displacement);
  if (address.runsAlong(bits))
    bytes *= access.lanes;
  else
    access.offsets = address.getLaneOffsets(b.getInt64Ty(), bits);
  access.alignment = Align(std::min<uint64_t>(bytes, lineBytes));
  return access;
}

} // namespace tilec::tilecpu
