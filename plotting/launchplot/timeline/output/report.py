"""All that is shown of a job, whether as text, as JSON or as a page."""

from dataclasses import asdict, dataclass
from typing import Any

from launchplot.timeline.causes import WORK
from launchplot.timeline.job import Job
from launchplot.timeline.output.advice import Remedy, for_a_full_queue, remedy
from launchplot.timeline.output.evidence import evidence, headline, verdict
from launchplot.timeline.output.notes import about_comparison, notes
from launchplot.timeline.summary.diagnosis import Comparison, Diagnosis, savings


@dataclass(frozen=True)
class Report:
    job: Job
    diagnosis: Diagnosis
    headline: str
    verdict: str  # as a heading
    evidence: list[str]
    remedies: list[Remedy]
    advice: list[str]
    notes: list[str]
    comparison: Comparison | None


def make_report(
    job: Job, diagnosis: Diagnosis, before: tuple[Job, Comparison] | None, warnings: list[str]
) -> Report:
    worth = savings(job.analysis.summary, job.analysis.gains, diagnosis)
    remedies = [remedy(saving, job, diagnosis) for saving in worth]
    # The remedy for what leaves the GPU idle leads, though another may save as much or more.
    ranked = sorted(remedies, key=lambda each: each.cause != diagnosis.limit or each.cause in WORK)
    return Report(
        job=job,
        diagnosis=diagnosis,
        headline=headline(job, diagnosis),
        verdict=verdict(diagnosis),
        evidence=evidence(job, diagnosis, worth),
        remedies=remedies,
        advice=[each.advice for each in ranked] + for_a_full_queue(job),
        notes=[
            *notes(job, diagnosis, worth),
            *(about_comparison(before[0], job) if before else ()),
            *warnings,
        ],
        comparison=before[1] if before else None,
    )


def as_json(report: Report) -> dict[str, Any]:
    job, diagnosis = report.job, asdict(report.diagnosis)
    words = {
        "headline": report.headline,
        "evidence": report.evidence,
        "advice": report.advice,
        "remedies": [asdict(each) for each in report.remedies],
        "notes": report.notes,
    }
    ranks = {
        "rank": job.rank.rank,
        "straggler": job.straggler,
        "gpus": len({rank.identity or rank.rank for rank in job.ranks}),
        "ranks": [asdict(rank) for rank in job.ranks],
        "before": asdict(report.comparison) if report.comparison else None,
    }
    # The diagnosis's account replaces the traced one.
    return diagnosis | words | asdict(job.summary) | diagnosis | ranks
