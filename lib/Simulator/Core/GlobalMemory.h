#ifndef TILEC_SIMULATOR_CORE_GLOBALMEMORY_H
#define TILEC_SIMULATOR_CORE_GLOBALMEMORY_H

#include "tilec/Runtime/SimulatorABI.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

#include <string>
#include <vector>

namespace tilec::sim {

/// The host bytes that a launch may access: the elements of some arrays, and
/// not the gaps between them. The arrays may overlap.
class GlobalMemory {
public:
  GlobalMemory() = default;
  explicit GlobalMemory(llvm::ArrayRef<TilecSimArray> arrays);

  /// Adds memory of the driver's own, to read and write.
  void allow(uint64_t address, uint64_t size);

  bool isReadable(uint64_t address, unsigned size) const {
    return covers(readable, address, size);
  }
  bool isWritable(uint64_t address, unsigned size) const {
    return covers(writable, address, size);
  }

  /// Whether one array reaches over all these bytes, gaps or not.
  bool isSpanned(uint64_t address, uint64_t size) const {
    return llvm::any_of(spans, [&](Range span) {
      return span.begin <= address && address + size <= span.end;
    });
  }

  /// Where `address` lies with respect to the nearest array, for messages.
  std::string describe(uint64_t address) const;

private:
  struct Range {
    uint64_t begin;
    uint64_t end;
  };
  /// Sorted, and neither touching nor overlapping.
  using RangeSet = std::vector<Range>;

  static std::vector<Range> contiguousRuns(const TilecSimArray &array);
  static void normalize(RangeSet &set);
  static bool covers(const RangeSet &set, uint64_t address, unsigned size);

  RangeSet readable;
  RangeSet writable;
  /// From the lowest byte of each array to past its highest.
  std::vector<Range> spans;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_GLOBALMEMORY_H
