"""What the clustering baselines share."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sharedtask.participant.case import Case


def unit_documents(case: Case) -> NDArray[Any]:
    """The documents' vectors at length 1, so that a product is a cosine."""
    vectors = np.array(case.array("document-vectors"))
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def assign(documents: NDArray[Any], centroids: NDArray[Any]) -> NDArray[Any]:
    """Each document's nearest centroid by cosine. A centroid left with none takes the nearest to spare."""
    cosines = documents @ (centroids / np.linalg.norm(centroids, axis=1, keepdims=True)).T
    members = cosines.argmax(axis=1)
    for empty in np.setdiff1d(np.arange(len(centroids)), members):
        spare = np.flatnonzero(np.bincount(members)[members] > 1)
        members[spare[cosines[spare, empty].argmax()]] = empty
    return np.asarray(members)


def medoids(documents: NDArray[Any], members: NDArray[Any]) -> NDArray[Any]:
    """For each cluster, the row of the document that has the highest total cosine with the others."""
    clusters = (np.flatnonzero(members == cluster) for cluster in np.unique(members))
    return np.array([rows[(documents[rows] @ documents[rows].sum(axis=0)).argmax()] for rows in clusters])


def answer_with(case: Case, documents: NDArray[Any], centroids: NDArray[Any]) -> None:
    """Write these centroids, with every document at its nearest."""
    ids, members = np.array(case.parameters["documents"]), assign(documents, centroids)
    clusters = [
        {"centroid": centroid.tolist(), "docs": ids[members == n].tolist()}
        for n, centroid in enumerate(centroids)
    ]
    case.answer([json.dumps(clusters)])
