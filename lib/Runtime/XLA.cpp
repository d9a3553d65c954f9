#include "tilec/Runtime/XLA.h"

#include "tilec/Artifact/Parameters.h"
#include "tilec/Runtime/Specialization.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/ForkGuard.h"

#include <algorithm>
#include <map>

using namespace tilec;
using namespace tilec::runtime;

using Magic = std::array<char, 8>;
static constexpr Magic magic = {'T', 'I', 'L', 'E', 'C', 'X', 'L', 'A'};
static constexpr uint32_t formatVersion = 1;

std::string XLACall::serialize() const {
  ByteWriter out;
  out.write(magic);
  out.write(formatVersion);
  out.write(grid);
  out.writeString(artifact.serialize());
  for (uint64_t word : words)
    out.write(word);
  return std::move(out.bytes);
}

static bool takesWord(const Parameter *parameter) {
  return !parameter->as<ConstantConstraint>() &&
         !parameter->as<TupleConstraint>();
}

Result<XLACall> XLACall::deserialize(std::string_view bytes) {
  ByteReader in(bytes);
  if (in.read<Magic>() != magic || in.read<uint32_t>() != formatVersion)
    return Error{ErrorKind::File, "not a call of this version of tilec"};
  Grid grid = in.read<Grid>();
  Artifact artifact = TRY(Artifact::deserialize(in.readString()));
  std::vector<uint64_t> words(
      std::ranges::count_if(flatten(artifact.signature), takesWord));
  for (uint64_t &word : words)
    word = in.read<uint64_t>();
  if (!in.isComplete())
    return Error{ErrorKind::File, "the call is damaged"};
  return XLACall{std::move(artifact), grid, std::move(words)};
}

namespace {
/// An XLACall whose code is on a device.
struct LoadedCall {
  std::unique_ptr<Function> function;
  Grid grid;
  std::vector<uint64_t> words;
};
} // namespace

/// Empty if there is no such string.
static std::string_view findAttribute(const xla::CallFrame &frame,
                                      std::string_view name) {
  auto view = [](const void *pointer) {
    const auto &bytes = *static_cast<const xla::Bytes *>(pointer);
    return std::string_view(bytes.data, bytes.size);
  };
  const xla::Attributes &all = frame.attributes;
  for (int64_t i = 0; i < all.count; ++i)
    if (all.kinds[i] == xla::AttributeKind::String &&
        view(all.names[i]) == name)
      return view(all.values[i]);
  return {};
}

static Result<LoadedCall> load(std::string_view bytes, Device &device) {
  XLACall call = TRY(XLACall::deserialize(bytes));
  const std::string &target = call.artifact.target;
  if (target != device.getTarget() &&
      !std::ranges::count(device.getRunnableTargets(), target))
    return Error{ErrorKind::Argument,
                 "kernel '" + call.artifact.signature.kernel +
                     "' was compiled for " + target + ", but would run on " +
                     device.getTarget()};
  std::unique_ptr<Function> function =
      TRY(device.load(std::move(call.artifact)));
  return LoadedCall{std::move(function), call.grid, std::move(call.words)};
}

static Result<const LoadedCall *> findOrLoad(const xla::CallFrame &frame,
                                             Device &device) {
  static std::mutex mutex;
  static auto &calls =
      *new std::map<Device *, std::map<std::string, LoadedCall, std::less<>>>;
  std::string_view key = findAttribute(frame, "key");
  if (key.empty())
    return Error{ErrorKind::Argument, "the call has no key"};
  {
    ForkSafeLock lock(mutex);
    if (auto found = calls[&device].find(key); found != calls[&device].end())
      return &found->second;
  }
  // Unlocked, since a load may wait for kernels that wait for another device.
  LoadedCall call = TRY(load(findAttribute(frame, "call"), device));
  ForkSafeLock lock(mutex);
  return &calls[&device]
              .try_emplace(std::string(key), std::move(call))
              .first->second;
}

static std::optional<ArrayArgument> readBuffer(const xla::CallFrame &frame,
                                               uint64_t index,
                                               const ArrayConstraint &type) {
  uint64_t operands = frame.operands.count;
  if (index >= operands + frame.results.count)
    return std::nullopt;
  const xla::Buffer &buffer = index < operands
                                  ? *frame.operands.items[index]
                                  : *frame.results.items[index - operands];
  if (buffer.rank > ArrayArgument::maxRank)
    return std::nullopt;
  ArrayArgument array{.data = buffer.data,
                      .dtype = type.dtype,
                      .indexType = type.indexType,
                      .readOnly = index < operands,
                      .rank = unsigned(buffer.rank)};
  int64_t stride = 1;
  for (int64_t axis = buffer.rank - 1; axis >= 0; --axis) {
    array.shape[axis] = buffer.shape[axis];
    array.strides[axis] = stride;
    stride *= buffer.shape[axis];
  }
  return array;
}

static Result<std::vector<Argument>> readArguments(const xla::CallFrame &frame,
                                                   const LoadedCall &call) {
  const Signature &signature = call.function->getArtifact().signature;
  std::vector<Argument> arguments;
  auto word = call.words.begin();
  for (const Parameter *parameter : flatten(signature)) {
    if (const auto *constant = parameter->as<ConstantConstraint>()) {
      arguments.emplace_back(*constant);
    } else if (const auto *tuple = parameter->as<TupleConstraint>()) {
      arguments.emplace_back(
          TupleArgument{tuple->items.size(), tuple->className});
    } else if (const auto *scalar = parameter->as<ScalarConstraint>()) {
      arguments.emplace_back(ScalarArgument{scalar->dtype, *word++});
    } else {
      const auto *type = parameter->as<ArrayConstraint>();
      std::optional<ArrayArgument> array =
          type ? readBuffer(frame, *word++, *type) : std::nullopt;
      if (!array)
        return Error{ErrorKind::Argument,
                     "the call has no buffer for " + parameter->str()};
      arguments.emplace_back(*array);
    }
  }
  // XLA places the buffers only now, long after the code was compiled.
  TRY(checkArguments(signature, arguments));
  return arguments;
}

static Result<> launch(const xla::CallFrame &frame, Device &device,
                       void *stream) {
  const LoadedCall *call = TRY(findOrLoad(frame, device));
  std::vector<Argument> arguments = TRY(readArguments(frame, *call));
  return call->function->launch(call->grid, arguments, stream);
}

static xla::Error *report(const xla::CallFrame &frame, const Error &error) {
  std::string text = "tilec: " + error.message;
  xla::ErrorRequest request{{sizeof(request)},
                            text.c_str(),
                            error.kind == ErrorKind::Argument
                                ? xla::ErrorCode::InvalidArgument
                                : xla::ErrorCode::Internal};
  return frame.api->createError(&request);
}

/// False if `frame` is a call to run, and not a question.
static bool answerQuestion(const xla::CallFrame &frame) {
  xla::Extension *extension = frame.header.extension;
  if (!extension || extension->kind != xla::ExtensionKind::Metadata)
    return false;
  xla::Metadata &metadata =
      *reinterpret_cast<xla::MetadataExtension *>(extension)->metadata;
  // XLA refuses a version that is newer than its own, and in time an old one.
  // Some of those with version 0.1 ask with no API.
  int minor = frame.api ? frame.api->version.minor : 1;
  metadata.version = {{sizeof(xla::Version)},
                      xla::majorVersion,
                      std::min(minor, xla::newestMinorVersion)};
  metadata.traits = 0;
  return true;
}

xla::Error *runtime::handleXLACallOnCPU(xla::CallFrame *frame) {
  if (answerQuestion(*frame))
    return nullptr;
  Result<> done = launch(*frame, getCPUDevice(), nullptr);
  return done ? nullptr : report(*frame, done.error());
}

xla::Error *runtime::handleXLACallOnCUDA(xla::CallFrame *frame) {
  if (answerQuestion(*frame))
    return nullptr;
  xla::OrdinalRequest where{{sizeof(where)}, frame->context};
  if (xla::Error *error = frame->api->getOrdinal(&where))
    return error;
  xla::StreamRequest queue{{sizeof(queue)}, frame->context};
  if (xla::Error *error = frame->api->getStream(&queue))
    return error;
  Result<Device *> device = getCUDADevice(where.ordinal);
  Result<> done =
      device ? launch(*frame, **device, queue.stream) : device.error();
  return done ? nullptr : report(*frame, done.error());
}
