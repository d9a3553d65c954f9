#ifndef TILEC_INSPECT_REPORT_H
#define TILEC_INSPECT_REPORT_H

#include "tilec/Artifact/Artifact.h"

#include <functional>

namespace tilec::inspect {

/// Something that costs time, and what the kernel's author can do about it.
struct Remark {
  SourceLocation place;
  std::string text;

  /// As a compiler prints it.
  std::string str() const;
};

/// What the passes and the assembler had to say as `tileIR`, which has its
/// locations, became `artifact`.
Result<std::vector<Remark>> findRemarks(const Artifact &artifact,
                                        std::string_view tileIR);

/// The text of a source file, or nothing if it cannot be had.
using SourceReader = std::function<std::string(const std::string &file)>;

/// One self-contained page of HTML about how `tileIR`, which has its locations,
/// became `artifact`.
Result<std::string> writeReport(const Artifact &artifact,
                                std::string_view tileIR,
                                const SourceReader &readSource);

} // namespace tilec::inspect

#endif // TILEC_INSPECT_REPORT_H
