import corrsel as cs

from . import Case
from .selectboost import correlates_with_y


def case(name, family, selector=None, **details):
    estimator = cs.StabilitySelection(
        selector, n_resamples=50, max_false_positives=2, random_state=0
    )
    if family in ("poisson", "multinomial"):
        estimator.set_params(family=family)
    details = {"checked": False} | details
    return Case(name, estimator, family, random=True, fair_to_twins=True, **details)


CASES = [
    case(
        "Stability",
        "gaussian",
        checked=cs.StabilitySelection(n_resamples=10),
        slow={"n_resamples": 10_000},
    ),
    *(case(f"Stability-{kind}", kind) for kind in ("binomial", "multinomial", "poisson", "cox")),
    case(
        "Stability-aicc",
        "gaussian",
        cs.Lasso("aicc"),
        exempt={
            "test_whole_numbers_are_quantities": "Lasso fixes the family, so nothing is guessed"
        },
    ),
    case(
        "Stability-outside",
        "gaussian",
        correlates_with_y,
        exempt={
            "test_same_output_on_any_thread_count": "n_jobs counts joblib's processes here",
            "test_inside_a_parallel_grid_search": "screening 20 rows misses a true column",
        },
    ),
]
