#include "cli/shell.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <list>

#include "cli/interactive.h"
#include "cli/interrupts.h"
#include "cli/maintain.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/script.h"
#include "cli/session.h"

namespace mirrorlake::cli {
namespace {

constexpr int kInterruptedStatus = 128 + SIGINT;

void PrepareProcess() {
  // Writes then fail with an error, which is reported and cleaned up after.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  // A closed standard stream would give its number to a file of the lake. The stand-in fails just as it would.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

/// The server is a program of its own, as loading Arrow and gRPC would triple the time that the shell takes to start.
[[noreturn]] void BecomeServer(char** argv) {
  std::string server = std::filesystem::read_symlink("/proc/self/exe").replace_filename("mirrorlake-server");
  argv[0] = server.data();
  ::execv(server.c_str(), argv);
  Fail(ErrorKind::kIo, "Cannot start {}: {}", server, std::generic_category().message(errno));
}

int RunScripts(std::list<Script>& scripts, Session& session, bool keep_going) {
  int status = 0;
  for (Script& script : scripts) {
    while (const std::optional<std::string> statement = script.Next()) {
      if (!session.Run(*statement, /*is_last=*/&script == &scripts.back() && script.IsAtEnd())) status = 1;
      if (WasInterrupted()) return kInterruptedStatus;
      if (status != 0 && !keep_going) return status;
    }
  }
  return status;
}

int RunStatements(const Options& options) {
  const bool interactive = options.scripts.empty() && ::isatty(STDIN_FILENO) != 0;
  // All files are opened first, so that a mistyped name leaves the lake as it was.
  std::list<Script> scripts(options.scripts.begin(), options.scripts.end());
  if (scripts.empty() && !interactive) scripts.emplace_back(ScriptOption{.is_file = true, .value = "-"});

  Lake lake(options.lake);
  Session session(lake, options, interactive);
  HandleInterrupts(interactive);
  if (!interactive) return RunScripts(scripts, session, options.keep_going);
  Converse(session);
  return 0;
}

int Run(const Options& options) {
  switch (options.command) {
    case Command::kShell: return RunStatements(options);
    case Command::kMaintain: return Maintain(options);
    case Command::kShare: WriteToStandardError(Share(options.lake, options.sharing) + '\n'); break;
    case Command::kRelocate: Relocate(options); break;
  }
  return 0;
}

}  // namespace

int RunShell(int argc, char** argv) {
  PrepareProcess();
  try {
    if (argc > 1 && std::string_view(argv[1]) == "serve") BecomeServer(argv + 1);
    const std::variant<Options, int> parsed = ParseOptions(argc, argv);
    const auto* options = std::get_if<Options>(&parsed);
    return options != nullptr ? Run(*options) : std::get<int>(parsed);
  } catch (const std::exception& failure) {
    ReportError(failure.what());
    return 1;
  }
}

}  // namespace mirrorlake::cli
