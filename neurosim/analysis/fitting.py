"""Fit models to data, and compare them."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..conditioning.description import describe
from ..conditioning.lookup import Theory, find_models
from ..conditioning.parameters import nested
from ..errors import DesignError
from ..opening import reference
from ..result import Result, shipped_figures
from .data import Data, listed, read_data
from .estimates import Method, fit_subjects
from .means import fit_means
from .predictors import experiment_for
from .space import used_by
from .workers import finish

#: Subjects in one job. It is fixed, so that no result depends on the number of workers.
_IN_A_JOB = 128
#: The share of each subject's last trials that is held out when models are compared.
_HELD_OUT = 0.3


def fit(
    data: Any,
    *,
    model: Any = None,
    subject: str | Sequence[str] | None = None,
    cues: str | Sequence[str] = "cue",
    outcome: str = "outcome",
    response: str = "response",
    trial: str | None = None,
    free: str | Sequence[str] | None = None,
    parameters: dict[str, Any] | None = None,
    priors: dict[str, str] | None = None,
    likelihood: str = "gaussian",
    anchor: bool = False,
    pooled: bool = False,
    holdout: float | None = None,
    starts: int = 5,
    design: Any = None,
    letters: bool | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """Fit one model or a list of them to a table with a row for each trial, or with `design`, to group means.

    `subject`, `cues`, `outcome`, `response` and `trial` name columns. `free` names the parameters to fit, and
    `parameters` sets others. With `anchor`, each response is predicted from the cue's previous response plus one
    update. `pooled` fits one set of values to all subjects. `holdout` is the share of each subject's last trials
    on which a second fit, to the earlier ones, is scored. docs/fitting.md has the rest.
    """
    asked = {key: value for key, value in locals().items() if key not in ("workers", "scheduler", "progress")}
    theories = find_models(model, Path()) if model else [] if design else find_models("rescorla-wagner", Path())
    holdout = _HELD_OUT * (len(theories) > 1 and not design) if holdout is None else holdout
    method = Method(
        listed(free), nested(parameters or {}), priors or {}, likelihood.lower(), starts, anchor, pooled, holdout
    )
    if design:
        theories, tables = fit_means(data, design, theories, method, response, sheet)
        notes, figures = [], ["means"]
    else:
        found = read_data(data, listed(subject), listed(cues), outcome, response, trial, letters, sheet)
        if not any(each.model.real_time for each in theories):
            _check_scale(found, method)
        tables = fit_data(found, theories, method, workers, scheduler, progress)
        notes, figures = [f"Cues: {', '.join(found.cues[:30])}{', ...' * (len(found.cues) > 30)}."], ["fitted-curves"]
        figures += ["estimates"] * (len(found.labels) > 1 and not pooled)
        notes += [f"{each.name} does not use {key}." for each in theories for key in _unused(each, theories, method)]
        if len(found.labels.columns) == 0:
            notes.append("No subject column was named, so all rows are one subject's trials.")
    fits = tables["fits"]
    names = list(dict.fromkeys(name.removesuffix("_se") for name in fits if name.endswith("_se")))
    if len(theories) > 1:
        for each in theories:
            notes.append(f"Free in {each.name}: {', '.join(method.settle(each, 1)[0].names)}.")
        tables["comparison"] = _comparison(fits)
        figures.append("comparison")
    tables["summary"] = tables["comparison"] if len(theories) > 1 else lambda: [_summary(fits, names)]
    flagged = zip(fits["model"].tolist(), fits["flags"].tolist(), strict=True)
    counts = Counter((name, flag) for name, flags in flagged for flag in flags.split("; ") if flag)
    notes += [
        f"{name}: {flag}, in {count} of {len(fits) // len(theories)} fits." for (name, flag), count in counts.items()
    ]

    source = Path(data).resolve() if isinstance(data, str | Path) else None
    result = Result(
        f"Fit to {source.name if source else 'data'}", {**tables}, notes=notes, figures=shipped_figures(figures)
    )
    how = [
        "pooled" if pooled else "group means" if design else "each subject apart",
        "anchored" if anchor else "free-running",
    ]
    result.about = {"name": "fit", "subtitle": f"{', '.join(each.name for each in theories)}; {'; '.join(how)}"}
    result.about |= {"models": [describe(each) for each in theories], "parameters": {"all models": method.given}}
    if source:
        repeat = {
            "command": "fit",
            "data": str(source),
            "model": [each.reference for each in theories],
            "design": design and reference(design),
        }
        result.about["experiment"] = asked | repeat
    return result


def _check_scale(data: Data, method: Method) -> None:
    """Ratings from 0 to 100 cannot be fitted by predictions of an outcome of 1."""
    largest = max((abs(outcome.size) for trial in data.trials for outcome in trial.outcomes), default=1)
    size, scaling = np.nanquantile(abs(data.responses), 0.9), {"scale", "slope", "lambda"}
    tables = [each for each in method.given.values() if isinstance(each, dict)]
    if size > 4 * largest and not scaling.intersection([*method.free, *method.given, *chain(*tables)]):
        raise DesignError(
            f"Responses reach {size:g}, and outcomes only {largest:g}. Add scale to the free parameters, or set it."
        )


def _unused(theory: Theory, theories: list[Theory], method: Method) -> list[str]:
    known = (*used_by(method.given, theory), *(each.name for each in theories))
    return [key for key in method.given if key not in known]


def fit_data(
    data: Data,
    theories: list[Theory],
    method: Method,
    workers: int | None,
    scheduler: str | None,
    progress: Callable[[float], None] | None,
) -> dict[str, Any]:
    """The tables `fits` and `predictions`."""
    method.check(theories)
    experiment_for(data, theories, method.given)
    if method.bernoulli and ((data.responses < 0) | (data.responses > 1)).any():
        raise DesignError("A Bernoulli likelihood needs responses from 0 to 1.")
    size = float(np.nanmax(abs(data.responses))) or 1.0
    step = len(data.order) if method.pooled else _IN_A_JOB
    firsts = range(0, len(data.order), step)
    jobs = {
        (theory.name, first): partial(fit_subjects, theory, data.some(slice(first, first + step)), method, size)
        for theory in theories
        for first in firsts
    }
    done = {}
    for key, found in finish(jobs, workers, scheduler):
        done[key] = found
        if progress:
            progress(len(done) / len(jobs))

    estimates = pd.concat([done[key][0].assign(model=key[0]) for key in jobs], ignore_index=True)
    last = [
        name
        for name in ("sd", "log_likelihood", "aic", "bic", "held_out", "responses", "converged", "flags", "model")
        if name in estimates
    ]
    estimates = estimates[
        [*sorted(estimates.columns.difference(last, sort=False), key=lambda n: n.endswith("_se")), *last]
    ]
    taken = {*estimates, "trial", "stimulus", "outcome", "response", "expected"}
    labels = data.labels.rename(columns=lambda name: f"{name}_id" if name in taken else name)
    fits = (
        estimates
        if method.pooled
        else pd.concat([pd.concat([labels] * len(theories), ignore_index=True), estimates], axis=1)
    )

    def predictions() -> Any:
        subjects, trials = np.nonzero(data.present)
        kinds = data.order[subjects, trials]
        rows = labels.iloc[subjects].reset_index(drop=True).assign(trial=trials + 1)
        rows["stimulus"] = np.array([each.stimulus for each in data.trials], dtype=object)[kinds]
        rows["outcome"] = np.array([sum(o.size for o in each.outcomes) for each in data.trials])[kinds]
        for theory in theories:
            expected = np.concatenate([done[theory.name, first][1] for first in firsts])
            yield rows.assign(
                response=data.responses[subjects, trials], expected=expected[subjects, trials], model=theory.name
            )

    return {"fits": fits, "predictions": predictions}


def _summary(fits: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    shown = [*names, *(name for name in ("sd", "log_likelihood", "aic", "bic", "held_out") if name in fits)]
    if len(fits) == 1:
        errors = [fits[f"{name}_se"].iloc[0] if name in names else np.nan for name in shown]
        return pd.DataFrame({"quantity": shown, "estimate": fits[shown].iloc[0].to_numpy(), "standard error": errors})
    quartiles = (
        fits[shown].quantile([0.5, 0.25, 0.75]).T.set_axis(["median", "lower quartile", "upper quartile"], axis=1)
    )
    return quartiles.rename_axis("quantity").reset_index()


def _comparison(fits: pd.DataFrame) -> pd.DataFrame:
    """Totals over the subjects that every model could fit, and for how many of them each has the lowest BIC."""
    fits = fits.assign(number=fits.groupby("model").cumcount())
    fits = fits[fits["bic"].notna().groupby(fits["number"]).transform("all")]
    fits = fits.assign(best_for=fits["bic"] <= fits.groupby("number")["bic"].transform("min") + 1e-4, subjects=1)
    columns = [name for name in ("log_likelihood", "aic", "bic", "held_out", "best_for", "subjects") if name in fits]
    return fits.groupby("model", sort=False)[columns].sum().sort_values("bic").reset_index()
