// Runs statements on a lake: embed LAKE SQL...

#include <mirrorlake/lake/lake.h>

#include <iostream>
#include <ranges>
#include <span>

namespace {

void Print(const mirrorlake::Result& result) {
  const std::size_t width = result.rows->columns().size();
  for (auto cells = result.rows->Next(); !cells.empty(); cells = result.rows->Next()) {
    for (const auto [i, cell] : std::views::enumerate(cells))
      std::cout << cell.value_or("NULL") << ((static_cast<std::size_t>(i) + 1) % width == 0 ? '\n' : '\t');
  }
  for (const std::string& name : result.job.reflections) std::cout << "-- from " << name << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::cerr << "Usage: embed LAKE SQL...\n";
    return 2;
  }
  mirrorlake::Lake lake(argv[1]);
  mirrorlake::Connection connection(lake);
  for (const char* statement : std::span(argv + 2, argv + argc)) Print(connection.Execute(statement));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
