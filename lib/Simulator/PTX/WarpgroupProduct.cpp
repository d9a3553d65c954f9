// After the PTX ISA's chapter on warpgroup matrix instructions, and its
// figures of the fragments.

#include "PTX/WarpgroupProduct.h"

#include "Core/Block.h"

namespace tilec::sim::ptx {

constexpr unsigned rowsPerWarp = 16;

/// Reads `count` lines, from line `first` of the matrix on.
static bool readShared(Warp &warp, Reg descriptor, const Factor &factor,
                       unsigned first, unsigned count, Panel &panel) {
  std::optional<uint64_t> bits = warp.readUniform(descriptor, "a descriptor");
  if (!bits)
    return false;
  warp.locks.addToTrace(*bits);
  std::optional<Descriptor> matrix =
      Descriptor::decode(warp, 0, *bits, /*isForTensorMemory=*/false);
  return matrix && MatrixReader{warp, 0, Agent::Product, warp.rank}.read(
                       *matrix, factor, first, count, panel);
}

// Lane l holds rows l / 4 and l / 4 + 8, in even and odd registers.
static void readRegisters(Warp &warp, llvm::ArrayRef<Reg> regs,
                          const Factor &factor, Panel &panel) {
  for (auto [i, reg] : llvm::enumerate(regs))
    for (unsigned lane = 0; lane < warp.size; ++lane)
      panel.setWord(factor, (lane / 4) + (i % 2 * 8),
                    ((i / 2 * 4) + (lane % 4)) * 32 / factor.elementBits(),
                    warp.regs.get(reg, lane));
}

static uint64_t addTo(uint64_t bits, double sum,
                      const WarpgroupProduct &product) {
  Type type = product.result;
  if (type == f32 && product.a.type.bits == 8)
    return encodeFloat(shortenSum(decodeFloat(bits, type) + sum), type);
  return addToSum(bits, sum, type, product.saturates);
}

// Of each 8 columns, lane l holds 2 (l % 4) and the next: first in row l / 4,
// and then in row l / 4 + 8.
static void accumulate(Warp &warp, llvm::ArrayRef<Reg> accumulators, bool keeps,
                       const WarpgroupProduct &product, const Panel &a,
                       const Panel &b) {
  unsigned bits = product.result.bits;
  unsigned depth = product.depth();
  for (unsigned row = 0; row < rowsPerWarp; ++row) {
    for (unsigned first = 0; first < product.columns; first += 8) {
      std::array<double, 8> sums = multiplyStrip(a, row, b, first, depth);

      for (unsigned j = 0; j < 8; ++j) {
        unsigned lane = (row % 8 * 4) + (j / 2);
        unsigned element = (first / 2) + (row / 8 * 2) + (j % 2);
        Reg reg = accumulators[element * bits / 32];
        unsigned shift = element * bits % 32;
        uint64_t mask = lowMask(bits) << shift;
        Word word = warp.regs.get(reg, lane);
        bool isPoisoned = a.poisoned[row] || b.poisoned[first + j] ||
                          (keeps && (word.poison & mask));
        uint64_t total =
            addTo(keeps ? word.bits >> shift : 0, sums[j], product);
        uint64_t rest = lowMask(32) & ~mask;
        warp.regs.set(reg, lane,
                      {(word.bits & rest) | total << shift,
                       (word.poison & rest) | (isPoisoned ? mask : 0)});
      }
    }
  }
}

void executeWarpgroupProduct(Warp &warp, const Instruction &inst) {
  Block &block = warp.block;
  unsigned place = warp.indexInBlock % warpgroupWarps;
  if (!warp.requireActive(lowMask(warp.size)))
    return;
  if (warp.indexInBlock - place + warpgroupWarps > block.warpsPerBlock) {
    warp.fault(0, "wrong warpgroup: a wgmma needs four warps, of which the "
                  "first has a number that is a multiple of 4");
    return;
  }
  ++block.counters->tensorInstructions;
  // The lanes issue it as one, so lane 0 can stand for all.
  block.ordering.synchronizeWarp(warp.index);
  warp.locks.addToTrace(warp.pc);

  const auto &product = *std::any_cast<WarpgroupProduct>(&inst.details);
  auto ofA = llvm::ArrayRef(inst.inputs).drop_front(2);
  bool isInRegisters = ofA.size() > 1;
  std::optional<uint64_t> keeps = warp.readUniform(inst.inputs[0], "scale-d");
  if (!keeps ||
      !warp.locks.lock(warp, ofA.take_front(isInRegisters ? 4 : 0),
                       inst.outputs, (product.columns * 64) + product.depth()))
    return;

  Panel a;
  Panel b;
  if (isInRegisters)
    readRegisters(warp, ofA, product.a, a);
  else if (!readShared(warp, ofA.front(), product.a, place * rowsPerWarp,
                       rowsPerWarp, a))
    return;
  if (readShared(warp, inst.inputs[1], product.b, 0, product.columns, b))
    accumulate(warp, inst.outputs, *keeps & 1, product, a, b);
}

} // namespace tilec::sim::ptx
