// The device's side of a FailureRecord.

#include "FailureRecord.h"

#include "tilec/Artifact/FailureRecord.h"
#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

#include "llvm/IR/Module.h"

using namespace llvm;
using namespace tilec;
using tile::AtomicKind;
using tile::MemoryScope;

namespace {
class RecordWriter {
public:
  RecordWriter(IRBuilderBase &b, AtomicEmitter &atomics, Value *record)
      : b(b), atomics(atomics), record(record) {}

  /// Whether this block is the first to fail.
  Value *claim() {
    return b.CreateIsNull(access(AtomicKind::Exchange, MemoryScope::Device,
                                 offsetof(FailureRecord, isClaimed)));
  }
  void write(const Message &message);
  void waitForHost();

private:
  Value *locate(size_t offset) {
    return b.CreatePtrAdd(record, b.getInt64(offset));
  }
  /// Reads a word, sets it to 1, or does both.
  Value *access(AtomicKind kind, MemoryScope scope, size_t offset) {
    return atomics.emit(
        {kind, scope, locate(offset), b.getTrue(), b.getInt32(1)});
  }

  IRBuilderBase &b;
  AtomicEmitter &atomics;
  Value *record;
};
} // namespace

void RecordWriter::write(const Message &message) {
  for (auto [axis, id] : enumerate(message.arguments))
    b.CreateStore(
        id, locate(offsetof(FailureRecord, block) + axis * sizeof(uint64_t)));
  Value *from =
      b.CreateGlobalString(message.format, "tilec$format", globalAddressSpace);
  Value *to = locate(offsetof(FailureRecord, format));
  emitFor(b, b.getInt32(0), b.getInt32(message.format.size() + 1),
          b.getInt32(1), {}, [&](Value *i, ValuesRef) {
            b.CreateStore(b.CreateLoad(b.getInt8Ty(), b.CreatePtrAdd(from, i)),
                          b.CreatePtrAdd(to, i));
            return Values();
          });
  atomics.emitFence(AtomicOrdering::Release, MemoryScope::System);
  access(AtomicKind::Store, MemoryScope::System,
         offsetof(FailureRecord, isWritten));
}

void RecordWriter::waitForHost() {
  Value *patience =
      b.CreateLoad(b.getInt32Ty(), locate(offsetof(FailureRecord, patience)));
  emitWhile(
      b, patience,
      [&](ValuesRef left) -> Values {
        Value *isPrinted = access(AtomicKind::Load, MemoryScope::System,
                                  offsetof(FailureRecord, isPrinted));
        return {
            b.CreateAnd(b.CreateIsNull(isPrinted), b.CreateIsNotNull(left[0])),
            left[0]};
      },
      [&](ValuesRef left) -> Values {
        return {b.CreateSub(left[0], b.getInt32(1))};
      });
}

static Value *loadRecordAddress(IRBuilderBase &b) {
  Module &module = *b.GetInsertBlock()->getModule();
  GlobalVariable *global = module.getGlobalVariable(FailureRecord::symbol);
  if (!global) {
    global = new GlobalVariable(module, b.getInt64Ty(), /*isConstant=*/false,
                                GlobalValue::ExternalLinkage, b.getInt64(0),
                                FailureRecord::symbol, nullptr,
                                GlobalValue::NotThreadLocal, globalAddressSpace,
                                /*isExternallyInitialized=*/true);
    // The loader can find it, and the code needs no table of addresses.
    global->setVisibility(GlobalValue::ProtectedVisibility);
  }
  return b.CreateLoad(b.getPtrTy(globalAddressSpace), global);
}

bool tilegpu::fitsFailureRecord(const Message &message) {
  return message.format.size() < FailureRecord::formatBytes;
}

void tilegpu::emitFailureRecord(IRBuilderBase &b, AtomicEmitter &atomics,
                                const Message &message) {
  assert(fitsFailureRecord(message) && message.arguments.size() == 3);
  Value *record = loadRecordAddress(b);
  emitIf(b, b.CreateIsNotNull(record), [&] {
    RecordWriter writer(b, atomics, record);
    emitIf(b, writer.claim(), [&] {
      writer.write(message);
      return Values();
    });
    writer.waitForHost();
    return Values();
  });
}
