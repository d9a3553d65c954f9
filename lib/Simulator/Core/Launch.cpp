#include "Core/Launch.h"

#include "Core/Block.h"

#include "llvm/ADT/DenseSet.h"

#include <cfenv>
#include <numeric>

namespace tilec::sim {

/// More than any GPU holds at once.
constexpr size_t maxResidentBlocks = 16384;

namespace {
/// Runs blocks one at a time, in an order that the seed chooses. Once one has
/// waited, the rest start in order, as they do on a GPU.
class Scheduler {
public:
  Scheduler(const Program &program, const Launch &launch,
            const GlobalMemory &memory, std::vector<Counters> &counters);

  Result<> run();

private:
  uint64_t takeIndex();
  Result<> startBlock();
  Result<> runRound();

  const Program &program;
  const Launch &launch;
  const GlobalMemory &memory;
  std::vector<Counters> &counters;
  SharedState shared;
  std::mt19937_64 random;

  /// Of clusters.
  Dim3 grid;
  uint64_t count;
  uint64_t first;
  /// It shares no factor with `count`, and so visits every block once.
  uint64_t step;
  uint64_t started = 0;
  uint64_t finished = 0;
  bool hasWaited = false;
  /// Those that started before any block waited.
  llvm::DenseSet<uint64_t> early;
  uint64_t lowest = 0;

  /// By index.
  std::map<uint64_t, std::unique_ptr<Block>> waiting;
  std::unique_ptr<Block> spare;
  bool runsBackwards = false;
};
} // namespace

Scheduler::Scheduler(const Program &program, const Launch &launch,
                     const GlobalMemory &memory,
                     std::vector<Counters> &counters)
    : program(program), launch(launch), memory(memory), counters(counters),
      random(launch.seed), grid{launch.grid[0] / program.clusterSize,
                                launch.grid[1], launch.grid[2]},
      count(volume(grid)), first(random() % count), step(random() % count) {
  while (std::gcd(step, count) != 1)
    ++step;
}

uint64_t Scheduler::takeIndex() {
  auto scatter = [&](uint64_t number) -> uint64_t {
    return (first + __uint128_t{number} * step) % count;
  };
  if (!hasWaited)
    return scatter(started++);
  if (early.empty())
    for (uint64_t number = 0; number < started; ++number)
      early.insert(scatter(number));
  while (early.contains(lowest))
    ++lowest;
  ++started;
  return lowest++;
}

Result<> Scheduler::startBlock() {
  if (!spare)
    spare = std::make_unique<Block>(program, launch, memory, shared, counters);
  uint64_t index = takeIndex();
  spare->restart(delinearize(index, grid));
  bool hasEnded = TRY(spare->run(random));
  finished += hasEnded;
  hasWaited |= !hasEnded;
  if (!hasEnded)
    waiting[index] = std::move(spare);
  return {};
}

Result<> Scheduler::runRound() {
  auto order = llvm::to_vector(llvm::make_first_range(waiting));
  if (runsBackwards)
    std::ranges::reverse(order);
  for (uint64_t index : order) {
    if (TRY(waiting[index]->run(random)))
      spare = std::move(waiting.extract(index).mapped());
  }
  // A chain of waits ends in one round, if that goes the chain's way.
  size_t ended = order.size() - waiting.size();
  runsBackwards ^= ended <= 1;
  finished += ended;
  return {};
}

Result<> Scheduler::run() {
  while (finished < count) {
    uint64_t before = finished;
    TRY(runRound());
    // While none ends, their number doubles.
    size_t wanted = std::min(2 * waiting.size() + 1, maxResidentBlocks);
    while (finished == before && started < count && waiting.size() < wanted)
      TRY(startBlock());
  }
  return {};
}

Result<> runLaunch(const Program &program, const Launch &launch,
                   const GlobalMemory &memory, CountersByLine &counters) {
  std::vector<Counters> added(program.lines.size());
  ++added.front().launches;

  // The caller may flush subnormals, or trap on invalid operations.
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  Result<> result = Scheduler(program, launch, memory, added).run();
  std::fesetenv(&callers);
  for (auto [line, more] : llvm::zip_equal(program.lines, added))
    counters[line] += more;
  return result;
}

} // namespace tilec::sim
