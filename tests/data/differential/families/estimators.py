"""The linear models, support vector machines and tree ensembles of ai.onnx.ml."""

from collections import defaultdict

import numpy as np
import scipy.special
from differential.draw import Draw, draws
from differential.values import is_float
from onnx import numpy_helper

PEER = {"judge": "onnxruntime", "defines_nonfinite": False, "as_float": True}
TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO")
MODES = {"LEQ": np.less_equal, "LT": np.less, "GTE": np.greater_equal, "GT": np.greater}
MODES |= {"EQ": np.equal, "NEQ": np.not_equal}


def _rows(d: Draw) -> int:
    return d.input([d.size(False), d.integer(1, 6)]).shape[1]


def _labels(d: Draw, count: int) -> None:
    if d.chance():
        d.set(classlabels_strings=[f"class {count - i}" for i in range(count)])
    else:
        numbers = list(range(count)) if count == 2 else d.rng.permutation(count).tolist()
        d.set(classlabels_ints=numbers, classlabels_int64s=numbers)
    d.outputs = [True, True]


def _kernel(d: Draw, vectors: int, width: int) -> None:
    d.set(kernel_type=d.pick("LINEAR", "POLY", "RBF", "SIGMOID"))
    d.set(kernel_params=[d.real(0.02, 0.2), d.real(-1, 1), float(d.integer(1, 3))])
    d.set(support_vectors=d.reals(-2, 2, vectors * width))


@draws("LinearClassifier LinearRegressor", **PEER)
def linear(d: Draw) -> None:
    width, count = _rows(d), d.integer(1, 4)
    d.set(coefficients=d.reals(-1, 1, count * width), intercepts=d.reals(-1, 1, count))
    d.set(targets=count)
    if count > 1:
        d.maybe(post_transform=d.pick(*TRANSFORMS))
    if d.op == "LinearClassifier":
        _labels(d, max(count, 2))
        if count == 1:
            d.amend(judge="reference")  # onnxruntime takes the lone score for a probability.


@draws("SVMRegressor", **PEER)
def svm_regressor(d: Draw) -> None:
    width, vectors = _rows(d), d.integer(0, 9)
    if vectors:
        _kernel(d, vectors, width)
    d.set(n_supports=vectors, coefficients=d.reals(-1, 1, vectors or width), rho=d.reals(-1, 1, 1))
    d.maybe(one_class=d.flag())


@draws("SVMClassifier", **PEER)
def svm_classifier(d: Draw) -> None:
    width, classes = _rows(d), d.integer(2, 4)
    counts, pairs = d.integers(1, 3, classes), classes * (classes - 1) // 2
    _labels(d, classes)
    _kernel(d, sum(counts), width)
    d.set(vectors_per_class=counts, rho=d.reals(-1, 1, pairs))
    d.set(coefficients=d.reals(-1, 1, sum(counts) * (classes - 1)))
    if d.chance():
        d.set(prob_a=d.reals(-2, -0.5, pairs), prob_b=d.reals(-0.5, 0.5, pairs))
    elif classes > 2:
        d.maybe(post_transform=d.pick(*TRANSFORMS))


def _tree_input(d: Draw) -> int:
    """Features on a coarse grid, so that they often equal a threshold."""
    x = d.given(d.rng.integers(-4, 5, (d.size(False), d.integer(1, 6))) / 2)
    if is_float(x.dtype) and d.chance():
        x[d.rng.random(x.shape) < 0.2] = d.pick(np.nan, np.nan, np.inf, -0.0)
    return x.shape[1]


@draws("TreeEnsembleRegressor TreeEnsembleClassifier", judge="onnxruntime", as_float=True)
def listed_trees(d: Draw) -> None:
    is_classifier = d.op == "TreeEnsembleClassifier"
    width, targets = _tree_input(d), d.integer(1 + 2 * is_classifier, 4)
    modes = d.pick(list(MODES), ["LEQ"], ["LT"])
    leaf = "class" if is_classifier else "target"
    lists = defaultdict(list)

    def grow(tree: int, first: int, depth: int) -> int:
        place = len(lists["nodes_nodeids"])
        is_leaf = depth == 0 or d.chance(0.2)
        for name, value in {
            "treeids": tree,
            "nodeids": place - first,
            "featureids": d.integer(0, width - 1),
            "values": d.integer(-3, 3) / 2,
            "modes": "LEAF" if is_leaf else "BRANCH_" + d.pick(*modes),
            "missing_value_tracks_true": d.flag(),
            "truenodeids": 0,
            "falsenodeids": 0,
        }.items():
            lists[f"nodes_{name}"].append(value)
        for side in () if is_leaf else ("true", "false"):
            lists[f"nodes_{side}nodeids"][place] = grow(tree, first, depth - 1)
        for target in range(targets) if is_leaf else ():
            weight = {"treeids": tree, "nodeids": place - first, "ids": target}
            for name, value in (weight | {"weights": d.real(-1, 1)}).items():
                lists[f"{leaf}_{name}"].append(value)
        return place - first

    for tree in range(d.pick(1, 3, 20)):
        grow(tree, len(lists["nodes_nodeids"]), d.integer(0, 4))
    if d.chance(0.3):
        del lists["nodes_missing_value_tracks_true"]
    d.set(**lists, n_targets=targets)
    d.maybe(base_values=d.reals(-1, 1, targets))
    d.maybe(aggregate_function=d.pick("SUM", "AVERAGE", "MIN", "MAX"))
    if targets > 1:
        d.maybe(post_transform=d.pick(*TRANSFORMS))
    if is_classifier:
        _labels(d, targets)


def _transformed(scores: np.ndarray, transform: str) -> np.ndarray:
    if transform in ("NONE", "LOGISTIC"):
        return scores if transform == "NONE" else scipy.special.expit(scores)
    powers = np.exp(scores) * (scores != 0 if transform == "SOFTMAX_ZERO" else 1)
    return np.nan_to_num(powers / powers.sum(axis=1, keepdims=True))


# Both oracles mistake post_transform, and each fails on some sets. So the trees are walked here.
@draws("TreeEnsemble")
def tree_ensemble(d: Draw) -> None:
    width, targets = _tree_input(d), d.integer(1, 3)
    x = d.inputs[0]
    lists = defaultdict(list)
    votes = defaultdict(list)  # By row and target.

    def grow(depth: int, rows: np.ndarray) -> int:
        place, mode = len(lists["nodes_modes"]), d.integer(0, len(MODES))
        feature, split, nan_is_true = d.integer(0, width - 1), d.integer(-3, 3) / 2, d.flag()
        drawn = {"modes": mode, "featureids": feature, "splits": split}
        drawn["missing_value_tracks_true"] = nan_is_true
        for name in (*drawn, "truenodeids", "falsenodeids", "trueleafs", "falseleafs"):
            lists[f"nodes_{name}"].append(drawn.get(name, 0))
        values = x[rows, feature]
        if mode == len(MODES):
            members = d.rng.permutation(range(-4, 5))[:3] / 2
            lists["membership_values"] += [*members, np.nan]
            passes = np.isin(values, members)
        else:
            passes = list(MODES.values())[mode](values, split)
        passes |= np.isnan(values) & bool(nan_is_true)
        for side, taken in ("true", rows[passes]), ("false", rows[~passes]):
            if depth and d.chance(0.7):
                lists[f"nodes_{side}nodeids"][place] = grow(depth - 1, taken)
                continue
            lists[f"nodes_{side}leafs"][place] = 1
            lists[f"nodes_{side}nodeids"][place] = len(lists["leaf_weights"])
            lists["leaf_weights"].append(d.integer(-64, 64) / 64)
            lists["leaf_targetids"].append(d.integer(0, targets - 1))
            for row in taken:
                votes[row, lists["leaf_targetids"][-1]].append(lists["leaf_weights"][-1])
        return place

    roots = [grow(d.integer(0, 3), np.arange(len(x))) for _ in range(d.pick(1, 3, 9))]
    d.set(tree_roots=roots, n_targets=targets)
    tensors = {"nodes_modes": np.uint8}
    tensors |= dict.fromkeys(("nodes_splits", "leaf_weights", "membership_values"), x.dtype)
    for name, items in lists.items():
        value = (
            numpy_helper.from_array(np.array(items, tensors[name])) if name in tensors else items
        )
        d.set(**{name: value})
    d.maybe(aggregate_function=d.integer(0, 3), post_transform=d.integer(0, 3) * (targets > 1))
    aggregate = (lambda v: sum(v) / len(roots), sum, min, max)[d.get("aggregate_function")]
    scores = np.zeros((len(x), targets))
    for place, weights in votes.items():
        scores[place] = aggregate(weights)
    d.expected = [_transformed(scores, TRANSFORMS[d.get("post_transform")])]
