// Tiles on their way into and out of shared memory.

#include "Translator.h"

using namespace tilec;
using namespace tilec::tilegpu;

llvm::Type *Translator::getWordsType(unsigned bytes) {
  if (bytes <= 4)
    return b.getIntNTy(8 * bytes);
  return llvm::FixedVectorType::get(b.getInt32Ty(), bytes / 4);
}

llvm::Value *Translator::toWords(ValuesRef elements) {
  Values stored(elements);
  for (llvm::Value *&element : stored)
    if (element->getType()->isIntegerTy(1))
      element = b.CreateZExt(element, b.getInt8Ty());
  return pack(b, stored,
              getWordsType(stored.size() *
                           stored[0]->getType()->getScalarSizeInBits() / 8));
}

Values Translator::fromWords(llvm::Value *words, llvm::Type *element) {
  if (!element->isIntegerTy(1))
    return unpack(b, words, element);
  return llvm::map_to_vector(
      unpack(b, words, b.getInt8Ty()),
      [&](llvm::Value *byte) { return b.CreateIsNotNull(byte); });
}

Translator::SharedWindow Translator::getWindow(mlir::Value shared) {
  return {llvm::cast<SharedType>(shared.getType()), getScalar(shared),
          b.getInt32(0)};
}

/// An offset is the XOR of a part known at run time and a constant. Where the
/// two share no bit that is a sum, which the instruction adds for free.
llvm::Value *Translator::getAddress(const SharedWindow &window,
                                    const LinearMap &threads, Index element) {
  unsigned shift = llvm::Log2_32(tile::getElementBytes(window.type.getTile()));
  LinearMap bytes = window.type.getOffsets();
  for (uint32_t &column : bytes.columns)
    column <<= shift;
  uint32_t varying = bytes(threads).getSupport() | window.originBits << shift;
  llvm::Value *offset =
      b.CreateXor(applyToThread(bytes(threads)), bytes(element) & varying);
  offset = b.CreateXor(offset, b.CreateShl(window.origin, shift));
  return b.CreateInBoundsPtrAdd(b.CreateInBoundsPtrAdd(window.base, offset),
                                b.getInt32(bytes(element) & ~varying));
}

/// The bits of the index that get no offset.
static Index getRounds(SharedType type) {
  const LinearMap &offsets = type.getOffsets();
  return (offsets.getNumInputs() - 1) & ~offsets.invert(offsets.getSupport());
}

/// The registers of `layout` that take part in each round.
static RegisterLayout withinRound(RegisterLayout layout, Index rounds) {
  layout.registers = layout.registers.without(rounds);
  return layout;
}

llvm::Value *Translator::isInRound(const RegisterLayout &layout, Index rounds,
                                   Index round) {
  LinearMap threads = layout.getThreads();
  if (!threads.invert(rounds))
    return b.getTrue();
  return b.CreateICmpEQ(b.CreateAnd(thread, threads.invert(rounds)),
                        b.getInt32(threads.invert(round)));
}

void Translator::write(Registers tile, const SharedWindow &window,
                       Index round) {
  unsigned elementBytes = tile::getElementBytes(window.type.getTile());
  Index rounds = getRounds(window.type);
  llvm::Value *isActive = isInRound(tile.layout, rounds, round);
  // A matrix store takes the whole warp.
  bool movesMatrices =
      target.has(Feature::StoreMatrix) && !tile.layout.lanes.invert(rounds);
  SharedAccess access = planSharedAccess(
      {tile.layout, movesMatrices}, window.type.getOffsets(), elementBytes);
  emitIf(b, isActive, [&] {
    for (Index start : Registers(withinRound(tile.layout, rounds))
                           .getStarts(access.elements)) {
      llvm::Value *words = toWords(tile.get(start ^ round, access.elements));
      llvm::Value *address =
          getAddress(window, access.addresses + tile.layout.warps, start);
      if (access.kind == SharedAccess::Kind::Vector)
        b.CreateAlignedStore(
            words, address,
            llvm::Align(access.elements.getNumInputs() * elementBytes));
      else
        emitter.emitStoreMatrices(address, unpack(b, words, b.getInt32Ty()),
                                  access.kind ==
                                      SharedAccess::Kind::TransposedMatrices);
    }
    return Values();
  });
}

/// Whether `tile` is in the registers into which the last iteration loaded it.
static bool isPrefetched(mlir::Value tile) {
  auto carried = llvm::dyn_cast<mlir::BlockArgument>(skipRenamings(tile));
  auto loop =
      carried
          ? llvm::dyn_cast<mlir::scf::ForOp>(carried.getOwner()->getParentOp())
          : nullptr;
  mlir::Operation *next =
      loop ? loop.getTiedLoopYieldedValue(carried)->get().getDefiningOp()
           : nullptr;
  return next && isPrefetch(next);
}

Registers Translator::takeForWriting(mlir::Value value) {
  Registers tile = getRegisters(value);
  llvm::Type *element = tile.values[0]->getType();
  size_t perVector = maxVectorBytes / tile::getElementBytes(value.getType());
  if (isPrefetched(value))
    for (size_t first = 0; first + perVector <= tile.values.size();
         first += perVector)
      llvm::copy(fromWords(emitter.emitOpaque(toWords(
                               ValuesRef(tile.values).slice(first, perVector))),
                           element),
                 tile.values.begin() + first);
  return tile;
}

Registers Translator::read(const RegisterLayout &layout,
                           const SharedWindow &window, Index start) {
  llvm::Type *element = emitter.getType(window.type.getTile());
  unsigned elementBytes = tile::getElementBytes(window.type.getTile());
  SharedAccess access =
      planSharedAccess({layout, target.has(Feature::LoadMatrix)},
                       window.type.getOffsets(), elementBytes);
  unsigned bytes = access.elements.getNumInputs() * elementBytes;
  Registers tile(layout);
  for (Index first : tile.getStarts(access.elements)) {
    llvm::Value *address =
        getAddress(window, access.addresses + layout.warps, start ^ first);
    Values words;
    if (access.kind == SharedAccess::Kind::Vector)
      words = {b.CreateAlignedLoad(getWordsType(bytes), address,
                                   llvm::Align(bytes))};
    else
      words = emitter.emitLoadMatrices(
          address, bytes / 4,
          access.kind == SharedAccess::Kind::TransposedMatrices);
    Values elements;
    for (llvm::Value *word : words)
      elements.append(fromWords(word, element));
    tile.set(first, access.elements, elements);
  }
  return tile;
}

Values Translator::translateConvert(ConvertOp op) {
  SharedWindow window = getWindow(op.getScratch());
  Index rounds = getRounds(window.type);
  Registers source = takeForWriting(op.getSource()), result(getLayout(op));
  RegisterLayout part = withinRound(result.layout, rounds);
  for (Index round : getOutputs(LinearMap::ofBits(rounds))) {
    if (round != 0)
      emitBarrier();
    write(source, window, round);
    emitBarrier();
    // Every thread reads in every round, and keeps what it read in its own.
    llvm::Value *isOwn = isInRound(result.layout, rounds, round);
    Registers arrived = read(part, window);
    for (Index index : getOutputs(part.registers)) {
      llvm::Value *&element = result[index ^ round];
      element = element ? b.CreateSelect(isOwn, arrived[index], element)
                        : arrived[index];
    }
  }
  return result.values;
}
