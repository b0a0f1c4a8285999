#include "server/store/sqlite.h"

#include <sqlite3.h>

#include <chrono>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "core/geometry/curve.h"
#include "server/api_error.h"

namespace dtn::server {
namespace {

constexpr int kBusyMilliseconds = 30'000;

void now_ms(sqlite3_context* context, int /*count*/, sqlite3_value** /*arguments*/) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  sqlite3_result_int64(context, std::chrono::duration_cast<std::chrono::milliseconds>(now).count());
}

class SqliteConnection : public Connection {
 public:
  explicit SqliteConnection(const std::filesystem::path& file) {
    sqlite3* opened = nullptr;
    const int result = sqlite3_open(file.c_str(), &opened);
    handle_.reset(opened);
    check(result);
    sqlite3_busy_timeout(opened, kBusyMilliseconds);
    // Without its side files in place, a store on a full disk could not even be read.
    int keep = 1;
    check(sqlite3_file_control(opened, "main", SQLITE_FCNTL_PERSIST_WAL, &keep));
    check(sqlite3_create_function(opened, "now_ms", 0, SQLITE_UTF8, nullptr, now_ms, nullptr,
                                  nullptr));
    script(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL;"
        "PRAGMA journal_size_limit = 16777216");
  }

  void script(const char* sql) { check(try_script(sql)); }
  int try_script(const char* sql) {
    return sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr);
  }

  Rows run(const std::string& sql, Parameters parameters) override {
    // Resetting releases the statement's locks, however this function ends.
    const Statement statement(prepared(sql), sqlite3_reset);
    for (int number = 1; const Parameter& parameter : parameters) {
      bind(statement.get(), number++, parameter);
    }
    Rows rows;
    int result = SQLITE_OK;
    while ((result = sqlite3_step(statement.get())) == SQLITE_ROW) {
      Row& row = rows.emplace_back(sqlite3_column_count(statement.get()));
      for (int column = 0; column < std::ssize(row); ++column) {
        const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement.get(), column));
        if (bytes != nullptr)
          row[column].assign(bytes, sqlite3_column_bytes(statement.get(), column));
      }
    }
    check(result == SQLITE_DONE ? SQLITE_OK : result);
    return rows;
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  sqlite3_stmt* prepared(const std::string& sql) {
    auto found = statements_.find(sql);
    if (found == statements_.end()) {
      sqlite3_stmt* statement = nullptr;
      check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr));
      found = statements_.emplace(sql, Statement(statement, sqlite3_finalize)).first;
    }
    return found->second.get();
  }

  void bind(sqlite3_stmt* statement, int number, const Parameter& parameter) const {
    const int at = sqlite3_bind_parameter_index(statement, fmt::format("${}", number).c_str());
    // A null pointer would bind NULL rather than nothing.
    const auto start = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
    check(std::visit(
        Match{[&](std::int64_t value) { return sqlite3_bind_int64(statement, at, value); },
              [&](std::string_view text) {
                return sqlite3_bind_text64(statement, at, start(text), text.size(), SQLITE_STATIC,
                                           SQLITE_UTF8);
              },
              [&](Bytes blob) {
                return sqlite3_bind_blob64(statement, at, start(blob.bytes), blob.bytes.size(),
                                           SQLITE_STATIC);
              }},
        parameter));
  }

  void check(int result) const {
    if (result == SQLITE_OK) return;
    if (result == SQLITE_CORRUPT) throw Corruption("a page of the store is damaged");
    if (result == SQLITE_IOERR || result == SQLITE_READONLY || result == SQLITE_CANTOPEN)
      throw IoFailure(fmt::format("the store failed: {}", sqlite3_errmsg(handle_.get())));
    v1::Reason reason = result == SQLITE_FULL ? v1::REASON_STORE_FULL : v1::REASON_INTERNAL;
    if (result == SQLITE_BUSY) reason = v1::REASON_UNAVAILABLE;
    throw ApiError(reason, "the store failed: {}", sqlite3_errmsg(handle_.get()));
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
  std::unordered_map<std::string, Statement> statements_;
};

class Sqlite : public Database {
 public:
  explicit Sqlite(std::filesystem::path file) : file_(std::move(file)), writer_(file_) {
    if (writer_.run("PRAGMA page_count", {}) == Rows{{"0"}}) {
      writer_.script("PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL");
    }
    // This ignores the busy timeout when two servers create the file at once.
    for (int tries = 0; tries < 500; ++tries) {
      if (writer_.try_script("PRAGMA journal_mode = WAL") != SQLITE_BUSY) break;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  Rows read(const std::string& sql, Parameters parameters) override {
    std::unique_ptr<SqliteConnection> reader = idle_reader();
    Rows rows = reader->run(sql, parameters);
    const std::scoped_lock lock(readers_mutex_);
    readers_.push_back(std::move(reader));
    return rows;
  }

 private:
  void run_transaction(const std::function<void(Connection&)>& work) override {
    const std::scoped_lock lock(writer_mutex_);
    writer_.script("BEGIN IMMEDIATE");
    try {
      work(writer_);
      writer_.script("COMMIT");
    } catch (...) {
      writer_.try_script("ROLLBACK");  // Some errors have rolled back already.
      throw;
    }
  }

  std::unique_ptr<SqliteConnection> idle_reader() {
    const std::scoped_lock lock(readers_mutex_);
    if (readers_.empty()) return std::make_unique<SqliteConnection>(file_);
    std::unique_ptr<SqliteConnection> reader = std::move(readers_.back());
    readers_.pop_back();
    return reader;
  }

  std::filesystem::path file_;
  std::mutex writer_mutex_;
  SqliteConnection writer_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<SqliteConnection>> readers_;
};

}  // namespace

std::unique_ptr<Database> open_sqlite(const std::filesystem::path& folder) {
  // The message leaves it out, since it may hold a password.
  if (folder.native().find("://") != std::string::npos)
    throw std::runtime_error("the data folder is a URL; give that with --store or DTN_STORE");
  if (std::filesystem::create_directories(folder)) {
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
  }
  const std::filesystem::path file = std::filesystem::absolute(folder) / "dtn.sqlite3";
  try {
    return std::make_unique<Sqlite>(file);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot open {}: {}", file.string(), error.what()));
  }
}

}  // namespace dtn::server
