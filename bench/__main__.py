"""`python -m bench [--scale N] [AREA...]`: every speed figure beside its target."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = {name: importlib.import_module(f"bench.{name}") for name in names if name[0] != "_"}
    areas = {name: module for name, module in modules.items() if hasattr(module, "measure")}
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(areas))
    parser.add_argument("--scale", type=int, default=1, help="10 makes the inputs ten times larger")
    options = parser.parse_args()
    if unknown := set(options.areas) - set(areas):
        parser.error(f"no such area: {', '.join(sorted(unknown))}")
    missed = 0
    usual = [name for name in areas if not getattr(areas[name], "ONLY_WHEN_NAMED", False)]
    for name in options.areas or usual:
        print(f"\n{name}", flush=True)
        for figure in areas[name].measure(options.scale):
            value = f"{figure.value:,.2f} {figure.unit}"
            target = "" if figure.target is None else f"at most {figure.target:g}"
            mark = "MISS" if figure.misses else "ok" if target else ""
            print(
                f"  {figure.name:<52}{value:>16}  {target:<13}{mark:<6}{figure.detail}", flush=True
            )
            missed += figure.misses
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
