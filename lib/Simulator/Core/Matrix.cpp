#include "Core/Matrix.h"

#include "Core/Block.h"

namespace tilec::sim {

MatrixLayout::Fragment::Fragment(unsigned rows, unsigned columns,
                                 unsigned lanes, Locator locate)
    : elementsPerLane(rows * columns / lanes) {
  for (unsigned element = 0; element < elementsPerLane; ++element)
    for (unsigned lane = 0; lane < lanes; ++lane)
      positions.push_back(locate(lane, element));
}

namespace {

constexpr unsigned maxSide = 32;

struct Matrix {
  std::array<std::array<double, maxSide>, maxSide> values;
  /// For each row, a bit for each poisoned column.
  std::array<uint32_t, maxSide> poison{};
};

/// The registers that hold one operand.
struct Operand {
  Operand(const MatrixLayout::Fragment &fragment, Type type, bool isPacked,
          llvm::ArrayRef<Reg> from)
      : fragment(fragment), type(type),
        perRegister(isPacked ? std::max(32 / type.bits, 1) : 1),
        regs(from.take_front(fragment.elementsPerLane / perRegister)) {}

  void read(const Warp &warp, Matrix &matrix) const;
  void write(Warp &warp, const Matrix &matrix) const;

  const MatrixLayout::Fragment &fragment;
  Type type;
  unsigned perRegister;
  llvm::ArrayRef<Reg> regs;
};

} // namespace

void Operand::read(const Warp &warp, Matrix &matrix) const {
  const MatrixLayout::Position *position = fragment.positions.data();
  for (unsigned element = 0; element < fragment.elementsPerLane; ++element) {
    Reg reg = regs[element / perRegister];
    unsigned shift =
        type == tf32 ? 32 - tf32.bits : element % perRegister * type.bits;
    for (unsigned lane = 0; lane < warp.size; ++lane, ++position) {
      Word word = warp.regs.get(reg, lane);
      matrix.values[position->row][position->column] =
          decodeFloat(word.bits >> shift, type);
      if (word.poison >> shift & lowMask(type.bits))
        matrix.poison[position->row] |= 1U << position->column;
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
        word.bits |= encodeFloat(matrix.values[row][column], type) << shift;
        if (matrix.poison[row] >> column & 1)
          word.poison |= lowMask(type.bits) << shift;
      }
      warp.regs.set(regs[i], lane, word);
    }
  }
}

static void multiplyAdd(const MatrixLayout &layout, const Matrix &a,
                        const Matrix &b, Matrix &sum) {
  uint32_t poisonedColumns = 0;
  for (uint32_t columns : b.poison)
    poisonedColumns |= columns;

  // Eight columns at a time stay in the host's registers.
  constexpr unsigned strip = 8;
  for (unsigned i = 0; i < layout.m; ++i) {
    sum.poison[i] |= a.poison[i] ? ~0U : poisonedColumns;
    for (unsigned first = 0; first < layout.n; first += strip) {
      std::array<double, strip> partial;
      std::copy_n(&sum.values[i][first], strip, partial.begin());
      for (unsigned k = 0; k < layout.k; ++k)
        for (unsigned j = 0; j < strip; ++j)
          partial[j] += a.values[i][k] * b.values[k][first + j];
      llvm::copy(partial, &sum.values[i][first]);
    }
  }
}

void executeMatrixProduct(Warp &warp, const Instruction &inst) {
  if (!warp.requireActive(lowMask(warp.size)))
    return;
  ++warp.block.counters.tensorInstructions;

  const MatrixLayout &layout = *inst.matrix;
  bool isPacked = inst.immediate != 0;
  llvm::ArrayRef<Reg> inputs = inst.inputs;
  auto readNext = [&](const MatrixLayout::Fragment &fragment, Type type,
                      Matrix &matrix) {
    Operand operand(fragment, type, isPacked, inputs);
    operand.read(warp, matrix);
    inputs = inputs.drop_front(operand.regs.size());
  };
  Matrix a;
  Matrix b;
  Matrix sum;
  readNext(layout.a, inst.mode.source, a);
  readNext(layout.b, inst.mode.source, b);
  readNext(layout.c, inst.mode.result, sum);
  multiplyAdd(layout, a, b, sum);
  Operand(layout.c, inst.mode.result, isPacked, inst.outputs).write(warp, sum);
}

} // namespace tilec::sim
