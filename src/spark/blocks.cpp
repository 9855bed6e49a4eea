#include "spark/blocks.h"

#include <format>

#include "base/text.h"
#include "spark/expressions.h"
#include "spark/values.h"

namespace mirrorlake::spark {
namespace {

using namespace algebra;

std::optional<std::string> SourceColumn(const Expr& part) {
  if (part->op != Op::kColumn) return std::nullopt;
  return std::format("s{}.{}", part->column.source, ColumnName(part->column.key));
}

std::string AllOfSql(const Exprs& conjuncts, const ExpressionPrinter& printer) {
  return conjuncts.empty() ? "true" : Join(conjuncts, " AND ", [&](const Expr& each) { return printer.Print(each); });
}

std::string FromSql(const Block& block, const ExpressionPrinter& printer, bool with_order,
                    const SourcePrinter& print_source) {
  std::vector<Exprs> columns(block.sources.size());
  for (const Expr& column : block.Columns()) columns[column->column.source].push_back(column);
  std::string sql = "FROM";
  for (std::size_t i = 0; i < block.sources.size(); ++i) {
    const Source& source = block.sources[i];
    if (source.is_attached) Refuse("a subquery within an expression");
    if (i > 0) sql += source.left_join_on ? " LEFT JOIN" : " CROSS JOIN";
    sql += std::format(" ({}) AS s{}", print_source(i, columns[i], with_order), i);
    if (source.left_join_on) sql += " ON " + AllOfSql(*source.left_join_on, printer);
  }
  return std::format("{} WHERE {}", sql, AllOfSql(block.predicates, printer));
}

/// The groups, with the keys and the aggregates as columns of their own, so that Spark need not find them again.
class Groups {
 public:
  explicit Groups(const ExpressionPrinter& of_rows) : of_rows_(of_rows) {}

  std::optional<std::string> ColumnFor(const Expr& part) {
    if (part->op == Op::kGroupKey) return std::format("k{}", part->positions.at(0));
    if (part->op != Op::kAggregate) return std::nullopt;
    std::string name = "a" + part->digest.Hex();
    if (!Contains(aggregates_, part)) items_.push_back(std::format("{} AS {}", of_rows_.Print(part), name));
    AddOnce(aggregates_, part);
    return name;
  }

  std::string Sql(const Grouping& grouping, const std::string& from) const {
    if (!grouping.sets.empty()) Refuse("ROLLUP, CUBE or GROUPING SETS");
    std::vector<std::string> items;
    std::vector<std::string> positions;
    for (const Expr& key : grouping.keys) {
      items.push_back(std::format("{} AS k{}", of_rows_.Print(key), items.size()));
      positions.push_back(std::to_string(items.size()));
    }
    items.append_range(items_);
    if (items.empty()) items.emplace_back("count(*)");
    return std::format("SELECT {} {}{}{}", Join(items, ", "), from, positions.empty() ? "" : " GROUP BY ",
                       Join(positions, ", "));
  }

 private:
  const ExpressionPrinter& of_rows_;
  Exprs aggregates_;
  std::vector<std::string> items_;
};

}  // namespace

std::string ColumnName(std::uint64_t key) { return std::format("c{}", key); }

std::string BlockSql(const Block& block, const std::string& time_zone, bool with_order,
                     const SourcePrinter& print_source) {
  const bool has_order = with_order && block.sources.size() == 1 && !block.grouping;
  const ExpressionPrinter of_rows(time_zone, SourceColumn);
  Groups groups(of_rows);
  const ExpressionPrinter of_groups(time_zone, [&](const Expr& part) { return groups.ColumnFor(part); });
  std::vector<std::string> items;
  for (const Expr& output : block.outputs) {
    TypeSql(*output->type);
    items.push_back(
        std::format("{} AS {}", (block.grouping ? of_groups : of_rows).Print(output), ColumnName(items.size())));
  }
  if (with_order)
    items.push_back(
        std::format("{} AS {}", has_order ? std::format("s0.{}", kOrderColumn) : "array(0L)", kOrderColumn));
  const std::string select = items.empty() ? "1" : Join(items, ", ");
  const std::string from = FromSql(block, of_rows, has_order, print_source);
  if (!block.grouping) return std::format("SELECT {} {}", select, from);
  const std::string having = AllOfSql(block.having, of_groups);
  return std::format("SELECT {} FROM ({}) WHERE {}", select, groups.Sql(*block.grouping, from), having);
}

}  // namespace mirrorlake::spark
