#include "tilec/Runtime/Stopwatch.h"

#include "Regions.h"

#include <algorithm>
#include <set>

using namespace tilec;
using namespace tilec::runtime;

Result<> Stopwatch::redirectWrites(const Artifact &artifact,
                                   std::span<Argument> arguments) {
  std::vector<const ArrayArgument *> found =
      getWrittenArrays(artifact, arguments);
  std::set written(found.begin(), found.end());
  std::vector<Region> regions = findRegions(arguments);
  std::erase_if(regions, [&](const Region &region) {
    return std::ranges::none_of(region.arrays, [&](ArrayArgument *array) {
      return written.contains(array);
    });
  });
  return relocate(regions, copies);
}

/// The copy also keeps the GPU busy until the launch has been queued behind it,
/// so the host's share of a launch is not timed.
Result<> Stopwatch::emptyCache() {
  constexpr size_t half = 128 << 20;
  if (!flushesCache || !stream->isAsynchronous())
    return {};
  Result<char *> room = filler.reserve(2 * half);
  return room ? stream->copy(*room, *room + half, half) : room.error();
}

Result<double> Stopwatch::time(Function &function, const Grid &grid,
                               Arguments arguments, Writes writes) {
  TRY(checkNotCapturing(*stream));
  std::vector<Argument> passed(arguments.begin(), arguments.end());
  if (writes == Writes::ToCopies)
    TRY(redirectWrites(function.getArtifact(), passed));
  return time([&] { return function.launch(grid, passed, handle); });
}

Result<double> Stopwatch::time(const std::function<Result<>()> &work) {
  TRY(checkNotCapturing(*stream));
  TRY(emptyCache());
  return stream->time(work);
}
