#ifndef TILEC_LIB_CONVERSION_TILEGPUTOLLVM_TRANSLATOR_H
#define TILEC_LIB_CONVERSION_TILEGPUTOLLVM_TRANSLATOR_H

#include "tilec/Conversion/Common/KernelArguments.h"
#include "tilec/Conversion/Common/LineTable.h"
#include "tilec/Conversion/TileGPUToLLVM/AsyncEmitter.h"
#include "tilec/Conversion/TileGPUToLLVM/Translation.h"
#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/TileGPU/Roles.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace tilec::tilegpu {

/// One thread's share of a tile. Elements are named by the part of their index
/// that the register decides, so the order of registers never matters.
struct Registers {
  explicit Registers(const RegisterLayout &layout, ValuesRef values = {})
      : layout(layout), values(values) {
    this->values.resize(layout.registers.getNumInputs());
  }

  llvm::Value *&operator[](Index index) {
    return values[layout.registers.invert(index)];
  }

  /// The elements `start ^ group(0)`, `start ^ group(1)` and so on.
  Values get(Index start, const LinearMap &group);
  void set(Index start, const LinearMap &group, ValuesRef elements);

  /// The first element of each such group.
  llvm::SmallVector<Index> getStarts(const LinearMap &group) const;

  RegisterLayout layout;
  Values values;
};

/// Every output of `map`, in the order of its inputs.
llvm::SmallVector<Index> getOutputs(const LinearMap &map);

/// From an index to its offset in bytes, as if no pieces were swapped.
LinearMap getPlainOffsets(SharedType type);

/// Writes the code of one thread. A scalar is one LLVM value, a tile one for
/// each register, shared memory its address, and an array its pointer, extents
/// and strides.
class Translator {
public:
  Translator(tile::KernelOp kernel, llvm::IRBuilderBase &builder,
             GPUEmitter &emitter)
      : kernel(kernel), target(getTarget(kernel)), b(builder), emitter(emitter),
        facts(kernel) {}

  std::vector<TensorMap> run(llvm::StringRef entry, llvm::Module &module);

private:
  // Translator.cpp
  void translate(mlir::Operation *op);
  /// Whether one instruction does it for two registers.
  bool isPairedFloatOp(mlir::Operation *op) const;
  Values translateElementwise(mlir::Operation *op);
  Index findRepeats(mlir::Value tile) const;
  Values translateView(mlir::Operation *op, Index start = 0);
  Values translateSubarray(tile::SubarrayOp op);
  Values translateIota(tile::IotaOp op);
  /// A launch's grid counts clusters, which lie along x.
  llvm::Value *countInClusters(llvm::Value *blocks, unsigned axis);
  llvm::Value *getBlockId(unsigned axis) {
    return countInClusters(emitter.emitBlockId(axis), axis);
  }

  ArrayValue getArray(mlir::Value array) const;
  llvm::Value *getScalar(mlir::Value value) const {
    return values.at(value).front();
  }
  Values getScalars(mlir::ValueRange scalars) const;
  Registers getRegisters(mlir::Value tile) const {
    return Registers(getLayout(tile), values.at(tile));
  }
  /// One element of a tile, or a scalar.
  llvm::Value *getElement(mlir::Value value, Index index) const;
  /// The elements of `tile` if it is one, or copies of a scalar.
  Registers spread(mlir::Value value, const RegisterLayout &layout) const;

  /// `map(input)` at run time, and the same for this thread's number.
  llvm::Value *apply(const LinearMap &map, llvm::Value *input);
  llvm::Value *applyToThread(const LinearMap &map);

  // Interleaving.cpp
  /// All but its terminator.
  void translateBlock(mlir::Block &block);
  void translateRun(llvm::iterator_range<mlir::Block::iterator> run);

  // ControlFlow.cpp
  void translateFor(mlir::scf::ForOp op);
  void translateWhile(mlir::scf::WhileOp op);
  void translateIf(mlir::scf::IfOp op);
  Values translateRegion(mlir::Region &region, ValuesRef arguments);
  Values flatten(mlir::ValueRange sources);
  void unflatten(mlir::ValueRange targets, ValuesRef flat);

  // GlobalMemory.cpp
  /// One vector of a thread: its first element, and where that is in the array.
  struct Location {
    Index element;
    llvm::Value *address;
    llvm::Value *isInside;
    /// If it is inside: the elements from it to the end of a ragged axis.
    llvm::Value *room = nullptr;
    /// The same address as the start of a buffer and an i32, if it has one.
    llvm::Value *buffer = nullptr;
    llvm::Value *offset = nullptr;
  };
  llvm::SmallVector<Location> locate(tile::AccessOpInterface access,
                                     const LinearMap &vector);
  llvm::SmallVector<Location> locateTile(tile::AccessOpInterface access,
                                         const LinearMap &vector);
  /// One vector of a gather, a scatter or an atomic.
  Location locateElement(tile::AccessOpInterface access, Index element);
  void addBuffer(tile::AccessOpInterface access,
                 llvm::MutableArrayRef<Location> locations);
  llvm::Value *getTileStart(llvm::Value *index, int64_t size);
  /// Whether this is the first of the threads that hold the same elements.
  llvm::Value *isFirstCopy(const RegisterLayout &layout);
  Values translateLoad(tile::AccessOpInterface op);
  void translateStore(tile::AccessOpInterface op);
  void translateCopy(CopyAsyncOp op);

  // Effects.cpp
  Values translateAtomic(tile::AtomicOp op);
  void translatePrint(tile::PrintOp op);
  void translateFailure(tile::FailOp op);

  // Assembly.cpp
  void translateInlinePTX(tile::InlinePTXOp op);

  // SharedMemory.cpp
  /// Shared memory, seen from an element whose offset is known at run time.
  struct SharedWindow {
    SharedType type;
    llvm::Value *base;
    /// In elements; it has no bits outside `originBits`.
    llvm::Value *origin;
    uint32_t originBits = 0;
  };
  SharedWindow getWindow(mlir::Value shared);
  llvm::Value *getAddress(const SharedWindow &window, const LinearMap &threads,
                          Index element);
  void write(Registers tile, const SharedWindow &window, Index round = 0);
  Registers read(const RegisterLayout &layout, const SharedWindow &window,
                 Index start = 0);
  llvm::Value *isInRound(const RegisterLayout &layout, Index rounds,
                         Index round);
  Registers takeForWriting(mlir::Value value);
  Values translateConvert(ConvertOp op);

  /// Elements to and from the words of GPUEmitter; a bool takes a byte.
  llvm::Value *toWords(ValuesRef elements);
  Values fromWords(llvm::Value *words, llvm::Type *element);
  llvm::Type *getWordsType(unsigned bytes);

  // Reductions.cpp
  Values combine(mlir::Region &combiner, llvm::SmallVector<Values> tree);
  void translateReduce(tile::ReduceOp op);
  Values translateExtract(tile::ExtractOp op);
  llvm::Value *shuffle(llvm::Value *value, unsigned mask);

  // Products.cpp
  Values translateMma(MmaOp op);
  Values multiplyAdd(MmaOp op, ValuesRef lhs, ValuesRef rhs, ValuesRef acc,
                     ValuesRef scales);

  // AsyncProducts.cpp
  void translateAsyncMma(MmaOp op);
  AsyncProduct describe(MmaOp op);
  Values pinLeftOperand(MmaOp op, Index row, const LinearMap &fragment);
  void translateMmaWait(MmaWaitOp op);
  llvm::Value *getWarp();
  /// Gives the part of a matrix in panels that starts at an element.
  static std::function<SharedMatrix(Index)>
  locatePanels(SharedType type, llvm::Value *base, unsigned depthAxis);

  // TensorMemory.cpp
  /// Calls `move` with the address, the elements and the split of each
  /// instruction.
  void forEachTransfer(mlir::Value buffer, const RegisterLayout &layout,
                       llvm::function_ref<void(llvm::Value *, Index,
                                               const LinearMap &, unsigned)>
                           move);
  llvm::Value *getTensorAddress(mlir::Value buffer, uint32_t bytes);
  Values translateTensorRead(ReadOp op);
  void translateTensorWrite(WriteOp op);
  /// Those of one `round`, which covers so many `depths` along k.
  void emitTensorProducts(TensorMmaOp op, Index depths, llvm::Value *round);
  void translateTensorMma(TensorMmaOp op);
  unsigned countTensorColumns();

  // Roles.cpp
  void translateRoles(RolesOp op);
  /// Runs a region in `count` threads, of which this one is `number`.
  void runAs(RolesOp op, unsigned region, llvm::Value *number, unsigned count);

  /// For the threads of the current role, or of all roles.
  void emitBarrier();
  void emitBarrierOfAll();
  void translateJoin();
  void translateChannel(ChannelOp op);
  llvm::Value *translateNextStage(NextStageOp op);
  void translateAcquire(AcquireOp op);
  void translateRelease(ReleaseOp op);
  void translateTurn(bool passes);
  /// For which `party` waits.
  llvm::Value *getMBarrier(mlir::Value mbarriers, llvm::Value *stage,
                           unsigned party);
  /// An i16 with a bit for each rank that differs from this one only in `bits`;
  /// null if there are none.
  llvm::Value *getBlocks(unsigned bits);
  /// Whether this block starts the products of its pair, or is in none.
  llvm::Value *isLeader();

  // TMA.cpp
  void collectTensorMaps();
  void translateInit(MBarrierInitOp op);
  void translateIssue(TMAIssueOp op);
  void translateWait(MBarrierWaitOp op);
  void translateInval(MBarrierInvalOp op);
  void translateTMAStore(TMAStoreOp op);
  /// Calls `copy` with the shared memory, tensor map and coordinates of each
  /// box that falls to this block.
  void forEachBox(
      mlir::Value array, mlir::ValueRange indices, bool inElements,
      mlir::Value shared, unsigned sharedBy,
      llvm::function_ref<void(llvm::Value *, llvm::Value *, ValuesRef)> copy);
  llvm::Value *getMBarrier(mlir::Value mbarriers, llvm::Value *stage);
  void forEachStage(mlir::Value mbarriers,
                    llvm::function_ref<void(llvm::Value *)> emit);

  tile::KernelOp kernel;
  TargetAttr target;
  llvm::IRBuilderBase &b;
  GPUEmitter &emitter;
  tile::IndexFacts facts;
  LineTable lines;
  llvm::DenseMap<mlir::Value, Values> values;
  /// For each array that has been read, whether the kernel never writes it.
  llvm::DenseMap<mlir::Value, bool> constantArrays;

  /// For each loop, the block that runs last before it.
  llvm::DenseMap<mlir::Operation *, llvm::BasicBlock *> preheaders;

  /// Those of the current role, and this one's number among them.
  unsigned threads = 0;
  llvm::Value *thread = nullptr;
  llvm::Value *warp = nullptr;
  llvm::Value *sharedMemory = nullptr;
  std::vector<TensorMap> tensorMaps;
  Values tensorMapArguments;
  /// None before the roles have parted, and after they have joined.
  Role role = Role::None;
  llvm::BasicBlock *endOfRole = nullptr;
  llvm::Value *tensorMemory = nullptr;
  /// Those that multiply as one.
  unsigned blocksOfProduct = 1;

  /// Where this thread is in a channel. Each is the address of an i32.
  struct Progress {
    llvm::Value *stage;
    std::array<llvm::Value *, 2> parities;
  };
  llvm::DenseMap<mlir::Value, Progress> progress;

  /// What `applyToThread` has put in the entry block.
  llvm::BasicBlock *prologue = nullptr;
  std::map<std::vector<uint32_t>, llvm::Value *> threadMaps;
};

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILEGPUTOLLVM_TRANSLATOR_H
