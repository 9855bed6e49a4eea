"""What the command line chose."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    scales: list[float]
    repeats: int | None
    seed: int
    layouts: list[str]

    def rounds(self, scale: float | None, small: int, large: int) -> int:
        """How often to time each query. Unless told, less often from SF10 on, where a round takes long."""
        return self.repeats or (large if scale and scale >= 10 else small)
