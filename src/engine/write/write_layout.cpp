#include "engine/write/write_layout.h"

namespace mirrorlake::engine {

WriteLayout::WriteLayout(ClientContext& context, const LakeTable& table, const std::vector<string>& stored_subjects,
                         std::size_t block_rows)
    : subjects(context, table, stored_subjects),
      meanings(subjects.Meanings(ValueSettingsOf(context))),
      most_block_rows(block_rows) {}

std::shared_ptr<WriteLayout> WriteLayout::For(ClientContext& context, const LakeTable& table, const Lesson* lesson) {
  if (lesson != nullptr) {
    return std::make_shared<WriteLayout>(context, table, lesson->stored_subjects,
                                         std::max(lesson->options.block_rows, layout::kLargestUsualBlockRows));
  }
  const auto current = TableLayout::Of(context, table);
  if (!current) return nullptr;
  // A loader may run in another time zone than the queries, which need the bits for their own.
  const layout::Learned& learned = current->learned();
  const UnderSettings as_learned(context, learned.settings);
  auto following = std::make_shared<WriteLayout>(context, table, learned.subjects, learned.block_rows);
  following->stored = current->stored();
  return following;
}

}  // namespace mirrorlake::engine
