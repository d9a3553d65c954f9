#ifndef TILEC_ARTIFACT_BUNDLE_H
#define TILEC_ARTIFACT_BUNDLE_H

#include "tilec/Artifact/Artifact.h"
#include "tilec/Support/File.h"

/// Many compiled kernels in one file, whose format docs/formats.md gives.
namespace tilec {

struct BundlePart;

/// One compile of a kernel, as far as choosing among them goes.
struct Variant {
  /// Its `kernel` is the name that launches ask for.
  Signature signature;
  std::string target;
  /// What tuning chose: constants under the names of parameters or of hints.
  std::vector<Parameter> config;
  /// For each launch that is known to have used it, the extents of the arrays,
  /// one after another.
  std::vector<std::vector<int64_t>> shapes;

  bool isTuned(const Parameter &parameter) const;
  bool operator==(const Variant &) const = default;
};

struct CompiledVariant {
  Variant variant;
  Artifact artifact;
  /// What an hsaco was made from, which the simulator runs in its place.
  std::string llvmIR;
};

/// The bytes depend on nothing but `variants`. Equal code is stored once.
std::string writeBundle(std::span<const CompiledVariant> variants);

/// Reads a bundle part by part. Opening reads the header and the index, and
/// each other part is read, and its checksum tested, when it is asked for.
/// Errors are of the kind File. May be used by many threads at once.
class Bundle {
public:
  /// Keeps the file open, so one that is renamed over it goes unseen.
  static Result<Bundle> open(const std::string &path);
  /// `bytes` must outlive the bundle.
  static Result<Bundle> view(std::string_view bytes);

  /// Variants are numbered from 0, in the order in which they were written.
  size_t size() const;

  /// The variants of `kernel`, and rarely some others: only digests are read.
  /// `constants` are their values in order, each as a signature prints it and
  /// followed by a comma.
  std::vector<size_t>
  find(std::string_view kernel,
       std::optional<std::string_view> constants = std::nullopt) const;

  Result<Variant> describe(size_t number) const;
  Result<CompiledVariant> read(size_t number, bool withLLVMIR) const;

  /// Sorted. Reads every description.
  Result<std::vector<std::string>> listKernels() const;

  /// Reads every part.
  Result<> verify() const;

  /// For messages: `the bundle 'app.tilepack'`.
  const std::string &getName() const { return name; }

private:
  struct Description;

  Bundle() = default;
  Result<> readIndex();
  Result<std::string> readBytes(uint64_t offset, uint64_t size) const;
  Result<std::string> readPart(const BundlePart &part) const;
  Result<Description> readDescription(size_t number) const;
  Error reportDamage(const std::string &how) const;

  std::string name;
  /// The bytes are in the one or the other.
  FileDescriptor file;
  std::string_view memory;
  uint64_t fileSize = 0;
  std::string index;
};

} // namespace tilec

#endif // TILEC_ARTIFACT_BUNDLE_H
