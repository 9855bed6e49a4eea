#include "engine/offload/staging.h"

#include <parquet_reader.hpp>

#include "engine/catalog/lake_transaction.h"
#include "engine/offload/table_views.h"

namespace mirrorlake::engine {
namespace {

OpenLake& LakeOf(ClientContext& context) { return LakeTransaction::Of(context).lake(); }

}  // namespace

Staging::Staging(ClientContext& context, const string& engine)
    : files_(LakeOf(context).storage().files),
      staged_(files_, LakeOf(context).catalog().pins()),
      folder_(staged_.NameFolder(LakeOf(context).storage().root / kStagingFolder)) {
  const catalog::Engine named = catalog::EngineNamed(LakeOf(context).catalog().store().GetEngines(), engine);
  spark::Endpoint endpoint = spark::Endpoint::At(named.url);
  endpoint.token = named.Token();
  connection_ = spark::Connect(endpoint, [&context] { return context.interrupted.load(); });
}

Staging::~Staging() {
  connection_ = nullptr;
  std::error_code left_to_a_vacuum;
  try {
    for (const mirrorlake::FileSystem::Entry& file : files_.List(folder_)) files_.Discard(file.path);
    if (!IsRemote(folder_.native())) std::filesystem::remove_all(folder_, left_to_a_vacuum);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

std::vector<Path> Staging::Run(const string& query) {
  const Path folder = folder_ / std::to_string(++queries_);
  connection_->Write(query, HadoopPath(folder));
  std::vector<Path> parts;
  for (const auto& [path, bytes] : files_.List(folder)) {
    if (path.parent_path() == folder && path.extension() == ".parquet") parts.push_back(path);
  }
  // It writes one even for no rows.
  if (parts.empty())
    Fail(ErrorKind::kIo, "What Spark wrote is not in {}: it must see the same storage there", folder.string());
  // Their numbers are padded only up to five digits.
  std::ranges::sort(parts, {}, [](const Path& part) { return std::pair(part.native().size(), part); });
  return parts;
}

struct StagedReader::Parts {
  ClientContext& context;
  ParquetReader reader;
  ParquetReaderScanState state{};
  DataChunk stored;
};

StagedReader::StagedReader(ClientContext& context, const Path& file)
    : parts_(new Parts{context, ParquetReader(context, file.string(), ParquetOptions())}) {
  ParquetReader& reader = parts_->reader;
  vector<LogicalType> types;
  for (const MultiFileColumnDefinition& column : reader.columns) {
    reader.column_ids.push_back(MultiFileLocalColumnId(types.size()));
    reader.column_indexes.emplace_back(types.size());
    types.push_back(column.type);
  }
  vector<idx_t> groups(reader.NumRowGroups());
  std::ranges::iota(groups, 0);
  reader.InitializeScan(context, parts_->state, std::move(groups));
  parts_->stored.Initialize(context, types);
}

StagedReader::~StagedReader() = default;

idx_t StagedReader::rows() const { return parts_->reader.NumRows(); }

bool StagedReader::Next(DataChunk& rows) {
  DataChunk& stored = parts_->stored;
  for (stored.Reset(); stored.size() == 0;) {
    if (this->rows() == 0 || parts_->state.finished) return false;
    parts_->reader.Scan(parts_->context, parts_->state, stored);
  }
  for (idx_t i = 0; i < rows.ColumnCount(); ++i)
    VectorOperations::Cast(parts_->context, stored.data[i], rows.data[i], stored.size());
  rows.SetCardinality(stored.size());
  return true;
}

}  // namespace mirrorlake::engine
