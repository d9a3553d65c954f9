#ifndef TILEC_RUNTIME_LOADEDBUNDLE_H
#define TILEC_RUNTIME_LOADEDBUNDLE_H

#include "tilec/Artifact/Bundle.h"
#include "tilec/Runtime/Device.h"

#include <map>
#include <mutex>

namespace tilec::runtime {

/// The classes of the arrays' extents, as in `Variant::shapes`. A list has
/// those of its first item.
std::vector<int64_t> getShapes(Arguments arguments);

/// A bundle, and those of its variants that launches have needed so far. It
/// must outlive their launches. May be used by many threads at once, though
/// while one loads a variant the others wait.
class LoadedBundle {
public:
  struct Choice {
    const Variant *variant = nullptr;
    Function *function = nullptr;
  };

  explicit LoadedBundle(Bundle bundle);
  ~LoadedBundle();

  const Bundle &getBundle() const { return bundle; }

  /// Empty if there is no such kernel.
  Result<std::vector<const Variant *>> getVariants(std::string_view kernel);

  /// Loads the best variant of `kernel` that `device` can run on `arguments`:
  /// the one with the device's most preferred target, then the most promises,
  /// then the nearest shapes, then the first.
  ///
  /// The arguments at the indices `open` stand for any constant, and become the
  /// variant's. Arrays get the variant's index type.
  ///
  /// The error's kind is Unsupported if there is no code for the device, and
  /// Argument if there is none for the arguments.
  Result<Choice> select(Device &device, std::string_view kernel,
                        std::span<Argument> arguments,
                        std::span<const size_t> open = {});

private:
  struct Entry;
  struct Candidate;
  struct Query;
  /// The best first, but for their shapes.
  using Candidates = std::vector<Candidate>;

  /// Of `kernel`, with `constants` as for Bundle::find.
  Result<std::vector<Entry *>>
  findEntries(std::string_view kernel,
              std::optional<std::string_view> constants = std::nullopt);
  /// Null if there are none.
  Result<const Candidates *>
  findCandidates(const Query &query, std::optional<std::string_view> constants);
  /// Has no variant if none suits.
  Result<Choice> loadBest(const Query &query, const Candidates &candidates);
  Error explainTarget(const Query &query);
  static Error explainArguments(const Query &query,
                                const Candidates &candidates);

  const Bundle bundle;
  /// Guards the rest.
  std::mutex mutex;
  std::map<size_t, std::unique_ptr<Entry>> entries;
  /// By device, kernel and constants.
  std::map<std::tuple<Device *, std::string, std::optional<std::string>>,
           Candidates, std::less<>>
      shortlists;
};

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_LOADEDBUNDLE_H
