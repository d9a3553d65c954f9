// Compiles only if XLAAPI.h agrees with jaxlib's own header.

#include "SameABI.h"

#include "tilec/Runtime/XLAAPI.h"

#include <xla/ffi/api/c_api.h>

using namespace tilec::xla;

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression)
#define CHECK(Ours, ours, Theirs, theirs)                                      \
  static_assert(offsetof(Ours, ours) == offsetof(XLA_FFI_##Theirs, theirs) &&  \
                sizeof(Ours::ours) == sizeof(XLA_FFI_##Theirs::theirs))

CHECK(Header, size, CallFrame, struct_size);
CHECK(Header, extension, CallFrame, extension_start);
CHECK(Version, major, Api_Version, major_version);
CHECK(Version, minor, Api_Version, minor_version);
CHECK(Metadata, version, Metadata, api_version);
CHECK(Metadata, traits, Metadata, traits);
CHECK(MetadataExtension, base, Metadata_Extension, extension_base);
CHECK(MetadataExtension, metadata, Metadata_Extension, metadata);
static_assert(offsetof(Extension, kind) ==
              offsetof(XLA_FFI_Metadata_Extension, extension_base.type));
CHECK(Buffer, data, Buffer, data);
CHECK(Buffer, rank, Buffer, rank);
CHECK(Buffer, shape, Buffer, dims);
CHECK(Buffers, count, Args, size);
CHECK(Buffers, items, Args, args);
CHECK(Buffers, count, Rets, size);
CHECK(Buffers, items, Rets, rets);
CHECK(Bytes, data, ByteSpan, ptr);
CHECK(Bytes, size, ByteSpan, len);
CHECK(Attributes, count, Attrs, size);
CHECK(Attributes, kinds, Attrs, types);
CHECK(Attributes, names, Attrs, names);
CHECK(Attributes, values, Attrs, attrs);
CHECK(ErrorRequest, message, Error_Create_Args, message);
CHECK(ErrorRequest, code, Error_Create_Args, errc);
CHECK(StreamRequest, context, Stream_Get_Args, ctx);
CHECK(StreamRequest, stream, Stream_Get_Args, stream);
CHECK(OrdinalRequest, context, DeviceOrdinal_Get_Args, ctx);
CHECK(OrdinalRequest, ordinal, DeviceOrdinal_Get_Args, device_ordinal);
CHECK(API, version, Api, api_version);
CHECK(API, createError, Api, XLA_FFI_Error_Create);
CHECK(API, getStream, Api, XLA_FFI_Stream_Get);
CHECK(API, getOrdinal, Api, XLA_FFI_DeviceOrdinal_Get);
CHECK(CallFrame, api, CallFrame, api);
CHECK(CallFrame, context, CallFrame, ctx);
CHECK(CallFrame, operands, CallFrame, args);
CHECK(CallFrame, results, CallFrame, rets);
CHECK(CallFrame, attributes, CallFrame, attrs);
// NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression)

static_assert(majorVersion == XLA_FFI_API_MAJOR);
static_assert(sizeof(Metadata) <= sizeof(XLA_FFI_Metadata));
static_assert(isSameABI<AttributeKind, XLA_FFI_AttrType>());
TILEC_EXPECT_VALUE(ExtensionKind::Metadata, XLA_FFI_Extension_Metadata);
TILEC_EXPECT_VALUE(ErrorCode::InvalidArgument,
                   XLA_FFI_Error_Code_INVALID_ARGUMENT);
TILEC_EXPECT_VALUE(ErrorCode::Internal, XLA_FFI_Error_Code_INTERNAL);
TILEC_EXPECT_VALUE(AttributeKind::String, XLA_FFI_AttrType_STRING);
