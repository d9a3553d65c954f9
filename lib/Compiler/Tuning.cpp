#include "tilec/Compiler/Tuning.h"
#include "Key.h"
#include "ProcessCache.h"
#include "tilec/Compiler/Compiler.h"

#include <algorithm>
#include <cmath>

using namespace tilec;

static constexpr std::string_view magic = "TILECTUN";
static constexpr uint32_t formatVersion = 1;

std::string TuningRecord::serialize() const {
  ByteWriter out{std::string(magic)};
  out.write(formatVersion);
  out.writeString(winner);
  out.write(uint32_t(timings.size()));
  for (const Timing &timing : timings) {
    out.writeString(timing.name);
    out.write(timing.samples);
    out.write(std::bit_cast<uint64_t>(timing.meanMicroseconds));
    out.write(std::bit_cast<uint64_t>(timing.marginMicroseconds));
    out.writeString(timing.errorClass);
    out.writeString(timing.errorMessage);
  }
  return std::move(out.bytes);
}

std::optional<TuningRecord> TuningRecord::deserialize(std::string_view bytes) {
  ByteReader in(bytes);
  if (in.readBytes(magic.size()) != magic ||
      in.read<uint32_t>() != formatVersion)
    return std::nullopt;
  TuningRecord record{std::string(in.readString())};
  bool hasWinner = false;
  for (auto left = in.read<uint32_t>(); left > 0 && in.isGood(); --left) {
    Timing &timing = record.timings.emplace_back();
    timing.name = in.readString();
    timing.samples = in.read<uint32_t>();
    timing.meanMicroseconds = std::bit_cast<double>(in.read<uint64_t>());
    timing.marginMicroseconds = std::bit_cast<double>(in.read<uint64_t>());
    timing.errorClass = in.readString();
    timing.errorMessage = in.readString();
    if (!std::isfinite(timing.meanMicroseconds + timing.marginMicroseconds))
      return std::nullopt;
    hasWinner |= timing.name == record.winner && timing.samples > 0;
  }
  return in.isComplete() && hasWinner ? std::optional(std::move(record))
                                      : std::nullopt;
}

static Entry getLabels(const TuningProblem &problem) {
  ByteWriter candidates;
  for (const auto &[name, identity] : problem.candidates) {
    candidates.writeString(name);
    candidates.writeString(identity);
  }
  KeyBuilder key;
  key.add("candidates", candidates.bytes,
          std::to_string(problem.candidates.size()))
      .add("device", problem.device)
      .add("shapes", problem.shapes)
      .add("compiler", getBuildDescription());
  return {.key = key.getKey(),
          .kind = std::string(TuningRecord::kind),
          .kernel = problem.kernel,
          .target = problem.target,
          .fields = key.getFields()};
}

static bool answers(const TuningRecord &record, const TuningProblem &problem) {
  std::vector<std::string_view> names;
  for (const Timing &timing : record.timings)
    names.push_back(timing.name);
  std::ranges::sort(names);
  return std::ranges::equal(names, problem.candidates, {}, {},
                            [](const auto &candidate) -> std::string_view {
                              return candidate.first;
                            });
}

Result<Tuning>
tilec::findOrTune(const TuningProblem &problem,
                  const std::function<Result<TuningRecord>()> &tune) {
  Result<Cache::Found> found = getProcessCache().findOrElect(
      getLabels(problem), [&]() -> Result<std::string> {
        TuningRecord record = TRY(tune());
        return record.serialize();
      });
  if (!found)
    return found.error();
  if (auto record = TuningRecord::deserialize(found->entry->payload);
      record && answers(*record, problem))
    return Tuning{std::move(*record), found->status};

  // A sound entry that holds something else must not fail the launch.
  TuningRecord record = TRY(tune());
  return Tuning{std::move(record), CacheStatus::Miss};
}
