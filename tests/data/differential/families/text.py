import numpy as np
from differential.draw import Draw, draws

PEER = {"exact": True, "judge": "onnxruntime"}


@draws("StringConcat", **PEER)
def string_concat(d: Draw) -> None:
    shape = d.shape(0, 3)
    d.input(d.broadcastable(shape))
    d.input(d.broadcastable(shape))


@draws("StringSplit", exact=True)
def string_split(d: Draw) -> None:
    d.input(d.shape(0, 2))
    d.maybe(delimiter=d.pick("", " ", ",", "a", "  ", "ß"), maxsplit=d.integer(0, 2))
    d.outputs = [True, True]
    # The reference keeps white space after the last split, and onnxruntime drops empty strings.
    x, delimiter = d.inputs[0], d.get("delimiter") or None
    texts = [text if delimiter else text.strip() for text in x.ravel()]
    rows = [text.split(delimiter, d.get("maxsplit", -1)) for text in texts]
    width = max(map(len, rows), default=0)
    padded = np.array([row + [""] * (width - len(row)) for row in rows], object)
    d.expected = [padded.reshape(*x.shape, width), np.reshape(list(map(len, rows)), x.shape)]


@draws("RegexFullMatch", **PEER)
def regex_full_match(d: Draw) -> None:
    d.input(d.shape(0, 2))
    d.set(
        pattern=d.pick("a*", "a|ab", r"\w+", r"\pL+", "(?i)école|a", "..", r"\s*a\s+b\s*", "[^a]*")
    )


@draws("StringNormalizer", exact=True)
def string_normalizer(d: Draw) -> None:
    words = ["monday", "Monday", "MONDAY", "Tuesday", "b", "B", "day2"]
    d.given(d.rng.choice(words, d.pick([], [1]) + [d.integer(1, 6)]))
    d.maybe(case_change_action=d.pick("LOWER", "UPPER", "NONE"), is_case_sensitive=d.flag())
    d.maybe(stopwords=d.rng.choice(words, d.integer(1, 3), replace=False).tolist())
    # The reference ignores is_case_sensitive at times, and onnxruntime needs an installed locale.
    fold = str if d.get("is_case_sensitive") else str.lower
    change = {"LOWER": str.lower, "UPPER": str.upper, "NONE": str}[d.get("case_change_action")]
    stops = set(map(fold, d.get("stopwords", [])))
    kept = [change(word) for word in d.inputs[0].ravel() if fold(word) not in stops] or [""]
    d.expected = [np.array(kept, object, ndmin=d.inputs[0].ndim)]


@draws("TfIdfVectorizer", **PEER)
def tf_idf_vectorizer(d: Draw) -> None:
    longest = d.integer(1, 3)
    pool, starts, count = [], [], 0
    for length in range(1, longest + 1):
        grams = np.unique(d.rng.integers(3, size=(d.integer(1, 5), length)), axis=0)
        starts.append(len(pool))
        pool += grams.ravel().tolist()
        count += len(grams)
    tokens = d.rng.integers(4, size=d.pick([], [d.integer(1, 3)]) + [d.integer(1, 12)])
    if d.type() == np.object_:
        d.set(pool_strings=list(map(str, pool)))
        tokens = tokens.astype(str)
    else:
        d.set(pool_int64s=pool)
    d.given(tokens)
    d.set(ngram_counts=starts, ngram_indexes=d.rng.permutation(count).tolist())
    d.set(min_gram_length=d.integer(1, longest), max_gram_length=longest)
    d.set(max_skip_count=d.integer(0, 2), mode=d.pick("TF", "IDF", "TFIDF"))
    d.maybe(weights=[d.integer(1, 9) / 4 for _ in range(count)])
