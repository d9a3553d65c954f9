// The grid, loops, hints, the target, printing and assertions.

#include "Builtins/Text.h"
#include "Triton/Arithmetic.h"
#include "Triton/Pointers.h"
#include "Triton/Triton.h"
#include "Values/Fold.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdio>

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend::triton {

template <typename Op>
static FailureOr<Value> callGridQuery(Call &call) {
  int64_t axis = TRY(call.getInteger("axis"));
  if (axis < 0 || axis > 2)
    return call.reject("axis", "0, 1 or 2");
  return Value(Tile::get(call.b.create<Op>(unsigned(axis)), DType::Int32));
}

/// The start, the stop and the step.
static FailureOr<Tiles> getBounds(Call &call) {
  Tiles bounds;
  for (StringRef name : {"arg1", "arg2", "step"}) {
    if (call.isNone(name) && name == "arg2") {
      bounds.insert(bounds.begin(), Tile::getLoose(Integer(0)));
      continue;
    }
    Tile bound = call.isNone(name) && name == "step"
                     ? Tile::getLoose(Integer(1))
                     : TRY(call.getTile(name));
    if (isFloat(bound.dtype) ||
        mlir::ShapedType::getNumElements(bound.getShape()) != 1)
      return call.reject(name, "an integer scalar");
    bounds.push_back(toTensor(call.b.reshape(bound, {})));
  }
  if (bounds.back().is(0))
    return call.reject("step", "a number that is not zero");
  return bounds;
}

static FailureOr<Value> callRange(Call &call) {
  Builder &b = call.b;
  Tiles bounds = TRY(getBounds(call));
  Tile sample = Tile::getConstant(false, DType::Bool);
  for (const Tile &bound : bounds)
    sample = TRY(promote(b, Operator::Add, sample,
                         Tile::getConstant(false, bound.dtype)))
                 .first;
  // The counter has a sign, and room for every value of the variable.
  bool isNarrow =
      sample.dtype == DType::Int32 || getBitWidth(sample.dtype) < 32;
  Values items;
  for (const Tile &bound : bounds)
    items.push_back(convert(b, bound, isNarrow ? DType::Int32 : DType::Int64));
  items.push_back(sample.dtype);
  return b.makeCompound(Compound::Range, items);
}

static FailureOr<Value> callRangeWithHints(Call &call) {
  if (TRY(getFlag(call, "warp_specialize")))
    for (mlir::Operation *op = call.b.ops.getBlock()->getParentOp(); op;
         op = op->getParentOp())
      if (auto kernel = dyn_cast<tile::KernelOp>(op))
        kernel.setWarpRoles(true);
  return callRange(call);
}

static FailureOr<Value> callStaticRange(Call &call) {
  for (StringRef name : {"arg1", "arg2", "step"})
    if (!isConstant(call.get(name)))
      return call.reject(name, "a constant integer");
  return call.b.makeTuple(TRY(getIterated(call.b, TRY(callRange(call)))));
}

/// A hint, which changes no result.
static FailureOr<Value> callHint(Call &call) {
  return call.callee == "assume" ? Value(None()) : call.get(call.nameOf(0));
}

static FailureOr<Value> callMultipleOf(Call &call) {
  TRY(call.getIntegers("values"));
  return call.get("input");
}

static FailureOr<Value> callWarpCount(Call &call) {
  if (!isNVIDIA(call.b) && !isAMD(call.b))
    return call.b.fail(ErrorKind::Unsupported,
                       "{0}() has no meaning on the CPU", call.callee);
  int64_t threads = call.callee == "num_threads" ? 32 : 1;
  return makeInteger(Integer(threads) *
                     call.b.hints.numWorkerWarps.value_or(4));
}

static FailureOr<Value> callTargetQuery(Call &call) {
  Builder &b = call.b;
  bool holds = call.callee == "is_cuda"        ? isNVIDIA(b)
               : call.callee == "is_hip"       ? isAMD(b)
               : call.callee == "is_hip_cdna3" ? b.target == "gfx942"
                                               : b.target == "gfx950";
  return Value(Tile::getLoose(holds));
}

static FailureOr<Value> callCapability(Call &call) {
  Integer wanted = Integer(TRY(call.getInteger("major"))) * 10 +
                   TRY(call.getInteger("minor"));
  StringRef name = call.b.target;
  int number = 0;
  return Value(Tile::getLoose(name.consume_front("sm_") &&
                              !name.consumeInteger(10, number) &&
                              number >= wanted));
}

/// As a diagnostic would show it, where it has no text.
static FailureOr<std::string> spell(Builder &b, const Value &value) {
  bool hasText = isText(value) || value.is<Tile>() || value.is<DType>() ||
                 value.is<None>() || (value.asSequence() && isConstant(value));
  return hasText ? spellText(TRY(formatValue(b, value))) : describe(value);
}

static FailureOr<Value> callStaticPrint(Call &call) {
  std::vector<std::string> texts;
  for (const Value &value : call.getItems("values"))
    texts.push_back(TRY(spell(call.b, value)));
  std::string line = llvm::join(texts, TRY(spell(call.b, call.get("sep")))) +
                     TRY(spell(call.b, call.get("end")));
  std::fputs(line.c_str(), stdout);
  std::fflush(stdout);
  return Value(None());
}

static FailureOr<Value> callStaticAssert(Call &call) {
  if (TRY(getFlag(call, "cond")))
    return Value(None());
  std::string message = TRY(spell(call.b, call.get("msg")));
  auto place = call.at("cond");
  return call.b.fail(ErrorKind::StaticAssertion, "Static assertion failed{0}",
                     message.empty() ? message : ": " + message);
}

/// One line for the block: its position, the prefix, then each value.
static FailureOr<Value> callPrint(Call &call) {
  Builder &b = call.b;
  StringRef format = TRY(getFlag(call, "hex")) ? "#x" : "";
  Values texts = {String{"pid ("}};
  for (unsigned axis : {0, 1, 2})
    texts.append({TRY(formatValue(b, Tile::get(b.create<tile::BlockIdOp>(axis),
                                               DType::Int32))),
                  String{axis < 2 ? ", " : ") "}});
  texts.push_back(TRY(formatValue(b, call.get("prefix"))));
  for (Value value : call.getItems("args")) {
    if (value.as(Compound::Pointer))
      value = TRY(castValue(b, value, DType::UInt64));
    if (const auto *tile = value.as<Tile>();
        tile && !format.empty() && isFloat(tile->dtype))
      value = TRY(callShared(
          b, "bitcast",
          {{*tile}, {getIntegerDType(getBitWidth(tile->dtype), false)}}));
    texts.append({String{" "}, TRY(formatValue(b, value, format))});
  }
  return callBuiltin(b, "builtins.print", {{TRY(joinTexts(b, texts))}});
}

static FailureOr<Value> callAssert(Call &call) {
  Builder &b = call.b;
  if (!b.hints.isDebug)
    return Value(None());
  const auto *tile = call.get("cond").as<Tile>();
  Tile holds = tile ? convert(b, *tile, DType::Bool)
                    : TRY(getTruth(b, call.get("cond")));
  if (!call.isNone("mask"))
    holds = TRY(compute(
        b, Operator::Or, holds,
        TRY(computeUnary(b, Operator::Not, TRY(getTensor(call, "mask"))))));
  std::string message = TRY(spell(b, call.get("msg")));
  return callBuiltin(
      b, "tilec.assert_",
      {{holds}, {message.empty() ? Value(None()) : String{b.save(message)}}});
}

ArrayRef<Builtin> getProgramBuiltins() {
  static constexpr StringRef print = "prefix, *args, hex=False";
  static constexpr Builtin rows[] = {
      {TL("program_id"), "axis", callGridQuery<tile::BlockIdOp>},
      {TL("num_programs"), "axis", callGridQuery<tile::NumBlocksOp>},
      {TL("range"),
       "arg1, arg2=None, step=None, num_stages=None, loop_unroll_factor=None, "
       "disallow_acc_multi_buffer=False, flatten=False, warp_specialize=False, "
       "disable_licm=False",
       callRangeWithHints},
      {TL("static_range"), "arg1, arg2=None, step=None", callStaticRange},
      {TL("condition"), "arg1, disable_licm=False", callHint},
      {TL("assume"), "cond", callHint},
      {TL("multiple_of"), "input, values", callMultipleOf},
      {TL("max_contiguous"), "input, values", callMultipleOf},
      {TL("max_constancy"), "input, values", callMultipleOf},
      {TL("extra.cuda.gdc_wait"), "", callPlain<tile::WaitForGridOp>},
      {TL("extra.cuda.gdc_launch_dependents"), "",
       callPlain<tile::LaunchDependentsOp>},
      {TL("extra.cuda.num_warps"), "", callWarpCount},
      {TL("extra.cuda.num_threads"), "", callWarpCount},
      {TL("target_info.is_cuda"), "", callTargetQuery},
      {TL("target_info.is_hip"), "", callTargetQuery},
      {TL("target_info.is_hip_cdna3"), "", callTargetQuery},
      {TL("target_info.is_hip_cdna4"), "", callTargetQuery},
      {TL("target_info.cuda_capability_geq"), "major, minor=0", callCapability},
      {TL("static_print"),
       "*values, sep=' ', end='\\n', file=None, flush=False", callStaticPrint},
      {TL("static_assert"), "cond, msg=''", callStaticAssert},
      {TL("device_print"), print, callPrint},
      {"triton.builtins.print", print, callPrint},
      {TL("device_assert"), "cond, msg='', mask=None", callAssert}};
  return rows;
}

} // namespace tilec::frontend::triton
