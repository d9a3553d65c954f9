// The instructions that four warps execute together.

#include "Core/Block.h"
#include "PTX/Asynchronous.h"
#include "PTX/WarpgroupProduct.h"

namespace tilec::sim::ptx {

/// `shape` is what follows "m64n".
static bool takeShape(llvm::StringRef shape, WarpgroupProduct &product) {
  unsigned &n = product.columns;
  unsigned k = 0;
  if (shape.consumeInteger(10, n) || !shape.consume_front("k") ||
      shape.getAsInteger(10, k))
    return false;
  unsigned step = product.result == s32 && n > 32 ? 16 : 8;
  return k == product.depth() && n && n % step == 0 && n <= Panel::maxLines;
}

/// Whether operand `index` is `yes`; otherwise it must be `no`.
static bool takeFlag(Decoder &d, unsigned index, int64_t no, int64_t yes) {
  auto value = static_cast<int64_t>(d.literal(index));
  if (value != no && value != yes)
    d.fail("operand " + llvm::Twine(index + 1) + " must be " + llvm::Twine(no) +
           " or " + llvm::Twine(yes));
  return value == yes;
}

static void multiply(Decoder &d) {
  WarpgroupProduct product{
      .result = d.takeType(), .a = {d.takeType()}, .b = {d.takeType()}};
  if (!canMultiply(product.a.type, product.b.type, product.result) ||
      !takeShape(d.takePrefixed("m64n").value_or(""), product)) {
    d.fail("unknown instruction: 'wgmma' with this shape and these types");
    return;
  }

  bool isInRegisters = d.operand(1).kind == Operand::Vector;
  unsigned next = 4;
  if (product.result.isFloat()) {
    product.a.isNegated = takeFlag(d, next++, 1, -1);
    product.b.isNegated = takeFlag(d, next++, 1, -1);
  } else {
    product.saturates = d.take("satfinite");
  }
  if (product.a.elementBits() == 16) {
    product.a.isTransposed = !isInRegisters && takeFlag(d, next++, 0, 1);
    product.b.isTransposed = takeFlag(d, next, 0, 1);
  }

  Regs inputs{d.read(3), d.read(2)};
  inputs.append(d.readVector(1, isInRegisters ? 4 : 1));
  Instruction &inst = d.append(
      executeWarpgroupProduct, inputs,
      d.destinationVector(0, product.columns / 2 * product.result.bits / 32));
  inst.details = product;
  inst.use = RegisterUse::Product;
}

static void executeRegisterFence(Warp &warp, const Instruction &) {
  if (warp.requireActive(lowMask(warp.size)))
    warp.locks.fence(warp);
}

static void takeCommonModifiers(Decoder &d) {
  d.require({"sync"});
  d.require({"aligned"});
}

static void wgmma(Decoder &d) {
  d.requireTarget({"sm_90"});
  takeCommonModifiers(d);
  if (d.take("fence")) {
    d.append(executeRegisterFence);
  } else if (d.take("commit_group")) {
    appendCommit(d, Agent::Product);
  } else if (d.take("wait_group")) {
    appendWait(d, Agent::Product, d.literal(0));
  } else {
    d.require({"mma_async"});
    multiply(d);
  }
}

/// `immediate` is the count, which is negative if it is to fall.
static void executeRegisterLimit(Warp &warp, const Instruction &inst) {
  if (!warp.requireActive(lowMask(warp.size)))
    return;
  warp.locks.addToTrace(inst.immediate);
  warp.block.registerPool.resize(warp, std::abs(inst.immediate),
                                 inst.immediate > 0);
}

static void setRegisterLimit(Decoder &d) {
  takeCommonModifiers(d);
  d.requireTarget({"sm_90", "sm_100", "sm_103", "sm_110", "sm_120", "sm_121"});
  int64_t sign = d.require({"inc", "dec"}) ? -1 : 1;
  d.require({"u32"});
  uint64_t count = d.literal(0);
  if (count < 24 || count > 256 || count % 8)
    d.fail("the count of registers must be a multiple of 8 from 24 to 256");
  d.append(executeRegisterLimit).immediate = sign * static_cast<int64_t>(count);
}

llvm::ArrayRef<Opcode> warpgroupOpcodes() {
  static constexpr Opcode opcodes[] = {{"wgmma", wgmma},
                                       {"setmaxnreg", setRegisterLimit}};
  return opcodes;
}

} // namespace tilec::sim::ptx
