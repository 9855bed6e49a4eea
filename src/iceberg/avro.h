#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// The part of Avro's object container format that Iceberg's manifests use.
namespace mirrorlake::iceberg::avro {

struct Datum;
struct Member;
using Array = std::vector<Datum>;
/// A record's fields by Iceberg field id, as names and positions vary between writers.
using Record = std::vector<Member>;

/// Booleans, ints and longs are integers; strings, bytes and fixeds are strings.
struct Datum {
  std::variant<std::monostate, std::int64_t, double, std::string, Array, Record> value;

  bool IsNull() const;
  /// A record's field; null if it has none with this id.
  const Datum& Field(int id) const;
  /// These throw `kCorrupt` if the datum is of another type, but a null array is an empty one.
  std::int64_t Integer() const;
  const std::string& Bytes() const;
  const Array& Items() const;
};

struct Member {
  int field_id = 0;
  Datum datum;
};

using Header = std::map<std::string, std::string>;

/// A whole file of `records`, whose fields are found by the `field-id`s in `schema`.
std::string Write(const nlohmann::json& schema, Header header, const std::vector<Datum>& records);

Header ReadHeader(std::string_view file);
/// Calls `visit` with each record of a file. Throws `kCorrupt` for any damage that it meets.
void Read(std::string_view file, const std::function<void(const Datum&)>& visit);

}  // namespace mirrorlake::iceberg::avro
