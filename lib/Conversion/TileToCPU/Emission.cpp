#include "Emission.h"

using namespace llvm;

namespace tilec::cpu {

Buffer Emission::allocate(mlir::Value tile, Arena::Time last, Type *element) {
  if (!element)
    element = elements.getType(tile.getType());
  BitRange bits = getAllBits(tile);
  uint64_t bytes = getByteSize(element) << bits.count;
  return {arena.allocate(bytes, now, last), element, {bits}};
}

Buffer Emission::allocateResult(mlir::Operation *op,
                                ArrayRef<FusionPlan::Input> inputs) {
  mlir::Value result = op->getResult(0);
  Type *element = elements.getType(result.getType());
  for (FusionPlan::Input input : inputs) {
    auto found = buffers.find(input.tile);
    bool isReadElsewhere = any_of(inputs, [&](FusionPlan::Input other) {
      return other.tile == input.tile && !other.isAligned;
    });
    if (found == buffers.end() || isReadElsewhere ||
        plan.getLastUse(input.tile) != now ||
        getByteSize(found->second.element) != getByteSize(element))
      continue;
    arena.extend(found->second.offset, plan.getLastUse(result));
    return {found->second.offset, element, found->second.order};
  }
  return allocate(result, plan.getLastUse(result));
}

const Buffer *Emission::findBuffer(mlir::Value tile) const {
  while (plan.isFused(tile) && tile.getDefiningOp<tile::ReshapeOp>())
    tile = tile.getDefiningOp()->getOperand(0);
  auto found = buffers.find(tile);
  return found == buffers.end() ? nullptr : &found->second;
}

Values Emission::getScalars(mlir::ValueRange values) const {
  return Values(
      map_range(values, [&](mlir::Value value) { return scalars.at(value); }));
}

Access Emission::locate(const Buffer &buffer, const Position &at) const {
  Position address = at.select(buffer.order);
  BitRange bits = address.getRange();
  Access access{buffer.element, address.getLanes()};
  Value *base =
      b.CreateConstInBoundsGEP1_64(b.getInt8Ty(), arenaPointer, buffer.offset);
  access.pointer = b.CreateInBoundsGEP(getMemoryType(buffer.element), base,
                                       address.getStart(b, bits));
  uint64_t bytes = getByteSize(buffer.element);
  if (address.runsAlong(bits))
    bytes *= access.lanes;
  else
    access.offsets = address.getLaneOffsets(b.getInt64Ty(), bits);
  access.alignment = Align(std::min(bytes, Arena::alignment));
  return access;
}

} // namespace tilec::cpu
