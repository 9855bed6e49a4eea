#include "engine/catalog/system_entry.h"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/storage/table_storage_info.hpp>
#include <utf8proc_wrapper.hpp>

#include "base/overloaded.h"
#include "engine/catalog/lake_transaction.h"
#include "engine/common/copyable_scan.h"

namespace mirrorlake::engine {
namespace {

struct SystemTarget final : CopyableScan {
  const SystemTable* table = nullptr;
  TableCatalogEntry* entry = nullptr;

  unique_ptr<FunctionData> Copy() const override { return make_uniq<SystemTarget>(*this); }
  bool Equals(const FunctionData& other) const override {
    const auto* target = dynamic_cast<const SystemTarget*>(&other);
    return target != nullptr && target->table == table;
  }
};

struct SystemRows final : GlobalTableFunctionState {
  std::vector<SystemTable::Row> rows;
  idx_t next = 0;
};

LogicalType TypeOf(SystemTable::Type type) {
  switch (type) {
    case SystemTable::Type::kInteger: return LogicalType::BIGINT;
    case SystemTable::Type::kReal: return LogicalType::DOUBLE;
    case SystemTable::Type::kBoolean: return LogicalType::BOOLEAN;
    case SystemTable::Type::kTime: return LogicalType::TIMESTAMP_TZ;
    case SystemTable::Type::kTexts: return LogicalType::LIST(LogicalType::VARCHAR);
    default: return LogicalType::VARCHAR;
  }
}

/// A failed statement's text may hold any bytes.
Value TextValue(string text) {
  if (!Utf8Proc::IsValid(text.data(), text.size())) Utf8Proc::MakeValid(text.data(), text.size());
  return {std::move(text)};
}

Value ToValue(const SystemTable::Value& value, SystemTable::Type type) {
  const Overloaded convert{[](std::monostate) { return Value(); },
                           [](const std::string& text) { return TextValue(text); },
                           [&](int64_t number) {
                             return type == SystemTable::Type::kTime
                                        ? Value::TIMESTAMPTZ(timestamp_tz_t(Timestamp::FromEpochMs(number)))
                                        : Value::BIGINT(number);
                           },
                           [](double real) { return Value::DOUBLE(real); },
                           [](bool truth) { return Value::BOOLEAN(truth); },
                           [](const std::vector<std::string>& texts) {
                             vector<Value> items;
                             std::ranges::transform(texts, std::back_inserter(items), TextValue);
                             return Value::LIST(LogicalType::VARCHAR, std::move(items));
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
  SystemEntry(SchemaCatalogEntry& owner, CreateTableInfo& info, const SystemTable& table)
      : TableCatalogEntry(owner.catalog, owner, info), table_(table) {}

  using TableCatalogEntry::GetScanFunction;
  TableFunction GetScanFunction(ClientContext& context, unique_ptr<FunctionData>& bind_data) override {
    auto target = make_uniq<SystemTarget>();
    target->table = &table_;
    target->entry = this;
    target->Enrol(context);
    bind_data = std::move(target);
    return SystemScan();
  }

  unique_ptr<BaseStatistics> GetStatistics(ClientContext& /*context*/, column_t /*column*/) override { return nullptr; }
  TableStorageInfo GetStorageInfo(ClientContext& /*context*/) override { return {}; }
  virtual_column_map_t GetVirtualColumns() const override { return {}; }
  vector<column_t> GetRowIdColumns() const override { return {}; }

 private:
  const SystemTable& table_;
};

}  // namespace

std::shared_ptr<CatalogEntry> MakeSystemEntry(SchemaCatalogEntry& schema, const SystemTable& table) {
  CreateTableInfo info(schema, table.name);
  for (const auto& [name, type] : table.columns) info.columns.AddColumn(ColumnDefinition(name, TypeOf(type)));
  return std::make_shared<SystemEntry>(schema, info, table);
}

const TableFunction& SystemScan() {
  static const TableFunction kScan = [] {
    TableFunction scan("lake_system_scan", {}, Scan);
    CopyableScan::Support(scan);
    scan.init_global = [](ClientContext& context,
                          TableFunctionInitInput& input) -> unique_ptr<GlobalTableFunctionState> {
      auto state = make_uniq<SystemRows>();
      const SystemTable& table = *input.bind_data->Cast<SystemTarget>().table;
      LakeTransaction& transaction = LakeTransaction::Of(context);
      const auto is_fresh = [&](const catalog::Reflection& each) { return transaction.lake().IsFresh(context, each); };
      state->rows = WithDuckErrors([&] { return table.rows({transaction.State(), is_fresh}); });
      return state;
    };
    // On the thread that holds the transaction.
    scan.global_initialization = TableFunctionInitialization::INITIALIZE_ON_SCHEDULE;
    scan.get_bind_info = [](optional_ptr<FunctionData> data) { return BindInfo(*data->Cast<SystemTarget>().entry); };
    return scan;
  }();
  return kScan;
}

}  // namespace mirrorlake::engine
