#include <fstream>

#include "base/text.h"
#include "iceberg/delta.h"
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

DataFile FileOf(const std::string& name, std::int64_t rows) {
  return {{.rows = rows, .metrics = {{FieldId{3}, {.null_count = 0, .lower = "Bern"s, .upper = "Zürich" + name}}}},
          "file:///lake/data/" + name,
          "",
          {Int128{-100} * rows, std::nullopt},
          10};
}

class Tables : public testing::Test {
 protected:
  /// A table to which files of 1, 2, ... rows were appended one by one.
  Table::Ptr Build(int appends) {
    auto table = Table::Plan(LocalFileSystem(), staged, folder / "lake", Sales());
    for (int rows = 1; rows <= appends; ++rows) table = Next(*table, {.added = {FileOf(std::to_string(rows), rows)}});
    return table;
  }

  /// As another process would find it.
  Table::Ptr Next(const Table& table, const FileChanges& changes) {
    return Table::Open(LocalFileSystem(), table.Next(staged, table.metadata(), changes)->metadata_file(), &table);
  }

  TemporaryFolder folder;
  std::unique_ptr<Pins> pins = PinsIn(folder / "pins");
  StagedFiles staged{LocalFileSystem(), *pins};
};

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
  files[1].snapshot = snapshot.id;
  ManifestFile written;
  const std::string bytes = WriteManifest(Sales(), snapshot, files, {FileOf("gone", 9)}, written);

  const ManifestFile entry = ReadManifestList(WriteManifestList(snapshot, {written})).at(0);
  EXPECT_EQ(std::tuple(entry.min_sequence_number, entry.existing_rows, entry.added_rows, entry.removed_rows),
            std::tuple(3, 1, 2, 9));
  EXPECT_EQ(entry.partitions.at(0).lower, "\xff\x38");
  EXPECT_TRUE(entry.partitions.at(1).contains_null);

  const std::vector<DataFile> read = ReadManifest(entry, bytes);
  EXPECT_EQ(std::tuple(read.at(0).snapshot, read.at(0).sequence_number), std::tuple(SnapshotId{11}, 3));
  EXPECT_EQ(std::tuple(read.at(1).snapshot, read.at(1).sequence_number), std::tuple(SnapshotId{77}, 5));
  EXPECT_TRUE(read[1].partition == files[1].partition);
  const ColumnMetrics& city = read[1].metrics.at(FieldId{3});
  EXPECT_TRUE(city.null_count == 0 && !city.nan_count && city.upper == Scalar("Zürichnew"));
}

TEST_F(Tables, AppendsKeepFileOrderInFewManifests) {
  const auto table = Build(23);
  EXPECT_EQ(table->rows(), 23 * 24 / 2);
  EXPECT_EQ(table->bytes(), 230);
  ASSERT_EQ(table->DataFiles().size(), 23);
  for (std::int64_t n = 1; const DataFile* file : table->DataFiles()) {
    EXPECT_EQ(file->rows, n);
    EXPECT_EQ(file->sequence_number, n++);
  }
  EXPECT_EQ(table->manifests().size(), 4);  // 16 + 4 + 2 + 1 files.
  EXPECT_EQ(table->FileOfRow(21).file->rows, 7);
  EXPECT_EQ(Next(*table, {})->data_version(), table->data_version());
  const auto grown = Next(*table, {.added = {FileOf("more", 1)}});
  EXPECT_NE(grown->data_version(), table->data_version());
  EXPECT_EQ(grown->manifests().at(0), table->manifests().at(0));
}

TEST_F(Tables, KnowTheirBoundsWithoutAnyManifest) {
  const auto table = Build(9);
  const auto thinned = Next(*table, {.removed = {table->DataFiles().back()}});
  for (const auto& manifest : table->manifests()) std::filesystem::remove(manifest->path());
  const auto upper = [](const Table& version) {
    return Table::Open(LocalFileSystem(), version.metadata_file())->extent().MetricsOf(FieldId{3}).upper;
  };
  EXPECT_TRUE(upper(*table) == Scalar("Zürich9"));
  EXPECT_TRUE(upper(*thinned) == Scalar("Zürich8"));
}

TEST_F(Tables, ARewriteKeepsTheOrderAndTheDataVersion) {
  const auto table = Build(5);
  const Files files = table->DataFiles();
  const auto compacted = Next(
      *table,
      {.removed = {files[1], files[2]}, .successors = {{files[1]->path, {FileOf("both", 5)}}}, .keeps_rows = true});
  EXPECT_EQ(Join(compacted->DataFiles(), " ", [](const DataFile* file) { return Path(file->path).stem().string(); }),
            "1 both 4 5");
  EXPECT_EQ(compacted->data_version(), table->data_version());
}

TEST_F(Tables, ADeltaStepsOverCompactionsInBothDirections) {
  const auto before = Build(3);
  const auto grown = Next(*before, {.added = {FileOf("new", 10)}});
  const auto compacted =
      Next(*grown, {.added = {FileOf("all", 16)}, .removed = grown->DataFiles(), .keeps_rows = true});
  const auto after = Next(*compacted, {.added = {FileOf("newer", 20)}});
  const auto slices = [](const Delta& delta) {
    return Join(delta.slices(), " ", [](const Slice& slice) {
      return (slice.is_lost ? "-" : "+") + Path(slice.file->path).stem().string();
    });
  };
  EXPECT_EQ(slices(Delta::Between(before, after)), "+new +newer");
  // NOLINTNEXTLINE(readability-suspicious-call-argument): as after a rollback.
  EXPECT_EQ(slices(Delta::Between(after, before)), "-newer -new");
  EXPECT_EQ(slices(Delta::Between(grown, compacted)), "");
  EXPECT_EQ(slices(Delta::Between(before, after).Undone()), "-new +all");
}

TEST_F(Tables, OpenAndGrowWhereTheyWereMoved) {
  const Path inside = Build(2)->metadata_file().lexically_relative(folder / "lake");
  std::filesystem::rename(folder / "lake", folder / "new");
  const auto moved = Table::Open(LocalFileSystem(), folder / "new" / inside);
  EXPECT_EQ(moved->Locate(moved->DataFiles().at(0)->path).parent_path(),
            folder / "new" / moved->metadata().uuid / "data");
  EXPECT_EQ(Next(*moved, {.added = {FileOf("more", 4)}})->DataFiles().size(), 3);
  EXPECT_FALSE(std::filesystem::exists(folder / "lake"));
}

TEST_F(Tables, NameAFileThatWasCutAnywhere) {
  const auto table = Build(1);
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
