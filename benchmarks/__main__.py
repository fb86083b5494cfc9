"""Print the figures of docs/benchmarks.md."""

import argparse
import importlib

BENCHMARKS = (
    "real",
    "speed",
    "everyday",
    "photos",
    "tables",
    "cuts",
    "clues",
    "colour",
    "photographs",
    "locating",
    "guide",
    "page",
    "generator",
    "incomplete",
    "small",
    "noise",
    "confidence",
    "damage",
    "recognition",
    "methods",
    "stages",
    "scale",
    "calibration",
    "feedback",
    "conditions",
    "seating",
    "supply",
    "nozzles",
    "day",
    "interruptions",
    "upsets",
    "frames",
    "cubes",
    "figures",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default all")
    names = parser.parse_args().names or BENCHMARKS
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}")
    from benchmarks.puzzles import NoData

    for name in names:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"\n## {name}: {module.__doc__}\n", flush=True)
        try:
            module.run()
        except NoData as reason:
            print(f"Skipped the rest: {reason}")


if __name__ == "__main__":
    main()
