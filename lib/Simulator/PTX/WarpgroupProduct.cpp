// After the PTX ISA's chapter on warpgroup matrix instructions: its figures of
// the fragments, and its table of the canonical layouts in shared memory.

#include "PTX/WarpgroupProduct.h"

#include "Core/Block.h"
#include "Core/Matrix.h"
#include "Core/TensorMap.h"

#include <bitset>

namespace tilec::sim::ptx {

using Factor = WarpgroupProduct::Factor;

constexpr unsigned rowsPerWarp = 16;
constexpr unsigned maxDepth = WarpgroupProduct::depthBytes;

namespace {

/// Some rows of A, or the columns of B: `Lines` vectors along k.
template <unsigned Lines>
struct Panel {
  /// Takes the element in the low bytes of `word`.
  void set(const Factor &factor, unsigned line, unsigned k, Word word) {
    Type type = factor.type;
    unsigned ignored = (8 * factor.elementBytes()) - type.bits;
    double value = decodeNumber(word.bits >> ignored, type);
    values[k][line] = factor.isNegated ? -value : value;
    if (word.poison >> ignored & lowMask(type.bits))
      poisoned.set(line);
  }

  std::array<std::array<double, Lines>, maxDepth> values;
  std::bitset<Lines> poisoned;
};

using PanelOfA = Panel<rowsPerWarp>;
using PanelOfB = Panel<WarpgroupProduct::maxColumns>;

/// Where a matrix lies in shared memory. Eight rows of `width` bytes form an
/// atom, and the two offsets lead from one atom to the next.
struct Descriptor {
  explicit Descriptor(uint64_t bits)
      : start(field(bits, 0)), leading(field(bits, 16)),
        stride(field(bits, 32)), baseOffset(bits >> 49 & 7),
        width(std::array{chunkBytes, 128U, 64U, 32U}[bits >> 62]) {}

  static uint32_t field(uint64_t bits, unsigned first) {
    return (bits >> first & lowMask(14)) * chunkBytes;
  }

  /// With k contiguous: the address of chunk `chunk` of line `line`.
  uint32_t locate(unsigned line, unsigned chunk) const {
    uint32_t toNextChunk = width == chunkBytes ? leading : chunkBytes;
    return swizzle(start + (line / 8 * stride) + (line % 8 * width) +
                       (chunk * toNextChunk),
                   width);
  }

  /// With m or n contiguous: the address of that axis's chunk `chunk`, at `k`.
  uint32_t locateTransposed(unsigned k, unsigned chunk) const {
    auto [alongLines, alongK] = width == chunkBytes
                                    ? std::pair(stride, leading)
                                    : std::pair(leading, stride);
    unsigned byte = chunk * chunkBytes;
    return swizzle(start + (byte / width * alongLines) + (byte % width) +
                       (k / 8 * alongK) + (k % 8 * width),
                   width);
  }

  uint32_t start, leading, stride, baseOffset, width;
};

} // namespace

/// Reads `count` lines, from line `first` of the matrix on.
template <unsigned Lines>
static bool readShared(Warp &warp, Reg descriptor, const Factor &factor,
                       unsigned first, unsigned count, Panel<Lines> &panel) {
  std::optional<uint64_t> bits = warp.readUniform(descriptor, "a descriptor");
  if (!bits)
    return false;
  warp.locks.addToTrace(*bits);
  Descriptor matrix(*bits);
  if (matrix.baseOffset)
    return warp.fault(0, "unsupported: a descriptor with a base offset");

  unsigned size = factor.elementBytes();
  unsigned perChunk = chunkBytes / size;
  bool flips = factor.isTransposed;
  for (unsigned line = 0; line < count; line += flips ? perChunk : 1) {
    for (unsigned k = 0; k < 2 * perChunk; k += flips ? 1 : perChunk) {
      uint32_t address =
          flips ? matrix.locateTransposed(k, (first + line) / perChunk)
                : matrix.locate(first + line, k / perChunk);
      Packet packet;
      if (!warp.block.memory.load(
              warp, 0, {Space::Shared, address, chunkBytes, chunkBytes}, packet,
              Agent::Product))
        return false;
      for (unsigned i = 0; i < perChunk; ++i)
        panel.set(factor, flips ? line + i : line, flips ? k : k + i,
                  packet.get(i * size, size));
    }
  }
  return true;
}

static Word shiftRight(Word word, unsigned bits) {
  return {word.bits >> bits, word.poison >> bits};
}

// Lane l holds rows l / 4 and l / 4 + 8, in even and odd registers.
static void readRegisters(Warp &warp, llvm::ArrayRef<Reg> regs,
                          const Factor &factor, PanelOfA &panel) {
  unsigned size = factor.elementBytes();
  for (auto [i, reg] : llvm::enumerate(regs)) {
    for (unsigned lane = 0; lane < warp.size; ++lane) {
      unsigned firstByte = (i / 2 * chunkBytes) + (lane % 4 * 4);
      for (unsigned byte = 0; byte < 4; byte += size)
        panel.set(factor, (lane / 4) + (i % 2 * 8), (firstByte + byte) / size,
                  shiftRight(warp.regs.get(reg, lane), 8 * byte));
    }
  }
}

static uint64_t addTo(uint64_t bits, double sum,
                      const WarpgroupProduct &product) {
  Type type = product.result;
  if (type == f32 && product.a.type.bits == 8)
    return encodeFloat(shortenSum(decodeFloat(bits, type) + sum), type);
  if (type.isFloat())
    return encodeFloat(decodeFloat(bits, type) + sum, type);
  int64_t total = static_cast<int32_t>(bits) + static_cast<int64_t>(sum);
  if (product.saturates)
    total = std::clamp<int64_t>(total, INT32_MIN, INT32_MAX);
  return static_cast<uint32_t>(total);
}

// Of each 8 columns, lane l holds 2 (l % 4) and the next: first in row l / 4,
// and then in row l / 4 + 8.
static void accumulate(Warp &warp, llvm::ArrayRef<Reg> accumulators, bool keeps,
                       const WarpgroupProduct &product, const PanelOfA &a,
                       const PanelOfB &b) {
  unsigned bits = product.result.bits;
  unsigned depth = product.depth();
  for (unsigned row = 0; row < rowsPerWarp; ++row) {
    for (unsigned first = 0; first < product.columns; first += 8) {
      std::array<double, 8> sums{};
      for (unsigned k = 0; k < depth; ++k)
        for (unsigned j = 0; j < 8; ++j)
          sums[j] += a.values[k][row] * b.values[k][first + j];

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
  unsigned place = warp.index % warpgroupWarps;
  if (!warp.requireActive(lowMask(warp.size)))
    return;
  if (warp.index - place + warpgroupWarps > block.warps.size()) {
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

  PanelOfA a;
  PanelOfB b;
  if (isInRegisters)
    readRegisters(warp, ofA, product.a, a);
  else if (!readShared(warp, ofA.front(), product.a, place * rowsPerWarp,
                       rowsPerWarp, a))
    return;
  if (readShared(warp, inst.inputs[1], product.b, 0, product.columns, b))
    accumulate(warp, inst.outputs, *keeps & 1, product, a, b);
}

} // namespace tilec::sim::ptx
