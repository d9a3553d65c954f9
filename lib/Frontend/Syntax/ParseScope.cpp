// Functions, classes, lambdas and comprehensions.

#include "Syntax/Parser.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

void Parser::parseInScope(Stmt &definition, size_t firstLoad,
                          llvm::function_ref<void()> parseBody) {
  llvm::SaveAndRestore outerScope(scope, &tree.scopes.emplace_back());
  llvm::SaveAndRestore outerLoops(loops, {});
  definition.scope = scope;
  for (const Parameter &parameter : definition.parameters) {
    if (scope->variables.contains(parameter.name))
      fail(parameter.span,
           "two parameters are called '" + parameter.name + "'");
    noteStore(parameter.name);
  }
  parseBody();

  llvm::StringSet<> seen;
  for (StringRef name : ArrayRef(loads).drop_front(firstLoad))
    if (!scope->variables.contains(name) && seen.insert(name).second)
      scope->freeNames.push_back(name);
  // The scope around reads these too, in order to hand them on.
  loads.resize(firstLoad);
  llvm::append_range(loads, scope->freeNames);
}

const Stmt *Parser::parseDefinition(bool withBody) {
  Stmt *stmt = beginStmt(Stmt::Def);
  Exprs decorators;
  while (consume("@")) {
    decorators.push_back(parseExpression());
    if (!consume(Token::Newline))
      failExpected("the end of the decorator");
  }
  stmt->decorators = save(decorators);
  if (consume("async")) {
    stmt->kind = Stmt::Unsupported;
    stmt->text = "'async'";
    if (consume("def"))
      noteStore(expectName());
    skipClause();
    return endStmt(stmt);
  }

  if (consume("class"))
    stmt->kind = Stmt::Class;
  else if (!consume("def"))
    failExpected("'def' or 'class'");
  stmt->text = expectName();
  stmt->nameSpan = previous;
  if (consume("[")) { // Type parameters.
    skipTo();
    expect("]");
  }
  if (stmt->kind == Stmt::Class) {
    parseClass(*stmt);
    return endStmt(stmt);
  }
  expect("(");
  stmt->parameters = parseParameters(")");
  expect(")");
  if (consume("->"))
    parseExpression();
  noteStore(stmt->text);
  if (withBody)
    parseInScope(*stmt, loads.size(), [&] { stmt->body = parseSuite(); });
  else
    skipClause();
  return endStmt(stmt);
}

void Parser::parseClass(Stmt &stmt) {
  if (Span start = peek().span; consume("("))
    stmt.targets = parseCall(start, nullptr)->operands.drop_front();
  noteStore(stmt.text);
  parseInScope(stmt, loads.size(), [&] { stmt.body = parseSuite(); });
}

ArrayRef<Parameter> Parser::parseParameters(StringRef closer) {
  llvm::SmallVector<Parameter> parameters;
  Parameter::Kind kind = Parameter::Ordinary;
  while (!at(closer)) {
    if (!parameters.empty() &&
        parameters.back().kind == Parameter::VariadicKeywords)
      fail(peek().span, "a '**' parameter must be the last");
    if (kind == Parameter::Ordinary && consume("/")) {
      for (Parameter &parameter : parameters)
        parameter.kind = Parameter::PositionalOnly;
    } else if (at("*") && peek(1).text == ",") {
      take();
      kind = Parameter::KeywordOnly;
    } else {
      Parameter parameter{kind, peek().span};
      if (consume("**")) {
        parameter.kind = Parameter::VariadicKeywords;
      } else if (kind == Parameter::Ordinary && consume("*")) {
        parameter.kind = Parameter::Variadic;
        kind = Parameter::KeywordOnly;
      }
      parameter.name = expectName();
      parameter.span = since(parameter.span);
      if (closer != ":" && consume(":"))
        parameter.annotation = parseExpression();
      if (consume("="))
        parameter.defaultValue = parseExpression();
      parameters.push_back(parameter);
    }
    if (!consume(","))
      break;
  }
  return save(parameters);
}

const Expr *Parser::parseLambda() {
  Stmt *definition = beginStmt(Stmt::Def, "lambda");
  definition->nameSpan = take().span;
  definition->parameters = parseParameters(":");
  expect(":");
  parseInScope(*definition, loads.size(), [&] {
    Stmt *result = beginStmt(Stmt::Return);
    result->value = parseExpression();
    definition->body = save(Stmts{endStmt(result)});
  });
  Expr *lambda = makeExpr(Expr::Lambda, definition->span);
  lambda->definition = endStmt(definition);
  return lambda;
}

/// As in Python, a function of the first iterable, which alone is evaluated in
/// the scope around. Its body is a loop or a branch for each clause.
const Expr *Parser::parseComprehension(Span start, const Expr *item,
                                       size_t firstLoad) {
  if (at("async")) {
    skipTo();
    return makeUnsupported(start, "'async'");
  }
  Stmt *definition = beginStmt(Stmt::Def, "the comprehension");
  Stmt *clause = beginStmt(Stmt::Clause);
  definition->nameSpan = take().span;
  clause->targets = save(Exprs{parseList(&Parser::parseTarget)});
  expect("in");
  size_t firstOuterLoad = loads.size();
  const Expr *iterable = parseLogical(Operator::Or);
  std::rotate(loads.begin() + ptrdiff_t(firstLoad),
              loads.begin() + ptrdiff_t(firstOuterLoad), loads.end());
  firstLoad += loads.size() - firstOuterLoad;

  Expr *items = makeExpr(Expr::Name, iterable->span);
  items->text = ".0";
  clause->value = items;
  definition->parameters = save(llvm::SmallVector<Parameter, 1>{
      {Parameter::PositionalOnly, iterable->span, items->text}});
  parseInScope(*definition, firstLoad, [&] {
    clause->stores.begin = 0;
    noteTarget(*clause->targets.front());
    clause->body = save(Stmts{parseClauses(item)});
    definition->body = save(Stmts{endStmt(clause)});
  });
  Expr *comprehension = makeExpr(Expr::Comprehension, start, {iterable});
  comprehension->definition = endStmt(definition);
  return comprehension;
}

const Stmt *Parser::parseClauses(const Expr *item) {
  checkDepth();
  Stmt *stmt = beginStmt(Stmt::Collect);
  if (at("async")) {
    stmt->kind = Stmt::Unsupported;
    stmt->text = "'async'";
    skipTo();
    return endStmt(stmt);
  }
  if (consume("if")) {
    stmt->kind = Stmt::If;
  } else if (consume("for")) {
    stmt->kind = Stmt::Clause;
    stmt->targets = save(Exprs{parseList(&Parser::parseTarget)});
    noteTarget(*stmt->targets.front());
    expect("in");
  } else {
    stmt->value = item;
    endStmt(stmt);
    stmt->span = item->span;
    return stmt;
  }
  stmt->value = parseLogical(Operator::Or);
  stmt->body = save(Stmts{parseClauses(item)});
  return endStmt(stmt);
}

} // namespace tilec::frontend
