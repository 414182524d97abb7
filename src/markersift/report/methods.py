"""The methods paragraph, written from a run's actual settings."""

from collections.abc import Iterator
from typing import Any

from markersift.report.wording import CLASSIFIERS, counted, learner_name, percent, series
from markersift.workflow.run import Run

Summary = dict[str, Any]

_RANKERS = {
    "auto": "forward selection that separates the closest classes and passes over redundant features, with its "
    "degree of shrinkage chosen by inner cross-validation or, from 1,000 training samples, revised by stepwise "
    "multinomial regression",
    "f-test": "the F statistic of a one-way analysis of variance",
    "lasso": "their order of entry into L1-penalised logistic regression (Tibshirani 1996)",
    "elastic-net": "their order of entry into elastic-net logistic regression (Zou and Hastie 2005)",
    "rfe": "recursive feature elimination (Guyon et al. 2002) with logistic regression",
    "random-forest": "their importance in a random forest of {trees} trees (Breiman 2001)",
    "mrmr": "minimum redundancy and maximum relevance (Ding and Peng 2005)",
    "random": "a random draw",
}
_TRANSFERS = {
    "none": "scored as measured",
    "ranks": "scored on ranks within each sample",
    "rescale": "rescaled one by one to the training data",
    "standardise": "standardised to the training data, allowing for an estimated mix of classes",
}


def methods_paragraph(run: Run) -> str:
    summary = run.summary
    write = {"compare": _comparison, "validate": _validation}.get(summary["command"], _discovery)
    return " ".join([*write(summary), *_literature(summary), _software(summary)])


def _discovery(summary: Summary) -> Iterator[str]:
    settings, selected = summary["settings"], summary["command"] == "discover"
    yield from _data(summary)
    if selected:
        yield f"Features were ranked by {_ranker(settings['method'], settings)}."
        yield _size(settings, len(summary["panel"]))
    else:
        yield f"The panel of {counted(len(summary['panel']), 'marker')} was given, not selected."
    yield from _model(summary)
    steps = "Preprocessing, selection and every choice" if selected else "Preprocessing and every choice"
    yield (
        f"Accuracy was estimated by {_outer_loop(summary)}. {steps} of the model were repeated within each "
        "training set (Ambroise and McLachlan 2002), and the final model was then fitted on all samples."
    )
    if summary["auc_from"] != "outer folds":
        yield f"The AUC was taken from {summary['auc_from']}."
    yield _intervals(doubled=True)
    if selected:
        yield "Stability is the index of Nogueira et al. 2018 over the outer folds' panels."
    yield "Effect sizes are Hedges' g (Hedges 1981)."
    if test := summary["permutations"]:
        yield (
            f"The whole procedure was repeated on {counted(len(test['null']), 'permutation')} of the labels"
            f"{' within batches' if summary['batch'] else ''}, of at most {settings['permutations']}, under a "
            "sequential stopping rule (Besag and Clifford 1991)."
        )
    if summary["batch"]:
        yield "Each batch was also scored by a model trained on the others, and cross-validated on its own."


def _comparison(summary: Summary) -> Iterator[str]:
    settings = summary["settings"]
    yield from _data(summary)
    yield (
        f"Methods were compared at {counted(summary['size'], 'marker')} on the same folds of "
        f"{_outer_loop(summary)}, with selection repeated within each training set (Ambroise and McLachlan 2002)."
    )
    for name, own in summary["methods"].items():
        models = " or ".join(CLASSIFIERS[each] for each in own["classifiers"])
        yield f"For {name}, features were ranked by {_ranker(name, settings)}, and classified by {models}."
    yield _intervals(doubled=True)
    yield "Stability is the index of Nogueira et al. 2018 over the outer folds' panels."


def _data(summary: Summary) -> Iterator[str]:
    data, settings = summary["data"], summary["settings"]
    sizes = series(f"{name} (n = {size:,})" for name, size in data["classes"].items())
    patients = f" from {counted(data['n_patients'], 'patient')}" * (data["n_patients"] < data["n_samples"])
    yield (
        f"We analysed {counted(data['n_features'], 'feature')} in {counted(data['n_samples'], 'sample')}"
        f"{patients}, of the classes {sizes}."
    )
    if summary["positive"] is not None:
        yield f"The positive class was {summary['positive']}."
    if settings["portable"]:
        yield "Values became ranks within each sample, and the model was trained to tolerate another platform's errors."
    elif settings["reference"]:
        yield f"Each sample was normalised to the mean of {series(settings['reference'])}."
    elif settings["normalise"] == "cpm":
        yield "Each sample was normalised to counts per million."
    if summary.get("log_offset"):
        yield f"Values were transformed to log2(x + {summary['log_offset']:.3g})."
    elif summary["command"] == "compare" and settings["log"] != "no" and not settings["portable"]:
        yield f"Values were log-transformed{' if they were skewed like counts' * (settings['log'] == 'auto')}."
    if any(finding["kind"] == "cohort-scales" for finding in data["findings"]):
        held_out = ", a held-out one without its labels" * settings["by_cohort"]
        yield f"The cohorts were on different scales, so each was standardised on itself{held_out}."
    yield (
        "Constant and mostly missing features were dropped, missing values were given the training mean, and "
        "features were standardised."
    )
    if settings["exclude"]:
        yield f"{counted(len(settings['exclude']), 'feature')} could not be selected."
    if settings["include"]:
        yield f"Every panel included {series(settings['include'])}."


def _ranker(method: str, settings: Summary) -> str:
    if method in ("ensemble", "refs"):
        return _ensemble(settings) + ", keeping the best 80% and voting again until one was left" * (
            method == "refs"
        )
    return _svm_rfe(settings) if method == "svm-rfe" else _RANKERS[method].format(**settings)


def _ensemble(settings: Summary) -> str:
    voters = (
        series(map(learner_name, settings["classifiers"])) if settings["classifiers"] else "eight classifiers"
    )
    top = f"{settings['top']} " if settings["top"] else ""
    return (
        f"the votes of {voters} for their {top}most important features (Lopez-Rincon et al. 2019), over "
        f"{_folds(settings['rank_folds'] or 10)} and with {settings['trees']} trees in each tree ensemble"
    )


def _svm_rfe(settings: Summary) -> str:
    details = [f"C = {settings['cost']:g}" if settings["cost"] else "C tuned at every step"]
    if settings["internal_folds"]:
        details.append(f"weights pooled over {settings['internal_folds']} internal folds (Duan et al. 2005)")
    if settings["halve_above"]:
        details.append(f"half of the features dropped while more than {settings['halve_above']} remained")
    if step := settings["step"]:
        details.append(f"{percent(step) if step < 1 else format(step, 'g')} dropped at a time")
    details.append(f"ranks averaged over {_folds(settings['rank_folds'])}")
    return f"recursive elimination with linear support vector machines (Guyon et al. 2002), with {series(details)}"


def _folds(folds: int | str | None) -> str:
    return "leave-one-out folds" if folds == "loo" else f"{folds or 'stratified'} folds"


def _size(settings: Summary, size: int) -> str:
    if settings["size"]:
        return f"The panel's size was fixed at {size}."
    limit = f" of at most {settings['max_size']}" if settings["max_size"] else ""
    rule = ", under the one-standard-error rule" * settings["one_se"]
    return (
        f"The panel's size ({size}{limit}) was chosen by the class-balanced Brier score of inner "
        f"cross-validation, less sure gains over ten markers being discounted by their standard error{rule}."
    )


def _model(summary: Summary) -> Iterator[str]:
    settings = summary["settings"]
    prior = (
        "equally likely classes" if settings["prior"] == "balanced" else "the observed shares of the classes"
    )
    yield (
        f"The classifier was {CLASSIFIERS[summary['classifier']]}, with probabilities calibrated on inner folds "
        f"and stated for {prior}."
    )
    for aim in ("sensitivity", "specificity"):
        if settings[aim]:
            yield f"The threshold ({summary['threshold']:.3g}) was set on inner folds for a {aim} of {settings[aim]:g}."


def _outer_loop(summary: Summary) -> str:
    folds, repeats, data = summary["settings"]["folds"], summary["settings"]["repeats"], summary["data"]
    if isinstance(folds, str):
        return f"leave-one-{'patient' if folds == 'loo' else 'batch'}-out cross-validation"
    return (
        f"stratified {folds}-fold cross-validation"
        + f", repeated {repeats} times" * (repeats > 1)
        + ", keeping each patient's samples in one fold" * (data["n_patients"] < data["n_samples"])
    )


def _intervals(*, doubled: bool) -> str:
    return (
        "Intervals are 95% score intervals for proportions (Wilson 1927) and for the AUC (Newcombe 2006), "
        "counting patients"
        + (
            "; they are approximate, with variances doubled because folds share training samples."
            if doubled
            else "."
        )
    )


def _validation(summary: Summary) -> Iterator[str]:
    size, cohorts = len(summary["panel"]), summary["cohorts"]
    yield (
        f"A locked model ({CLASSIFIERS[summary['classifier']]} on {counted(size, 'marker')}) was applied without "
        f"refitting to {counted(len(cohorts), 'cohort')}, whose labels served only to score its predictions."
    )
    if summary["positive"] is not None:
        yield f"The positive class was {summary['positive']}."
    for each in cohorts:
        yield (
            f"In {each['name']} (n = {sum(each['classes'].values()):,}), {each['matched']} of the markers were "
            f"found, and samples were {_TRANSFERS[each['transfer']]}."
        )
    if any(each["missing"] for each in cohorts):
        yield "Missing markers were predicted from the others."
    yield _intervals(doubled=False)
    if len(cohorts) > 1:
        yield (
            "Metrics were pooled on the logit scale under a random-effects model (DerSimonian and Laird 1986), "
            "with I² as the measure of heterogeneity (Higgins and Thompson 2002)."
        )
    if any(len(each["classes"]) > 1 for each in cohorts):
        yield (
            f"Each marker's effect is Hedges' g (Hedges 1981){', pooled likewise' * (len(cohorts) > 1)}, and its "
            "test was corrected for the false discovery rate (Benjamini and Hochberg 1995)."
        )


def _literature(summary: Summary) -> Iterator[str]:
    if known := summary.get("literature"):
        yield (
            f"The panel's overlap with {known['source']} was tested by the hypergeometric distribution, among the "
            f"{counted(known['n_measured'], 'feature')} measured."
        )


def _software(summary: Summary) -> str:
    seed = summary["settings"].get("seed")
    return f"The analysis used {summary['software']}{'' if seed is None else f' with seed {seed}'}."
