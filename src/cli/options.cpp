#include "cli/options.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <array>
#include <sstream>

#include "cli/output.h"

namespace mirrorlake::cli {
namespace {

constexpr int kUsageStatus = 2;

constexpr const char* kFooter = R"(With no -c or -f, statements come from standard input.

Examples:
  mirrorlake mylake
  mirrorlake mylake -c "CREATE TABLE sales AS FROM 'sales.parquet'"
  mirrorlake mylake -f report.sql --format csv
  mirrorlake serve mylake         (the console, REST and Flight SQL; see serve --help)
  mirrorlake maintain mylake      (refreshes the reflections that are due; see maintain --help)
  mirrorlake share mylake ...     (keeps the lake in PostgreSQL and S3; see share --help)
  mirrorlake relocate mylake      (after a move, gives other engines the new paths; see relocate --help))";

void AddScriptOption(CLI::App& app, Options& options, bool is_file) {
  const auto add = [&options, is_file](const std::string& value) { options.scripts.push_back({is_file, value}); };
  app.add_option_function<std::string>(is_file ? "-f,--file" : "-c,--command", add,
                                       is_file ? "Run the statements in a file; - is standard input"
                                               : "Run these statements; -c and -f may repeat, and run in order")
      ->type_name(is_file ? "FILE" : "SQL")
      ->trigger_on_parse();
}

constexpr std::array kFormats = {"table", "csv", "json", "report"};  // In the order of `Format`.

void DescribeShell(CLI::App& app, Options& options, std::string& format) {
  app.description("Answers SQL on a lake of Iceberg tables, from reflections where it can.");
  app.add_option("LAKE", options.lake, "The lake's folder, created if missing")->required()->type_name("");
  AddScriptOption(app, options, false);
  AddScriptOption(app, options, true);
  app.add_option("--ref", options.reference, "The branch or tag to use (default: main)")->type_name("NAME");
  app.add_option("--format", format, "How to print results (default: table); report is one line of JSON a statement")
      ->option_text("table|csv|json|report")
      ->check(CLI::IsMember(std::vector<std::string>(kFormats.begin(), kFormats.end())));
  app.add_flag("--keep-going", options.keep_going, "Go on after an error; the status is still 1");
  app.set_version_flag("--version", "mirrorlake " MIRRORLAKE_VERSION);
  app.footer(kFooter);
}

void DescribeMaintain(CLI::App& app, Options& options) {
  options.command = Command::kMaintain;
  app.name("mirrorlake maintain");
  app.description("Refreshes the reflections that their policies make due, on all branches and tags.");
  app.add_option("LAKE", options.lake, "The lake's folder")->required()->type_name("");
  app.add_flag("--watch", options.keeps_watch, "Go on doing so until the process is ended");
  app.footer("Example:\n  mirrorlake maintain mylake --watch");
}

void DescribeShare(CLI::App& app, Options& options) {
  options.command = Command::kShare;
  app.name("mirrorlake share");
  app.description(
      "Links a folder to a lake that several machines share. If the database has no lake, it gets the folder's, or a "
      "new one. Secrets come from PGPASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
  Sharing& sharing = options.sharing;
  app.add_option("LAKE", options.lake, "This machine's folder for the lake")->required()->type_name("");
  app.add_option("--catalog", sharing.catalog, "postgresql://user@host/database")->required()->type_name("URL");
  app.add_option("--storage", sharing.storage.root, "An empty s3://bucket/prefix or shared folder")->type_name("URL");
  app.add_option("--s3-endpoint", sharing.storage.endpoint, "If it is not Amazon's")->type_name("URL");
  app.add_option("--s3-region", sharing.storage.region, "The bucket's (default: us-east-1)")->type_name("NAME");
  app.add_option("--cache-size", sharing.cache_size, "What the folder may keep of S3's files")
      ->type_name("SIZE")
      ->capture_default_str();
  app.footer("Example:\n  mirrorlake share mylake --catalog postgresql://lake@db/lake --storage s3://bucket/lake");
}

void DescribeRelocate(CLI::App& app, Options& options) {
  options.command = Command::kRelocate;
  app.name("mirrorlake relocate");
  app.description(
      "Rewrites the Iceberg metadata of a lake that was moved or copied, so that other engines find its files.");
  app.add_option("LAKE", options.lake, "The lake's folder")->required()->type_name("");
  app.add_option("--ref", options.reference, "The branch (default: main)")->type_name("NAME");
  app.footer("Example:\n  mirrorlake relocate mylake");
}

}  // namespace

std::variant<Options, int> ParseOptions(int argc, char** argv) {
  std::string format = kFormats.front();
  const std::string_view command = argc > 1 ? argv[1] : "";
  Options options;
  CLI::App app("", "mirrorlake");
  app.get_formatter()->enable_footer_formatting(false);
  if (command == "share") {
    DescribeShare(app, options);
  } else if (command == "maintain") {
    DescribeMaintain(app, options);
  } else if (command == "relocate") {
    DescribeRelocate(app, options);
  } else {
    DescribeShell(app, options, format);
  }
  const int skipped = options.command == Command::kShell ? 0 : 1;
  try {
    app.parse(argc - skipped, argv + skipped);
    if (options.lake.empty()) throw CLI::ValidationError("LAKE", "the folder's name is empty");
  } catch (const CLI::ParseError& error) {
    std::ostringstream text;
    if (app.exit(error, text, text) != 0) {
      WriteToStandardError(text.str());
      return kUsageStatus;
    }
    Output output;
    output.Write(text.str());
    output.Flush();
    return 0;
  }
  options.format = static_cast<Format>(std::ranges::find(kFormats, format) - kFormats.begin());
  return options;
}

}  // namespace mirrorlake::cli
