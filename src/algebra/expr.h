#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/digest.h"
#include "base/scalar.h"

namespace mirrorlake::algebra {

/// What the algebra knows of a type's values.
enum class TypeKind : std::uint8_t {
  kBoolean,
  kExact,  ///< Integers and decimals.
  kFloat,
  kText,
  kDate,
  kTimestamp,
  kTimestampTz,
  kInterval,
  kOther,
};

struct Type {
  TypeKind kind = TypeKind::kOther;
  std::string name;  ///< Two types are the same if their names are.
  int scale = 0;     ///< The digits after the point, for `kExact`.
  int digits = 0;    ///< The most before the point.
  int bytes = 0;     ///< The size of a value in memory.
  /// False if values that compare equal can be told apart, as 0.0 and -0.0 can, or 1 month and 30 days.
  bool equal_means_same = true;
  bool is_collection = false;          ///< A list, a map or the like, which cannot be a dimension or a measure.
  std::shared_ptr<const void> native;  ///< The engine's form of the type.
};
using TypePtr = std::shared_ptr<const Type>;

const TypePtr& BooleanType();
const TypePtr& BigintType();

/// A column of a block: the position of its source, and a key that is the same wherever that source is read.
struct ColumnRef {
  std::size_t source = 0;
  std::uint64_t key = 0;

  auto operator<=>(const ColumnRef&) const = default;
};

/// There is no `>` or `>=`, as their operands are swapped, and NOT stands only above what cannot absorb it.
enum class Op : std::uint8_t {
  kColumn,
  kConstant,
  kCall,
  kCast,
  kCase,       ///< Arguments: when, then, ..., else.
  kAggregate,  ///< The first argument is the FILTER clause, which is TRUE where SQL has none.
  kGroupKey,   ///< A grouping key, as seen above the grouping.
  kGrouping,   ///< SQL's GROUPING().
  kAnd,
  kOr,
  kNot,
  kIsNull,
  kIsNotNull,
  kIn,  ///< Arguments: the value, then the list.
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kDistinct,
  kNotDistinct,
};

struct Node;
/// An immutable expression. Equal digests mean the same value for every row, so comparing costs nothing.
using Expr = std::shared_ptr<const Node>;
using Exprs = std::vector<Expr>;

struct Node {
  Op op = Op::kConstant;
  TypePtr type;  ///< Nameless in a call that we made up, which has whatever type the engine gives it.
  Exprs args;
  std::string name;  ///< Of a function; of a column or a constant, its text for people.
  /// Whatever else decides the value: a constant's bytes, a function's bound state, a sort order.
  std::string detail;
  /// The engine's own node, from which it rebuilds this one over other arguments. If null, it goes by `name`.
  const void* handle = nullptr;

  ColumnRef column;
  std::vector<std::size_t> positions;  ///< Of the keys that a `kGroupKey` or a `kGrouping` speaks of.
  std::optional<Scalar> value;         ///< A constant, if its type has scalars. For an interval, its microseconds part.
  bool is_null = false;                ///< A constant NULL.
  bool distinct = false;               ///< An aggregate with DISTINCT.
  bool strict = false;                 ///< A call or a cast that gives NULL if any argument is NULL.
  /// May differ between two evaluations over the same rows, as `random()` and `now()` do. Spreads to parents.
  bool unstable = false;

  // Set by `Make`.
  Digest digest;
  bool has_aggregate = false;
  std::size_t size = 1;  ///< The number of nodes, with shared ones counted each time.
};

/// Completes a node, and brings AND and OR to their flat form.
Expr Make(Node node);
Expr WithArgs(const Expr& expr, Exprs args);

inline bool Same(const Expr& left, const Expr& right) { return left->digest == right->digest; }
bool Contains(const Exprs& list, const Expr& expr);
void AddOnce(Exprs& list, const Expr& expr);

Expr Column(ColumnRef column, TypePtr type, std::string name);
Expr Constant(TypePtr type, Scalar value);
Expr Null(TypePtr type);
const Expr& True();
Expr Call(std::string name, Exprs args, TypePtr type = nullptr);
Expr Cast(const Expr& value, TypePtr type);
Expr Aggregate(std::string name, const Exprs& args, const Expr& filter = True(), TypePtr type = nullptr);
/// Any of the operators from `kAnd` on, but `kNot`.
Expr Predicate(Op op, Exprs args);
/// Pushes the negation down as far as three-valued logic allows.
Expr Not(const Expr& predicate);

/// Adds the operands of an AND, or else the predicate itself.
void AddConjuncts(const Expr& predicate, Exprs& conjuncts);
/// Takes out of an OR the conjuncts that all its sides have, as DuckDB does. A join's condition is often among them.
Expr Factored(const Expr& predicate);

/// Rebuilds `expr` with each part replaced for which `replacement` gives one, trying outer parts first.
Expr Substitute(const Expr& expr, const std::function<Expr(const Expr&)>& replacement);
/// Calls `visit` with the outermost parts of `expr` that have this operator.
void ForEach(Op op, const Expr& expr, const std::function<void(const Expr&)>& visit);

/// What SQL writes between the operands of AND, OR or a comparison, or of the function with this symbol.
std::string_view InfixOf(Op op);
std::string InfixOf(const std::string& symbol);
/// For people to read, not for running.
std::string ToText(const Expr& expr);

/// The name of the call that stands for a parameter of a statement.
inline constexpr const char* kParameter = "?";
/// The key of a table's `rowid`.
inline constexpr std::uint64_t kRowIdKey = ~std::uint64_t{0};
/// The key of the column that tells, in a table's changes, a row that is gained (1) from one that is lost (-1).
inline constexpr std::uint64_t kWeightKey = kRowIdKey - 1;

/// A function that the engine provides. From a sum, a count and a NULL of the summed type, it gives just what AVG does.
inline constexpr const char* kFinishAverage = "finish_avg";

/// For APPROX_COUNT_DISTINCT and the variances the engine also provides two aggregates named with these prefixes: one
/// that gives the state of the aggregation as a value, and one that finishes it from such values. With both
/// prefixes, it merges states into a state.
inline constexpr const char* kStatePrefix = "state_of_";
inline constexpr const char* kMergePrefix = "merge_";
/// The aggregate whose stored state also serves this one, or null if there is none.
const char* StateSharedBy(std::string_view aggregate);

/// The engine's arithmetic, so that the algebra needs to know no function.
class Evaluator {
 public:
  virtual ~Evaluator() = default;
  /// The constant that an expression without columns comes to. Null if evaluating it fails.
  virtual Expr Fold(const Expr& expr) = 0;
  /// The type of SUM over exact or floating values of this type.
  virtual TypePtr SumType(const TypePtr& type) = 0;
  virtual TypePtr TextType() = 0;
  /// Of the calendar for zoned times. In others, a time's date does not cast back to its day.
  virtual bool IsGregorian() = 0;
};

}  // namespace mirrorlake::algebra
