"""scikit-learn classifiers on the standardised mean and deviation of a clip's MFCCs."""

from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from reimplementations.estimator import EstimatorMethod
from reimplementations.features import MfccStatistics


class Memoriser(EstimatorMethod):
    def feature(self) -> MfccStatistics:
        return MfccStatistics(mfccs=self.settings.mfccs)

    def estimator(self, seed: int) -> Pipeline:
        return make_pipeline(StandardScaler(), KNeighborsClassifier(n_neighbors=1))


class Forest(Memoriser):
    def estimator(self, seed: int) -> Pipeline:
        return make_pipeline(StandardScaler(), RandomForestClassifier(self.settings.trees, random_state=seed))
