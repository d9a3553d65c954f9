#include "tilec/Runtime/LoadedBundle.h"

#include "tilec/Artifact/Parameters.h"
#include "tilec/Runtime/Specialization.h"
#include "tilec/Support/ForkGuard.h"

#include <algorithm>
#include <bit>
#include <set>

using namespace tilec;
using namespace tilec::runtime;

/// The most items that a message lists.
static constexpr size_t maxListed = 8;

struct LoadedBundle::Entry {
  size_t number;
  Variant variant;
  /// Points into `variant`, so an entry is never copied or moved.
  std::vector<const Parameter *> flat = flatten(variant.signature);
  /// On each device that has tried it: its code, or why that does not fit.
  std::map<Device *, Result<std::unique_ptr<Function>>> functions;
};

struct LoadedBundle::Candidate {
  Entry *entry;
  /// The lower, the better.
  std::pair<ptrdiff_t, int64_t> rank;
};

struct LoadedBundle::Query {
  Device &device;
  std::string_view kernel;
  std::span<Argument> arguments;
  std::span<const size_t> open;

  /// Changes what a caller leaves to the variant.
  void adaptTo(const Entry &entry) const;
};

//===----------------------------------------------------------------------===//
// What makes a variant better
//===----------------------------------------------------------------------===//

/// Is greater for a quantity that admits only some of another's values.
static int64_t countPromises(const Quantity &quantity) {
  return quantity.constant ? 64 : std::bit_width(uint64_t(quantity.divisor));
}

static int64_t countPromises(const ArrayConstraint &array) {
  int64_t count = std::bit_width(uint64_t(array.baseAlignment)) +
                  (array.indexType == DType::Int32) + !array.mayOverlapItself -
                  std::ssize(array.aliasGroups);
  for (const AxisConstraint &axis : array.axes)
    count += countPromises(axis.extent) + countPromises(axis.stride) +
             axis.strideLowerBound.has_value();
  return count;
}

static int64_t countPromises(std::span<const Parameter *const> parameters) {
  int64_t count = 0;
  for (const Parameter *parameter : parameters) {
    if (const auto *array = parameter->as<ArrayConstraint>())
      count += countPromises(*array);
    if (const auto *scalar = parameter->as<ScalarConstraint>())
      count += scalar->isOne ? 64 : std::bit_width(uint64_t(scalar->divisor));
    if (const auto *list = parameter->as<ListConstraint>())
      count += countPromises(list->element) + !list->elementsMayAlias;
  }
  return count;
}

std::vector<int64_t> runtime::getShapes(Arguments arguments) {
  std::vector<int64_t> extents;
  for (const Argument &argument : arguments)
    if (auto arrays = getArrays(argument); !arrays.empty())
      for (int64_t extent : std::span(arrays[0].shape).first(arrays[0].rank))
        extents.push_back(int64_t(getExtentClass(extent)));
  return extents;
}

/// The doublings between `shapes` and the nearest that `variant` has run on.
static int64_t getDistance(const Variant &variant,
                           std::span<const int64_t> shapes) {
  int64_t nearest = INT64_MAX;
  for (const std::vector<int64_t> &known : variant.shapes) {
    int64_t distance = 0;
    for (size_t i = 0; i < std::min(known.size(), shapes.size()); ++i)
      distance += std::abs(std::countl_zero(uint64_t(known[i])) -
                           std::countl_zero(uint64_t(shapes[i])));
    nearest = std::min(nearest, distance);
  }
  return nearest;
}

//===----------------------------------------------------------------------===//
// Choosing
//===----------------------------------------------------------------------===//

LoadedBundle::LoadedBundle(Bundle bundle) : bundle(std::move(bundle)) {}
LoadedBundle::~LoadedBundle() = default;

void LoadedBundle::Query::adaptTo(const Entry &entry) const {
  for (size_t i = 0; i < std::min(arguments.size(), entry.flat.size()); ++i) {
    const Parameter &parameter = *entry.flat[i];
    if (auto *array = std::get_if<ArrayArgument>(&arguments[i]);
        array && parameter.as<ArrayConstraint>())
      array->indexType = parameter.as<ArrayConstraint>()->indexType;
    if (auto *list = std::get_if<ListArgument>(&arguments[i]);
        list && parameter.as<ListConstraint>())
      for (ArrayArgument &item : list->items)
        item.indexType = parameter.as<ListConstraint>()->element.indexType;
    if (parameter.as<ConstantConstraint>() && std::ranges::count(open, i))
      arguments[i] = *parameter.as<ConstantConstraint>();
  }
}

Result<std::vector<LoadedBundle::Entry *>>
LoadedBundle::findEntries(std::string_view kernel,
                          std::optional<std::string_view> constants) {
  std::vector<Entry *> found;
  for (size_t number : bundle.find(kernel, constants)) {
    std::unique_ptr<Entry> &entry = entries[number];
    if (!entry) {
      Variant variant = TRY(bundle.describe(number));
      entry = std::make_unique<Entry>(number, std::move(variant));
    }
    if (entry->variant.signature.kernel == kernel)
      found.push_back(entry.get());
  }
  return found;
}

Result<const LoadedBundle::Candidates *>
LoadedBundle::findCandidates(const Query &query,
                             std::optional<std::string_view> constants) {
  std::tuple key(&query.device, query.kernel, constants);
  if (auto known = shortlists.find(key); known != shortlists.end())
    return &known->second;

  std::vector<Entry *> found = TRY(findEntries(query.kernel, constants));
  std::vector<std::string> targets = query.device.getRunnableTargets();
  Candidates candidates;
  for (Entry *entry : found)
    if (auto target = std::ranges::find(targets, entry->variant.target);
        target != targets.end())
      candidates.push_back(
          {entry, {target - targets.begin(), -countPromises(entry->flat)}});
  if (candidates.empty())
    return nullptr;
  std::ranges::sort(candidates, {}, [](const Candidate &candidate) {
    return std::pair(candidate.rank, candidate.entry->number);
  });
  return &shortlists.emplace(key, std::move(candidates)).first->second;
}

Result<LoadedBundle::Choice>
LoadedBundle::loadBest(const Query &query, const Candidates &candidates) {
  const Candidate *best = nullptr;
  std::vector<int64_t> shapes;
  for (const Candidate &next : candidates) {
    if (best && next.rank != best->rank)
      break;
    const Entry &entry = *next.entry;
    if (auto tried = entry.functions.find(&query.device);
        tried != entry.functions.end() && !tried->second)
      continue;
    if (best && shapes.empty())
      shapes = getShapes(query.arguments);
    if (best && getDistance(entry.variant, shapes) >=
                    getDistance(best->entry->variant, shapes))
      continue;
    query.adaptTo(entry);
    if (keepsPromises(entry.flat, query.arguments))
      best = &next;
  }
  if (!best)
    return Choice{};

  Entry &entry = *best->entry;
  query.adaptTo(entry);
  if (auto loaded = entry.functions.find(&query.device);
      loaded != entry.functions.end())
    return Choice{&entry.variant, loaded->second->get()};
  CompiledVariant code =
      TRY(bundle.read(entry.number, query.device.needsLLVMIR()));
  auto function = query.device.load(std::move(code.artifact), code.llvmIR);
  // Code for an older GPU may need more shared memory than this one has. Any
  // other failure may pass, so it is not remembered.
  if (!function && function.error().kind != ErrorKind::Unsupported)
    return function.error();
  entry.functions.emplace(&query.device, std::move(function));
  return loadBest(query, candidates);
}

/// As Bundle::find takes them.
static std::string listConstants(Arguments arguments) {
  std::string text;
  for (const Argument &argument : arguments)
    if (const auto *constant = std::get_if<ConstantConstraint>(&argument))
      text.append(Parameter{*constant}.str()).push_back(',');
  return text;
}

Result<LoadedBundle::Choice>
LoadedBundle::select(Device &device, std::string_view kernel,
                     std::span<Argument> arguments,
                     std::span<const size_t> open) {
  Query query{device, kernel, arguments, open};
  std::string constants = listConstants(arguments);
  ForkSafeLock lock(mutex);
  // The constants only save reading the kernel's other variants.
  const Candidates *last = nullptr;
  for (bool byConstants : {true, false}) {
    if (byConstants && !open.empty())
      continue;
    const Candidates *candidates = TRY(findCandidates(
        query, byConstants ? std::optional<std::string_view>(constants)
                           : std::nullopt));
    if (!candidates)
      continue;
    if (Result<Choice> best = loadBest(query, *candidates);
        !best || best->variant)
      return best;
    last = last ? last : candidates;
  }
  return last ? explainArguments(query, *last) : explainTarget(query);
}

Result<std::vector<const Variant *>>
LoadedBundle::getVariants(std::string_view kernel) {
  ForkSafeLock lock(mutex);
  std::vector<Entry *> found = TRY(findEntries(kernel));
  std::vector<const Variant *> variants;
  for (const Entry *entry : found)
    variants.push_back(&entry->variant);
  return variants;
}

//===----------------------------------------------------------------------===//
// Saying why there is no choice
//===----------------------------------------------------------------------===//

template <typename Names>
static std::string join(const Names &names) {
  std::string text;
  size_t count = 0;
  for (const std::string &name : names) {
    if (count++ == 2 * maxListed)
      return text + ", ...";
    text += (text.empty() ? "" : ", ") + name;
  }
  return text.empty() ? "none" : text;
}

static Error explainKernel(const Bundle &bundle, std::string_view kernel) {
  std::vector<std::string> kernels = TRY(bundle.listKernels());
  return {ErrorKind::Argument, bundle.getName() + " has no kernel called '" +
                                   std::string(kernel) + "'; it has " +
                                   join(kernels)};
}

Error LoadedBundle::explainTarget(const Query &query) {
  Result<std::vector<Entry *>> found = findEntries(query.kernel);
  if (!found || found->empty())
    return found ? explainKernel(bundle, query.kernel) : found.error();
  std::set<std::string> targets;
  for (const Entry *entry : *found)
    targets.insert(entry->variant.target);
  return {ErrorKind::Unsupported, bundle.getName() + " has kernel '" +
                                      std::string(query.kernel) + "' for " +
                                      join(targets) + ", but the device runs " +
                                      join(query.device.getRunnableTargets())};
}

Error LoadedBundle::explainArguments(const Query &query,
                                     const Candidates &candidates) {
  std::vector<std::string> reasons;
  for (const Candidate &candidate : candidates) {
    const Entry &entry = *candidate.entry;
    query.adaptTo(entry);
    Result<> checked = checkArguments(entry.variant.signature, query.arguments);
    if (checked)
      return entry.functions.at(&query.device).error();
    if (!std::ranges::count(reasons, checked.error().message) &&
        reasons.size() <= maxListed)
      reasons.push_back(checked.error().message);
  }
  if (reasons.size() == 1)
    return {ErrorKind::Argument, reasons.front()};
  Error error{ErrorKind::Argument, "no variant of kernel '" +
                                       std::string(query.kernel) +
                                       "' takes these arguments:"};
  for (size_t i = 0; i < reasons.size(); ++i)
    error.message += "\n  " + (i < maxListed ? reasons[i] : "...");
  return error;
}
