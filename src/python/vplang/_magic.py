"""The `%%vp` cell magic of IPython and Jupyter."""

from typing import Any

from ._function import functions


def load_ipython_extension(shell: Any) -> None:
    """Is called by `%load_ext vplang`."""

    def vp(line: str, cell: str) -> None:
        """Makes each function of the cell a Python variable. `%%vp NAME` gives `main` that name."""
        name = line.strip() or "main"
        if not name.isidentifier():
            raise ValueError(f"%%vp takes a name for 'main', not {name!r}")
        # The blank line stands for the magic's own, so that messages count lines as the editor does.
        made = functions("\n" + cell, name="<cell>")
        if line.strip() and "main" not in made:
            raise ValueError(f"the cell has no 'main' and no statement to call {name!r}")
        shell.push({name if each == "main" else each: function for each, function in made.items()})

    shell.register_magic_function(vp, magic_kind="cell", magic_name="vp")
