#include "tilec/Dialect/TileGPU/LoopEditor.h"
#include "tilec/Dialect/TileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/Roles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_SPLITROLES
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {

/// Copies a role's slice of the kernel.
class RoleWriter {
public:
  RoleWriter(tile::KernelOp kernel, Role role)
      : kernel(kernel), role(role), b(kernel.getContext()) {}

  void write(Region &region);

private:
  Type narrow(Type type) const;
  void copyBlock(Block &from, Block &to);
  Operation *copyControl(Operation *op);

  tile::KernelOp kernel;
  Role role;
  OpBuilder b;
  RoleSlice slice;
  IRMapping mapping;
};

} // namespace

/// What the threads that a role does not have would hold goes to registers.
Type RoleWriter::narrow(Type type) const {
  auto tile = dyn_cast<RankedTensorType>(type);
  if (!tile)
    return type;
  RegisterLayout layout = cast<LayoutAttr>(tile.getEncoding()).getValue();
  LinearMap kept =
      role == Role::Copier
          ? layout.lanes + layout.warps.take(llvm::Log2_32(groupWarps))
          : LinearMap();
  layout.registers =
      layout.registers + layout.getThreads().without(kept.getSupport());
  layout.warps =
      layout.warps.take(role == Role::Copier ? llvm::Log2_32(groupWarps) : 0);
  if (role != Role::Copier)
    llvm::fill(layout.lanes.columns, 0);
  return withLayout(tile, layout);
}

/// `op` without its regions' contents, and with only the values that are
/// needed.
Operation *RoleWriter::copyControl(Operation *op) {
  OperationState state(op->getLoc(), op->getName());
  size_t steering =
      isa<scf::ForOp>(op) ? 3 : isa<scf::IfOp, scf::ConditionOp>(op);
  for (OpOperand &use : op->getOpOperands())
    if (use.getOperandNumber() < steering || slice.needs(getSuccessors(use)[0]))
      state.addOperands(mapping.lookupOrDefault(use.get()));
  auto results = llvm::filter_to_vector(
      op->getResults(), [&](Value result) { return slice.needs(result); });
  for (Value result : results)
    state.addTypes(narrow(result.getType()));
  state.addAttributes(op->getAttrs());
  while (state.regions.size() < op->getNumRegions())
    state.addRegion();
  Operation *copy = b.create(state);
  mapping.map(results, copy->getResults());
  return copy;
}

void RoleWriter::copyBlock(Block &from, Block &to) {
  for (Operation &op : from) {
    b.setInsertionPointToEnd(&to);
    if (isa<scf::YieldOp, scf::ConditionOp>(op)) {
      copyControl(&op);
    } else if (slice.contains(&op) && isa<scf::SCFDialect>(op.getDialect())) {
      for (auto [old, region] :
           llvm::zip(op.getRegions(), copyControl(&op)->getRegions())) {
        if (old.empty())
          continue;
        Block &body = region.emplaceBlock();
        for (BlockArgument argument : old.getArguments())
          if (slice.needs(argument) ||
              (isa<scf::ForOp>(op) && argument.getArgNumber() == 0))
            mapping.map(argument, body.addArgument(narrow(argument.getType()),
                                                   argument.getLoc()));
        copyBlock(old.front(), body);
      }
    } else if (slice.contains(&op)) {
      b.clone(op, mapping)->walk([&](Operation *copy) {
        clearRoles(copy);
        for (Value result : copy->getResults())
          result.setType(narrow(result.getType()));
        if (auto constant = dyn_cast<arith::ConstantOp>(copy);
            constant && isTile(constant))
          constant.setValueAttr(
              cast<DenseElementsAttr>(constant.getValue())
                  .reshape(cast<ShapedType>(constant.getType())));
      });
    }
  }
}

void RoleWriter::write(Region &region) {
  kernel.walk([&](Operation *op) {
    if (bitEnumContainsAny(getRoles(op), role))
      slice.add(op);
  });
  copyBlock(kernel.front(), region.emplaceBlock());
}

static void splitRoles(tile::KernelOp kernel) {
  Role present = Role::None;
  bool hasTensorMemory = false;
  kernel.walk([&](Operation *op) {
    present = present | getRoles(op);
    hasTensorMemory |= isa<TensorMmaOp>(op);
  });
  SmallVector<Role> all(listRoles(present));
  std::vector<Region> regions(all.size());
  for (auto [role, region] : llvm::drop_begin(llvm::zip(all, regions)))
    RoleWriter(kernel, role).write(region);

  // The consumers keep the kernel's own operations.
  SmallVector<Operation *> others;
  kernel.walk([&](Operation *op) {
    if (!bitEnumContainsAny(getRoles(op), Role::Consumer))
      others.push_back(op);
    clearRoles(op);
  });
  for (Operation *op : others)
    op->dropAllReferences();
  // Views of their stages are left, and have no use.
  kernel.walk([](StageOp view) {
    if (view.use_empty())
      view.erase();
  });
  for (Operation *op : others)
    op->erase();
  Block &body = kernel.front();
  Operation *start =
      findSpan(llvm::map_to_vector(body.getOps<ChannelOp>(),
                                   [](Operation *op) { return op; }),
               &body)
          .second;
  ImplicitLocOpBuilder b(kernel.getLoc(), body.getTerminator());
  Block &own = regions[0].emplaceBlock();
  own.getOperations().splice(own.end(), body.getOperations(),
                             ++start->getIterator(), b.getInsertionPoint());
  Value slot =
      hasTensorMemory
          ? AllocOp::create(
                b, b.getType<SharedType>(
                       RankedTensorType::get({1}, b.getI32Type()), LinearMap()))
          : Value();
  auto roles = RolesOp::create(
      b,
      b.getArrayAttr(llvm::map_to_vector(
          all,
          [&](Role role) -> Attribute { return b.getAttr<RoleAttr>(role); })),
      slot, all.size());
  for (auto [to, from] : llvm::zip(roles.getBodies(), regions))
    to.takeBody(from);
  removeDeadCode(kernel);
}

namespace {

struct SplitRolesPass : tilegpu::impl::SplitRolesBase<SplitRolesPass> {
  void runOnOperation() override {
    if (!getOperation().getOps<ChannelOp>().empty())
      splitRoles(getOperation());
  }
};

} // namespace
