// PTX text as statements, with no meaning attached to any opcode.

#ifndef TILEC_SIMULATOR_PTX_SYNTAX_H
#define TILEC_SIMULATOR_PTX_SYNTAX_H

#include "Core/Program.h"
#include "tilec/Support/Error.h"

#include "llvm/ADT/StringMap.h"

namespace tilec::sim::ptx {

/// A type suffix such as "f16x2": `count` elements in one register.
struct PackedType {
  Type element;
  unsigned count = 1;

  Type whole() const { return Type::integer(element.bits * count); }
};
std::optional<PackedType> parseType(llvm::StringRef suffix);

struct Operand {
  enum Kind : uint8_t {
    Name,    ///< `name`, `name+bits` or `!name`.
    Literal, ///< `bits`, of `literalType`.
    Address, ///< `[name+bits]`, where either may be missing, or
             ///< `[name+bits, {parts}]`.
    Vector,  ///< `{parts}`.
    Pair,    ///< `a|b`, in `parts`.
  };

  /// The bits of a literal, as a value of `type`.
  uint64_t literalAs(Type type) const;

  Kind kind = Name;
  bool isNegated = false;
  llvm::StringRef name;
  uint64_t bits = 0;
  Type literalType = s64;
  std::vector<Operand> parts;
};

struct Statement {
  /// With its modifiers, as in "ld.global.f32".
  llvm::StringRef opcode;
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  unsigned scope = 0;
  unsigned line = 0;
  llvm::StringRef text;
  /// From the last `.loc`.
  unsigned sourceFile = 0;
  unsigned sourceLine = 0;
};

struct Variable {
  llvm::StringRef name;
  /// Without the dot: "param", "shared", "local", "global" or "const".
  llvm::StringRef space;
  uint64_t size = 0;
  uint64_t alignment = 1;
  bool isExternal = false;
  /// May be shorter than `size`.
  std::vector<uint8_t> initializer;
};

/// What one pair of braces declares. Scope 0 is the body of the kernel.
struct Scope {
  struct Registers {
    /// N for `name<N>`, or 0 for the one register `name`.
    unsigned count;
    bool arePredicates;
  };

  unsigned parent = 0;
  llvm::StringMap<Registers> registers;
  /// The index of the statement that follows each label.
  llvm::StringMap<unsigned> labels;
};

struct Entry {
  llvm::StringRef name;
  std::optional<Dim3> requiredBlock;
  std::optional<Dim3> maxBlock;
  Dim3 cluster{1, 1, 1};
  std::optional<unsigned> maxRegisters;
  /// The parameters in order, and the body's variables.
  std::vector<Variable> variables;
  std::vector<Scope> scopes;
  std::vector<Statement> statements;
};

/// Refers to the text that it was parsed from.
struct Module {
  /// As in "sm_90a".
  llvm::StringRef target;
  std::vector<Variable> variables;
  std::vector<Entry> entries;
  std::map<unsigned, std::string> sourceFiles;
};

Result<Module> parse(llvm::StringRef text);

} // namespace tilec::sim::ptx

#endif // TILEC_SIMULATOR_PTX_SYNTAX_H
