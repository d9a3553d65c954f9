#ifndef TILEC_LIB_INSPECT_STAGES_H
#define TILEC_LIB_INSPECT_STAGES_H

#include "tilec/Target/Codegen.h"

namespace tilec::inspect {

/// A kernel at each stage of its compile, with the origin of each row of text.
///
/// To find those, the line of each location is replaced by a number that stands
/// for both file and line, since every form of the code keeps a line.
struct Stages {
  struct Row {
    std::string text;
    unsigned origin = 0;
  };
  struct Stage {
    std::string name;
    std::vector<Row> rows;
  };

  /// What a pass said that it could not do.
  using Remark = Row;

  /// Compiles `kernel`, and leaves it as the last pass did. A stage that
  /// changes nothing is left out.
  static Result<Stages> record(tile::KernelOp kernel, const Backend &backend);

  /// Of an operation of that kernel.
  static unsigned getOrigin(mlir::Operation *op);

  std::vector<Stage> stages;
  std::vector<Remark> remarks;
  /// Origin 0 is nowhere.
  std::vector<SourceLocation> origins = {{}};
};

} // namespace tilec::inspect

#endif // TILEC_LIB_INSPECT_STAGES_H
