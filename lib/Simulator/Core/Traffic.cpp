#include "Core/Traffic.h"

#include "Core/Block.h"

namespace tilec::sim {

constexpr unsigned sectorBytes = 32;
constexpr unsigned bankCount = 32;
constexpr unsigned bankBytes = 4;

void Traffic::add(unsigned lane, const Location &at) {
  if (at.space == Space::Shared)
    shared.push_back({lane, static_cast<uint32_t>(at.address)});
  touchesLocal |= at.space == Space::Local;
  if (at.space == Space::Global || at.space == Space::NonCoherent)
    for (uint64_t byte : {at.address, at.address + at.size - 1})
      if (sectors.empty() || sectors.back() != byte / sectorBytes)
        sectors.push_back(byte / sectorBytes);
}

// The banks serve as many neighbouring lanes at a time as could use each bank
// once. Such a phase is repeated for every further word that its busiest bank
// must deliver; lanes that want the same word share it.
uint64_t Traffic::countBankConflicts() const {
  unsigned lanesPerPhase =
      bankCount * bankBytes / std::max(std::bit_ceil(width), bankBytes);
  uint64_t conflicts = 0;
  for (size_t next = 0; next < shared.size();) {
    unsigned phase = shared[next].lane / lanesPerPhase;
    std::array<llvm::SmallVector<uint32_t, 4>, bankCount> banks;
    size_t deepest = 1;
    for (; next < shared.size() && shared[next].lane / lanesPerPhase == phase;
         ++next) {
      uint32_t address = shared[next].address;
      for (uint32_t word = address / bankBytes;
           word <= (address + width - 1) / bankBytes; ++word) {
        auto &bank = banks[word % bankCount];
        if (!llvm::is_contained(bank, word))
          bank.push_back(word);
        deepest = std::max(deepest, bank.size());
      }
    }
    conflicts += deepest - 1;
  }
  return conflicts;
}

void Traffic::countShared() {
  Counters &counters = *warp.block.counters;
  uint64_t conflicts = countBankConflicts();
  ++counters.sharedAccesses;
  counters.bankConflicts += conflicts;

  auto [entry, isFirst] = warp.firstConflicts.try_emplace(warp.pc, conflicts);
  if (isFirst)
    return;
  // Only the second execution shows that the first was in a loop too.
  std::optional<uint64_t> first = std::exchange(entry->second, std::nullopt);
  counters.loopSharedAccesses += first ? 2 : 1;
  counters.loopBankConflicts += conflicts + first.value_or(0);
}

void Traffic::countSectors() {
  llvm::sort(sectors);
  warp.block.counters->sectors += llvm::unique(sectors) - sectors.begin();
}

void Traffic::count(Counters::ByWidth &requests) {
  Counters &counters = *warp.block.counters;
  if (!sectors.empty()) {
    ++requests[std::bit_width(width) - 1];
    countSectors();
  }
  counters.localAccesses += touchesLocal;
  if (!shared.empty())
    countShared();
}

} // namespace tilec::sim
