# Writes OUTPUT, which defines a digest of the files that LIST names. Paths are
# relative to ROOT, so that two checkouts of one commit share their caches.

file(STRINGS "${LIST}" sources)
foreach(source IN LISTS sources)
  file(SHA256 "${ROOT}/${source}" digest)
  string(APPEND digests "${source} ${digest}\n")
endforeach()
string(SHA256 digest "${digests}")
file(WRITE "${OUTPUT}" "#include <string_view>
namespace tilec {
std::string_view getSourceDigest() { return \"${digest}\"; }
} // namespace tilec
")
