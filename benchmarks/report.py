"""Prints the medians, and each figure beside its target."""

from dataclasses import dataclass
from typing import Self

from .timing import OURS, Timings


@dataclass(frozen=True)
class Target:
    bound: float
    is_minimum: bool
    label: str = "target"

    @classmethod
    def at_least(cls, bound: float, label: str = "target") -> Self:
        return cls(bound, True, label)

    @classmethod
    def at_most(cls, bound: float) -> Self:
        return cls(bound, False)

    def verdict(self, value: float, unit: str) -> str:
        met = value >= self.bound if self.is_minimum else value <= self.bound
        return f"{self.label} {'>=' if self.is_minimum else '<='} {self.bound:g}{unit}: {'met' if met else 'MISSED'}"


class Report:
    def __init__(self) -> None:
        self._title = ""
        self._summary: list[str] = []

    def section(self, title: str) -> None:
        self._title = title
        print(f"\n== {title} ==", flush=True)

    def medians(self, timings: Timings) -> None:
        """One row a template, with each peer's time also as a multiple of ours."""
        rows = {name: {side: timings.median(name, side) for side in timings.sides} for name in timings.templates}
        rows["geometric mean"] = {side: timings.mean(side) for side in timings.sides}
        peers = [side for side in timings.sides if side != OURS]
        print(f"{'median ms':<24}{OURS:>11}" + "".join(f"{side:>21}" for side in peers))
        for name, seconds in rows.items():
            cells = (f"{seconds[side] * 1000:>11.2f} {seconds[side] / seconds[OURS]:>8.2f}x" for side in peers)
            print(f"{name:<24}{seconds[OURS] * 1000:>11.2f}" + "".join(cells))

    def figure(self, name: str, value: float, *targets: Target | None, unit: str = "x") -> None:
        verdicts = "; ".join(target.verdict(value, unit) for target in targets if target)
        line = f"{name:<40}{value:>9.2f}{unit:<5}{verdicts}".rstrip()
        print(f"  {line}", flush=True)
        self._summary.append(f"{self._title:<38}{line}")

    def speedup(self, timings: Timings, peer: str, *targets: Target | None) -> None:
        self.figure(f"speed against {peer}", timings.mean(peer) / timings.mean(OURS), *targets)

    def slowdown(self, timings: Timings, peer: str, *targets: Target | None) -> None:
        self.figure(f"time against {peer}", timings.mean(OURS) / timings.mean(peer), *targets)

    def summarize(self) -> None:
        print("\n== Summary ==", *self._summary, sep="\n")
