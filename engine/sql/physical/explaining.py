"""Plans in words, for `explain`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

from engine.core.units import format_size
from engine.sql.physical import operators as p
from engine.sql.plan import nodes as n
from engine.sql.plan.estimates import Estimate, Estimator


def shown(operator: p.Operator) -> p.Operator:
    """The nearest operator that does more than choose columns."""
    while not operator.describe():
        operator = operator.child
    return operator


def physical_tree(root: p.Operator, line: Callable[[p.Operator], str] | None = None) -> str:
    """What is used twice is drawn once."""
    seen: set[p.Operator | p.Shuffle] = set()

    def draw(operator: p.Operator) -> list[str]:
        text = line(operator) if line else operator.describe()
        part = operator.shuffle if isinstance(operator, p.Exchange) else operator
        if part in seen and operator.children:
            return [f"Reused {text[0].lower()}{text[1:]}" if isinstance(part, p.Shuffle) else f"{text} (as above)"]
        seen.add(part)
        return _drawn(text, [draw(shown(child)) for child in operator.children])

    return "\n".join(draw(shown(root)))


def physical_tree_with_costs(root: p.Operator) -> str:
    return physical_tree(root, lambda operator: f"{operator.describe()} [{_in_words(operator.estimate)}]")


def formatted_physical_tree(root: p.Operator) -> str:
    """An outline with numbers, and then each operator in full."""
    numbers: dict[p.Operator, int] = {}

    def name_and_number(operator: p.Operator) -> str:
        return f"{operator.describe().partition(':')[0]} ({numbers.setdefault(operator, len(numbers) + 1)})"

    paragraphs = [physical_tree(root, name_and_number)]
    for operator, number in numbers.items():
        name, _, details = operator.describe().partition(": ")
        lines = [f"({number}) {name}"]
        if details:
            lines.append(f"Arguments: {details}")
        lines.append(f"Output [{len(operator.output)}]: [{p.listed(operator.output)}]")
        lines.append(f"Partitions: {operator.partitioning.count}")
        lines.append(f"Estimate: {_in_words(operator.estimate)}")
        paragraphs.append("\n".join(lines))
    return "\n\n".join(paragraphs)


def logical_tree(root: n.Plan, with_costs: bool = False) -> str:
    estimator = Estimator()
    seen: set[n.Plan] = set()

    def draw(plan: n.Plan) -> list[str]:
        text = f"{type(plan).__name__}: {p.listed(_details(plan))}".removesuffix(": ")
        if plan in seen and plan.children:
            return [f"{text} (as above)"]
        seen.add(plan)
        if with_costs:
            text += f" [{_in_words(estimator.of(plan))}]"
        return _drawn(text, [draw(child) for child in plan.children])

    return "\n".join(draw(root))


def _details(plan: n.Plan) -> Iterator[object]:
    match plan:
        case n.Scan():
            yield from (plan.source.description, *plan.output)
        case n.Project() | n.Aggregate():
            yield from plan.output
        case n.Join():
            yield from (plan.how, *plan.expressions)
        case n.Limit() | n.Repartition():
            yield from (plan.count, *plan.expressions)
        case _:
            yield from plan.expressions


def _in_words(estimate: Estimate) -> str:
    if math.isinf(estimate.size):
        return "size unknown"
    rows = math.ceil(estimate.rows)
    return f"about {rows:,} {'row' if rows == 1 else 'rows'}, {format_size(estimate.size)}"


def _drawn(line: str, children: Sequence[list[str]]) -> list[str]:
    """Each line is above its input, as Spark prints plans."""
    drawn = [line]
    for position, (first, *rest) in enumerate(children, 1):
        branch, margin = ("+- ", "   ") if position == len(children) else (":- ", ":  ")
        drawn += [branch + first, *(margin + line for line in rest)]
    return drawn
