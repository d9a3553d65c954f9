#ifndef TILEC_COMPILER_TUNING_H
#define TILEC_COMPILER_TUNING_H

#include "tilec/Cache/Settings.h"

#include <functional>

/// The results of tuning, as entries of the cache.
namespace tilec {

/// How one candidate fared.
struct Timing {
  /// The configuration, such as `BM=64, BN=128`.
  std::string name;
  /// None if it failed.
  uint32_t samples = 0;
  double meanMicroseconds = 0;
  /// Half of a 95% confidence interval.
  double marginMicroseconds = 0;
  /// Of a failure: the class of the exception, and its message.
  std::string errorClass;
  std::string errorMessage;
};

struct TuningRecord {
  /// The `kind` of an entry whose payload is one of these.
  static constexpr std::string_view kind = "tuning";

  /// The name of a timing that has samples.
  std::string winner;
  std::vector<Timing> timings;

  /// The byte format, which docs/tuning.md describes.
  std::string serialize() const;
  static std::optional<TuningRecord> deserialize(std::string_view bytes);
};

/// All that a choice among candidates depends on.
struct TuningProblem {
  std::string kernel;
  std::string target;
  /// The model.
  std::string device;
  /// The class of arguments.
  std::string shapes;
  /// By name, what each candidate is; the key of its IR is a part of that.
  std::map<std::string, std::string> candidates;
};

struct Tuning {
  /// Has a timing for each candidate of the problem.
  TuningRecord record;
  CacheStatus cache;
};

/// The record in this process's cache; or else the one that `tune` gives,
/// stored. All who share a root or a Redis server end with the same record.
Result<Tuning> findOrTune(const TuningProblem &problem,
                          const std::function<Result<TuningRecord>()> &tune);

} // namespace tilec

#endif // TILEC_COMPILER_TUNING_H
