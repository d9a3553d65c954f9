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

std::optional<SourceLocation> getPlace(Operation *op) {
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return std::nullopt;
  return SourceLocation{place.getFilename().str(), place.getLine(),
                        place.getColumn()};
}

BlockArgument getParameter(Value array) {
  while (auto part = array.getDefiningOp<tile::SubarrayOp>())
    array = part.getSource();
  auto argument = dyn_cast<BlockArgument>(array);
  return argument && isa<tile::KernelOp>(argument.getOwner()->getParentOp())
             ? argument
             : nullptr;
}

std::string getArrayName(Value array) {
  BlockArgument parameter = getParameter(array);
  auto name = parameter ? dyn_cast<NameLoc>(parameter.getLoc()) : nullptr;
  return name ? name.getName().str() : "an array";
}

} // namespace tilec::inspect
