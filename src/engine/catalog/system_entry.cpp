#include "engine/catalog/system_entry.h"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/storage/table_storage_info.hpp>
#include <utf8proc_wrapper.hpp>

#include "base/overloaded.h"
#include "base/scoped_value.h"
#include "base/text.h"
#include "engine/catalog/entries.h"
#include "engine/common/copyable_scan.h"
#include "engine/common/scalars.h"
#include "engine/common/stored_types.h"
#include "engine/skipping/layout_report.h"

namespace mirrorlake::engine {
namespace {

struct SystemTarget final : CopyableScan {
  const SystemTable* table = nullptr;
  TableCatalogEntry* entry = nullptr;
  Found subject;  ///< Only a function has a content.

  unique_ptr<FunctionData> Copy() const override { return make_uniq<SystemTarget>(*this); }
  bool Equals(const FunctionData& other) const override {
    const auto* target = dynamic_cast<const SystemTarget*>(&other);
    return target != nullptr && target->table == table && target->subject.reference == subject.reference &&
           target->subject.content == subject.content;
  }
};

struct SystemRows final : GlobalTableFunctionState {
  std::vector<SystemTable::Row> rows;
  idx_t next = 0;
};

LogicalType SystemTypeOf(SystemTable::Type type) {
  switch (type) {
    case SystemTable::Type::kInteger: return LogicalType::BIGINT;
    case SystemTable::Type::kReal: return LogicalType::DOUBLE;
    case SystemTable::Type::kBoolean: return LogicalType::BOOLEAN;
    case SystemTable::Type::kMap: return LogicalType::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR);
    case SystemTable::Type::kPreciseTime:
    case SystemTable::Type::kTime: return LogicalType::TIMESTAMP_TZ;
    case SystemTable::Type::kTexts: return LogicalType::LIST(LogicalType::VARCHAR);
    default: return LogicalType::VARCHAR;
  }
}

Value ToValue(const SystemTable::Value& value, SystemTable::Type type) {
  const Overloaded convert{
      [](std::monostate) { return Value(); },
      [](const std::string& text) { return TextValue(text); },
      [&](int64_t number) {
        if (type == SystemTable::Type::kPreciseTime) return Value::TIMESTAMPTZ(timestamp_tz_t(number));
        return type == SystemTable::Type::kTime ? Value::TIMESTAMPTZ(timestamp_tz_t(Timestamp::FromEpochMs(number)))
                                                : Value::BIGINT(number);
      },
      [](double real) { return Value::DOUBLE(real); },
      [](bool truth) { return Value::BOOLEAN(truth); },
      [](const std::vector<std::string>& texts) {
        vector<Value> items;
        std::ranges::transform(texts, std::back_inserter(items), TextValue);
        return Value::LIST(LogicalType::VARCHAR, std::move(items));
      },
      [](const SystemTable::Map& map) {
        vector<Value> keys;
        vector<Value> values;
        for (const auto& [key, text] : map) {
          keys.push_back(TextValue(key));
          values.push_back(TextValue(text));
        }
        return Value::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR, std::move(keys), std::move(values));
      }};
  return std::visit(convert, value);
}

void Scan(ClientContext& /*context*/, TableFunctionInput& input, DataChunk& output) {
  const SystemTable& table = *input.bind_data->Cast<SystemTarget>().table;
  auto& state = input.global_state->Cast<SystemRows>();
  output.SetCardinality(std::min<idx_t>(STANDARD_VECTOR_SIZE, state.rows.size() - state.next));
  for (idx_t row = 0; row < output.size(); ++row, ++state.next) {
    state.rows[state.next].resize(table.columns.size());
    for (idx_t i = 0; i < table.columns.size(); ++i) {
      output.SetValue(i, row, ToValue(state.rows[state.next].at(i), table.columns[i].second));
    }
  }
}

class SystemEntry final : public TableCatalogEntry {
 public:
  SystemEntry(SchemaCatalogEntry& owner, CreateTableInfo& info, const SystemTable& table, string reference)
      : TableCatalogEntry(owner.catalog, owner, info), table_(table), reference_(std::move(reference)) {}

  using TableCatalogEntry::GetScanFunction;
  TableFunction GetScanFunction(ClientContext& context, unique_ptr<FunctionData>& bind_data) override {
    auto target = make_uniq<SystemTarget>();
    target->table = &table_;
    target->entry = this;
    target->subject.reference = reference_;
    target->Enrol(context);
    bind_data = std::move(target);
    return SystemScan();
  }

  unique_ptr<BaseStatistics> GetStatistics(ClientContext& /*context*/, column_t /*column*/) override { return nullptr; }
  TableStorageInfo GetStorageInfo(ClientContext& /*context*/) override { return {}; }
  virtual_column_map_t GetVirtualColumns() const override { return {}; }
  vector<column_t> GetRowIdColumns() const override { RefuseSystemChange(name); }

 private:
  const SystemTable& table_;
  string reference_;
};

string TextOf(const iceberg::Type& type, const Scalar& scalar) {
  if (const auto* bytes = std::get_if<std::string>(&scalar))
    return type.kind == iceberg::TypeKind::kString ? *bytes : ToHex(*bytes);
  if (const auto* real = std::get_if<double>(&scalar)) return std::format("{}", *real);
  return FromScalar(FromIceberg(type), scalar).value_or(Value()).ToString();
}

unique_ptr<GlobalTableFunctionState> MakeRows(ClientContext& context, TableFunctionInitInput& input) {
  const auto& target = input.bind_data->Cast<SystemTarget>();
  const SystemView view = SystemViewOf(context, target.subject.reference, target.subject.content);
  auto state = make_uniq<SystemRows>();
  state->rows = WithDuckErrors([&] { return target.table->rows(view); });
  return state;
}

TableFunction Scanner(const string& name, const vector<LogicalType>& arguments) {
  TableFunction scan(name, arguments, Scan);
  CopyableScan::Support(scan);
  scan.init_global = MakeRows;
  // On the thread that holds the transaction.
  scan.global_initialization = TableFunctionInitialization::INITIALIZE_ON_SCHEDULE;
  return scan;
}

struct FunctionInfo final : TableFunctionInfo {
  explicit FunctionInfo(const SystemTable& described) : table(described) {}

  const SystemTable& table;
};

unique_ptr<FunctionData> BindFunction(ClientContext& context, TableFunctionBindInput& input, vector<LogicalType>& types,
                                      vector<string>& names) {
  auto target = make_uniq<SystemTarget>();
  target->table = &input.info->Cast<FunctionInfo>().table;
  if (input.inputs[0].IsNull()) throw BinderException("%s needs the name of a table", target->table->name);
  const auto* entry = dynamic_cast<const TableEntry*>(&EntryNamed(context, input, input.inputs[0].ToString()));
  if (entry == nullptr || !entry->found().content->source.empty())
    throw BinderException("%s is not a table of the lake", input.inputs[0].ToString());
  target->subject = entry->found();
  for (const auto& [column, type] : target->table->columns) {
    names.push_back(column);
    types.push_back(SystemTypeOf(type));
  }
  target->Enrol(context);
  return target;
}

}  // namespace

Value TextValue(string text) {
  if (!Utf8Proc::IsValid(text.data(), text.size())) Utf8Proc::MakeValid(text.data(), text.size());
  return {std::move(text)};
}

SystemView SystemViewOf(ClientContext& context, const string& in_use, catalog::ContentPtr table) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  const auto state_of = [&transaction](const string& reference) -> const catalog::State* {
    catalog::Catalog& catalog = transaction.lake().catalog();
    if (!catalog::IsSourceReference(reference))
      return catalog.store().GetReference(reference) ? &transaction.StateOf(reference) : nullptr;
    try {
      std::optional<catalog::State> state = catalog.Find(reference);
      return state ? &transaction.Adopt(*std::move(state)) : nullptr;
    } catch (const Error&) {
      return nullptr;
    }
  };
  const auto health_of = [&context, &transaction](const catalog::State& state, const catalog::Reflection& reflection) {
    const ScopedValue its_own(SessionState::Of(context).reference, state.reference.name);
    return transaction.lake().HealthOf(context, reflection);
  };
  const auto layout_of = [&context, &transaction](const string& metadata_file) -> std::optional<LayoutReport> {
    try {
      return ReportLayout(context, *transaction.lake().Table(metadata_file));
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  OpenLake& lake = transaction.lake();
  return {lake.storage(),
          lake.catalog(),
          transaction.StateOf(in_use),
          SessionState::Of(context).user,
          lake.Now(),
          std::move(table),
          state_of,
          health_of,
          TextOf,
          layout_of};
}

void RefuseSystemChange(const string& table) {
  throw CatalogException("Cannot change %s.%s, which is read-only", kSystemSchema, table);
}

std::shared_ptr<CatalogEntry> MakeSystemEntry(SchemaCatalogEntry& schema, const SystemTable& table,
                                              const string& reference) {
  CreateTableInfo info(schema, table.name);
  for (const auto& [name, type] : table.columns) info.columns.AddColumn(ColumnDefinition(name, SystemTypeOf(type)));
  return std::make_shared<SystemEntry>(schema, info, table, reference);
}

const TableFunction& SystemScan() {
  static const TableFunction kScan = [] {
    TableFunction scan = Scanner("lake_system_scan", {});
    scan.get_bind_info = [](optional_ptr<FunctionData> data) { return BindInfo(*data->Cast<SystemTarget>().entry); };
    return scan;
  }();
  return kScan;
}

TableFunction SystemFunction(const SystemTable& table) {
  TableFunction function = Scanner(table.name, {LogicalType::VARCHAR});
  function.named_parameters["version"] = LogicalType::VARCHAR;
  function.function_info = make_shared_ptr<FunctionInfo>(table);
  function.bind = BindFunction;
  return function;
}

}  // namespace mirrorlake::engine
