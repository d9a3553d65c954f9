// Atomics and printing in PTX.

#include "PTXEffects.h"
#include "InlinePTX.h"

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilec;
using tile::AtomicKind;

namespace {
/// LLVM drops the scope of an `atomicrmw`, and branches round a masked one.
class PTXAtomicEmitter final : public AtomicEmitter {
public:
  PTXAtomicEmitter(IRBuilderBase &b, ElementEmitter &elements, bool addsBFloat)
      : AtomicEmitter(b, elements, "block", "device"), addsBFloat(addsBFloat) {}

  bool emitReduction(tile::MemoryScope scope, Value *address, Value *enabled,
                     ValuesRef values) override;

private:
  bool canAdd(Type *type) const override {
    return type->isHalfTy() || addsBFloat;
  }
  Value *emitInstruction(const AtomicAccess &access) override;

  bool addsBFloat;
};
} // namespace

/// What `atom` does, and its type but for the width.
static StringRef getOperation(AtomicKind kind, Type *type) {
  switch (kind) {
  case AtomicKind::Add:
    if (type->is16bitFPTy())
      return type->isHalfTy() ? "add.noftz.f" : "add.noftz.bf";
    return type->isIntegerTy() ? "add.u" : "add.f";
  case AtomicKind::MinSigned:
    return "min.s";
  case AtomicKind::MaxSigned:
    return "max.s";
  case AtomicKind::MinUnsigned:
    return "min.u";
  case AtomicKind::MaxUnsigned:
    return "max.u";
  case AtomicKind::And:
    return "and.b";
  case AtomicKind::Or:
    return "or.b";
  case AtomicKind::Xor:
    return "xor.b";
  case AtomicKind::CompareExchange:
    return "cas.b";
  default:
    return "exch.b";
  }
}

static StringRef spell(tile::MemoryScope scope) {
  return std::array{"cta", "gpu", "sys"}[size_t(scope)];
}

/// Halves go in pairs. The caller asks for more than a word only where the chip
/// has vectors.
bool PTXAtomicEmitter::emitReduction(tile::MemoryScope scope, Value *address,
                                     Value *enabled, ValuesRef values) {
  Type *type = values[0]->getType();
  if (type->isIntegerTy(16))
    type = b.getBFloatTy();
  if (type->is16bitFPTy() && !canAdd(type))
    return false;
  unsigned bits = type->getScalarSizeInBits(),
           perWord = bits == 16 && values.size() > 1 ? 2 : 1;
  Values words;
  for (; !values.empty(); values = values.drop_front(perWord))
    words.push_back(
        pack(b, values.take_front(perWord), b.getIntNTy(bits * perWord)));

  InlinePTX ptx(b);
  ptx.input({enabled, address});
  std::string operands = ptx.input(words);
  auto [operation, kind] = getOperation(AtomicKind::Add, type).rsplit('.');
  ptx.emit(formatv("@$0 red.relaxed.{0}.global.{1}{2}.{3}{4}{5} [$1], {6};",
                   spell(scope), operation,
                   words.size() == 1 ? "" : ".v" + std::to_string(words.size()),
                   kind, bits, perWord == 2 ? "x2" : "",
                   words.size() == 1 ? operands : "{" + operands + "}"),
           /*touchesMemory=*/true);
  return true;
}

/// $0 is the result, which starts as $1. Then come the predicate, the address
/// and the value.
static std::string getAssembly(const AtomicAccess &access) {
  Type *type = access.value->getType();
  const char *form = "@$2 atom.relaxed.{0}.global.{2}{1} $0, [$3], {3}$4;";
  if (access.kind == AtomicKind::Load)
    form = "@$2 ld.relaxed.{0}.global.b{1} $0, [$3];";
  else if (access.kind == AtomicKind::Store)
    form = "@$2 st.relaxed.{0}.global.b{1} [$3], $4;";
  return formatv(/*Validate=*/false, form, spell(access.scope),
                 type->getScalarSizeInBits(), getOperation(access.kind, type),
                 access.expected ? "$0, " : "");
}

Value *PTXAtomicEmitter::emitInstruction(const AtomicAccess &access) {
  Type *type = access.value->getType();
  unsigned width = type->getScalarSizeInBits();
  // PTX has no registers of 8 bits.
  Type *bits = b.getIntNTy(width), *word = b.getIntNTy(std::max(width, 16U));
  auto toWord = [&](Value *x) {
    return b.CreateZExt(b.CreateBitCast(x, bits), word);
  };
  char constraint = width == 64 ? 'l' : width == 32 ? 'r' : 'h';
  auto *assembly = InlineAsm::get(
      FunctionType::get(word,
                        {word, b.getInt1Ty(), access.address->getType(), word},
                        /*isVarArg=*/false),
      getAssembly(access),
      formatv("={0},0,b,l,{0},~{{memory}", constraint).str(),
      /*hasSideEffects=*/true);
  Value *old =
      b.CreateCall(assembly, {toWord(access.getOtherwise()), access.enabled,
                              access.address, toWord(access.value)});
  return b.CreateBitCast(b.CreateTrunc(old, bits), type);
}

std::unique_ptr<AtomicEmitter>
tilec::createPTXAtomicEmitter(IRBuilderBase &b, ElementEmitter &elements,
                              bool addsBFloat) {
  return std::make_unique<PTXAtomicEmitter>(b, elements, addsBFloat);
}

void tilec::emitPTXPrint(IRBuilderBase &b, const Message &message) {
  Type *pointer = b.getPtrTy();
  FunctionCallee print = b.GetInsertBlock()->getModule()->getOrInsertFunction(
      "vprintf", b.getInt32Ty(), pointer, pointer);
  Value *format =
      b.CreateGlobalString(message.format, "tilec$format", globalAddressSpace);
  b.CreateCall(print, {b.CreateAddrSpaceCast(format, pointer),
                       spillArguments(b, message)});
}
