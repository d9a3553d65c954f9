#ifndef TILEC_UNITTESTS_RUNTIME_SAMEABI_H
#define TILEC_UNITTESTS_RUNTIME_SAMEABI_H

#include <type_traits>

/// Whether a C function may be given `A` where it declares `B`. Enumerations
/// and structures are separate declarations, so only their sizes can agree.
template <typename A, typename B>
constexpr bool isSameABI() {
  if constexpr (std::is_same_v<A, B>)
    return true;
  else if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>)
    return isSameABI<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
  else if constexpr ((std::is_enum_v<A> && std::is_enum_v<B>) ||
                     (std::is_class_v<A> && std::is_class_v<B>))
    return sizeof(A) == sizeof(B) && alignof(A) % alignof(B) == 0;
  else
    return false;
}

template <typename RA, typename... A, typename RB, typename... B>
constexpr bool isSameABI(RA (*)(A...), RB (*)(B...)) {
  return isSameABI<RA, RB>() && (isSameABI<A, B>() && ...);
}

#define TILEC_EXPECT_VALUE(ours, theirs)                                       \
  static_assert(static_cast<long>(ours) == static_cast<long>(theirs))

#endif // TILEC_UNITTESTS_RUNTIME_SAMEABI_H
