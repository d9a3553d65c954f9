#include "Bundles.h"

#include "Bytes.h"
#include "Kernel.h"

#include "tilec/Artifact/CSource.h"
#include "tilec/Artifact/Parameters.h"
#include "tilec/Compiler/Bundling.h"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <set>

using namespace tilec;
using namespace tilec::python;
using runtime::Argument;

//===----------------------------------------------------------------------===//
// Launching
//===----------------------------------------------------------------------===//

struct tilec::python::OpenBundle {
  /// Empty for a file.
  std::string bytes;
  std::optional<runtime::LoadedBundle> loaded;
};

struct BundledKernel::Call {
  Call(const Form &form, nb::handle stream, nb::handle objects)
      : given(form.passed, objects), placement(given, stream) {}

  LaunchArguments given;
  Placement placement;
  /// With the tuned constants.
  std::vector<Argument> arguments;
  runtime::LoadedBundle::Choice choice;
};

BundledKernel::BundledKernel(std::shared_ptr<OpenBundle> bundle,
                             std::string kernel)
    : owner(std::move(bundle)), name(std::move(kernel)),
      variants(unwrap(owner->loaded->getVariants(name))) {
  for (const Variant *variant : variants) {
    Form form{getCallingForm(variant->signature), {}, {name}};
    for (const Parameter *parameter : flatten(form.signature)) {
      const auto *array = parameter->as<ArrayConstraint>();
      const auto *tuple = parameter->as<TupleConstraint>();
      form.passed.isTriton |=
          (array && array->isPointer) ||
          (tuple && tuple->className == TupleConstraint::descriptorClass);
    }
    for (const Parameter &parameter : form.signature.parameters) {
      form.isTuned.push_back(variant->isTuned(parameter));
      if (!form.isTuned.back())
        form.passed.parameters.push_back(getExpectation(parameter));
    }
    if (std::ranges::none_of(forms, [&](const Form &known) {
          return known.signature == form.signature &&
                 known.isTuned == form.isTuned;
        }))
      forms.push_back(std::move(form));
  }
}

/// Appends what stands for any value of a tuned parameter.
static void appendOpen(const Parameter &parameter,
                       std::vector<Argument> &arguments,
                       std::vector<size_t> &open) {
  const auto *tuple = parameter.as<TupleConstraint>();
  if (!tuple) {
    open.push_back(arguments.size());
    arguments.emplace_back(ConstantConstraint{});
    return;
  }
  arguments.emplace_back(
      runtime::TupleArgument{tuple->items.size(), tuple->className});
  for (const Parameter &item : tuple->items)
    appendOpen(item, arguments, open);
}

std::unique_ptr<BundledKernel::Call>
BundledKernel::prepare(const Form &form, nb::handle stream,
                       nb::handle objects) {
  auto call = std::make_unique<Call>(form, stream, objects);
  auto next = call->given.values.begin();
  std::vector<size_t> open;
  call->arguments.reserve(call->given.values.size() + form.isTuned.size());
  for (size_t i = 0; i < form.isTuned.size(); ++i) {
    if (form.isTuned[i]) {
      appendOpen(form.signature.parameters[i], call->arguments, open);
      continue;
    }
    for (size_t toCome = 1; toCome != 0; --toCome) {
      if (const auto *tuple = std::get_if<runtime::TupleArgument>(&*next))
        toCome += tuple->size;
      call->arguments.push_back(std::move(*next++));
    }
  }
  call->choice = unwrap(owner->loaded->select(call->placement.getDevice(), name,
                                              call->arguments, open));
  return call;
}

static nb::object describeConfig(const Variant &variant) {
  nb::list names;
  for (const Parameter &setting : variant.config)
    names.append(setting.name);
  return getHelper("bundle", "_read_config")(
      nb::tuple(names), Signature{"", variant.config}.parametersStr());
}

void BundledKernel::launch(nb::handle stream, nb::handle grid,
                           nb::handle objects) {
  std::unique_ptr<Call> call;
  std::optional<nb::python_error> refusal;
  for (auto form = forms.begin(); !call && form != forms.end(); ++form) {
    try {
      call = prepare(*form, stream, objects);
    } catch (nb::python_error &error) {
      if (!error.matches(PyExc_Exception))
        throw;
      // That no variant takes the arguments says more than that one form cannot
      // read them.
      if (!refusal || error.matches(getHelper("_errors", "TileError")))
        refusal.emplace(std::move(error));
    }
  }
  if (!call)
    throw std::move(*refusal);

  // A queued launch or a captured graph may outlive every Python object.
  static auto &resident = *new std::set<std::shared_ptr<OpenBundle>>;
  if (call->placement.isRealGPU())
    resident.insert(owner);
  runtime::Grid blocks = PyCallable_Check(grid.ptr())
                             ? readGrid(Helper{nb::borrow(grid)}(
                                   describeConfig(*call->choice.variant)))
                             : readGrid(grid);
  call->placement.launch(*call->choice.function, blocks, call->given,
                         call->arguments);
}

static std::shared_ptr<OpenBundle> openBundle(const nb::bytes &source,
                                              bool isPath) {
  auto bundle = std::make_shared<OpenBundle>();
  if (!isPath)
    bundle->bytes = view(source);
  bundle->loaded.emplace(unwrap(isPath ? Bundle::open(source.c_str())
                                       : Bundle::view(bundle->bytes)));
  return bundle;
}

static void bindLoading(nb::module_ &module) {
  nb::class_<OpenBundle>(module, "OpenBundle")
      .def("has",
           [](OpenBundle &self, std::string_view kernel) {
             return !unwrap(self.loaded->getVariants(kernel)).empty();
           })
      .def("list_kernels",
           [](OpenBundle &self) {
             return unwrap(self.loaded->getBundle().listKernels());
           })
      .def("verify",
           [](OpenBundle &self) { unwrap(self.loaded->getBundle().verify()); });
  module.def("open_bundle", openBundle);

  nb::class_<BundledKernel>(module, "BundledKernel",
                            "A kernel of a bundle; ct.launch takes it.")
      .def(nb::init<std::shared_ptr<OpenBundle>, std::string>())
      .def_prop_ro(
          "variants",
          [](const BundledKernel &self) {
            nb::list rows;
            for (const Variant *variant : self.getVariants())
              rows.append(getHelper("bundle", "Variant")(
                  variant->signature.parametersStr(), variant->target,
                  describeConfig(*variant)));
            return rows;
          },
          "A bundle.Variant for each, in the order of the file.");
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

/// `tuned` names the parameters that tuning set, and `hints` has its other
/// settings, as a signature spells them.
static CompiledVariant makeVariant(CompiledKernel &kernel, std::string name,
                                   const std::vector<std::string> &tuned,
                                   std::string_view hints,
                                   std::vector<std::vector<int64_t>> shapes) {
  const Artifact &artifact = kernel.getCompilation().artifact;
  Variant variant{{std::move(name), artifact.signature.parameters},
                  artifact.target,
                  unwrap(Signature::parse("", hints)).parameters,
                  std::move(shapes)};
  auto info = kernel.getExpectedParameters().parameters.begin();
  for (Parameter &parameter : variant.signature.parameters) {
    parameter.name = info++->name;
    if (std::ranges::count(tuned, parameter.name))
      variant.config.push_back(parameter);
  }
  return {std::move(variant), artifact,
          artifact.format == ImageFormat::HSACO ? kernel.emit(Emit::LLVM) : ""};
}

static void bindWriting(nb::module_ &module) {
  using Variants = std::vector<CompiledVariant>;
  nb::class_<CompiledVariant>(module, "CompiledVariant")
      .def(nb::new_(&makeVariant));
  module.def("get_bundle_targets", [](const std::vector<std::string> &given) {
    return unwrap(getBundleTargets(given));
  });
  module.def("write_bundle", [](const Variants &variants) {
    return toBytes(writeBundle(variants));
  });
  module.def("write_header", [](const nb::bytes &name, const Variants &all) {
    return toBytes(writeCHeader(view(name), all));
  });
  module.def("update_file", [](const nb::bytes &path, const nb::bytes &bytes) {
    unwrap(updateFile(path.c_str(), view(bytes)));
  });
}

void python::bindBundles(nb::module_ &module) {
  bindLoading(module);
  bindWriting(module);
}
