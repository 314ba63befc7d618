"""How far a run has come: all that a checkpoint holds besides tensors."""

from dataclasses import dataclass, field

from patchwright.learning.doubt import Survey
from patchwright.learning.schedule import Plateau


@dataclass
class Standing:
    #: The `fingerprint` of the plan, since the order of samples means nothing on another.
    plan: str = ""
    step: int = 0
    #: The last step after which the model was validated.
    validated: int = 0
    plateau: Plateau = field(default_factory=Plateau)
    #: Over all sittings.
    seconds: float = 0
    peak_memory_bytes: int = 0
    peak_gpu_bytes: int = 0
    survey: Survey = field(default_factory=Survey)
