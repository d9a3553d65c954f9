#include "tilec/Runtime/Device.h"

using namespace tilec;
using namespace tilec::runtime;

static Result<> checkWritable(const Artifact &artifact, Arguments arguments) {
  const std::vector<bool> &written = artifact.writtenArguments;
  size_t passed = 0;
  for (size_t i = 0; i < arguments.size() && passed < written.size(); ++i) {
    const auto *array = std::get_if<ArrayArgument>(&arguments[i]);
    if (array && array->readOnly && written[passed])
      return Error{ErrorKind::Argument, "argument " + std::to_string(i + 1) +
                                            " is read-only, but kernel '" +
                                            artifact.signature.kernel +
                                            "' writes it"};
    passed += !std::holds_alternative<ConstantConstraint>(arguments[i]);
  }
  return {};
}

Result<> Function::launch(const Grid &grid, Arguments arguments, void *stream) {
  for (size_t axis = 0; axis < grid.size(); ++axis)
    if (grid[axis] < 0 || grid[axis] > maxGrid[axis])
      return Error{ErrorKind::Argument,
                   "the grid has " + std::to_string(grid[axis]) +
                       " blocks on axis " + std::to_string(axis) + "; " +
                       artifact.target + " takes 0 to " +
                       std::to_string(maxGrid[axis])};
  if (Result<> writable = checkWritable(artifact, arguments); !writable)
    return writable;
  if (grid[0] == 0 || grid[1] == 0 || grid[2] == 0)
    return {};
  return run(grid, arguments, stream);
}
