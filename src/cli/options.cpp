#include "cli/options.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <sstream>

#include "cli/output.h"

namespace mirrorlake::cli {
namespace {

constexpr int kUsageStatus = 2;

constexpr const char* kFooter = R"(With no -c or -f, statements come from standard input.

Examples:
  mirrorlake mylake
  mirrorlake mylake -c "CREATE TABLE sales AS FROM 'sales.parquet'"
  mirrorlake mylake -f report.sql --format csv)";

void AddScriptOption(CLI::App& app, Options& options, bool is_file) {
  const auto add = [&options, is_file](const std::string& value) { options.scripts.push_back({is_file, value}); };
  app.add_option_function<std::string>(is_file ? "-f,--file" : "-c,--command", add,
                                       is_file ? "Run the statements in a file; - is standard input"
                                               : "Run these statements; -c and -f may repeat, and run in order")
      ->type_name(is_file ? "FILE" : "SQL")
      ->trigger_on_parse();
}

}  // namespace

std::variant<Options, int> ParseOptions(int argc, char** argv) {
  const std::vector<std::string> formats = {"table", "csv", "json", "report"};  // In the order of `Format`.
  std::string format = formats.front();
  Options options;
  CLI::App app("Answers SQL on a lake of Iceberg tables, from reflections where it can.", "mirrorlake");
  app.add_option("LAKE", options.lake, "The lake's folder, created if missing")->required()->type_name("");
  AddScriptOption(app, options, false);
  AddScriptOption(app, options, true);
  app.add_option("--ref", options.reference, "The branch or tag to use (default: main)")->type_name("NAME");
  app.add_option("--format", format, "How to print results (default: table); report is one line of JSON a statement")
      ->option_text("table|csv|json|report")
      ->check(CLI::IsMember(formats));
  app.add_flag("--keep-going", options.keep_going, "Go on after an error; the status is still 1");
  app.set_version_flag("--version", "mirrorlake " MIRRORLAKE_VERSION);
  app.footer(kFooter);
  app.get_formatter()->enable_footer_formatting(false);
  try {
    app.parse(argc, argv);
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
  options.format = static_cast<Format>(std::ranges::find(formats, format) - formats.begin());
  return options;
}

}  // namespace mirrorlake::cli
