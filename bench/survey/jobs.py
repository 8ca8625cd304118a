"""What the survey times. A job's name is its code, in terms of corrsel's names and `Variables`."""

import re
from dataclasses import dataclass, replace

from survey.inputs import INPUTS, SIMULATED
from survey.peers import Peer, glmnet, in_own_python, in_python, in_r

SMALL = frozenset({"tiny", "usual"})
GROWN = SMALL | {"10 n", "10 p"}
SIZES = GROWN | {"wide", "tall"}
NUMERIC = SIMULATED - {"unbalanced"}
CLASSES = SIMULATED
# For second kinds of y, where the first has shown what the widest inputs cost.
LIGHTER = CLASSES - {"widest", "wide frame, 2 threads", "n / 3", "p / 10"}
RESPONSES = GROWN | {"wide", "2 threads", "n / 3", "p / 10"}


@dataclass(frozen=True)
class Job:
    code: str
    inputs: frozenset[str] = GROWN
    peers: tuple[Peer, ...] = ()
    setup: str = ""
    # The powers of n and of p with which the work that is asked for grows.
    powers: tuple[int, int] = (1, 1)
    # Its name in the scaling plots. These are the selectors' default fits.
    label: str = ""
    # Whether a second thread is expected to pay. It is for every job with a label.
    threaded: bool = False

    @property
    def should_use_threads(self) -> bool:
        return bool(self.label) or self.threaded

    @property
    def quick_inputs(self) -> frozenset[str]:
        scaled = {"n / 3", "p / 10", "10 p"} if self.label and "p / 10" in self.inputs else set()
        return self.inputs & (SMALL | {"frame", "2 threads", "factor", "riboflavin"} | scaled)

    @property
    def name(self) -> str:
        return f"{self.setup}; {self.code}" if self.setup else self.code


def sklearn(call: str) -> Peer:
    return in_python(
        "scikit-learn", call, "from sklearn import linear_model as lm, model_selection"
    )


def _paths() -> list[Job]:
    lasso_path = sklearn("lm.lasso_path(values, y - y.mean(), eps=0.01)")
    jobs = [
        Job("enet_path(X, y, alpha_min_ratio=0.01)", NUMERIC, (glmnet("y", "gaussian"), lasso_path))
    ]
    for y, family in _FAMILIES.items():
        code = f"enet_path(X, {y}, '{family}', alpha_min_ratio=0.01)"
        jobs.append(Job(code, LIGHTER, (glmnet(y, family),)))
    return [
        *jobs,
        Job(
            "enet_path(X, y, l1_ratio=0.5, alpha_min_ratio=0.01)",
            LIGHTER & NUMERIC,
            (glmnet("y", "gaussian", 0.5),),
        ),
        Job(
            "enet_path(X, y, l1_ratio=0.05, alpha_min_ratio=0.01)",
            SIZES,
            (glmnet("y", "gaussian", 0.05),),
        ),
        Job("enet_path(X, y, l1_ratio=0)", SIZES, (glmnet("y", "gaussian", 0),)),
        Job("enet_path(X, two, 'binomial', l1_ratio=0)", SIZES, (glmnet("two", "binomial", 0),)),
        Job(
            "enet_path(sparse, y, alpha_min_ratio=0.01)",
            SIZES,
            (glmnet("y", "gaussian", X="sparse"),),
        ),
        Job("enet_path(X, four, 'multinomial')", SMALL | {"tall"}),
        Job("enet_path(X, y, sample_weight=weights)"),
        Job("enet_path(X, y, standardize=False, fit_intercept=False)"),
        Job("enet_path(X, y, relaxed=True)"),
        Job("enet_path(X, y, tol=1e-8)"),
        Job("enet_path(X, survival, 'cox', ties='breslow', strata=labels)"),
        Job("path.predict(X)", SIZES, setup="path = enet_path(X, y)"),
    ]


_FAMILIES = {"two": "binomial", "four": "multinomial", "counts": "poisson", "survival": "cox"}


def _penalised() -> list[Job]:
    ridge_cv = sklearn("lm.RidgeCV(np.logspace(-1, 6, 100)).fit(values, y)")
    fixed = (
        sklearn("lm.Lasso(alpha).fit(values, y)"),
        in_python("celer", "celer.Lasso(alpha).fit(values, y)", "import celer"),
    )
    lars = sklearn("lm.LassoLarsIC('bic', noise_variance=y.var() / 6).fit(values, y)")
    return [
        Job("Lasso().fit(X, y)", NUMERIC, (glmnet("y", "gaussian", cv=True),), label="Lasso"),
        Job(
            "ElasticNet().fit(X, y)",
            LIGHTER & NUMERIC,
            (glmnet("y", "gaussian", 0.5, cv=True),),
            label="ElasticNet",
        ),
        Job("Ridge().fit(X, y)", NUMERIC, (ridge_cv,), powers=(2, 1), label="Ridge"),
        Job(
            "LogisticElasticNet().fit(X, two)",
            CLASSES,
            (glmnet("two", "binomial", cv=True),),
            label="LogisticElasticNet",
        ),
        Job("LogisticElasticNet().fit(X, four)", LIGHTER - {"tall"}, label="four classes"),
        Job("PoissonElasticNet().fit(X, counts)", LIGHTER & NUMERIC, label="PoissonElasticNet"),
        Job("CoxElasticNet().fit(X, survival)", LIGHTER & NUMERIC, label="CoxElasticNet"),
        Job("Lasso(alpha, standardize=False).fit(X, y)", SIZES, fixed),
        Job("Lasso('bic').fit(X, y)", SIZES, (lars,)),
        Job("Lasso('aicc').fit(X, y)", SIZES),
        Job("ElasticNet('aicc').fit(X, y)"),
        Job("LogisticElasticNet('aicc').fit(X, two)", SIZES),
        Job("Ridge('gcv').fit(X, y)", SIZES, (ridge_cv,), powers=(2, 1)),
        Job(
            "Ridge(1.0).fit(X, y)",
            SIZES,
            (sklearn("lm.Ridge(n / y.std()).fit(values, y)"),),
            powers=(2, 1),
        ),
        Job("Lasso(adaptive=True).fit(X, y)"),
        Job("Lasso(relaxed=True).fit(X, y)"),
        Job("Lasso(keep=[0, 1]).fit(X, y, groups=subjects)"),
        Job("Lasso('aicc').fit(text, y)"),
        Job(
            "model.predict(X), model.transform(X)",
            SIZES | {"frame"},
            setup="model = Lasso('bic').fit(X, y)",
        ),
        Job("model.summary()", SIZES | {"frame"}, setup="model = Lasso('bic').fit(X, y)"),
        Job(
            "model.predict_survival_function(X)",
            setup="model = CoxElasticNet('bic').fit(X, survival)",
            powers=(2, 1),
        ),
    ]


def _selectboost() -> list[Job]:
    def option(options: str, data: str = "X, y", inputs: frozenset[str] = GROWN) -> Job:
        return Job(
            f"SelectBoost({options}{', ' * bool(options)}n_resamples=10).fit({data})",
            inputs,
            powers=(1, 2),
        )

    return [
        Job("SelectBoost().fit(X, y)", NUMERIC - {"tall"}, powers=(1, 2), label="SelectBoost"),
        Job(
            "SelectBoost().fit(X, two)",
            LIGHTER - {"wide", "10 n", "10 p", "tall"},
            label="SelectBoost, classes",
        ),
        *(
            Job(f"SelectBoost({data}", frozenset({"tiny"}), label="SelectBoost, other y")
            for data in (").fit(X, four)", "family='poisson').fit(X, counts)", ").fit(X, survival)")
        ),
        Job("SelectBoost(n_resamples=2).fit(X, y)", SMALL | {"tall"}),
        option("", "X, two"),
        option("", "X, four"),
        option("family='poisson'", "X, counts"),
        option("", "X, survival"),
        option("", "X, y, groups=subjects", SMALL),
        option("keep=[0, 1]"),
        option("c0='quantile'", inputs=GROWN - {"10 p"}),
        option("c0='linear'", inputs=SMALL),
        option("c0='zoom'", inputs=SMALL),
        option("c0='all'", inputs=frozenset({"tiny"})),
        option("correlation='spearman'"),
        option("grouping='communities'", inputs=SMALL),
        option("early_stop=True"),
        Job(
            "SelectBoost(SelectKBest(k=5), n_resamples=10).fit(X, two)",
            SMALL,
            setup="from sklearn.feature_selection import SelectKBest",
        ),
    ]


def _other_selectors() -> list[Job]:
    susie = in_r("susieR", "suppressWarnings(susie(values, y))", "values", "y")
    ipss = in_own_python("ipss", "ipss.ipss(values, y, selector='l1')", "values", "y")
    abess = in_own_python("abess", "abess.LinearRegression().fit(values, y)", "values", "y")
    pursuit = sklearn("lm.OrthogonalMatchingPursuit(n_nonzero_coefs=10).fit(values, y)")
    leaps = in_r("leaps", "regsubsets(X30, y, nvmax = 30)", "X30", "y")
    return [
        Job("Panel().fit(X, y)", NUMERIC, label="Panel"),
        Job("Panel().fit(X, two)", label="Panel, classes"),
        Job("Panel().fit(X, four)", SMALL),
        Job("Panel(family='poisson').fit(X, counts)", SMALL),
        Job("Panel().fit(X, survival)", SMALL),
        Job("m.at_size(3).predict(X), m.substitutes()", setup="m = Panel().fit(X, y)"),
        Job("m.summary(), m.verdict()", setup="m = Panel().fit(X, y)"),
        Job("Panel(10, candidates=np.arange(0, p, 2)).fit(X, y)", SMALL),
        Job("Panel(keep=[0, 1]).fit(X, y, groups=subjects)", SMALL),
        Job("SpikeSlab().fit(X, y)", NUMERIC, (susie,), label="SpikeSlab"),
        Job("SpikeSlab().fit(X, two)", LIGHTER - {"wide"}, label="SpikeSlab, classes"),
        Job("SpikeSlab().fit(X, survival)"),
        Job("SpikeSlab(family='poisson').fit(X, counts)"),
        Job("SpikeSlab().fit(X, four)"),
        Job("SpikeSlab().fit(X, noise)"),
        Job("SpikeSlab(robust=False, background=False).fit(X, y)"),
        Job("SpikeSlab(keep=[0, 1]).fit(X, y, groups=subjects)"),
        Job("StabilitySelection().fit(X, y)", NUMERIC, (ipss,), label="StabilitySelection"),
        Job("StabilitySelection().fit(X, two)", LIGHTER, label="StabilitySelection, classes"),
        Job("StabilitySelection().fit(X, survival)", label="StabilitySelection, Cox"),
        Job("StabilitySelection(Lasso('aicc')).fit(X, y)"),
        Job("StabilitySelection(keep=[0, 1]).fit(X, y, groups=subjects)"),
        Job("BestSubset().fit(X, y)", NUMERIC, (abess,), label="BestSubset"),
        Job("BestSubset('forward', max_size=10).fit(X, y)", SIZES, (pursuit,)),
        Job("BestSubset('forward', criterion='cv').fit(X, y)"),
        Job("BestSubset('exhaustive').fit(X30, y)", SMALL | {"10 n", "tall", "factor"}, (leaps,)),
        Job("BestSubset('backward').fit(X, y)", frozenset({"tiny", "tall"})),
        Job("pair_scores(X, two)", CLASSES - {"widest"}, powers=(1, 2)),
        Job("pair_scores(X, four)", powers=(1, 2)),
        Job("pair_scores(X, two, groups=subjects)", powers=(1, 2)),
        Job("pair_scores(X, two, top=None)", frozenset({"tiny", "p / 10"}), powers=(1, 2)),
        Job("DNetPRO().fit(X, two)", CLASSES, powers=(1, 2), label="DNetPRO"),
        Job(
            "DNetPRO(remove_pendants=True, classifier=LogisticElasticNet(0.05)).fit(X, two)",
            powers=(1, 2),
        ),
        Job("TSM().fit(X, two)", CLASSES, powers=(2, 1), label="TSM"),
        Job("TSM(correlation='pearson', cv=None).fit(X, two)", powers=(2, 1)),
        Job("TSM(keep=[0, 1]).fit(X, two, groups=subjects)", powers=(2, 1)),
        Job("lpocv_auc(few, two)", SMALL | {"10 n", "tall", "unbalanced"}, powers=(2, 1)),
    ]


def _many_responses() -> list[Job]:
    return [
        Job("MultiVarSel().fit(labels, Y)", RESPONSES, label="MultiVarSel"),
        *(
            Job(
                f"MultiVarSel('{model}', n_resamples=100).fit(labels, Y)",
                GROWN - {"10 p"} if model == "toeplitz" else GROWN,
            )
            for model in ("none", "ar1", "arma", "toeplitz")
        ),
        Job("MultiVarSel(n_resamples=100, scale_responses=True).fit(few, Y)"),
        Job("whitening_test(residuals)"),
        Job("fit_whitening(residuals, 'arma').transform(Y)"),
        Job("compare_whitenings(residuals)", powers=(1, 2)),
    ]


_RIDGE = "m = Ridge('gcv').fit(X, y)"


def _studies() -> list[Job]:
    folds = sklearn("model_selection.cross_validate(Lasso('bic'), X, y, cv=10)")
    ols = in_python(
        "statsmodels",
        "sm.OLS(y, sm.add_constant(values)).fit().conf_int()",
        "import statsmodels.api as sm",
    )
    concordance = in_r(
        "survival", "concordance(Surv(survival[, 1], survival[, 2]) ~ y)", "survival", "y"
    )
    threaded = [
        Job("evaluate({'a': Lasso('bic')}, X, y)", SIZES | {"frame", "2 threads"}, (folds,)),
        Job("evaluate({'a': StabilitySelection(n_resamples=10)}, X, two, cv=5, groups=subjects)"),
        Job("associate(X, y)", SIZES | {"widest", "frame"}),
        *(Job(f"associate(X, {y})") for y in ("two", "four", "survival")),
        Job("associate(X, four, keep=[0, 1], groups=subjects)"),
        Job("associate(X, counts, family='poisson')"),
        Job("associate(X, survival, keep=[0, 1])"),
    ]
    return [
        Job("Prepare('half-min', 'log-cpm', 1).fit_transform(m)", setup="m = 2 ** (values + 5)"),
        Job("export(m).save(folder / 'm'), load(folder / 'm').predict(X)", setup=_RIDGE),
        Job("m.predict_proba(X)", setup="m = export(LogisticElasticNet('bic').fit(X, four))"),
        Job(
            "m.predict_survival(X, [0.5, 1])",
            setup="m = export(CoxElasticNet('bic').fit(X, survival))",
        ),
        *(replace(job, threaded=True) for job in threaded),
        Job("m.summary(), m.gain()", setup="m = evaluate(Lasso('bic', keep=[0, 1]), X, y)"),
        Job("infer(Lasso('bic'), X, y)", SIZES | {"frame", "2 threads"}),
        Job("infer(LogisticElasticNet('bic'), X, two, 'split')"),
        Job("infer(None, X, y, 'full')", frozenset({"tiny", "tall"}), (ols,)),
        Job("infer(BestSubset('forward', criterion=None, max_size=3), X, y, 'selective')"),
        Job("infer(Lasso(5 * alpha), X, y, 'selective')"),
        Job("sample_size_curve(Lasso('bic'), X, [50, 100], n_true=3, n_repeats=5)"),
        Job(
            "simulate.correlated_design(n, simulate.block_correlation([10] * (p // 100 + 1), 0.8))",
            powers=(1, 2),
        ),
        Job("simulate.sparse_response(X)"),
        Job("simulate.informative_pairs(n, p)"),
        Job("simulate.dependent_responses(n, p)"),
        Job("metrics.selection_scores(truth, ~truth), metrics.stability([truth, ~truth] * 50)"),
        Job("metrics.concordance(*survival.T, y)", SMALL | {"10 n", "tall"}, (concordance,)),
    ]


def _plots() -> list[Job]:
    boost = "m = SelectBoost(n_resamples=5).fit(X, y)"
    responses = "m = MultiVarSel(n_resamples=20).fit(labels, Y)"
    drawn = {
        boost: [
            "plots.confidence(m)",
            "plots.frequencies(m)",
            "plots.scores_by_level(metrics.scores_by_level(truth, m))",
        ],
        "m = Lasso().fit(X, y)": ["plots.path(m.path_)", "plots.cv_curve(m)"],
        "m = Panel().fit(X, y)": ["plots.panel_curve(m)"],
        "m = Ridge('gcv').fit(X, y)": ["m.plot()"],
        "m = SpikeSlab().fit(X, y)": ["plots.inclusion_probabilities(m)"],
        "m = StabilitySelection(n_resamples=10).fit(X, y)": ["plots.stability_paths(m)"],
        "m = BestSubset().fit(X, y)": ["plots.subset_criteria(m)", "plots.subset_map(m)"],
        "m = DNetPRO().fit(X, two)": ["plots.signature_network(m)"],
        "m = TSM(cv=2).fit(X, two)": ["plots.auc_by_threshold(m)", "plots.roc(m)"],
        responses: [
            "plots.frequency_map(m)",
            "plots.selected_responses(m)",
            "plots.residual_autocorrelation(m)",
        ],
        "": ["plots.pair_boundary(X, two, (0, 1))"],
        "m = evaluate({'a': Lasso('bic')}, X, y)": [
            "plots.evaluation(m)",
            "plots.predicted_against_observed(m)",
        ],
        "m = evaluate(LogisticElasticNet('bic'), X, two, cv=3)": [
            "plots.held_out_roc(m)",
            "plots.calibration(m)",
        ],
        "m = evaluate(CoxElasticNet('bic'), X, survival, cv=3)": ["plots.kaplan_meier(m)"],
        "m = associate(X, two)": ["plots.volcano(m)", "plots.pvalue_histogram(m)"],
        "m = infer(Lasso('bic'), X, y, 'split')": ["plots.intervals(m)"],
        "m = sample_size_curve(Lasso('bic'), X, [50, 100], n_repeats=2)": [
            "plots.sample_size_curve(m)"
        ],
    }
    inputs = frozenset({"usual", "10 p"})
    return [Job(code, inputs, setup=setup) for setup, codes in drawn.items() for code in codes]


def _files() -> list[Job]:
    def pandas(call: str) -> tuple[Peer]:
        return (in_python("pandas", call, "import pandas as pd"),)

    out = "'--out', folder, '--force'"
    return [
        Job("read_table(csv, 'y')", SIZES, pandas("pd.read_csv(csv)")),
        Job("read_table(parquet, 'y')", SIZES, pandas("pd.read_parquet(parquet)")),
        Job("read_table(xlsx, 'y')", SMALL, pandas("pd.read_excel(xlsx, engine='calamine')")),
        Job("read_table(h5ad, 'y')", SIZES),
        Job("read_table(bed, 'PHENOTYPE')", SIZES),
        Job("read_table(mtx)", SIZES),
        Job("read_table(genes_in_rows, 'y', features_in_rows=True, outcome_file=outcomes)", SIZES),
        Job("read_table([h5ad, mtx], 'y')"),
        Job(f"command('select', csv, '--target', 'y', {out})", SMALL | {"riboflavin", "mice"}),
        Job(f"command('select', bed, '--target', 'PHENOTYPE', {out})", SMALL),
        Job(f"command('select', csv, '--target', 'y', '--method', 'selectboost', {out})", SMALL),
        Job(
            f"command('predict', model_file, csv, '--target', 'y', {out})",
            SMALL | {"10 p", "riboflavin"},
        ),
        Job(f"command('select', csv, '--target', 'y', '--method', 'subset', {out})", SIZES),
        Job(f"command('compare', csv, '--target', 'y', {out})", frozenset({"tiny", "p / 10"})),
        Job(f"command('demo', {out})", frozenset({"tiny"})),
    ]


# The calls that also run on each real study whose outcome they name.
_MAIN = re.compile(
    r"enet_path\(X, \w+(, '\w+'|, l1_ratio=0\.5)?, alpha_min_ratio=0\.01\)"
    r"|(\w*ElasticNet|Lasso|Ridge|Panel|SpikeSlab|StabilitySelection|BestSubset|SelectBoost|TSM"
    r"|DNetPRO)\(\)\.fit\(X, \w+\)"
    r"|associate\(X, \w+\)"
)


def _with_studies(job: Job) -> Job:
    if not _MAIN.fullmatch(job.code):
        return job
    words = re.findall(r"\w+", job.code)
    studies = {name for name, input in INPUTS.items() if input.outcome in words}
    # This one fit would take minutes.
    too_slow = {"mice"} if "SelectBoost" in words else set()
    return replace(job, inputs=job.inputs | studies - too_slow)


TOPICS = {
    "Paths": _paths(),
    "Penalised models": _penalised(),
    "SelectBoost": _selectboost(),
    "Other selectors": _other_selectors(),
    "Many responses": _many_responses(),
    "Studies, simulation and metrics": _studies(),
    "Plots": _plots(),
    "Files and commands": _files(),
}
TOPICS = {topic: list(map(_with_studies, jobs)) for topic, jobs in TOPICS.items()}
JOBS = {job.name: job for jobs in TOPICS.values() for job in jobs}
