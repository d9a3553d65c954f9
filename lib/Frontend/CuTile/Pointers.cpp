// Memory from outside the tile language: foreign pointers and multicast arrays.

#include "CuTile/Pointers.h"

#include "CuTile/CuTile.h"

#include "Builtins/Builtins.h"
#include "Values/Arithmetic.h"
#include "Values/Arrays.h"
#include "Values/Fold.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

static constexpr llvm::StringLiteral pointerClass = "tilec.foreign_pointer";

namespace {
/// The extents or the strides of an array.
struct Axes {
  llvm::SmallVector<mlir::Value> values;
  llvm::SmallVector<tile::Quantity> known;
};
} // namespace

/// An array that starts where `source` does.
static Array reinterpret(Builder &b, const Array &source, DType index,
                         const Axes &extents, const Axes &strides) {
  tile::ArrayType whole = getArrayType(source);
  ArrayRef<tile::Quantity> steps = strides.known;
  bool isPlain = steps.empty() ||
                 (steps.size() == 1 && steps[0].isExact && !steps[0].is(0));
  auto type = tile::ArrayType::get(
      whole.getContext(), whole.getElementType(), extents.known, steps,
      whole.getAlign(), getBitWidth(index), whole.getAliases(), !isPlain);
  mlir::Value zero = b.materialize(Tile::getConstant(false, DType::Int64));
  return {source.dtype,
          b.create<tile::SubarrayOp>(type, source.ir, zero, extents.values,
                                     strides.values)};
}

static FailureOr<Value> makePointer(Builder &b, const Array &address) {
  return b.makeCompound(Compound::View, {Named{pointerClass}, address});
}

FailureOr<Value> getForeignPointer(Builder &b, const Array &array) {
  return makePointer(b, reinterpret(b, array, DType::Int32, {}, {}));
}

const Array *asForeignPointer(const Value &value) {
  ArrayRef<Value> fields = getFields(value, pointerClass);
  return fields.empty() ? nullptr : fields[0].as<Array>();
}

/// Under the name that the host gives the same dtype.
static Value getPointerDType(Builder &b, DType pointee) {
  StringRef name =
      pointee == DType::Bool ? "bool_" : StringRef(getName(pointee));
  return Named{b.save((pointerClass + "[" + name + "]").str())};
}

FailureOr<Value> getPointerProperty(Builder &b, const Array &pointer,
                                    StringRef name) {
  if (name == "dtype")
    return getPointerDType(b, pointer.dtype);
  if (name == "ndim")
    return Value(Tile::getLoose(Integer(0)));
  return name == "shape" ? b.makeTuple({}) : Value(Undefined());
}

FailureOr<Value> selectPointer(Call &call) {
  Builder &b = call.b;
  Tile condition = TRY(getTruth(b, TRY(call.getScalar("cond"))));
  const Array *x = asForeignPointer(call.get("x"));
  const Array *y = asForeignPointer(call.get("y"));
  if (!y || y->dtype != x->dtype)
    return call.reject("y", "a foreign pointer to " +
                                std::string(getName(x->dtype)));
  if (condition.isConstant())
    return call.get(condition.is(0) ? "y" : "x");
  tile::ArrayType type = joinArrayTypes(getArrayType(*x), getArrayType(*y));
  mlir::Value first = weakenArray(b, *x, type);
  mlir::Value second = weakenArray(b, *y, type);
  return makePointer(b, {x->dtype, b.create<mlir::arith::SelectOp>(
                                       condition.ir, first, second)});
}

/// Widens `index` to the dtype of any of the items.
static LogicalResult checkAxes(Call &call, StringRef name, DType &index) {
  if (!call.get(name).as(Compound::Tuple))
    return call.reject(name, "a tuple");
  for (auto [axis, item] : llvm::enumerate(call.getItems(name))) {
    const auto *scalar = item.as<Tile>();
    if (!scalar || scalar->getRank() != 0 || !isSignedInteger(scalar->dtype))
      return call.reject(name, "signed integer scalars", axis);
    if (scalar->isConstant() && toInteger(scalar->number) < 0)
      return call.reject(name, "numbers from 0 up", axis);
    if (scalar->dtype == DType::Int64)
      index = DType::Int64;
  }
  return llvm::success();
}

static FailureOr<Axes> buildAxes(Call &call, StringRef name, DType index) {
  Builder &b = call.b;
  Axes axes;
  for (const Value &item : call.getItems(name)) {
    Tile scalar = TRY(b.convert(*item.as<Tile>(), index));
    // Bounds are compared without a sign, so a negative extent would be huge.
    if (name == "shape")
      scalar = TRY(
          buildBinary(b, Operator::Max, scalar, Tile::getLoose(Integer(0))));
    axes.values.push_back(b.materialize(scalar));
    axes.known.push_back(scalar.isConstant() ? tile::Quantity::exactly(int64_t(
                                                   toInteger(scalar.number)))
                                             : tile::Quantity());
  }
  return axes;
}

static FailureOr<Value> callFromForeign(Call &call) {
  const Array *pointer = asForeignPointer(call.get("pointer"));
  if (!pointer)
    return call.reject("pointer", "the foreign_pointer of an array");
  DType index = DType::Int32;
  TRY(checkAxes(call, "shape", index));
  TRY(checkAxes(call, "strides", index));
  size_t rank = call.getItems("shape").size();
  if (call.getItems("strides").size() != rank)
    return call.reject("strides", "as many items as 'shape'");
  Axes extents = TRY(buildAxes(call, "shape", index));
  Axes strides = TRY(buildAxes(call, "strides", index));
  return Value(reinterpret(call.b, *pointer, index, extents, strides));
}

static FailureOr<Value> callPointerDType(Call &call) {
  return getPointerDType(call.b, TRY(call.getDType("pointee_dtype")));
}

static FailureOr<Value> refuseMulticast(Call &call) {
  return call.b.fail(ErrorKind::Unsupported,
                     "multicast arrays are not supported; pass each peer's "
                     "buffer, and store to them in turn");
}

ArrayRef<Builtin> getPointerBuiltins() {
  static constexpr llvm::StringLiteral
      store = "array, index, tile, /, *, check_bounds=True, "
              "memory_order=MemoryOrder.RELAXED",
      update = "array, index, update, /, *, check_bounds=True, "
               "memory_order=MemoryOrder.RELAXED";
  static constexpr Builtin rows[] = {
      {"tilec.Array.from_foreign", "pointer, shape, strides", callFromForeign},
      {"tilec.foreign_pointer_dtype", "pointee_dtype", callPointerDType, true},
      {"tilec.multicast_store", store, refuseMulticast},
      {"tilec.multicast_atomic_store_add", update, refuseMulticast},
      {"tilec.multicast_atomic_store_min", update, refuseMulticast},
      {"tilec.multicast_atomic_store_max", update, refuseMulticast},
      {"tilec.multicast_atomic_store_and", update, refuseMulticast},
      {"tilec.multicast_atomic_store_or", update, refuseMulticast},
      {"tilec.multicast_atomic_store_xor", update, refuseMulticast}};
  return rows;
}

} // namespace tilec::frontend
