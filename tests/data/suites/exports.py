"""Models exported from scikit-learn, LightGBM and XGBoost, with what the originals predict."""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxmltools
from case import DataSet, Tolerance, Value, write_case
from lightgbm import LGBMClassifier, LGBMRegressor
from onnxmltools.convert.common import data_types as boosting_types
from skl2onnx import convert_sklearn, to_onnx
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn.base import BaseEstimator, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC
from xgboost import XGBClassifier, XGBRegressor

FEATURES = 20
TRAINING_ROWS = 2000
TIMED_ROWS = 10_000
CHECKED_ROWS = 200
SPECIES = np.array(["ash", "birch", "cedar"], object)

# The originals compute in float64 and the exports in float32.
TOLERANCE = Tolerance(peak_rtol=1e-5)

Exporter = Callable[[BaseEstimator], onnx.ModelProto]


def _from_sklearn(estimator: BaseEstimator) -> onnx.ModelProto:
    return to_onnx(estimator, np.zeros((1, FEATURES), np.float32))


def _from_sklearn_without_maps(estimator: BaseEstimator) -> onnx.ModelProto:
    return to_onnx(estimator, np.zeros((1, FEATURES), np.float32), options={"zipmap": False})


def _from_lightgbm(estimator: BaseEstimator) -> onnx.ModelProto:
    inputs = [("X", boosting_types.FloatTensorType([None, FEATURES]))]
    return onnxmltools.convert_lightgbm(estimator, initial_types=inputs)


def _from_xgboost(estimator: BaseEstimator) -> onnx.ModelProto:
    inputs = [("X", boosting_types.FloatTensorType([None, FEATURES]))]
    return onnxmltools.convert_xgboost(estimator, initial_types=inputs)


def _predictions(estimator: BaseEstimator, model: onnx.ModelProto, x: np.ndarray) -> list[Value]:
    """What the original predicts, in the form of the exported model's outputs."""
    if not is_classifier(estimator):
        return [estimator.predict(x).astype(np.float32).reshape(-1, 1)]
    labels = estimator.predict(x)
    labels = labels if labels.dtype == object else labels.astype(np.int64)
    score = getattr(estimator, "predict_proba", None) or estimator.decision_function
    scores = score(x).astype(np.float32)
    if not model.graph.output[1].type.HasField("sequence_type"):
        return [labels, scores]
    return [labels, [dict(zip(estimator.classes_.tolist(), row, strict=True)) for row in scores]]


def _write_pipeline(folder: Path, numbers: np.ndarray, classes: np.ndarray) -> None:
    """A scaler, one-hot encoder and logistic regression, over numbers with gaps and a word."""
    generator = np.random.default_rng(1)
    words = np.array(["north", "east", "süd", "west"], object)
    regions = words[classes + generator.integers(2, size=len(classes))].reshape(-1, 1)
    regions[-3:] = "never seen"
    table = np.hstack([numbers[:, :4].astype(object), regions])
    pipeline = make_pipeline(
        make_column_transformer(
            (make_pipeline(SimpleImputer(), StandardScaler()), [0, 1, 2, 3]),
            (OneHotEncoder(handle_unknown="ignore"), [4]),
        ),
        LogisticRegression(),
    ).fit(table[:TRAINING_ROWS], SPECIES[classes[:TRAINING_ROWS]])
    inputs = [("numbers", FloatTensorType([None, 4])), ("region", StringTensorType([None, 1]))]
    model = convert_sklearn(pipeline, initial_types=inputs)
    rows = slice(-CHECKED_ROWS, None)
    data = DataSet([numbers[rows, :4], regions[rows]], _predictions(pipeline, model, table[rows]))
    write_case(folder / "logistic-pipeline", model, [data], TOLERANCE)


def write(folder: Path) -> None:
    # The pinned scikit-learn deprecates the SVC probabilities that SVMClassifier was made for.
    warnings.filterwarnings("ignore", ".*`probability.*", FutureWarning)
    whole, classes = make_classification(
        TRAINING_ROWS + TIMED_ROWS, FEATURES, n_informative=10, n_classes=3, random_state=0
    )
    whole = whole.astype(np.float32)
    gappy = np.where(np.random.default_rng(0).random(whole.shape) < 0.05, np.nan, whole)
    names, binary = SPECIES[classes], classes % 2
    amounts = whole[:, 0] * whole[:, 1] + 3 * classes

    def export(
        name: str, estimator: BaseEstimator, exporter: Exporter, x: np.ndarray, y: np.ndarray
    ) -> None:
        model = exporter(estimator.fit(x[:TRAINING_ROWS], y[:TRAINING_ROWS]))
        # The benchmark times the cases named trees-*.
        batches = [x[-1:], x[-(TIMED_ROWS if name.startswith("trees-") else CHECKED_ROWS) :]]
        data_sets = [DataSet([rows], _predictions(estimator, model, rows)) for rows in batches]
        write_case(folder / name, model, data_sets, TOLERANCE)

    def forest() -> RandomForestClassifier:
        return RandomForestClassifier(max_depth=10, random_state=0)

    _write_pipeline(folder, gappy, classes)
    export("trees-random-forest", forest(), _from_sklearn_without_maps, whole, classes)
    export("trees-lightgbm", LGBMRegressor(verbose=-1, n_jobs=1), _from_lightgbm, gappy, amounts)
    export("trees-xgboost", XGBClassifier(n_jobs=1), _from_xgboost, gappy, classes)
    export("random-forest-names", forest(), _from_sklearn, whole, names)
    export("random-forest-binary", forest(), _from_sklearn, whole, binary)
    imputing_forest = make_pipeline(SimpleImputer(), forest())
    export("random-forest-imputed", imputing_forest, _from_sklearn, gappy, classes)
    boosting = GradientBoostingClassifier(n_estimators=20, random_state=0)
    export("gradient-boosting-binary", boosting, _from_sklearn, whole, binary)
    for name, y in (("binary", binary), ("multiclass", classes)):
        export(f"lightgbm-{name}", LGBMClassifier(verbose=-1, n_jobs=1), _from_lightgbm, gappy, y)
        export(f"logistic-{name}", LogisticRegression(), _from_sklearn, whole, y)
        export(f"svm-{name}", SVC(probability=True, random_state=0), _from_sklearn, whole, y)
    export("xgboost-binary", XGBClassifier(n_jobs=1), _from_xgboost, gappy, binary)
    export("xgboost-regressor", XGBRegressor(n_jobs=1), _from_xgboost, gappy, amounts)
    export("svm-linear", LinearSVC(), _from_sklearn, whole, classes)
    export("svm-regressor", SVR(), _from_sklearn, whole, amounts)
    export("ridge", Ridge(), _from_sklearn, whole, amounts)
