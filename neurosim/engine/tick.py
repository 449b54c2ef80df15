"""The stages of one tick, in order, and the places where threads have to wait for each other."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np

from . import event_stages
from .layout import Layout
from .neuron_stages import activate, draw, only_listed, play_listed
from .stage import Stage, Workshop
from .synapse_stages import TILE, TOGETHER, advance_sources, gather, in_spans, learn, learn_together, transmit
from .units import Bundle, Layer, Ring, Tap

_WIDE_TILE = 65_536


@dataclass
class Sweep:
    """Stages that are applied, one after another, to each tile of some rows."""

    rows: int
    stages: list[Stage]
    #: The bundles whose synapses decide the size of a tile. With none, all rows make one tile.
    tiled_by: list[Bundle] = field(default_factory=list)
    #: Whether each thread does all the rows, for its own use.
    whole: bool = False
    #: The rings that it reads across rows, with the delay, and the ring that it writes.
    reads: list[Tap] = field(default_factory=list)
    writes: Ring | None = None

    def cuts(self, lo: int, hi: int) -> np.ndarray:
        """The rows at which its tiles begin, from `lo`, and then `hi`."""
        synapses = sum(bundle.wiring.count for bundle in self.tiled_by)
        if synapses <= TILE:
            return np.array([lo, hi])
        # Rows that go by spans share their inputs, as many of them as stay in the second cache until they learn.
        room = _WIDE_TILE if any(map(in_spans, self.tiled_by)) else 2 * TILE
        rows = np.arange(lo, hi, min(max(room * self.rows // synapses, 1), TOGETHER))
        tile = sum(bundle.wiring.before(rows) - bundle.wiring.before(lo) for bundle in self.tiled_by) // TILE
        return np.append(rows[np.diff(tile, prepend=-1) > 0], hi)


class _Lists:
    """Sees to it that each list of active neurons is made once in a tick, however many bundles read it."""

    def __init__(self, shop: Workshop) -> None:
        self.shop = shop
        self.made: set[Hashable] = set()

    def of(self, tap: Tap, size: int) -> list[Sweep]:
        if (key := tap.key(size)) in self.made:
            return []
        self.made.add(key)
        stage = event_stages.find_active(self.shop, tap, size)
        return [Sweep(size, [stage], whole=True, reads=[] if tap.ring.free else [tap])]


def _crossing(bundle: Bundle, transmits: bool, learns: bool) -> list[Tap]:
    """Where a bundle reads activity of rows other than its own."""
    taps = [bundle.pre] if (transmits or learns) and bundle.wiring.layout != "diagonal" else []
    if learns and (signal := bundle.signal) and (signal.per != "target" or signal.indices is not None):
        taps.append(signal)
    if bundle.target.size == 1:
        taps = [tap for tap in (bundle.pre, bundle.signal) if tap]
    return [tap for tap in taps if not tap.ring.free]


def _learns_early(layout: Layout, bundle: Bundle) -> bool:
    """Whether a row can learn as soon as its neuron is active, while its weights are still in the cache."""
    if not bundle.strategy or bundle.strategy.joint or bundle.members[0] in layout.lenders:
        return False
    return not bundle.signal or bundle.signal.delay > 0 or bundle.signal.latest < bundle.target.number


def sweeps(layout: Layout, shop: Workshop) -> list[Sweep]:
    """One tick: activity flows through the layers, and then the remaining rules act."""
    flow: list[Sweep] = []
    late: list[Sweep] = []
    lists = _Lists(shop)
    for layer in layout.layers:
        flow += _deliveries(shop, lists, layer, direct=False)
        gathers = {bundle: gather(shop, bundle) for bundle in layer.incoming if bundle.gathers}
        for bundle in [bundle for bundle in gathers if bundle.wiring.layout == "dense"]:
            flow.append(Sweep(layer.size, [gathers.pop(bundle)], reads=_crossing(bundle, True, False)))
        flow.append(_activation(layout, shop, layer, gathers))
        if layer.strategy.stochastic or only_listed(shop, layer):
            lists.made.add(layer.now.key(layer.size))
        flow += _deliveries(shop, lists, layer, direct=True)
        for bundle in layer.incoming:
            if bundle.strategy and bundle.event_driven:
                flow += lists.of(layer.now, layer.size) if "on_post" in bundle.strategy.steps else []
                late.append(Sweep(layer.size, event_stages.learn(shop, bundle), reads=_crossing(bundle, False, True)))
            elif bundle.strategy and not _learns_early(layout, bundle):
                stage = (learn_together if bundle.strategy.joint else learn)(shop, bundle)
                # The space for gathered inputs holds only one tile, so they are collected again.
                again = [gathers[bundle]] if bundle in gathers and layer.tiled and not shop.tiny else []
                tiled_by = [bundle] if again else []
                late.append(Sweep(layer.size, [*again, stage], tiled_by, reads=_crossing(bundle, False, True)))
            if bundle.source_states:
                late.append(Sweep(bundle.wiring.shape[1], [advance_sources(shop, bundle)]))
    if any(layer.strategy.spiking for layer in layout.layers):
        late.append(Sweep(1, [event_stages.record_spikes(shop)]))
    return flow + late


def _deliveries(shop: Workshop, lists: _Lists, layer: Layer, direct: bool) -> Iterator[Sweep]:
    for bundle in layer.incoming:
        if bundle.event_driven and bundle.direct == direct:
            yield from lists.of(bundle.pre, bundle.wiring.shape[1])
            yield Sweep(layer.size, [event_stages.deliver(shop, bundle)])


def _activation(layout: Layout, shop: Workshop, layer: Layer, gathers: dict[Bundle, Stage]) -> Sweep:
    by_rows = [bundle for bundle in layer.incoming if not bundle.event_driven]
    sweep = Sweep(layer.size, [], by_rows if layer.tiled else [], layer.ring.free, writes=layer.ring)
    early = [bundle for bundle in by_rows if _learns_early(layout, bundle)]
    for bundle in by_rows:
        sweep.stages += [gathers[bundle]] if bundle in gathers else []
        sweep.stages += [] if bundle.direct else [transmit(shop, bundle)]
        sweep.reads += _crossing(bundle, True, bundle in early)
    how = draw if layer.strategy.stochastic else play_listed if only_listed(shop, layer) else activate
    sweep.stages.append(how(shop, layer))
    sweep.stages += [transmit(shop, bundle) for bundle in by_rows if bundle.direct]
    sweep.stages += [learn(shop, bundle) for bundle in early]
    return sweep


def divisible(layout: Layout) -> bool:
    """Whether threads can share out the rows of every stage."""
    joint = any(bundle.source_states or (bundle.strategy and bundle.strategy.joint) for bundle in layout.bundles)
    events = any(
        bundle.event_driven and (bundle.wiring.layout != "columns" or (bundle.strategy and bundle.strategy.steps))
        for bundle in layout.bundles
    )
    return not joint and not events and all(layer.tiled and not layer.strategy.spiking for layer in layout.layers)


def meetings(order: list[Sweep]) -> set[int]:
    """The sweeps before which threads that share out the rows must meet. `len(order)` is the end of the tick."""
    before: set[int] = set()
    written: set[Ring | None] = set()
    for number, sweep in enumerate(order):
        if any(tap.delay == 0 and tap.ring in written for tap in sweep.reads):
            before.add(number)
            written.clear()
        written.add(sweep.writes)
    return before | {len(order)} if any(sweep.reads for sweep in order) else before
