#include "PTX/SharedMatrix.h"

#include "Core/Block.h"
#include "Core/TensorMap.h"

namespace tilec::sim::ptx {

void Panel::setWord(const Factor &factor, unsigned line, unsigned k,
                    Word word) {
  Type type = factor.type;
  for (unsigned end = factor.elementBits(); end <= 32;
       end += factor.elementBits()) {
    double value = decodeNumber(word.bits >> (end - type.bits), type);
    values[k][line] = factor.isNegated ? -value : value;
    if (word.poison >> (end - type.bits) & lowMask(type.bits))
      poisoned.set(line);
    ++(factor.isTransposed ? line : k);
  }
}

std::optional<Descriptor> Descriptor::decode(Warp &warp, unsigned lane,
                                             uint64_t bits,
                                             bool isForTensorMemory) {
  auto field = [&](unsigned first) -> uint32_t {
    return (bits >> first & lowMask(14)) * chunkBytes;
  };
  if (isForTensorMemory && (bits >> 46 & 7) != 1)
    warp.fault(lane, "wrong descriptor: its bits 46 to 48 must be 1");
  else if (bits >> 49 & lowMask(isForTensorMemory ? 13 : 3))
    warp.fault(lane, "unsupported: a descriptor with a base offset, an "
                     "absolute address or atoms of 32 bytes");
  else
    return Descriptor{field(0), field(16), field(32),
                      std::array{chunkBytes, 128U, 64U, 32U}[bits >> 62]};
  return std::nullopt;
}

uint32_t Descriptor::locate(unsigned line, unsigned chunk) const {
  uint32_t toNextChunk = width == chunkBytes ? leading : chunkBytes;
  return swizzle(start + (line / 8 * stride) + (line % 8 * width) +
                     (chunk * toNextChunk),
                 width);
}

uint32_t Descriptor::locateTransposed(unsigned k, unsigned chunk) const {
  auto [alongLines, alongK] = width == chunkBytes ? std::pair(stride, leading)
                                                  : std::pair(leading, stride);
  unsigned byte = chunk * chunkBytes;
  return swizzle(start + (byte / width * alongLines) + (byte % width) +
                     (k / 8 * alongK) + (k % 8 * width),
                 width);
}

bool MatrixReader::read(const Descriptor &matrix, const Factor &factor,
                        unsigned first, unsigned count, Panel &panel,
                        unsigned to) const {
  unsigned perWord = 32 / factor.elementBits(), perChunk = 4 * perWord;
  bool flips = factor.isTransposed;
  for (unsigned line = 0; line < count; line += flips ? perChunk : 1) {
    for (unsigned k = 0; k < factor.depth(); k += flips ? 1 : perChunk) {
      Location at{Space::Shared,
                  flips ? matrix.locateTransposed(k, (first + line) / perChunk)
                        : matrix.locate(first + line, k / perChunk),
                  chunkBytes, chunkBytes};
      Packet packet;
      if (!warp.block.memory.load(warp, lane, at.in(rank), packet, agent))
        return false;
      for (unsigned i = 0; i < perChunk; i += perWord)
        panel.setWord(factor, to + line + (flips ? i : 0), k + (flips ? 0 : i),
                      packet.get(i / perWord * 4, 4));
    }
  }
  return true;
}

} // namespace tilec::sim::ptx
