#ifndef TILEC_LIB_FRONTEND_SYNTAX_PARSER_H
#define TILEC_LIB_FRONTEND_SYNTAX_PARSER_H

#include "Syntax/AST.h"
#include "Syntax/Lexer.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/Twine.h"

namespace tilec::frontend {

/// Recursive descent into a SyntaxTree. The first error is kept and moves the
/// parser to the End token, so every rule winds down without a check of its own
/// and no rule returns null.
class Parser {
public:
  Parser(SyntaxTree &tree, std::vector<Token> tokens)
      : tree(tree), tokens(std::move(tokens)), scope(&tree.scopes.front()) {}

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
  const Expr *parseBraced();

  // Literals (ParseLiteral.cpp).
  const Expr *parseNumber();
  const Expr *parseStrings();
  /// These return what they met that is not supported, or an empty string.
  llvm::StringRef parseString(const Token &token, std::string &text,
                              Exprs &pieces);
  llvm::StringRef parseField(llvm::StringRef &rest, Span &place, Exprs &pieces);
  const Expr *makeString(Span start, llvm::StringRef text);

  // What has variables of its own (ParseScope.cpp).
  /// Gives `definition` a scope, in which `parseBody` runs. That scope has also
  /// made the reads from `firstLoad` on.
  void parseInScope(Stmt &definition, size_t firstLoad,
                    llvm::function_ref<void()> parseBody);
  const Stmt *parseDefinition(bool withBody);
  void parseClass(Stmt &stmt);
  llvm::ArrayRef<Parameter> parseParameters(llvm::StringRef closer);
  const Expr *parseLambda();
  /// After `item`, whose reads start at `firstLoad`.
  const Expr *parseComprehension(Span start, const Expr *item,
                                 size_t firstLoad);
  const Stmt *parseClauses(const Expr *item);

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
  const Stmt *parseTry();
  const Stmt *parseWith();
  const Stmt *parseWithItems(bool isBracketed);
  const Stmt *parseMatch();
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
  Scope *scope;
  /// Whether this is in a function, where nothing is stepped over.
  bool isInFunction = false;
  /// The names that the open scopes have read so far.
  std::vector<llvm::StringRef> loads;
  std::optional<Error> error;
};

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_SYNTAX_PARSER_H
