#include "Core/Matrix.h"

#include "Core/Block.h"

namespace tilec::sim {

MatrixLayout::Fragment::Fragment(unsigned elements, unsigned lanes,
                                 Locator locate)
    : elementsPerLane(elements / lanes) {
  for (unsigned element = 0; element < elementsPerLane; ++element)
    for (unsigned lane = 0; lane < lanes; ++lane)
      positions.push_back(locate(lane, element));
}

namespace {

constexpr unsigned maxSide = 32;
constexpr unsigned maxDepth = 128;

/// A is held transposed, so that k is the row of both operands.
struct Matrix {
  std::array<std::array<double, maxSide>, maxDepth> values;
  /// For each row, a bit for each poisoned column.
  std::array<uint32_t, maxDepth> poison{};
};

/// The registers that hold one operand.
struct Operand {
  Operand(const MatrixLayout::Fragment &fragment, Type type,
          unsigned registerBits, llvm::ArrayRef<Reg> from)
      : fragment(fragment), type(type), perRegister(registerBits / type.bits),
        regs(from.take_front(fragment.elementsPerLane / perRegister)) {}

  void read(const Warp &warp, Matrix &matrix, bool transposes) const;
  void write(Warp &warp, const Matrix &matrix) const;

  const MatrixLayout::Fragment &fragment;
  Type type;
  unsigned perRegister;
  llvm::ArrayRef<Reg> regs;
};

} // namespace

void Operand::read(const Warp &warp, Matrix &matrix, bool transposes) const {
  std::array<uint32_t, maxDepth> seen{};
  const MatrixLayout::Position *position = fragment.positions.data();
  for (unsigned element = 0; element < fragment.elementsPerLane; ++element) {
    Reg reg = regs[element / perRegister];
    unsigned shift =
        type == tf32 ? 32 - tf32.bits : element % perRegister * type.bits;
    for (unsigned lane = 0; lane < warp.size; ++lane, ++position) {
      Word word = warp.regs.get(reg, lane);
      auto [row, column] = *position;
      if (transposes)
        std::swap(row, column);
      double value = decodeNumber(word.bits >> shift, type),
             &kept = matrix.values[row][column];
      bool differs =
          (seen[row] >> column & 1) &&
          std::bit_cast<uint64_t>(kept) != std::bit_cast<uint64_t>(value);
      if (differs || (word.poison >> shift & lowMask(type.bits)))
        matrix.poison[row] |= 1U << column;
      seen[row] |= 1U << column;
      kept = value;
    }
  }
}

void Operand::write(Warp &warp, const Matrix &matrix) const {
  for (unsigned i = 0; i < regs.size(); ++i) {
    for (unsigned lane = 0; lane < warp.size; ++lane) {
      Word word;
      for (unsigned part = 0; part < perRegister; ++part) {
        auto [row, column] =
            fragment.positions[(((i * perRegister) + part) * warp.size) + lane];
        unsigned shift = part * type.bits;
        double value = matrix.values[row][column];
        word.bits |=
            (type.isFloat() ? encodeFloat(value, type)
                            : static_cast<int64_t>(value) & lowMask(type.bits))
            << shift;
        if (matrix.poison[row] >> column & 1)
          word.poison |= lowMask(type.bits) << shift;
      }
      warp.regs.set(regs[i], lane, word);
    }
  }
}

static void scale(const Warp &warp, Reg reg, const BlockScales &scales,
                  llvm::ArrayRef<BlockScales::Source> sources, unsigned depth,
                  Matrix &matrix) {
  unsigned each = depth / scales.count;
  for (auto [place, source] : llvm::enumerate(sources)) {
    Word word = warp.regs.get(reg, source.lane);
    double factor =
        decodeScale(word.bits >> 8 * source.byte, scales.arePowersOfTwo);
    unsigned line = place / scales.count, first = place % scales.count * each;
    for (unsigned k = first; k < first + each; ++k)
      matrix.values[k][line] *= factor;
    if (word.poison >> 8 * source.byte & 0xff)
      matrix.poison[first] |= 1U << line;
  }
}

static void multiplyAdd(const MatrixLayout &layout, const Matrix &a,
                        const Matrix &b, Matrix &sum) {
  uint32_t poisonedRows = 0, poisonedColumns = 0;
  for (unsigned k = 0; k < layout.k; ++k) {
    poisonedRows |= a.poison[k];
    poisonedColumns |= b.poison[k];
  }

  // Eight columns at a time stay in the host's registers.
  constexpr unsigned strip = 8;
  for (unsigned i = 0; i < layout.m; ++i) {
    sum.poison[i] |= (poisonedRows >> i & 1) ? ~0U : poisonedColumns;
    for (unsigned first = 0; first < layout.n; first += strip) {
      std::array<double, strip> partial;
      std::copy_n(&sum.values[i][first], strip, partial.begin());
      for (unsigned k = 0; k < layout.k; ++k)
        for (unsigned j = 0; j < strip; ++j)
          partial[j] += a.values[k][i] * b.values[k][first + j];
      llvm::copy(partial, &sum.values[i][first]);
    }
  }
}

void executeMatrixProduct(Warp &warp, const Instruction &inst) {
  if (!warp.requireActive(lowMask(warp.size)))
    return;
  ++warp.block.counters->tensorInstructions;

  const auto &product = *std::any_cast<MatrixProduct>(&inst.details);
  const MatrixLayout &layout = *product.layout;
  llvm::ArrayRef<Reg> inputs = inst.inputs;
  auto readNext = [&](const MatrixLayout::Fragment &fragment, Type type,
                      unsigned bits, Matrix &matrix) {
    Operand operand(fragment, type, bits, inputs);
    operand.read(warp, matrix, /*transposes=*/&fragment == &layout.a);
    inputs = inputs.drop_front(operand.regs.size());
  };
  Matrix a;
  Matrix b;
  Matrix sum;
  readNext(layout.a, product.a, product.registerBits, a);
  readNext(layout.b, product.b, product.registerBits, b);
  readNext(layout.c, product.result, 32, sum);
  for (auto [reg, sources, matrix] :
       llvm::zip(inputs, product.scales.sources, std::array{&a, &b}))
    scale(warp, reg, product.scales, sources, layout.k, *matrix);
  multiplyAdd(layout, a, b, sum);
  for (unsigned i = 0; product.saturates && i < layout.m; ++i)
    for (unsigned j = 0; j < layout.n; ++j)
      sum.values[i][j] =
          std::clamp<double>(sum.values[i][j], INT32_MIN, INT32_MAX);
  for (unsigned i = 0; product.hasShortSums && i < layout.m; ++i)
    for (unsigned j = 0; j < layout.n; ++j)
      sum.values[i][j] = shortenSum(sum.values[i][j]);
  Operand(layout.c, product.result, 32, inst.outputs).write(warp, sum);
}

} // namespace tilec::sim
