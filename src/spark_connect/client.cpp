// A library of its own, which is loaded on the first use of an engine, as gRPC would slow every process's start.

#include <grpcpp/grpcpp.h>
#include <spark_connect.grpc.pb.h>

#include <regex>

#include "base/error.h"
#include "base/every.h"
#include "spark/connection.h"

namespace mirrorlake::spark {
namespace {

namespace wire = ::spark::connect;
using namespace std::chrono_literals;

std::shared_ptr<grpc::Channel> ChannelTo(const Endpoint& endpoint) {
  // A server that is pinged more often hangs up.
  constexpr std::chrono::milliseconds kPingInterval = 310s;
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, static_cast<int>(kPingInterval.count()));
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Spark's errors come with their stack traces.
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, 1 << 20);
  return grpc::CreateCustomChannel("dns:///" + endpoint.address,
                                   endpoint.has_tls ? grpc::SslCredentials({}) : grpc::InsecureChannelCredentials(),
                                   arguments);
}

class Client final : public Connection {
 public:
  Client(Endpoint endpoint, std::string session, std::function<bool()> is_cancelled)
      : endpoint_(std::move(endpoint)),
        is_cancelled_(std::move(is_cancelled)),
        service_(ChannelTo(endpoint_)),
        session_(std::move(session)) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  ~Client() override {
    grpc::ClientContext context;
    Prepare(context, 2s);
    wire::Ignored answer;
    std::ignore = service_.ReleaseSession(&context, Request<wire::Release>(), &answer);
  }

  void Set(const Settings& settings) override {
    auto request = Request<wire::Configuration>();
    for (const auto& [name, value] : settings) {
      auto& setting = *request.mutable_operation()->mutable_set()->add_each();
      setting.set_name(name);
      setting.set_value(value);
    }
    wire::Ignored answer;
    Call(60s, [&](grpc::ClientContext& context) { return service_.Config(&context, request, &answer); });
  }

  void Create(const View& view) override {
    wire::Command command;
    command.mutable_create_view()->set_name(view.name);
    auto& projection = *command.mutable_create_view()->mutable_rows()->mutable_projection();
    for (const std::string& column : view.columns) projection.add_columns()->mutable_text()->set_sql(column);
    auto& files = *projection.mutable_rows()->mutable_read()->mutable_files();
    files.set_format("parquet");
    files.set_schema(view.schema);
    // A path is no pattern, and its folders are no partitions.
    static const std::regex kWildcard(R"([\\{}\[\]*?])");
    for (const std::string& path : view.paths) files.add_paths(std::regex_replace(path, kWildcard, R"(\$&)"));
    files.mutable_options()->insert({"recursiveFileLookup", "true"});
    Execute(std::move(command));
  }

  void Write(const std::string& query, const std::string& folder) override {
    wire::Command command;
    auto& write = *command.mutable_write();
    write.mutable_rows()->mutable_query()->set_sql(query);
    write.set_format("parquet");
    write.set_folder(folder);
    write.set_mode(wire::Command::Write::INTO_NEW_FOLDER);
    Execute(std::move(command));
  }

 private:
  template <class Message>
  Message Request() const {
    Message request;
    request.set_session(session_);
    request.mutable_user()->set_id("mirrorlake");
    return request;
  }

  void Prepare(grpc::ClientContext& context, std::optional<std::chrono::seconds> longest) const {
    if (longest) context.set_deadline(std::chrono::system_clock::now() + *longest);
    if (!endpoint_.token.empty()) context.AddMetadata("authorization", "Bearer " + endpoint_.token);
  }

  void Call(std::optional<std::chrono::seconds> longest, const auto& exchange) const {
    grpc::ClientContext context;
    Prepare(context, longest);
    const std::jthread watch = Every(50ms, [&] {
      if (is_cancelled_()) context.TryCancel();
    });
    const grpc::Status status = exchange(context);
    if (is_cancelled_()) Fail(ErrorKind::kCancelled, "Cancelled");
    if (!status.ok()) Fail(ErrorKind::kIo, "Spark at {} failed: {}", endpoint_.address, status.error_message());
  }

  void Execute(wire::Command command) {
    auto request = Request<wire::Execution>();
    *request.mutable_plan()->mutable_command() = std::move(command);
    Call(std::nullopt, [&](grpc::ClientContext& context) {
      const auto answers = service_.ExecutePlan(&context, request);
      for (wire::Ignored answer; answers->Read(&answer);) {
      }
      return answers->Finish();
    });
  }

  Endpoint endpoint_;
  std::function<bool()> is_cancelled_;
  wire::SparkConnectService::Stub service_;
  std::string session_;
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): a C name.
extern "C" void mirrorlake_spark_connect(const Endpoint& endpoint, const std::string& session,
                                         const std::function<bool()>& is_cancelled, std::unique_ptr<Connection>& made) {
  made = std::make_unique<Client>(endpoint, session, is_cancelled);
}

}  // namespace mirrorlake::spark
