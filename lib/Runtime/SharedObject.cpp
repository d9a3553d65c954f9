#include "tilec/Runtime/SharedObject.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/File.h"
#include "tilec/Support/ForkGuard.h"

#include <algorithm>
#include <atomic>

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace tilec;

static Error makeLoadError(const std::string &reason) {
  return {ErrorKind::Device, "cannot load a CPU kernel: " + reason};
}

static Error makeSymbolError(const std::string &name) {
  return {ErrorKind::Device, "the CPU kernel has no symbol '" + name + "'"};
}

//===----------------------------------------------------------------------===//
// With the system's loader, which debuggers follow
//===----------------------------------------------------------------------===//

/// A path to `file` that this process has not used before. dlopen answers a
/// name that it knows with the library that it loaded then, and descriptors
/// are reused; so a serial number is spelled in binary, as "./" and "/".
static std::string getFreshPath(const FileDescriptor &file) {
  static std::atomic<uint64_t> serial = 0;
  std::string path = "/proc/self/fd/";
  for (uint64_t bits = ++serial; bits != 0; bits >>= 1)
    path += bits & 1 ? "./" : "/";
  return path + std::to_string(file.get());
}

static Result<std::shared_ptr<void>> loadFromFile(const FileDescriptor &file,
                                                  const std::string &name) {
  ForkGuard guard;
  void *handle = dlopen(getFreshPath(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return makeLoadError(dlerror());
  std::shared_ptr<void> library(handle, [](void *handle) {
    ForkGuard guard;
    dlclose(handle);
  });
  if (void *symbol = dlsym(handle, name.c_str()))
    return std::shared_ptr<void>(library, symbol);
  return makeSymbolError(name);
}

//===----------------------------------------------------------------------===//
// With no file, since even one in memory counts against `ulimit -f`
//===----------------------------------------------------------------------===//

static std::string_view slice(std::string_view image, uint64_t offset,
                              uint64_t size = UINT64_MAX) {
  return image.substr(std::min<uint64_t>(offset, image.size()), size);
}

template <typename T>
static std::vector<T> readTable(std::string_view bytes) {
  std::vector<T> rows(bytes.size() / sizeof(T));
  ByteReader in(bytes);
  for (T &row : rows)
    row = in.read<T>();
  return rows;
}

namespace {
struct ELFObject {
  explicit ELFObject(std::string_view image);

  std::vector<Elf64_Phdr> segments;
  std::vector<Elf64_Sym> symbols;
  std::string_view names;
  bool hasRelocations = false;
};
} // namespace

ELFObject::ELFObject(std::string_view image) {
  auto header = ByteReader(image).read<Elf64_Ehdr>();
  segments = readTable<Elf64_Phdr>(
      slice(image, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)));
  std::erase_if(segments, [](auto &row) { return row.p_type != PT_LOAD; });

  auto sections = readTable<Elf64_Shdr>(
      slice(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  for (const Elf64_Shdr &section : sections) {
    if (section.sh_type == SHT_DYNSYM) {
      symbols = readTable<Elf64_Sym>(
          slice(image, section.sh_offset, section.sh_size));
      names = slice(image, sections[section.sh_link].sh_offset);
    }
    hasRelocations |= section.sh_type == SHT_RELA;
  }
}

static bool protect(char *base, const Elf64_Phdr &segment) {
  char *start = base + (segment.p_vaddr & -uint64_t(getpagesize()));
  char *end = base + segment.p_vaddr + segment.p_memsz;
  __builtin___clear_cache(start, end);
  return mprotect(start, end - start,
                  PROT_READ | (segment.p_flags & PF_W ? PROT_WRITE : 0) |
                      (segment.p_flags & PF_X ? PROT_EXEC : 0)) == 0;
}

static Result<std::shared_ptr<void>> loadByCopying(std::string_view image,
                                                   const std::string &name) {
  ELFObject object(image);
  auto wanted = std::ranges::find_if(object.symbols, [&](auto &symbol) {
    return slice(object.names, symbol.st_name).starts_with(name + '\0');
  });
  if (wanted == object.symbols.end() || object.segments.empty())
    return makeSymbolError(name);
  // A kernel has none: all but its entry is internal, and is reached by offset.
  if (object.hasRelocations)
    return makeLoadError("it has relocations, and there is no room for a file");

  size_t size = object.segments.back().p_vaddr + object.segments.back().p_memsz;
  void *mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    return makeLoadError(makeSystemError("cannot map it").message);
  std::shared_ptr<void> memory(mapped, [size](void *at) { munmap(at, size); });
  auto *base = static_cast<char *>(mapped);

  for (const Elf64_Phdr &segment : object.segments)
    std::ranges::copy(slice(image, segment.p_offset, segment.p_filesz),
                      base + segment.p_vaddr);
  for (const Elf64_Phdr &segment : object.segments)
    if (!protect(base, segment))
      return makeLoadError(makeSystemError("cannot protect it").message);
  return std::shared_ptr<void>(memory, base + wanted->st_value);
}

Result<std::shared_ptr<void>> runtime::loadSymbol(std::string_view image,
                                                  const std::string &name) {
  Result<FileDescriptor> file = createMemoryFile(image);
  return file ? loadFromFile(*file, name) : loadByCopying(image, name);
}
