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

/// From an index into a tile to its coordinate along `axis`.
static LinearMap getCoordinate(Shape shape, unsigned axis) {
  SmallVector<int64_t> alone(shape.size(), 1);
  alone[axis] = shape[axis];
  return getProjection(shape, alone);
}

/// A tile's number is clamped before it is scaled, which could overflow. As an
/// unsigned number, the result is then past every extent.
llvm::Value *Translator::getTileStart(llvm::Value *index, int64_t size) {
  if (size == 1)
    return index;
  llvm::APInt limit =
      llvm::APInt::getSignMask(index->getType()->getIntegerBitWidth());
  unsigned shift = llvm::Log2_64(size);
  limit.lshrInPlace(shift);
  if (auto *number = llvm::dyn_cast<llvm::ConstantInt>(index))
    return b.getInt(llvm::APIntOps::umin(number->getValue(), limit) << shift);
  return b.CreateShl(
      b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, index, b.getInt(limit)),
      shift);
}

/// An address is that of the thread's first element, plus an offset for the
/// register that is the same in all threads and in all iterations of a loop.
SmallVector<Translator::Location>
Translator::locateTile(mlir::Value operand, mlir::ValueRange indices,
                       mlir::Value tile, const LinearMap &vector) {
  ArrayValue array = getArray(operand);
  Registers registers(getLayout(tile));
  llvm::ArrayRef<int64_t> shape = getTileType(tile).getShape();
  SmallVector<Index> starts = registers.getStarts(vector);
  llvm::Value *ofThread = b.getInt64(0), *known = ofThread;
  Values offsets(starts.size(), b.getInt64(0)),
      masks(starts.size(), b.getTrue());
  // The last axis first, since its stride is most often 1.
  for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
    LinearMap coordinate = getCoordinate(shape, axis);
    llvm::Value *index = getScalar(indices[axis]),
                *extent = array.extents[axis], *stride = array.strides[axis];
    llvm::Type *type = index->getType()->isIntegerTy(64) ? index->getType()
                                                         : extent->getType();
    extent = b.CreateSExt(extent, type);
    llvm::Value *start = getTileStart(b.CreateSExt(index, type), shape[axis]);
    llvm::Value *within = b.CreateZExt(
        applyToThread(coordinate(registers.layout.getThreads())), type);
    llvm::Value *first = b.CreateAdd(start, within);
    // Tiles at constant numbers share an address, and differ in an immediate.
    bool isKnown =
        llvm::isa<llvm::Constant>(start) && llvm::isa<llvm::Constant>(stride);
    if (isKnown)
      known = emitter.emitAddScaled(known, start, stride);
    ofThread =
        emitter.emitAddScaled(ofThread, isKnown ? within : first, stride);

    // With several steps, each is one comparison with a constant.
    bool steps = coordinate(starts.back()) != 0;
    llvm::Value *room = b.CreateSub(
        extent, b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, first, extent));
    for (auto [element, offset, mask] : llvm::zip(starts, offsets, masks)) {
      Index step = coordinate(element);
      offset =
          b.CreateAdd(offset, b.CreateMul(widen(b, stride), b.getInt64(step)));
      mask = b.CreateAnd(
          mask, steps
                    ? b.CreateICmpUGT(room, llvm::ConstantInt::get(type, step))
                    : b.CreateICmpULT(first, extent));
    }
  }

  llvm::Value *first = advance(b, tile, array.pointer, ofThread);
  SmallVector<Location> locations;
  for (auto [element, offset, mask] : llvm::zip(starts, offsets, masks))
    locations.push_back(
        {element, advance(b, tile, advance(b, tile, first, offset), known),
         mask});
  if (emitter.hasBuffers())
    addBuffer(operand, indices, tile, locations);
  return locations;
}

/// A buffer starts at the tile's first element, so only the tile must fit in
/// it, and not the array. That is sure only if the strides that it spans are
/// known. A single element needs none, and LLVM moves a plain access more
/// freely.
void Translator::addBuffer(mlir::Value operand, mlir::ValueRange indices,
                           mlir::Value tile,
                           llvm::MutableArrayRef<Location> locations) {
  auto type = llvm::cast<tile::ArrayType>(operand.getType());
  llvm::ArrayRef<int64_t> shape = getTileType(tile).getShape();
  int64_t elementBytes = tile::getElementBytes(tile.getType());
  int64_t limit = GPUEmitter::bufferBytes / elementBytes /
                  std::max<int64_t>(std::ssize(shape), 1);
  for (auto [size, stride] : llvm::zip(shape, type.getStrides()))
    if (size > 1 &&
        !(stride.isExact && stride.value >= 0 && stride.value < limit / size))
      return;
  RegisterLayout layout = getLayout(tile);
  if (!layout.getSupport())
    return;

  ArrayValue array = getArray(operand);
  llvm::Value *origin = b.getInt64(0), *ofThread = b.getInt32(0);
  SmallVector<uint32_t> ofRegister(locations.size());
  for (auto [axis, size] : llvm::enumerate(shape)) {
    origin = b.CreateAdd(origin,
                         b.CreateMul(widen(b, getScalar(indices[axis])),
                                     b.CreateMul(widen(b, array.strides[axis]),
                                                 b.getInt64(size))));
    LinearMap coordinate = getCoordinate(shape, axis);
    uint32_t bytes = type.getStrides()[axis].value * elementBytes;
    ofThread = b.CreateAdd(
        ofThread, b.CreateMul(applyToThread(coordinate(layout.getThreads())),
                              b.getInt32(bytes)));
    for (auto [offset, at] : llvm::zip(ofRegister, locations))
      offset += coordinate(at.element) * bytes;
  }
  llvm::Value *buffer = advance(b, tile, array.pointer, origin);
  for (auto [offset, at] : llvm::zip(ofRegister, locations)) {
    at.buffer = buffer;
    at.offset = b.CreateAdd(ofThread, b.getInt32(offset));
  }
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

  auto [known, isNew] = constantArrays.try_emplace(tile::getReadArray(op));
  if (isNew)
    known->second = !tile::mayBeWritten(known->first, kernel);
  bool isConstant = known->second;
  LinearMap vector = tile.layout.getRunInRegisters(getVector(op));
  for (const Location &at : locate(op, vector)) {
    llvm::Value *padding = toWords(tile.get(at.element, vector));
    llvm::Value *words =
        at.buffer
            ? emitter.emitBufferLoad(at.buffer, at.offset, at.isInside, padding)
            : emitter.emitLoad(at.address, at.isInside, padding, isConstant);
    tile.set(at.element, vector, fromWords(words, element));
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
  for (const Location &at : locate(op, vector)) {
    llvm::Value *enabled = b.CreateAnd(at.isInside, isFirst),
                *words = toWords(tile.get(at.element, vector));
    if (at.buffer)
      emitter.emitBufferStore(at.buffer, at.offset, enabled, words);
    else
      emitter.emitStore(at.address, enabled, words);
  }
}

void Translator::translateCopy(CopyAsyncOp op) {
  RegisterLayout layout = getLayout(op.getAccess()->getResult(0));
  SharedWindow window = getWindow(op.getTarget());
  LinearMap vector = getCopyVector(op.getAccess(), window.type);
  unsigned bytes =
      vector.getNumInputs() * tile::getElementBytes(window.type.getTile());
  for (const Location &at : locate(op.getAccess(), vector))
    emitter.emitCopy(
        getAddress(window, layout.getThreads(), at.element), at.address,
        b.CreateAnd(at.isInside, getScalar(op.getEnabled())), bytes);
}
