#include "Session.h"

#include <algorithm>
#include <array>

using namespace tilec;
using namespace tilec::frontend;
using namespace tilec::python;

// Past the frontend's own limits, these only end the walk.
static constexpr unsigned maxDepth = 64;
static constexpr size_t maxItems = 1 << 20;

/// What _host.py calls each Composite::Kind.
static constexpr std::array compositeNames = {"dict", "instance", "method",
                                              "scalar", "slice"};

static Lookup convertInteger(nb::handle object) {
  int64_t value = 0;
  uint64_t large = 0;
  if (nb::try_cast(object, value))
    return HostValue(Integer(value));
  if (nb::try_cast(object, large))
    return HostValue(Integer(large));
  return Error{ErrorKind::Value, "the integer does not fit 64 bits"};
}

Lookup Session::convert(nb::handle original, unsigned depth, size_t &items) {
  if (!original)
    return std::nullopt;
  if (depth > maxDepth)
    return Error{ErrorKind::Value, "tuples are nested more than 64 deep"};
  if (++items > maxItems)
    return Error{ErrorKind::Value, "the tuple has too many items"};

  nb::object answer = getRule("classify")(original);
  std::string kind = readString(answer[0]);
  nb::object object = answer[1];
  if (kind == "symbol")
    return HostValue(Symbol{readString(object)});
  if (kind == "proxy")
    return HostValue(Proxy{Proxy::Other, nb::cast<uint32_t>(object)});
  if (kind == "object" || kind == "jit" || kind == "static" || kind == "class")
    return HostValue(wrap(object, kind));
  // What holds these can change, so the log reads them.
  if (kind == "wrapper")
    return convert(log.getAttribute(original, readString(object)), depth + 1,
                   items);
  if (kind == "list")
    return convert(log.getItems(object), depth + 1, items);
  if (object.is_none())
    return HostValue();
  if (PyBool_Check(object.ptr()))
    return HostValue(object.is(Py_True));
  if (PyLong_Check(object.ptr()))
    return convertInteger(object);
  if (PyFloat_Check(object.ptr()))
    return HostValue(nb::cast<double>(object));
  if (PyUnicode_Check(object.ptr()))
    return HostValue(readString(object));

  HostValue::Tuple parts;
  for (nb::handle item : object) {
    Lookup converted = convert(item, depth + 1, items);
    if (!converted)
      return converted;
    parts.push_back(std::move(*converted).value_or(HostValue()));
  }
  if (kind == "plain")
    return HostValue(std::move(parts));
  const auto *found = std::ranges::find(compositeNames, kind);
  return HostValue(Composite{Composite::Kind(found - compositeNames.begin()),
                             std::move(parts)});
}

nb::tuple Session::revertAll(const HostValue::Tuple &values) const {
  nb::list items;
  for (const HostValue &value : values)
    items.append(revert(value));
  return nb::tuple(items);
}

nb::object Session::revert(const HostValue &value) const {
  if (const auto *flag = std::get_if<bool>(&value))
    return nb::bool_(*flag);
  if (const auto *integer = std::get_if<Integer>(&value))
    return *integer < 0 ? nb::int_(int64_t(*integer))
                        : nb::int_(uint64_t(*integer));
  if (const auto *real = std::get_if<double>(&value))
    return nb::float_(*real);
  if (const auto *text = std::get_if<std::string>(&value))
    return nb::str(text->data(), text->size());
  if (const auto *symbol = std::get_if<Symbol>(&value))
    return getRule("find_symbol")(symbol->name.c_str());
  if (const auto *tuple = std::get_if<HostValue::Tuple>(&value))
    return revertAll(*tuple);
  if (const auto *object = std::get_if<std::shared_ptr<HostObject>>(&value))
    return nb::borrow(static_cast<const PyObject *>((*object)->getIdentity()));
  if (const auto *composite = std::get_if<Composite>(&value))
    return getHelper("_host", "compose")(compositeNames[composite->kind],
                                         revertAll(composite->items));
  if (const auto *proxy = std::get_if<Proxy>(&value))
    return getHelper(isTriton ? "triton._host" : "_static",
                     "make_stand_in")(int(proxy->kind), proxy->index);
  return nb::none();
}
