// Values, arguments and control flow.

#include "AMDGPU/Translator.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using llvm::ArrayRef;
using llvm::BasicBlock;
using llvm::dyn_cast;
using llvm::isa;
using llvm::Value;
namespace AS = llvm::AMDGPUAS;

namespace tilec::sim::amdgpu {

/// Bounds what a type or a table in the input can make the simulator allocate.
constexpr uint64_t maxRegistersPerValue = 4096;
constexpr uint64_t maxTableBytes = uint64_t{1} << 28;

Translator::Translator(const llvm::Function &kernel, Program &program,
                       std::vector<const Value *> &statements)
    : Builder(program), layout(kernel.getDataLayout()), program(program),
      chip(kernel.getFnAttribute("target-cpu").getValueAsString()),
      kernel(kernel), statements(statements) {}

Type Translator::elementType(llvm::Type *type, bool isSigned) {
  type = type->getScalarType();
  if (type->isHalfTy() || type->isBFloatTy())
    return type->isHalfTy() ? f16 : bf16;
  if (type->isFloatTy() || type->isDoubleTy())
    return type->isFloatTy() ? f32 : f64;
  if (type->isIntOrPtrTy() && layout.getTypeSizeInBits(type) <= 64)
    return Type::integer(layout.getTypeSizeInBits(type), isSigned);
  fail("unsupported: a type that is no number or pointer of up to 64 bits");
  return u64;
}

unsigned Translator::registerCount(llvm::Type *type) {
  uint64_t count = type->isVoidTy() || type->isStructTy() ? 0 : 1;
  if (type->isPointerTy() &&
      type->getPointerAddressSpace() == AS::BUFFER_RESOURCE)
    count = 2;
  else if (auto *vector = dyn_cast<llvm::FixedVectorType>(type))
    count = vector->getNumElements();
  else if (type->isArrayTy())
    count = std::min(type->getArrayNumElements(), maxRegistersPerValue + 1) *
            registerCount(type->getArrayElementType());
  else if (type->isStructTy())
    for (llvm::Type *member : type->subtypes())
      count += registerCount(member);
  if (count <= maxRegistersPerValue)
    return count;
  fail("unsupported: a value of more than " +
       llvm::Twine(maxRegistersPerValue) + " elements");
  return 1;
}

Space Translator::spaceOf(unsigned addressSpace) {
  switch (addressSpace) {
  case AS::FLAT_ADDRESS:
    return Space::Generic;
  case AS::GLOBAL_ADDRESS:
    return Space::Global;
  case AS::LOCAL_ADDRESS:
    return Space::Shared;
  case AS::CONSTANT_ADDRESS:
    return Space::Constant;
  case AS::PRIVATE_ADDRESS:
    return Space::Local;
  default:
    fail("unsupported: address space " + llvm::Twine(addressSpace));
    return Space::Global;
  }
}

Regs Translator::temporaries(llvm::Type *type) {
  Regs regs(registerCount(type));
  for (Reg &reg : regs)
    reg = temporary();
  return regs;
}

static std::optional<llvm::APInt> bitsOf(const llvm::Constant *constant) {
  if (const auto *integer = dyn_cast<llvm::ConstantInt>(constant))
    return integer->getValue();
  if (const auto *real = dyn_cast<llvm::ConstantFP>(constant))
    return real->getValue().bitcastToAPInt();
  return std::nullopt;
}

Regs Translator::readConstant(const llvm::Constant *value) {
  unsigned count = registerCount(value->getType());
  if (isa<llvm::UndefValue>(value) || hasFailed())
    return Regs(count, reg::poison);
  if (value->isNullValue())
    return Regs(count, reg::zero);
  if (std::optional<llvm::APInt> bits = bitsOf(value))
    return Regs(count, constant(bits->getLimitedValue()));
  // Not remembered, since this use need not come before the next.
  if (isa<llvm::ConstantExpr>(value))
    return translateOperator(*this, *llvm::cast<llvm::Operator>(value));
  Regs regs;
  for (unsigned i = 0; const auto *part = value->getAggregateElement(i); ++i)
    regs.append(read(part));
  return regs;
}

Regs Translator::read(const Value *value) {
  Regs regs = values.lookup(value);
  if (const auto *constant = dyn_cast<llvm::Constant>(value);
      constant && regs.empty())
    regs = readConstant(constant);
  if (unsigned count = registerCount(value->getType()); regs.size() != count)
    regs.assign(count, fail("unsupported: an operand of this kind"));
  return regs;
}

Regs Translator::mapElements(ArrayRef<llvm::Use> operands,
                             ElementFunction function) {
  llvm::SmallVector<Regs> inputs;
  size_t count = 0;
  for (const Value *operand : operands)
    count = std::max(count, inputs.emplace_back(read(operand)).size());
  Regs results;
  for (size_t i = 0; i < count && !hasFailed(); ++i) {
    Regs elements;
    for (const Regs &input : inputs)
      elements.push_back(input[i % input.size()]);
    results.push_back(function(elements));
  }
  return results;
}

void Translator::beginStatementFor(const Value &value) {
  beginStatement(statements.size());
  statements.push_back(&value);
}

/// Writes a constant to the zeros at `bytes`. False if it holds an address.
static bool serialize(const llvm::Constant *constant,
                      const llvm::DataLayout &layout, uint8_t *bytes) {
  llvm::Type *type = constant->getType();
  if (constant->isNullValue() || isa<llvm::UndefValue>(constant))
    return true;
  if (std::optional<llvm::APInt> bits = bitsOf(constant);
      bits && !type->isVectorTy()) {
    llvm::StoreIntToMemory(*bits, bytes, layout.getTypeStoreSize(type));
    return true;
  }
  auto *structure = dyn_cast<llvm::StructType>(type);
  unsigned i = 0;
  for (; const llvm::Constant *part = constant->getAggregateElement(i); ++i) {
    uint64_t offset =
        structure ? layout.getStructLayout(structure)->getElementOffset(i)
                  : layout.getTypeAllocSize(part->getType()) * i;
    if (offset >= layout.getTypeAllocSize(type) ||
        !serialize(part, layout, bytes + offset))
      return false;
  }
  return i > 0;
}

void Translator::declareGlobals(Variables &variables) {
  // Dynamic shared memory, which is only declared, follows all that is static.
  for (bool declared : {false, true}) {
    for (const llvm::GlobalVariable &global : kernel.getParent()->globals()) {
      if (global.isDeclaration() != declared ||
          !global.getValueType()->isSized())
        continue;
      uint64_t size = layout.getTypeAllocSize(global.getValueType());
      if (size > maxTableBytes)
        continue;
      if (global.getAddressSpace() == AS::LOCAL_ADDRESS) {
        uint64_t alignment = layout
                                 .getValueOrABITypeAlignment(
                                     global.getAlign(), global.getValueType())
                                 .value();
        values[&global] = {constant(allocateShared(size, alignment))};
      } else if (std::vector<uint8_t> bytes(size);
                 !declared &&
                 serialize(global.getInitializer(), layout, bytes.data())) {
        auto memory = std::make_shared<std::vector<uint8_t>>(std::move(bytes));
        if (global.hasName() && !global.hasLocalLinkage())
          memory = variables.try_emplace(global.getName().str(), memory)
                       .first->second;
        program.tables.push_back(memory);
        values[&global] = {
            constant(reinterpret_cast<uintptr_t>(memory->data()))};
      }
    }
  }
}

void Translator::loadArguments() {
  for (const llvm::Argument &argument : kernel.args()) {
    beginStatementFor(argument);
    llvm::Type *type = argument.getType();
    Type element = elementType(type);
    if (argument.hasByRefAttr())
      fail("unsupported: an argument passed by reference");
    if (hasFailed())
      return;
    addParameter(layout.getTypeAllocSize(type),
                 layout.getABITypeAlign(type).value());
    if (!argument.use_empty())
      load({Space::Constant, element, reg::arguments,
            program.parameters.back().offset},
           values[&argument] = temporaries(type));
  }
}

void Translator::jump(const BasicBlock *from, const BasicBlock *to) {
  // All phis take their values at once, so one that feeds another is saved.
  Regs targets;
  Regs sources;
  for (const llvm::PHINode &phi : to->phis()) {
    targets.append(read(&phi));
    sources.append(read(phi.getIncomingValueForBlock(from)));
  }
  for (Reg &source : sources)
    if (llvm::is_contained(targets, source))
      source = emit(IntOp::Convert, u64, source);
  for (auto [target, source] : llvm::zip(targets, sources))
    move(target, source);
  branch(blockLabels[to]);
}

void Translator::jumpIf(Reg condition, const BasicBlock *from,
                        const BasicBlock *to) {
  // A direct branch lets the warp see that lanes are about to exit.
  bool isDirect = to->phis().empty();
  Label next = label();
  Instruction &inst = branch(isDirect ? blockLabels[to] : next);
  inst.guard = condition;
  inst.guardValue = isDirect;
  if (!isDirect)
    jump(from, to);
  bind(next);
}

void Translator::translateTerminator(const llvm::Instruction &terminator) {
  const BasicBlock *from = terminator.getParent();
  if (const auto *choice = dyn_cast<llvm::SwitchInst>(&terminator)) {
    Type type = elementType(choice->getCondition()->getType());
    Reg value = readScalar(choice->getCondition());
    for (const auto &option : choice->cases())
      jumpIf(compare(type, relation::equal, value,
                     readScalar(option.getCaseValue())),
             from, option.getCaseSuccessor());
    jump(from, choice->getDefaultDest());
  } else if (const auto *br = dyn_cast<llvm::BranchInst>(&terminator)) {
    if (br->isConditional())
      jumpIf(readScalar(br->getCondition()), from, br->getSuccessor(0));
    jump(from, br->getSuccessor(br->getNumSuccessors() - 1));
  } else if (isa<llvm::ReturnInst>(terminator)) {
    append(Flow::Exit);
  } else if (isa<llvm::UnreachableInst>(terminator)) {
    append(Flow::Trap);
  } else {
    fail("unknown instruction");
  }
}

void Translator::translateBlock(const BasicBlock &block) {
  bind(blockLabels[&block]);
  for (const llvm::Instruction &inst : block) {
    if (hasFailed() || isa<llvm::PHINode>(inst))
      continue;
    beginStatementFor(inst);
    if (inst.isTerminator()) {
      translateTerminator(inst);
    } else if (inst.isAtomic() && !isa<llvm::FenceInst>(inst)) {
      Regs result = translateAtomic(*this, inst);
      values[&inst] = std::move(result);
    } else {
      Regs result = translateOperator(*this, llvm::cast<llvm::Operator>(inst));
      values[&inst] = std::move(result);
    }
  }
}

Result<> Translator::translate(Variables &variables) {
  beginStatementFor(kernel);
  declareGlobals(variables);
  loadArguments();

  // In this order only a phi can use a value before its definition.
  llvm::ReversePostOrderTraversal<const llvm::Function *> blocks(&kernel);
  for (const BasicBlock *block : blocks) {
    blockLabels[block] = label();
    for (const llvm::PHINode &phi : block->phis())
      values[&phi] = temporaries(phi.getType());
  }
  for (const BasicBlock *block : blocks)
    translateBlock(*block);
  return finish();
}

} // namespace tilec::sim::amdgpu
