#pragma once

namespace mirrorlake {

/// Makes one visitor for `std::visit` out of several lambdas.
template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};

}  // namespace mirrorlake
