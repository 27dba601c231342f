class MeasurementError(RuntimeError):
    """Nothing can be measured here, for the reason that the message gives."""

    __module__ = "launchbench"


class NoGpuError(MeasurementError):
    """There is no driver, no device, or none that this build has code for."""

    __module__ = "launchbench"


class OutOfDataError(MeasurementError, StopIteration):
    """The function raised StopIteration. The message says after how many calls."""

    __module__ = "launchbench"


def out_of_data(made: str) -> OutOfDataError:
    return OutOfDataError(
        f"the function ran out of data (StopIteration) after {made}. Give it an iterator that "
        "does not end, a set_up that starts the data again, or a smaller number as calls="
    )
