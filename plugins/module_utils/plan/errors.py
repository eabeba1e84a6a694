"""Defines the error with which a plan refuses an option."""


class PlanError(ValueError):
    """A PlanError refuses an option. Its message names the option, its value and the remedy."""

    def __init__(self, option: str, value: object, remedy: str) -> None:
        shown = repr(value)
        super().__init__(f"{option} = {shown if len(shown) <= 80 else shown[:77] + '...'}: {remedy}")
