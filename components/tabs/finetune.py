"""The Fine-tune tab, whose two views have nothing in common."""

from components.page.tab import Tab
from components.tabs import finetune_classifier, finetune_detector
from pipelines.settings import Choice

PURPOSE = "Teach a network your own classes or objects, from a few pictures."
VIEW = Choice("View", "classifier", {"classifier": "Classifier", "detector": "Detector"})


def build() -> Tab:
    tab = Tab("finetune", "Fine-tune", PURPOSE)
    tab.control("view", VIEW, widget="views")
    tab.lesson(finetune_classifier.lesson, "model")
    with tab.only({"view": "classifier"}):
        finetune_classifier.declare(tab)
    with tab.only({"view": "detector"}):
        finetune_detector.declare(tab)
    return tab
