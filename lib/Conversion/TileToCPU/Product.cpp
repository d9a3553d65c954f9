#include "Product.h"

#include "Loops.h"
#include "Packing.h"

#include "llvm/IR/IntrinsicsAArch64.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;

namespace tilec::tilecpu {

Product::Product(Emission &e, ProductOp op)
    : e(e), b(e.b), op(op), lhs(*e.findBuffer(op.getLhs())),
      result(e.getBuffer(op, 0, op)) {
  Values limits = e.getLimits({op.getRows(), op.getColumns(), op.getDepth()});
  rows = limits[0];
  columns = limits[1];
  depth = limits[2];
  registerLanes = e.target.getBits() / result.element->getScalarSizeInBits();
}

Value *Product::add(Value *x, Value *y) const {
  return result.element->isIntegerTy() ? b.CreateAdd(x, y) : b.CreateFAdd(x, y);
}

Value *Product::getZero(unsigned lanes) const {
  return spread(b,
                result.element->isIntegerTy()
                    ? Constant::getNullValue(result.element)
                    : ConstantFP::getNegativeZero(result.element),
                lanes);
}

Value *Product::addProduct(Value *x, Value *y, Value *sum,
                           bool mayFlush) const {
  if (op.getGroup() == 1)
    return result.element->isIntegerTy() ? add(b.CreateMul(x, y), sum)
                                         : b.CreateFMA(x, y, sum);
  if (op.hasBfloatPairs() && !mayFlush) {
    auto high = [&](Value *pair) {
      return b.CreateBitCast(b.CreateAnd(pair, 0xffff0000), sum->getType());
    };
    auto low = [&](Value *pair) {
      return b.CreateBitCast(b.CreateShl(pair, 16), sum->getType());
    };
    Value *left = high(x);
    sum = b.CreateFMA(left, high(y), sum);
    left = low(x);
    return b.CreateFMA(left, low(y), sum);
  }
  Type *terms = FixedVectorType::get(
      op.hasBfloatPairs() ? b.getBFloatTy() : b.getIntNTy(32 / op.getGroup()),
      op.getGroup() * registerLanes);
  return emitInPieces(
      b, {x, y, sum}, registerLanes, [&](ValuesRef piece) -> Value * {
        Value *left = b.CreateBitCast(piece[0], terms);
        Value *right = b.CreateBitCast(piece[1], terms);
        if (op.hasBfloatPairs())
          return b.CreateIntrinsic(Intrinsic::x86_avx512bf16_dpbf16ps_512,
                                   {piece[2], left, right});
        if (op.getGroup() == 4)
          return b.CreateIntrinsic(piece[2]->getType(),
                                   op.getRhsUnsigned()
                                       ? Intrinsic::aarch64_neon_udot
                                       : Intrinsic::aarch64_neon_sdot,
                                   {piece[2], left, right});
        // With VNNI, LLVM makes one instruction of these two.
        return add(piece[2],
                   b.CreateIntrinsic(e.target.hasAVX512()
                                         ? Intrinsic::x86_avx512_pmaddw_d_512
                                         : Intrinsic::x86_avx2_pmadd_wd,
                                     {left, right}));
      });
}

void Product::startWithAccumulator() const {
  if (const Buffer *acc = e.findBuffer(op.getAcc());
      !acc || acc->offset != result.offset)
    emitFill(e, op.getAcc(), result);
}

Value *Product::readWeights(Reader &reader, const Position &at) const {
  return widenFactor(e, reader.readVector(op.getStreamed(), at),
                     op.getStreamed(), lhs.element, op.getRhsUnsigned());
}

Access Product::locateScratch(Value *vector, unsigned lanes) const {
  unsigned bytes = e.target.getBits() / 8;
  Access access{lhs.element, lanes};
  access.pointer = b.CreateInBoundsPtrAdd(
      e.arenaPointer, emitCombined(b, vector, bytes,
                                   b.getInt64(e.getBuffer(op, 1, op).offset)));
  access.alignment = Align(bytes);
  return access;
}

Position Product::getPosition(mlir::Value tile, Value *row, Value *column) {
  BitRanges axes = getAxisBits(tile);
  return Position(tile).with(axes[0], row).with(axes[1], column);
}

void emitProduct(Emission &e, ProductOp op) {
  IRBuilderBase &b = e.b;
  Product product(e, op);
  auto stream = [&] {
    if (PackOp pack = op.getJoinedPack())
      emitPackRows(e, pack, b.getInt64(0), product.rows);
    if (runsAlongColumns(op, op.getStreamed()))
      emitStreamedProduct(product);
    else
      emitDotProduct(product);
  };
  auto emitApart = [&](function_ref<void()> emit) {
    e.outliner.addStretch(b, emit);
    return Values();
  };
  if (op.getPacked()) {
    Value *streams = b.getFalse();
    if (op.getStreamed())
      streams = b.CreateICmpSLE(product.rows, b.getInt64(op.getStreamedRows()));
    emitIf(
        b, streams, [&] { return emitApart(stream); },
        [&] { return emitApart([&] { emitPackedProduct(product); }); });
  } else {
    // It may be too little work for a call.
    stream();
  }
  e.buffers[op] = product.result;
}

} // namespace tilec::tilecpu
