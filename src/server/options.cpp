#include "server/options.h"

#include <CLI/CLI.hpp>

#include "server/rest/hosts.h"

namespace mirrorlake::server {
namespace {

constexpr int kWrongUsageStatus = 2;

void DescribeNetwork(CLI::App& app, Options& options) {
  const CLI::Range port(0, UINT16_MAX);
  app.add_option("--host", options.host, "The address to listen on");
  app.add_option("--port", options.port, "For the console and REST; 0 takes any that is free")->check(port);
  app.add_option("--flight-port", options.flight_port, "For Arrow Flight and Flight SQL")->check(port);
  app.add_option("--allow-host", options.host_names, "A name that browsers may call the server by; it may repeat")
      ->allow_extra_args(false)
      ->default_str("");
  CLI::Option* certificate =
      app.add_option("--tls-cert", options.certificate_file, "A certificate chain, in PEM, for both ports");
  CLI::Option* key = app.add_option("--tls-key", options.key_file, "Its private key");
  certificate->check(CLI::ExistingFile)->needs(key);
  key->check(CLI::ExistingFile)->needs(certificate);
  app.add_flag("--allow-plain-text", options.allows_plain_text,
               "Listen without TLS on an address that is not loopback");
}

void DescribeLimits(CLI::App& app, Options& options) {
  Limits& limits = options.limits;
  app.option_defaults()->group("Limits");
  app.add_option("--memory-limit", options.memory_limit,
                 "For all statements and caches, such as 8GB (default: 80% of RAM)");
  app.add_option("--threads", options.threads, "For all statements (default: one a core)")
      ->check(CLI::Range(1, 4096))
      ->default_str("");
  app.add_option("--max-statements", limits.statements, "That run at once")->check(CLI::Range(1, 500));
  app.add_option("--max-statement-mb", limits.statement_mb, "Of SQL in one call")->check(CLI::Range(1, 128));
  app.add_option("--max-results-mb", limits.results_mb, "Of results that wait to be fetched")
      ->check(CLI::Range(1, 1 << 20));
  const auto add_seconds = [&](const char* name, std::chrono::seconds& time, const char* meaning) {
    app.add_option_function<int>(
           name, [&time](int seconds) { time = std::chrono::seconds(seconds); }, meaning)
        ->check(CLI::Range(1, INT32_MAX).description(""))
        ->type_name("SECONDS")
        ->default_str(std::to_string(time.count()));
  };
  add_seconds("--max-run-time", limits.run_time, "Of a statement");
  add_seconds("--max-stall-time", limits.stall_time, "In which a Flight client takes or sends no rows");
  add_seconds("--max-idle-time", limits.idle_time, "Of a transaction, and of a result that waits");
  add_seconds("--max-token-time", limits.token_time, "From a login until its token expires");
  add_seconds("--max-drain-time", limits.drain_time, "That statements are given to end after SIGTERM");
}

}  // namespace

std::variant<Options, int> ParseOptions(int argc, char** argv) {
  Options options;
  CLI::App app(
      "Serves a lake through a web console, Dremio's REST API and Arrow Flight SQL, and refreshes its reflections.",
      "mirrorlake serve");
  app.add_option("LAKE", options.lake, "The lake's folder, created if missing")->required()->type_name("");
  app.option_defaults()->always_capture_default();
  app.add_flag("--autonomous", options.is_autonomous,
               "Have the lake make and retire reflections by itself, from now on");
  DescribeNetwork(app, options);
  DescribeLimits(app, options);
  app.footer(R"(Examples:
  mirrorlake serve mylake --autonomous
  mirrorlake serve mylake --host 0.0.0.0 --tls-cert chain.pem --tls-key key.pem)");
  app.get_formatter()->enable_footer_formatting(false);
  try {
    app.parse(argc, argv);
    if (options.lake.empty()) throw CLI::ValidationError("LAKE", "the folder's name is empty");
    if (!IsLoopback(options.host) && options.key_file.empty() && !options.allows_plain_text) {
      throw CLI::ValidationError("--host",
                                 "passwords and data would cross the network in plain text. Give --tls-cert and "
                                 "--tls-key, or --allow-plain-text");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) != 0 ? kWrongUsageStatus : 0;
  }
  options.host_names.push_back(options.host);
  return options;
}

}  // namespace mirrorlake::server
