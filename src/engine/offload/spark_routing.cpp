#include "engine/offload/spark_routing.h"

#include <duckdb/storage/buffer_manager.hpp>

#include "base/text.h"
#include "engine/offload/table_views.h"
#include "engine/write/train_layout.h"
#include "spark/blocks.h"
#include "spark/expressions.h"
#include "spark/routing.h"

namespace mirrorlake::engine {
namespace {

Pieces SampleOf(ClientContext& context, Staging& staging, const spark::View& view, idx_t rows, const LakeTable& table) {
  const double share = static_cast<double>(kMostSampleRows) / static_cast<double>(std::max<idx_t>(rows, 1));
  Pieces pieces;
  DataChunk chunk;
  chunk.Initialize(context, table.types());
  for (const Path& file : staging.Run(std::format("SELECT * FROM {} WHERE rand(1) < {}D", view.name, share))) {
    for (StagedReader reader(context, file); reader.Next(chunk); chunk.Reset()) AddToPieces(context, chunk, pieces);
  }
  return pieces;
}

}  // namespace

bool RouteOnSpark(ClientContext& context, SparkQuery& query, const WriteTarget& target) {
  const LakeTable& table = *target.table;
  if (!table.iceberg().metadata().partitioning.empty()) return false;
  const spark::ExpressionPrinter printer(ValueSettingsOf(context).at("TimeZone"), [&](const Expr& part) {
    return part->op == Op::kColumn ? std::optional(spark::ColumnName(table.PositionOf(part->column.key)))
                                   : std::nullopt;
  });
  std::vector<spark::Subject> subjects;
  try {
    for (const Expr& subject : target.layout->subjects.exprs()) {
      if (!subject) return false;
      subjects.push_back({printer.Print(subject), subject->type});
    }
  } catch (const Error&) {
    return false;
  }
  query.rearrange = [target, subjects](ClientContext& client, Staging& staging, const std::vector<Path>& files) {
    spark::View view{.name = "unrouted"};
    for (idx_t i = 0; i < target.table->fields().size(); ++i) view.columns.push_back(spark::ColumnName(i));
    idx_t rows = 0;
    for (const Path& file : files) {
      view.paths.push_back(HadoopPath(file));
      rows += StagedReader(client, file).rows();
    }
    staging.Create(view);
    TrainLayout(client, target, SampleOf(client, staging, view, rows, *target.table), rows);
    return staging.Run(spark::RoutedSql(target.layout->stored->learned, subjects, Join(view.columns, ", "), view.name));
  };
  return true;
}

}  // namespace mirrorlake::engine
