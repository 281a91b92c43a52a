"""The chips that annealers stand for, and the size at which programs should split a problem."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sharedtask.files import write_whole


@dataclass(frozen=True)
class Chip:
    topology: str
    shape: tuple[int, ...]
    largest_clique: int

    def graph(self) -> Any:
        """The whole chip, with no broken qubit."""
        from dwave.graphs import pegasus_graph, zephyr_graph

        return (pegasus_graph if self.topology == "pegasus" else zephyr_graph)(*self.shape)


CHIPS = {
    "pegasus": Chip("pegasus", (16,), 180),
    # A whole Zephyr graph holds 184, but the Advantage2 chips in service hold about this many.
    "zephyr": Chip("zephyr", (12, 4), 107),
}


def task_chip(task_folder: Path, topology: str, solvers_clique: int | None = None) -> Chip:
    """The spec's chip, with the smallest clique of any real solver that the task has used.

    That size is kept in the store, and every type of annealer tells it, so that twins split alike.
    """
    note, chip = task_folder / ".largest-clique", CHIPS[topology]
    with suppress(OSError, ValueError):
        chip = replace(chip, largest_clique=max(1, min(chip.largest_clique, int(note.read_text()))))
    if solvers_clique and solvers_clique < chip.largest_clique:
        write_whole(note, f"{solvers_clique}\n")
        return replace(chip, largest_clique=solvers_clique)
    return chip
