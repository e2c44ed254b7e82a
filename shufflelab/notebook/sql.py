"""The `%%sql` cell. Registering it imports neither Spark nor pandas."""

from __future__ import annotations

import keyword
import textwrap
from typing import TYPE_CHECKING, Any

from shufflelab.errors import InputError, ShufflelabError

if TYPE_CHECKING:
    import pandas as pd

    from shufflelab.failures import Failure

SHOWN_ROWS = 20


class SqlError(ShufflelabError):
    """A statement in a cell failed."""

    @classmethod
    def of(cls, failure: Failure) -> SqlError:
        """Spark's reason, and the line."""
        return cls(f"{failure.message}\n{textwrap.indent(failure.where(), '  ')}".rstrip())


def register(ipython: Any) -> None:
    """Give a notebook `%%sql`, which runs its statements, and `%%sql NAME`, which keeps them."""

    def sql(line: str, cell: str) -> None:
        name = line.strip()
        if not name:
            _display(first_rows(cell))
        elif name.isidentifier() and not keyword.iskeyword(name):
            ipython.user_ns[name] = cell
        else:
            raise InputError(
                f"After `%%sql` comes one name or nothing, and here it is {name!r}. "
                "The SQL starts on the next line."
            )

    ipython.register_magic_function(sql, "cell", "sql")


def first_rows(script: str) -> pd.DataFrame | None:
    """Run the statements, and fetch the start of the last one's rows if it has any."""
    import pandas as pd

    from shufflelab.engines.spark import session
    from shufflelab.engines.spark.errors import failure_of
    from shufflelab.engines.spark.sql import run_script, statements

    if not (found := statements(script)):
        return None
    spark = session()
    try:
        result = run_script(spark, script)
        if result is None or not result.columns:
            return None
        # As objects, so that an integer beside a NULL does not turn into a float.
        return pd.DataFrame(
            map(tuple, result.take(SHOWN_ROWS + 1)), columns=result.columns, dtype=object
        )
    except Exception as error:
        raise SqlError.of(failure_of(error, found[-1])) from None


def _display(rows: pd.DataFrame | None) -> None:
    if rows is None:
        return
    import pandas as pd
    from IPython.display import display

    shown = rows.head(SHOWN_ROWS).map(lambda cell: "NULL" if cell is None else str(cell))
    shown.index = pd.Index([""] * len(shown))  # pandas's numbers would pass for a column of ranks
    with pd.option_context("display.max_colwidth", 200, "display.html.use_mathjax", False):
        display(shown)
    if len(rows) > SHOWN_ROWS:
        print(f"Only the first {SHOWN_ROWS} rows are shown.")
