"""`crossview prelabel`."""


def prelabel() -> None:
    raise NotImplementedError
