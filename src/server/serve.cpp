#include "server/serve.h"

#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "base/every.h"
#include "base/text.h"
#include "lake/scheduler.h"
#include "server/flight/flight_server.h"
#include "server/options.h"
#include "server/rest/http_server.h"

namespace mirrorlake::server {
namespace {

constexpr std::chrono::seconds kSweepInterval{1};
constexpr std::size_t kFirstPasswordLength = 24;

void Say(std::ostream& stream, const std::string& line) { stream << line + '\n' << std::flush; }

/// Those that stop the server. They are blocked in this thread, and in all that it starts from now on.
sigset_t BlockStopSignals() {
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

/// Arrow's batches come from `malloc`, which would ask the kernel for fresh pages for each.
void KeepFreedBatches() {
  ::mallopt(M_MMAP_THRESHOLD, 4 * kMegabyte);
  ::mallopt(M_TRIM_THRESHOLD, 32 * kMegabyte);
}

/// Clients cannot set these.
void Configure(Lake& lake, const Options& options) {
  Connection connection(lake);
  if (!options.memory_limit.empty()) connection.Execute("SET memory_limit = " + Literal(options.memory_limit));
  if (options.threads > 0) connection.Execute(std::format("SET threads = {}", options.threads));
  if (options.is_autonomous) connection.Execute("ALTER LAKE SET AUTONOMOUS ON");
}

void EnsureAdmin(catalog::Accounts& accounts) {
  const auto is_admin = [](const catalog::Account& account) { return account.user.role == catalog::Role::kAdmin; };
  if (std::ranges::any_of(accounts.List(), is_admin)) return;
  const std::string password = NewSecret().substr(0, kFirstPasswordLength);
  if (accounts.Add({{"admin"}, catalog::HashPassword(password)})) {
    Say(std::cout, "Log in as admin. The password is shown only now: " + password);
  } else {
    Say(std::cerr, "The lake has no admin. Make one in the shell, with ALTER USER name ROLE admin");
  }
}

void ServeUntil(const sigset_t& stop_signals, const Options& options) {
  Endpoint endpoint{options.host, options.port};
  if (!options.key_file.empty()) {
    endpoint.certificate = LocalFileSystem().Read(options.certificate_file);
    endpoint.key = LocalFileSystem().Read(options.key_file);
  }
  Lake lake(options.lake);
  Configure(lake, options);
  lake.Confine();
  Services services(lake, std::filesystem::canonical(options.lake).filename(), options.limits);
  const std::jthread enforcer = Every(kTick, [&] { services.executor.Enforce(); });
  const Path home = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  HttpServer http(services, endpoint, options.host_names, home / "share/mirrorlake/console");
  endpoint.port = options.flight_port;
  FlightServer flight(services, endpoint);
  const std::jthread sweeper = Every(kSweepInterval, [&] {
    services.logins.Sweep();
    http.Sweep();
    try {
      flight.Sweep();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the catalog may be back by the next time.
    }
  });
  Scheduler scheduler(lake);
  std::jthread refresher([&](const std::stop_token& stop) {
    scheduler.Run(stop, [](const Scheduler::Report& report) {
      if (report.has_failed) Say(std::cerr, report.ToText());
    });
  });
  EnsureAdmin(lake.accounts());
  const bool has_tls = !endpoint.key.empty();
  Say(std::cout,
      std::format("Console and REST: http{}://{}:{}", has_tls ? "s" : "", endpoint.HostInUrl(), http.port()));
  Say(std::cout, std::format("Flight SQL: grpc{}://{}:{}", has_tls ? "+tls" : "", endpoint.HostInUrl(), flight.port()));

  int received = 0;
  sigwait(&stop_signals, &received);
  // A second one ends the process at once, which a lake survives.
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);
  Say(std::cerr, "Stopping once the running statements have ended");
  refresher.request_stop();
  services.executor.Drain();
}

}  // namespace

int Serve(int argc, char** argv) {
  const sigset_t stop_signals = BlockStopSignals();
  KeepFreedBatches();
  try {
    const std::variant<Options, int> parsed = ParseOptions(argc, argv);
    if (const int* status = std::get_if<int>(&parsed)) return *status;
    ServeUntil(stop_signals, std::get<Options>(parsed));
    return 0;
  } catch (const std::exception& failure) {
    Say(std::cerr, std::string("Error: ") + failure.what());
    return 1;
  }
}

}  // namespace mirrorlake::server
