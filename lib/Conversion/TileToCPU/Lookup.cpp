// `tilecpu.lookup`, as x86's shuffles whose pattern is in a register.

#include "Reader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;
namespace arith = mlir::arith;

namespace tilec::tilecpu {

/// Integers of `type` that have the low 4 bits of `codes`, and any others.
/// Widening comes first, since x86 shifts no bytes.
Value *Reader::readCodes(mlir::Value codes, const Position &at, Type *type) {
  IRBuilderBase &b = e.b;
  auto readWidened = [&](mlir::Value tile) {
    Value *value = readVector(tile, at);
    return b.CreateZExtOrTrunc(value, value->getType()->getWithNewType(type));
  };
  mlir::Operation *op = getFusedOp(codes);
  if (isa_and_present<tile::ReshapeOp>(op))
    return readCodes(op->getOperand(0), at, type);
  if (auto pairs = dyn_cast_if_present<InterleaveOp>(op)) {
    BitRange side = getAxisBits(pairs)[pairs.getAxis()];
    unsigned bits = type->getIntegerBitWidth(), lanes = at.getLanes();
    if (bits > 32 || lanes == 1 || side.first != 0 ||
        !at.runsAlong(at.getRange()))
      return interleave(pairs, at, [&](mlir::Value tile, const Position &half) {
        return readCodes(tile, half, type);
      });
    // Neighbouring lanes are the halves of a wider one, which takes no shuffle.
    Position half = at.select(subtract(getAllBits(pairs), side));
    half.compactLanes(lanes);
    Value *low = readCodes(pairs.getFirst(), half, b.getIntNTy(2 * bits));
    Value *high = readCodes(pairs.getSecond(), half, b.getIntNTy(2 * bits));
    low = b.CreateAnd(low, maskTrailingOnes<uint64_t>(bits));
    return b.CreateBitCast(b.CreateOr(low, b.CreateShl(high, bits)),
                           FixedVectorType::get(type, lanes));
  }
  APInt constant;
  if (!isa_and_present<arith::AndIOp, arith::ShRUIOp, arith::ShRSIOp>(op) ||
      !matchPattern(op->getOperand(1), mlir::m_ConstantInt(&constant)))
    return readWidened(codes);
  if (isa<arith::AndIOp>(op))
    return readWidened(constant.isMask(LookupOp::codeBits) ? op->getOperand(0)
                                                           : codes);
  unsigned bits = std::min(constant.getBitWidth(), type->getIntegerBitWidth());
  return constant.ule(bits - LookupOp::codeBits)
             ? b.CreateLShr(readWidened(op->getOperand(0)),
                            constant.getZExtValue())
             : readWidened(codes);
}

/// `table` and `codes` have integers of one type.
static Value *shuffle(Emission &e, Value *table, Value *codes) {
  IRBuilderBase &b = e.b;
  unsigned bits = table->getType()->getScalarSizeInBits();
  unsigned lanes = e.target.getBits() / bits;
  auto take = [&](unsigned first) {
    return b.CreateShuffleVector(
        table, map_to_vector(seq(lanes), [&](unsigned lane) {
          return int((first + lane) % LookupOp::entries);
        }));
  };
  return emitInPieces(b, codes, lanes, [&](ValuesRef piece) -> Value * {
    if (e.target.hasAVX512())
      return b.CreateIntrinsic(bits == 16
                                   ? Intrinsic::x86_avx512_permvar_hi_512
                                   : Intrinsic::x86_avx512_permvar_si_512,
                               {take(0), piece[0]});
    Value *low =
        b.CreateIntrinsic(Intrinsic::x86_avx2_permd, {take(0), piece[0]});
    Value *high =
        b.CreateIntrinsic(Intrinsic::x86_avx2_permd, {take(lanes), piece[0]});
    return b.CreateSelect(
        b.CreateIsNeg(b.CreateShl(piece[0], bits - LookupOp::codeBits)), high,
        low);
  });
}

Value *Reader::lookUp(LookupOp op, const Position &at) {
  IRBuilderBase &b = e.b;
  const Buffer &table = *e.findBuffer(op.getTable());
  Position row = at.follow(getResultBits(op, op.getTable()));
  if (at.getLanes() == 1 || row.getLanes() != 1 || !e.target.getX86()) {
    Access access = e.locate(table, row.withoutLanes());
    Value *entry = b.CreateAnd(readCodes(op.getCodes(), at, b.getInt64Ty()),
                               LookupOp::entries - 1);
    access.lanes = at.getLanes();
    if (access.lanes == 1) {
      access.pointer = b.CreateGEP(table.element, access.pointer, entry);
    } else {
      BitRange rows = getAxisBits(op)[0];
      access.offsets = b.CreateAdd(
          entry, b.CreateShl(at.getLaneOffsets(b.getInt64Ty(), rows),
                             LookupOp::codeBits));
    }
    return e.memory.load(access);
  }

  Value *entries = read(op.getTable(), row.withLanes({0, LookupOp::codeBits}));
  unsigned bits = table.element->getScalarSizeInBits();
  Type *narrow = b.getIntNTy(bits),
       *wide = e.target.hasAVX512() ? narrow : b.getInt32Ty();
  auto each = [](Value *vector, Type *element) {
    return vector->getType()->getWithNewType(element);
  };
  entries = b.CreateZExt(b.CreateBitCast(entries, each(entries, narrow)),
                         each(entries, wide));
  Value *found = shuffle(e, entries, readCodes(op.getCodes(), at, wide));
  return b.CreateBitCast(b.CreateTrunc(found, each(found, narrow)),
                         each(found, table.element));
}

} // namespace tilec::tilecpu
