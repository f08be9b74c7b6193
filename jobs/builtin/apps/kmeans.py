"""The built-in application `kmeans`: Lloyd's algorithm, with a frame for each round."""

from functools import partial
from itertools import islice

import numpy as np

from engine.api.context import SparkContext
from engine.core.errors import InputError
from jobs.builtin.inputs import point_table
from jobs.builtin.inputs.base import Input
from jobs.builtin.outputs.frames import Frames, is_shown
from jobs.builtin.outputs.result import Result, Stopwatch, round_limit_notes
from jobs.builtin.pictures import plane, trials
from jobs.builtin.trained.keeping import keep
from jobs.builtin.trained.numeric import Clusters
from mllib.algorithms import kmeans
from mllib.algorithms.blocks import Block
from mllib.algorithms.points import Points
from mllib.algorithms.seeding import first_rows, kmeans_parallel, random_points

UNEVEN_SPREADS = 10  # times


def run(
    sc: SparkContext,
    frames: Frames,
    file: Input,
    k: int,
    columns: str,
    seeding: str,
    seed: int,
    tolerance: float,
    max_rounds: int,
    scale: bool = False,
    rows: str = "write",
) -> Result:
    watch = Stopwatch()
    table = point_table.load(sc, file, columns)
    points = table.points
    point_count = points.summary.points
    shift, spread = np.zeros(points.dimensions), np.ones(points.dimensions)
    if scale:
        shift, spread = points.summary.mean, _spreads(points)
        with points as unscaled:
            points = Points.cached(unscaled.blocks.map(partial(_standardised, shift, spread)))
    watch.lap("load")
    if k > point_count:
        raise InputError(f"k is {k}, but the file has only {point_count} points.")

    frames.begin("Sample the points to draw")
    drawn = plane.sample(points)
    view = plane.of_most_spread(drawn, table.features).before_scaling(shift, spread)
    axis_ratio = spread[0] / spread[1] if points.dimensions == 2 else 1
    frames.scene(**view.scene(drawn, point_count), k=k, is_scaled=scale, axis_ratio=axis_ratio)
    watch.lap("draw")

    def show(title: str, number: int, centres: np.ndarray, cost: float) -> None:
        scores = kmeans.Centres(centres, points.summary.mean).scorer()
        nearest = scores(drawn.features).argmin(axis=0)
        frames.add(title, round=number, centres=view.places(centres.T), members=nearest, cost=cost)

    frames.begin("Choose the first centres")
    start = _first_centres(points, k, seeding, seed)
    frames.add("The start", round=0, centres=view.places(start.T))

    costs: list[float] = []
    centres = start
    frames.begin("Round 1")
    for number, (moved, cost, largest_move) in enumerate(islice(kmeans.rounds(points, start), max_rounds), 1):
        costs.append(cost)
        print(f"Round {number}: the cost was {cost:.6g}, and the centres moved by up to {largest_move:.3g}.")
        if is_shown(number):
            show(f"Round {number}", number, centres, cost)
        centres = moved
        frames.begin(f"Round {number + 1}")
        converged = largest_move <= tolerance
        if converged:
            break

    frames.begin("Measure the clusters")
    final = kmeans.assign(points, centres)
    show("The end", len(costs) + 1, centres, final.cost)
    watch.lap("fit")

    frames.begin("Try other settings on the sample")
    frames.scene(trials=trials.compare(sc, drawn, k) if k <= trials.LARGEST_K else None)
    watch.lap("trials")

    model = Clusters(table.features, centres.tolist(), points.summary.mean.tolist(), shift.tolist(), spread.tolist())
    notes = table.notes + round_limit_notes(converged, len(costs)) + _scale_notes(points, table.features, scale)
    notes += keep(model, file, table.choice, frames.directory, writes_rows=rows == "write")
    watch.lap("rows")

    centres, start = centres * spread + shift, start * spread + shift  # in the file's own units
    sizes = final.sizes.astype(int).tolist()
    return Result(
        facts={"points": point_count, "k": k, "cost": final.cost, "rounds": len(costs), "converged": converged},
        details={
            "columns": table.features,
            "centres": centres.tolist(),
            "sizes": sizes,
            "initial_centres": start.tolist(),
            "costs": costs,
        },
        header=["cluster", "size", *table.features],
        rows=[[cluster, sizes[cluster], *centre] for cluster, centre in enumerate(centres.tolist())],
        seconds=watch.seconds,
        notes=notes,
        bar_column=1,
        has_colours=True,
    )


def _spreads(points: Points) -> np.ndarray:
    """Each feature's standard deviation, or 1 if it never varies."""
    spreads = np.sqrt(points.summary.scatter / points.summary.points)
    return np.where(spreads > 0, spreads, 1)


def _standardised(mean: np.ndarray, spread: np.ndarray, block: Block) -> Block:
    return block._replace(features=(block.features - mean[:, None]) / spread[:, None])


def _scale_notes(points: Points, features: list[str], is_scaled: bool) -> list[str]:
    if is_scaled:
        return [
            "The features were standardised. The cost is in standard deviations, and the centres in the file's units."
        ]
    spreads = np.sqrt(points.summary.scatter)
    widest = spreads.argmax()
    others = np.delete(spreads, widest)
    if not others.any() or spreads[widest] < UNEVEN_SPREADS * others.max():
        return []
    return [
        f"{features[widest]} varies {spreads[widest] / others.max():,.0f} times as much as any other feature, so it "
        "all but decides the clusters. Set `scale` to give each feature the same say."
    ]


def _first_centres(points: Points, k: int, seeding: str, seed: int) -> np.ndarray:
    if seeding == "first":
        centres = first_rows(points, k)
    elif seeding == "random":
        centres = random_points(points, k, seed)
    else:
        centres = kmeans_parallel(points, k, seed)
    if len(centres) < k:
        raise InputError(f"k is {k}, but the file has only {len(centres)} different points.")
    return centres
