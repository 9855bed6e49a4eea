#pragma once

#include <functional>

#include "layout/filter.h"

namespace mirrorlake::layout {

/// A value of a subject as SQL writes it, or nothing if its type has no such value.
using Literal = std::function<std::optional<std::string>(const algebra::Type&, const Scalar&)>;

/// For people to read. A null subject is one whose column is gone.
std::string ToText(const Conjunction& conjunction, const algebra::Exprs& subjects, std::span<const Scale> scales,
                   const Literal& literal);

}  // namespace mirrorlake::layout
