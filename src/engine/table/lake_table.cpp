#include "engine/table/lake_table.h"

#include <duckdb/common/types/decimal.hpp>
#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/parser.hpp>

#include "base/text.h"
#include "engine/common/scalars.h"
#include "engine/common/serial.h"
#include "engine/common/stored_types.h"
#include "layout/pruning.h"

namespace mirrorlake::engine {
namespace {

// The kinds of table properties that we keep for a column; see docs/storage.md.
constexpr std::string_view kType = "type";
constexpr std::string_view kDefault = "default";
constexpr std::string_view kSketch = "sketch";

string PropertyName(std::string_view kind, const iceberg::Field& column) {
  return std::format("mirrorlake.{}.{}", kind, static_cast<int>(column.id));
}

std::vector<iceberg::Field> FieldsOf(const CreateTableInfo& info) {
  std::vector<iceberg::Field> fields;
  for (const ColumnDefinition& column : info.columns.Logical()) {
    if (column.Generated())
      throw NotImplementedException("Generated columns such as %s are not supported", column.Name());
    fields.push_back({.name = column.Name(), .type = ToIceberg(column.Type(), column.Name())});
  }
  for (const auto& constraint : info.constraints) {
    if (constraint->type != ConstraintType::NOT_NULL) {
      throw NotImplementedException("A lake table can have no constraint but NOT NULL, so not %s",
                                    constraint->ToString());
    }
    fields[constraint->Cast<NotNullConstraint>().index.index].required = true;
  }
  return fields;
}

void ApplyLayout(const catalog::Layout& layout, const CreateTableInfo& info, iceberg::TableMetadata& metadata) {
  case_insensitive_set_t used;
  const auto column_named = [&](const string& name, const char* clause) -> const iceberg::Field& {
    if (!info.columns.ColumnExists(name))
      throw BinderException("%s names %s, which is not a column here", clause, name);
    if (!used.insert(name).second)
      throw BinderException("Column %s is in PARTITION BY and LOCALSORT BY more than once", name);
    const iceberg::Field& field = metadata.schema.columns[info.columns.GetColumn(name).Logical().index];
    if (field.type.IsNested())
      throw BinderException("%s cannot use %s, which is a %s", clause, name, field.type.Name());
    return field;
  };
  for (const catalog::PartitionTerm& term : layout.partition_by) {
    const iceberg::Field& column = column_named(term.column, "PARTITION BY");
    if (!term.transform.Accepts(column.type)) {
      throw BinderException("PARTITION BY %s does not suit the column's type, %s", term.ToSql(),
                            info.columns.GetColumn(term.column).Type().ToString());
    }
    metadata.PartitionBy(column, term.transform);
  }
  for (const string& name : layout.sort_by) metadata.sort_order.push_back(column_named(name, "LOCALSORT BY").id);
}

/// With lengths known, DuckDB groups and sorts short texts as integers.
BaseStatistics TextStatistics(const LogicalType& type, const ColumnSketch& sketch) {
  BaseStatistics statistics = BaseStatistics::CreateEmpty(type);
  statistics.Set(StatsInfo::CAN_HAVE_NULL_AND_VALID_VALUES);

  StringStats::SetMaxStringLength(statistics, sketch.longest_text());
  if (!sketch.is_ascii()) StringStats::SetContainsUnicode(statistics);
  return statistics;
}

void SetBounds(const iceberg::ColumnMetrics& metrics, const iceberg::Type& stored, BaseStatistics& statistics) {
  const LogicalType& type = statistics.GetType();
  if (!HasScalars(type) || !metrics.lower || !metrics.upper || (stored.IsFloating() && metrics.nan_count != 0)) return;
  if (statistics.GetStatsType() == StatisticsType::STRING_STATS) {
    StringStats::SetMin(statistics, std::get<std::string>(*metrics.lower));
    StringStats::SetMax(statistics, std::get<std::string>(*metrics.upper));
    return;
  }
  const std::optional<Value> lower = FromScalar(type, *metrics.lower);
  const std::optional<Value> upper = FromScalar(type, *metrics.upper);
  if (!lower || !upper) return;
  NumericStats::SetMin(statistics, *lower);
  NumericStats::SetMax(statistics, *upper);
}

}  // namespace

LakeTable::LakeTable(std::shared_ptr<const iceberg::Table> table)
    : table_(std::move(table)), statistics_(fields().size()) {
  for (idx_t i = 0; i < fields().size(); ++i) {
    const string* own_type = Property(kType, i);
    types_.push_back(own_type != nullptr ? FromSerial<LogicalType>(*own_type) : FromIceberg(fields()[i].type));
  }
}

TablePtr LakeTable::Plan(const CreateTableInfo& info, const catalog::Layout& layout, const Path& parent,
                         StagedFiles& staged) {
  iceberg::TableMetadata metadata{.schema = {.columns = FieldsOf(info)}};
  metadata.last_column_id = iceberg::AssignFieldIds(metadata.schema.columns);
  for (const ColumnDefinition& column : info.columns.Logical()) {
    const iceberg::Field& field = metadata.schema.columns[column.Logical().index];
    const string own_type = ToSerial(column.Type());
    if (own_type != ToSerial(FromIceberg(field.type))) metadata.properties[PropertyName(kType, field)] = own_type;
    if (column.HasDefaultValue()) metadata.properties[PropertyName(kDefault, field)] = column.DefaultValue().ToString();
  }
  ApplyLayout(layout, info, metadata);
  return std::make_shared<LakeTable>(iceberg::Table::Plan(LocalFileSystem(), staged, parent, std::move(metadata)));
}

TablePtr LakeTable::Append(const NewRows& rows, StagedFiles& staged) const {
  iceberg::Properties properties;
  for (idx_t i = 0; i < rows.sketches.size(); ++i) {
    std::optional<ColumnSketch> sketch = table_->rows() == 0 ? ColumnSketch() : Sketch(i);
    if (!sketch) continue;
    sketch->Add(rows.sketches[i]);
    properties[PropertyName(kSketch, fields()[i])] = sketch->ToText();
  }
  return std::make_shared<LakeTable>(table_->Append(staged, rows.files, properties));
}

TablePtr LakeTable::Narrowed(const std::vector<bool>& chosen) const {
  constexpr uint8_t kDigits = Decimal::MAX_WIDTH_INT64;
  auto narrowed = std::make_shared<LakeTable>(table_);
  for (idx_t i = 0; i < types_.size(); ++i) {
    if (!chosen[i] || fields()[i].type.kind != iceberg::TypeKind::kDecimal ||
        std::cmp_greater(fields()[i].type.scale, kDigits))
      continue;
    const iceberg::ColumnMetrics total = Metrics(i);
    if (!total.upper || total.lower <= Scalar(-PowerOfTen(kDigits)) || total.upper >= Scalar(PowerOfTen(kDigits)))
      continue;
    narrowed->types_[i] =
        types_[i].IsIntegral() ? LogicalType::BIGINT : LogicalType::DECIMAL(kDigits, DecimalType::GetScale(types_[i]));
  }
  return narrowed;
}

vector<LogicalType> LakeTable::StoredTypes() const {
  vector<LogicalType> types;
  for (const iceberg::Field& field : fields()) types.push_back(FromIceberg(field.type));
  return types;
}

vector<string> LakeTable::Names() const {
  vector<string> names;
  for (const iceberg::Field& field : fields()) names.push_back(field.name);
  return names;
}

std::optional<idx_t> LakeTable::PositionNamed(const string& name) const {
  const auto field =
      std::ranges::find_if(fields(), [&](const iceberg::Field& each) { return EqualsIgnoringCase(each.name, name); });
  return field == fields().end() ? std::nullopt : std::optional(static_cast<idx_t>(field - fields().begin()));
}

void LakeTable::Describe(CreateTableInfo& info) const {
  for (idx_t i = 0; i < fields().size(); ++i) {
    ColumnDefinition column(fields()[i].name, types_[i]);
    if (const string* sql = Property(kDefault, i))
      column.SetDefaultValue(std::move(Parser::ParseExpressionList(*sql)[0]));
    info.columns.AddColumn(std::move(column));
    if (fields()[i].required) info.constraints.push_back(make_uniq<NotNullConstraint>(LogicalIndex(i)));
  }
}

const string* LakeTable::Property(std::string_view kind, idx_t column) const {
  const iceberg::Properties& properties = table_->metadata().properties;
  const auto found = properties.find(PropertyName(kind, fields()[column]));
  return found == properties.end() ? nullptr : &found->second;
}

std::optional<ColumnSketch> LakeTable::Sketch(idx_t column) const {
  const string* text = Property(kSketch, column);
  return text != nullptr ? ColumnSketch::FromText(*text, table_->rows()) : std::nullopt;
}

iceberg::ColumnMetrics LakeTable::Metrics(idx_t column) const {
  const iceberg::Field& field = fields()[column];
  iceberg::ColumnMetrics total;
  int64_t rows = 0;
  for (const iceberg::DataFile* file : table_->DataFiles()) {
    const auto metrics = file->metrics.find(field.id);
    layout::Widen(total, rows, metrics == file->metrics.end() ? iceberg::ColumnMetrics() : metrics->second, file->rows);
    rows += file->rows;
  }
  return total;
}

BaseStatistics LakeTable::GatherStatistics(idx_t column) const {
  const iceberg::ColumnMetrics total = Metrics(column);
  const std::optional<ColumnSketch> sketch = Sketch(column);
  const bool is_text = sketch && total.lower && total.upper && types_[column].id() == LogicalTypeId::VARCHAR;
  BaseStatistics statistics =
      is_text ? TextStatistics(types_[column], *sketch) : BaseStatistics::CreateUnknown(types_[column]);
  if (total.null_count == 0) statistics.Set(StatsInfo::CANNOT_HAVE_NULL_VALUES);
  SetBounds(total, fields()[column].type, statistics);
  if (sketch) statistics.SetDistinctCount(std::min(sketch->DistinctValues(), static_cast<idx_t>(table_->rows())));
  return statistics;
}

unique_ptr<BaseStatistics> LakeTable::Statistics(idx_t column) const {
  if (column >= types_.size() || types_[column].IsNested()) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (!statistics_[column]) statistics_[column] = WithDuckErrors([&] { return GatherStatistics(column).ToUnique(); });
  return statistics_[column]->ToUnique();
}

double LakeTable::BytesPerValue(idx_t column) const {
  constexpr double kNestedBytes = 64;
  if (types_[column].IsNested()) return kNestedBytes;
  const PhysicalType physical = types_[column].InternalType();
  const std::optional<ColumnSketch> sketch = physical == PhysicalType::VARCHAR ? Sketch(column) : std::nullopt;
  return static_cast<double>(GetTypeIdSize(physical)) + (sketch ? sketch->MeanTextBytes() : 0);
}

}  // namespace mirrorlake::engine
