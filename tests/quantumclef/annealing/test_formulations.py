"""Each baseline's QUBO against exhaustive search over its stated objective."""

import itertools
import runpy

import dimod
import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import mutual_info_score

from sharedtask.participant import qubo
from sharedtask.participant.features import binned
from support import ROOT

N, SIZE = 12, 5


def costs_of(baseline, *arguments):
    return runpy.run_path(ROOT / "baselines" / baseline / "main.py")["costs"](*arguments)


def labelled(random):
    features = random.normal(size=(400, N)) @ random.normal(size=(N, N))
    return features, (features[:, :4].sum(axis=1) + random.normal(size=400) > 0).astype(int)


def mutual_information(random):
    features, labels = labelled(random)
    bins = binned(features)

    def given(i, j):
        parts = [bins[:, j] == value for value in np.unique(bins[:, j])]
        return sum(part.mean() * mutual_info_score(bins[part, i], labels[part]) for part in parts)

    alone = [mutual_info_score(column, labels) for column in bins.T]
    further = {pair: given(*pair) for pair in itertools.permutations(range(N), 2)}
    return costs_of(
        "1A/qubo-mi", features, labels, SIZE
    ), lambda chosen: -sum(alone[i] + np.mean([further[i, j] for j in chosen if j != i]) for i in chosen)


def correlation(random):
    features, labels = labelled(random)
    r = np.abs(np.corrcoef([*features.T, labels]))
    return costs_of("1A/qubo-correlation", features, labels, SIZE), lambda chosen: sum(
        np.mean([r[i, j] for j in chosen if j != i]) / 2 - r[i, N] for i in chosen
    )


def agreement(random):
    urm, icm = (random.random((30, 25)) < 0.3) * 1.0, (random.random((25, N)) < 0.4) * 1.0
    different = ~np.eye(25, dtype=bool)
    cosines = urm.T @ urm / np.sqrt(np.outer(urm.sum(axis=0), urm.sum(axis=0)))
    beyond_chance = (cosines - cosines[different].mean()) * different
    agree = icm.T @ beyond_chance @ icm / np.sqrt(np.outer(icm.sum(axis=0), icm.sum(axis=0)))
    return costs_of("1B/qubo-agreement", csr_array(urm), csr_array(icm), SIZE), lambda chosen: sum(
        np.mean([agree[i, j] for j in chosen if j != i]) / 2 - agree[i, i] for i in chosen
    )


def unit_vectors(random, rows):
    vectors = random.random((rows, 6)) ** 3
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def medoids(random):
    documents = unit_vectors(random, 80)
    return (
        costs_of("2/qubo-k-medoids", documents[:N], documents, SIZE),
        lambda chosen: (
            sum(documents[i] @ documents[j] / SIZE for i, j in itertools.combinations(chosen, 2))
            - sum((documents @ documents[i]).mean() for i in chosen)
        ),
    )


def batches(random):
    vectors, support = unit_vectors(random, N), random.normal(size=N)
    return (
        costs_of("instances/qubo-batches", csr_array(vectors), support),
        lambda chosen: (
            sum(vectors[i] @ vectors[j] for i, j in itertools.combinations(chosen, 2))
            - sum(support[i] for i in chosen)
        ),
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("problem", [mutual_information, correlation, agreement, medoids, batches])
def test_the_ground_state_is_the_best_subset(problem, seed):
    (linear, pairs), objective = problem(np.random.default_rng(seed))
    best = min(itertools.combinations(range(N), SIZE), key=objective)
    ground = dimod.ExactSolver().sample(qubo.model(linear, pairs, SIZE)).first
    assert tuple(n for n in range(N) if ground.sample[n]) == best
    assert ground.energy == pytest.approx(objective(best))


@pytest.mark.parametrize(("things", "size"), [(500, 250), (220, 1), (181, 180), (3, 3), (1, 1)])
def test_every_qubo_fits_a_qpu_and_a_poor_sampler_still_gives_the_size(things, size):
    random, sampler = np.random.default_rng(0), dimod.TrackingComposite(dimod.RandomSampler())
    chosen = qubo.select(random.normal(size=things), random.normal(size=(things, things)), size, sampler)
    assert len(set(chosen)) == size
    assert all(asked["bqm"].num_variables <= 180 for asked in sampler.inputs)
