// The part of XLA's C interface for foreign functions (version 0.1 or later)
// that tilec uses, declared here so that building needs no JAX. Where jaxlib is
// installed, unittests/Runtime/XLAHeaderCheck.cpp compares the two at compile
// time. XLA's own structures may go on past these fields.

#ifndef TILEC_RUNTIME_XLAAPI_H
#define TILEC_RUNTIME_XLAAPI_H

#include <cstddef>
#include <cstdint>

namespace tilec::xla {

constexpr int majorVersion = 0;
/// What is declared here is the same in each version up to this one.
constexpr int newestMinorVersion = 3;

// These stand for C enumerations, so their width is not ours to choose.
enum class ExtensionKind : uint32_t { Metadata = 1 };
enum class ErrorCode : uint32_t { InvalidArgument = 3, Internal = 13 };
enum class AttributeKind : uint32_t { String = 4 };

struct Context;
struct Error;

struct Extension {
  size_t size;
  ExtensionKind kind;
  Extension *next;
};

/// How most of the structures begin.
struct Header {
  size_t size;
  Extension *extension;
};

struct Version {
  Header header;
  int major;
  int minor;
};

struct Metadata {
  size_t size;
  Version version;
  uint32_t traits;
};

/// A frame with this extension asks about the handler, and runs nothing.
struct MetadataExtension {
  Extension base;
  Metadata *metadata;
};

struct Buffer {
  Header header;
  uint32_t dtype;
  void *data;
  int64_t rank;
  const int64_t *shape;
};

/// The operands or the results of a call.
struct Buffers {
  Header header;
  int64_t count;
  const uint32_t *kinds;
  Buffer *const *items;
};

struct Bytes {
  const char *data;
  size_t size;
};

struct Attributes {
  Header header;
  int64_t count;
  const AttributeKind *kinds;
  Bytes *const *names;
  /// That of a string is its Bytes.
  void *const *values;
};

struct ErrorRequest {
  Header header;
  const char *message;
  ErrorCode code;
};

struct StreamRequest {
  Header header;
  Context *context;
  void *stream;
};

struct OrdinalRequest {
  Header header;
  Context *context;
  int32_t ordinal;
};

/// Each function returns null if it succeeds, but for `createError`.
struct API {
  Header header;
  Version version;
  const void *internal;
  Error *(*createError)(ErrorRequest *);
  void *unused1[3]; // NOLINT(modernize-avoid-c-arrays)
  Error *(*getStream)(StreamRequest *);
  void *unused2[12]; // NOLINT(modernize-avoid-c-arrays)
  Error *(*getOrdinal)(OrdinalRequest *);
};

struct CallFrame {
  Header header;
  const API *api;
  Context *context;
  uint32_t stage;
  Buffers operands;
  Buffers results;
  Attributes attributes;
};

} // namespace tilec::xla

#endif // TILEC_RUNTIME_XLAAPI_H
