#include "engine/optimizer_repairs.h"

#include <duckdb/optimizer/column_lifetime_analyzer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>

namespace mirrorlake::engine {

void RepairOptimizer(DBConfig& config) {
  // It takes some plans that differ for the same, and so gives wrong rows.
  config.options.disabled_optimizers.insert(OptimizerType::COMMON_SUBPLAN);

  // This one drops columns by position, and runs both before and after passes that move them. Once, last, is enough.
  config.options.disabled_optimizers.insert(OptimizerType::COLUMN_LIFETIME);
  OptimizerExtension pass;
  pass.optimize_function = [](OptimizerExtensionInput& input, unique_ptr<LogicalOperator>& plan) {
    ColumnLifetimeAnalyzer(input.optimizer, *plan, /*is_root=*/true).VisitOperator(*plan);
  };
  OptimizerExtension::Register(config, std::move(pass));
}

}  // namespace mirrorlake::engine
