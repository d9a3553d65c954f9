#include "Addressing.h"
#include "Loops.h"
#include "Packing.h"
#include "Pauses.h"
#include "Streaming.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"

using namespace llvm;
namespace scf = mlir::scf;

namespace tilec::tilecpu {

namespace {
class CPUElementEmitter final : public ElementEmitter {
public:
  CPUElementEmitter(IRBuilderBase &builder, TargetAttr target)
      : ElementEmitter(builder), target(target) {}

protected:
  bool hasHalfArithmetic() const override { return false; }
  bool hasFastFloat64() const override { return true; }

  Value *emitScale(Value *x, Value *n) override {
    constexpr unsigned lanes = 16;
    constexpr unsigned currentRounding = 4;
    if (!target.hasAVX512() ||
        x->getType() != FixedVectorType::get(b.getFloatTy(), lanes))
      return ElementEmitter::emitScale(x, n);
    return b.CreateIntrinsic(
        Intrinsic::x86_avx512_mask_scalef_ps_512,
        {x, n, x, b.getInt16(0xffff), b.getInt32(currentRounding)});
  }

  Value *emitNativeCast(Value *x, DType from, DType to) override {
    if (from == DType::BFloat16)
      return widenFromMemory(x);
    // A byte is exact in bfloat16, so there is nothing to round.
    if (to != DType::BFloat16 || !isa<SIToFPInst, UIToFPInst>(x) ||
        cast<CastInst>(x)->getSrcTy()->getScalarSizeInBits() > 8)
      return nullptr;
    Type *bits = x->getType()->getWithNewType(b.getInt32Ty());
    return b.CreateTrunc(b.CreateLShr(b.CreateBitCast(x, bits), 16),
                         bits->getWithNewBitWidth(16));
  }

private:
  /// On AVX2, a load fills both halves of a register for free. One shuffle then
  /// does the work of an extension and a shift.
  Value *widenFromMemory(Value *x) {
    constexpr unsigned lanes = 8;
    auto *type = dyn_cast<FixedVectorType>(x->getType());
    if (!target.getX86() || target.hasAVX512() || !isa<LoadInst>(x) || !type ||
        type->getNumElements() < lanes)
      return nullptr;
    SmallVector<uint8_t, 4 * lanes> picks;
    for (unsigned i : seq(lanes))
      picks.append({0x80, 0x80, uint8_t(2 * i), uint8_t(2 * i + 1)});
    Value *mask = ConstantDataVector::get(b.getContext(), picks);
    return emitInPieces(b, {x}, lanes, [&](ValuesRef piece) {
      Value *twice = b.CreateShuffleVector(
          b.CreateBitCast(piece[0], FixedVectorType::get(b.getInt64Ty(), 2)),
          {0, 1, 0, 1});
      return b.CreateBitCast(
          b.CreateIntrinsic(Intrinsic::x86_avx2_pshuf_b,
                            {b.CreateBitCast(twice, mask->getType()), mask}),
          FixedVectorType::get(b.getFloatTy(), lanes));
    });
  }

  TargetAttr target;
};
} // namespace

/// A fused tile has no code where it is defined.
static void emitFused(Emission &e, mlir::Operation *op) {
  if (auto load = dyn_cast<tile::LoadOp>(op))
    e.windows[load] = openWindow(e, load);
}

static void emitBuffer(Emission &e, BufferOp op) {
  Buffer buffer = e.getBuffer(op, 0, op);
  if (op.getPlanes() != 0)
    emitPlanes(e, op, buffer);
  else
    emitFill(e, op.getSource(), buffer);
  e.buffers[op] = buffer;
}

static Value *emitScalar(Emission &e, mlir::Operation *op) {
  return TypeSwitch<mlir::Operation *, Value *>(op)
      .Case([&](tile::BlockIdOp id) { return e.blockIds[id.getAxis()]; })
      .Case([&](tile::NumBlocksOp count) { return e.grid[count.getAxis()]; })
      .Case([&](tile::ExtentOp extent) {
        return e.arrays.at(extent.getArray()).extents[extent.getAxis()];
      })
      .Case([&](tile::StrideOp stride) {
        return e.arrays.at(stride.getArray()).strides[stride.getAxis()];
      })
      .Case([&](tile::AddressOp address) {
        return e.b.CreatePtrToInt(e.arrays.at(address.getArray()).pointer,
                                  e.b.getInt64Ty());
      })
      .Case([&](tile::ItemOp item) {
        return Reader(e, /*isInside=*/false)
            .read(item.getSource(), Position(item.getSource()));
      })
      .Default([&](auto) {
        return e.elements.emit(op, e.getScalars(op->getOperands()));
      });
}

static void emitSubarray(Emission &e, tile::SubarrayOp op) {
  Values flat = e.getScalars(op->getOperands().drop_front());
  ArrayValue part = getSubarray(e.b, op, e.arrays.at(op.getSource()), flat);
  e.arrays[op] = std::move(part);
}

static void emitOperations(Emission &e,
                           iterator_range<mlir::Block::iterator> ops) {
  for (mlir::Operation &op : ops) {
    if (op.hasAttr(joinedName) && !isa<PackOp>(op)) {
      e.joined.push_back(&op);
      continue;
    }
    e.lines.enter(e.b, &op);
    TypeSwitch<mlir::Operation *>(&op)
        .Case<scf::ForOp, scf::IfOp, scf::WhileOp>(
            [&](auto) { emitControlFlow(e, &op); })
        .Case([&](tile::StoreOp store) { emitStore(e, store); })
        .Case([&](tile::ScatterOp scatter) { emitScatter(e, scatter); })
        .Case([&](tile::SubarrayOp part) { emitSubarray(e, part); })
        .Case([&](tile::FromAddressOp array) {
          e.arrays[array] = {
              getPointerAt(e.b, e.scalars.at(array.getAddress()), 0)};
        })
        // One thread runs the block, and the plan keeps its loads in order.
        .Case<tile::BarrierOp, tile::WaitForGridOp, tile::LaunchDependentsOp>(
            [&](auto) {})
        .Case([&](tile::AtomicOp atomic) { emitAtomic(e, atomic); })
        .Case([&](tile::PrintOp print) { emitPrint(e, print); })
        .Case([&](tile::FailOp failure) { emitFailure(e, failure); })
        .Case([&](tile::ProbeOp probe) { emitProbe(e, probe); })
        .Case([&](tile::ScanOp scan) { emitScan(e, scan); })
        .Case([&](tile::ReduceOp reduce) { emitReduction(e, reduce); })
        .Case([&](BufferOp buffer) { emitBuffer(e, buffer); })
        .Case([&](PackOp pack) { emitPack(e, pack); })
        .Case([&](ProductOp product) { emitProduct(e, product); })
        .Case([&](PrefetchOp prefetch) {
          e.prefetches[prefetch.getTile()] =
              e.scalars.at(prefetch.getDistance());
        })
        .Default([&](auto) {
          mlir::Value result = op.getResult(0);
          if (isTile(result))
            emitFused(e, &op);
          else if (isa<tile::ArrayType>(result.getType()))
            emitArraySelect(e, &op);
          else
            e.scalars[result] = emitScalar(e, &op);
        });
    if (!isa<PrefetchOp>(op))
      e.prefetches.clear();
  }
}

static size_t countOperations(mlir::Operation &root) {
  size_t count = 0;
  root.walk([&](mlir::Operation *) { ++count; });
  return count;
}

void emitBlock(Emission &e, mlir::Block &block) {
  // In operations. A call for each stretch is lost beside the loops in it.
  constexpr size_t longestWholeBlock = 768, stretchLength = 96;
  auto [next, end] = std::pair(block.begin(), std::prev(block.end()));
  emitPause(e, block);
  bool isLong = sum_of(map_range(block, countOperations)) > longestWholeBlock;
  while (isLong && next != end) {
    mlir::Block::iterator first = next;
    for (size_t length = 0; next != end && length < stretchLength; ++next)
      length += countOperations(*next);
    e.outliner.addStretch(e.b, [&] { emitOperations(e, {first, next}); });
  }
  emitOperations(e, {next, end});
}

static Function *createEntry(StringRef name, Module &module) {
  LLVMContext &context = module.getContext();
  Type *pointer = PointerType::getUnqual(context);
  Type *i64 = Type::getInt64Ty(context);
  auto *type =
      FunctionType::get(Type::getVoidTy(context),
                        {pointer, pointer, pointer, i64, i64, pointer}, false);
  Function *entry =
      Function::Create(type, GlobalValue::ExternalLinkage, name, module);
  for (auto [argument, label] :
       zip_equal(entry->args(), std::array{"arguments", "arena", "grid",
                                           "first", "last", "host"}))
    argument.setName(label);
  entry->addParamAttr(1, Attribute::NoAlias);
  entry->addFnAttr(Attribute::NoUnwind);
  // The object is linked against nothing, not even memcpy.
  entry->addFnAttr("no-builtins");
  // Some processors with 512-bit registers would otherwise split every vector.
  entry->addFnAttr("prefer-vector-width", "512");
  return entry;
}

static void loadArguments(Emission &e, tile::KernelOp kernel, Function *entry) {
  IRBuilderBase &b = e.b;
  auto load = [&](Type *type, Type *slot, unsigned argument, uint64_t index) {
    return b.CreateLoad(type, b.CreateConstInBoundsGEP1_64(
                                  slot, entry->getArg(argument), index));
  };
  Values flat;
  for (Type *type : getFlatArgumentTypes(kernel, e.elements, b.getPtrTy()))
    flat.push_back(load(type, b.getInt64Ty(), 0, flat.size()));
  KernelArguments arguments = unflattenArguments(b, kernel, flat);
  e.scalars = std::move(arguments.scalars);
  e.arrays = std::move(arguments.arrays);
  e.arenaPointer = entry->getArg(1);
  e.host = entry->getArg(5);
  for (unsigned axis : seq(3U))
    e.grid.push_back(load(b.getInt32Ty(), b.getInt32Ty(), 2, axis));
}

/// Runs the kernel for each block. Only the first block's place is found by
/// division; the others are counted from it.
static void emitBlocks(Emission &e, tile::KernelOp kernel, Value *first,
                       Value *last) {
  IRBuilderBase &b = e.b;
  Values start;
  Value *rest = first;
  for (Value *extent : e.grid) {
    Value *divisor = b.CreateZExt(extent, b.getInt64Ty());
    start.push_back(b.CreateTrunc(b.CreateURem(rest, divisor), b.getInt32Ty()));
    rest = b.CreateUDiv(rest, divisor);
  }
  emitEmptySlots(e, kernel);
  Value *one = b.getInt64(1);
  emitFor(b, first, last, one, start, [&](Value *block, ValuesRef ids) {
    e.blockIds = Values(ids);
    e.hasNextBlock = b.CreateICmpSLT(b.CreateNSWAdd(block, one), last);
    emitBlock(e, kernel.getBody().front());
    Values next;
    Value *carry = b.getTrue();
    for (auto [id, extent] : zip_equal(ids, e.grid)) {
      Value *sum = b.CreateAdd(id, b.CreateZExt(carry, b.getInt32Ty()));
      carry = b.CreateICmpEQ(sum, extent);
      next.push_back(b.CreateSelect(carry, b.getInt32(0), sum));
    }
    return next;
  });
}

uint64_t translateToCPU(tile::KernelOp kernel, StringRef entry,
                        Module &module) {
  Function *function = createEntry(entry, module);
  IRBuilder<> b(BasicBlock::Create(module.getContext(), "entry", function));
  CPUElementEmitter elements(b, getTarget(kernel));
  Emission e(b, elements, kernel);
  e.lines.begin(kernel, *function);
  e.lines.enter(b, kernel);
  beginPauses(e, kernel, *function);
  loadArguments(e, kernel, function);
  // An empty grid has an extent of zero, which must not be divided by.
  Value *first = function->getArg(3);
  Value *last = function->getArg(4);
  emitOnlyIf(b, b.CreateICmpSLT(first, last), [&] {
    emitWithTables(e, kernel, b.CreateSub(last, first),
                   [&] { emitBlocks(e, kernel, first, last); });
  });
  emitStreamingFence(e);
  b.CreateRetVoid();
  e.outliner.outline(*function, e.arenaPointer);
  return kernel->getAttrOfType<mlir::IntegerAttr>(arenaName).getInt();
}

} // namespace tilec::tilecpu
