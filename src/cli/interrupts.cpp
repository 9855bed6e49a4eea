#include "cli/interrupts.h"

#include <atomic>
#include <cerrno>
#include <csignal>

namespace mirrorlake::cli {
namespace {

std::atomic<Connection*> running = nullptr;
std::atomic<bool> interrupted = false;
std::atomic<bool> is_interactive = false;

void OnInterrupt(int signal) {
  const int saved_errno = errno;
  const bool is_repeated = interrupted.exchange(true);
  Connection* connection = running;
  if (!is_interactive && (connection == nullptr || is_repeated)) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  } else if (connection != nullptr) {
    connection->Interrupt();
  }
  errno = saved_errno;
}

}  // namespace

InterruptScope::InterruptScope(Connection& connection) {
  interrupted = false;
  running = &connection;
}

InterruptScope::~InterruptScope() { running = nullptr; }

bool WasInterrupted() { return interrupted; }

void CheckInterrupt() {
  if (interrupted) Fail(ErrorKind::kCancelled, "Cancelled");
}

void HandleInterrupts(bool interactive) {
  is_interactive = interactive;
  struct sigaction action{};  // Without SA_RESTART, so that the line editor stops waiting for a key.
  action.sa_handler = OnInterrupt;
  ::sigaction(SIGINT, &action, nullptr);
}

}  // namespace mirrorlake::cli
