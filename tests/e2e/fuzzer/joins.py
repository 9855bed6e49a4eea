"""Spells a set of joins in a random order and syntax."""

from dataclasses import dataclass

from .schema import Role


@dataclass(frozen=True)
class Join:
    role: Role
    is_left: bool = False
    restriction: str = ""  # A further condition of the ON clause.


def from_clause(draw, joins):
    """The text after FROM, and the terms that belong in WHERE. The first of `joins` is the root of the others."""
    inner = [joins[0], *(join for join in joins[1:] if not join.is_left and _parent_is_inner(join, joins))]
    later = [join for join in joins if join not in inner]
    pending = draw.sample(inner, len(inner))
    if draw.random() < 0.3:
        terms = [term for join in inner[1:] for term in _terms(draw, join)]
        text = (" CROSS JOIN " if later else ", ").join(_table(draw, join.role) for join in pending)
        placed = [join.role for join in inner]
    else:
        terms, placed = [], [pending.pop().role]
        text = _table(draw, placed[0])
        while pending:
            join, edge = next((join, edge) for join in pending if (edge := _edge(join, placed, inner[1:])))
            pending.remove(join)
            text += f" JOIN {_table(draw, join.role)} {_on(draw, edge, placed)}"
            placed.append(join.role)
    for join in later:
        table, on = _table(draw, join.role), _on(draw, join, placed)
        if join.is_left and draw.random() < 0.15:
            text = f"{table} RIGHT JOIN {f'({text})' if len(placed) > 1 else text} {on}"
        else:
            text += f" {'LEFT ' if join.is_left else ''}JOIN {table} {on}"
        placed.append(join.role)
    return text, terms


def _parent_is_inner(join, joins):
    parent = next(other for other in joins if other.role is join.role.parent)
    return parent is joins[0] or (not parent.is_left and _parent_is_inner(parent, joins))


def _edge(join, placed, edges):
    """The join that links the table of `join` to one that is placed, from either end."""
    aliases = {role.alias for role in placed}
    for edge in edges:
        ends = {edge.role.alias, edge.role.parent.alias}
        if join.role.alias in ends and ends & aliases:
            return edge
    return None


def _table(draw, role):
    return f"{role.table.name} {role.alias}" if draw.random() < 0.93 else f"(FROM {role.table.name}) {role.alias}"


def _terms(draw, join):
    role = join.role
    sides = [[f"{role.parent.alias}.{foreign}", f"{role.alias}.{primary}"] for foreign, primary in role.keys]
    return [" = ".join(draw.sample(pair, 2)) for pair in sides] + ([join.restriction] if join.restriction else [])


def _on(draw, join, placed):
    visible = [column.name for role in placed for column in role.table.columns]
    unambiguous = all(foreign == primary and visible.count(primary) == 1 for foreign, primary in join.role.keys)
    if unambiguous and not join.restriction and draw.random() < 0.25:
        return f"USING ({', '.join(primary for _, primary in join.role.keys)})"
    return f"ON {' AND '.join(_terms(draw, join))}"


def where(terms):
    return f" WHERE {' AND '.join(terms)}" if terms else ""
