from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import corrsel as cs

from . import Case

CASES = [
    Case("DNetPRO", cs.DNetPRO(), "binomial", slow={"classifier": RandomForestClassifier(5000)}),
    Case("DNetPRO-multinomial", cs.DNetPRO(10, remove_pendants=True), "multinomial", checked=False),
    Case(
        "DNetPRO-classifier",
        cs.DNetPRO(5, classifier=make_pipeline(StandardScaler(), LogisticRegression()), cv=2),
        "binomial",
        checked=False,
    ),
    Case(
        "TSM",
        cs.TSM(n_repeats=1),
        "binomial",
        slow={"k": 60},
        exempt={
            "test_text_columns": "scores are AUCs of single columns, and the noise column's is "
            "higher by chance; test_tsm.py covers text"
        },
    ),
]
