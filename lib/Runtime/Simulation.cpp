#include "tilec/Runtime/Simulation.h"

#include "Driver.h"

#include "tilec/Runtime/ProcessMemory.h"
#include "tilec/Runtime/SimulatorABI.h"
#include "tilec/Support/Interrupt.h"
#include "tilec/Support/TargetNames.h"

#include <deque>
#include <dlfcn.h>

using namespace tilec;
using namespace tilec::runtime;

#define TILEC_SIMULATOR_FUNCTIONS(X)                                           \
  X(tilecSimFindDevice)                                                        \
  X(tilecSimProvideCode)                                                       \
  X(tilecSimSetArrays)                                                         \
  X(tilecSimSetSeed)                                                           \
  X(tilecSimSetInterrupt)                                                      \
  X(tilecSimEncodeTensorMap)                                                   \
  X(tilecSimRun)                                                               \
  X(tilecSimLastError)                                                         \
  X(tilecSimCounterCount)                                                      \
  X(tilecSimCounterName)                                                       \
  X(tilecSimVisitCounters)                                                     \
  X(tilecSimTakeCounters)

namespace {

/// Arrays as the simulator takes them, with strides in bytes.
class ArrayList {
public:
  const TilecSimArray &add(const ArrayArgument &original) {
    ArrayArgument &array = copies.emplace_back(original);
    int64_t size = getByteSize(array.dtype);
    for (unsigned axis = 0; axis < array.rank; ++axis)
      array.strides[axis] *= size;
    return arrays.emplace_back(
        TilecSimArray{array.data, size, int32_t(array.rank), !array.readOnly,
                      array.shape.data(), array.strides.data()});
  }

  std::vector<TilecSimArray> arrays;

private:
  std::deque<ArrayArgument> copies;
};

class SimulatorLibrary final : public Simulator, public SimulatorHooks {
public:
  static Result<Simulator *> open();

private:
  Result<Device *> getDevice(const std::string &target) override;
  Result<> run(std::string_view code, const std::string &entry,
               const std::array<uint32_t, 3> &grid,
               const std::array<uint32_t, 3> &block, uint32_t sharedBytes,
               std::span<const RawArgument> arguments) override;
  void setSeed(uint64_t seed) override { tilecSimSetSeed(seed); }
  CountersByLine takeCounters() override;

  void willLoad(std::string_view image, std::string_view code) override {
    tilecSimProvideCode(image.data(), image.size(), code.data(), code.size());
  }
  void willLaunch(const Artifact &artifact, Arguments arguments) override;
  Error getLastError() override {
    return {ErrorKind::Simulation, tilecSimLastError()};
  }

  void prepare(const ArrayList &list) {
    tilecSimSetArrays(list.arrays.data(), list.arrays.size());
    tilecSimSetInterrupt([]() -> int { return isInterrupted(); });
  }

#define TILEC_DECLARE(name) decltype(::name) *name = nullptr;
  TILEC_SIMULATOR_FUNCTIONS(TILEC_DECLARE)
#undef TILEC_DECLARE

  Driver *cuda = nullptr;
  Driver *hip = nullptr;
};

} // namespace

/// The folder of the library that holds this code, with its final slash.
static std::string getOwnFolder() {
  Dl_info info{};
  dladdr(reinterpret_cast<void *>(&getOwnFolder), &info);
  std::string path = info.dli_fname ? info.dli_fname : "";
  return path.substr(0, path.rfind('/') + 1);
}

Result<Simulator *> SimulatorLibrary::open() {
  const std::string name = "libtilec_simulator.so";
  Result<Library> library =
      Library::open("the simulator", {getOwnFolder() + name, name});
  if (!library)
    return library.error();

  auto simulator = std::make_unique<SimulatorLibrary>();
#define TILEC_BIND(name) library->bind(simulator->name, #name);
  TILEC_SIMULATOR_FUNCTIONS(TILEC_BIND)
#undef TILEC_BIND
  TRY(library->checkBound("the one it was built with"));

  Result<Driver *> cuda = createCUDADriver(*library, simulator.get());
  Result<Driver *> hip = createHIPDriver(*library, simulator.get());
  if (!cuda || !hip)
    return (cuda ? hip : cuda).error();
  simulator->cuda = *cuda;
  simulator->hip = *hip;
  return simulator.release();
}

Result<Simulator *> Simulator::get() {
  static Lazy<Simulator> simulator;
  return simulator.get(SimulatorLibrary::open);
}

Result<Device *> SimulatorLibrary::getDevice(const std::string &target) {
  std::string name = getCanonicalTarget(target);
  int ordinal = tilecSimFindDevice(name.c_str());
  if (ordinal < 0)
    return Error{ErrorKind::Argument, tilecSimLastError()};
  return (name.starts_with("gfx") ? hip : cuda)->getDevice(ordinal);
}

void SimulatorLibrary::willLaunch(const Artifact &artifact,
                                  Arguments arguments) {
  ArrayList all;
  bool reachesAnything = artifact.makesPointers;
  for (const Argument &argument : arguments) {
    for (const ArrayArgument &array : getArrays(argument)) {
      reachesAnything |= array.isUnbounded();
      all.add(array.isUnbounded() ? ArrayArgument{.rank = 1} : array);
    }
    if (const auto *list = std::get_if<ListArgument>(&argument))
      all.add(list->getTable());
  }
  if (reachesAnything)
    for (const ArrayArgument &mapping : listProcessMemory())
      all.add(mapping);
  prepare(all);
}

Result<> SimulatorLibrary::run(std::string_view code, const std::string &entry,
                               const std::array<uint32_t, 3> &grid,
                               const std::array<uint32_t, 3> &block,
                               uint32_t sharedBytes,
                               std::span<const RawArgument> arguments) {
  ArrayList list;
  std::deque<std::array<uint8_t, 128>> maps;
  std::vector<TilecSimArgument> values;
  for (const RawArgument &argument : arguments) {
    if (const auto *array = std::get_if<ArrayArgument>(&argument)) {
      list.add(*array);
      values.push_back(
          {static_cast<const void *>(&array->data), sizeof(void *)});
    } else if (const auto *scalar = std::get_if<ScalarArgument>(&argument)) {
      values.push_back({&scalar->bits, getByteSize(scalar->dtype)});
    } else {
      const auto &map = std::get<TensorMap>(argument);
      if (map.box.size() != map.array.rank)
        return Error{ErrorKind::Argument,
                     "the box of a tensor map must have its array's rank"};
      auto &bytes = maps.emplace_back();
      if (tilecSimEncodeTensorMap(bytes.data(), &list.add(map.array),
                                  map.box.data(), map.swizzleBytes) != 0)
        return Error{ErrorKind::Argument, tilecSimLastError()};
      values.push_back({bytes.data(), bytes.size()});
    }
  }
  prepare(list);
  if (tilecSimRun(code.data(), code.size(), entry.c_str(), grid.data(),
                  block.data(), sharedBytes, values.data(), values.size()) != 0)
    return getLastError();
  return {};
}

Simulator::CountersByLine SimulatorLibrary::takeCounters() {
  CountersByLine lines;
  Counters &zeros = lines[{}];
  for (size_t i = 0; i < tilecSimCounterCount(); ++i)
    zeros.emplace_back(tilecSimCounterName(i), 0);
  auto add = [](void *context, const char *file, uint32_t line,
                const uint64_t *values) {
    auto &lines = *static_cast<CountersByLine *>(context);
    for (auto &[name, count] : lines[{file, line}] = lines[{}])
      count = *values++;
  };
  tilecSimVisitCounters(add, &lines);
  tilecSimTakeCounters(std::vector<uint64_t>(zeros.size()).data());
  return lines;
}
