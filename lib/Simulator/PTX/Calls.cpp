// Calls of vprintf, the only function there is. A call's parameters are held in
// registers.

#include "Core/Block.h"
#include "PTX/Decoder.h"
#include "tilec/Support/Printf.h"

namespace tilec::sim::ptx {

void decodeArgumentStore(Decoder &d) {
  Operand parameter = d.operand(0);
  if (parameter.bits != 0)
    d.fail("unsupported: a parameter of several parts");
  parameter.kind = Operand::Name;
  d.move(d.destination(parameter), d.read(1, d.takeType()));
}

/// Nothing after a fault.
static std::optional<std::string> formatMessage(Warp &warp, unsigned lane,
                                                uint64_t text, uint64_t next) {
  auto read = [&](uint64_t address, unsigned size) {
    Packet packet;
    warp.block.memory.load(
        warp, lane, Location::resolve(Space::Generic, address, size, size),
        packet);
    if (packet.get(0, size).poison)
      warp.fault(lane, "uninitialized value: an argument of vprintf");
    return packet.get(0, size).bits;
  };
  std::string source;
  while (uint64_t character = read(text + source.size(), 1))
    source += static_cast<char>(character);
  Result<PrintfFormat> format = parsePrintf(source);
  if (!format) {
    warp.fault(lane, "unsupported: " + format.error().message);
    return std::nullopt;
  }

  std::vector<uint64_t> arguments;
  for (const PrintfConversion &conversion : format->conversions) {
    unsigned size = conversion.isWide ? 8 : 4;
    next = llvm::alignTo(next, size) + size;
    arguments.push_back(read(next - size, size));
  }
  if (warp.block.hasFault())
    return std::nullopt;
  return format->apply(arguments);
}

static void executePrint(Warp &warp, const Instruction &inst) {
  for (Reg input : inst.inputs)
    if (!warp.requireDefined(input, "an address"))
      return;
  for (unsigned lane : Lanes{warp.active})
    if (std::optional<std::string> message =
            formatMessage(warp, lane, warp.regs.data(inst.inputs[0])[lane],
                          warp.regs.data(inst.inputs[1])[lane]))
      writeToStandardOutput(*message);
}

void decodeCall(Decoder &d) {
  d.take("uni");
  if (d.operandCount() != 3 || d.operand(1).name != "vprintf")
    d.fail("unknown instruction: a call of anything but vprintf");
  d.append(executePrint, d.readVector(2, 2));
}

} // namespace tilec::sim::ptx
