// What the store needs of an SQL database. The store's statements keep to standard SQL, with
// parameters $1, $2, … and a function now_ms() for the database's own clock, which every server
// that shares it must agree on. Safe to share between threads.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace dtn::server {

struct Bytes {
  std::string_view bytes;
};
using Parameter = std::variant<std::int64_t, std::string_view, Bytes>;
using Parameters = std::initializer_list<Parameter>;
// Integers come as decimal text, blobs as their bytes, and NULL as nothing.
using Row = std::vector<std::string>;
using Rows = std::vector<Row>;

// The database has found its own files damaged.
struct Corruption : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The disk beneath the database fails, or cannot be written.
struct IoFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Connection {
 public:
  virtual ~Connection() = default;
  // Runs one statement. `sql` is fixed text: whatever came from a user is a parameter.
  virtual Rows run(const std::string& sql, Parameters parameters) = 0;
};

class Database {
 public:
  virtual ~Database() = default;
  // One statement that changes nothing. It never waits for writers.
  virtual Rows read(const std::string& sql, Parameters parameters) = 0;
  // Runs `work` in a transaction, alone among all writers. It is on disk when this returns, and
  // undone if this throws.
  void transact(const std::function<void(Connection&)>& work) {
    try {
      run_transaction(work);
    } catch (const IoFailure& failure) {
      set_write_failure(failure.what());
      throw;
    }
  }

  // A transaction of one statement.
  Rows write(const std::string& sql, Parameters parameters) {
    Rows rows;
    transact([&](Connection& connection) { rows = connection.run(sql, parameters); });
    return rows;
  }

  // The latest IoFailure of a transaction, until it is cleared: one that changes nothing can
  // succeed on a broken disk.
  std::string write_failure() const {
    const std::scoped_lock lock(mutex_);
    return write_failure_;
  }
  void set_write_failure(std::string failure) {
    const std::scoped_lock lock(mutex_);
    write_failure_ = std::move(failure);
  }

 private:
  virtual void run_transaction(const std::function<void(Connection&)>& work) = 0;

  mutable std::mutex mutex_;
  std::string write_failure_;
};

}  // namespace dtn::server
