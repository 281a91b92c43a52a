"""k-medoids by cosine: from random documents, assign and take medoids until nothing moves."""

import random

from sharedtask.participant import Case
from sharedtask.participant.clusters import answer_with, assign, medoids, unit_documents

case = Case()
documents = unit_documents(case)
rows = random.Random(case.seed).sample(range(len(documents)), case.parameters["clusters"])
for _ in range(100):
    earlier, rows = rows, medoids(documents, assign(documents, documents[rows])).tolist()
    if rows == earlier:
        break
answer_with(case, documents, documents[rows])
