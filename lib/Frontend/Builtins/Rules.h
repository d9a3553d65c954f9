#ifndef TILEC_LIB_FRONTEND_BUILTINS_RULES_H
#define TILEC_LIB_FRONTEND_BUILTINS_RULES_H

#include "Builtins/Builtins.h"

namespace tilec::frontend {

/// All that one language adds to Python. `Builder::rules` are those of the
/// function that is being evaluated.
///
/// A method that gives Undefined leaves the case to Python's own rules.
class Rules {
public:
  struct Traits {
    /// What its Symbols start with, and how programs abbreviate that.
    llvm::StringRef package;
    llvm::StringRef alias;
    /// The annotation of a parameter that is compiled in.
    llvm::StringRef constant;
    /// What unrolls a loop.
    llvm::StringRef unroller;
    /// What runs any Python while a kernel compiles.
    llvm::StringRef python;
    /// How a tile covers an extent that is not a power of two.
    llvm::StringRef padding;

    /// A list is a tuple, and `for` over either is unrolled and may return.
    bool hasStaticLists = false;
    /// `and` and `or` evaluate both operands, unless one is a constant.
    bool hasElementwiseLogic = false;
    /// A loop carries a constant or an array only if an iteration changes it,
    /// and does not carry its own variable.
    bool carriesOnlyChanges = false;
    /// The builtin that `assert` calls, if the language has the statement.
    llvm::StringRef assertion;
    /// A builtin whose second argument is evaluated only if its first is false.
    llvm::StringRef staticAssertion;
    /// The annotation with which a variable skips `settle`, if any does.
    llvm::StringRef constantVariable;
  };

  explicit Rules(const Traits &traits) : traits(traits) {}
  virtual ~Rules() = default;

  virtual std::vector<llvm::ArrayRef<Builtin>> getBuiltins() const = 0;
  /// Names under which `listBuiltins` also gives `builtin`.
  virtual std::vector<std::string> getAliases(const Builtin &builtin) const {
    return {};
  }
  /// What one of its own Symbols stands for; nothing if there is no such name.
  virtual std::optional<Value> resolve(Builder &b,
                                       llvm::StringRef symbol) const = 0;
  /// Whether `symbol` is its own, and if so whether it has a meaning.
  virtual bool owns(llvm::StringRef symbol) const = 0;
  virtual bool knows(llvm::StringRef symbol) const = 0;
  /// The Symbol that replaces one of Python's names, or an empty string.
  virtual llvm::StringRef replaceName(llvm::StringRef name) const { return {}; }

  /// A kernel's argument, as its body sees it.
  virtual FailureOr<Value> takeArgument(Builder &b, const Value &value) const {
    return value;
  }
  /// What a variable holds that is assigned `value`, or a call that returns it.
  virtual FailureOr<Value> settle(Builder &b, const Value &value) const {
    return value;
  }

  virtual FailureOr<Value> findAttribute(Builder &b, const Value &object,
                                         llvm::StringRef name) const = 0;
  /// What was meant by an attribute that is missing, or an empty string.
  virtual std::string suggestAttribute(const Value &object,
                                       llvm::StringRef name) const {
    return {};
  }
  virtual FailureOr<Value> applyBinary(Builder &b, Operator op,
                                       const Value &left,
                                       const Value &right) const = 0;
  virtual FailureOr<Tile> applyUnary(Builder &b, Operator op,
                                     const Tile &operand) const = 0;
  virtual FailureOr<Value> applySubscript(Builder &b, const Value &object,
                                          const Value &index) const = 0;
  /// A scalar that has the truth of `value`.
  virtual FailureOr<Value> findTruth(Builder &b, const Value &value) const {
    return Value(Undefined());
  }

  const Traits traits;
};

/// Each is defined in its language's folder.
const Rules &getCuTileRules();
const Rules &getTritonRules();

inline const Rules &getRules(Language language) {
  return language == Language::Triton ? getTritonRules() : getCuTileRules();
}

inline std::array<const Rules *, 2> getAllRules() {
  return {&getCuTileRules(), &getTritonRules()};
}

/// The language that `symbol` belongs to, or null.
inline const Rules *findOwner(llvm::StringRef symbol) {
  for (const Rules *rules : getAllRules())
    if (rules->owns(symbol))
      return rules;
  return nullptr;
}

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_BUILTINS_RULES_H
