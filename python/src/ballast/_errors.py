"""The package's exceptions and its warning."""


class BallastError(Exception):
    """Ballast refused a call, or failed. The base of the package's exceptions."""


class NothingLeft(BallastError):
    """The limits leave no action on offer, or too few for the slots."""


class ProcessError(BallastError):
    """The process that did the work is gone, and with it any model that was not saved."""


class Problem(BallastError):
    """An error that the service, or a proxy before it, answered with.

    code is a word that will not change, such as "unknown_decision", and is empty if the answer was not the service's.
    """

    def __init__(self, status: int, code: str, detail: str, retry_after: float = 0) -> None:
        super().__init__(status, code, detail, retry_after)
        self.status, self.code, self.detail, self.retry_after = status, code, detail, retry_after

    def __str__(self) -> str:
        return f"HTTP {self.status} {self.code}".rstrip() + f": {self.detail}"


class Unavailable(BallastError):
    """No attempt got a usable answer, so the call may or may not have been stored."""


class BallastWarning(UserWarning):
    """Something in the data that may make an answer wrong."""
