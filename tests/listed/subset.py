import corrsel as cs

from . import Case

SPARSE = {"test_large_sparse_matrix_is_never_made_dense": "a forward search reads it as it is"}
CASES = [
    Case(
        "BestSubset", cs.BestSubset(), slow={"method": "exhaustive", "max_size": 3}, exempt=SPARSE
    ),
    Case("BestSubset-forward-cv", cs.BestSubset("forward", criterion="cv_1se"), exempt=SPARSE),
]
