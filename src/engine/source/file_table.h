#pragma once

#include "base/digest.h"
#include "catalog/notes.h"
#include "engine/source/file_set.h"
#include "engine/table/source_rows.h"

namespace mirrorlake::engine {

/// Stands for the names, sizes and times of the files.
Digest DigestOfListing(const Listing& listing);

/// The stand-in for files that have just been listed. It reads only those of which `notes` tells nothing.
TablePtr OpenFiles(ClientContext& context, catalog::Notes& notes, const FileSet& set, const Listing& listing);

}  // namespace mirrorlake::engine
