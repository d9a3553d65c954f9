#include "Kernel.h"

#include "GIL.h"

#include "tilec/Runtime/Specialization.h"

#include <utility>

using namespace tilec;
using namespace tilec::python;
using runtime::Function;

/// Bounds the time of a launch when a global keeps being rebound.
static constexpr size_t maxRows = 8;

static void *getQueue(const Placement &placement, nb::handle stream) {
  return placement.isRealGPU() ? readStream(stream) : nullptr;
}

/// How to read an argument so that it has the type of `given`.
static ParameterInfo getExpectation(const Parameter &given) {
  ParameterInfo info{.isConstant = given.as<ConstantConstraint>() != nullptr};
  if (const auto *scalar = given.as<ScalarConstraint>())
    info.scalarType = scalar->dtype;
  if (const auto *array = given.as<ArrayConstraint>())
    info.indexType = array->indexType;
  if (const auto *list = given.as<ListConstraint>())
    info.indexType = list->element.indexType;
  if (const auto *tuple = given.as<TupleConstraint>()) {
    info.length = ParameterInfo::Length::Fixed;
    for (const Parameter &item : tuple->items)
      info.items.push_back(getExpectation(item));
  }
  return info;
}

CompiledKernel::CompiledKernel(nb::handle kernel,
                               const ParameterList &parameters,
                               const Signature &signature,
                               const std::string &target)
    : kernel(nb::borrow(kernel)), annotated(parameters), expected(parameters),
      compilation(compileKernel(kernel, parameters, signature, target,
                                Emit::Binary, log)) {
  expected.parameters.resize(signature.parameters.size());
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    std::string name = expected.parameters[i].name;
    expected.parameters[i] = getExpectation(signature.parameters[i]);
    expected.parameters[i].name = name;
  }
}

std::string CompiledKernel::emit(Emit stage) {
  const Artifact &artifact = compilation.artifact;
  if (stage == Emit::Assembly && artifact.format == ImageFormat::PTX)
    return artifact.image;
  if (stage == Emit::Assembly && artifact.format == ImageFormat::Cubin)
    return artifact.ptx;
  return compileKernel(kernel, annotated, artifact.signature, artifact.target,
                       stage, log)
      .artifact.image;
}

std::shared_ptr<Function> CompiledKernel::load(const Placement &placement) {
  // Code on a GPU is never unloaded, because a queued launch or a captured
  // graph may outlive the kernel object. Equal kernels share it instead.
  static auto &resident = *new decltype(functions);
  auto &loaded = placement.isRealGPU() ? resident : functions;
  const Artifact &artifact = compilation.artifact;
  std::string key = compilation.key;
  placement.appendTo(key);
  if (auto found = loaded.find(key); found != loaded.end())
    return found->second;

  runtime::Device &device = placement.getDevice();
  if (device.getTarget() != artifact.target)
    raise(Error{ErrorKind::Argument,
                "kernel '" + annotated.kernel + "' was compiled for " +
                    artifact.target + ", but would run on " +
                    device.getTarget()});
  std::string llvmIR;
  if (placement.isSimulated() && artifact.format == ImageFormat::HSACO)
    llvmIR = emit(Emit::LLVM);
  Result<std::unique_ptr<Function>> function =
      callWithoutGIL([&] { return device.load(artifact, llvmIR); });
  return loaded.try_emplace(key, unwrap(std::move(function))).first->second;
}

void CompiledKernel::launch(nb::handle stream, nb::handle grid,
                            nb::handle objects) {
  runtime::Grid blocks = readGrid(grid);
  LaunchArguments arguments(expected, objects);
  unwrap(runtime::checkArguments(compilation.artifact.signature,
                                 arguments.values));
  Placement placement(arguments.location);
  void *queue = getQueue(placement, stream);
  placement.launch(*load(placement), blocks, arguments.values, queue);
}

int CompiledKernel::traverse(visitproc visit, void *arg) const {
  Py_VISIT(kernel.ptr());
  return log.traverse(visit, arg);
}

void CompiledKernel::clear() {
  kernel = nb::none();
  std::exchange(log, {});
}

std::shared_ptr<Function> Dispatcher::find(const std::string &key) const {
  auto found = table.find(key);
  if (found == table.end())
    return nullptr;
  const Rows &rows = found->second;
  // By index, because the rows may change meanwhile.
  for (size_t i = 0; i < rows.size(); ++i)
    if (std::shared_ptr<const Row> row = rows[i]; row->log.isCurrent())
      return row->function;
  return nullptr;
}

std::shared_ptr<Function> Dispatcher::add(nb::handle self,
                                          const std::string &key,
                                          runtime::Arguments arguments,
                                          const Placement &placement) {
  CompiledKernel compiled(
      self, parameters, runtime::deriveSignature(parameters.kernel, arguments),
      placement.getDevice().getTarget());
  std::shared_ptr<Function> function = compiled.load(placement);

  Rows &rows = table[key];
  rows.insert(rows.begin(),
              std::make_shared<Row>(Row{std::move(compiled.log), function}));
  if (rows.size() > maxRows) {
    // Released only once the table is whole, as that can run Python code.
    std::shared_ptr<const Row> oldest = std::move(rows.back());
    rows.pop_back();
  }
  return function;
}

void Dispatcher::launch(nb::handle self, nb::handle stream, nb::handle grid,
                        nb::handle objects) {
  runtime::Grid blocks = readGrid(grid);
  LaunchArguments arguments(parameters, objects);
  Placement placement(arguments.location);
  void *queue = getQueue(placement, stream);

  std::string key = runtime::getSpecializationKey(arguments.values);
  placement.appendTo(key);
  std::shared_ptr<Function> function = find(key);
  if (!function)
    function = add(self, key, arguments.values, placement);
  placement.launch(*function, blocks, arguments.values, queue);
}

std::pair<Signature, Location> Dispatcher::derive(nb::handle objects) const {
  LaunchArguments arguments(parameters, objects);
  return {runtime::deriveSignature(parameters.kernel, arguments.values),
          arguments.location};
}

CompiledKernel
Dispatcher::compile(nb::handle self, nb::handle signature,
                    const std::optional<std::string> &target,
                    const std::optional<std::string> &symbol) const {
  Signature parsed;
  Location location;
  if (PyUnicode_Check(signature.ptr()))
    parsed = unwrap(Signature::parse(parameters.kernel, readString(signature)));
  else
    std::tie(parsed, location) = derive(signature);
  if (symbol)
    parsed.kernel = "=" + *symbol;
  return {self, parameters, parsed,
          target ? *target : Placement(location).getDevice().getTarget()};
}

int Dispatcher::traverse(visitproc visit, void *arg) const {
  for (const auto &[key, rows] : table)
    for (const std::shared_ptr<const Row> &row : rows)
      if (int stop = row->log.traverse(visit, arg))
        return stop;
  return 0;
}

void Dispatcher::clear() { std::exchange(table, {}); }
