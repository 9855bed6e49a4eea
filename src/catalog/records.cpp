#include "catalog/records.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace mirrorlake::catalog {

using nlohmann::json;

// NOLINTBEGIN(misc-use-anonymous-namespace): argument-dependent look-up must find these.
NLOHMANN_JSON_SERIALIZE_ENUM(ContentKind, {{ContentKind::kSchema, "schema"},
                                           {ContentKind::kTable, "table"},
                                           {ContentKind::kView, "view"},
                                           {ContentKind::kMacro, "macro"},
                                           {ContentKind::kTableMacro, "table_macro"},
                                           {ContentKind::kType, "type"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ReflectionKind, {{ReflectionKind::kRaw, "raw"},
                                              {ReflectionKind::kAggregation, "aggregation"},
                                              {ReflectionKind::kExternal, "external"}})
NLOHMANN_JSON_SERIALIZE_ENUM(MeasureKind, {{MeasureKind::kCount, "count"},
                                           {MeasureKind::kSum, "sum"},
                                           {MeasureKind::kMin, "min"},
                                           {MeasureKind::kMax, "max"},
                                           {MeasureKind::kVariance, "variance"},
                                           {MeasureKind::kApproximateDistinct, "approximate_distinct"},
                                           {MeasureKind::kExactDistinct, "exact_distinct"}})

static void to_json(json& out, const PartitionTerm& term) {
  out = {{"column", term.column}, {"transform", term.transform.Name()}};
}

static void from_json(const json& in, PartitionTerm& term) {
  term = {.column = in.at("column"), .transform = iceberg::Transform::Parse(in.at("transform").get<std::string>())};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Content, kind, id, schema, name, definition)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Commit, parents, tree, time_us, author, message)
static void to_json(json& out, const WorkloadClause& clause) {
  out = {{"warp", clause.is_warp},
         {"features", clause.features},
         {"block_rows", clause.block_rows},
         {"digest", clause.digest}};
  if (clause.file) out["file"] = *clause.file;
}
static void from_json(const json& in, WorkloadClause& clause) {
  clause = {std::nullopt, in.at("warp"), in.at("features"), in.at("block_rows"), in.at("digest")};
  if (in.contains("file")) clause.file = in.at("file").get<std::string>();
}
static void to_json(json& out, const Layout& layout) {
  out = {{"partition_by", layout.partition_by}, {"sort_by", layout.sort_by}};
  if (layout.workload) out["workload"] = *layout.workload;
}
static void from_json(const json& in, Layout& layout) {
  layout = {in.at("partition_by"), in.at("sort_by")};
  if (in.contains("workload")) layout.workload = in.at("workload").get<WorkloadClause>();
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LayoutUse, rows_scanned, rows_total)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dimension, column, by_day)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measure, column, kinds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReflectionDefinition, kind, display, dimensions, measures, layout, target_key,
                                   trusted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JoinCount, source, table, rows, unmatched_rows, duplicated_rows, unmatched_key,
                                   duplicated_key)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signature, fact, fact_identity.high, fact_identity.low, columns, columns_per_row,
                                   reads_subquery)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Materialization, id, series_ordinal, metadata_file, workload_file,
                                                fingerprint, shape, settings, inputs, signature, joins, built_from,
                                                job_id, created_ms, duration_ms, rows, first_rows, bytes, damaged)

NLOHMANN_JSON_SERIALIZE_ENUM(RefreshDecision::Method, {{RefreshDecision::Method::kFull, "full"},
                                                       {RefreshDecision::Method::kIncremental, "incremental"},
                                                       {RefreshDecision::Method::kNoOp, "no-op"}})
NLOHMANN_JSON_SERIALIZE_ENUM(RefreshRule::Kind, {{RefreshRule::Kind::kUnset, "unset"},
                                                 {RefreshRule::Kind::kOnChange, "on_change"},
                                                 {RefreshRule::Kind::kPeriod, "period"},
                                                 {RefreshRule::Kind::kSchedule, "schedule"},
                                                 {RefreshRule::Kind::kNever, "never"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RefreshDecision, method, reason, started_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RefreshRule, kind, period_ms, schedule, expiry_ms)
static void to_json(json& out, const Policy& policy) {
  out = {{"dataset_id", policy.dataset_id}, {"dataset_key", policy.dataset_key}, {"refresh", policy.refresh}};
  if (policy.max_staleness_ms) out["max_staleness_ms"] = *policy.max_staleness_ms;
  if (!policy.engine.empty()) out["engine"] = policy.engine;
}
static void from_json(const json& in, Policy& policy) {
  policy = {in.at("dataset_id"), in.at("dataset_key"), in.at("refresh")};
  if (in.contains("max_staleness_ms")) policy.max_staleness_ms = in.at("max_staleness_ms").get<std::int64_t>();
  policy.engine = in.value("engine", "");
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Reflection, id, name, dataset_id, dataset_key, definition, enabled,
                                                is_autonomous, created_ms, updated_ms, failures, last_failure,
                                                failed_ms, is_requested, last_refresh, materialization)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Job, id, status, user, chosen_ids, refreshed_ids, query_type, reference,
                                                search_path, query, error, submitted_ms, elapsed_ms, queried_datasets,
                                                reflections, starflake, compensated, staleness_ms, acceleration_note,
                                                rows_returned, rows_scanned, rows_total, blocks_scanned, blocks_skipped,
                                                files_skipped, layouts, engine)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile::Verdict, reflection_id, reflection, reference, dataset_key, outcome, reason,
                                   starflake)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile::Operator, depth, name, detail, estimated_rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile::Scan, name, is_reflection, rows_scanned, rows_total, cells)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, verdicts, plan, scans)

static void to_json(json& out, const Source& source) {
  out = {{"name", source.name}, {"type", NameOf(source.type)}, {"options", source.options}};
}

static void from_json(const json& in, Source& source) {
  source = {in.at("name"), SourceTypeNamed(in.at("type").get<std::string>()), in.at("options")};
}

static void to_json(json& out, const TreeNode& node) {
  out = {{"children", node.children}, {"contents", json::array()}};
  for (const auto& [key, content] : node.contents) out["contents"].push_back(*content);
}

static void from_json(const json& in, TreeNode& node) {
  node.children = in.at("children");
  for (const json& each : in.at("contents")) {
    const auto content = std::make_shared<const Content>(each.get<Content>());
    node.contents[content->Key()] = content;
  }
}
// NOLINTEND(misc-use-anonymous-namespace)

template <class Record>
std::string Encode(const Record& record) {
  return json(record).dump(-1, ' ', false, json::error_handler_t::replace);
}

template <class Record>
Record Decode(std::string_view text) {
  try {
    return json::parse(text).get<Record>();
  } catch (const json::exception& error) {
    Fail(ErrorKind::kCorrupt, "A record in the lake's catalog is damaged: {}", error.what());
  }
}

template std::string Encode(const Commit&);
template std::string Encode(const TreeNode&);
template std::string Encode(const Reflection&);
template std::string Encode(const Policy&);
template std::string Encode(const Job&);
template std::string Encode(const std::vector<JoinCount>&);
template std::string Encode(const Source&);
template Source Decode(std::string_view);
template Job Decode(std::string_view);
template std::string Encode(const Profile&);
template Profile Decode(std::string_view);
template Commit Decode(std::string_view);
template TreeNode Decode(std::string_view);
template Reflection Decode(std::string_view);
template Policy Decode(std::string_view);

}  // namespace mirrorlake::catalog
