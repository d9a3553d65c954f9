#include "Tuning.h"

#include "tilec/Compiler/Tuning.h"
#include "tilec/Runtime/Specialization.h"
#include "tilec/Runtime/Stopwatch.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <bit>

using namespace tilec;
using namespace tilec::python;

static void appendShapeClass(std::string &key, runtime::Arguments arguments) {
  for (const runtime::Argument &argument : arguments) {
    for (const runtime::ArrayArgument &array : runtime::getArrays(argument))
      for (int64_t extent : std::span(array.shape).first(array.rank))
        key += char(std::bit_width(runtime::getExtentClass(extent)));
    key += '|';
  }
}

void TunedDispatcher::launch(nb::handle self, nb::handle stream,
                             nb::handle grid, nb::handle objects) {
  LaunchArguments arguments(parameters, objects);
  Placement placement(arguments, stream);

  std::string key = runtime::getSpecializationKey(arguments.values,
                                                  std::move(table.spentKey));
  placement.appendTo(key);
  if (classify.is_none())
    appendShapeClass(key, arguments.values);
  else
    key += readString(nb::repr(Helper{classify}(*objects)));

  std::shared_ptr<const LaunchTable::Row> row = table.find(key);
  if (!row) {
    nb::object choice = Helper{self.attr("_choose")}(stream, grid, objects);
    row = table.add(key, nb::cast<CompiledKernel &>(choice[1]), placement,
                    choice[0]);
  }
  runtime::Grid blocks = PyCallable_Check(grid.ptr())
                             ? readGrid(Helper{nb::borrow(grid)}(row->config))
                             : readGrid(grid);
  placement.launch(*row->function, blocks, arguments, arguments.values);
  reportLaunch(self, row->config, row->origin, arguments.values);
  table.spentKey = std::move(key);
}

int TunedDispatcher::traverse(visitproc visit, void *arg) const {
  Py_VISIT(classify.ptr());
  return table.traverse(visit, arg);
}

void TunedDispatcher::clear() {
  classify = nb::none();
  table.clear();
}

namespace {
/// Times launches on one stream, wherever their arrays are.
class Stopwatch {
public:
  Stopwatch(nb::object stream, bool writesCopies, bool flushesCache)
      : stream(std::move(stream)), flushesCache(flushesCache),
        writes(writesCopies ? Writes::ToCopies : Writes::InPlace) {}
  Stopwatch(const Stopwatch &) = delete;

  double time(CompiledKernel &kernel, nb::handle grid, nb::handle objects) {
    runtime::Grid blocks = readGrid(grid);
    LaunchArguments arguments(kernel.getExpectedParameters(), objects);
    unwrap(runtime::checkArguments(kernel.getCompilation().artifact.signature,
                                   arguments.values));
    Placement placement(arguments, stream);
    placement.awaitStream();
    std::shared_ptr<runtime::Function> function = kernel.load(placement);
    runtime::Device &device = placement.getDevice();
    runtime::Stopwatch &watch =
        watches.try_emplace(&device, device, placement.getQueue(), flushesCache)
            .first->second;
    Result<double> result = callWithoutGIL([&] {
      return watch.time(*function, blocks, arguments.values, writes);
    });
    placement.discardCounters();
    if (writes == Writes::InPlace)
      arguments.noteWrites(function->getArtifact());
    return unwrap(std::move(result));
  }

  /// An exception may keep this object alive, but not the memory of its copies.
  void close() { watches.clear(); }

private:
  using Writes = runtime::Stopwatch::Writes;

  nb::object stream;
  bool flushesCache;
  Writes writes;
  std::map<runtime::Device *, runtime::Stopwatch> watches;
};
} // namespace

/// From the winner's name and a list of the Timing of tune/_race.py.
static TuningRecord readRecord(nb::handle pair) {
  TuningRecord record{readString(pair[0])};
  for (nb::handle row : pair[1])
    record.timings.push_back({readString(row[0]), nb::cast<uint32_t>(row[1]),
                              nb::cast<double>(row[2]),
                              nb::cast<double>(row[3]), readString(row[4]),
                              readString(row[5])});
  return record;
}

static nb::tuple
findOrTuneInPython(std::string kernel, std::string target, std::string device,
                   std::string shapes,
                   std::map<std::string, std::string> candidates,
                   const nb::callable &tune) {
  TuningProblem problem{std::move(kernel), std::move(target), std::move(device),
                        std::move(shapes), std::move(candidates)};
  // Nothing may unwind through the cache, which holds locks.
  std::exception_ptr failure;
  auto callTune = [&]() -> Result<TuningRecord> {
    try {
      return readRecord(Helper{tune}());
    } catch (const std::exception &) {
      failure = std::current_exception();
      return Error{ErrorKind::Internal, "tuning raised an exception"};
    }
  };
  Result<Tuning> found = callWithoutGIL([&] {
    return findOrTune(problem, [&] { return callWithGIL(callTune); });
  });
  if (failure)
    std::rethrow_exception(failure);
  auto [record, cache] = unwrap(std::move(found));
  nb::list rows;
  for (const Timing &row : record.timings)
    rows.append(nb::make_tuple(row.name, row.samples, row.meanMicroseconds,
                               row.marginMicroseconds, row.errorClass,
                               row.errorMessage));
  return nb::make_tuple(record.winner, rows, getName(cache));
}

void python::bindTuning(nb::module_ &module) {
  nb::class_<Stopwatch>(module, "Stopwatch")
      .def(nb::init<nb::object, bool, bool>(), nb::arg().none(), nb::arg(),
           nb::arg() = true)
      .def("time", &Stopwatch::time, nb::arg(), nb::arg().none(),
           nb::arg().none())
      .def("close", &Stopwatch::close);
  module.def("find_or_tune", findOrTuneInPython);
}
