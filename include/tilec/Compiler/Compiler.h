#ifndef TILEC_COMPILER_COMPILER_H
#define TILEC_COMPILER_COMPILER_H

#include "tilec/Artifact/Artifact.h"
#include "tilec/Cache/Settings.h"
#include "tilec/Frontend/Host.h"

#include <functional>

/// The way from a kernel to an artifact: frontend, key, cache, pipeline.
/// Everything here may be called from many threads at once.
namespace tilec {

enum class Emit : uint8_t {
  Tile,     ///< What the frontend made. Never cached.
  LLVM,     ///< The IR that goes to the code generator.
  Assembly, ///< PTX for NVIDIA.
  Binary,   ///< A shared object, an hsaco, or a cubin (PTX with no ptxas).
};

struct CompileOptions {
  /// `cpu`, `sm_80`, `gfx942`, ...
  std::string target = "cpu";
  Emit emit = Emit::Binary;
  /// Keeps the IR of every stage, and skips the cache's look-up so that there
  /// are stages. TILEC_DUMP_DIR is the default.
  std::string dumpDirectory;
  /// If set, is handed the slow part of the compile, and must call it once.
  /// That part never calls the kernel's host, so Python releases its lock here.
  std::function<void(const std::function<void()> &)> runWithoutHost;
  /// If set, the entry has exactly this name, and takes its signature's
  /// arguments and no others, so any program can launch it.
  std::optional<std::string> symbol;
  /// Puts source lines in the binary, and so in the key. TILEC_LINE_INFO=1 does
  /// so too.
  bool lineInfo = false;
  /// Fills `Compilation::tileIR`.
  bool keepsTileIR = false;
};

/// A kernel in Python, and what it is compiled for.
struct PythonKernel {
  frontend::HostFunction &function;
  const Signature &signature;
};

/// A module of tile IR with one `tile.kernel`.
struct TileIRKernel {
  /// Names `text` in diagnostics.
  std::string file;
  std::string_view text;
};

using KernelSource = std::variant<PythonKernel, TileIRKernel>;

struct Compilation {
  /// Carries the signature that was given; for tile IR, only the kernel's name.
  Artifact artifact;
  /// 64 hex digits.
  std::string key;
  CacheStatus cache = CacheStatus::Off;
  double seconds = 0;
  /// The part of `seconds` spent in ptxas.
  double assemblerSeconds = 0;
  /// What the frontend made, with its locations, if that was asked for.
  std::string tileIR;
};

Result<Compilation> compile(const KernelSource &source,
                            const CompileOptions &options);

/// One cubin of several kernels, given as what `Emit::LLVM` made of each. It is
/// not cached.
Result<std::string> linkCubin(const std::vector<std::string> &modules,
                              std::string_view target);

/// Fails, listing the targets, if `target` is not one of them.
Result<> checkTarget(std::string_view target);

/// This process's successful calls of `compile`, other than for tile IR.
struct CompileStats {
  /// Those that ran the pipeline or the assembler.
  uint64_t compiles = 0;
  /// The sum of the next four.
  uint64_t hits = 0;
  uint64_t memoryHits = 0;
  uint64_t diskHits = 0;
  uint64_t layerHits = 0;
  uint64_t remoteHits = 0;
};
CompileStats getCompileStats();

/// Replaces the overrides of this process's cache, and empties its memory tier.
Result<> configureCache(CacheOverrides overrides);

/// Adds a folder in which to look for ptxas, after the usual places.
void addAssemblerDirectory(std::string directory);

/// Limits each run of ptxas in this process, in place of TILEC_PTXAS_TIMEOUT,
/// or lifts that limit if `seconds` is 0. Returns the previous one.
double exchangeAssemblerTimeout(double seconds);

/// `0.1.0`.
std::string_view getVersion();
/// The version, with LLVM's and the digest of the compiler's sources.
std::string getBuildDescription();

} // namespace tilec

#endif // TILEC_COMPILER_COMPILER_H
