#ifndef TILEC_FRONTEND_SUGGESTIONS_H
#define TILEC_FRONTEND_SUGGESTIONS_H

#include <string>
#include <string_view>

namespace tilec::frontend {

/// What to write for the attribute `name`, which `owner` lacks: `ct.float16`
/// for the `fp16` of `tilec`, or `ct.sum(t, ...)` for the `sum` of
/// `tilec.Tile`. Empty if nothing comes to mind.
std::string suggestAttribute(std::string_view owner, std::string_view name);

} // namespace tilec::frontend

#endif // TILEC_FRONTEND_SUGGESTIONS_H
