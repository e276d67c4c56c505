"""Python's garbage collector, in the processes that are flixlab's own."""

import gc


def collect_rarely() -> None:
    """Libraries make many objects that live to the end, and Surprise a tuple for each rating.

    Searching those for garbage as they are made would take a fifth of a short command.
    """
    gc.set_threshold(100_000)
