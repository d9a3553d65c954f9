#include "tilec/Cache/Entry.h"
#include "tilec/Support/Bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zstd.h>

using namespace tilec;

using Magic = std::array<char, 8>;
static constexpr Magic magic = {'T', 'I', 'L', 'E', 'C', 'E', 'N', 'T'};
static constexpr uint32_t formatVersion = 1;
static constexpr int compressionLevel = 3;
static constexpr size_t checksumBytes = sizeof(XXH128_canonical_t);

static std::string getChecksum(std::string_view bytes) {
  XXH128_canonical_t checksum;
  XXH128_canonicalFromHash(&checksum, XXH3_128bits(bytes.data(), bytes.size()));
  return {std::begin(checksum.digest), std::end(checksum.digest)};
}

std::optional<std::string> Entry::encode() const {
  if (payload.size() > maxBytes)
    return std::nullopt;
  std::string compressed(ZSTD_compressBound(payload.size()), '\0');
  size_t size = ZSTD_compress(compressed.data(), compressed.size(),
                              payload.data(), payload.size(), compressionLevel);
  if (ZSTD_isError(size))
    return std::nullopt;
  compressed.resize(size);

  ByteWriter out;
  out.write(magic);
  out.write(formatVersion);
  out.write(key);
  out.write(created);
  out.writeString(kind);
  out.writeString(kernel);
  out.writeString(target);
  out.write(uint16_t(fields.size()));
  for (const KeyField &field : fields) {
    out.writeString(field.name);
    out.write(field.digest);
  }
  out.write(uint64_t(payload.size()));
  out.writeString(compressed);
  out.bytes += getChecksum(out.bytes);
  if (out.bytes.size() > maxBytes)
    return std::nullopt;
  return std::move(out.bytes);
}

std::optional<Entry> Entry::decode(std::string_view bytes) {
  if (bytes.size() < checksumBytes)
    return std::nullopt;
  std::string_view body = bytes.substr(0, bytes.size() - checksumBytes);
  ByteReader in(body);
  if (!bytes.ends_with(getChecksum(body)) || in.read<Magic>() != magic ||
      in.read<uint32_t>() != formatVersion)
    return std::nullopt;

  Entry entry;
  entry.key = in.read<Key>();
  entry.created = in.read<int64_t>();
  entry.kind = in.readString();
  entry.kernel = in.readString();
  entry.target = in.readString();
  entry.fields.resize(in.read<uint16_t>());
  for (KeyField &field : entry.fields)
    field = {std::string(in.readString()), in.read<uint64_t>()};
  auto size = in.read<uint64_t>();
  std::string_view compressed = in.readString();
  if (!in.isComplete() || size > maxBytes)
    return std::nullopt;

  entry.payload.resize(size);
  if (ZSTD_decompress(entry.payload.data(), size, compressed.data(),
                      compressed.size()) != size)
    return std::nullopt;
  return entry;
}
