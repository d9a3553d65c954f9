#include "PTX/Lexer.h"
#include "PTX/Syntax.h"
#include "tilec/Support/Percent.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace tilec::sim::ptx {

/// Bounds any size or count, so that sums of them cannot overflow.
constexpr uint64_t maxCount = uint64_t{1} << 28;

std::optional<PackedType> parseType(StringRef suffix) {
  unsigned count = suffix.consume_back("x2") ? 2 : 1;
  auto element = llvm::StringSwitch<std::optional<Type>>(suffix)
                     .Case("pred", u1)
                     .Case("e2m1", e2m1)
                     .Case("e4m3", e4m3)
                     .Case("e5m2", e5m2)
                     .Case("f16", f16)
                     .Case("bf16", bf16)
                     .Case("tf32", tf32)
                     .Case("f32", f32)
                     .Case("f64", f64)
                     .Default(std::nullopt);
  unsigned bits = 0;
  if (!element && !suffix.empty() && StringRef("bus").contains(suffix[0]) &&
      !suffix.drop_front().getAsInteger(10, bits) &&
      llvm::is_contained({8U, 16U, 32U, 64U}, bits))
    element = Type::integer(bits, suffix[0] == 's');
  if (!element || element->bits * count > 64)
    return std::nullopt;
  return PackedType{*element, count};
}

uint64_t Operand::literalAs(Type type) const {
  if (!type.isFloat() || !literalType.isFloat() || type == literalType)
    return bits;
  return encodeFloat(decodeFloat(bits, literalType), type);
}

namespace {

/// After an error the lexer is at the end, which ends every loop.
class Parser {
public:
  explicit Parser(StringRef text) : lexer(text) {}
  Result<Module> parseModule();

private:
  void fail(const llvm::Twine &expected);
  void expect(StringRef token);
  /// Takes `close` if it is next. False while there is more before it.
  bool reached(StringRef close);
  void skipPast(StringRef token);
  StringRef parseWord();
  uint64_t parseCount();

  Operand parseLiteral();
  Operand parseAtom();
  std::vector<Operand> parseList(StringRef close);
  Operand parseOperand();
  Variable parseVariable();
  void parseInitializer(Variable &variable, Type type);
  void parseRegisters(Scope &scope);
  void parseStatement(Entry &entry, unsigned scope);
  void parseBody(Entry &entry);
  Dim3 parseBlockSize();
  Entry parseEntry();
  void skipFunctionOrSection();

  Lexer lexer;
  unsigned sourceFile = 0;
  unsigned sourceLine = 0;
  std::optional<Error> error;
};

} // namespace

void Parser::fail(const llvm::Twine &expected) {
  if (!error)
    error = Error{
        ErrorKind::Simulation,
        ("cannot parse PTX at line " + llvm::Twine(lexer.line()) +
         ": expected " + expected + ", found " +
         (lexer.peek().empty() ? "the end" : "'" + lexer.peek().str() + "'"))
            .str()};
  lexer.skipToEnd();
}

void Parser::expect(StringRef token) {
  if (!lexer.takeIf(token))
    fail("'" + token + "'");
}

bool Parser::reached(StringRef close) {
  if (!lexer.peek().empty())
    return lexer.takeIf(close);
  expect(close);
  return true;
}

void Parser::skipPast(StringRef token) {
  while (!reached(token))
    lexer.take();
}

StringRef Parser::parseWord() {
  if (!Lexer::isWord(lexer.peek()))
    fail("a name");
  return lexer.take();
}

uint64_t Parser::parseCount() {
  uint64_t count = 0;
  if (lexer.peek().getAsInteger(0, count) || count > maxCount) {
    fail("a number up to " + llvm::Twine(maxCount));
    return 1;
  }
  lexer.take();
  return count;
}

Operand Parser::parseLiteral() {
  Operand literal{Operand::Literal};
  bool isNegative = lexer.takeIf("-");
  StringRef text = lexer.peek();
  bool failed = false;
  if (text.starts_with_insensitive("0f") ||
      text.starts_with_insensitive("0d")) {
    literal.literalType = llvm::toLower(text[1]) == 'f' ? f32 : f64;
    failed = text.drop_front(2).getAsInteger(16, literal.bits);
  } else if (text.contains('.')) {
    double value = 0;
    failed = !llvm::to_float(text, value);
    literal.literalType = f64;
    literal.bits = encodeFloat(value, f64);
  } else {
    text.consume_back("U");
    failed = text.getAsInteger(0, literal.bits);
  }
  if (failed)
    fail("a number");
  lexer.take();
  if (isNegative)
    literal.bits = literal.literalType.isFloat()
                       ? literal.bits ^ signBit(literal.literalType)
                       : -literal.bits;
  return literal;
}

Operand Parser::parseAtom() {
  StringRef next = lexer.peek();
  if (next == "-" || (!next.empty() && llvm::isDigit(next.front())))
    return parseLiteral();
  Operand operand;
  operand.isNegated = lexer.takeIf("!");
  operand.name = parseWord();
  if (lexer.takeIf("+") || lexer.peek() == "-")
    operand.bits = parseLiteral().bits;
  return operand;
}

std::vector<Operand> Parser::parseList(StringRef close) {
  std::vector<Operand> parts;
  while (!reached(close)) {
    if (!parts.empty())
      expect(",");
    parts.push_back(parseAtom());
  }
  return parts;
}

Operand Parser::parseOperand() {
  if (lexer.takeIf("[")) {
    Operand address = parseAtom();
    address.kind = Operand::Address;
    if (lexer.takeIf(",")) {
      expect("{");
      address.parts = parseList("}");
    }
    expect("]");
    return address;
  }
  // Parentheses hold the arguments of a call.
  if (lexer.peek() == "{" || lexer.peek() == "(")
    return {.kind = Operand::Vector,
            .parts = parseList(lexer.take() == "{" ? "}" : ")")};
  Operand first = parseAtom();
  if (!lexer.takeIf("|"))
    return first;
  return {.kind = Operand::Pair, .parts = {first, parseAtom()}};
}

static bool isSpace(StringRef word) {
  return llvm::is_contained(
      {".param", ".shared", ".local", ".global", ".const"}, word);
}

void Parser::parseInitializer(Variable &variable, Type type) {
  bool isList = lexer.takeIf("{");
  do {
    uint64_t bits = parseLiteral().literalAs(type);
    for (unsigned byte = 0; byte < type.bytes(); ++byte)
      variable.initializer.push_back(bits >> 8 * byte);
  } while (isList && lexer.takeIf(","));
  if (isList)
    expect("}");
  variable.size = std::max(variable.size, variable.initializer.size());
}

Variable Parser::parseVariable() {
  Variable variable;
  variable.space = lexer.take().substr(1);
  Type type = Type::integer(8);
  bool isPointer = false;
  while (lexer.peek().starts_with('.')) {
    StringRef word = lexer.peek().drop_front();
    std::optional<PackedType> packed = parseType(word);
    isPointer |= word.starts_with("ptr");
    if (!packed && word != "align" && !isPointer)
      fail("a type");
    lexer.take();
    if (packed)
      type = packed->count == 1 ? packed->element : packed->whole();
    // After .ptr, an alignment is that of the memory pointed to.
    if (word.ends_with("align"))
      if (uint64_t alignment = parseCount(); !isPointer)
        variable.alignment = alignment;
  }
  variable.name = parseWord();
  variable.size = type.bytes();
  variable.alignment = std::max(variable.alignment, variable.size);
  if (lexer.takeIf("[")) {
    variable.size *= lexer.peek() == "]" ? 0 : parseCount();
    if (variable.size > maxCount)
      fail("a variable of at most 256 MiB");
    expect("]");
  }
  if (lexer.takeIf("="))
    parseInitializer(variable, type);
  return variable;
}

void Parser::parseRegisters(Scope &scope) {
  bool arePredicates = parseWord() == ".pred";
  do {
    StringRef name = parseWord();
    unsigned count = 0;
    if (lexer.takeIf("<")) {
      count = parseCount();
      expect(">");
    }
    scope.registers[name] = {count, arePredicates};
  } while (lexer.takeIf(","));
  expect(";");
}

void Parser::parseStatement(Entry &entry, unsigned scope) {
  Statement statement{.scope = scope,
                      .line = lexer.line(),
                      .sourceFile = sourceFile,
                      .sourceLine = sourceLine};
  const char *start = lexer.peek().begin();
  if (lexer.takeIf("@"))
    statement.guard = parseAtom();
  statement.opcode = parseWord();
  if (lexer.takeIf(":")) {
    entry.scopes[scope].labels[statement.opcode] = entry.statements.size();
    return;
  }
  if (lexer.peek() != ";") {
    do
      statement.operands.push_back(parseOperand());
    while (lexer.takeIf(","));
  }
  statement.text = StringRef(start, lexer.peek().begin() - start);
  expect(";");
  entry.statements.push_back(std::move(statement));
}

void Parser::parseBody(Entry &entry) {
  entry.scopes.emplace_back();
  unsigned scope = 0;
  while (true) {
    if (reached("}")) {
      if (scope == 0)
        return;
      scope = entry.scopes[scope].parent;
    } else if (lexer.takeIf("{")) {
      entry.scopes.push_back({scope});
      scope = entry.scopes.size() - 1;
    } else if (lexer.takeIf(".reg")) {
      parseRegisters(entry.scopes[scope]);
    } else if (lexer.takeIf(".loc")) {
      sourceFile = parseCount();
      sourceLine = parseCount();
      lexer.skipLine();
    } else if (lexer.peek() == ".pragma") {
      skipPast(";");
    } else if (lexer.peek() == ".param") {
      entry.scopes[scope].registers[parseVariable().name] = {};
      expect(";");
    } else if (isSpace(lexer.peek())) {
      entry.variables.push_back(parseVariable());
      expect(";");
    } else {
      parseStatement(entry, scope);
    }
  }
}

Dim3 Parser::parseBlockSize() {
  Dim3 size{1, 1, 1};
  unsigned axis = 0;
  do
    size[axis++] = parseCount();
  while (axis < size.size() && lexer.takeIf(","));
  return size;
}

Entry Parser::parseEntry() {
  Entry entry{parseWord()};
  if (lexer.takeIf("(")) {
    while (!reached(")")) {
      if (!entry.variables.empty())
        expect(",");
      if (lexer.peek() != ".param")
        fail("'.param'");
      entry.variables.push_back(parseVariable());
    }
  }
  while (!reached("{")) {
    if (lexer.takeIf(".reqntid"))
      entry.requiredBlock = parseBlockSize();
    else if (lexer.takeIf(".maxntid"))
      entry.maxBlock = parseBlockSize();
    else if (lexer.takeIf(".reqnctapercluster"))
      entry.cluster = parseBlockSize();
    else if (lexer.takeIf(".maxnreg"))
      entry.maxRegisters = parseCount();
    else if (lexer.takeIf(".minnctapersm"))
      parseCount();
    else if (!lexer.takeIf(".explicitcluster"))
      fail("'{'");
  }
  parseBody(entry);
  return entry;
}

void Parser::skipFunctionOrSection() {
  while (!reached("{"))
    if (lexer.take() == ";")
      return;
  for (unsigned depth = 1; depth;) {
    if (reached("}"))
      --depth;
    else if (lexer.take() == "{")
      ++depth;
  }
}

Result<Module> Parser::parseModule() {
  Module module;
  if (lexer.peek() != ".version")
    fail("'.version'");
  while (!lexer.peek().empty()) {
    bool isExternal = lexer.takeIf(".extern");
    StringRef word = lexer.peek();
    if (word == ".version") {
      lexer.skipLine();
    } else if (lexer.takeIf(".file")) {
      std::string &name = module.sourceFiles[parseCount()];
      name = decodePercents(Lexer::unquote(lexer.peek()));
      lexer.skipLine();
    } else if (lexer.takeIf(".target")) {
      module.target = lexer.peek();
      lexer.skipLine();
    } else if (lexer.takeIf(".address_size")) {
      expect("64");
    } else if (word == ".visible" || word == ".weak") {
      lexer.take();
    } else if (lexer.takeIf(".entry")) {
      module.entries.push_back(parseEntry());
    } else if (word == ".func" || word == ".section") {
      skipFunctionOrSection();
    } else if (isSpace(word)) {
      module.variables.push_back(parseVariable());
      module.variables.back().isExternal = isExternal;
      expect(";");
    } else {
      fail("a directive");
    }
  }
  if (error)
    return *error;
  return module;
}

Result<Module> parse(StringRef text) { return Parser(text).parseModule(); }

} // namespace tilec::sim::ptx
