class PlanError(ValueError):
    """A refusal that names the option, its value and the mend."""

    def __init__(self, option: str, value: object, mend: str) -> None:
        shown = repr(value)
        super().__init__(f"{option} = {shown if len(shown) <= 80 else shown[:77] + '...'}: {mend}")
