#ifndef TILEC_UNITTESTS_RUNTIME_TESTBUNDLES_H
#define TILEC_UNITTESTS_RUNTIME_TESTBUNDLES_H

#include "tilec/Runtime/LoadedBundle.h"

#include <atomic>

namespace tilec::runtime {

/// Takes any image, has 1000 bytes of shared memory, and runs nothing.
class IdleDevice final : public Device {
public:
  IdleDevice() : Device("new") {}

  std::vector<std::string> getRunnableTargets() const override {
    return {"new", "old"};
  }

  std::string getModel() const override { return "idle"; }
  std::unique_ptr<runtime::Stream> openStream(void *) override {
    return nullptr;
  }

  Result<std::unique_ptr<Function>> load(Artifact artifact,
                                         std::string_view) override {
    struct Idle final : Function {
      explicit Idle(Artifact artifact)
          : Function(std::move(artifact), {9, 9, 9}) {}
      Result<> run(const Grid &, Arguments, void *) override { return {}; }
    };
    ++loads;
    if (artifact.sharedBytes > 1000)
      return Error{ErrorKind::Unsupported, "it does not fit"};
    return std::make_unique<Idle>(std::move(artifact));
  }

  std::atomic<unsigned> loads = 0;
};

/// Its image is `label`.
inline CompiledVariant
makeVariant(std::string label, std::string_view signature,
            std::string target = "new",
            std::vector<std::vector<int64_t>> shapes = {}) {
  return {
      {*Signature::parse(signature), std::move(target), {}, std::move(shapes)},
      {.image = std::move(label)}};
}

} // namespace tilec::runtime

#endif // TILEC_UNITTESTS_RUNTIME_TESTBUNDLES_H
