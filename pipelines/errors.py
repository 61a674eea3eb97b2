"""The one error type that visitors see."""


class LabError(Exception):
    """Something the visitor or host can put right. The message is one sentence that says how."""
