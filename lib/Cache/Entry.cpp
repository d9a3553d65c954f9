#include "tilec/Cache/Entry.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/Checksum.h"

#include <algorithm>

#include <zstd.h>

using namespace tilec;

using Magic = std::array<char, 8>;
static constexpr Magic magic = {'T', 'I', 'L', 'E', 'C', 'E', 'N', 'T'};
/// Versions may differ only in what lies between the labels and the checksum,
/// so that any of them can list, verify and evict the entries of any other.
static constexpr uint32_t formatVersion = 1;
static constexpr int compressionLevel = 6;

std::string_view Entry::getCompiler() const {
  auto field = std::ranges::find(fields, "compiler", &KeyField::name);
  return field == fields.end() ? std::string_view() : field->text;
}

static std::optional<std::string> compress(std::string_view payload) {
  std::string frame(ZSTD_compressBound(payload.size()), '\0');
  size_t size = ZSTD_compress(frame.data(), frame.size(), payload.data(),
                              payload.size(), compressionLevel);
  if (ZSTD_isError(size))
    return std::nullopt;
  frame.resize(size);
  // Padding the rare payload that shrinks too well lets readers refuse bombs.
  frame.resize(std::max(size, payload.size() / Entry::maxExpansion + 1));
  return frame;
}

static std::optional<std::string> decompress(std::string_view padded,
                                             uint64_t size) {
  size_t frameBytes =
      ZSTD_findFrameCompressedSize(padded.data(), padded.size());
  if (ZSTD_isError(frameBytes) || size > Entry::maxBytes ||
      size / Entry::maxExpansion >= padded.size())
    return std::nullopt;
  std::string payload(size, '\0');
  if (ZSTD_decompress(payload.data(), size, padded.data(), frameBytes) != size)
    return std::nullopt;
  return payload;
}

/// Labels are many and short, and are a good part of a small kernel's entry, so
/// a length takes one byte. This one says that an ordinary string follows.
static constexpr uint8_t longLabel = UINT8_MAX;

static void writeLabel(ByteWriter &out, std::string_view text) {
  out.write(uint8_t(std::min<size_t>(text.size(), longLabel)));
  if (text.size() < longLabel)
    out.bytes += text;
  else
    out.writeString(text);
}

static std::string readLabel(ByteReader &in) {
  auto size = in.read<uint8_t>();
  return std::string(size < longLabel ? in.readBytes(size) : in.readString());
}

std::optional<std::string> Entry::encode() const {
  if (payload.size() > maxBytes || fields.size() > UINT8_MAX)
    return std::nullopt;
  std::optional<std::string> compressed = compress(payload);
  if (!compressed)
    return std::nullopt;

  ByteWriter out;
  out.write(magic);
  out.write(formatVersion);
  out.write(key);
  out.write(created);
  writeLabel(out, kind);
  writeLabel(out, kernel);
  writeLabel(out, target);
  out.write(uint8_t(fields.size()));
  for (const KeyField &field : fields) {
    writeLabel(out, field.name);
    out.write(field.digest);
    writeLabel(out, field.text);
  }
  static_assert(maxBytes <= UINT32_MAX);
  out.write(uint32_t(payload.size()));
  out.bytes += *compressed;
  appendChecksum(out.bytes);
  if (out.bytes.size() > maxBytes)
    return std::nullopt;
  return std::move(out.bytes);
}

/// Returns the version of the format, or nothing if `in` holds no labels.
static std::optional<uint32_t> readLabels(ByteReader &in, Entry &entry) {
  if (in.read<Magic>() != magic)
    return std::nullopt;
  auto version = in.read<uint32_t>();
  entry.key = in.read<Key>();
  entry.created = in.read<int64_t>();
  entry.kind = readLabel(in);
  entry.kernel = readLabel(in);
  entry.target = readLabel(in);
  entry.fields.resize(in.read<uint8_t>());
  for (KeyField &field : entry.fields)
    field = {readLabel(in), in.read<uint64_t>(), readLabel(in)};
  return in.isGood() ? std::optional(version) : std::nullopt;
}

std::optional<Entry> Entry::decodeLabels(std::string_view start) {
  ByteReader in(start);
  if (Entry entry; readLabels(in, entry))
    return entry;
  return std::nullopt;
}

std::optional<Entry> Entry::decode(std::string_view bytes) {
  ByteReader in(stripChecksum(bytes).value_or(""));
  Entry entry;
  if (readLabels(in, entry) != formatVersion)
    return std::nullopt;
  auto size = in.read<uint32_t>();
  std::optional<std::string> payload = decompress(in.readRest(), size);
  if (!payload)
    return std::nullopt;
  entry.payload = std::move(*payload);
  return entry;
}

bool Entry::isSound(std::string_view bytes, const Key &key) {
  ByteReader in(stripChecksum(bytes).value_or(""));
  Entry labels;
  std::optional<uint32_t> version = readLabels(in, labels);
  return version && labels.key == key &&
         (version != formatVersion || decode(bytes));
}
