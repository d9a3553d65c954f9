#ifndef TILEC_DIALECT_TILEGPU_ROLES_H
#define TILEC_DIALECT_TILEGPU_ROLES_H

#include "tilec/Dialect/TileGPU/Ops.h"

namespace tilec::tilegpu {

/// In the order of their warps.
inline constexpr std::array allRoles = {
    Role::Consumer, Role::Loader, Role::Issuer, Role::LateIssuer, Role::Copier};
inline constexpr Role issuers = Role::Issuer | Role::LateIssuer;
/// These share one group of warps.
inline constexpr Role singleThreads = Role::Loader | issuers;

/// The warps that hand over registers together, and that can reach all of
/// tensor memory.
constexpr unsigned groupWarps = 4;

inline auto listRoles(Role roles) {
  return llvm::filter_to_vector(
      allRoles, [&](Role one) { return bitEnumContainsAny(roles, one); });
}

/// Who runs `op`, before there are regions for that: the consumers by default.
Role getRoles(mlir::Operation *op);
void setRoles(mlir::Operation *op, Role roles);
/// Makes that the default again.
void clearRoles(mlir::Operation *op);

/// How the registers of a block with roles are dealt out, for each thread.
struct RegisterShares {
  /// For `blocks` on a multiprocessor.
  RegisterShares(tile::KernelOp kernel, unsigned blocks);

  /// Of all roles.
  unsigned warps;
  unsigned atLaunch;
  unsigned consumer;
  unsigned singleThread;
  unsigned copier;
};

/// In a block, of all roles.
unsigned countThreads(tile::KernelOp kernel);

/// Whether the kernel's blocks multiply in pairs.
bool isPaired(tile::KernelOp kernel);

/// For each value that may differ within a cluster, the bits of the rank on
/// which it depends.
llvm::DenseMap<mlir::Value, unsigned> findRankBits(tile::KernelOp kernel);

/// The part of a kernel that one role must run.
class RoleSlice {
public:
  /// `canHave` says whether the role can compute a result for itself.
  explicit RoleSlice(
      llvm::function_ref<bool(mlir::Operation *)> canHave = nullptr)
      : canHave(canHave) {}

  /// Takes in `op` with all that it needs, and the control flow round it.
  void add(mlir::Operation *op);

  bool contains(mlir::Operation *op) const { return ops.contains(op); }
  bool needs(mlir::Value value) const { return values.contains(value); }

  /// What it needs, and cannot compute.
  llvm::SmallVector<mlir::Value> missing;

private:
  void take(mlir::Operation *op);
  void follow();

  llvm::function_ref<bool(mlir::Operation *)> canHave;
  llvm::DenseSet<mlir::Operation *> ops;
  llvm::SetVector<mlir::Value> values;
  size_t followed = 0;
};

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_ROLES_H
