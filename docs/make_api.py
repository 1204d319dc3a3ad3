"""Write ``api.md`` from the package's docstrings: ``python docs/make_api.py``."""

import inspect
from pathlib import Path

import convexsdf as cs

SECTIONS = {
    "smart": "Smart SDFs and markets",
    "regression": "Penalized least squares",
    "options": "Option SDFs",
    "inference": "Cones",
    "convex": "Functions and sets",
    "catalog": "The catalog",
    "duality": "Problems and certificates",
    "data": "Data",
    "reporting": "Plots and reports",
    "summary": "Plots and reports",
    "errors": "Errors",
}
INTRODUCTION = """# API reference

Every public name, after `import convexsdf as cs`. `help(cs.Name)` gives its parameters and an
example. `python docs/make_api.py` writes this page from those docstrings.
"""


def signature(thing):
    """The parameters and their defaults, without annotations."""
    if inspect.isclass(thing) and thing.__init__ is object.__init__:
        return "()"
    parameters = inspect.signature(thing.__init__ if inspect.isclass(thing) else thing).parameters
    bare = [p.replace(annotation=p.empty) for name, p in parameters.items() if name != "self"]
    return str(inspect.Signature(bare))


def purpose(thing):
    """The first paragraph of the docstring."""
    return " ".join(inspect.getdoc(thing).split("\n\n")[0].replace("``", "`").split())


def methods(kind):
    """The documented public methods of a class, except those of other packages."""
    for name, member in inspect.getmembers(kind, inspect.isroutine):
        ours = (getattr(member, "__module__", None) or "").startswith("convexsdf")
        if ours and not name.startswith("_") and member.__doc__:
            yield name, member


def entries(name, thing):
    """The list items for one public name."""
    if inspect.ismodule(thing):
        for inner in thing.__all__:
            member = getattr(thing, inner)
            yield f"- `{name}.{inner}{signature(member)}`: {purpose(member)}"
        return
    made_for_you = inspect.isclass(thing) and (
        "Made by" in purpose(thing)
        or issubclass(thing, Exception)
        or hasattr(thing, "__match_args__")
    )
    yield f"- **`{name}{'' if made_for_you else signature(thing)}`**: {purpose(thing)}"
    for inner, member in methods(thing) if inspect.isclass(thing) else ():
        yield f"  - `.{inner}{signature(member)}`: {purpose(member)}"


def page():
    """The whole page."""
    sections = {title: [] for title in SECTIONS.values()}
    for name in sorted(cs.__all__, key=str.lower):
        thing = getattr(cs, name)
        package = getattr(thing, "__module__", thing.__name__).split(".")[1]
        sections[SECTIONS[package]] += entries(name, thing)
    parts = [f"## {title}\n\n" + "\n".join(lines) + "\n" for title, lines in sections.items()]
    return "\n".join([INTRODUCTION, *parts])


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")
