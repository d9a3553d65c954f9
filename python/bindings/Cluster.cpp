#include "Cluster.h"

#include "Bytes.h"
#include "Kernel.h"

#include "tilec/Compiler/Supplier.h"
#include "tilec/Runtime/Snapshot.h"
#include "tilec/Runtime/Specialization.h"
#include "tilec/Runtime/Stopwatch.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

using namespace tilec;
using namespace tilec::python;

static Compilation compileIR(std::string_view ir, const std::string &target,
                             Emit emit) {
  CompileOptions options{.target = target, .emit = emit};
  options.runWithoutHost = compileWithoutGIL;
  return unwrap(compile(TileIRKernel{"<sweep>", ir}, options));
}

/// By key, the artifacts that a Supplier may be asked for.
static nb::dict makeArtifacts(std::string_view ir, const std::string &target) {
  nb::dict artifacts;
  auto add = [&](Emit emit) {
    Compilation made = compileIR(ir, target, emit);
    artifacts[made.key.c_str()] = toBytes(made.artifact.serialize());
    return made.artifact.format;
  };
  if (add(Emit::Binary) == ImageFormat::Cubin)
    add(Emit::Assembly);
  return artifacts;
}

/// Calls `compile`, whose misses go to `supplier`.
static nb::object callWithSupplier(const nb::callable &compile,
                                   const nb::callable &supplier) {
  using Answer = Result<std::optional<std::string>>;
  // Nothing may unwind through the cache, which holds locks.
  std::exception_ptr failure;
  ScopedSupplier scope([&](const std::string &key, const std::string &ir) {
    return callWithGIL([&]() -> Answer {
      try {
        nb::object given = Helper{supplier}(key, ir);
        if (given.is_none())
          return std::optional<std::string>();
        return std::optional(std::string(view(nb::cast<nb::bytes>(given))));
      } catch (const std::exception &) {
        failure = std::current_exception();
        return Error{ErrorKind::Value, "the supplier raised an exception"};
      }
    });
  });
  try {
    return Helper{compile}();
  } catch (const nb::python_error &) {
    std::rethrow_exception(failure ? failure : std::current_exception());
  }
}

static nb::list splitSignature(std::string_view text) {
  nb::list items;
  Signature signature = unwrap(Signature::parse("", text));
  for (const Parameter &parameter : signature.parameters)
    items.append(Signature{"", {parameter}}.parametersStr());
  return items;
}

static nb::bytes takeSnapshot(const CompiledKernel &kernel, nb::handle stream,
                              nb::handle objects) {
  LaunchArguments arguments(kernel.getExpectedParameters(), objects);
  unwrap(runtime::checkArguments(kernel.getCompilation().artifact.signature,
                                 arguments.values));
  Placement placement(arguments, stream);
  placement.awaitStream();
  std::unique_ptr<runtime::Stream> queue =
      placement.getDevice().openStream(placement.getQueue());
  return toBytes(unwrap(callWithoutGIL(
      [&] { return runtime::takeSnapshot(arguments.values, *queue); })));
}

static runtime::Device &getFirstDevice(std::string_view target) {
  if (target.starts_with("sm_"))
    return *unwrap(runtime::getCUDADevice(0));
  return target.starts_with("gfx") ? *unwrap(runtime::getHIPDevice(0))
                                   : runtime::getCPUDevice();
}

namespace {
/// Times artifacts on snapshots of their arguments.
class Bench {
public:
  Bench(std::string_view target, bool flushesCache)
      : device(getFirstDevice(target)), watch(device, nullptr, flushesCache) {}

  std::string getModel() const { return device.getModel(); }

  double time(const nb::bytes &artifact, nb::handle grid,
              const nb::bytes &snapshot) {
    std::unique_ptr<runtime::Function> &function =
        functions[std::string(view(artifact))];
    if (!function)
      function =
          unwrap(device.load(unwrap(Artifact::deserialize(view(artifact)))));
    // Only the last one is kept on the device.
    if (!snapshot.is(restored)) {
      restored.reset();
      arguments = unwrap(runtime::restoreSnapshot(view(snapshot), memory));
      restored = snapshot;
    }
    runtime::Grid blocks = readGrid(grid);
    return unwrap(callWithoutGIL([&] {
      return watch.time(*function, blocks, arguments,
                        runtime::Stopwatch::Writes::ToCopies);
    }));
  }

private:
  runtime::Device &device;
  std::unique_ptr<runtime::Stream> stream = device.openStream(nullptr);
  runtime::StreamBuffer memory{*stream};
  runtime::Stopwatch watch;
  std::unordered_map<std::string, std::unique_ptr<runtime::Function>> functions;
  nb::object restored;
  std::vector<runtime::Argument> arguments;
};
} // namespace

void python::bindCluster(nb::module_ &module) {
  module.def("check_target",
             [](std::string_view target) { unwrap(checkTarget(target)); });
  module.def("split_signature", splitSignature);
  module.def("call_with_supplier", callWithSupplier);
  module.def("make_artifacts", makeArtifacts);
  module.def("get_ir_key", [](std::string_view ir, const std::string &target) {
    return compileIR(ir, target, Emit::Tile).key;
  });
  module.def("serialize", [](const CompiledKernel &kernel) {
    return toBytes(kernel.getCompilation().artifact.serialize());
  });
  module.def("take_snapshot", takeSnapshot, nb::arg(), nb::arg().none(),
             nb::arg().none());
  nb::class_<Bench>(module, "Bench")
      .def(nb::init<std::string_view, bool>(), nb::arg(), nb::arg() = true)
      .def_prop_ro("model", &Bench::getModel)
      .def("time", &Bench::time);
}
