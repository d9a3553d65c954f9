#include "Syntax/Parser.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

namespace {
struct OperatorSyntax {
  Operator op;
  llvm::StringLiteral spelling;
  /// From 1, for the operators that `parseBinary` handles.
  unsigned precedence = 0;
};
} // namespace

constexpr OperatorSyntax operators[] = {
    {Operator::BitOr, "|", 1},     {Operator::BitXor, "^", 2},
    {Operator::BitAnd, "&", 3},    {Operator::LShift, "<<", 4},
    {Operator::RShift, ">>", 4},   {Operator::Add, "+", 5},
    {Operator::Sub, "-", 5},       {Operator::Mul, "*", 6},
    {Operator::MatMul, "@", 6},    {Operator::TrueDiv, "/", 6},
    {Operator::FloorDiv, "//", 6}, {Operator::Mod, "%", 6},
    {Operator::Pow, "**"},         {Operator::Eq, "=="},
    {Operator::Ne, "!="},          {Operator::Lt, "<"},
    {Operator::Le, "<="},          {Operator::Gt, ">"},
    {Operator::Ge, ">="},          {Operator::Is, "is"},
    {Operator::IsNot, "is not"},   {Operator::In, "in"},
    {Operator::NotIn, "not in"},   {Operator::And, "and"},
    {Operator::Or, "or"},          {Operator::Not, "not"},
    {Operator::Neg, "-"},          {Operator::Pos, "+"},
    {Operator::Invert, "~"},       {Operator::Min, "minimum"},
    {Operator::Max, "maximum"},    {Operator::CeilDiv, "cdiv"}};

StringRef getSpelling(Operator op) {
  return std::ranges::find(operators, op, &OperatorSyntax::op)->spelling;
}

/// The binary operator, where a unary one is spelled the same.
static const OperatorSyntax *findOperator(StringRef spelling) {
  const auto *found = llvm::find_if(operators, [&](const OperatorSyntax &row) {
    return row.spelling == spelling;
  });
  return found == std::end(operators) ? nullptr : found;
}

Expr *Parser::makeExpr(Expr::Kind kind, Span start,
                       ArrayRef<const Expr *> operands) {
  return new (tree.arena) Expr{.kind = kind,
                               .span = since(start),
                               .operands = operands.copy(tree.arena)};
}

Expr *Parser::makeOperation(Expr::Kind kind, Operator op, Span start,
                            ArrayRef<const Expr *> operands) {
  Expr *expr = makeExpr(kind, start, operands);
  expr->op = op;
  return expr;
}

const Expr *Parser::makeUnsupported(Span start, StringRef what) {
  Expr *expr = makeExpr(Expr::Unsupported, start);
  expr->text = what;
  return expr;
}

bool Parser::atExpression() const {
  static constexpr llvm::StringLiteral starts[] = {
      "(",   "[",    "{",    "-",     "+",      "~",     "*",    "...",
      "not", "None", "True", "False", "lambda", "await", "yield"};
  return at(Token::Name) || at(Token::Number) || at(Token::String) ||
         llvm::is_contained(starts, peek().text);
}

const Expr *Parser::parseList(const Expr *(Parser::*item)()) {
  Span start = peek().span;
  Exprs items = {(this->*item)()};
  if (!at(","))
    return items.front();
  while (consume(",") && (atExpression() || at(":")))
    items.push_back((this->*item)());
  return makeExpr(Expr::Tuple, start, items);
}

const Expr *Parser::parseExpression() {
  checkDepth();
  Span start = peek().span;
  if (consume("*"))
    return makeExpr(Expr::Starred, start, {parseExpression()});
  if (consume("yield")) {
    bool delegates = consume("from");
    const Expr *value =
        atExpression() ? parseExpressions() : makeExpr(Expr::None, start);
    return delegates ? makeUnsupported(start, "'yield from'")
                     : makeExpr(Expr::Yield, start, {value});
  }
  if (at("lambda"))
    return parseLambda();
  const Expr *value = parseLogical(Operator::Or);
  if (consume(":=")) {
    noteTarget(*value);
    parseExpression();
    return makeUnsupported(start, "':='");
  }
  if (!consume("if"))
    return value;
  const Expr *condition = parseLogical(Operator::Or);
  expect("else");
  return makeExpr(Expr::Conditional, start,
                  {condition, value, parseExpression()});
}

const Expr *Parser::parseLogical(Operator op) {
  auto parseOperand = [&] {
    return op == Operator::Or ? parseLogical(Operator::And) : parseNegation();
  };
  Span start = peek().span;
  const Expr *left = parseOperand();
  while (consume(op == Operator::Or ? "or" : "and"))
    left = makeOperation(Expr::Logical, op, start, {left, parseOperand()});
  return left;
}

const Expr *Parser::parseNegation() {
  Span start = peek().span;
  if (!consume("not"))
    return parseComparison();
  checkDepth();
  return makeOperation(Expr::Unary, Operator::Not, start, {parseNegation()});
}

std::optional<Operator> Parser::consumeComparison() {
  if (consume("is"))
    return consume("not") ? Operator::IsNot : Operator::Is;
  if (consume("not")) {
    expect("in");
    return Operator::NotIn;
  }
  const OperatorSyntax *syntax = findOperator(peek().text);
  if (!syntax || syntax->op < Operator::Eq || syntax->op > Operator::In)
    return std::nullopt;
  take();
  return syntax->op;
}

std::optional<Operator> Parser::consumeUpdate() {
  StringRef spelling = peek().text;
  if (!at(Token::Punctuation) || !spelling.consume_back("="))
    return std::nullopt;
  const OperatorSyntax *syntax = findOperator(spelling);
  if (!syntax || syntax->op >= Operator::Eq)
    return std::nullopt;
  take();
  return syntax->op;
}

const Expr *Parser::parseComparison() {
  Span start = peek().span;
  Exprs links = {parseBinary(1)};
  while (std::optional<Operator> op = consumeComparison())
    links.push_back(makeOperation(Expr::Unary, *op, start, {parseBinary(1)}));
  return links.size() == 1 ? links.front()
                           : makeExpr(Expr::Compare, start, links);
}

/// Stops before `in`, which would otherwise read as a comparison.
const Expr *Parser::parseTarget() {
  Span start = peek().span;
  if (consume("*"))
    return makeExpr(Expr::Starred, start, {parsePostfix()});
  return parsePostfix();
}

const Expr *Parser::parseBinary(unsigned minPrecedence) {
  Span start = peek().span;
  const Expr *left = parseUnary();
  while (const OperatorSyntax *syntax = findOperator(peek().text)) {
    if (syntax->precedence < minPrecedence)
      break;
    take();
    left = makeOperation(Expr::Binary, syntax->op, start,
                         {left, parseBinary(syntax->precedence + 1)});
  }
  return left;
}

const Expr *Parser::parseUnary() {
  checkDepth();
  Span start = peek().span;
  if (consume("-"))
    return makeOperation(Expr::Unary, Operator::Neg, start, {parseUnary()});
  if (consume("+"))
    return makeOperation(Expr::Unary, Operator::Pos, start, {parseUnary()});
  if (consume("~"))
    return makeOperation(Expr::Unary, Operator::Invert, start, {parseUnary()});
  if (consume("await")) {
    parseUnary();
    return makeUnsupported(start, "'await'");
  }
  const Expr *base = parsePostfix();
  if (!consume("**"))
    return base;
  return makeOperation(Expr::Binary, Operator::Pow, start,
                       {base, parseUnary()});
}

const Expr *Parser::parsePostfix() {
  Span start = peek().span;
  const Expr *value = parseAtom();
  while (true) {
    if (consume(".")) {
      StringRef name = expectName();
      Expr *attribute = makeExpr(Expr::Attribute, start, {value});
      attribute->text = name;
      value = attribute;
    } else if (consume("(")) {
      value = parseCall(start, value);
    } else if (consume("[")) {
      const Expr *index = parseList(&Parser::parseSliceOrIndex);
      expect("]");
      value = makeExpr(Expr::Subscript, start, {value, index});
    } else {
      return value;
    }
  }
}

const Expr *Parser::parseCall(Span start, const Expr *callee) {
  Exprs operands = {callee};
  bool pastPositional = false;
  while (!at(")")) {
    Span argumentStart = peek().span;
    size_t firstLoad = loads.size();
    if (at("**") || (at(Token::Name) && peek(1).text == "=")) {
      StringRef name = at("**") ? "" : take().text;
      take();
      Expr *keyword =
          makeExpr(Expr::Keyword, argumentStart, {parseExpression()});
      keyword->text = name;
      operands.push_back(keyword);
      pastPositional = true;
    } else {
      if (pastPositional && !at("*"))
        fail(argumentStart, "a positional argument follows a keyword argument");
      operands.push_back(parseExpression());
    }
    if (at("for") || at("async"))
      operands.back() =
          parseComprehension(argumentStart, operands.back(), firstLoad);
    if (!consume(","))
      break;
  }
  expect(")");
  return makeExpr(Expr::Call, start, operands);
}

const Expr *Parser::parseSliceOrIndex() {
  Span start = peek().span;
  auto parseBound = [&]() -> const Expr * {
    return atExpression() ? parseExpression() : makeExpr(Expr::None, previous);
  };
  const Expr *first = at(":") ? parseBound() : parseExpression();
  if (!consume(":"))
    return first;
  const Expr *stop = parseBound();
  const Expr *step =
      consume(":") ? parseBound() : makeExpr(Expr::None, previous);
  return makeExpr(Expr::Slice, start, {first, stop, step});
}

const Expr *Parser::parseAtom() {
  Span start = peek().span;
  if (at(Token::Number))
    return parseNumber();
  if (at(Token::String))
    return parseStrings();
  if (at("(") || at("["))
    return parseBracketed();
  if (at("{"))
    return parseBraced();
  if (consume("None"))
    return makeExpr(Expr::None, start);
  if (consume("..."))
    return makeExpr(Expr::Ellipsis, start);
  if (at("True") || at("False")) {
    bool value = take().text == "True";
    Expr *literal = makeExpr(Expr::Literal, start);
    literal->number = value;
    return literal;
  }
  if (!at(Token::Name))
    failExpected("an expression");
  StringRef text = take().text;
  Expr *name = makeExpr(Expr::Name, start);
  name->text = text;
  loads.push_back(text);
  return name;
}

const Expr *Parser::parseBracketed() {
  Span start = peek().span;
  bool isList = take().text == "[";
  StringRef closer = isList ? "]" : ")";
  Exprs items;
  bool hasComma = false;
  size_t firstLoad = loads.size();
  while (!at(closer)) {
    items.push_back(parseExpression());
    if (items.size() == 1 && (at("for") || at("async"))) {
      items[0] = parseComprehension(start, items[0], firstLoad);
      if (isList) // `[*(...)]`
        items[0] = makeExpr(Expr::Starred, start, items);
      break;
    }
    if (!consume(","))
      break;
    hasComma = true;
  }
  expect(closer);
  if (isList || items.size() != 1 || hasComma)
    return makeExpr(isList ? Expr::List : Expr::Tuple, start, items);
  // A generator's text, which `ct.static_eval` may need, ends with its bracket.
  if (items[0]->kind != Expr::Comprehension)
    return items[0];
  Expr *generator = new (tree.arena) Expr(*items[0]);
  generator->span = since(start);
  return generator;
}

const Expr *Parser::parseBraced() {
  Span start = take().span;
  Exprs items;
  while (!at("}") && !at("**")) {
    items.push_back(parseExpression());
    if (!consume(":"))
      break;
    items.push_back(parseExpression());
    if (!consume(","))
      break;
  }
  bool isPlain = at("}") && items.size() % 2 == 0;
  skipTo();
  expect("}");
  return isPlain ? makeExpr(Expr::Dict, start, items)
                 : makeUnsupported(start, "a set, or a dict of this form");
}

} // namespace tilec::frontend
