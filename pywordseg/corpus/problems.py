"""Reports the problems that were found in the input."""

from collections.abc import Sequence

from ..errors import InputError, Problem, warn

LISTED_ERRORS, LISTED_WARNINGS = 200, 10


def report_problems(
    problems: Sequence[Problem], skip_bad: bool, offer_skipping: bool = True
) -> None:
    """Raises one error that lists them all, or logs them as warnings."""
    errors = [str(problem) for problem in problems if problem.error]
    if errors and not skip_bad:
        lines = errors[:LISTED_ERRORS]
        if len(errors) > LISTED_ERRORS:
            lines.append(f"`pywordseg check` lists {len(errors) - LISTED_ERRORS} more.")
        if offer_skipping:
            lines.append("--skip-bad goes on without what cannot be read.")
        raise InputError("\n".join(lines))
    lines = [f"Skipped: {error}" for error in errors] + [str(p) for p in problems if not p.error]
    for line in lines[:LISTED_WARNINGS]:
        warn(line)
    if len(lines) > LISTED_WARNINGS:
        warn(f"`pywordseg check` lists {len(lines) - LISTED_WARNINGS} more.")
