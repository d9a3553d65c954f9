#include "tilec/Runtime/Device.h"

#include "tilec/Artifact/Parameters.h"

#include <algorithm>
#include <bit>

using namespace tilec;
using namespace tilec::runtime;

static Result<> checkWritable(const Artifact &artifact, Arguments arguments) {
  const std::vector<bool> &written = artifact.writtenArguments;
  size_t passed = 0;
  for (size_t i = 0; i < arguments.size() && passed < written.size(); ++i) {
    passed += std::holds_alternative<ListArgument>(arguments[i]);
    std::span<const ArrayArgument> arrays = getArrays(arguments[i]);
    if (std::ranges::any_of(arrays, &ArrayArgument::readOnly) &&
        written[passed])
      return Error{ErrorKind::Argument,
                   "argument " + std::to_string(getPosition(arguments, i)) +
                       " is read-only, but kernel '" +
                       artifact.signature.kernel + "' writes it"};
    passed +=
        !arrays.empty() || std::holds_alternative<ScalarArgument>(arguments[i]);
  }
  return {};
}

std::vector<const ArrayArgument *>
runtime::getWrittenArrays(const Artifact &artifact, Arguments arguments) {
  std::vector<const ArrayArgument *> arrays;
  for (size_t i = 0; i < artifact.writtenArguments.size(); ++i)
    if (const Argument *argument = findPassed(arguments, i);
        argument && artifact.writtenArguments[i])
      for (const ArrayArgument &array : getArrays(*argument))
        arrays.push_back(&array);
  return arrays;
}

static thread_local bool allowsEarlyStart = false;

ScopedEarlyStart::ScopedEarlyStart(bool allows)
    : before(std::exchange(allowsEarlyStart, allows)) {}

ScopedEarlyStart::~ScopedEarlyStart() { allowsEarlyStart = before; }

bool ScopedEarlyStart::isAllowed() { return allowsEarlyStart; }

Function::Function(Artifact artifact, const Grid &maxGrid)
    : artifact(std::move(artifact)), maxGrid(maxGrid) {
  this->maxGrid[0] /= this->artifact.clusterSize;
  for (const Parameter *parameter : flatten(this->artifact.signature))
    if (const auto *scalar = parameter->as<ScalarConstraint>())
      isLoose.push_back(scalar->isLoose);
  if (std::ranges::count(isLoose, true) == 0)
    isLoose.clear();
}

std::vector<Argument> Function::widenFloats(Arguments arguments) const {
  std::vector<Argument> widened(arguments.begin(), arguments.end());
  auto loose = isLoose.begin();
  for (Argument &argument : widened)
    if (auto *scalar = std::get_if<ScalarArgument>(&argument);
        scalar && loose != isLoose.end() && *loose++ && scalar->unrounded)
      *scalar = {DType::Float64, std::bit_cast<uint64_t>(*scalar->unrounded)};
  return widened;
}

Result<> Function::runWithLists(const Grid &grid, Arguments arguments,
                                void *stream) {
  struct Table {
    const ListArgument &list;
    /// Set if this launch is a part of another.
    const void *outer;
    std::vector<int64_t> words;
  };
  std::vector<Table> tables;
  Result<> result = [&]() -> Result<> {
    for (const Argument &argument : arguments) {
      const auto *list = std::get_if<ListArgument>(&argument);
      if (!list)
        continue;
      std::vector<int64_t> words = list->describeItems();
      const void *table = TRY(placeTable(words, stream));
      tables.push_back(
          {*list, std::exchange(list->table, table), std::move(words)});
    }
    return run(grid, arguments, stream);
  }();
  for (const Table &table : tables)
    releaseTable(std::exchange(table.list.table, table.outer), stream);
  return result;
}

Result<> Function::launch(const Grid &grid, Arguments arguments, void *stream) {
  for (size_t axis = 0; axis < grid.size(); ++axis)
    if (grid[axis] < 0 || grid[axis] > maxGrid[axis])
      return Error{ErrorKind::Argument,
                   "the grid has " + std::to_string(grid[axis]) +
                       " blocks on axis " + std::to_string(axis) + "; " +
                       artifact.target + " takes 0 to " +
                       std::to_string(maxGrid[axis])};
  TRY(checkWritable(artifact, arguments));
  if (grid[0] == 0 || grid[1] == 0 || grid[2] == 0)
    return {};
  std::vector<Argument> widened;
  if (!isLoose.empty())
    arguments = widened = widenFloats(arguments);
  bool hasLists = std::ranges::any_of(arguments, [](const Argument &argument) {
    return std::holds_alternative<ListArgument>(argument);
  });
  return hasLists ? runWithLists(grid, arguments, stream)
                  : run(grid, arguments, stream);
}
