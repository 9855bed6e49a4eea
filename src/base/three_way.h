#pragma once

namespace mirrorlake {

/// Of two values that both began as `base`, the one that changed. Null if both did, in different ways.
template <class T>
const T* ThreeWay(const T& base, const T& ours, const T& theirs) {
  if (theirs == base || theirs == ours) return &ours;
  return ours == base ? &theirs : nullptr;
}

}  // namespace mirrorlake
