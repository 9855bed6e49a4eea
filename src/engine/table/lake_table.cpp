#include "engine/table/lake_table.h"

#include <duckdb/common/types/decimal.hpp>
#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/parser.hpp>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "engine/common/scalars.h"
#include "engine/common/serial.h"
#include "engine/common/stored_types.h"
#include "engine/table/column_properties.h"

namespace mirrorlake::engine {
namespace {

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
  for (const iceberg::Field& field : fields()) types_.push_back(TypeOf(table_->metadata(), field));
  SetShape();
}

uint64_t LakeTable::ShapeOf(idx_t column) const {
  const LogicalType& type = types_[column];
  // Other engines change the fields within a column too.
  if (type.IsNested() && table_->is_foreign())
    return Digest::Of(nlohmann::json(iceberg::Schema{.columns = {fields()[column]}}).dump()).low;
  const uint64_t digits = type.id() == LogicalTypeId::DECIMAL ? DecimalType::GetWidth(type) : 0;
  return (static_cast<uint64_t>(fields()[column].id) << 16U) | (static_cast<uint64_t>(type.id()) << 8U) | digits;
}

void LakeTable::SetShape() {
  Digester digester;
  for (idx_t i = 0; i < types_.size(); ++i) digester.Add(ShapeOf(i));
  shape_ = digester.Finish().low;
}

TablePtr LakeTable::Plan(const CreateTableInfo& info, const catalog::Layout& layout, const Path& parent,
                         StagedFiles& staged, iceberg::TableMetadata metadata) {
  metadata.schema.columns = FieldsOf(info);
  metadata.last_column_id = iceberg::AssignFieldIds(metadata.schema.columns);
  for (const ColumnDefinition& column : info.columns.Logical()) {
    const iceberg::Field& field = metadata.schema.columns[column.Logical().index];
    SetType(metadata, field, column.Type());
    if (column.HasDefaultValue()) SetDefault(metadata, field.id, &column.DefaultValue());
  }
  ApplyLayout(layout, info, metadata);
  return std::make_shared<LakeTable>(iceberg::Table::Plan(staged.file_system(), staged, parent, std::move(metadata)));
}

TablePtr LakeTable::With(const RowChanges& changes, StagedFiles& staged) const {
  iceberg::TableMetadata next = table_->metadata();
  for (const auto& [name, value] : changes.new_layout) next.properties[name] = value;
  if (!changes.new_layout.empty()) next.sort_order.clear();
  if (!changes.inputs.empty()) std::erase_if(next.properties, iceberg::IsInput);
  next.properties.insert(changes.inputs.begin(), changes.inputs.end());
  for (idx_t i = 0; i < changes.sketches.size(); ++i) {
    const bool starts_afresh = table_->stored_rows() == 0 && InitialValue(i).IsNull();
    std::optional<ColumnSketch> sketch = starts_afresh ? ColumnSketch() : Sketch(i);
    if (sketch) sketch->Add(changes.sketches[i]);
    SetSketch(next, fields()[i].id, sketch);
  }
  return std::make_shared<LakeTable>(table_->Next(staged, std::move(next), changes.files));
}

TablePtr LakeTable::StandIn(const SourceOutline& outline, std::shared_ptr<const SourceRows> source_rows) {
  const iceberg::Snapshot snapshot{.id = iceberg::SnapshotId{1},
                                   .summary = {{"total-records", std::to_string(outline.estimated_rows)},
                                               {"total-position-deletes", "0"},
                                               {iceberg::kRowsVersionEntry, outline.version}}};
  iceberg::TableMetadata metadata{.uuid = outline.identity, .snapshots = {snapshot}};
  for (const string& name : outline.names) metadata.schema.columns.push_back({.name = name});
  iceberg::AssignFieldIds(metadata.schema.columns);
  auto table =
      std::make_shared<LakeTable>(std::make_shared<iceberg::Table>(LocalFileSystem(), Path(), std::move(metadata)));
  table->source_rows_ = std::move(source_rows);
  table->types_ = outline.types;
  return table;
}

TablePtr LakeTable::WithColumns(iceberg::Schema schema) const {
  const iceberg::TableMetadata& own = table_->metadata();
  iceberg::TableMetadata other{.location = own.location,
                               .schema = std::move(schema),
                               .properties = own.properties,
                               .is_foreign = own.is_foreign,
                               .original = own.original};
  return std::make_shared<LakeTable>(
      std::make_shared<iceberg::Table>(table_->file_system(), table_->metadata_file(), std::move(other)));
}

TablePtr LakeTable::Narrowed(const std::vector<bool>& chosen) const {
  constexpr uint8_t kDigits = Decimal::MAX_WIDTH_INT64;
  auto narrowed = std::make_shared<LakeTable>(table_);
  for (idx_t i = 0; i < types_.size(); ++i) {
    if (!chosen[i] || fields()[i].type.kind != iceberg::TypeKind::kDecimal ||
        std::cmp_greater(fields()[i].type.scale, kDigits))
      continue;
    const iceberg::ColumnMetrics& total = Metrics(i);
    if (!total.upper || total.lower <= Scalar(-PowerOfTen(kDigits)) || total.upper >= Scalar(PowerOfTen(kDigits)))
      continue;
    narrowed->types_[i] =
        types_[i].IsIntegral() ? LogicalType::BIGINT : LogicalType::DECIMAL(kDigits, DecimalType::GetScale(types_[i]));
  }
  narrowed->SetShape();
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
    if (const string* sql = PropertyOf(table_->metadata(), kDefaultProperty, fields()[i].id))
      column.SetDefaultValue(std::move(Parser::ParseExpressionList(*sql)[0]));
    info.columns.AddColumn(std::move(column));
    if (fields()[i].required) info.constraints.push_back(make_uniq<NotNullConstraint>(LogicalIndex(i)));
  }
}

Value LakeTable::InitialValue(idx_t column) const {
  const string* serial = PropertyOf(table_->metadata(), kInitialProperty, fields()[column].id);
  return (serial != nullptr ? FromSerial<Value>(*serial) : Value()).DefaultCastAs(types_[column]);
}

catalog::Layout LakeTable::Layout() const {
  const iceberg::TableMetadata& metadata = table_->metadata();
  catalog::Layout layout;
  for (const iceberg::PartitionField& field : metadata.partitioning)
    layout.partition_by.push_back({metadata.schema.Column(field.source).name, field.transform});
  for (const FieldId field : metadata.sort_order) layout.sort_by.push_back(metadata.schema.Column(field).name);
  return layout;
}

std::optional<ColumnSketch> LakeTable::Sketch(idx_t column) const {
  return SketchOf(table_->metadata(), fields()[column].id);
}

BaseStatistics LakeTable::GatherStatistics(idx_t column) const {
  const iceberg::ColumnMetrics& total = Metrics(column);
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
  if (column >= types_.size() || types_[column].IsNested() || source_rows_) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (!statistics_[column]) statistics_[column] = WithDuckErrors([&] { return GatherStatistics(column).ToUnique(); });
  return statistics_[column]->ToUnique();
}

bool LakeTable::HasNoNulls(FieldId column) const {
  const iceberg::Schema& schema = table_->metadata().schema;
  const auto statistics = schema.Find(column) != nullptr ? Statistics(schema.PositionOf(column)) : nullptr;
  return statistics && !statistics->CanHaveNull();
}

double LakeTable::BytesPerValue(idx_t column) const {
  constexpr double kNestedBytes = 64;
  if (types_[column].IsNested()) return kNestedBytes;
  const PhysicalType physical = types_[column].InternalType();
  const std::optional<ColumnSketch> sketch = physical == PhysicalType::VARCHAR ? Sketch(column) : std::nullopt;
  return static_cast<double>(GetTypeIdSize(physical)) + (sketch ? sketch->MeanTextBytes() : 0);
}

}  // namespace mirrorlake::engine
