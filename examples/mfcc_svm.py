"""A scikit-learn estimator. Run it with: bench run --method examples/mfcc_svm.py:MfccSvm --set cost=3"""

from dataclasses import dataclass

from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from reimplementations.estimator import EstimatorMethod
from reimplementations.features import MfccStatistics


@dataclass(frozen=True)
class Settings:
    cost: float = 10.0


class MfccSvm(EstimatorMethod):
    """A radial SVM on MFCC statistics."""

    settings = Settings()

    def feature(self) -> MfccStatistics:
        return MfccStatistics(mfccs=20)

    def estimator(self, seed: int) -> Pipeline:
        return make_pipeline(StandardScaler(), SVC(C=self.settings.cost))
