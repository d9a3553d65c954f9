// Classes in a file that is never run: dataclasses, and those that only group
// constants and helpers.

#include "Files/Module.h"

#include "Limits.h"

#include "llvm/ADT/StringMap.h"

using llvm::StringRef;

namespace tilec::frontend {

namespace {
class FileClass final : public HostClass,
                        public std::enable_shared_from_this<FileClass> {
public:
  FileClass(Module &module, const Stmt &definition,
            std::shared_ptr<FileClass> base)
      : module(module), definition(definition), base(std::move(base)) {}

  Result<> readFields();

  std::string describe() const override {
    return "the class '" + layout.name + "'";
  }
  const Layout &getLayout() const override { return layout; }
  Lookup getAttribute(std::string_view name) override;
  Result<std::optional<Member>> findMember(std::string_view name) override {
    return findMember(name, definition.body, *this);
  }

private:
  using Options = llvm::StringMap<HostValue>;

  /// The last of `stmts` that binds `name`, as a member of `heir`.
  Result<std::optional<Member>> findMember(StringRef name, Block stmts,
                                           FileClass &heir);
  Result<Member> defineMethod(const Stmt &method, FileClass &heir);
  /// Evaluates a part of the statement that follows `before`.
  Result<HostValue> evaluate(const Expr &expr, Block before);
  /// The keywords of `dataclass(...)` or `field(...)`.
  Result<Options> readOptions(const Expr &call, Block before);
  Result<> readField(Block before, const Stmt &stmt, bool &isKeywordOnly);

  Module &module;
  const Stmt &definition;
  std::shared_ptr<FileClass> base;
  Layout layout;
  llvm::DenseMap<const Stmt *, HostValue> methods;
};
} // namespace

static bool isSet(const llvm::StringMap<HostValue> &options, StringRef name,
                  bool otherwise) {
  auto found = options.find(name);
  const bool *flag =
      found == options.end() ? nullptr : std::get_if<bool>(&found->second);
  return flag ? *flag : otherwise;
}

Result<HostValue> FileClass::evaluate(const Expr &expr, Block before) {
  return module.evaluate(expr, definition, [&](StringRef name) -> Lookup {
    if (!definition.scope->variables.contains(name))
      return std::nullopt;
    Result<std::optional<Member>> member = findMember(name, before, *this);
    if (!member)
      return member.error();
    return *member ? Lookup((*member)->value) : std::nullopt;
  });
}

Result<FileClass::Options> FileClass::readOptions(const Expr &call,
                                                  Block before) {
  Options options;
  if (call.kind != Expr::Call)
    return options;
  for (const Expr *option : call.operands.drop_front()) {
    if (option->kind != Expr::Keyword)
      return module.refuse(option->span, "this argument");
    HostValue &value = options[option->text];
    if (option->text == "default_factory" || option->text == "metadata")
      continue;
    value = TRY(evaluate((*option)[0], before));
  }
  return options;
}

Result<> FileClass::readField(Block before, const Stmt &stmt,
                              bool &isKeywordOnly) {
  const Expr &type = *stmt.annotation;
  std::string marker = module.findSymbol(
      type.kind == Expr::Subscript ? type[0] : type, definition);
  isKeywordOnly |= marker == "dataclasses.KW_ONLY";
  if (marker == "dataclasses.KW_ONLY" || marker == "typing.ClassVar")
    return {};

  bool hasValue = stmt.kind == Stmt::Assign;
  Options options;
  if (hasValue &&
      module.findCallee(*stmt.value, definition) == "dataclasses.field") {
    options = TRY(readOptions(*stmt.value, before));
  } else if (hasValue) {
    options["default"] = TRY(evaluate(*stmt.value, before));
  }
  if (options.contains("default_factory"))
    layout.objection = "a field has a default_factory";
  if (marker == "dataclasses.InitVar" || !isSet(options, "init", true))
    layout.objection = "its __init__ does not take exactly its fields";

  Field field{(hasValue ? stmt.targets.front() : stmt.value)->text.str(),
              isSet(options, "kw_only", isKeywordOnly),
              isSet(options, "repr", true)};
  if (options.contains("default"))
    field.defaultValue = options["default"];
  auto same = std::ranges::find(layout.fields, field.name, &Field::name);
  (same == layout.fields.end() ? layout.fields.emplace_back() : *same) = field;
  return {};
}

Result<> FileClass::readFields() {
  layout = base ? base->layout : Layout();
  layout.name = definition.text;
  if (definition.decorators.empty()) {
    layout.objection = "it is not declared as a dataclass";
    return {};
  }
  const Expr &decorator = *definition.decorators.front();
  if (definition.decorators.size() > 1 ||
      module.findCallee(decorator, definition) != "dataclasses.dataclass")
    return module.refuse(decorator.span, "this decorator");
  Result<Options> options = readOptions(decorator, {});
  if (!options)
    return options.error();

  if (layout.fields.empty())
    layout.objection.clear();
  layout.showsFields = isSet(*options, "repr", true);
  bool isKeywordOnly = isSet(*options, "kw_only", false);
  for (auto [place, stmt] : llvm::enumerate(definition.body))
    if (stmt->annotation)
      TRY(readField(definition.body.take_front(place), *stmt, isKeywordOnly));

  for (FileClass *owner = this; owner; owner = owner->base.get())
    if (owner->definition.scope->variables.contains("__new__"))
      layout.objection = "it has a __new__";
  if (definition.scope->variables.contains("__init__") ||
      !isSet(*options, "init", true))
    layout.objection = "its __init__ is not the generated one";
  if (!isSet(*options, "frozen", false))
    layout.objection = "it is not frozen";
  return {};
}

Result<HostClass::Member> FileClass::defineMethod(const Stmt &method,
                                                  FileClass &heir) {
  llvm::ArrayRef<const Expr *> decorators = method.decorators;
  StringRef outer = decorators.empty() ? "" : decorators.front()->text;
  if (llvm::is_contained({"property", "staticmethod", "classmethod"}, outer))
    decorators.consume_front();
  if (!methods.contains(&method)) {
    Lookup defined = defineFunction(module, method, decorators, definition);
    if (!defined)
      return defined.error();
    methods[&method] = **defined;
  }
  HostValue function = methods[&method];
  if (outer == "classmethod")
    return Member{Member::Plain,
                  Composite{Composite::Method,
                            {function, HostValue(heir.shared_from_this())}}};
  return Member{outer == "property"       ? Member::Property
                : outer == "staticmethod" ? Member::Plain
                                          : Member::Method,
                function};
}

Result<std::optional<HostClass::Member>>
FileClass::findMember(StringRef name, Block stmts, FileClass &heir) {
  TRY(module.checkMember(definition.text, name));
  const Scope &scope = *definition.scope;
  auto binds = [&](const Stmt &stmt) {
    return llvm::any_of(llvm::seq(stmt.stores.begin, stmt.stores.end),
                        [&](uint32_t store) {
                          return scope.names[scope.stores[store]] == name;
                        });
  };
  while (!stmts.empty() && !binds(*stmts.back()))
    stmts.consume_back();
  if (stmts.empty())
    return base ? base->findMember(name, base->definition.body, heir)
                : std::optional<Member>();

  const Stmt &stmt = *stmts.consume_back();
  if (stmt.kind == Stmt::Def) {
    Member method = TRY(defineMethod(stmt, heir));
    return std::optional(method);
  }
  if (stmt.kind != Stmt::Assign || stmt.targets.size() != 1 ||
      stmt.targets.front()->kind != Expr::Name)
    return module.refuse(stmt.span, "'" + name + "'");
  HostValue value = TRY(evaluate(*stmt.value, stmts));
  return std::optional(Member{Member::Plain, std::move(value)});
}

Lookup FileClass::getAttribute(std::string_view name) {
  std::optional<Member> member = TRY(findMember(name));
  if (!member || member->kind == Member::Property)
    return std::nullopt;
  return member->value;
}

Lookup defineClass(Module &module, const Stmt &definition) {
  std::shared_ptr<FileClass> base;
  for (const Expr *parent : definition.targets) {
    HostValue value = TRY(module.evaluate(*parent, definition));
    const auto *symbol = std::get_if<Symbol>(&value);
    const auto *object = std::get_if<std::shared_ptr<HostObject>>(&value);
    if (definition.targets.size() == 1 && symbol &&
        llvm::is_contained({"enum.Enum", "enum.IntEnum"}, symbol->name))
      return defineEnumeration(module, definition,
                               symbol->name == "enum.IntEnum");
    if (base || !object || !(*object)->asClass())
      return module.refuse(parent->span, "a class with this base");
    base = std::static_pointer_cast<FileClass>(*object);
  }
  if (definition.body.size() > maxClassStatements)
    return module.refuse(definition.nameSpan,
                         "a class of more than " +
                             llvm::Twine(maxClassStatements) + " statements");
  auto defined = std::make_shared<FileClass>(module, definition, base);
  TRY(defined->readFields());
  return HostValue(defined);
}

} // namespace tilec::frontend
