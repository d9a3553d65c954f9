// Enumerations in a file that is never run.

#include "Files/Module.h"

#include "llvm/ADT/StringMap.h"

using llvm::StringRef;

namespace tilec::frontend {

/// Python's `repr` of what a member may stand for; empty for anything else.
static std::string spell(const HostValue &value) {
  if (const auto *number = std::get_if<Integer>(&value))
    return *number == int64_t(*number) ? std::to_string(int64_t(*number)) : "";
  const auto *text = std::get_if<std::string>(&value);
  return text ? "'" + *text + "'" : "";
}

namespace {
struct EnumerationMember final : HostObject {
  EnumerationMember(StringRef owner, StringRef name, HostValue value)
      : fullName((owner + "." + name).str()), name(name),
        value(std::move(value)) {}

  std::string describe() const override { return "'" + fullName + "'"; }

  Lookup getAttribute(std::string_view attribute) override {
    if (attribute == "name")
      return HostValue(name);
    return attribute == "value" ? Lookup(value) : std::nullopt;
  }

  Lookup apply(std::string_view operation,
               const HostValue::Tuple &operands) override {
    if (operation == "str")
      return HostValue(fullName);
    if (operation == "repr")
      return HostValue("<" + fullName + ": " + spell(value) + ">");
    if (operation != "==")
      return std::nullopt;
    const auto *other =
        std::get_if<std::shared_ptr<HostObject>>(&operands.front());
    return HostValue(other && other->get() == this);
  }

  std::string fullName;
  std::string name;
  HostValue value;
};

struct Enumeration final : HostObject {
  std::string describe() const override { return "the class '" + name + "'"; }

  Lookup getAttribute(std::string_view attribute) override {
    auto found = byName.find(attribute);
    return found == byName.end() ? std::nullopt : Lookup(found->second);
  }

  Lookup apply(std::string_view operation,
               const HostValue::Tuple &operands) override {
    if (operation != "()" || operands.size() != 1)
      return std::nullopt;
    auto found = byValue.find(spell(operands.front()));
    if (found == byValue.end())
      return Error{ErrorKind::Value, "this is not a value of " + name};
    return found->second;
  }

  std::string name;
  llvm::StringMap<HostValue> byName;
  llvm::StringMap<HostValue> byValue;
};
} // namespace

Lookup defineEnumeration(Module &module, const Stmt &definition,
                         bool isInteger) {
  for (const Expr *decorator : definition.decorators)
    if (module.findSymbol(*decorator, definition) != "enum.unique")
      return module.refuse(decorator->span, "this decorator");

  auto defined = std::make_shared<Enumeration>();
  defined->name = definition.text;
  // In the body, the name of an earlier member is its value.
  llvm::StringMap<HostValue> values;
  auto lookup = [&](StringRef name) -> Lookup {
    return values.contains(name) ? Lookup(values[name]) : std::nullopt;
  };
  std::optional<Integer> largest;
  for (const Stmt *stmt : definition.body) {
    if (stmt->kind == Stmt::Pass ||
        (stmt->kind == Stmt::Def && !stmt->text.starts_with("_")))
      continue;
    const Expr *target = stmt->targets.size() == 1 ? stmt->targets[0] : nullptr;
    if (stmt->kind != Stmt::Assign || !target || target->kind != Expr::Name ||
        target->text.starts_with("_"))
      return module.refuse(stmt->span, "an enumeration with this statement");
    HostValue value =
        TRY(module.findCallee(*stmt->value, definition) == "enum.auto"
                ? HostValue(largest.value_or(0) + 1)
                : module.evaluate(*stmt->value, definition, lookup));
    if (spell(value).empty())
      return module.refuse(stmt->value->span,
                           "a member that is no integer or string");
    if (const auto *number = std::get_if<Integer>(&value))
      largest = std::max(largest.value_or(*number), *number);

    values[target->text] = value;
    HostValue member = isInteger ? value
                                 : std::make_shared<EnumerationMember>(
                                       definition.text, target->text, value);
    // A second name for a value is the same member.
    defined->byName[target->text] =
        defined->byValue.try_emplace(spell(value), member).first->second;
  }
  return HostValue(defined);
}

} // namespace tilec::frontend
