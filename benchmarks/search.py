"""The one rule by which every tool gets its settings: the quickest that reach a goal.

It runs in both environments, and sees only the losses and times that `run` gives it.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle
from typing import Any, NamedTuple

STOPS = (*range(1, 9), 10, 12, 14, 16, 18, 20, 24, 28, 32, 40, 48, 64, 80, 96, 128, 160, 200)
SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192)
RATIOS = tuple(2 ** (half / 2) for half in range(-8, 9))

Settings = dict[str, Any]


class Trial(NamedTuple):
    settings: Settings
    loss: float
    seconds: float


class Search:
    """Steps from `start` to neighbouring settings, one at a time, while that helps.

    The first setting is the stopping point. It is found anew after each step in another, since a
    higher learning rate, say, pays only through fewer epochs.
    """

    def __init__(self, run: Callable[[Settings], tuple[float, float]], start: Settings) -> None:
        self.run, self.start = run, start
        self.stop, *self.others = start
        self.turns = cycle(self.others)
        self.axes = {name: _axis(value, name == self.stop) for name, value in start.items()}
        self.trials: dict[tuple, Trial] = {}
        self.goal, self.deadline = -math.inf, math.inf

    def quickest(self, goal: float, budget: float) -> Trial:
        """The quickest trial with a loss of at most `goal`; if there is none, the most accurate."""
        self._try(self.start)  # Outside the budget, since it also loads the library and the data.
        self.goal, self.deadline = goal, time.perf_counter() + budget
        self._descend(self._stopped(self._best().settings), self._other_steps)
        return self._best()

    def _best(self) -> Trial:
        return min(self.trials.values(), key=self._rank)

    def _rank(self, trial: Trial) -> tuple[bool, float]:
        missed = trial.loss > self.goal
        return missed, trial.loss if missed else trial.seconds

    def _descend(self, trial: Trial, steps: Callable[[Trial], Iterable[Trial]]) -> Trial:
        while better := next((t for t in steps(trial) if self._rank(t) < self._rank(trial)), None):
            trial = better
        return trial

    def _stopped(self, settings: Settings) -> Trial:
        return self._descend(self._try(settings), self._stop_steps)

    def _stop_steps(self, trial: Trial) -> Iterator[Trial]:
        best = self._best()
        if trial.loss <= self.goal:
            directions = [-1]
        elif best.loss > self.goal:
            directions = [1, -1]
        else:  # Running for longer can't win once this is as slow as the best.
            directions = [1] if trial.seconds < best.seconds else []
        return map(self._try, self._beside(trial.settings, self.stop, directions))

    def _other_steps(self, trial: Trial) -> Iterator[Trial]:
        for _ in self.others:
            # They take turns, so that a short budget is not all spent on the first.
            name = next(self.turns)
            yield from map(self._stopped, self._beside(trial.settings, name, [-1, 1]))

    def _beside(self, settings: Settings, name: str, directions: list[int]) -> Iterator[Settings]:
        values = self.axes[name]
        for direction in directions:
            place = values.index(settings[name]) + direction
            if 0 <= place < len(values) and time.perf_counter() < self.deadline:
                yield {**settings, name: values[place]}

    def _try(self, settings: Settings) -> Trial:
        key = tuple(settings.values())
        if key not in self.trials:
            loss, seconds = self.run(settings)
            self.trials[key] = Trial(settings, math.inf if math.isnan(loss) else loss, seconds)
        return self.trials[key]


def _axis(start: float, is_stop: bool) -> list[float]:
    if isinstance(start, int):
        return sorted({start, *(STOPS if is_stop else SIZES)})
    return [start if ratio == 1 else float(f"{start * ratio:.3g}") for ratio in RATIOS]
