// atom, and the loads and stores that have a scope.

#include "Core/Atomics.h"
#include "PTX/Decoder.h"

namespace tilec::sim::ptx {

static Space takeSpace(Decoder &d) {
  return d.require({"global", "shared", "shared::cta"}) ? Space::Shared
                                                        : Space::Global;
}

static Mode takeMode(Decoder &d) {
  d.takeOneOf({"cta", "gpu", "sys"});
  PackedType type = d.takePackedType();
  if (type.count != 1)
    d.fail("unsupported: an atomic on a pair");
  return type.element;
}

void decodeAtomic(Decoder &d) {
  d.takeOneOf({"relaxed", "acquire", "release", "acq_rel"});
  auto op =
      static_cast<AtomicOp>(1 + d.require({"exch", "cas", "add", "min", "max",
                                           "and", "or", "xor", "inc"}));
  Mode mode = takeMode(d);
  if (mode.source == f16 || mode.source == bf16)
    d.require({"noftz"});
  mode.flushSubnormals = mode.source == f32;
  Space space = takeSpace(d);
  if (std::optional<unsigned> width = d.takeOneOf({"v2", "v4"})) {
    Regs values = d.readVector(2, 2 << *width, mode.source),
         old = d.destinationVector(0, values.size());
    Reg address = d.readAddress(1);
    for (auto [i, value] : llvm::enumerate(values))
      d.move(old[i],
             emitAtomic(d, space, op, mode,
                        d.emit(IntOp::Add, u64,
                               {address, d.constant(i * mode.source.bytes())}),
                        value));
    return;
  }
  bool compares = op == AtomicOp::CompareExchange;
  d.move(d.destination(d.operand(0)),
         emitAtomic(d, space, op, mode, d.readAddress(1),
                    d.read(compares ? 3 : 2, mode.source),
                    compares ? d.read(2) : reg::zero));
}

void decodeAtomicLoad(Decoder &d) {
  d.require({"global"});
  d.move(d.destination(d.operand(0)),
         emitAtomic(d, Space::Global, AtomicOp::Load, takeMode(d),
                    d.readAddress(1)));
}

void decodeAtomicStore(Decoder &d) {
  d.require({"global"});
  Mode mode = takeMode(d);
  emitAtomic(d, Space::Global, AtomicOp::Exchange, mode, d.readAddress(0),
             d.read(1, mode.source));
}

} // namespace tilec::sim::ptx
