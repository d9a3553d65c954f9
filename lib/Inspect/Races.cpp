#include "Races.h"

#include <cstring>

namespace tilec::inspect {

void RaceDetector::beginBlock() {
  releases.push_back(0);
  hasAcquired.push_back(false);
}

RaceDetector::History &RaceDetector::findHistory(const char *element) {
  auto address = reinterpret_cast<uintptr_t>(element);
  Line *&line = linesByNumber[address / lineBytes];
  if (!line)
    line = &lines.emplace_back();
  History *&history = (*line)[address % lineBytes];
  if (!history)
    history = &histories.emplace_back();
  return *history;
}

std::optional<RaceDetector::Access> RaceDetector::record(uint32_t block,
                                                         const Site &site,
                                                         char *element,
                                                         bool changes) {
  History &history = findHistory(element);
  Access now{block, releases[block], &site};
  if (site.acquires && history.isReleased)
    hasAcquired[block] = true;
  history.isReleased |= site.releases;
  releases[block] += site.releases;

  auto findRace = [&](const History::Pair &pair) -> std::optional<Access> {
    for (const Access &other : {pair.latest, pair.earlier})
      if (other.site && other.block != now.block &&
          !(other.site->isAtomic && site.isAtomic) &&
          !(hasAcquired[block] && isReleased(other)))
        return other;
    return std::nullopt;
  };
  std::optional<Access> race;
  if (changes || !site.writes)
    race = findRace(history.writes);
  if (changes && !race)
    race = findRace(history.reads);

  History::Pair &pair = site.writes ? history.writes : history.reads;
  if (pair.latest.site && pair.latest.block != now.block &&
      (!pair.earlier.site || isReleased(pair.earlier)))
    pair.earlier = pair.latest;
  pair.latest = now;

  if (site.writes && history.originalBytes < site.elementBytes) {
    unsigned known = std::exchange(history.originalBytes, site.elementBytes);
    std::memcpy(reinterpret_cast<char *>(&history.original) + known,
                element + known, site.elementBytes - known);
    written.emplace_back(element, &history);
  }
  return race;
}

void RaceDetector::undoWrites() const {
  for (auto [element, history] : llvm::reverse(written))
    std::memcpy(element, &history->original, history->originalBytes);
}

} // namespace tilec::inspect
