// Inline PTX. NVIDIA's targets take it as it is; the others take the forms that
// are one instruction of arithmetic.

#include "Triton/Arithmetic.h"
#include "Triton/Math.h"
#include "Triton/Pointers.h"
#include "Values/Arithmetic.h"
#include "Values/Conversions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend::triton {

using enum Operator;

namespace {
/// `name.modifiers.type $0, $1, ...;`, with its inputs read as that type.
struct Instruction {
  StringRef name;
  /// Separated by spaces, the types included.
  std::string modifiers;
  Tiles inputs;

  bool has(StringRef modifier) const { return hasWord(modifiers, modifier); }
  StringRef getRounding() const {
    for (StringRef mode : {"rz", "rm", "rp"})
      if (has(mode))
        return mode;
    return "rn";
  }
};
} // namespace

static std::optional<DType> findPTXType(StringRef name) {
  using enum DType;
  return llvm::StringSwitch<std::optional<DType>>(name)
      .Case("f16", Float16)
      .Case("bf16", BFloat16)
      .Case("f32", Float32)
      .Case("f64", Float64)
      .Cases({"b16", "u16"}, UInt16)
      .Cases({"b32", "u32"}, UInt32)
      .Cases({"b64", "u64"}, UInt64)
      .Case("s32", Int32)
      .Case("s64", Int64)
      .Default(std::nullopt);
}

/// Nothing unless `text` is one instruction whose inputs are `arguments`.
static std::optional<Instruction> parseInstruction(Builder &b, StringRef text,
                                                   ArrayRef<Tile> arguments) {
  text = text.trim(" \t\r\n{};");
  auto [opcode, rest] = llvm::getToken(text);
  std::optional<DType> dtype = findPTXType(opcode.rsplit('.').second);
  llvm::SmallVector<StringRef> operands;
  llvm::SplitString(rest, operands, ", \t\r\n");
  if (!dtype || operands.empty() || operands[0] != "$0")
    return std::nullopt;
  auto [name, modifiers] = opcode.split('.');
  Instruction instruction{name, llvm::join(llvm::split(modifiers, '.'), " ")};
  for (StringRef operand : llvm::drop_begin(operands)) {
    size_t number = 0;
    if (!operand.consume_front("$") || operand.getAsInteger(10, number) ||
        number == 0 || number > arguments.size())
      return std::nullopt;
    const Tile &input = arguments[number - 1];
    if (getBitWidth(input.dtype) != getBitWidth(*dtype))
      return std::nullopt;
    instruction.inputs.push_back(buildBitcast(b, input, *dtype));
  }
  return instruction;
}

/// A denormal as a zero of its sign, if the instruction asks for that.
static FailureOr<Tile> flush(Builder &b, const Instruction &instruction,
                             const Tile &x) {
  if (!instruction.has("ftz") || x.dtype != DType::Float32)
    return x;
  return callShared(
      b, "mul",
      {{x}, {Tile::getLoose(1.0)}, {Tile::getLoose(true), "flush_to_zero"}});
}

using Translation = FailureOr<std::optional<Tile>>;

static Translation found(FailureOr<Tile> result) {
  return std::optional(TRY(result));
}

static Translation
translateConversion(Builder &b, const Instruction &instruction, const Tile &x) {
  if (instruction.modifiers == "rna tf32 f32")
    return std::optional(
        convert(b,
                TRY(buildFloatConversion(b, x, DType::TFloat32,
                                         tile::Rounding::NearestAway)),
                DType::Float32));
  auto words = llvm::to_vector(llvm::split(instruction.modifiers, ' '));
  std::optional<DType> to =
      words.size() > 1 ? findPTXType(words.end()[-2]) : std::nullopt;
  if (!to || !isFloat(x.dtype) || !isFloat(*to))
    return std::optional<Tile>();
  for (auto [mode, function] : {std::pair("rni", "rint"),
                                {"rzi", "trunc"},
                                {"rmi", "floor"},
                                {"rpi", "ceil"}})
    if (instruction.has(mode) && *to == x.dtype)
      return std::optional(
          *TRY(callBuiltin(
                   b, b.save(TL("extra.libdevice.") + std::string(function)),
                   {{x}}))
               .as<Tile>());
  return found(callShared(
      b, "astype",
      {{x},
       {*to},
       {getRoundingMode(instruction.getRounding()), "rounding_mode"}}));
}

static Translation translateUnary(Builder &b, const Instruction &instruction,
                                  const Tile &x) {
  StringRef name = instruction.name;
  if (name == "mov")
    return std::optional(x);
  if (name == "cvt")
    return translateConversion(b, instruction, x);
  if (!isFloat(x.dtype))
    return std::optional<Tile>();
  if (name == "rcp")
    return found(buildUnfused(b, TrueDiv, Tile::getConstant(1.0, x.dtype), x,
                              instruction.getRounding()));
  if (name == "sqrt")
    return found(callShared(
        b, name,
        {{x}, {getRoundingMode(instruction.getRounding()), "rounding_mode"}}));
  StringRef function = llvm::StringSwitch<StringRef>(name)
                           .Case("ex2", "exp2")
                           .Case("lg2", "log2")
                           .Case("neg", "negative")
                           .Cases({"abs", "cos", "rsqrt", "sin", "tanh"}, name)
                           .Default("");
  return function.empty() ? std::optional<Tile>()
                          : found(callShared(b, function, {{x}}));
}

static Translation translateBinary(Builder &b, const Instruction &instruction,
                                   const Tile &x, const Tile &y) {
  std::optional<Operator> op =
      llvm::StringSwitch<std::optional<Operator>>(instruction.name)
          .Case("add", Add)
          .Case("sub", Sub)
          .Case("mul", Mul)
          .Case("div", TrueDiv)
          .Case("min", Min)
          .Case("max", Max)
          .Case("and", BitAnd)
          .Case("or", BitOr)
          .Case("xor", BitXor)
          .Default(std::nullopt);
  if (!op || (*op == TrueDiv && !isFloat(x.dtype)))
    return std::optional<Tile>();
  if (isFloat(x.dtype) && *op <= TrueDiv)
    return found(buildUnfused(b, *op, x, y, instruction.getRounding()));
  return found(buildBinary(b, *op, x, y));
}

/// Nothing if `text` is not a form that every target has.
static Translation translate(Builder &b, StringRef text,
                             ArrayRef<Tile> arguments) {
  std::optional<Instruction> instruction = parseInstruction(b, text, arguments);
  auto isKnown = [](StringRef modifier) {
    return findPTXType(modifier) ||
           hasWord("approx full ftz lo rn rz rm rp rna rni rzi rmi rpi tf32",
                   modifier);
  };
  if (!instruction ||
      !llvm::all_of(llvm::split(instruction->modifiers, ' '), isKnown))
    return std::optional<Tile>();
  Tiles &inputs = instruction->inputs;
  for (Tile &input : inputs)
    input = TRY(flush(b, *instruction, input));
  std::optional<Tile> result;
  if (inputs.size() == 1)
    result = TRY(translateUnary(b, *instruction, inputs[0]));
  if (inputs.size() == 2)
    result = TRY(translateBinary(b, *instruction, inputs[0], inputs[1]));
  if (inputs.size() == 3 && instruction->name == "fma" &&
      instruction->has("rn") && isFloat(inputs[0].dtype))
    result = TRY(buildFma(b, inputs));
  return result ? found(flush(b, *instruction, *result)) : result;
}

static Tiles emitAssembly(Builder &b, StringRef text, StringRef constraints,
                          ArrayRef<Tile> arguments, ArrayRef<DType> dtypes,
                          ShapeRef shape, unsigned pack, bool isPure) {
  auto inputs = llvm::map_to_vector<4>(arguments, [&](const Tile &argument) {
    return b.materialize(argument, shape);
  });
  auto types = llvm::map_to_vector<2>(
      dtypes, [&](DType dtype) { return b.getType(dtype, shape); });
  auto op = b.create<tile::InlinePTXOp>(types, inputs, text, constraints, pack,
                                        isPure);
  Tiles results;
  for (auto [result, dtype] : llvm::zip(op.getResults(), dtypes))
    results.push_back(Tile::get(result, dtype));
  return results;
}

static FailureOr<Value> callAssembly(Call &call) {
  Builder &b = call.b;
  const auto *text = call.get("asm").as<String>();
  const auto *constraints = call.get("constraints").as<String>();
  if (!text || !constraints)
    return call.reject(text ? "constraints" : "asm", "a constant string");
  int64_t pack = TRY(call.getInteger("pack"));
  if (pack < 1 || pack > 1024)
    return call.reject("pack", "1 to 1024");
  Tiles arguments;
  Shape shape;
  for (auto [index, item] : llvm::enumerate(call.getItems("args"))) {
    if (!findShape(item))
      return call.reject("args", "tiles and scalars", index);
    std::optional<Pointer> pointer = Pointer::get(item);
    arguments.push_back(pointer ? TRY(pointer->getAddresses(b))
                                : toTensor(*item.as<Tile>()));
    shape = TRY(b.getCommonShape(shape, arguments.back().getShape()));
  }
  llvm::SmallVector<DType> dtypes;
  for (auto [index, item] : llvm::enumerate(call.getItems("dtype"))) {
    if (!item.is<DType>())
      return call.reject("dtype", "dtypes of numbers", index);
    dtypes.push_back(*item.as<DType>());
  }
  if (dtypes.empty())
    return call.reject("dtype", "one dtype or more");

  Tiles results;
  if (isNVIDIA(b))
    results = emitAssembly(b, text->text, constraints->text, arguments, dtypes,
                           shape, pack, TRY(getFlag(call, "is_pure")));
  else if (std::optional<Tile> result =
               pack == 1 && dtypes.size() == 1
                   ? TRY(translate(b, text->text, arguments))
                   : std::nullopt;
           result && getBitWidth(result->dtype) == getBitWidth(dtypes[0]) &&
           dtypes[0] != DType::Bool)
    results = {b.broadcast(buildBitcast(b, *result, dtypes[0]), shape)};
  else
    return b.fail(ErrorKind::Unsupported,
                  "{0} cannot run this PTX: only NVIDIA's targets take more "
                  "than one instruction of arithmetic on single elements",
                  b.target);
  if (!call.get("dtype").asSequence())
    return Value(results.front());
  return b.makeTuple(Values(results.begin(), results.end()));
}

/// `%smid` or `%globaltimer`.
static FailureOr<Value> callRegister(Call &call) {
  if (!isNVIDIA(call.b))
    return call.b.fail(ErrorKind::Unsupported,
                       "only NVIDIA's targets have {0}()", call.callee);
  bool isWide = call.callee == "globaltimer";
  std::string text =
      llvm::formatv("mov.u{0} $0, %{1};", isWide ? 64 : 32, call.callee);
  return Value(emitAssembly(call.b, text, isWide ? "=l" : "=r", {},
                            isWide ? DType::Int64 : DType::Int32, {}, 1,
                            /*isPure=*/!isWide)
                   .front());
}

ArrayRef<Builtin> getAssemblyBuiltins() {
  static constexpr Builtin rows[] = {
      {TL("inline_asm_elementwise"),
       "asm, constraints, args, dtype, is_pure, pack", callAssembly},
      {TL("extra.cuda.globaltimer"), "", callRegister},
      {TL("extra.cuda.smid"), "", callRegister}};
  return rows;
}

} // namespace tilec::frontend::triton
