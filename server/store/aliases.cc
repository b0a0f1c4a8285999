#include "server/store/aliases.h"

#include "server/api_error.h"
#include "server/wire/names.h"

namespace dtn::server {

void throw_unknown(std::string_view noun, const std::string& id_or_alias) {
  throw ApiError(v1::REASON_NOT_FOUND, "no {} has the name or id {}; register it first", noun,
                 in_quotes(id_or_alias));
}

void Aliases::put(Connection& connection, const std::string& alias, const std::string& id) const {
  if (alias.empty()) return;
  connection.run(
      fmt::format("INSERT INTO {}_aliases VALUES ($1, $2) ON CONFLICT DO NOTHING", noun_),
      {alias, id});
  const std::string holder = connection.run(
      fmt::format("SELECT id FROM {}_aliases WHERE alias = $1", noun_), {alias})[0][0];
  if (holder == id) return;
  throw ApiError(v1::REASON_ALIAS_TAKEN,
                 "the name {} belongs to another {}, {}; delete that one or choose another name",
                 in_quotes(alias), noun_, holder);
}

std::string Aliases::resolve(const std::string& name) const {
  const std::string key = id_in(noun_ + "s/", name);
  const Rows rows = database_.read(
      fmt::format(
          "SELECT id FROM {0}s WHERE id = $1 UNION ALL SELECT id FROM {0}_aliases WHERE alias = $1",
          noun_),
      {key});
  if (rows.empty()) throw_unknown(noun_, key);
  return rows[0][0];
}

std::vector<std::string> Aliases::of(const std::string& id) const {
  std::vector<std::string> aliases;
  for (Row& row : database_.read(
           fmt::format("SELECT alias FROM {}_aliases WHERE id = $1 ORDER BY alias", noun_), {id})) {
    aliases.push_back(std::move(row[0]));
  }
  return aliases;
}

}  // namespace dtn::server
