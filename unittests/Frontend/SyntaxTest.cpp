#include "Syntax/AST.h"
#include "Syntax/Lexer.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace tilec;
using namespace tilec::frontend;

namespace {

/// The tokens with a space between them, or the error's place and message.
std::string lex(std::string text, LexExtent extent = LexExtent::Module) {
  Source source{"t.py", 1, std::move(text)};
  Result<std::vector<Token>> tokens = tokenize(source, extent);
  if (!tokens)
    return llvm::StringRef(tokens.error().str()).split('\n').first.str();
  std::string joined;
  for (const Token &token : *tokens) {
    joined += token.kind == Token::Newline  ? "$"
              : token.kind == Token::Indent ? ">>>"
              : token.kind == Token::Dedent ? "<<<"
                                            : token.text.str();
    joined += ' ';
  }
  return llvm::StringRef(joined).rtrim().str();
}

/// Brackets every operation, to show how it was grouped.
std::string print(const Expr &expr) {
  if (expr.kind == Expr::Unsupported)
    return "<" + expr.text.str() + ">";
  if (expr.kind == Expr::None)
    return "None";
  if (expr.operands.empty())
    return expr.text.str();
  bool hasOperator = expr.kind == Expr::Unary || expr.kind == Expr::Binary ||
                     expr.kind == Expr::Logical;
  std::string text = (hasOperator ? getSpelling(expr.op) : expr.text).str();
  for (const Expr *operand : expr.operands)
    text += (text.empty() ? "" : " ") + print(*operand);
  return "(" + text + ")";
}

std::string parse(std::string text) {
  auto tree = parseModule({"t.py", 1, std::move(text)});
  return tree ? print(*(*tree)->body.back()->value) : tree.error().message;
}

Number parseNumber(std::string text) {
  return (*parseModule({"t.py", 1, std::move(text)}))->body[0]->value->number;
}

TEST(Lexer, EveryLineEndingGivesTheSameTokens) {
  std::string expected = "if a : $ >>> b = ( 1 , 2 ) $ <<< c $";
  EXPECT_EQ(lex("if a:\n  b = (1,\n2)\nc"), expected);
  EXPECT_EQ(lex("\xEF\xBB\xBFif a:\r\n\tb = \\\r\n(1,\r\n2)\r\nc\r\n"),
            expected);
  EXPECT_EQ(lex("if a:\r\f  b = (1, # x\r2)\r\r   # y\rc\r"), expected);
}

TEST(Lexer, AnFStringIsOneToken) {
  for (std::string text :
       {R"(f"{a["k"]!r:>{w}} {{")", R"(f'{f'{f'{1}'}'}')", R"(rf"\{a}\"")",
        "f'''{a # }'''\n}'''", R"(f"{x:'^#10}")", R"(f"{ {1: 2}[1] }")",
        R"(f"\N{EM DASH}{'}'}")", "f'{\n1}'"})
    EXPECT_EQ(lex(text + " + 1"), text + " + 1 $");
}

TEST(Lexer, ANumberEndsWherePythonEndsIt) {
  EXPECT_EQ(lex("1if 1.else 1e-3.real"), "1 if 1. else 1e-3 . real $");
  EXPECT_EQ(lex("0xFFor.5j"), "0xFF or .5j $");
}

TEST(Lexer, ADefinitionMayBeIndentedAndFollowedByAnything) {
  EXPECT_EQ(lex("    @k\n    def f():\n      '''\nx'''\n    ) $ '",
                LexExtent::FirstDefinition),
            "@ k $ def f ( ) : $ >>> '''\nx''' $ <<<");
}

TEST(Lexer, ErrorsNameTheCauseAndCountCharacters) {
  EXPECT_EQ(lex("größe = “a”"), "t.py:1:9: error: invalid character U+201C");
  EXPECT_EQ(lex("a\xE9 = 1"), "t.py:1:2: error: the source is not valid UTF-8");
  EXPECT_EQ(lex("\xFF\xFEx"),
            "t.py:1:1: error: the source is in UTF-16; save it as UTF-8");
  EXPECT_EQ(lex("a = [1,\n2"), "t.py:1:5: error: '[' is never closed");
  EXPECT_EQ(lex("a = (]"), "t.py:1:6: error: unmatched ']'");
  EXPECT_EQ(lex("a = 'b\n'"), "t.py:1:5: error: this string is never closed");
  EXPECT_EQ(lex("if a:\n    b\n  c"),
            "t.py:3:3: error: this indentation matches no enclosing block");
  EXPECT_EQ(
      lex("if a:\n\tb\n        c"),
      "t.py:3:9: error: the indentation mixes tabs and spaces ambiguously");
}

TEST(Parser, OperatorsGroupAsInPython) {
  EXPECT_EQ(parse("a - b - c * d"), "(- (- a b) (* c d))");
  EXPECT_EQ(parse("-a ** -b ** c"), "(- (** a (- (** b c))))");
  EXPECT_EQ(parse("a | b ^ c & d << e + f @ g"),
            "(| a (^ b (& c (<< d (+ e (@ f g))))))");
  EXPECT_EQ(parse("not a == b or c and d"), "(or (not (a (== b))) (and c d))");
  EXPECT_EQ(parse("a < b is not c not in d"),
            "(a (< b) (is not c) (not in d))");
  EXPECT_EQ(parse("a if b else c if d else e"), "(b a (d c e))");
  EXPECT_EQ(parse("a.b(c, d=e)[:, f::g]"),
            "(((b a) c (d e)) ((None None None) (f None g)))");
  EXPECT_EQ(parse("a //= b + c"), "(// a (+ b c))");
}

TEST(Parser, ReadsEveryFormOfLiteral) {
  EXPECT_TRUE(parseNumber("0x_fF") == Number(Integer(255)));
  EXPECT_TRUE(parseNumber("0o17") == Number(Integer(15)));
  EXPECT_TRUE(parseNumber("0B101") == Number(Integer(5)));
  EXPECT_TRUE(parseNumber("18_446_744_073_709_551_615") ==
              Number(Integer(UINT64_MAX)));
  EXPECT_TRUE(parseNumber("1_0.e-1") == Number(1.0));
  EXPECT_TRUE(parseNumber("1e999") == Number(HUGE_VAL));
  EXPECT_EQ(parse(R"(s = 'a\x41\101\u00e9\q' r'\n' """"b""")"),
            "aAAé\\q\\n\"b");
  for (const char *text : {"012", "1__0", "1_", "0b2", "0x"})
    EXPECT_EQ(parse(text), "invalid number") << text;
}

TEST(Parser, StepsOverHostCode) {
  EXPECT_EQ(parse(R"(
type Pair[T] = tuple[T, T]
class A[T](B, metaclass=C):
    x: int = 1
async def f[T: int, *Ts](a, /, *b: *Ts, c=lambda d=lambda: 0: d, **e) -> T:
    async with a as b: yield from (await c)
match (x := {**a, 1: [i async for i in j]}):
    case [1, *rest] | {"k": _} if rest: del a, b[0]
match = match(case, *a, **b)
try: import a.b as c, d
except* (E, F) as e: raise G from e
else: assert 1, 2; global q
finally: from .. import (r as s, t,)
with (a as b, c as d): print(i for i in j)
for a, *b in c: break
else: b'' 
last = {i for i in j}
)"),
            "<a set, or a dict of this form>");
}

TEST(Parser, RefusesWhatPythonRefuses) {
  EXPECT_EQ(parse("a b"), "invalid syntax: expected the end of the statement");
  EXPECT_EQ(parse("a + 1 = 2"), "cannot assign to this expression");
  EXPECT_EQ(parse("f(a=1, b)"),
            "a positional argument follows a keyword argument");
  EXPECT_EQ(parse("if a:\nb"), "invalid syntax: expected an indented block");
  EXPECT_EQ(parse("a\n  b"), "unexpected indentation");
  EXPECT_EQ(parse("if a: break"), "'break' is outside a loop");
}

} // namespace
