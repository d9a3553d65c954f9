// A kernel's own PTX, as LLVM's inline assembly.

#include "Translator.h"
#include "tilec/Conversion/TileGPUToLLVM/Translation.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

using namespace tilec;
using namespace tilec::tilegpu;
using llvm::SmallVector;
using llvm::StringRef;

namespace {
/// One operand of the text: `count` elements of a pack, from `first` on.
struct Slot {
  mlir::Value value;
  unsigned first;
  unsigned count;
  bool isOutput;
  StringRef constraint;

  unsigned getElementBits() const {
    return mlir::getElementTypeOrSelf(value).isInteger(1)
               ? 1
               : 8 * tile::getElementBytes(value.getType());
  }
};
} // namespace

/// Bounds the size of one statement.
constexpr unsigned maxPack = 1024;

static SmallVector<Slot> listSlots(tile::InlinePTXOp op) {
  SmallVector<Slot> slots;
  auto add = [&](mlir::ValueRange values, bool areOutputs) {
    for (mlir::Value value : values) {
      Slot slot{value, 0, 1, areOutputs};
      unsigned perWord = std::max(32 / slot.getElementBits(), 1U);
      for (; slot.first < op.getPack(); slot.first += perWord) {
        slot.count = std::min(perWord, op.getPack() - slot.first);
        slots.push_back(slot);
      }
    }
  };
  add(op.getResults(), true);
  add(op.getInputs(), false);
  return slots;
}

/// Those of the operands, and so not what the text clobbers.
static SmallVector<StringRef> listConstraints(tile::InlinePTXOp op) {
  SmallVector<StringRef> constraints;
  for (StringRef constraint : llvm::split(op.getConstraints(), ','))
    if (constraint = constraint.trim();
        !constraint.empty() && !constraint.starts_with("~"))
      constraints.push_back(constraint);
  return constraints;
}

/// Of the register that a slot asks for, or that of the output which it names.
/// Zero if there is no such thing.
static unsigned getRegisterBits(const Slot &slot, llvm::ArrayRef<Slot> slots) {
  StringRef kind = slot.constraint;
  if (slot.isOutput != kind.consume_front("="))
    return 0;
  if (slot.isOutput)
    kind.consume_front("&");
  else if (unsigned tied = 0; !kind.getAsInteger(10, tied))
    return tied < slots.size() && slots[tied].isOutput
               ? getRegisterBits(slots[tied], slots)
               : 0;
  return llvm::StringSwitch<unsigned>(kind)
      .Case("b", 1)
      .Cases({"c", "h"}, 16)
      .Cases({"r", "f"}, 32)
      .Cases({"l", "d"}, 64)
      .Case("n", slot.isOutput ? 0 : 64)
      .Default(0);
}

/// The first `$` that is neither an operand, `$$` nor `${:uid}`.
static StringRef findStrayDollar(StringRef text, unsigned operands) {
  for (size_t at = text.find('$'); at != StringRef::npos; at = text.find('$')) {
    StringRef dollar = text.drop_front(at);
    text = dollar.drop_front();
    if (text.consume_front("$") || text.consume_front("{:uid}"))
      continue;
    bool isBraced = text.consume_front("{");
    unsigned number = 0;
    if (text.consumeInteger(10, number) || number >= operands ||
        (isBraced && !text.consume_front("}")))
      return dollar.take_until(
          [](char c) { return llvm::isSpace(c) || c == ',' || c == ';'; });
  }
  return {};
}

static mlir::LogicalResult check(tile::InlinePTXOp op) {
  auto fail = [&] { return mlir::emitError(op.getLoc(), "this inline PTX "); };
  if (op.getPack() > maxPack)
    return fail() << "packs " << op.getPack() << " elements, and the limit is "
                  << maxPack;
  SmallVector<Slot> slots = listSlots(op);
  SmallVector<StringRef> constraints = listConstraints(op);
  if (slots.size() != constraints.size())
    return fail() << "has " << constraints.size()
                  << " constraints, but its results and arguments take "
                  << slots.size() << " registers";
  llvm::StringSet<> tied;
  for (auto [slot, constraint] : llvm::zip(slots, constraints)) {
    slot.constraint = constraint;
    unsigned bits = getRegisterBits(slot, slots),
             needed = slot.count * slot.getElementBits();
    if (bits == 0 || (llvm::isDigit(constraint[0]) &&
                      !tied.insert(constraint.ltrim('0')).second))
      return fail() << "cannot have the constraint '" << constraint << "' for "
                    << (slot.isOutput ? "a result" : "an argument");
    if (bits < needed)
      return fail() << "has the constraint '" << constraint << "' for "
                    << needed << " bits";
    if (llvm::APInt number;
        constraint == "n" &&
        (slot.count != 1 ||
         !mlir::matchPattern(slot.value, mlir::m_ConstantInt(&number))))
      return fail() << "needs a constant integer for the constraint 'n'";
  }
  if (StringRef stray = findStrayDollar(op.getText(), slots.size());
      !stray.empty())
    return fail() << "names '" << stray << "', but its operands are $0 to $"
                  << slots.size() - 1;
  return mlir::success();
}

mlir::LogicalResult tilegpu::checkInlinePTX(tile::KernelOp kernel) {
  return mlir::failure(containsAny(kernel, [](mlir::Operation *op) {
    auto assembly = llvm::dyn_cast<tile::InlinePTXOp>(op);
    return assembly && failed(check(assembly));
  }));
}

/// Every operand is an integer as wide as its register, since PTX has one kind
/// of register for integers and floats.
static llvm::InlineAsm *getAssembly(llvm::IRBuilderBase &b,
                                    tile::InlinePTXOp op,
                                    llvm::ArrayRef<Slot> slots) {
  SmallVector<llvm::Type *> outputs, inputs;
  SmallVector<StringRef> constraints;
  for (const Slot &slot : slots) {
    (slot.isOutput ? outputs : inputs)
        .push_back(b.getIntNTy(getRegisterBits(slot, slots)));
    constraints.push_back(slot.constraint);
  }
  if (!op.getPure())
    constraints.push_back("~{memory}");
  llvm::Type *result = outputs.size() == 1
                           ? outputs[0]
                           : llvm::StructType::get(b.getContext(), outputs);
  return llvm::InlineAsm::get(
      llvm::FunctionType::get(result, inputs, /*isVarArg=*/false), op.getText(),
      llvm::join(constraints, ","), /*hasSideEffects=*/!op.getPure());
}

void Translator::translateInlinePTX(tile::InlinePTXOp op) {
  SmallVector<Slot> slots = listSlots(op);
  for (auto [slot, constraint] : llvm::zip_equal(slots, listConstraints(op)))
    slot.constraint = constraint;
  llvm::InlineAsm *assembly = getAssembly(b, op, slots);
  b.GetInsertBlock()->getModule()->getOrInsertNamedMetadata(inlinePTXMark);

  // From the number of a register to the index of its element.
  SmallVector<Index> elements = {0};
  if (isTile(op.getResult(0)))
    elements = getOutputs(getLayout(op.getResult(0)).registers);
  for (mlir::Value result : op.getResults())
    values[result].clear();
  for (size_t start = 0; start < elements.size(); start += op.getPack()) {
    Values arguments;
    for (const Slot &slot : slots) {
      if (slot.isOutput)
        continue;
      // A thread with too few elements for a pack repeats them.
      Values packed = llvm::map_to_vector(llvm::seq(slot.count), [&](size_t i) {
        return getElement(slot.value,
                          elements[(start + slot.first + i) % elements.size()]);
      });
      arguments.push_back(b.CreateIntCast(
          pack(b, packed, b.getIntNTy(slot.count * slot.getElementBits())),
          assembly->getFunctionType()->getParamType(arguments.size()),
          /*isSigned=*/slot.constraint == "n"));
    }
    llvm::CallInst *call = b.CreateCall(assembly, arguments);
    // The text may exchange values between lanes.
    call->setConvergent();
    for (auto [number, slot] : llvm::enumerate(slots)) {
      if (!slot.isOutput)
        break;
      llvm::Value *word = call->getType()->isStructTy()
                              ? b.CreateExtractValue(call, number)
                              : call;
      values[slot.value].append(unpack(
          b,
          b.CreateTrunc(word, b.getIntNTy(slot.count * slot.getElementBits())),
          emitter.getType(slot.value.getType())));
    }
  }
  for (mlir::Value result : op.getResults())
    values[result].truncate(elements.size());
}
