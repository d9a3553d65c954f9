#ifndef TILEC_LIB_INSPECT_INSTRUMENT_H
#define TILEC_LIB_INSPECT_INSTRUMENT_H

#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Support/Error.h"

namespace tilec::inspect {

/// What one `tile.probe` watches. A value's *shadow* is 0 if it is defined, and
/// otherwise the number of the site of a load whose padding it depends on.
struct Site {
  enum Kind : uint8_t {
    /// Its words are a Probe.
    Access,
    /// Its word is the shadow of what a branch or a loop depends on.
    Decision,
    /// The kernel is about to fail by itself.
    Failure,
  };

  Kind kind = Failure;
  std::optional<SourceLocation> place;

  // The rest is of an access.

  /// "load", "scatter" and so on.
  std::string operation;
  /// The kernel's argument that holds the array, if one always does.
  std::optional<unsigned> parameter;
  bool isWholeParameter = false;
  /// The array was made from one of rank 0, so its extents bound nothing.
  bool isThroughPointer = false;
  /// It may have been made from an integer, and so be outside every argument.
  bool isAtAddress = false;
  unsigned rank = 0;
  unsigned elementBytes = 0;
  /// Elements outside the array are left out.
  bool isChecked = true;
  /// The launch may write this memory.
  bool mayRace = false;
  bool writes = false;
  bool isAtomic = false;
  bool acquires = false;
  bool releases = false;
};

/// The words of an access to one element.
struct Probe {
  Probe(const int64_t *words, unsigned rank)
      : mask(words[0]), maskShadow(words[1]), value(words[2]),
        valueShadow(words[3]), index(words + 4, rank),
        indexShadows(index.end(), rank), start(*indexShadows.end()),
        extents(indexShadows.end() + 1, rank), strides(extents.end(), rank) {}

  int64_t mask, maskShadow, value, valueShadow;
  llvm::ArrayRef<int64_t> index, indexShadows;
  int64_t start;
  llvm::ArrayRef<int64_t> extents, strides;
};

/// Puts a probe before each access and decision, computes the shadows that they
/// need, and silences the kernel. Returns the sites, of which 0 is not used.
std::vector<Site> instrument(tile::KernelOp kernel);

} // namespace tilec::inspect

#endif // TILEC_LIB_INSPECT_INSTRUMENT_H
