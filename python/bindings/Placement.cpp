#include "Placement.h"

#include "GIL.h"

#include "tilec/Support/Environment.h"

#include <nanobind/stl/string_view.h>

#include <cstring>
#include <utility>

using namespace tilec;
using namespace tilec::python;
using runtime::Simulator;

static Simulator &getSimulator() { return *unwrap(Simulator::get()); }

static void addCounters(Simulator::Counters &sums,
                        const Simulator::Counters &more) {
  sums.resize(more.size());
  for (size_t i = 0; i < more.size(); ++i)
    sums[i] = {more[i].first, sums[i].second + more[i].second};
}

static void addCounters(Simulator::CountersByLine &sums,
                        const Simulator::CountersByLine &more) {
  for (const auto &[line, counters] : more)
    addCounters(sums[line], counters);
}

Simulation::Simulation(const std::string &target, uint64_t seed,
                       std::optional<bool> sanitizes)
    : device(unwrap(getSimulator().getDevice(target))), seed(seed),
      sanitizes(sanitizes.value_or(getEnvFlag("TILEC_SANITIZE", true))),
      // Every run takes its counts, so these are the names with zeros.
      counters(getSimulator().takeCounters()) {}

static thread_local std::shared_ptr<Simulation> threadSimulation;

std::shared_ptr<Simulation>
python::exchangeSimulation(std::shared_ptr<Simulation> simulation) {
  return std::exchange(threadSimulation, std::move(simulation));
}

static std::shared_ptr<Simulation> readSimulationSetting() {
  std::optional<std::string> target = getEnv("TILEC_SIMULATE");
  if (!target)
    return nullptr;
  if (getSimulator().getDevice(*target))
    return std::make_shared<Simulation>(*target, 0, std::nullopt);
  warnAboutEnv("TILEC_SIMULATE", "a simulated target, such as sm_80 or gfx942");
  return nullptr;
}

Placement::Placement(const Location &location) : location(location) {
  if (isRealGPU())
    return;
  static const auto &processSimulation =
      *new std::shared_ptr<Simulation>(readSimulationSetting());
  simulation = threadSimulation ? threadSimulation : processSimulation;
}

void Placement::appendTo(std::string &key) const {
  uint64_t place = simulation ? reinterpret_cast<uintptr_t>(simulation->device)
                              : location.ordinal;
  key += char(location.kind);
  key += char(isSanitized());
  key.append(reinterpret_cast<const char *>(&place), sizeof(place));
}

runtime::Device &Placement::getDevice() const {
  if (!isRealGPU())
    return simulation ? *simulation->device : runtime::getCPUDevice();
  return *unwrap(location.kind == Location::Kind::CUDA
                     ? runtime::getCUDADevice(location.ordinal)
                     : runtime::getHIPDevice(location.ordinal));
}

void Placement::discardCounters() const {
  if (simulation)
    getSimulator().takeCounters();
}

void Placement::launch(runtime::Function &function, const runtime::Grid &grid,
                       runtime::Arguments arguments, void *stream) const {
  if (simulation)
    getSimulator().setSeed(simulation->seed);
  Result<> result =
      callWithoutGIL([&] { return function.launch(grid, arguments, stream); });
  if (simulation)
    addCounters(simulation->counters, getSimulator().takeCounters());
  if (!result)
    raise(result.error());
}

static runtime::ArrayArgument readHostArray(nb::handle object,
                                            KeepAlive &keepAlive) {
  runtime::ArrayArgument array;
  if (readArray(object, array, keepAlive) != Location{})
    raise(PyExc_TypeError,
          "the simulator takes host arrays, NumPy scalars and None, not " +
              quoteTypeName(object));
  return array;
}

static Simulator::RawArgument readRawArgument(nb::handle object,
                                              KeepAlive &keepAlive) {
  if (object.is_none())
    return runtime::ScalarArgument{DType::UInt64, 0};
  if (isNumPyScalar(object)) {
    runtime::ScalarArgument scalar{getNumPyDType(object), 0};
    nb::bytes bytes(object.attr("tobytes")());
    std::memcpy(&scalar.bits, bytes.data(), getByteSize(scalar.dtype));
    return scalar;
  }
  if (nb::isinstance<TensorMapArgument>(object)) {
    const auto &map = nb::cast<const TensorMapArgument &>(object);
    return Simulator::TensorMap{readHostArray(map.array, keepAlive), map.box,
                                map.swizzleBytes};
  }
  return readHostArray(object, keepAlive);
}

static std::array<uint32_t, 3> readExtents(nb::handle object) {
  runtime::Grid grid = readGrid(object);
  for (int64_t extent : grid)
    if (!std::in_range<uint32_t>(extent))
      raise(PyExc_ValueError,
            std::to_string(extent) + " is not the side of a grid or a block");
  return {uint32_t(grid[0]), uint32_t(grid[1]), uint32_t(grid[2])};
}

nb::dict python::runInSimulator(std::string_view code, const std::string &entry,
                                nb::handle grid, nb::handle block,
                                uint32_t sharedBytes, const nb::tuple &objects,
                                uint64_t seed) {
  KeepAlive keepAlive;
  std::vector<Simulator::RawArgument> arguments;
  for (nb::handle object : objects)
    arguments.push_back(readRawArgument(object, keepAlive));
  std::array<uint32_t, 3> blocks = readExtents(grid);
  std::array<uint32_t, 3> threads = readExtents(block);

  Simulator &simulator = getSimulator();
  simulator.setSeed(seed);
  Result<> result = callWithoutGIL([&] {
    return simulator.run(code, entry, blocks, threads, sharedBytes, arguments);
  });
  Simulator::CountersByLine lines = simulator.takeCounters();
  if (threadSimulation)
    addCounters(threadSimulation->counters, lines);
  if (!result)
    raise(result.error());

  Simulator::Counters counters;
  for (const auto &[line, more] : lines)
    addCounters(counters, more);
  nb::dict counts;
  for (auto [name, count] : counters)
    counts[nb::cast(name)] = count;
  return counts;
}
