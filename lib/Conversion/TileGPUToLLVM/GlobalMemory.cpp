// Loads, stores, gathers, scatters and asynchronous copies, a vector at a time.

#include "Translator.h"
#include "tilec/Dialect/Tile/Pointers.h"

using namespace tilec;
using namespace tilec::tilegpu;
using llvm::SmallVector;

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
Translator::locateTile(tile::AccessOpInterface access,
                       const LinearMap &vector) {
  mlir::Value tile = access.getMovedTile();
  ArrayValue array = getArray(access.getArray());
  bool inElements = access.countsElements();
  Registers registers(getLayout(tile));
  llvm::ArrayRef<int64_t> shape = getTileType(tile).getShape();
  SmallVector<Index> starts = registers.getStarts(vector);
  llvm::Value *ofThread = b.getInt64(0), *known = ofThread;
  Values offsets(starts.size(), b.getInt64(0)),
      masks(starts.size(), b.getTrue()), rooms(starts.size());
  // The last axis first, since its stride is most often 1.
  for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
    LinearMap coordinate = getCoordinate(shape, axis);
    llvm::Value *index = getScalar(access.getIndices()[axis]),
                *extent = array.extents[axis], *stride = array.strides[axis];
    llvm::Type *type = index->getType()->isIntegerTy(64) ? index->getType()
                                                         : extent->getType();
    extent = b.CreateSExt(extent, type);
    llvm::Value *start =
        getTileStart(b.CreateSExt(index, type), inElements ? 1 : shape[axis]);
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

    // With several steps, each is one comparison with a constant, unless the
    // tile may start before the array and end within it.
    bool comparesRoom = coordinate(starts.back()) != 0 && !inElements;
    auto *knownStart = llvm::dyn_cast<llvm::ConstantInt>(start),
         *knownExtent = llvm::dyn_cast<llvm::ConstantInt>(extent);
    bool isWhole =
        knownStart && knownExtent && !knownStart->isNegative() &&
        knownStart->getSExtValue() <= knownExtent->getSExtValue() - shape[axis];
    llvm::Value *room = b.CreateSub(
        extent, b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, first, extent));
    for (auto [element, offset, mask, left] :
         llvm::zip(starts, offsets, masks, rooms)) {
      Index step = coordinate(element);
      llvm::Value *distance = llvm::ConstantInt::get(type, step);
      offset =
          b.CreateAdd(offset, b.CreateMul(widen(b, stride), b.getInt64(step)));
      if (!isWhole)
        mask = b.CreateAnd(
            mask, comparesRoom
                      ? b.CreateICmpUGT(room, distance)
                      : b.CreateICmpULT(b.CreateAdd(first, distance), extent));
      if (getRaggedAxis(access) == axis)
        left = b.CreateSub(b.CreateSub(extent, first), distance);
    }
  }

  llvm::Value *first = advance(b, tile, array.pointer, ofThread);
  SmallVector<Location> locations;
  for (auto [element, offset, mask, room] :
       llvm::zip(starts, offsets, masks, rooms))
    locations.push_back(
        {element, advance(b, tile, advance(b, tile, first, offset), known),
         mask, room});
  if (emitter.hasBuffers())
    addBuffer(access, locations);
  return locations;
}

/// Whether the strides that the tile spans are known, and short enough.
static bool isShortTile(tile::AccessOpInterface access) {
  mlir::RankedTensorType tile = getTileType(access.getMovedTile());
  int64_t limit = GPUEmitter::bufferBytes / tile::getElementBytes(tile) /
                  std::max<int64_t>(tile.getRank(), 1);
  return llvm::all_of(
      llvm::zip(tile.getShape(), access.getArray().getType().getStrides()),
      [&](auto axis) {
        auto [size, stride] = axis;
        return size == 1 || (stride.isExact && stride.value >= 0 &&
                             stride.value < limit / size);
      });
}

/// Whether the tile is in memory that a buffer holds all of, and its first
/// element is the lowest that is accessed.
static bool isInShortMemory(tile::AccessOpInterface access,
                            const tile::IndexFacts &facts) {
  auto part = access.getArray().getDefiningOp<tile::SubarrayOp>();
  auto areNonNegative = [&](mlir::ValueRange values) {
    return llvm::all_of(
        values, [&](mlir::Value x) { return facts.get(x).isNonNegative; });
  };
  return part && tile::isThroughShortPointer(part) &&
         areNonNegative(part.getStrides()) &&
         (!access.countsElements() || areNonNegative(access.getIndices()));
}

/// A buffer starts at the tile's first element, so only the tile must fit in
/// it, and not the array. A single element needs none, and LLVM moves a plain
/// access more freely.
void Translator::addBuffer(tile::AccessOpInterface access,
                           llvm::MutableArrayRef<Location> locations) {
  if (!isShortTile(access) && !isInShortMemory(access, facts))
    return;
  mlir::Value tile = access.getMovedTile();
  llvm::ArrayRef<int64_t> shape = getTileType(tile).getShape();
  RegisterLayout layout = getLayout(tile);
  if (!layout.getSupport())
    return;

  ArrayValue array = getArray(access.getArray());
  llvm::Value *origin = b.getInt64(0), *ofThread = b.getInt32(0);
  Values ofRegister(locations.size(), b.getInt32(0));
  for (auto [axis, size] : llvm::enumerate(shape)) {
    origin = b.CreateAdd(
        origin,
        b.CreateMul(
            widen(b, getScalar(access.getIndices()[axis])),
            b.CreateMul(widen(b, array.strides[axis]),
                        b.getInt64(access.countsElements() ? 1 : size))));
    LinearMap coordinate = getCoordinate(shape, axis);
    llvm::Value *bytes =
        b.CreateMul(b.CreateTrunc(array.strides[axis], b.getInt32Ty()),
                    b.getInt32(tile::getElementBytes(tile.getType())));
    ofThread = b.CreateAdd(
        ofThread,
        b.CreateMul(applyToThread(coordinate(layout.getThreads())), bytes));
    for (auto [offset, at] : llvm::zip(ofRegister, locations))
      offset = b.CreateAdd(
          offset, b.CreateMul(bytes, b.getInt32(coordinate(at.element))));
  }
  llvm::Value *buffer = advance(b, tile, array.pointer, origin);
  for (auto [offset, at] : llvm::zip(ofRegister, locations)) {
    at.buffer = buffer;
    at.offset = b.CreateAdd(ofThread, offset);
  }
}

Translator::Location Translator::locateElement(tile::AccessOpInterface access,
                                               Index element) {
  ArrayValue array = getArray(access.getArray());
  mlir::Value mask = access.getMaskOrNull();
  Location at{element, array.pointer,
              mask ? getElement(mask, element) : b.getTrue()};
  for (auto [axis, indices, extent, stride] :
       llvm::enumerate(access.getIndices(), array.extents, array.strides)) {
    llvm::Value *index = getElement(indices, element), *end = extent;
    at.address = advance(b, access.getMovedTile(), at.address,
                         b.CreateMul(widen(b, index), widen(b, stride)));
    if (!access.checksBounds())
      continue;
    if (index->getType() != end->getType()) {
      index = widen(b, index);
      end = widen(b, end);
    }
    at.isInside = b.CreateAnd(at.isInside, b.CreateICmpULT(index, end));
    if (getRaggedAxis(access) == axis)
      at.room = b.CreateSub(end, index);
  }
  return at;
}

SmallVector<Translator::Location>
Translator::locate(tile::AccessOpInterface access, const LinearMap &vector) {
  if (!access.isScattered())
    return locateTile(access, vector);
  return llvm::map_to_vector(
      Registers(getLayout(access.getMovedTile())).getStarts(vector),
      [&](Index element) { return locateElement(access, element); });
}

Values Translator::translateLoad(tile::AccessOpInterface op) {
  Registers tile(getLayout(op->getResult(0)));
  llvm::Type *element = emitter.getType(op->getResult(0).getType());
  if (auto gather = llvm::dyn_cast<tile::GatherOp>(*op))
    tile = spread(gather.getPadding(), tile.layout);
  else if (mlir::Attribute padding =
               llvm::cast<tile::LoadOp>(*op).getPaddingAttr())
    llvm::fill(tile.values, emitter.getConstant(padding));
  else
    llvm::fill(tile.values, llvm::Constant::getNullValue(element));

  auto [known, isNew] = constantArrays.try_emplace(op.getArray());
  if (isNew)
    known->second = !tile::mayBeWritten(known->first, kernel);
  bool isConstant = known->second;
  LinearMap vector = tile.layout.getRunInRegisters(getVector(op));
  SmallVector<Location> locations = locate(op, vector);
  // Any earlier, it would need other registers than the last tile's, and be
  // waited for and copied. Any later, it would overlap nothing.
  bool isPinned = isPrefetch(op);
  if (isPinned)
    emitter.emitSchedulingFence();
  for (const Location &at : locations) {
    llvm::Value *padding = toWords(tile.get(at.element, vector));
    llvm::Value *words =
        at.buffer
            ? emitter.emitBufferLoad(at.buffer, at.offset, at.isInside, padding)
            : emitter.emitLoad(at.address, at.isInside, padding, isConstant);
    tile.set(at.element, vector, fromWords(words, element));
  }
  if (isPinned)
    emitter.emitSchedulingFence();
  return tile.values;
}

llvm::Value *Translator::isFirstCopy(const RegisterLayout &layout) {
  uint32_t copies = 0;
  LinearMap threads = layout.getThreads();
  for (auto [bit, column] : llvm::enumerate(threads.columns))
    copies |= uint32_t(column == 0) << bit;
  return b.CreateIsNull(b.CreateAnd(thread, copies));
}

void Translator::translateStore(tile::AccessOpInterface op) {
  Registers tile = getRegisters(op.getMovedTile());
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
  unsigned elementBytes = tile::getElementBytes(window.type.getTile()),
           length = vector.getNumInputs();
  for (const Location &at :
       locate(llvm::cast<tile::AccessOpInterface>(op.getAccess()), vector)) {
    llvm::Value *elements = b.getInt32(length);
    if (at.room)
      elements = b.CreateTrunc(
          b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, at.room,
                                  b.CreateZExt(elements, at.room->getType())),
          b.getInt32Ty());
    emitter.emitCopy(
        getAddress(window, layout.getThreads(), at.element), at.address,
        b.CreateSelect(b.CreateAnd(at.isInside, getScalar(op.getEnabled())),
                       b.CreateMul(elements, b.getInt32(elementBytes)),
                       b.getInt32(0)),
        length * elementBytes);
  }
}
