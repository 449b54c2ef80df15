"""Run one group of a design on one model."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from typing import Any

import numpy as np

from ..clock import Clock
from ..design.design import Design, Phase
from ..design.places import Table, located
from ..design.schedule import Schedule
from ..design.timing import stepwise
from ..errors import DesignError, DivergenceError
from ..network.network import Network
from . import parameters
from .bench import Bench, Memory
from .lookup import Theory
from .probing import Prober
from .responses import respond
from .task import Stimuli, check_size
from .within import Moment, Traces

#: Up to so many weights are recorded without being asked for.
_FEW = 100_000


@dataclass
class Stretch:
    """Consecutive trials that one circuit can run without a change, and the values that it is built with."""

    phases: list[Phase]
    span: slice
    ticks: int
    values: dict[str, Any]


class Simulation:
    """What the subjects of one group do under one model. Arrays begin with the axes (subjects, trials, outcomes).

    Weights can be many times larger than the rest, and dear to find. Unless they are few and cheap, they are
    recorded when first needed, by running again: every run gives the same numbers.
    """

    def __init__(self, theory: Theory, design: Design, schedule: Schedule, moments: set[Moment]) -> None:
        self.theory, self.design, self.schedule, self.group = theory, design, schedule, schedule.group
        self.real_time, self.moments, kinds = theory.model.real_time, moments, schedule.kinds
        #: The times of each kind of trial, or None if a trial is one tick.
        self.times = [kind.times for kind in kinds if kind.times] if self.real_time else None
        if theory.model.stepwise:
            stages = max(len(kind.trial.stages) for kind in kinds)
            self.times = [stepwise(kind.trial, stages, len(design.outcomes)) for kind in kinds]
        step = design.timing.step if self.real_time else 1.0
        self.stimuli = Stimuli.of(kinds, self.times, self.group.cues, design.outcomes, step)
        check_size(len(schedule.order) * self.stimuli.outcomes[0].size, f"{design.source}: one trial of all subjects")
        configural = {
            parameters.settings(theory, design, each.parameters).get("configural") for each in self.group.phases
        }
        if len(configural) > 1:
            raise DesignError(f"{design.source}, groups.{self.group.name}: set configural for the whole group.")
        if True in configural:
            self.stimuli = self.stimuli.with_compounds(kinds)
        self.cues = self.stimuli.cue_names
        #: Whether it is an error for a subject's weights to overflow.
        self.strict = True
        self.stretches = list(self._stretches(()))
        first, *later = self.stretches
        for stretch, (name, option) in product(later, theory.model.options.items()):
            if option.initial and np.any(stretch.values[name] != first.values[name]):
                place = f"{design.source}, groups.{self.group.name}.{stretch.phases[0].name}"
                raise DesignError(f"{place}: {name} is a starting value in {theory.name}. Set it for the whole group.")
        self.traces = self._blank_traces()
        self._recorded: dict[Any, np.ndarray] = {}

    def _blank_traces(self) -> Traces:
        return Traces(self.design.file.record, self.schedule, self.stimuli.outcomes.shape[1])

    def varied(self, subjects: np.ndarray, values: dict[str, np.ndarray]) -> "Simulation":
        """A simulation, not yet run, of some of these subjects with a value of each parameter for each.

        A subject that is listed many times has the same trials and draws each time. One that diverges yields NaN.
        """
        twin = copy(self)
        twin.schedule, twin.strict, twin._recorded = self.schedule.of(subjects), False, {}
        # A value for all cues leaves those alone that were set by name.
        named = {key: each for key, each in self.design.overrides.values.items() if key in values}
        twin.stretches = list(twin._stretches((Table("", parameters.nested(values, named)),)))
        return twin

    def _stretches(self, more: tuple[Table, ...]) -> Iterator[Stretch]:
        schedule = self.schedule
        ticks = {kind.phase: self.times[k].length if self.times else 1 for k, kind in enumerate(schedule.kinds)}
        for _, same in groupby(
            ticks, lambda phase: (ticks[phase], phase.silenced, [t.place for t in phase.parameters])
        ):
            phases = list(same)
            span = slice(schedule.spans[phases[0]].start, schedule.spans[phases[-1]].stop)
            values = parameters.values(self.theory, self.design, phases[0].parameters + more, self.cues, schedule.keys)
            yield Stretch(phases, span, ticks[phases[0]], values)

    @cached_property
    def drawn(self) -> set[str]:
        """The parameters that differ between subjects."""
        found = (entry for stretch in self.stretches for entry in stretch.values.items())
        return {name for name, value in found if isinstance(value, np.ndarray) and len(value) > 1}

    @cached_property
    def due(self) -> np.ndarray:
        """The tick at which each outcome is due, on each kind of trial."""
        if not self.times:
            return np.zeros((len(self.schedule.kinds), len(self.design.outcomes)), dtype=int)
        return np.array([times.outcomes for times in self.times])[..., 0]

    @cached_property
    def onsets(self) -> np.ndarray:
        """The tick at which the cues begin, on each kind of trial."""
        return np.array([times.onset for times in self.times]) if self.times else self.due[:, 0]

    def bench(self, stretch: Stretch, time: int = 0, memory: Memory | None = None) -> Bench:
        """The circuit for a stretch."""
        net = Network(self.design.seed, len(self.schedule.order), group=self.group.name)
        net.time, net.keys = time, self.schedule.keys
        bench = Bench(
            net, self.theory, stretch.values, self.stimuli, self.schedule.distinct[:, stretch.span], stretch.ticks
        )
        with located(f"{self.design.source}, groups.{self.group.name}.{stretch.phases[0].name}"):
            bench.silence(stretch.phases[0].silenced)
            bench.recall(memory or {})
        return bench

    def _prober(self, bench: Bench, stretch: Stretch) -> Prober:
        """Each cue is shown as on a trial that has it: a reinforced one if possible, and in this stretch."""
        kinds = list(enumerate(self.schedule.kinds))
        kinds.sort(key=lambda each: (not each[1].trial.outcomes, each[1].phase not in stretch.phases))
        ranked = np.array([number for number, _ in kinds])
        like = ranked[self.stimuli.cues[ranked].any(axis=1).argmax(axis=0)].tolist()
        return Prober(bench, stretch.values, self.stimuli, like, self.due[like], stretch.phases[0].silenced)

    def run(self, weights: bool = False, progress: Callable[[float], None] | None = None) -> None:
        """Run every trial. `progress` is told how many have been done."""
        size = self.schedule.order.size * len(self.cues) * len(self.design.outcomes)
        if weights:
            check_size(size, f"The weights of {self.group.name}")
        pieces: dict[Any, list[np.ndarray]] = defaultdict(list)
        memory: Memory = {}
        time, self.traces = 0, self._blank_traces()
        for stretch in self.stretches:
            bench = self.bench(stretch, time, memory)
            cheap = self.strict and size <= _FEW and bench.circuit.weights is not None
            try:
                for measures in self._run(bench, stretch, weights or cheap, progress):
                    for name, values in measures.items():
                        pieces[name].append(values)
            except DivergenceError as error:
                raise DivergenceError(f"{self.theory.name}, group {self.group.name}: {error}") from None
            bench.remember(memory)
            time = bench.net.time
        self._recorded = {name: _joined(each) for name, each in pieces.items()}

    def _run(
        self, bench: Bench, stretch: Stretch, weights: bool, progress: Callable[[float], None] | None
    ) -> Iterator[dict[Any, np.ndarray]]:
        """The measures of a stretch: all at once if nothing has to be done between trials, else trial by trial."""
        net, circuit, span, began = bench.net, bench.circuit, stretch.span, bench.net.time
        with located(self.design.source):
            watched = [bench.part(name, populations=True) for name in sorted({each.part for each in self.moments})]
            kept = self.traces.choose(bench) if self.strict else []
        read = dict.fromkeys([circuit.prediction, circuit.response or circuit.prediction, *watched, *kept])
        tapes = {cells: net.record(cells) for cells in read}
        prober = self._prober(bench, stretch) if weights and circuit.weights is None else None
        learned = {}
        if weights and circuit.weights is not None:
            learned = {name: net.record(circuit.weights, name) for name in ("weight", *self.theory.model.cue_states)}
        report = progress and (lambda tick: progress(span.start + (tick - began) / bench.ticks))
        clock = Clock(net, progress=report, strict=self.strict)

        count = 1 if self.times or prober else span.stop - span.start
        for trial in range(span.start, span.stop, count):
            if self.times:
                net.reset()
            clock.run(net.time + count * bench.ticks)
            courses = {
                cells.name: tape.values.reshape(net.batch, count, bench.ticks, -1) for cells, tape in tapes.items()
            }
            for tape in tapes.values():
                tape.clear()
            self.traces.keep(trial, courses)
            found = self._read(bench, courses, self.schedule.order[:, trial : trial + count])
            for name, tape in learned.items():
                ends = tape.values[:, bench.ticks - 1 :: bench.ticks]
                found[name] = np.ascontiguousarray(ends if name == "weight" else ends[:, :, None])
                tape.clear()
            if prober:
                found["weight"] = prober.weights()[:, None]
            yield found

    def _read(self, bench: Bench, courses: dict[str, np.ndarray], kinds: np.ndarray) -> dict[Any, np.ndarray]:
        """The measures of some trials, from activity shaped (subjects, trials, ticks, neurons)."""
        circuit = bench.circuit
        prediction, response = courses[circuit.prediction.name], courses[(circuit.response or circuit.prediction).name]
        found: dict[Any, np.ndarray] = {each: each.read(self, courses[each.part], kinds) for each in self.moments}
        read = {"prediction": prediction} | ({"output": response} if circuit.response else {})
        if not self.times:
            return found | {name: course[:, :, 0] for name, course in read.items()}
        before = np.maximum(self.due[kinds] - 1, 0)[:, :, None]
        found |= {name: np.take_along_axis(course, before, 2)[:, :, 0] for name, course in read.items()}
        if self.real_time:
            peak = response.argmax(axis=2)
            found["output"] = np.take_along_axis(response, peak[:, :, None], 2)[:, :, 0]
            found["peak_time"] = (
                np.where(found["output"] > 0, peak - self.onsets[kinds][..., None], 0) * self.stimuli.step
            )
        return found

    def measure(self, name: str | Moment) -> np.ndarray:
        """A measure on each trial. Weights and the states of cues are taken after it, and have a last axis of cues."""
        learned = name in ("weight", *self.theory.model.cue_states)
        if not self._recorded or (learned and name not in self._recorded):
            self.run(weights=learned)
        prediction = self._recorded["prediction"]
        if name == "response":
            output = self._recorded.get("output", prediction)
            return _joined([respond(output[:, each.span], each.values) for each in self.stretches])
        if name == "error":
            sizes, order = self.stimuli.outcomes.sum(axis=1), self.schedule.order
            outcomes = [sizes[order[:, each.span]] * each.values["lambda"][:, None, :, 0] for each in self.stretches]
            return np.where(self.stimuli.teaches[order][..., None] > 0, _joined(outcomes) - prediction, 0.0)
        if name == "peak_time" and not self.real_time:
            return np.zeros_like(prediction)
        values = self._recorded[name]
        return np.broadcast_to(values, prediction.shape + values.shape[3:])


def _joined(pieces: list[np.ndarray]) -> np.ndarray:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=1)
