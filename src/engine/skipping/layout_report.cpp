#include "engine/skipping/layout_report.h"

#include "engine/common/scalars.h"
#include "engine/skipping/table_layout.h"
#include "layout/filter_text.h"

namespace mirrorlake::engine {
namespace {

std::optional<string> LiteralOf(const algebra::Type& type, const Scalar& scalar) {
  const std::optional<Value> value = FromScalar(ToDuck(type), scalar);
  if (!value) return std::nullopt;
  const bool is_bare = value->type().IsNumeric() || type.kind == algebra::TypeKind::kBoolean;
  return is_bare ? value->ToString() : Value(value->ToString()).ToSQLString();
}

}  // namespace

std::optional<LayoutReport> ReportLayout(ClientContext& context, const LakeTable& table) {
  if (table.iceberg().metadata().LayoutFile() == nullptr) return std::nullopt;
  const std::shared_ptr<const TableLayout> current = TableLayout::Of(context, table);
  if (!current) return LayoutReport{.method = "damaged", .files_without_bits = std::ssize(table.iceberg().DataFiles())};
  const layout::Learned& learned = current->learned();
  const layout::Meaning meaning = current->MeaningIn(context);
  LayoutReport report{.id = meaning.layout.Hex(),
                      .method = learned.method == layout::Method::kWarp ? "warp" : "tree",
                      .block_rows = static_cast<int64_t>(learned.block_rows)};
  std::vector<std::shared_ptr<const layout::FileBits>> files;
  for (const iceberg::DataFile* file : table.iceberg().DataFiles()) {
    if (auto bits = current->BitsOf(context, table, *file)) {
      report.blocks += std::ssize(bits->block_rows);
      files.push_back(std::move(bits));
    }
    if (current->LacksBits(context, table, *file)) ++report.files_without_bits;
  }
  for (const layout::Query& query : learned.queries) report.queries += query.weight;
  const iceberg::Properties& properties = table.iceberg().metadata().properties;
  if (const auto share = properties.find(iceberg::kLayoutShareProperty);
      share != properties.end() && !share->second.empty())
    report.share_when_built = std::strtod(share->second.c_str(), nullptr);
  report.share_now = layout::ShareScanned(learned, meaning, files, table.iceberg().stored_rows());
  for (const layout::Feature& feature : learned.features) {
    const layout::Probe probe(learned, meaning, {feature.terms});
    int64_t skipped = report.blocks;
    for (const auto& file : files) skipped -= std::popcount(probe.Survivors(*file));
    report.features.push_back(
        {layout::ToText(feature.terms, current->subjects(), learned.scales, LiteralOf), feature.weight, skipped});
  }
  return report;
}

}  // namespace mirrorlake::engine
