#include "engine/table/alter_columns.h"

#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/planner/expression_binder/constant_binder.hpp>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "engine/common/serial.h"
#include "engine/common/stored_types.h"
#include "engine/table/column_properties.h"

namespace mirrorlake::engine {
namespace {

using iceberg::TypeKind;

/// In the specification's JSON form for single values. Empty if it has none for this one.
string ToIcebergJson(const Value& stored) {
  string text = stored.ToString();
  switch (stored.type().id()) {
    case LogicalTypeId::BOOLEAN:
    case LogicalTypeId::INTEGER:
    case LogicalTypeId::BIGINT:
    case LogicalTypeId::FLOAT:
    case LogicalTypeId::DOUBLE: return nlohmann::json::accept(text) ? nlohmann::json::parse(text).dump() : "";
    case LogicalTypeId::BLOB: text = ToHex(StringValue::Get(stored)); break;
    case LogicalTypeId::TIMESTAMP_TZ: text += ":00"; [[fallthrough]];
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::DATE:
      // Years BC, those past 9999 and the infinities.
      if (text.find('-') != 4 || text.find('(') != string::npos) return "";
      std::ranges::replace(text, ' ', 'T');
      break;
    default:
      if (stored.type().IsNested()) return "";
  }
  return nlohmann::json(text).dump();
}

/// Whether all engines can read files that were written with one type as the other.
bool Widens(const LogicalType& from, const LogicalType& to) {
  if (from.IsIntegral() && to.IsIntegral()) {
    const bool holds_all =
        GetTypeIdSize(to.InternalType()) > GetTypeIdSize(from.InternalType()) && (to.IsSigned() || from.IsUnsigned());
    return holds_all &&
           (ToIceberg(from, "").kind == TypeKind::kDecimal) == (ToIceberg(to, "").kind == TypeKind::kDecimal);
  }
  if (from.id() == LogicalTypeId::DECIMAL && to.id() == LogicalTypeId::DECIMAL) {
    return DecimalType::GetScale(from) == DecimalType::GetScale(to) &&
           DecimalType::GetWidth(from) < DecimalType::GetWidth(to);
  }
  return from.id() == LogicalTypeId::FLOAT && to.id() == LogicalTypeId::DOUBLE;
}

/// Whether the USING of a change of type is only the cast that DuckDB puts there by itself.
bool IsPlainCast(Binder& binder, ChangeColumnTypeInfo& info) {
  if (info.expression->GetExpressionClass() != ExpressionClass::CAST) return false;
  auto& cast = info.expression->Cast<CastExpression>();
  binder.BindLogicalType(cast.cast_type);
  return cast.cast_type == info.target_type && cast.child->GetExpressionClass() == ExpressionClass::COLUMN_REF &&
         EqualsIgnoringCase(cast.child->Cast<ColumnRefExpression>().GetColumnName(), info.column_name);
}

class ColumnAlterer {
 public:
  ColumnAlterer(ClientContext& context, const LakeTable& table, const string& name)
      : context_(context),
        binder_(Binder::CreateBinder(context)),
        table_(table),
        name_(name),
        next_(table.iceberg().metadata()),
        columns_(table.fields()) {}

  iceberg::TableMetadata Finish() && {
    next_.SetColumns(std::move(columns_));
    return std::move(next_);
  }

  void Add(AddColumnInfo& info, const ReserveFieldIds& reserve) {
    ColumnDefinition& column = info.new_column;
    if (info.if_column_not_exists && table_.PositionNamed(column.Name())) return;
    CheckFree(column.Name());
    if (column.Generated())
      throw NotImplementedException("Generated columns such as %s are not supported", column.Name());
    binder_->BindLogicalType(column.TypeMutable());
    ExpressionBinder::TestCollation(context_, StringType::GetCollation(column.Type()));
    std::vector<iceberg::Field> added = {{.name = column.Name(), .type = ToIceberg(column.Type(), column.Name())}};
    const int count = iceberg::AssignFieldIds(added);
    next_.last_column_id = iceberg::AssignFieldIds(added, reserve(count) - count);
    iceberg::Field& field = columns_.emplace_back(std::move(added[0]));
    SetType(next_, field, column.Type());
    SetSketch(next_, field.id, ColumnSketch());
    if (!column.HasDefaultValue()) return;
    SetDefault(next_, field.id, &column.DefaultValue());
    FillOldRows(field, *BindDefault(column.DefaultValue(), column.Type()));
  }

  void Drop(const RemoveColumnInfo& info) {
    if (info.if_column_exists && !table_.PositionNamed(info.removed_column)) return;
    const FieldId id = Named(info.removed_column).id;
    if (columns_.size() == 1) throw CatalogException("Cannot drop %s, the only column of %s", columns_[0].name, name_);
    if (std::ranges::count(next_.partitioning, id, &iceberg::PartitionField::source) > 0 ||
        std::ranges::count(next_.sort_order, id) > 0)
      throw CatalogException("Cannot drop %s, as %s is partitioned or sorted by it", info.removed_column, name_);
    next_.NoteDropped(id);
    SetSketch(next_, id, std::nullopt);
    std::erase_if(columns_, [&](const iceberg::Field& each) { return each.id == id; });
  }

  void Rename(const RenameColumnInfo& info) {
    iceberg::Field& field = Named(info.old_name);
    if (!EqualsIgnoringCase(info.old_name, info.new_name)) CheckFree(info.new_name);
    field.name = info.new_name;
  }

  void Widen(ChangeColumnTypeInfo& info) {
    iceberg::Field& field = Named(info.column_name);
    const LogicalType& from = table_.types()[*table_.PositionNamed(field.name)];
    LogicalType& to = info.target_type;
    binder_->BindLogicalType(to);
    if (!IsPlainCast(*binder_, info))
      throw NotImplementedException("USING is not supported in a lake, where a column's type can only widen");
    if (ToSerial(from) == ToSerial(to)) return;
    if (!Widens(from, to)) {
      throw NotImplementedException(
          "Cannot change %s from %s to %s: a type can only widen, as INTEGER does to BIGINT, FLOAT to DOUBLE, or a "
          "DECIMAL to more digits. For other changes, use CREATE OR REPLACE TABLE ... AS",
          field.name, from.ToString(), to.ToString());
    }
    field.type = ToIceberg(to, field.name);
    SetType(next_, field, to);
    if (const Value initial = table_.InitialValue(*table_.PositionNamed(field.name)); !initial.IsNull())
      field.initial_default = ToIcebergJson(initial.CastAs(context_, to).CastAs(context_, FromIceberg(field.type)));
  }

  void ChangeDefault(const SetDefaultInfo& info) {
    const iceberg::Field& field = Named(info.column_name);
    if (info.expression) BindDefault(*info.expression, TypeOf(next_, field));
    SetDefault(next_, field.id, info.expression.get());
  }

  void AllowNulls(const DropNotNullInfo& info) { Named(info.column_name).required = false; }

 private:
  iceberg::Field& Named(const string& column) {
    const std::optional<idx_t> position = table_.PositionNamed(column);
    if (!position) throw BinderException(R"(Table "%s" does not have a column with name "%s")", name_, column);
    return columns_[*position];
  }

  void CheckFree(const string& column) const {
    if (table_.PositionNamed(column)) throw CatalogException("Column with name %s already exists!", column);
  }

  unique_ptr<Expression> BindDefault(const ParsedExpression& expression, const LogicalType& type) {
    ConstantBinder binder(*binder_, context_, "DEFAULT value");
    binder.target_type = type;
    unique_ptr<ParsedExpression> copy = expression.Copy();
    return binder.Bind(copy);
  }

  void FillOldRows(iceberg::Field& field, const Expression& value) {
    if (!value.IsVolatile()) {
      const Value initial = ExpressionExecutor::EvaluateScalar(context_, value, /*allow_unfoldable=*/true);
      if (initial.IsNull()) return;
      Vector own(initial);
      Vector stored(FromIceberg(field.type), 1);
      StoreValues(context_, own, stored, 1, field.name);
      field.initial_default = ToIcebergJson(stored.GetValue(0));
      if (!field.initial_default.empty()) {
        next_.properties[iceberg::PropertyName(kInitialProperty, field.id)] = ToSerial(initial);
        ColumnSketch sketch;
        sketch.Add(stored, 1);
        SetSketch(next_, field.id, sketch);
        return;
      }
    }
    next_.properties[iceberg::PropertyName(kFilledProperty, field.id)] = "true";
  }

  ClientContext& context_;
  shared_ptr<Binder> binder_;
  const LakeTable& table_;
  const string& name_;
  iceberg::TableMetadata next_;
  std::vector<iceberg::Field> columns_;
};

}  // namespace

iceberg::TableMetadata AlterColumns(ClientContext& context, const LakeTable& table, AlterTableInfo& info,
                                    const ReserveFieldIds& reserve) {
  ColumnAlterer alterer(context, table, info.name);
  switch (info.alter_table_type) {
    case AlterTableType::ADD_COLUMN: alterer.Add(info.Cast<AddColumnInfo>(), reserve); break;
    case AlterTableType::REMOVE_COLUMN: alterer.Drop(info.Cast<RemoveColumnInfo>()); break;
    case AlterTableType::RENAME_COLUMN: alterer.Rename(info.Cast<RenameColumnInfo>()); break;
    case AlterTableType::ALTER_COLUMN_TYPE: alterer.Widen(info.Cast<ChangeColumnTypeInfo>()); break;
    case AlterTableType::SET_DEFAULT: alterer.ChangeDefault(info.Cast<SetDefaultInfo>()); break;
    case AlterTableType::DROP_NOT_NULL: alterer.AllowNulls(info.Cast<DropNotNullInfo>()); break;
    default:
      throw NotImplementedException("ALTER TABLE ... %s is not supported in a lake",
                                    StringUtil::Replace(EnumUtil::ToString(info.alter_table_type), "_", " "));
  }
  return std::move(alterer).Finish();
}

std::optional<string> Misfit(const iceberg::TableMetadata& columns, const iceberg::TableMetadata& rows) {
  for (const iceberg::Field& column : columns.schema.columns) {
    const iceberg::Field* there = rows.schema.Find(column.id);
    if (there != nullptr && Widens(TypeOf(columns, column), TypeOf(rows, *there)))
      return std::format("the column {}, which has a wider type there", column.name);
    if (column.required && (there == nullptr || !there->required))
      return std::format("the column {}, which may be NULL there", column.name);
    if (there == nullptr && PropertyOf(columns, kFilledProperty, column.id) != nullptr)
      return std::format("the column {}, which was added by writing its default into each row", column.name);
  }
  return std::nullopt;
}

}  // namespace mirrorlake::engine
