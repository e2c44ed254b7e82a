"""Each generator at full size, and at a tenth of it: `python -m benchmarks.generators`."""

from benchmarks.commands import Cost, growth_row, run_module
from benchmarks.jobs import SIZES
from shufflelab.inputs import scratch


def make(name: str, size: int) -> Cost:
    with scratch() as folder:
        output = str(folder / name)
        return run_module(
            "shufflelab", ["data", "make", name, f"--size={size}", "--output", output]
        )


def main() -> None:
    print("| data set | size | s | time over a tenth's | memory, MB: tenth | whole |")
    print("|---" * 6 + "|")
    for name, size in SIZES.items():
        print(growth_row(name, size, make(name, size // 10), make(name, size)), flush=True)


if __name__ == "__main__":
    main()
