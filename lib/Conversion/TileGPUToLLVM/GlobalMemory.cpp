// Loads, stores, gathers, scatters and asynchronous copies, a vector at a time.

#include "Translator.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace tilec;
using namespace tilec::tilegpu;
using llvm::SmallVector;
using mlir::Operation;

static llvm::Value *widen(llvm::IRBuilderBase &b, llvm::Value *index) {
  return b.CreateSExt(index, b.getInt64Ty());
}

static llvm::Value *advance(llvm::IRBuilderBase &b, mlir::Value tile,
                            llvm::Value *address, llvm::Value *elements) {
  return b.CreateGEP(b.getIntNTy(8 * tile::getElementBytes(tile.getType())),
                     address, elements);
}

/// An address is the sum of three offsets: the tile's, which is the same in all
/// threads; the thread's, which is the same in all iterations of a loop; and
/// the register's, which is both. Bounds are compared in the same three parts.
SmallVector<Translator::Location>
Translator::locateTile(mlir::Value operand, mlir::ValueRange indices,
                       mlir::Value tile, const LinearMap &vector) {
  ArrayValue array = getArray(operand);
  Registers registers(getLayout(tile));
  llvm::ArrayRef<int64_t> shape = getTileType(tile).getShape();
  llvm::Value *tileOffset = b.getInt64(0), *threadOffset = b.getInt64(0);
  SmallVector<LinearMap> coordinates;
  Values room;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    SmallVector<int64_t> alone(shape.size(), 1);
    alone[axis] = size;
    coordinates.push_back(getProjection(shape, alone));
    llvm::Value *own =
        applyToThread(coordinates.back()(registers.layout.getThreads()));
    llvm::Value *index = getScalar(indices[axis]),
                *extent = array.extents[axis];
    llvm::Value *stride = widen(b, array.strides[axis]);
    tileOffset = b.CreateAdd(
        tileOffset,
        b.CreateMul(widen(b, index), b.CreateMul(stride, b.getInt64(size))));
    threadOffset =
        b.CreateAdd(threadOffset, b.CreateMul(widen(b, own), stride));

    // Tiles are compared before they are scaled, which could overflow.
    llvm::Type *type = index->getType()->isIntegerTy(64) ? index->getType()
                                                         : extent->getType();
    auto constant = [&](int64_t value) {
      return llvm::ConstantInt::get(type, value);
    };
    index = b.CreateSExt(index, type);
    extent = b.CreateSExt(extent, type);
    unsigned shift = llvm::Log2_64(size);
    llvm::Value *tiles =
        b.CreateLShr(b.CreateAdd(extent, constant(size - 1)), shift);
    llvm::Value *left = b.CreateSelect(
        b.CreateICmpULT(index, tiles),
        b.CreateSub(extent, b.CreateShl(index, shift)), constant(0));
    room.push_back(b.CreateSub(left, b.CreateSExt(own, type)));
  }

  llvm::Value *first = advance(
      b, tile, advance(b, tile, array.pointer, threadOffset), tileOffset);
  return llvm::map_to_vector(
      registers.getStarts(vector), [&](Index element) -> Location {
        llvm::Value *offset = b.getInt64(0), *isInside = b.getTrue();
        for (auto [coordinate, stride, left] :
             llvm::zip(coordinates, array.strides, room)) {
          Index step = coordinate(element);
          offset = b.CreateAdd(offset,
                               b.CreateMul(widen(b, stride), b.getInt64(step)));
          isInside = b.CreateAnd(
              isInside, b.CreateICmpSGT(left, llvm::ConstantInt::get(
                                                  left->getType(), step)));
        }
        return {element, advance(b, tile, first, offset), isInside};
      });
}

template <typename Op>
SmallVector<Translator::Location>
Translator::locateElements(Op op, const LinearMap &vector) {
  mlir::Value tile = getMovedTile(op);
  ArrayValue array = getArray(op.getArray());
  Registers mask(getLayout(tile));
  if (op.getMask())
    mask = getRegisters(op.getMask());
  auto indices =
      llvm::map_to_vector<2>(op.getIndices(), [&](mlir::Value index) {
        return spread(index, mask.layout);
      });
  return llvm::map_to_vector(
      mask.getStarts(vector), [&](Index element) -> Location {
        llvm::Value *address = array.pointer,
                    *isInside = op.getMask() ? mask[element] : b.getTrue();
        for (auto [all, extent, stride] :
             llvm::zip(indices, array.extents, array.strides)) {
          llvm::Value *index = all[element];
          address = advance(b, tile, address,
                            b.CreateMul(widen(b, index), widen(b, stride)));
          if (op.getUnchecked())
            continue;
          bool isNarrow = index->getType() == extent->getType();
          isInside = b.CreateAnd(
              isInside,
              isNarrow ? b.CreateICmpULT(index, extent)
                       : b.CreateICmpULT(widen(b, index), widen(b, extent)));
        }
        return {element, address, isInside};
      });
}

SmallVector<Translator::Location> Translator::locate(Operation *access,
                                                     const LinearMap &vector) {
  return llvm::TypeSwitch<Operation *, SmallVector<Location>>(access)
      .Case<tile::LoadOp, tile::StoreOp>([&](auto op) {
        return locateTile(op.getArray(), op.getIndices(), getMovedTile(op),
                          vector);
      })
      .Case<tile::GatherOp, tile::ScatterOp, tile::AtomicOp>(
          [&](auto op) { return locateElements(op, vector); });
}

Values Translator::translateLoad(Operation *op) {
  Registers tile(getLayout(op->getResult(0)));
  llvm::Type *element = emitter.getType(op->getResult(0).getType());
  if (auto gather = llvm::dyn_cast<tile::GatherOp>(op))
    tile = spread(gather.getPadding(), tile.layout);
  else if (mlir::Attribute padding =
               llvm::cast<tile::LoadOp>(op).getPaddingAttr())
    llvm::fill(tile.values, emitter.getConstant(padding));
  else
    llvm::fill(tile.values, llvm::Constant::getNullValue(element));

  bool isConstant = !tile::mayBeWritten(tile::getReadArray(op), kernel);
  LinearMap vector = tile.layout.getRunInRegisters(getVector(op));
  for (auto [start, address, isInside] : locate(op, vector)) {
    llvm::Value *words = emitter.emitLoad(
        address, isInside, toWords(tile.get(start, vector)), isConstant);
    tile.set(start, vector, fromWords(words, element));
  }
  return tile.values;
}

llvm::Value *Translator::isFirstCopy(const RegisterLayout &layout) {
  uint32_t copies = 0;
  LinearMap threads = layout.getThreads();
  for (auto [bit, column] : llvm::enumerate(threads.columns))
    copies |= uint32_t(column == 0) << bit;
  return b.CreateIsNull(b.CreateAnd(thread, copies));
}

void Translator::translateStore(Operation *op) {
  Registers tile = getRegisters(getMovedTile(op));
  llvm::Value *isFirst = isFirstCopy(tile.layout);
  LinearMap vector = tile.layout.getRunInRegisters(getVector(op));
  for (auto [start, address, isInside] : locate(op, vector))
    emitter.emitStore(address, b.CreateAnd(isInside, isFirst),
                      toWords(tile.get(start, vector)));
}

void Translator::translateCopy(CopyAsyncOp op) {
  RegisterLayout layout = getLayout(op.getAccess()->getResult(0));
  SharedWindow window = getWindow(op.getTarget());
  LinearMap vector = getCopyVector(op.getAccess(), window.type);
  unsigned bytes =
      vector.getNumInputs() * tile::getElementBytes(window.type.getTile());
  for (auto [start, address, isInside] : locate(op.getAccess(), vector))
    emitter.emitCopy(getAddress(window, layout.getThreads(), start), address,
                     b.CreateAnd(isInside, getScalar(op.getEnabled())), bytes);
}
