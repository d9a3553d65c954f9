#include "Driver.h"
#include "FailureRecords.h"

#include "tilec/Runtime/CUDADriverAPI.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"

#include <atomic>
#include <bit>
#include <utility>

using namespace tilec;
using namespace tilec::runtime;
using cuda::Context;
using cuda::DeviceAttribute;
using cuda::Status;

namespace tilec::cuda {
namespace {

struct API {
#define TILEC_DECLARE(name, parameters) Status(*name) parameters = nullptr;
  TILEC_CUDA_FUNCTIONS(TILEC_DECLARE) // NOLINT(readability-identifier-naming)
#undef TILEC_DECLARE
};

} // namespace
} // namespace tilec::cuda

/// Calls a function of the driver, and returns from the caller if it fails.
#define TILEC_CALL(driver, name, ...)                                          \
  if (Status status = (driver).name(__VA_ARGS__); status != Status::Success)   \
  return (driver).explain(#name, status)

namespace {

class CUDADriver final : public Driver, public cuda::API {
public:
  CUDADriver(const cuda::API &api, SimulatorHooks *simulator)
      : Driver(simulator), API(api), failures(simulator != nullptr) {}

  /// Also prints the message of any assertion that has failed.
  Error explain(const char *function, Status status);

  /// Points `module`, which is new, to the current context's `FailureRecord`.
  Result<> connectFailureRecord(cuda::Module module, uint64_t contextId);

private:
  Result<std::unique_ptr<Device>> openDevice(int ordinal) override;
  Result<uint64_t> pin(FailureRecord *record);
  Result<> setGlobal(cuda::DevicePointer global, uint64_t value);

  FailureRecords failures;
};

class CUDADevice final : public Device {
public:
  CUDADevice(std::string target, std::string model, CUDADriver &driver,
             cuda::Device handle, const Grid &maxGrid, uint64_t maxSharedBytes,
             int major)
      : Device(std::move(target)), driver(driver), maxGrid(maxGrid),
        isBlackwell(major >= 10 && major <= 12), model(std::move(model)),
        handle(handle), maxSharedBytes(maxSharedBytes) {}

  std::vector<std::string> getRunnableTargets() const override;
  std::string getModel() const override { return model; }
  std::unique_ptr<Stream> openStream(void *stream) override;
  Result<std::unique_ptr<Function>> load(Artifact artifact,
                                         std::string_view) override;

  /// Calls `body` with the id of a current context on this device.
  template <typename Body>
  Result<> withContext(Body body);

  CUDADriver &driver;
  const Grid maxGrid;
  const bool isBlackwell;

private:
  Result<Context> getPrimaryContext();

  std::string model;
  cuda::Device handle;
  uint64_t maxSharedBytes;
  std::atomic<Context> primaryContext = nullptr;
};

class CUDAFunction final : public Function {
public:
  CUDAFunction(Artifact artifact, CUDADevice &device)
      : Function(std::move(artifact), device.maxGrid), device(device),
        driver(device.driver) {}
  ~CUDAFunction() override;

  /// The kernel in the current context, which is loaded if it is new there.
  Result<cuda::Function> getHandle(uint64_t contextId);

private:
  /// Code belongs to one context. Its id, unlike its address, is never reused.
  struct Instance {
    uint64_t contextId;
    cuda::Module module;
    cuda::Function handle;
    Instance *next;
  };

  Result<> run(const Grid &grid, Arguments arguments, void *stream) override;
  Result<const void *> placeTable(std::span<const int64_t> words,
                                  void *stream) override;
  void releaseTable(const void *table, void *stream) override;
  Result<> encode(const TensorMap &map, Arguments arguments,
                  cuda::EncodedMap &encoded);
  Result<cuda::Module> loadImage(const std::string &image);
  Result<cuda::Module> loadModule();
  Result<cuda::Function> prepareEntry(cuda::Module module);

  CUDADevice &device;
  CUDADriver &driver;
  /// Only grows, so a launch reads it without a lock.
  std::atomic<Instance *> instances = nullptr;
};

class CUDAStream final : public Stream {
public:
  CUDAStream(CUDADevice &device, void *handle)
      : device(device), driver(device.driver),
        handle(static_cast<cuda::Stream>(handle)) {}

  Result<bool> isCapturing() override;
  Result<void *> allocate(size_t bytes) override;
  void release(void *memory) override;
  Result<> copy(void *to, const void *from, size_t bytes) override;
  Result<> synchronize() override;
  Result<double> time(const std::function<Result<>()> &work) override;
  bool isAsynchronous() const override { return !driver.simulator; }

private:
  CUDADevice &device;
  CUDADriver &driver;
  cuda::Stream handle;
};

} // namespace

Error CUDADriver::explain(const char *function, Status status) {
  failures.print();
  if (simulator)
    return simulator->getLastError();
  // Both are set to null for a status that the driver does not know.
  const char *name = nullptr;
  const char *text = nullptr;
  cuGetErrorName(status, &name);
  cuGetErrorString(status, &text);
  return Error{ErrorKind::Device,
               std::string(function) + " failed with " +
                   (name ? name : std::to_string(uint32_t(status))) + ": " +
                   (text ? text : "unknown error")};
}

Result<uint64_t> CUDADriver::pin(FailureRecord *record) {
  cuda::DevicePointer address = 0;
  TILEC_CALL(*this, cuMemHostRegister_v2, record, sizeof(*record),
             cuda::registerDeviceMap);
  TILEC_CALL(*this, cuMemHostGetDevicePointer_v2, &address, record, 0);
  return uint64_t{address};
}

Result<> CUDADriver::setGlobal(cuda::DevicePointer global, uint64_t value) {
  // The default stream would wait for others, which may be capturing.
  cuda::Stream stream = nullptr;
  TILEC_CALL(*this, cuStreamCreate, &stream, cuda::streamNonBlocking);
  std::unique_ptr<CUstream_st, Status (*)(cuda::Stream)> owner(
      stream, cuStreamDestroy_v2);
  TILEC_CALL(*this, cuMemcpyHtoDAsync_v2, global, &value, sizeof(value),
             stream);
  TILEC_CALL(*this, cuStreamSynchronize, stream);
  return {};
}

Result<> CUDADriver::connectFailureRecord(cuda::Module module,
                                          uint64_t contextId) {
  auto connect = [&]() -> Result<> {
    cuda::DevicePointer global = 0;
    TILEC_CALL(*this, cuModuleGetGlobal_v2, &global, nullptr, module,
               FailureRecord::symbol);
    Result<uint64_t> address = failures.getAddress(
        contextId, [&](FailureRecord *record) { return pin(record); });
    return address ? setGlobal(global, *address) : address.error();
  };
  // A capture forbids these calls in any other mode, since its graph would not
  // repeat them. It need not.
  cuda::CaptureMode mode = cuda::CaptureMode::Relaxed;
  TILEC_CALL(*this, cuThreadExchangeStreamCaptureMode, &mode);
  Result<> done = connect();
  cuThreadExchangeStreamCaptureMode(&mode);
  return done;
}

/// Those of the targets, the newest first.
static constexpr std::array capabilities = {121, 120, 110, 103, 100,
                                            90,  89,  87,  86,  80};

/// Jetson's GPUs take no other GPU's cubins, nor any other GPU theirs.
static bool isJetson(int capability) {
  return capability == 87 || capability == 110;
}

std::optional<std::string> runtime::getCUDATarget(int major, int minor) {
  // A cubin runs on later minor versions, and its PTX on all later GPUs.
  for (int known : capabilities)
    if (std::pair wanted(known / 10, known % 10);
        isJetson(known) ? std::pair(major, minor) == wanted
                        : std::pair(major, minor) >= wanted)
      return "sm_" + std::to_string(known);
  return std::nullopt;
}

std::vector<std::string> CUDADevice::getRunnableTargets() const {
  std::vector<std::string> targets;
  // Code for sm_90 has instructions that no later GPU has.
  for (int known : capabilities)
    if (std::string name = "sm_" + std::to_string(known);
        name == getTarget() ||
        (!targets.empty() && known != 90 && !isJetson(known)))
      targets.push_back(name);
  return targets;
}

Result<std::unique_ptr<Device>> CUDADriver::openDevice(int ordinal) {
  cuda::Device handle = 0;
  TILEC_CALL(*this, cuDeviceGet, &handle, ordinal);
  int major = 0, minor = 0, x = 0, y = 0, z = 0, sharedBytes = 0, units = 0;
  for (auto [value, attribute] :
       {std::pair{&major, DeviceAttribute::ComputeCapabilityMajor},
        {&minor, DeviceAttribute::ComputeCapabilityMinor},
        {&x, DeviceAttribute::MaxGridX},
        {&y, DeviceAttribute::MaxGridY},
        {&z, DeviceAttribute::MaxGridZ},
        {&units, DeviceAttribute::MultiprocessorCount},
        {&sharedBytes, DeviceAttribute::MaxSharedBytesOptIn}})
    TILEC_CALL(*this, cuDeviceGetAttribute, value, attribute, handle);

  std::optional<std::string> target = getCUDATarget(major, minor);
  if (!target)
    return Error{ErrorKind::Unsupported,
                 "CUDA device " + std::to_string(ordinal) +
                     " has compute capability " + std::to_string(major) + "." +
                     std::to_string(minor) + "; tilec needs 8.0 or later"};
  std::array<char, 256> name{};
  TILEC_CALL(*this, cuDeviceGetName, name.data(), name.size() - 1, handle);
  std::string model = describeModel(*target, name.data(), units);
  return std::make_unique<CUDADevice>(std::move(*target), std::move(model),
                                      *this, handle, Grid{x, y, z}, sharedBytes,
                                      major);
}

Result<Context> CUDADevice::getPrimaryContext() {
  Context context = primaryContext.load();
  if (!context) {
    TILEC_CALL(driver, cuDevicePrimaryCtxRetain, &context, handle);
    primaryContext.store(context);
  }
  return context;
}

template <typename Body>
Result<> CUDADevice::withContext(Body body) {
  auto callIn = [&](Context context) -> Result<> {
    unsigned long long id = 0;
    TILEC_CALL(driver, cuCtxGetId, context, &id);
    return body(id);
  };

  Context current = nullptr;
  TILEC_CALL(driver, cuCtxGetCurrent, &current);
  if (current) {
    cuda::Device owner = 0;
    TILEC_CALL(driver, cuCtxGetDevice, &owner);
    if (owner == handle)
      return callIn(current);
  }

  Context primary = TRY(getPrimaryContext());
  TILEC_CALL(driver, cuCtxPushCurrent_v2, primary);
  Result<> result = callIn(primary);
  driver.cuCtxPopCurrent_v2(&current);
  return result;
}

Result<std::unique_ptr<Function>> CUDADevice::load(Artifact artifact,
                                                   std::string_view) {
  if (artifact.format != ImageFormat::Cubin &&
      artifact.format != ImageFormat::PTX)
    return Error{ErrorKind::Argument, "CUDA runs only cubins and PTX"};
  const std::string &ptx = artifact.ptx.empty() ? artifact.image : artifact.ptx;
  if (artifact.target != getTarget() &&
      ptx.find("\n.target " + artifact.target + "a") != std::string::npos)
    return Error{ErrorKind::Unsupported,
                 "kernel '" + artifact.signature.kernel +
                     "' has instructions that only " + artifact.target +
                     " has; compile it for " + getTarget()};
  TRY(checkSharedBytes(artifact, maxSharedBytes));

  auto function = std::make_unique<CUDAFunction>(std::move(artifact), *this);
  Result<> loaded = withContext([&](uint64_t contextId) -> Result<> {
    Result<cuda::Function> handle = function->getHandle(contextId);
    return handle ? Result<>() : handle.error();
  });
  if (!loaded)
    return loaded.error();
  return function;
}

CUDAFunction::~CUDAFunction() {
  // A module can be unloaded only while its context is current. Those of other
  // contexts go when their contexts do.
  (void)device.withContext([&](uint64_t contextId) -> Result<> {
    for (Instance *instance = instances; instance; instance = instance->next)
      if (instance->contextId == contextId)
        driver.cuModuleUnload(instance->module);
    return {};
  });
  for (Instance *instance = instances; instance;)
    delete std::exchange(instance, instance->next);
}

Result<cuda::Module> CUDAFunction::loadImage(const std::string &image) {
  std::string log(4096, '\0');
  std::array options{cuda::JITOption::ErrorLog, cuda::JITOption::ErrorLogSize};
  std::array<void *, 2> values{log.data(),
                               reinterpret_cast<void *>(log.size())};
  cuda::Module module = nullptr;
  // PTX must end in a NUL, as the data of a string does.
  Status status = driver.cuModuleLoadDataEx(
      &module, image.c_str(), options.size(), options.data(), values.data());
  if (status == Status::Success)
    return module;
  Error error = driver.explain("cuModuleLoadDataEx", status);
  error.details += log.substr(0, log.find('\0'));
  return error;
}

Result<cuda::Module> CUDAFunction::loadModule() {
  const Artifact &artifact = getArtifact();
  bool isCubin = artifact.format == ImageFormat::Cubin;
  if (driver.simulator && isCubin)
    driver.simulator->willLoad(artifact.image, artifact.ptx);
  Result<cuda::Module> module = loadImage(artifact.image);
  if (module || !isCubin || artifact.ptx.empty())
    return module;
  // A driver refuses a cubin from a newer ptxas, or for an older generation.
  logMessage(module.error().message + "; loading the kernel's PTX instead");
  return loadImage(artifact.ptx);
}

Result<cuda::Function> CUDAFunction::prepareEntry(cuda::Module module) {
  const Artifact &artifact = getArtifact();
  cuda::Function handle = nullptr;
  TILEC_CALL(driver, cuModuleGetFunction, &handle, module,
             artifact.entry.c_str());
  if (artifact.sharedBytes > cuda::defaultSharedBytes)
    TILEC_CALL(driver, cuFuncSetAttribute, handle,
               cuda::FunctionAttribute::MaxDynamicSharedBytes,
               int(artifact.sharedBytes));
  return handle;
}

Result<cuda::Function> CUDAFunction::getHandle(uint64_t contextId) {
  for (Instance *instance = instances; instance; instance = instance->next)
    if (instance->contextId == contextId)
      return instance->handle;

  // Two threads may both load it, which only wastes a module.
  cuda::Module module = TRY(loadModule());
  Result<cuda::Function> handle = prepareEntry(module);
  if (!handle) {
    driver.cuModuleUnload(module);
    return handle;
  }
  FailureRecords::connectIfUsed(getArtifact().image, [&] {
    return driver.connectFailureRecord(module, contextId);
  });
  auto *instance = new Instance{contextId, module, *handle, instances};
  while (!instances.compare_exchange_weak(instance->next, instance)) {
  }
  return handle;
}

static std::optional<int64_t> evaluate(TensorMap::Input input,
                                       Arguments arguments) {
  const Argument *passed = findPassed(arguments, input.argument);
  if (const auto *scalar = std::get_if<ScalarArgument>(passed))
    return getByteSize(scalar->dtype) == 4 ? int32_t(scalar->bits)
                                           : int64_t(scalar->bits);
  const auto *array = std::get_if<ArrayArgument>(passed);
  if (!array || input.kind == TensorMap::Input::Scalar ||
      input.axis >= array->rank)
    return std::nullopt;
  return input.kind == TensorMap::Input::Extent ? array->shape[input.axis]
                                                : array->strides[input.axis];
}

static std::optional<int64_t> evaluate(const TensorMap::Number &number,
                                       Arguments arguments) {
  auto product = uint64_t(number.factor);
  for (TensorMap::Input input : number.inputs) {
    std::optional<int64_t> value = evaluate(input, arguments);
    if (!value)
      return std::nullopt;
    product *= uint64_t(*value);
  }
  return number.isNarrow ? int32_t(product) : int64_t(product);
}

/// The array that `map` describes, if the arguments have it.
static std::optional<ArrayArgument> findArray(const TensorMap &map,
                                              Arguments arguments) {
  const auto *passed =
      std::get_if<ArrayArgument>(findPassed(arguments, map.argument));
  if (!passed)
    return std::nullopt;
  ArrayArgument array = *passed;
  array.data = std::bit_cast<void *>(passed->getAddress());
  if (!map.axes.empty())
    array.rank = 0;
  for (const TensorMap::Axis &axis : map.axes) {
    std::optional<int64_t> extent = evaluate(axis.extent, arguments),
                           stride = evaluate(axis.stride, arguments);
    if (!extent || !stride)
      return std::nullopt;
    array.shape[array.rank] = *extent;
    array.strides[array.rank++] = *stride;
  }
  return array;
}

Result<> CUDAFunction::encode(const TensorMap &map, Arguments arguments,
                              cuda::EncodedMap &encoded) {
  std::optional<ArrayArgument> array = findArray(map, arguments);
  if (!array || array->rank != map.box.size())
    return Error{ErrorKind::Argument, "a tensor map names no such array"};
  unsigned size = getByteSize(array->dtype);
  std::array<uint64_t, TensorMap::maxRank> extents, strides;
  std::array<uint32_t, TensorMap::maxRank> box, steps;
  for (size_t i = 0; i < map.box.size(); ++i) {
    unsigned axis = map.box[i].axis % array->rank;
    if (array->strides[axis] < 0)
      return Error{ErrorKind::Argument,
                   "the copy engine cannot follow a negative stride; compile "
                   "the kernel with allow_tma=False"};
    // No extent may be zero. The kernel asks for no tile of an empty array.
    extents[i] = std::max<int64_t>(array->shape[axis], 1);
    strides[i] = array->strides[axis] * size;
    box[i] = map.box[i].length;
    steps[i] = 1;
  }
  using enum cuda::MapElement;
  constexpr std::array elements = {Bits8, Bits16, Bits32, Bits64};
  void *address = array->data ? array->data : &encoded;
  TILEC_CALL(driver, cuTensorMapEncodeTiled, &encoded,
             elements[std::countr_zero(size)], array->rank, address,
             extents.data(), &strides[1], box.data(), steps.data(),
             cuda::MapInterleave::None,
             cuda::MapSwizzle(std::countr_zero(box[0] * size / 16)),
             cuda::MapPromotion::Bytes128, cuda::MapPadding::Zero);

  // With this bit, Blackwell may touch 128 KiB from the address for elements
  // that are outside. Drivers up to 13.1 set it for tensors that span less, and
  // none can know how much lies behind a map with axes of its own.
  constexpr uint64_t reachesFar = 1 << 21, reach = 128 << 10;
  uint64_t span = size;
  for (size_t i = 0; i < map.box.size(); ++i)
    span += (extents[i] - 1) * strides[i];
  if (device.isBlackwell &&
      (span < reach || !map.axes.empty() ||
       std::count(array->shape.begin(), array->shape.begin() + array->rank, 0)))
    encoded.words[1] &= ~reachesFar;
  return {};
}

Result<> CUDAFunction::run(const Grid &grid, Arguments arguments,
                           void *stream) {
  std::vector<uint64_t> slots = packArguments(arguments);
  std::vector<void *> addresses = getAddresses(slots);
  return device.withContext([&](uint64_t contextId) -> Result<> {
    cuda::Function handle = TRY(getHandle(contextId));
    if (driver.simulator)
      driver.simulator->willLaunch(getArtifact(), arguments);
    const Artifact &artifact = getArtifact();
    std::vector<cuda::EncodedMap> maps(artifact.tensorMaps.size());
    for (size_t i = 0; i < maps.size(); ++i) {
      TRY(encode(artifact.tensorMaps[i], arguments, maps[i]));
      addresses.push_back(&maps[i]);
    }
    // The code itself names the size of its clusters.
    cuda::LaunchAttribute early{
        cuda::LaunchAttributeID::ProgrammaticSerialization, {1}};
    cuda::LaunchConfig config{unsigned(grid[0] * artifact.clusterSize),
                              unsigned(grid[1]),
                              unsigned(grid[2]),
                              artifact.threads,
                              1,
                              1,
                              unsigned(artifact.sharedBytes),
                              static_cast<cuda::Stream>(stream),
                              &early,
                              1};
    if (artifact.earlyStart == EarlyStart::Always ||
        (artifact.earlyStart == EarlyStart::IfAsked &&
         ScopedEarlyStart::isAllowed())) {
      TILEC_CALL(driver, cuLaunchKernelEx, &config, handle, addresses.data(),
                 nullptr);
      return {};
    }
    TILEC_CALL(driver, cuLaunchKernel, handle, config.gridX, config.gridY,
               config.gridZ, config.blockX, 1, 1, config.sharedBytes,
               config.stream, addresses.data(), nullptr);
    return {};
  });
}

Result<const void *> CUDAFunction::placeTable(std::span<const int64_t> words,
                                              void *stream) {
  CUDAStream queue(device, stream);
  void *table = TRY(allocateTable(queue, words.size_bytes()));
  Result<> copied = device.withContext([&](uint64_t) -> Result<> {
    // Pageable memory has been read by the time that this returns.
    TILEC_CALL(driver, cuMemcpyHtoDAsync_v2, reinterpret_cast<uintptr_t>(table),
               words.data(), words.size_bytes(),
               static_cast<cuda::Stream>(stream));
    return {};
  });
  if (copied)
    return static_cast<const void *>(table);
  queue.release(table);
  return copied.error();
}

void CUDAFunction::releaseTable(const void *table, void *stream) {
  CUDAStream(device, stream).release(const_cast<void *>(table));
}

std::unique_ptr<Stream> CUDADevice::openStream(void *stream) {
  return std::make_unique<CUDAStream>(*this, stream);
}

Result<bool> CUDAStream::isCapturing() {
  cuda::CaptureStatus capture{};
  Result<> done = device.withContext([&](uint64_t) -> Result<> {
    TILEC_CALL(driver, cuStreamIsCapturing, handle, &capture);
    return {};
  });
  return done ? Result<bool>(capture != cuda::CaptureStatus::None)
              : done.error();
}

Result<void *> CUDAStream::allocate(size_t bytes) {
  cuda::DevicePointer memory = 0;
  Result<> done = device.withContext([&](uint64_t) -> Result<> {
    TILEC_CALL(driver, cuMemAllocAsync, &memory, bytes, handle);
    return {};
  });
  return done ? Result<void *>(reinterpret_cast<void *>(memory)) : done.error();
}

void CUDAStream::release(void *memory) {
  (void)device.withContext([&](uint64_t) -> Result<> {
    driver.cuMemFreeAsync(reinterpret_cast<uintptr_t>(memory), handle);
    return {};
  });
}

Result<> CUDAStream::copy(void *to, const void *from, size_t bytes) {
  return device.withContext([&](uint64_t) -> Result<> {
    TILEC_CALL(driver, cuMemcpyAsync, reinterpret_cast<uintptr_t>(to),
               reinterpret_cast<uintptr_t>(from), bytes, handle);
    return {};
  });
}

Result<> CUDAStream::synchronize() {
  return device.withContext([&](uint64_t) -> Result<> {
    TILEC_CALL(driver, cuStreamSynchronize, handle);
    return {};
  });
}

Result<double> CUDAStream::time(const std::function<Result<>()> &work) {
  float milliseconds = 0;
  Result<> done = device.withContext([&](uint64_t) -> Result<> {
    EventPair<cuda::Event, Status> events{driver.cuEventDestroy_v2};
    TILEC_CALL(driver, cuEventCreate, &events.start, 0);
    TILEC_CALL(driver, cuEventCreate, &events.end, 0);
    TILEC_CALL(driver, cuEventRecord, events.start, handle);
    TRY(work());
    TILEC_CALL(driver, cuEventRecord, events.end, handle);
    TILEC_CALL(driver, cuEventSynchronize, events.end);
    TILEC_CALL(driver, cuEventElapsedTime, &milliseconds, events.start,
               events.end);
    return {};
  });
  return done ? Result<double>(milliseconds * 1e3) : done.error();
}

Result<Driver *> runtime::createCUDADriver(Library library,
                                           SimulatorHooks *simulator) {
  cuda::API api;
#define TILEC_BIND(name, parameters) library.bind(api.name, #name);
  TILEC_CUDA_FUNCTIONS(TILEC_BIND)
#undef TILEC_BIND
  TRY(library.checkBound("CUDA 12.0 or later"));
  auto driver = std::make_unique<CUDADriver>(api, simulator);
  TILEC_CALL(*driver, cuInit, 0);
  return driver.release();
}

static constexpr const char *libraryName = "libcuda.so.1";

static Result<Library> openVendorLibrary() {
  return Library::open("the CUDA driver", {libraryName});
}

static Result<Driver *> getVendorDriver() {
  static Lazy<Driver> driver;
  return driver.get([]() -> Result<Driver *> {
    Result<Library> library = openVendorLibrary();
    return library ? createCUDADriver(*library, nullptr) : library.error();
  });
}

bool runtime::isCUDALoaded() { return Library::isLoaded({libraryName}); }

CUDAState runtime::getCUDAState() {
  ForkGuard guard;
  decltype(cuda::API::cuCtxGetCurrent) getContext = nullptr;
  if (Result<Library> library = openVendorLibrary())
    library->bind(getContext, "cuCtxGetCurrent");
  Context context = nullptr;
  if (!getContext || getContext(&context) != Status::Success)
    return CUDAState::Stopped;
  return context ? CUDAState::HasContext : CUDAState::Started;
}

Result<int> runtime::findCUDAStreamDevice(void *stream) {
  Driver *opened = TRY(getVendorDriver());
  auto &driver = static_cast<CUDADriver &>(*opened);
  Context context = nullptr;
  // 1 and 2 are the legacy and the per-thread default streams.
  if (reinterpret_cast<uintptr_t>(stream) > 2) {
    TILEC_CALL(driver, cuStreamGetCtx, static_cast<cuda::Stream>(stream),
               &context);
  } else {
    TILEC_CALL(driver, cuCtxGetCurrent, &context);
  }
  cuda::Device device = 0;
  if (context) {
    TILEC_CALL(driver, cuCtxPushCurrent_v2, context);
    driver.cuCtxGetDevice(&device);
    driver.cuCtxPopCurrent_v2(&context);
  }
  return device;
}

Result<Device *> runtime::getCUDADevice(int ordinal) {
  Result<Driver *> driver = getVendorDriver();
  return driver ? (*driver)->getDevice(ordinal) : driver.error();
}

Result<int> runtime::findCUDADevice(const void *address) {
  Driver *driver = TRY(getVendorDriver());
  int ordinal = 0;
  TILEC_CALL(static_cast<CUDADriver &>(*driver), cuPointerGetAttribute,
             &ordinal, cuda::PointerAttribute::DeviceOrdinal,
             reinterpret_cast<uintptr_t>(address));
  return ordinal;
}
