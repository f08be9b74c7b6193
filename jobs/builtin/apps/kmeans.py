"""The built-in application `kmeans`."""

from itertools import islice

import numpy as np

from engine.api.context import SparkContext
from engine.core.errors import InputError
from jobs.builtin.inputs import point_table
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.outputs.frames import Frames, is_shown
from jobs.builtin.outputs.result import Result, Stopwatch, round_limit_notes
from jobs.builtin.pictures import plane, trials
from mllib.algorithms import kmeans
from mllib.algorithms.seeding import first_rows, kmeans_parallel, random_points


def run(
    sc: SparkContext,
    film: Frames,
    file: InputFile,
    k: int,
    columns: str,
    seeding: str,
    seed: int,
    tolerance: float,
    max_rounds: int,
) -> Result:
    watch = Stopwatch()
    points, features, _, notes = point_table.load(sc, file, columns)
    watch.lap("load")
    if k > points.summary.points:
        raise InputError(f"k is {k}, but the file has only {points.summary.points} points.")

    film.begin("Sample the points to draw")
    view = plane.of_most_spread(drawn := plane.sample(points), features)
    film.scene(**view.scene(drawn, points.summary.points), k=k)
    watch.lap("draw")

    def show(title: str, number: int, centres: np.ndarray, cost: float) -> None:
        members = kmeans.Centres(centres, points.summary.mean).scorer()(drawn.features).argmin(axis=0)
        film.frame(title, round=number, centres=view.places(centres.T), members=members, cost=cost)

    film.begin("Choose the first centres")
    if seeding == "first":
        start = first_rows(points, k)
    else:
        start = (random_points if seeding == "random" else kmeans_parallel)(points, k, seed)
    if len(start) < k:
        raise InputError(f"k is {k}, but the file has only {len(start)} different points.")

    film.frame("The start", round=0, centres=view.places(start.T))

    costs: list[float] = []
    centres = start
    film.begin("Round 1")
    for moved, cost, move in islice(kmeans.rounds(points, start), max_rounds):
        costs.append(cost)
        print(f"Round {(number := len(costs))}: the cost was {cost:.6g}, and the centres moved by up to {move:.3g}.")
        if is_shown(number):
            show(f"Round {number}", number, centres, cost)
        centres = moved
        film.begin(f"Round {number + 1}")
        if move <= tolerance:
            break
    film.begin("Measure the clusters")
    final = kmeans.assign(points, centres)
    show("The end", number + 1, centres, final.cost)
    watch.lap("fit")
    film.begin("Try other settings on the sample")
    film.scene(trials=trials.compare(sc, drawn, k) if k <= trials.LARGEST_K else None)
    watch.lap("trials")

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
