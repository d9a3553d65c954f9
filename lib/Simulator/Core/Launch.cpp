#include "Core/Launch.h"

#include "Core/Block.h"

#include <cfenv>
#include <numeric>

namespace tilec::sim {

static Result<> runBlocks(Block &block) {
  // A step that shares no factor with the count visits every block once.
  uint64_t count = volume(block.launch.grid);
  std::mt19937_64 random(block.launch.seed);
  uint64_t index = random() % count;
  uint64_t step = random() % count;
  while (std::gcd(step, count) != 1)
    ++step;

  for (uint64_t done = 0; done < count; ++done) {
    if (Result<> result =
            block.run(delinearize(index, block.launch.grid), random);
        !result)
      return result;
    index = (index + step) % count;
  }
  return {};
}

Result<> runLaunch(const Program &program, const Launch &launch,
                   const GlobalMemory &memory, CountersByLine &counters) {
  std::vector<Counters> added(program.lines.size());
  ++added.front().launches;
  Block block(program, launch, memory, added);

  // The caller may flush subnormals, or trap on invalid operations.
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  Result<> result = runBlocks(block);
  std::fesetenv(&callers);
  for (auto [line, more] : llvm::zip_equal(program.lines, added))
    counters[line] += more;
  return result;
}

} // namespace tilec::sim
