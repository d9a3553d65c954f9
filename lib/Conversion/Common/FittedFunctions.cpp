// The float32 functions that kernels spend their time in.
//
// Each polynomial is a minimax fit to the relative error of its function, on
// the interval named beside it, with the coefficients rounded to float32 from
// the lowest up and the rest fitted again. No fit is off by more than 0.1 ulp;
// the remaining error is rounding.

#include "Functions.h"
#include "tilec/Conversion/Common/ElementEmitter.h"

using namespace llvm;

namespace tilec {

Value *ElementEmitter::emitScale(Value *x, Value *n) {
  return Real(b, x).scale(Real(b, n)).get();
}

Value *ElementEmitter::emitExp(Value *argument) {
  // exp(x) = 2^n exp(r), where r = x - n ln 2 is within ln 2 / 2 of zero.
  Real x = Real(b, argument).clamp(150);
  RealPair ln2 = RealPair::constant(x, ln2Parts);
  Real n = x.roundProduct(log2eParts[0]);
  Real r = n.fma(-ln2.low, n.fma(-ln2.high, x));
  Real power = r.polynomial({1, 1, 0.49999994F, 0.166665211F, 0.0416682772F,
                             0.00836868677F, 0.00138198223F});
  return emitScale(power.get(), n.get());
}

Value *ElementEmitter::emitExp2(Value *argument) {
  // 2^x = 2^n 2^r, where r is within 1/2 of zero.
  Real x = Real(b, argument).clamp(220), n = x.round();
  Real power =
      (x - n).polynomial({1, 0.693147182F, 0.240226477F, 0.0555035993F,
                          0.00961850584F, 0.00133908074F, 0.000153264729F});
  return emitScale(power.get(), n.get());
}

/// ln(1 + r) - r, where 1 + r is between sqrt(1/2) and sqrt(2).
static Real getLogTail(Real r) {
  return r * r *
         r.polynomial({-0.499999881F, 0.333333254F, -0.250016093F, 0.200020134F,
                       -0.166084304F, 0.141805962F, -0.132475004F, 0.129147291F,
                       -0.0762317032F});
}

// In both logarithms the small terms are summed first.
Real fittedLog(Real x) {
  LogArgument argument(x);
  RealPair ln2 = RealPair::constant(x, ln2Parts);
  Real e = argument.exponent, r = argument.significand - 1;
  return argument.finish(e.fma(ln2.high, r + e.fma(ln2.low, getLogTail(r))));
}

Real fittedLog2(Real x) {
  LogArgument argument(x);
  RealPair log2e = RealPair::constant(x, log2eParts);
  Real r = argument.significand - 1;
  Real low = getLogTail(r).fma(log2e.high, r * log2e.low);
  return argument.finish(argument.exponent + r.fma(log2e.high, low));
}

Value *ElementEmitter::emitTanh(Value *argument) {
  // 1 - 2 / (exp(2a) + 1) cancels near zero, so a polynomial serves below 5/8.
  Real x(b, argument), a = x.abs(), square = a * a;
  Real series = square.polynomial({-0.333332837F, 0.133314848F, -0.0537429973F,
                                   0.0206490625F, -0.00571544282F});
  Real small = (series * square).fma(a, a);
  Real large = a.like(1) - a.like(2) / (Real(b, emitExp((a + a).get())) + 1);
  return large.unless(a < 0.625, small).withSign(x).get();
}

} // namespace tilec
