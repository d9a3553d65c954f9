// The functions of tilec/runtime.h.

#include "Arguments.h"

#include "tilec/Runtime/LoadedBundle.h"
#include "tilec/Runtime/Simulation.h"
#include "tilec/Support/ForkGuard.h"

#include <charconv>
#include <set>

using namespace tilec;
using namespace tilec::capi;
using runtime::Device;
using Choice = runtime::LoadedBundle::Choice;

// NOLINTBEGIN(readability-identifier-naming)

struct tilec_bundle {
  /// The spelling of `constant`, which lasts as long as the bundle.
  const char *spell(const ConstantConstraint &constant) {
    ForkSafeLock lock(mutex);
    return texts.insert(Parameter{constant}.str()).first->c_str();
  }

  runtime::LoadedBundle loaded;
  std::mutex mutex;
  std::set<std::string> texts;
};

// NOLINTEND(readability-identifier-naming)

static thread_local std::string lastMessage;
/// Points to `lastMessage`, unless there was no memory for that.
static thread_local const char *lastError = "";

static tilec_status getStatus(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::File:
    return TILEC_ERROR_BUNDLE;
  case ErrorKind::Unsupported:
    return TILEC_ERROR_TARGET;
  case ErrorKind::Argument:
    return TILEC_ERROR_ARGUMENT;
  case ErrorKind::Device:
  case ErrorKind::Simulation:
    return TILEC_ERROR_DEVICE;
  default:
    return TILEC_ERROR_INTERNAL;
  }
}

/// Runs `body`, and lets no exception reach a caller in C.
template <typename Body>
static tilec_status report(Body body) {
  try {
    Result<> result = body();
    if (result)
      return TILEC_OK;
    const Error &error = result.error();
    lastMessage =
        error.message + (error.details.empty() ? "" : "\n" + error.details);
    lastError = lastMessage.c_str();
    return getStatus(error.kind);
  } catch (const std::bad_alloc &) {
    lastError = "there is no memory left";
  } catch (const std::exception &) {
    lastError = "an exception was thrown inside tilec";
  }
  return TILEC_ERROR_INTERNAL;
}

static Error refuseNull(const char *what) {
  return refuse("the " + std::string(what) + " is NULL");
}

const char *tilec_last_error() { return lastError; }

const char *tilec_version() { return TILEC_VERSION; }

static Result<> adopt(Result<Bundle> opened, tilec_bundle **bundle) {
  if (!bundle)
    return refuseNull("place for the bundle");
  *bundle = nullptr;
  if (!opened)
    return opened.error();
  *bundle = new tilec_bundle{runtime::LoadedBundle(std::move(*opened))};
  return {};
}

tilec_status tilec_open(const char *path, tilec_bundle **bundle) {
  return report([&] {
    return adopt(path ? Bundle::open(path) : refuseNull("path"), bundle);
  });
}

tilec_status tilec_open_memory(const void *bytes, size_t size,
                               tilec_bundle **bundle) {
  return report([&] {
    return adopt(bytes ? Bundle::view({static_cast<const char *>(bytes), size})
                       : refuseNull("memory"),
                 bundle);
  });
}

tilec_status tilec_verify(tilec_bundle *bundle) {
  return report([&] {
    return bundle ? bundle->loaded.getBundle().verify() : refuseNull("bundle");
  });
}

void tilec_close(tilec_bundle *bundle) { delete bundle; }

static Result<Device *> findDevice(std::string_view name) {
  if (name == "cpu")
    return &runtime::getCPUDevice();
  std::string_view kind = name.substr(0, name.find(':') + 1);
  std::string_view which = name.substr(kind.size());
  if (kind == "simulator:") {
    Result<runtime::Simulator *> simulator = runtime::Simulator::get();
    return simulator ? (*simulator)->getDevice(std::string(which))
                     : simulator.error();
  }
  uint16_t ordinal = 0;
  auto [end, error] = std::from_chars(which.begin(), which.end(), ordinal);
  bool isNumber = error == std::errc() && end == which.end();
  if (isNumber && kind == "cuda:")
    return runtime::getCUDADevice(ordinal);
  if (isNumber && kind == "hip:")
    return runtime::getHIPDevice(ordinal);
  return refuse("'" + std::string(name) +
                "' is not the name of a device, such as cpu, cuda:0, hip:0 or "
                "simulator:sm_90");
}

tilec_status tilec_get_device(const char *name, tilec_device **device) {
  return report([&]() -> Result<> {
    if (!device)
      return refuseNull("place for the device");
    *device = nullptr;
    Device *found = TRY(name ? findDevice(name) : refuseNull("name"));
    *device = reinterpret_cast<tilec_device *>(found);
    return {};
  });
}

/// Reads `given` into `arguments`, and loads the best variant for them.
static Result<Choice> prepare(tilec_bundle *bundle, tilec_device *device,
                              const char *kernel, const tilec_argument *given,
                              size_t count, CallArguments &arguments) {
  if (!bundle || !device || !kernel)
    return refuseNull(!bundle ? "bundle" : !device ? "device" : "kernel");
  TRY(arguments.read(kernel, given, count));
  return bundle->loaded.select(*reinterpret_cast<Device *>(device), kernel,
                               arguments.values, arguments.open);
}

tilec_status tilec_launch(tilec_bundle *bundle, tilec_device *device,
                          void *stream, tilec_grid grid, const char *kernel,
                          const tilec_argument *given, size_t count) {
  return report([&]() -> Result<> {
    runtime::Grid blocks = TRY(readGrid(grid));
    CallArguments arguments;
    Choice choice =
        TRY(prepare(bundle, device, kernel, given, count, arguments));
    if (!arguments.open.empty())
      return refuse("a launch has no TILEC_OPEN argument; call tilec_choose "
                    "first, since the grid may depend on its value");
    return choice.function->launch(blocks, arguments.values, stream);
  });
}

tilec_status tilec_choose(tilec_bundle *bundle, tilec_device *device,
                          const char *kernel, const tilec_argument *given,
                          size_t count) {
  return report([&]() -> Result<> {
    CallArguments arguments;
    TRY(prepare(bundle, device, kernel, given, count, arguments));
    for (size_t i : arguments.open) {
      const auto &constant = std::get<ConstantConstraint>(arguments.values[i]);
      const char *text = bundle->spell(constant);
      if (!storeConstant(constant, text, given[i]))
        return refuse("argument " + std::to_string(i + 1) + " of kernel '" +
                      kernel + "': its dtype cannot hold " + text);
    }
    return {};
  });
}

tilec_status tilec_get_hint(tilec_bundle *bundle, tilec_device *device,
                            tilec_hint hint, int64_t *value, const char *kernel,
                            const tilec_argument *given, size_t count) {
  static constexpr std::array names = {"num_ctas", "occupancy", "opt_level",
                                       "num_worker_warps"};
  static_assert(names.size() == TILEC_NUM_WORKER_WARPS);
  return report([&]() -> Result<> {
    if (hint < TILEC_NUM_CTAS || hint > std::ssize(names))
      return refuse(std::to_string(hint) + " is not a hint");
    if (!value)
      return refuseNull("place for the value");
    CallArguments arguments;
    Choice choice =
        TRY(prepare(bundle, device, kernel, given, count, arguments));
    for (const Parameter &setting : choice.variant->config) {
      const auto *constant = setting.as<ConstantConstraint>();
      if (constant && setting.name == names[hint - TILEC_NUM_CTAS])
        if (const auto *number = std::get_if<int64_t>(&constant->value))
          *value = *number;
    }
    return {};
  });
}
