// `kernel[grid](...)`: binds Python's arguments to a Triton kernel's
// parameters, and hands them to the Dispatcher for the launch's options. It
// uses Python's own calling convention, since keywords by way of a dict would
// take as long as the rest of the launch.

#include "Triton.h"

#include "Collector.h"
#include "Kernel.h"
#include "ObjectMemo.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace tilec;
using namespace tilec::python;

namespace {

/// The arguments of a vectorcall.
struct Call {
  PyObject *const *arguments;
  Py_ssize_t positional;
  /// The names of the rest, or null.
  PyObject *keywords;

  Py_ssize_t countKeywords() const {
    return keywords ? PyTuple_Size(keywords) : 0;
  }
  std::pair<nb::tuple, nb::dict> unpack() const;
};

class Launcher {
public:
  /// `defaults` maps the names of parameters to values. `options` are those
  /// that change the code; `choose` is given them as keywords, and returns the
  /// kernel to launch. `ignored` are the other keywords that a launch may have.
  Launcher(std::string name, nb::tuple names, size_t positional,
           const nb::dict &defaults, nb::tuple options,
           const nb::tuple &ignored, nb::object choose, nb::list hooks);

  /// `grid` is null if it is among the keywords, as for `run`.
  nb::object launch(nb::handle grid, const Call &call);

  int traverse(visitproc visit, void *arg) const;
  void clear();

private:
  static constexpr size_t maxOptions = 5;
  static constexpr int64_t unset = INT64_MIN;
  using Options = std::array<int64_t, maxOptions>;

  /// What a keyword sets. A parameter may have the name of an option.
  struct Keyword {
    int parameter = -1;
    int option = -1;
    enum Control : uint8_t { None, Grid, Warmup } control = None;
  };

  struct Bound {
    nb::object values;
    Options options;
    nb::handle grid;
    nb::handle warmup;
  };

  Keyword &addKeyword(nb::handle name);
  [[noreturn]] void refuse(const char *cause, nb::handle name) const;
  void bindKeyword(Bound &bound, nb::handle name, nb::handle value,
                   bool takesControls) const;
  Bound bind(nb::handle grid, const Call &call) const;
  nb::object findKernel(const Options &wanted);

  std::string name;
  nb::tuple names;
  size_t positional;
  /// Null where a parameter has none.
  std::vector<nb::object> defaults;
  nb::tuple options;
  nb::object choose;
  nb::list hooks;
  /// From a name to its place in `keywords`.
  nb::dict places;
  std::vector<Keyword> keywords;
  std::vector<std::pair<Options, nb::object>> kernels;
};

} // namespace

std::pair<nb::tuple, nb::dict> Call::unpack() const {
  auto items = nb::steal<nb::tuple>(PyTuple_New(positional));
  if (!items)
    throw nb::python_error();
  for (Py_ssize_t i = 0; i < positional; ++i)
    PyTuple_SetItem(items.ptr(), i, Py_NewRef(arguments[i]));
  nb::dict named;
  for (Py_ssize_t i = 0; i < countKeywords(); ++i)
    named[nb::handle(PyTuple_GetItem(keywords, i))] =
        nb::handle(arguments[positional + i]);
  return {items, named};
}

Launcher::Launcher(std::string name, nb::tuple names, size_t positional,
                   const nb::dict &defaults, nb::tuple options,
                   const nb::tuple &ignored, nb::object choose, nb::list hooks)
    : name(std::move(name)), names(std::move(names)), positional(positional),
      options(std::move(options)), choose(std::move(choose)),
      hooks(std::move(hooks)) {
  assert(this->options.size() <= maxOptions);
  int index = 0;
  for (nb::handle parameter : this->names) {
    addKeyword(parameter).parameter = index++;
    this->defaults.push_back(
        nb::borrow(PyDict_GetItem(defaults.ptr(), parameter.ptr())));
  }
  index = 0;
  for (nb::handle option : this->options)
    addKeyword(option).option = index++;
  for (nb::handle option : ignored)
    addKeyword(option);
  addKeyword(nb::str("grid")).control = Keyword::Grid;
  addKeyword(nb::str("warmup")).control = Keyword::Warmup;
}

Launcher::Keyword &Launcher::addKeyword(nb::handle keyword) {
  if (places.contains(keyword))
    return keywords[nb::cast<size_t>(places[keyword])];
  places[keyword] = keywords.size();
  return keywords.emplace_back();
}

void Launcher::refuse(const char *cause, nb::handle argument) const {
  raise(PyExc_TypeError,
        "kernel '" + name + "' " + cause + " '" + readString(argument) + "'");
}

void Launcher::bindKeyword(Bound &bound, nb::handle keyword, nb::handle value,
                           bool takesControls) const {
  PyObject *place = PyDict_GetItem(places.ptr(), keyword.ptr());
  if (!place)
    raise(PyExc_KeyError, "kernel '" + name + "' has no parameter '" +
                              readString(keyword) +
                              "', and there is no such launch option");
  const Keyword &meaning = keywords[PyLong_AsSsize_t(place)];
  if (takesControls && meaning.control != Keyword::None) {
    (meaning.control == Keyword::Grid ? bound.grid : bound.warmup) = value;
    return;
  }
  if (meaning.parameter >= 0) {
    if (PyTuple_GetItem(bound.values.ptr(), meaning.parameter))
      refuse("got two values for", keyword);
    PyTuple_SetItem(bound.values.ptr(), meaning.parameter,
                    value.inc_ref().ptr());
  }
  if (meaning.option >= 0 && !value.is_none()) {
    if (!PyIndex_Check(value.ptr()))
      refuse("needs an int or a bool for", keyword);
    bound.options[meaning.option] = PyNumber_AsSsize_t(value.ptr(), nullptr);
    if (PyErr_Occurred())
      throw nb::python_error();
  }
}

Launcher::Bound Launcher::bind(nb::handle grid, const Call &call) const {
  if (std::cmp_greater(call.positional, positional))
    raise(PyExc_TypeError,
          "kernel '" + name + "' takes " + std::to_string(positional) +
              " positional arguments, not " + std::to_string(call.positional));
  auto count = std::ssize(defaults);
  Bound bound{nb::steal(PyTuple_New(count)), {}, grid};
  if (!bound.values)
    throw nb::python_error();
  bound.options.fill(unset);
  PyObject *values = bound.values.ptr();
  for (Py_ssize_t i = 0; i < call.positional; ++i)
    PyTuple_SetItem(values, i, Py_NewRef(call.arguments[i]));
  for (Py_ssize_t i = 0, end = call.countKeywords(); i < end; ++i)
    bindKeyword(bound, PyTuple_GetItem(call.keywords, i),
                call.arguments[call.positional + i], !grid);
  for (Py_ssize_t i = call.positional; i < count; ++i) {
    if (PyTuple_GetItem(values, i))
      continue;
    if (!defaults[i])
      refuse("is missing the argument", names[i]);
    PyTuple_SetItem(values, i, defaults[i].inc_ref().ptr());
  }
  if (!bound.grid)
    refuse("is missing the argument", nb::str("grid"));
  return bound;
}

nb::object Launcher::findKernel(const Options &wanted) {
  for (const auto &[known, kernel] : kernels)
    if (known == wanted)
      return kernel;
  nb::dict given;
  for (size_t i = 0; i < options.size(); ++i)
    if (wanted[i] != unset)
      given[options[i]] = wanted[i];
  nb::object kernel = Helper{choose}(**given);
  kernels.emplace_back(wanted, kernel);
  return kernel;
}

nb::object Launcher::launch(nb::handle grid, const Call &call) {
  if (!hooks.empty()) {
    auto [arguments, named] = call.unpack();
    getHelper("triton.runtime.jit", "_run_hooks")(hooks, arguments, named);
  }
  Bound bound = bind(grid, call);
  nb::object kernel = findKernel(bound.options);
  if (bound.warmup && !bound.warmup.is(Py_False))
    return Helper{kernel.attr("_warm_up")}(bound.grid, bound.values,
                                           bound.warmup);
  nb::object blocks = nb::borrow(bound.grid);
  if (!PyTuple_Check(blocks.ptr()) && PyCallable_Check(blocks.ptr())) {
    nb::dict named;
    for (Py_ssize_t i = 0; i < std::ssize(defaults); ++i)
      if (PyDict_SetItem(named.ptr(), PyTuple_GetItem(names.ptr(), i),
                         PyTuple_GetItem(bound.values.ptr(), i)) != 0)
        throw nb::python_error();
    blocks = Helper{blocks}(named);
  }
  return nb::inst_ptr<Dispatcher>(kernel)
      ->launch(kernel, nb::none(), blocks, bound.values)
      ->config;
}

int Launcher::traverse(visitproc visit, void *arg) const {
  for (const nb::object &value : defaults)
    Py_VISIT(value.ptr());
  for (const auto &[known, kernel] : kernels)
    Py_VISIT(kernel.ptr());
  Py_VISIT(choose.ptr());
  Py_VISIT(hooks.ptr());
  return 0;
}

void Launcher::clear() {
  choose = nb::none();
  std::exchange(kernels, {});
}

//===----------------------------------------------------------------------===//
// The methods of KernelInterface and JITFunction
//===----------------------------------------------------------------------===//

/// Gives what `body` throws to Python.
template <typename Body>
static PyObject *guard(Body body) {
  try {
    return body().release().ptr();
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  }
  return nullptr;
}

static nb::object launchOn(nb::handle function, nb::handle grid,
                           const Call &call) {
  static nb::handle attribute = PyUnicode_InternFromString("_launcher");
  nb::object launcher = nb::getattr(function, attribute);
  return nb::cast<Launcher &>(launcher).launch(grid, call);
}

static PyObject *run(PyObject *function, PyObject *const *arguments,
                     Py_ssize_t count, PyObject *keywords) {
  return guard(
      [&] { return launchOn(function, {}, {arguments, count, keywords}); });
}

template <typename Function>
static PyCFunction erase(Function *function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

/// Calls a `run` that is written in Python.
static nb::object forward(nb::handle method, nb::handle grid,
                          const Call &call) {
  static nb::handle gridName = PyUnicode_InternFromString("grid");
  static nb::handle warmupName = PyUnicode_InternFromString("warmup");
  auto [arguments, named] = call.unpack();
  named[gridName] = grid;
  named[warmupName] = nb::handle(Py_False);
  return nb::steal(callIntoPython([&] {
    return PyObject_Call(method.ptr(), arguments.ptr(), named.ptr());
  }));
}

/// `pair` is a kernel's `run` and the grid.
static PyObject *runOnGrid(PyObject *pair, PyObject *const *arguments,
                           Py_ssize_t count, PyObject *keywords) {
  return guard([&] {
    PyObject *method = PyTuple_GetItem(pair, 0);
    nb::handle grid = PyTuple_GetItem(pair, 1);
    Call call{arguments, count, keywords};
    if (PyCFunction_Check(method) &&
        PyCFunction_GetFunction(method) == erase(run))
      return launchOn(PyCFunction_GetSelf(method), grid, call);
    return forward(method, grid, call);
  });
}

static PyObject *getItem(PyObject *kernel, PyObject *grid) {
  static PyMethodDef launch = {"launch", erase(runOnGrid),
                               METH_FASTCALL | METH_KEYWORDS, nullptr};
  return guard([&] {
    static nb::handle name = PyUnicode_InternFromString("run");
    nb::object pair =
        nb::steal(PyTuple_Pack(2, nb::getattr(kernel, name).ptr(), grid));
    return pair ? nb::steal(PyCFunction_NewEx(&launch, pair.ptr(), nullptr))
                : pair;
  });
}

static void addMethod(const nb::type_object &owner, PyMethodDef &method) {
  owner.attr(method.ml_name) = nb::steal(PyDescr_NewMethod(
      reinterpret_cast<PyTypeObject *>(owner.ptr()), &method));
}

static void addLaunchMethods(const nb::type_object &interface,
                             const nb::type_object &function) {
  static PyMethodDef subscript = {
      "__getitem__", getItem, METH_O,
      "__getitem__($self, grid, /)\n--\n\n"
      "A function that launches the kernel on `grid`."};
  static PyMethodDef launch = {
      "run", erase(run), METH_FASTCALL | METH_KEYWORDS,
      "run($self, /, *args, grid, warmup=False, **kwargs)\n--\n\n"
      "Launches the kernel, or with `warmup` only compiles it."};
  addMethod(interface, subscript);
  addMethod(function, launch);
}

//===----------------------------------------------------------------------===//
// What `autotune` and `heuristics` do for each argument
//===----------------------------------------------------------------------===//

static const std::string &getHostTarget() {
  return Placement(Location{}).getDevice().getTarget();
}

static nb::dict nameArguments(nb::handle names, const nb::tuple &positional,
                              const nb::dict &keywords) {
  nb::dict named;
  nb::tuple all(names);
  for (size_t i = 0; i < std::min(all.size(), positional.size()); ++i)
    named[all[i]] = positional[i];
  named.update(keywords);
  return named;
}

/// Triton's key: the values of `keys`, then each dtype's name. Beside it is
/// where the launch runs: True for a GPU, or else the host's target.
static nb::tuple classifyForTuning(const nb::dict &named, nb::handle keys) {
  static nb::handle dtypeName = PyUnicode_InternFromString("dtype");
  static nb::handle isCPUName = PyUnicode_InternFromString("is_cpu");
  static auto &spellings = *new ObjectMemo<nb::object>;
  nb::list key;
  for (nb::handle name : keys)
    if (nb::handle value = PyDict_GetItem(named.ptr(), name.ptr()))
      key.append(value);
  nb::handle first;
  for (auto [name, value] : named) {
    if (isNumber(value) || value.is_none() || PyTuple_Check(value.ptr()) ||
        PyCallable_Check(value.ptr()))
      continue;
    if (nb::object dtype = nb::getattr(value, dtypeName, nb::handle())) {
      key.append(
          spellings.get(dtype.ptr(), [](nb::handle object) -> nb::object {
            return nb::str(object);
          }));
      first = first ? first : value;
    }
  }
  if (first && nb::getattr(first, isCPUName, Py_True).is(Py_False))
    return nb::make_tuple(nb::tuple(key), true);
  return nb::make_tuple(nb::tuple(key), getHostTarget());
}

void python::bindTriton(nb::module_ &module) {
  nb::class_<Launcher>(module, "TritonLauncher", getCollectorSlots<Launcher>())
      .def(nb::init<std::string, nb::tuple, size_t, const nb::dict &, nb::tuple,
                    const nb::tuple &, nb::object, nb::list>());
  module.def("add_launch_methods", addLaunchMethods);
  module.def("name_arguments", nameArguments);
  module.def("classify_for_tuning", classifyForTuning);
  module.def("get_host_target", getHostTarget);
  module.def("get_gpu_target", [](bool isCUDA, int ordinal) {
    Location gpu{isCUDA ? Location::Kind::CUDA : Location::Kind::HIP, ordinal};
    return Placement(gpu).getDevice().getTarget();
  });
}
