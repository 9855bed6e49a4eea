#include "catalog/source.h"

#include <algorithm>
#include <array>
#include <regex>
#include <set>

#include "base/error.h"
#include "base/file_system.h"
#include "base/text.h"

namespace mirrorlake::catalog {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

constexpr std::array<std::string_view, 5> kTypeNames = {"files", "postgres", "sqlite", "iceberg", "nessie"};

/// Those of a source of files are its reader's too, which judges them.
Names OptionsOf(SourceType type) {
  Names names = {"endpoint", "region", "key_id", "secret", "session_token"};
  switch (type) {
    case SourceType::kPostgres:
      return {"host", "port", "database", "user", "password", "sslmode", "sslrootcert", "timeout"};
    case SourceType::kSqlite: return {"path"};
    case SourceType::kIceberg: names.insert({"url", "warehouse", "token", "path", "timeout"}); break;
    case SourceType::kNessie: names.insert({"url", "warehouse", "token", "branch", "timeout"}); break;
    default: break;
  }
  return names;
}

std::string ReadPrivateFile(const Path& path) {
  std::string text = LocalFileSystem().Read(path);
  std::error_code unknown;
  if ((fs::status(path, unknown).permissions() & (fs::perms::group_all | fs::perms::others_all)) != fs::perms::none)
    Fail(ErrorKind::kInvalid, "{0} holds a secret, yet others may use it; run chmod 600 {0}", path.string());
  return text.erase(text.find_last_not_of("\r\n") + 1);
}

void CheckValue(const std::string& option, const std::string& value) {
  static const std::regex kUrl(R"(https?://[^/@?#\s]+(/[^?#\s]*)?)");
  static const std::regex kCount(R"([1-9]\d{0,4})");
  constexpr std::size_t kLongest = 4096;
  if (value.size() > kLongest) Fail(ErrorKind::kInvalid, "The option {} is longer than {} bytes", option, kLongest);
  if ((option == "url" || option == "endpoint") && !std::regex_match(value, kUrl))
    Fail(ErrorKind::kInvalid, "The {} starts with http:// or https://, and has no user, password or query", option);
  if ((option == "port" || option == "timeout") && !std::regex_match(value, kCount))
    Fail(ErrorKind::kInvalid, "The {} is a whole number above zero, not {}", option, value);
}

}  // namespace

std::string_view NameOf(SourceType type) { return kTypeNames.at(static_cast<std::size_t>(type)); }

SourceType SourceTypeNamed(std::string_view name) {
  const auto* const found = std::ranges::find(kTypeNames, Lowercase(name));
  if (found == kTypeNames.end())
    Fail(ErrorKind::kUnsupported, "There is no source type {}; there are {}", name, Join(kTypeNames, ", "));
  return static_cast<SourceType>(found - kTypeNames.begin());
}

bool IsSecretOption(std::string_view option) {
  return option == "password" || option == "secret" || option.ends_with("token");
}

std::string ReadSecret(const std::string& place, const std::string& use) {
  if (place.empty()) return {};
  const std::string where = place.substr(place.find(':') + 1);
  if (place.starts_with("file:")) return ReadPrivateFile(where);
  const char* value = std::getenv(where.c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  if (value == nullptr) Fail(ErrorKind::kIo, "{} from the environment variable {}, which is not set", use, where);
  return value;
}

void RefuseWrite(const std::string& source) {
  Fail(ErrorKind::kUnsupported, "Cannot write to source {}: of all sources, only Nessie takes writes", source);
}

std::string Source::Option(const std::string& option, std::string_view otherwise) const {
  const auto found = options.find(option);
  return found != options.end() ? found->second : std::string(otherwise);
}

std::string Source::Secret(const std::string& option) const {
  return ReadSecret(Option(option), std::format("Source {} takes its {}", name, option));
}

std::int64_t Source::TimeoutSeconds() const { return std::stoi(Option("timeout", "10")); }

void Source::Complete() {
  static const std::regex kName("[a-z_][a-z0-9_]{0,62}");
  static const Names kTaken = {"lake", "main", "sys", "temp", "system", "information_schema", "pg_catalog"};
  if (!std::regex_match(name, kName) || kTaken.contains(name))
    Fail(ErrorKind::kInvalid, "A source cannot be named {}: use up to 63 letters, digits and _, but none of {}", name,
         Join(kTaken, ", "));
  const Names known = OptionsOf(type);
  for (auto& [option, value] : options) {
    if (type != SourceType::kFiles && !known.contains(option))
      Fail(ErrorKind::kInvalid, "A {} source has no option {}; it has {}", NameOf(type), option, Join(known, ", "));
    CheckValue(option, value);
    const bool is_path =
        option == "path" || option == "sslrootcert" || (option == "warehouse" && type == SourceType::kNessie);
    if (is_path && !value.empty() && !IsRemote(value)) value = fs::absolute(PathOf(value)).lexically_normal();
  }
  const bool is_served = type == SourceType::kNessie || (type == SourceType::kIceberg && !options.contains("path"));
  const char* needed = is_served ? "url" : "path";
  if (type == SourceType::kPostgres) needed = "host";
  if (Option(needed).empty()) Fail(ErrorKind::kInvalid, "A {} source needs the option {}", NameOf(type), needed);
}

}  // namespace mirrorlake::catalog
