"""The terms of each phase for each dataset: campaign.toml as it is in force, with its defaults filled in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from sharedtask.errors import match, quote
from sharedtask.model.records import Place, Run, Scoring, place_of
from sharedtask.model.track import Track
from sharedtask.phases import shares
from sharedtask.phases.recorded import Recorded
from sharedtask.phases.settings import OPEN, CampaignFile, Limit, Membership, Phase
from sharedtask.store.layout import Store

# Codabench's limits.
PER_DAY = 5
TOTAL = 100
PUBLIC_SHARE = 0.3


@dataclass(frozen=True)
class Dataset:
    """What the rules need to know of a table, which its spec or its stored scoring tells."""

    task: str
    name: str
    variant: str | None
    demonstration: bool = False
    indivisible: str | None = None
    folds_share_truth: bool = False

    @classmethod
    def of_track(cls, track: Track) -> Self:
        return cls(
            track.task.id,
            track.stored_as,
            track.variant,
            track.demonstration,
            track.indivisible,
            track.kind.cases_share_truth,
        )

    @classmethod
    def of_scoring(cls, scoring: Scoring) -> Self:
        return cls(
            scoring.task,
            scoring.dataset,
            scoring.variant,
            scoring.demonstration,
            scoring.indivisible,
            scoring.test_to_train is not None,
        )

    @property
    def place(self) -> Place:
        return place_of(self.task, self.name, self.variant)

    def __str__(self) -> str:
        return f"{self.task} on {self.name}"


@dataclass(frozen=True)
class Rules:
    store: Store
    file: CampaignFile
    recorded: Recorded
    fault: str | None = None
    """What is wrong with the last edit of campaign.toml, which is therefore not in force."""
    held: Sequence[str] = ()
    """What the last edit would reveal or lose. It waits until an organiser confirms it."""

    def phase(self, name: str) -> Phase:
        if not self.file.phases and name.casefold() == OPEN.name:
            return OPEN
        return self.file.phase(name)

    def covering(self, dataset: Dataset) -> list[Phase]:
        if not self.file.phases:
            return [OPEN]
        return [phase for phase in self.file.phases if phase.covers(dataset.task, dataset.name)]

    def governs(self, runs: Iterable[Run]) -> bool:
        """Whether phases decide what a table with these runs shows. `open` does from its first submission."""
        served = self.recorded.served
        if self.file.phases or self.recorded.started:
            return True
        return served is not None and any(run.is_submission and run.created > served for run in runs)

    def terms(self, phase: Phase, dataset: Dataset) -> "Terms":
        return Terms(self, phase, dataset)

    def terms_of(self, recorded_phase: str | None, dataset: Dataset) -> "Terms | None":
        """Those of a run or a receipt. One from before the phases were listed belongs to the strictest."""
        covering = {phase.name: phase for phase in self.covering(dataset)}
        if name := match(recorded_phase or "", covering):
            return self.terms(covering[name], dataset)
        if recorded_phase not in (None, OPEN.name):
            return None
        phase = self.file.strictest(dataset.task, dataset.name) if self.file.phases else OPEN
        return self.terms(phase, dataset) if phase else None

    def joined(self, track: Track, asked: str | None) -> Membership:
        """Unless a phase is asked for, a new run joins the strictest, or after its release the late one."""
        dataset = Dataset.of_track(track)
        every = [self.terms(phase, dataset) for phase in self.covering(dataset)]
        late = (t.phase.name for t in every if t.follows and t.follows.released and not t.released)
        return self.file.membership(dataset.task, dataset.name, asked or next(late, None))

    def shown_name(self, team: str | None) -> str | None:
        return self.recorded.renamed.get((team or "").casefold(), team)

    def is_suspended(self, team: str | None) -> bool:
        return bool(team and match(team, self.recorded.suspended))


@dataclass(frozen=True)
class Terms:
    """One phase on one dataset."""

    rules: Rules
    phase: Phase
    dataset: Dataset

    @property
    def follows(self) -> "Terms | None":
        """Those of the official table, where this phase takes late runs for it."""
        phase = self.rules.file.followed(self.phase, self.dataset.task, self.dataset.name)
        return self.rules.terms(phase, self.dataset) if phase else None

    @property
    def is_earlier(self) -> bool:
        return match(self.phase.name, self.rules.recorded.earlier) is not None

    @property
    def _guarded_by_default(self) -> bool:
        return not (self.is_earlier or self.dataset.demonstration)

    def _limit(self, written: Limit | None, default: int) -> int | None:
        if written is None:
            return default if self._guarded_by_default else None
        return written if isinstance(written, int) else None

    @property
    def per_day(self) -> int | None:
        return self._limit(self.phase.per_day, PER_DAY)

    @property
    def total(self) -> int | None:
        return self._limit(self.phase.total, TOTAL)

    @property
    def is_blind(self) -> bool:
        return self.phase.scores == "blind"

    @property
    def _divided_by_default(self) -> bool:
        if self.phase.public_share or self.is_blind or self.dataset.indivisible or self.follows:
            return False
        return self._guarded_by_default

    @property
    def share_depends_on_size(self) -> bool:
        """A default share needs enough units, unless another phase divides the dataset anyway."""
        divided_anyway = any((phase.public_share or 1) < 1 for phase in self.rules.covering(self.dataset))
        return self._divided_by_default and not divided_anyway

    @property
    def share(self) -> float:
        """The part of the units on which scores are computed until the release."""
        if self.share_depends_on_size and shares.stays_whole(self.rules.store, self.dataset.place):
            return 1
        return self.share_if_divided

    @property
    def share_if_divided(self) -> float:
        if self.follows:
            return 1
        return PUBLIC_SHARE if self._divided_by_default else self.phase.public_share or 1

    @property
    def share_is_certain(self) -> bool:
        """False until a first run has shown how many units there are."""
        if not self.share_depends_on_size:
            return True
        return (
            self.share == 1
            or self.share_is_from_truth
            or shares.is_drawn(self.rules.store, self.dataset.place)
        )

    @property
    def share_is_from_truth(self) -> bool:
        """`share` then says only whether the table is divided."""
        return shares.is_from_truth(self.rules.store, self.dataset.place)

    @property
    def open_share(self) -> float:
        """The part of the units on which another phase may show scores, which its final result leaves out."""
        if self.released or self.follows:
            return 1
        return 0 if self.is_blind and self.share == 1 else self.share

    @property
    def hides_units(self) -> bool:
        return self.open_share < 1

    def shows_units_of(self, hiding: "Terms") -> bool:
        """For two on one truth. All shares are drawn in one order, so a smaller lies within a larger."""
        if self.phase is hiding.phase or self.is_blind or self.released:
            return False
        if self.follows or self.phase.after == hiding.phase.name:
            # It shows nothing until a release has shown as much.
            return False
        shown = self.share
        if self.share_depends_on_size and hiding.phase.public_share:
            # Under another name, the dataset may yet turn out too small to be divided.
            shown = 1
        return shown > hiding.open_share

    def showing_too_much(self, hiding: "Terms", units: str) -> str:
        return (
            f"the phase {quote(self.phase.name)} would show scores on {units} of {self.dataset} that the "
            f"phase {quote(hiding.phase.name)} hides. Give them different datasets, or the same public_share."
        )

    @property
    def hides_input(self) -> bool:
        if self.phase.input or self.phase is OPEN:
            return self.phase.input == "hidden"
        return "file" not in self.phase.accepts or self.dataset.folds_share_truth

    @property
    def membership(self) -> Membership:
        if self.phase is OPEN:
            return Membership()
        return self.rules.file.membership(self.dataset.task, self.dataset.name, self.phase.name)

    @property
    def freeze(self) -> str | None:
        """The name of the freeze that has its released results."""
        return self.rules.store.freezes.release_of(self.phase.name)

    @property
    def released(self) -> bool:
        return self.freeze is not None

    @property
    def has_ended_for_good(self) -> bool:
        return self.released or match(self.phase.name, self.rules.recorded.ended) is not None

    def has_opened(self, at: datetime) -> bool:
        if self.phase.after and not self.rules.store.freezes.release_of(self.phase.after):
            return False
        return self.phase.opens is None or self.phase.opens <= at

    @property
    def shows_own_scores(self) -> bool:
        return not self.is_blind or self.released

    def secrecy(self, at: datetime) -> str | None:
        """Why there is no public leaderboard, if there is none."""
        name = quote(self.phase.name)
        if self.released or (self.phase.scores == "public" and self.has_opened(at)):
            return None
        if not self.has_opened(at):
            return f"The phase {name} has not opened, so it has no leaderboard yet."
        return f"The phase {name} has no leaderboard until the organiser releases its results."

    def require_share(self) -> None:
        """Raises if scores were shown on a share that can no longer be drawn."""
        store, dataset = self.rules.store, self.dataset
        if self.share == 1 or self.released:
            return
        was_used = False
        # Version 0.2.0 did not note its draws.
        if self.is_earlier and not self.is_blind and not shares.is_drawn(store, dataset.place):
            history = store.at(dataset.task, dataset.name, dataset.variant).history()
            was_used = any(
                stored.run.receipt and self.membership.has(stored.run) and stored.scorings()
                for stored in history
            )
        if shares.is_lost(store, dataset.place, was_used):
            raise shares.lost_share(store, str(dataset))
