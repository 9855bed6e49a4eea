#pragma once

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>

#include "engine/common/statement_state.h"

namespace mirrorlake::engine {

/// The bind data of a scan that survives the optimizer's copies of a plan. Equal scans serialize alike.
struct CopyableScan : FunctionData {
  idx_t ticket = 0;

  /// To be called once the data is complete.
  void Enrol(ClientContext& context) {
    auto& known = CurrentStatement(context).bound_scans;
    const auto same = std::ranges::find_if(known, [&](const auto& other) { return Equals(*other); });
    ticket = static_cast<idx_t>(same - known.begin());
    if (same == known.end()) known.push_back(Copy());
  }

  /// The function must also be registered, as a copy looks it up by name.
  static void Support(TableFunction& function) {
    constexpr field_id_t kTicket = 100;
    function.bind = [](ClientContext&, TableFunctionBindInput& input, vector<LogicalType>&,
                       vector<string>&) -> unique_ptr<FunctionData> {
      throw BinderException("%s cannot be called; select from the table instead", input.table_function.name);
    };
    function.serialize = [](Serializer& out, optional_ptr<FunctionData> data, const TableFunction&) {
      out.WriteProperty(kTicket, "ticket", data->Cast<CopyableScan>().ticket);
    };
    function.deserialize = [](Deserializer& in, TableFunction&) {
      const auto position = in.ReadProperty<idx_t>(kTicket, "ticket");
      return CurrentStatement(in.Get<ClientContext&>()).bound_scans.at(position)->Copy();
    };
  }
};

}  // namespace mirrorlake::engine
