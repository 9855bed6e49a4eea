#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace mirrorlake::spark {

struct Endpoint {
  std::string address;  ///< A host and a port.
  bool has_tls = false;
  std::string token;

  /// From `sc://host[:port][/;use_ssl=true]`.
  static Endpoint At(const std::string& url);
};

/// Some Parquet files under a name.
struct View {
  std::string name;
  std::vector<std::string> paths;
  std::string schema;                ///< As Spark's JSON. Empty for that of the files.
  std::vector<std::string> columns;  ///< Expressions over those, and over `_metadata`.
};

/// A session on a Spark Connect server, for one thread. It ends with this object, and so does all its work.
class Connection {
 public:
  using Settings = std::map<std::string, std::string>;

  virtual ~Connection() = default;
  virtual void Set(const Settings& settings) = 0;
  virtual void Create(const View& view) = 0;
  /// Writes the rows of a query as Parquet into a new folder, in files whose names sort as the rows do.
  virtual void Write(const std::string& query, const std::string& folder) = 0;
};

/// With the settings that this layer's SQL needs. While it waits, it asks now and then whether it `is_cancelled`.
std::unique_ptr<Connection> Connect(const Endpoint& endpoint, const std::function<bool()>& is_cancelled);

/// What the library that has gRPC exports as `mirrorlake_spark_connect`.
using Connector = void(const Endpoint&, const std::string& session_uuid, const std::function<bool()>& is_cancelled,
                       std::unique_ptr<Connection>& made);

}  // namespace mirrorlake::spark
