import corrsel as cs

from . import Case

CASES = [
    Case("BestSubset", cs.BestSubset(), slow={"method": "exhaustive", "max_size": 3}),
    Case("BestSubset-forward-cv", cs.BestSubset("forward", criterion="cv_1se")),
]
