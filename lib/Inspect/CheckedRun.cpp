#include "CheckedRun.h"

#include "Races.h"
#include "tilec/Runtime/BlockScheduler.h"
#include "tilec/Runtime/ProcessMemory.h"
#include "tilec/Support/Interrupt.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstring>

using llvm::ArrayRef;
using llvm::formatv;

namespace tilec::inspect {

namespace {
/// An argument, or an item of a list.
struct NamedArray {
  NamedArray(std::string name, unsigned parameter,
             const runtime::ArrayArgument &array);

  bool spans(uint64_t address) const {
    return low <= address && address < high;
  }

  std::string name;
  unsigned parameter;
  uint64_t low;
  uint64_t high;
  bool isUnbounded;
  /// The greatest `high` of this and of those that are sorted before it.
  uint64_t reach = 0;
};

class CheckedRun final : runtime::BlockScheduler {
public:
  CheckedRun(const CheckedKernel &kernel, const runtime::Grid &grid,
             runtime::Arguments arguments);

  Result<> run();

private:
  /// The kernel neither prints nor fails.
  struct Host : runtime::KernelHost {
    CheckedRun *run;
    int64_t block;
  };

  void runBlock(int64_t number, void *arena) override;
  bool shouldStop() override;

  // Each of these returns whether the kernel may go on.
  bool check(const Site &site, const int64_t *words);
  bool checkAccess(const Site &site, const Probe &probe);
  bool checkRace(const Site &site, const Probe &probe, uint64_t address);
  bool fail(const Site &site, std::string message,
            const std::string &note = "");
  bool failUndefined(const Site &site, const std::string &use, int64_t shadow);

  const NamedArray *findArray(const Site &site, uint64_t address) const;
  /// The argument that all of the site's addresses come from, if it is one.
  const runtime::ArrayArgument *findPointer(const Site &site) const;
  bool isMapped(uint64_t address, bool writes);
  /// What `address` is outside of, as a noun phrase; null if nothing.
  const char *findBrokenBound(const Site &site, uint64_t address);
  std::string nameArray(const Site &site, uint64_t start) const;
  std::string nameElement(const Site &site, const Probe &probe) const;
  std::string nameBlock(int64_t number) const;

  const CheckedKernel &kernel;
  runtime::Grid grid;
  runtime::Arguments arguments;
  std::vector<uint64_t> slots;
  /// By `low`.
  std::vector<NamedArray> arrays;
  /// Listed at first use.
  std::vector<runtime::ArrayArgument> processMemory;
  RaceDetector races;
  std::atomic<int64_t> nextBlock = 0;
  int64_t block = 0;
  uint64_t decisions = 0;
  bool hasStopped = false;
  Result<> verdict;
};
} // namespace

NamedArray::NamedArray(std::string name, unsigned parameter,
                       const runtime::ArrayArgument &array)
    : name(std::move(name)), parameter(parameter),
      low(reinterpret_cast<uint64_t>(array.data)), high(low),
      isUnbounded(array.isUnbounded()) {
  if (array.empty())
    return;
  int64_t bytes = getByteSize(array.dtype);
  high += bytes;
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    int64_t span = (array.shape[axis] - 1) * array.strides[axis] * bytes;
    (span < 0 ? low : high) += span;
  }
}

CheckedRun::CheckedRun(const CheckedKernel &kernel, const runtime::Grid &grid,
                       runtime::Arguments arguments)
    : BlockScheduler(nextBlock, grid[0] * grid[1] * grid[2], kernel.arenaBytes),
      kernel(kernel), grid(grid), arguments(arguments),
      slots(runtime::packArguments(arguments)) {
  unsigned next = 0;
  for (const runtime::Argument &argument : arguments) {
    if (const auto *array = std::get_if<runtime::ArrayArgument>(&argument)) {
      arrays.emplace_back(kernel.parameters[next], next, *array);
      ++next;
    } else if (const auto *list =
                   std::get_if<runtime::ListArgument>(&argument)) {
      for (auto [place, item] : llvm::enumerate(list->items))
        arrays.emplace_back(formatv("{0}[{1}]", kernel.parameters[next], place),
                            next + 1, item);
      arrays.emplace_back(kernel.parameters[next], next, list->getTable());
      next += 2;
    } else {
      next += std::holds_alternative<runtime::ScalarArgument>(argument);
    }
  }
  llvm::sort(arrays, [](const NamedArray &a, const NamedArray &b) {
    return std::tie(a.low, b.parameter) < std::tie(b.low, a.parameter);
  });
  uint64_t reach = 0;
  for (NamedArray &array : arrays)
    array.reach = reach = std::max(reach, array.high);
}

static std::string spell(const std::optional<SourceLocation> &place) {
  return place ? formatv("{0}:{1}", place->file, place->line).str() : "?";
}

static std::string spell(ArrayRef<int64_t> numbers) {
  return formatv("{0:$[, ]}", llvm::make_range(numbers.begin(), numbers.end()));
}

const NamedArray *CheckedRun::findArray(const Site &site,
                                        uint64_t address) const {
  auto next = std::ranges::upper_bound(arrays, address, {}, &NamedArray::low);
  while (next != arrays.begin() && (--next)->reach > address)
    if (site.parameter.value_or(next->parameter) == next->parameter &&
        next->spans(address))
      return &*next;
  return nullptr;
}

const runtime::ArrayArgument *CheckedRun::findPointer(const Site &site) const {
  const auto *array = std::get_if<runtime::ArrayArgument>(
      site.parameter ? runtime::findPassed(arguments, *site.parameter)
                     : nullptr);
  return array && array->isPointer ? array : nullptr;
}

bool CheckedRun::isMapped(uint64_t address, bool writes) {
  if (processMemory.empty())
    processMemory = runtime::listProcessMemory();
  auto next = std::ranges::upper_bound(processMemory, address, {},
                                       &runtime::ArrayArgument::getAddress);
  if (next == processMemory.begin())
    return false;
  const runtime::ArrayArgument &mapping = next[-1];
  return address - mapping.getAddress() < uint64_t(mapping.shape[0]) &&
         !(writes && mapping.readOnly);
}

static uint64_t getAddress(const Site &site, const Probe &probe) {
  uint64_t address = probe.start;
  for (auto [index, stride] : llvm::zip_equal(probe.index, probe.strides))
    address += uint64_t(index) * stride * site.elementBytes;
  return address;
}

std::string CheckedRun::nameArray(const Site &site, uint64_t start) const {
  if (const NamedArray *array = findArray(site, start))
    return array->name;
  return site.parameter ? kernel.parameters[*site.parameter] : "an array";
}

std::string CheckedRun::nameElement(const Site &site,
                                    const Probe &probe) const {
  uint64_t address = getAddress(site, probe);
  if (const runtime::ArrayArgument *pointer = findPointer(site)) {
    int64_t distance =
        int64_t(address - pointer->getAddress()) / int64_t(site.elementBytes);
    return formatv("{0} {1} {2}", kernel.parameters[*site.parameter],
                   distance < 0 ? '-' : '+', std::abs(distance));
  }
  if (site.isThroughPointer && !site.parameter)
    return formatv("the address {0:x}", address);
  return formatv(site.isWholeParameter ? "{0}[{1}]" : "[{1}] of a view of {0}",
                 nameArray(site, probe.start), spell(probe.index));
}

std::string CheckedRun::nameBlock(int64_t number) const {
  return formatv("block ({0}, {1}, {2})", number % grid[0],
                 number / grid[0] % grid[1], number / grid[0] / grid[1]);
}

bool CheckedRun::fail(const Site &site, std::string message,
                      const std::string &note) {
  message += formatv(", in {0} of {1}", nameBlock(block), kernel.name);
  verdict = Error{ErrorKind::Simulation, std::move(message), site.place, note};
  return false;
}

bool CheckedRun::failUndefined(const Site &site, const std::string &use,
                               int64_t shadow) {
  const Site &load = kernel.sites[shadow];
  return fail(site, "undefined padding " + use,
              formatv("{0}: note: this load reaches past the end of {1}; give "
                      "it a padding_mode",
                      spell(load.place), nameArray(load, 0)));
}

bool CheckedRun::checkRace(const Site &site, const Probe &probe,
                           uint64_t address) {
  auto *element = std::bit_cast<char *>(address);
  bool changes = site.writes &&
                 (site.isAtomic ||
                  std::memcmp(element, &probe.value, site.elementBytes) != 0);
  std::optional<RaceDetector::Access> other =
      races.record(block, site, element, changes);
  if (!other)
    return true;
  auto getVerb = [](const Site &of) { return of.writes ? "writes" : "reads"; };
  return fail(
      site,
      formatv("race: this {0} {1} {2}, which {3} {4}", site.operation,
              getVerb(site), nameElement(site, probe), nameBlock(other->block),
              getVerb(*other->site)),
      formatv("{0}: note: the other block's {1}; nothing orders the two",
              spell(other->site->place), other->site->operation));
}

const char *CheckedRun::findBrokenBound(const Site &site, uint64_t address) {
  if (site.isWholeParameter && site.rank != 0)
    return nullptr;
  const NamedArray *array = findArray(site, address);
  if (array ? array->isUnbounded : site.isAtAddress)
    return isMapped(address, site.writes) ? nullptr : "the process's memory";
  if (array)
    return nullptr;
  if (site.isThroughPointer && !site.parameter)
    return "every argument";
  return findPointer(site) ? "its storage" : "that array";
}

bool CheckedRun::checkAccess(const Site &site, const Probe &probe) {
  if (!probe.mask && !probe.maskShadow)
    return true;
  uint64_t address = getAddress(site, probe);
  int64_t shadow = probe.maskShadow;
  bool isInside = true;
  for (auto [index, ofIndex, extent] :
       llvm::zip_equal(probe.index, probe.indexShadows, probe.extents)) {
    bool fits = uint64_t(index) < uint64_t(extent);
    if (site.isChecked && !fits && !ofIndex)
      return true;
    isInside &= fits;
    shadow = std::max(shadow, ofIndex);
  }
  if (shadow && (site.writes || !site.isChecked))
    return failUndefined(site,
                         formatv("decides whether this {0} reaches {1}",
                                 site.operation, nameElement(site, probe)),
                         shadow);
  if (!probe.mask || (site.isChecked && !isInside))
    return true;

  // Raw memory is a view of one element, with no bounds but those of its array.
  bool isRaw = !site.isWholeParameter &&
               (site.isThroughPointer || probe.extents == ArrayRef<int64_t>{1});
  if (!isInside && !isRaw)
    return fail(site, formatv("out-of-bounds access: this {0} reaches {1}, "
                              "outside the shape ({2}{3})",
                              site.operation, nameElement(site, probe),
                              spell(probe.extents), site.rank == 1 ? "," : ""));
  if (const char *bound = findBrokenBound(site, address))
    return fail(site, formatv("out-of-bounds access: this {0} reaches {1}, "
                              "outside {2}",
                              site.operation, nameElement(site, probe), bound));
  if (probe.valueShadow)
    return failUndefined(site, "reaches " + nameElement(site, probe),
                         probe.valueShadow);
  return !site.mayRace || shadow || checkRace(site, probe, address);
}

bool CheckedRun::check(const Site &site, const int64_t *words) {
  if (site.kind == Site::Access)
    return checkAccess(site, Probe(words, site.rank));
  if (site.kind == Site::Decision && *words)
    return failUndefined(site, "decides a branch or a loop", *words);
  return site.kind == Site::Decision && ++decisions < kernel.maxDecisions;
}

bool CheckedRun::shouldStop() {
  if (!hasStopped && isInterrupted()) {
    races.undoWrites();
    verdict = makeInterruptedError();
    hasStopped = true;
  }
  return hasStopped;
}

void CheckedRun::runBlock(int64_t number, void *arena) {
  auto probe = [](runtime::KernelHost *base, int32_t site,
                  const int64_t *words) -> int32_t {
    const Host &host = *static_cast<Host *>(base);
    CheckedRun &run = *host.run;
    if (site < 0)
      return run.pause(site);
    run.block = host.block;
    return run.hasStopped = !run.check(run.kernel.sites[site], words);
  };
  Host host{{.probe = probe}, this, number};
  std::array extents = {int32_t(grid[0]), int32_t(grid[1]), int32_t(grid[2])};
  races.beginBlock();
  kernel.code.entry(slots.data(), arena, extents.data(), number, number + 1,
                    &host);
  decisions = 0;
}

Result<> CheckedRun::run() {
  auto arena = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      kernel.arenaBytes, "", llvm::Align(64));
  if (!arena || !runAll(arena->getBufferStart()))
    return Error{ErrorKind::Device, "cannot allocate the kernel's tiles"};
  if (verdict)
    races.undoWrites();
  return verdict;
}

Result<> runChecked(const CheckedKernel &kernel, const runtime::Grid &grid,
                    runtime::Arguments arguments) {
  return CheckedRun(kernel, grid, arguments).run();
}

} // namespace tilec::inspect
