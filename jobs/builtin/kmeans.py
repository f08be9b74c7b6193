"""The built-in application `kmeans`."""

from itertools import islice

from engine.context import SparkContext
from engine.errors import InputError
from engine.events import event
from jobs.builtin import table
from jobs.builtin.result import Result, Stopwatch, round_limit_notes
from mllib import kmeans
from mllib.seeding import first_rows, kmeans_parallel, random_points


def run(
    sc: SparkContext,
    path: str,
    k: int,
    columns: str,
    seeding: str,
    seed: int,
    tolerance: float,
    max_rounds: int,
    header: str,
) -> Result:
    watch = Stopwatch()
    points, features, _, notes = table.load(sc, path, header, columns)
    watch.lap("load")
    if k > points.summary.points:
        raise InputError(f"k is {k}, but the file has only {points.summary.points} points.")

    sc.setJobDescription("Choose the first centres")
    if seeding == "first":
        start = first_rows(points, k)
    else:
        start = (random_points if seeding == "random" else kmeans_parallel)(points, k, seed)
    if len(start) < k:
        raise InputError(f"k is {k}, but the file has only {len(start)} different points.")

    costs: list[float] = []
    sc.setJobDescription("Round 1")
    for centres, cost, move in islice(kmeans.rounds(points, start), max_rounds):  # noqa: B007
        costs.append(cost)
        print(f"Round {len(costs)}: the cost was {cost:.6g}, and the centres moved by up to {move:.3g}.")
        sc.runtime.record(event("round_ended", round=len(costs), values={"cost": cost, "move": move}))
        sc.setJobDescription(f"Round {len(costs) + 1}")
        if move <= tolerance:
            break
    sc.setJobDescription("Measure the clusters")
    final = kmeans.assign(points, centres)
    watch.lap("fit")

    sizes, converged = final.sizes.astype(int).tolist(), move <= tolerance
    facts = {"points": points.summary.points, "k": k, "cost": final.cost, "rounds": len(costs), "converged": converged}
    details = {
        "columns": features,
        "centres": centres.tolist(),
        "sizes": sizes,
        "initial_centres": start.tolist(),
        "costs": costs,
    }
    rows = [[cluster, size, *centre] for cluster, (size, centre) in enumerate(zip(sizes, centres.tolist()))]
    notes += round_limit_notes(converged, len(costs))
    return Result(facts, details, ["cluster", "size", *features], rows, watch.seconds, notes, bar_column=1)
