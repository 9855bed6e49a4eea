#include "engine/write/write_layout.h"

#include "engine/expression/value_settings.h"

namespace mirrorlake::engine {

WriteLayout::WriteLayout(ClientContext& context, const LakeTable& table, const Lesson& lesson)
    : subjects(context, table, lesson.stored_subjects),
      meanings(subjects.Meanings(context)),
      most_block_rows(std::max(lesson.options.block_rows, layout::kLargestUsualBlockRows)) {}

WriteLayout::WriteLayout(ClientContext& context, const LakeTable& table, std::shared_ptr<const TableLayout> current)
    : subjects(context, table, current->learned().subjects),
      meanings(subjects.Meanings(context)),
      most_block_rows(current->learned().block_rows),
      stored(current->stored()),
      followed(std::move(current)) {}

std::shared_ptr<WriteLayout> WriteLayout::Following(ClientContext& context, const LakeTable& table) {
  auto current = TableLayout::Of(context, table);
  if (!current) return nullptr;
  // A loader may run in another time zone than the queries, which need the bits for their own.
  const InZone in_zone(context, current->learned().zone);
  return std::make_shared<WriteLayout>(context, table, std::move(current));
}

bool WriteLayout::WouldRenew(ClientContext& context, const LakeTable& table, const iceberg::DataFile& file) const {
  const auto bits = followed->BitsOf(context, table, file);
  return !bits || !std::ranges::equal(meanings, bits->meaning.subjects, [](const Digest& now, const Digest& then) {
    return now == then || now == Digest();
  });
}

}  // namespace mirrorlake::engine
