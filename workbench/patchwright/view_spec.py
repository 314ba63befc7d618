"""How the window shows a project. None of it changes a plan, a model or an export."""

from typing import Literal

from pydantic import Field

from patchwright.imagery.display import DisplaySpec


class ViewSpec(DisplaySpec):
    label_opacity: float = Field(
        default=0.16, ge=0, le=1, title="Label opacity", description="How much a label's fill hides the imagery."
    )
    prediction_layer: Literal["classes", "uncertainty", "errors"] = Field(
        default="classes",
        title="Show",
        description="The predicted classes, where the model is unsure, or how the prediction differs from the labels.",
    )
    prediction_opacity: float = Field(
        default=0.4, ge=0, le=1, title="Opacity", description="How much the prediction hides the imagery."
    )
    #: Values of classes.
    hidden: tuple[int, ...] = ()
    locked: tuple[int, ...] = ()

    @property
    def display(self) -> DisplaySpec:
        return DisplaySpec(**{name: getattr(self, name) for name in DisplaySpec.model_fields})
