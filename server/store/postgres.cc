#include "server/store/postgres.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <libpq-fe.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <condition_variable>
#include <mutex>
#include <numeric>

#include "core/geometry/curve.h"
#include "server/api_error.h"

namespace dtn::server {
namespace {

// Well under the 100 that PostgreSQL allows by default, so that many replicas fit.
constexpr int kMaxConnections = 8;
constexpr int kSilenceMilliseconds = 40'000;  // Longer than a wait for the lock.
constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kText = 25;
constexpr int kBinary = 1;

// The timeouts keep a replica that hangs, or is cut off, from holding up the others for good.
constexpr const char* kSettings =
    "SET client_min_messages = error; SET lock_timeout = '30s';"
    "SET idle_in_transaction_session_timeout = '20s';"
    "SET default_transaction_isolation = 'read committed';"
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off'";
constexpr const char* kBegin = "BEGIN; SELECT pg_advisory_xact_lock(hashtext('dtn'))";
constexpr const char* kNow = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint";

// libpq quotes a URL that it cannot read, and takes part of a password with a bare @ or / in it for
// a host or a database, and one without a host for a port. Its errors then name those.
void require_well_formed(const std::string& url) {
  const std::size_t end_of_user = url.find_first_of("@/", url.find("://") + 3);
  PQconninfoOption* options = PQconninfoParse(url.c_str(), nullptr);
  bool readable = options != nullptr;
  for (const PQconninfoOption* one = options; readable && one->keyword != nullptr; ++one) {
    if (one->val != nullptr && std::string_view(one->keyword) == "port")
      readable = std::string_view(one->val).find_first_not_of("0123456789,") == std::string::npos;
  }
  PQconninfoFree(options);
  if (!readable || !(url.starts_with("postgresql://") || url.starts_with("postgres://")) ||
      (end_of_user != std::string::npos && url.find('@', end_of_user + 1) != std::string::npos)) {
    throw std::runtime_error(
        "the store is not a URL of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE; in a "
        "password, write @ as %40, / as %2F and % as %25");
  }
}

class PostgresConnection : public Connection {
 public:
  explicit PostgresConnection(const std::string& url) {
    // The URL comes last, so that it may override the rest.
    constexpr std::array<const char*, 7> kKeys{"application_name", "connect_timeout",
                                               "keepalives_idle",  "keepalives_interval",
                                               "tcp_user_timeout", "dbname"};
    const std::array<const char*, 7> values{"dtn-server", "10", "10", "5", "30000", url.c_str()};
    handle_.reset(PQconnectdbParams(kKeys.data(), values.data(), /*expand_dbname=*/1));
    if (broken()) fail(nullptr);
    script(kSettings);
  }

  bool broken() const { return PQstatus(handle_.get()) != CONNECTION_OK; }
  void script(const char* sql) { checked(answer(PQsendQuery(handle_.get(), sql))); }
  void roll_back() { answer(PQsendQuery(handle_.get(), "ROLLBACK")); }

  Rows run(const std::string& sql, Parameters parameters) override {
    std::vector<std::string> numbers;
    numbers.reserve(parameters.size());
    std::vector<Oid> types;
    std::vector<const char*> values;
    std::vector<int> lengths;
    std::vector<int> formats;
    const auto add = [&](Oid type, std::string_view bytes) {
      types.push_back(type);
      values.push_back(bytes.empty() ? "" : bytes.data());  // A null pointer would mean NULL.
      lengths.push_back(static_cast<int>(bytes.size()));
      formats.push_back(type == kBigint ? 0 : kBinary);
    };
    for (const Parameter& parameter : parameters) {
      std::visit(
          Match{[&](std::int64_t n) { add(kBigint, numbers.emplace_back(std::to_string(n))); },
                [&](std::string_view text) { add(kText, text); },
                [&](Bytes blob) { add(kBytea, blob.bytes); }},
          parameter);
    }
    const Result result = checked(answer(
        PQsendQueryParams(handle_.get(), absl::StrReplaceAll(sql, {{"now_ms()", kNow}}).c_str(),
                          static_cast<int>(types.size()), types.data(), values.data(),
                          lengths.data(), formats.data(), kBinary)));
    Rows rows(PQntuples(result.get()), Row(PQnfields(result.get())));
    for (int i = 0; i < std::ssize(rows); ++i) {
      for (int j = 0; j < std::ssize(rows[i]); ++j) rows[i][j] = cell(result.get(), i, j);
    }
    return rows;
  }

 private:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  static std::string cell(const PGresult* result, int row, int column) {
    std::string bytes(PQgetvalue(result, row, column), PQgetlength(result, row, column));
    if (bytes.empty() || PQftype(result, column) != kBigint) return bytes;
    const auto shift_in = [](std::int64_t high, unsigned char low) { return high << 8 | low; };
    return std::to_string(std::accumulate(bytes.begin(), bytes.end(), std::int64_t{0}, shift_in));
  }

  // The last result of what was sent. PQexec would wait for good on a database that hangs.
  Result answer(int sent) const {
    PGconn* const connection = handle_.get();
    Result last(nullptr, PQclear);
    while (sent != 0 && !broken()) {
      if (PQisBusy(connection) == 0) {
        PGresult* next = PQgetResult(connection);
        if (next == nullptr) break;
        last.reset(next);
        continue;
      }
      pollfd input{.fd = PQsocket(connection), .events = POLLIN};
      if (poll(&input, 1, kSilenceMilliseconds) == 0) shutdown(input.fd, SHUT_RDWR);
      PQconsumeInput(connection);
    }
    return last;
  }

  Result checked(Result result) const {
    const ExecStatusType status = PQresultStatus(result.get());
    if (broken() || (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)) fail(result.get());
    return result;
  }

  [[noreturn]] void fail(const PGresult* result) const {
    const char* code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const std::string_view state = code == nullptr ? "" : code;
    if (state == "XX001") throw Corruption("a page of the store is damaged");
    const std::string message =
        "the store failed: " +
        std::string(absl::StripAsciiWhitespace(PQerrorMessage(handle_.get())));
    const bool read_only = state == "25006";
    if (read_only || state.starts_with("58")) throw IoFailure(message);
    const bool lock_timeout = state == "55P03";
    const bool shutting_down = state.starts_with("57P");
    const bool disk_full = state == "53100";
    v1::Reason reason = disk_full ? v1::REASON_STORE_FULL : v1::REASON_INTERNAL;
    if (broken() || lock_timeout || shutting_down) reason = v1::REASON_UNAVAILABLE;
    throw ApiError(reason, "{}", message);
  }

  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_{nullptr, PQfinish};
};

class Postgres : public Database {
 public:
  explicit Postgres(std::string url) : url_(std::move(url)) {}

  Rows read(const std::string& sql, Parameters parameters) override {
    Rows rows;
    with_connection([&](PostgresConnection& connection) { rows = connection.run(sql, parameters); },
                    [](PostgresConnection& /*connection*/) {});
    return rows;
  }

 private:
  using Step = std::function<void(PostgresConnection&)>;

  void run_transaction(const std::function<void(Connection&)>& work) override {
    // Writers queue here, so that they do not take every connection from the readers.
    const std::scoped_lock lock(writer_mutex_);
    with_connection([](PostgresConnection& connection) { connection.script(kBegin); },
                    [&](PostgresConnection& connection) {
                      work(connection);
                      connection.script("COMMIT");
                    });
  }

  // Only use shows that an idle connection has died, so `first` must be safe to repeat.
  void with_connection(const Step& first, const Step& then) {
    std::unique_ptr<PostgresConnection> connection = borrow();
    const absl::Cleanup finish = [&] { give_back(std::move(connection)); };
    try {
      if (!connection || !survives(first, *connection)) {
        connection = std::make_unique<PostgresConnection>(url_);
        first(*connection);
      }
      then(*connection);
    } catch (...) {
      if (connection) connection->roll_back();
      throw;
    }
  }

  static bool survives(const Step& step, PostgresConnection& connection) {
    try {
      step(connection);
    } catch (const ApiError&) {
      if (!connection.broken()) throw;
    }
    return !connection.broken();
  }

  // Null stands for the right to open one.
  std::unique_ptr<PostgresConnection> borrow() {
    std::unique_lock lock(pool_mutex_);
    returned_.wait(lock, [this] { return !pool_.empty(); });
    std::unique_ptr<PostgresConnection> connection = std::move(pool_.back());
    pool_.pop_back();
    return connection;
  }

  void give_back(std::unique_ptr<PostgresConnection> connection) {
    if (connection && connection->broken()) connection.reset();
    const std::scoped_lock lock(pool_mutex_);
    pool_.push_back(std::move(connection));
    returned_.notify_one();
  }

  const std::string url_;
  std::mutex writer_mutex_;
  std::mutex pool_mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<PostgresConnection>> pool_{kMaxConnections};
};

}  // namespace

std::unique_ptr<Database> open_postgres(const std::string& url) {
  require_well_formed(url);
  return std::make_unique<Postgres>(url);
}

}  // namespace dtn::server
