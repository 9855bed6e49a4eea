#include <fstream>

#include "iceberg/table.h"
#include "support.h"

namespace mirrorlake::iceberg {
namespace {

using namespace std::string_literals;

TableMetadata Sales() {
  const Type tags{.kind = TypeKind::kList, .fields = {{.name = "element", .type = {.kind = TypeKind::kString}}}};
  TableMetadata table{
      .schema = {.columns = {{.name = "unit price", .type = {.kind = TypeKind::kDecimal, .width = 9, .scale = 2}},
                             {.name = "tags", .type = tags},
                             {.name = "city", .type = {.kind = TypeKind::kString}, .required = true}}}};
  table.last_column_id = AssignFieldIds(table.schema.columns);
  table.PartitionBy(table.schema.columns[0], Transform::Parse("truncate[100]"));
  table.PartitionBy(table.schema.columns[2], {});
  table.sort_order = {FieldId{3}};
  return table;
}

DataFile FileOf(std::string path, std::int64_t rows) {
  return {.path = std::move(path),
          .partition = {Int128{-100} * rows, std::nullopt},
          .rows = rows,
          .bytes = 10,
          .metrics = {{FieldId{3}, {.null_count = 0, .lower = "Bern"s, .upper = "Zürich"s}}}};
}

/// A table to which files of 1, 2, ... rows were appended one by one.
std::shared_ptr<const Table> Build(const Path& parent, int appends) {
  StagedFiles staged(LocalFileSystem());
  auto table = Table::Plan(LocalFileSystem(), staged, parent, Sales());
  for (int rows = 1; rows <= appends; ++rows)
    table = table->Append(staged, {FileOf(table->NewDataFileUri(), rows)}, {});
  staged.Keep();
  return table;
}

TEST(TableMetadata, RoundTrips) {
  const TableMetadata read = TableMetadata::FromJson(Sales().ToJson());
  EXPECT_EQ(read.ToJson(), Sales().ToJson());
  EXPECT_EQ(read.schema.columns.at(0).type.Name(), "decimal(9,2)");
  EXPECT_EQ(read.schema.columns.at(1).type.fields.at(0).id, FieldId{4});
  EXPECT_EQ(read.partitioning.at(0).name, "unit_price_truncate");
  EXPECT_EQ(read.partitioning.at(1).id, 1001);
  EXPECT_TRUE(Fails(ErrorKind::kUnsupported, "version 3", [] { TableMetadata::FromJson(R"({"format-version":3})"); }));
}

TEST(Manifest, KeepsPartitionsMetricsAndSequenceNumbers) {
  const Snapshot snapshot{.id = SnapshotId{77}, .sequence_number = 5};
  std::vector<DataFile> files = {FileOf("old", 1), FileOf("new", 2)};
  files[0].snapshot = SnapshotId{11};
  files[0].sequence_number = 3;
  ManifestFile written;
  const std::string bytes = WriteManifest(Sales(), snapshot, files, written);

  const ManifestFile entry = ReadManifestList(WriteManifestList(snapshot, {written})).at(0);
  EXPECT_EQ(std::tuple(entry.min_sequence_number, entry.existing_rows, entry.added_rows), std::tuple(3, 1, 2));
  EXPECT_EQ(entry.partitions.at(0).lower, "\xff\x38");
  EXPECT_TRUE(entry.partitions.at(1).contains_null);

  const std::vector<DataFile> read = ReadManifest(Sales(), entry, bytes);
  EXPECT_EQ(std::tuple(read.at(0).snapshot, read.at(0).sequence_number), std::tuple(SnapshotId{11}, 3));
  EXPECT_EQ(std::tuple(read.at(1).snapshot, read.at(1).sequence_number), std::tuple(SnapshotId{77}, 5));
  EXPECT_TRUE(read[1].partition == files[1].partition);
  const ColumnMetrics& city = read[1].metrics.at(FieldId{3});
  EXPECT_TRUE(city.null_count == 0 && !city.nan_count && city.upper == Scalar("Zürich"));
}

TEST(Table, AppendsKeepFileOrderInFewManifests) {
  const TemporaryFolder folder;
  const auto table = Table::Open(LocalFileSystem(), Build(folder / "lake", 23)->metadata_file());
  EXPECT_EQ(table->rows(), 23 * 24 / 2);
  EXPECT_EQ(table->bytes(), 230);
  ASSERT_EQ(table->DataFiles().size(), 23);
  for (std::int64_t n = 1; const DataFile* file : table->DataFiles()) {
    EXPECT_EQ(file->rows, n);
    EXPECT_EQ(file->sequence_number, n++);
  }
  const Path list = table->Locate(table->metadata().snapshots.back().manifest_list);
  EXPECT_EQ(ReadManifestList(LocalFileSystem().Read(list)).size(), 4);  // 16 + 4 + 2 + 1 files.

  StagedFiles staged(LocalFileSystem());
  EXPECT_EQ(table->Append(staged, {}, {{"a", "b"}})->data_version(), table->data_version());
  EXPECT_NE(table->Append(staged, {FileOf("more", 1)}, {})->data_version(), table->data_version());
}

TEST(Table, OpensAndGrowsWhereItWasMoved) {
  const TemporaryFolder folder;
  const Path inside = Build(folder / "old", 2)->metadata_file().lexically_relative(folder / "old");
  std::filesystem::rename(folder / "old", folder / "new");
  const auto moved = Table::Open(LocalFileSystem(), folder / "new" / inside);
  EXPECT_EQ(moved->Locate(moved->DataFiles().at(0)->path).parent_path(),
            folder / "new" / moved->metadata().uuid / "data");
  StagedFiles staged(LocalFileSystem());
  const auto grown = moved->Append(staged, {FileOf(moved->NewDataFileUri(), 4)}, {});
  EXPECT_EQ(Table::Open(LocalFileSystem(), grown->metadata_file())->DataFiles().size(), 3);
  EXPECT_FALSE(std::filesystem::exists(folder / "old"));
}

TEST(Table, NamesAFileThatWasCutAnywhere) {
  const TemporaryFolder folder;
  const auto table = Build(folder / "lake", 1);
  for (const auto& entry : std::filesystem::directory_iterator(table->metadata_file().parent_path())) {
    const std::string whole = LocalFileSystem().Read(entry.path());
    for (std::size_t size = whole.size(); size-- > 0;) {
      std::filesystem::resize_file(entry.path(), size);
      ASSERT_TRUE(Fails(ErrorKind::kCorrupt, entry.path().string(),
                        [&] { Table::Open(LocalFileSystem(), table->metadata_file())->DataFiles(); }))
          << "cut to " << size;
    }
    std::ofstream(entry.path()) << whole;
  }
}

}  // namespace
}  // namespace mirrorlake::iceberg
