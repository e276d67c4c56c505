"""Progress bars that stay silent for quick work."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Step = TypeVar("Step")


def track(steps: Iterable[Step], description: str, total: int | None = None) -> Iterable[Step]:
    """Yield `steps`, with a bar on a terminal once they have taken two seconds."""
    return tqdm(steps, desc=description, total=total, delay=2, leave=False, disable=None)
