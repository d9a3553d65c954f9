#include "Core/GlobalMemory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

std::vector<GlobalMemory::Range>
GlobalMemory::contiguousRuns(const TilecSimArray &array) {
  auto lowest = reinterpret_cast<uint64_t>(array.data);
  llvm::SmallVector<std::pair<uint64_t, uint64_t>> axes;
  for (int32_t axis = 0; axis < array.rank; ++axis) {
    int64_t extent = array.shape[axis];
    int64_t stride = array.strides[axis];
    if (extent <= 0)
      return {};
    if (stride < 0)
      lowest += stride * (extent - 1);
    axes.emplace_back(std::abs(stride), extent);
  }
  llvm::sort(axes);

  // An axis whose stride is within a run lengthens the runs; any other one
  // repeats them.
  uint64_t length = array.elementBytes;
  std::vector<Range> runs{{lowest, 0}};
  for (auto [stride, extent] : axes) {
    if (stride <= length) {
      length += stride * (extent - 1);
      continue;
    }
    size_t count = runs.size();
    for (size_t i = 0; i < count * (extent - 1); ++i)
      runs.push_back({runs[i].begin + stride, 0});
  }
  for (Range &run : runs)
    run.end = run.begin + length;
  return runs;
}

void GlobalMemory::normalize(RangeSet &set) {
  llvm::sort(set, [](Range a, Range b) { return a.begin < b.begin; });
  RangeSet merged;
  for (Range range : set) {
    if (!merged.empty() && range.begin <= merged.back().end)
      merged.back().end = std::max(merged.back().end, range.end);
    else
      merged.push_back(range);
  }
  set = std::move(merged);
}

GlobalMemory::GlobalMemory(llvm::ArrayRef<TilecSimArray> arrays) {
  for (const TilecSimArray &array : arrays) {
    std::vector<Range> runs = contiguousRuns(array);
    auto start = reinterpret_cast<uint64_t>(array.data);
    spans.push_back(runs.empty() ? Range{start, start}
                                 : Range{runs.front().begin, runs.back().end});
    llvm::append_range(readable, runs);
    if (array.writable)
      llvm::append_range(writable, runs);
  }
  normalize(readable);
  normalize(writable);
}

void GlobalMemory::allow(uint64_t address, uint64_t size) {
  for (RangeSet *set : {&readable, &writable}) {
    set->push_back({address, address + size});
    normalize(*set);
  }
}

bool GlobalMemory::covers(const RangeSet &set, uint64_t address,
                          unsigned size) {
  auto range =
      llvm::partition_point(set, [&](Range r) { return r.end <= address; });
  return range != set.end() && range->begin <= address &&
         size <= range->end - address;
}

std::string GlobalMemory::describe(uint64_t address) const {
  auto distance = [&](Range span) {
    return address < span.begin ? span.begin - address
                                : address - std::min(address, span.end - 1);
  };
  auto nearest = llvm::min_element(
      spans, [&](Range a, Range b) { return distance(a) < distance(b); });
  constexpr uint64_t farAway = uint64_t{1} << 32;
  if (nearest == spans.end() || distance(*nearest) > farAway)
    return llvm::formatv("address {0:x}, which is near no array", address);
  return llvm::formatv("byte {0} of array {1}, which spans {2} bytes",
                       static_cast<int64_t>(address - nearest->begin),
                       nearest - spans.begin(), nearest->end - nearest->begin);
}

} // namespace tilec::sim
