#include "Syntax/Parser.h"

#include "Limits.h"

using llvm::StringRef;

namespace tilec::frontend {

const Token &Parser::take() {
  const Token &token = peek();
  if (token.kind != Token::End)
    ++position;
  if (!token.text.empty())
    previous = token.span;
  return token;
}

void Parser::expect(StringRef text) {
  if (!consume(text))
    failExpected("'" + text + "'");
}

StringRef Parser::expectName() {
  if (!at(Token::Name))
    failExpected("a name");
  return take().text;
}

void Parser::fail(Span span, const llvm::Twine &message) {
  if (!error)
    error = makeError(tree.source, span, ErrorKind::Syntax, message.str());
  position = tokens.size() - 1;
}

void Parser::failExpected(const llvm::Twine &what) {
  if (at(Token::Indent))
    fail(peek().span, "unexpected indentation");
  else
    fail(peek().span, "invalid syntax: expected " + what);
}

void Parser::checkDepth() {
  if (isStackNearlyFull())
    fail(peek().span, "this is nested too deeply; split it into steps");
}

void Parser::skipTo(StringRef stop) {
  for (unsigned depth = 0; !at(Token::Newline) && !at(Token::End); take()) {
    bool closes = at(")") || at("]") || at("}");
    if (depth == 0 && (closes || at(stop)))
      return;
    if (closes)
      --depth;
    else if (at("(") || at("[") || at("{"))
      ++depth;
  }
}

void Parser::parseFunction() {
  isInFunction = true;
  tree.definition = parseDefinition(/*withBody=*/true);
  if (tree.definition->kind != Stmt::Def)
    fail(tree.definition->span, "expected a function written with 'def'");
  tree.body = tree.definition->body;
}

void Parser::parseModule() {
  Stmts body;
  while (!at(Token::End))
    parseLine(body);
  tree.body = save(body);
}

static Result<std::unique_ptr<SyntaxTree>> parse(Source source,
                                                 LexExtent extent) {
  auto tree = std::make_unique<SyntaxTree>();
  tree->source = std::move(source);
  std::vector<Token> tokens = TRY(tokenize(tree->source, extent));
  Parser parser(*tree, std::move(tokens));
  extent == LexExtent::Module ? parser.parseModule() : parser.parseFunction();
  if (const std::optional<Error> &error = parser.getError())
    return *error;
  return tree;
}

Result<std::unique_ptr<SyntaxTree>> parseFunction(Source source) {
  return parse(std::move(source), LexExtent::FirstDefinition);
}

Result<std::unique_ptr<SyntaxTree>> parseModule(Source source) {
  return parse(std::move(source), LexExtent::Module);
}

} // namespace tilec::frontend
