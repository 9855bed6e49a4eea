#include <limits>

#include "iceberg/avro.h"
#include "support.h"

namespace mirrorlake::iceberg::avro {
namespace {

using namespace std::string_literals;

constexpr std::string_view kSchema = R"({"type":"record","name":"r","fields":[{"field-id":1,"name":"a","type":"long"},
  {"field-id":2,"name":"b","type":["null","double"]},{"field-id":3,"name":"c","type":{"type":"array","items":"string"}}]})";

std::vector<Datum> ReadAll(std::string_view file) {
  std::vector<Datum> records;
  Read(file, [&](const Datum& record) { records.push_back(record); });
  return records;
}

/// As other writers may make it: not compressed, and with an array that gives its size in bytes.
std::string PlainFile() {
  const std::string sync(16, 'S');
  const std::string length = {static_cast<char>((kSchema.size() * 2) | 0x80), static_cast<char>(kSchema.size() / 64)};
  const std::string record = "\x05\x00\x01\x06\x04hi\x00"s;
  return "Obj\1\2\026avro.schema" + length + std::string(kSchema) + '\0' + sync + "\x02\x10" + record + sync;
}

std::string WrittenFile(int count, std::size_t text_size) {
  std::vector<Datum> records;
  records.reserve(count);
  for (std::int64_t i = 0; i < count; ++i) {
    records.push_back({Record{{1, {std::numeric_limits<std::int64_t>::min() + i}},
                              {2, i % 2 == 0 ? Datum{0.5} : Datum{}},
                              {3, {Array(i % 3, {std::string(text_size, 'x')})}}}});
  }
  return Write(nlohmann::json::parse(kSchema), {}, records);
}

TEST(Avro, RoundTripsOverSeveralBlocks) {
  const std::vector<Datum> records = ReadAll(WrittenFile(3000, 1000));
  ASSERT_EQ(records.size(), 3000);
  EXPECT_EQ(records[0].Field(1).Integer(), std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(std::get<double>(records[0].Field(2).value), 0.5);
  EXPECT_TRUE(records[0].Field(3).Items().empty());
  EXPECT_TRUE(records[2999].Field(2).IsNull());
  EXPECT_EQ(records[2999].Field(3).Items().at(1).Bytes(), std::string(1000, 'x'));
  EXPECT_TRUE(ReadAll(WrittenFile(0, 0)).empty());
}

TEST(Avro, KnowsAFixedTypeByItsName) {
  const auto schema = nlohmann::json::parse(R"({"type":"record","name":"r","fields":[
    {"field-id":1,"name":"a","type":{"type":"fixed","name":"pair","size":2}},{"field-id":2,"name":"b","type":"pair"}]})");
  EXPECT_EQ(ReadAll(Write(schema, {}, {{Record{{1, {"ab"s}}, {2, {"cd"s}}}}})).at(0).Field(2).Bytes(), "cd");
}

TEST(Avro, ReadsOtherWritersEncodings) {
  const std::vector<Datum> records = ReadAll(PlainFile());
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(records[0].Field(1).Integer(), -3);
  EXPECT_EQ(records[0].Field(3).Items().at(0).Bytes(), "hi");
}

TEST(Avro, AnswersDamageOnlyWithItsOwnErrors) {
  const std::vector<std::string> files = {PlainFile(), WrittenFile(20, 3)};
  int refused = 0;
  for (unsigned seed = 0; seed < 10'000; ++seed) {
    Dice dice(seed);
    std::string file = dice.Pick(files);
    const std::size_t at = dice.Below(file.size());
    file.replace(at, dice.Below(seed % 8 == 0 ? file.size() : 3), dice.Below(3), static_cast<char>(dice.Below(256)));
    try {
      ReadAll(file);
    } catch (const Error& error) {
      ASSERT_TRUE(error.kind() == ErrorKind::kCorrupt || error.kind() == ErrorKind::kUnsupported) << "seed " << seed;
      ++refused;
    }
  }
  EXPECT_GT(refused, 7000);
}

}  // namespace
}  // namespace mirrorlake::iceberg::avro
