"""The one exception that means "the input is at fault"."""


class InputError(ValueError):
    """Bad input. The message names the cause and the way out; the CLI prints it bare."""
