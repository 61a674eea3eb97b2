"""Gradio widgets in the page's manner."""

from collections.abc import Mapping, Sequence
from typing import Any

import gradio as gr

from pipelines.settings import Choice, Number, Spec, Switch

When = Mapping[str, str | Sequence[str]] | None  # shown only while each of these settings has one of these values


def classes(when: When, *others: str) -> list[str]:
    names = list(others)
    for setting, values in (when or {}).items():
        names += [
            f"when-{setting}",
            *(f"if-{setting}-{value}" for value in ([values] if isinstance(values, str) else values)),
        ]
    return names


def for_spec(spec: Spec, when: When = None, menu: bool = False, **options: Any) -> Any:
    """A choice is a row of buttons, or a `menu`. A number with a huge range, such as a seed, is a plain field."""
    options |= {"label": spec.label, "value": spec.default, "interactive": True, "min_width": 0}
    if isinstance(spec, Choice):
        choices = [(name, value) for value, name in spec.options.items()]
        if menu:
            return gr.Dropdown(choices, filterable=False, elem_classes=classes(when), **options)
        return gr.Radio(choices, elem_classes=classes(when, "lab-choice"), **options)
    options["elem_classes"] = classes(when)
    if isinstance(spec, Number):
        if (spec.high - spec.low) / spec.step > 10_000:
            return gr.Number(step=spec.step, **options)
        return gr.Slider(spec.low, spec.high, step=spec.step, buttons=[], **options)
    if isinstance(spec, Switch):
        return gr.Checkbox(**options)
    return gr.Textbox(max_lines=8 if "lines" in options else 1, **options)


def button(label: str, when: When = None, kind: str = "lab-button", primary: bool = False) -> gr.Button:
    variant: Any = "primary" if primary else "secondary"
    return gr.Button(label, variant=variant, size="sm", min_width=0, elem_classes=classes(when, kind))


def upload_button(label: str, many: bool = False, when: When = None, **options: Any) -> gr.UploadButton:
    """It takes any file, so that our own readers give every message."""
    count: Any = "multiple" if many else "single"
    return gr.UploadButton(
        label, file_count=count, size="sm", min_width=0, elem_classes=classes(when, "lab-button"), **options
    )


def row(when: When = None, kind: str = "lab-row") -> gr.Row:
    return gr.Row(elem_classes=classes(when, kind))


def fold(title: str, when: When = None) -> gr.Accordion:
    return gr.Accordion(title, open=False, elem_classes=classes(when, "lab-fold"))


def note(text: str, when: When = None) -> gr.Markdown:
    return gr.Markdown(text, elem_classes=classes(when, "lab-help"))
