// Matrix instructions of one block, after the CDNA3 reference's section on the
// layout of their operands.

#include "AMDGPU/Translator.h"
#include "Core/Matrix.h"

#include "llvm/IR/IntrinsicsAMDGPU.h"

namespace Intrinsic = llvm::Intrinsic;

namespace tilec::sim::amdgpu {

/// `Side` x `Side` x `K`. The wave is cut into groups of `Side` lanes, and a
/// lane's place in its group is its row of A and its column of B and C. The
/// groups share out k in runs, and the rows of C four at a time in turn.
template <unsigned Side, unsigned K>
static const MatrixLayout *layoutOf() {
  using Position = MatrixLayout::Position;
  constexpr unsigned groups = waveSize / Side;
  constexpr unsigned run = K / groups;
  static const MatrixLayout layout(
      Side, Side, K, waveSize,
      [](unsigned lane, unsigned i) {
        return Position{lane % Side, (lane / Side * run) + i};
      },
      [](unsigned lane, unsigned i) {
        return Position{(lane / Side * run) + i, lane % Side};
      },
      [](unsigned lane, unsigned i) {
        return Position{(4 * ((i / 4 * groups) + (lane / Side))) + (i % 4),
                        lane % Side};
      });
  return &layout;
}

static std::pair<const MatrixLayout *, Type> findInstruction(Intrinsic::ID id) {
  switch (id) {
  case Intrinsic::amdgcn_mfma_f32_16x16x4f32:
    return {layoutOf<16, 4>(), f32};
  case Intrinsic::amdgcn_mfma_f32_32x32x2f32:
    return {layoutOf<32, 2>(), f32};
  case Intrinsic::amdgcn_mfma_f32_16x16x8_xf32:
    return {layoutOf<16, 8>(), tf32};
  case Intrinsic::amdgcn_mfma_f32_32x32x4_xf32:
    return {layoutOf<32, 4>(), tf32};
  case Intrinsic::amdgcn_mfma_f32_16x16x16f16:
    return {layoutOf<16, 16>(), f16};
  case Intrinsic::amdgcn_mfma_f32_32x32x8f16:
    return {layoutOf<32, 8>(), f16};
  case Intrinsic::amdgcn_mfma_f32_16x16x16bf16_1k:
    return {layoutOf<16, 16>(), bf16};
  case Intrinsic::amdgcn_mfma_f32_32x32x8bf16_1k:
    return {layoutOf<32, 8>(), bf16};
  case Intrinsic::amdgcn_mfma_f32_16x16x32_f16:
    return {layoutOf<16, 32>(), f16};
  case Intrinsic::amdgcn_mfma_f32_32x32x16_f16:
    return {layoutOf<32, 16>(), f16};
  case Intrinsic::amdgcn_mfma_f32_16x16x32_bf16:
    return {layoutOf<16, 32>(), bf16};
  case Intrinsic::amdgcn_mfma_f32_32x32x16_bf16:
    return {layoutOf<32, 16>(), bf16};
  default:
    return {};
  }
}

Regs translateMFMA(Translator &t, const llvm::CallInst &call) {
  auto [layout, operands] = findInstruction(call.getIntrinsicID());
  if (!layout)
    return {t.fail("unknown instruction")};
  Regs inputs;
  for (const llvm::Use &argument : call.args()) {
    if (argument.getOperandNo() < 3)
      inputs.append(t.read(argument));
    else if (t.readScalar(argument) != reg::zero)
      t.fail("unsupported: an MFMA that broadcasts or swizzles its operands");
  }
  Regs results = t.temporaries(call.getType());
  Instruction &inst = t.append(executeMatrixProduct, inputs, results);
  inst.mode = {f32, operands};
  inst.matrix = layout;
  return results;
}

} // namespace tilec::sim::amdgpu
