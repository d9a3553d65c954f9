// mma, ldmatrix and stmatrix, after the fragment figures of the PTX ISA's
// chapter on warp-level matrix instructions. There, lane l is thread l % 4 of
// group l / 4.

#include "Core/Block.h"
#include "Core/Matrix.h"
#include "Core/Traffic.h"
#include "PTX/Decoder.h"
#include "PTX/WarpgroupProduct.h"

namespace tilec::sim::ptx {

using Position = MatrixLayout::Position;

/// m16n8k`K`, where a register of A or B holds `Packed` elements. Each register
/// of the warp covers 8 rows of A, or all 8 columns of B, and 4 * `Packed` of
/// k.
template <unsigned K, unsigned Packed>
static const MatrixLayout *layoutOf() {
  static constexpr auto depth = [](unsigned lane, unsigned i, unsigned slab) {
    return (((4 * slab) + (lane % 4)) * Packed) + (i % Packed);
  };
  static const MatrixLayout layout(
      16, 8, K, 32,
      [](unsigned lane, unsigned i) {
        unsigned reg = i / Packed;
        return Position{(lane / 4) + (8 * (reg % 2)), depth(lane, i, reg / 2)};
      },
      [](unsigned lane, unsigned i) {
        return Position{depth(lane, i, i / Packed), lane / 4};
      },
      [](unsigned lane, unsigned i) {
        return Position{(lane / 4) + (8 * (i / 2)), (2 * (lane % 4)) + (i % 2)};
      });
  return &layout;
}

static const MatrixLayout *findLayout(unsigned k, Type operands) {
  if (operands == tf32 && k <= 8)
    return k == 4 ? layoutOf<4, 1>() : layoutOf<8, 1>();
  if (operands == e2m1 && k == 64)
    return layoutOf<64, 8>();
  if (operands.bits == 8 && (k == 16 || k == 32))
    return k == 16 ? layoutOf<16, 4>() : layoutOf<32, 4>();
  if (operands.bits == 16 && (k == 8 || k == 16))
    return k == 8 ? layoutOf<8, 2>() : layoutOf<16, 2>();
  return nullptr;
}

bool canMultiply(Type a, Type b, Type result) {
  if (a.bits != b.bits || a.isFloat() != b.isFloat())
    return false;
  if (!a.isFloat())
    return a.bits == 8 && result == s32;
  if (a.bits > 8 && (a != b || a.bits > tf32.bits))
    return false;
  return result == f32 || (result == f16 && a != bf16 && a != tf32);
}

/// In each group of four lanes, a pair has the scales of its two rows of A, and
/// one lane those of its column of B.
static BlockScales takeScales(Decoder &d, Type operands, Regs &inputs) {
  d.requireTarget({"sm_120", "sm_121"});
  unsigned kind = d.require({"kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"});
  BlockScales scales{
      1U << d.require({"scale_vec::1X", "scale_vec::2X", "scale_vec::4X"}),
      d.require({"ue8m0", "ue4m3"}) == 0};
  if ((kind == 0) != (scales.count == 1) || (kind == 0) == (operands == e2m1) ||
      (scales.count == 4 ? kind != 2 : !scales.arePowersOfTwo))
    d.fail("unknown instruction: 'mma' with these scales");
  for (unsigned side : {0, 1}) {
    inputs.push_back(d.read(4 + (2 * side)));
    llvm::ArrayRef<Operand> choice = d.operand(5 + (2 * side)).parts;
    if (choice.size() != 2 ||
        llvm::any_of(choice,
                     [](const Operand &part) {
                       return part.kind != Operand::Literal;
                     }) ||
        choice[0].bits > 3 || choice[0].bits % scales.count ||
        choice[1].bits > 1 + (2 * side)) {
      d.fail("expected the numbers of a byte and of a thread");
      return {};
    }
    unsigned byte = choice[0].bits, thread = choice[1].bits;
    for (unsigned line = 0; line < (side ? 8 : 16); ++line)
      for (unsigned block = 0; block < scales.count; ++block)
        scales.sources[side].push_back(
            {(line % 8 * 4) + (side ? thread : (2 * thread) + (line / 8)),
             byte + block});
  }
  return scales;
}

static void multiplyMatrices(Decoder &d) {
  for (const char *modifier : {"sync", "aligned", "row", "col"})
    d.require({modifier});
  unsigned k = 4 << d.require(
                   {"m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32", "m16n8k64"});
  std::array types{d.takeType(), d.takeType(), d.takeType(), d.takeType()};
  auto [result, operands, typeOfB, typeOfC] = types;
  const MatrixLayout *layout = findLayout(k, operands);
  if (!layout || typeOfC != result || !canMultiply(operands, typeOfB, result)) {
    d.fail("unknown instruction: 'mma' with this shape and these types");
    return;
  }

  auto registers = [](const MatrixLayout::Fragment &fragment, Type type) {
    return fragment.elementsPerLane / (32 / type.bits);
  };
  Regs inputs = d.readVector(1, registers(layout->a, operands));
  inputs.append(d.readVector(2, registers(layout->b, operands)));
  inputs.append(d.readVector(3, registers(layout->c, result), result));

  MatrixProduct product{layout, operands, typeOfB, result};
  product.saturates = result == s32 && d.take("satfinite");
  // On Hopper ptxas widens these operands, and Blackwell keeps whole sums.
  product.hasShortSums =
      operands.bits == 8 && result == f32 && d.target() == "sm_89";
  if (d.take("block_scale") || operands == e2m1)
    product.scales = takeScales(d, operands, inputs);
  d.append(executeMatrixProduct, inputs,
           d.destinationVector(0, registers(layout->c, result)))
      .details = product;
}

// ldmatrix and stmatrix move 8 x 8 matrices of 16-bit elements. Lane 8 m + r
// gives the address of row r of matrix m, in inputs[0]. `immediate` says
// whether to transpose.

constexpr unsigned side = 8;
using Rows = std::array<Packet, 32>;

/// Which element of a matrix is in the lower or upper half of a lane's
/// register.
static Position elementOf(const Instruction &inst, unsigned lane,
                          unsigned half) {
  unsigned along = (2 * (lane % 4)) + half;
  return inst.immediate ? Position{along, lane / 4} : Position{lane / 4, along};
}

static bool transferRows(Warp &warp, const Instruction &inst, unsigned matrices,
                         Rows &rows, bool isStore) {
  if (!warp.requireActive(lowMask(warp.size)) ||
      !warp.requireDefined(inst.inputs[0], "an address"))
    return false;
  Memory &memory = warp.block.memory;
  Traffic traffic(warp, maxAccessBytes);
  for (unsigned lane = 0; lane < matrices * side; ++lane) {
    Location at =
        Location::resolve(inst.space, warp.regs.data(inst.inputs[0])[lane],
                          maxAccessBytes, maxAccessBytes);
    if (at.space != Space::Shared)
      return warp.fault(lane, "the address is not in shared memory");
    if (!(isStore ? memory.store(warp, lane, at, rows[lane])
                  : memory.load(warp, lane, at, rows[lane])))
      return false;
    traffic.add(lane, at);
  }
  traffic.count(warp.block.counters->globalLoads);
  return true;
}

static void executeLoadMatrices(Warp &warp, const Instruction &inst) {
  Rows rows;
  if (!transferRows(warp, inst, inst.outputs.size(), rows, false))
    return;
  for (auto [matrix, reg] : llvm::enumerate(inst.outputs)) {
    for (unsigned lane = 0; lane < warp.size; ++lane) {
      Word word;
      for (unsigned half = 0; half < 2; ++half) {
        auto [row, column] = elementOf(inst, lane, half);
        Word element = rows[(matrix * side) + row].get(2 * column, 2);
        word.bits |= element.bits << 16 * half;
        word.poison |= element.poison << 16 * half;
      }
      warp.regs.set(reg, lane, word);
    }
  }
}

static void executeStoreMatrices(Warp &warp, const Instruction &inst) {
  Rows rows;
  auto values = llvm::ArrayRef(inst.inputs).drop_front();
  for (auto [matrix, reg] : llvm::enumerate(values)) {
    for (unsigned lane = 0; lane < warp.size; ++lane) {
      Word word = warp.regs.get(reg, lane);
      for (unsigned half = 0; half < 2; ++half) {
        auto [row, column] = elementOf(inst, lane, half);
        rows[(matrix * side) + row].set(
            2 * column, 2, {word.bits >> 16 * half, word.poison >> 16 * half});
      }
    }
  }
  transferRows(warp, inst, values.size(), rows, true);
}

template <bool IsStore>
static void moveMatrices(Decoder &d) {
  for (const char *modifier : {"sync", "aligned", "m8n8", "b16"})
    d.require({modifier});
  unsigned count = 1 << d.require({"x1", "x2", "x4"});
  Regs inputs{d.readAddress(IsStore ? 0 : 1)};
  Regs outputs;
  if (IsStore)
    inputs.append(d.readVector(1, count));
  else
    outputs = d.destinationVector(0, count);
  Instruction &inst = d.append(
      IsStore ? executeStoreMatrices : executeLoadMatrices, inputs, outputs);
  inst.space =
      d.takeOneOf({"shared", "shared::cta"}) ? Space::Shared : Space::Generic;
  inst.immediate = d.take("trans");
}

llvm::ArrayRef<Opcode> matrixOpcodes() {
  static constexpr Opcode opcodes[] = {{"mma", multiplyMatrices},
                                       {"ldmatrix", moveMatrices<false>},
                                       {"stmatrix", moveMatrices<true>}};
  return opcodes;
}

} // namespace tilec::sim::ptx
