#include "engine/study.h"

#include <format>

namespace mirrorlake::engine {

std::string Study::Summary() const {
  const double useful = sql::WeightOf(findings.useful);
  const double all = useful + findings.unrelated + findings.unbound + findings.unread;
  std::string summary =
      std::format("Of {:.0f} {} in {}, {:.0f} {} these rows in a way that a layout can serve", all,
                  all == 1 ? "statement" : "statements", clause.Source(), useful, useful == 1 ? "filters" : "filter");
  if (findings.unread > 0) summary += std::format("; {:.0f} of the rarest shapes were not read", findings.unread);
  if (findings.unbound > 0) {
    summary += std::format("; {:.0f} did not bind and were passed over. The first: {}", findings.unbound,
                           findings.first_failure);
  }
  return summary;
}

}  // namespace mirrorlake::engine
