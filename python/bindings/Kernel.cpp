#include "Kernel.h"

#include "GIL.h"

#include "tilec/Inspect/Report.h"
#include "tilec/Inspect/Sanitizer.h"
#include "tilec/Runtime/Specialization.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <utility>

using namespace tilec;
using namespace tilec::python;
using runtime::Function;

/// Bounds the time of a launch when a global keeps being rebound.
static constexpr size_t maxRows = 8;

ParameterInfo python::getExpectation(const Parameter &given) {
  ParameterInfo info{.name = given.name,
                     .isConstant = given.as<ConstantConstraint>() != nullptr,
                     .isCompiled = true};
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
                               CompileOptions options, ReadLog log)
    : kernel(nb::borrow(kernel)), annotated(parameters), expected(parameters),
      options(options),
      origin{std::move(log), signature.parametersStr(), options.target},
      compilation(
          compileKernel(kernel, parameters, signature, options, origin.log)) {
  origin.key = compilation.key;
  const std::vector<Parameter> &taken =
      compilation.artifact.signature.parameters;
  expected.parameters.resize(taken.size());
  for (size_t i = 0; i < taken.size(); ++i) {
    std::string name = expected.parameters[i].name;
    expected.parameters[i] = getExpectation(taken[i]);
    expected.parameters[i].name = name;
  }
}

std::string CompiledKernel::emit(Emit stage) {
  const Artifact &artifact = compilation.artifact;
  if (stage == Emit::Assembly && artifact.format == ImageFormat::PTX)
    return artifact.image;
  if (stage == Emit::Assembly && artifact.format == ImageFormat::Cubin)
    return artifact.ptx;
  CompileOptions earlier = options;
  earlier.emit = stage;
  return compileKernel(kernel, annotated, artifact.signature, earlier,
                       origin.log)
      .artifact.image;
}

void CompiledKernel::keepTileIR() {
  if (!compilation.tileIR.empty())
    return;
  CompileOptions earlier = options;
  earlier.emit = Emit::Tile;
  earlier.keepsTileIR = true;
  compilation.tileIR =
      compileKernel(kernel, annotated, compilation.artifact.signature, earlier,
                    origin.log)
          .tileIR;
}

nb::list CompiledKernel::remarks() {
  keepTileIR();
  nb::list lines;
  for (const inspect::Remark &remark :
       unwrap(inspect::findRemarks(compilation.artifact, compilation.tileIR)))
    lines.append(remark.str());
  return lines;
}

nb::str CompiledKernel::report() {
  keepTileIR();
  // On another thread, where nothing may be thrown.
  auto read = [](const std::string &file) -> std::string {
    if (isInterrupted())
      return {};
    return callWithGIL([&]() -> std::string {
      try {
        return readString(getHelper("_source", "read_cached_text")(file));
      } catch (const std::exception &) {
        return {};
      }
    });
  };
  auto write = [artifact = compilation.artifact, ir = compilation.tileIR,
                read] { return inspect::writeReport(artifact, ir, read); };
  std::string page = unwrap(
      callWithoutGIL([&] { return obtainAbandonably<std::string>(write); }));
  return nb::str(page.data(), page.size());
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
  if (placement.isSimulated())
    keepTileIR();
  Result<std::unique_ptr<Function>> function = callWithoutGIL([&] {
    return placement.isSimulated()
               ? inspect::loadForSimulation(device, artifact,
                                            compilation.tileIR,
                                            placement.isSanitized())
               : device.load(artifact);
  });
  return loaded.try_emplace(key, unwrap(std::move(function))).first->second;
}

void CompiledKernel::launch(nb::handle stream, nb::handle grid,
                            nb::handle objects) {
  runtime::Grid blocks = readGrid(grid);
  LaunchArguments arguments(expected, objects);
  unwrap(runtime::checkArguments(compilation.artifact.signature,
                                 arguments.values));
  Placement placement(arguments, stream);
  placement.launch(*load(placement), blocks, arguments, arguments.values);
  reportLaunch(kernel, {}, origin, arguments.values);
}

int CompiledKernel::traverse(visitproc visit, void *arg) const {
  Py_VISIT(kernel.ptr());
  return origin.traverse(visit, arg);
}

void CompiledKernel::clear() {
  kernel = nb::none();
  origin.clear();
}

std::shared_ptr<const LaunchTable::Row>
LaunchTable::find(const std::string &key) const {
  auto found = table.find(key);
  if (found == table.end())
    return nullptr;
  const Rows &rows = found->second;
  // By index, because the rows may change meanwhile.
  for (size_t i = 0; i < rows.size(); ++i)
    if (std::shared_ptr<const Row> row = rows[i]; row->origin.log.isCurrent())
      return row;
  return nullptr;
}

std::shared_ptr<const LaunchTable::Row>
LaunchTable::add(const std::string &key, CompiledKernel &compiled,
                 const Placement &placement, nb::object config) {
  std::shared_ptr<Function> function = compiled.load(placement);
  auto row = std::make_shared<const Row>(
      Row{compiled.getOrigin(), std::move(function), std::move(config)});

  Rows &rows = table[key];
  rows.insert(rows.begin(), row);
  if (rows.size() > maxRows) {
    // Released only once the table is whole, as that can run Python code.
    std::shared_ptr<const Row> oldest = std::move(rows.back());
    rows.pop_back();
  }
  return row;
}

int LaunchTable::traverse(visitproc visit, void *arg) const {
  for (const auto &[key, rows] : table)
    for (const std::shared_ptr<const Row> &row : rows) {
      Py_VISIT(row->config.ptr());
      if (int stop = row->origin.traverse(visit, arg))
        return stop;
    }
  return 0;
}

void LaunchTable::clear() { std::exchange(table, {}); }

std::shared_ptr<const LaunchTable::Row> Dispatcher::launch(nb::handle self,
                                                           nb::handle stream,
                                                           nb::handle grid,
                                                           nb::handle objects) {
  runtime::Grid blocks = readGrid(grid);
  LaunchArguments arguments(parameters, objects);
  Placement placement(arguments, stream);

  std::string key = runtime::getSpecializationKey(arguments.values,
                                                  std::move(table.spentKey));
  placement.appendTo(key);
  std::shared_ptr<const LaunchTable::Row> row = table.find(key);
  if (!row) {
    CompiledKernel compiled(
        self, parameters,
        runtime::deriveSignature(parameters.kernel, arguments.values),
        {placement.getDevice().getTarget()});
    row = table.add(key, compiled, placement,
                    parameters.isTriton
                        ? Helper{self.attr("_wrap")}(CompiledKernel(compiled))
                        : nb::object());
  }
  placement.launch(*row->function, blocks, arguments, arguments.values);
  reportLaunch(self, {}, row->origin, arguments.values);
  table.spentKey = std::move(key);
  return row;
}

std::pair<Signature, Location> Dispatcher::derive(nb::handle objects) const {
  LaunchArguments arguments(parameters, objects);
  return {runtime::deriveSignature(parameters.kernel, arguments.values),
          arguments.location};
}

CompiledKernel Dispatcher::compile(nb::handle self, nb::handle signature,
                                   const std::optional<std::string> &target,
                                   const std::optional<std::string> &symbol,
                                   bool lineInfo) const {
  Signature parsed;
  Location location;
  if (PyUnicode_Check(signature.ptr()))
    parsed = unwrap(Signature::parse(parameters.kernel, readString(signature)));
  else
    std::tie(parsed, location) = derive(signature);
  return {
      self,
      parameters,
      parsed,
      {.target = target ? *target : Placement(location).getDevice().getTarget(),
       .symbol = symbol,
       .lineInfo = lineInfo}};
}

CompiledKernel Dispatcher::compileAgain(nb::handle self, const Origin &origin,
                                        const std::string &target) const {
  return {self,
          parameters,
          unwrap(Signature::parse(parameters.kernel, origin.signature)),
          {target},
          origin.log};
}

static nb::tuple toTuple(std::span<const int64_t> numbers) {
  nb::list items;
  for (int64_t number : numbers)
    items.append(number);
  return nb::tuple(items);
}

nb::tuple Dispatcher::describe(nb::handle objects, nb::handle stream) const {
  LaunchArguments arguments(parameters, objects);
  nb::list shapes, strides, scalars;
  for (const runtime::Argument &argument : arguments.values) {
    if (const auto *scalar = std::get_if<runtime::ScalarArgument>(&argument))
      scalars.append(scalar->unrounded
                         ? std::bit_cast<uint64_t>(*scalar->unrounded)
                         : scalar->bits);
    for (const runtime::ArrayArgument &array : runtime::getArrays(argument)) {
      shapes.append(toTuple(std::span(array.shape).first(array.rank)));
      strides.append(toTuple(std::span(array.strides).first(array.rank)));
    }
  }
  Placement placement = stream.is_none() ? Placement(arguments.location)
                                         : Placement(arguments, stream);
  runtime::Device &device = placement.getDevice();
  // Or the sanitizer's times would be stored as the processor's.
  bool isSimulatedCPU =
      placement.isSimulated() && &device == &runtime::getCPUDevice();
  return nb::make_tuple(
      runtime::deriveSignature({}, arguments.values).parametersStr(),
      device.getTarget(), isSimulatedCPU ? "simulated cpu" : device.getModel(),
      placement.isSimulated(), shapes, strides, scalars);
}

std::pair<Origin, std::vector<bool>>
Dispatcher::lower(nb::handle self, nb::handle objects,
                  const std::string &target) const {
  LaunchArguments arguments(parameters, objects);
  CompiledKernel ir(
      self, parameters,
      runtime::deriveSignature(parameters.kernel, arguments.values),
      {target, Emit::Tile});
  std::vector<const runtime::ArrayArgument *> written =
      runtime::getWrittenArrays(ir.getCompilation().artifact, arguments.values);
  std::ranges::sort(written);
  std::vector<bool> isWritten;
  for (const runtime::Argument &argument : arguments.values)
    for (const runtime::ArrayArgument &array : runtime::getArrays(argument))
      isWritten.push_back(std::ranges::binary_search(written, &array));
  return {ir.getOrigin(), isWritten};
}
