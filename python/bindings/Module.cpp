// The extension module `tilec._native`. python/tilec/_native.pyi lists what it
// offers, and the package wraps it in the public names.

#include "Bundles.h"
#include "Cluster.h"
#include "Collector.h"
#include "Frameworks.h"
#include "GIL.h"
#include "Kernel.h"
#include "Signatures.h"
#include "Timing.h"
#include "Triton.h"
#include "Tuning.h"

#include "tilec/Frontend/Suggestions.h"
#include "tilec/Runtime/Specialization.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

using namespace tilec;
using namespace tilec::python;
using namespace nb::literals;

static std::optional<DType> readDType(nb::handle dtype) {
  if (dtype.is_none())
    return std::nullopt;
  return parseDType(nb::str(dtype).c_str());
}

/// From a Parameter of _annotations.py.
static ParameterInfo readParameter(nb::handle parameter) {
  using Length = ParameterInfo::Length;
  ParameterInfo info{nb::cast<std::string>(parameter.attr("name")),
                     nb::cast<bool>(parameter.attr("is_constant")),
                     readDType(parameter.attr("scalar_dtype")),
                     readDType(parameter.attr("array").attr("index_dtype"))
                         .value_or(DType::Int32),
                     nb::cast<std::vector<int>>(
                         parameter.attr("array").attr("static_shape_dims")),
                     nb::cast<std::vector<int>>(
                         parameter.attr("array").attr("static_stride_dims"))};
  if (nb::object items = parameter.attr("items"); !items.is_none()) {
    info.length = nb::cast<bool>(parameter.attr("is_variadic")) ? Length::Any
                                                                : Length::Fixed;
    for (nb::handle item : items)
      info.items.push_back(readParameter(item));
  }
  return info;
}

/// From a Reading of triton/_kernel.py.
static ParameterInfo readTritonParameter(nb::handle parameter) {
  return {.name = nb::cast<std::string>(parameter.attr("name")),
          .isConstant = nb::cast<bool>(parameter.attr("is_constant")),
          .scalarType = readDType(parameter.attr("scalar_dtype")),
          .pointee = readDType(parameter.attr("pointee")),
          .specializesOne = nb::cast<bool>(parameter.attr("specializes_one")),
          .specializesAlignment =
              nb::cast<bool>(parameter.attr("specializes_alignment"))};
}

static ParameterList readParameters(std::string name, nb::handle parameters,
                                    bool isTriton = false) {
  ParameterList list{.kernel = std::move(name), .isTriton = isTriton};
  for (nb::handle parameter : parameters)
    list.parameters.push_back(isTriton ? readTritonParameter(parameter)
                                       : readParameter(parameter));
  return list;
}

static void launch(nb::handle stream, nb::handle grid, nb::handle kernel,
                   nb::handle arguments, bool mayStartEarly) {
  runtime::ScopedEarlyStart earlyStart(mayStartEarly);
  Dispatcher *dispatcher = nullptr;
  TunedDispatcher *tuned = nullptr;
  CompiledKernel *compiled = nullptr;
  BundledKernel *bundled = nullptr;
  if (nb::try_cast(kernel, dispatcher, false) && dispatcher) {
    dispatcher->launch(kernel, stream, grid, arguments);
    return;
  }
  if (nb::try_cast(kernel, tuned, false) && tuned)
    return tuned->launch(kernel, stream, grid, arguments);
  if (nb::try_cast(kernel, compiled, false) && compiled)
    return compiled->launch(stream, grid, arguments);
  if (nb::try_cast(kernel, bundled, false) && bundled)
    return bundled->launch(stream, grid, arguments);
  if (nb::hasattr(kernel.type(), "_plain_kernel"))
    return launch(stream, grid, nb::object(kernel.attr("_plain_kernel")),
                  arguments, false);
  raise(
      PyExc_TypeError,
      "launch takes a function decorated with @ct.kernel or @triton.jit alone, "
      "or the result of ct.compile, not " +
          quoteTypeName(kernel));
}

static void bindLaunch(nb::module_ &module) {
  nb::class_<Origin>(module, "Origin", getCollectorSlots<Origin>())
      .def_ro("signature", &Origin::signature)
      .def_ro("target", &Origin::target)
      .def_ro("key", &Origin::key)
      .def("is_current",
           [](const Origin &self) { return self.log.isCurrent(); });
  module.def("get_extent_class", runtime::getExtentClass);
  module.def("observe_launches", observeLaunches, nb::arg().none());

  nb::class_<Dispatcher>(module, "Dispatcher", getCollectorSlots<Dispatcher>())
      .def(
          "__init__",
          [](Dispatcher *self, std::string name, nb::handle parameters,
             bool isTriton) {
            new (self) Dispatcher(
                readParameters(std::move(name), parameters, isTriton));
          },
          nb::arg(), nb::arg(), "is_triton"_a = false)
      .def("_compile_again",
           [](nb::pointer_and_handle<Dispatcher> self, const Origin &origin,
              const std::string &target) {
             return self.p->compileAgain(self.h, origin, target);
           })
      .def("_describe", &Dispatcher::describe, "arguments"_a.none(),
           "stream"_a = nb::none())
      .def("_lower",
           [](nb::pointer_and_handle<Dispatcher> self, nb::handle arguments,
              const std::string &target) {
             return self.p->lower(self.h, arguments, target);
           })
      .def(
          "_compile",
          [](nb::pointer_and_handle<Dispatcher> self, nb::handle signature,
             const std::optional<std::string> &target,
             const std::optional<std::string> &symbol, bool lineInfo) {
            return self.p->compile(self.h, signature, target, symbol, lineInfo);
          },
          "signature"_a.none(), "target"_a.none(), "symbol"_a = nb::none(),
          "line_info"_a = false);

  nb::class_<TunedDispatcher>(module, "TunedDispatcher",
                              getCollectorSlots<TunedDispatcher>())
      .def(
          "__init__",
          [](TunedDispatcher *self, std::string name, nb::handle parameters,
             nb::object classify) {
            new (self)
                TunedDispatcher(readParameters(std::move(name), parameters),
                                std::move(classify));
          },
          nb::arg(), nb::arg(), nb::arg().none());

  module.def(
      "launch", launch, nb::arg().none(), nb::arg().none(), nb::arg().none(),
      nb::arg().none(), nb::kw_only(),
      "programmatic_dependent_launch"_a = false,
      nb::sig("def launch(stream, grid, kernel, args, /, *, "
              "programmatic_dependent_launch=False) -> None"),
      "Runs `kernel` on `args` once for each block of `grid`, where the arrays "
      "are.\n\n"
      "On a GPU it is queued on `stream`. On the CPU it has finished on "
      "return, "
      "and\n`stream` may be None.");
}

static void bindCompiledKernel(nb::module_ &module) {
  nb::class_<CompiledKernel> type(
      module, "CompiledKernel", getCollectorSlots<CompiledKernel>(),
      "A kernel compiled for one signature and target; ct.launch takes it.");
  auto field = [&](const char *name, auto get) {
    type.def_prop_ro(name, [get](const CompiledKernel &self) {
      return std::invoke(get, self.getCompilation());
    });
  };
  auto artifactField = [&](const char *name, auto get) {
    field(name, [get](const Compilation &compilation) {
      return std::invoke(get, compilation.artifact);
    });
  };
  field("key", &Compilation::key);
  field("seconds", &Compilation::seconds);
  field("assembler_seconds", &Compilation::assemblerSeconds);
  field("cache", [](const Compilation &c) { return getName(c.cache); });
  artifactField("target", &Artifact::target);
  artifactField("entry", &Artifact::entry);
  artifactField("threads", &Artifact::threads);
  artifactField("cluster_size", &Artifact::clusterSize);
  artifactField("shared_bytes", &Artifact::sharedBytes);
  artifactField("registers", &Artifact::registers);
  artifactField("spill_bytes", &Artifact::spillBytes);
  artifactField("signature",
                [](const Artifact &a) { return a.signature.parametersStr(); });
  artifactField("binary", [](const Artifact &a) {
    return nb::bytes(a.image.data(), a.image.size());
  });

  for (auto [name, stage] : {std::pair{"tile_ir", Emit::Tile},
                             {"llvm_ir", Emit::LLVM},
                             {"asm", Emit::Assembly}})
    type.def_prop_ro(
        name, [stage](CompiledKernel &self) { return self.emit(stage); });
  type.def_prop_ro("_origin", &CompiledKernel::getOrigin, nb::rv_policy::copy);
  type.def_prop_ro("report", &CompiledKernel::report);
  type.def_prop_ro("remarks", &CompiledKernel::remarks);
  // The frame keeps the page's style and script from a notebook's.
  type.def("_repr_html_", [](CompiledKernel &self) {
    return nb::
        str(R"(<iframe sandbox="allow-scripts" width="100%" height="720" srcdoc="{}"></iframe>)")
            .format(nb::module_::import_("html").attr("escape")(self.report()));
  });
  type.def("__repr__", [](const CompiledKernel &self) {
    const Artifact &artifact = self.getCompilation().artifact;
    return "<" + artifact.signature.str() + " for " + artifact.target + ">";
  });
}

static void bindCache(nb::module_ &module) {
  module.def("get_stats", [] {
    CompileStats stats = getCompileStats();
    nb::dict counts;
    counts["compiles"] = stats.compiles;
    counts["hits"] = stats.hits;
    counts["memory_hits"] = stats.memoryHits;
    counts["disk_hits"] = stats.diskHits;
    counts["layer_hits"] = stats.layerHits;
    counts["remote_hits"] = stats.remoteHits;
    return counts;
  });
  module.def("configure_cache",
             [](const std::map<std::string, nb::bytes> &given) {
               CacheOverrides overrides;
               for (const auto &[name, text] : given)
                 overrides[name].assign(text.c_str(), text.size());
               Result<> done =
                   callWithoutGIL([&] { return configureCache(overrides); });
               if (!done)
                 raise(PyExc_ValueError, done.error().message);
             });
  module.def("add_assembler_directory", [](const nb::bytes &directory) {
    addAssemblerDirectory({directory.c_str(), directory.size()});
  });
}

static void bindSimulator(nb::module_ &module) {
  nb::class_<Simulation>(module, "Simulation")
      .def(nb::init<const std::string &, uint64_t, std::optional<bool>>(),
           nb::arg(), nb::arg(), nb::arg().none())
      .def_ro("counters", &Simulation::counters);
  nb::class_<TensorMapArgument>(module, "TensorMap")
      .def(nb::init<nb::object, std::vector<uint32_t>, uint32_t>());
  module.def("exchange_simulation", exchangeSimulation, nb::arg().none());
  module.def("run_in_simulator", runInSimulator);
}

NB_MODULE(_native, module) {
  // Kernels are globals of user modules, which Python need not free at exit.
  nb::set_leak_warnings(false);
  module.attr("version") = getVersion();
  module.def("suggest_attribute", frontend::suggestAttribute);
  module.attr("build") = getBuildDescription();
  module.def(
      "list_builtins",
      [](bool isTriton) {
        using frontend::Language;
        nb::dict builtins;
        for (const frontend::BuiltinInfo &info : frontend::listBuiltins(
                 isTriton ? Language::Triton : Language::CuTile))
          builtins[info.name.c_str()] = info.parameters;
        return builtins;
      },
      "is_triton"_a = false);
  module.def("describe_signature", describeSignature);
  module.def("link_cubin", [](const std::vector<std::string> &modules,
                              const std::string &target) {
    Result<std::string> result = std::string();
    compileWithoutGIL([&] { result = linkCubin(modules, target); });
    std::string cubin = unwrap(std::move(result));
    return nb::bytes(cubin.data(), cubin.size());
  });
  module.def("call_with_check", callWithCheck);
  module.def("exchange_assembler_timeout", exchangeAssemblerTimeout);
  bindCompiledKernel(module);
  bindLaunch(module);
  bindBundles(module);
  bindCache(module);
  bindFrameworks(module);
  bindTiming(module);
  bindTriton(module);
  bindTuning(module);
  bindCluster(module);
  bindSimulator(module);
}
