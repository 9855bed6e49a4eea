#pragma once

#include "algebra/expr.h"
#include "engine/common/duck.h"

namespace mirrorlake::engine {

using algebra::Expr;
using algebra::Exprs;
using algebra::Op;

algebra::TypePtr ToAlgebra(const LogicalType& type);
LogicalType ToDuck(const algebra::Type& type);

}  // namespace mirrorlake::engine
