#pragma once

#include "lake/lake.h"

namespace mirrorlake::cli {

/// While it lives, Ctrl-C cancels the connection's statement, which then cleans up after itself, and the process
/// goes on. Only one may live at a time.
class InterruptScope {
 public:
  explicit InterruptScope(Connection& connection);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();
};

/// Whether Ctrl-C was pressed since the latest `InterruptScope` began.
bool WasInterrupted();
/// Throws `kCancelled` if it was.
void CheckInterrupt();

/// Ctrl-C never ends an interactive process. It ends any other outside an `InterruptScope`, or the second time in one.
void HandleInterrupts(bool interactive);

}  // namespace mirrorlake::cli
