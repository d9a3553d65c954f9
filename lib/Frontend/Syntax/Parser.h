#ifndef TILEC_LIB_FRONTEND_SYNTAX_PARSER_H
#define TILEC_LIB_FRONTEND_SYNTAX_PARSER_H

#include "Syntax/AST.h"
#include "Syntax/Lexer.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/Twine.h"

namespace tilec::frontend {

/// Recursive descent into a SyntaxTree. The first error is kept and moves the
/// parser to the End token, so every rule winds down without a check of its own
/// and no rule returns null.
class Parser {
public:
  Parser(SyntaxTree &tree, std::vector<Token> tokens)
      : tree(tree), tokens(std::move(tokens)) {}

  void parseFunction();
  void parseModule();
  const std::optional<Error> &getError() const { return error; }

private:
  using Exprs = llvm::SmallVector<const Expr *, 4>;
  using Stmts = llvm::SmallVector<const Stmt *, 8>;

  // Tokens (Parser.cpp).
  const Token &peek(size_t ahead = 0) const {
    return tokens[std::min(position + ahead, tokens.size() - 1)];
  }
  bool at(Token::Kind kind) const { return peek().kind == kind; }
  /// Whether the next token is this keyword or punctuation.
  bool at(llvm::StringRef text) const { return peek().text == text; }
  const Token &take();
  template <typename T>
  bool consume(T what) {
    return at(what) && (take(), true);
  }
  void expect(llvm::StringRef text);
  llvm::StringRef expectName();
  /// From `start` to the last token taken.
  Span since(Span start) const { return start.through(previous); }
  void fail(Span span, const llvm::Twine &message);
  void failExpected(const llvm::Twine &what);
  void checkDepth();
  /// Skips to the next `stop` outside brackets, or else to the closing bracket
  /// or the end of the line.
  void skipTo(llvm::StringRef stop = {});
  template <typename T>
  llvm::ArrayRef<T> save(const llvm::SmallVectorImpl<T> &items) {
    return llvm::ArrayRef<T>(items).copy(tree.arena);
  }

  // Expressions (ParseExpr.cpp).
  Expr *makeExpr(Expr::Kind kind, Span start,
                 llvm::ArrayRef<const Expr *> operands = {});
  Expr *makeOperation(Expr::Kind kind, Operator op, Span start,
                      llvm::ArrayRef<const Expr *> operands);
  const Expr *makeUnsupported(Span start, llvm::StringRef what);
  bool atExpression() const;
  /// One `item`, or a tuple of them.
  const Expr *parseList(const Expr *(Parser::*item)());
  const Expr *parseExpressions() { return parseList(&Parser::parseExpression); }
  const Expr *parseExpression();
  const Expr *parseLogical(Operator op);
  const Expr *parseNegation();
  const Expr *parseComparison();
  std::optional<Operator> consumeComparison();
  /// The operator of an augmented assignment.
  std::optional<Operator> consumeUpdate();
  const Expr *parseTarget();
  const Expr *parseBinary(unsigned minPrecedence);
  const Expr *parseUnary();
  const Expr *parsePostfix();
  const Expr *parseCall(Span start, const Expr *callee);
  const Expr *parseSliceOrIndex();
  const Expr *parseAtom();
  const Expr *parseBracketed();

  // Literals (ParseLiteral.cpp).
  const Expr *parseNumber();
  const Expr *parseStrings();

  // Statements (ParseStmt.cpp).
  Stmt *beginStmt(Stmt::Kind kind, llvm::StringRef text = {});
  const Stmt *endStmt(Stmt *stmt);
  void noteStore(llvm::StringRef name);
  void noteTarget(const Expr &target);
  void parseLine(Stmts &into);
  Block parseSuite();
  void skipClause();
  const Stmt *parseCompound();
  const Stmt *parseIf();
  const Stmt *parseLoop();
  const Stmt *parseGuarded();
  const Stmt *parseMatch();
  const Stmt *parseDefinition(bool withBody);
  llvm::ArrayRef<Parameter> parseParameters();
  const Stmt *parseSimple();
  const Stmt *parseJump();
  const Stmt *parseImport();
  llvm::StringRef parseModuleName();
  const Stmt *parseAssignment();

  SyntaxTree &tree;
  std::vector<Token> tokens;
  size_t position = 0;
  Span previous;
  /// The loops that enclose the current statement.
  llvm::SmallVector<Stmt *> loops;
  std::optional<Error> error;
};

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_SYNTAX_PARSER_H
