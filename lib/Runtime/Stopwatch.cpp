#include "tilec/Runtime/Stopwatch.h"

#include "Regions.h"

#include <algorithm>
#include <set>
#include <utility>

using namespace tilec;
using namespace tilec::runtime;

Stopwatch::Buffer::~Buffer() {
  if (memory)
    stream.release(memory);
}

Result<char *> Stopwatch::Buffer::reserve(size_t bytes) {
  if (bytes > capacity) {
    capacity = 0;
    if (memory)
      stream.release(std::exchange(memory, nullptr));
    Result<void *> allocated = stream.allocate(bytes);
    if (!allocated)
      return Error{ErrorKind::Device,
                   "timing needs " + std::to_string(bytes) +
                       " bytes of memory: " + allocated.error().message};
    memory = *allocated;
    capacity = bytes;
  }
  return static_cast<char *>(memory);
}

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

  size_t total = 0;
  for (const Region &region : regions)
    total += region.getPaddedSize();
  Result<char *> room = copies.reserve(total);
  if (!room)
    return room.error();
  for (Region &region : regions) {
    const auto *original = reinterpret_cast<const void *>(region.begin);
    if (Result<> copied =
            stream->copy(region.moveTo(*room), original, region.size());
        !copied)
      return copied;
    *room += region.getPaddedSize();
  }
  return {};
}

/// The copy also keeps the GPU busy until the launch has been queued behind it,
/// so the host's share of a launch is not timed.
Result<> Stopwatch::emptyCache() {
  constexpr size_t half = 128 << 20;
  if (!stream->isAsynchronous())
    return {};
  Result<char *> room = filler.reserve(2 * half);
  return room ? stream->copy(*room, *room + half, half) : room.error();
}

Result<double> Stopwatch::time(Function &function, const Grid &grid,
                               Arguments arguments, Writes writes) {
  const Artifact &artifact = function.getArtifact();
  Result<bool> isCapturing = stream->isCapturing();
  if (!isCapturing)
    return isCapturing.error();
  if (*isCapturing)
    return Error{ErrorKind::Unsupported,
                 "kernel '" + artifact.signature.kernel +
                     "' cannot be tuned while a graph is being captured; "
                     "launch it once before"};

  std::vector<Argument> passed(arguments.begin(), arguments.end());
  if (writes == Writes::ToCopies)
    if (Result<> redirected = redirectWrites(artifact, passed); !redirected)
      return redirected.error();
  if (Result<> emptied = emptyCache(); !emptied)
    return emptied.error();
  return stream->time([&] { return function.launch(grid, passed, handle); });
}
