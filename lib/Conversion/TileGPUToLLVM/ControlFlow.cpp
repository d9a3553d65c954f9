// Structured control flow. Every thread takes the same way through it.

#include "Translator.h"

using namespace tilec;
using namespace tilec::tilegpu;

/// How many LLVM values stand for `value`.
static unsigned countValues(mlir::Value value) {
  if (auto array = llvm::dyn_cast<tile::ArrayType>(value.getType()))
    return 1 + 2 * array.getRank();
  bool isTile = llvm::isa<mlir::RankedTensorType>(value.getType());
  return isTile ? getLayout(value).registers.getNumInputs() : 1;
}

/// Narrow elements cross between blocks packed as a load packs them. Otherwise
/// one for the next iteration would be waited for only to be taken apart.
static unsigned countPerVector(mlir::Value value) {
  if (!llvm::isa<mlir::RankedTensorType>(value.getType()))
    return 1;
  unsigned bits = mlir::getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  return (bits == 8 || bits == 16) && countValues(value) >= 32 / bits
             ? std::min(8 * maxVectorBytes / bits, countValues(value))
             : 1;
}

Values Translator::flatten(mlir::ValueRange sources) {
  Values flat;
  for (mlir::Value source : sources) {
    unsigned perVector = countPerVector(source);
    for (ValuesRef rest = values.at(source); !rest.empty();
         rest = rest.drop_front(perVector))
      flat.push_back(perVector == 1 ? rest[0]
                                    : toWords(rest.take_front(perVector)));
  }
  return flat;
}

void Translator::unflatten(mlir::ValueRange targets, ValuesRef flat) {
  for (mlir::Value target : targets) {
    unsigned perVector = countPerVector(target),
             count = countValues(target) / perVector;
    Values &elements = values[target] = {};
    for (llvm::Value *words : flat.take_front(count))
      elements.append(
          perVector == 1 ? Values{words}
                         : unpack(b, words, emitter.getType(target.getType())));
    flat = flat.drop_front(count);
  }
}

Values Translator::translateRegion(mlir::Region &region, ValuesRef arguments) {
  if (region.empty())
    return {};
  unflatten(region.getArguments(), arguments);
  translateBlock(region.front());
  return flatten(region.front().getTerminator()->getOperands());
}

/// What is hoisted out of a loop keeps its registers in the loops within it.
static void forbidHoisting(llvm::PHINode *counter) {
  llvm::LLVMContext &context = counter->getContext();
  llvm::MDNode *hints = llvm::MDNode::getDistinct(
      context,
      {nullptr, llvm::MDNode::get(context, llvm::MDString::get(
                                               context, "llvm.licm.disable"))});
  hints->replaceOperandWith(0, hints);
  counter->getIncomingBlock(1)->getTerminator()->setMetadata(
      llvm::LLVMContext::MD_loop, hints);
}

void Translator::translateFor(mlir::scf::ForOp op) {
  llvm::PHINode *phi = nullptr;
  auto body = [&](llvm::Value *counter, ValuesRef carried) {
    phi = llvm::cast<llvm::PHINode>(counter);
    preheaders[op] = phi->getIncomingBlock(0);
    Values arguments = {counter};
    llvm::append_range(arguments, carried);
    return translateRegion(op.getRegion(), arguments);
  };
  unflatten(op.getResults(),
            emitFor(b, getScalar(op.getLowerBound()),
                    getScalar(op.getUpperBound()), getScalar(op.getStep()),
                    flatten(op.getInitArgs()), body));
  if (phi && containsAny(op, [&](mlir::Operation *inner) {
        return (llvm::isa<MmaOp>(inner) ||
                (llvm::isa<AcquireOp>(inner) && role == Role::Consumer)) &&
               inner->getParentOfType<mlir::scf::ForOp>() != op;
      }))
    forbidHoisting(phi);
}

void Translator::translateWhile(mlir::scf::WhileOp op) {
  auto test = [&](ValuesRef carried) {
    return translateRegion(op.getBefore(), carried);
  };
  auto body = [&](ValuesRef carried) {
    return translateRegion(op.getAfter(), carried);
  };
  unflatten(op.getResults(), emitWhile(b, flatten(op.getInits()), test, body));
}

void Translator::translateIf(mlir::scf::IfOp op) {
  auto then = [&] { return translateRegion(op.getThenRegion(), {}); };
  auto otherwise = [&] { return translateRegion(op.getElseRegion(), {}); };
  unflatten(op.getResults(),
            emitIf(b, getScalar(op.getCondition()), then, otherwise));
}
