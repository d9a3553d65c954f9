// `tilecpu.lookup`, as x86's shuffles whose pattern is in a register.

#include "Nest.h"
#include "Reader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;
namespace arith = mlir::arith;

namespace tilec::tilecpu {

/// If `op` only takes 4 bits from the lowest `bits` of its first operand, how
/// far up they are.
static std::optional<unsigned> findShift(mlir::Operation *op, unsigned bits) {
  APInt constant;
  if (!isa_and_present<arith::AndIOp, arith::ShRUIOp, arith::ShRSIOp>(op) ||
      !matchPattern(op->getOperand(1), mlir::m_ConstantInt(&constant)))
    return std::nullopt;
  if (isa<arith::AndIOp>(op))
    return constant.isMask(LookupOp::codeBits) ? std::optional(0U)
                                               : std::nullopt;
  bits = std::min(constant.getBitWidth(), bits);
  if (constant.ugt(bits - LookupOp::codeBits))
    return std::nullopt;
  return constant.getZExtValue();
}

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
  std::optional<unsigned> shift = findShift(op, type->getIntegerBitWidth());
  if (!shift)
    return readWidened(codes);
  return emitShift(b, readWidened(op->getOperand(0)), -int(*shift));
}

static Value *moveBytes(IRBuilderBase &b, Value *bytes, ArrayRef<int> lanes) {
  if (cast<FixedVectorType>(bytes->getType())->getNumElements() != 16 ||
      lanes.size() != 32)
    return b.CreateShuffleVector(bytes, lanes);
  // Loading 16 bytes into both halves is free, which LLVM does not see by
  // itself.
  return b.CreateIntrinsic(
      Intrinsic::x86_avx2_pshuf_b,
      {concatenateVectors(b, {bytes, bytes}),
       ConstantDataVector::get(b.getContext(), SmallVector<uint8_t>(lanes))});
}

/// The same as bytes, for the `lanes` of `at` in that order. They are moved as
/// they are read, which takes one shuffle for both halves of each byte.
Value *Reader::dealCodes(mlir::Value codes, const Position &at,
                         ArrayRef<int> lanes) {
  IRBuilderBase &b = e.b;
  mlir::Operation *op = getFusedOp(codes);
  if (isa_and_present<tile::ReshapeOp>(op))
    return dealCodes(op->getOperand(0), at, lanes);
  if (auto pairs = dyn_cast_if_present<InterleaveOp>(op);
      pairs && at.getLanes() > 2) {
    BitRange side = getAxisBits(pairs)[pairs.getAxis()];
    if (!at.hasLanesIn(side))
      return interleave(pairs, at, [&](mlir::Value tile, const Position &half) {
        return dealCodes(tile, half, lanes);
      });
    Position half = at.select(subtract(getAllBits(pairs), side));
    SmallVector<int> inHalf = half.compactLanes(at.getLanes());
    auto dealt = map_to_vector(lanes, [&](int lane) { return inHalf[lane]; });
    Value *first = dealCodes(pairs.getFirst(), half, dealt);
    Value *second = dealCodes(pairs.getSecond(), half, dealt);
    return b.CreateSelect(
        b.CreateShuffleVector(at.getLaneOffsets(b.getInt1Ty(), side), lanes),
        second, first);
  }
  if (std::optional<unsigned> shift = findShift(op, 8)) {
    Value *bytes = b.CreateIntCast(
        readVector(op->getOperand(0), at),
        FixedVectorType::get(b.getInt8Ty(), at.getLanes()), false);
    return emitShift(b, moveBytes(b, bytes, lanes), -int(*shift));
  }
  return moveBytes(b, readCodes(codes, at, b.getInt8Ty()), lanes);
}

static FixedVectorType *getBytes(IRBuilderBase &b, unsigned count) {
  return FixedVectorType::get(b.getInt8Ty(), count);
}

/// x86's interleaving of runs of `unit` bytes, within each 16 bytes. The low
/// halves make the first result, and the high ones the second.
static Values unpack(IRBuilderBase &b, Value *x, Value *y, unsigned unit) {
  unsigned length = cast<FixedVectorType>(x->getType())->getNumElements();
  return Values(map_range(seq(2U), [&](unsigned half) {
    return b.CreateShuffleVector(
        x, y, map_to_vector(seq(length), [&](unsigned i) {
          unsigned run = i % 16 / unit;
          return int(run % 2 * length + i / 16 * 16 + half * 8 +
                     run / 2 * unit + i % unit);
        }));
  }));
}

/// The bytes of a row's entries, a plane for each place. The lowest is first.
static Value *splitBytes(IRBuilderBase &b, Value *row, unsigned bytes) {
  row = b.CreateBitCast(row, getBytes(b, bytes * LookupOp::entries));
  // Bytes move only within 16 of them. Whole runs then go to their planes.
  unsigned run = 16 / bytes;
  Values parts(map_range(seq(bytes / 2), [&](unsigned part) {
    return b.CreateShuffleVector(row, map_to_vector(seq(32U), [&](unsigned i) {
                                   return int(part * 32 + i / 16 * 16 +
                                              i % run * bytes + i % 16 / run);
                                 }));
  }));
  Type *runs = FixedVectorType::get(b.getIntNTy(8 * run), 2 * bytes);
  auto move = [&](Value *x, ArrayRef<int> order) {
    return b.CreateShuffleVector(b.CreateBitCast(x, runs), order);
  };
  if (bytes == 2)
    return move(parts[0], {0, 2, 1, 3});
  parts = unpack(b, parts[0], parts[1], run);
  for (Value *&pair : parts)
    pair = move(pair, {0, 4, 1, 5, 2, 6, 3, 7});
  return concatenateVectors(b, parts);
}

void emitPlanes(Emission &e, BufferOp op, const Buffer &buffer) {
  IRBuilderBase &b = e.b;
  mlir::Value table = op.getSource();
  BitRange lanes{0, LookupOp::codeBits};
  Nest(e, table).emit(
      Position(table).withLanes(lanes), subtract(getAxisBits(table), lanes),
      [&](const Position &at, bool isInside) {
        unsigned bytes = getByteSize(buffer.element);
        Value *planes =
            splitBytes(b, Reader(e, isInside).readVector(table, at), bytes);
        planes = b.CreateShuffleVector(
            b.CreateBitCast(planes, getBytes(b, bytes * LookupOp::entries)),
            createSequentialMask((bytes - op.getPlanes()) * LookupOp::entries,
                                 op.getPlanes() * LookupOp::entries, 0));
        b.CreateAlignedStore(planes, e.locate(buffer, at).pointer, Align(16));
      });
}

/// Where `length` codes must be, for `shufflePlanes` to give their entries in
/// order: each half of a register is unpacked by itself.
static SmallVector<int> getDeal(unsigned length, unsigned planes,
                                unsigned bytes) {
  return map_to_vector(seq(length), [&](unsigned place) {
    unsigned half = place / 16, i = place % 16, run = 16 / bytes;
    if (bytes == 4 && planes == 2)
      i = i / 8 * 8 + i % 2 * 4 + i % 8 / 2;
    return int((i / run * (length / 16) + half) * run + i % run);
  });
}

/// The entries of `bytes` each for 16 or 32 `codes`, which are bytes, from the
/// planes at `row`.
static Value *shufflePlanes(IRBuilderBase &b, Value *row, unsigned planes,
                            unsigned bytes, Value *codes) {
  unsigned length = cast<FixedVectorType>(codes->getType())->getNumElements();
  Type *plane = getBytes(b, 16),
       *words = FixedVectorType::get(b.getIntNTy(8 * bytes), length / bytes);
  codes = b.CreateAnd(codes, LookupOp::entries - 1);
  Values found(bytes - planes, Constant::getNullValue(codes->getType()));
  for (unsigned i : seq(planes)) {
    Value *entries = b.CreateAlignedLoad(
        plane, b.CreateConstInBoundsGEP1_32(plane, row, i), Align(16));
    if (length == 32)
      entries = concatenateVectors(b, {entries, entries});
    found.push_back(b.CreateIntrinsic(length == 32
                                          ? Intrinsic::x86_avx2_pshuf_b
                                          : Intrinsic::x86_ssse3_pshuf_b_128,
                                      {entries, codes}));
  }
  Values high = unpack(b, found[bytes - 2], found[bytes - 1], 1), all;
  if (bytes == 2) {
    all = high;
  } else if (planes == 2) {
    // Shifts and masks leave the processor's shuffle unit to the rest.
    for (Value *pairs : high) {
      pairs = b.CreateBitCast(pairs, words);
      all.append({b.CreateShl(pairs, 16), b.CreateAnd(pairs, 0xffff0000)});
    }
  } else {
    for (auto [first, second] : zip(unpack(b, found[0], found[1], 1), high))
      append_range(all, unpack(b, first, second, 2));
  }
  for (Value *&part : all)
    part = b.CreateBitCast(part, words);
  return concatenateVectors(b, all);
}

/// With AVX-512. `table` and `codes` have integers of one type.
static Value *shuffleWords(Emission &e, Value *table, Value *codes) {
  IRBuilderBase &b = e.b;
  unsigned bits = table->getType()->getScalarSizeInBits();
  unsigned lanes = e.target.getBits() / bits;
  table = b.CreateShuffleVector(table,
                                map_to_vector(seq(lanes), [&](unsigned lane) {
                                  return int(lane % LookupOp::entries);
                                }));
  return emitInPieces(b, codes, lanes, [&](ValuesRef piece) -> Value * {
    return b.CreateIntrinsic(bits == 16 ? Intrinsic::x86_avx512_permvar_hi_512
                                        : Intrinsic::x86_avx512_permvar_si_512,
                             {table, piece[0]});
  });
}

/// Integers that hold the entry for each lane, which has a row of its own.
static Value *gatherEntries(Emission &e, Access row, unsigned planes,
                            Value *rowOffsets, Value *codes) {
  IRBuilderBase &b = e.b;
  unsigned bytes = getByteSize(row.element), count = std::max(planes, 1U);
  unsigned each = planes ? 1 : bytes;
  Value *offsets = b.CreateAnd(codes, LookupOp::entries - 1), *found = nullptr;
  Type *type = offsets->getType()->getWithNewBitWidth(8 * bytes);
  if (rowOffsets)
    offsets = b.CreateAdd(
        offsets,
        b.CreateShl(rowOffsets, Log2_32(LookupOp::entries * bytes / each)));
  for (unsigned i : seq(count)) {
    Access part{b.getIntNTy(8 * each), row.lanes,
                b.CreatePtrAdd(row.pointer,
                               b.getInt64(uint64_t(i) * LookupOp::entries))};
    if (rowOffsets)
      part.offsets = offsets;
    else
      part.pointer = b.CreateGEP(part.element, part.pointer, offsets);
    Value *bits = b.CreateShl(b.CreateZExt(e.memory.load(part), type),
                              8UL * (bytes - each * (count - i)));
    found = found ? b.CreateOr(found, bits) : bits;
  }
  return found;
}

Value *Reader::lookUp(LookupOp op, const Position &at) {
  IRBuilderBase &b = e.b;
  const Buffer &table = *e.findBuffer(op.getTable());
  auto buffer = findStored(op.getTable()).getDefiningOp<BufferOp>();
  unsigned planes = buffer ? buffer.getPlanes() : 0, lanes = at.getLanes();
  unsigned bytes = getByteSize(table.element);
  Type *word = b.getIntNTy(8 * bytes);
  Position row = at.follow(getResultBits(op, op.getTable()));
  Access start = e.locate(table, row.withoutLanes());

  Value *found = nullptr;
  if (lanes == 1 || row.getLanes() != 1 ||
      !(planes ? e.target.getX86() && lanes <= 32 : e.target.hasAVX512())) {
    start.lanes = lanes;
    found = gatherEntries(
        e, start, planes,
        lanes == 1 ? nullptr
                   : at.getLaneOffsets(b.getInt64Ty(), getAxisBits(op)[0]),
        readCodes(op.getCodes(), at, b.getInt64Ty()));
  } else if (planes) {
    SmallVector<int> deal = getDeal(std::max(lanes, 16U), planes, bytes);
    for (int &lane : deal)
      lane %= int(lanes);
    found =
        b.CreateShuffleVector(shufflePlanes(b, start.pointer, planes, bytes,
                                            dealCodes(op.getCodes(), at, deal)),
                              createSequentialMask(0, lanes, 0));
  } else {
    Value *entries =
        read(op.getTable(), row.withLanes({0, LookupOp::codeBits}));
    entries =
        b.CreateBitCast(entries, entries->getType()->getWithNewType(word));
    found = shuffleWords(e, entries, readCodes(op.getCodes(), at, word));
  }
  return b.CreateBitCast(found,
                         found->getType()->getWithNewType(table.element));
}

} // namespace tilec::tilecpu
