// atom, red, and the loads and stores that have a scope.

#include "Core/Atomics.h"
#include "Core/Handlers.h"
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

/// `red` is `atom` with no result.
static void decodeUpdate(Decoder &d, bool hasResult) {
  if (d.takeOneOf({"relaxed", "acquire", "release", "acq_rel"}).value_or(0) >=
      2)
    d.append(executeFence);
  auto op =
      static_cast<AtomicOp>(1 + d.require({"exch", "cas", "add", "min", "max",
                                           "and", "or", "xor", "inc"}));
  d.takeOneOf({"cta", "gpu", "sys"});
  PackedType type = d.takePackedType();
  Mode mode = type.element;
  if (mode.source == f16 || mode.source == bf16)
    d.require({"noftz"});
  mode.flushSubnormals = mode.source == f32;
  Space space = takeSpace(d);
  std::optional<unsigned> width = d.takeOneOf({"v2", "v4"});
  unsigned first = hasResult ? 1 : 0;
  Reg address = d.readAddress(first);
  if (!width && type.count == 1) {
    bool compares = op == AtomicOp::CompareExchange;
    Reg old = emitAtomic(d, space, op, mode, address,
                         d.read(first + (compares ? 2 : 1), mode.source),
                         compares ? d.read(first + 1) : reg::zero);
    if (hasResult)
      d.move(d.destination(d.operand(0)), old);
    return;
  }

  if (hasResult && type.count != 1)
    d.fail("unsupported: atom on a pair");
  Regs words = width ? d.readVector(first + 1, 2 << *width,
                                    type.count == 1 ? mode.source : u32)
                     : Regs{d.read(first + 1)};
  Regs old = hasResult ? d.destinationVector(0, words.size()) : Regs();
  unsigned bytes = mode.source.bytes();
  checkAtomicVector(d, address, words.size() * type.count * bytes);
  for (unsigned i = 0; i < words.size() * type.count; ++i) {
    Reg value = words[i / type.count];
    if (i % type.count != 0)
      value = d.emit(IntOp::ShiftRight, u32, {value, d.constant(16)});
    Reg before = emitAtomic(
        d, space, op, mode,
        d.emit(IntOp::Add, u64, {address, d.constant(uint64_t{i} * bytes)}),
        value);
    if (hasResult)
      d.move(old[i], before);
  }
}

void decodeAtomic(Decoder &d) { decodeUpdate(d, /*hasResult=*/true); }

void decodeReduction(Decoder &d) { decodeUpdate(d, /*hasResult=*/false); }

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
