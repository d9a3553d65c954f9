#include "Lookahead.h"
#include "tilec/Dialect/Tile/Pointers.h"
#include "tilec/Dialect/TileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/Roles.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_ASSIGNROLES
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// The largest tile that a single thread computes for itself.
constexpr int64_t fewElements = 16;

/// Whether the consumers write anything that `product` takes, each time it
/// runs.
static bool waitsForConsumers(TensorMmaOp product) {
  Operation *scope = product->getParentOfType<LoopLikeOpInterface>();
  for (Value operand : product.getOperands())
    if (isa<SharedType>(operand.getType()))
      for (Operation *op : getAccessors(getAllocation(operand)))
        if (isa<WriteOp>(op) && (!scope || scope->isAncestor(op)))
          return true;
  return false;
}

/// The products of one accumulator are in order only if one thread starts them.
static void assignProducts(tile::KernelOp kernel) {
  DenseSet<Value> late;
  kernel.walk([&](TensorMmaOp product) {
    if (waitsForConsumers(product))
      late.insert(product.getAcc());
  });
  kernel.walk([&](TensorMmaOp product) {
    setRoles(product,
             late.contains(product.getAcc()) ? Role::LateIssuer : Role::Issuer);
  });
}

static bool canRepeat(Operation *op, Role role, tile::KernelOp kernel) {
  auto isLarge = [](Value value) {
    return isTile(value) && getTileType(value).getNumElements() > fewElements;
  };
  if (role != Role::Copier && llvm::any_of(op->getOperands(), isLarge))
    return false;
  if (isa<tile::LoadOp, tile::GatherOp>(op))
    return !mayChange(tile::getReadArray(op), kernel);
  // A matrix instruction needs the warps that its layouts were made for.
  return !isa<MmaOp, tile::InlinePTXOp>(op) && isMemoryEffectFree(op);
}

/// Has everyone take `value` from a buffer that the consumers write.
static void passThroughBuffer(Value value, Role readers,
                              tile::KernelOp kernel) {
  ImplicitLocOpBuilder b(value.getLoc(), kernel);
  b.setInsertionPointAfterValue(value);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(value.getUses()));
  Value tile = value;
  if (!isTile(value)) {
    auto copies = [](unsigned count) {
      return LinearMap{std::vector<uint32_t>(llvm::Log2_32(count))};
    };
    tile = tile::SplatOp::create(
        b,
        withLayout(RankedTensorType::get({1}, value.getType()),
                   {{},
                    copies(getTarget(kernel).getLanes()),
                    copies(*kernel.getNumWarps())}),
        value);
  }
  RankedTensorType type = getTileType(tile);
  Value buffer = AllocOp::create(
      b, b.getType<SharedType>(type,
                               LinearMap::ofBits(type.getNumElements() - 1)));
  WriteOp::create(b, tile, buffer);
  auto read = ReadOp::create(b, tile.getType(), buffer);
  setRoles(read, readers | Role::Consumer);
  Value passed = isTile(value) ? Value(read)
                               : tile::ItemOp::create(b, value.getType(), read);
  for (OpOperand *use : uses)
    use->set(passed);
}

static bool mayGoAnywhere(Operation *op) {
  auto access = dyn_cast<tile::AccessOpInterface>(op);
  Value array = isa<TMALoadOp>(op) || access ? tile::getReadArray(op) : Value();
  return array &&
         ((access && !access.checksBounds()) || tile::isThroughPointer(array));
}

/// The values that roles need from the consumers, if none repeats `excluded`.
static llvm::MapVector<Value, Role>
findMissing(tile::KernelOp kernel, Role present,
            const DenseSet<Operation *> &excluded) {
  llvm::MapVector<Value, Role> missing;
  for (Role role : listRoles(bitEnumClear(present, Role::Consumer))) {
    auto canHave = [&](Operation *op) {
      return !excluded.contains(op) && canRepeat(op, role, kernel);
    };
    RoleSlice slice(canHave);
    kernel.walk([&](Operation *op) {
      if (bitEnumContainsAny(getRoles(op), role))
        slice.add(op);
    });
    for (Value value : slice.missing)
      missing[value] = missing.lookup(value) | role;
  }
  return missing;
}

void tilegpu::assignRoles(tile::KernelOp kernel) {
  if (!kernel.getWarpRoles())
    return;
  assignProducts(kernel);
  Role present = Role::Consumer;
  kernel.walk([&](Operation *op) {
    if (isa<TMALoadOp, CopyAsyncOp>(op))
      setRoles(op, isa<TMALoadOp>(op) ? Role::Loader : Role::Copier);
    present = present | getRoles(op);
  });
  if (present == Role::Consumer)
    return kernel.setWarpRoles(false);

  // No role may load before the last launch has ended, nor without a check
  // beyond an assertion that has failed.
  bool heedsFailures = containsAny(kernel, mayGoAnywhere);
  kernel.walk([&](Operation *op) {
    if (isa<tile::WaitForGridOp>(op) ||
        (heedsFailures && isa<tile::FailOp>(op)))
      setRoles(op, present);
  });

  // What is passed to one role is passed to all that need it.
  DenseSet<Operation *> sources;
  for (auto [value, readers] : findMissing(kernel, present, {}))
    sources.insert(value.getDefiningOp());
  for (auto [value, readers] : findMissing(kernel, present, sources))
    passThroughBuffer(value, readers, kernel);
}

namespace {

struct AssignRolesPass : tilegpu::impl::AssignRolesBase<AssignRolesPass> {
  void runOnOperation() override { assignRoles(getOperation()); }
};

} // namespace
