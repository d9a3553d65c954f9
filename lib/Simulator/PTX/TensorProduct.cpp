// tcgen05.mma, after the PTX ISA's tables of instruction descriptors and its
// layouts A, D and F of the data path.

#include "Core/Block.h"
#include "PTX/Asynchronous.h"
#include "PTX/SharedMatrix.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim::ptx {
namespace {

enum class Kind : uint8_t { F16, TF32, F8, I8, MXF8, MXF4, MXF4NVF4 };

/// The `details` of the instruction.
struct Form {
  Kind kind;
  unsigned blocks;
  bool hasAInTensorMemory;
  /// For each row of A and column of B.
  unsigned scales = 0;
};

/// The instruction's inputs.
enum Input : uint8_t { D, A, B, Shape, AddsD, ScalesOfA, ScalesOfB };

/// One thread's instruction. In a pair, each block has half of the rows of A
/// and D, and half of the columns of B.
class TensorProduct {
public:
  TensorProduct(Warp &warp, const Instruction &inst, unsigned lane)
      : warp(warp), inst(inst), lane(lane),
        form(std::any_cast<Form>(inst.details)),
        memory(warp.block.tensorMemory), shape(input(Shape)) {}

  bool run();

private:
  uint64_t input(Input which) {
    return warp.regs.data(inst.inputs[which])[lane];
  }
  unsigned field(unsigned first, unsigned bits = 1) const {
    return shape >> first & lowMask(bits);
  }

  std::optional<Type> findType(unsigned code) const;
  bool decodeShape();

  /// With 64 rows, each quarter of the lanes has 16.
  unsigned getLane(Input matrix, unsigned row) {
    return (input(matrix) >> 16 & 0xffff) +
           (rows == TensorMemory::laneCount ? row
                                            : (row / 16 * 32) + (row % 16));
  }
  unsigned getColumn(Input matrix) { return input(matrix) & 0xffff; }

  bool touch(Input matrix, unsigned rank, unsigned count,
             TensorMemory::Use use);
  bool readShared(Input matrix, const Factor &factor, unsigned rank,
                  unsigned count, Panel &panel, unsigned to = 0);
  bool readA(unsigned rank, Panel &panel);
  bool scale(Input scales, unsigned rank, unsigned lines, Panel &panel);
  bool accumulate(unsigned rank, const Panel &left, const Panel &right);

  Warp &warp;
  const Instruction &inst;
  unsigned lane;
  Form form;
  TensorMemory &memory;
  uint32_t shape;

  Factor a, b;
  Type result;
  /// Of one block's part of D.
  unsigned rows = 0, columns = 0;
};

} // namespace

std::optional<Type> TensorProduct::findType(unsigned code) const {
  auto choose = [&](std::initializer_list<std::optional<Type>> types) {
    return code < types.size() ? types.begin()[code] : std::nullopt;
  };
  switch (form.kind) {
  case Kind::F16:
    return choose({f16, bf16});
  case Kind::TF32:
    return choose({{}, {}, tf32});
  case Kind::I8:
    return choose({Type::integer(8), Type::integer(8, true)});
  case Kind::F8:
  case Kind::MXF8:
    return choose({e4m3, e5m2});
  default:
    return choose({{}, e2m1});
  }
}

bool TensorProduct::decodeShape() {
  std::optional<Type> left = findType(field(7, 3)),
                      right = findType(field(10, 3));
  result = form.scales ? f32 : std::array{f16, f32, s32, u1}[field(4, 2)];
  rows = field(24, 5) * 16 / form.blocks;
  columns = field(17, 6) * 8;
  a = {left.value_or(u32), field(13) != 0, field(15) != 0};
  b = {right.value_or(u32), field(14) != 0, field(16) != 0};

  bool isNarrow = a.type.bits == 8, isHalf = a.type.bits == 16;
  unsigned step = form.blocks * (isNarrow && b.isTransposed ? 16 : 8);
  if (form.kind == Kind::I8 && (form.blocks == 2 || columns > 32))
    step = form.blocks * 16;
  bool takesTypes =
      left && right && (!isHalf || a.type == b.type) &&
      (form.kind == Kind::I8
           ? result == s32
           : result == f32 || (result == f16 && (isNarrow || a.type == f16)));
  bool takesShape =
      (rows == 128 || (rows == 64 && form.blocks == 1 && !form.scales)) &&
      columns && columns % step == 0 && columns <= Panel::maxLines;
  bool takesOrder = !(a.isTransposed && form.hasAInTensorMemory) &&
                    (isNarrow || isHalf || !(a.isTransposed || b.isTransposed));
  bool takesScales = !form.scales || (field(4, 2) % form.scales == 0 &&
                                      field(29, 2) % form.scales == 0 &&
                                      (field(23) || form.scales == 4));
  uint32_t unused = form.scales ? 0x8000'004f : 0xe080'0044;
  return (takesTypes && takesShape && takesOrder && takesScales &&
          !(shape & unused)) ||
         warp.fault(lane, llvm::formatv("wrong descriptor: the simulator has "
                                        "no tcgen05.mma of this kind for {0:x}",
                                        shape));
}

bool TensorProduct::touch(Input matrix, unsigned rank, unsigned count,
                          TensorMemory::Use use) {
  for (unsigned row = 0; row < rows; row += TensorMemory::band)
    if (!memory.access(warp, lane, Agent::TensorCore,
                       {rank, getLane(matrix, row), getColumn(matrix), count},
                       use))
      return false;
  return true;
}

bool TensorProduct::readShared(Input matrix, const Factor &factor,
                               unsigned rank, unsigned count, Panel &panel,
                               unsigned to) {
  std::optional<Descriptor> place =
      Descriptor::decode(warp, lane, input(matrix), /*isForTensorMemory=*/true);
  return place && MatrixReader{warp, lane, Agent::TensorCore, rank}.read(
                      *place, factor, 0, count, panel, to);
}

bool TensorProduct::readA(unsigned rank, Panel &panel) {
  if (!form.hasAInTensorMemory)
    return readShared(A, a, rank, rows, panel);
  if (getLane(A, 0) != getLane(D, 0))
    return warp.fault(lane,
                      "misaligned access: A and D start in different lanes");
  constexpr unsigned words = Factor::depthBytes / 4;
  if (!touch(A, rank, words, TensorMemory::Use::ReadOperand))
    return false;
  for (unsigned row = 0; row < rows; ++row)
    for (unsigned word = 0; word < words; ++word) {
      auto [bits, poison] =
          memory.at(rank, getLane(A, row), getColumn(A) + word);
      panel.setWord(a, row, word * a.depth() / words, {bits, poison});
    }
  return true;
}

// Each quarter of the lanes has all the scales, those of 32 lines to a column.
bool TensorProduct::scale(Input scales, unsigned rank, unsigned lines,
                          Panel &panel) {
  constexpr unsigned quarter = TensorMemory::quarter;
  if (!form.scales)
    return true;
  if (!touch(scales, rank, llvm::divideCeil(lines, quarter),
             TensorMemory::Use::Read))
    return false;
  unsigned firstByte = field(scales == ScalesOfA ? 29 : 4, 2),
           each = a.depth() / form.scales;
  uint32_t mask = lowMask(8 * form.scales) << 8 * firstByte;
  for (unsigned line = 0; line < lines; ++line) {
    unsigned column = getColumn(scales) + (line / quarter);
    uint32_t bits = memory.at(rank, line % quarter, column).bits;
    for (unsigned copy = line % quarter; copy < rows; copy += quarter)
      if (auto [other, poison] = memory.at(rank, copy, column);
          ((other ^ bits) | poison) & mask)
        panel.poisoned.set(line);
    for (unsigned k = 0; k < a.depth(); ++k)
      panel.values[k][line] *=
          decodeScale(bits >> 8 * (firstByte + k / each), field(23));
  }
  return true;
}

bool TensorProduct::accumulate(unsigned rank, const Panel &left,
                               const Panel &right) {
  if (!touch(D, rank, columns, TensorMemory::Use::Write))
    return false;
  bool adds = input(AddsD) & 1;
  auto mask = static_cast<uint32_t>(lowMask(result.bits));
  for (unsigned row = 0; row < rows; ++row) {
    TensorMemory::Cell *cells = &memory.at(rank, getLane(D, row), getColumn(D));
    for (unsigned first = 0; first < columns; first += Panel::strip)
      for (auto [j, sum] :
           llvm::enumerate(multiplyStrip(left, row, right, first, a.depth()))) {
        auto &[bits, poison] = cells[first + j];
        bool isPoisoned = left.poisoned[row] || right.poisoned[first + j] ||
                          (adds && (poison & mask));
        bits = addToSum(adds ? bits : 0, sum, result, /*saturates=*/field(3));
        poison = isPoisoned ? ~0U : ~mask;
      }
  }
  return true;
}

bool TensorProduct::run() {
  if (!decodeShape() || !memory.noteIssue(warp, lane, /*commits=*/false))
    return false;
  ++warp.block.counters->tensorInstructions;
  unsigned first = warp.rank - (warp.rank % form.blocks),
           share = columns / form.blocks;
  for (unsigned rank = first; rank < first + form.blocks; ++rank) {
    Panel left;
    Panel right;
    for (unsigned part = 0; part < form.blocks; ++part)
      if (!readShared(B, b, first + part, share, right, part * share))
        return false;
    if (!readA(rank, left) || !scale(ScalesOfA, rank, rows, left) ||
        !scale(ScalesOfB, rank, columns, right) ||
        !accumulate(rank, left, right))
      return false;
  }
  return true;
}

static void executeProduct(Warp &warp, const Instruction &inst) {
  if (hasDefinedInputs(warp, inst))
    for (unsigned lane : Lanes{warp.active})
      TensorProduct(warp, inst, lane).run();
}

static unsigned takeScales(Decoder &d, Kind kind) {
  d.require({"block_scale"});
  unsigned usual = kind == Kind::MXF8 ? 1 : 2;
  unsigned scales =
      std::array{usual, 1U, 2U, 4U,
                 4U}[d.takeOneOf({"block32", "scale_vec::1X", "scale_vec::2X",
                                  "scale_vec::4X", "block16"})
                         .value_or(0)];
  if (scales != usual && (scales != 4 || kind != Kind::MXF4NVF4))
    d.fail("unknown instruction: this kind with so many scales");
  return scales;
}

void decodeTensorProduct(Decoder &d) {
  Form form{static_cast<Kind>(d.require(
                {"kind::f16", "kind::tf32", "kind::f8f6f4", "kind::i8",
                 "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"})),
            d.takeBlockGroup(), d.operand(1).kind == Operand::Address};
  if (form.kind == Kind::I8)
    d.requireTarget({"sm_100", "sm_110"});
  Regs inputs{d.readAddress(0),
              form.hasAInTensorMemory ? d.readAddress(1) : d.read(1), d.read(2),
              d.read(3)};
  if (form.kind >= Kind::MXF8) {
    form.scales = takeScales(d, form.kind);
    inputs.append({d.read(6), d.readAddress(4), d.readAddress(5)});
  } else {
    inputs.push_back(d.read(4));
  }
  d.append(executeProduct, inputs).details = form;
}

} // namespace tilec::sim::ptx
