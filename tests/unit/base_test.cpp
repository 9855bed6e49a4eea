#include <thread>

#include "base/digest.h"
#include "base/disk_cache.h"
#include "base/pins.h"
#include "base/scalar.h"
#include "base/staged_files.h"
#include "base/text.h"
#include "support.h"

namespace mirrorlake {
namespace {

using std::filesystem::exists;

TEST(Text, QuotesAndFoldsOnlyAscii) {
  EXPECT_EQ(Quote("it's", '\''), "'it''s'");
  EXPECT_EQ(QuoteName("a\"b"), R"("a""b")");
  EXPECT_EQ(Lowercase("ÄbC_1"), "Äbc_1");
  EXPECT_TRUE(EqualsIgnoringCase("Select", "SELECT"));
  EXPECT_FALSE(EqualsIgnoringCase("ä", "Ä"));
  EXPECT_EQ(FirstCodePoints("aé日😀z", 4), "aé日😀");
  EXPECT_EQ(FirstCodePoints("aé", 9), "aé");
}

TEST(Scalar, DivisionRoundsDown) {
  EXPECT_EQ(FloorDivide(7, 2), 3);
  EXPECT_EQ(FloorDivide(-7, 2), -4);
  EXPECT_EQ(FloorDivide(-8, 2), -4);
}

TEST(Digest, IsXxh128AndKeepsPartsApart) {
  // Digests are stored, so the function is part of the lake's format.
  EXPECT_EQ(Digest::Of("").Hex(), "99aa06d3014798d86001c324468d497f");
  EXPECT_EQ(DigestOf("ab", 1), DigestOf(std::string("ab"), 1));
  EXPECT_NE(DigestOf("ab", "c"), DigestOf("a", "bc"));
}

TEST(Ids, UuidsAreOfVersionFour) {
  const std::string uuid = NewUuid();
  ASSERT_EQ(uuid.size(), 36);
  EXPECT_EQ(uuid.substr(13, 2), "-4");
  EXPECT_EQ(uuid.find_first_of("89ab", 19), 19);
  EXPECT_NE(uuid, NewUuid());
}

TEST(FileSystem, WritesOnceAndNamesTheFileAtFault) {
  const TemporaryFolder folder;
  FileSystem& files = LocalFileSystem();
  const std::string bytes("a\0b", 3);
  files.Write(folder / "x/y/file", bytes);
  EXPECT_TRUE(Fails(ErrorKind::kIo, "file: File exists", [&] { files.Write(folder / "x/y/file", "other"); }));
  EXPECT_EQ(files.Read(folder / "x/y/file"), bytes);
  EXPECT_TRUE(Fails(ErrorKind::kIo, "missing: No such file", [&] { files.Read(folder / "missing"); }));
}

TEST(StagedFiles, AreRemovedUnlessKeptAndPinnedMeanwhile) {
  const TemporaryFolder folder;
  const auto pins = PinsIn(folder / "pins");
  Path kept;
  {
    StagedFiles staged(LocalFileSystem(), *pins);
    kept = staged.Write(folder / "old/data", "", ".txt", "1");
    staged.Keep();
    staged.OwnFolder(folder / "table");
    staged.Write(folder / "table", "", ".txt", "2");
    EXPECT_EQ(pins->Held(), std::set{StagedFiles::PinOf(*FileStamp::Of(kept))});
  }
  EXPECT_FALSE(exists(folder / "table"));
  EXPECT_EQ(ReadChecked(LocalFileSystem(), kept), "1");
  EXPECT_TRUE(pins->Held().empty());
}

TEST(FileStamp, IsOnlyOnAFileWhereWeWroteIt) {
  const Path ours = FileStamp{.writer = 7, .serial = 2, .checksum = 9}.NameIn("/lake/tables/a/data", "snap-", ".x.y");
  EXPECT_EQ(FileStamp::Of("/moved/a/data" / ours.filename())->checksum, 9);
  EXPECT_FALSE(FileStamp::Of("/lake/tables/b/data" / ours.filename()));
  for (std::size_t i = 0; i < ours.filename().string().size(); ++i) {
    std::string name = ours.filename();
    name[i] = name[i] == '1' ? '2' : '1';
    EXPECT_FALSE(FileStamp::Of(ours.parent_path() / name)) << name;
  }
}

TEST(DiskCache, DropsWhatWasUsedLongestAgo) {
  const TemporaryFolder folder;
  DiskCache cache(folder / "cache", 10'000);
  const std::string value(900, 'x');
  for (int key = 0; key < 30; ++key) {
    cache.Put(std::to_string(key), value);
    // Files' times are only as fine as the kernel's ticks.
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    ASSERT_EQ(cache.Find("0"), value);
  }
  EXPECT_EQ(cache.Find("29"), value);
  EXPECT_EQ(cache.Find("1"), std::nullopt);
  EXPECT_LE(LocalFileSystem().List(folder / "cache").size(), 10);
}

TEST(Pins, ShowToOtherHoldersUntilTheLastCopyEnds) {
  const TemporaryFolder folder;
  const auto ours = PinsIn(folder / "pins");
  const auto theirs = PinsIn(folder / "pins");
  const Pins::Key name = Pins::KeyOf("name");
  std::vector<Pin> pins = {theirs->Hold(0), theirs->Hold(1), ours->Hold(2), theirs->Hold(name), theirs->Hold(name)};
  pins.pop_back();
  EXPECT_EQ(ours->Held(), (std::set<Pins::Key>{0, 1, 2, name}));
  pins.resize(1);
  EXPECT_EQ(ours->Held(), std::set<Pins::Key>{0});
}

}  // namespace
}  // namespace mirrorlake
