#ifndef TILEC_DIALECT_TILEGPU_PRESSURE_H
#define TILEC_DIALECT_TILEGPU_PRESSURE_H

#include "tilec/Dialect/TileGPU/Ops.h"

/// How much of a multiprocessor a kernel with layouts needs.
namespace tilec::tilegpu {

/// The registers of a thread that `tile` fills; none if it is in shared memory.
unsigned countRegisters(mlir::Value tile);

/// The most that a thread of `kernel` can have, if `blocks` share a
/// multiprocessor: by default as many as the kernel's hint asks for.
unsigned countRegistersPerThread(tile::KernelOp kernel, unsigned blocks = 0);

/// The fewest registers with which a thread is likely to get through `scope`, a
/// kernel or a loop, with no spills.
unsigned estimateRegisters(mlir::Operation *scope);

/// The bytes of shared memory that a block may have, likewise.
uint64_t countSharedPerBlock(tile::KernelOp kernel, unsigned blocks = 0);

/// Likewise, along one lane of tensor memory.
uint64_t countTensorMemoryPerBlock(tile::KernelOp kernel, unsigned blocks = 0);

/// Of an allocation of so many bytes.
uint64_t getAlignment(uint64_t bytes);

/// A half-open range of bytes, or of operations in program order.
struct Interval {
  uint64_t begin;
  uint64_t end;

  bool overlaps(Interval other) const {
    return begin < other.end && other.begin < end;
  }
};

/// When each allocation of a kernel holds its room.
class SharedLifetimes {
public:
  explicit SharedLifetimes(tile::KernelOp kernel);

  Interval getTime(mlir::Operation *op) const { return times.at(op); }
  Interval getLife(AllocOp alloc) const;

  /// The most bytes of shared memory that are held at once during `scope`, but
  /// for `ignored`.
  uint64_t getPeak(mlir::Operation *scope,
                   llvm::ArrayRef<AllocOp> ignored = {}) const {
    return getPeak(getTime(scope), ignored);
  }
  uint64_t getPeak(Interval time, llvm::ArrayRef<AllocOp> ignored) const;

private:
  llvm::DenseMap<mlir::Operation *, Interval> times;
  llvm::SmallVector<AllocOp> allocations;
  /// From the start of the roles to their join.
  Interval ofRoles{};
};

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_PRESSURE_H
