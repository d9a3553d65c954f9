#include "InlinePTX.h"
#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;
using namespace tilec;

static std::string getConstraint(Type *type) {
  if (type->isFloatingPointTy())
    return type->isFloatTy() ? "f" : "d";
  switch (type->isPointerTy() ? 64 : type->getIntegerBitWidth()) {
  case 1:
    return "b";
  case 16:
    return "h";
  case 32:
    return "r";
  default:
    return "l";
  }
}

std::string InlinePTX::output(Type *type) {
  assert(inputs.empty());
  outputs.push_back(type);
  return "$" + utostr(outputs.size() - 1);
}

std::string InlinePTX::update(Value *value) {
  tied.emplace_back(outputs.size(), value);
  return output(value->getType());
}

std::string InlinePTX::input(Value *value) {
  if (value->getType() == b.getPtrTy(sharedAddressSpace))
    value = b.CreatePtrToInt(value, b.getInt32Ty());
  inputs.push_back(value);
  return "$" + utostr(outputs.size() + inputs.size() - 1);
}

std::string InlinePTX::update(ValuesRef values) {
  return join(map_to_vector(values, [&](Value *one) { return update(one); }),
              ", ");
}

std::string InlinePTX::input(ValuesRef values) {
  return join(map_to_vector(values, [&](Value *one) { return input(one); }),
              ", ");
}

Values InlinePTX::emit(const Twine &text, bool touchesMemory) {
  SmallVector<std::string> constraints;
  for (Type *type : outputs)
    constraints.push_back("=" + getConstraint(type));
  Values arguments = inputs;
  for (Value *value : inputs)
    constraints.push_back(getConstraint(value->getType()));
  for (auto [number, value] : tied) {
    constraints.push_back(utostr(number));
    arguments.push_back(value);
  }
  if (touchesMemory)
    constraints.push_back("~{memory}");

  Type *result = outputs.empty() ? b.getVoidTy()
                 : outputs.size() == 1
                     ? outputs[0]
                     : StructType::get(b.getContext(), outputs);
  auto types = map_to_vector(
      arguments, [](Value *argument) { return argument->getType(); });
  CallInst *call = b.CreateCall(
      InlineAsm::get(FunctionType::get(result, types, /*isVarArg=*/false),
                     text.str(), join(constraints, ","),
                     /*hasSideEffects=*/true),
      arguments);
  call->setConvergent();
  return outputs.empty() ? Values() : getFields(b, call);
}

Value *tilec::computeInPTX(IRBuilderBase &b, const Twine &opcode, Type *result,
                           ValuesRef operands) {
  std::string text = opcode.str() + " $0",
              constraints = "=" + getConstraint(result);
  SmallVector<Type *> types;
  for (Value *operand : operands) {
    types.push_back(operand->getType());
    text += ", $" + utostr(types.size());
    constraints += "," + getConstraint(types.back());
  }
  CallInst *call = b.CreateCall(
      InlineAsm::get(FunctionType::get(result, types, /*isVarArg=*/false),
                     text + ";", constraints, /*hasSideEffects=*/false),
      operands);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

Values tilec::getFields(IRBuilderBase &b, Value *result) {
  if (!result->getType()->isStructTy())
    return {result};
  return map_to_vector(
      seq(result->getType()->getStructNumElements()),
      [&](unsigned field) { return b.CreateExtractValue(result, field); });
}

void tilec::runPTX(IRBuilderBase &b, const Twine &text, ValuesRef inputs) {
  InlinePTX ptx(b);
  ptx.input(inputs);
  ptx.emit(text, /*touchesMemory=*/true);
}
