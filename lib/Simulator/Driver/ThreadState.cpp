#include "Driver/ThreadState.h"

#include <cstring>

namespace tilec::sim {

ThreadState &ThreadState::get() {
  thread_local ThreadState state;
  return state;
}

std::optional<ProvidedCode> ThreadState::takeCode(const void *image) {
  std::optional<ProvidedCode> code = std::exchange(provided, std::nullopt);
  return code && code->image.data() == image ? code : std::nullopt;
}

Result<> ThreadState::run(const Program &program, Launch launch) {
  launch.seed = seed;
  launch.shouldStop = shouldStop;
  // A copy, since `shouldStop` may launch on other arrays.
  return runLaunch(program, launch, GlobalMemory(memory), counters);
}

std::vector<uint8_t> packArguments(llvm::ArrayRef<Parameter> parameters,
                                   const void *const *arguments) {
  std::vector<uint8_t> buffer;
  for (auto [offset, size] : parameters) {
    buffer.resize(std::max<size_t>(buffer.size(), offset + size));
    std::memcpy(buffer.data() + offset, *arguments++, size);
  }
  return buffer;
}

} // namespace tilec::sim
