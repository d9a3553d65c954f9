#include "Builtins/Rules.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace tilec::frontend {

/// Sorted by name.
static llvm::ArrayRef<const Builtin *> getAllBuiltins() {
  static const std::vector<const Builtin *> all = [] {
    std::vector<llvm::ArrayRef<Builtin>> families = {
        getPythonBuiltins(), getSequenceBuiltins(), getObjectBuiltins(),
        getTextBuiltins(), getOperatorBuiltins()};
    for (const Rules *rules : getAllRules())
      llvm::append_range(families, rules->getBuiltins());
    std::vector<const Builtin *> rows;
    for (llvm::ArrayRef<Builtin> family : families)
      llvm::append_range(rows, llvm::make_pointer_range(family));
    llvm::sort(rows, [](auto *a, auto *b) { return a->name < b->name; });
    return rows;
  }();
  return all;
}

const Builtin *findBuiltin(StringRef name) {
  llvm::ArrayRef<const Builtin *> all = getAllBuiltins();
  const auto *found = llvm::partition_point(
      all, [&](const Builtin *row) { return row->name < name; });
  return found != all.end() && (*found)->name == name ? *found : nullptr;
}

std::vector<BuiltinInfo> listBuiltins(Language language) {
  const Rules &rules = getRules(language);
  std::vector<BuiltinInfo> list;
  for (const Builtin *row : getAllBuiltins()) {
    StringRef name = row->name;
    if (!name.consume_front(rules.traits.package) || !name.consume_front("."))
      continue;
    list.push_back({name.str(), row->parameters.str()});
    for (std::string &alias : rules.getAliases(*row))
      list.push_back({std::move(alias), row->parameters.str()});
  }
  std::ranges::sort(list, {}, &BuiltinInfo::name);
  return list;
}

namespace {
struct RowParameters {
  llvm::SmallVector<Parameter, 12> parameters;
  /// For each parameter; empty where there is none.
  llvm::SmallVector<StringRef, 12> defaults;
};
} // namespace

static RowParameters splitParameters(StringRef text) {
  RowParameters row;
  Parameter::Kind kind =
      text.contains("/") ? Parameter::PositionalOnly : Parameter::Ordinary;
  for (StringRef item : llvm::split(text, ", ")) {
    if (item == "/") {
      kind = Parameter::Ordinary;
      continue;
    }
    if (item.consume_front("**"))
      kind = Parameter::VariadicKeywords;
    bool isStarred = item.consume_front("*");
    if (auto [name, value] = item.split('='); !name.empty()) {
      row.parameters.push_back(
          {isStarred ? Parameter::Variadic : kind, {}, name});
      row.defaults.push_back(value);
    }
    if (isStarred)
      kind = Parameter::KeywordOnly;
  }
  return row;
}

static Value parseDefault(Builder &b, StringRef builtin, StringRef text) {
  if (text == "()")
    return *b.makeTuple({});
  if (text == "None")
    return None();
  if (text == "True" || text == "False")
    return Tile::getLoose(text == "True");
  if (text == "'\\n'")
    return String{"\n"};
  if (text.starts_with("'"))
    return String{text.trim('\'')};
  if (int64_t integer = 0; !text.getAsInteger(10, integer))
    return Tile::getLoose(Integer(integer));
  return resolveSymbol(b,
                       (findOwner(builtin)->traits.package + "." + text).str());
}

FailureOr<Value> callBuiltin(Builder &b, StringRef name,
                             llvm::ArrayRef<Argument> arguments) {
  const Builtin *builtin = findBuiltin(name);
  if (!b.canEmit() && !(builtin && builtin->folds))
    return b.fail(ErrorKind::Unsupported,
                  "a call of {0} cannot be evaluated without running the file; "
                  "use ct.compile from Python",
                  Value(Named{name}));
  if (!builtin)
    return b.fail(ErrorKind::Unsupported,
                  "calling {0} in a kernel is not supported, except in {1}",
                  Value(Named{name}), b.rules->traits.python);

  StringRef callee = name.rsplit('.').second;
  auto [parameters, defaults] = splitParameters(builtin->parameters);
  Arguments bound = TRY(bindArguments(b, callee, parameters, arguments));
  for (auto [parameter, text, argument] :
       llvm::zip(parameters, defaults, bound)) {
    if (!argument.value.is<Undefined>())
      continue;
    if (text.empty())
      return failMissing(b, callee, parameter);
    argument.value = parseDefault(b, name, text);
  }
  Call call(b, callee, parameters, std::move(bound));
  return builtin->handler(call);
}

} // namespace tilec::frontend
