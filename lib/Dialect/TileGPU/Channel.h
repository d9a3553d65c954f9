#ifndef TILEC_DIALECT_TILEGPU_CHANNEL_H
#define TILEC_DIALECT_TILEGPU_CHANNEL_H

#include "tilec/Dialect/TileGPU/Pressure.h"
#include "tilec/Dialect/TileGPU/Roles.h"

namespace tilec::tilegpu {

/// The stages that the `latency` of a load or a gather asks for.
std::optional<unsigned> findHintedStages(tile::AccessOpInterface load);

/// Notes on the buffer that stands in for `load` how many stages it should get.
void setWantedStages(AllocOp buffer, tile::AccessOpInterface load, bool isMain);

/// One life of some buffers that go between two parties together. Sums go
/// between the roles that access them, and anything else from its writer to its
/// readers, which may include the writer.
struct Passage {
  /// Nothing if only the consumers access the buffer.
  static std::optional<Passage> find(AllocOp buffer,
                                     const SharedLifetimes &lifetimes);

  /// Takes in the buffers of `other` if they are done with at the same time.
  bool absorb(const Passage &other);

  mlir::Block *getBlock() const { return buffers.front()->getBlock(); }

  /// Whether it goes to party 1 and back just once, whatever the control flow.
  bool isOneTrip() const;

  struct Access {
    mlir::Operation *op;
    unsigned party;
  };

  /// Both are in program order.
  llvm::SmallVector<AllocOp, 2> buffers;
  llvm::SmallVector<Access> accesses;
  std::array<Role, 2> parties{};
  /// The bits of the rank in which the blocks differ that load for each other.
  unsigned sharedBy = 0;
  Interval life{};
  unsigned wantedStages = 0;
  /// Whether it is filled with the bulk of an operand, from global memory.
  bool isMainLoad = false;
};

/// A ring of stages, which passages take in turn.
struct Channel {
  /// Whether `next`, which starts after all its passages have, can be one too.
  bool accepts(const Passage &next) const;

  bool isInTensorMemory() const {
    return tilegpu::isInTensorMemory(AllocOp(passages[0].buffers[0]));
  }
  uint64_t getStageBytes() const;

  /// Allocates the ring at the start of the kernel, moves the passages to it,
  /// and hands each stage over where it has to be.
  void build(tile::KernelOp kernel, JoinOp join);

  llvm::SmallVector<Passage, 1> passages;
  unsigned stages = 1;
};

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_CHANNEL_H
