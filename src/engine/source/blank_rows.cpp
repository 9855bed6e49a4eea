#include "engine/source/blank_rows.h"

#include "engine/source/remote_files.h"

namespace mirrorlake::engine {

bool MayHaveBlankRows(ClientContext& context, const FileSet& set, const string& path, const CsvDialect& dialect) {
  if (IsRemote(path) || dialect.is_ragged || !set.OptionsAmong({"encoding", "comment", "compression"}).empty())
    return true;
  const unique_ptr<FileHandle> file = OpenText(context, path);
  if (!file->CanSeek()) return true;
  const string blanks = dialect.Blanks();
  string chunk(std::size_t{1} << 18U, '\0');
  for (idx_t start = 0, size = file->GetFileSize(); start < size;) {
    if (context.interrupted) throw InterruptException();
    const std::string_view text(chunk.data(), std::min<idx_t>(chunk.size(), size - start));
    file->Read(chunk.data(), text.size(), start);
    const std::size_t whole_lines = start + text.size() == size ? text.size() : text.rfind('\n') + 1;
    // The lines are very long, or end in CR.
    if (text.find('\n') == string::npos) return true;
    for (std::size_t at = 0, end = 0; at < whole_lines; at = end + 1) {
      end = std::min(text.find('\n', at), text.size());
      const std::string_view line = text.substr(at, end - at);
      if (!line.empty() && line != "\r" && line.find_first_not_of(blanks) == string::npos) return true;
    }
    start += whole_lines;
  }
  return false;
}

}  // namespace mirrorlake::engine
