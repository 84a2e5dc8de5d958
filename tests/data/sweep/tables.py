"""Text, and the operators of ai.onnx.ml."""

from collections.abc import Iterator

import numpy as np
from judged import Judged, noise
from sweep.row import Fixed, integers, row

ROWS = {"small": 10, "large": 2000}
FEATURES = 20
TREES = 50
NODES = 63  # Of a complete tree.


def _listed(values: object) -> str:
    return str(np.ravel(values).tolist()).replace("'", '"')


def _attributes(**values: object) -> str:
    texts = {name: str(x) if isinstance(x, int) else _listed(x) for name, x in values.items()}
    return "<" + ", ".join(f"{name} = {text}" for name, text in texts.items()) + ">"


def _words(count: int) -> np.ndarray:
    return np.array([f"Word {n}" for n in integers(count)], object)


def text() -> Iterator[Judged]:
    for size, count in ROWS.items():
        words = _words(count)
        yield row(size, "StringConcat", words, words)
        yield row(size, "StringSplit", words, outputs=2)
        yield row(size, 'RegexFullMatch <pattern = "W[a-z]+ [1-5].*">', words)
        yield row(size, 'StringNormalizer <case_change_action = "LOWER", locale = "C">', words)
        pool = _attributes(
            pool_int64s=np.arange(100),
            ngram_counts=[0, 60],
            ngram_indexes=np.arange(80),
            min_gram_length=1,
            max_gram_length=2,
            max_skip_count=0,
        )
        yield row(size, f'TfIdfVectorizer <mode = "TF", {pool[1:]}', integers(count, 30))


def features() -> Iterator[Judged]:
    each, names = noise(FEATURES), [f"Word {n}" for n in range(100)]
    for size, count in ROWS.items():
        x, words = noise(count, FEATURES), _words(count)
        for operator, inputs in {
            "Binarizer": [x],
            'Normalizer <norm = "L2">': [x],
            f"Scaler {_attributes(offset=each, scale=each)}": [x],
            f"Imputer {_attributes(imputed_value_floats=each)}": [x],
            "ArrayFeatureExtractor": [x, Fixed([3, 1, 7, 12])],
            f"FeatureVectorizer {_attributes(inputdimensions=[FEATURES] * 2)}": [x, x],
            f"OneHotEncoder {_attributes(cats_int64s=np.arange(100))}": [integers(count)],
            f"LabelEncoder {_attributes(keys_strings=names, values_int64s=np.arange(100))}": [
                words
            ],
            f"CategoryMapper {_attributes(cats_strings=names, cats_int64s=np.arange(100))}": [
                words
            ],
        }.items():
            yield row(size, f"ai.onnx.ml.{operator}", *inputs)


def _forest(prefix: str, targets: int) -> dict[str, object]:
    trees, nodes = np.divmod(np.arange(TREES * NODES), NODES)
    is_leaf = nodes >= NODES // 2
    return {
        "nodes_treeids": trees,
        "nodes_nodeids": nodes,
        "nodes_featureids": integers(len(nodes), below=FEATURES),
        "nodes_values": noise(len(nodes)) / 2,
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_truenodeids": np.where(is_leaf, 0, 2 * nodes + 1),
        "nodes_falsenodeids": np.where(is_leaf, 0, 2 * nodes + 2),
        f"{prefix}_treeids": trees[is_leaf],
        f"{prefix}_nodeids": nodes[is_leaf],
        f"{prefix}_ids": trees[is_leaf] % targets,
        f"{prefix}_weights": noise(is_leaf.sum()),
    }


def _ensemble() -> str:
    inner = NODES // 2
    trees, nodes = np.divmod(np.arange(TREES * inner), inner)
    branches = {}
    for side, child in ("true", 2 * nodes + 1), ("false", 2 * nodes + 2):
        places = np.where(child < inner, trees * inner + child, trees * (inner + 1) + child - inner)
        branches |= {f"nodes_{side}nodeids": places, f"nodes_{side}leafs": np.int64(child >= inner)}
    leaves = TREES * (inner + 1)
    lists = _attributes(
        n_targets=1,
        tree_roots=np.arange(TREES) * inner,
        nodes_featureids=integers(len(nodes), below=FEATURES),
        leaf_targetids=np.zeros(leaves, int),
        **branches,
    )
    tensors = (
        ("nodes_modes", "uint8", np.zeros(len(nodes), int)),
        ("nodes_splits", "float", noise(len(nodes)) / 2),
        ("leaf_weights", "float", noise(leaves)),
    )
    texts = [f"{name} = {kind}[{len(x)}] {{{_listed(x)[1:-1]}}}" for name, kind, x in tensors]
    return f"<{', '.join(texts)}, {lists[1:]}"


def estimators() -> Iterator[Judged]:
    linear = {"coefficients": noise(3, FEATURES), "intercepts": noise(3)}
    vectors = {"support_vectors": noise(300, FEATURES, seed=1), "kernel_params": [0.1, 0.0, 3.0]}
    regressor = _attributes(**vectors, coefficients=noise(300), rho=noise(1), n_supports=300)
    pairs = {"coefficients": noise(600), "rho": noise(3), "vectors_per_class": [100] * 3}
    classifier = _attributes(**vectors, **pairs, classlabels_ints=[0, 1, 2])
    forest = _attributes(**_forest("class", 3), classlabels_int64s=[0, 1, 2])
    for size, count in ROWS.items():
        x = noise(count, FEATURES)
        for operator in (
            f"LinearRegressor {_attributes(**linear, targets=3)}",
            f"LinearClassifier {_attributes(**linear, classlabels_ints=[0, 1, 2])}",
            f'SVMRegressor <kernel_type = "RBF", {regressor[1:]}',
            f'SVMClassifier <kernel_type = "RBF", {classifier[1:]}',
            f"TreeEnsembleRegressor {_attributes(**_forest('target', 1), n_targets=1)}",
            f"TreeEnsembleClassifier {forest}",
            f"TreeEnsemble {_ensemble()}",
        ):
            outputs = 2 if "Classifier" in operator else 1
            yield row(size, f"ai.onnx.ml.{operator}", x, outputs=outputs)
