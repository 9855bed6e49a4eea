#include "engine/expression/finish_average.h"

#include <duckdb/common/types/hugeint.hpp>

#include "algebra/expr.h"

namespace mirrorlake::engine {
namespace {

template <class Sum, class Divide>
void DivideEach(DataChunk& input, Vector& result, const Divide& divide) {
  BinaryExecutor::ExecuteWithNulls<Sum, int64_t, double>(
      input.data[0], input.data[1], result, input.size(),
      [&](Sum sum, int64_t count, ValidityMask& validity, idx_t row) {
        if (count == 0) validity.SetInvalid(row);
        return count == 0 ? 0 : divide(sum, count);
      });
}

template <class Real>
void DivideExact(DataChunk& input, Vector& result) {
  const LogicalType& type = input.data[0].GetType();
  const double scale = type.id() == LogicalTypeId::DECIMAL
                           ? Hugeint::Cast<double>(Hugeint::POWERS_OF_TEN[DecimalType::GetScale(type)])
                           : 1;
  DivideEach<hugeint_t>(input, result, [&](hugeint_t sum, int64_t count) {
    return static_cast<double>(Hugeint::Cast<Real>(sum) / (static_cast<Real>(count) * static_cast<Real>(scale)));
  });
}

void Finish(DataChunk& input, ExpressionState& /*state*/, Vector& result) {
  const PhysicalType sum = input.data[0].GetType().InternalType();
  if (sum == PhysicalType::DOUBLE) {
    DivideEach<double>(input, result, [](double total, int64_t count) { return total / static_cast<double>(count); });
  } else if (sum != PhysicalType::INT128) {
    throw InvalidInputException("%s needs the result of a SUM", algebra::kFinishAverage);
  } else if (input.data[2].GetType().InternalType() == PhysicalType::INT16) {
    DivideExact<double>(input, result);
  } else {
    DivideExact<long double>(input, result);
  }
}

}  // namespace

const ScalarFunction& FinishAverage() {
  static const ScalarFunction kFunction = [] {
    ScalarFunction function(algebra::kFinishAverage, {LogicalType::ANY, LogicalType::BIGINT, LogicalType::ANY},
                            LogicalType::DOUBLE, Finish);
    function.SetNullHandling(FunctionNullHandling::SPECIAL_HANDLING);
    return function;
  }();
  return kFunction;
}

}  // namespace mirrorlake::engine
