// MFMA of one block, and WMMA in waves of 32, after the sections of the CDNA
// and RDNA references on the layout of their operands.

#include "AMDGPU/Translator.h"
#include "Core/Matrix.h"

#include "llvm/IR/IntrinsicsAMDGPU.h"

namespace Intrinsic = llvm::Intrinsic;

namespace tilec::sim::amdgpu {

using Position = MatrixLayout::Position;
constexpr Type s8 = Type::integer(8, true);

/// `Side` x `Side` x `K`. The wave is cut into groups of `Side` lanes, and a
/// lane's place in its group is its row of A and its column of B and C. The
/// groups share out each of the `Parts` of k in runs, and the rows of C four at
/// a time in turn.
template <unsigned Side, unsigned K, unsigned Parts = 1>
static const MatrixLayout *layoutOf() {
  constexpr unsigned waveSize = 64;
  constexpr unsigned groups = waveSize / Side;
  static constexpr auto depth = [](unsigned lane, unsigned i) {
    constexpr unsigned run = K / Parts / groups;
    return (((i / run * groups) + (lane / Side)) * run) + (i % run);
  };
  static const MatrixLayout layout(
      Side, Side, K, waveSize,
      [](unsigned lane, unsigned i) {
        return Position{lane % Side, depth(lane, i)};
      },
      [](unsigned lane, unsigned i) {
        return Position{depth(lane, i), lane % Side};
      },
      [](unsigned lane, unsigned i) {
        return Position{(4 * ((i / 4 * groups) + (lane / Side))) + (i % 4),
                        lane % Side};
      });
  return &layout;
}

/// 16 x 16 x 16. A lane's place in its half of the wave is its row of A and its
/// column of B and C. On RDNA 3 each half holds all of k, and the rows of C in
/// turn; on RDNA 4, half of k and of the rows.
template <bool IsRDNA3>
static const MatrixLayout *wmmaLayout() {
  static constexpr auto depth = [](unsigned lane, unsigned i) {
    return IsRDNA3 ? i : (lane / 16 * 8) + i;
  };
  static const MatrixLayout layout(
      16, 16, 16, 32,
      [](unsigned lane, unsigned i) {
        return Position{lane % 16, depth(lane, i)};
      },
      [](unsigned lane, unsigned i) {
        return Position{depth(lane, i), lane % 16};
      },
      [](unsigned lane, unsigned i) {
        return Position{IsRDNA3 ? (2 * i) + (lane / 16) : (lane / 16 * 8) + i,
                        lane % 16};
      },
      IsRDNA3 ? 2 : 1);
  return &layout;
}

static std::pair<const MatrixLayout *, Type> findInstruction(Intrinsic::ID id,
                                                             bool isRDNA3) {
  const MatrixLayout *wmma = isRDNA3 ? wmmaLayout<true>() : wmmaLayout<false>();
  switch (id) {
  case Intrinsic::amdgcn_wmma_f32_16x16x16_f16:
    return {wmma, f16};
  case Intrinsic::amdgcn_wmma_f32_16x16x16_bf16:
    return {wmma, bf16};
  case Intrinsic::amdgcn_wmma_f32_16x16x16_fp8_fp8:
    return {wmma, e4m3};
  case Intrinsic::amdgcn_wmma_f32_16x16x16_bf8_bf8:
    return {wmma, e5m2};
  case Intrinsic::amdgcn_wmma_i32_16x16x16_iu8:
    return {wmma, s8};
  case Intrinsic::amdgcn_mfma_i32_16x16x16i8:
    return {layoutOf<16, 16>(), s8};
  case Intrinsic::amdgcn_mfma_i32_32x32x8i8:
    return {layoutOf<32, 8>(), s8};
  case Intrinsic::amdgcn_mfma_i32_16x16x32_i8:
    return {layoutOf<16, 32>(), s8};
  case Intrinsic::amdgcn_mfma_i32_32x32x16_i8:
    return {layoutOf<32, 16>(), s8};
  case Intrinsic::amdgcn_mfma_i32_16x16x64_i8:
    return {layoutOf<16, 64>(), s8};
  case Intrinsic::amdgcn_mfma_i32_32x32x32_i8:
    return {layoutOf<32, 32>(), s8};

  case Intrinsic::amdgcn_mfma_scale_f32_16x16x128_f8f6f4:
    return {layoutOf<16, 128, 2>(), e4m3};
  case Intrinsic::amdgcn_mfma_scale_f32_32x32x64_f8f6f4:
    return {layoutOf<32, 64, 2>(), e4m3};
  case Intrinsic::amdgcn_mfma_f32_16x16x32_fp8_fp8:
    return {layoutOf<16, 32>(), e4m3};
  case Intrinsic::amdgcn_mfma_f32_32x32x16_fp8_fp8:
    return {layoutOf<32, 16>(), e4m3};
  case Intrinsic::amdgcn_mfma_f32_16x16x32_bf8_bf8:
    return {layoutOf<16, 32>(), e5m2};
  case Intrinsic::amdgcn_mfma_f32_32x32x16_bf8_bf8:
    return {layoutOf<32, 16>(), e5m2};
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

/// What follows the accumulator of an f8f6f4 instruction: the formats, and then
/// a byte's number and a register of scales for each operand. A lane has the
/// scale of its line, and of the 32 elements that its group is numbered for.
static void readFormatsAndScales(Translator &t, const llvm::Use *&next,
                                 MatrixProduct &product, Regs &inputs) {
  auto takeNumber = [&] {
    return llvm::cast<llvm::ConstantInt>(*next++)->getZExtValue();
  };
  for (Type *type : {&product.a, &product.b}) {
    uint64_t format = takeNumber();
    *type = format == 0 ? e4m3 : format == 1 ? e5m2 : e2m1;
    if (format > 1 && format != 4)
      t.fail("unsupported: a product of 6-bit floats");
  }
  if (product.a.bits != product.b.bits)
    t.fail("unsupported: a product of 8-bit and 4-bit floats");
  unsigned side = product.layout->m;
  if (product.a == e2m1)
    product.layout = side == 16 ? layoutOf<16, 128>() : layoutOf<32, 64>();
  // LLVM makes the instruction without scales of two constant zeros.
  if (t.readScalar(next[1]) == reg::zero && t.readScalar(next[3]) == reg::zero)
    return;
  product.scales.count = 64 / side;
  for (auto &sources : product.scales.sources) {
    unsigned byte = takeNumber() % 4;
    inputs.push_back(t.readScalar(*next++));
    for (unsigned line = 0; line < side; ++line)
      for (unsigned block = 0; block < product.scales.count; ++block)
        sources.push_back({(block * side) + line, byte});
  }
}

Regs translateMatrixProduct(Translator &t, const llvm::CallInst &call) {
  auto [layout, operands] =
      findInstruction(call.getIntrinsicID(), t.chip.starts_with("gfx11"));
  if (!layout)
    return {t.fail("unknown instruction")};
  operands = t.asOnChip(operands);
  MatrixProduct product{layout, operands, operands,
                        operands.isFloat() ? f32 : s32};

  // Whether an integer operand of WMMA is signed comes before it.
  const llvm::Use *next = call.arg_begin();
  Regs inputs;
  for (Type *type : {&product.a, &product.b}) {
    if (next->get()->getType()->isIntegerTy(1))
      *type = Type::integer(8, t.readScalar(*next++) != reg::zero);
    product.registerBits = next->get()->getType()->getScalarSizeInBits();
    inputs.append(t.read(*next++));
  }
  inputs.append(t.read(*next++));
  size_t unscaled = inputs.size();
  if (call.getCalledFunction()->getName().contains("f8f6f4"))
    readFormatsAndScales(t, next, product, inputs);
  for (; next != call.arg_end(); ++next)
    if (t.readScalar(*next) != reg::zero)
      t.fail("unsupported: a product that clamps, or broadcasts or swizzles "
             "its operands");

  Regs results = t.temporaries(call.getType());
  if (layout->c.positions.size() != results.size() * t.program.warpSize ||
      layout->c.elementsPerLane != results.size() ||
      (unscaled - results.size()) * (product.registerBits / product.a.bits) !=
          size_t{2} * layout->a.elementsPerLane)
    return {t.fail("unknown instruction: it is for another kind of GPU")};
  t.append(executeMatrixProduct, inputs, results).details = product;
  return results;
}

} // namespace tilec::sim::amdgpu
