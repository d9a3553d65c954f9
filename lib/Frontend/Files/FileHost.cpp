#include "tilec/Frontend/FileHost.h"

#include "Files/Module.h"
#include "Limits.h"
#include "tilec/Support/File.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace tilec::frontend {

static std::string join(StringRef folder, StringRef name) {
  llvm::SmallString<128> joined(folder);
  path::append(joined, name);
  path::remove_dots(joined);
  return joined.empty() ? "." : joined.str().str();
}

Lookup Importer::open(StringRef stem, bool mustBeFolder) {
  if (!mayOpenFiles)
    return std::nullopt;
  // Python's order: a package, a module, then a folder with no __init__.py.
  std::string file = join(stem, "__init__.py");
  bool isPackage = mustBeFolder || fs::is_regular_file(file) ||
                   !fs::is_regular_file(stem + ".py");
  if (!isPackage)
    file = (stem + ".py").str();
  // One module may be reached by several paths, and imports may be circular.
  llvm::SmallString<128> identity;
  if (fs::real_path(isPackage ? stem : file, identity) ||
      (isPackage && !fs::is_directory(stem)))
    return std::nullopt;
  if (auto known = modules.find(identity.c_str()); known != modules.end())
    return HostValue(known->second);

  Source source{file};
  if (fs::is_regular_file(file)) {
    source.text = TRY(readFile(file, maxSourceBytes));
    files.push_back(file);
  }
  std::unique_ptr<SyntaxTree> tree = TRY(parseModule(std::move(source)));
  return HostValue(modules[identity.c_str()] = std::make_shared<Module>(
                       *this, std::move(tree), path::filename(stem).str(),
                       (isPackage ? stem : path::parent_path(stem)).str(),
                       isPackage));
}

Lookup Importer::importFrom(StringRef folder, StringRef name) {
  return open(join(folder, name));
}

bool Importer::isBuiltIn(StringRef name) {
  static constexpr llvm::StringLiteral builtIn[] = {
      "builtins", "contextlib", "cuda",   "dataclasses", "enum",
      "operator", "functools",  "math",   "ml_dtypes",   "numpy",
      "tilec",    "torch",      "triton", "typing"};
  return llvm::is_contained(builtIn, name.split('.').first);
}

Lookup Importer::import(StringRef name, StringRef folder, bool usesMainFolder) {
  if (isBuiltIn(name))
    return HostValue(Symbol{name == "cuda.tile" ? "tilec" : name.str()});

  std::string relative = name.ltrim('.').str();
  size_t dots = name.size() - relative.size();
  std::ranges::replace(relative, '.', '/');
  if (dots > 0) {
    std::string base = folder.str();
    for (; dots > 1; --dots)
      base += base.empty() ? ".." : "/..";
    return open(join(base, relative), /*mustBeFolder=*/relative.empty());
  }
  for (const std::string &root :
       llvm::drop_begin(searchPaths, usesMainFolder ? 0 : 1))
    if (Lookup found = importFrom(root, relative); !found || *found)
      return found;
  return std::nullopt;
}

void Importer::survey(Module &file) {
  main = &file;
  llvm::SetVector<const Module *> near;
  near.insert(main);
  for (size_t next = 0; next < near.size(); ++next) {
    StringRef folder = near[next]->getFolder();
    for (StringRef name : near[next]->getEffects().getImports()) {
      // What cannot be read is an error only if a kernel needs it.
      Lookup given = import(name, folder, /*usesMainFolder=*/false);
      Lookup found = import(name, folder);
      const auto *module =
          found && *found ? std::get_if<std::shared_ptr<HostObject>>(&**found)
                          : nullptr;
      if (module && (name.starts_with(".") || (given && !*given)))
        near.insert(static_cast<const Module *>(module->get()));
    }
  }
}

Result<> Importer::checkUnchanged(
    const llvm::Twine &what,
    llvm::function_ref<std::optional<Span>(const Module &)> find) const {
  llvm::SmallVector<const Module *> open = {main};
  for (const auto &[identity, module] : modules)
    open.push_back(module.get());
  for (const Module *module : open)
    if (std::optional<Span> span = find(*module))
      return module->refuse(*span, what + ", which this may change,");
  return {};
}

class FileHost::Impl {
public:
  Source source;
  Importer importer;
  /// Null until a kernel is asked for.
  std::unique_ptr<Module> main;
};

FileHost::FileHost(std::string file, std::string source,
                   std::vector<std::string> importPaths) {
  importPaths.insert(importPaths.begin(), path::parent_path(file).str());
  impl = std::make_unique<Impl>(Source{std::move(file), 1, std::move(source)},
                                Importer(std::move(importPaths)));
}

FileHost::~FileHost() = default;

void FileHost::forbidFiles() { impl->importer.mayOpenFiles = false; }

Result<std::shared_ptr<HostFunction>>
FileHost::findKernel(std::string_view name) {
  const std::string &file = impl->source.file;
  if (!impl->main) {
    std::unique_ptr<SyntaxTree> tree = TRY(parseModule(impl->source));
    impl->main = std::make_unique<Module>(
        impl->importer, std::move(tree), path::stem(file).str(),
        path::parent_path(file).str(), /*isPackage=*/false);
    impl->importer.survey(*impl->main);
  }
  Lookup found = impl->main->lookup(name);
  if (!found)
    return found.error();
  const auto *object =
      *found ? std::get_if<std::shared_ptr<HostObject>>(&**found) : nullptr;
  if (HostFunction *function = object ? (*object)->asFunction() : nullptr)
    return std::shared_ptr<HostFunction>(*object, function);
  return Error{ErrorKind::Argument,
               file + " has no kernel called '" + std::string(name) + "'"};
}

std::vector<std::string> FileHost::getImportedFiles() const {
  return impl->importer.files;
}

} // namespace tilec::frontend
