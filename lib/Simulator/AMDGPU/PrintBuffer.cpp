#include "AMDGPU/PrintBuffer.h"

#include "tilec/Support/Printf.h"

#include "llvm/Support/Endian.h"

using llvm::StringRef;
using namespace llvm::support::endian;

namespace tilec::sim::amdgpu {

constexpr size_t bufferBytes = size_t{1} << 20;
/// The bytes in use after it, and then the most there may be, as 32 bits each.
constexpr size_t headerBytes = 8;

PrintBuffer::PrintBuffer(const KernelMetadata &metadata, Launch &launch,
                         GlobalMemory &memory) {
  auto found = metadata.hidden.find("hidden_printf_buffer");
  if (found == metadata.hidden.end() || found->second.size != 8)
    return;
  bytes.resize(bufferBytes);
  write32le(&bytes[4], bufferBytes - headerBytes);
  auto address = reinterpret_cast<uint64_t>(bytes.data());
  write64le(&launch.arguments[found->second.offset], address);
  memory.allow(address, bufferBytes);
}

/// Removes a record from the front of `rest`. It starts with 32 bits: two
/// flags, and above them its size.
static std::optional<std::string> takeMessage(StringRef &rest) {
  uint32_t control = rest.size() < 4 ? 0 : read32le(rest.data());
  size_t size = control >> 2;
  if (control & 3 || size < 4 || size > rest.size())
    return std::nullopt;
  StringRef record = rest.slice(4, size), source = record.split('\0').first;
  rest = rest.drop_front(size);

  Result<PrintfFormat> format = parsePrintf(source);
  size_t next = llvm::alignTo(source.size() + 1, 8);
  if (!format || next + 8 * format->conversions.size() != record.size())
    return std::nullopt;
  std::vector<uint64_t> arguments;
  for (; next < record.size(); next += 8)
    arguments.push_back(read64le(record.data() + next));
  return format->apply(arguments);
}

Result<> PrintBuffer::print() const {
  if (bytes.empty())
    return {};
  StringRef rest = StringRef(bytes.data(), bytes.size())
                       .substr(headerBytes, read32le(bytes.data()));
  while (!rest.empty()) {
    std::optional<std::string> message = takeMessage(rest);
    if (!message)
      return Error{ErrorKind::Simulation,
                   "unsupported: a record in the printf buffer"};
    writeToStandardOutput(*message);
  }
  return {};
}

} // namespace tilec::sim::amdgpu
