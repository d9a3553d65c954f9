#ifndef TILEC_LIB_FRONTEND_VALUES_VALUE_H
#define TILEC_LIB_FRONTEND_VALUES_VALUE_H

// What an expression evaluates to. Only tiles and arrays exist at run time; the
// rest is gone once the kernel is built. Values are cheap to copy, and point
// into the arena of the Builder that made them.

#include "Syntax/AST.h"
#include "tilec/Support/DType.h"

#include "mlir/IR/Value.h"

namespace tilec::frontend {

using Shape = llvm::SmallVector<int64_t, 4>;
using ShapeRef = llvm::ArrayRef<int64_t>;

/// A tile of any rank. One of rank 0 is a scalar, and may be a constant.
struct Tile {
  DType dtype = DType::Bool;
  /// A loose constant is a Python number. It takes the dtype of the operand
  /// that it meets, and `dtype` is what it has alone.
  bool isLoose = false;
  /// Null for a constant.
  mlir::Value ir;
  /// A constant's value, which `dtype` holds exactly unless it is loose.
  Number number;
  /// For a float32 scalar that comes of Python floats, but is no constant, the
  /// same computed in float64, which is what it converts to. Otherwise null.
  mlir::Value wide;

  static Tile get(mlir::Value ir, DType dtype) { return {dtype, false, ir}; }
  /// An integer must fit int64 or uint64.
  static Tile getLoose(Number number);
  /// `number` is rounded or wrapped. It must be finite for an integer dtype.
  static Tile getConstant(Number number, DType dtype);

  bool isConstant() const { return !ir; }
  /// Whether this is a constant that equals `expected`.
  bool is(int expected) const;
  ShapeRef getShape() const;
  size_t getRank() const { return getShape().size(); }
};

struct Array {
  DType dtype;
  mlir::Value ir;
  /// Whether a kernel reads its exact strides as constants.
  bool hasStaticStrides = false;
};

/// A variable that may not be read.
struct Undefined {
  /// Continues a sentence that starts with the variable's name.
  llvm::StringRef reason = "is used before it is assigned";
  ErrorKind kind = ErrorKind::Syntax;
};

/// A variable on a path that has left by `return`, `break` or `continue`. Where
/// paths join, the other path's value is taken.
struct Unreached {};

struct None {};
struct Ellipsis {};

struct String {
  llvm::StringRef text;
};

/// A shape that is part of a view's type, so that control flow keeps it.
struct Extents {
  ShapeRef shape;
};

/// A Symbol that is not a number or a dtype: a module, a builtin, or an
/// enumeration or its member.
struct Named {
  llvm::StringRef name;
};

struct Object {
  const std::shared_ptr<HostObject> *handle;

  HostObject *operator->() const { return handle->get(); }
};

// The evaluator defines these.
struct Function;
struct Frame;

/// A `def`, a lambda or a comprehension inside `function`.
struct Code {
  Function *function;
  const Stmt *definition;

  bool operator==(const Code &) const = default;
};

/// A variable of a call that is still running, as a closure refers to it. With
/// no frame, it stands for the closure itself.
struct Cell {
  Frame *frame;
  unsigned variable;

  bool operator==(const Cell &) const = default;
};

struct Value;

/// A value that is made of others.
struct Compound {
  enum Kind : uint8_t {
    Tuple,
    Range,    ///< start, stop, step; then the variable's dtype, if another
    Slice,    ///< start, stop, step
    Method,   ///< the function, its `self`
    List,     ///< Exists only where Python would be running.
    Dict,     ///< keys and values, alternating
    Instance, ///< a dataclass, then each field
    Closure,  ///< Code, a Dict of defaults, a Dict of what it has captured
    Manager,  ///< a generator function, then each of its parameters
    Text,     ///< Strings and Fields: a string that is known only at run time
    Field,    ///< a tile, and the String after its colon in an f-string
    Arrays,   ///< a list of arrays, as Values/Arrays.h has it
    View,     ///< a language's class, such as TiledView, then its fields
    Pointer,  ///< as Triton/Pointers.h has it
    Window,   ///< a block pointer: a tensor descriptor, a tuple of offsets
  };

  Kind kind;
  uint16_t depth;
  /// The number of items, with those of nested compounds.
  uint32_t weight;
  llvm::ArrayRef<Value> items;
};

struct Value
    : std::variant<Undefined, Unreached, None, Ellipsis, Tile, Array, DType,
                   String, Extents, Named, Object, Code, Cell, Compound> {
  using variant::variant;

  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(*this);
  }
  /// Null unless this is a `T`.
  template <typename T>
  const T *as() const {
    return std::get_if<T>(this);
  }
  const Compound *as(Compound::Kind kind) const;
  /// Null unless this is a tuple or a list.
  const Compound *asSequence() const;
  /// The value of a constant of an integer dtype.
  std::optional<Integer> asInteger() const;
};

using Values = llvm::SmallVector<Value, 0>;

using Tiles = llvm::SmallVector<Tile, 4>;

inline Value makeInteger(Integer value) { return Tile::getLoose(value); }

/// What a `Compound::View` of the class `className` holds; empty for any other
/// value.
llvm::ArrayRef<Value> getFields(const Value &value, llvm::StringRef className);

/// The value of `key` in a Dict, or null. As in Python, 1, 1.0 and True are one
/// key.
const Value *findItem(const Compound &dict, const Value &key);

/// Whether all of `value` is known while compiling.
bool isConstant(const Value &value);

/// Whether the two differ at most in the contents of their tiles and the memory
/// of their arrays, so that one variable can hold either at run time.
bool haveSameType(const Value &first, const Value &second);

/// Whether the two are known to be one value, as Python's `is`.
bool isSame(const Value &first, const Value &second);

/// For diagnostics. A value is a noun phrase: "a float32 tile of shape (4,)".
std::string describe(const Value &value);
std::string describe(const Tile &tile);
std::string describe(const Number &number);
std::string describe(ShapeRef shape);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_VALUE_H
