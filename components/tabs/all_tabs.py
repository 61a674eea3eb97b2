"""The page's tabs, in order."""

from components.page.tab import Tab
from components.tabs import anchors, augment, detect, finetune, gan, overview, segment, style


def build() -> list[Tab]:
    return [module.build() for module in (overview, augment, anchors, detect, style, segment, finetune, gan)]
