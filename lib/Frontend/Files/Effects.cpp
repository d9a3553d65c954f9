#include "Files/Effects.h"

#include "Syntax/Lexer.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

using llvm::StringRef;

namespace tilec::frontend {

/// No module has a longer name, and the prefixes of one would fill memory.
constexpr size_t maxPathBytes = 1024;

static bool isAny(StringRef text, std::initializer_list<StringRef> words) {
  return llvm::is_contained(words, text);
}

/// Reads one logical line at a time.
class Effects::Scanner {
public:
  Scanner(Effects &effects, llvm::ArrayRef<Token> line, bool isInFunction)
      : effects(effects), line(line), isInFunction(isInFunction),
        isTarget(line.size()), closers(line.size()) {}

  void scan();

private:
  /// Empty outside the line.
  StringRef at(size_t index) const {
    return index < line.size() ? line[index].text : "";
  }
  bool isName(size_t index) const {
    return index < line.size() && line[index].kind == Token::Name;
  }
  /// The contents of a plain string that is a whole argument or subscript.
  StringRef getLiteral(size_t index) const;

  void findTargets();
  void markTargets(size_t begin, size_t end);
  /// Returns the index after the statement.
  size_t scanImport(size_t index);
  void scanName(size_t index);
  /// The tokens from `first` to `last` give the dict of `owner`'s attributes.
  void scanNamespace(StringRef owner, size_t first, size_t last);

  Effects &effects;
  llvm::ArrayRef<Token> line;
  bool isInFunction;
  /// The last token of each expression that is assigned to or deleted.
  llvm::BitVector isTarget;
  /// For an opening bracket, the index of its partner.
  std::vector<size_t> closers;
};

StringRef Effects::Scanner::getLiteral(size_t index) const {
  StringRef text = at(index);
  if (!isAny(text.take_front(), {"'", "\""}) || text.contains('\\') ||
      !isAny(at(index + 1), {",", ")", "]"}))
    return {};
  return text.trim("'\"");
}

/// The tokens in the range are a list of targets.
void Effects::Scanner::markTargets(size_t begin, size_t end) {
  for (size_t index = begin; index < end; ++index) {
    // A call or a subscript only reads what is in its brackets.
    if (closers[index] != 0 && index > begin &&
        (isName(index - 1) || isAny(at(index - 1), {")", "]"})))
      index = closers[index];
    isTarget[index] = !isAny(at(index + 1), {".", "(", "["});
  }
}

void Effects::Scanner::findTargets() {
  std::vector<size_t> open;
  for (size_t index = 0; index < line.size(); ++index) {
    if (isAny(at(index), {"(", "[", "{"})) {
      open.push_back(index);
    } else if (isAny(at(index), {")", "]", "}"})) {
      closers[open.back()] = index;
      open.pop_back();
    }
  }
  auto markUntil = [&](size_t begin, std::initializer_list<StringRef> stops) {
    size_t end = begin;
    while (end < line.size() && !isAny(at(end), stops) &&
           !isAny(at(end), {"for", "as", "del", ")", "]", "}"}))
      end = std::max(end, closers[end]) + 1;
    markTargets(begin, end);
  };
  for (size_t index = 0; index < line.size(); ++index)
    if (isAny(at(index), {"for", "as", "del"}))
      markUntil(index + 1, {"in", ":", ";", at(index) == "as" ? "," : ";"});

  size_t begin = 0;
  std::optional<size_t> annotation;
  for (size_t index = 0; index < line.size();
       index = std::max(index, closers[index]) + 1) {
    StringRef text = at(index);
    bool assigns = line[index].kind == Token::Punctuation &&
                   text.ends_with("=") &&
                   !isAny(text, {"==", "!=", "<=", ">=", ":="});
    if (assigns)
      markTargets(begin, annotation.value_or(index));
    bool endsHeader = text == ":" && (line[begin].kind == Token::Keyword ||
                                      at(begin) == "case");
    if (assigns || endsHeader || text == ";") {
      begin = index + 1;
      annotation.reset();
    } else if (text == ":") {
      annotation = index;
    }
  }
}

size_t Effects::Scanner::scanImport(size_t index) {
  std::string from;
  if (at(index) == "from") {
    while (++index < line.size() && at(index) != "import")
      from += at(index);
    from.resize(std::min(from.size(), maxPathBytes));
    effects.imports.push_back(from);
  }
  std::string dotted;
  for (++index; index < line.size() && at(index) != ";"; ++index) {
    if (!isName(index) || at(index - 1) == "as")
      continue;
    StringRef name = at(index);
    effects.places[name] = line[index].span;
    if (at(index - 1) != ".")
      dotted = from;
    dotted += (dotted.empty() || dotted.ends_with('.') ? "" : ".") + name.str();
    dotted.resize(std::min(dotted.size(), maxPathBytes));
    effects.imports.push_back(dotted);
    // `from rope import rope` gives a function, and not the module.
    if (StringRef(from).substr(from.rfind('.') + 1) != name)
      effects.aliases[name].push_back(at(index + 1) == "as" ? at(index + 2)
                                                            : name);
  }
  return index;
}

void Effects::Scanner::scanNamespace(StringRef owner, size_t first,
                                     size_t last) {
  Span span = line[first].span;
  if (at(last + 1) == "[") {
    if (isTarget[closers[last + 1]])
      effects.stores.push_back({owner, getLiteral(last + 2), span});
    return;
  }
  bool isOnlyRead =
      at(last + 1) == "."
          ? isAny(at(last + 2), {"get", "keys", "values", "items", "copy"})
          : isAny(at(first - 1), {"in", "**"}) || at(first - 2) == "globals";
  if (!isOnlyRead)
    effects.stores.push_back({owner, {}, span});
}

void Effects::Scanner::scanName(size_t index) {
  StringRef name = at(index), before = at(index - 1), after = at(index + 1);
  Span span = line[index].span;
  ++effects.counts[name];
  effects.places[name] = span;
  if (!isAny(after, {".", "("}) && !isAny(before, {"class", "def"}))
    effects.passed.insert(name);

  bool isStored = isTarget[index] || (after == "[" && name == "path" &&
                                      isTarget[closers[index + 1]]);
  if (name == "path" &&
      ((after == "." && isAny(at(index + 2), {"insert", "remove", "pop"})) ||
       (isStored && after != "+=" && before == "." &&
        effects.isImported("sys", at(index - 2)))))
    effects.pathChanges.emplace_back(span, isInFunction);

  if (before == "." && isTarget[index])
    effects.stores.push_back({at(index - 2), name, span});
  else if (before == "." && name == "__dict__")
    scanNamespace(at(index - 2), index - 2, index);
  else if (before == "." && name == "__globals__")
    scanNamespace({}, index - 2, index);
  else if (after == ":=" && !isInFunction)
    effects.stores.push_back({{}, name, span});
  if (after != "(" || before == "def")
    return;

  size_t closer = closers[index + 1], end = index + 2;
  while (end < closer && at(end) != ",")
    end = std::max(end, closers[end]) + 1;
  StringRef first = at(end - 1);
  if (name == "__setattr__" && before == "." && at(index - 2) == ")")
    return; // That of `super()`.
  if (isAny(name, {"setattr", "delattr", "__setattr__"}))
    effects.stores.push_back({first, getLiteral(end + 1), span});
  else if (before == ".")
    return;
  else if (name == "vars" && first != "(")
    scanNamespace(first, index, closer);
  else if (name == "globals" ||
           (!isInFunction && isAny(name, {"vars", "locals"})))
    scanNamespace({}, index, closer);
  else if (name == "exec" && !isInFunction)
    effects.stores.push_back({{}, {}, span});
}

void Effects::Scanner::scan() {
  findTargets();
  for (size_t index = 0; index < line.size(); ++index) {
    bool startsStatement = index == 0 || isAny(at(index - 1), {":", ";"});
    if (startsStatement && isAny(at(index), {"import", "from"})) {
      index = scanImport(index);
    } else if (at(index) == "global") {
      for (size_t next = index + 1; isName(next); next += 2) {
        effects.stores.push_back({{}, at(next), line[index].span});
        if (at(next + 1) != ",")
          break;
      }
    } else if (isName(index)) {
      scanName(index);
    }
  }
}

Effects::Effects(const Source &source) {
  Result<std::vector<Token>> tokens = tokenize(source, LexExtent::Module);
  if (!tokens)
    return; // The parser has refused the file.
  unsigned depth = 0;
  std::optional<unsigned> functionDepth;
  for (llvm::ArrayRef<Token> rest = *tokens; rest.front().kind != Token::End;
       rest.consume_front()) {
    if (rest.front().kind == Token::Indent ||
        rest.front().kind == Token::Dedent) {
      depth += rest.front().kind == Token::Indent ? 1 : -1;
      continue;
    }
    llvm::ArrayRef<Token> line = rest.take_until(
        [](const Token &token) { return token.kind == Token::Newline; });
    if (functionDepth >= depth)
      functionDepth.reset();
    if (!functionDepth && isAny(rest.front().text, {"def", "async"}))
      functionDepth = depth;
    Scanner(*this, line, functionDepth.has_value()).scan();
    rest = rest.drop_front(line.size());
  }
}

std::optional<Span>
Effects::findStore(StringRef name,
                   llvm::function_ref<bool(StringRef)> isOwner) const {
  for (const Store &store : stores)
    if ((store.name.empty() || name.empty() || store.name == name) &&
        store.owner != "self" && isOwner(store.owner))
      return store.span;
  return std::nullopt;
}

bool Effects::isImported(StringRef name, StringRef variable) const {
  return llvm::is_contained(aliases.lookup(name), variable);
}

bool Effects::isImportPassed(StringRef name) const {
  return llvm::any_of(aliases.lookup(name), [&](StringRef variable) {
    return passed.contains(variable);
  });
}

std::optional<Span> Effects::findGlobalStore(StringRef name) const {
  return findStore(name, [](StringRef owner) { return owner.empty(); });
}

std::optional<Span> Effects::findModuleStore(StringRef module,
                                             StringRef attribute,
                                             bool byTable) const {
  bool usesTable = (counts.contains("modules") && aliases.contains("sys")) ||
                   counts.contains("import_module") ||
                   counts.contains("__import__") ||
                   aliases.contains("__main__");
  bool isAnywhere = (byTable && usesTable) || isImportPassed(module);
  return findStore(attribute, [&](StringRef owner) {
    return !owner.empty() && (isAnywhere || isImported(module, owner));
  });
}

std::optional<Span> Effects::findClassStore(StringRef type,
                                            StringRef attribute) const {
  bool isAnywhere = passed.contains(type) || isImportPassed(type);
  return findStore(attribute, [&](StringRef owner) {
    return !owner.empty() && (isAnywhere || isImported(type, owner) ||
                              isAny(owner, {type, "cls", "__class__", ")"}));
  });
}

std::optional<Span> Effects::findDirectStore(StringRef owner,
                                             StringRef attribute) const {
  return findStore(attribute, [&](StringRef other) {
    return other == owner || isImported(owner, other);
  });
}

std::optional<Span> Effects::findPathChange(std::optional<uint32_t> end) const {
  for (auto [span, isInFunction] : pathChanges)
    if (end ? span.begin < *end : !isInFunction)
      return span;
  return std::nullopt;
}

} // namespace tilec::frontend
