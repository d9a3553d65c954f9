#include "Values/Arithmetic.h"

#include "Values/Fold.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace arith = mlir::arith;

namespace tilec::frontend {

using Emitter = mlir::Value (*)(Builder &, mlir::Value, mlir::Value);

template <typename Op, auto... Predicate>
static mlir::Value emit(Builder &b, mlir::Value x, mlir::Value y) {
  return b.create<Op>(Predicate..., x, y);
}

static mlir::Value emitFloatLike(Builder &b, mlir::Value like, double value) {
  mlir::Type type = like.getType();
  mlir::TypedAttr attr =
      b.ops.getFloatAttr(mlir::getElementTypeOrSelf(type), value);
  if (auto shaped = dyn_cast<mlir::ShapedType>(type))
    attr = mlir::DenseElementsAttr::get(shaped, mlir::Attribute(attr));
  return b.create<arith::ConstantOp>(attr);
}

/// In terms of the quotient, so that it is as cheap as that turns out to be.
static mlir::Value emitSignedMod(Builder &b, mlir::Value x, mlir::Value y) {
  mlir::Value quotient = b.create<arith::FloorDivSIOp>(x, y);
  return b.create<arith::SubIOp>(x, b.create<arith::MulIOp>(quotient, y));
}

/// Whether C's remainder `rest` is not zero and lacks the sign of `y`.
static mlir::Value emitOvershoots(Builder &b, mlir::Value rest, mlir::Value y) {
  using enum arith::CmpFPredicate;
  mlir::Value zero = emitFloatLike(b, y, 0);
  mlir::Value isNegative = b.create<arith::CmpFOp>(OLT, y, zero);
  mlir::Value above = b.create<arith::CmpFOp>(OGT, rest, zero);
  mlir::Value below = b.create<arith::CmpFOp>(OLT, rest, zero);
  return b.create<arith::SelectOp>(isNegative, above, below);
}

static mlir::Value emitFloatMod(Builder &b, mlir::Value x, mlir::Value y) {
  mlir::Value rest = b.create<arith::RemFOp>(x, y);
  mlir::Value overshoots = emitOvershoots(b, rest, y);
  rest = b.create<arith::SelectOp>(overshoots, b.create<arith::AddFOp>(rest, y),
                                   rest);
  return b.create<mlir::math::CopySignOp>(rest, y);
}

/// `floor(x / y)` would round 1.0 // 0.1 up to 10, where Python gives 9.
static mlir::Value emitFloatFloorDiv(Builder &b, mlir::Value x, mlir::Value y) {
  mlir::Value rest = b.create<arith::RemFOp>(x, y);
  mlir::Value one = emitFloatLike(b, x, 1);
  mlir::Value nearlyWhole =
      b.create<arith::DivFOp>(b.create<arith::SubFOp>(x, rest), y);
  mlir::Value whole = b.create<mlir::math::FloorOp>(nearlyWhole);
  mlir::Value fraction = b.create<arith::SubFOp>(nearlyWhole, whole);
  mlir::Value fellShort = b.create<arith::CmpFOp>(
      arith::CmpFPredicate::OGT, fraction, emitFloatLike(b, x, 0.5));
  whole = b.create<arith::SelectOp>(fellShort,
                                    b.create<arith::AddFOp>(whole, one), whole);
  mlir::Value overshoots = emitOvershoots(b, rest, y);
  whole = b.create<arith::SelectOp>(overshoots,
                                    b.create<arith::SubFOp>(whole, one), whole);
  // A zero too has the sign of the quotient.
  mlir::Value sign =
      b.create<arith::MulFOp>(b.create<mlir::math::CopySignOp>(one, x), y);
  return b.create<mlir::math::CopySignOp>(whole, sign);
}

namespace {
/// How an operator is computed for each kind of dtype; null where it is not.
struct BinaryRule {
  Operator op;
  Emitter onSigned;
  Emitter onUnsigned;
  Emitter onFloat;
  bool takesBool = false;

  Emitter getEmitter(DType dtype) const {
    if (dtype == DType::Bool)
      return takesBool ? onUnsigned : nullptr;
    return isFloat(dtype)           ? onFloat
           : isSignedInteger(dtype) ? onSigned
                                    : onUnsigned;
  }
};
} // namespace

static const BinaryRule &getRule(Operator op) {
  using namespace arith;
  using enum CmpIPredicate;
  using enum CmpFPredicate;
  using enum Operator;
  // clang-format off
  static constexpr BinaryRule rules[] = {
      {Add,      emit<AddIOp>,       emit<AddIOp>,      emit<AddFOp>},
      {Sub,      emit<SubIOp>,       emit<SubIOp>,      emit<SubFOp>},
      {Mul,      emit<MulIOp>,       emit<MulIOp>,      emit<MulFOp>},
      {TrueDiv,  nullptr,            nullptr,           emit<DivFOp>},
      {FloorDiv, emit<FloorDivSIOp>, emit<DivUIOp>,     emitFloatFloorDiv},
      {CeilDiv,  emit<CeilDivSIOp>,  emit<CeilDivUIOp>, nullptr},
      {Mod,      emitSignedMod,      emit<RemUIOp>,     emitFloatMod},
      {Pow,      nullptr,            nullptr,           nullptr},
      {Min,      emit<MinSIOp>,      emit<MinUIOp>,     emit<MinNumFOp>},
      {Max,      emit<MaxSIOp>,      emit<MaxUIOp>,     emit<MaxNumFOp>},
      {LShift,   emit<ShLIOp>,       emit<ShLIOp>,      nullptr},
      {RShift,   emit<ShRSIOp>,      emit<ShRUIOp>,     nullptr},
      {BitAnd,   emit<AndIOp>,       emit<AndIOp>,      nullptr,           true},
      {BitOr,    emit<OrIOp>,        emit<OrIOp>,       nullptr,           true},
      {BitXor,   emit<XOrIOp>,       emit<XOrIOp>,      nullptr,           true},
      {Eq,       emit<CmpIOp, eq>,   emit<CmpIOp, eq>,  emit<CmpFOp, OEQ>, true},
      {Ne,       emit<CmpIOp, ne>,   emit<CmpIOp, ne>,  emit<CmpFOp, UNE>, true},
      {Lt,       emit<CmpIOp, slt>,  emit<CmpIOp, ult>, emit<CmpFOp, OLT>, true},
      {Le,       emit<CmpIOp, sle>,  emit<CmpIOp, ule>, emit<CmpFOp, OLE>, true},
      {Gt,       emit<CmpIOp, sgt>,  emit<CmpIOp, ugt>, emit<CmpFOp, OGT>, true},
      {Ge,       emit<CmpIOp, sge>,  emit<CmpIOp, uge>, emit<CmpFOp, OGE>, true}};
  // clang-format on
  return *std::ranges::find(rules, op, &BinaryRule::op);
}

static bool isOrdering(Operator op) {
  return op >= Operator::Eq && op <= Operator::Ge;
}

static FailureOr<Number> fold(Builder &b, Operator op, const Tile &left,
                              const Tile &right, Overflow overflow) {
  Result<Number> result = foldBinary(op, left.number, right.number, overflow);
  if (!result)
    return b.fail(result.error());
  return *result;
}

LogicalResult checkArithmetic(Builder &b, DType dtype) {
  if (isRestricted(dtype))
    return b.fail(ErrorKind::Type,
                  "{0} has no arithmetic; convert it with astype", dtype);
  return llvm::success();
}

FailureOr<DType> getOperandDType(Builder &b, Operator op, const Tile &left,
                                 const Tile &right) {
  if (!isOrdering(op)) {
    TRY(checkArithmetic(b, left.dtype));
    TRY(checkArithmetic(b, right.dtype));
  }
  if (op == Operator::TrueDiv && !isFloat(left.dtype) &&
      !isFloat(right.dtype)) {
    // A constant need not fit an integer type that it is never converted to.
    if (!left.isLoose && !right.isLoose)
      TRY(b.promote(left, right));
    return DType::Float32;
  }
  bool isBitwise =
      op == Operator::BitAnd || op == Operator::BitOr || op == Operator::BitXor;
  if (isBitwise && left.dtype != right.dtype && !left.isLoose && !right.isLoose)
    return b.fail(ErrorKind::Type,
                  "'{0}' needs operands of one dtype, not {1} and {2}", op,
                  left.dtype, right.dtype);
  return b.promote(left, right);
}

/// A module's statements are Python's, where NumPy promotes its scalars by
/// other rules than a kernel does.
static LogicalResult checkAsInNumPy(Builder &b, const Tile &operand,
                                    DType dtype) {
  if (b.canEmit() || operand.isLoose || operand.dtype == dtype)
    return llvm::success();
  return b.fail(ErrorKind::Unsupported,
                "{0} cannot be promoted without running the file; convert it, "
                "or use ct.compile from Python",
                operand);
}

static FailureOr<Tile> buildPromoted(Builder &b, Operator op, const Tile &left,
                                     const Tile &right) {
  if (left.isLoose && right.isLoose)
    return b.makeLoose(TRY(fold(b, op, left, right, Overflow::Refuse)));

  DType dtype = TRY(getOperandDType(b, op, left, right));
  TRY(checkAsInNumPy(b, left, dtype));
  TRY(checkAsInNumPy(b, right, dtype));
  Emitter emitter = getRule(op).getEmitter(dtype);
  if (!emitter && (op != Operator::Pow || dtype == DType::Bool))
    return b.fail(ErrorKind::Type,
                  "'{0}' does not take {1} operands; convert them with astype",
                  op, dtype);
  bool isConstant = left.isConstant() && right.isConstant();
  if (op == Operator::Pow && (!isConstant || isInteger(dtype)))
    return buildPower(b, left, right, dtype);

  Shape shape = TRY(b.getCommonShape(left.getShape(), right.getShape()));
  Tile x = TRY(b.convert(left, dtype)), y = TRY(b.convert(right, dtype));
  if (isRestricted(dtype))
    return buildBinary(b, op, TRY(b.convert(x, DType::Float32)),
                       TRY(b.convert(y, DType::Float32)));
  DType resultDType = isOrdering(op) ? DType::Bool : dtype;
  if (isConstant)
    return Tile::getConstant(TRY(fold(b, op, x, y, Overflow::Wrap)),
                             resultDType);
  if (op == Operator::Mod && isInteger(dtype) && y.isConstant()) {
    Integer divisor = toInteger(y.number);
    if (divisor > 0 && llvm::isPowerOf2_64(divisor))
      return buildBinary(b, Operator::BitAnd, x,
                         Tile::getConstant(divisor - 1, dtype));
  }
  if (op == Operator::FloorDiv && isFloat(dtype) && getBitWidth(dtype) < 32) {
    // The steps of a floor division each round, which a half cannot afford.
    Tile wide = TRY(b.convert(x, DType::Float32));
    return b.convert(TRY(buildBinary(b, op, wide, y)), dtype);
  }
  mlir::Value lhs = b.materialize(x, shape), rhs = b.materialize(y, shape);
  return Tile::get(emitter(b, lhs, rhs), resultDType);
}

FailureOr<Tile> buildBinary(Builder &b, Operator op, const Tile &left,
                            const Tile &right) {
  return b.addWide(TRY(buildPromoted(b, op, left, right)), {left, right},
                   [&](llvm::ArrayRef<Tile> wide) {
                     return buildPromoted(b, op, wide[0], wide[1]);
                   });
}

static FailureOr<Tile> buildNegation(Builder &b, const Tile &operand) {
  TRY(checkArithmetic(b, operand.dtype));
  if (!isFloat(operand.dtype))
    return buildBinary(b, Operator::Sub, Tile::getLoose(Integer(0)), operand);
  if (!operand.isConstant())
    return buildOnFloat<arith::NegFOp>(b, operand);
  Tile negated = operand;
  negated.number = -toDouble(operand.number);
  return negated;
}

FailureOr<Tile> buildUnary(Builder &b, Operator op, const Tile &operand) {
  bool isBool = operand.dtype == DType::Bool;
  if (op == Operator::Neg)
    return buildNegation(b, operand);
  if (op == Operator::Pos)
    return isBool ? buildBinary(b, Operator::Add, operand,
                                Tile::getLoose(Integer(0)))
                  : operand;
  if (op == Operator::Not) {
    if (operand.isLoose)
      return Tile::getLoose(!isTrue(operand.number));
    return buildBinary(b, Operator::BitXor,
                       TRY(b.convert(operand, DType::Bool)),
                       Tile::getLoose(true));
  }
  assert(op == Operator::Invert);
  if (isFloat(operand.dtype))
    return b.fail(ErrorKind::Type, "'~' needs integers or bools, not {0}",
                  operand);
  if (isBool && operand.isConstant())
    return b.fail(ErrorKind::Type, "'~' of a constant bool is an integer in "
                                   "Python; use 'not' or ct.bitwise_not");
  return buildBinary(b, Operator::BitXor, operand,
                     operand.isLoose
                         ? Tile::getLoose(Integer(-1))
                         : Tile::getConstant(Integer(-1), operand.dtype));
}

FailureOr<Tile> buildSelect(Builder &b, const Tile &condition,
                            const Tile &ifTrue, const Tile &ifFalse) {
  DType dtype = TRY(b.promote(ifTrue, ifFalse));
  Shape shape = TRY(b.getCommonShape(ifTrue.getShape(), ifFalse.getShape()));
  shape = TRY(b.getCommonShape(condition.getShape(), shape));
  mlir::Value mask =
      b.materialize(TRY(b.convert(condition, DType::Bool)), shape);
  mlir::Value x = b.materialize(TRY(b.convert(ifTrue, dtype)), shape);
  mlir::Value y = b.materialize(TRY(b.convert(ifFalse, dtype)), shape);
  Tile chosen = Tile::get(b.create<arith::SelectOp>(mask, x, y), dtype);
  return b.addWide(chosen, {ifTrue, ifFalse}, [&](llvm::ArrayRef<Tile> wide) {
    return buildSelect(b, Tile::get(mask, DType::Bool), wide[0], wide[1]);
  });
}

} // namespace tilec::frontend
