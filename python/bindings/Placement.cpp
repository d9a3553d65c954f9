#include "Placement.h"

#include "GIL.h"

#include "tilec/Runtime/StreamOwner.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/Spellings.h"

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
    : device(target == "cpu" ? &runtime::getCPUDevice()
                             : unwrap(getSimulator().getDevice(target))),
      seed(seed),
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
  if (!target || meansOff(*target))
    return nullptr;
  // To go on unsimulated would pass tests that have checked nothing.
  std::string name = toLowerCase(*target);
  if (Result<runtime::Device *> device = getSimulator().getDevice(name);
      !device && name != "cpu")
    raise(Error{ErrorKind::Argument,
                "TILEC_SIMULATE: " + device.error().message});
  return std::make_shared<Simulation>(name, 0, std::nullopt);
}

Placement::Placement(const Location &location) : location(location) {
  if (isRealGPU())
    return;
  // Not a static that reads it, whose lock a raise would hold while other
  // threads run. The GIL is the lock.
  static const std::shared_ptr<Simulation> *processSimulation = nullptr;
  if (!processSimulation)
    processSimulation = new std::shared_ptr(readSimulationSetting());
  simulation = threadSimulation ? threadSimulation : *processSimulation;
}

Placement::Placement(const LaunchArguments &arguments, nb::handle stream)
    : Placement(arguments.location) {
  nb::object current;
  if (arguments.isTriton && stream.is_none() &&
      (isRealGPU() || !arguments.hasArrays())) {
    static nb::handle find =
        getHelper("triton._devices", "find_stream").release();
    stream = current =
        Helper{nb::borrow(find)}(isRealGPU() ? location.ordinal : -1);
  }
  if (isRealGPU())
    joinStream(stream, arguments.hasPeers);
  else if (!stream.is_none())
    followStream(stream, arguments.hasArrays());
}

Placement Placement::ofStream(nb::handle stream) {
  Placement placement{Location{}};
  placement.simulation.reset();
  placement.followStream(stream, /*hasArrays=*/false);
  return placement;
}

/// The result of the thread's `watch`, while there is one.
static thread_local std::optional<Placement> *watched = nullptr;

std::optional<Placement> Placement::watch(const std::function<void()> &work) {
  std::optional<Placement> seen;
  struct Scope {
    std::optional<Placement> *outer;
    ~Scope() { watched = outer; }
  } scope{std::exchange(watched, &seen)};
  work();
  return seen;
}

void Placement::joinStream(nb::handle object, bool hasPeers) {
  stream = readStream(object);
  if (runtime::isDefaultStream(stream)) {
    // Every GPU has one, so that of the arrays will do.
    if (!hasPeers)
      return;
    nb::object described = getHelper("_interop", "describe_stream")(object);
    if (!described.is_none() && nb::cast<int>(described[1]) >= 0) {
      location.ordinal = nb::cast<int>(described[1]);
      return;
    }
  }
  location.ordinal = unwrap(
      runtime::findStreamDevice(stream, location.kind == Location::Kind::CUDA));
}

void Placement::followStream(nb::handle object, bool hasArrays) {
  if (hasArrays ? !runtime::isGPUDriverLoaded() : isSimulated())
    return;
  nb::object described = getHelper("_interop", "describe_stream")(object);
  if (described.is_none())
    return;
  stream = readStream(described[0]);
  // A bare 0 is also what programs pass that have no use for a stream.
  bool mayStartDriver = !hasArrays && (stream || !PyLong_Check(object.ptr()));
  std::optional<runtime::StreamOwner> owner = unwrap(runtime::findStreamOwner(
      stream, nb::cast<int>(described[1]), mayStartDriver));
  if (!owner)
    return;
  Location gpu{owner->isCUDA ? Location::Kind::CUDA : Location::Kind::HIP,
               owner->ordinal};
  if (hasArrays)
    awaited = gpu;
  else
    location = gpu;
}

void Placement::synchronize() const {
  std::unique_ptr<runtime::Stream> queue =
      Placement(*awaited).getDevice().openStream(stream);
  if (unwrap(queue->isCapturing()))
    raise(Error{ErrorKind::Unsupported,
                "the arrays are on the host, so the kernel would run now and "
                "not be captured in the graph; pass None as the stream if that "
                "is what you want"});
  unwrap(callWithoutGIL([&] { return queue->synchronize(); }));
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
                       const LaunchArguments &arguments,
                       runtime::Arguments values) const {
  if (watched && (isRealGPU() || !*watched))
    *watched = *this;
  awaitStream();
  if (simulation)
    getSimulator().setSeed(simulation->seed);
  Result<> result =
      callWithoutGIL([&] { return function.launch(grid, values, getQueue()); });
  if (simulation)
    addCounters(simulation->counters, getSimulator().takeCounters());
  // A launch that was not refused may have written some of its arrays.
  if (result || result.error().kind != ErrorKind::Argument)
    arguments.noteWrites(function.getArtifact());
  if (!result)
    raise(result.error());
}

static runtime::ArrayArgument readHostArray(nb::handle object,
                                            KeepAlive &keepAlive) {
  runtime::ArrayArgument array;
  if (std::optional<TensorType> type;
      readArray(object, array, keepAlive, type) != Location{})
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
