#ifndef TILEC_SIMULATOR_CORE_REGISTERPOOL_H
#define TILEC_SIMULATOR_CORE_REGISTERPOOL_H

#include "Core/Warp.h"

namespace tilec::sim {

/// The registers that the warps of a block hand to each other with setmaxnreg.
/// They are counted only if the code says how many a thread starts with.
class RegisterPool {
public:
  explicit RegisterPool(Block &block) : block(block) {}

  void restart();

  /// A warp that asks for more than is free waits until there is enough.
  void resize(Warp &warp, unsigned registers, bool grows);

private:
  bool tryResize(Warp &warp, unsigned registers);

  Block &block;
  /// For each thread of a warp.
  std::vector<unsigned> held;
  llvm::SmallVector<std::pair<Warp *, unsigned>> waiting;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_REGISTERPOOL_H
