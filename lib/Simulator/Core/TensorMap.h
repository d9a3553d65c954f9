#ifndef TILEC_SIMULATOR_CORE_TENSORMAP_H
#define TILEC_SIMULATOR_CORE_TENSORMAP_H

#include "tilec/Support/Error.h"

#include <array>
#include <cstdint>

namespace tilec::sim {

/// Swizzles permute chunks of this many bytes.
inline constexpr unsigned chunkBytes = 16;

/// Where the byte at `address` of shared memory goes under the swizzle that is
/// `width` bytes wide, for TMA and wgmma alike. A width of one chunk is none.
/// Bits 7 and up flip bits 4 and up, so the pattern is fixed to the address,
/// and not to the start of a tile.
inline uint32_t swizzle(uint32_t address, unsigned width) {
  return address ^ (address >> 3 & (width - chunkBytes));
}

/// What the simulator keeps in the 128 opaque bytes of a CUtensorMap. Axis 0 is
/// the contiguous one.
struct TensorMap {
  static constexpr unsigned maxRank = 5;
  static constexpr unsigned alignment = 64;
  static constexpr uint64_t validTag = 0x7e45'0a3a'9c1d'b60f;

  static constexpr uint64_t reachesFar = 1 << 21;
  static constexpr uint64_t reach = 128 << 10;

  /// Fails unless cuTensorMapEncodeTiled would accept these values.
  Result<> check() const;

  uint64_t tag = validTag;
  /// With `reachesFar`, which is where NVIDIA's release notes have it,
  /// Blackwell may touch all of the `reach` from the address.
  uint64_t flags = 0;
  uint64_t address = 0;
  std::array<uint64_t, maxRank> extents{};
  /// In bytes, of the axes from 1 on.
  std::array<uint64_t, maxRank - 1> strides{};
  std::array<uint32_t, maxRank> box{};
  /// The box takes every `steps[axis]`th element.
  std::array<uint8_t, maxRank> steps{};
  uint8_t rank = 0;
  uint8_t elementBytes = 0;
  uint8_t swizzleBytes = chunkBytes;
  /// 0, 16 or 32.
  uint8_t interleaveBytes = 0;
  bool fillsWithNaN = false;
  /// Whether elements are flushed or rounded on their way.
  bool converts = false;
  uint8_t padding = 0;
};
static_assert(sizeof(TensorMap) == 128);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_TENSORMAP_H
