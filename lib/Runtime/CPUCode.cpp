#include "tilec/Runtime/CPUCode.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/File.h"
#include "tilec/Support/ForkGuard.h"

#include <algorithm>
#include <array>
#include <atomic>

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace tilec;
using namespace tilec::runtime;

static Error makeLoadError(const std::string &reason) {
  return {ErrorKind::Device, "cannot load a CPU kernel: " + reason};
}

/// `find` gives the address of a symbol, or null.
template <typename Find>
static Result<CPUCode> describe(std::shared_ptr<void> memory,
                                const std::string &entry, Find find) {
  void *address = find(entry);
  if (!address)
    return Error{ErrorKind::Device,
                 "the CPU kernel has no symbol '" + entry + "'"};
  return CPUCode{std::move(memory), reinterpret_cast<CPUCode::Entry *>(address),
                 find(entry + "_waits") != nullptr};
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

/// Each takes three of the 65,530 mappings that Linux allows a process, and
/// makes every later dlopen slower.
static constexpr unsigned maxLibraries = 1024;
static std::atomic<unsigned> openLibraries = 0;

static Result<CPUCode> loadFromFile(std::string_view image,
                                    const std::string &entry) {
  Result<FileDescriptor> file = createMemoryFile(image);
  if (!file)
    return makeLoadError(file.error().message);
  ForkGuard guard;
  void *handle = dlopen(getFreshPath(*file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return makeLoadError(dlerror());
  ++openLibraries;
  std::shared_ptr<void> library(handle, [](void *handle) {
    ForkGuard guard;
    dlclose(handle);
    --openLibraries;
  });
  return describe(std::move(library), entry, [&](const std::string &name) {
    return dlsym(handle, name.c_str());
  });
}

//===----------------------------------------------------------------------===//
// Side by side in one mapping, and with no file, since even one in memory
// counts against `ulimit -f`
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

  /// Those that are only read, or executed.
  std::vector<Elf64_Phdr> segments;
  std::vector<Elf64_Sym> symbols;
  std::string_view names;
  /// A kernel has no relocations and no variables: all but its symbols is
  /// internal, and is reached by offset.
  bool needsLoader = false;
};

/// A mapping that is filled from its start, and made executable as far as it is
/// filled. It lives until the last of its kernels is unloaded.
struct Slab {
  Slab(char *start, size_t size) : start(start), size(size) {}
  Slab(const Slab &) = delete;
  Slab &operator=(const Slab &) = delete;
  ~Slab() { munmap(start, size); }

  char *start;
  size_t size;
  size_t used = 0;
};
} // namespace

ELFObject::ELFObject(std::string_view image) {
  auto header = ByteReader(image).read<Elf64_Ehdr>();
  segments = readTable<Elf64_Phdr>(
      slice(image, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)));
  std::erase_if(segments, [](auto &row) {
    return row.p_type != PT_LOAD || row.p_flags & PF_W;
  });

  auto sections = readTable<Elf64_Shdr>(
      slice(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  for (const Elf64_Shdr &section : sections) {
    if (section.sh_type == SHT_DYNSYM && section.sh_link < sections.size()) {
      symbols = readTable<Elf64_Sym>(
          slice(image, section.sh_offset, section.sh_size));
      names = slice(image, sections[section.sh_link].sh_offset);
    }
    needsLoader |=
        section.sh_type == SHT_RELA ||
        (section.sh_type == SHT_PROGBITS && section.sh_flags & SHF_WRITE);
  }
}

/// Whole pages that hold the segments of `object`, and may be executed.
static Result<std::shared_ptr<void>> placeInSlab(const ELFObject &object,
                                                 std::string_view image) {
  constexpr size_t slabBytes = 16 << 20;
  static std::mutex mutex;
  static auto &current = *new std::shared_ptr<Slab>;

  size_t page = getpagesize();
  const Elf64_Phdr &last = object.segments.back();
  size_t size = (last.p_vaddr + last.p_memsz + page - 1) / page * page;
  ForkSafeLock lock(mutex);
  if (!current || current->size - current->used < size) {
    size_t room = std::max(size, slabBytes);
    void *mapped = mmap(nullptr, room, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
      return makeLoadError(makeSystemError("cannot map it").message);
    current = std::make_shared<Slab>(static_cast<char *>(mapped), room);
  }

  char *base = current->start + current->used;
  current->used += size;
  // To unmap it would split the mapping.
  std::shared_ptr<void> memory(base, [slab = current, size](void *at) {
    madvise(at, size, MADV_DONTNEED);
  });
  for (const Elf64_Phdr &segment : object.segments)
    std::ranges::copy(slice(image, segment.p_offset, segment.p_filesz),
                      base + segment.p_vaddr);
  __builtin___clear_cache(base, base + size);
  if (mprotect(base, size, PROT_READ | PROT_EXEC) != 0)
    return makeLoadError(makeSystemError("cannot protect it").message);
  return memory;
}

static Result<CPUCode> loadByCopying(std::string_view image,
                                     const std::string &entry) {
  ELFObject object(image);
  if (object.segments.empty() || object.needsLoader)
    return makeLoadError("it is not a kernel that tilec has compiled");
  std::shared_ptr<void> memory = TRY(placeInSlab(object, image));
  return describe(memory, entry, [&](const std::string &name) -> void * {
    for (const Elf64_Sym &symbol : object.symbols)
      if (slice(object.names, symbol.st_name).starts_with(name + '\0'))
        return static_cast<char *>(memory.get()) + symbol.st_value;
    return nullptr;
  });
}

Result<CPUCode> CPUCode::load(std::string_view image,
                              const std::string &entry) {
  std::array ways = {loadFromFile, loadByCopying};
  if (openLibraries >= maxLibraries)
    std::ranges::reverse(ways);
  Result<CPUCode> first = ways[0](image, entry);
  if (first)
    return first;
  Result<CPUCode> second = ways[1](image, entry);
  return second ? second : first;
}
