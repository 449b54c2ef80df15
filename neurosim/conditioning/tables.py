"""Tidy tables from simulations. Each comes in pieces, so that a large one is never all in memory."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from ..design.trials import Trial
from ..network.edges import edges
from .simulation import Simulation

_ROWS_IN_A_PIECE = 1_000_000
_MOST_DRAWN = 71


class Tables:
    def __init__(self, simulations: list[Simulation]) -> None:
        self.simulations = simulations
        design = simulations[0].design
        self._learned = list(
            dict.fromkeys(["weight", *(n for each in simulations for n in each.theory.model.cue_states)])
        )
        names = {
            "model": [each.theory.name for each in simulations],
            "group": [group.name for group in design.groups],
            "phase": [phase.name for group in design.groups for phase in group.phases],
            "type": [str(kind.trial) for each in simulations for kind in each.schedule.kinds],
            "cue": [cue for each in simulations for cue in each.cues],
            "part": [name for each in simulations for _, name, _ in each.traces.pieces],
            "outcome": design.outcomes,
        }
        self._categories = {column: pd.CategoricalDtype(list(dict.fromkeys(each))) for column, each in names.items()}

    def _codes(self, column: str, names: Sequence[str]) -> np.ndarray:
        return np.asarray(pd.Categorical(names, dtype=self._categories[column]).codes)

    def _frame(self, columns: dict[str, Any]) -> pd.DataFrame:
        """A table from arrays that broadcast against each other. Names are given as their codes."""
        flat = dict(zip(columns, (each.ravel() for each in np.broadcast_arrays(*columns.values())), strict=True))
        for name in flat.keys() & self._categories.keys():
            flat[name] = pd.Categorical.from_codes(flat[name], dtype=self._categories[name], validate=False)
        return pd.DataFrame(flat)

    def _pieces(self, simulation: Simulation, width: int, axes: int) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Blocks of subjects and trials, each with the columns that say which they are."""
        schedule = simulation.schedule
        subjects, trials = schedule.order.shape
        phases = self._codes("phase", [kind.phase.name for kind in schedule.kinds])
        down, across = max(1, _ROWS_IN_A_PIECE // (trials * width)), max(1, _ROWS_IN_A_PIECE // width)
        more = (None,) * axes
        for first in range(0, subjects, down):
            for start in range(0, trials, across):
                block = np.s_[first : first + down, start : start + across]
                yield (
                    block,
                    {
                        "model": self._codes("model", [simulation.theory.name]),
                        "group": self._codes("group", [simulation.group.name]),
                        "subject": np.arange(first + 1, min(first + down, subjects) + 1)[:, None, *more],
                        "phase": phases[schedule.order[block]][..., *more],
                        "trial": np.arange(start + 1, min(start + across, trials) + 1)[:, *more],
                    },
                )

    def trials(self) -> Iterator[pd.DataFrame]:
        for each in self.simulations:
            types = self._codes("type", [str(kind.trial) for kind in each.schedule.kinds])
            outcomes = self._codes("outcome", each.design.outcomes)
            timed = any(each.real_time for each in self.simulations)
            measures = {
                name: each.measure(name) for name in ("prediction", "error", "response", *["peak_time"] * timed)
            }
            for block, columns in self._pieces(each, len(outcomes), 1):
                columns |= {"type": types[each.schedule.order[block]][..., None], "outcome": outcomes}
                yield self._frame(columns | {name: values[block] for name, values in measures.items()})

    def weights(self) -> Iterator[pd.DataFrame]:
        for each in self.simulations:
            names = {
                "cue": self._codes("cue", each.cues)[:, None],
                "outcome": self._codes("outcome", each.design.outcomes),
            }
            learned = {name: values.swapaxes(2, 3) for name, values in _learned(each).items()}
            for block, columns in self._pieces(each, learned["weight"][0, 0].size, 2):
                # A state that only other models have is left empty.
                own = {name: learned[name][block] if name in learned else np.nan for name in self._learned}
                yield self._frame(columns | names | own)

    def weight_curves(self) -> Iterator[pd.DataFrame]:
        """The mean over subjects of each weight and each state of a cue, after each trial or every so many."""
        for each in self.simulations:
            trials = np.unique(np.linspace(0, len(each.group) - 1, 400).astype(int))
            where = {
                "model": self._codes("model", [each.theory.name]),
                "group": self._codes("group", [each.group.name]),
            }
            phases = self._codes("phase", [kind.phase.name for kind in each.schedule.kinds])[
                each.schedule.order[0, trials]
            ]
            where |= {"phase": phases[:, None, None], "trial": trials[:, None, None] + 1}
            for name, values in _learned(each).items():
                outcomes = self._codes("outcome", each.design.outcomes[: None if name == "weight" else 1][:_MOST_DRAWN])
                names = {"outcome": outcomes[:, None], "cue": self._codes("cue", each.cues[:_MOST_DRAWN])}
                means = values[:, trials, : len(outcomes), :_MOST_DRAWN].mean(axis=0)
                yield self._frame(where | names | {"value": means}).assign(measure=name)

    def circuit(self) -> Iterator[pd.DataFrame]:
        """The edges of each model's circuit, as it is built for the first group."""
        for each in self.simulations:
            if each.group is each.design.groups[0]:
                first = each.varied(np.zeros(1, dtype=int), {})
                yield edges(first.bench(first.stretches[0]).net).assign(model=each.theory.name)

    def activity(self) -> Iterator[pd.DataFrame]:
        """The activity that was kept, by trial and by time within it."""
        for each in self.simulations:
            kinds, order = each.schedule.kinds, each.schedule.order
            phases = self._codes("phase", [kind.phase.name for kind in kinds])
            types = self._codes("type", [str(kind.trial) for kind in kinds])
            for name in dict.fromkeys(name for _, name, _ in each.traces.pieces):
                own = (piece for piece in each.traces.pieces if piece[1] == name)
                for _, alike in groupby(
                    enumerate(own), lambda x: (x[1][2].shape, x[0] * x[1][2].size // _ROWS_IN_A_PIECE)
                ):
                    numbers, _, arrays = zip(*(piece for _, piece in alike), strict=True)
                    trials, values = np.concatenate(numbers), np.concatenate(arrays, axis=1)
                    chosen = order[: len(values), trials, None, None]
                    yield self._frame(
                        {
                            "model": self._codes("model", [each.theory.name]),
                            "group": self._codes("group", [each.group.name]),
                            "subject": np.arange(1, len(values) + 1)[:, None, None, None],
                            "phase": phases[chosen],
                            "trial": trials[:, None, None] + 1,
                            "type": types[chosen],
                            "part": self._codes("part", [name]),
                            "neuron": np.arange(values.shape[3]),
                            "time": (np.arange(values.shape[2]) * each.stimuli.step).round(9)[:, None],
                            "activity": values,
                        }
                    )

    def parameters(self) -> Iterator[pd.DataFrame]:
        """The values that differ between subjects, from the phase in which each holds."""
        for each in self.simulations:
            for stretch in each.stretches:
                for name, value in stretch.values.items():
                    if name not in each.drawn:
                        continue
                    by = each.theory.model.options[name].by
                    keys = {"cue": each.cues, "outcome": each.design.outcomes, None: [""]}[by]
                    for key, column in zip(keys, np.reshape(value, (-1, len(keys))).T, strict=True):
                        where = {
                            "model": each.theory.name,
                            "group": each.group.name,
                            "subject": np.arange(each.design.subjects) + 1,
                        }
                        yield pd.DataFrame(
                            where
                            | {
                                "phase": stretch.phases[0].name,
                                "parameter": name,
                                "of": key,
                                "value": np.broadcast_to(column, each.design.subjects),
                            }
                        )

    def curves(self) -> Iterator[pd.DataFrame]:
        """For each phase and stimulus, the mean and spread over subjects of the response, by presentation.

        `trial` is where in the experiment that presentation came, on average.
        """
        return iter(self._curves)

    @cached_property
    def _curves(self) -> list[pd.DataFrame]:
        # The summary and the figures need them too.
        return list(self._work_out_curves())

    def _work_out_curves(self) -> Iterator[pd.DataFrame]:
        for each in self.simulations:
            schedule, responses = each.schedule, each.measure("response")
            labels = [(kind.phase, _curve(kind.trial)) for kind in schedule.kinds]
            numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
            curve = np.array([numbers[label] for label in labels], dtype=schedule.order.dtype)[schedule.order]
            # Every subject has each stimulus equally often, so sorting lines the presentations up.
            places = np.argsort(curve, axis=1, kind="stable")
            which = curve[0, places[0]]
            values = np.take_along_axis(responses, places[..., None], axis=1)
            ends = np.array([schedule.spans[phase].stop for phase, _ in numbers])
            types: dict[Any, set[str]] = {}
            for label, kind in zip(labels, schedule.kinds, strict=True):
                types.setdefault(label, set()).add(str(kind.trial))
            names = [min(types[label]) if len(types[label]) == 1 else f"{label[1][0]}±" for label in numbers]
            outcomes = len(each.design.outcomes)
            frame = pd.DataFrame(
                {
                    "model": each.theory.name,
                    "group": each.group.name,
                    "phase": np.repeat(np.array([phase.name for phase, _ in numbers])[which], outcomes),
                    "phase_end": np.repeat(ends[which], outcomes),
                    "stimulus": np.repeat(np.array([label[1][0] for label in numbers])[which], outcomes),
                    "type": np.repeat(np.array(names)[which], outcomes),
                    "outcome": np.tile(each.design.outcomes, len(which)),
                    "trial": np.repeat(places.mean(axis=0) + 1, outcomes),
                    "response": values.mean(axis=0).ravel(),
                    "sd": (values - values[0]).std(axis=0, ddof=len(values) > 1).ravel(),
                }
            )
            yield frame[frame["type"] != "rest"]

    def summary(self) -> Iterator[pd.DataFrame]:
        """The mean response on the first and on the last presentation of each stimulus in each phase."""
        for curves in self.curves():
            responses = curves.groupby(["model", "group", "phase", "type", "outcome"], sort=False)["response"]
            yield responses.agg(trials="size", first="first", last="last").reset_index()


def _learned(simulation: Simulation) -> dict[str, np.ndarray]:
    return {name: simulation.measure(name) for name in ("weight", *simulation.theory.model.cue_states)}


def _curve(trial: Trial) -> tuple[str, bool, bool, str]:
    return trial.stimulus, trial.probe, trial.rest, trial.label
