"""`python -m benchmarks COMMAND`, from the repository's root."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import breadth, document, scale, speed
from benchmarks.bench import ROOT, Bench
from benchmarks.inputs import QUICK_RATINGS
from benchmarks.synthetic import write_ratings
from benchmarks.works import USUAL_WORKS, WORKS
from flixlab.errors import FlixlabError


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks")
    commands = parser.add_subparsers(dest="command", required=True)
    timed = {
        name: commands.add_parser(name, help=text)
        for name, text in {
            "search": "every tool's settings, from validation ratings",
            "speed": "flixlab beside its peers",
            "myfm": "myFM's accuracy on ML-100K u1 to u5",
            "ten-million": "compare, graclus and the rankers on synthetic ratings, within 8 GB",
            "full-size": "100 million synthetic ratings within 8 GB",
            "pipeline": "the whole study on synthetic ratings",
            "breadth": "every model, reader and command",
        }.items()
    }
    for command in timed.values():
        command.add_argument(
            "--quick", action="store_true", help="a check on tiny data, into a temporary folder"
        )
    parts = dict.fromkeys(["search", "speed"], (list(WORKS), USUAL_WORKS))
    parts |= {name: (size.steps + size.slow, size.steps) for name, size in scale.SIZES.items()}
    parts["breadth"] = (breadth.PARTS, breadth.PARTS)
    for name, (choices, usual) in parts.items():
        timed[name].add_argument("--only", nargs="+", choices=choices, default=usual)
    timed["pipeline"].add_argument(
        "--only", nargs="+", type=int, default=scale.PIPELINE_SIZES, metavar="RATINGS"
    )
    generate = commands.add_parser("generate", help="write synthetic ratings as Prize text")
    generate.add_argument("folder", type=Path)
    generate.add_argument("ratings", type=int)
    generate.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def run(options: argparse.Namespace) -> None:
    if options.command == "generate":
        print(write_ratings(options.folder, options.ratings, options.seed))
        return
    reports = Path(tempfile.mkdtemp(prefix="flixlab-quick-")) if options.quick else ROOT / "reports"
    with tempfile.TemporaryDirectory(prefix="flixlab-bench-") as scratch:
        bench = Bench(reports, Path(scratch), options.quick)
        match options.command:
            case "search":
                speed.search(bench, options.only)
            case "speed":
                speed.compare(bench, options.only)
            case "myfm":
                speed.myfm_records(bench)
            case "ten-million" | "full-size":
                scale.at_size(bench, scale.SIZES[options.command], options.only)
            case "pipeline":
                scale.pipeline(bench, [QUICK_RATINGS] if options.quick else options.only)
            case "breadth":
                breadth.breadth(bench, options.only)
    if not options.quick:
        document.PAGE.write_bytes(document.with_current_figures().encode())
    print(f"The tables are in {reports}.")
    if bench.failures:
        raise FlixlabError(f"These failed: {'; '.join(bench.failures)}.")


if __name__ == "__main__":
    try:
        run(parse())
    except FlixlabError as error:
        sys.exit(str(error))
