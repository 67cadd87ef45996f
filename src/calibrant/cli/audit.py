"""`calibrant audit`."""

from typing import Annotated, Literal

import typer

import calibrant
from calibrant.cli import options
from calibrant.cli.options import column
from calibrant.cli.output import check_output, deliver, reading_progress

Format = Literal["text", "json", "markdown", "html", "junit", "model-report", "judge-report"]


def audit(
    files: options.Files,
    confidence: Annotated[
        str | None, column("Confidences. A dotted path reaches nested JSON.")
    ] = None,
    correct: Annotated[str | None, column("Whether the answer was right.")] = None,
    prediction: Annotated[str | None, column("The answer; right if it equals --label.")] = None,
    label: Annotated[str | None, column("The true answer, for --prediction.")] = None,
    labels: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Labels kept apart; joined by id, or else by position."),
    ] = None,
    id: Annotated[str | None, column("What identifies a row.")] = None,
    item: Annotated[str | None, column("What repeats of one question share.")] = None,
    count: Annotated[str | None, column("How many rows each aggregated row stands for.")] = None,
    label_probability: Annotated[str | None, column("Each row's chance of being labelled.")] = None,
    by: options.By = None,
    time: Annotated[str | None, column("When each row was logged, for --since.")] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Only rows from then on: 2026-03-01, 24h, 7d or 4w."),
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(metavar="LOW-HIGH", help="The ends of the confidence scale, such as 1-5."),
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The worksheet to read.")
    ] = None,
    risk: options.Risk = "medium",
    max_ece: Annotated[float, typer.Option(help="The limit on calibration error.")] = 0.05,
    target_accuracy: Annotated[
        float | None,
        typer.Option(help="What accepted answers must reach. By risk: 0.80, 0.90 or 0.95."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Test this accept threshold instead of finding one.")
    ] = None,
    bins: Annotated[int, typer.Option(help="The number of equal bins.")] = 10,
    bins_closed: Annotated[
        Literal["right", "left"], typer.Option(help="The side on which a bin holds its edge.")
    ] = "right",
    min_bin_count: Annotated[int, typer.Option(help="Flag bins with fewer labelled rows.")] = 10,
    format: Annotated[
        Format | None, typer.Option(help="Text, unless the name given to -o says otherwise.")
    ] = None,
    output: options.Output = None,
    details: options.Details = False,
    gate: options.Gate = False,
) -> None:
    """Can I trust this confidence, and from what value up?

    Each row needs a confidence and whether the answer was right. Columns with their usual names
    (confidence, correct, id, item_id, judge or model) are found without options.
    """
    check_output(output, [*files, *filter(None, [labels])])
    with reading_progress() as progress:
        report = calibrant.audit(
            files,
            confidence=confidence,
            correct=correct,
            prediction=prediction,
            label=label,
            labels=labels,
            id=id,
            item=item,
            count=count,
            label_probability=label_probability,
            by=by or (),
            time=time,
            since=since,
            scale=scale,
            sheet=sheet,
            risk=risk,
            max_ece=max_ece,
            target_accuracy=target_accuracy,
            threshold=threshold,
            bins=bins,
            bins_closed=bins_closed,
            min_bin_count=min_bin_count,
            progress=progress,
        )
    deliver(report, format, output, details=details, gate=gate)
