#include "PythonHost.h"

#include "GIL.h"
#include "Placement.h"
#include "Session.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

using namespace tilec;
using namespace tilec::frontend;
using namespace tilec::python;

namespace {

template <typename Base>
class LiveObject : public Base {
public:
  LiveObject(Session &session, nb::object object)
      : session(session), object(std::move(object)) {}

  std::string describe() const override {
    Result<std::string> text = session.guard([&]() -> Result<std::string> {
      return readString(getHelper("_host", "describe")(object));
    });
    return text ? *text : "a Python object";
  }

  Lookup getAttribute(std::string_view name) override {
    return session.guard([&] {
      return session.convert(session.log.getAttribute(object, name));
    });
  }

  Lookup apply(std::string_view operation,
               const HostValue::Tuple &operands) override {
    return session.guard([&]() -> Lookup {
      nb::object answer = getHelper("_host", "apply")(object, operation,
                                                      session.revert(operands));
      return answer.is(Py_NotImplemented) ? std::nullopt
                                          : session.convert(answer);
    });
  }

  const void *getIdentity() const override { return object.ptr(); }

protected:
  Session &session;
  nb::object object;
};

class LiveDict final : public LiveObject<HostDict> {
public:
  using LiveObject::LiveObject;

  /// Its methods are the frontend's own.
  Lookup getAttribute(std::string_view name) override {
    return session.guard([&]() -> Lookup {
      if (nb::hasattr(nb::dict(), std::string(name).c_str()))
        return std::nullopt;
      return LiveObject::getAttribute(name);
    });
  }

  Lookup findItem(const HostValue &key) override {
    return session.guard([&] {
      return session.convert(session.log.getItem(object, session.revert(key)));
    });
  }

  Lookup getItems() override {
    return session.guard([&]() -> Lookup {
      Lookup items = session.convert(session.log.getItems(object));
      if (!items || !*items)
        return items;
      return HostValue(
          Composite{Composite::Dict, std::get<HostValue::Tuple>(**items)});
    });
  }
};

class LiveClass final : public LiveObject<HostClass> {
public:
  LiveClass(Session &session, nb::object type);

  const Layout &getLayout() const override { return layout; }
  Result<std::optional<Member>> findMember(std::string_view name) override;

private:
  Layout layout;
};

/// A `triton.constexpr_function`, or a function that is marked as a builtin.
class StaticFunction final : public LiveObject<HostObject> {
public:
  using LiveObject::LiveObject;

  Lookup call(const HostValue::Tuple &positional,
              const HostValue &keywords) override {
    return session.guard([&] {
      for (nb::handle read : getHelper("triton._host", "list_globals")(object))
        session.log.getItem(read[0], nb::object(read[1]));
      return session.convert(getHelper("triton._host", "call")(
          object, session.revert(positional), session.revert(keywords),
          session.target));
    });
  }
};

class LiveFunction : public LiveObject<HostFunction> {
public:
  /// For Triton, `callable` is a JITFunction.
  LiveFunction(Session &session, nb::object callable, bool isTriton)
      : LiveObject(session, std::move(callable)), isTriton(isTriton),
        function(isTriton
                     ? nb::object(object.attr("fn"))
                     : getHelper("_host", "unwrap_context_manager")(object)) {}

  Result<FunctionSource> getSource() override;
  Language getLanguage() const override {
    return isTriton ? Language::Triton : Language::CuTile;
  }
  Lookup lookup(std::string_view name) override {
    return session.guard([&] { return session.convert(read(name)); });
  }
  Lookup getDefault(std::string_view parameter) override;
  bool isContextManager() const override {
    return !isTriton && !function.is(object);
  }
  Lookup evaluate(std::string_view expression, StaticResult wanted,
                  StaticScope &scope) override;
  Result<bool> isConstant(std::string_view parameter) override { return false; }

private:
  /// Tools that reload a module replace the code of its functions in place.
  nb::object getCode() {
    return session.log.getAttribute(function, "__code__");
  }
  /// A cell or a global; null if there is none.
  nb::object read(std::string_view name);

  bool isTriton;
  /// What `def` made, which for a context manager is not what is called.
  nb::object function;
};

class LiveKernel final : public LiveFunction {
public:
  LiveKernel(Session &session, nb::handle kernel, const ParameterList &list)
      : LiveFunction(session, kernel.attr(list.isTriton ? "_jit" : "_pyfunc"),
                     list.isTriton),
        kernel(kernel), list(list) {}

  Result<bool> isConstant(std::string_view parameter) override {
    for (const ParameterInfo &info : list.parameters)
      if (info.name == parameter)
        return info.isConstant;
    return false;
  }

  std::optional<DType> getDType(std::string_view parameter) override {
    for (const ParameterInfo &info : list.parameters)
      if (info.name == parameter)
        return info.scalarType;
    return std::nullopt;
  }

  Lookup findClass(std::string_view name) override {
    if (name.find('.') == std::string_view::npos)
      return lookup(name);
    return session.guard([&]() -> Lookup {
      nb::object found = getHelper(
          session.isTriton ? "triton._host" : "_interop", "find_class")(name);
      return found.is_none() ? std::nullopt : session.convert(found);
    });
  }

  Result<KernelHints> getHints(std::string_view target) override {
    return session.guard([&]() -> Result<KernelHints> {
      auto get = [&](const char *name) {
        return nb::cast<std::optional<int64_t>>(
            Helper{kernel.attr("_resolve_hint")}(name, target));
      };
      if (!list.isTriton)
        return KernelHints{get("num_ctas"), get("occupancy"), get("opt_level"),
                           get("num_worker_warps"), get("warp_roles")};
      nb::object knobs = session.log.getAttribute(
          getHelper("triton._host", "knobs"), "runtime");
      nb::bool_ isAllDebug(
          session.log.getItem(knobs.attr("__dict__"), "debug"));
      return KernelHints{
          .numCTAs = get("num_ctas"),
          .numWorkerWarps = get("num_warps"),
          .isDependentLaunch = get("launch_pdl").value_or(0) != 0,
          .isDebug = get("debug").value_or(0) != 0 || isAllDebug.is(Py_True),
          .fusesMultiplyAdd = get("enable_fp_fusion").value_or(1) != 0,
          .dotPrecision =
              readString(getHelper("triton._host", "get_dot_precision")())};
    });
  }

private:
  nb::handle kernel;
  const ParameterList &list;
};

} // namespace

std::shared_ptr<HostObject> Session::wrap(nb::object object,
                                          std::string_view kind) {
  if (kind == "static")
    return std::make_shared<StaticFunction>(*this, std::move(object));
  if (kind == "jit" || object.type().is(getHelper("_host", "FunctionType")))
    return std::make_shared<LiveFunction>(*this, std::move(object),
                                          kind == "jit");
  if (kind == "class" || (PyType_Check(object.ptr()) &&
                          nb::hasattr(object, "__dataclass_fields__")))
    return std::make_shared<LiveClass>(*this, std::move(object));
  if (nb::cast<bool>(getHelper("_host", "is_dict")(object)))
    return std::make_shared<LiveDict>(*this, std::move(object));
  return std::make_shared<LiveObject<HostObject>>(*this, std::move(object));
}

LiveClass::LiveClass(Session &session, nb::object type)
    : LiveObject(session, std::move(type)) {
  layout.isTuple = !nb::hasattr(object, "__dataclass_fields__");
  nb::object found = getHelper("_dataclasses", "Layout")(object);
  layout.name = readString(object.attr("__name__"));
  layout.showsFields = nb::cast<bool>(found.attr("shows_fields"));
  layout.objection = readString(found.attr("objection"));
  nb::object defaults = found.attr("defaults");
  for (nb::handle field : nb::iter(found.attr("fields"))) {
    std::string name = readString(field.attr("name"));
    std::optional<HostValue> value = unwrap(
        session.convert(PyDict_GetItemString(defaults.ptr(), name.c_str())));
    layout.fields.push_back({name, nb::cast<bool>(field.attr("kw_only")),
                             nb::cast<bool>(field.attr("repr")),
                             std::move(value)});
  }
}

Result<std::optional<HostClass::Member>>
LiveClass::findMember(std::string_view name) {
  return session.guard([&]() -> Result<std::optional<Member>> {
    // Read only so that a launch notices when it is rebound.
    if (!name.starts_with("__"))
      session.log.getAttribute(object, name);
    nb::object found = getHelper("_dataclasses", "find_member")(object, name);
    if (found.is_none())
      return std::nullopt;
    return Member{Member::Kind(nb::cast<int>(found[0])),
                  unwrap(session.convert(found[1])).value_or(HostValue())};
  });
}

static std::string toString(nb::handle bytes) {
  auto view = nb::cast<nb::bytes>(bytes);
  return {view.c_str(), view.size()};
}

Result<FunctionSource> LiveFunction::getSource() {
  return session.guard([&]() -> Result<FunctionSource> {
    nb::object edited =
        isTriton ? session.log.getItem(object.attr("__dict__"), "_src")
                 : nb::object();
    nb::object found =
        edited ? getHelper("triton._host", "place_source")(object, getCode(),
                                                           edited)
               : getHelper("_source", "find_source")(getCode(), function);
    if (PyUnicode_Check(found.ptr()))
      return Error{ErrorKind::File, readString(found)};
    return FunctionSource{toString(found[0]), nb::cast<unsigned>(found[1]),
                          toString(found[2])};
  });
}

nb::object LiveFunction::read(std::string_view name) {
  nb::object cell = getHelper("_host", "find_cell")(function, name);
  return cell.is_none()
             ? session.log.getItem(function.attr("__globals__"), name)
             : session.log.getAttribute(cell, "cell_contents");
}

Lookup LiveFunction::evaluate(std::string_view expression, StaticResult wanted,
                              StaticScope &scope) {
  return session.guard([&] {
    auto convert = [&](nb::handle value) {
      return unwrap(session.convert(value)).value_or(HostValue());
    };
    auto answer = [&](Lookup found) {
      return session.revert(unwrap(std::move(found)).value_or(HostValue()));
    };
    auto getName = [&](std::string_view name) {
      if (std::optional<HostValue> variable = unwrap(scope.getVariable(name)))
        return session.revert(*variable);
      if (nb::object outer = read(name))
        return outer;
      throw nb::key_error();
    };
    auto getAttribute = [&](nb::handle owner, std::string_view name) {
      return answer(scope.getAttribute(convert(owner), name));
    };
    auto call = [&](const std::string &builtin, const nb::tuple &positional,
                    const nb::dict &keywords) {
      return answer(scope.call({builtin},
                               std::get<HostValue::Tuple>(convert(positional)),
                               convert(keywords)));
    };
    Lookup result = std::nullopt;
    auto accept = [&](nb::handle value) { result = session.convert(value); };
    auto watch = [&](nb::handle holder, std::string_view name) {
      nb::object found = PyDict_Check(holder.ptr())
                             ? session.log.getItem(holder, name)
                             : session.log.getAttribute(holder, name);
      return found ? nb::make_tuple(found) : nb::make_tuple();
    };
    // The log drops these callbacks before it returns.
    nb::object frontend = getHelper("_static", "Frontend")(
        nb::cpp_function(getName), nb::cpp_function(getAttribute),
        nb::cpp_function(call), nb::cpp_function(accept, nb::arg().none()),
        nb::cpp_function(watch));
    if (Helper{session.log.getEvaluations().attr("evaluate")}(
            session.evaluations++, expression, int(wanted), maxStaticItems,
            frontend)
            .is(Py_True))
      session.log.watchEvaluations();
    return result;
  });
}

Lookup LiveFunction::getDefault(std::string_view parameter) {
  return session.guard([&]() -> Lookup {
    nb::object keywords = session.log.getAttribute(function, "__kwdefaults__");
    if (!keywords.is_none())
      if (nb::object value = session.log.getItem(keywords, parameter))
        return session.convert(value);
    nb::object positional = session.log.getAttribute(function, "__defaults__");
    return session.convert(
        getHelper("_host", "find_default")(getCode(), positional, parameter));
  });
}

Compilation python::compileKernel(nb::handle kernel,
                                  const ParameterList &parameters,
                                  const Signature &signature,
                                  CompileOptions options, ReadLog &log) {
  Session session(log, parameters.isTriton, options.target);
  LiveKernel function(session, kernel, parameters);
  options.runWithoutHost = compileWithoutGIL;
  options.keepsTileIR |= Placement({}).isSimulated();
  Result<Compilation> result =
      compile(PythonKernel{function, signature}, options);
  if (session.interruption)
    throw std::move(*session.interruption);
  if (!result && parameters.isTriton)
    raise(result.error(), "triton.compiler.errors");
  return unwrap(std::move(result));
}
