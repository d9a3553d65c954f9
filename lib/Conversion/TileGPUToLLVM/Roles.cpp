// Warp roles, and the channels between them. The consumers have the first warps
// of a block, single threads one each of the next four, and the copier the
// last.

#include "Translator.h"
#include "tilec/Conversion/Common/ControlFlow.h"
#include "tilec/Conversion/TileGPUToLLVM/TensorEmitter.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace tilec;
using namespace tilec::tilegpu;

/// The numbers of a block's barriers.
enum Barrier : uint8_t { OfAll, OfConsumers, OfCopier, FirstTurn };

void Translator::emitBarrier() {
  if (role == Role::None)
    return emitter.emitBarrier();
  emitter.getAsync().emitBarrier(
      b.getInt32(role == Role::Consumer ? OfConsumers : OfCopier), threads,
      /*waits=*/true);
}

void Translator::emitBarrierOfAll() {
  bool hasTensorMemory =
      (*kernel.getOps<RolesOp>().begin()).getSlot() != nullptr;
  if (hasTensorMemory)
    emitter.getTensor().emitFence(/*isBeforeArrival=*/true);
  if (kernel.getNumCtas())
    emitter.getAsync().emitClusterBarrier();
  else
    emitter.getAsync().emitBarrier(b.getInt32(OfAll), countThreads(kernel),
                                   /*waits=*/true);
  if (hasTensorMemory)
    emitter.getTensor().emitFence(/*isBeforeArrival=*/false);
}

llvm::Value *Translator::isLeader() {
  return blocksOfProduct == 1
             ? b.getTrue()
             : b.CreateIsNull(b.CreateAnd(emitter.getAsync().emitRank(), 1));
}

llvm::Value *Translator::getBlocks(unsigned bits) {
  if (bits == 0)
    return nullptr;
  unsigned fromZero = 0;
  for (Index rank : getOutputs(LinearMap::ofBits(bits)))
    fromZero |= 1U << rank;
  return b.CreateTrunc(
      b.CreateShl(b.getInt32(fromZero),
                  b.CreateAnd(emitter.getAsync().emitRank(), ~bits)),
      b.getInt16Ty());
}

void Translator::runAs(RolesOp op, unsigned region, llvm::Value *number,
                       unsigned count) {
  llvm::Function *function = b.GetInsertBlock()->getParent();
  auto createBlock = [&](llvm::StringRef name) {
    return llvm::BasicBlock::Create(b.getContext(), name, function);
  };
  llvm::SaveAndRestore ownRole(role, op.getRole(region));
  llvm::SaveAndRestore ownThread(thread, number), ownWarp(warp, {});
  llvm::SaveAndRestore ownCount(threads, count);
  llvm::SaveAndRestore ownMaps(threadMaps, {});
  llvm::SaveAndRestore ownPrologue(prologue, b.GetInsertBlock());
  llvm::SaveAndRestore ownEnd(
      endOfRole, role == Role::Consumer ? nullptr : createBlock("role.end"));
  if (op.getSlot())
    tensorMemory = b.CreateAlignedLoad(b.getInt32Ty(), getScalar(op.getSlot()),
                                       llvm::Align(4));

  llvm::BasicBlock *body = createBlock(stringifyRole(role));
  b.SetInsertPoint(body);
  bool takesTurns =
      role == Role::Consumer && containsAny(op, llvm::IsaPred<TurnOp>);
  if (takesTurns)
    emitIf(b, b.CreateICmpUGE(getWarp(), b.getInt32(groupWarps)), [&] {
      translateTurn(/*passes=*/true);
      return Values();
    });
  translateBlock(op.getBodies()[region].front());
  if (endOfRole) {
    b.CreateBr(endOfRole);
    endOfRole->moveAfter(b.GetInsertBlock());
    b.SetInsertPoint(endOfRole);
  }
  llvm::IRBuilderBase::InsertPointGuard guard(b);
  b.SetInsertPoint(prologue);
  b.CreateBr(body);
}

void Translator::translateRoles(RolesOp op) {
  AsyncEmitter &async = emitter.getAsync();
  auto when = [&](
                  llvm::Value *condition, llvm::function_ref<void()> then,
                  llvm::function_ref<void()> otherwise = [] {}) {
    emitIf(
        b, condition, [&] { return then(), Values(); },
        [&] { return otherwise(), Values(); });
  };
  llvm::Value *number = getWarp();
  if (op.getSlot())
    when(b.CreateIsNull(number), [&] {
      emitter.getTensor().emitAllocate(getScalar(op.getSlot()),
                                       countTensorColumns(), blocksOfProduct);
    });
  async.emitFence();
  emitBarrierOfAll();

  RegisterShares shares(kernel, kernel.getOccupancy().value_or(1));
  if (shares.consumer != shares.singleThread)
    async.declareRegisters(*b.GetInsertBlock()->getParent(), shares.atLaunch);
  auto take = [&](unsigned registers) {
    if (registers != shares.atLaunch)
      async.emitRegisters(registers, registers > shares.atLaunch);
  };
  unsigned consumers = *kernel.getNumWarps(), lanes = target.getLanes(),
           copiers = consumers + groupWarps, last = op.getBodies().size() - 1;
  auto runSingleThreads = [&] {
    take(shares.singleThread);
    for (unsigned region = 1;
         region <= last && op.getRole(region) != Role::Copier; ++region)
      when(b.CreateICmpEQ(number, b.getInt32(consumers + region)), [&] {
        when(async.emitElect(), [&] { runAs(op, region, b.getInt32(0), 1); });
      });
  };
  when(
      b.CreateICmpULT(number, b.getInt32(consumers)),
      [&] {
        take(shares.consumer);
        runAs(op, 0, thread, consumers * lanes);
      },
      [&] {
        when(op.getRole(last) == Role::Copier
                 ? b.CreateICmpULT(number, b.getInt32(copiers))
                 : b.getTrue(),
             runSingleThreads, [&] {
               take(shares.copier);
               runAs(op, last, b.CreateAnd(thread, groupWarps * lanes - 1),
                     groupWarps * lanes);
             });
        async.emitWarpBarrier();
        emitBarrierOfAll();
      });
}

void Translator::translateJoin() {
  // The second group has passed the turn on once more than the first has taken
  // it.
  if (containsAny(kernel, llvm::IsaPred<TurnOp>))
    emitIf(b, b.CreateICmpULT(getWarp(), b.getInt32(groupWarps)), [&] {
      translateTurn(/*passes=*/false);
      return Values();
    });
  emitBarrierOfAll();
  if (tensorMemory)
    emitIf(b, b.CreateIsNull(getWarp()), [&] {
      emitter.getTensor().emitFree(tensorMemory, countTensorColumns(),
                                   blocksOfProduct);
      return Values();
    });
}

void Translator::translateTurn(bool passes) {
  llvm::Value *group = b.CreateXor(
      b.CreateLShr(getWarp(), llvm::Log2_32(groupWarps)), unsigned(passes));
  emitter.getAsync().emitBarrier(b.CreateAdd(group, b.getInt32(FirstTurn)),
                                 threads, /*waits=*/!passes);
}

llvm::Value *Translator::getMBarrier(mlir::Value mbarriers, llvm::Value *stage,
                                     unsigned party) {
  return b.CreateInBoundsPtrAdd(getMBarrier(mbarriers, stage),
                                b.getInt32(party == 0 ? 8 : 0));
}

void Translator::translateChannel(ChannelOp op) {
  AsyncEmitter &async = emitter.getAsync();
  forEachStage(op.getMbarriers(), [&](llvm::Value *stage) {
    for (unsigned party : {0, 1}) {
      int32_t count = op.getArrivals()[party];
      async.emitInit(getMBarrier(op.getMbarriers(), stage, party),
                     b.CreateSelect(isLeader(),
                                    b.getInt32(count + op.getRelays()[party]),
                                    b.getInt32(count)));
    }
    async.emitArrive(getMBarrier(op.getMbarriers(), stage, 0),
                     op.getArrivals()[0]);
  });

  // Just before the first stage, at the end of an odd round.
  llvm::IRBuilderBase::InsertPointGuard guard(b);
  b.SetInsertPoint(prologue);
  auto declare = [&](unsigned initial) {
    llvm::Value *variable = b.CreateAlloca(b.getInt32Ty());
    b.CreateStore(b.getInt32(initial), variable);
    return variable;
  };
  unsigned stages = getAllocation(op.getMbarriers()).getStages();
  llvm::Value *parity = declare(1);
  progress[op.getMbarriers()] = {declare(stages - 1),
                                 {parity, stages == 1 ? declare(1) : parity}};
}

llvm::Value *Translator::translateNextStage(NextStageOp op) {
  unsigned stages = getAllocation(op.getMbarriers()).getStages();
  if (stages == 1)
    return b.getInt32(0);
  auto [stage, parities] = progress.at(op.getMbarriers());
  llvm::Value *next =
      b.CreateAdd(b.CreateLoad(b.getInt32Ty(), stage), b.getInt32(1));
  llvm::Value *wraps = b.CreateICmpEQ(next, b.getInt32(stages));
  next = b.CreateSelect(wraps, b.getInt32(0), next);
  b.CreateStore(next, stage);
  b.CreateStore(b.CreateXor(b.CreateLoad(b.getInt32Ty(), parities[0]),
                            b.CreateZExt(wraps, b.getInt32Ty())),
                parities[0]);
  return next;
}

void Translator::translateAcquire(AcquireOp op) {
  AsyncEmitter &async = emitter.getAsync();
  llvm::Value *variable =
      progress.at(op.getMbarriers()).parities[op.getParty()];
  llvm::Value *parity = b.CreateLoad(b.getInt32Ty(), variable);
  // A single stage may go to and fro any number of times.
  if (getAllocation(op.getMbarriers()).getStages() == 1) {
    parity = b.CreateXor(parity, 1);
    b.CreateStore(parity, variable);
  }
  llvm::Value *mbarrier =
      getMBarrier(op.getMbarriers(), getScalar(op.getStage()), op.getParty());
  async.emitWait(mbarrier, parity);
  if (isInTensorMemory(op.getBuffers()[0]))
    emitter.getTensor().emitFence(/*isBeforeArrival=*/false);
  if (op.getRelays())
    emitIf(b, b.CreateNot(isLeader()), [&] {
      async.emitArriveIn(mbarrier, b.CreateAnd(async.emitRank(), ~1U));
      return Values();
    });
}

void Translator::translateRelease(ReleaseOp op) {
  AsyncEmitter &async = emitter.getAsync();
  llvm::Value *mbarrier = getMBarrier(
      op.getMbarriers(), getScalar(op.getStage()), 1 - op.getParty());
  if (op.getAfter() == Arrival::Copies)
    return async.emitArriveAfterCopies(mbarrier);
  if (op.getAfter() == Arrival::Products) {
    emitIf(b, isLeader(), [&] {
      emitter.getTensor().emitCommit(mbarrier, getBlocks(op.getBlocks()),
                                     blocksOfProduct);
      return Values();
    });
    return;
  }

  if (isInTensorMemory(op.getBuffers()[0]))
    emitter.getTensor().emitFence(/*isBeforeArrival=*/true);
  if (threads != 1)
    async.emitWarpBarrier();
  emitIf(b, threads == 1 ? b.getTrue() : async.emitElect(), [&] {
    if (op.getBlocks() == 0)
      async.emitArrive(mbarrier);
    else
      for (Index other : getOutputs(LinearMap::ofBits(op.getBlocks())))
        async.emitArriveIn(mbarrier, b.CreateXor(async.emitRank(), other));
    return Values();
  });
}
