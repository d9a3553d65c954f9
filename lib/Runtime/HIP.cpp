#include "Driver.h"
#include "FailureRecords.h"

#include "tilec/Runtime/HIPDriverAPI.h"

#include <algorithm>
#include <cstring>

using namespace tilec;
using namespace tilec::runtime;
using hip::Status;

namespace tilec::hip {
namespace {

struct API {
#define TILEC_DECLARE(result, name, parameters)                                \
  result(*name) parameters = nullptr;
  TILEC_HIP_FUNCTIONS(TILEC_DECLARE)
#undef TILEC_DECLARE
};

} // namespace
} // namespace tilec::hip

/// Calls a function of the driver, and returns from the caller if it fails.
#define TILEC_CALL(driver, name, ...)                                          \
  if (Status status = (driver).name(__VA_ARGS__); status != Status::Success)   \
  return (driver).explain(#name, status)

namespace {

class HIPDriver final : public Driver, public hip::API {
public:
  HIPDriver(const hip::API &api, SimulatorHooks *simulator)
      : Driver(simulator), API(api), failures(simulator != nullptr) {}

  /// Also prints the message of any assertion that has failed.
  Error explain(const char *function, Status status);

  /// Points `module`, which is new, to the current device's `FailureRecord`.
  Result<> connectFailureRecord(hip::Module module);

private:
  Result<std::unique_ptr<Device>> openDevice(int ordinal) override;
  Result<uint64_t> pin(FailureRecord *record);
  Result<> setGlobal(void *global, uint64_t value);

  FailureRecords failures;
};

class HIPDevice final : public Device {
public:
  HIPDevice(std::string target, std::string model, HIPDriver &driver,
            int ordinal, const hip::DeviceProperties &properties)
      : Device(std::move(target)), driver(driver), model(std::move(model)),
        ordinal(ordinal), properties(properties) {}

  bool needsLLVMIR() const override { return driver.simulator != nullptr; }
  std::string getModel() const override { return model; }
  std::unique_ptr<Stream> openStream(void *stream) override;
  Result<std::unique_ptr<Function>> load(Artifact artifact,
                                         std::string_view llvmIR) override;

  /// Calls `body` while this is the thread's current device.
  template <typename Body>
  Result<> whileCurrent(Body body);

  Grid getMaxGrid(uint32_t threads) const;

  HIPDriver &driver;

private:
  std::string model;
  int ordinal;
  hip::DeviceProperties properties;
};

class HIPFunction final : public Function {
public:
  HIPFunction(Artifact artifact, const Grid &maxGrid, HIPDevice &device)
      : Function(std::move(artifact), maxGrid), device(device),
        driver(device.driver) {}

  ~HIPFunction() override {
    if (module)
      driver.hipModuleUnload(module);
  }

  Result<> load(std::string_view llvmIR);

private:
  Result<> run(const Grid &grid, Arguments arguments, void *stream) override;
  Result<const void *> placeTable(std::span<const int64_t> words,
                                  void *stream) override;
  void releaseTable(const void *table, void *stream) override;

  HIPDevice &device;
  HIPDriver &driver;
  hip::Module module = nullptr;
  hip::Function handle = nullptr;
};

class HIPStream final : public Stream {
public:
  HIPStream(HIPDevice &device, void *handle)
      : device(device), driver(device.driver),
        handle(static_cast<hip::Stream>(handle)) {}

  Result<bool> isCapturing() override;
  Result<void *> allocate(size_t bytes) override;
  void release(void *memory) override;
  Result<> copy(void *to, const void *from, size_t bytes) override;
  Result<> synchronize() override;
  Result<double> time(const std::function<Result<>()> &work) override;
  bool isAsynchronous() const override { return !driver.simulator; }

private:
  HIPDevice &device;
  HIPDriver &driver;
  hip::Stream handle;
};

} // namespace

Error HIPDriver::explain(const char *function, Status status) {
  failures.print();
  if (simulator)
    return simulator->getLastError();
  return Error{ErrorKind::Device, std::string(function) + " failed with " +
                                      hipGetErrorName(status) + ": " +
                                      hipGetErrorString(status)};
}

/// Such memory is fine-grained, so it is coherent while a kernel runs.
Result<uint64_t> HIPDriver::pin(FailureRecord *record) {
  void *address = nullptr;
  TILEC_CALL(*this, hipHostRegister, record, sizeof(*record),
             hip::registerMapped);
  TILEC_CALL(*this, hipHostGetDevicePointer, &address, record, 0);
  return reinterpret_cast<uint64_t>(address);
}

Result<> HIPDriver::setGlobal(void *global, uint64_t value) {
  // The default stream would wait for others, which may be capturing.
  hip::Stream stream = nullptr;
  TILEC_CALL(*this, hipStreamCreateWithFlags, &stream, hip::streamNonBlocking);
  std::unique_ptr<ihipStream_t, Status (*)(hip::Stream)> owner(
      stream, hipStreamDestroy);
  TILEC_CALL(*this, hipMemcpyAsync, global, &value, sizeof(value),
             hip::CopyKind::HostToDevice, stream);
  TILEC_CALL(*this, hipStreamSynchronize, stream);
  return {};
}

Result<> HIPDriver::connectFailureRecord(hip::Module module) {
  auto connect = [&]() -> Result<> {
    int ordinal = 0;
    void *global = nullptr;
    size_t size = 0;
    TILEC_CALL(*this, hipGetDevice, &ordinal);
    TILEC_CALL(*this, hipModuleGetGlobal, &global, &size, module,
               FailureRecord::symbol);
    Result<uint64_t> address = failures.getAddress(
        ordinal, [&](FailureRecord *record) { return pin(record); });
    return address ? setGlobal(global, *address) : address.error();
  };
  // A capture forbids these calls in any other mode.
  hip::CaptureMode mode = hip::CaptureMode::Relaxed;
  TILEC_CALL(*this, hipThreadExchangeStreamCaptureMode, &mode);
  Result<> done = connect();
  hipThreadExchangeStreamCaptureMode(&mode);
  return done;
}

Result<std::unique_ptr<Device>> HIPDriver::openDevice(int ordinal) {
  hip::DeviceProperties properties{};
  TILEC_CALL(*this, hipGetDevicePropertiesR0600, &properties, ordinal);
  // Features follow the processor, as in "gfx942:sramecc+:xnack-". Code that
  // names no features runs with any setting of them.
  std::string name(
      properties.gcnArchName,
      strnlen(properties.gcnArchName, sizeof(properties.gcnArchName)));
  std::string target = name.substr(0, name.find(':'));
  std::string model = describeModel(
      target,
      {properties.name, strnlen(properties.name, sizeof(properties.name))},
      properties.multiProcessorCount);
  return std::make_unique<HIPDevice>(std::move(target), std::move(model), *this,
                                     ordinal, properties);
}

template <typename Body>
Result<> HIPDevice::whileCurrent(Body body) {
  int previous = 0;
  TILEC_CALL(driver, hipGetDevice, &previous);
  if (previous == ordinal)
    return body();
  TILEC_CALL(driver, hipSetDevice, ordinal);
  Result<> result = body();
  driver.hipSetDevice(previous);
  return result;
}

Grid HIPDevice::getMaxGrid(uint32_t threads) const {
  // The hardware counts each axis in threads, in 32 bits.
  const int *limits = properties.maxGridSize;
  return {std::min<int64_t>(limits[0], UINT32_MAX / std::max(threads, 1U)),
          limits[1], limits[2]};
}

Result<std::unique_ptr<Function>> HIPDevice::load(Artifact artifact,
                                                  std::string_view llvmIR) {
  if (artifact.format != ImageFormat::HSACO)
    return Error{ErrorKind::Argument, "HIP runs only hsacos"};
  TRY(checkSharedBytes(artifact, properties.sharedMemPerBlock));

  Grid maxGrid = getMaxGrid(artifact.threads);
  auto function =
      std::make_unique<HIPFunction>(std::move(artifact), maxGrid, *this);
  if (Result<> loaded = whileCurrent([&] { return function->load(llvmIR); });
      !loaded)
    return loaded.error();
  return function;
}

Result<> HIPFunction::load(std::string_view llvmIR) {
  // HIP goes on reading the image, which lives as long as the module does.
  const Artifact &artifact = getArtifact();
  if (driver.simulator)
    driver.simulator->willLoad(artifact.image, llvmIR);
  hip::Module loaded = nullptr;
  TILEC_CALL(driver, hipModuleLoadData, &loaded, artifact.image.data());
  module = loaded;
  TILEC_CALL(driver, hipModuleGetFunction, &handle, module,
             artifact.entry.c_str());
  FailureRecords::connectIfUsed(
      artifact.image, [&] { return driver.connectFailureRecord(module); });
  return {};
}

Result<> HIPFunction::run(const Grid &grid, Arguments arguments, void *stream) {
  std::vector<uint64_t> slots = packArguments(arguments);
  std::vector<void *> addresses = getAddresses(slots);
  return device.whileCurrent([&]() -> Result<> {
    if (driver.simulator)
      driver.simulator->willLaunch(getArtifact(), arguments);
    const Artifact &artifact = getArtifact();
    TILEC_CALL(driver, hipModuleLaunchKernel, handle, grid[0], grid[1], grid[2],
               artifact.threads, 1, 1, artifact.sharedBytes,
               static_cast<hip::Stream>(stream), addresses.data(), nullptr);
    return {};
  });
}

Result<const void *> HIPFunction::placeTable(std::span<const int64_t> words,
                                             void *stream) {
  HIPStream queue(device, stream);
  void *table = TRY(allocateTable(queue, words.size_bytes()));
  Result<> copied = device.whileCurrent([&]() -> Result<> {
    // Waits for the copy, since HIP may read pageable memory at any time
    // before.
    TILEC_CALL(driver, hipMemcpyWithStream, table, words.data(),
               words.size_bytes(), hip::CopyKind::HostToDevice,
               static_cast<hip::Stream>(stream));
    return {};
  });
  if (copied)
    return static_cast<const void *>(table);
  queue.release(table);
  return copied.error();
}

void HIPFunction::releaseTable(const void *table, void *stream) {
  HIPStream(device, stream).release(const_cast<void *>(table));
}

std::unique_ptr<Stream> HIPDevice::openStream(void *stream) {
  return std::make_unique<HIPStream>(*this, stream);
}

Result<bool> HIPStream::isCapturing() {
  hip::CaptureStatus capture{};
  Result<> done = device.whileCurrent([&]() -> Result<> {
    TILEC_CALL(driver, hipStreamIsCapturing, handle, &capture);
    return {};
  });
  return done ? Result<bool>(capture != hip::CaptureStatus::None)
              : done.error();
}

Result<void *> HIPStream::allocate(size_t bytes) {
  void *memory = nullptr;
  Result<> done = device.whileCurrent([&]() -> Result<> {
    TILEC_CALL(driver, hipMallocAsync, &memory, bytes, handle);
    return {};
  });
  return done ? Result<void *>(memory) : done.error();
}

void HIPStream::release(void *memory) {
  (void)device.whileCurrent([&]() -> Result<> {
    driver.hipFreeAsync(memory, handle);
    return {};
  });
}

Result<> HIPStream::copy(void *to, const void *from, size_t bytes) {
  return device.whileCurrent([&]() -> Result<> {
    TILEC_CALL(driver, hipMemcpyAsync, to, from, bytes, hip::CopyKind::Default,
               handle);
    return {};
  });
}

Result<> HIPStream::synchronize() {
  return device.whileCurrent([&]() -> Result<> {
    TILEC_CALL(driver, hipStreamSynchronize, handle);
    return {};
  });
}

Result<double> HIPStream::time(const std::function<Result<>()> &work) {
  float milliseconds = 0;
  Result<> done = device.whileCurrent([&]() -> Result<> {
    EventPair<hip::Event, Status> events{driver.hipEventDestroy};
    TILEC_CALL(driver, hipEventCreate, &events.start);
    TILEC_CALL(driver, hipEventCreate, &events.end);
    TILEC_CALL(driver, hipEventRecord, events.start, handle);
    TRY(work());
    TILEC_CALL(driver, hipEventRecord, events.end, handle);
    TILEC_CALL(driver, hipEventSynchronize, events.end);
    TILEC_CALL(driver, hipEventElapsedTime, &milliseconds, events.start,
               events.end);
    return {};
  });
  return done ? Result<double>(milliseconds * 1e3) : done.error();
}

Result<Driver *> runtime::createHIPDriver(Library library,
                                          SimulatorHooks *simulator) {
  hip::API api;
#define TILEC_BIND(result, name, parameters) library.bind(api.name, #name);
  TILEC_HIP_FUNCTIONS(TILEC_BIND)
#undef TILEC_BIND
  TRY(library.checkBound("ROCm 6.0 or later"));
  auto driver = std::make_unique<HIPDriver>(api, simulator);
  TILEC_CALL(*driver, hipInit, 0);
  return driver.release();
}

static std::vector<std::string> listLibraryNames() {
  return {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
          "/opt/rocm/lib/libamdhip64.so"};
}

static Result<Driver *> getVendorDriver() {
  static Lazy<Driver> driver;
  return driver.get([]() -> Result<Driver *> {
    Result<Library> library =
        Library::open("the HIP runtime", listLibraryNames());
    return library ? createHIPDriver(*library, nullptr) : library.error();
  });
}

bool runtime::isHIPLoaded() { return Library::isLoaded(listLibraryNames()); }

Result<Device *> runtime::getHIPDevice(int ordinal) {
  Result<Driver *> driver = getVendorDriver();
  return driver ? (*driver)->getDevice(ordinal) : driver.error();
}

Result<int> runtime::findHIPStreamDevice(void *stream) {
  Driver *driver = TRY(getVendorDriver());
  int ordinal = static_cast<HIPDriver &>(*driver).hipGetStreamDeviceId(
      static_cast<hip::Stream>(stream));
  if (ordinal < 0)
    return Error{ErrorKind::Device, "the stream is not one of HIP's"};
  return ordinal;
}
