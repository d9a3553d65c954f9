// Arithmetic and comparisons. A packed operation is one operation per element.

#include "PTX/Decoder.h"

#include "llvm/ADT/FloatingPointMode.h"

using llvm::ArrayRef;

namespace tilec::sim::ptx {

using ElementFunction = llvm::function_ref<Reg(ArrayRef<Reg>)>;

/// Applies `function` to each element of the `arity` operands from `first` on.
static Regs mapElements(Decoder &d, PackedType type, unsigned first,
                        unsigned arity, ElementFunction function) {
  llvm::SmallVector<Regs, 2> inputs(type.count);
  for (unsigned i = first; i < first + arity; ++i) {
    Reg whole = d.read(i, type.count == 1 ? type.element : type.whole());
    Regs elements = d.repack(whole, type.whole().bits, type.element.bits);
    for (unsigned element = 0; element < type.count; ++element)
      inputs[element].push_back(elements[element]);
  }
  Regs results;
  for (const Regs &elementInputs : inputs)
    results.push_back(function(elementInputs));
  return results;
}

static void elementwise(Decoder &d, PackedType type, unsigned arity,
                        ElementFunction function) {
  Regs results = mapElements(d, type, 1, arity, function);
  d.write(0, d.repack(results, type.element.bits, type.whole().bits).front());
}

static void integerOperation(Decoder &d, PackedType type, IntOp op,
                             unsigned arity) {
  elementwise(d, type, arity,
              [&](ArrayRef<Reg> in) { return d.emit(op, type.element, in); });
}

static void floatOperation(Decoder &d, PackedType type, FloatOp op,
                           unsigned arity) {
  if (!type.element.isFloat()) {
    d.fail("unknown instruction: expected a floating-point type");
    return;
  }
  Mode mode(type.element);
  mode.rounding = d.takeRounding();
  mode.flushSubnormals = d.take("ftz");
  // These are computed as well as the type allows, which is within their
  // bounds.
  d.takeOneOf({"approx", "full"});
  Clamp clamp = takeClamp(d);

  // With a second type, all operands but the addend have that one.
  std::optional<PackedType> narrow = d.takeOptionalType();
  if (narrow && !narrow->element.isFloat())
    d.fail("unknown instruction: expected a floating-point type");
  elementwise(d, type, arity, [&](ArrayRef<Reg> in) {
    Regs inputs(in);
    for (unsigned i = 0; narrow && i + 1 < arity; ++i)
      inputs[i] =
          d.emit(FloatOp::Convert, {type.element, narrow->element}, in[i]);
    return applyClamp(d, clamp, type.element, d.emit(op, mode, inputs));
  });
}

template <FloatOp Op, unsigned Arity = 1>
static void floatOnly(Decoder &d) {
  floatOperation(d, d.takePackedType(), Op, Arity);
}

template <IntOp Integer, FloatOp Float, unsigned Arity = 2>
static void numeric(Decoder &d) {
  PackedType type = d.takePackedType();
  if (type.element.isFloat())
    floatOperation(d, type, Float, Arity);
  else
    integerOperation(d, type, Integer, Arity);
}

template <IntOp Wrapping, IntOp Saturating, FloatOp Float>
static void addOrSubtract(Decoder &d) {
  PackedType type = d.takePackedType();
  if (type.element.isFloat())
    floatOperation(d, type, Float, 2);
  else
    integerOperation(d, type, d.take("sat") ? Saturating : Wrapping, 2);
}

template <bool Adds>
static void multiply(Decoder &d) {
  PackedType packed = d.takePackedType();
  Type type = packed.element;
  if (type.isFloat()) {
    floatOperation(d, packed, Adds ? FloatOp::MultiplyAdd : FloatOp::Multiply,
                   2 + Adds);
    return;
  }
  Reg a = d.read(1);
  Reg b = d.read(2);
  Reg c = Adds ? d.read(3) : reg::zero;
  if (d.take("hi")) {
    Reg high = d.emit(IntOp::MultiplyHigh, type, {a, b});
    d.write(0, d.emit(IntOp::Add, type, {high, c}));
    return;
  }
  Type result = Type::integer(type.bits << d.require({"lo", "wide"}));
  d.write(0, d.emit(IntOp::MultiplyAdd, {result, type}, {a, b, c}));
}

template <IntOp Integer, FloatOp Number, FloatOp OrNaN>
static void extremum(Decoder &d) {
  PackedType type = d.takePackedType();
  if (!type.element.isFloat() && d.take("relu")) {
    Reg result = d.emit(Integer, type.element, {d.read(1), d.read(2)});
    d.write(0, d.emit(IntOp::Max, type.element, {result, reg::zero}));
    return;
  }
  if (!type.element.isFloat()) {
    integerOperation(d, type, Integer, 2);
    return;
  }
  FloatOp op = d.take("NaN") ? OrNaN : Number;
  Mode mode(type.element);
  mode.flushSubnormals = d.take("ftz");
  elementwise(d, type, d.operandCount() > 3 ? 3 : 2, [&](ArrayRef<Reg> in) {
    Reg result = in.front();
    for (Reg next : in.drop_front())
      result = d.emit(op, mode, {result, next});
    return result;
  });
}

static void negate(Decoder &d) {
  PackedType type = d.takePackedType();
  if (type.element.isFloat())
    floatOperation(d, type, FloatOp::Negate, 1);
  else
    d.write(0, d.emit(IntOp::Subtract, type.element, {reg::zero, d.read(1)}));
}

static void copySign(Decoder &d) {
  // The sign comes first.
  Type type = d.takeType();
  d.write(0,
          d.emit(FloatOp::CopySign, type, {d.read(2, type), d.read(1, type)}));
}

static unsigned takeRelations(Decoder &d) {
  using namespace relation;
  if (std::optional<unsigned> which = d.takeOneOf({"hi", "hs", "lo", "ls"}))
    return greater + *which;
  // In the order of the sets of relations that they accept.
  return 1 + d.require({"eq", "gt", "ge", "lt", "le", "ne", "num", "nan", "equ",
                        "gtu", "geu", "ltu", "leu", "neu"});
}

static void setPredicate(Decoder &d) {
  PackedType type = d.takePackedType();
  Reg relations = d.constant(takeRelations(d));
  Mode mode(u1, type.element);
  mode.flushSubnormals = d.take("ftz");
  Handler compare = type.element.isFloat() ? handlerFor(FloatOp::Compare)
                                           : handlerFor(IntOp::Compare);
  Regs results = mapElements(d, type, 1, 2, [&](ArrayRef<Reg> in) {
    return d.emit(compare, mode, {in[0], in[1], relations});
  });

  // A second destination gets the upper element's result, or else the opposite.
  const Operand &first = d.operand(0);
  ArrayRef<Operand> targets = first;
  if (first.kind == Operand::Pair)
    targets = first.parts;
  if (targets.size() > results.size())
    results.push_back(d.emit(IntOp::Xor, u1, {results[0], d.constant(1)}));
  if (std::optional<unsigned> which = d.takeOneOf({"and", "or", "xor"})) {
    IntOp op = std::array{IntOp::And, IntOp::Or, IntOp::Xor}[*which];
    for (Reg &result : results)
      result = d.emit(op, u1, {result, d.read(3)});
  }
  for (auto [target, result] : llvm::zip_first(targets, results))
    d.assign(d.destination(target), result);
}

static void testProperty(Decoder &d) {
  constexpr std::array classes{llvm::fcFinite,
                               llvm::fcInf,
                               llvm::fcFinite | llvm::fcInf,
                               llvm::fcNan,
                               llvm::fcNormal | llvm::fcZero,
                               llvm::fcSubnormal};
  unsigned which = d.require(
      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  Type type = d.require({"f32", "f64"}) ? f64 : f32;
  d.write(0, d.emit(FloatOp::Classify, {u1, type},
                    {d.read(1, type), d.constant(classes[which])}));
}

static void selectByPredicate(Decoder &d) {
  Type type = d.takeType();
  d.write(0, d.emit(IntOp::Select, type,
                    {d.read(3), d.read(1, type), d.read(2, type)}));
}

ArrayRef<Opcode> arithmeticOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"add", addOrSubtract<IntOp::Add, IntOp::SaturatingAdd, FloatOp::Add>},
      {"sub", addOrSubtract<IntOp::Subtract, IntOp::SaturatingSubtract,
                            FloatOp::Subtract>},
      {"mul", multiply<false>},
      {"mad", multiply<true>},
      {"fma", floatOnly<FloatOp::MultiplyAdd, 3>},
      {"div", numeric<IntOp::Divide, FloatOp::Divide>},
      {"rem",
       [](Decoder &d) {
         integerOperation(d, d.takePackedType(), IntOp::Remainder, 2);
       }},
      {"abs", numeric<IntOp::Abs, FloatOp::Abs, 1>},
      {"neg", negate},
      {"min", extremum<IntOp::Min, FloatOp::Min, FloatOp::MinOrNaN>},
      {"max", extremum<IntOp::Max, FloatOp::Max, FloatOp::MaxOrNaN>},
      {"copysign", copySign},
      {"rcp", floatOnly<FloatOp::Reciprocal>},
      {"sqrt", floatOnly<FloatOp::Sqrt>},
      {"rsqrt", floatOnly<FloatOp::ReciprocalSqrt>},
      {"ex2", floatOnly<FloatOp::Exp2>},
      {"lg2", floatOnly<FloatOp::Log2>},
      {"sin", floatOnly<FloatOp::Sin>},
      {"cos", floatOnly<FloatOp::Cos>},
      {"tanh", floatOnly<FloatOp::Tanh>},
      {"setp", setPredicate},
      {"testp", testProperty},
      {"selp", selectByPredicate},
  };
  return opcodes;
}

} // namespace tilec::sim::ptx
