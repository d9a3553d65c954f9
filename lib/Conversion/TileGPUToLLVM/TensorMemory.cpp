// Tiles on their way into and out of tensor memory, and the products there. A
// buffer's value is its first column, counted from that of the allocation.

#include "Translator.h"
#include "tilec/Conversion/Common/ControlFlow.h"
#include "tilec/Conversion/TileGPUToLLVM/TensorEmitter.h"

using namespace tilec;
using namespace tilec::tilegpu;

constexpr unsigned wordBytes = 4;

unsigned Translator::countTensorColumns() {
  uint64_t bytes = 32 * wordBytes;
  kernel.walk([&](AllocOp alloc) {
    if (isInTensorMemory(alloc))
      bytes = std::max(bytes, *alloc.getOffset() + alloc.getBytes());
  });
  return std::bit_ceil(bytes) / wordBytes;
}

/// From an index to its offset along a lane, in bytes.
static LinearMap getOffsets(mlir::Value buffer) {
  auto type = llvm::cast<SharedType>(buffer.getType());
  LinearMap bytes = type.getOffsets();
  for (uint32_t &column : bytes.columns)
    column *= tile::getElementBytes(type.getTile());
  return bytes;
}

llvm::Value *Translator::getTensorAddress(mlir::Value buffer, uint32_t bytes) {
  return b.CreateAdd(b.CreateAdd(tensorMemory, getScalar(buffer)),
                     b.getInt32(bytes / wordBytes));
}

void Translator::forEachTransfer(
    mlir::Value buffer, const RegisterLayout &layout,
    llvm::function_ref<void(llvm::Value *, Index, const LinearMap &, unsigned)>
        move) {
  // Short enough that the work on one part can start while the next one moves.
  constexpr unsigned mostBytes = 32 * wordBytes;
  LinearMap offsets = getOffsets(buffer), run;
  for (uint32_t bytes = tile::getElementBytes(getTileType(buffer));
       bytes < mostBytes && layout.registers.contains(offsets.invert(bytes));
       bytes *= 2)
    run.columns.push_back(offsets.invert(bytes));

  LinearMap ofWarp = offsets(layout.warps);
  for (uint32_t &column : ofWarp.columns)
    column /= wordBytes;
  ofWarp.columns[0] = target.getLanes() << 16;
  ofWarp.columns[1] = target.getLanes() << 17;
  llvm::Value *first =
      b.CreateAdd(getTensorAddress(buffer, 0), apply(ofWarp, getWarp()));
  for (Index start : Registers(layout).getStarts(run))
    move(b.CreateAdd(first, b.getInt32(offsets(start) / wordBytes)), start, run,
         offsets(layout.lanes.columns.back()) / wordBytes);
}

Values Translator::translateTensorRead(ReadOp op) {
  Registers tile(getLayout(op));
  forEachTransfer(
      op.getSource(), tile.layout,
      [&](llvm::Value *address, Index start, const LinearMap &run,
          unsigned split) {
        Values elements;
        for (llvm::Value *word : emitter.getTensor().emitLoad(
                 address,
                 run.getNumInputs() * tile::getElementBytes(op.getType()) /
                     wordBytes,
                 split))
          elements.append(fromWords(word, emitter.getType(op.getType())));
        tile.set(start, run, elements);
      });
  return tile.values;
}

void Translator::translateTensorWrite(WriteOp op) {
  Registers tile = getRegisters(op.getValue());
  size_t perWord = wordBytes / tile::getElementBytes(op.getValue().getType());
  // Warps of a later group would write copies to the first one's lanes.
  uint32_t copies = 0;
  for (auto [bit, column] :
       llvm::drop_begin(llvm::enumerate(tile.layout.warps.columns), 2))
    copies |= uint32_t(column == 0) << bit;
  emitIf(
      b, copies ? b.CreateIsNull(b.CreateAnd(getWarp(), copies)) : b.getTrue(),
      [&] {
        forEachTransfer(
            op.getTarget(), tile.layout,
            [&](llvm::Value *address, Index start, const LinearMap &run,
                unsigned split) {
              Values elements = tile.get(start, run), words;
              for (size_t first = 0; first < elements.size(); first += perWord)
                words.push_back(
                    toWords(ValuesRef(elements).slice(first, perWord)));
              emitter.getTensor().emitStore(address, words, split);
            });
        emitter.getTensor().emitWaitForStores();
        return Values();
      });
}

void Translator::emitTensorProducts(TensorMmaOp op, Index depths,
                                    llvm::Value *round) {
  InstructionAttr instruction = op.getInstruction();
  int64_t m = getTileType(op.getAcc()).getDimSize(0),
          n = getTileType(op.getAcc()).getDimSize(1),
          k = getTileType(op.getLhs()).getDimSize(1);
  unsigned width = getInstructionWidth(instruction, {}, n);
  // The bytes from the start of a buffer to this round's part of it.
  auto skip = [&](mlir::Value buffer, unsigned depthAxis) {
    auto type = llvm::cast<SharedType>(buffer.getType());
    LinearMap along =
        LinearMap::ofBits(getAxisBits(type.getTile().getShape(), depthAxis));
    along = along.without(
        along.take(along.size() - llvm::Log2_64(k / depths)).getSupport());
    return apply((type.getInTensorMemory() ? getOffsets(buffer)
                                           : getPlainOffsets(type))(along),
                 round);
  };
  auto locate = [&](mlir::Value buffer, unsigned depthAxis, Index element) {
    return b.CreateAdd(
        getTensorAddress(buffer, getOffsets(buffer)(element)),
        b.CreateLShr(skip(buffer, depthAxis), llvm::Log2_32(wordBytes)));
  };
  auto locateScales = [&](unsigned side, Index element) {
    mlir::Value buffer = op.getScales()[side];
    return TensorProduct::Scales{locate(buffer, 1 - side, element),
                                 getOffsets(buffer)(element) % wordBytes};
  };
  auto locateShared = [&](mlir::TypedValue<SharedType> buffer,
                          unsigned depthAxis) {
    return locatePanels(
        buffer.getType(),
        b.CreateInBoundsPtrAdd(getScalar(buffer), skip(buffer, depthAxis)),
        depthAxis);
  };
  auto rhs = locateShared(op.getRhs(), 0);
  auto lhs =
      isInTensorMemory(op.getLhs()) ? nullptr : locateShared(op.getLhs(), 1);
  llvm::Value *adds =
      b.CreateOr(getScalar(op.getAdds()), b.CreateIsNotNull(round));

  for (Index depth = 0; depth < depths; depth += instruction.getK())
    for (Index row = 0; row < m; row += instruction.getM())
      for (Index column = 0; column < n; column += width) {
        TensorProduct product{
            instruction, width,
            getTensorAddress(op.getAcc(),
                             getOffsets(op.getAcc())(row * n + column)),
            depth == 0 ? adds : b.getTrue()};
        if (lhs)
          product.lhs = lhs(row * k + depth);
        else
          product.lhsAddress = locate(op.getLhs(), 1, row * k + depth);
        product.rhs = rhs(depth * n / blocksOfProduct + column);
        if (instruction.getScales()) {
          Index count = getTileType(op.getScales()[0]).getDimSize(1),
                block = depth * count / k;
          product.scales = {locateScales(0, row * count + block),
                            locateScales(1, block * n + column)};
        }
        emitter.getTensor().emitProduct(product, blocksOfProduct);
      }
}

/// A deep product is a loop, since an assembler would keep all the descriptors
/// that do not change in registers, of which a single thread has few.
void Translator::translateTensorMma(TensorMmaOp op) {
  constexpr int64_t mostSteps = 8;
  int64_t k = getTileType(op.getLhs()).getDimSize(1),
          depths = std::min(k, mostSteps * op.getInstruction().getK());
  emitIf(b, isLeader(), [&] {
    if (depths == k) {
      emitTensorProducts(op, depths, b.getInt32(0));
      return Values();
    }
    return emitFor(b, b.getInt32(0), b.getInt32(k / depths), b.getInt32(1), {},
                   [&](llvm::Value *round, ValuesRef) {
                     emitter.getTensor().keepLoopRolled();
                     emitTensorProducts(op, depths, round);
                     return Values();
                   });
  });
}
