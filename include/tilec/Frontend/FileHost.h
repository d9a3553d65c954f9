#ifndef TILEC_FRONTEND_FILEHOST_H
#define TILEC_FRONTEND_FILEHOST_H

#include "tilec/Frontend/Host.h"

namespace tilec::frontend {

/// Answers the frontend from a Python file without running it. Host code is
/// stepped over; an assignment, import or function at the top level is
/// evaluated only when a kernel reaches it, and is refused if host code might
/// change it. Not safe to share between threads.
class FileHost {
public:
  /// `path` names `source` in diagnostics. Imports are searched for in its
  /// folder, then in `importPaths`.
  FileHost(std::string path, std::string source,
           std::vector<std::string> importPaths = {});
  ~FileHost();

  /// From now on only the built-in modules, such as `tilec` and `math`, can be
  /// imported, and no import looks at the file system.
  void forbidFiles();

  /// The function called `name` at the top level. It must not outlive `*this`.
  Result<std::shared_ptr<HostFunction>> findKernel(std::string_view name);

  /// The other files that imports have read so far.
  std::vector<std::string> getImportedFiles() const;

private:
  class Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace tilec::frontend

#endif // TILEC_FRONTEND_FILEHOST_H
