#include "Remarks.h"

#include "KernelCopy.h"
#include "tilec/Inspect/Report.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Target/Ptxas.h"
#include "tilec/Target/Targets.h"

#include "llvm/Support/FormatVariadic.h"

#include <set>

using llvm::formatv;

namespace tilec::inspect {

std::vector<Stages::Remark> collectRemarks(tile::KernelOp kernel,
                                           const Stages &stages,
                                           const Artifact &artifact) {
  std::vector<Stages::Remark> remarks = stages.remarks;
  unsigned whole = Stages::getOrigin(kernel);
  if (artifact.spillBytes > 0)
    remarks.push_back({formatv("Each thread spills {0} bytes of its registers. "
                               "Use smaller tiles.",
                               artifact.spillBytes.value_or(0)),
                       whole});
  for (llvm::StringRef warning : Ptxas::getWarnings(artifact))
    remarks.push_back({"ptxas says: " + warning.str(), whole});

  // A line that is unrolled, or a function that is called twice, repeats
  // itself.
  std::set<std::pair<unsigned, std::string>> seen;
  std::erase_if(remarks, [&](Stages::Remark &remark) {
    remark.origin = remark.origin ? remark.origin : whole;
    return !seen.emplace(remark.origin, remark.text).second;
  });
  std::ranges::sort(remarks, {}, [&](const Stages::Remark &remark) {
    const SourceLocation &place = stages.origins[remark.origin];
    return std::tie(place.file, place.line, remark.text);
  });
  return remarks;
}

std::string Remark::str() const {
  return formatv("{0}:{1}: remark: {2}", place.file, place.line, text);
}

Result<std::vector<Remark>> findRemarks(const Artifact &artifact,
                                        std::string_view tileIR) {
  const Backend *backend = TRY(getBackend(artifact.target));
  ForkGuard guard;
  KernelCopy copy(tileIR);
  Stages stages = TRY(Stages::record(copy.get(), *backend));
  std::vector<Remark> remarks;
  for (auto &[text, origin] : collectRemarks(copy.get(), stages, artifact))
    remarks.push_back({stages.origins[origin], std::move(text)});
  return remarks;
}

} // namespace tilec::inspect
