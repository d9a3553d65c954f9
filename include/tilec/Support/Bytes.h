#ifndef TILEC_SUPPORT_BYTES_H
#define TILEC_SUPPORT_BYTES_H

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace tilec {

static_assert(std::endian::native == std::endian::little,
              "byte formats are little-endian, and are copied as they lie");

/// Two lowercase digits for each byte.
std::string toHex(std::span<const uint8_t> bytes);

/// Builds a byte format from fixed-size values and length-prefixed strings.
class ByteWriter {
public:
  template <typename T>
    requires std::has_unique_object_representations_v<T>
  void write(const T &value) {
    bytes.append(reinterpret_cast<const char *>(&value), sizeof(T));
  }
  void writeString(std::string_view text) {
    write(uint64_t(text.size()));
    bytes += text;
  }

  std::string bytes;
};

/// Reads what ByteWriter wrote. Past the end, values are zero and strings are
/// empty, so a caller checks once, after its last read.
class ByteReader {
public:
  explicit ByteReader(std::string_view bytes) : rest(bytes) {}

  template <typename T>
    requires std::has_unique_object_representations_v<T>
  T read() {
    T value{};
    if (std::string_view bytes = readBytes(sizeof(T)); !bytes.empty())
      std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }
  std::string_view readBytes(uint64_t size);
  std::string_view readString() { return readBytes(read<uint64_t>()); }
  std::string_view readRest() { return readBytes(rest.size()); }

  /// Every read so far succeeded.
  bool isGood() const { return !overran; }
  /// Every read succeeded, and nothing is left.
  bool isComplete() const { return !overran && rest.empty(); }

private:
  std::string_view rest;
  bool overran = false;
};

} // namespace tilec

#endif // TILEC_SUPPORT_BYTES_H
