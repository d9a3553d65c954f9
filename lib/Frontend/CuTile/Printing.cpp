// Printing, and assertions that are checked at run time.

#include "CuTile/CuTile.h"

#include "Builtins/Combiners.h"
#include "Builtins/Text.h"
#include "Values/Arithmetic.h"
#include "tilec/Support/Printf.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"

using llvm::ArrayRef;
using llvm::StringRef;
namespace scf = mlir::scf;

namespace tilec::frontend {

/// A tile this small is printed by one call, which no other block can cut into.
constexpr int64_t maxUnrolledElements = 16;

/// Runs `body` in a new `scf.if` on `condition`.
static void buildIf(Builder &b, const Tile &condition,
                    llvm::function_ref<void()> body) {
  auto op = b.create<scf::IfOp>(b.materialize(condition));
  mlir::OpBuilder::InsertionGuard guard(b.ops);
  b.ops.setInsertionPointToStart(op.thenBlock());
  body();
}

namespace {
/// Collects one message, and builds the prints and loops that write it.
class Printer {
public:
  explicit Printer(Builder &b) : b(b) {}

  void addText(StringRef text) { format += escapeForPrintf(text); }

  /// Each element as `conversion` says, in nested brackets.
  LogicalResult addTile(const Tile &tile, PrintfConversion conversion) {
    if (conversion.isFloat() != isFloat(tile.dtype))
      return b.fail(ErrorKind::Type, "the format '{0}' does not suit {1}",
                    conversion.str(), tile);
    conversion.isWide = true;
    return addAxes(tile, 0, conversion);
  }

  void flush(bool isUnfinished = true) {
    if (!format.empty() || !isUnfinished)
      b.create<tile::PrintOp>(format, arguments, isUnfinished);
    format.clear();
    arguments.clear();
  }

private:
  LogicalResult addAxes(const Tile &tile, size_t axis,
                        const PrintfConversion &conversion);
  LogicalResult addScalar(Tile scalar, const PrintfConversion &conversion);

  Builder &b;
  std::string format;
  llvm::SmallVector<mlir::Value> arguments;
};
} // namespace

LogicalResult Printer::addScalar(Tile scalar,
                                 const PrintfConversion &conversion) {
  TRY(b.spend());
  if (arguments.size() == tile::PrintOp::maxArguments)
    flush();
  // A float argument is shown as the float32 that it is on its own.
  scalar.wide = nullptr;
  // As in C, a narrow integer has 32 bits where it is shown without a sign.
  if (!conversion.isFloat() && !conversion.isSigned() &&
      getBitWidth(scalar.dtype) <= 32)
    scalar = TRY(b.convert(scalar, DType::UInt32));
  arguments.push_back(b.materialize(TRY(b.convert(
      scalar, conversion.isFloat() ? DType::Float64 : DType::Int64))));
  format += conversion.str();
  return llvm::success();
}

/// The axes of `tile` before `axis` have an extent of 1.
LogicalResult Printer::addAxes(const Tile &tile, size_t axis,
                               const PrintfConversion &conversion) {
  if (axis == tile.getRank())
    return addScalar(b.reshape(tile, {}), conversion);
  Shape shape(tile.getShape());
  bool isSmall = mlir::ShapedType::getNumElements(shape) <= maxUnrolledElements;
  int64_t extent = std::exchange(shape[axis], 1);
  auto getIndex = [&](int64_t index) {
    return b.materialize(Tile::getLoose(Integer(index)));
  };
  auto addItem = [&](mlir::Value index) {
    mlir::Value item = b.create<tile::ExtractOp>(b.getType(tile.dtype, shape),
                                                 tile.ir, index, axis);
    return addAxes(Tile::get(item, tile.dtype), axis + 1, conversion);
  };

  addText("[");
  if (isSmall || extent == 1) {
    for (int64_t index : llvm::seq(extent)) {
      addText(index == 0 ? "" : ", ");
      TRY(addItem(getIndex(index)));
    }
  } else {
    flush();
    mlir::Value first = getIndex(0), end = getIndex(extent), step = getIndex(1);
    auto loop = b.create<scf::ForOp>(first, end, step);
    mlir::OpBuilder::InsertionGuard guard(b.ops);
    b.ops.setInsertionPointToStart(loop.getBody());
    Tile index = Tile::get(loop.getInductionVar(), DType::Int32);
    buildIf(b, TRY(b.convert(index, DType::Bool)), [&] {
      addText(", ");
      flush();
    });
    TRY(addItem(index.ir));
    flush();
  }
  addText("]");
  return llvm::success();
}

static FailureOr<StringRef> getText(Call &call, StringRef name) {
  if (const auto *string = call.get(name).as<String>())
    return string->text;
  return call.reject(name, "a constant string");
}

static FailureOr<Value> callPrintf(Call &call) {
  Builder &b = call.b;
  Result<PrintfFormat> format = parsePrintf(TRY(getText(call, "format")));
  if (!format) {
    auto place = call.at("format");
    return b.fail(format.error());
  }
  ArrayRef<Value> arguments = call.getItems("args");
  if (arguments.size() != format->conversions.size())
    return b.fail(ErrorKind::Type,
                  "the format takes {0} arguments, but is given {1}",
                  format->conversions.size(), arguments.size());
  Printer printer(b);
  for (auto [index, conversion] : llvm::enumerate(format->conversions)) {
    const auto *tile = arguments[index].as<Tile>();
    if (!tile)
      return call.reject("args", "tiles and scalars", index);
    printer.addText(conversion.textBefore);
    TRY(printer.addTile(*tile, conversion));
  }
  printer.addText(format->textAfter);
  printer.flush(/*isUnfinished=*/false);
  return Value(None());
}

/// The conversion that does what Python's `format` does to an element of
/// `tile`.
static FailureOr<PrintfConversion> translateFormat(Builder &b, const Tile &tile,
                                                   StringRef format) {
  StringRef rest = format;
  std::string text = rest.consume_front("<") ? "%-" : "%";
  if (text.size() == 1)
    rest.consume_front(">");
  // Python's default sign, which to C would mean aligning on the left.
  rest.consume_front("-");
  text += rest;
  if (!llvm::isAlpha(text.back()))
    text += !isFloat(tile.dtype) ? 'd' : rest.contains('.') ? 'g' : 'f';
  if (text.back() == 'd' && !isSignedInteger(tile.dtype))
    text.back() = 'u';
  Result<PrintfFormat> parsed = parsePrintf(text);
  if (!parsed || parsed->conversions.size() != 1 || !parsed->textAfter.empty())
    return b.fail(ErrorKind::Syntax, "the format '{0}' is not supported",
                  format);
  return parsed->conversions.front();
}

static FailureOr<Value> callPrint(Call &call) {
  Builder &b = call.b;
  String separator{TRY(getText(call, "sep"))};
  Values texts;
  for (const Value &argument : call.getItems("args")) {
    if (!texts.empty())
      texts.push_back(separator);
    texts.push_back(TRY(formatValue(b, argument)));
  }
  texts.push_back(String{TRY(getText(call, "end"))});

  Value message = TRY(joinTexts(b, texts));
  Printer printer(b);
  for (const Value &piece : getPieces(message)) {
    const Compound *field = piece.as(Compound::Field);
    if (!field) {
      printer.addText(piece.as<String>()->text);
      continue;
    }
    Tile tile = *field->items[0].as<Tile>();
    PrintfConversion conversion =
        TRY(translateFormat(b, tile, field->items[1].as<String>()->text));
    if (conversion.isFloat() && !isFloat(tile.dtype))
      tile = TRY(b.convert(tile, DType::Float64));
    TRY(printer.addTile(tile, conversion));
  }
  printer.flush(/*isUnfinished=*/false);
  return Value(None());
}

static FailureOr<Value> callAssert(Call &call) {
  Builder &b = call.b;
  Tile holds = TRY(call.getTile("cond"));
  if (holds.dtype != DType::Bool)
    return call.reject("cond", "bools");
  std::string message = "assertion failed";
  if (!call.isNone("message"))
    message += ": " + TRY(getText(call, "message")).str();

  auto both = [&](ArrayRef<Tile> left,
                  ArrayRef<Tile> right) -> FailureOr<Tiles> {
    return Tiles{TRY(buildBinary(b, Operator::BitAnd, left[0], right[0]))};
  };
  Shape axes = llvm::to_vector<4>(llvm::seq<int64_t>(holds.getRank()));
  holds = b.reshape(TRY(buildReduction(b, holds, axes, both)).front(), {});
  buildIf(b, TRY(buildUnary(b, Operator::Not, holds)),
          [&] { b.create<tile::FailOp>(message); });
  return Value(None());
}

ArrayRef<Builtin> getPrintingBuiltins() {
  static constexpr llvm::StringLiteral print = "*args, sep=' ', end='\\n'";
  static constexpr Builtin rows[] = {
      {"builtins.print", print, callPrint},
      {"tilec.print", print, callPrint},
      {"tilec.printf", "format, *args", callPrintf},
      {"tilec.assert_", "cond, /, message=None", callAssert}};
  return rows;
}

} // namespace tilec::frontend
