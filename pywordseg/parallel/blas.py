"""Keeps BLAS to one thread, since it rounds differently on more."""

import threadpoolctl


class _WindowsOpenBlas(threadpoolctl.OpenBLASController):  # type: ignore[misc]
    """threadpoolctl 3.8 does not know the name that NumPy 2.6 gives its library on Windows."""

    filename_prefixes = ("scipy_openblas",)


threadpoolctl.register(_WindowsOpenBlas)


def one_blas_thread() -> threadpoolctl.threadpool_limits:
    """The limit holds at once. As a context manager, it is lifted at the end."""
    return threadpoolctl.threadpool_limits(1, user_api="blas")
