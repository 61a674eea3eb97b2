"""What a fault becomes for the visitor."""

import errno
import logging
import re

import gradio as gr

from pipelines.errors import LabError, MissingFileError
from pipelines.networks import device


def explain(error: Exception) -> str:
    """The sentence for a fault that the visitor or host can put right. Any other is logged."""
    if isinstance(error, MissingFileError):
        return "Your upload has expired on the server; add it again. Your settings are kept."
    if isinstance(error, LabError):
        return str(error)
    if isinstance(error, gr.Error):  # which is how ZeroGPU tells of its quota, at times with a link in HTML
        return re.sub("</?a\\b[^>]*>", "", str(error.message))
    if device.is_out_of_memory(error):
        with device.releasing_memory():
            error.__traceback__ = None  # its frames hold the tensors
        return "The server ran out of memory; choose a smaller size or try again in a moment."
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return "The server's disk is full; free some space there and try again."
    logging.getLogger("visionlab").error("A request failed", exc_info=error)
    return "Something went wrong on the server, and its log has the details."
