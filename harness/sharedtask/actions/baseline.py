"""Run, store and score a task's baselines."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from sharedtask.actions.run import RunsMade
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, choose
from sharedtask.evaluation.results import current_results, scorable
from sharedtask.execution.executor import Executor
from sharedtask.execution.plans import Plan, RunOptions, repeats_of
from sharedtask.execution.services import services
from sharedtask.execution.workers import WorkerPool
from sharedtask.model.records import BASELINE_TEAM, Run
from sharedtask.model.track import Track


def baseline(
    campaign: CampaignFolders,
    workers: WorkerPool,
    scope: Scope,
    *,
    only: Sequence[str] = (),
    match_sizes: bool = False,
    options: RunOptions,
) -> RunsMade:
    made = RunsMade()
    for track in campaign.present(scope, for_baselines=True):
        matching = track.task.spec.matching
        if match_sizes and not (matching.baseline or matching.random):
            raise track.task.file.error(
                "matching sizes needs [matching] with `baseline` or `random`.", "matching"
            )
        executor = Executor(campaign.store, workers, track, options)
        runs = _run_baselines(executor, only)
        if match_sizes:
            runs += _run_at_each_size(executor)
        made.take(executor, runs)
    return made


def _plan(executor: Executor, written: str) -> Plan:
    program = executor.load(executor.track.task.baseline_folder(written))
    return Plan(program=program, origin="baseline", team=BASELINE_TEAM, submission=Path(written).name)


def _run_baselines(executor: Executor, only: Sequence[str]) -> list[Run]:
    """Each baseline with the default settings, and again with the chosen ones if it calls that service."""
    track = executor.track
    named = {Path(written).name: written for written in track.task.baselines(track.dataset)}
    if not named:
        raise SharedTaskError(f"There are no baselines for {track}. `sharedtask add` scores run files on it.")
    chosen = dict.fromkeys(choose("baseline", name, named) for name in only or named)
    plans = [_plan(executor, named[name]) for name in chosen]
    runs = executor.execute(plans)
    twins = [
        replace(plan, settings=executor.settings)
        for plan, run in zip(plans, runs, strict=True)
        if any(services()[name].was_called(run) for name in executor.settings)
    ]
    return runs + executor.execute(twins + repeats_of(plans + twins, executor.options.repeats))


def _takes_everything(track: Track, size: int) -> bool:
    """Then every random answer is the same. A run's size is its mean over the cases."""
    largest = [track.kind.largest_size(manifest) or math.inf for manifest in track.manifests.values()]
    return size + 0.5 >= fmean(largest)


def _run_at_each_size(executor: Executor) -> list[Run]:
    """The resizable baseline, and random answers, at the size of each ranked run."""
    track = executor.track
    matching = executor.track.task.spec.matching
    ranked = [
        entry.scores
        for entry in current_results(executor.store, executor.workers, track).entries
        if entry.run.role == "ranked" and not entry.withdrawn and scorable(entry, track.input_hashes)
    ]
    sizes = sorted({round(scores.size) for scores in ranked if scores and scores.size})
    plans = []
    if matching.baseline:
        resizable = _plan(executor, matching.baseline)
        plans += [replace(resizable, role="matched", size=size) for size in sizes]
    if matching.random:
        chance = _plan(executor, matching.random)
        seeds = range(1, matching.draws + 1)
        drawn = [size for size in sizes if not _takes_everything(track, size)]
        plans += [replace(chance, role="chance", size=size, seed=seed) for size in drawn for seed in seeds]
    return executor.execute(plans)
