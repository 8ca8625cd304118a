import corrsel as cs

from . import Case

CASES = [
    Case(
        "SpikeSlab",
        cs.SpikeSlab(random_state=0),
        random=True,
        fair_to_twins=True,
        slow={"tol": 0, "max_steps": 10**8},
    ),
    Case(
        "SpikeSlab-binomial",
        cs.SpikeSlab(random_state=0),
        "binomial",
        random=True,
        fair_to_twins=True,
        checked=False,
    ),
]
