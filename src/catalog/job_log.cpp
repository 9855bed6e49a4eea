#include "catalog/job_log.h"

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"
#include "catalog/records.h"

namespace mirrorlake::catalog {
namespace {

constexpr const char* kAddUse = R"sql(
  INSERT INTO uses VALUES ($1, $2, $3, $4, $5) ON CONFLICT (day, reflection)
  DO UPDATE SET considered = uses.considered + $3, matched = uses.matched + $4, accelerated = uses.accelerated + $5
)sql";
constexpr int kDaysOfUses = 30;
constexpr std::int64_t kJobsPerPage = 500;
constexpr std::chrono::milliseconds kBatchTime{250};

/// The pattern for a stored job that has this text, after the JSON `before` it.
std::string Containing(std::string_view text, std::string_view before = "") {
  constexpr std::size_t kLongest = 200;
  const auto is_special = [](char each) {
    return each < ' ' || each > '~' || std::string_view(R"("\%)").contains(each);
  };
  text = text.substr(0, kLongest);
  return std::format("%{}{}%", before, Lowercase({text.begin(), std::ranges::find_if(text, is_special)}));
}

/// Each job that passes fits them all. They spare decoding most others.
std::vector<std::string> PatternsOf(const JobFilter& filter) {
  std::vector<std::string> patterns = {Containing(filter.text), Containing(filter.status),
                                       Containing(filter.query_type),
                                       Containing(filter.chosen_id.empty() ? filter.refreshed_id : filter.chosen_id)};
  if (filter.user) patterns.push_back(Containing(*filter.user, R"("user":")"));
  if (filter.is_accelerated == true) patterns.push_back(Containing("", R"("reflections":[")"));
  std::erase(patterns, "%%");
  return patterns;
}

/// Visits the jobs that fit the patterns, with their positions, latest first, while `visit` returns true.
void VisitJobs(Database& database, const std::vector<std::string>& patterns, const auto& visit) {
  std::vector<Sql::Parameter> parameters = {INT64_MAX, kJobsPerPage};
  std::string query = "SELECT position, body FROM jobs WHERE position < $1";
  for (const std::string& pattern : patterns) {
    parameters.emplace_back(pattern);
    query += std::format(" AND lower(body) LIKE ${}", parameters.size());
  }
  query += " ORDER BY position DESC LIMIT $2";
  for (std::int64_t found = kJobsPerPage; found == kJobsPerPage;) {
    std::vector<std::pair<std::int64_t, std::string>> page;
    database.Use([&](Sql& sql) {
      sql.Run(query, parameters, [&](const Row& row) { page.emplace_back(row.Integer(0), row.Text(1)); });
    });
    for (const auto& [position, body] : page) {
      if (!visit(position, Decode<Job>(body))) return;
      parameters[0] = position;
    }
    found = std::ssize(page);
  }
}

std::string DayOf(int days_ago) {
  using namespace std::chrono;
  return std::format("{:%F}", floor<days>(system_clock::now()) - days(days_ago));
}

}  // namespace

const char* StatusAfter(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr && error->kind() == ErrorKind::kCancelled ? "CANCELED" : "FAILED";
}

bool JobFilter::Passes(const Job& job) const {
  const auto lists = [](const std::vector<std::string>& ids, const std::string& id) {
    return id.empty() || std::ranges::count(ids, id) > 0;
  };
  return (!user || job.user == user) && (status.empty() || job.status == status) &&
         (query_type.empty() || job.query_type == query_type) && is_accelerated != job.reflections.empty() &&
         lists(job.chosen_ids, chosen_id) && lists(job.refreshed_ids, refreshed_id) &&
         Lowercase(job.query).find(Lowercase(text)) != std::string::npos;
}

Schema JobLog::Tables() {
  return {.name = "jobs",
          .tables = R"sql(
            CREATE TABLE jobs (position INTEGER PRIMARY KEY, body TEXT NOT NULL);
            CREATE TABLE uses (day TEXT, reflection TEXT, considered INTEGER, matched INTEGER, accelerated INTEGER,
                               PRIMARY KEY (day, reflection)) WITHOUT ROWID)sql",
          .durability = Schema::Durability::kLatestMayBeLost,
          .later_tables = "CREATE TABLE IF NOT EXISTS profiles (position INTEGER PRIMARY KEY, body TEXT NOT NULL)"};
}

JobLog::JobLog(std::shared_ptr<Database> database)
    : database_(std::move(database)), writer_([this](const std::stop_token& stop) { WriteBehind(stop); }) {}

JobLog::~JobLog() = default;

void JobLog::Begin(const Job& job) {
  const std::scoped_lock lock(pending_mutex_);
  (running_[job.id] = job).status = "RUNNING";
}

std::vector<Job> JobLog::Running() {
  std::vector<Job> jobs;
  const std::scoped_lock lock(pending_mutex_);
  for (const auto& [id, job] : running_)
    jobs.emplace_back(job).elapsed_ms = static_cast<double>(NowMillis() - job.submitted_ms);
  std::ranges::sort(jobs, std::greater(), &Job::submitted_ms);
  return jobs;
}

std::vector<Job> JobLog::Search(const JobFilter& filter, std::size_t most) {
  std::vector<Job> jobs = Running();
  std::erase_if(jobs, [&](const Job& job) { return !filter.Passes(job); });
  jobs.resize(std::min(jobs.size(), most));
  if (filter.status == "RUNNING") return jobs;
  const auto running = std::ssize(jobs);
  WritePending();
  VisitJobs(*database_, PatternsOf(filter), [&](std::int64_t, Job job) {
    const bool has_just_ended = std::ranges::count(jobs.begin(), jobs.begin() + running, job.id, &Job::id) > 0;
    if (jobs.size() < most && filter.Passes(job) && !has_just_ended) jobs.push_back(std::move(job));
    return jobs.size() < most;
  });
  return jobs;
}

std::optional<Job> JobLog::Find(const std::string& id) {
  for (Job& job : Running()) {
    if (job.id == id) return std::move(job);
  }
  WritePending();
  std::optional<Job> found;
  VisitJobs(*database_, {Containing(id, R"("id":")")}, [&](std::int64_t position, Job job) {
    if (job.id != id) return true;
    for (const std::string& body :
         database_->Query(FirstText, "SELECT body FROM profiles WHERE position = $1", position))
      job.profile = Decode<Profile>(body);
    found = std::move(job);
    return false;
  });
  return found;
}

void JobLog::Add(Job job) {
  if (job.query.size() > kQueryBytesKept) job.query = job.query.substr(0, kQueryBytesKept);
  const std::scoped_lock lock(pending_mutex_);
  running_.erase(job.id);
  pending_.push_back(std::move(job));
  if (pending_.size() == 1) wake_.notify_one();
}

void JobLog::WriteBehind(const std::stop_token& stop) {
  for (bool is_last = false; !is_last;) {
    is_last = stop.stop_requested();
    try {
      WritePending();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a full disk costs history only; `Recent` reports it.
    }
    std::unique_lock lock(pending_mutex_);
    wake_.wait(lock, stop, [&] { return !pending_.empty(); });
    wake_.wait_for(lock, stop, kBatchTime, [] { return false; });
  }
}

void JobLog::WritePending() {
  const std::scoped_lock writing(writing_mutex_);
  std::vector<Job> jobs;
  {
    const std::scoped_lock lock(pending_mutex_);
    jobs.swap(pending_);
  }
  // It is opened at once, so that the process need not wait for that at its end.
  database_->Use([](Sql&) {});
  if (jobs.empty()) return;
  database_->Change([&](Sql& sql) {
    ReflectionUses uses;
    std::int64_t position = sql.LastPosition("jobs");
    for (const Job& job : jobs) {
      sql.Execute("INSERT INTO jobs VALUES ($1, $2)", ++position, Encode(job));
      if (!job.profile.plan.empty())
        sql.Execute("INSERT INTO profiles VALUES ($1, $2) ON CONFLICT (position) DO UPDATE SET body = $2", position,
                    Encode(job.profile));
      for (const auto& [id, use] : job.uses) {
        ReflectionUse& total = uses[id];
        total = {total.considered + use.considered, total.matched + use.matched, total.accelerated + use.accelerated};
      }
    }
    for (const auto& [id, use] : uses) sql.Execute(kAddUse, DayOf(0), id, use.considered, use.matched, use.accelerated);
    sql.Execute("DELETE FROM uses WHERE day <= $1", DayOf(kDaysOfUses));
    sql.Execute("DELETE FROM jobs WHERE position <= $1", position - kJobsKept);
    sql.Execute("DELETE FROM profiles WHERE position <= $1", position - kProfilesKept);
  });
}

ReflectionUses JobLog::RecentUses() {
  WritePending();
  const auto read = [](const Row& row) {
    return std::pair(row.Text(0), ReflectionUse{row.Integer(1), row.Integer(2), row.Integer(3)});
  };
  return {std::from_range,
          database_->Query(read,
                           "SELECT reflection, sum(considered), sum(matched), sum(accelerated) FROM uses GROUP BY 1")};
}

std::vector<Job> JobLog::Recent() {
  WritePending();
  return database_->Query([](const Row& row) { return Decode<Job>(row.Text(0)); },
                          "SELECT body FROM jobs ORDER BY position");
}

}  // namespace mirrorlake::catalog
