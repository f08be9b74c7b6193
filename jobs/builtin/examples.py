"""The lessons' own data, made up here. Watching an example gives the person its file as a dataset."""

import math
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from random import Random
from typing import Any, NamedTuple


class Example(NamedTuple):
    title: str
    file: str = ""  # the dataset's name, if it has one
    lines: Callable[[], Iterable[str]] = list
    params: dict[str, Any] = {}

    def content(self) -> bytes:
        return "".join(f"{line}\n" for line in self.lines()).encode()


def _links(**targets: str) -> Callable[[], list[str]]:
    """An edge list. Each keyword is a page, and its value names the pages that it links to."""
    edges = [f"{page},{target}" for page, listed in targets.items() for target in listed.split()]
    return lambda: ["from,to", *edges]


def _large_web() -> Iterator[str]:
    """Pages link to those that already have links, so that a few get most."""
    random = Random(1)
    linked = list(range(20))  # a page is in here once for each link to it
    yield "from,to"
    for page in range(3000):
        for _ in range(30):
            target = random.choice(linked) if random.random() < 0.7 else random.randrange(3000)
            linked.append(target)
            yield f"page{page},page{target}"


def _blobs() -> Iterator[str]:
    random = Random(1)
    yield "x,y"
    for _ in range(120):
        for x, y, spread in ((2, 2, 0.8), (3, 7.5, 0.9), (7, 4.5, 1), (12, 8, 0.8), (12.5, 2, 0.9)):
            yield f"{random.gauss(x, spread):.2f},{random.gauss(y, spread):.2f}"


def _rings() -> Iterator[str]:
    random = Random(1)
    yield "x,y"
    for radius in (1, 4, 4) * 200:
        angle = random.uniform(0, math.tau)
        distance = random.gauss(radius, 0.25)
        yield f"{distance * math.cos(angle):.2f},{distance * math.sin(angle):.2f}"


def _many_dimensions() -> Iterator[str]:
    random = Random(2)
    centres = [[random.gauss(0, 2) for _ in range(8)] for _ in range(4)]
    yield ",".join("abcdefgh")
    for centre in centres * 1500:
        yield ",".join(f"{random.gauss(mean, 1):.2f}" for mean in centre)


def _earnings() -> Iterator[str]:
    """The young and the old earn about the same, so only their ages tell them apart."""
    random = Random(1)
    yield "age,income"
    for _ in range(150):
        for age, income in ((24, 27_000), (45, 62_000), (71, 29_000)):
            yield f"{random.gauss(age, 4):.0f},{round(random.gauss(income, 7_000), -2):.0f}"


def _orders() -> Iterator[str]:
    """Two orders in three are for tea."""
    random = Random(1)
    others = [f"{size} {item}" for item in ("coffee", "cake", "soup", "bread", "juice") for size in _SIZES]
    yield "order,item"
    for number in range(1, 30_001):
        yield f"{number},{'tea' if random.random() < 2 / 3 else random.choice(others)}"


def _exam() -> Iterator[str]:
    random = Random(1)
    yield "hours of study,hours of sleep,result"
    for _ in range(400):
        study = random.uniform(0, 12)
        sleep = random.gauss(9.5 - 0.45 * study, 0.9)  # related, so that the boundary has to turn
        chance = 1 / (1 + math.exp(21.5 - 1.5 * study - 1.9 * sleep))
        yield f"{study:.1f},{sleep:.1f},{'pass' if random.random() < chance else 'fail'}"


def _fruit() -> Iterator[str]:
    random = Random(1)
    yield "width,height,fruit"
    for _ in range(150):
        for name, width, height in (("apple", 7.6, 7.1), ("lemon", 6, 8.2), ("plum", 5.4, 5.9)):
            yield f"{random.gauss(width, 0.6):.1f},{random.gauss(height, 0.6):.1f},{name}"


def _deliveries() -> Iterator[str]:
    """Only cars are slowed by the rush hour, and only bicycles by rain, which no straight line can say."""
    random = Random(1)
    yield "distance,vehicle,hour,rain,minutes,arrival"
    for _ in range(900):
        distance = random.uniform(1, 9)
        hour = random.randint(7, 21)
        rain = random.random() < 0.35
        vehicle = random.choice(["bicycle", "car", "scooter"])
        is_rush_hour = hour in (8, 9, 16, 17, 18)
        pace = {"bicycle": 6.5 if rain else 3, "car": 7 if is_rush_hour else 2, "scooter": 2.8}[vehicle]
        minutes = 5 + distance * pace + random.gauss(0, 2.5)
        recorded_distance = f"{distance:.1f}" if random.random() > 0.03 else ""  # a few are missing
        arrival = "late" if minutes > 24 else "on time"
        yield f"{recorded_distance},{vehicle},{hour},{'yes' if rain else 'no'},{minutes:.0f},{arrival}"


def _weather() -> Iterator[str]:
    """The common words change as the day goes on."""
    random = Random(1)
    spells = [
        "fog cold still",
        "sun warm breeze",
        "cloud wind gusts",
        "rain thunder wind",
        "rainbow sun puddles",
        "stars cold still",
    ]
    for spell in spells:
        for _ in range(10):
            yield " ".join(random.choices(spell.split(), [5, 3, 2], k=random.randint(3, 6)))


def _sales() -> Iterator[str]:
    random = Random(1)
    prices = {"tea": 2.5, "coffee": 3.0, "cake": 4.2, "soup": 5.5, "bread": 1.8}
    yield "day,town,item,quantity,price"
    for day in range(365):
        for _ in range(random.randint(100, 180)):
            town = random.choices(["Leeds", "York", "Hull", "Derby"], [4, 3, 2, 1])[0]
            item = random.choice(list(prices))
            yield f"{date(2025, 1, 1) + timedelta(day)},{town},{item},{random.randint(1, 4)},{prices[item]}"


_SIZES = ("tiny", "small", "regular", "large", "huge", "family")
_TOTALS = """SELECT town, count(*) AS orders, round(sum(quantity * price), 2) AS takings
FROM cafe_sales
WHERE item <> 'bread'
GROUP BY town
ORDER BY takings DESC"""
_JOIN = """WITH totals AS (SELECT town, sum(quantity) AS sold FROM cafe_sales GROUP BY town)
SELECT town, item, round(100 * sum(quantity) / sold, 1) AS percent
FROM cafe_sales JOIN totals USING (town)
GROUP BY town, item, sold
ORDER BY town, percent DESC"""
_WINDOW = """SELECT town, month(day) AS month, sum(quantity) AS sold,
       sum(sum(quantity)) OVER (PARTITION BY town ORDER BY month(day)) AS so_far
FROM cafe_sales
GROUP BY town, month(day)
ORDER BY town, month"""
_FIRE = """The spark lights the tinder,
and the tinder lights the kindling.
The kindling lights the log.
A log is too big for a spark,
so split the log, and split it again.
Small sticks catch, and small sticks burn.
Many small fires make one big fire.
The fire warms the room,
and the room forgets the spark."""

_SITE = _links(
    home="news courses library",
    news="home sport",
    sport="home news",
    courses="home maths physics",
    maths="courses library",
    physics="courses maths library",
    library="home",
    blog="home sport",
    club="blog sport",
)
_DEAD_END = _links(A="B", B="C D", C="A E", D="A C")
_TRAP = _links(A="B C", B="A C", C="A X", X="Y Z", Y="Z", Z="X")
_ISLANDS = _links(A="B", B="C", C="A D", D="E", E="F", F="E", G="H", H="I", I="G", J="I", K="L")
_FRIENDS = _links(A="B C D", B="C D", C="D", D="E", E="F G", F="G", G="H", H="I J", I="J", J="K", K="L")
_ROADS = """from,to,miles
Harbour,Market,4
Harbour,Castle,15
Harbour,Mill,7
Market,Bridge,3
Market,Mill,2
Mill,Farm,9
Bridge,Castle,5
Bridge,Farm,4
Castle,Tower,3
Farm,Tower,8
Island,Lighthouse,2"""
_SPREAD = {"partitions": 3}
_UNDAMPED = _SPREAD | {"damping": 1, "tolerance": 1e-4}

# An application's first example is the one on the home page.
EXAMPLES = {
    "pagerank": {
        "small-web": Example("A small web", "small-web.csv", _SITE, _SPREAD),
        "dead-end": Example("A dead end", "dead-end.csv", _DEAD_END, _UNDAMPED | {"dead_ends": "leak"}),
        "spider-trap": Example("A spider trap", "spider-trap.csv", _TRAP, _UNDAMPED),
        "large-web": Example("A large web", "large-web.csv", _large_web, _SPREAD),
        "personalised": Example("Seen from the club", "small-web.csv", _SITE, _SPREAD | {"start": "club"}),
    },
    "components": {"islands": Example("Three islands", "islands.csv", _ISLANDS, _SPREAD)},
    "triangles": {"friends": Example("Circles of friends", "friends.csv", _FRIENDS, _SPREAD)},
    "shortest_paths": {
        "roads": Example("Roads", "roads.csv", _ROADS.splitlines, _SPREAD | {"weight": "miles", "links": "both ways"}),
        "clicks": Example("Clicks on a small web", "small-web.csv", _SITE, _SPREAD | {"start": "club"}),
    },
    "lineage": {"weather": Example("A day's weather", "weather.txt", _weather)},
    "late_events": {"tunnel": Example("A phone in a tunnel")},
    "fair_pools": {"two-jobs": Example("A long job and a short one")},
    "skew": {"orders": Example("Orders at a café", "orders.csv", _orders)},
    "kmeans": {
        "blobs": Example("Five blobs", "blobs.csv", _blobs, {"k": 5, "seeding": "random", "seed": 1}),
        "bad-start": Example("A bad start", "blobs.csv", _blobs, {"k": 5, "seeding": "random", "seed": 0}),
        "rings": Example("Two rings", "rings.csv", _rings, {"k": 2}),
        "earnings": Example("Age and income", "earnings.csv", _earnings, {"k": 3}),
        "many-dimensions": Example("Eight dimensions", "eight-dimensions.csv", _many_dimensions, {"k": 4}),
    },
    "logistic_regression": {
        "exam": Example("Pass or fail", "exam.csv", _exam),
        "fruit": Example("Three kinds of fruit", "fruit.csv", _fruit),
    },
    "pick_model": {
        "late": Example("Late deliveries", "deliveries.csv", _deliveries, {"columns": "distance,vehicle,hour,rain"}),
        "minutes": Example(
            "How long it takes",
            "deliveries.csv",
            _deliveries,
            {"label": "minutes", "columns": "distance,vehicle,hour,rain"},
        ),
        "exam": Example("Pass or fail", "exam.csv", _exam),
    },
    "streaming_wordcount": {"weather": Example("A day's weather", "weather.txt", _weather)},
    "wordcount": {"fire": Example("Lighting a fire", "fire.txt", _FIRE.splitlines)},
    "why_spark": {"large-web": Example("A large web", "large-web.csv", _large_web, {"rounds": 4})},
    "sql": {
        "totals": Example("Totals by town", "cafe-sales.csv", _sales, {"query": _TOTALS}),
        "join": Example("A join", "cafe-sales.csv", _sales, {"query": _JOIN}),
        "window": Example("A running total", "cafe-sales.csv", _sales, {"query": _WINDOW}),
    },
}
