#include "tilec/Runtime/Snapshot.h"

#include "Regions.h"

#include "tilec/Support/Bytes.h"

using namespace tilec;
using namespace tilec::runtime;

namespace {
enum class Tag : uint8_t { End, Scalar, Array, List };
} // namespace

static void writeArray(ByteWriter &out, const ArrayArgument &array) {
  out.write(uint64_t(reinterpret_cast<uintptr_t>(array.data)));
  out.writeString(getName(array.dtype));
  out.write(uint8_t(array.readOnly));
  out.write(uint8_t(array.isPointer));
  out.write(array.pointerOffset);
  out.write(uint8_t(array.rank));
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    out.write(array.shape[axis]);
    out.write(array.strides[axis]);
  }
}

static bool readArray(ByteReader &in, ArrayArgument &array) {
  array.data = reinterpret_cast<void *>(in.read<uint64_t>());
  std::optional<DType> dtype = parseDType(in.readString());
  array.readOnly = in.read<uint8_t>();
  array.isPointer = in.read<uint8_t>();
  array.pointerOffset = in.read<int64_t>();
  array.rank = in.read<uint8_t>();
  if (!dtype || array.rank > ArrayArgument::maxRank)
    return false;
  array.dtype = *dtype;
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    array.shape[axis] = in.read<int64_t>();
    array.strides[axis] = in.read<int64_t>();
  }
  return bool(checkArray(array));
}

static void writeArguments(ByteWriter &out, Arguments arguments) {
  for (const Argument &argument : arguments) {
    if (const auto *scalar = std::get_if<ScalarArgument>(&argument)) {
      out.write(Tag::Scalar);
      out.writeString(getName(scalar->dtype));
      out.write(scalar->bits);
    } else if (const auto *list = std::get_if<ListArgument>(&argument)) {
      out.write(Tag::List);
      out.write(uint64_t(list->items.size()));
    } else if (std::holds_alternative<ArrayArgument>(argument)) {
      out.write(Tag::Array);
    }
    for (const ArrayArgument &array : getArrays(argument))
      writeArray(out, array);
  }
  out.write(Tag::End);
}

static std::optional<Argument> readArgument(ByteReader &in, Tag tag) {
  if (tag == Tag::Scalar)
    if (std::optional<DType> dtype = parseDType(in.readString()))
      return ScalarArgument{*dtype, in.read<uint64_t>()};
  if (ArrayArgument array; tag == Tag::Array && readArray(in, array))
    return array;
  if (tag != Tag::List)
    return std::nullopt;
  ListArgument list;
  auto size = in.read<uint64_t>();
  do {
    if (!readArray(in, list.items.emplace_back()))
      return std::nullopt;
  } while (list.items.size() < size);
  return list;
}

static std::optional<std::vector<Argument>> readArguments(ByteReader &in) {
  std::vector<Argument> arguments;
  for (Tag tag = in.read<Tag>(); tag != Tag::End; tag = in.read<Tag>()) {
    std::optional<Argument> argument = readArgument(in, tag);
    if (!argument)
      return std::nullopt;
    arguments.push_back(std::move(*argument));
  }
  return in.isGood() ? std::optional(std::move(arguments)) : std::nullopt;
}

Result<std::string> runtime::takeSnapshot(Arguments arguments, Stream &stream) {
  TRY(checkNotCapturing(stream));
  ByteWriter out;
  writeArguments(out, arguments);
  std::vector<Argument> copies(arguments.begin(), arguments.end());
  std::vector<Region> regions = findRegions(copies);
  TRY(checkBounded(regions));
  for (const Region &region : regions) {
    size_t offset = out.bytes.size();
    out.bytes.resize(offset + region.size());
    if (Result<double> done = stream.time([&] {
          return stream.copy(&out.bytes[offset], region.contents,
                             region.size());
        });
        !done)
      return done.error();
  }
  return std::move(out.bytes);
}

Result<std::vector<Argument>> runtime::restoreSnapshot(std::string_view bytes,
                                                       StreamBuffer &memory) {
  Error damaged{ErrorKind::Argument, "the snapshot of arguments is damaged"};
  ByteReader in(bytes);
  std::optional<std::vector<Argument>> arguments = readArguments(in);
  if (!arguments)
    return damaged;
  std::vector<Region> regions = findRegions(*arguments);
  for (Region &region : regions)
    region.contents = in.readBytes(region.size()).data();
  if (!in.isComplete())
    return damaged;
  if (Result<double> done =
          memory.stream.time([&] { return relocate(regions, memory); });
      !done)
    return done.error();
  return std::move(*arguments);
}
