"""Documents drawn at random as the centroids."""

import random

from sharedtask.participant import Case
from sharedtask.participant.clusters import answer_with, unit_documents

case = Case()
documents = unit_documents(case)
rows = random.Random(case.seed).sample(range(len(documents)), case.parameters["clusters"])
answer_with(case, documents, documents[rows])
