#ifndef TILEC_LIB_FRONTEND_SYNTAX_AST_H
#define TILEC_LIB_FRONTEND_SYNTAX_AST_H

// Python's syntax, as far as the frontend gives it a meaning. Any other valid
// construct is an Unsupported node, which is an error only once it is reached.

#include "Syntax/Source.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Allocator.h"

#include <deque>

namespace tilec::frontend {

enum class Operator : uint8_t {
  // Binary.
  Add,
  Sub,
  Mul,
  MatMul,
  TrueDiv,
  FloorDiv,
  Mod,
  Pow,
  LShift,
  RShift,
  BitAnd,
  BitOr,
  BitXor,
  // Comparisons.
  Eq,
  Ne,
  Lt,
  Le,
  Gt,
  Ge,
  Is,
  IsNot,
  In,
  NotIn,
  // Short-circuit.
  And,
  Or,
  // Unary.
  Not,
  Neg,
  Pos,
  Invert,
  // Binary, and written as calls.
  Min,
  Max,
  CeilDiv,
};

llvm::StringRef getSpelling(Operator op);

/// A Python bool, int or float.
using Number = std::variant<bool, Integer, double>;

struct Stmt;

struct Expr {
  enum Kind : uint8_t {
    Name,          ///< `text`
    Literal,       ///< `number`
    String,        ///< `text`, decoded
    None,          ///<
    Ellipsis,      ///<
    Tuple,         ///< items...
    List,          ///< items...
    Dict,          ///< keys and values, alternating
    FString,       ///< Strings and Fields
    Field,         ///< `{`value`:text}`
    Lambda,        ///< `definition`
    Comprehension, ///< the first iterable, which `definition` is called on
    Yield,         ///< value
    Starred,       ///< `*`value
    Unary,         ///< `op` value
    Binary,        ///< left `op` right
    Logical,       ///< left `op` right, where `op` is And or Or
    Compare,       ///< first, then a Unary for each operator and its right side
    Conditional,   ///< condition, then, else
    Attribute,     ///< object `.text`
    Subscript,     ///< object, index
    Slice,         ///< start, stop, step; each None if left out
    Call,          ///< callee, arguments...
    Keyword,       ///< `text=`value among a call's arguments, or else `**`value
    Unsupported,   ///< `text` is a noun phrase that names the construct
  };

  Kind kind;
  Operator op = Operator::Add;
  Span span;
  llvm::StringRef text;
  llvm::ArrayRef<const Expr *> operands;
  Number number;
  const Stmt *definition = nullptr;

  const Expr &operator[](size_t index) const { return *operands[index]; }
};

struct Parameter {
  enum Kind : uint8_t {
    PositionalOnly,
    Ordinary,
    KeywordOnly,
    Variadic,         ///< `*args`
    VariadicKeywords, ///< `**kwargs`
  };

  Kind kind;
  Span span;
  llvm::StringRef name;
  const Expr *annotation = nullptr;
  const Expr *defaultValue = nullptr;
};

/// One name of `import module as alias` or `from module import member as
/// alias`. A relative `module` keeps its dots; `member` may be `*`.
struct ImportedName {
  llvm::StringRef module;
  llvm::StringRef member;
  llvm::StringRef alias;
};

using Block = llvm::ArrayRef<const Stmt *>;

/// The variables of a module, a function or a comprehension.
struct Scope {
  /// Numbered in order of appearance from 0, so that parameters come first.
  llvm::StringMap<unsigned> variables;
  /// The name of each variable.
  std::vector<llvm::StringRef> names;
  /// The variable of each assignment, in source order.
  std::vector<unsigned> stores;
  /// The other names that it reads, in order of appearance.
  std::vector<llvm::StringRef> freeNames;
};

/// A half-open range of `Scope::stores`.
struct StoreRange {
  uint32_t begin = 0;
  uint32_t end = 0;
};

struct Stmt {
  enum Kind : uint8_t {
    Pass,
    Expression, ///< `value`
    Assign,     ///< each of `targets` = `value`
    Update,     ///< `targets[0]` op= ..., with `value` the whole Binary
    If,         ///< `value`, `body`, `orElse`
    For,        ///< `targets[0]` in `value`, `body`
    While,      ///< `value`, `body`
    Break,
    Continue,
    Return,     ///< `value`
    Assert,     ///< `value`, and the message in `targets` if there is one
    Import,     ///< `imports`
    Def,        ///< `text`, `decorators`, `parameters`; `scope` and `body`
    Class,      ///< `text`, `decorators`; the bases in `targets`
    With,       ///< `value` as `targets[0]` if there is one, `body`
    Try,        ///< `body` is the path on which nothing raises
    Raise,      ///< `value`, which is null unless it is a call with no cause
    Clause,     ///< as For, in a comprehension
    Collect,    ///< `value` is the next item of a comprehension
    Unsupported ///< `text` is a noun phrase that names the construct
  };

  Kind kind;
  /// For a loop: whether `break` or `return` can end it.
  bool endsEarly = false;
  bool hasContinue = false;
  Span span;
  /// For a Def: where its name is.
  Span nameSpan;
  /// The variables that this statement may assign.
  StoreRange stores;
  llvm::StringRef text;
  const Expr *value = nullptr;
  /// For an Assign; or for a Pass, whose `value` is then what it declares.
  const Expr *annotation = nullptr;
  llvm::ArrayRef<const Expr *> targets;
  llvm::ArrayRef<const Expr *> decorators;
  llvm::ArrayRef<Parameter> parameters;
  llvm::ArrayRef<ImportedName> imports;
  Block body;
  Block orElse;
  /// Null for a Def whose body was stepped over.
  const Scope *scope = nullptr;
};

/// A function or a module, with everything that its nodes point to.
struct SyntaxTree {
  Source source;
  /// The Def, if this is a function.
  const Stmt *definition = nullptr;
  Block body;
  /// A module's own is the first.
  std::deque<Scope> scopes = {Scope()};
  llvm::BumpPtrAllocator arena;
};

/// Parses the function at the start of `source`.
Result<std::unique_ptr<SyntaxTree>> parseFunction(Source source);

/// Parses a file, stepping over the bodies of its functions.
Result<std::unique_ptr<SyntaxTree>> parseModule(Source source);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_SYNTAX_AST_H
