"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Bad input, told in one line: the file, the place and the cause."""

    def __str__(self) -> str:
        return " ".join(super().__str__().splitlines())  # it may quote the input
