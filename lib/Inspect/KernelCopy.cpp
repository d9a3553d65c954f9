#include "KernelCopy.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace tilec::inspect {

KernelCopy::KernelCopy(std::string_view tileIR) {
  context.loadDialect<arith::ArithDialect, math::MathDialect, scf::SCFDialect,
                      tile::TileDialect>();
  module = parseSourceString<ModuleOp>(std::string(tileIR), &context);
  assert(module && "tile IR parses back");
}

std::optional<SourceLocation> getPlace(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return std::nullopt;
  return SourceLocation{place.getFilename().str(), place.getLine(),
                        place.getColumn()};
}

} // namespace tilec::inspect
