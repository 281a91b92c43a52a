"""Training and test interactions with the items' features, and the public input made of them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from sharedtask.errors import SharedTaskError
from sharedtask.kinds.splits import held_out
from sharedtask.model.kind import Input

Pairs = Collection[tuple[int, int]]
Content = Mapping[tuple[int, int], float]


def hold_out(pairs: Pairs, share: float, seed: int | None) -> tuple[Pairs, Pairs]:
    """Training and test pairs. Each user's items are ordered by the sha256 of `user:item`."""
    by_user = defaultdict(list)
    for user, item in pairs:
        by_user[user].append(item)
    test = {
        (user, item)
        for user, items in by_user.items()
        for item in held_out(items, share, user if seed is None else f"{seed}:{user}")
    }
    return set(pairs) - test, test


@dataclass(frozen=True)
class Interactions:
    """Users and items are numbered from 0, in the order of their ids."""

    users: list[int]
    train: csr_array
    test: csr_array
    icm: csr_array
    notes: list[str]

    @classmethod
    def of(
        cls, train: Pairs, test: Pairs, content: Content, features: int, notes: list[str]
    ) -> "Interactions":
        if not test:
            raise SharedTaskError("No user has a test item. Some users need two interactions or more.")
        seen, hidden, described = (np.array(list(pairs)).reshape(-1, 2) for pairs in (train, test, content))
        users = np.unique(np.concatenate([seen[:, 0], hidden[:, 0]]))
        items = np.unique(np.concatenate([seen[:, 1], hidden[:, 1], described[:, 0]]))
        matrices = [
            csr_array(
                (np.ones(len(part)), (users.searchsorted(part[:, 0]), items.searchsorted(part[:, 1]))),
                (len(users), len(items)),
            )
            for part in (seen, hidden)
        ]
        icm = csr_array(
            (list(content.values()), (items.searchsorted(described[:, 0]), described[:, 1])),
            (len(items), features),
        )
        icm.eliminate_zeros()
        return cls(users.tolist(), matrices[0], matrices[1], icm, notes)

    def public(self) -> dict[str, Input]:
        urm, icm = self.train.tocoo(), self.icm.tocoo()
        pairs, cells = (np.stack(matrix.coords, axis=1).astype(np.int64) for matrix in (urm, icm))

        def write_urm(path: Path) -> None:
            np.savetxt(path, pairs, "%d", ",", header="UserID,ItemID", comments="")

        def write_icm(path: Path) -> None:
            rows = np.column_stack([cells, icm.data])
            np.savetxt(path, rows, "%d,%d,%.17g", header="ItemID,FeatureID,Value", comments="")

        return {
            "urm-pairs.npy": pairs,
            "icm-pairs.npy": cells,
            "icm-values.npy": icm.data,
            "URM_train.csv": write_urm,
            "ICM.csv": write_icm,
        }
