#include "Builtins/Text.h"

#include "Builtins/Builtins.h"
#include "Builtins/Objects.h"

#include "llvm/ADT/StringExtras.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

ArrayRef<Value> getPieces(const Value &text) {
  return text.is<String>() ? ArrayRef(text) : text.as<Compound>()->items;
}

FailureOr<Value> joinTexts(Builder &b, ArrayRef<Value> texts) {
  Values pieces;
  std::string literal;
  auto flush = [&] { return String{b.save(std::exchange(literal, {}))}; };
  for (const Value &text : texts) {
    for (const Value &piece : getPieces(text)) {
      if (const auto *string = piece.as<String>()) {
        TRY(b.spend(1 + string->text.size() / sizeof(Value)));
        literal += string->text;
      } else {
        pieces.append({flush(), piece});
      }
    }
  }
  pieces.push_back(flush());
  return pieces.size() == 1 ? pieces[0]
                            : b.makeCompound(Compound::Text, pieces);
}

std::string spellText(const Value &text) {
  std::string spelled;
  for (const Value &piece : getPieces(text)) {
    const Compound *field = piece.as(Compound::Field);
    const Tile *tile = field ? field->items[0].as<Tile>() : nullptr;
    spelled += !tile                ? piece.as<String>()->text.str()
               : tile->isConstant() ? describe(tile->number)
                                    : "<" + describe(*tile) + ">";
  }
  return spelled;
}

static std::string escape(StringRef text, char quote) {
  static constexpr llvm::StringLiteral special = "\\\n\r\t", letters = "\\nrt";
  std::string escaped;
  for (char byte : text) {
    if (size_t index = special.find(byte); index != StringRef::npos)
      escaped += {'\\', letters[index]};
    else if (byte == quote)
      escaped += {'\\', quote};
    else if (llvm::isASCII(byte) && !llvm::isPrint(byte))
      escaped += "\\x" + llvm::toHex(StringRef(&byte, 1), /*LowerCase=*/true);
    else
      escaped += byte;
  }
  return escaped;
}

/// `repr(text)`.
static FailureOr<Value> quoteText(Builder &b, const Value &text) {
  std::string all = spellText(text);
  StringRef quote =
      StringRef(all).contains('\'') && !StringRef(all).contains('"') ? "\""
                                                                     : "'";
  Values texts = {String{quote}};
  for (const Value &piece : getPieces(text))
    texts.push_back(
        piece.is<String>()
            ? Value(String{b.save(escape(piece.as<String>()->text, quote[0]))})
            : TRY(b.makeCompound(Compound::Text, piece)));
  texts.push_back(String{quote});
  return joinTexts(b, texts);
}

static FailureOr<Value> represent(Builder &b, const Value &value);

/// Undefined if the instance has no such method.
static FailureOr<Value> callTextMethod(Builder &b, const Value &instance,
                                       StringRef name) {
  Value text = TRY(callSpecialMethod(b, instance, name));
  if (text.is<Undefined>() || isText(text))
    return text;
  return b.fail(ErrorKind::Type, "{0} must return a string, not {1}", name,
                text);
}

static FailureOr<Value> representInstance(Builder &b, const Value &value) {
  if (Value own = TRY(callTextMethod(b, value, "__repr__")); isText(own))
    return own;
  const Compound &instance = *value.as<Compound>();
  const HostClass::Layout &layout = getLayout(instance);
  if (!layout.showsFields)
    return Value(String{b.save("<" + layout.name + " object>")});
  Values texts = {String{b.save(layout.name + "(")}};
  for (auto [field, item] :
       llvm::zip(layout.fields, instance.items.drop_front()))
    if (field.isShown)
      texts.append({String{texts.size() > 1 ? ", " : ""}, String{field.name},
                    String{"="}, TRY(represent(b, item))});
  texts.push_back(String{")"});
  return joinTexts(b, texts);
}

static FailureOr<Value> representTuple(Builder &b, ArrayRef<Value> items) {
  Values texts = {String{"("}};
  for (const Value &item : items)
    texts.append(
        {String{texts.size() > 1 ? ", " : ""}, TRY(represent(b, item))});
  texts.push_back(String{items.size() == 1 ? ",)" : ")"});
  return joinTexts(b, texts);
}

/// What is the same for `str` and `repr`, unless the host says otherwise.
static FailureOr<Value> show(Builder &b, const Value &value,
                             StringRef operation, StringRef format = {}) {
  TRY(b.spend());
  if (std::optional<Integer> integer = value.asInteger();
      integer && format.empty())
    return Value(String{b.save(describe(Number(*integer)))});
  if (value.is<Tile>())
    return b.makeCompound(
        Compound::Text,
        TRY(b.makeCompound(Compound::Field, {value, String{format}})));
  if (const Compound *tuple = value.as(Compound::Tuple))
    return representTuple(b, tuple->items);
  if (value.as(Compound::Instance))
    return representInstance(b, value);
  if (const auto *dtype = value.as<DType>())
    return Value(String{getName(*dtype)});
  if (value.is<None>())
    return Value(String{"None"});
  if (const auto *named = value.as<Named>())
    return Value(String{named->name.split('.').second});
  if (Value text = TRY(applyOnHost(b, value, operation)); isText(text))
    return text;
  return b.fail(ErrorKind::Type, "{0} cannot be made a string", value);
}

static FailureOr<Value> represent(Builder &b, const Value &value) {
  return isText(value) ? quoteText(b, value) : show(b, value, "repr");
}

FailureOr<Value> formatValue(Builder &b, const Value &value, StringRef format) {
  if (!format.empty() && !value.is<Tile>())
    return b.fail(ErrorKind::Type,
                  "only a tile or a number takes a format, not {0}", value);
  if (isText(value))
    return value;
  if (Value own = TRY(callTextMethod(b, value, "__str__")); isText(own))
    return own;
  return show(b, value, "str", format);
}

static FailureOr<Value> callJoin(Call &call) {
  const Value &separator = call.get("self");
  if (!isText(separator))
    return call.reject("self", "a string");
  Values texts;
  for (const Value &item : TRY(getIterated(call.b, call.get("iterable")))) {
    if (!isText(item))
      return call.b.fail(ErrorKind::Type, "join() takes strings, not {0}",
                         item);
    texts.append({texts.empty() ? Value(String{}) : separator, item});
  }
  return joinTexts(call.b, texts);
}

ArrayRef<Builtin> getTextBuiltins() {
  static constexpr Builtin rows[] = {
      {"builtins.str.join", "self, iterable, /", callJoin, true},
      {"builtins.str", "x='', /",
       [](Call &call) { return formatValue(call.b, call.get("x")); }, true},
      {"builtins.repr", "x, /",
       [](Call &call) { return represent(call.b, call.get("x")); }, true}};
  return rows;
}

} // namespace tilec::frontend
