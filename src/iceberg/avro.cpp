#include "iceberg/avro.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "base/error.h"
#include "base/ids.h"
#include "iceberg/values.h"

namespace mirrorlake::iceberg::avro {
namespace {

using nlohmann::json;

constexpr std::string_view kMagic = "Obj\x01";
constexpr std::size_t kSyncSize = 16;
constexpr int kMaxDepth = 32;
constexpr std::size_t kMaxBlockBytes = std::size_t{1} << 30;

[[noreturn]] void Damaged(std::string_view how) { throw Error(ErrorKind::kCorrupt, std::string(how)); }

template <class T>
const T& As(const Datum& datum) {
  if (const T* value = std::get_if<T>(&datum.value)) return *value;
  Damaged("a field is missing or of the wrong type");
}

/// A parsed schema.
struct Node {
  enum class Kind : std::uint8_t { kNull, kBoolean, kLong, kFloat, kDouble, kBytes, kFixed, kArray, kRecord, kUnion };
  Kind kind = Kind::kNull;
  std::size_t size = 0;
  int field_id = -1;
  std::vector<Node> children;
};
using enum Node::Kind;

/// Of the `fixed` types so far. A second use of one gives only its name.
using FixedSizes = std::map<std::string, std::size_t>;

Node Compile(const json& schema, FixedSizes& sizes, int depth) {
  if (depth > kMaxDepth) Damaged("its schema is nested too deeply");
  if (schema.is_array()) {
    Node node{.kind = kUnion};
    for (const json& branch : schema) node.children.push_back(Compile(branch, sizes, depth + 1));
    return node;
  }
  if (schema.is_string() && sizes.contains(schema)) return {.kind = kFixed, .size = sizes[schema]};
  static const std::map<std::string, Node::Kind> kKinds = {
      {"null", kNull},   {"boolean", kBoolean}, {"int", kLong},     {"long", kLong},
      {"float", kFloat}, {"double", kDouble},   {"bytes", kBytes},  {"string", kBytes},
      {"fixed", kFixed}, {"array", kArray},     {"record", kRecord}};
  const auto kind = kKinds.find(schema.is_object() ? schema.at("type") : schema);
  if (kind == kKinds.end()) Damaged("its schema has a type that manifests do not use");
  Node node{.kind = kind->second};
  if (node.kind == kFixed) sizes[schema.value("name", "")] = node.size = schema.at("size");
  if (node.kind == kArray) node.children.push_back(Compile(schema.at("items"), sizes, depth + 1));
  if (node.kind == kRecord) {
    for (const json& field : schema.at("fields")) {
      node.children.push_back(Compile(field.at("type"), sizes, depth + 1));
      node.children.back().field_id = field.value("field-id", -1);
    }
  }
  return node;
}

Node Compile(const json& schema) {
  FixedSizes sizes;
  return Compile(schema, sizes, 0);
}

struct Encoder {
  std::string out;

  void Long(std::int64_t value) {
    auto bits = (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
    for (; bits >= 0x80; bits >>= 7) out.push_back(static_cast<char>(bits | 0x80));
    out.push_back(static_cast<char>(bits));
  }

  void Bytes(std::string_view bytes) {
    Long(std::ssize(bytes));
    out.append(bytes);
  }

  void Value(const Node& node, const Datum& datum) {
    switch (node.kind) {
      case kNull: return;
      case kBoolean: out.push_back(static_cast<char>(datum.Integer())); return;
      case kLong: Long(datum.Integer()); return;
      case kFloat: out += EncodeValue({.kind = TypeKind::kFloat}, As<double>(datum)); return;
      case kDouble: out += EncodeValue({.kind = TypeKind::kDouble}, As<double>(datum)); return;
      case kBytes: Bytes(datum.Bytes()); return;
      case kFixed: out += datum.Bytes(); return;
      case kArray:
        if (!datum.Items().empty()) Long(std::ssize(datum.Items()));
        for (const Datum& item : datum.Items()) Value(node.children.front(), item);
        Long(0);
        return;
      case kRecord:
        for (const Node& field : node.children) Value(field, datum.Field(field.field_id));
        return;
      case kUnion:  // Iceberg's only unions are ["null", T].
        Long(datum.IsNull() ? 0 : 1);
        if (!datum.IsNull()) Value(node.children.back(), datum);
    }
  }
};

struct Decoder {
  std::string_view in;

  std::string_view Take(std::size_t size) {
    if (size > in.size()) Damaged("it ends too soon");
    const std::string_view taken = in.substr(0, size);
    in.remove_prefix(size);
    return taken;
  }

  std::int64_t Long() {
    std::uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(Take(1).front());
      bits |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<std::int64_t>((bits >> 1) ^ (0 - (bits & 1)));
    }
    Damaged("a number is too long");
  }

  std::string_view Bytes() { return Take(static_cast<std::size_t>(Long())); }

  /// Every item must take up bytes, so that a forged count cannot cost more than the file's size.
  template <class ReadItem>
  void Repeat(std::uint64_t count, const ReadItem& read_item) {
    for (; count > 0; --count) {
      const std::size_t before = in.size();
      read_item();
      if (in.size() == before) Damaged("it has items of no size");
    }
  }

  /// Arrays and maps come in runs. A negative count is followed by the run's size in bytes.
  template <class ReadItem>
  void Runs(const ReadItem& read_item) {
    while (const std::int64_t count = Long()) {
      if (count < 0) Long();
      Repeat(count < 0 ? 0 - static_cast<std::uint64_t>(count) : static_cast<std::uint64_t>(count), read_item);
    }
  }

  Datum Value(const Node& node) {
    switch (node.kind) {
      case kNull: return {};
      case kBoolean: return {std::int64_t{Take(1).front() != 0 ? 1 : 0}};
      case kLong: return {Long()};
      case kFloat:
      case kDouble:
        return {std::get<double>(DecodeValue({.kind = TypeKind::kDouble}, Take(node.kind == kFloat ? 4 : 8)))};
      case kBytes: return {std::string(Bytes())};
      case kFixed: return {std::string(Take(node.size))};
      case kArray: {
        Array items;
        Runs([&] { items.push_back(Value(node.children.front())); });
        return {std::move(items)};
      }
      case kRecord: {
        Record fields;
        fields.reserve(node.children.size());
        for (const Node& field : node.children) fields.emplace_back(field.field_id, Value(field));
        return {std::move(fields)};
      }
      case kUnion: break;
    }
    const auto branch = static_cast<std::size_t>(Long());
    if (branch >= node.children.size()) Damaged("a union has no such branch");
    return Value(node.children[branch]);
  }
};

/// Runs bytes through a zlib stream that is set up for raw deflate, in either direction.
std::string Pump(z_stream& stream, std::string_view in, int (*step)(z_streamp, int), int (*end)(z_streamp)) {
  const std::unique_ptr<z_stream, int (*)(z_streamp)> closer(&stream, end);
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = static_cast<uInt>(in.size());
  std::string out;
  std::array<char, 16384> buffer{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    status = step(&stream, Z_FINISH);
    const bool wants_room = status == Z_BUF_ERROR && stream.avail_out == 0;
    if (status != Z_OK && status != Z_STREAM_END && !wants_room) Damaged("a block cannot be decompressed");
    out.append(buffer.data(), buffer.size() - stream.avail_out);
    if (out.size() > kMaxBlockBytes) Damaged("a block is larger than 1 GiB");
  }
  return out;
}

std::string Deflate(std::string_view bytes) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  return Pump(stream, bytes, deflate, deflateEnd);
}

std::string Inflate(std::string_view bytes) {
  z_stream stream{};
  inflateInit2(&stream, -MAX_WBITS);
  return Pump(stream, bytes, inflate, inflateEnd);
}

Node CompileStored(const std::string& schema) {
  try {
    return Compile(json::parse(schema));
  } catch (const json::exception&) {
    Damaged("its schema is not valid");
  }
}

Header TakeHeader(Decoder& container) {
  if (!container.in.starts_with(kMagic)) Damaged("it is not an Avro file");
  container.Take(kMagic.size());
  Header header = {{"avro.codec", "null"}};
  container.Runs([&] {
    const std::string key(container.Bytes());
    header[key] = container.Bytes();
  });
  return header;
}

}  // namespace

bool Datum::IsNull() const { return std::holds_alternative<std::monostate>(value); }

const Datum& Datum::Field(int id) const {
  static const Datum kAbsent;
  const auto& fields = As<Record>(*this);
  const auto field = std::ranges::find(fields, id, &Member::field_id);
  return field == fields.end() ? kAbsent : field->datum;
}

std::int64_t Datum::Integer() const { return As<std::int64_t>(*this); }

const std::string& Datum::Bytes() const { return As<std::string>(*this); }

const Array& Datum::Items() const {
  static const Array kEmpty;
  return IsNull() ? kEmpty : As<Array>(*this);
}

std::string Write(const json& schema, Header header, const std::vector<Datum>& records) {
  constexpr std::size_t kBlockBytes = 1 << 20;
  header["avro.schema"] = schema.dump();
  header["avro.codec"] = "deflate";
  const std::string sync = ToLittleEndian(NewRandomId(), kSyncSize / 2) + ToLittleEndian(NewRandomId(), kSyncSize / 2);

  Encoder file{std::string(kMagic)};
  file.Long(std::ssize(header));
  for (const auto& [key, value] : header) {
    file.Bytes(key);
    file.Bytes(value);
  }
  file.Long(0);
  file.out += sync;

  const Node root = Compile(schema);
  for (auto record = records.begin(); record != records.end();) {
    const auto first = record;
    Encoder block;
    while (record != records.end() && block.out.size() < kBlockBytes) block.Value(root, *record++);
    file.Long(record - first);
    file.Bytes(Deflate(block.out));
    file.out += sync;
  }
  return std::move(file.out);
}

Header ReadHeader(std::string_view file) {
  Decoder container{file};
  return TakeHeader(container);
}

void Read(std::string_view file, const std::function<void(const Datum&)>& visit) {
  Decoder container{file};
  Header header = TakeHeader(container);
  const std::string_view sync = container.Take(kSyncSize);
  const std::string& codec = header["avro.codec"];
  if (codec != "null" && codec != "deflate") Fail(ErrorKind::kUnsupported, "Avro codec {} is not supported", codec);

  const Node root = CompileStored(header["avro.schema"]);
  while (!container.in.empty()) {
    const auto count = static_cast<std::uint64_t>(container.Long());
    const std::string_view stored = container.Bytes();
    if (container.Take(kSyncSize) != sync) Damaged("a block does not end with the file's marker");
    const std::string bytes = codec == "deflate" ? Inflate(stored) : std::string(stored);
    Decoder block{bytes};
    block.Repeat(count, [&] { visit(block.Value(root)); });
    if (!block.in.empty()) Damaged("a block is longer than its records");
  }
}

}  // namespace mirrorlake::iceberg::avro
