"""Spherical k-means, with faiss."""

import faiss

from sharedtask.participant import Case
from sharedtask.participant.clusters import answer_with, unit_documents

case = Case()
documents = unit_documents(case)
means = faiss.Kmeans(
    documents.shape[1],
    case.parameters["clusters"],
    spherical=True,
    seed=case.seed,
    max_points_per_centroid=10_000,
)
means.train(documents)
answer_with(case, documents, means.centroids)
