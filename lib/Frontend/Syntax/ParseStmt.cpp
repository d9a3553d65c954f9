#include "Syntax/Parser.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace tilec::frontend {

Stmt *Parser::beginStmt(Stmt::Kind kind, StringRef text) {
  auto firstStore = static_cast<uint32_t>(scope->stores.size());
  return new (tree.arena) Stmt{
      .kind = kind, .span = peek().span, .stores = {firstStore}, .text = text};
}

const Stmt *Parser::endStmt(Stmt *stmt) {
  stmt->span = since(stmt->span);
  stmt->stores.end = scope->stores.size();
  return stmt;
}

void Parser::noteStore(StringRef name) {
  auto [entry, isNew] = scope->variables.try_emplace(name, scope->names.size());
  if (isNew)
    scope->names.push_back(name);
  scope->stores.push_back(entry->second);
}

void Parser::noteTarget(const Expr &target) {
  switch (target.kind) {
  case Expr::Name:
    return noteStore(target.text);
  case Expr::Tuple:
  case Expr::List:
  case Expr::Starred:
    checkDepth();
    for (const Expr *item : target.operands)
      if (!error)
        noteTarget(*item);
    return;
  case Expr::Attribute:
  case Expr::Subscript:
    return;
  default:
    return fail(target.span, "cannot assign to this expression");
  }
}

void Parser::parseLine(Stmts &into) {
  if (const Stmt *compound = parseCompound())
    return into.push_back(compound);
  do
    into.push_back(parseSimple());
  while (consume(";") && !at(Token::Newline));
  if (!consume(Token::Newline))
    failExpected("the end of the statement");
}

Block Parser::parseSuite() {
  checkDepth();
  expect(":");
  Stmts body;
  if (!consume(Token::Newline))
    parseLine(body);
  else if (!consume(Token::Indent))
    failExpected("an indented block");
  else
    while (!consume(Token::Dedent) && !at(Token::End))
      parseLine(body);
  return save(body);
}

/// Skips the rest of a line, and the block below it if there is one.
void Parser::skipClause() {
  skipTo();
  take();
  if (!consume(Token::Indent))
    return;
  for (unsigned depth = 1; depth > 0 && !at(Token::End); take())
    if (at(Token::Indent))
      ++depth;
    else if (at(Token::Dedent))
      --depth;
}

/// Returns null before a simple statement.
const Stmt *Parser::parseCompound() {
  if (at("if"))
    return parseIf();
  if (at("for") || at("while"))
    return parseLoop();
  if (at("try"))
    return parseTry();
  if (at("with"))
    return parseWith();
  if (at("def") || at("class") || at("async") || at("@"))
    return parseDefinition(/*withBody=*/isInFunction);
  return at("match") ? parseMatch() : nullptr;
}

const Stmt *Parser::parseIf() {
  Stmt *stmt = beginStmt(Stmt::If);
  take();
  stmt->value = parseExpression();
  stmt->body = parseSuite();
  if (at("elif"))
    stmt->orElse = save(Stmts{parseIf()});
  else if (consume("else"))
    stmt->orElse = parseSuite();
  return endStmt(stmt);
}

const Stmt *Parser::parseLoop() {
  Stmt *stmt = beginStmt(at("for") ? Stmt::For : Stmt::While);
  take();
  if (stmt->kind == Stmt::For) {
    stmt->targets = save(Exprs{parseList(&Parser::parseTarget)});
    noteTarget(*stmt->targets.front());
    expect("in");
  }
  stmt->value = parseExpressions();
  loops.push_back(stmt);
  stmt->body = parseSuite();
  loops.pop_back();
  if (consume("else")) {
    stmt->orElse = parseSuite();
    stmt->kind = Stmt::Unsupported;
    stmt->text = "a loop with 'else'";
  }
  return endStmt(stmt);
}

const Stmt *Parser::parseTry() {
  Stmt *stmt = beginStmt(Stmt::Try, "'try'");
  Stmts usualPath;
  do {
    bool isHandler = take().text == "except";
    size_t first = position;
    skipTo(":");
    if (position >= first + 2 && tokens[position - 2].text == "as")
      noteStore(tokens[position - 1].text);
    Block suite = parseSuite();
    if (!isHandler)
      llvm::append_range(usualPath, suite);
  } while (at("except") || at("else") || at("finally"));
  stmt->body = save(usualPath);
  return endStmt(stmt);
}

const Stmt *Parser::parseWith() {
  take();
  // Brackets hold the items, and not an expression, if they end at the colon.
  size_t first = position;
  bool isBracketed = consume("(") && !at("yield") && !at(")");
  if (isBracketed) {
    skipTo("for");
    isBracketed = consume(")") && at(":");
  }
  if (!error)
    position = first + isBracketed;
  return parseWithItems(isBracketed);
}

/// Each item is a statement, whose body is the next.
const Stmt *Parser::parseWithItems(bool isBracketed) {
  Stmt *stmt = beginStmt(Stmt::With);
  stmt->value = parseExpression();
  if (consume("as")) {
    stmt->targets = save(Exprs{parseTarget()});
    noteTarget(*stmt->targets.front());
  }
  if (consume(",") && !at(")")) {
    stmt->body = save(Stmts{parseWithItems(isBracketed)});
    return endStmt(stmt);
  }
  if (isBracketed)
    expect(")");
  stmt->body = parseSuite();
  return endStmt(stmt);
}

/// `match` is a keyword only on a line that ends in a colon; elsewhere this
/// returns null.
const Stmt *Parser::parseMatch() {
  size_t length = 0;
  while (peek(length).kind != Token::Newline && peek(length).kind != Token::End)
    ++length;
  if (peek(length - 1).text != ":")
    return nullptr;
  Stmt *stmt = beginStmt(Stmt::Unsupported, "'match'");
  skipTo();
  take();
  if (!consume(Token::Indent))
    failExpected("an indented block");
  while (!consume(Token::Dedent) && !at(Token::End)) {
    expect("case");
    size_t first = position;
    skipTo(":");
    // A pattern captures every name that is not a part of something longer.
    for (size_t next = first; next < position && tokens[next].text != "if";
         ++next)
      if (tokens[next].kind == Token::Name && tokens[next - 1].text != "." &&
          !llvm::is_contained({".", "(", "="}, tokens[next + 1].text))
        noteStore(tokens[next].text);
    (void)parseSuite();
  }
  return endStmt(stmt);
}

const Stmt *Parser::parseSimple() {
  if (at("return") || at("break") || at("continue"))
    return parseJump();
  if (at("import") || at("from"))
    return parseImport();
  // A docstring is not decoded, so it may hold any escape.
  bool isDocstring =
      at(Token::String) && peek(1).kind == Token::Newline &&
      !peek().text.take_while(llvm::isAlpha).contains_insensitive('f');
  if (at("pass") || isDocstring) {
    Stmt *stmt = beginStmt(Stmt::Pass);
    take();
    return endStmt(stmt);
  }
  if (at("raise")) {
    Stmt *stmt = beginStmt(Stmt::Raise);
    take();
    const Expr *raised = atExpression() ? parseExpressions() : nullptr;
    if (raised && raised->kind == Expr::Call && !at("from"))
      stmt->value = raised;
    skipTo(";");
    return endStmt(stmt);
  }
  if (at("assert")) {
    Stmt *stmt = beginStmt(Stmt::Assert);
    take();
    stmt->value = parseExpression();
    if (consume(","))
      stmt->targets = save(Exprs{parseExpression()});
    return endStmt(stmt);
  }
  bool isAlias = at("type") && peek(1).kind == Token::Name;
  if (!isAlias && !at("del") && !at("global") && !at("nonlocal"))
    return parseAssignment();

  std::string name = ("'" + peek().text + "'").str();
  Stmt *stmt = beginStmt(Stmt::Unsupported, StringRef(name).copy(tree.arena));
  if (take().text == "del")
    noteTarget(*parseExpressions());
  else if (isAlias)
    noteStore(take().text);
  skipTo(";");
  return endStmt(stmt);
}

const Stmt *Parser::parseJump() {
  Stmt *stmt = beginStmt(at("return")  ? Stmt::Return
                         : at("break") ? Stmt::Break
                                       : Stmt::Continue);
  StringRef keyword = take().text;
  if (stmt->kind == Stmt::Return) {
    stmt->value =
        atExpression() ? parseExpressions() : makeExpr(Expr::None, stmt->span);
    for (Stmt *loop : loops)
      loop->endsEarly = true;
  } else if (loops.empty()) {
    fail(stmt->span, "'" + keyword + "' is outside a loop");
  } else if (stmt->kind == Stmt::Break) {
    loops.back()->endsEarly = true;
  } else {
    loops.back()->hasContinue = true;
  }
  return endStmt(stmt);
}

StringRef Parser::parseModuleName() {
  std::string name;
  while (at(".") || at("..."))
    name += take().text;
  if (name.empty() || !at("import")) {
    name += expectName();
    while (consume("."))
      name += ("." + expectName()).str();
  }
  return StringRef(name).copy(tree.arena);
}

const Stmt *Parser::parseImport() {
  Stmt *stmt = beginStmt(Stmt::Import);
  StringRef from = consume("from") ? parseModuleName() : "";
  expect("import");
  bool isBracketed = !from.empty() && consume("(");
  llvm::SmallVector<ImportedName> imports;
  do {
    ImportedName name;
    if (from.empty()) {
      name.module = parseModuleName();
      if (!at("as")) // `import a.b` binds `a`.
        name.module = name.module.split('.').first;
    } else {
      name = {from, at("*") ? take().text : expectName()};
    }
    name.alias = consume("as")  ? expectName()
                 : from.empty() ? name.module
                                : name.member;
    noteStore(name.alias);
    imports.push_back(name);
  } while (consume(",") && !at(")"));
  if (isBracketed)
    expect(")");
  stmt->imports = save(imports);
  return endStmt(stmt);
}

const Stmt *Parser::parseAssignment() {
  Stmt *stmt = beginStmt(Stmt::Assign);
  Exprs targets;
  const Expr *value = parseExpressions();
  if (std::optional<Operator> op = consumeUpdate()) {
    stmt->kind = Stmt::Update;
    targets.push_back(value);
    value = makeOperation(Expr::Binary, *op, stmt->span,
                          {value, parseExpressions()});
  } else {
    if (consume(":"))
      stmt->annotation = parseExpression();
    while (consume("=")) {
      targets.push_back(value);
      value = parseExpressions();
    }
    if (targets.empty())
      stmt->kind = stmt->annotation ? Stmt::Pass : Stmt::Expression;
  }
  for (const Expr *target : targets)
    noteTarget(*target);
  stmt->targets = save(targets);
  stmt->value = value;
  return endStmt(stmt);
}

} // namespace tilec::frontend
