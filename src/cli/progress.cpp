#include "cli/progress.h"

#include <indicators/progress_bar.hpp>

#include <algorithm>
#include <format>
#include <sstream>

#include "cli/output.h"

namespace mirrorlake::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval{100};
constexpr std::size_t kLabelWidth = 20;
constexpr std::size_t kLongestBar = 50;
constexpr std::string_view kEraseLine = "\r\x1B[K";

std::string DrawBar(std::size_t percent, std::size_t width) {
  namespace option = indicators::option;
  std::ostringstream stream;
  indicators::ProgressBar bar{option::BarWidth{width}, option::Stream{stream}};
  bar.set_progress(percent);
  // The library pads the line to the width of standard output, which need not be the same terminal.
  const std::string line = stream.str();
  return line.substr(0, line.rfind(']') + 1);
}

}  // namespace

Progress::~Progress() {
  if (visible_) WriteToStandardError(kEraseLine);
}

void Progress::Show(double share_done) {
  const Clock::time_point now = Clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + kRedrawInterval;
  const std::size_t columns = TerminalWidth(STDERR_FILENO).value_or(0);
  if (columns <= kLabelWidth) return;
  const auto percent = static_cast<std::size_t>(share_done > 0 ? std::min(share_done * 100, 99.0) : 0);
  const std::string bar = DrawBar(percent, std::min(kLongestBar, columns - kLabelWidth));
  const std::chrono::duration<double> elapsed = now - start_;
  WriteToStandardError(std::format("{}{} {:2}% {:.1f} s", kEraseLine, bar, percent, elapsed.count()));
  visible_ = true;
}

}  // namespace mirrorlake::cli
