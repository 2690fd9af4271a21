"""The one exception that means "the input is at fault"."""


class InputError(ValueError):
    """Bad input. The message names the cause and the way out; the CLI prints it bare."""


def unconverged(what: str) -> InputError:
    """The error for a fit of `what` that found no optimum."""
    return InputError(f"the fit of {what} did not converge; check the columns and the cuts")
