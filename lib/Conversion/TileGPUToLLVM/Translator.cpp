// The kernel's frame, and the operations that stay within a thread.

#include "Translator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace tilec;
using namespace tilec::tilegpu;
using mlir::Operation;

llvm::SmallVector<Index> tilegpu::getOutputs(const LinearMap &map) {
  return llvm::map_to_vector(llvm::seq(map.getNumInputs()),
                             [&](uint32_t input) { return map(input); });
}

Values Registers::get(Index start, const LinearMap &group) {
  return llvm::map_to_vector(
      getOutputs(group), [&](Index index) { return (*this)[start ^ index]; });
}

void Registers::set(Index start, const LinearMap &group, ValuesRef elements) {
  for (auto [index, element] : llvm::zip_equal(getOutputs(group), elements))
    (*this)[start ^ index] = element;
}

llvm::SmallVector<Index> Registers::getStarts(const LinearMap &group) const {
  return getOutputs(layout.registers.without(group.getSupport()));
}

Values Translator::getScalars(mlir::ValueRange scalars) const {
  return llvm::map_to_vector(
      scalars, [&](mlir::Value scalar) { return getScalar(scalar); });
}

llvm::Value *Translator::getElement(mlir::Value value, Index index) const {
  auto tile = llvm::dyn_cast<mlir::RankedTensorType>(value.getType());
  return values.at(value)[tile ? llvm::cast<LayoutAttr>(tile.getEncoding())
                                     .getRegisters()
                                     .invert(index)
                               : 0];
}

Registers Translator::spread(mlir::Value value,
                             const RegisterLayout &layout) const {
  if (llvm::isa<mlir::RankedTensorType>(value.getType()))
    return getRegisters(value);
  return Registers(layout,
                   Values(layout.registers.getNumInputs(), getScalar(value)));
}

llvm::Value *Translator::apply(const LinearMap &map, llvm::Value *input) {
  // The input bits that move by one distance share a mask and a shift.
  std::map<int, uint32_t> masks;
  for (auto [from, column] : llvm::enumerate(map.columns))
    for (uint32_t to : LinearMap::ofBits(column).columns)
      masks[std::countr_zero(to) - int(from)] |= 1U << from;

  llvm::Value *output = b.getInt32(0);
  for (auto [distance, mask] : masks) {
    // The bits that a shift drops need no mask, nor those that no thread has.
    uint32_t dropped = distance < 0 ? (1U << -distance) - 1 : 0;
    bool isWhole = input == thread && (mask | dropped) == threads - 1;
    llvm::Value *bits = isWhole ? input : b.CreateAnd(input, mask);
    output = b.CreateXor(output, distance < 0 ? b.CreateLShr(bits, -distance)
                                              : b.CreateShl(bits, distance));
  }
  return output;
}

llvm::Value *Translator::applyToThread(const LinearMap &map) {
  llvm::Value *&known = threadMaps[map.columns];
  if (!known) {
    llvm::IRBuilderBase::InsertPointGuard guard(b);
    b.SetInsertPoint(prologue);
    lines.enter(b, kernel);
    known = apply(map, thread);
  }
  return known;
}

std::vector<TensorMap> Translator::run(llvm::StringRef entry,
                                       llvm::Module &module) {
  collectTensorMaps();
  llvm::SmallVector<llvm::Type *> parameters =
      getFlatArgumentTypes(kernel, emitter, b.getPtrTy(globalAddressSpace));
  size_t ownParameters = parameters.size();
  parameters.append(tensorMaps.size(), b.getPtrTy());
  auto *type =
      llvm::FunctionType::get(b.getVoidTy(), parameters, /*isVarArg=*/false);
  auto *function = llvm::Function::Create(type, llvm::Function::ExternalLinkage,
                                          entry, module);
  function->setDoesNotThrow();
  function->setConvergent();
  threads = countThreads(kernel);
  blocksOfProduct = isPaired(kernel) ? 2 : 1;
  emitter.declareKernel(*function, threads, kernel.getOccupancy());
  if (std::optional<uint32_t> blocks = kernel.getNumCtas())
    emitter.getAsync().declareCluster(*function, *blocks);
  for (llvm::Argument &map :
       llvm::drop_begin(function->args(), ownParameters)) {
    emitter.getAsync().declareTensorMap(map);
    tensorMapArguments.push_back(&map);
  }

  auto *shared = new llvm::GlobalVariable(
      module, llvm::ArrayType::get(b.getInt8Ty(), 0), /*isConstant=*/false,
      llvm::GlobalValue::ExternalLinkage, nullptr, "shared_memory", nullptr,
      llvm::GlobalValue::NotThreadLocal, sharedAddressSpace);
  shared->setAlignment(llvm::Align(Panels::maxBytes * Panels::patternRows));
  sharedMemory = shared;

  prologue = llvm::BasicBlock::Create(b.getContext(), "prologue", function);
  b.SetInsertPoint(prologue);
  lines.begin(kernel, *function);
  lines.enter(b, kernel);
  thread = emitter.emitThreadId();
  KernelArguments arguments = unflattenArguments(
      b, kernel, Values(llvm::make_pointer_range(function->args())));
  for (auto [argument, scalar] : arguments.scalars)
    values[argument] = {scalar};
  for (auto &[argument, array] : arguments.arrays)
    values[argument] = array.flatten();

  auto *body = llvm::BasicBlock::Create(b.getContext(), "body", function);
  b.SetInsertPoint(body);
  translateBlock(kernel.front());
  b.CreateRetVoid();
  b.SetInsertPoint(prologue);
  b.CreateBr(body);
  return tensorMaps;
}

/// The bits of the index that do not change an integer tile's value.
Index Translator::findRepeats(mlir::Value tile) const {
  llvm::ArrayRef<int64_t> shape = getTileType(tile).getShape();
  Index repeats = 0;
  for (auto [axis, along] : llvm::enumerate(facts.get(tile).axes))
    repeats |= LinearMap::ofBits(getAxisBits(shape, axis))(along.constancy - 1);
  return repeats;
}

/// `(x + 1) - (y + 2)` becomes `(x - y) + -1`. A thread's indices then differ
/// by constants, and need not each be kept in a register.
static llvm::Value *emitSum(llvm::IRBuilderBase &b,
                            llvm::Instruction::BinaryOps opcode,
                            ValuesRef terms) {
  using namespace llvm::PatternMatch;
  Values rest(terms),
      constants(2, llvm::Constant::getNullValue(terms[0]->getType()));
  for (auto [term, constant] : llvm::zip(rest, constants)) {
    llvm::Value *base = nullptr;
    llvm::ConstantInt *offset = nullptr;
    if (llvm::isa<llvm::ConstantInt>(term)) {
      std::swap(term, constant);
    } else if (match(term, m_Add(m_Value(base), m_ConstantInt(offset)))) {
      term = base;
      constant = offset;
    }
  }
  return b.CreateAdd(b.CreateBinOp(opcode, rest[0], rest[1]),
                     b.CreateBinOp(opcode, constants[0], constants[1]));
}

bool Translator::isPairedFloatOp(Operation *op) const {
  return target.has(Feature::PairedFloats) &&
         llvm::isa<mlir::arith::AddFOp, mlir::arith::SubFOp,
                   mlir::arith::MulFOp, mlir::math::FmaOp>(op) &&
         mlir::getElementTypeOrSelf(op->getResult(0)).isF32();
}

Values Translator::translateElementwise(Operation *op) {
  mlir::Value result = op->getResult(0);
  // A selection is the only such operation on arrays.
  if (llvm::isa<tile::ArrayType>(result.getType())) {
    Values chosen = flatten(op->getOperand(1));
    for (auto [first, second] :
         llvm::zip_equal(chosen, flatten(op->getOperand(2))))
      first = b.CreateSelect(getScalar(op->getOperand(0)), first, second);
    return chosen;
  }
  if (!llvm::isa<mlir::RankedTensorType>(result.getType()))
    return {emitter.emit(op, getScalars(op->getOperands()))};

  Registers results(getLayout(result));
  auto operands =
      llvm::map_to_vector<3>(op->getOperands(), [&](mlir::Value operand) {
        return spread(operand, results.layout);
      });
  // A register holds two halves, and one instruction works on both.
  mlir::Type element = mlir::getElementTypeOrSelf(result);
  bool inPairs = isPairedFloatOp(op) || ((element.isF16() || element.isBF16() ||
                                          llvm::isa<tile::ConvertOp>(op)) &&
                                         !llvm::isa<mlir::arith::SelectOp>(op));
  LinearMap group = results.layout.registers.take(inPairs ? 1 : 0);
  Index repeats =
      inPairs ? 0 : findRepeats(result) & results.layout.registers.getSupport();
  for (Index start : results.getStarts(group)) {
    if (start & repeats) {
      results[start] = results[start & ~repeats];
      continue;
    }
    Values inputs;
    for (Registers &operand : operands) {
      llvm::Type *type = operand[start]->getType();
      inputs.push_back(
          pack(b, operand.get(start, group),
               group.size() ? llvm::FixedVectorType::get(type, 2) : type));
    }
    llvm::Value *output = llvm::isa<mlir::arith::AddIOp>(op)
                              ? emitSum(b, llvm::Instruction::Add, inputs)
                          : llvm::isa<mlir::arith::SubIOp>(op)
                              ? emitSum(b, llvm::Instruction::Sub, inputs)
                              : emitter.emit(op, inputs);
    results.set(start, group, unpack(b, output, emitter.getType(element)));
  }
  return results.values;
}

Values Translator::translateView(Operation *op, Index start) {
  Registers source = getRegisters(op->getOperand(0));
  RegisterLayout layout = getLayout(op->getResult(0));
  LinearMap map = getSourceMap(op);
  assert(isSameAcrossThreads(layout.transform(map), source.layout));
  return source.get(start, map(layout.registers));
}

Values Translator::translateSubarray(tile::SubarrayOp op) {
  return getSubarray(b, op, getArray(op.getSource()),
                     getScalars(op->getOperands().drop_front()))
      .flatten();
}

Values Translator::translateIota(tile::IotaOp op) {
  RegisterLayout layout = getLayout(op);
  llvm::Value *first = applyToThread(layout.getThreads());
  return llvm::map_to_vector(getOutputs(layout.registers), [&](Index index) {
    return b.CreateAdd(first, b.getInt32(index), "", /*HasNUW=*/true,
                       /*HasNSW=*/true);
  });
}

llvm::Value *Translator::countInClusters(llvm::Value *blocks, unsigned axis) {
  return axis == 0 && kernel.getNumCtas()
             ? b.CreateLShr(blocks, llvm::Log2_32(*kernel.getNumCtas()))
             : blocks;
}

void Translator::translate(Operation *op) {
  lines.enter(b, op);
  auto define = [&](ValuesRef result) {
    values[op->getResult(0)] = Values(result);
  };
  auto fill = [&](llvm::Value *element) {
    bool isTile = llvm::isa<mlir::RankedTensorType>(op->getResult(0).getType());
    define(Values(isTile ? getLayout(op->getResult(0)).registers.getNumInputs()
                         : 1,
                  element));
  };

  llvm::TypeSwitch<Operation *>(op)
      .Case([&](mlir::arith::ConstantOp op) {
        fill(emitter.getConstant(op.getValue()));
      })
      .Case([&](mlir::scf::ForOp op) { translateFor(op); })
      .Case([&](mlir::scf::WhileOp op) { translateWhile(op); })
      .Case([&](mlir::scf::IfOp op) { translateIf(op); })
      .Case([&](tile::BlockIdOp op) { define(getBlockId(op.getAxis())); })
      .Case([&](tile::NumBlocksOp op) {
        define(
            countInClusters(emitter.emitNumBlocks(op.getAxis()), op.getAxis()));
      })
      .Case([&](tile::ExtentOp op) {
        define(getArray(op.getArray()).extents[op.getAxis()]);
      })
      .Case([&](tile::StrideOp op) {
        define(getArray(op.getArray()).strides[op.getAxis()]);
      })
      .Case<tile::LoadOp, tile::GatherOp>(
          [&](auto load) { define(translateLoad(load)); })
      .Case<tile::StoreOp, tile::ScatterOp>(
          [&](auto store) { translateStore(store); })
      .Case([&](tile::SubarrayOp op) { define(translateSubarray(op)); })
      .Case([&](tile::AddressOp op) {
        define(b.CreatePtrToInt(getScalar(op.getArray()), b.getInt64Ty()));
      })
      .Case([&](tile::FromAddressOp op) {
        define(getPointerAt(b, getScalar(op.getAddress()), globalAddressSpace));
      })
      .Case([&](tile::InlinePTXOp op) { translateInlinePTX(op); })
      .Case([&](tile::AtomicOp op) { define(translateAtomic(op)); })
      .Case([&](tile::PrintOp op) { translatePrint(op); })
      .Case([&](tile::FailOp op) { translateFailure(op); })
      .Case([&](tile::ExtractOp op) { define(translateExtract(op)); })
      .Case([&](tile::IotaOp op) { define(translateIota(op)); })
      .Case<tile::SplatOp, tile::ItemOp>(
          [&](auto op) { fill(getScalar(op.getSource())); })
      .Case<tile::BroadcastOp, tile::ReshapeOp, tile::PermuteOp>(
          [&](auto) { define(translateView(op)); })
      .Case([&](tile::ReduceOp op) { translateReduce(op); })
      .Case([&](SliceOp op) {
        Index parts = ~getSourceMap(op).getSupport() &
                      (op.getSource().getType().getNumElements() - 1);
        define(translateView(op, LinearMap::ofBits(parts)(op.getPart())));
      })
      .Case([&](ConvertOp op) {
        define(op.getScratch() ? translateConvert(op) : translateView(op));
      })
      .Case([&](MmaOp op) {
        op.isAsync() ? translateAsyncMma(op) : define(translateMma(op));
      })
      .Case([&](MmaWaitOp op) { translateMmaWait(op); })
      .Case([&](TensorMmaOp op) { translateTensorMma(op); })
      .Case([&](RolesOp op) { translateRoles(op); })
      .Case([&](JoinOp) { translateJoin(); })
      .Case([&](ChannelOp op) { translateChannel(op); })
      .Case([&](NextStageOp op) { define(translateNextStage(op)); })
      .Case([&](AcquireOp op) { translateAcquire(op); })
      .Case([&](ReleaseOp op) { translateRelease(op); })
      .Case([&](TurnOp op) { translateTurn(op.getPasses()); })
      .Case([&](RankOp op) {
        define(b.CreateAnd(
            b.CreateLShr(emitter.getAsync().emitRank(), op.getBit()), 1));
      })
      .Case([&](tile::WaitForGridOp) { emitter.emitWaitForGrid(); })
      .Case([&](tile::LaunchDependentsOp) { emitter.emitLaunchDependents(); })
      .Case([&](FenceOp) { emitter.getAsync().emitFence(); })
      .Case([&](MBarrierInitOp op) { translateInit(op); })
      .Case([&](TMAIssueOp op) { translateIssue(op); })
      .Case([&](TMAStoreOp op) { translateTMAStore(op); })
      .Case([&](MBarrierWaitOp op) { translateWait(op); })
      .Case([&](MBarrierInvalOp op) { translateInval(op); })
      .Case([&](AllocOp op) {
        define(isInTensorMemory(op)
                   ? b.getInt32(*op.getOffset() / 4)
                   : b.CreateInBoundsPtrAdd(sharedMemory,
                                            b.getInt32(*op.getOffset())));
      })
      .Case([&](StageOp op) {
        llvm::Value *offset =
            b.CreateMul(getScalar(op.getIndex()),
                        b.getInt32(op.getType().getBytes() /
                                   (isInTensorMemory(op) ? 4 : 1)));
        define(isInTensorMemory(op)
                   ? b.CreateAdd(getScalar(op.getBuffer()), offset)
                   : b.CreateInBoundsPtrAdd(getScalar(op.getBuffer()), offset));
      })
      .Case([&](WriteOp op) {
        if (isInTensorMemory(op.getTarget()))
          return translateTensorWrite(op);
        write(takeForWriting(op.getValue()), getWindow(op.getTarget()));
      })
      .Case([&](ReadOp op) {
        define(isInTensorMemory(op.getSource())
                   ? translateTensorRead(op)
                   : read(getLayout(op), getWindow(op.getSource())).values);
      })
      .Case([&](CopyAsyncOp op) { translateCopy(op); })
      .Case([&](CommitOp) { emitter.emitCommit(); })
      .Case([&](WaitOp op) {
        if (target.has(Feature::AsyncCopy))
          emitter.emitWait(op.getPending());
      })
      .Case<BarrierOp, tile::BarrierOp>([&](auto) { emitBarrier(); })
      .Default([&](Operation *) {
        if (!op->hasTrait<mlir::OpTrait::Elementwise>())
          llvm::report_fatal_error("no translation for " +
                                   op->getName().getStringRef());
        define(translateElementwise(op));
      });
}

ArrayValue Translator::getArray(mlir::Value array) const {
  ValuesRef flat = values.at(array);
  size_t rank = flat.size() / 2;
  return {flat.front(), Values(flat.slice(1, rank)),
          Values(flat.take_back(rank))};
}

std::vector<TensorMap> tilegpu::translateToLLVM(tile::KernelOp kernel,
                                                llvm::StringRef entry,
                                                llvm::Module &module,
                                                llvm::IRBuilderBase &builder,
                                                GPUEmitter &emitter) {
  return Translator(kernel, builder, emitter).run(entry, module);
}
