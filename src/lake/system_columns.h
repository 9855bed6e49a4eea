#pragma once

#include "engine/system_table.h"

namespace mirrorlake::lake {

using engine::SystemTable;
using engine::SystemView;
using Value = SystemTable::Value;

template <class Item>
struct Column {
  const char* name;
  SystemTable::Type type;
  std::function<Value(const Item&)> value;
};

/// A table with one row for each item, so that a column's name, type and value stand together.
template <class Item>
SystemTable TableOf(std::string name, std::function<std::vector<Item>(const SystemView&)> items,
                    std::vector<Column<Item>> columns) {
  SystemTable table{.name = std::move(name)};
  for (const Column<Item>& column : columns) table.columns.emplace_back(column.name, column.type);
  table.rows = [items = std::move(items), columns = std::move(columns)](const SystemView& view) {
    std::vector<SystemTable::Row> rows;
    for (const Item& item : items(view)) {
      SystemTable::Row& row = rows.emplace_back();
      for (const Column<Item>& column : columns) row.push_back(column.value(item));
    }
    return rows;
  };
  return table;
}

/// Adds columns of Dremio's for which there is nothing to tell. They are NULL, so that its scripts still run.
inline SystemTable WithEmpty(SystemTable table, const std::vector<std::pair<std::string, SystemTable::Type>>& columns) {
  table.columns.insert(table.columns.end(), columns.begin(), columns.end());
  return table;
}

}  // namespace mirrorlake::lake
