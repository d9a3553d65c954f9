// What reaches beyond one block: clusters, and the grid that ran before.

#include "Core/Block.h"
#include "Core/Handlers.h"
#include "Core/Lanewise.h"
#include "PTX/Decoder.h"

namespace tilec::sim::ptx {

template <void (Barriers::*Step)(Warp &)>
static void executeInCluster(Warp &warp, const Instruction &) {
  if (warp.requireActive(warp.live))
    (warp.block.barriers.*Step)(warp);
}

void decodeClusterBarrier(Decoder &d) {
  d.take("aligned");
  if (d.require({"arrive", "wait"}) == 1) {
    d.take("acquire");
    d.append(executeInCluster<&Barriers::waitForCluster>);
    return;
  }
  if (d.takeOneOf({"relaxed", "release"}) != 0U)
    d.append(executeFence);
  d.append(executeInCluster<&Barriers::arriveInCluster>);
}

/// The address `a`, shared or generic, in the block `b`.
static uint64_t moveToBlock(Inputs x, Mode) {
  return (x.a & ~(uint64_t{0xff} << rankShift)) | (x.b & 0xff) << rankShift;
}

static void mapAddress(Decoder &d) {
  d.take("shared::cluster");
  d.require({"u32", "u64"});
  d.write(0, d.emit(lanewise<moveToBlock>, u64, {d.read(1), d.read(2)}));
}

/// A launch starts only when the one before has ended.
static void controlDependents(Decoder &d) {
  d.require({"wait", "launch_dependents"});
}

llvm::ArrayRef<Opcode> clusterOpcodes() {
  static constexpr Opcode opcodes[] = {{"mapa", mapAddress},
                                       {"griddepcontrol", controlDependents}};
  return opcodes;
}

} // namespace tilec::sim::ptx
