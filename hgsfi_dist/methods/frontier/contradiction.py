"""Whether the rows speak against the constraints."""

from collections.abc import Sequence

import numpy as np

from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import Forest
from hgsfi_dist.fitting.descent import Form
from hgsfi_dist.fitting.description import Description, Evidence
from hgsfi_dist.kernels.predict import predict_forest

_DECISIVE = 10.0  # nats


def contradiction(evidence: Evidence, chosen: Description, unbound: Sequence[Description]) -> str | None:
    """They do if a far better formula breaks one among the rows, by more than the noise."""
    knowledge = evidence.knowledge
    if not (knowledge and knowledge.constraints and (points := knowledge.checkpoints)):
        return None
    for rival in sorted(unbound, key=lambda found: found.nats):
        lead = min(chosen.nats - rival.nats, chosen.scatter.nats - rival.scatter.nats)
        if not lead > _DECISIVE:
            continue
        forest = Forest.of([rival.tree])
        if rival.groups and len(rival.groups.varying):
            forest = Form(rival.tree).forest(rival.groups.values)
        breaches = np.nan_to_num(points.breaches(predict_forest(forest, points.points))) * points.is_observed
        noise = np.median(rival.weights[rival.weights > 0]) ** -0.5
        broken = [
            demand.text
            for number, demand in enumerate(knowledge.constraints.demands)
            if breaches[:, points.demands == number].sum(axis=1).max() > noise / 2
        ]
        if broken:
            formula = spell(rival.tree, evidence.data.names, 4)
            return (
                f"The data contradicts {' and '.join(broken)}. The answer obeys, but {formula} "
                f"does not, and describes the rows better by {lead:,.0f} nats."
            )
    return None
