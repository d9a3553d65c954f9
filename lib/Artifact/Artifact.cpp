#include "tilec/Artifact/Artifact.h"
#include "tilec/Support/Bytes.h"

#include <array>

using namespace tilec;

using Magic = std::array<char, 8>;
static constexpr Magic magic = {'T', 'I', 'L', 'E', 'C', 'A', 'R', 'T'};
/// What needs nothing of the latest is written in the first, for older
/// runtimes.
static constexpr uint32_t firstVersion = 1;
static constexpr uint32_t latestVersion = 2;
static constexpr uint32_t unknown = UINT32_MAX;

static void writeNumber(ByteWriter &out, const TensorMap::Number &number) {
  out.write(number.factor);
  out.write(uint8_t(number.isNarrow));
  out.write(uint8_t(number.inputs.size()));
  for (TensorMap::Input input : number.inputs)
    out.write(input);
}

static TensorMap::Number readNumber(ByteReader &in) {
  TensorMap::Number number{in.read<int64_t>()};
  number.isNarrow = in.read<uint8_t>() != 0;
  number.inputs.resize(in.read<uint8_t>());
  for (TensorMap::Input &input : number.inputs)
    input = in.read<TensorMap::Input>();
  return number;
}

/// Added to the rank of a tensor map that has axes of its own.
static constexpr uint8_t hasAxes = 128;

static std::string serializeMaps(const std::vector<TensorMap> &maps) {
  ByteWriter out;
  out.write(uint32_t(maps.size()));
  for (const TensorMap &map : maps) {
    out.write(map.argument);
    out.write(uint8_t(map.box.size() + (map.axes.empty() ? 0 : hasAxes)));
    for (TensorMap::Side side : map.box)
      out.write(side);
    for (const TensorMap::Axis &axis : map.axes) {
      writeNumber(out, axis.extent);
      writeNumber(out, axis.stride);
    }
  }
  return std::move(out.bytes);
}

static bool deserializeMaps(std::string_view bytes,
                            std::vector<TensorMap> &maps) {
  ByteReader in(bytes);
  for (auto count = in.read<uint32_t>(); count != 0; --count) {
    TensorMap &map = maps.emplace_back();
    map.argument = in.read<uint32_t>();
    auto rank = in.read<uint8_t>();
    map.box.resize(rank % hasAxes);
    if (map.box.empty() || map.box.size() > TensorMap::maxRank)
      return false;
    for (TensorMap::Side &side : map.box)
      side = in.read<TensorMap::Side>();
    map.axes.resize(rank >= hasAxes ? map.box.size() : 0);
    for (TensorMap::Axis &axis : map.axes)
      axis = {readNumber(in), readNumber(in)};
  }
  return in.isComplete();
}

/// Added to the image's format for `makesPointers`.
static constexpr uint8_t hasOwnPointers = 128;

static bool needsLatest(const Artifact &artifact) {
  for (const TensorMap &map : artifact.tensorMaps)
    for (const TensorMap::Axis &axis : map.axes)
      for (const TensorMap::Number *number : {&axis.extent, &axis.stride})
        for (TensorMap::Input input : number->inputs)
          if (input.kind != TensorMap::Input::Scalar)
            return true;
  return artifact.clusterSize != 1 || artifact.earlyStart != EarlyStart::Never;
}

std::string Artifact::serialize() const {
  ByteWriter out;
  out.write(magic);
  uint32_t version = needsLatest(*this) ? latestVersion : firstVersion;
  out.write(version);
  out.write(uint8_t(uint8_t(format) + (makesPointers ? hasOwnPointers : 0)));
  out.write(threads);
  out.write(sharedBytes);
  out.write(registers.value_or(unknown));
  out.write(spillBytes.value_or(unknown));
  out.writeString(target);
  out.writeString(entry);
  out.writeString(signature.kernel);
  out.writeString(signature.parametersStr());
  out.writeString(
      std::string(writtenArguments.begin(), writtenArguments.end()));
  out.writeString(serializeMaps(tensorMaps));
  out.writeString(image);
  out.writeString(ptx);
  if (version == latestVersion) {
    out.write(clusterSize);
    out.write(uint8_t(earlyStart));
  }
  return std::move(out.bytes);
}

Result<Artifact> Artifact::deserialize(std::string_view bytes) {
  ByteReader in(bytes);
  uint32_t version = in.read<Magic>() == magic ? in.read<uint32_t>() : 0;
  if (version < firstVersion || version > latestVersion)
    return Error{ErrorKind::File, "not an artifact of this version of tilec"};

  auto readCount = [&] {
    auto count = in.read<uint32_t>();
    return count == unknown ? std::nullopt : std::optional(count);
  };
  Artifact artifact;
  auto format = in.read<uint8_t>();
  artifact.format = ImageFormat(format % hasOwnPointers);
  artifact.makesPointers = format >= hasOwnPointers;
  artifact.threads = in.read<uint32_t>();
  artifact.sharedBytes = in.read<uint64_t>();
  artifact.registers = readCount();
  artifact.spillBytes = readCount();
  artifact.target = in.readString();
  artifact.entry = in.readString();
  std::string kernel(in.readString());
  Result<Signature> signature =
      Signature::parse(std::move(kernel), in.readString());
  std::string_view written = in.readString();
  artifact.writtenArguments.assign(written.begin(), written.end());
  bool hasMaps = deserializeMaps(in.readString(), artifact.tensorMaps);
  artifact.image = in.readString();
  artifact.ptx = in.readString();
  if (version == latestVersion) {
    artifact.clusterSize = in.read<uint32_t>();
    artifact.earlyStart = EarlyStart(in.read<uint8_t>());
  }
  if (!in.isComplete() || !signature || !hasMaps || artifact.clusterSize == 0 ||
      artifact.earlyStart > EarlyStart::Always ||
      artifact.format > ImageFormat::SharedObject)
    return Error{ErrorKind::File, "the artifact is damaged"};
  artifact.signature = std::move(*signature);
  return artifact;
}
