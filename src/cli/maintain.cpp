#include "cli/maintain.h"

#include <sys/resource.h>

#include "cli/output.h"
#include "cli/session.h"
#include "cli/unicode.h"
#include "lake/scheduler.h"

namespace mirrorlake::cli {
namespace {

/// A mistyped path, in a crontab above all, must not pass for a lake with nothing to do.
Path Existing(const std::string& lake) {
  if (std::error_code unknown; std::filesystem::is_empty(lake, unknown) || unknown)
    Fail(ErrorKind::kInvalid, "There is no lake at {}", lake);
  return lake;
}

}  // namespace

int Maintain(const Options& options) {
  // The queries of other processes come first. Threads that start later inherit this.
  constexpr int kNiceness = 10;
  ::setpriority(PRIO_PROCESS, 0, kNiceness);

  Lake lake(Existing(options.lake));
  Scheduler scheduler(lake);
  Output output;
  int status = 0;
  const auto print = [&](const Scheduler::Report& report) {
    if (report.has_failed) {
      status = 1;
      ReportError(report.ToText());
    } else {
      output.Write(Printable(report.ToText()) + '\n');
      output.Flush();
    }
  };
  if (options.keeps_watch) scheduler.Run({}, print);
  scheduler.RunDue(print);
  return status;
}

void Relocate(const Options& options) {
  Lake lake(Existing(options.lake));
  const std::vector<std::string> tables = Connection(lake, options.reference).Relocate();
  Output output;
  for (const std::string& table : tables) output.Write(std::format("Relocated {}\n", Printable(table)));
  if (tables.empty()) output.Write("No table names an old place\n");
  output.Flush();
}

}  // namespace mirrorlake::cli
