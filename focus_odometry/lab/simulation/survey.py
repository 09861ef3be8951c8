"""The table of what each motion or suite does on the ground, and how often its robot falls."""

from dataclasses import asdict
from functools import partial
from itertools import product

import numpy as np

from focus_odometry.lab.simulation.contact_measures import measure_contacts
from focus_odometry.lab.simulation.scenarios import record
from focus_odometry.markdown import markdown_table
from focus_odometry.parallel import parallel_map

# Each measure's heading and format.
COLUMNS = {
    "speed": ("speed, m/s", ".2f"),
    "climb": ("up or down, m", ".1f"),
    "flight_share": ("in flight", ".0%"),
    "longest_flight": ("longest flight, s", ".2f"),
    "longest_on_one_foot": ("longest on one foot, s", ".1f"),
    "heel_share": ("heel only", ".0%"),
    "toe_share": ("toe only", ".0%"),
    "slip": ("slip, m/min", ".2f"),
    "scrapes": ("scrapes a minute", ".0f"),
    "peak_load": ("peak load, weights", ".1f"),
}


def survey(suites: tuple[str, ...], split: str, episodes: int, seconds: float, jobs: int) -> str:
    results = parallel_map(partial(_measure, split, seconds), list(product(suites, range(episodes))), "motions", jobs)
    rows = []
    for index, suite in enumerate(suites):
        own = results[index * episodes : (index + 1) * episodes]
        means = (format(np.mean([abs(row[name]) for row in own]), style) for name, (_, style) in COLUMNS.items())
        falls = sum(row["falls"] for row in own)
        rows.append([f"`{suite}`", *means, f"{falls} of {falls + episodes}"])
    header = ["motion", *(heading for heading, _ in COLUMNS.values()), "tries that fell"]
    return markdown_table(f"Means of {episodes} x {seconds:g} s, {split} split", header, rows)


def _measure(split: str, seconds: float, episode: tuple[str, int]) -> dict[str, float]:
    suite, seed = episode
    trace = record(suite, split, seed, seconds)
    return asdict(measure_contacts(trace.truth)) | {"falls": int(trace.labels["falls"])}
