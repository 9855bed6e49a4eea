#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "catalog/profile.h"

namespace mirrorlake::catalog {

/// How often a reflection got how far. Each count includes the next.
struct ReflectionUse {
  std::int64_t considered = 0;
  std::int64_t matched = 0;
  std::int64_t accelerated = 0;
};

/// By reflection id.
using ReflectionUses = std::map<std::string, ReflectionUse>;

/// What the filtered scans of a learned layout read.
struct LayoutUse {
  std::int64_t rows_scanned = 0;
  std::int64_t rows_total = 0;
};

/// The record of one statement.
struct Job {
  std::string id;
  std::string status = "COMPLETED";  ///< Or RUNNING, FAILED or CANCELED.
  std::string user;                  ///< Empty for the shell and the scheduler.
  std::string query_type;
  std::string reference;
  std::string engine;       ///< That which did its work, if it was not this process.
  std::string search_path;  ///< If one was set.
  std::string query;
  std::string error;
  std::int64_t submitted_ms = 0;
  double elapsed_ms = 0;
  std::vector<std::string> queried_datasets;
  std::vector<std::string> reflections;    ///< Those that the executed plan reads.
  std::vector<std::string> chosen_ids;     ///< Of the same.
  std::vector<std::string> refreshed_ids;  ///< Of the reflections that it built or refreshed, or tried to.
  bool starflake = false;
  bool compensated = false;  ///< It added to a reflection the changes since its build, or the rows that it lacks.
  /// For how long its reflections had been out of date, if a policy let it overlook that.
  std::int64_t staleness_ms = 0;
  ReflectionUses uses;  ///< The history keeps only their totals.
  /// Why reflections were passed over, if the rewriter failed or one of them proved damaged. Of a refresh, what it did.
  std::string acceleration_note;
  std::int64_t rows_returned = 0;
  std::int64_t rows_scanned = 0;  ///< The rows of all blocks that were not skipped, before any filter.
  std::int64_t rows_total = 0;    ///< What the same scans would read with no skipping.
  std::int64_t blocks_scanned = 0;
  std::int64_t blocks_skipped = 0;  ///< Within the files that were opened, or that have bits.
  std::int64_t files_skipped = 0;
  std::map<std::string, LayoutUse> layouts;  ///< By the layout's id.
  Profile profile;                           ///< The history keeps it apart, and for fewer jobs.
};

}  // namespace mirrorlake::catalog
