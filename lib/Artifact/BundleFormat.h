#ifndef TILEC_LIB_ARTIFACT_BUNDLEFORMAT_H
#define TILEC_LIB_ARTIFACT_BUNDLEFORMAT_H

#include "tilec/Support/Checksum.h"

#include <array>

/// The records of a bundle that have a fixed size. Every later version of tilec
/// must read these as they are.
namespace tilec {

/// Where some bytes lie. The checksum is kept with the reference and not with
/// the bytes, so parts of two bundles cannot pass for one bundle.
struct BundlePart {
  uint64_t offset;
  uint64_t size;
  uint64_t checksum;
};

struct BundleHeader {
  using Magic = std::array<char, 8>;
  static constexpr Magic expected = {'T', 'I', 'L', 'E', 'P', 'A', 'C', 'K'};
  static constexpr uint64_t newestVersion = 1;

  Magic magic;
  uint64_t version;
  uint64_t fileSize;
  BundlePart index;
};

struct BundleIndexRow {
  static uint32_t digest(std::string_view text) {
    return uint32_t(hashBytes(text));
  }

  uint32_t kernelDigest;
  uint32_t constantsDigest;
  BundlePart description;
};

} // namespace tilec

#endif // TILEC_LIB_ARTIFACT_BUNDLEFORMAT_H
