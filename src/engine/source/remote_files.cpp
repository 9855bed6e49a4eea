#include "engine/source/remote_files.h"

#include <duckdb/main/database_file_opener.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/extension_install_info.hpp>
#include <duckdb/main/extension_manager.hpp>
#include <duckdb/main/secret/secret_manager.hpp>

#include "base/digest.h"
#include "base/shared_library.h"

namespace mirrorlake::engine {
namespace {

class RemoteWriter final : public FileWriter {
 public:
  explicit RemoteWriter(unique_ptr<FileHandle> file) : file_(std::move(file)) {}

  void Append(std::string_view bytes) override {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only read.
    OnFile(file_->path, "write", [&] { file_->Write(const_cast<char*>(bytes.data()), bytes.size()); });
  }

  void Finish() override {
    OnFile(file_->path, "write", [&] { file_->Close(); });
  }

 private:
  unique_ptr<FileHandle> file_;
};

constexpr const char* kOwnerEntry = "source";
constexpr const char* kTimeoutEntry = "timeout";
constexpr const char* kInMemory = "memory";

void Grant(ClientContext& context, const catalog::Source& source, const string& scope) {
  // By its scope, so that of two sources on one place, that which was opened last has it.
  auto secret = make_uniq<KeyValueSecret>(vector<string>{scope}, "s3", "config", "source_" + Digest::Of(scope).Hex());
  secret->redact_keys = {"secret", "session_token"};
  secret->secret_map[kOwnerEntry] = source.name;
  secret->secret_map[kTimeoutEntry] = Value::BIGINT(source.TimeoutSeconds());
  for (const auto& [option, value] : source.options) {
    if (option == "key_id" || option == "region") secret->secret_map[option] = value;
    if (secret->redact_keys.contains(option)) secret->secret_map[option] = source.Secret(option);
  }
  if (string endpoint = source.Option("endpoint"); !endpoint.empty()) {
    secret->secret_map["use_ssl"] = Value::BOOLEAN(endpoint.starts_with("https"));
    secret->secret_map["url_style"] = "path";
    StringUtil::RTrim(endpoint, "/");
    secret->secret_map["endpoint"] = endpoint.substr(endpoint.find("//") + 2);
  }
  SecretManager& secrets = SecretManager::Get(context);
  const auto transaction = CatalogTransaction::GetSystemTransaction(*context.db);
  const unique_ptr<SecretEntry> old = secrets.GetSecretByName(transaction, secret->GetName(), kInMemory);
  const auto* same = old ? dynamic_cast<const KeyValueSecret*>(old->secret.get()) : nullptr;
  if (same != nullptr && same->secret_map == secret->secret_map) return;
  secrets.RegisterSecret(transaction, std::move(secret), OnCreateConflict::REPLACE_ON_CONFLICT,
                         SecretPersistType::TEMPORARY, kInMemory);
}

/// Opens a file within the timeout of the source whose keys reach it.
class SourceOpener final : public DatabaseFileOpener {
 public:
  SourceOpener(DatabaseInstance& database, const string& path) : DatabaseFileOpener(database) {
    SecretMatch match =
        SecretManager::Get(database).LookupSecret(CatalogTransaction::GetSystemTransaction(database), path, "s3");
    const auto* secret = match.HasMatch() ? dynamic_cast<const KeyValueSecret*>(&match.GetSecret()) : nullptr;
    if (secret == nullptr || !secret->secret_map.contains(kOwnerEntry)) return;
    of_source_ = " of source " + secret->secret_map.at(kOwnerEntry).ToString();
    settings_ = HttpSettingsFor(secret->secret_map.at(kTimeoutEntry).GetValue<int64_t>());
  }

  SettingLookupResult TryGetCurrentSetting(const string& key, Value& result) override {
    if (!settings_.contains(key)) return DatabaseFileOpener::TryGetCurrentSetting(key, result);
    result = settings_.at(key);
    return SettingLookupResult(SettingScope::LOCAL);
  }
  SettingLookupResult TryGetCurrentSetting(const string& key, Value& result, FileOpenerInfo&) override {
    return TryGetCurrentSetting(key, result);
  }

  const string& of_source() const { return of_source_; }

 private:
  string of_source_;
  std::map<string, Value> settings_;
};

}  // namespace

std::map<string, Value> HttpSettingsFor(int64_t timeout_seconds) {
  return {{"http_timeout", Value::UBIGINT(static_cast<uint64_t>(timeout_seconds + 1) / 2)},
          {"http_retries", Value::UBIGINT(1)}};
}

void EnableRemoteFiles(DatabaseInstance& database) {
  // LOAD would need unsigned extensions allowed, and then anyone's SQL could load any.
  const unique_ptr<ExtensionActiveLoad> load = ExtensionManager::Get(database).BeginLoad("httpfs");
  if (!load) return;
  ExtensionLoader loader(*load);
  WithDuckErrors([&] {
    SharedLibrary("httpfs.duckdb_extension").Function<void(ExtensionLoader&)>("httpfs_duckdb_cpp_init")(loader);
  });
  ExtensionInstallInfo built_in;
  built_in.mode = ExtensionInstallMode::STATICALLY_LINKED;
  load->FinishLoad(built_in);
}

void GrantS3(ClientContext& context, const catalog::Source& source, const string& place) {
  const bool has_settings =
      source.options.contains("endpoint") || source.options.contains("key_id") || source.options.contains("region");
  if (!has_settings || !IsRemote(place)) return;
  EnableRemoteFiles(*context.db);
  Grant(context, source, place.substr(0, place.find_first_of("*?[")));
  // An Iceberg table's files need not lie in its folder.
  if (source.type != catalog::SourceType::kFiles)
    Grant(context, source, place.substr(0, place.find('/', place.find("//") + 2)) + "/");
}

void RevokeS3(DatabaseInstance& database, const std::function<bool(const string& source)>& is_gone) {
  if (!database.ExtensionIsLoaded("httpfs")) return;
  SecretManager& secrets = SecretManager::Get(database);
  const auto transaction = CatalogTransaction::GetSystemTransaction(database);
  for (const SecretEntry& entry : secrets.AllSecrets(transaction)) {
    const auto* secret = dynamic_cast<const KeyValueSecret*>(entry.secret.get());
    if (secret != nullptr && secret->secret_map.contains(kOwnerEntry) &&
        is_gone(secret->secret_map.at(kOwnerEntry).ToString()))
      secrets.DropSecretByName(transaction, secret->GetName(), OnEntryNotFound::RETURN_NULL,
                               SecretPersistType::TEMPORARY, kInMemory);
  }
}

std::unique_ptr<FileWriter> CreateRemote(duckdb::FileSystem& files, const Path& path) {
  return OnFile(path, "create", [&] {
    return std::make_unique<RemoteWriter>(
        files.OpenFile(path, FileFlags::FILE_FLAGS_WRITE | FileFlags::FILE_FLAGS_FILE_CREATE_NEW));
  });
}

duckdb::FileSystem& AnyFileSystem::Remote() const {
  EnableRemoteFiles(*database_);
  return duckdb::FileSystem::GetFileSystem(*database_);
}

string AnyFileSystem::Read(const Path& path) {
  const bool is_zipped = path.native().ends_with(".gz.metadata.json") || path.extension() == ".gz";
  if (!IsInRemoteSource(path) && !is_zipped) return Nearby(path).Read(path);
  SourceOpener opener(*database_, path);
  return OnFile(path.native() + opener.of_source(), "read", [&] {
    FileOpenFlags flags = FileFlags::FILE_FLAGS_READ;
    if (is_zipped) flags.SetCompression(FileCompressionType::GZIP);
    EnableRemoteFiles(*database_);
    const unique_ptr<FileHandle> file = DBConfig::GetConfig(*database_).file_system->OpenFile(path, flags, &opener);
    string bytes;
    string chunk(std::size_t{1} << 20U, '\0');
    while (const int64_t count = file->Read(chunk.data(), chunk.size()))
      bytes.append(chunk, 0, static_cast<idx_t>(count));
    return bytes;
  });
}

std::unique_ptr<FileWriter> AnyFileSystem::Create(const Path& path) {
  return IsInRemoteSource(path) ? CreateRemote(Remote(), path) : Nearby(path).Create(path);
}

void AnyFileSystem::Remove(const Path& path) {
  if (!IsInRemoteSource(path)) {
    Nearby(path).Remove(path);
  } else {
    OnFile(path, "remove", [&] { Remote().RemoveFile(path); });
  }
}

}  // namespace mirrorlake::engine
