#include "tilec/Artifact/Signature.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

using namespace tilec;

static constexpr unsigned maxNesting = 32;
/// Keeps the least common multiple of any two within 64 bits.
static constexpr int64_t maxDivisor = int64_t(1) << 28;

static bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// Any byte of a non-ASCII character counts, as Python's names may have them.
static bool isNameByte(char c) {
  return isDigit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z') ||
         uint8_t(c) >= 0x80;
}

/// Parses the whole of `text`.
template <typename T, typename... Base>
static std::optional<T> toNumber(std::string_view text, Base... base) {
  T value{};
  auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  if (error != std::errc() || end != text.end())
    return std::nullopt;
  return value;
}

namespace {
/// Recursive descent. The first failure is kept and empties the input, so
/// every rule returns soon after, and no caller has to check.
class Parser {
public:
  explicit Parser(std::string_view text) : text(text), rest(text) {}

  std::string parseKernelName() {
    std::string name(takeName());
    if (name.empty())
      fail("expected a kernel's name");
    expect("(");
    return name;
  }

  /// Parses up to and including `close`, which is empty for the end of input.
  std::vector<Parameter> parseParameters(std::string_view close) {
    std::vector<Parameter> parameters;
    if (++nesting > maxNesting)
      fail("tuples nest more than " + std::to_string(maxNesting) + " deep");
    parseSequence(close, [&] { parameters.push_back(parseParameter()); });
    --nesting;
    return parameters;
  }

  Result<Signature> finish(Signature signature) {
    if (!atEnd())
      fail("expected the end");
    if (error)
      return *error;
    return signature;
  }

private:
  void fail(const std::string &cause) {
    if (!error) {
      auto isFirstByte = [](char c) { return (c & 0xc0) != 0x80; };
      auto column = std::count_if(text.begin(), rest.begin(), isFirstByte);
      error = Error{ErrorKind::Argument,
                    "invalid signature: " + cause,
                    {},
                    "    " + std::string(text) + "\n    " +
                        std::string(column, ' ') + "^"};
    }
    rest = text.substr(text.size());
  }

  /// Fails with the caret on `token`, which has been consumed.
  void failAt(std::string_view token, const std::string &cause) {
    rest = text.substr(token.begin() - text.begin());
    fail(cause);
  }

  std::string_view take(size_t size) {
    std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  }

  bool atEnd() {
    take(rest.find_first_not_of(" \t\r\n"));
    return rest.empty();
  }

  char peek() { return atEnd() ? '\0' : rest.front(); }

  bool accept(std::string_view token) {
    if (atEnd() || !rest.starts_with(token))
      return false;
    take(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      fail("expected '" + std::string(token) + "'");
  }

  std::string_view takeName() {
    if (isDigit(peek()))
      return take(0);
    return take(std::ranges::find_if_not(rest, isNameByte) - rest.begin());
  }

  /// All that could belong to a number, so that `12x` is refused as a whole.
  std::string_view takeNumber() {
    atEnd();
    auto belongs = [](char c) {
      return isNameByte(c) || c == '.' || c == '-' || c == '+';
    };
    return take(std::ranges::find_if_not(rest, belongs) - rest.begin());
  }

  /// Items between commas, with an optional one after the last.
  template <typename Fn>
  void parseSequence(std::string_view close, Fn parseItem) {
    auto acceptClose = [&] { return close.empty() ? atEnd() : accept(close); };
    while (!error && !acceptClose()) {
      parseItem();
      if (acceptClose())
        return;
      if (!accept(","))
        fail(close.empty() ? "expected ','"
                           : "expected ',' or '" + std::string(close) + "'");
    }
  }

  int64_t parseInteger(int64_t least, int64_t most, const std::string &what) {
    std::string_view token = takeNumber();
    std::optional<int64_t> value = toNumber<int64_t>(token);
    if (value && *value >= least && *value <= most)
      return *value;
    failAt(token, "expected " + what);
    return 1;
  }

  int64_t parseInteger() {
    return parseInteger(INT64_MIN, INT64_MAX, "an integer");
  }

  int64_t parseDivisor() {
    return parseInteger(1, maxDivisor,
                        "an integer from 1 to " + std::to_string(maxDivisor));
  }

  DType getDType(std::string_view name) {
    std::optional<DType> dtype = parseDType(name);
    if (dtype)
      return *dtype;
    std::string message = "unknown dtype '" + std::string(name) + "'";
    if (std::optional<DType> meant = guessDType(name))
      message += "; write " + std::string(getName(*meant));
    failAt(name, name.empty() ? "expected a dtype or a constant" : message);
    return DType::Float32;
  }

  std::string parseString() {
    std::string_view quote = take(1);
    std::string value;
    while (!rest.empty() && !rest.starts_with(quote)) {
      std::string_view c = take(1);
      if (c != "\\") {
        value += c;
        continue;
      }
      std::string_view escape = take(1);
      std::optional<uint8_t> byte;
      if (escape == "x")
        byte = toNumber<uint8_t>(take(2), 16);
      else if (escape == "n" || escape == "t")
        byte = escape == "n" ? '\n' : '\t';
      else if (escape == "\\" || escape == "'" || escape == "\"")
        byte = escape.front();
      if (!byte)
        failAt(c, "unknown escape");
      value += char(byte.value_or(0));
    }
    if (take(1) != quote)
      failAt(quote, "the string has no end");
    return value;
  }

  /// After `nan`, its mantissa may follow in parentheses.
  double parseNaNPayload(double nan) {
    if (!accept("(0x"))
      return nan;
    constexpr uint64_t mantissa = (uint64_t(1) << 52) - 1;
    std::string_view token = takeNumber();
    uint64_t payload = toNumber<uint64_t>(token, 16).value_or(0);
    if (payload == 0 || payload > mantissa)
      failAt(token, "expected the mantissa of a NaN");
    expect(")");
    return std::bit_cast<double>((std::bit_cast<uint64_t>(nan) & ~mantissa) |
                                 payload);
  }

  ConstantConstraint parseNumber(std::string_view token) {
    if (auto value = toNumber<int64_t>(token))
      return {*value};
    if (auto value = toNumber<uint64_t>(token))
      return {*value};
    bool isIntegral = token.find_first_not_of("-0123456789") == token.npos;
    if (auto value = toNumber<double>(token); value && !isIntegral)
      return {std::isnan(*value) ? parseNaNPayload(*value) : *value};
    failAt(token, "'" + std::string(token) + "' is not a number of 64 bits");
    return {};
  }

  Quantity parseQuantity() {
    if (accept("%"))
      return {.divisor = parseDivisor()};
    if (isDigit(peek()) || peek() == '-')
      return {.constant = parseInteger()};
    return {};
  }

  AxisConstraint parseAxis() {
    AxisConstraint axis;
    if (peek() == '-')
      fail("an extent cannot be negative");
    axis.extent = parseQuantity();
    expect(":");
    if (accept(":")) {
      axis.stride = parseQuantity();
      if (accept(">="))
        axis.strideLowerBound = parseInteger();
    }
    return axis;
  }

  std::string parseGroup() {
    if (peek() == '\'' || peek() == '"')
      return parseString();
    std::string name(takeName());
    if (name.empty())
      fail("expected the name of a group");
    return name;
  }

  /// Parses the braces after a list, or after `array` if it is not null.
  void parseAttributes(std::vector<std::string> &aliasGroups, bool &overlap,
                       ArrayConstraint *array) {
    if (!accept("{"))
      return;
    parseSequence("}", [&] {
      std::string_view name = takeName();
      if (name == "overlap") {
        overlap = true;
      } else if (name == "alias" && accept("=")) {
        aliasGroups.push_back(parseGroup());
      } else if (array && name == "align" && accept("=")) {
        array->baseAlignment = parseDivisor();
      } else if (array && name == "static") {
        array->hasStaticStrides = true;
      } else if (array && name == "small") {
        array->isSmall = true;
      } else if (array && name == "index" && accept("=")) {
        std::string_view type = takeName();
        array->indexType = type == "int64" ? DType::Int64 : DType::Int32;
        if (type != getName(array->indexType))
          failAt(type, "expected int32 or int64");
      } else {
        failAt(name,
               array
                   ? "expected align=, index=, static, small, alias= or overlap"
                   : "expected alias= or overlap");
      }
    });
  }

  ArrayConstraint parseArray(DType dtype) {
    ArrayConstraint array{dtype};
    expect("[");
    parseSequence("]", [&] { array.axes.push_back(parseAxis()); });
    int64_t alignment = accept("@") ? parseDivisor() : 0;
    parseAttributes(array.aliasGroups, array.mayOverlapItself, &array);
    if (alignment)
      array.alignTo(alignment);
    for (AxisConstraint &axis : array.axes)
      for (Quantity *quantity : {&axis.extent, &axis.stride})
        if (quantity->constant && *quantity->constant % quantity->divisor)
          fail(std::to_string(*quantity->constant) +
               " elements are not a multiple of " + std::to_string(alignment) +
               " bytes");
    return array;
  }

  ArrayConstraint parsePointer() {
    ArrayConstraint pointer{.dtype = getDType(takeName()), .isPointer = true};
    if (accept("@"))
      pointer.baseAlignment = parseDivisor();
    if (accept("{"))
      parseSequence("}", [&] {
        if (std::string_view name = takeName(); name == "small")
          pointer.isSmall = true;
        else if (name == "alias" && accept("="))
          pointer.aliasGroups.push_back(parseGroup());
        else
          failAt(name, "expected small or alias=");
      });
    return pointer;
  }

  ScalarConstraint parseScalar(DType dtype) {
    ScalarConstraint scalar{dtype};
    if (!isInteger(dtype) && (peek() == '@' || peek() == '('))
      fail("only an integer's value can be promised");
    if (accept("@")) {
      scalar.divisor = parseDivisor();
    } else if (accept("(")) {
      scalar.isOne = parseInteger(1, 1, "1") == 1;
      expect(")");
    }
    return scalar;
  }

  ListConstraint parseList() {
    expect("[");
    ListConstraint list{parseArray(getDType(takeName()))};
    expect("]");
    parseAttributes(list.aliasGroups, list.elementsMayAlias, nullptr);
    return list;
  }

  /// A string that follows `opener`.
  std::string parseQuotedName(std::string_view opener) {
    expect(opener);
    std::string name = peek() == '\'' || peek() == '"' ? parseString() : "";
    if (name.empty())
      fail("expected a name in quotes");
    return name;
  }

  Constraint parseConstraint() {
    char first = peek();
    if (accept("("))
      return TupleConstraint{parseParameters(")")};
    if (accept("*"))
      return parsePointer();
    if (first == '\'' || first == '"')
      return ConstantConstraint{parseString()};
    if (isDigit(first) || first == '-' || first == '.')
      return parseNumber(takeNumber());

    std::string_view name = takeName();
    if (name == "None")
      return ConstantConstraint{};
    if (name == "True" || name == "False")
      return ConstantConstraint{name == "True"};
    if (name == "inf" || name == "nan")
      return parseNumber(name);
    if (name == "list")
      return parseList();
    if (name == "enum") {
      EnumMember member{parseQuotedName("("), parseQuotedName(",")};
      expect(")");
      return ConstantConstraint{member};
    }
    if (name == "object") {
      NamedObject object{parseQuotedName("(")};
      expect(")");
      return ConstantConstraint{object};
    }
    if (name == "dataclass") {
      std::string className = parseQuotedName("(");
      if (peek() != ')')
        expect(",");
      return TupleConstraint{parseParameters(")"), className};
    }
    if (name == "dtype") {
      expect("(");
      ConstantConstraint constant{getDType(takeName())};
      expect(")");
      return constant;
    }
    if (name == "float" && peek() != '[')
      return ScalarConstraint{DType::Float64, /*isLoose=*/true};
    DType dtype = getDType(name);
    if (peek() == '[')
      return parseArray(dtype);
    return parseScalar(dtype);
  }

  Parameter parseParameter() {
    std::string_view start = rest;
    std::string_view name = takeName();
    if (name.empty() || !accept("=")) {
      name = {};
      rest = start;
    }
    return {parseConstraint(), std::string(name)};
  }

  std::string_view text;
  std::string_view rest;
  unsigned nesting = 0;
  std::optional<Error> error;
};
} // namespace

Result<Signature> Signature::parse(std::string_view text) {
  Parser parser(text);
  return parser.finish({parser.parseKernelName(), parser.parseParameters(")")});
}

Result<Signature> Signature::parse(std::string kernel,
                                   std::string_view parameters) {
  Parser parser(parameters);
  return parser.finish({std::move(kernel), parser.parseParameters("")});
}
