"""`dcc evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from dcc_perception.cli import common
from dcc_perception.cli.bag_run import BagPath, BagRun, NodeOptions, with_node_options
from dcc_perception.errors import DccError
from dcc_perception.files import check_output, new_file, refuse_existing


@with_node_options
def evaluate(
    bag: BagPath,
    node: NodeOptions,
    truth: Annotated[
        Path | None, Option(help="CSV or YAML, as `dcc replay --write-truth` drafts it.")
    ] = None,
    trust_ids: Annotated[
        bool, Option("--trust-ids", help="The truth's ids are those that this release's segmenter gives.")
    ] = False,
    class_field: Annotated[
        str, Option(help="The cloud's field of true class ids, when there is no --truth.")
    ] = "true_class",
    part_field: Annotated[str, Option(help="The cloud's field of true part ids.")] = "true_part",
    names: Annotated[
        Path | None, Option(help="Names for those ids.", show_default="as in dcc classes")
    ] = None,
    html: Annotated[Path | None, Option(help="Write the report to this new page.")] = None,
    as_json: common.Json = False,
) -> None:
    """Replay a bag, and report how often the answers were right."""
    from dcc_perception.evaluation import matching
    from dcc_perception.evaluation.changes import Changes
    from dcc_perception.evaluation.page import render_page
    from dcc_perception.evaluation.report import build_report, report_tables
    from dcc_perception.evaluation.scoring import NO_ANSWER, Scorer
    from dcc_perception.evaluation.stamps import read_stamps
    from dcc_perception.evaluation.truth import TruthError, read_truth
    from dcc_perception.inputs.bags import Bag
    from dcc_perception.model.weights import read_provenance

    check_output(html, ".html", ".htm")
    refuse_existing(html)
    rows = read_truth(truth) if truth else []
    if truth and not any(row.usable for row in rows):
        raise DccError(f"{truth}: no row is reviewed; check each class, then set reviewed to yes")
    with Bag(bag) as source:
        run = BagRun(source, node)
        by_id = next((row for row in rows if not row.has_places), None)
        if by_id and run.settings.segment and not trust_ids:
            raise DccError(
                f"{truth}:{by_id.line}: this row names its object by an id alone, and the segmenter's ids "
                "change between releases. Run `dcc replay` with the same options and --write-truth new.csv, "
                "which records each object's place, and copy your classes into that. If you took the ids "
                "from this release, add --trust-ids"
            )
        known = run.recognizer.prior.names
        ids = {"classes": dict(enumerate(known)), "parts": dict(enumerate(run.recognizer.part_names))}
        ids |= matching.read_names(names) if names else {}
        labels: matching.TruthSource = matching.FieldTruth(class_field, ids["classes"])
        try:
            if truth:
                stamps = read_stamps(source, run.settings.sources)
                labels = matching.RowTruth(rows, stamps, source.count(run.settings.triggers))
            changes = Changes(instances_last=not run.settings.segment)
            scorer = Scorer(labels, known, part_field, ids["parts"], changes)
            counts = run.feed(scorer)
            outcomes = scorer.outcomes()
        except TruthError as error:
            raise DccError(f"{truth or bag}: {error}") from error
    if not any(outcome.truth and outcome.answer != NO_ANSWER for outcome in outcomes):
        raise DccError(
            f"{truth}: no row matches an object. Stamps are the messages' own, in seconds or whole "
            "nanoseconds, without rounding; instances and tracks are those that `dcc replay` prints; "
            "places need the input topic and the --scale that they were written with"
            if truth
            else f"{bag}: no object has a field {class_field!r}; give --truth or --class-field"
        )

    counts["truth rows not reviewed or with no class"] = sum(not row.usable for row in rows)
    trained = read_provenance(run.recognizer.model_path).get("classes", [])
    report = build_report(scorer, known, trained, counts)
    if html:
        with new_file(html) as draft:
            draft.write_text(
                render_page(f"dcc evaluate: {bag.name}", report, scorer.worst()), encoding="utf-8"
            )
    if as_json:
        print(json.dumps(report))
        return
    for title, table in report_tables(report).items():
        common.print_table(table, title)
    confusion = [["truth", "answers"]]
    for name, answers in report["confusion"].items():
        confusion.append([name, ", ".join(f"{answer} {count}" for answer, count in answers.items())])
    common.print_table(confusion, "Confusion")
