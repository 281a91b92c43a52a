"""The lab's baseline: recursive elimination with logistic regression, down to half of the features."""

from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from sharedtask.participant import Case
from sharedtask.participant.features import training_rows

# These problems are too small to gain from more threads.
threadpool_limits(1)
case = Case()
features, labels = training_rows(case)
total = features.shape[1]
# One feature a round, or a few where there are hundreds.
elimination = RFE(
    LogisticRegression(max_iter=1000), n_features_to_select=case.wanted(total), step=max(1, total // 50)
)
case.answer(elimination.fit(scale(features), labels).get_support(indices=True) + 1)
