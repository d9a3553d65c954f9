#ifndef TILEC_LIB_FRONTEND_VALUES_BUILDER_H
#define TILEC_LIB_FRONTEND_VALUES_BUILDER_H

#include "Values/Diagnostics.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringSet.h"

namespace tilec::frontend {

class Rules;

/// What an attempt at a kernel does otherwise than the first, having learnt
/// from those before it.
struct Lessons {
  /// A slice between constants has a constant extent, which the launch checks,
  /// rather than one that is clamped.
  bool fixesSlices = false;
  /// Every tile of pointers counts bytes, since one had to.
  bool countsBytes = false;
  /// The leaves of loops' variables that an iteration was found to change.
  llvm::StringSet<> changed;
};

/// Makes values, and the tile IR that computes them at the current place.
/// Whatever is done to constants alone gives a constant and no IR.
class Builder : public Diagnostics {
public:
  /// Without a context, only constants can be made. `steps` counts the work
  /// done, and may be shared with other builders.
  Builder(mlir::MLIRContext *context, size_t &steps)
      : ops(context), steps(steps) {}

  bool canEmit() const { return ops.getContext() != nullptr; }

  /// Accounts for work, and fails once there has been too much or the stack is
  /// nearly full.
  LogicalResult spend(size_t cost = 1);

  // Values that exist only while compiling.

  llvm::StringRef save(llvm::StringRef text) { return text.copy(arena); }
  Extents save(ShapeRef shape) { return {shape.copy(arena)}; }
  Object save(std::shared_ptr<HostObject> object);
  FailureOr<Tile> makeLoose(Number number);
  FailureOr<Value> makeCompound(Compound::Kind kind,
                                llvm::ArrayRef<Value> items);
  FailureOr<Value> makeTuple(llvm::ArrayRef<Value> items) {
    return makeCompound(Compound::Tuple, items);
  }
  FailureOr<Value> makeShape(ShapeRef shape) {
    return makeTuple(llvm::to_vector<0>(llvm::map_range(shape, makeInteger)));
  }
  /// `value` with each tile and each array in it replaced, from left to right.
  Value mapLeaves(const Value &value,
                  llvm::function_ref<Value(const Value &)> replace);

  // IR.

  mlir::Location getLoc();
  /// A scalar type for rank 0.
  mlir::Type getType(DType dtype, ShapeRef shape = {});
  mlir::TypedAttr getAttr(const Tile &constant);
  template <typename Op, typename... Ts>
  Op create(Ts &&...arguments) {
    return Op::create(ops, getLoc(), std::forward<Ts>(arguments)...);
  }
  /// The IR of `tile`, which a constant does not have until it is asked for.
  mlir::Value materialize(const Tile &tile);
  mlir::Value materialize(const Tile &tile, ShapeRef shape) {
    return materialize(broadcast(tile, shape));
  }

  /// Makes the launch fail if the bool scalar
  /// `condition` is true.
  void failLaunchIf(const Tile &condition, const llvm::Twine &message);

  // Dtypes.

  /// Whether a kernel's argument can have the dtype.
  LogicalResult checkSupported(DType dtype);
  /// The dtype in which two operands meet.
  FailureOr<DType> promote(const Tile &left, const Tile &right);
  /// As `astype`. The result is never loose.
  FailureOr<Tile> convert(const Tile &tile, DType dtype);
  /// Refuses a constant that a float of at most 8 bits would saturate.
  LogicalResult checkUnsaturated(const Tile &tile, DType dtype);

  /// Converts only where promotion would. `role` names `tile` in an error.
  FailureOr<Tile> convertImplicitly(const Tile &tile, DType dtype,
                                    llvm::StringRef role);

  /// `result` with the `wide` that `compute` makes of `operands` in float64, if
  /// one of them has its own and the rest lose nothing. IR that ends up unused
  /// is listed in `spare`.
  FailureOr<Tile>
  addWide(Tile result, llvm::ArrayRef<Tile> operands,
          llvm::function_ref<FailureOr<Tile>(llvm::ArrayRef<Tile>)> compute);

  // Shapes. The last three take shapes that have been checked.

  /// Checks the rank and size of a shape whose extents are powers of two.
  LogicalResult checkSize(ShapeRef shape);
  FailureOr<Shape> getCommonShape(ShapeRef first, ShapeRef second);
  LogicalResult checkBroadcast(const Tile &tile, ShapeRef shape,
                               llvm::StringRef role);
  Tile broadcast(const Tile &tile, ShapeRef shape);
  Tile reshape(const Tile &tile, ShapeRef shape);
  Tile permute(const Tile &tile, ShapeRef axes);

  mlir::OpBuilder ops;
  /// The run-time branches and loops around the insertion point.
  unsigned regionDepth = 0;
  /// The kernel's own arrays, of which every other is a part.
  llvm::SmallVector<mlir::Value> arrayArguments;
  /// What computes each `Tile::wide`. It goes if nothing comes to use it.
  llvm::DenseSet<mlir::Value> spare;
  /// Whether the kernel has read a 32-bit stride.
  bool readsNarrowStrides = false;
  /// What this attempt goes by, and what the next would.
  Lessons lessons;
  Lessons learnt;
  /// Those of the function that is being evaluated.
  const Rules *rules = nullptr;
  /// The kernel, and what it is compiled for.
  HostFunction *kernel = nullptr;
  llvm::StringRef target;
  KernelHints hints;
  /// Inlines a call of anything that a kernel can call. The evaluator sets it.
  std::function<FailureOr<Value>(const Value &callee,
                                 llvm::ArrayRef<Value> arguments)>
      invoke;

private:
  mlir::Value emitConversion(const Tile &tile, DType dtype);

  size_t &steps;
  llvm::BumpPtrAllocator arena;
  llvm::SpecificBumpPtrAllocator<std::shared_ptr<HostObject>> objects;
  llvm::SmallDenseMap<const Source *, mlir::StringAttr> fileNames;
};

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_BUILDER_H
